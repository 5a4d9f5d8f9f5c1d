//! Chooses which grants to suggest for a program.

use std::collections::HashSet;
use std::path::Path;

use sabline_abi::audit::Audit;
use sabline_abi::grant_text::secret_file;
use sabline_abi::{Effect, Fix, Grant, Remedy, quoted};

use super::{Budget, Claims, parse};
use crate::environment::Environment;
use crate::paths::credentials::holds_credential;
use crate::paths::protected::{self, StartupFiles};

/// What a program needs in order to run, going by its audit and by this machine.
#[derive(Clone, Debug, Default)]
pub struct Advice {
    /// The narrowest that let it do all that it can reach.
    pub grants: Vec<Grant>,
    /// What its text does not show, or what no grant allows.
    pub notes: Vec<Fix>,
    /// The credential files that it reads plainly, which it cannot do under any grant.
    pub(crate) plain_reads: Vec<String>,
}

impl Advice {
    /// For a run in this environment.
    pub fn of(audit: &Audit, environment: &Environment) -> Advice {
        let (mut advice, mut audit) = (Advice::default(), audit.clone());
        advice.files(&mut audit, environment);
        advice.secrets(&mut audit);
        let own: HashSet<_> = audit.every_grant().iter().map(Grant::to_string).collect();
        advice.children(&mut audit, environment);
        if audit.reached.contains(&Effect::Tool) {
            advice.note(Remedy::OfferTools);
        }
        advice.grants = Claims::new(audit.every_grant()).reduced();
        advice.grants.retain(Grant::can_be_written);
        advice
            .grants
            .sort_by_cached_key(|grant| (!grant.is_whole(Effect::Io), !own.contains(&grant.to_string())));
        advice
    }

    /// Its grants, resolved. One that names nothing on this machine stays as it is.
    pub fn budget(&self, environment: &Environment) -> Budget {
        let mut grants = self.grants.clone();
        for grant in &mut grants {
            let _ = parse::resolve(grant, environment, Path::new(""));
        }
        Budget::of_grants(grants)
    }

    fn note(&mut self, note: impl Into<Fix>) {
        self.notes.push(note.into());
    }

    fn files(&mut self, audit: &mut Audit, environment: &Environment) {
        let is = |test: fn(&Path) -> bool, path: &str| {
            test(Path::new(path))
                || environment.scope(Path::new(path)).is_ok_and(|scope| test(&scope.resolved))
        };
        for path in
            audit.reads.named.union(&audit.writes.named).filter(|path| is(protected::is_forbidden, path))
        {
            self.note(format!(
                "no grant reaches {}; a script has `env`, `read_stdin` and `print`",
                quoted(path)
            ));
        }
        let is_credential = |path: &String| {
            is(protected::is_credential, path)
                || holds_credential(&environment.path(path))
                || environment.scope(Path::new(path)).is_ok_and(|scope| holds_credential(&scope.resolved))
        };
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
        for link in audit.entries.iter().filter(|path| environment.path(path).is_symlink()) {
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

    fn children(&mut self, audit: &mut Audit, environment: &Environment) {
        let programs = &mut audit.programs;
        let missing: Vec<_> = programs
            .named
            .extract_if(.., |name| environment.find_program(name, Path::new("")).is_none())
            .collect();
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
            audit.reads.named.insert(repository(environment));
        }
        for database in &audit.databases.named {
            let (folder, startup) = (folder_of(database), environment.startup_files());
            if environment
                .path(folder)
                .read_dir()
                .into_iter()
                .flatten()
                .flatten()
                .any(|entry| is_protected(&entry.path(), &startup))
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

fn is_protected(path: &Path, startup: &StartupFiles) -> bool {
    startup.has(path) || path.is_file() && protected::is_credential(path)
}

/// The folder that git looks for its repository in, from the working directory.
fn repository(environment: &Environment) -> String {
    let working_dir = environment.path("");
    match working_dir.ancestors().position(|folder| folder.join(".git").exists()) {
        Some(depth @ 1..) => vec![".."; depth].join("/"),
        _ => ".".to_owned(),
    }
}
