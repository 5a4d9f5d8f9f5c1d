//! The files that workloads read, and the server that one of them calls.

use std::fs::{self, File};
use std::io::{BufRead, BufReader, BufWriter, Write};
use std::net::TcpListener;
use std::path::Path;
use std::thread;

use rand::rngs::Xoshiro256PlusPlus;
use rand::{RngExt, SeedableRng};

pub fn write(folder: &Path, workload: &str, size: usize) {
    let mut rng = Xoshiro256PlusPlus::seed_from_u64(1);
    let mut below = move |limit: usize| rng.random_range(0..limit);
    let lines = |name: &str, line: &mut dyn FnMut(usize) -> String| {
        let mut file = BufWriter::new(File::create(folder.join(name)).unwrap());
        (0..size).for_each(|index| writeln!(file, "{}", line(index)).unwrap());
    };
    match workload {
        // A few words are common, and most are rare.
        "words" => lines("prose.txt", &mut |_| {
            (0..10).map(|_| format!("W{}", below(200) * below(200))).collect::<Vec<_>>().join(" ")
        }),
        "json" => lines("users.json", &mut |id| {
            let (before, after) =
                (if id == 0 { r#"{"users": ["# } else { "" }, if id + 1 == size { "]}" } else { "," });
            let address = format!(r#"{{"city": "city{}", "zip": "{:05}"}}"#, below(50), below(100_000));
            format!(
                r#"{before}{{"id": {id}, "name": "user {id}", "age": {}, "tags": ["a", "b"], "address": {address}}}{after}"#,
                below(90)
            )
        }),
        "csv" => lines("sales.csv", &mut |id| {
            format!(r#"{id},region{},"item {}, boxed",{}"#, below(20), below(5_000), below(1_000))
        }),
        "regex" => lines("access.log", &mut |_| {
            let request = format!("{} /items/{} HTTP/1.1", ["GET", "POST", "HEAD"][below(3)], below(10_000));
            format!(
                r#"192.0.2.{} - - [31/Jan/2030:09:00:00 +0000] "{request}" {} {}"#,
                below(255),
                [200, 200, 404, 500][below(4)],
                below(9_000)
            )
        }),
        "files" => (0..size).for_each(|index| {
            let inner = folder.join(format!("tree/{}/{}", index / 1_000, index / 50));
            fs::create_dir_all(&inner).unwrap();
            fs::write(
                inner.join(format!("{index}.rs")),
                ["// TODO\n", "fn main() {}\n"][below(2)].repeat(40),
            )
            .unwrap();
        }),
        _ => {}
    }
}

/// The start of a URL on a loopback server that answers every request alike.
pub fn serve() -> String {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("http://{}/items/", listener.local_addr().unwrap());
    thread::spawn(move || {
        for stream in listener.incoming().flatten() {
            let ends_of_requests =
                BufReader::new(&stream).lines().map_while(Result::ok).filter(String::is_empty);
            ends_of_requests.for_each(|_| {
                _ = (&stream).write_all(b"HTTP/1.1 200 OK\r\nContent-Length: 12\r\n\r\n{\"count\": 3}")
            });
        }
    });
    url
}
