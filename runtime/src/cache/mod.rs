//! Caches on disk what takes long to make: a script's module, its machine code, and that of each function.
//!
//! Loading an entry is running native code, so the folder must be the user's alone, and no grant
//! reaches it. Whatever goes wrong here is a miss.

mod functions;

use std::hash::{DefaultHasher, Hash, Hasher};
use std::io::{self, Write};
use std::os::unix::fs::MetadataExt;
use std::path::{self, Path, PathBuf};
use std::{cmp, fs};

use etcetera::BaseStrategy;
use sabline_secrets::private;
use sha2::{Digest, Sha256};
use wasmtime::{Engine, Module};

pub use self::functions::FunctionCache;
use crate::engine;
use crate::paths::protected::{CACHE_NAME, own_binary};

/// Past this, the oldest entries go.
const LARGEST_BYTES: u64 = 256 << 20;

/// `sabline/machine-code`, in `$XDG_CACHE_HOME` or else `~/.cache`.
pub fn cache_dir() -> Option<PathBuf> {
    Some(etcetera::choose_base_strategy().ok()?.cache_dir().join(CACHE_NAME))
}

/// The folder's absolute path, if it is the user's alone. It is made if it is missing.
pub fn usable_dir(dir: &Path) -> Option<PathBuf> {
    path::absolute(dir).ok().filter(|dir| private::create_dir(dir).is_ok())
}

/// The cache, for what the embedding program builds. An entry is found only by the same executable.
pub struct BuildCache {
    dir: PathBuf,
    builder: Sha256,
}

impl BuildCache {
    /// `None` if the folder cannot be used. A confined thread cannot open it, but one that compiles can use it.
    pub fn open(dir: &Path) -> Option<BuildCache> {
        let (dir, program) = (usable_dir(dir)?, own_binary()?);
        let file = fs::metadata(program).ok()?;
        let identity = (file.dev(), file.ino(), file.size(), file.ctime(), file.ctime_nsec());
        Some(BuildCache { dir, builder: Sha256::new_with_prefix(format!("built by {identity:?}")) })
    }

    fn entry(&self, key: &[u8]) -> Entry<'_> {
        Entry { dir: &self.dir, key: self.builder.clone().chain_update(key).finalize().into() }
    }

    /// What was last put under this key, if that is still whole.
    pub fn get(&self, key: &[u8]) -> Option<Vec<u8>> {
        self.entry(key).read()
    }

    /// A failure only means a later miss.
    pub fn put(&self, key: &[u8], contents: &[u8]) {
        self.entry(key).write(contents);
    }
}

/// The engine must have been given `functions`.
#[expect(unsafe_code)]
pub fn compiled(engine: &Engine, wasm: &[u8], functions: Option<&FunctionCache>) -> wasmtime::Result<Module> {
    let Some(functions) = functions else { return engine::compile(engine, wasm) };
    let mut settings = DefaultHasher::new();
    engine.precompile_compatibility_hash().hash(&mut settings);
    let key =
        Sha256::new_with_prefix("code for").chain_update(settings.finish().to_le_bytes()).chain_update(wasm);
    let entry = Entry { dir: &functions.dir, key: key.finalize().into() };
    // SAFETY: these are the bytes that `Module::serialize` gave for this module: the seal shows that
    // they are whole, and only this user can write to the folder.
    if let Some(module) = entry.read().and_then(|code| unsafe { Module::deserialize(engine, code) }.ok()) {
        return Ok(module);
    }
    let module = engine::compile(engine, wasm)?;
    entry.write(&module.serialize()?);
    functions.save();
    Ok(module)
}

struct Entry<'a> {
    dir: &'a Path,
    key: [u8; 32],
}

impl Entry<'_> {
    fn path(&self) -> PathBuf {
        self.dir.join(hex::encode(self.key))
    }

    /// Ties the contents to the key, so that a damaged or misplaced entry is noticed.
    fn seal(&self, contents: &[u8]) -> [u8; 32] {
        Sha256::new().chain_update(self.key).chain_update(contents).finalize().into()
    }

    fn read(&self) -> Option<Vec<u8>> {
        let mut bytes = fs::read(self.path()).ok()?;
        let (contents, _) =
            bytes.split_last_chunk().filter(|&(contents, seal)| *seal == self.seal(contents))?;
        bytes.truncate(contents.len());
        Some(bytes)
    }

    fn write(&self, contents: &[u8]) {
        let _ = tempfile::NamedTempFile::new_in(self.dir).and_then(|mut file| {
            file.write_all(contents)?;
            file.write_all(&self.seal(contents))?;
            Ok(file.persist(self.path())?)
        });
        // Listing the folder costs more than a small script does, so only one new entry in 64 tidies it.
        if self.key[0] < 4 || contents.len() > 1 << 20 {
            let _ = evict(self.dir);
        }
    }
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
