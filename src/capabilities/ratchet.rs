//! Finds where a tree is wider than its baseline. The rules are numbered as in the format's specification.

use std::collections::{BTreeMap, BTreeSet};

use sabline_abi::audit::Need;
use sabline_abi::{Effect, Location};
use sabline_runtime::{Budget, BudgetError};
use serde::Serialize;

use super::Tree;
use super::baseline::{Baseline, BaselineGrants, Program, Surface, is_named};
use crate::audit::counts::{exceeds, shown_count};

/// One thing that a script needs and the baseline does not record.
#[derive(Serialize)]
pub struct Widening {
    /// The script, by its path in the tree.
    pub program: String,
    /// The grant or the effect.
    pub grant: String,
    /// The rest of a sentence that starts with the script.
    pub message: String,
    /// Where it is needed, which may be in an import.
    #[serde(flatten)]
    pub location: Location,
    /// Those that it breaks, such as `W1`.
    pub rules: Vec<&'static str>,
}

/// A surface, with the rules that it is for: that of its grants, and that of its counts.
struct Limit<'a> {
    surface: &'a Surface,
    grants: BaselineGrants,
    named: Option<BTreeSet<&'a str>>,
    databases: Option<BaselineGrants>,
    rules: [&'static str; 2],
}

impl<'a> Limit<'a> {
    fn new(surface: &'a Surface, rules: [&'static str; 2]) -> Result<Limit<'a>, BudgetError> {
        Budget::of_claims(&surface.grants.join(","))?;
        let named = surface.named.as_ref().map(|named| named.iter().map(String::as_str).collect());
        let databases = surface.databases.as_deref().map(BaselineGrants::new);
        Ok(Limit { surface, grants: BaselineGrants::new(&surface.all_grants()), named, databases, rules })
    }

    fn lacks(&self, grant: &str) -> bool {
        if is_named(grant) && !grant.starts_with("proc") {
            self.named.as_ref().is_some_and(|named| !named.contains(grant))
        } else {
            !self.grants.covers(grant)
        }
    }
}

/// The error is for a baseline with a grant that cannot be read.
pub fn widenings(baseline: &Baseline, tree: &Tree) -> Result<Vec<Widening>, BudgetError> {
    let whole = Limit::new(&baseline.surface, ["W1", "W2"])?;
    let mut entries = BTreeMap::new();
    for program in &baseline.programs {
        if let Program::Compiles { file, surface, functions } = program {
            entries.insert(file, (Limit::new(surface, ["W3", "W4"])?, functions));
        }
    }
    let mut found = Vec::new();
    for (file, needs) in tree.iter().filter_map(|(file, needs)| Some((file, needs.as_ref()?))) {
        let entry = entries.get(file);
        let limits: Vec<_> = [&whole].into_iter().chain(entry.map(|(limit, _)| limit)).collect();
        let mut widen = |grant: &str, message, location: &Location, rules: Vec<_>| {
            if !rules.is_empty() {
                found.push(Widening {
                    program: file.clone(),
                    grant: grant.to_owned(),
                    message,
                    location: location.clone(),
                    rules,
                });
            }
        };
        for Need { grant, function, location } in &needs.grants {
            let grant = &grant.to_string();
            let rules =
                limits.iter().filter(|limit| limit.lacks(grant)).map(|limit| limit.rules[0]).collect();
            widen(grant, format!("needs `{grant}`, in `{function}`"), location, rules);
        }
        for Need { grant, function, location } in &needs.databases {
            let grant = &grant.to_string();
            let lacks =
                |limit: &&&Limit| limit.databases.as_ref().is_some_and(|recorded| !recorded.covers(grant));
            let rules = limits.iter().filter(lacks).map(|limit| limit.rules[0]).collect();
            widen(grant, format!("needs `{grant}` for a database, in `{function}`"), location, rules);
        }
        for (effect, count) in Surface::of([needs]).counts {
            let most = |limit: &Limit| limit.surface.counts.get(&effect).copied().flatten();
            let passed: Vec<_> = limits.iter().filter(|limit| exceeds(count, most(limit))).collect();
            let recorded = shown_count(passed.iter().filter_map(|limit| most(limit)).min());
            let message = format!("makes {} `{effect}` operations, up from {recorded}", shown_count(count));
            if let Some(need) = needs.grants.iter().find(|need| need.grant.effects().contains(effect)) {
                widen(
                    effect.name(),
                    message,
                    &need.location,
                    passed.iter().map(|limit| limit.rules[1]).collect(),
                );
            }
        }
        for (name, effects, location) in &needs.functions {
            let recorded: Option<&BTreeSet<Effect>> = entry.and_then(|(_, functions)| functions.get(name));
            for effect in effects
                .without(Effect::Proc)
                .iter()
                .filter(|effect| recorded.is_some_and(|recorded| !recorded.contains(effect)))
            {
                widen(effect.name(), format!("now declares `{effect}` on `{name}`"), location, vec!["W5"]);
            }
        }
    }
    Ok(found)
}

/// What is worth saying, and is no failure.
pub fn notes(baseline: &Baseline, tree: &Tree) -> Vec<String> {
    let broken = tree.iter().filter(|(_, needs)| needs.is_none());
    let broken = broken.map(|(file, _)| format!("{file} does not compile, so it needs nothing for now"));
    let recorded =
        baseline.programs.iter().map(|(Program::Compiles { file, .. } | Program::Broken { file, .. })| file);
    let gone = recorded
        .filter(|&file| !tree.contains_key(file))
        .map(|file| format!("{file} is recorded, and is gone"));
    let needed = BaselineGrants::new(&Surface::of(tree.values().flatten()).all_grants());
    let spare = baseline.surface.all_grants().into_iter().filter(|grant| !needed.covers(grant));
    let spare = spare.map(|grant| format!("`{grant}` is recorded, and is more than any script needs"));
    let unnamed = baseline
        .surface
        .named
        .is_none()
        .then(|| "the baseline names no variables or secrets, so those were not compared".to_owned());
    broken.chain(gone).chain(spare).chain(unnamed).collect()
}
