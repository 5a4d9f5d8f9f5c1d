//! One grant, such as `fs:read:./data`. The audit suggests these, and the host holds a run to them.

mod host_pattern;
mod parse;

use std::fmt;
use std::path::{Component, Path, PathBuf};

pub use self::host_pattern::HostPattern;
use crate::grant_text::{escape, unescape};
use crate::{Effect, Effects};

/// Where a key goes unless its grant says otherwise.
const USUAL_HEADER: &str = "authorization";

/// [`str::parse`] reads one, and `Display` spells it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Grant {
    /// The effect, with no scope.
    Whole(Effect),
    Files(FileGrant),
    Hosts(HostPattern),
    Variable(String),
    /// A variable's name, and the place that it means if it looks like a path.
    Declassify(String, Option<GrantPath>),
    Binding(Binding),
    /// The name as it was given, and the file that it stands for.
    Program(String, GrantPath),
    /// A top-level Python module.
    Module(String),
    Tool(String, Option<ToolPattern>),
    /// `tool@N` or `tool:NAME@N` beside narrower grants, where it only counts.
    ToolCount(Option<String>),
}

/// The file or folder that a grant names. Until the host resolves it, both paths are only the text, tidied.
#[derive(Clone, Debug, Eq)]
pub struct GrantPath {
    /// As it stands in the grant, with its escapes.
    pub spelling: String,
    /// With its links left as they are.
    pub written: PathBuf,
    pub resolved: PathBuf,
}

/// The `ARGUMENT=PATTERN` of a `tool` grant.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ToolPattern {
    pub argument: String,
    pub pattern: String,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct FileGrant {
    pub access: Access,
    pub scope: Option<GrantPath>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Access {
    Read,
    Write,
    /// By `read_file_secret`.
    Secret,
}

/// A secret that may be attached to requests to one host.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Binding {
    pub secret: SecretName,
    pub to: HostPattern,
    pub place: CredentialLocation,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum SecretName {
    Variable(String),
    File(GrantPath),
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum CredentialLocation {
    /// Its name, in lower case.
    Header(String),
    Query(String),
}

impl GrantPath {
    pub fn of(path: &str) -> GrantPath {
        GrantPath::spelled(escape(path))
    }

    pub fn spelled(spelling: String) -> GrantPath {
        let mut tidied = PathBuf::new();
        for part in Path::new(&unescape(&spelling)).components() {
            match (part, tidied.components().next_back()) {
                (Component::CurDir, _) => {}
                (Component::ParentDir, Some(Component::Normal(_) | Component::RootDir)) => _ = tidied.pop(),
                _ => tidied.push(part),
            }
        }
        GrantPath { spelling, written: tidied.clone(), resolved: tidied }
    }

    /// The path that the grant gives.
    pub fn path(&self) -> String {
        unescape(&self.spelling)
    }
}

/// Two spellings of one place are equal.
impl PartialEq for GrantPath {
    fn eq(&self, other: &GrantPath) -> bool {
        (&self.written, &self.resolved) == (&other.written, &other.resolved)
    }
}

impl SecretName {
    /// A name with a `/` is a file's.
    pub fn of(name: &str) -> SecretName {
        if name.contains('/') {
            SecretName::File(GrantPath::of(name))
        } else {
            SecretName::Variable(name.to_owned())
        }
    }
}

impl Grant {
    /// `fs:read:PATH` and its kin.
    pub fn file(access: Access, path: &str) -> Grant {
        Grant::Files(FileGrant { access, scope: Some(GrantPath::of(path)) })
    }

    /// `net:HOST[:PORT]`.
    pub fn host(destination: &str) -> Grant {
        Grant::Hosts(HostPattern::claimed(destination))
    }

    /// `declassify:NAME`, for a variable or a file.
    pub fn declassify(name: &str) -> Grant {
        Grant::Declassify(name.to_owned(), name.contains(['/', '.']).then(|| GrantPath::of(name)))
    }

    /// `secret:NAME:to=HOST[:PORT]`.
    pub fn binding(secret: &str, destination: &str) -> Grant {
        let (secret, to) = (SecretName::of(secret), HostPattern::claimed(destination));
        Grant::Binding(Binding { secret, to, place: CredentialLocation::Header(USUAL_HEADER.to_owned()) })
    }

    /// `proc:NAME`.
    pub fn program(name: &str) -> Grant {
        Grant::Program(name.to_owned(), GrantPath::of(name))
    }

    /// Whether a budget can hold it. A script may ask for a name that none can, such as the variable `A B`.
    pub fn can_be_written(&self) -> bool {
        let text = self.to_string();
        // A budget trims its grants, and a `:` in a tool's name would start a pattern.
        text.trim() == text && text.parse::<Grant>().is_ok_and(|read| read.tool() == self.tool())
    }

    /// The file or folder that it names, if any.
    pub fn scope_mut(&mut self) -> Option<&mut GrantPath> {
        match self {
            Grant::Files(FileGrant { scope, .. }) | Grant::Declassify(_, scope) => scope.as_mut(),
            Grant::Program(_, scope) | Grant::Binding(Binding { secret: SecretName::File(scope), .. }) => {
                Some(scope)
            }
            _ => None,
        }
    }

    pub fn effects(&self) -> Effects {
        match self {
            Grant::Whole(effect) => (*effect).into(),
            Grant::Files(_) => Effect::Fs.into(),
            Grant::Hosts(_) => Effect::Net.into(),
            Grant::Variable(_) => Effect::Env.into(),
            Grant::Declassify(..) => Effect::Declassify.into(),
            Grant::Binding(Binding { secret: SecretName::Variable(_), .. }) => {
                Effects::from(Effect::Net).with(Effect::Env)
            }
            Grant::Binding(Binding { secret: SecretName::File(_), .. }) => {
                Effects::from(Effect::Net).with(Effect::Fs)
            }
            Grant::Program(..) => Effect::Proc.into(),
            Grant::Module(_) => Effect::Ffi.into(),
            Grant::Tool(..) | Grant::ToolCount(_) => Effect::Tool.into(),
        }
    }

    pub fn is_whole(&self, effect: Effect) -> bool {
        matches!(self, Grant::Whole(whole) if *whole == effect)
    }

    pub fn files(&self) -> Vec<FileGrant> {
        match self {
            Grant::Whole(Effect::Fs) => {
                [Access::Read, Access::Write].map(|access| FileGrant { access, scope: None }).to_vec()
            }
            Grant::Files(files) => vec![files.clone()],
            Grant::Binding(Binding { secret: SecretName::File(scope), .. }) => {
                vec![FileGrant { access: Access::Secret, scope: Some(scope.clone()) }]
            }
            _ => Vec::new(),
        }
    }

    pub fn hosts(&self) -> Option<&HostPattern> {
        match self {
            Grant::Hosts(to) | Grant::Binding(Binding { to, .. }) => Some(to),
            _ => None,
        }
    }

    pub fn variable(&self) -> Option<&str> {
        match self {
            Grant::Variable(name) | Grant::Binding(Binding { secret: SecretName::Variable(name), .. }) => {
                Some(name)
            }
            _ => None,
        }
    }

    /// Whether it lets a secret file be seen. One that a `secret:` grant binds must be named exactly.
    pub fn reveals_file(&self, path: &Path, is_bound: bool) -> bool {
        match self {
            Grant::Declassify(name, Some(scope)) => {
                // Without a `/` it may be meant as a variable's name, and so stands for no folder.
                scope.resolved == path || !is_bound && name.contains('/') && path.starts_with(&scope.resolved)
            }
            _ => !is_bound && self.is_whole(Effect::Declassify),
        }
    }

    /// The one tool that it is about.
    pub fn tool(&self) -> Option<&str> {
        match self {
            Grant::Tool(name, _) | Grant::ToolCount(Some(name)) => Some(name),
            _ => None,
        }
    }
}

impl fmt::Display for Grant {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Grant::Whole(effect) => write!(f, "{effect}"),
            Grant::Files(FileGrant { access, scope: None }) => write!(f, "fs:{access}"),
            Grant::Files(FileGrant { access, scope: Some(scope) }) => {
                write!(f, "fs:{access}:{}", scope.spelling)
            }
            Grant::Hosts(hosts) => write!(f, "net:{hosts}"),
            Grant::Variable(name) => write!(f, "env:{}", escape(name)),
            Grant::Declassify(name, None) => write!(f, "declassify:{}", escape(name)),
            Grant::Declassify(_, Some(scope)) => write!(f, "declassify:{}", scope.spelling),
            Grant::Binding(Binding { secret, to, place }) => {
                match secret {
                    SecretName::Variable(name) => write!(f, "secret:{}:to={to}", escape(name))?,
                    SecretName::File(scope) => write!(f, "secret:{}:to={to}", scope.spelling)?,
                }
                match place {
                    CredentialLocation::Header(name) if name == USUAL_HEADER => Ok(()),
                    CredentialLocation::Header(name) => write!(f, ":header={name}"),
                    CredentialLocation::Query(name) => write!(f, ":query={}", escape(name)),
                }
            }
            Grant::Program(_, scope) => write!(f, "proc:{}", scope.spelling),
            Grant::Module(name) => write!(f, "ffi:{}", escape(name)),
            Grant::ToolCount(None) => f.write_str("tool"),
            Grant::Tool(name, None) | Grant::ToolCount(Some(name)) => write!(f, "tool:{}", escape(name)),
            Grant::Tool(name, Some(ToolPattern { argument, pattern })) => {
                // Patterns are mostly addresses, and here an `@` needs no escape.
                write!(f, "tool:{name}:{argument}={}", escape(pattern).replace("%40", "@"))
            }
        }
    }
}

impl fmt::Display for Access {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(match self {
            Access::Read => "read",
            Access::Write => "write",
            Access::Secret => "secret",
        })
    }
}

/// The grants as one budget's text.
pub fn joined(grants: &[Grant]) -> String {
    grants.iter().map(Grant::to_string).collect::<Vec<_>>().join(",")
}
