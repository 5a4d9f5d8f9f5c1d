//! What a program can touch, promise and keep secret, as far as its text shows.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

use crate::{Effect, Effects, Location, grant_text};

/// The compiler's account of a program. In an artifact it is a claim, and grants nothing.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Audit {
    /// Declared by any of the program's own functions.
    pub effects: BTreeSet<Effect>,
    /// Performed by some code that `main` reaches.
    pub reached: BTreeSet<Effect>,
    pub functions: Vec<Function>,
    pub reads: Targets,
    /// Those of the named reads that take a file's bytes, and do more than look for it.
    pub contents: BTreeSet<String>,
    /// Those of the named reads and writes that mean a link itself, and not where it leads.
    pub entries: BTreeSet<String>,
    pub secret_reads: Targets,
    pub writes: Targets,
    pub hosts: Targets,
    pub variables: Targets,
    pub programs: Targets,
    /// Top-level Python modules.
    pub modules: Targets,
    /// The files that Python opens for `db.open`.
    pub databases: Targets,
    pub tools: Targets,
    /// Variables and files whose values a declassification may reveal.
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

/// The grants that a file's text needs, wherever in it and whatever its input.
#[derive(Clone, Debug, Default)]
pub struct Needs {
    /// Each at the first place that needs it.
    pub grants: Vec<Need>,
    /// Those that only Python needs, for the script's databases.
    pub databases: Vec<Need>,
    /// Each function of the file, with the effects that it declares.
    pub functions: Vec<(String, Effects, Location)>,
    /// The most file operations of any one call, where the text bounds them.
    pub fs_count: Option<u64>,
    /// The most requests of any one call, where the text bounds them.
    pub net_count: Option<u64>,
}

/// One grant, and the call that makes it needed.
#[derive(Clone, Debug)]
pub struct Need {
    pub grant: String,
    pub function: String,
    pub location: Location,
}

impl Credential {
    /// With `NAME` and `HOST` for what is computed.
    pub fn grant(&self) -> String {
        let secret = grant_text::escape(self.secret.as_deref().unwrap_or("NAME"));
        format!("secret:{secret}:to={}", self.host.as_deref().unwrap_or("HOST"))
    }
}

impl Targets {
    /// Each of these secrets with each of the hosts.
    pub fn sent_to(&self, hosts: &Targets) -> Vec<Credential> {
        let to_each = |secret: Option<String>| {
            hosts.each().map(move |host| Credential { secret: secret.clone(), host })
        };
        self.each().flat_map(to_each).collect()
    }

    fn each(&self) -> impl Iterator<Item = Option<String>> {
        self.named.iter().cloned().map(Some).chain(self.any.then_some(None))
    }

    pub fn is_empty(&self) -> bool {
        self.named.is_empty() && !self.any
    }

    pub fn extend(&mut self, other: &Targets) {
        self.named.extend(other.named.iter().cloned());
        self.any |= other.any;
    }
}

impl Audit {
    /// The narrowest grants for all that the program's own calls can reach. The host's `Advice` also knows
    /// which files are protected and what children need.
    pub fn narrowest_grants(&self) -> Vec<String> {
        self.grants(false)
    }

    /// Those, and each named target beside the broad grant, which a protected one lies outside.
    pub fn every_grant(&self) -> Vec<String> {
        self.grants(true)
    }

    fn grants(&self, keeps_names: bool) -> Vec<String> {
        let mut grants = Vec::new();
        // A `secret:` grant brings its variable or file and its host along.
        let mut implied = BTreeSet::new();
        for credential @ Credential { secret, host } in &self.credentials {
            grants.push(credential.grant());
            let secrets = secret.iter().map(|secret| grant_text::escape(secret));
            implied
                .extend(secrets.flat_map(|secret| [format!("env:{secret}"), format!("fs:secret:{secret}")]));
            implied.extend(host.iter().map(|host| format!("net:{host}")));
        }
        for &effect in &self.reached {
            let before = grants.len();
            let mut add = |broad: &str, targets: &Targets, names_reach_further: bool| {
                if targets.any {
                    grants.push(broad.replace("fs:secret", "fs:read"));
                }
                if !targets.any || names_reach_further || keeps_names {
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
                Effect::Proc => add("proc", &self.programs, false),
                Effect::Ffi => add("ffi", &self.modules, false),
                Effect::Tool => add("tool", &self.tools, false),
                Effect::Clock | Effect::Io | Effect::Rand => {}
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
