//! Serves a call of one of Sabline's own imports. The handler for each is generated from the `.wit` files.

use std::os::unix::fs::FileExt;

use sabline_abi::host::{HostError, HostResult, Stop, abi_violation};
use sabline_abi::{Code, Import, LARGEST_RESULT_BYTES, MEMORY_EXPORT, Problem, REALLOC_EXPORT};
use sabline_pure::json::Outline;
use wasmtime::{Caller, Extern, Memory, ValRaw};

use crate::canonical::{Args, Guest, Lift, Lower, bad_tag, out_of_bounds, store_pair};
use crate::effects::fs::FileText;
use crate::effects::require_linked;
use crate::format1;
use crate::host::{Exports, Host, InterfaceStates};
use crate::ledger::Call;

/// Takes an import's core arguments, and gives its core result if it has one.
pub type Handler = fn(&mut Caller<Host>, &Import, &[ValRaw]) -> wasmtime::Result<Option<ValRaw>>;

/// Calls the Rust function that has the WIT function's name, and hands it its own interface's state and no other.
macro_rules! dispatch {
    ($state:ident, $call:ident, effects $effect:ident.$function:ident($($arg:ident),*)) => {
        require_linked(&mut $state.effects.$effect)?.$function($call, $($arg),*)
    };
    ($state:ident, $call:ident, retired csv.parse $args:tt) => { sabline_pure::csv::rows_with_padding $args };
    ($state:ident, $call:ident, retired run.type_of($object:ident)) => {
        format1::type_of($state.effects.ffi.as_ref(), $call, $object)
    };
    ($state:ident, $call:ident, retired json.$function:ident($document:ident, $($arg:ident),*)) => {
        $state.json.$function(sabline_abi::types::Document($document), $($arg),*)
    };
    ($state:ident, $call:ident, retired regex.$function:ident($($arg:ident),*)) => {
        format1::$function(&mut $state.regex, $($arg),*)
    };
    ($state:ident, $call:ident, retired $effect:ident.$function:ident($($arg:ident),*)) => {
        format1::$function(require_linked(&mut $state.effects.$effect)?, $call, $($arg),*)
    };
    ($state:ident, $call:ident, pure json.$function:ident $args:tt) => { $state.json.$function $args };
    ($state:ident, $call:ident, pure regex.$function:ident $args:tt) => { $state.regex.$function $args };
    ($state:ident, $call:ident, pure run.hash_seed()) => { sabline_pure::run::hash_seed($state.seed) };
    ($state:ident, $call:ident, pure $interface:ident.$function:ident $args:tt) => {
        sabline_pure::$interface::$function $args
    };
}

sabline_abi::host_bindings!();

/// Runs `function` on the arguments, and returns its result, which the WIT declares as `Wit`, to the module.
fn serve<Wit, T: Lower<Wit = Wit>>(
    caller: &mut Caller<Host>,
    import: &Import,
    raw: &[ValRaw],
    function: impl FnOnce(&mut InterfaceStates, &Call, &mut Args) -> HostResult<T>,
) -> wasmtime::Result<Option<ValRaw>> {
    let (memory, line) = enter_host_call(caller, import)?;
    let (bytes, host) = memory.data_and_store_mut(&mut *caller);
    let call = Call::begin(host.recorder.as_deref(), import.effect, line);
    let mut args = Args { raw, memory: bytes, account: &host.limits.memory };
    let result = match function(&mut host.state, &call, &mut args) {
        Ok(value) if !import.returns_in_memory => return Ok(value.as_core_value()),
        Ok(value) => Ok(value),
        Err(error) => Err(host.vault.mask(catchable(error, import, &call)?)),
    };

    let mut area = [0; LARGEST_RESULT_BYTES];
    let (guest, offset) = (&mut CallingGuest { caller, memory }, import.payload_offset.unwrap_or(0) as usize);
    let size = match result {
        Ok(value) => value.store(guest, &mut area[offset..]).map(|()| T::SIZE)?,
        Err(reason) => {
            area[0] = 1;
            reason.store(guest, &mut area[offset..]).map(|()| String::SIZE)?
        }
    };
    const { assert!(T::ALIGN + T::SIZE <= LARGEST_RESULT_BYTES) };
    let address = raw.last().map_or(0, ValRaw::get_u32);
    guest.bytes_at(address, offset + size)?.copy_from_slice(&area[..offset + size]);
    Ok(None)
}

/// Gives the module's memory, and the line that it calls from if a ledger wants that.
#[inline(always)]
fn enter_host_call(caller: &mut Caller<Host>, import: &Import) -> Result<(Memory, u32), Stop> {
    let Host { exports, limits, .. } = caller.data();
    match *exports {
        Exports { memory: Some(memory), is_allocating: false, .. }
            if import.effect.is_none() && !limits.deadline.has_expired() =>
        {
            Ok((memory, 0))
        }
        _ => enter_with_checks(caller, import),
    }
}

fn enter_with_checks(caller: &mut Caller<Host>, import: &Import) -> Result<(Memory, u32), Stop> {
    // The canonical ABI forbids this, and each level would hold one more result. A fault returns none.
    if caller.data().exports.is_allocating && import.returns_in_memory {
        return Err(Stop::Problem(abi_violation("called the host from its allocator")));
    }
    let mut line = 0;
    caller.data().limits.deadline.check()?;
    if import.effect.is_some() {
        line = caller.data().recorder.as_ref().map_or(0, |recorder| recorder.line(&*caller));
    }
    if caller.data().exports.memory.is_none() {
        caller.data_mut().exports.memory = caller.get_export(MEMORY_EXPORT).and_then(Extern::into_memory);
    }
    let missing = || Stop::Problem(abi_violation(format!("exports no `{MEMORY_EXPORT}`")));
    Ok((caller.data().exports.memory.ok_or_else(missing)?, line))
}

/// The reason of a failure that the script may catch. Anything else ends the run.
fn catchable(error: HostError, import: &Import, call: &Call) -> Result<String, Stop> {
    match error {
        HostError::Failure(reason) if import.payload_offset.is_some() => Ok(reason),
        HostError::Failure(reason) => Err(Stop::Problem(Problem::new(Code::CannotContinue, reason))),
        HostError::Stop(stop) => {
            if let Stop::Problem(problem) = &*stop {
                call.refused(problem, true);
            }
            Err(*stop)
        }
    }
}

/// The module that made a call.
struct CallingGuest<'a, 'c> {
    caller: &'a mut Caller<'c, Host>,
    memory: Memory,
}

impl CallingGuest<'_, '_> {
    fn bytes_at(&mut self, address: u32, size: usize) -> Result<&mut [u8], Stop> {
        let rest = self.memory.data_mut(&mut *self.caller).get_mut(address as usize..);
        rest.and_then(|rest| rest.get_mut(..size)).ok_or_else(|| Stop::Problem(out_of_bounds()))
    }
}

impl Guest for CallingGuest<'_, '_> {
    fn allocate(&mut self, size: usize, align: usize) -> wasmtime::Result<(u32, &mut [u8])> {
        let Ok(core_size) = u32::try_from(size) else {
            return Err(Stop::Problem(self.caller.data().limits.memory.exceeded()).into());
        };
        let realloc = self.caller.data_mut().exports.realloc.take().or_else(|| {
            let exported = self.caller.get_export(REALLOC_EXPORT)?.into_func()?;
            exported.typed(&*self.caller).ok().map(Box::new)
        });
        let missing =
            || Stop::Problem(abi_violation(format!("exports no `{REALLOC_EXPORT}` to receive a result")));
        let realloc = realloc.ok_or_else(missing)?;

        self.caller.data_mut().exports.is_allocating = true;
        let address = realloc.call(&mut *self.caller, (0, 0, align as u32, core_size))?;
        let exports = &mut self.caller.data_mut().exports;
        (exports.is_allocating, exports.realloc) = (false, Some(realloc));
        Ok((address, self.bytes_at(address, size)?))
    }
}

impl Lower for Outline {
    type Wit = Vec<u8>;
    const SIZE: usize = String::SIZE;
    const ALIGN: usize = String::ALIGN;

    fn store(self, guest: &mut dyn Guest, slot: &mut [u8]) -> wasmtime::Result<()> {
        let (address, target) = guest.allocate(self.size(), 1)?;
        self.write_to(target);
        store_pair(slot, address, self.size());
        Ok(())
    }
}

impl Lower for FileText {
    type Wit = String;
    const SIZE: usize = String::SIZE;
    const ALIGN: usize = String::ALIGN;

    fn store(self, guest: &mut dyn Guest, slot: &mut [u8]) -> wasmtime::Result<()> {
        let (file, size) = match self {
            FileText::Decoded(text) => return text.store(guest, slot),
            FileText::OnDisk(file, size) => (file, size),
        };
        let (address, target) = guest.allocate(size, 1)?;
        if file.read_exact_at(target, 0).is_err() || simdutf8::basic::from_utf8(target).is_err() {
            return Err(Stop::Problem(Problem::new(
                Code::CannotContinue,
                "a file changed while it was being read",
            ))
            .into());
        }
        store_pair(slot, address, size);
        Ok(())
    }
}
