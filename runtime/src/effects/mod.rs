//! The imports that carry authority, with one module for each interface of `effects.wit`.
//!
//! Being linked shows only that the effect is granted. So each call has three steps: it asks a judge, it does the
//! work, and it tells its [`Call`](crate::ledger::Call) which grant it used. No effect imports another.

pub mod clock;
pub mod declassify;
pub mod env;
pub mod ffi;
pub mod fs;
pub mod io;
pub mod net;
pub mod proc;
pub mod tool;

use std::sync::Arc;

use sabline_abi::host::abi_violation;
use sabline_abi::{Effect, Problem};

use crate::budget::Budget;
use crate::child::{Children, Executables, Sweeper};
use crate::console::Output;
use crate::environment::Environment;
use crate::executor::{Executor, TokioRuntime};
use crate::judge::{PathJudge, RequestJudge};
use crate::limits::Limits;
use crate::notes::Notes;
use crate::removals::DeferredRemovals;
use crate::vault::Vault;

/// The state of each effect that a module imports and its run grants.
#[derive(Default)]
pub struct EffectStates {
    pub clock: Option<clock::Clock>,
    pub declassify: Option<declassify::Declassifier>,
    pub env: Option<env::Variables>,
    pub ffi: Option<ffi::Ffi>,
    pub fs: Option<fs::Files>,
    pub io: Option<io::Io>,
    pub net: Option<net::Network>,
    pub proc: Option<proc::Programs>,
    pub tool: Option<tool::ToolCalls>,
}

/// What a run has. Each effect is handed only the parts that it needs.
pub struct RunServices {
    pub budget: Arc<Budget>,
    pub environment: Arc<Environment>,
    pub limits: Limits,
    pub vault: Arc<Vault>,
    pub output: Output,
    pub paths: Arc<PathJudge>,
    pub removals: DeferredRemovals,
    pub sweeper: Sweeper,
    pub pins: Vec<net::Pin>,
    pub confines_children: bool,
    pub executables: Executables,
    pub channel: Option<tool::Channel>,
}

impl EffectStates {
    /// Sets up the effects in `linked`. `tokio` is called only if one of them needs it.
    pub fn set_up(
        linked: sabline_abi::Effects,
        services: RunServices,
        tokio: impl Fn() -> std::io::Result<Arc<TokioRuntime>>,
    ) -> std::io::Result<EffectStates> {
        let RunServices { budget, environment, limits, vault, output, paths, removals, .. } = services;
        let has = |effect| linked.contains(effect);
        let notes = Notes { output: output.clone(), vault: vault.clone() };
        let executor = || tokio().map(|tokio| Executor { tokio, deadline: limits.deadline.clone() });
        let mut effects = EffectStates {
            io: has(Effect::Io).then_some(io::Io),
            clock: has(Effect::Clock).then(|| clock::Clock { deadline: limits.deadline.clone() }),
            env: has(Effect::Env).then(|| env::Variables { budget: budget.clone(), vault: vault.clone() }),
            declassify: has(Effect::Declassify)
                .then(|| declassify::Declassifier { budget: budget.clone(), vault: vault.clone() }),
            fs: has(Effect::Fs).then(|| {
                fs::Files::new(paths.clone(), removals.clone(), limits.clone(), vault.clone(), notes.clone())
            }),
            tool: has(Effect::Tool).then(|| tool::ToolCalls {
                channel: services.channel,
                budget: budget.clone(),
                limits: limits.clone(),
                output: output.clone(),
                vault: vault.clone(),
            }),
            ..EffectStates::default()
        };
        if has(Effect::Net) {
            effects.net = Some(net::Network {
                judge: Arc::new(RequestJudge::new(budget.clone())),
                connections: Arc::new(net::Connections::new(services.pins, &environment, executor()?)),
                limits: limits.clone(),
                vault: vault.clone(),
                masks: None,
            });
        }
        if has(Effect::Proc) || has(Effect::Ffi) {
            let children = Arc::new(Children {
                executables: services.executables,
                is_confined: services.confines_children,
                environment: environment.clone(),
                paths: paths.clone(),
                removals,
                limits: limits.clone(),
                executor: executor()?,
                notes,
                sweeper: services.sweeper,
                has_explained: false.into(),
            });
            let output = budget.effects().contains(Effect::Io).then(|| output.clone());
            effects.proc = has(Effect::Proc)
                .then(|| proc::Programs { budget: budget.clone(), children: children.clone() });
            effects.ffi = has(Effect::Ffi).then(|| ffi::Ffi::new(budget.clone(), children, output));
        }
        Ok(effects)
    }
}

/// The state of an effect whose import was called. No import is linked unless its effect is set up.
pub fn require_linked<T>(effect: &mut Option<T>) -> Result<&mut T, Problem> {
    effect.as_mut().ok_or_else(|| abi_violation("called an import that was not linked"))
}
