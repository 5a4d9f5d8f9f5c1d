//! What git knows of a file.

use std::process::{Command, Stdio};

use super::Project;

impl Project {
    /// Whether git holds, or ever held, a version of the file that sets a value.
    pub(crate) fn has_tracked_plaintext(&self, file: &str) -> bool {
        const ASSIGNMENT: &str = "^[^#]*=";
        self.git_finds(
            &["log", "--all", "--reflog", "-1", "--format=%h", "--text", "--no-textconv", "-G", ASSIGNMENT],
            file,
        ) || self.git_finds(&["grep", "--cached", "-l", ASSIGNMENT], file)
    }

    /// Whether `git add` would take the file.
    pub(crate) fn would_commit(&self, file: &str) -> bool {
        self.git_finds(&["ls-files", "--cached", "--others", "--exclude-standard"], file)
    }

    fn git_finds(&self, args: &[&str], file: &str) -> bool {
        let mut git = Command::new("git");
        git.args(["--literal-pathspecs", "-c", "core.fsmonitor=false"])
            .args(args)
            .args(["--", file])
            .current_dir(&self.checkout)
            .stdin(Stdio::null());
        self.checkout.join(".git").exists() && git.output().is_ok_and(|output| !output.stdout.is_empty())
    }
}
