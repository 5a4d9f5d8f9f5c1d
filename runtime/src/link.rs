//! Gives a module its imports: the real function where the effect is granted, and otherwise a stub
//! that holds no authority.

use std::mem::MaybeUninit;

use sabline_abi::{Code, CoreType, Import, Problem};
use wasmtime::{Caller, Extern, Func, FuncType, Linker, Store, ValRaw, ValType};

use crate::canonical::{Args, Guest, Returned};
use crate::host::Host;
use crate::imports::{Handler, handler};
use crate::stop::{Stop, Trouble};

/// One for each of the imports, in order. wasmtime holds the module to their types.
pub fn link(store: &mut Store<Host>, imports: &[&'static Import]) -> wasmtime::Result<Vec<Extern>> {
    let granted = store.data().budget.effects();
    // Only the functions that are picked out of this ever reach the module.
    let mut wasi = Linker::new(store.engine());
    wasmtime_wasi::p1::add_to_linker_sync(&mut wasi, |host: &mut Host| &mut host.wasi)?;
    let provide = |&import: &&'static Import| {
        let ty = FuncType::new(
            store.engine(),
            import.core_params().map(value_type),
            import.core_result().map(value_type),
        );
        Ok(match (import.effect.filter(|&effect| !granted.contains(effect)), handler(import.symbol)) {
            (Some(effect), _) => {
                Func::new(&mut *store, ty, move |_, _, _| Err(Stop::Ungranted(effect, import.name).into()))
                    .into()
            }
            (None, Some(handler)) => serve(store, ty, import, handler).into(),
            (None, None) => wasi.get(&mut *store, import.module, import.name)?,
        })
    };
    imports.iter().map(provide).collect()
}

fn value_type(ty: CoreType) -> ValType {
    match ty {
        CoreType::I32 => ValType::I32,
        CoreType::I64 => ValType::I64,
        CoreType::F64 => ValType::F64,
    }
}

/// One unchecked function serves every signature; the checked one would convert each value twice.
#[expect(unsafe_code)]
fn serve(store: &mut Store<Host>, ty: FuncType, import: &'static Import, handler: Handler) -> Func {
    let params = ty.params().len();
    let call = move |mut caller: Caller<Host>, values: &mut [MaybeUninit<ValRaw>]| {
        // SAFETY: wasmtime initialises one value for each parameter of `ty`.
        let args = unsafe { values[..params].assume_init_ref() };
        if let Some(result) = call(&mut caller, import, handler, args)? {
            values[0].write(result);
        }
        Ok(())
    };
    // SAFETY: `ty` holds only numbers, so no bit pattern is invalid, and `call` gives a result
    // exactly when `ty` has one.
    unsafe { Func::new_unchecked(store, ty, call) }
}

fn call(
    caller: &mut Caller<Host>,
    import: &'static Import,
    handler: Handler,
    args: &[ValRaw],
) -> wasmtime::Result<Option<ValRaw>> {
    let mut guest = Guest::of(caller)?;
    let (memory, host) = guest.memory.data_and_store_mut(&mut *guest.caller);
    if import.effect.is_some() {
        host.progress.continue_in_time()?;
    }
    let (has_failed, value) = match handler(host, &mut Args::new(import, args, memory)) {
        Ok(value) => (false, value),
        Err(Trouble::Failure(reason)) if import.payload_offset.is_some() => (true, Returned::String(reason)),
        Err(Trouble::Failure(reason)) => {
            return Err(Stop::Problem(Problem::new(Code::CannotContinue, reason)).into());
        }
        Err(Trouble::Stop(stop)) => return Err((*stop).into()),
    };
    debug_assert!(has_failed || value.is_declared_by(import), "the handler gives what the WIT declares");
    let Some(area) =
        args.last().filter(|_| import.returns_in_memory).map(|pointer| pointer.get_u32() as usize)
    else {
        return Ok(import.result.map(|_| value.direct().unwrap_or(ValRaw::i64(0))));
    };
    guest.store(area + import.payload_offset.unwrap_or(0) as usize, value)?;
    if import.payload_offset.is_some() {
        guest.write(area, &[has_failed.into()])?;
    }
    Ok(None)
}
