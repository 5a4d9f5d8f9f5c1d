//! Gives a module its imports: the real function where the effect is granted, and otherwise a stub
//! that holds no authority.

use std::collections::hash_map::{Entry, HashMap};
use std::mem::MaybeUninit;

use sabline_abi::{Code, CoreType, Import, Problem};
use wasmtime::{Caller, Extern, Func, FuncType, Linker, Store, ValRaw, ValType};
use wasmtime_wasi::p1::add_to_linker_sync;

use crate::canonical::{Args, Guest, Returned};
use crate::host::Host;
use crate::imports::{Handler, handler};
use crate::stop::{Stop, Trouble, misbehaved};

/// One for each of the imports, in order. wasmtime holds the module to their types.
pub fn link(store: &mut Store<Host>, imports: &[&'static Import]) -> wasmtime::Result<Vec<Extern>> {
    let granted = store.data().budget.effects();
    // Only the functions that are picked out of these ever reach the module. Counting calls takes one
    // for each effect, which is worth its time only for a receipt.
    let is_recording = store.data().recorder.is_recording();
    let mut linkers = HashMap::new();
    for counted in
        imports.iter().filter(|import| handler(import.symbol).is_none()).map(|import| import.effect)
    {
        let counted = counted.filter(|_| is_recording);
        if let Entry::Vacant(entry) = linkers.entry(counted) {
            add_to_linker_sync(entry.insert(Linker::new(store.engine())), move |host: &mut Host| {
                counted.inspect(|&effect| host.recorder.begin(effect, 0));
                &mut host.wasi
            })?;
        }
    }
    let provide = |&import: &&'static Import| {
        let ty = FuncType::new(
            store.engine(),
            import.core_params().map(value_type),
            import.core_result().map(value_type),
        );
        Ok(match (import.effect.filter(|&effect| !granted.contains(effect)), handler(import.symbol)) {
            (Some(effect), _) => {
                let stub = move |caller: Caller<Host>, _: &_, _: &mut _| {
                    let recorder = &caller.data().recorder;
                    recorder.ungranted(effect, recorder.line(&caller));
                    Err(Stop::Ungranted(effect, import.name).into())
                };
                Func::new(&mut *store, ty, stub).into()
            }
            (None, Some(handler)) => serve(store, ty, import, handler).into(),
            (None, None) => linkers[&import.effect.filter(|_| is_recording)].get(
                &mut *store,
                import.module,
                import.name,
            )?,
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
    // The canonical ABI forbids this, and each level would hold one more result. A fault returns none.
    if caller.data().is_allocating && import.returns_in_memory {
        return Err(Stop::Problem(misbehaved("called the host from its allocator")).into());
    }
    if let Some(effect) = import.effect {
        caller.data().progress.continue_in_time()?;
        let line = caller.data().recorder.line(&*caller);
        caller.data_mut().recorder.begin(effect, line);
    }
    let mut guest = Guest::of(caller)?;
    let (memory, host) = guest.memory.data_and_store_mut(&mut *guest.caller);
    let (has_failed, value) = match handler(host, &mut Args::new(import, args, memory)) {
        Ok(value) => (false, value),
        Err(Trouble::Failure(reason)) if import.payload_offset.is_some() => {
            (true, Returned::String(host.masked(reason)))
        }
        Err(Trouble::Failure(reason)) => {
            return Err(Stop::Problem(Problem::new(Code::CannotContinue, reason)).into());
        }
        Err(Trouble::Stop(stop)) => {
            if let Stop::Problem(problem) = &*stop {
                host.recorder.refused(problem, true);
            }
            return Err((*stop).into());
        }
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
