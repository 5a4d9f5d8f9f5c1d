//! One grant, parsed.

use std::path::{Component, Path};

use reqwest::header::HeaderName;
use sabline_abi::{Effect, Effects};

use super::{HostPattern, ToolPattern};
use crate::paths::{Scope, protected};

#[derive(Clone, Debug)]
pub enum Grant {
    /// The effect, with no scope.
    Whole(Effect),
    Files(FileGrant),
    Hosts(HostPattern),
    Variable(String),
    /// A variable's name, and the place that it means if it looks like a path.
    Reveal(String, Option<Scope>),
    Binding(Binding),
    /// The name as it was given, and the file that it led to.
    Program(String, Scope),
    /// A top-level Python module.
    Module(String),
    Tool(String, Option<ToolPattern>),
    /// `tool@N` or `tool:NAME@N` beside narrower grants, where it only counts.
    ToolCount(Option<String>),
}

#[derive(Clone, Debug)]
pub struct FileGrant {
    pub access: Access,
    pub scope: Option<Scope>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Access {
    Read,
    Write,
    /// By `read_file_secret`.
    Secret,
}

/// A secret that may be attached to requests to one host.
#[derive(Clone, Debug)]
pub struct Binding {
    pub secret: SecretName,
    pub to: HostPattern,
    pub place: Place,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum SecretName {
    Variable(String),
    File(Scope),
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Place {
    Header(HeaderName),
    Query(String),
}

impl FileGrant {
    /// Whether its scope is the path itself, or a folder that is protected as a whole.
    pub fn names(&self, path: &Path, is_among: impl Fn(&Path) -> bool) -> bool {
        self.scope.as_ref().is_some_and(|Scope { written, resolved }| {
            resolved == path || is_among(resolved) || is_among(written)
        })
    }

    /// A checkout can lie inside such a folder, and its own launchers still need naming.
    pub fn names_launcher(&self, path: &Path) -> bool {
        let beneath = self.scope.as_ref().and_then(|scope| path.strip_prefix(&scope.resolved).ok());
        self.names(path, protected::is_among_launchers) && !beneath.is_some_and(protected::has_launcher_name)
    }

    /// Going by this one name. It may be a claim's, where the working directory is the empty path.
    pub fn reaches(&self, path: &Path) -> bool {
        let is_plain = |rest: &Path| rest.components().all(|part| matches!(part, Component::Normal(_)));
        let is_launcher = || protected::is_launcher(path) || protected::is_among_launchers(path);
        self.scope.as_ref().is_none_or(|scope| path.strip_prefix(&scope.resolved).is_ok_and(is_plain))
            && (self.access == Access::Secret
                || !protected::is_credential(path)
                || self.names(path, protected::is_among_credentials))
            && (self.access != Access::Write || !is_launcher() || self.names_launcher(path))
    }
}

impl Grant {
    pub fn effects(&self) -> Effects {
        match self {
            Grant::Whole(effect) => (*effect).into(),
            Grant::Files(_) => Effect::Fs.into(),
            Grant::Hosts(_) => Effect::Net.into(),
            Grant::Variable(_) => Effect::Env.into(),
            Grant::Reveal(..) => Effect::Declassify.into(),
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
            Grant::Reveal(name, Some(scope)) => {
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
