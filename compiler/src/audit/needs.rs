//! Lists the grants that a file needs, so that one version of it can be compared with another.
//!
//! Unlike the grants that an audit suggests, these err on the wide side: a target with any computed part
//! needs the broad grant.

use foldhash::HashSet;
use sabline_abi::audit::{Need, Needs, Targets};
use sabline_abi::grant::{Access, FileGrant, GrantPath};
use sabline_abi::grant_text::{is_name, unescape};
use sabline_abi::{Effect, Effects, Grant};

use super::values::{Possible, Values};
use super::{
    BuiltinCall, builtin_calls, counts, databases, exact, glob_root, host, module, reach, secret_name,
    targets,
};
use crate::attribute::ParamAttribute;
use crate::hir::FunctionId;
use crate::program::Program;

/// Every function of the entry file counts, whether or not `main` calls it.
pub fn needs(program: &Program, main: Option<FunctionId>) -> Needs {
    let is_root = |&id: &FunctionId| {
        let signature = &program.signatures[id];
        !signature.is_constant && (signature.span.file == program.entry || Some(id) == main)
    };
    let roots: Vec<_> = program.user_functions().filter(is_root).collect();
    let reached = reach(program, &roots);
    // What `main` reaches gets the arguments that the program gives it. Any other function could
    // get anything.
    let from_main = reach(program, main.as_slice());
    let callable: Vec<_> = roots.iter().copied().filter(|id| !from_main.contains_key(id)).collect();
    let need = |grant: Grant, function, span| Need {
        grant,
        function: program.qualified_name_of(function),
        location: program.sources.location(span),
    };

    let mut values = Values::new(program, &reached, &callable);
    let (mut grants, mut opened) = (Vec::new(), Vec::new());
    let mut scoped = Effects::NONE;
    for call in builtin_calls(program, &reached) {
        let signature = &program.signatures[call.builtin];
        if let Some(index) = signature.parameter_for(ParamAttribute::Opens) {
            let Targets { named, any } = databases(&values.of(call.inside, &call.call.args[index]));
            let files = named
                .iter()
                .map(|file| Grant::file(Access::Write, file))
                .chain(any.then(|| every_file(Access::Write)));
            opened.extend(files.map(|grant| need(grant, call.function, call.span)));
        }
        let mut needed = of_call(program, &mut values, &call);
        if signature.roles.is_empty() {
            needed.extend(signature.effects.iter().filter(|effect| !effect.has_scopes()).map(Grant::Whole));
        }
        if !needed.is_empty() {
            scoped = scoped.with(signature.effects);
        }
        grants.extend(needed.into_iter().map(|grant| need(grant, call.function, call.span)));
    }
    let mut functions = Vec::new();
    for &id in &roots {
        let signature = &program.signatures[id];
        let unused = signature.effects.without(scoped);
        grants.extend(unused.iter().map(|effect| need(Grant::Whole(effect), id, signature.span)));
        functions.push((
            program.qualified_name_of(id),
            signature.effects,
            program.sources.location(signature.span),
        ));
    }
    let mut seen = HashSet::default();
    grants.retain(|need| seen.insert(need.grant.to_string()));
    let [fs_count, net_count] =
        [Effect::Fs, Effect::Net].map(|effect| counts::max_calls(program, &reached, &roots, effect));
    Needs { grants, databases: opened, functions, fs_count, net_count }
}

fn of_call<'a>(program: &Program, values: &mut Values<'a>, call: &BuiltinCall<'a>) -> Vec<Grant> {
    let signature = &program.signatures[call.builtin];
    let mut grants = Vec::new();
    for &(role, index) in &signature.roles {
        let possible = values.of(call.inside, &call.call.args[index]);
        let mut add = |broad: Grant, name: fn(&Possible) -> Option<String>, narrow: fn(&str) -> Grant| {
            let Targets { named, any } = targets(&possible, name);
            grants.extend(named.iter().map(|name| narrow(name)).chain(any.then_some(broad)));
        };
        let (read, write) = (every_file(Access::Read), every_file(Access::Write));
        match role {
            ParamAttribute::Reads | ParamAttribute::ReadsMetadata => {
                add(read, plain_path, |path| file(Access::Read, path))
            }
            ParamAttribute::Globs => add(read, whole_glob_root, |path| file(Access::Read, path)),
            ParamAttribute::Writes => add(write, plain_path, |path| file(Access::Write, path)),
            ParamAttribute::ReadsSecret => {
                add(read.clone(), plain_path, |path| file(Access::Read, path));
                add(read, plain_path, |path| file(Access::Secret, path));
            }
            ParamAttribute::Contacts => add(Grant::Whole(Effect::Net), written_host, Grant::host),
            ParamAttribute::EnvVariable => {
                let variable = |name: &str| Grant::Variable(name.to_owned());
                add(Grant::Whole(Effect::Env), |_| None, variable);
                add(Grant::Whole(Effect::Env), |possible| word(possible).or_else(computed), variable);
            }
            ParamAttribute::Reveals => {
                add(Grant::Whole(Effect::Declassify), |_| None, Grant::declassify);
                add(
                    Grant::Whole(Effect::Declassify),
                    |possible| secret_name(possible).or_else(computed),
                    Grant::declassify,
                );
            }
            ParamAttribute::Starts => add(Grant::Whole(Effect::Proc), plain_path, |name| {
                Grant::Program(name.to_owned(), scope(name))
            }),
            ParamAttribute::Imports => {
                add(Grant::Whole(Effect::Ffi), module, |name| Grant::Module(name.to_owned()))
            }
            ParamAttribute::Calls => {
                add(Grant::Whole(Effect::Tool), word, |name| Grant::Tool(name.to_owned(), None))
            }
            ParamAttribute::Attaches => {
                let url =
                    signature.parameter_for(ParamAttribute::Contacts).map(|index| &call.call.args[index]);
                let hosts = url.map(|url| targets(&values.of(call.inside, url), host)).unwrap_or_default();
                let credentials = targets(&possible, secret_name).sent_to(&hosts);
                grants.extend(credentials.iter().map(|sent| sent.grant()));
            }
            ParamAttribute::Reason
            | ParamAttribute::NoFollow
            | ParamAttribute::Opens
            | ParamAttribute::NotNegative
            | ParamAttribute::Replacement
            | ParamAttribute::Serialises => {}
        }
    }
    grants
}

/// One that a grant can spell the same way for every reader.
fn plain_path(possible: &Possible) -> Option<String> {
    exact(possible).filter(|path| {
        !path.is_empty() && path.trim() == path && !path.contains([',', '@', '\t', '\n', '\r'])
    })
}

fn every_file(access: Access) -> Grant {
    Grant::Files(FileGrant { access, scope: None })
}

fn file(access: Access, path: &str) -> Grant {
    Grant::Files(FileGrant { access, scope: Some(scope(path)) })
}

/// Spelled as the program writes it, unless that would be read as an escape.
fn scope(path: &str) -> GrantPath {
    if unescape(path) == path { GrantPath::spelled(path.to_owned()) } else { GrantPath::of(path) }
}

/// With its port if the URL writes one, even the scheme's own.
fn written_host(possible: &Possible) -> Option<String> {
    let (Possible::Text { start, .. }, host) = (possible, host(possible).filter(|host| !host.contains('*'))?)
    else {
        return None;
    };
    let authority =
        start.split_once("://").map_or(&start[..], |(_, rest)| rest).split(['/', '?', '#', '\\']).next()?;
    let port = [":80", ":443"].into_iter().find(|port| authority.ends_with(port) && !host.ends_with(port));
    Some(host + port.unwrap_or_default())
}

fn whole_glob_root(possible: &Possible) -> Option<String> {
    plain_path(possible).and(glob_root(possible))
}

/// So that a name which starts being computed differs from all that were recorded.
fn computed() -> Option<String> {
    Some("*".to_owned())
}

fn word(possible: &Possible) -> Option<String> {
    exact(possible).filter(|name| is_name(name))
}
