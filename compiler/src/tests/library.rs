//! The library that the build script prepares.

use sabline_frontend::{Library, LibraryFile};

use super::analyse;
use crate::source::Origin;
use crate::{Options, library};

#[test]
fn every_file_is_formatted() {
    assert_eq!(library().unformatted_files(), [""; 0]);
}

#[test]
fn preparing_it_again_gives_the_same_bytes() {
    let embedded = library();
    let files = |origin| {
        let sources = embedded.program().sources.values().filter(|source| source.origin == origin);
        let file = sources.map(|source| LibraryFile {
            name: source.name.trim_start_matches("prelude/").trim_end_matches(".vel").to_owned(),
            text: source.text.to_string(),
        });
        file.collect()
    };
    let again = Library::prepare(files(Origin::Prelude), files(Origin::Library)).unwrap();
    assert!(again.encode() == embedded.encode());
}

#[test]
fn threads_that_share_an_analysis_build_the_same_bytes() {
    let analysis = analyse("-e for n in sort([3, 1, 2]) { print(json_of({n: [n]})) }");
    let [first, second] = std::thread::scope(|scope| {
        [(); 2]
            .map(|()| scope.spawn(|| analysis.build(Options::default()).unwrap()))
            .map(|it| it.join().unwrap())
    });
    assert!(first == second);
}
