//! Writes the `sabline.audit/1` format. Fields after `tools` are this implementation's own.

use std::collections::{BTreeMap, BTreeSet, HashSet};

use sabline_abi::audit::Function;
use sabline_abi::{Effect, Grant, Remedy};
use sabline_compiler::{ClaimKind, Verdict};
use sabline_runtime::{Advice, Confinement, Environment};
use serde_json::{Value, json};

use super::safe_command;
use crate::check::Findings;
use crate::report::json_array;

/// The grants that it suggests are for a run in `environment`, and `words` are the interface's own for a remedy.
pub fn json(
    findings: &Findings,
    file: &str,
    environment: &Environment,
    words: impl Fn(&Remedy) -> String,
) -> Value {
    let Findings { audit, errors, warnings, imports, .. } = findings;
    // The format counts no invariant as a promise, though `check` and `proofs` do.
    let has_promises = |function: &Function| !function.requires.is_empty() || !function.ensures.is_empty();
    let verdicts = findings.verdicts();
    let verdict = |function: &Function| verdicts.get(function.name.as_str()).copied();
    let refuted: HashSet<_> = findings
        .claims
        .iter()
        .filter(|claim| claim.verdict == Verdict::Refuted && claim.kind != ClaimKind::Requires)
        .map(|claim| &claim.function)
        .collect();
    let status = |function: &Function| match verdict(function) {
        _ if errors.iter().any(|error| !error.problem.code.is_refutation())
            || refuted.contains(&function.name) =>
        {
            "error"
        }
        _ if !has_promises(function) => "no promises",
        Some(Verdict::Proven) if errors.is_empty() => "proven",
        _ => "checked at runtime",
    };
    let promising = audit.functions.iter().filter(|function| has_promises(function)).count();
    let proven = audit.functions.iter().filter(|function| status(function) == "proven").count();
    let warnings =
        warnings.iter().filter_map(|warning| warning.short(file).lines().next().map(str::to_owned));
    let function = |function: &Function| {
        json!({
            "name": function.name,
            "effects": function.effects,
            "can_fail": function.can_fail,
            "requires": function.requires,
            "ensures": function.ensures,
            "status": status(function),
            "timed_out": verdict(function) == Some(Verdict::TimedOut),
            "loops_unshown": function.loops_unshown,
            "never_checked": function.unchecked,
        })
    };
    let advice = Advice::of(audit, environment);
    let mut reads = audit.reads.clone();
    reads.extend(&audit.secret_reads);
    let wasm_only = json!({ "level": "none", "reason": "the WebAssembly host holds the budget; the operating system is not asked to" });
    let on_linux = Confinement::expected(&advice.budget(environment));
    let linux = json!({ "level": on_linux.level(), "reason": on_linux.reason() });
    json!({
        "schema": "sabline.audit/1",
        "sabline_version": env!("CARGO_PKG_VERSION"),
        "velaris_version": env!("CARGO_PKG_VERSION"),
        "ok": errors.is_empty(),
        "problems": json_array(errors, file),
        "effects": audit.effects,
        "functions": audit.functions.iter().map(function).collect::<Value>(),
        "proven_share": (promising > 0).then(|| (1000.0 * proven as f64 / promising as f64).round() / 10.0),
        "safe_command": safe_command(&advice, "<file>"),
        "warnings": warnings.chain(findings.time_outs()).collect::<Value>(),
        "ffi_modules": audit.modules.named,
        "loops_unshown": audit.functions.iter().map(|function| u64::from(function.loops_unshown)).sum::<u64>(),
        "contract_coverage": [],
        "fs_paths": { "read": reads.named, "write": audit.writes.named, "read_any": reads.any, "write_any": audit.writes.any },
        "net_hosts": { "hosts": audit.hosts.named, "any": audit.hosts.any },
        "ffi_any": audit.modules.any,
        "counts": { "fs": audit.fs_count, "net": audit.net_count },
        "prover": findings.had_prover && errors.is_empty(),
        "secrets": {
            "sources": audit.sources.iter().map(|source| &source.builtin).collect::<BTreeSet<_>>(),
            "declassifies": audit.reached.contains(&Effect::Declassify),
            "declassifications": audit.declassifications,
            "variables": audit.variables,
            "credentials": audit.credentials,
        },
        "ffi_native": audit.modules.named.iter().map(|module| (module, "unknown")).collect::<BTreeMap<_, _>>(),
        "confinement": { "widened_by": [], "systems": { "linux": linux, "macos": wasm_only, "windows": wasm_only } },
        "tools": { "names": audit.tools.named, "any": audit.tools.any },
        "programs": { "names": audit.programs.named, "any": audit.programs.any },
        "allow": advice.grants.iter().map(Grant::to_string).collect::<Value>(),
        "advice": advice.notes.iter().map(|note| note.clone().render_remedies(&words).to_string()).collect::<Value>(),
        "artifact": imports.as_ref().map(|imports| json!({
            "imports": imports.iter().map(|import| format!("{}#{}", import.module, import.name)).collect::<Value>(),
            "effects": audit.reached,
            "everything_else": "claimed",
        })),
    })
}
