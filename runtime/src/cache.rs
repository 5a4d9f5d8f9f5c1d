//! Caches compiled machine code on disk, keyed by the hash of its module.
//!
//! Loading an entry is running native code, so the folder must be the user's alone, and no grant
//! reaches it. Whatever goes wrong here is a miss.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::{cmp, fs};

use etcetera::BaseStrategy;
use sabline_secrets::private;
use sha2::{Digest, Sha256};
use wasmtime::{Engine, Module};

use crate::engine;
use crate::paths::protected::CACHE_NAME;

/// Past this, the oldest entries go.
const LARGEST_BYTES: u64 = 256 << 20;

/// `sabline/machine-code`, in `$XDG_CACHE_HOME` or else `~/.cache`.
pub fn cache_dir() -> Option<PathBuf> {
    Some(etcetera::choose_base_strategy().ok()?.cache_dir().join(CACHE_NAME))
}

pub fn is_usable(dir: &Path) -> bool {
    private::create_dir(dir).is_ok()
}

/// `dir` must have passed [`is_usable`].
pub fn compiled(engine: &Engine, wasm: &[u8], dir: Option<&Path>) -> wasmtime::Result<Module> {
    let Some(dir) = dir else { return engine::compile(engine, wasm) };
    let mut settings = DefaultHasher::new();
    engine.precompile_compatibility_hash().hash(&mut settings);
    let key = Sha256::new().chain_update(settings.finish().to_le_bytes()).chain_update(wasm).finalize();
    let path = dir.join(hex::encode(key));
    if let Some(module) = load(engine, &path, &key) {
        return Ok(module);
    }
    let module = engine::compile(engine, wasm)?;
    let _ = store(dir, &path, &key, &module.serialize()?);
    // Listing the folder costs more than a small script does, so only one new entry in sixteen tidies it.
    if key[0] < 16 || wasm.len() > 1 << 20 {
        let _ = evict(dir);
    }
    Ok(module)
}

/// Ties the code to its key, so that a damaged or misplaced entry is noticed.
fn seal(key: &[u8], code: &[u8]) -> [u8; 32] {
    Sha256::new().chain_update(key).chain_update(code).finalize().into()
}

#[expect(unsafe_code)]
fn load(engine: &Engine, path: &Path, key: &[u8]) -> Option<Module> {
    let entry = fs::read(path).ok()?;
    let (code, _) = entry.split_last_chunk().filter(|&(code, stored)| *stored == seal(key, code))?;
    // SAFETY: these are the bytes that `Module::serialize` gave for this module: the seal shows that
    // they are whole, and only this user can write to the folder.
    unsafe { Module::deserialize(engine, code) }.ok()
}

fn store(dir: &Path, path: &Path, key: &[u8], code: &[u8]) -> io::Result<()> {
    let mut file = tempfile::NamedTempFile::new_in(dir)?;
    file.write_all(code)?;
    file.write_all(&seal(key, code))?;
    file.persist(path)?;
    Ok(())
}

fn evict(dir: &Path) -> io::Result<()> {
    let described = |entry: fs::DirEntry| {
        entry.metadata().and_then(|found| Ok((found.modified()?, found.len(), entry.path()))).ok()
    };
    let mut entries: Vec<_> = fs::read_dir(dir)?.flatten().filter_map(described).collect();
    entries.sort_by_key(|&(modified, ..)| cmp::Reverse(modified));
    let mut total = 0;
    for (_, size, path) in entries {
        total += size;
        if total > LARGEST_BYTES {
            let _ = fs::remove_file(path);
        }
    }
    Ok(())
}
