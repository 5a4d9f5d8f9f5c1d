//! Keeps the machine code of the functions that were compiled last, since most of a small module is library functions
//! that some earlier script had too. They share one entry, because a file for each would cost more than it saves.

use std::borrow::Cow;
use std::path::PathBuf;
use std::sync::{Mutex, PoisonError};

use indexmap::IndexMap;
use sha2::{Digest, Sha256};
use wasmtime::CacheStore;

use super::Entry;

const MOST_BYTES: usize = 640 << 10;
/// Bounds what a process that compiles many scripts keeps in memory.
const MOST_FUNCTIONS: usize = 2560;
/// A larger function is a script's own, and is unlikely to be met again.
const LARGEST_FUNCTION_BYTES: usize = 12 << 10;

/// The hash of Cranelift's key, which covers a function's code and the compiler's settings.
type Key = [u8; 32];

#[derive(Debug)]
pub struct FunctionCache {
    /// It must come from [`super::usable_dir`].
    pub(super) dir: PathBuf,
    /// Read when it is first needed.
    functions: Mutex<Option<Functions>>,
}

#[derive(Debug, Default)]
struct Functions {
    /// The last to be used comes first.
    code: IndexMap<Key, Vec<u8>>,
    has_new: bool,
}

impl FunctionCache {
    pub fn new(dir: PathBuf) -> FunctionCache {
        FunctionCache { dir, functions: Mutex::default() }
    }

    fn entry(&self) -> Entry<'_> {
        Entry { dir: &self.dir, key: Sha256::digest("functions").into() }
    }

    fn with<T>(&self, work: impl FnOnce(&mut Functions) -> T) -> T {
        let mut functions = self.functions.lock().unwrap_or_else(PoisonError::into_inner);
        work(functions.get_or_insert_with(|| Functions::decode(&self.entry().read().unwrap_or_default())))
    }

    pub(super) fn save(&self) {
        if let Some(bytes) =
            self.with(|functions| std::mem::take(&mut functions.has_new).then(|| functions.encode()))
        {
            self.entry().write(&bytes);
        }
    }
}

impl CacheStore for FunctionCache {
    fn get(&self, key: &[u8]) -> Option<Cow<'_, [u8]>> {
        self.with(|Functions { code, .. }| {
            code.move_index(code.get_index_of::<Key>(&Sha256::digest(key).into())?, 0);
            Some(Cow::Owned(code[0].clone()))
        })
    }

    fn insert(&self, key: &[u8], code: Vec<u8>) -> bool {
        let is_kept = code.len() <= LARGEST_FUNCTION_BYTES;
        if is_kept {
            self.with(|functions| {
                functions.code.shift_insert(0, Sha256::digest(key).into(), code);
                functions.code.truncate(MOST_FUNCTIONS);
                functions.has_new = true;
            });
        }
        is_kept
    }
}

/// On disk each is its key, its size in 32 bits, and its code.
impl Functions {
    fn decode(mut bytes: &[u8]) -> Functions {
        let next = || {
            let (&key, rest) = bytes.split_first_chunk()?;
            let (&size, rest) = rest.split_first_chunk()?;
            let code;
            (code, bytes) = rest.split_at_checked(u32::from_le_bytes(size) as usize)?;
            Some((key, code.to_vec()))
        };
        Functions { code: std::iter::from_fn(next).collect(), has_new: false }
    }

    fn encode(&self) -> Vec<u8> {
        let mut bytes = Vec::new();
        for (key, code) in &self.code {
            if bytes.len() > MOST_BYTES {
                break;
            }
            bytes.extend([&key[..], &(code.len() as u32).to_le_bytes(), code].concat());
        }
        bytes
    }
}
