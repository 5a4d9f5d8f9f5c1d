//! The result of an audit: a program's effects, contracts and secrets, as far as its source shows.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

use crate::grant::{Access, FileGrant};
use crate::{Effect, Effects, Grant, Location};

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
    pub grant: Grant,
    pub function: String,
    pub location: Location,
}

impl Credential {
    /// With `NAME` and `HOST` for what is computed.
    pub fn grant(&self) -> Grant {
        Grant::binding(self.secret.as_deref().unwrap_or("NAME"), self.host.as_deref().unwrap_or("HOST"))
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
    /// The text of the narrowest grants for all that the program's own calls can reach. The host's `Advice` also
    /// knows which files are protected and what children need.
    pub fn narrowest_grants(&self) -> Vec<String> {
        self.grants(false).iter().map(Grant::to_string).collect()
    }

    /// Those, and each named target beside the broad grant, which a protected one lies outside.
    pub fn every_grant(&self) -> Vec<Grant> {
        self.grants(true)
    }

    fn grants(&self, keeps_names: bool) -> Vec<Grant> {
        let mut grants: Vec<_> = self.credentials.iter().map(Credential::grant).collect();
        for &effect in &self.reached {
            let before = grants.len();
            let mut add = |broad: Grant,
                           targets: &Targets,
                           names_reach_further: bool,
                           named: &dyn Fn(&str) -> Grant| {
                if targets.any {
                    grants.push(broad);
                }
                if !targets.any || names_reach_further || keeps_names {
                    grants.extend(targets.named.iter().map(|name| named(name)));
                }
            };
            let whole = Grant::Whole(effect);
            match effect {
                Effect::Fs => {
                    let any = |access| Grant::Files(FileGrant { access, scope: None });
                    add(any(Access::Read), &self.reads, false, &|path| Grant::file(Access::Read, path));
                    add(any(Access::Read), &self.secret_reads, true, &|path| {
                        Grant::file(Access::Secret, path)
                    });
                    add(any(Access::Write), &self.writes, false, &|path| Grant::file(Access::Write, path));
                }
                Effect::Net => add(whole, &self.hosts, false, &Grant::host),
                Effect::Env => add(whole, &self.variables, true, &|name| Grant::Variable(name.to_owned())),
                Effect::Declassify => add(whole, &self.revealed, false, &Grant::declassify),
                Effect::Proc => add(whole, &self.programs, false, &Grant::program),
                Effect::Ffi => add(whole, &self.modules, false, &|name| Grant::Module(name.to_owned())),
                Effect::Tool => add(whole, &self.tools, false, &|name| Grant::Tool(name.to_owned(), None)),
                Effect::Clock | Effect::Io | Effect::Rand => {}
            }
            if grants.len() == before && (effect != Effect::Net || self.credentials.is_empty()) {
                grants.push(Grant::Whole(effect));
            }
        }
        // A `secret:` grant brings its variable or file and its host along.
        let secrets: BTreeSet<_> = self.credentials.iter().filter_map(|sent| sent.secret.clone()).collect();
        let hosts: BTreeSet<_> = self.credentials.iter().filter_map(|sent| sent.host.clone()).collect();
        grants.retain(|grant| match grant {
            Grant::Variable(name) => !secrets.contains(name),
            Grant::Files(FileGrant { access: Access::Secret, scope: Some(scope) }) => {
                !secrets.contains(&scope.path())
            }
            Grant::Hosts(host) => !hosts.contains(&host.to_string()),
            _ => true,
        });
        grants.sort_by_cached_key(|grant| (!grant.is_whole(Effect::Io), grant.to_string()));
        grants.dedup_by_key(|grant| grant.to_string());
        grants
    }
}
