//! `sabline doctor`. It makes a real run, and reports what the kernel enforced.

use std::env::consts::{ARCH, OS};
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Result, bail};
use sabline_abi::printable;
use sabline_runtime::{Budget, Confine, Environment, Ledger, Run};

use sabline::check::find_z3;
use sabline::load::{Entry, SourceFiles};
use sabline::run::ScriptOutcome;

use crate::output::print;

pub fn main() -> Result<ExitCode> {
    let shown = |path: Option<PathBuf>, without: &str| {
        path.map_or(format!("none: {without}"), |path| path.display().to_string())
    };
    let children = match sabline_runtime::child_confinement_error() {
        None => "`proc` and `ffi` are held to the budget".to_owned(),
        Some(reason) => format!("`proc` and `ffi` are refused without `--no-confine`: {reason}"),
    };
    let found = [
        ("children", children),
        (
            "python",
            shown(sabline_runtime::find_python(&Environment::of_process()), "`ffi` needs `python3` on PATH"),
        ),
        ("z3", shown(find_z3(), "promises are checked at run time until PATH or SABLINE_Z3 leads to it")),
        ("secrets", shown(sabline_secrets::config_dir(), "there is no home folder")),
        ("cache", shown(sabline_runtime::cache_dir(), "there is no home folder")),
    ];

    // Last, since this process stays confined.
    let ledger = Ledger::default();
    let run = Run { confine: Confine::Caller, ledger: Some(ledger.clone()), ..Run::new(Budget::default()) };
    if let ScriptOutcome::Stopped(problems) =
        sabline::run::run(run, Entry::Statements(String::new()), &mut SourceFiles::default(), drop)
    {
        bail!("an empty script does not run: {}", problems.reports()[0].problem);
    }
    let held = ledger.entries().confinement.unwrap_or_default();
    let run = [
        ("sabline", format!("{} on {OS} {ARCH}", env!("CARGO_PKG_VERSION"))),
        ("host", "WebAssembly holds every run to its budget".to_owned()),
        ("kernel", format!("{} [{}]: {}", held.level(), held.layers.join(", "), held.reason())),
    ];
    run.iter()
        .chain(&found)
        .try_for_each(|(name, state)| print(format_args!("{name:<10}{}", printable(state))))?;
    Ok(ExitCode::SUCCESS)
}
