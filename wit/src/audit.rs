//! What a program can touch, promise and keep secret, as far as its text shows.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

use crate::{Effect, grant_text};

/// The compiler's account of a program. In an artifact it is a claim: the host never relies on it.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Audit {
    /// Declared by any of the program's own functions.
    pub effects: BTreeSet<Effect>,
    /// Performed by some code that `main` reaches.
    pub reached: BTreeSet<Effect>,
    pub functions: Vec<Function>,
    pub reads: Targets,
    pub secret_reads: Targets,
    pub writes: Targets,
    pub hosts: Targets,
    pub variables: Targets,
    /// Variables whose values a declassification may reveal.
    pub revealed: Targets,
    pub sources: Vec<Source>,
    pub declassifications: Vec<Declassification>,
    pub credentials: Vec<Credential>,
    /// The most file operations that a run makes, where the text bounds them.
    pub fs_count: Option<u64>,
    /// The most requests that a run makes, where the text bounds them.
    pub net_count: Option<u64>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Function {
    pub name: String,
    pub effects: BTreeSet<Effect>,
    pub can_fail: bool,
    pub requires: Vec<String>,
    pub ensures: Vec<String>,
    /// Those of its promises that are about a secret, and so are never checked.
    pub unchecked: Vec<String>,
    /// Loops whose end is not evident from their condition.
    pub loops_unshown: u32,
}

/// The paths, hosts or variables that operations of one kind name.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Targets {
    pub named: BTreeSet<String>,
    /// Whether some operation computes its target at run time.
    pub any: bool,
}

/// A call that brings a secret into the program.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Source {
    pub builtin: String,
    pub names: Targets,
    pub function: String,
    pub line: u32,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Declassification {
    pub reason: String,
    pub function: String,
    pub line: u32,
}

/// A secret that the program asks the host to attach to requests.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Credential {
    /// The variable or file, unless it is computed.
    pub secret: Option<String>,
    /// `HOST[:PORT]`, unless it is computed.
    pub host: Option<String>,
}

impl Targets {
    pub fn is_empty(&self) -> bool {
        self.named.is_empty() && !self.any
    }

    pub fn extend(&mut self, other: &Targets) {
        self.named.extend(other.named.iter().cloned());
        self.any |= other.any;
    }
}

impl Audit {
    /// The narrowest grants that let the program do everything it can reach.
    pub fn narrowest_grants(&self) -> Vec<String> {
        let mut grants = Vec::new();
        // A `secret:` grant brings its variable or file and its host along.
        let mut implied = BTreeSet::new();
        for Credential { secret, host } in &self.credentials {
            let secret = grant_text::escape(secret.as_deref().unwrap_or("NAME"));
            let host = host.as_deref().unwrap_or("HOST");
            grants.push(format!("secret:{secret}:to={host}"));
            implied.extend([format!("env:{secret}"), format!("fs:secret:{secret}"), format!("net:{host}")]);
        }
        for &effect in &self.reached {
            let before = grants.len();
            let mut add = |broad: &str, targets: &Targets, names_reach_further: bool| {
                if targets.any {
                    grants.push(broad.replace("fs:secret", "fs:read"));
                }
                if !targets.any || names_reach_further {
                    grants.extend(targets.named.iter().map(|name| match effect {
                        Effect::Net => format!("{broad}:{name}"),
                        _ => format!("{broad}:{}", grant_text::escape(name)),
                    }));
                }
            };
            match effect {
                Effect::Fs => {
                    add("fs:read", &self.reads, false);
                    add("fs:secret", &self.secret_reads, true);
                    add("fs:write", &self.writes, false);
                }
                Effect::Net => add("net", &self.hosts, false),
                Effect::Env => add("env", &self.variables, true),
                Effect::Declassify => add("declassify", &self.revealed, false),
                _ => {}
            }
            if grants.len() == before && (effect != Effect::Net || self.credentials.is_empty()) {
                grants.push(effect.name().to_owned());
            }
        }
        grants.retain(|grant| !implied.contains(grant));
        grants.sort_by(|a, b| (a != "io", a).cmp(&(b != "io", b)));
        grants.dedup();
        grants
    }
}
