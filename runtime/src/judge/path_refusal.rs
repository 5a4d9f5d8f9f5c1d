//! Writes the message for a refused file operation.

use std::path::Path;

use sabline_abi::grant::Access;
use sabline_abi::{Code, Fix, Grant, Problem, Remedy, grant_text};

use super::paths::Intent;
use crate::budget::{Budget, folder_of};
use sabline_abi::quoted;

/// A path that is being refused.
pub struct RefusedPath<'a> {
    pub budget: &'a Budget,
    pub written: &'a str,
    pub resolved: &'a Path,
}

impl RefusedPath<'_> {
    fn both(&self) -> String {
        both_names(self.written, self.resolved)
    }

    fn grant(&self, intent: Intent) -> Grant {
        // A grant follows its links, so one that names a link would not reach the link itself.
        let is_link = matches!(intent, Intent::RenameOrRemove | Intent::IsLink) && self.resolved.is_symlink();
        let path = if is_link { folder_of(self.written) } else { self.written };
        let access = match intent {
            Intent::ReadSecret => Access::Secret,
            _ if intent.writes() => Access::Write,
            _ => Access::Read,
        };
        Grant::file(access, path)
    }

    pub fn forbidden(&self) -> Problem {
        let problem = Problem::new(Code::PathDenied, format!("{} is outside every grant", self.both()));
        problem.fix(
            "/proc, /sys, /dev and Sabline's own files are never reached; use `env`, `read_stdin` or `print`",
        )
    }

    pub fn plain_read(&self) -> Problem {
        let message = format!("{} holds credentials, and no grant allows a plain read of it", self.both());
        Problem { fixes: ways_to_read_credential(self.written), ..Problem::new(Code::Credential, message) }
    }

    pub fn unnamed(&self, why: &str, intent: Intent) -> Problem {
        Problem::new(Code::Credential, format!("{} {why}, so it needs a grant that names it", self.both()))
            .maybe_fix(Remedy::risky_grant(self.grant(intent)))
    }

    pub fn outside(&self, intent: Intent) -> Problem {
        let action = if intent.writes() { "write" } else { "read" };
        let message =
            format!("{} is outside what this run may {action} (it allows {})", self.both(), self.budget);
        let problem = Problem::new(Code::PathDenied, message).maybe_fix(Remedy::grant(self.grant(intent)));
        let mut scopes = self.budget.grants().flat_map(|grant| grant.files()).filter_map(|files| files.scope);
        match scopes.any(|scope| {
            scope.written.iter().any(|name| name == "~" || name.as_encoded_bytes().contains(&b'*'))
        }) {
            true => problem.fix("a grant expands neither `~` nor `*`: use `$HOME`, or name the folder"),
            false => problem,
        }
    }
}

/// What to do about a plain read of a credential, which no grant allows.
pub fn ways_to_read_credential(path: &str) -> Vec<Fix> {
    let advice = format!(
        "read {} with `declassify(try read_file_secret(path), \"why\")`, which `uses declassify`, and grant",
        quoted(path)
    );
    let grants = vec![Grant::file(Access::Secret, path), Grant::declassify(&grant_text::secret_file(path))];
    let mut ways = Vec::from_iter(Remedy::grants(&advice, grants).map(Fix::from));
    if path.contains(".env") {
        ways.push("or, after `sabline env import`, read one variable with `env_required(\"NAME\")`, under `env:NAME`".into());
    }
    ways
}

pub fn both_names(written: &str, resolved: &Path) -> String {
    if Path::new(written) == resolved {
        return quoted(written);
    }
    format!("{} (which is {})", quoted(written), quoted(&resolved.to_string_lossy()))
}
