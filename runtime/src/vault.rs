//! Holds a run's secrets. The script has only handles, which are the same whatever the secrets hold.

use std::collections::HashMap;
use std::ffi::OsString;
use std::ops::Range;
use std::path::PathBuf;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use foldhash::fast::RandomState;
use indexmap::IndexSet;
use sabline_abi::grant::SecretName;
use sabline_abi::host::{MemoryAccount, abi_violation};
use sabline_abi::types::Secret;
use sabline_abi::{Fix, Problem};
use sabline_secrets::Redactor;

use crate::budget::Budget;
use crate::environment::Environment;

pub struct Vault {
    budget: Arc<Budget>,
    environment: Arc<Environment>,
    stored: HashMap<String, String>,
    memory: MemoryAccount,
    contents: Mutex<Contents>,
}

#[derive(Default)]
struct Contents {
    /// A handle is a position here, from 1.
    held: IndexSet<Arc<HeldSecret>, RandomState>,
    /// Those whose values the script has seen.
    revealed: IndexSet<Arc<HeldSecret>, RandomState>,
    /// Each masks a range of `revealed` that is longer than the next, so that one more secret seldom rebuilds much.
    masks: Vec<(Range<usize>, Redactor)>,
}

#[derive(PartialEq, Eq, Hash)]
pub enum HeldSecret {
    /// Not looked up until it is revealed or attached.
    Variable(String),
    /// `serial` gives each read a handle of its own, so that handles do not show whether it changed.
    File { path: PathBuf, text: String, serial: usize },
    /// What a tool answered.
    Result { tool: String, text: String, serial: usize },
}

impl HeldSecret {
    pub fn is(&self, name: &SecretName) -> bool {
        match (self, name) {
            (HeldSecret::Variable(own), SecretName::Variable(name)) => own == name,
            (HeldSecret::File { path, .. }, SecretName::File(scope)) => *path == scope.resolved,
            _ => false,
        }
    }

    /// The variable, the path or the tool.
    pub fn name(&self) -> String {
        match self {
            HeldSecret::Variable(name) => name.clone(),
            HeldSecret::File { path, .. } => path.to_string_lossy().into_owned(),
            HeldSecret::Result { tool, .. } => tool.clone(),
        }
    }
}

impl Vault {
    /// `stored` comes before the environment, for the variables that the budget names.
    pub fn new(
        budget: Arc<Budget>,
        environment: Arc<Environment>,
        stored: HashMap<String, String>,
        memory: MemoryAccount,
    ) -> Vault {
        Vault { budget, environment, stored, memory, contents: Mutex::default() }
    }

    fn lock(&self) -> MutexGuard<'_, Contents> {
        self.contents.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn hold_variable(&self, name: &str) -> Result<Secret, Problem> {
        self.hold(name.len(), |_| HeldSecret::Variable(name.to_owned()))
    }

    pub fn hold_file(&self, path: PathBuf, text: String) -> Result<Secret, Problem> {
        self.hold(coarse_size(&text), |serial| HeldSecret::File { path, text, serial })
    }

    pub fn hold_result(&self, tool: &str, text: String) -> Result<Secret, Problem> {
        self.hold(coarse_size(&text), |serial| HeldSecret::Result { tool: tool.to_owned(), text, serial })
    }

    fn hold(&self, bytes: usize, secret: impl FnOnce(usize) -> HeldSecret) -> Result<Secret, Problem> {
        let held = &mut self.lock().held;
        let secret = secret(held.len());
        if !held.contains(&secret) {
            self.memory.charge(bytes + size_of::<HeldSecret>())?;
        }
        Ok(Secret(held.insert_full(Arc::new(secret)).0 as u32 + 1))
    }

    pub fn get(&self, Secret(handle): Secret) -> Result<Arc<HeldSecret>, Problem> {
        let secret =
            (handle as usize).checked_sub(1).and_then(|index| self.lock().held.get_index(index).cloned());
        secret.ok_or_else(|| abi_violation("passed a handle that names no secret"))
    }

    /// The last read of the file that a grant names.
    pub fn last_read(&self, name: &SecretName) -> Option<Arc<HeldSecret>> {
        self.lock().held.iter().rev().find(|secret| secret.is(name)).cloned()
    }

    /// `None` for a variable that is not set.
    pub fn value(&self, secret: &HeldSecret) -> Option<OsString> {
        match secret {
            HeldSecret::Variable(name) => {
                let is_named = self.budget.named_variables().any(|named| named == name);
                let stored = self.stored.get(name).filter(|_| is_named).map(OsString::from);
                stored.or_else(|| self.environment.variable(name).map(OsString::from))
            }
            HeldSecret::File { text, .. } | HeldSecret::Result { text, .. } => Some(text.into()),
        }
    }

    /// Notes that the script has seen it, so that our messages mask it from now on.
    pub fn mark_revealed(&self, secret: Arc<HeldSecret>) {
        self.lock().revealed.insert(secret);
    }

    /// One of our own messages, without the secrets that the script has seen. It cannot have put any other
    /// there but by guessing, and a mask would tell it that the guess was right.
    pub fn mask(&self, message: String) -> String {
        let Contents { revealed, masks, .. } = &mut *self.lock();
        let mut new = masks.last().map_or(0, |(built, _)| built.end)..revealed.len();
        if !new.is_empty() {
            while let Some((built, _)) = masks.pop_if(|(built, _)| built.len() <= new.len()) {
                new.start = built.start;
            }
            let named =
                |secret: &Arc<HeldSecret>| Some((secret.name(), self.value(secret)?.into_string().ok()?));
            let values: Vec<_> = revealed[new.clone()].iter().filter_map(named).collect();
            masks.push((
                new,
                Redactor::of_revealed(values.iter().map(|(name, value)| (name.as_str(), value.as_str()))),
            ));
        }
        masks.iter().fold(message, |message, (_, masks)| masks.message(&message))
    }

    /// A fix that holds a secret is kept only as masked words.
    pub fn mask_problem(&self, problem: Problem) -> Problem {
        let mask_fix = |fix: Fix| {
            let masked = self.mask(fix.to_string());
            if masked == fix.to_string() { fix } else { Fix::Advice(masked) }
        };
        Problem {
            message: self.mask(problem.message),
            fixes: problem.fixes.into_iter().map(mask_fix).collect(),
            ..problem
        }
    }
}

/// So that the memory left does not measure the secret.
fn coarse_size(text: &str) -> usize {
    text.len().max(16 << 10).next_power_of_two()
}
