//! The files that no broad grant reaches.

use std::env;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use globset::{GlobBuilder, GlobSet};

use super::resolve::scope;

/// In lower case, and matched wherever they are. A name that ends in `/` is a folder, with all in it.
const CREDENTIALS: &str = "
    .env *.env .envrc *.pem *.key *.p12 *.pfx *.tfstate *.tfstate.backup credentials.json .credentials.json
    .npmrc .pypirc .netrc _netrc .pgpass .git-credentials .config/git/credentials
    id_rsa id_dsa id_ecdsa id_ecdsa_sk id_ed25519 id_ed25519_sk id_xmss
    ssh_host_rsa_key ssh_host_dsa_key ssh_host_ecdsa_key ssh_host_ed25519_key
    .aws/ .ssh/ .gnupg/ .azure/ .config/gcloud/ .docker/config.json .kube/config
    .config/gh/hosts.yml .cargo/credentials .cargo/credentials.toml
    .claude.json .codex/auth.json .gemini/oauth_creds.json .config/github-copilot/ .config/cursor/auth.json
    .local/share/opencode/auth.json sabline/secrets/identity.txt
";

/// `.env.production` holds credentials, and `.env.example` only shows their names.
const SAMPLE_ENDINGS: [&str; 4] = [".example", ".sample", ".template", ".list"];

/// Writing one of these would run code later, or widen a later run.
const LAUNCHERS: &str = "
    .git/ .gitconfig .config/git/ .githooks/ .husky/ .pre-commit-config.yaml .github/workflows/
    sabline.toml sabline.capabilities .cargo/config .cargo/config.toml
    .claude/ .cursor/ .codex/ .gemini/ .vscode/ .mcp.json
    .profile .bashrc .bash_profile .bash_login .bash_logout .bash_aliases .zshenv .zprofile .zshrc .zlogin .zlogout
    .kshrc .cshrc .tcshrc .config/fish/ .config/powershell/ .config/autostart/ .config/systemd/ library/launchagents/
    etc/profile etc/profile.d/ etc/bash.bashrc etc/zsh/ etc/environment etc/crontab etc/cron.d/ etc/ld.so.preload
";

pub const CACHE_NAME: &str = "sabline/machine-code";

struct Names {
    patterns: GlobSet,
    /// For each pattern.
    is_folder: Vec<bool>,
}

static CREDENTIAL_NAMES: LazyLock<Names> = LazyLock::new(|| Names::new(CREDENTIALS));
static LAUNCHER_NAMES: LazyLock<Names> = LazyLock::new(|| Names::new(LAUNCHERS));

impl Names {
    /// These shapes of glob are all served by hash tables, so no regex is compiled at start-up.
    fn new(list: &str) -> Names {
        let glob = |name: &str| {
            GlobBuilder::new(&format!("**/{}", name.trim_end_matches('/')))
                .build()
                .expect("the list holds valid globs")
        };
        Names {
            patterns: GlobSet::new(list.split_whitespace().map(glob)).expect("the list holds valid globs"),
            is_folder: list.split_whitespace().map(|name| name.ends_with('/')).collect(),
        }
    }

    fn has(&self, folded: &Path) -> bool {
        self.patterns.is_match(folded) || folded.parent().is_some_and(|parent| self.has_folder(parent))
    }

    fn has_folder(&self, folded: &Path) -> bool {
        folded
            .ancestors()
            .any(|folder| self.patterns.matches(folder).into_iter().any(|index| self.is_folder[index]))
    }
}

/// As a file system that ignores case compares it.
pub fn fold(path: &Path) -> PathBuf {
    let text = path.to_string_lossy();
    if text.is_ascii() { text.to_ascii_lowercase() } else { text.to_uppercase().to_lowercase() }.into()
}

pub fn is_credential(path: &Path) -> bool {
    let folded = fold(path);
    let name = folded.file_name().and_then(|name| name.to_str()).unwrap_or_default();
    name.starts_with(".env.") && !SAMPLE_ENDINGS.iter().any(|ending| name.ends_with(ending))
        || CREDENTIAL_NAMES.has(&folded)
}

/// Whether it is a folder of credentials, or lies in one.
pub fn is_among_credentials(folder: &Path) -> bool {
    CREDENTIAL_NAMES.has_folder(&fold(folder))
}

pub fn is_launcher(path: &Path) -> bool {
    static OWN_BINARY: LazyLock<Option<PathBuf>> = LazyLock::new(|| Some(fold(&env::current_exe().ok()?)));
    let folded = fold(path);
    LAUNCHER_NAMES.has(&folded)
        || Some(&folded) == OWN_BINARY.as_ref()
        || folded.parent().is_some_and(is_on_path)
}

pub fn has_launcher_name(path: &Path) -> bool {
    LAUNCHER_NAMES.has(&fold(path))
}

/// Whether it is a folder whose files would run, or lies in one.
pub fn is_among_launchers(folder: &Path) -> bool {
    let folded = fold(folder);
    LAUNCHER_NAMES.has_folder(&folded) || is_on_path(&folded)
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
    paths
        .filter_map(|path| scope(&path).ok())
        .flat_map(|scope| [fold(&scope.written), fold(&scope.resolved)])
        .collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn credentials_are_known_in_any_case_and_any_folder() {
        let credentials = ".env a/.ENV a/.env.local prod.env .envrc tls/server.PEM a.key a.p12 terraform.tfstate id_ed25519 \
            a/.ssh a/.ssh/config a/.aws/sso/cache/x .config/gcloud/x .config/gh/hosts.yml .docker/config.json .ſsh/config";
        for path in credentials.split_whitespace() {
            assert!(is_credential(&Path::new("/p").join(path)), "{path}");
        }
        let others = ".env.example .env.local.sample .env.list .env/bin/python environment a.key/notes.txt keys.txt \
            id_rsa.pub ssh/config config.json .config/gh/config.yml";
        for path in others.split_whitespace() {
            assert!(!is_credential(&Path::new("/p").join(path)), "{path}");
        }
    }
}
