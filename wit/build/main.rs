//! Generates the tables of effects and imports, and both sides' bindings from the `.wit` files, so that nothing parses WIT at run time.

mod guest;
mod host;
mod model;
mod table;

use std::error::Error;
use std::path::PathBuf;
use std::{env, fs};

use crate::model::{Contract, Function};

fn main() -> Result<(), Box<dyn Error>> {
    let mut contract = Contract::read(&["effects.wit", "pure.wit", "wasi.wit"])?;
    let guest = guest::bindings(&contract);
    let retired = Contract::read(&["format1.wit"])?.functions.into_iter();
    contract.functions.extend(retired.map(|function| Function { is_retired: true, ..function }));

    let folder = PathBuf::from(env::var("OUT_DIR")?);
    fs::write(folder.join("guest_bindings.vel"), guest)?;
    fs::write(folder.join("effects.rs"), table::effects(&contract))?;
    fs::write(folder.join("imports.rs"), table::imports(&contract))?;
    fs::write(folder.join("types.rs"), host::types(&contract))?;
    fs::write(folder.join("host_bindings.rs"), host::bindings(&contract))?;
    Ok(())
}
