//! The host's half of the canonical ABI: lifting arguments out of a module that is not trusted, and lowering
//! results into it.

use sabline_abi::Problem;
use sabline_abi::host::{HostError, HostResult, MemoryAccount, abi_violation};
use wasmtime::ValRaw;

/// An import's core arguments, read from first to last, and the memory that they point into.
pub struct Args<'a> {
    pub raw: &'a [ValRaw],
    pub memory: &'a [u8],
    pub account: &'a MemoryAccount,
}

/// A type that the host can take as an argument.
pub trait Lift<'a>: Sized {
    /// How many core values it is.
    const FLAT: usize;

    fn lift(args: &mut Args<'a>) -> HostResult<Self>;
}

/// A type that the host can return.
pub trait Lower: Sized {
    /// The type that the WIT declares for it.
    type Wit;
    const SIZE: usize;
    const ALIGN: usize;

    /// Writes its bytes at the start of `slot`, and what they point to into the module.
    fn store(self, guest: &mut dyn Guest, slot: &mut [u8]) -> wasmtime::Result<()>;

    /// Itself as one core value, if it is that.
    fn as_core_value(&self) -> Option<ValRaw> {
        None
    }

    /// The bytes of a list's items.
    fn store_all(items: Vec<Self>, guest: &mut dyn Guest) -> wasmtime::Result<Vec<u8>> {
        let mut bytes = vec![0; items.len() * Self::SIZE];
        for (item, slot) in items.into_iter().zip(bytes.chunks_exact_mut(Self::SIZE)) {
            item.store(guest, slot)?;
        }
        Ok(bytes)
    }
}

/// The module, as it receives a result.
pub trait Guest {
    /// Has the module allocate, and gives the address and the bytes there.
    fn allocate(&mut self, size: usize, align: usize) -> wasmtime::Result<(u32, &mut [u8])>;
}

pub fn out_of_bounds() -> Problem {
    abi_violation("passed a pointer outside its memory")
}

pub fn bad_tag() -> HostError {
    abi_violation("passed a case that its type does not have").into()
}

/// Writes the address and the length that stand for a string or a list.
pub fn store_pair(slot: &mut [u8], address: u32, length: usize) {
    slot[..4].copy_from_slice(&address.to_le_bytes());
    slot[4..8].copy_from_slice(&(length as u32).to_le_bytes());
}

impl<'a> Args<'a> {
    pub fn next<T: Lift<'a>>(&mut self) -> HostResult<T> {
        T::lift(self)
    }

    /// wasmtime has held the module to the import's type, so none is missing.
    fn next_raw(&mut self) -> ValRaw {
        self.raw.split_off_first().copied().unwrap_or(ValRaw::i64(0))
    }

    fn bytes_at(&self, start: u32, length: usize) -> Result<&'a [u8], Problem> {
        self.memory.get(start as usize..).and_then(|rest| rest.get(..length)).ok_or_else(out_of_bounds)
    }
}

fn utf8(bytes: &[u8]) -> Result<&str, Problem> {
    simdutf8::basic::from_utf8(bytes).map_err(|_| abi_violation("passed a string that is not UTF-8"))
}

macro_rules! scalars {
    ($($rust:ty: |$raw:ident| $lift:expr, |$value:ident| $core:expr, $bytes:expr;)*) => {$(
        impl Lift<'_> for $rust {
            const FLAT: usize = 1;

            fn lift(args: &mut Args) -> HostResult<Self> {
                let $raw = args.next_raw();
                Ok($lift)
            }
        }

        impl Lower for $rust {
            type Wit = Self;
            const SIZE: usize = size_of::<Self>();
            const ALIGN: usize = size_of::<Self>();

            fn store(self, _: &mut dyn Guest, slot: &mut [u8]) -> wasmtime::Result<()> {
                let $value = self;
                slot[..Self::SIZE].copy_from_slice(&$bytes);
                Ok(())
            }

            fn as_core_value(&self) -> Option<ValRaw> {
                let $value = *self;
                Some($core)
            }
        }
    )*};
}

scalars! {
    bool: |raw| raw.get_u32() != 0, |value| ValRaw::u32(value.into()), [value.into()];
    u32: |raw| raw.get_u32(), |value| ValRaw::u32(value), value.to_le_bytes();
    i64: |raw| raw.get_i64(), |value| ValRaw::i64(value), value.to_le_bytes();
    f64: |raw| f64::from_bits(raw.get_f64()), |value| ValRaw::f64(value.to_bits()), value.to_le_bytes();
}

impl<'a> Lift<'a> for &'a [u8] {
    const FLAT: usize = 2;

    fn lift(args: &mut Args<'a>) -> HostResult<Self> {
        let (start, length): (u32, u32) = (args.next()?, args.next()?);
        Ok(args.bytes_at(start, length as usize)?)
    }
}

impl<'a> Lift<'a> for &'a str {
    const FLAT: usize = 2;

    fn lift(args: &mut Args<'a>) -> HostResult<Self> {
        Ok(utf8(args.next()?)?)
    }
}

impl<'a> Lift<'a> for Vec<&'a str> {
    const FLAT: usize = 2;

    fn lift(args: &mut Args<'a>) -> HostResult<Self> {
        let (start, length): (u32, u32) = (args.next()?, args.next()?);
        let (words, _) = args.bytes_at(start, length as usize * 8)?.as_chunks();
        let pairs = words.as_chunks().0.iter().map(|pair| pair.map(u32::from_le_bytes));
        // The strings may overlap, so a small memory can describe far more than it holds.
        let sizes = pairs.clone().map(|[_, size]| size as usize + size_of::<&str>());
        args.account.fits(sizes.fold(0, usize::saturating_add))?;
        pairs.map(|[start, size]| Ok(utf8(args.bytes_at(start, size as usize)?)?)).collect()
    }
}

impl<'a, T: Lift<'a>> Lift<'a> for Option<T> {
    const FLAT: usize = 1 + T::FLAT;

    fn lift(args: &mut Args<'a>) -> HostResult<Self> {
        match args.next::<u32>()? {
            0 => {
                args.raw = args.raw.get(T::FLAT..).unwrap_or_default();
                Ok(None)
            }
            1 => args.next().map(Some),
            _ => Err(bad_tag()),
        }
    }
}

impl Lower for () {
    type Wit = Self;
    const SIZE: usize = 0;
    const ALIGN: usize = 1;

    fn store(self, _: &mut dyn Guest, _: &mut [u8]) -> wasmtime::Result<()> {
        Ok(())
    }
}

impl Lower for u8 {
    type Wit = Self;
    const SIZE: usize = 1;
    const ALIGN: usize = 1;

    fn store(self, _: &mut dyn Guest, slot: &mut [u8]) -> wasmtime::Result<()> {
        slot[0] = self;
        Ok(())
    }

    fn store_all(items: Vec<u8>, _: &mut dyn Guest) -> wasmtime::Result<Vec<u8>> {
        Ok(items)
    }
}

impl Lower for String {
    type Wit = Self;
    const SIZE: usize = 8;
    const ALIGN: usize = 4;

    fn store(self, guest: &mut dyn Guest, slot: &mut [u8]) -> wasmtime::Result<()> {
        self.into_bytes().store(guest, slot)
    }
}

impl<T: Lower> Lower for Vec<T> {
    type Wit = Vec<T::Wit>;
    const SIZE: usize = 8;
    const ALIGN: usize = 4;

    fn store(self, guest: &mut dyn Guest, slot: &mut [u8]) -> wasmtime::Result<()> {
        let length = self.len();
        let bytes = T::store_all(self, guest)?;
        let (address, target) = guest.allocate(bytes.len(), T::ALIGN)?;
        target.copy_from_slice(&bytes);
        store_pair(slot, address, length);
        Ok(())
    }
}

impl<T: Lower> Lower for Option<T> {
    type Wit = Option<T::Wit>;
    const SIZE: usize = T::ALIGN + T::SIZE;
    const ALIGN: usize = T::ALIGN;

    fn store(self, guest: &mut dyn Guest, slot: &mut [u8]) -> wasmtime::Result<()> {
        slot[0] = self.is_some().into();
        self.map_or(Ok(()), |value| value.store(guest, &mut slot[T::ALIGN..]))
    }
}
