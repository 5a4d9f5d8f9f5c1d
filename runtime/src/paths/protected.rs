//! Classifies the files that no broad grant reaches.
//!
//! Some are protected for where they are: Sabline's store and cache, and the folders on PATH. Those go by this
//! process's own environment, since they are about what the operator runs later. A run adds the folders on its own PATH.

use std::env;
use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

pub use super::credentials::{is_among_credentials, is_credential};
use super::names::Names;
pub use super::names::fold;
use super::resolve;

/// Writing one of these would run code later, or widen a later run.
const STARTUP_FILES: &str = "
    .git/ .gitconfig .config/git/ .githooks/ .husky/ .pre-commit-config.yaml .github/workflows/
    sabline.toml sabline.capabilities .cargo/config .cargo/config.toml
    .claude/ .cursor/ .codex/ .gemini/ .vscode/ .mcp.json
    .profile .bashrc .bash_profile .bash_login .bash_logout .bash_aliases .zshenv .zprofile .zshrc .zlogin .zlogout
    .kshrc .cshrc .tcshrc .config/fish/ .config/powershell/ .config/autostart/ .config/systemd/ library/launchagents/
    etc/profile etc/profile.d/ etc/bash.bashrc etc/zsh/ etc/environment etc/crontab etc/cron.d/ etc/ld.so.preload
";

pub const CACHE_NAME: &str = "sabline/machine-code";

static STARTUP_NAMES: LazyLock<Names> = LazyLock::new(|| Names::new(STARTUP_FILES));

static PATH_FOLDERS: LazyLock<Vec<PathBuf>> =
    LazyLock::new(|| path_folders(&process_dir(), &env::var_os("PATH").unwrap_or_default()));

/// Knows the files that would run code later, or widen a later run. The default goes by this process's PATH alone.
#[derive(Default)]
pub struct StartupFiles {
    run_path_folders: Vec<PathBuf>,
}

impl StartupFiles {
    /// For a run that seeks its programs on `search_path`.
    pub fn for_run(working_dir: &Path, search_path: Option<&OsStr>) -> StartupFiles {
        let folders = search_path.map(|search_path| path_folders(working_dir, search_path));
        StartupFiles { run_path_folders: folders.unwrap_or_default() }
    }

    pub fn has(&self, path: &Path) -> bool {
        static OWN_BINARY: LazyLock<Option<PathBuf>> = LazyLock::new(|| Some(fold(&own_binary()?)));
        let folded = fold(path);
        STARTUP_NAMES.has(&folded)
            || Some(&folded) == OWN_BINARY.as_ref()
            || folded.parent().is_some_and(|folder| self.is_on_path(folder))
    }

    /// Whether it is a folder whose files would run, or lies in one.
    pub fn has_folder(&self, folder: &Path) -> bool {
        let folded = fold(folder);
        STARTUP_NAMES.has_folder(&folded) || self.is_on_path(&folded)
    }

    pub fn path_folders(&self) -> impl Iterator<Item = &PathBuf> {
        PATH_FOLDERS.iter().chain(&self.run_path_folders)
    }

    fn is_on_path(&self, folded: &Path) -> bool {
        self.path_folders().any(|folder| folder == folded)
    }
}

/// The program that is running. Linux tells it through `/proc`, which a container may lack.
pub fn own_binary() -> Option<PathBuf> {
    let as_started = || which::which(env::args_os().next()?).ok()?.canonicalize().ok();
    env::current_exe().ok().or_else(as_started)
}

pub fn has_startup_name(path: &Path) -> bool {
    STARTUP_NAMES.has(&fold(path))
}

/// The kernel's own trees, and Sabline's store and cache wherever this run or one with other
/// settings would keep them.
static FORBIDDEN_TREES: LazyLock<Vec<PathBuf>> = LazyLock::new(|| {
    let usual = env::home_dir()
        .into_iter()
        .flat_map(|home| [home.join(".config/sabline"), home.join(".cache/sabline")]);
    let own = usual.chain(sabline_secrets::config_dir());
    ["/proc", "/sys", "/dev"]
        .map(PathBuf::from)
        .into_iter()
        .chain(both_spellings(&process_dir(), own))
        .collect()
});

/// Outside every grant.
pub fn is_forbidden(path: &Path) -> bool {
    let folded = fold(path);
    // Another run's settings may put its cache anywhere, so that is known by its name too.
    if memchr::memmem::find(folded.as_os_str().as_encoded_bytes(), CACHE_NAME.as_bytes()).is_some() {
        return true;
    }
    let rests = FORBIDDEN_TREES.iter().filter_map(|tree| {
        folded.as_os_str().as_encoded_bytes().strip_prefix(tree.as_os_str().as_encoded_bytes())
    });
    rests.into_iter().any(|rest| matches!(rest, [] | [b'/', ..]))
}

pub fn forbidden_trees<'a>() -> impl Iterator<Item = &'a PathBuf> {
    FORBIDDEN_TREES.iter()
}

/// If it has been removed, absolute paths still resolve.
fn process_dir() -> PathBuf {
    env::current_dir().unwrap_or_default()
}

fn path_folders(working_dir: &Path, search_path: &OsStr) -> Vec<PathBuf> {
    let folders = env::split_paths(search_path).flat_map(|folder| {
        // The search for a program expands `~`, as some shells do.
        let expanded = folder.strip_prefix("~").ok().and_then(|rest| Some(env::home_dir()?.join(rest)));
        expanded.into_iter().chain([folder])
    });
    both_spellings(working_dir, folders)
}

fn both_spellings(working_dir: &Path, paths: impl Iterator<Item = PathBuf>) -> Vec<PathBuf> {
    paths
        .filter_map(|path| resolve(working_dir, &path).ok())
        .flat_map(|resolved| [fold(&resolved.aliases[0]), fold(&resolved.path)])
        .filter(|path| path.is_absolute())
        .collect()
}
