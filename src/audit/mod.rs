//! Shows what a program can touch: for a person, as JSON, as SARIF, or against an earlier version.

mod compare;
pub(crate) mod counts;
mod json;
mod text;

use sabline_abi::Effect;
use sabline_abi::audit::Need;
use sabline_abi::grant::joined;
use sabline_abi::grant_text::shell_word;
use sabline_runtime::Advice;

pub use self::compare::NewCapabilities;
pub use self::json::json;
pub use self::text::text;
use crate::check::Findings;
use crate::report::sarif::{Rule, Sarif};

/// The problems, and a note at the first place that needs each grant.
pub fn sarif(findings: &Findings, file: &str) -> Sarif {
    let mut sarif = Sarif::default();
    findings.reports().for_each(|report| sarif.report(report, file));
    let mut note = |grant: &str, message: String, location| {
        let effect = Effect::named(grant.split(':').next().unwrap_or(grant)).unwrap_or(Effect::Net);
        let rule = Rule {
            id: &format!("uses-{effect}"),
            title: &format!("Uses {effect}"),
            explanation: &format!("With this grant, the program reaches {}.", effect.reach()),
            level: "note",
        };
        sarif.add(rule, &message, location, file);
    };
    for Need { grant, function, location } in &findings.needs.grants {
        note(&grant.to_string(), format!("`{function}` needs `{grant}`"), Some(location));
    }
    if findings.imports.is_some() {
        for effect in &findings.audit.reached {
            note(effect.name(), format!("the artifact imports `{effect}`"), None);
        }
    }
    sarif
}

/// The formats hold this as a command line, whoever asks for them.
fn safe_command(advice: &Advice, file: &str) -> String {
    format!("sabline {file} --allow {}", shell_word(&joined(&advice.grants)))
}
