//! Formats each remedy as a flag or as an edit to `sabline.toml`.

use std::env;
use std::path::{Path, PathBuf};

use sabline_abi::grant::GrantPath;
use sabline_abi::grant_text::shell_word;
use sabline_abi::{Effects, Grant, Limit, Remedy, quoted};
use sabline_runtime::Budget;

/// A run's budget, and how the operator gave it.
#[derive(Default)]
pub struct RemedyFormatter {
    pub budget: Budget,
    /// The name that it has in a file of settings, and that file.
    pub named_in: Option<(String, PathBuf)>,
}

impl RemedyFormatter {
    pub fn of(&self, remedy: &Remedy) -> String {
        let fixed = match remedy {
            Remedy::Grant { advice, grants } => return format!("{advice}: {}", self.how_to_add(grants)),
            Remedy::RaiseCount(_) | Remedy::BypassProxy => return remedy.to_string(),
            Remedy::Raise(Limit::Time) => "raise `--timeout`, or look for a loop that never ends",
            Remedy::Raise(Limit::Memory) => "raise `--max-memory-mb`",
            Remedy::Raise(Limit::Read) => "raise the ceiling with `--max-read MB`",
            Remedy::Raise(Limit::ToolTime) => "raise `--tool-timeout`",
            Remedy::OfferTools => "it calls tools, so a host must start it with `--tools MANIFEST`",
            Remedy::SkipConfinement => "pass `--no-confine` to let it do whatever you can",
        };
        fixed.to_owned()
    }

    fn how_to_add(&self, grants: &[Grant]) -> String {
        let wanted = grants.iter().flat_map(|grant| grant.effects().iter());
        let denied: Effects = wanted.filter(|&effect| self.budget.denied().contains(effect)).collect();
        let undeny =
            if denied.is_empty() { String::new() } else { format!("take {denied} out of `--deny`, and ") };
        if let Some((name, file)) = &self.named_in {
            let texts: Vec<_> =
                grants.iter().map(|grant| format!("{:?}", as_seen_from(file, grant).to_string())).collect();
            let file = quoted(&file.to_string_lossy());
            return format!("{undeny}add {} to `allow` of `[budgets.{name}]` in {file}", texts.join(", "));
        }
        let mut all: Vec<_> = self.budget.texts().map(str::to_owned).collect();
        all.extend(
            grants.iter().map(Grant::to_string).filter(|new| self.budget.texts().all(|own| own != new)),
        );
        let flag = format!("--allow {}", shell_word(&all.join(",")));
        if denied.is_empty() { flag } else { format!("{undeny}pass {flag}") }
    }
}

/// The paths in a file of settings start at that file's folder, and a script's at the working directory.
fn as_seen_from(settings: &Path, grant: &Grant) -> Grant {
    let working_dir = env::current_dir().unwrap_or_default();
    let below =
        settings.parent().and_then(|folder| working_dir.strip_prefix(folder).ok()).unwrap_or(Path::new(""));
    let (mut moved, is_files) = (grant.clone(), matches!(grant, Grant::Files(_)));
    // Without a `/`, a program is sought on PATH and a secret is a variable.
    if let Some(scope) = moved.scope_mut().filter(|scope| is_files || scope.spelling.contains('/')) {
        *scope = GrantPath::of(&below.join(scope.path()).to_string_lossy());
    }
    moved
}
