//! Classifies the files that no broad grant reaches.
//!
//! Some are protected for where they are: Sabline's store and cache, and the folders on PATH. Those go by this
//! process's own environment and not by a run's, since they are about what the operator runs later.

use std::env;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

pub use super::credentials::{is_among_credentials, is_credential};
use super::names::Names;
pub use super::names::fold;
use crate::environment::Environment;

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

pub fn is_startup_file(path: &Path) -> bool {
    static OWN_BINARY: LazyLock<Option<PathBuf>> = LazyLock::new(|| Some(fold(&own_binary()?)));
    let folded = fold(path);
    STARTUP_NAMES.has(&folded)
        || Some(&folded) == OWN_BINARY.as_ref()
        || folded.parent().is_some_and(is_on_path)
}

/// The program that is running. Linux tells it through `/proc`, which a container may lack.
pub fn own_binary() -> Option<PathBuf> {
    let as_started = || {
        Some(
            Environment::of_process().find_program(env::args_os().next()?.to_str()?, Path::new(""))?.resolved,
        )
    };
    env::current_exe().ok().or_else(as_started)
}

pub fn has_startup_name(path: &Path) -> bool {
    STARTUP_NAMES.has(&fold(path))
}

/// Whether it is a folder whose files would run, or lies in one.
pub fn is_among_startup_files(folder: &Path) -> bool {
    let folded = fold(folder);
    STARTUP_NAMES.has_folder(&folded) || is_on_path(&folded)
}

static PATH_FOLDERS: LazyLock<Vec<PathBuf>> =
    LazyLock::new(|| both_spellings(env::split_paths(&env::var_os("PATH").unwrap_or_default())));

fn is_on_path(folded: &Path) -> bool {
    PATH_FOLDERS.iter().any(|folder| folder == folded)
}

/// The kernel's own trees, and Sabline's store and cache wherever this run or one with other
/// settings would keep them.
static FORBIDDEN_TREES: LazyLock<Vec<PathBuf>> = LazyLock::new(|| {
    let usual = env::home_dir()
        .into_iter()
        .flat_map(|home| [home.join(".config/sabline"), home.join(".cache/sabline")]);
    let own = usual.chain(sabline_secrets::config_dir());
    ["/proc", "/sys", "/dev"].map(PathBuf::from).into_iter().chain(both_spellings(own)).collect()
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

/// Places that are protected for where they are, and so even while nothing is there.
pub fn fixed_places<'a>() -> impl Iterator<Item = &'a PathBuf> {
    FORBIDDEN_TREES.iter().chain(PATH_FOLDERS.iter())
}

fn both_spellings(paths: impl Iterator<Item = PathBuf>) -> Vec<PathBuf> {
    let environment = Environment::of_process();
    paths
        .filter_map(|path| environment.scope(&path).ok())
        .flat_map(|scope| [fold(&scope.written), fold(&scope.resolved)])
        .collect()
}
