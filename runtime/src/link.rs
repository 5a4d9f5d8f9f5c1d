//! Gives a module its imports: the real function where the effect is granted, and otherwise a stub
//! that holds no authority.

use std::collections::hash_map::{Entry, HashMap};
use std::mem::MaybeUninit;
use std::sync::{Mutex, PoisonError};

use sabline_abi::host::Stop;
use sabline_abi::{CoreType, Effect, Effects, Import};
use wasmtime::{Caller, Extern, Func, FuncType, Linker, Store, ValRaw, ValType};
use wasmtime_wasi::p1::add_to_linker_sync;

use crate::bindings::{Handler, handler};
use crate::host::Host;
use crate::ledger::Call;

/// wasmtime-wasi's functions, defined once for an engine. Only those that are picked out of these reach a module.
///
/// Counting their calls takes a linker for each effect, which is worth its time only for a run with a ledger.
#[derive(Default)]
pub struct WasiLinkers(Mutex<HashMap<Option<Effect>, Linker<Host>>>);

/// One for each of the imports, in order. wasmtime holds the module to their types.
pub fn link(
    store: &mut Store<Host>,
    imports: &[&'static Import],
    granted: Effects,
    wasi: &WasiLinkers,
) -> wasmtime::Result<Vec<Extern>> {
    let provide = |&import: &&'static Import| {
        let (params, result) = (import.params.iter().copied().map(value_type), import.result.map(value_type));
        let ty = FuncType::new(store.engine(), params, result);
        match (import.effect, handler(import)) {
            (Some(effect), _) if !granted.contains(effect) => Ok(stub(store, ty, effect, import).into()),
            (_, Some(handler)) => Ok(host_function(store, ty, import, handler).into()),
            (_, None) => wasi.function(store, import),
        }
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

fn stub(store: &mut Store<Host>, ty: FuncType, effect: Effect, import: &'static Import) -> Func {
    Func::new(store, ty, move |caller: Caller<Host>, _, _| {
        if let Some(recorder) = &caller.data().recorder {
            recorder.ungranted(effect, recorder.line(&caller));
        }
        Err(Stop::Ungranted(effect, import.name).into())
    })
}

/// One unchecked function serves every signature; the checked one would convert each value twice.
#[expect(unsafe_code)]
fn host_function(store: &mut Store<Host>, ty: FuncType, import: &'static Import, handler: Handler) -> Func {
    let params = ty.params().len();
    let call = move |mut caller: Caller<Host>, values: &mut [MaybeUninit<ValRaw>]| {
        // SAFETY: wasmtime initialises one value for each parameter of `ty`.
        let args = unsafe { values[..params].assume_init_ref() };
        if let Some(result) = handler(&mut caller, import, args)? {
            values[0].write(result);
        }
        Ok(())
    };
    // SAFETY: `ty` holds only numbers, so no bit pattern is invalid, and the handler, which is generated from
    // the same WIT function, gives a result exactly when `ty` has one.
    unsafe { Func::new_unchecked(store, ty, call) }
}

impl WasiLinkers {
    fn function(&self, store: &mut Store<Host>, import: &Import) -> wasmtime::Result<Extern> {
        let counted = import.effect.filter(|_| store.data().recorder.is_some());
        let mut linkers = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let linker = match linkers.entry(counted) {
            Entry::Occupied(made) => made.into_mut(),
            Entry::Vacant(missing) => {
                let mut linker = Linker::new(store.engine());
                add_to_linker_sync(&mut linker, move |host: &mut Host| {
                    Call::begin(host.recorder.as_deref(), counted, 0);
                    host.wasi.as_mut().expect("it is set up for a module that imports WASI")
                })?;
                missing.insert(linker)
            }
        };
        linker.get(store, import.module, import.name)
    }
}
