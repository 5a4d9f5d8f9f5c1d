//! The host's half of the canonical ABI: reading arguments out of a module that is not trusted,
//! and writing results back into it.

use std::fs::File;
use std::os::unix::fs::FileExt;
use std::sync::Arc;

use sabline_abi::{Code, Import, MEMORY_EXPORT, Problem, REALLOC_EXPORT, ValueType};
use wasmtime::{Caller, Extern, Memory, ValRaw};

use crate::host::Host;
use crate::stop::{Answer, Stop, misbehaved};

/// An import's arguments, read from first to last.
pub struct Args<'a> {
    raw: std::slice::Iter<'a, ValRaw>,
    types: std::slice::Iter<'static, ValueType>,
    memory: &'a [u8],
}

impl<'a> Args<'a> {
    pub fn new(import: &'static Import, raw: &'a [ValRaw], memory: &'a [u8]) -> Args<'a> {
        Args { raw: raw.iter(), types: import.params.iter(), memory }
    }

    pub fn next<T: Param<'a>>(&mut self) -> Answer<T> {
        debug_assert_eq!(self.types.next(), Some(&T::TYPE), "the handler takes what the WIT declares");
        T::lift(self)
    }

    fn raw(&mut self) -> ValRaw {
        self.raw.next().copied().unwrap_or(ValRaw::i64(0))
    }
}

pub trait Param<'a>: Sized {
    const TYPE: ValueType;

    fn lift(args: &mut Args<'a>) -> Answer<Self>;
}

macro_rules! params {
    ($($rust:ty, $wit:ident, |$args:ident| $lift:expr;)*) => {$(
        impl<'a> Param<'a> for $rust {
            const TYPE: ValueType = ValueType::$wit;

            fn lift($args: &mut Args<'a>) -> Answer<Self> {
                Ok($lift)
            }
        }
    )*};
}

params! {
    bool, Bool, |args| args.raw().get_u32() != 0;
    u32, U32, |args| args.raw().get_u32();
    i64, S64, |args| args.raw().get_i64();
    f64, F64, |args| f64::from_bits(args.raw().get_f64());
    &'a [u8], Bytes, |args| {
        let (start, length) = (args.raw().get_u32() as usize, args.raw().get_u32() as usize);
        args.memory.get(start..start + length).ok_or_else(wild_pointer)?
    };
    &'a str, String, |args| simdutf8::basic::from_utf8(Param::lift(args)?).map_err(|_| misbehaved("passed a string that is not UTF-8"))?;
}

macro_rules! results {
    ($($rust:ty, $variant:ident;)*) => {
        /// What an import gives back.
        pub enum Returned {
            Nothing,
            /// A string that is exactly the first so many bytes of a file.
            File(File, usize),
            $($variant($rust),)*
        }

        impl Returned {
            fn value_type(&self) -> Option<ValueType> {
                match self {
                    Returned::Nothing => None,
                    Returned::File(..) => Some(ValueType::String),
                    $(Returned::$variant(_) => Some(ValueType::$variant),)*
                }
            }
        }

        $(impl From<$rust> for Returned {
            fn from(value: $rust) -> Returned {
                Returned::$variant(value)
            }
        })*
    };
}

results! {
    bool, Bool;
    u32, U32;
    i64, S64;
    f64, F64;
    String, String;
    Vec<u8>, Bytes;
    Vec<u32>, U32List;
    Vec<String>, StringList;
}

impl From<()> for Returned {
    fn from((): ()) -> Returned {
        Returned::Nothing
    }
}

impl Returned {
    /// For an import that returns one core value, or none.
    pub fn direct(self) -> Option<ValRaw> {
        match self {
            Returned::Bool(value) => Some(ValRaw::u32(value.into())),
            Returned::U32(value) => Some(ValRaw::u32(value)),
            Returned::S64(value) => Some(ValRaw::i64(value)),
            Returned::F64(value) => Some(ValRaw::f64(value.to_bits())),
            _ => None,
        }
    }

    pub fn is_declared_by(&self, import: &Import) -> bool {
        self.value_type() == import.result
    }
}

fn wild_pointer() -> Problem {
    misbehaved("passed a pointer outside its memory")
}

/// The module that made a call.
pub struct Guest<'a, 'c> {
    pub caller: &'a mut Caller<'c, Host>,
    pub memory: Memory,
}

impl<'a, 'c> Guest<'a, 'c> {
    pub fn of(caller: &'a mut Caller<'c, Host>) -> wasmtime::Result<Guest<'a, 'c>> {
        let exported =
            caller.data().memory.or_else(|| caller.get_export(MEMORY_EXPORT).and_then(Extern::into_memory));
        caller.data_mut().memory = exported;
        let memory =
            exported.ok_or_else(|| Stop::Problem(misbehaved(format!("exports no `{MEMORY_EXPORT}`"))))?;
        Ok(Guest { caller, memory })
    }

    pub fn write(&mut self, at: usize, bytes: &[u8]) -> wasmtime::Result<()> {
        let target = self.memory.data_mut(&mut *self.caller).get_mut(at..at + bytes.len());
        target.ok_or_else(|| Stop::Problem(wild_pointer()))?.copy_from_slice(bytes);
        Ok(())
    }

    pub fn store(&mut self, at: usize, value: Returned) -> wasmtime::Result<()> {
        let pair = match value {
            Returned::Nothing => return Ok(()),
            Returned::Bool(value) => return self.write(at, &[value.into()]),
            Returned::U32(value) => return self.write(at, &value.to_le_bytes()),
            Returned::S64(value) => return self.write(at, &value.to_le_bytes()),
            Returned::F64(value) => return self.write(at, &value.to_le_bytes()),
            Returned::String(text) => self.list(text.as_bytes(), 1)?,
            Returned::File(file, length) => self.filled(length, 1, |target| {
                let is_text =
                    file.read_exact_at(target, 0).is_ok() && simdutf8::basic::from_utf8(target).is_ok();
                is_text.then_some(()).ok_or_else(|| {
                    Problem::new(Code::CannotContinue, "a file changed while it was being read")
                })
            })?,
            Returned::Bytes(bytes) => self.list(&bytes, 1)?,
            Returned::U32List(words) => {
                self.list(words.into_iter().map(u32::to_le_bytes).collect::<Vec<_>>().as_flattened(), 4)?
            }
            Returned::StringList(texts) => {
                let pairs = texts
                    .into_iter()
                    .map(|text| self.list(text.as_bytes(), 1))
                    .collect::<Result<Vec<_>, _>>()?;
                self.list(pairs.as_flattened(), 8)?
            }
        };
        self.write(at, &pair)
    }

    fn list(&mut self, bytes: &[u8], item_size: usize) -> wasmtime::Result<[u8; 8]> {
        self.filled(bytes.len(), item_size, |target| {
            target.copy_from_slice(bytes);
            Ok(())
        })
    }

    /// Fills memory that the module allocates, and gives its pointer and the number of items in it.
    fn filled(
        &mut self,
        size: usize,
        item_size: usize,
        fill: impl FnOnce(&mut [u8]) -> Result<(), Problem>,
    ) -> wasmtime::Result<[u8; 8]> {
        if u32::try_from(size).is_err() {
            return Err(Stop::Problem(self.caller.data().allowance.exceeded()).into());
        }
        let realloc = match self.caller.data().realloc.clone() {
            Some(realloc) => realloc,
            None => {
                let exported = self
                    .caller
                    .get_export(REALLOC_EXPORT)
                    .and_then(Extern::into_func)
                    .and_then(|func| func.typed(&*self.caller).ok());
                let realloc = exported.ok_or_else(|| {
                    Stop::Problem(misbehaved(format!("exports no `{REALLOC_EXPORT}` to receive a result")))
                })?;
                self.caller.data_mut().realloc.insert(Arc::new(realloc)).clone()
            }
        };
        self.caller.data_mut().is_allocating = true;
        let pointer = realloc.call(&mut *self.caller, (0, 0, item_size.min(4) as u32, size as u32))?;
        self.caller.data_mut().is_allocating = false;
        let target =
            self.memory.data_mut(&mut *self.caller).get_mut(pointer as usize..pointer as usize + size);
        target.ok_or_else(wild_pointer).and_then(fill).map_err(Stop::Problem)?;
        Ok((u64::from(pointer) | ((size / item_size) as u64) << 32).to_le_bytes())
    }
}
