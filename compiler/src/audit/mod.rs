//! Finds, without running a program, the effects that it reaches and the files, hosts and secrets
//! that it names.

mod counts;
mod needs;
pub mod termination;
mod values;

use foldhash::fast::RandomState;
use indexmap::IndexMap;
use sabline_abi::audit::{Audit, Declassification, Function, Source, Targets};
use sabline_abi::{Effect, grant_text};

pub use self::needs::needs;
use self::termination::Loop;
use self::values::{Possible, Values};
use crate::attribute::ParamAttribute;
use crate::hir::{self, Body, Call, Callee, Expr, ExprKind, FunctionId};
use crate::program::Program;
use crate::source::{Origin, Span};
use crate::types::Ty;

/// The functions that the roots reach, the prelude's aside, each with the user's call that first
/// led there.
type Reached<'p> = IndexMap<FunctionId, (&'p Body, Option<(FunctionId, Span)>), RandomState>;

/// Without an entry, as for a library, any of the program's functions may be called with anything.
pub fn audit(program: &Program, entry: Option<FunctionId>) -> Audit {
    let own: Vec<_> = program.user_functions().filter(|&id| !program.signatures[id].is_constant).collect();
    let roots = entry.map_or(own.clone(), |entry| vec![entry]);
    let reached = reach(program, &roots);
    let mut audit =
        Audit { functions: own.iter().map(|&id| describe(program, id)).collect(), ..Audit::default() };
    audit.effects = audit.functions.iter().flat_map(|function| function.effects.iter().copied()).collect();

    let mut values = Values::new(program, &reached, &roots);
    for call in builtin_calls(program, &reached) {
        note_builtin(&mut audit, program, &mut values, call);
    }
    [audit.fs_count, audit.net_count] =
        [Effect::Fs, Effect::Net].map(|effect| counts::max_calls(program, &reached, &roots, effect));
    audit
}

fn reach<'p>(program: &'p Program, roots: &[FunctionId]) -> Reached<'p> {
    let mut reached = Reached::default();
    let mut unvisited: Vec<_> = roots.iter().rev().map(|&root| (root, None)).collect();
    while let Some((id, called_from)) = unvisited.pop() {
        if reached.contains_key(&id) || program.signatures[id].origin == Origin::Prelude {
            continue;
        }
        let Some(body) = program.body(id) else { continue };
        body.callable.for_each_expr(&mut |expr| {
            if let ExprKind::Call(Call { callee: Callee::Function(callee, _), .. })
            | ExprKind::Function(callee) = &expr.kind
            {
                let is_own = program.signatures[*callee].origin == Origin::User;
                unvisited.push((*callee, if is_own { None } else { called_from.or(Some((id, expr.span))) }));
            }
        });
        reached.insert(id, (body, called_from));
    }
    reached
}

fn builtin_calls<'a>(program: &Program, reached: &'a Reached) -> Vec<BuiltinCall<'a>> {
    let mut calls = Vec::new();
    for (&id, (body, called_from)) in reached {
        body.callable.for_each_expr(&mut |expr| {
            if let ExprKind::Call(call @ Call { callee: Callee::Function(callee, _), .. }) = &expr.kind
                && (program.signatures[*callee].is_builtin() || !program.signatures[*callee].roles.is_empty())
            {
                let (function, span) = called_from.unwrap_or((id, expr.span));
                calls.push(BuiltinCall { inside: id, builtin: *callee, call, function, span });
            }
        });
    }
    calls
}

fn describe(program: &Program, id: FunctionId) -> Function {
    let signature = &program.signatures[id];
    let mut function = Function {
        name: program.qualified_name_of(id),
        effects: signature.effects.iter().collect(),
        can_fail: signature.can_fail,
        ..Function::default()
    };
    if let Some(body) = program.body(id) {
        let quote = |contract: &Expr| program.sources.quote(contract.span);
        let (requires, ensures) = (&body.callable.requires, &body.callable.ensures);
        function.requires = requires.iter().map(quote).collect();
        function.ensures = ensures.iter().map(quote).collect();
        let mut contracts: Vec<_> = requires.iter().chain(ensures).collect();
        hir::for_each_statement(&body.callable.block, &mut |statement| {
            contracts.extend(statement.invariants());
            if Loop::of(program, statement).is_some_and(|loop_| !loop_.terminates()) {
                function.loops_unshown += 1;
            }
        });
        function.unchecked =
            contracts.into_iter().filter(|contract| contract.ty != Ty::BOOL).map(quote).collect();
    }
    function
}

struct BuiltinCall<'a> {
    /// The function whose body holds the call.
    inside: FunctionId,
    builtin: FunctionId,
    call: &'a Call,
    /// Where the user's own code makes the call, or leads to it.
    function: FunctionId,
    span: Span,
}

fn note_builtin<'a>(audit: &mut Audit, program: &Program, values: &mut Values<'a>, call: BuiltinCall<'a>) {
    let signature = &program.signatures[call.builtin];
    audit.reached.extend(signature.effects.iter());
    let (function, line) =
        (|| program.qualified_name_of(call.function), || program.sources.line_of(call.span));
    let mut argument =
        |role| signature.parameter_for(role).map(|index| values.of(call.inside, &call.call.args[index]));
    let mut source = |names: Targets| {
        audit.sources.push(Source {
            builtin: program.name_of(call.builtin).to_owned(),
            names,
            function: function(),
            line: line(),
        });
    };

    if let Some(possible) = argument(ParamAttribute::EnvVariable) {
        let names = targets(&possible, exact);
        audit.variables.extend(&names);
        if program.types.is_secret(signature.result) {
            source(names);
        }
    }
    if let Some(possible) = argument(ParamAttribute::ReadsSecret) {
        audit.secret_reads.extend(&targets(&possible, path));
        source(targets(&possible, exact));
    }
    if let Some(possible) = argument(ParamAttribute::Calls) {
        let names = targets(&possible, exact);
        audit.tools.extend(&names);
        if program.types.is_secret(signature.result) {
            source(names);
        }
    }
    argument(ParamAttribute::Starts).inspect(|possible| audit.programs.extend(&targets(possible, exact)));
    argument(ParamAttribute::Imports).inspect(|possible| audit.modules.extend(&targets(possible, module)));
    if let Some(possible) = argument(ParamAttribute::Reads) {
        audit.reads.extend(&targets(&possible, path));
        audit.contents.extend(possible.iter().filter_map(exact));
    }
    argument(ParamAttribute::ReadsMetadata).inspect(|possible| audit.reads.extend(&targets(possible, path)));
    argument(ParamAttribute::NoFollow)
        .inspect(|possible| audit.entries.extend(possible.iter().filter_map(exact)));
    argument(ParamAttribute::Opens).inspect(|possible| audit.databases.extend(&databases(possible)));
    argument(ParamAttribute::Globs).inspect(|possible| audit.reads.extend(&targets(possible, glob_root)));
    let hosts = argument(ParamAttribute::Contacts).map(|possible| targets(&possible, host));
    hosts.iter().for_each(|hosts| audit.hosts.extend(hosts));

    if let (Some(secrets), Some(hosts)) = (argument(ParamAttribute::Attaches), hosts) {
        audit.credentials.extend(targets(&secrets, secret_name).sent_to(&hosts));
        audit.credentials.sort();
        audit.credentials.dedup();
    }
    if let Some(secrets) = argument(ParamAttribute::Reveals) {
        audit.revealed.extend(&targets(&secrets, secret_name));
        let reason = argument(ParamAttribute::Reason)
            .and_then(|possible| exact(possible.first()?))
            .unwrap_or_else(|| "hmac signature".to_owned());
        audit.declassifications.push(Declassification { reason, function: function(), line: line() });
    }
    for &(_, index) in signature.roles.iter().filter(|&&(role, _)| role == ParamAttribute::Writes) {
        audit.writes.extend(&targets(&values.of(call.inside, &call.call.args[index]), path));
    }
}

fn targets(possible: &[Possible], name: fn(&Possible) -> Option<String>) -> Targets {
    let names: Vec<_> = possible.iter().map(name).collect();
    Targets { any: names.is_empty() || names.contains(&None), named: names.into_iter().flatten().collect() }
}

fn exact(possible: &Possible) -> Option<String> {
    if let Possible::Text { start, is_whole: true } = possible { Some(start.clone()) } else { None }
}

/// The path, or the folder that a computed one starts in.
fn path(possible: &Possible) -> Option<String> {
    let Possible::Text { start, is_whole } = possible else { return None };
    let path = if *is_whole { start } else { start.rsplit_once('/')?.0 };
    Some(path.to_owned()).filter(|path| !path.is_empty())
}

/// A computed name stands as `*`, in its folder.
fn databases(possible: &[Possible]) -> Targets {
    let mut files = targets(possible, |possible| exact(possible).or_else(|| Some(path(possible)? + "/*")));
    files.named.remove(":memory:");
    files
}

fn glob_root(possible: &Possible) -> Option<String> {
    let Possible::Text { start, is_whole } = possible else { return None };
    Some(grant_text::glob_root(start).to_owned())
        .filter(|root| *is_whole || !root.is_empty())
        .map(|root| if root.is_empty() { ".".to_owned() } else { root })
}

/// The host, if the known start of a URL gets past it.
fn host(possible: &Possible) -> Option<String> {
    let Possible::Text { start, is_whole } = possible else { return None };
    let after_scheme = start.split_once("://").map_or(start.as_str(), |(_, rest)| rest);
    let is_settled = *is_whole || after_scheme.contains(['/', '?']) && !after_scheme.ends_with(":/");
    grant_text::destination(&grant_text::parse_url(start).ok().filter(|_| is_settled)?)
}

fn module(possible: &Possible) -> Option<String> {
    Some(exact(possible)?.split('.').next()?.to_owned()).filter(|name| grant_text::is_name(name))
}

fn secret_name(possible: &Possible) -> Option<String> {
    match possible {
        Possible::Variable(name) => Some(name.clone()),
        Possible::SecretFile(path) => Some(grant_text::secret_file(path)),
        _ => None,
    }
}
