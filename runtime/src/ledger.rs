//! Records what a run did, for its receipt. It holds no value that the script handled.

use std::cell::Cell;
use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use sabline_abi::{Code, Effect, Manifest, Problem};
use wasmtime::{AsContext, WasmBacktrace};

use crate::budget::BudgetEntry;
use crate::confine::Confinement;

/// Stands for a reason that is not in the program's text, and so could be anything it has seen.
const UNSTATED: &str = "(not stated in the program)";

/// Fills as a run goes, so it can be read even while a script that is out of time is blocked.
#[derive(Clone, Default)]
pub struct Ledger(Arc<Mutex<Entries>>);

/// Each map gives how many times its key happened. A line is 0 where the artifact names none.
#[derive(Clone, Debug, Default)]
pub struct Entries {
    /// `None` until the script is about to start.
    pub confinement: Option<Confinement>,
    /// Calls of the host that were let through.
    pub effects: BTreeMap<Effect, u64>,
    /// By the canonical text of the first grant that permitted each.
    pub grants: BTreeMap<String, u64>,
    /// What the host said no to.
    pub refusals: BTreeMap<Refusal, u64>,
    /// By line and reason.
    pub declassifications: BTreeMap<(u32, String), u64>,
    /// The calls that reached the tools' host.
    pub tool_calls: BTreeMap<ToolCall, u64>,
}

/// An operation that was not let through.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Refusal {
    /// Where the script asked.
    pub line: u32,
    /// Which rule it met.
    pub code: Code,
    /// Of the operation.
    pub effect: Option<Effect>,
    /// Whether it ended the run, as all but a redirect's do.
    pub stopped: bool,
}

/// One place at which a tool was called.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct ToolCall {
    /// Where the script called it.
    pub line: u32,
    /// As the manifest names it.
    pub tool: String,
    /// Whether the manifest marks its result secret.
    pub secret: bool,
    /// The grants whose patterns held its arguments.
    pub matched_grants: Vec<String>,
}

impl Ledger {
    /// What has happened so far.
    pub fn entries(&self) -> Entries {
        self.lock().clone()
    }

    pub(crate) fn lock(&self) -> MutexGuard<'_, Entries> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// Writes to a ledger, on behalf of one module.
pub struct Recorder {
    ledger: Ledger,
    manifest: Manifest,
}

/// One call of an import, to which an effect reports what it let through. Without a ledger, that costs nothing.
pub struct Call<'a> {
    recorder: Option<&'a Recorder>,
    effect: Option<Effect>,
    line: u32,
    is_counted: Cell<bool>,
}

impl Recorder {
    pub fn new(ledger: Ledger, manifest: Manifest) -> Recorder {
        Recorder { ledger, manifest }
    }

    /// The line that the script is at.
    pub fn line(&self, store: impl AsContext) -> u32 {
        let trace = WasmBacktrace::capture(store);
        let location =
            trace.frames().iter().find_map(|frame| self.manifest.location_at(frame.module_offset()?));
        location.map_or(0, |location| location.line)
    }

    /// The stub of an effect that is not granted was called.
    pub fn ungranted(&self, effect: Effect, line: u32) {
        let refusal = Refusal { line, code: Code::UngrantedEffect, effect: Some(effect), stopped: true };
        *self.ledger.lock().refusals.entry(refusal).or_default() += 1;
    }
}

impl<'a> Call<'a> {
    /// An effect with no scopes has nothing to judge, so its call counts at once.
    pub fn begin(recorder: Option<&'a Recorder>, effect: Option<Effect>, line: u32) -> Call<'a> {
        let call = Call { recorder, effect, line, is_counted: Cell::new(false) };
        if let Some(effect) = effect.filter(|effect| !effect.has_scopes()) {
            call.used_grant(effect.name());
        }
        call
    }

    /// The call has been let through. It counts from now, since it may never return.
    pub fn count_allowed(&self) {
        if let Some(effect) = self.effect.filter(|_| !self.is_counted.replace(true)) {
            self.write(|entries| *entries.effects.entry(effect).or_default() += 1);
        }
    }

    pub fn used(&self, item: &BudgetEntry) {
        self.used_grant(&item.canonical);
    }

    fn used_grant(&self, grant: &str) {
        self.count_allowed();
        self.write(|entries| *entries.grants.entry(grant.to_owned()).or_default() += 1);
    }

    /// Notes the problem that it met, if it is a refusal.
    pub fn refused(&self, problem: &Problem, stopped: bool) {
        if !problem.code.is_refusal() {
            return;
        }
        self.write(|entries| {
            let refusal = Refusal { line: self.line, code: problem.code, effect: self.effect, stopped };
            *entries.refusals.entry(refusal).or_default() += 1;
        });
    }

    pub fn declassified(&self, reason: &str) {
        self.count_allowed();
        self.write(|entries| {
            let mut stated =
                self.recorder.iter().flat_map(|recorder| &recorder.manifest.audit.declassifications);
            let is_stated = stated.any(|stated| stated.reason == reason);
            let reason = if is_stated { reason } else { UNSTATED };
            *entries.declassifications.entry((self.line, reason.to_owned())).or_default() += 1;
        });
    }

    /// A module that our compiler did not write may reveal a secret without announcing it.
    pub fn revealed(&self, item: &BudgetEntry) {
        if self.recorder.is_some_and(|recorder| recorder.ledger.lock().declassifications.is_empty()) {
            self.declassified(UNSTATED);
        }
        // The announcement was the operation.
        self.is_counted.set(true);
        self.used(item);
    }

    pub fn called_tool(&self, tool: &str, secret: bool, matched_grants: Vec<String>) {
        let call = ToolCall { line: self.line, tool: tool.to_owned(), secret, matched_grants };
        self.write(|entries| *entries.tool_calls.entry(call).or_default() += 1);
    }

    fn write(&self, change: impl FnOnce(&mut Entries)) {
        if let Some(recorder) = self.recorder {
            change(&mut recorder.ledger.lock());
        }
    }
}
