//! Runs commands in a temporary project with its own home, and checks their output.

mod server;
mod terminal;

use std::io::Write;
use std::os::unix::fs::PermissionsExt;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Output, Stdio};
use std::sync::atomic::AtomicBool;
use std::sync::{Arc, Once};
use std::{env, fs, thread};

use signal_hook::consts::{SIGHUP, SIGINT, SIGQUIT};
use tempfile::TempDir;

pub use self::server::{Reply, Request, Server};
pub use self::terminal::Terminal;

pub const SABLINE: &str = env!("CARGO_BIN_EXE_sabline");

/// Git, with an author.
pub const GIT: &str = "git -c user.name=t -c user.email=t@example.com";

pub fn repository(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(path)
}

/// Waits for something that another process will bring about.
#[track_caller]
pub fn eventually(holds: impl Fn() -> bool) {
    let mut tries = (0..3000).inspect(|_| thread::sleep(std::time::Duration::from_millis(10)));
    assert!(tries.any(|_| holds()), "it never came to pass");
}

/// The names of the live processes that work in the sandbox's folder.
pub fn processes_in(sandbox: &Sandbox) -> Vec<String> {
    let processes = fs::read_dir("/proc").unwrap().flatten().map(|entry| entry.path());
    let ours = processes
        .filter(|process| fs::read_link(process.join("cwd")).is_ok_and(|folder| folder == sandbox.path("")));
    ours.filter_map(|process| Some(fs::read_to_string(process.join("comm")).ok()?.trim_end().to_owned()))
        .collect()
}

/// Under `cargo test &` or `nohup`, commands would inherit an ignored signal. They do not inherit a handler.
fn catch_ignored_signals() {
    static CAUGHT: Once = Once::new();
    CAUGHT.call_once(|| {
        for signal in
            [SIGHUP, SIGINT, SIGQUIT].into_iter().filter(|&signal| sabline_secrets::is_ignored(signal))
        {
            signal_hook::flag::register(signal, Arc::new(AtomicBool::new(false))).unwrap();
        }
    });
}

pub struct Sandbox {
    root: TempDir,
    /// From the root.
    working_dir: String,
    variables: Vec<(String, String)>,
}

impl Sandbox {
    pub fn new() -> Sandbox {
        catch_ignored_signals();
        let root = tempfile::tempdir_in(env::temp_dir().canonicalize().unwrap()).unwrap();
        let sandbox = Sandbox { root, working_dir: "project".to_owned(), variables: Vec::new() };
        for folder in ["home", "project"] {
            fs::create_dir(sandbox.root.path().join(folder)).unwrap();
        }
        sandbox
    }

    /// `folder` is beside the first project, or beneath it as in `project/api`.
    pub fn enter(&mut self, folder: &str) -> &mut Sandbox {
        fs::create_dir_all(self.root.path().join(folder)).unwrap();
        self.working_dir = folder.to_owned();
        self
    }

    pub fn set(&mut self, name: &str, value: &str) -> &mut Sandbox {
        self.variables.push((name.to_owned(), value.to_owned()));
        self
    }

    /// For the tests that `cargo test -- --include-ignored` runs.
    pub fn with_z3() -> Sandbox {
        let mut sandbox = Sandbox::new();
        sandbox.set("SABLINE_Z3", &env::var("SABLINE_Z3").unwrap_or("z3".to_owned()));
        sandbox
    }

    /// From the working directory, or from the home if it starts with `~/`.
    pub fn path(&self, path: &str) -> PathBuf {
        path.strip_prefix("~/").map_or_else(
            || self.root.path().join(&self.working_dir).join(path),
            |rest| self.root.path().join("home").join(rest),
        )
    }

    pub fn write(&self, path: &str, contents: impl AsRef<[u8]>) -> &Sandbox {
        fs::create_dir_all(self.path(path).parent().unwrap()).unwrap();
        fs::write(self.path(path), contents).unwrap();
        self
    }

    pub fn read(&self, path: &str) -> String {
        fs::read_to_string(self.path(path)).unwrap()
    }

    pub fn bytes(&self, path: &str) -> Vec<u8> {
        fs::read(self.path(path)).unwrap()
    }

    pub fn mode(&self, path: &str) -> u32 {
        fs::metadata(self.path(path)).unwrap().permissions().mode() & 0o7777
    }

    pub fn json(&self, path: &str) -> serde_json::Value {
        serde_json::from_str(&self.read(path)).unwrap()
    }

    pub fn link(&self, path: &str, target: &str) -> &Sandbox {
        std::os::unix::fs::symlink(target, self.path(path)).unwrap();
        self
    }

    pub fn with_example(self, name: &str) -> Sandbox {
        self.write(name, fs::read(repository("examples").join(name)).unwrap());
        self
    }

    /// With nothing of the caller's environment but its PATH, to which `sabline` is added.
    pub fn command(&self, program: &str, args: &[&str]) -> Command {
        let path =
            format!("{}:{}", Path::new(SABLINE).parent().unwrap().display(), env::var("PATH").unwrap());
        let mut command = Command::new(program);
        command
            .args(args)
            .current_dir(self.path(""))
            .env_clear()
            .env("PATH", path)
            .env("HOME", self.path("~/"))
            .env("SABLINE_Z3", "no-z3-unless-a-test-asks")
            .envs(self.variables.clone());
        command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::piped());
        command
    }

    pub fn run(&self, args: &[&str]) -> Ran {
        self.command(SABLINE, args).output().unwrap().into()
    }

    pub fn run_with_input(&self, args: &[&str], input: impl AsRef<[u8]> + Sync) -> Ran {
        let mut child = self.command(SABLINE, args).stdin(Stdio::piped()).spawn().unwrap();
        let mut stdin = child.stdin.take().unwrap();
        let input = &input;
        thread::scope(|scope| {
            scope.spawn(move || stdin.write_all(input.as_ref()));
            child.wait_with_output().unwrap().into()
        })
    }

    /// Writes an env file, and imports it.
    #[track_caller]
    pub fn import(&self, path: &str, dotenv: impl AsRef<[u8]>) -> &Sandbox {
        self.write(path, dotenv).run(&["env", "import", path]).exits(0);
        self
    }

    /// A shell script under `sabline env run`.
    pub fn env_run(&self, script: &str) -> Ran {
        self.run(&["env", "run", "--", "sh", "-c", script])
    }

    pub fn script(&self, statements: &str, allow: &str) -> Ran {
        self.run(&["-e", statements, "--allow", allow])
    }

    /// As a user to whom modes matter, which they do not to root. The binary is copied to where that user can reach it.
    pub fn script_unprivileged(&self, statements: &str, allow: &str) -> Ran {
        const NOBODY: u32 = 65534;
        if !rustix::process::geteuid().is_root() {
            return self.script(statements, allow);
        }
        self.shell(&format!("cp '{SABLINE}' ~/sabline && chmod 755 ~/.. && chown {NOBODY} ~")).exits(0);
        let mut command =
            self.command(self.path("~/sabline").to_str().unwrap(), &["-e", statements, "--allow", allow]);
        command.uid(NOBODY).gid(NOBODY).output().unwrap().into()
    }

    pub fn shell(&self, script: &str) -> Ran {
        self.command("sh", &["-c", script]).output().unwrap().into()
    }
}

#[derive(Debug)]
pub struct Ran {
    /// `None` if a signal ended it.
    pub status: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

impl From<Output> for Ran {
    fn from(output: Output) -> Ran {
        let [stdout, stderr] =
            [output.stdout, output.stderr].map(|bytes| String::from_utf8_lossy(&bytes).into_owned());
        assert!(!stderr.contains("panicked"), "{stderr}");
        Ran { status: output.status.code(), stdout, stderr }
    }
}

impl Ran {
    #[track_caller]
    pub fn exits(&self, status: i32) -> &Ran {
        assert_eq!(self.status, Some(status), "{self:#?}");
        self
    }

    /// It succeeded, and printed exactly this.
    #[track_caller]
    pub fn prints(&self, stdout: &str) -> &Ran {
        assert_eq!(self.exits(0).stdout, stdout, "{}", self.stderr);
        self
    }

    #[track_caller]
    pub fn stops_with(&self, code: &str) -> &Ran {
        self.exits(1).says(&format!("[{code}]"))
    }

    /// On either stream.
    #[track_caller]
    pub fn says(&self, part: &str) -> &Ran {
        assert!(self.stdout.contains(part) || self.stderr.contains(part), "no `{part}` in {self:#?}");
        self
    }

    #[track_caller]
    pub fn hides(&self, part: &str) -> &Ran {
        assert!(!self.stdout.contains(part) && !self.stderr.contains(part), "`{part}` in {self:#?}");
        self
    }

    #[track_caller]
    pub fn json(&self) -> serde_json::Value {
        serde_json::from_str(if self.stdout.is_empty() { &self.stderr } else { &self.stdout })
            .unwrap_or_else(|_| panic!("no JSON in {self:#?}"))
    }
}
