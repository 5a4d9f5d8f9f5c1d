//! The script's thread: it sets up the effects that the module imports, links it, and calls it.

use std::sync::{Arc, OnceLock};

use sabline_abi::host::MemoryAccount;
use sabline_abi::{ENTRY_EXPORT, Fix, MEMORY_EXPORT};
use sabline_pure::json::Documents;
use sabline_pure::regex::Patterns;
use wasmtime::{Instance, Store, UpdateDeadline};

use crate::budget::Budget;
use crate::child::{Executables, Sweeper};
use crate::confine::{Confine, Confinement};
use crate::console::Output;
use crate::deadline::Deadline;
use crate::effects::{EffectStates, RunServices, tool};
use crate::executor::TokioRuntime;
use crate::host::{Exports, Host, InterfaceStates};
use crate::judge::PathJudge;
use crate::ledger::Recorder;
use crate::limits::Limits;
use crate::memory::{Limiter, prefer_huge_pages};
use crate::outcome::{Outcome, outcome_of_error};
use crate::removals::DeferredRemovals;
use crate::run::Run;
use crate::runtime::Module;
use crate::sampler::Sampled;
use crate::vault::Vault;
use crate::{link, wasi};

/// A module, and what has been found out for one run of it.
pub struct PreparedRun {
    pub module: Module,
    /// The effects that are both imported and granted.
    pub linked: sabline_abi::Effects,
    pub executables: Executables,
    /// For a call of an effect that is not granted.
    pub remedies: Vec<Fix>,
}

/// What the script's thread shares with the one that watches it.
pub struct RunHandles {
    pub paths: Arc<PathJudge>,
    pub output: Output,
    pub deadline: Arc<Deadline>,
    pub sweeper: Sweeper,
    pub removals: DeferredRemovals,
}

pub fn execute(
    mut run: Run,
    prepared: PreparedRun,
    confinement: Confinement,
    handles: RunHandles,
    channel: Option<tool::Channel>,
) -> Outcome {
    if let Some(ledger) = &run.ledger {
        ledger.lock().confinement = Some(confinement);
    }
    let PreparedRun { module, linked, executables, remedies } = prepared;
    let (budget, environment) = (Arc::new(run.budget.clone()), Arc::new(run.environment.clone()));
    let limits = Limits {
        deadline: handles.deadline.clone(),
        memory: MemoryAccount::new(run.max_memory),
        max_read: run.max_read,
    };
    let stored = std::mem::take(&mut run.stored_secrets);
    let vault = Arc::new(Vault::new(budget.clone(), environment.clone(), stored, limits.memory.clone()));

    let set_up_and_call = || {
        let services = RunServices {
            budget: budget.clone(),
            environment,
            limits: limits.clone(),
            vault: vault.clone(),
            output: handles.output.clone(),
            paths: handles.paths.clone(),
            removals: handles.removals.clone(),
            sweeper: handles.sweeper.clone(),
            pins: run.pins.clone(),
            confines_children: run.confine != Confine::Nobody,
            executables,
            channel,
        };
        // A thread that drives tokio runs every task on it, and a confined one must not run another run's.
        let private = OnceLock::new();
        let tokio = if run.confine == Confine::Caller { &private } else { &module.runtime.0.tokio };
        let effects = EffectStates::set_up(linked, services, || TokioRuntime::kept_in(tokio))?;
        call(run, &module, effects, &limits, &vault, &handles.output, &budget)
    };
    let ended = set_up_and_call();

    let outcome = match ended.map_or_else(
        |error| outcome_of_error(error, &module.artifact, &budget, &remedies),
        |()| Outcome::Exited(0),
    ) {
        Outcome::Failed(reason) => Outcome::Failed(vault.mask(reason)),
        Outcome::Stopped(problem) => Outcome::Stopped(vault.mask_problem(problem)),
        exited => exited,
    };
    match (outcome, handles.output.flush()) {
        (Outcome::Exited(_), Err(lost)) => Outcome::Stopped(lost),
        (outcome, _) => outcome,
    }
}

fn call(
    run: Run,
    module: &Module,
    effects: EffectStates,
    limits: &Limits,
    vault: &Arc<Vault>,
    output: &Output,
    budget: &Budget,
) -> wasmtime::Result<()> {
    let Run { args, stdin: input, seed, frozen_time, ledger, final_memory, ends_process, .. } = run;
    let imports = module.artifact.imports();
    let (mut context, mut for_wasi) = (None, None);
    if imports.iter().any(|import| import.is_wasi()) {
        let deadline = limits.deadline.clone();
        context = Some(wasi::context(wasi::Settings {
            args,
            input,
            output: output.clone(),
            deadline,
            seed,
            frozen_time,
        }));
        for_wasi = wasi::executor();
    }
    let _inside = for_wasi.map(tokio::runtime::Runtime::enter);

    let memory = &limits.memory;
    let host = Host {
        state: InterfaceStates {
            effects,
            json: Documents::new(memory.clone()),
            regex: Patterns::new(memory.clone()),
            seed,
        },
        wasi: context,
        exports: Exports::default(),
        limits: limits.clone(),
        limiter: Limiter(memory.clone()),
        recorder: ledger.map(|ledger| Arc::new(Recorder::new(ledger, module.artifact.claims()))),
        vault: vault.clone(),
    };
    let mut store = Store::new(module.code.engine(), host);
    store.limiter(|host| &mut host.limiter);
    // The engine's epoch advances whenever any of its runs is over.
    store.set_epoch_deadline(1);
    store.epoch_deadline_callback(|store| {
        store.data().limits.deadline.check()?;
        Ok(UpdateDeadline::Continue(1))
    });
    limits.deadline.register_engine(module.code.engine());
    limits.deadline.check()?;

    let imports = link::link(&mut store, imports, budget.effects(), &module.runtime.0.wasi)?;
    let instance = Instance::new(&mut store, &module.code, &imports)?;
    let memory = instance.get_memory(&mut store, MEMORY_EXPORT);
    memory.inspect(|memory| prefer_huge_pages(memory.data_ptr(&store)));
    let _sampled = ends_process.then(|| Sampled::begin(module));
    let ended = instance.get_typed_func::<(), ()>(&mut store, ENTRY_EXPORT)?.call(&mut store, ());
    if let Some((inspector, memory)) = final_memory.zip(memory) {
        let _ = inspector.send(memory.data(&store).to_vec());
    }
    // Code that cannot be interrupted may finish after its time.
    ended.and_then(|()| Ok(limits.deadline.check()?))
}
