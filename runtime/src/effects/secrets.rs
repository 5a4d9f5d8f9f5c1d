//! Secrets stay here. The script holds handles, which are the same whatever the secrets hold.

use std::cell::RefCell;
use std::collections::HashMap;
use std::env;
use std::ffi::OsString;
use std::ops::Range;
use std::path::PathBuf;

use foldhash::fast::RandomState;
use indexmap::IndexSet;
use sabline_abi::{Code, Effect, Problem, grant_text};
use sabline_secrets::Redactor;

use crate::budget::{Budget, Grant, SecretName};
use crate::host::Host;
use crate::stop::{Answer, Trouble, misbehaved, quoted};

pub struct Secrets {
    stored: HashMap<String, String>,
    /// A handle is a position here, from 1.
    held: IndexSet<Secret, RandomState>,
    /// The handles whose values the script has seen.
    revealed: IndexSet<u32, RandomState>,
    /// Each is for a run of them, and longer than the next, so that one more secret seldom rebuilds much.
    masks: RefCell<Vec<(Range<usize>, Redactor)>>,
}

#[derive(PartialEq, Eq, Hash)]
pub enum Secret {
    /// Not looked up until it is revealed or attached.
    Variable(String),
    /// `serial` gives each read a handle of its own, so that handles do not show whether it changed.
    File { path: PathBuf, text: String, serial: usize },
    /// What a tool answered.
    Result { tool: String, text: String, serial: usize },
}

impl Secret {
    pub fn is(&self, name: &SecretName) -> bool {
        match (self, name) {
            (Secret::Variable(own), SecretName::Variable(name)) => own == name,
            (Secret::File { path, .. }, SecretName::File(scope)) => *path == scope.resolved,
            _ => false,
        }
    }

    /// As a grant names it.
    pub fn name(&self) -> String {
        match self {
            Secret::Variable(name) => grant_text::escape(name),
            Secret::File { path, .. } => grant_text::escape(&path.to_string_lossy()),
            Secret::Result { tool, .. } => tool.clone(),
        }
    }
}

impl Secrets {
    pub fn new(stored: HashMap<String, String>) -> Secrets {
        Secrets {
            stored,
            held: IndexSet::default(),
            revealed: IndexSet::default(),
            masks: RefCell::default(),
        }
    }

    pub fn get(&self, handle: u32) -> Result<&Secret, Problem> {
        let secret = (handle as usize).checked_sub(1).and_then(|index| self.held.get_index(index));
        secret.ok_or_else(|| misbehaved("passed a handle that names no secret"))
    }

    pub fn value(&self, secret: &Secret, budget: &Budget) -> Option<OsString> {
        match secret {
            Secret::Variable(name) => {
                let stored = self.stored.get(name).filter(|_| is_named(budget, name)).map(OsString::from);
                // The C library would take `KEY=start` for the rest of KEY's value, under a name that no grant binds.
                stored.or_else(|| env::var_os(name).filter(|_| !name.contains('=')))
            }
            Secret::File { text, .. } | Secret::Result { text, .. } => Some(text.into()),
        }
    }

    /// One of our own messages, without the secrets that the script has seen. It cannot have put any other
    /// there but by guessing, and a mask would tell it that the guess was right.
    pub fn mask(&self, message: String, budget: &Budget) -> String {
        let mut masks = self.masks.borrow_mut();
        let mut new = masks.last().map_or(0, |(built, _)| built.end)..self.revealed.len();
        if !new.is_empty() {
            while let Some((built, _)) = masks.pop_if(|(built, _)| built.len() <= new.len()) {
                new.start = built.start;
            }
            let named = |&handle: &u32| {
                let secret = self.get(handle).ok()?;
                Some((secret.name(), self.value(secret, budget)?.into_string().ok()?))
            };
            let values: Vec<_> = self.revealed[new.clone()].iter().filter_map(named).collect();
            masks.push((
                new,
                Redactor::of_revealed(values.iter().map(|(name, value)| (name.as_str(), value.as_str()))),
            ));
        }
        masks.iter().fold(message, |message, (_, masks)| masks.message(&message))
    }

    /// The last file read that a grant's name stands for.
    pub fn read_as(&self, name: &SecretName) -> Option<&Secret> {
        self.held.iter().rev().find(|secret| secret.is(name))
    }
}

fn hold(host: &mut Host, secret: Secret, bytes: usize) -> Answer<u32> {
    if !host.secrets.held.contains(&secret) {
        host.allowance.hold(bytes + size_of::<Secret>())?;
    }
    Ok(host.secrets.held.insert_full(secret).0 as u32 + 1)
}

pub fn hold_file(host: &mut Host, path: PathBuf, text: String) -> Answer<u32> {
    let bytes = coarse_size(&text);
    hold(host, Secret::File { path, text, serial: host.secrets.held.len() }, bytes)
}

pub fn hold_result(host: &mut Host, tool: &str, text: String) -> Answer<u32> {
    let bytes = coarse_size(&text);
    hold(host, Secret::Result { tool: tool.to_owned(), text, serial: host.secrets.held.len() }, bytes)
}

/// So that the memory left does not measure the secret.
fn coarse_size(text: &str) -> usize {
    text.len().max(16 << 10).next_power_of_two()
}

fn is_named(budget: &Budget, name: &str) -> bool {
    budget.named_variables().any(|named| named == name)
}

fn ungranted(budget: &Budget, what: &str, grant: &str) -> Trouble {
    let message = format!("this run does not grant {what} (it allows {budget})");
    Problem::new(Code::UngrantedEffect, message).fix(format!("grant it: {}", budget.widened(grant))).into()
}

pub fn variable(host: &mut Host, name: &str) -> Answer<u32> {
    let Some(item) =
        host.budget.permitting(|grant| grant.is_whole(Effect::Env) || grant.variable() == Some(name))
    else {
        return Err(ungranted(
            &host.budget,
            &format!("`env` for the variable {}", quoted(name)),
            &format!("env:{}", grant_text::escape(name)),
        ));
    };
    host.recorder.used(item);
    hold(host, Secret::Variable(name.to_owned()), name.len())
}

/// Whether a variable is set is a fact about it, so the grant must name it.
pub fn is_set(host: &mut Host, name: &str) -> Answer<bool> {
    let Some(item) = host.budget.permitting(|grant| grant.variable() == Some(name)) else {
        let what = format!("{} by name, so the script may not ask whether it is set", quoted(name));
        return Err(ungranted(&host.budget, &what, &format!("env:{}", grant_text::escape(name))));
    };
    host.recorder.used(item);
    Ok(host.secrets.value(&Secret::Variable(name.to_owned()), &host.budget).is_some())
}

/// Without the grant, its stub refuses. With it, the receipt gets the reason.
pub fn announce(host: &mut Host, reason: &str) -> Answer<()> {
    host.recorder.declassified(reason);
    Ok(())
}

pub fn reveal(host: &mut Host, handle: u32) -> Answer<String> {
    let (budget, secret) = (&host.budget, host.secrets.get(handle)?);
    let is_bound = budget.layers().flat_map(Budget::bindings).any(|binding| secret.is(&binding.secret));
    let reveals = |grant: &Grant| match (grant, secret) {
        (Grant::Reveal(granted, _), Secret::Variable(name)) => granted == name && budget.may_reveal(name),
        (_, Secret::Variable(name)) => grant.is_whole(Effect::Declassify) && budget.may_reveal(name),
        (_, Secret::File { path, .. }) => grant.reveals_file(path, is_bound),
        (_, Secret::Result { .. }) => grant.is_whole(Effect::Declassify),
    };
    if let Some(item) = budget.permitting(reveals) {
        host.recorder.revealed(item);
        let value = host.secrets.value(secret, budget).ok_or_else(|| "it is not set".to_owned())?;
        let not_text = |_| {
            Problem::new(
                Code::CannotContinue,
                format!("the value of {} is not UTF-8", quoted(&secret.name())),
            )
        };
        let value = value.into_string().map_err(not_text)?;
        host.secrets.revealed.insert(handle);
        return Ok(value);
    }
    let what = format!(
        "`declassify` for {}{}",
        quoted(&secret.name()),
        if is_bound { ", which a `secret:` grant binds" } else { "" }
    );
    Err(match secret {
        Secret::Variable(_) | Secret::File { .. } => {
            ungranted(budget, &what, &format!("declassify:{}", secret.name()))
        }
        Secret::Result { .. } => ungranted(budget, &what, "declassify"),
    })
}
