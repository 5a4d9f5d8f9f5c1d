//! Writes the audit for a person.

use std::collections::HashMap;

use sabline_abi::audit::{Audit, Targets};
use sabline_abi::grant_text::shell_word;
use sabline_abi::{Effect, Remedy, printable};
use sabline_compiler::{Claim, Verdict};
use sabline_runtime::{Advice, Environment};

use super::safe_command;
use crate::check::{Findings, described, is_promise, worded};

/// It takes what [`json`](super::json()) does.
pub fn text(
    Findings { audit, imports, claims, .. }: &Findings,
    file: &str,
    environment: &Environment,
    words: impl Fn(&Remedy) -> String,
) -> String {
    let mut lines = vec![format!("AUDIT  {file}")];
    if imports.is_some() {
        let effects = listed(audit.reached.iter().map(|effect| effect.name().to_owned()));
        lines.push(format!(
            "  Its imports allow at most: {}. The host enforces that.",
            if effects.is_empty() { "no effect" } else { &effects }
        ));
        lines.push("  Everything else here is claimed by the artifact, and is not verified.".to_owned());
    }
    let advice = Advice::of(audit, environment);
    let notes = advice.notes.iter().map(|note| format!("note: {}", note.clone().render_remedies(&words)));
    let how = [safe_command(&advice, &shell_word(file))].into_iter().chain(notes).collect();
    let sections = [
        ("WHAT IT CAN TOUCH", touches(audit), "nothing: it only computes"),
        ("WHAT IT PROMISES", promises(audit, claims), "nothing: it has no `requires` or `ensures`"),
        ("WHAT IT KEEPS SECRET", secrets(audit), "nothing: it reads no secret"),
        ("HOW TO RUN IT SAFELY", how, ""),
    ];
    for (title, body, if_empty) in sections {
        lines.extend([String::new(), title.to_owned()]);
        lines.extend(
            body.is_empty()
                .then(|| if_empty.to_owned())
                .into_iter()
                .chain(body)
                .map(|line| format!("  {line}")),
        );
    }
    lines.iter().map(|line| printable(line)).collect::<Vec<_>>().join("\n")
}

fn listed(items: impl Iterator<Item = String>) -> String {
    items.collect::<Vec<_>>().join(", ")
}

fn targets(targets: &Targets, kind: &str) -> String {
    listed(targets.named.iter().cloned().chain(targets.any.then(|| format!("a {kind} computed at run time"))))
}

fn touches(audit: &Audit) -> Vec<String> {
    let mut lines = Vec::new();
    for &effect in &audit.effects {
        let unused = if audit.reached.contains(&effect) { "" } else { " (declared, but never reached)" };
        lines.push(format!("{effect:<11}{}{unused}", effect.reach()));
        let users = audit
            .functions
            .iter()
            .filter(|function| function.effects.contains(&effect))
            .map(|function| function.name.clone());
        let mut details = vec![("reached by", listed(users))];
        match effect {
            Effect::Fs => details.extend(
                [
                    ("reads", &audit.reads),
                    ("reads as a secret", &audit.secret_reads),
                    ("writes", &audit.writes),
                ]
                .map(|(verb, paths)| (verb, targets(paths, "path"))),
            ),
            Effect::Net => details.push(("contacts", targets(&audit.hosts, "host"))),
            Effect::Env => details.push(("reads", targets(&audit.variables, "name"))),
            Effect::Proc => details.push(("starts", targets(&audit.programs, "name"))),
            Effect::Ffi => details.extend([
                ("imports", targets(&audit.modules, "module")),
                ("opens", targets(&audit.databases, "path")),
            ]),
            Effect::Tool => details.push(("calls", targets(&audit.tools, "tool"))),
            _ => {}
        }
        lines.extend(
            details
                .iter()
                .filter(|(_, what)| !what.is_empty())
                .map(|(verb, what)| format!("{:11}{verb}: {what}", "")),
        );
    }
    lines
}

fn promises(audit: &Audit, claims: &[Claim]) -> Vec<String> {
    let mut proven: HashMap<&str, Vec<_>> = HashMap::new();
    for claim in claims.iter().filter(|claim| is_promise(claim)) {
        proven.entry(&claim.function).or_default().push((described(claim), &claim.text, claim.verdict));
    }
    let mut lines = Vec::new();
    for function in &audit.functions {
        // An artifact has only the texts, since it holds no proof.
        let written = [("requires", &function.requires), ("ensures", &function.ensures)]
            .into_iter()
            .flat_map(|(keyword, texts)| {
                texts.iter().map(move |text| (format!("{keyword} {text}"), text, Verdict::Open))
            });
        for (promise, text, verdict) in
            proven.remove(function.name.as_str()).unwrap_or_else(|| written.collect())
        {
            let verdict = if function.unchecked.contains(text) {
                "never checked: it is about a secret"
            } else {
                worded(verdict)
            };
            lines.push(format!("{}: {promise}  [{verdict}]", function.name));
        }
    }
    lines
}

fn secrets(audit: &Audit) -> Vec<String> {
    let sources = audit.sources.iter().map(|source| {
        format!(
            "{}({}) in {}, line {}",
            source.builtin,
            targets(&source.names, "name"),
            source.function,
            source.line
        )
    });
    let sent = audit.credentials.iter().map(|credential| {
        let [secret, host] = [(&credential.secret, "secret"), (&credential.host, "host")]
            .map(|(name, kind)| name.clone().unwrap_or(format!("a {kind} chosen at run time")));
        format!("sends {secret} to {host}, without seeing it")
    });
    let revealed = audit
        .declassifications
        .iter()
        .map(|found| format!("declassifies in {}, line {}: {}", found.function, found.line, found.reason));
    let mut lines: Vec<_> = sources.chain(sent).chain(revealed).collect();
    if !lines.is_empty() && !audit.reached.contains(&Effect::Declassify) {
        lines.push("it never declassifies, so it sees no secret".to_owned());
    }
    lines
}
