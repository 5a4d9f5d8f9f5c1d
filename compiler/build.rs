//! Checks the prelude and the standard library, and writes into `OUT_DIR`:
//!
//! - `library.bin`, the checked library, which every compilation starts from;
//! - `heap.rs`, the prelude's Int constants as Rust constants.

#![expect(
    clippy::disallowed_methods,
    reason = "the build script reads the library, so the compiler need not"
)]

use std::error::Error;
use std::fmt::Write;
use std::path::{Path, PathBuf};
use std::{env, fs, io};

use sabline_abi::GUEST_BINDINGS;
use sabline_frontend::{Library, LibraryFile};

fn main() -> Result<(), Box<dyn Error>> {
    let mut prelude = read_folder("prelude")?;
    prelude.push(LibraryFile { name: "bindings".to_owned(), text: GUEST_BINDINGS.to_owned() });
    let library = match Library::prepare(prelude, read_folder("stdlib")?) {
        Ok(library) => library,
        Err(problems) => {
            for problem in problems {
                let place =
                    problem.location.as_ref().map(|at| format!("{}:{}:{}: ", at.file, at.line, at.column));
                println!("cargo::error={}{problem}", place.unwrap_or_default());
            }
            return Ok(());
        }
    };
    let mut constants = String::new();
    for (name, value) in library.program().prelude_numbers() {
        if let Ok(value) = u32::try_from(value) {
            writeln!(constants, "pub const {name}: u32 = {value};")?;
        }
    }
    let out = PathBuf::from(env::var("OUT_DIR")?);
    fs::write(out.join("library.bin"), library.encode())?;
    fs::write(out.join("heap.rs"), constants)?;
    Ok(())
}

/// The `.vel` files of a folder, in alphabetical order.
fn read_folder(folder: &str) -> io::Result<Vec<LibraryFile>> {
    println!("cargo::rerun-if-changed={folder}");
    let mut files = Vec::new();
    for entry in fs::read_dir(folder)? {
        let file_name = entry?.file_name();
        if let Some(name) = file_name.to_str().and_then(|name| name.strip_suffix(".vel")) {
            let text = fs::read_to_string(Path::new(folder).join(&file_name))?;
            files.push(LibraryFile { name: name.to_owned(), text });
        }
    }
    files.sort_by(|a, b| a.name.cmp(&b.name));
    Ok(files)
}
