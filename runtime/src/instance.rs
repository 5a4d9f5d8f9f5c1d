//! What the script's thread does: compile, link, call, and explain how that ended.

use std::sync::Arc;

use sabline_abi::{Code, ENTRY_EXPORT, Effect, MEMORY_EXPORT, Manifest, Problem};
use wasmtime::{Instance, Store, Trap, WasmBacktrace};

use crate::artifact::{Artifact, unusable};
use crate::budget::Budget;
use crate::console::Output;
use crate::effects::fs::Files;
use crate::effects::net::Network;
use crate::effects::secrets::Secrets;
use crate::host::Host;
use crate::memory::{Allowance, prefer_huge_pages};
use crate::run::{Outcome, Progress, Run};
use crate::stop::{Stop, misbehaved};
use crate::{cache, engine, link, wasi};

/// For the host's own frames, beneath the deepest of the script's.
pub const HOST_STACK_BYTES: usize = 16 << 20;

pub fn execute(run: Run, artifact: &Artifact, output: &Output, progress: Arc<Progress>) -> Outcome {
    let budget = run.budget.clone();
    let missing = artifact.effects().without(budget.effects());
    if run.require_grants && !missing.is_empty() {
        let message =
            format!("the program can use {missing}, which this run does not grant (it allows {budget})");
        let grants: Vec<_> = missing.iter().map(|effect| needed_grants(artifact, effect)).collect();
        return Outcome::Stopped(
            Problem::new(Code::UngrantedEffect, message)
                .fix(format!("grant it: {}", budget.widened(&grants.join(",")))),
        );
    }
    let outcome = match start(run, artifact, output, progress.clone()) {
        Ok(()) => Outcome::Exited(0),
        Err(error) => explain(error, artifact, &budget, &progress),
    };
    match (outcome, output.flush()) {
        (Outcome::Exited(_), Err(lost)) => Outcome::Stopped(lost),
        (outcome, _) => outcome,
    }
}

fn start(run: Run, artifact: &Artifact, output: &Output, progress: Arc<Progress>) -> wasmtime::Result<()> {
    let engine = engine::engine(run.stack_bytes(), run.timeout.is_some())?;
    let module = cache::compiled(&engine, artifact.bytes(), run.cache_dir.as_deref())?;
    // WASI's functions would otherwise start a runtime of their own, with a thread for each core.
    let executor = Arc::new(tokio::runtime::Builder::new_current_thread().enable_all().build()?);
    let _inside = executor.enter();

    let Run {
        budget,
        args,
        stdin,
        stored_secrets,
        max_memory,
        max_read,
        pins,
        seed,
        frozen_time,
        final_memory,
        ..
    } = run;
    let host = Host {
        files: Files::open(&budget).map_err(|error| {
            Stop::Problem(Problem::new(
                Code::PathDenied,
                format!("the working directory is unusable: {error}"),
            ))
        })?,
        budget,
        allowance: Allowance::new(max_memory),
        max_read,
        seed,
        progress: progress.clone(),
        wasi: wasi::context(wasi::Settings { args: &args, input: stdin, output, seed, frozen_time }),
        network: Network::new(executor.clone(), pins),
        secrets: Secrets::new(stored_secrets),
        documents: Default::default(),
        patterns: Default::default(),
        memory: None,
        realloc: None,
    };
    let mut store = Store::new(&engine, host);
    store.limiter(|host| &mut host.allowance);
    store.set_epoch_deadline(1);
    // From here the watchdog can interrupt the module; before, it could only have set the flag.
    let _ = progress.engine.set(engine);
    progress.continue_in_time()?;

    let imports = link::link(&mut store, artifact.imports())?;
    let instance = Instance::new(&mut store, &module, &imports)?;
    let memory = instance.get_memory(&mut store, MEMORY_EXPORT);
    memory.inspect(|memory| prefer_huge_pages(memory.data_ptr(&store)));
    let ended = instance.get_typed_func::<(), ()>(&mut store, ENTRY_EXPORT)?.call(&mut store, ());
    if let Some((inspector, memory)) = final_memory.zip(memory) {
        let _ = inspector.send(memory.data(&store).to_vec());
    }
    ended
}

fn explain(error: wasmtime::Error, artifact: &Artifact, budget: &Budget, progress: &Progress) -> Outcome {
    let manifest: Manifest = artifact.manifest().ok().flatten().unwrap_or_default();
    let backtrace = error.downcast_ref::<WasmBacktrace>();
    let offsets: Vec<_> =
        backtrace.iter().flat_map(|trace| trace.frames()).filter_map(|frame| frame.module_offset()).collect();
    let problem = match (error.downcast_ref::<Stop>(), error.downcast_ref::<Trap>()) {
        (Some(Stop::Exit(status)), _) => return Outcome::Exited(*status),
        (Some(Stop::Failed(reason)), _) => return Outcome::Failed(reason.clone()),
        (Some(Stop::Problem(problem)), _) => problem.clone(),
        (Some(&Stop::Ungranted(effect, import)), _) => {
            let builtin = offsets.iter().find_map(|&offset| manifest.operation_at(offset)).unwrap_or(import);
            let message = format!(
                "`{builtin}` needs the `{effect}` effect, which this run does not grant (it allows {budget})"
            );
            Problem::new(Code::UngrantedEffect, message)
                .fix(format!("grant it: {}", budget.widened(&needed_grants(artifact, effect))))
        }
        (None, Some(Trap::Interrupt)) => progress.out_of_time(),
        (None, Some(&trap)) => fault(trap, offsets.first().and_then(|&offset| manifest.operation_at(offset))),
        (None, None) if backtrace.is_some() => misbehaved(format!("made a bad call: {}", error.root_cause())),
        (None, None) => unusable(format!("{error:#}")),
    };
    let position = offsets.iter().find_map(|&offset| manifest.position_at(offset));
    Outcome::Stopped(Problem { position, ..problem })
}

/// `operator` is the arithmetic that the manifest says is at the trap.
fn fault(trap: Trap, operator: Option<&str>) -> Problem {
    match (trap, operator) {
        (Trap::IntegerDivisionByZero, _) => Problem::new(Code::ZeroDivisor, "division by zero")
            .fix("test the divisor first, or use `div_or_fail`"),
        (Trap::IntegerOverflow | Trap::UnreachableCodeReached, Some(operator @ ("+" | "-" | "*" | "/"))) => {
            Problem::new(Code::Overflow, format!("the result of `{operator}` does not fit in 64 bits"))
                .fix("use smaller units or a Float, or `add_or_fail` and its kin")
        }
        (Trap::StackOverflow, _) => Problem::new(Code::CannotContinue, "calls are nested too deeply")
            .fix("make the recursion end, or use a loop"),
        _ => misbehaved(format!("stopped with a {trap}")),
    }
}

/// The narrowest grants of one effect that the artifact says it needs. They are only suggested.
fn needed_grants(artifact: &Artifact, effect: Effect) -> String {
    let claimed = artifact.manifest().ok().flatten().unwrap_or_default().audit.narrowest_grants();
    let gives_effect =
        |grant: &&String| Budget::parse(grant).is_ok_and(|budget| budget.effects().contains(effect));
    let grants: Vec<_> = claimed.iter().filter(gives_effect).map(String::as_str).collect();
    if grants.is_empty() { effect.name().to_owned() } else { grants.join(",") }
}
