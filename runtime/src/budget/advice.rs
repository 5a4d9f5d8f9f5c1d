//! Which grants to suggest for a program, and how to tell an operator to add one.

use std::collections::HashSet;
use std::env;
use std::path::Path;

use sabline_abi::audit::Audit;
use sabline_abi::grant_text::{escape, secret_file, shell_word};
use sabline_abi::{Effect, Effects};

use super::{Budget, Claims};
use crate::paths::credentials::holds_credential;
use crate::paths::{find_program, protected, scope};
use crate::stop::quoted;

/// What a program needs in order to run, going by its audit and by this machine.
#[derive(Clone, Debug, Default)]
pub struct Advice {
    /// The narrowest that let it do all that it can reach.
    pub grants: Vec<String>,
    /// What its text does not show, or what no grant allows.
    pub notes: Vec<String>,
    /// The credential files that it reads plainly, which it cannot do under any grant.
    pub(crate) plain_reads: Vec<String>,
}

impl Advice {
    /// Relative paths are taken from the working directory.
    pub fn of(audit: &Audit) -> Advice {
        let (mut advice, mut audit) = (Advice::default(), audit.clone());
        advice.files(&mut audit);
        advice.secrets(&mut audit);
        let own: HashSet<_> = audit.every_grant().into_iter().collect();
        advice.children(&mut audit);
        if audit.reached.contains(&Effect::Tool) {
            advice.note("it calls tools, so a host must start it with `--tools MANIFEST`");
        }
        advice.grants = Claims::new(&audit.every_grant()).reduced();
        advice.grants.sort_by_key(|grant| (grant != "io", !own.contains(grant)));
        advice
    }

    fn note(&mut self, note: impl Into<String>) {
        self.notes.push(note.into());
    }

    fn files(&mut self, audit: &mut Audit) {
        let is = |test: fn(&Path) -> bool, path: &str| {
            test(Path::new(path)) || scope(Path::new(path)).is_ok_and(|scope| test(&scope.resolved))
        };
        for path in
            audit.reads.named.union(&audit.writes.named).filter(|path| is(protected::is_forbidden, path))
        {
            self.note(format!(
                "no grant reaches {}; a script has `env`, `read_stdin` and `print`",
                quoted(path)
            ));
        }
        let is_credential = |path: &String| is(protected::is_credential, path) || is(holds_credential, path);
        self.plain_reads = audit.contents.iter().filter(|path| is_credential(path)).cloned().collect();
        for path in self.plain_reads.clone() {
            self.note(format!(
                "no grant allows its plain read of {}, which holds credentials. These grants are for \
                 `declassify(try read_file_secret(path), \"why\")` in its place",
                quoted(&path)
            ));
            audit.reads.named.remove(&path);
            audit.revealed.named.insert(secret_file(&path));
            audit.reached.insert(Effect::Declassify);
            audit.secret_reads.named.insert(path);
        }
        // A grant follows its links, so only the folder's grant reaches a link itself.
        for link in audit.entries.iter().filter(|path| Path::new(path).is_symlink()) {
            for paths in [&mut audit.reads.named, &mut audit.writes.named]
                .into_iter()
                .filter(|paths| paths.contains(link))
            {
                paths.insert(folder_of(link).to_owned());
            }
        }
        // `fs:secret:` would refuse the plain read of an ordinary file that is also read as a secret.
        let reads = &audit.reads.named;
        audit.secret_reads.named.retain(|path| is_credential(path) || !reads.contains(path));
        if audit.secret_reads.any {
            self.note("it computes the path of a secret file: add `fs:secret:PATH` for each");
        }
    }

    fn children(&mut self, audit: &mut Audit) {
        let programs = &mut audit.programs;
        let missing: Vec<_> =
            programs.named.extract_if(.., |name| find_program(name, Path::new("")).is_none()).collect();
        if let ([name], true) = (&missing[..], programs.is_empty())
            && !name.contains(' ')
        {
            self.note(format!("{} is not a program on this machine's PATH", quoted(name)));
            programs.named.insert(name.clone());
        } else if !missing.is_empty() {
            programs.any = true;
        }
        if programs.any || programs.named.iter().any(|name| name != "git") {
            self.note("a program that it starts reaches only the files that are granted: add `fs:read:PATH` and `fs:write:FOLDER` for those that it needs");
        }
        if programs.named.contains("git") {
            self.note(
                "git can read its repository and not change it, so a command such as `git commit` fails",
            );
            audit.reads.named.insert(repository());
        }
        for database in &audit.databases.named {
            let folder = folder_of(database);
            if Path::new(folder)
                .read_dir()
                .into_iter()
                .flatten()
                .flatten()
                .any(|entry| is_protected(&entry.path()))
            {
                self.note(format!("Python cannot write in {}, which holds protected files: give the database a folder of its own", quoted(folder)));
            }
            audit.reads.named.insert(folder.to_owned());
            audit.writes.named.insert(folder.to_owned());
        }
        if audit.databases.any {
            self.note("it computes a database's path: add `fs:read:FOLDER` and `fs:write:FOLDER` for the folder that holds it");
        }
        if audit.modules.any
            || audit.modules.named.iter().any(|module| module != "sqlite3")
            || !audit.modules.is_empty() && audit.databases.is_empty()
        {
            self.note("Python reaches only the files that are granted, and a module may be built on another, as `os` is on `posix`: add `fs:read:PATH`, `fs:write:FOLDER` and `ffi:MODULE` for those that it needs");
        }
        audit.reached.extend((!audit.reads.is_empty()).then_some(Effect::Fs));
    }

    fn secrets(&mut self, audit: &mut Audit) {
        let known: Vec<_> = audit
            .credentials
            .iter()
            .filter(|sent| sent.host.is_some())
            .map(|sent| sent.secret.clone())
            .collect();
        for sent in audit.credentials.iter().filter(|sent| sent.secret.is_none() || sent.host.is_none()) {
            let what = if sent.host.is_none() { "the host that gets a key" } else { "which key it sends" };
            self.note(format!("it computes {what}: fill in `{}` for each that is meant", sent.grant()));
        }
        audit.credentials.retain(|sent| sent.host.is_some() || !known.contains(&sent.secret));
        if audit.variables.any {
            self.note("it computes a variable's name: `env_has`, `env_required` and the store need `env:NAME` for each");
        }
    }
}

pub(crate) fn folder_of(path: &str) -> &str {
    Path::new(path).parent().and_then(Path::to_str).filter(|folder| !folder.is_empty()).unwrap_or(".")
}

fn is_protected(path: &Path) -> bool {
    protected::is_launcher(path) || path.is_file() && protected::is_credential(path)
}

/// The folder that git looks for its repository in, from the working directory.
fn repository() -> String {
    let working_dir = env::current_dir().unwrap_or_default();
    match working_dir.ancestors().position(|folder| folder.join(".git").exists()) {
        Some(depth @ 1..) => vec![".."; depth].join("/"),
        _ => ".".to_owned(),
    }
}

impl Budget {
    /// How to grant all of this and some more, which are given as for `--allow`.
    pub(crate) fn widened(&self, more: &str) -> String {
        let wanted = Budget::of_claims(more).map_or(Effects::NONE, |more| more.effects());
        let denied: Effects = wanted.iter().filter(|&effect| self.denied.contains(effect)).collect();
        let undeny =
            if denied.is_empty() { String::new() } else { format!("take {denied} out of `--deny`, and ") };
        let Some((name, file)) = &self.named_in else {
            let own = self.items.iter().map(|item| item.text.as_str());
            let all: Vec<_> = own
                .clone()
                .chain(more.split(',').filter(|&grant| own.clone().all(|own| own != grant)))
                .collect();
            let flag = format!("--allow {}", shell_word(&all.join(",")));
            return if denied.is_empty() { flag } else { format!("{undeny}pass {flag}") };
        };
        // The file's paths start at its own folder.
        let working_dir = env::current_dir().unwrap_or_default();
        let below =
            file.parent().and_then(|folder| working_dir.strip_prefix(folder).ok()).unwrap_or(Path::new(""));
        let grants: Vec<_> = more.split(',').map(|grant| format!("{:?}", moved(grant, below))).collect();
        format!(
            "{undeny}add {} to `allow` of `[budgets.{name}]` in {}",
            grants.join(", "),
            quoted(&file.to_string_lossy())
        )
    }
}

/// The grant, with `folder` before its path if it has a relative one.
fn moved(grant: &str, folder: &Path) -> String {
    let has_path = |(kind, rest): &(&str, &str)| kind.starts_with("fs:") || rest.contains('/');
    let parts = ["fs:read:", "fs:write:", "fs:secret:", "declassify:", "secret:", "proc:"]
        .into_iter()
        .find_map(|kind| Some((kind, grant.strip_prefix(kind)?)));
    match parts.filter(has_path) {
        Some((kind, path)) => {
            format!("{kind}{}", Path::new(&escape(&folder.to_string_lossy())).join(path).display())
        }
        None => grant.to_owned(),
    }
}
