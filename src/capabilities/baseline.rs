//! The `sabline.capabilities/1` format.

use std::collections::{BTreeMap, BTreeSet};

use sabline_abi::audit::Needs;
use sabline_abi::{Effect, Grant};
use sabline_runtime::Claims;
use serde::{Deserialize, Serialize};

use super::Tree;
use crate::audit::counts::exceeds;

/// What a baseline says that it is.
pub const SCHEMA: &str = "sabline.capabilities/1";

/// What a tree needed when it was recorded.
#[derive(Serialize, Deserialize)]
pub struct Baseline {
    /// [`SCHEMA`], for one that this version can read.
    pub schema: String,
    #[serde(default)]
    sabline_version: String,
    #[serde(default)]
    date: String,
    pub(super) surface: Surface,
    pub(super) programs: Vec<Program>,
}

#[derive(Default, Serialize, Deserialize)]
pub struct Surface {
    pub grants: Vec<String>,
    /// `None` sets no bound, and so does a missing key.
    #[serde(default)]
    pub counts: BTreeMap<Effect, Option<u64>>,
    /// The grants that name a variable, a secret or a program, for which the format has no spelling. Other
    /// implementations pass over this field, and do not write it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub named: Option<Vec<String>>,
    /// The files that Python writes for `db.open`, as grants. It is as much our own as `named`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub databases: Option<Vec<String>>,
}

#[derive(Serialize, Deserialize)]
#[serde(untagged, expecting = "a program has `file`, and either `grants` and `functions` or `compiles`")]
pub enum Program {
    Compiles {
        file: String,
        #[serde(flatten)]
        surface: Surface,
        functions: BTreeMap<String, BTreeSet<Effect>>,
    },
    Broken {
        file: String,
        compiles: bool,
    },
}

/// The grants of a baseline. One that no budget could hold, such as `env:*`, covers only itself.
pub struct BaselineGrants {
    claims: Claims,
    others: BTreeSet<String>,
}

impl BaselineGrants {
    pub fn new(texts: &[String]) -> BaselineGrants {
        let claims = Claims::new(texts.iter().filter_map(|text| text.parse().ok()));
        BaselineGrants {
            claims,
            others: texts.iter().filter(|text| text.parse::<Grant>().is_err()).cloned().collect(),
        }
    }

    pub fn covers(&self, text: &str) -> bool {
        text.parse().map_or_else(|_| self.others.contains(text), |grant| self.claims.covers(&grant))
    }

    fn reduced(self) -> Vec<String> {
        let mut texts = self.others;
        texts.extend(self.claims.reduced().iter().map(Grant::to_string));
        Vec::from_iter(texts)
    }
}

pub fn is_named(grant: &str) -> bool {
    ["env:", "declassify:", "secret:", "fs:secret:", "proc"].iter().any(|prefix| grant.starts_with(prefix))
}

impl Baseline {
    /// The grants that some script needs.
    pub fn grants(&self) -> Vec<String> {
        self.surface.all_grants()
    }

    /// Of a tree as it is today.
    pub fn of(tree: &Tree) -> Baseline {
        let program = |(file, needs): (&String, &Option<Needs>)| match needs {
            Some(needs) => Program::Compiles {
                file: file.clone(),
                surface: Surface::of([needs]),
                functions: needs
                    .functions
                    .iter()
                    .map(|(name, effects, _)| (name.clone(), effects.without(Effect::Proc).iter().collect()))
                    .collect(),
            },
            None => Program::Broken { file: file.clone(), compiles: false },
        };
        Baseline {
            schema: SCHEMA.to_owned(),
            sabline_version: env!("CARGO_PKG_VERSION").to_owned(),
            date: jiff::Timestamp::now().strftime("%F").to_string(),
            surface: Surface::of(tree.values().flatten()),
            programs: tree.iter().map(program).collect(),
        }
    }
}

impl Surface {
    pub fn of<'a>(programs: impl IntoIterator<Item = &'a Needs>) -> Surface {
        const LARGEST_EXACT: u64 = 1 << 53;
        let (mut grants, mut databases, mut counts) = (BTreeSet::new(), BTreeSet::new(), BTreeMap::new());
        for needs in programs {
            grants.extend(needs.grants.iter().map(|need| need.grant.to_string()));
            databases.extend(needs.databases.iter().map(|need| need.grant.to_string()));
            for (effect, count) in [(Effect::Fs, needs.fs_count), (Effect::Net, needs.net_count)] {
                let count = count.filter(|&count| count <= LARGEST_EXACT);
                if needs.functions.iter().any(|(_, effects, _)| effects.contains(effect))
                    && counts.get(&effect).is_none_or(|&most| exceeds(count, most))
                {
                    counts.insert(effect, count);
                }
            }
        }
        let databases = (!databases.is_empty()).then(|| Vec::from_iter(databases));
        let (named, grants): (_, Vec<_>) = grants.into_iter().partition(|grant| is_named(grant));
        Surface { grants: BaselineGrants::new(&grants).reduced(), counts, named: Some(named), databases }
    }

    pub fn all_grants(&self) -> Vec<String> {
        self.grants.iter().chain(self.named.iter().flatten()).cloned().collect()
    }
}
