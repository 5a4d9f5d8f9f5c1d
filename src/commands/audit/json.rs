//! The `sabline.audit/1` format. Fields after `tools` are this implementation's own.

use std::collections::{BTreeMap, BTreeSet};

use sabline_abi::Effect;
use sabline_abi::audit::Function;
use sabline_runtime::Confinement;
use serde_json::{Value, json};

use super::safe_command;
use crate::findings::Findings;
use crate::report::json_array;

pub fn audit(Findings { audit, errors, warnings, imports, .. }: &Findings, file: &str) -> Value {
    let has_promises = |function: &Function| !function.requires.is_empty() || !function.ensures.is_empty();
    let function = |function: &Function| {
        let status = match () {
            _ if !errors.is_empty() => "error",
            _ if has_promises(function) => "checked at runtime",
            _ => "no promises",
        };
        json!({
            "name": function.name,
            "effects": function.effects,
            "can_fail": function.can_fail,
            "requires": function.requires,
            "ensures": function.ensures,
            "status": status,
            "loops_unshown": function.loops_unshown,
            "never_checked": function.unchecked,
        })
    };
    let mut reads = audit.reads.clone();
    reads.extend(&audit.secret_reads);
    let wasm_only = json!({ "level": "none", "reason": "the WebAssembly host holds the budget; the operating system is not asked to" });
    let linux = match [Effect::Fs, Effect::Net].iter().any(|effect| audit.reached.contains(effect)) {
        true => {
            json!({ "level": "partial", "reason": "the kernel holds folders and TCP ports, and not single files or hosts" })
        }
        false => json!({ "level": "full", "reason": Confinement::default().reason() }),
    };
    json!({
        "schema": "sabline.audit/1",
        "sabline_version": env!("CARGO_PKG_VERSION"),
        "velaris_version": env!("CARGO_PKG_VERSION"),
        "ok": errors.is_empty(),
        "problems": json_array(errors, file),
        "effects": audit.effects,
        "functions": audit.functions.iter().map(function).collect::<Value>(),
        "proven_share": audit.functions.iter().any(has_promises).then_some(0.0),
        "safe_command": safe_command(audit, "<file>"),
        "warnings": warnings.iter().map(|warning| warning.short(file).lines().next().map(str::to_owned)).collect::<Value>(),
        "ffi_modules": audit.modules.named,
        "loops_unshown": audit.functions.iter().map(|function| u64::from(function.loops_unshown)).sum::<u64>(),
        "contract_coverage": [],
        "fs_paths": { "read": reads.named, "write": audit.writes.named, "read_any": reads.any, "write_any": audit.writes.any },
        "net_hosts": { "hosts": audit.hosts.named, "any": audit.hosts.any },
        "ffi_any": audit.modules.any,
        "counts": { "fs": audit.fs_count, "net": audit.net_count },
        "prover": false,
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
        "artifact": imports.as_ref().map(|imports| json!({
            "imports": imports.iter().map(|import| format!("{}#{}", import.module, import.name)).collect::<Value>(),
            "effects": audit.reached,
            "everything_else": "claimed",
        })),
    })
}
