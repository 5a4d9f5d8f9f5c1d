//! The budget: the grants that an operator gives to one run.

mod advice;
mod claims;
mod cover;
pub(crate) mod file_grant;
mod metadata;
mod parse;

use std::collections::BTreeSet;
use std::fmt;
use std::path::Path;

use sabline_abi::grant::{Binding, Grant, SecretName, ToolPattern};
use sabline_abi::{Effect, Effects};

pub use self::advice::Advice;
pub(crate) use self::advice::folder_of;
pub use self::claims::Claims;
pub(crate) use self::metadata::serves_credentials;
use self::parse::Paths;
use crate::environment::Environment;

/// A list of grants, such as `io,fs:read:./data`. Grants add up; the smallest count governs its effect.
#[derive(Clone, Debug)]
pub struct Budget {
    items: Vec<BudgetEntry>,
    denied: Effects,
    ceiling: Option<Box<Budget>>,
}

#[derive(Clone, Debug)]
pub(crate) struct BudgetEntry {
    /// As written, for messages.
    text: String,
    /// With its path resolved and without its count, for receipts.
    pub canonical: String,
    pub grant: Grant,
    count: Option<u64>,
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
        Budget::of_grants([Grant::Whole(Effect::Io)])
    }
}

impl Budget {
    /// Paths and programs are resolved now, in this process's environment.
    pub fn parse(text: &str) -> Result<Budget, BudgetError> {
        Budget::parse_relative_to(Path::new(""), text)
    }

    /// As [`Budget::parse`], with relative paths taken from `folder`.
    pub fn parse_relative_to(folder: &Path, text: &str) -> Result<Budget, BudgetError> {
        Budget::read(text, Paths::From(&Environment::of_process(), folder))
    }

    /// As [`Budget::parse`], for a run that has an environment of its own.
    pub fn parse_in_environment(environment: &Environment, text: &str) -> Result<Budget, BudgetError> {
        Budget::read(text, Paths::From(environment, Path::new("")))
    }

    fn read(text: &str, paths: Paths) -> Result<Budget, BudgetError> {
        if parse::items(text).eq(["all"]) {
            return Ok(Budget::of_grants(Effects::all().iter().map(Grant::Whole)));
        }
        parse::parse(text, paths).map(Budget::of_items)
    }

    /// Reads what a program says it needs, to compare with another such list. Nothing is looked up
    /// on this machine, so the result is not for running under.
    pub fn of_claims(text: &str) -> Result<Budget, BudgetError> {
        parse::parse(text, Paths::AsText).map(Budget::of_items)
    }

    fn of_items(items: Vec<BudgetEntry>) -> Budget {
        Budget { items, denied: Effects::NONE, ceiling: None }
    }

    fn of_grants(grants: impl IntoIterator<Item = Grant>) -> Budget {
        let item = |grant: Grant| BudgetEntry {
            text: grant.to_string(),
            canonical: grant.to_string(),
            grant,
            count: None,
        };
        Budget::of_items(grants.into_iter().map(item).collect())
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

    /// The effects that [`Budget::deny`] has taken away.
    pub fn denied(&self) -> Effects {
        self.denied
    }

    /// Each grant as it was written, denied or not.
    pub fn texts(&self) -> impl Iterator<Item = &str> {
        self.items.iter().map(|item| item.text.as_str())
    }

    /// Those whose imports a run links.
    pub fn effects(&self) -> Effects {
        let own = self.items.iter().fold(Effects::NONE, |all, item| all.with(item.grant.effects()));
        let is_allowed =
            |&effect: &Effect| self.ceiling.iter().all(|ceiling| ceiling.effects().contains(effect));
        own.without(self.denied).iter().filter(is_allowed).collect()
    }

    /// The variables that grants name, which are the only ones that a secret store may supply.
    pub fn named_variables(&self) -> impl Iterator<Item = &str> {
        let is_named = |&name: &&str| {
            self.layers().all(|layer| {
                !layer.denied.contains(Effect::Env)
                    && layer.grants().any(|grant| grant.variable() == Some(name))
            })
        };
        self.grants().filter_map(Grant::variable).filter(is_named)
    }

    /// Whether the script may see a variable's value. Plain `declassify` never reveals a bound one.
    pub fn may_reveal(&self, variable: &str) -> bool {
        self.layers().all(|layer| {
            let is_named =
                layer.grants().any(|grant| matches!(grant, Grant::Declassify(name, _) if name == variable));
            let is_bound = layer
                .bindings()
                .any(|binding| matches!(&binding.secret, SecretName::Variable(name) if name == variable));
            !layer.denied.contains(Effect::Declassify)
                && (is_named || layer.is_whole(Effect::Declassify) && !is_bound)
        })
    }

    /// The grants sorted, with their paths resolved: what they mean on this machine.
    pub fn canonical(&self) -> String {
        let with_count = |item: &BudgetEntry| match item.count {
            Some(count) => format!("{}@{count}", item.canonical),
            None => item.canonical.clone(),
        };
        let texts: BTreeSet<_> = self.items().map(with_count).collect();
        if texts.is_empty() { "''".to_owned() } else { Vec::from_iter(texts).join(",") }
    }

    /// This budget and the ceilings above it. An operation must pass each by itself.
    pub(crate) fn layers(&self) -> impl Iterator<Item = &Budget> {
        std::iter::successors(Some(self), |layer| layer.ceiling.as_deref())
    }

    pub(crate) fn items(&self) -> impl Iterator<Item = &BudgetEntry> {
        self.items.iter().filter(|item| !item.grant.effects().without(self.denied).is_empty())
    }

    /// Those that are not denied.
    pub fn grants(&self) -> impl Iterator<Item = &Grant> {
        self.items().map(|item| &item.grant)
    }

    /// The first grant that permits an operation, if every ceiling has one too.
    pub(crate) fn permitting(&self, permits: impl Fn(&Grant) -> bool) -> Option<&BudgetEntry> {
        let is_within_ceilings = self.layers().skip(1).all(|ceiling| ceiling.grants().any(&permits));
        self.items().find(|item| permits(&item.grant)).filter(|_| is_within_ceilings)
    }

    pub(crate) fn is_whole(&self, effect: Effect) -> bool {
        self.grants().any(|grant| grant.is_whole(effect))
    }

    pub(crate) fn bindings(&self) -> impl Iterator<Item = &Binding> {
        self.items
            .iter()
            .filter_map(|item| if let Grant::Binding(binding) = &item.grant { Some(binding) } else { None })
    }

    pub(crate) fn grants_any_arguments(&self, tool: &str) -> bool {
        self.is_whole(Effect::Tool)
            || self.grants().any(|grant| matches!(grant, Grant::Tool(name, None) if name == tool))
    }

    pub(crate) fn patterns(&self, tool: &str) -> impl Iterator<Item = &ToolPattern> {
        self.grants().filter_map(move |grant| match grant {
            Grant::Tool(name, pattern) if name == tool => pattern.as_ref(),
            _ => None,
        })
    }

    /// The most operations of an effect. A count on one tool is not among these.
    pub(crate) fn count(&self, effect: Effect) -> Option<u64> {
        self.smallest_count(|grant| grant.effects().contains(effect) && grant.tool().is_none())
    }

    pub(crate) fn tool_count(&self, tool: Option<&str>) -> Option<u64> {
        self.smallest_count(|grant| tool.is_some() && grant.tool() == tool)
    }

    fn smallest_count(&self, applies: impl Fn(&Grant) -> bool) -> Option<u64> {
        let items = self.layers().flat_map(|layer| &layer.items);
        items.filter_map(|item| item.count.filter(|_| applies(&item.grant))).min()
    }
}

impl fmt::Display for Budget {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let text = self.items().map(|item| item.text.as_str()).collect::<Vec<_>>().join(",");
        f.write_str(if text.is_empty() { "nothing" } else { &text })
    }
}
