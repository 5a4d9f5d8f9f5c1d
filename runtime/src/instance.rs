//! What the run's threads do: one compiles, and the next links, calls, and explains how that ended.

use std::path::PathBuf;
use std::sync::Arc;

use sabline_abi::{Code, ENTRY_EXPORT, Effects, MEMORY_EXPORT, Manifest, Problem};
use wasmtime::{Instance, Module, Store, Trap, WasmBacktrace};

use crate::artifact::{Artifact, unusable};
use crate::budget::{Advice, Budget};
use crate::child::{Aftermath, Children, Launchers};
use crate::confine::Confine;
use crate::console::Output;
use crate::effects::fs::{self, Files};
use crate::effects::net::Network;
use crate::effects::secrets::Secrets;
use crate::effects::tool::Door;
use crate::host::Host;
use crate::ledger::{Ledger, Recorder};
use crate::memory::{Allowance, machine_limit, prefer_huge_pages, refused_by_system};
use crate::run::{Outcome, Run};
use crate::stop::{Stop, misbehaved};
use crate::watchdog::Progress;
use crate::{cache, engine, link, wasi};

/// For the host's own frames, beneath the deepest of the script's.
pub const HOST_STACK_BYTES: usize = 16 << 20;

/// All that needs files outside the budget, and so comes before the kernel holds the run to it.
pub struct Compiler {
    pub cache_dir: Option<PathBuf>,
    budget: Budget,
    require_grants: bool,
    stack_bytes: usize,
    is_interruptible: bool,
    ledger: Option<Ledger>,
}

pub struct Compiled {
    artifact: Artifact,
    module: Module,
    /// For a call of an effect that is not granted.
    remedies: Vec<String>,
    pub launchers: Launchers,
}

pub struct Surroundings {
    pub files: Files,
    pub output: Output,
    pub door: Option<Door>,
    pub progress: Arc<Progress>,
    pub aftermath: Aftermath,
}

impl Compiler {
    pub fn for_run(run: &Run) -> Compiler {
        Compiler {
            cache_dir: run.cache_dir.clone().filter(|dir| cache::is_usable(dir)),
            budget: run.budget.clone(),
            require_grants: run.require_grants,
            stack_bytes: run.stack_bytes(),
            is_interruptible: run.is_interruptible(),
            ledger: run.ledger.clone(),
        }
    }

    pub fn compile(self, artifact: Artifact) -> Result<Compiled, Problem> {
        let budget = &self.budget;
        let missing = artifact.effects().without(budget.effects());
        if self.require_grants && !missing.is_empty() {
            let recorder = Recorder::new(self.ledger, Manifest::default);
            missing.iter().for_each(|effect| recorder.ungranted(effect, 0));
            let message =
                format!("the program can use {missing}, which this run does not grant (it allows {budget})");
            return Err(Problem {
                fixes: remedies(&artifact, budget, missing).into_iter().map(Into::into).collect(),
                ..Problem::new(Code::UngrantedEffect, message)
            });
        }
        let module = engine::engine(self.stack_bytes, self.is_interruptible)
            .and_then(|engine| cache::compiled(&engine, artifact.bytes(), self.cache_dir.as_deref()))
            .map_err(|error| unstarted(&error))?;
        let launchers = Launchers::find(budget, artifact.effects().without(missing));
        // Advice looks at files and at PATH, which the script's thread may not.
        let remedies = if missing.is_empty() { Vec::new() } else { remedies(&artifact, budget, missing) };
        Ok(Compiled { artifact, module, remedies, launchers })
    }
}

pub fn execute(
    run: Run,
    Compiled { artifact, module, remedies, launchers }: Compiled,
    surroundings: Surroundings,
) -> Outcome {
    let (budget, output, progress) =
        (run.budget.clone(), surroundings.output.clone(), surroundings.progress.clone());
    let explain = |error| explain(error, &artifact, &budget, &progress, &remedies);
    let outcome = start(run, &artifact, &module, launchers, surroundings, explain).unwrap_or_else(explain);
    match (outcome, output.flush()) {
        (Outcome::Exited(_), Err(lost)) => Outcome::Stopped(lost),
        (outcome, _) => outcome,
    }
}

fn start(
    run: Run,
    artifact: &Artifact,
    module: &Module,
    launchers: Launchers,
    Surroundings { files, output, door, progress, aftermath }: Surroundings,
    explain: impl FnOnce(wasmtime::Error) -> Outcome,
) -> wasmtime::Result<Outcome> {
    // WASI's functions would otherwise start a runtime of their own, with a thread for each core.
    let executor = Arc::new(tokio::runtime::Builder::new_current_thread().enable_all().build()?);
    let _inside = executor.enter();

    let Run { args, stdin: input, seed, frozen_time, final_memory, .. } = run;
    let host = Host {
        budget: run.budget,
        allowance: Allowance::new(run.max_memory),
        max_read: run.max_read,
        seed,
        progress: progress.clone(),
        executor: executor.clone(),
        recorder: Recorder::new(run.ledger, || claims(artifact)),
        wasi: wasi::context(wasi::Settings {
            args: &args,
            input,
            output: &output,
            progress: &progress,
            seed,
            frozen_time,
        }),
        output,
        files,
        network: Network::new(run.pins),
        secrets: Secrets::new(run.stored_secrets),
        children: Children::new(launchers, run.confine != Confine::Nobody, aftermath),
        foreign: Default::default(),
        door,
        documents: Default::default(),
        patterns: Default::default(),
        memory: None,
        realloc: None,
        is_allocating: false,
    };
    let mut store = Store::new(module.engine(), host);
    store.limiter(|host| &mut host.allowance);
    store.set_epoch_deadline(1);
    // From here the watchdog can interrupt the module; before, it could only have set the flag.
    let _ = progress.engine.set(module.engine().clone());
    progress.continue_in_time()?;

    let imports = link::link(&mut store, artifact.imports())?;
    let instance = Instance::new(&mut store, module, &imports)?;
    let memory = instance.get_memory(&mut store, MEMORY_EXPORT);
    memory.inspect(|memory| prefer_huge_pages(memory.data_ptr(&store)));
    let ended = instance.get_typed_func::<(), ()>(&mut store, ENTRY_EXPORT)?.call(&mut store, ());
    if let Some((inspector, memory)) = final_memory.zip(memory) {
        let _ = inspector.send(memory.data(&store).to_vec());
    }
    let host = store.data_mut();
    host.foreign = Default::default();
    fs::remove::finish(&mut host.files);
    Ok(match ended.map_or_else(explain, |()| Outcome::Exited(0)) {
        Outcome::Failed(reason) => Outcome::Failed(host.masked(reason)),
        Outcome::Stopped(problem) => {
            let fixes = problem.fixes.iter().map(|fix| host.masked(fix.to_string()).into()).collect();
            Outcome::Stopped(Problem { message: host.masked(problem.message), fixes, ..problem })
        }
        exited => exited,
    })
}

/// Why a module was not compiled or not instantiated.
fn unstarted(error: &wasmtime::Error) -> Problem {
    let errno = error.root_cause().downcast_ref::<rustix::io::Errno>();
    let is_short_of_memory = errno == Some(&rustix::io::Errno::NOMEM)
        || error.chain().any(|cause| cause.is::<std::io::Error>()) && !machine_limit().is_empty();
    if is_short_of_memory { refused_by_system() } else { unusable(format!("{error:#}")) }
}

/// A manifest that is missing or damaged claims nothing.
fn claims(artifact: &Artifact) -> Manifest {
    artifact.manifest().ok().flatten().unwrap_or_default()
}

fn explain(
    error: wasmtime::Error,
    artifact: &Artifact,
    budget: &Budget,
    progress: &Progress,
    remedies: &[String],
) -> Outcome {
    match error.downcast_ref() {
        Some(Stop::Exit(status)) => return Outcome::Exited(*status),
        Some(Stop::Failed(reason)) => return Outcome::Failed(reason.clone()),
        _ => {}
    }
    let manifest = claims(artifact);
    let backtrace = error.downcast_ref::<WasmBacktrace>();
    let offsets: Vec<_> =
        backtrace.iter().flat_map(|trace| trace.frames()).filter_map(|frame| frame.module_offset()).collect();
    let problem = match (error.downcast_ref::<Stop>(), error.downcast_ref::<Trap>()) {
        (Some(Stop::Problem(problem)), _) => problem.clone(),
        (Some(&Stop::Ungranted(effect, import)), _) => {
            let builtin = offsets.iter().find_map(|&offset| manifest.operation_at(offset)).unwrap_or(import);
            let message = format!(
                "`{builtin}` needs the `{effect}` effect, which this run does not grant (it allows {budget})"
            );
            Problem {
                fixes: remedies.iter().cloned().map(Into::into).collect(),
                ..Problem::new(Code::UngrantedEffect, message)
            }
        }
        (_, Some(Trap::Interrupt)) => progress.out_of_time(),
        (_, Some(&trap)) => fault(trap, offsets.first().and_then(|&offset| manifest.operation_at(offset))),
        (_, None) if backtrace.is_some() => misbehaved(format!("made a bad call: {}", error.root_cause())),
        (_, None) => unstarted(&error),
    };
    let location = offsets.iter().find_map(|&offset| manifest.location_at(offset));
    Outcome::Stopped(Problem { location, ..problem })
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

/// How to grant what the artifact says it needs and the budget lacks. Its claims are only suggested.
fn remedies(artifact: &Artifact, budget: &Budget, missing: Effects) -> Vec<String> {
    let mut audit = claims(artifact).audit;
    audit.reached.extend(missing.iter());
    let Advice { mut grants, notes, plain_reads } = Advice::of(&audit);
    if let Some(path) = plain_reads.first() {
        return fs::ways_to_read_credential(budget, path);
    }
    let is_missing = |grant: &str| {
        Budget::of_claims(grant).is_ok_and(|asked| !asked.effects().without(budget.effects()).is_empty())
    };
    grants.retain(|grant| is_missing(grant));
    let grant = if missing.iter().count() == 1 { "grant it" } else { "grant all that it uses" };
    [format!("{grant}: {}", budget.widened(&grants.join(",")))].into_iter().chain(notes).collect()
}
