//! What an operator grants to one run.

mod host_pattern;
mod parse;

use std::fmt;
use std::path::PathBuf;

use reqwest::header::HeaderName;
use sabline_abi::{Effect, Effects, grant_text};

pub(crate) use self::host_pattern::HostPattern;

/// A list of grants, as `--allow` spells it. Grants add up; the smallest count governs its effect.
#[derive(Clone, Debug)]
pub struct Budget {
    items: Vec<Item>,
    denied: Effects,
}

#[derive(Clone, Debug)]
struct Item {
    /// As written, for messages.
    text: String,
    grant: Grant,
    count: Option<u64>,
}

#[derive(Clone, Debug)]
pub(crate) enum Grant {
    /// The effect, with no scope.
    Whole(Effect),
    Files(FileGrant),
    Hosts(HostPattern),
    Variable(String),
    Reveal(String),
    Binding(Binding),
    /// Part of an effect that has no builtins in this version.
    Unused(Effect),
}

#[derive(Clone, Debug)]
pub(crate) struct FileGrant {
    pub access: Access,
    pub scope: Option<Scope>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Scope {
    /// Made absolute, with its links left as they are.
    pub written: PathBuf,
    pub resolved: PathBuf,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Access {
    Read,
    Write,
    /// By `read_file_secret`.
    Secret,
}

/// A secret that may be attached to requests to one host.
#[derive(Clone, Debug)]
pub(crate) struct Binding {
    pub secret: SecretName,
    pub to: HostPattern,
    pub place: Place,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum SecretName {
    Variable(String),
    File(Scope),
}

#[derive(Clone, Debug)]
pub(crate) enum Place {
    Header(HeaderName),
    Query(String),
}

/// A grant that cannot be read.
#[derive(Debug, thiserror::Error)]
#[error("`{}` is not a grant: {reason}", sabline_abi::printable(item))]
pub struct BudgetError {
    item: String,
    reason: String,
}

/// The console and nothing else.
impl Default for Budget {
    fn default() -> Budget {
        Budget::of_effects(Effect::Io.into())
    }
}

impl Budget {
    /// Relative paths are resolved now, from the working directory.
    pub fn parse(text: &str) -> Result<Budget, BudgetError> {
        if parse::items(text).eq(["all"]) {
            return Ok(Budget::of_effects(Effects::all()));
        }
        Ok(Budget { items: parse::parse(text)?, denied: Effects::NONE })
    }

    fn of_effects(effects: Effects) -> Budget {
        let items = effects.iter().map(|effect| Item {
            text: effect.name().to_owned(),
            grant: Grant::Whole(effect),
            count: None,
        });
        Budget { items: items.collect(), denied: Effects::NONE }
    }

    /// Takes away whole effects, named as in `net,fs`, whatever grants them.
    pub fn deny(mut self, names: &str) -> Result<Budget, BudgetError> {
        for name in parse::items(names) {
            let reason = || format!("only whole effects can be denied, and they are {}", Effects::all());
            self.denied = self.denied.with(
                Effect::named(name).ok_or_else(|| BudgetError { item: name.to_owned(), reason: reason() })?,
            );
        }
        Ok(self)
    }

    pub fn effects(&self) -> Effects {
        self.items.iter().fold(Effects::NONE, |all, item| all.with(item.grant.effects())).without(self.denied)
    }

    /// The variables that grants name, which are the only ones that a secret store may supply.
    pub fn named_variables(&self) -> impl Iterator<Item = &str> {
        self.grants().filter(|_| !self.denied.contains(Effect::Env)).filter_map(|grant| match grant {
            Grant::Variable(name) | Grant::Binding(Binding { secret: SecretName::Variable(name), .. }) => {
                Some(name.as_str())
            }
            _ => None,
        })
    }

    /// Whether the script may see a variable's value. Plain `declassify` never reveals a bound one.
    pub fn may_reveal(&self, variable: &str) -> bool {
        let is_named = self.grants().any(|grant| matches!(grant, Grant::Reveal(name) if name == variable));
        let is_bound = self
            .bindings()
            .any(|binding| matches!(&binding.secret, SecretName::Variable(name) if name == variable));
        !self.denied.contains(Effect::Declassify)
            && (is_named || self.is_whole(Effect::Declassify) && !is_bound)
    }

    pub(crate) fn grants(&self) -> impl Iterator<Item = &Grant> {
        self.items.iter().map(|item| &item.grant)
    }

    pub(crate) fn is_whole(&self, effect: Effect) -> bool {
        self.grants().any(|grant| matches!(grant, Grant::Whole(whole) if *whole == effect))
    }

    pub(crate) fn bindings(&self) -> impl Iterator<Item = &Binding> {
        self.grants()
            .filter_map(|grant| if let Grant::Binding(binding) = grant { Some(binding) } else { None })
    }

    pub(crate) fn file_grants(&self) -> Vec<FileGrant> {
        let grants = self.grants().flat_map(|grant| match grant {
            Grant::Whole(Effect::Fs) => {
                [Access::Read, Access::Write].map(|access| FileGrant { access, scope: None }).to_vec()
            }
            Grant::Files(files) => vec![files.clone()],
            Grant::Binding(Binding { secret: SecretName::File(scope), .. }) => {
                vec![FileGrant { access: Access::Secret, scope: Some(scope.clone()) }]
            }
            _ => Vec::new(),
        });
        grants.collect()
    }

    /// Whether some grant names this host, rather than covering it as plain `net` does.
    pub(crate) fn names_host(&self, host: &str, port: u16) -> bool {
        self.grants().any(|grant| matches!(grant, Grant::Hosts(to) | Grant::Binding(Binding { to, .. }) if to.covers(host, port)))
    }

    pub(crate) fn count(&self, effect: Effect) -> Option<u64> {
        self.items
            .iter()
            .filter(|item| item.grant.effects().contains(effect))
            .filter_map(|item| item.count)
            .min()
    }

    /// The flag that grants all of this and one thing more, ready to paste into a shell.
    pub(crate) fn widened(&self, grant: &str) -> String {
        let items: Vec<_> = self.texts().chain([grant]).collect();
        format!("--allow {}", grant_text::shell_word(&items.join(",")))
    }

    fn texts(&self) -> impl Iterator<Item = &str> {
        self.items
            .iter()
            .filter(|item| !item.grant.effects().without(self.denied).is_empty())
            .map(|item| item.text.as_str())
    }
}

impl Grant {
    fn effects(&self) -> Effects {
        match self {
            Grant::Whole(effect) | Grant::Unused(effect) => (*effect).into(),
            Grant::Files(_) => Effect::Fs.into(),
            Grant::Hosts(_) => Effect::Net.into(),
            Grant::Variable(_) => Effect::Env.into(),
            Grant::Reveal(_) => Effect::Declassify.into(),
            Grant::Binding(Binding { secret: SecretName::Variable(_), .. }) => {
                Effects::from(Effect::Net).with(Effect::Env)
            }
            Grant::Binding(Binding { secret: SecretName::File(_), .. }) => {
                Effects::from(Effect::Net).with(Effect::Fs)
            }
        }
    }
}

impl fmt::Display for Budget {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let text = self.texts().collect::<Vec<_>>().join(",");
        f.write_str(if text.is_empty() { "nothing" } else { &text })
    }
}
