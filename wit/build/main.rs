//! Generates the import table and the bindings from the `.wit` files, so that nothing parses WIT at run time.

mod host;
mod model;
mod table;

use std::error::Error;
use std::path::PathBuf;
use std::{env, fs};

use crate::model::Contract;

fn main() -> Result<(), Box<dyn Error>> {
    let contract = Contract::read(&["effects.wit", "pure.wit", "wasi.wit"])?;
    let folder = PathBuf::from(env::var("OUT_DIR")?);
    fs::write(folder.join("imports.rs"), table::imports(&contract))?;
    fs::write(folder.join("types.rs"), host::types(&contract))?;
    fs::write(folder.join("host_bindings.rs"), host::bindings(&contract))?;
    Ok(())
}
