//! Which files hold credentials. Most are known by their names, and some by what is in them.

use std::fs::{self, OpenOptions};
use std::io::Read;
use std::os::unix::fs::OpenOptionsExt;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use encoding_rs::UTF_8;
use regex_automata::meta::Regex;
use regex_automata::util::syntax;
use rustix::fs::OFlags;

use super::names::{Names, fold};

/// Files that exist to hold credentials: keys, then those of frameworks, package managers, databases,
/// clouds and other services, and coding agents.
const ALWAYS: &str = "
    *.pem *.key *.p12 *.pfx *.p8 *.ppk *.jks *.keystore *.keytab *.kdbx .ssh/ .gnupg/ .password-store/
    id_rsa id_dsa id_ecdsa id_ecdsa_sk id_ed25519 id_ed25519_sk id_xmss .local/share/keyrings/ sops/age/keys.txt
    ssh_host_rsa_key ssh_host_dsa_key ssh_host_ecdsa_key ssh_host_ed25519_key etc/shadow sabline/secrets/identity.txt

    .env *.env .envrc .dev.vars .renviron .secrets/ .secrets.toml .secrets.yaml .secrets.yml .secrets.json
    .streamlit/secrets.toml config/secrets.yml config/prod.secret.exs .microsoft/usersecrets/ local.settings.json
    wp-config.php app/etc/env.php key.properties keystore.properties .kamal/secrets .htpasswd

    .npmrc .pypirc .netrc _netrc .authinfo .git-credentials .config/git/credentials .cargo/credentials
    .cargo/credentials.toml .gem/credentials share/gem/credentials pypoetry/auth.toml .composer/auth.json
    composer/auth.json .m2/settings.xml .m2/settings-security.xml .gradle/gradle.properties .ivy2/.credentials
    .sbt/.credentials .hex/hex.config .docker/config.json .dockercfg containers/auth.json helm/registry/config.json

    .pgpass .my.cnf .mylogin.cnf .dbt/profiles.yml .snowsql/config .snowflake/connections.toml .databrickscfg

    .aws/ .azure/ .config/gcloud/ .oci/ .aliyun/ .boto .s3cfg rclone.conf .kube/config kubeconfig *.kubeconfig
    credentials.json .credentials.json application_default_credentials.json service-account.json service_account.json
    serviceaccountkey.json *.tfstate terraform.tfvars .terraformrc terraform.rc credentials.tfrc.json
    .vault-token .vault_pass .vault_pass.txt .vault-password .ansible/galaxy_token .doppler/ .config/op/
    doctl/config.yaml hcloud/cli.toml .fly/config.yml .wrangler/config/ com.vercel.cli/auth.json netlify/config.json
    configstore/firebase-tools.json .config/stripe/config.toml .sentryclirc kaggle.json huggingface/token
    huggingface/stored_tokens .config/gh/hosts.yml glab-cli/config.yml .config/hub

    .claude.json .codex/auth.json .gemini/oauth_creds.json .config/github-copilot/ .config/cursor/auth.json
    .local/share/opencode/auth.json
";

/// Settings that scripts have good reason to read, and in which people sometimes put a credential.
const SOMETIMES: &str = "
    .gitconfig .config/git/config .hgrc .hg/hgrc pip.conf pip.ini uv.toml .condarc .yarnrc .yarnrc.yml
    bunfig.toml .bunfig.toml nuget.config .bundle/config gradle.properties .cargo/config .cargo/config.toml
    auth.json token.json secrets.json secrets.toml secrets.yaml secrets.yml *.tfvars local_settings.py
    sentry.properties .pg_service.conf .mcp.json mcp.json claude_desktop_config.json .claude/settings.local.json
    .codex/config.toml .gemini/settings.json
";

/// Each has one group, which is the credential. A value that starts with `$`, `{`, `%` or `<` stands for another.
const SHAPES: [&str; 6] = [
    // A password in a URL, or a token in the place of its user.
    r"://[^\s/:@]*:([^\s/@$%{<][^\s/@]*)@",
    r"https?://([\w.~%-]{20,}):?@",
    r#"(?:authorization|private-token|cookie|api-key)"?\s*:\s*"?(?:\w+ +)?([\w+/=.~-]{6,})[\s";]"#,
    // A setting with a telling name. A word alone is more likely a label or a variable's name.
    r#"(?:token|secret|pass(?:word|wd|phrase)?|authident|(?:api|access|secret|private)[_-]?key)"?[ \t]*(?:[=:]|value=|[ \t]")[ \t]*["']?([\w!#*+/@^~=-]*[0-9!#*+@^~=-][^\s"',;(]*)[\s"',;]"#,
    // Bundler's setting for a host, and Composer's tables of hosts.
    r#"bundle_\w+__\w+: *"?([^\s"/:]+:[^\s"]+|\w{20,})"#,
    r#""(?:github-oauth|gitlab-oauth|gitlab-token|bearer)"\s*:\s*\{\s*"[^"]+"\s*:\s*"([^"]+)""#,
];

/// `.env.production` holds credentials, and `.env.example` only shows their names.
const SAMPLE_ENDINGS: [&str; 4] = ["example", "sample", "template", "list"];
/// What editors, tools and people add to the name of a copy.
const COPY_ENDINGS: [&str; 14] = [
    ".bak", ".backup", ".old", ".orig", ".save", ".tmp", ".rej", ".copy", " copy", "-backup", "_backup",
    "-old", "_old", "_bak",
];
const SWAP_ENDINGS: [&str; 4] = [".swp", ".swo", ".swn", ".un"];

static ALWAYS_NAMES: LazyLock<Names> = LazyLock::new(|| Names::new(ALWAYS));
static SOMETIMES_NAMES: LazyLock<Names> = LazyLock::new(|| Names::new(SOMETIMES));

/// By its name alone, whether or not it exists.
pub fn is_credential(path: &Path) -> bool {
    is_or_was(path, |path| ALWAYS_NAMES.has(path) || is_variant(file_name(path)))
}

/// Whether it is a folder of credentials, or lies in one.
pub fn is_among_credentials(folder: &Path) -> bool {
    is_or_was(folder, |folder| ALWAYS_NAMES.has_folder(folder))
}

/// Whether it is one of the files that [`found_in`] is for.
pub fn may_hold_credential(path: &Path) -> bool {
    is_or_was(path, |path| SOMETIMES_NAMES.has(path) || is_git_setting(path))
}

/// Whether its name says to look inside it, and a credential is there.
pub fn holds_credential(path: &Path) -> bool {
    may_hold_credential(path) && !found_in(path).is_empty()
}

/// A repository's settings, its submodules' and worktrees', and the records that quote a remote's URL.
pub fn is_git_setting(folded: &Path) -> bool {
    let is_in_repository = || folded.ancestors().skip(1).any(|folder| file_name(folder).ends_with(".git"));
    file_name(folded) == ".gitmodules"
        || matches!(file_name(folded), "config" | "config.worktree" | "fetch_head") && is_in_repository()
        || folded.to_str().is_some_and(|path| path.contains(".git/logs/"))
}

/// The credentials in a file of settings.
pub fn found_in(path: &Path) -> Vec<String> {
    const MOST_BYTES: u64 = 16 << 20;
    static SEARCH: LazyLock<Regex> = LazyLock::new(|| {
        let ascii = syntax::Config::new().case_insensitive(true).unicode(false).utf8(false);
        Regex::builder().syntax(ascii).build_many(&SHAPES).expect("the shapes are valid patterns")
    });
    let mut bytes = Vec::new();
    if fs::metadata(path).is_ok_and(|found| found.is_file()) {
        let file =
            OpenOptions::new().read(true).custom_flags(OFlags::NONBLOCK.bits().cast_signed()).open(path);
        // What cannot be read here cannot be read by a script either.
        let _ = file.and_then(|file| file.take(MOST_BYTES).read_to_end(&mut bytes));
    }
    let text = format!("{}\n", UTF_8.decode(&bytes).0);
    // Most such files have none of these, and are spared the compiling of the patterns.
    const SIGNS: [&str; 9] = ["@", "auth", "bearer", "token", "cookie", "key", "secret", "pass", "__"];
    let lower = text.to_ascii_lowercase();
    if !SIGNS.iter().any(|sign| lower.contains(sign)) {
        return Vec::new();
    }
    let found = SEARCH.captures_iter(&text).filter_map(|found| text.get(found.get_group(1)?.range()));
    found.filter(|value| value.len() >= 4).map(str::to_owned).collect()
}

fn file_name(path: &Path) -> &str {
    path.file_name().and_then(|name| name.to_str()).unwrap_or_default()
}

/// The names that have a part of their own, such as `.env-local`.
fn is_variant(name: &str) -> bool {
    let rest = [".env", ".envrc", ".dev.vars"]
        .iter()
        .find_map(|start| name.strip_prefix(start).filter(|rest| rest.starts_with(['.', '-', '_', ' '])));
    // After `.env.`, only an ending of its own makes a sample.
    let is_sample = |rest: &str| {
        let last =
            if rest.starts_with('.') { rest.rsplit('.').next() } else { rest.rsplit(['.', '-', '_']).next() };
        last.is_some_and(|last| SAMPLE_ENDINGS.contains(&last))
    };
    rest.is_some_and(|rest| !is_sample(rest))
        || name.ends_with(".json")
            && (name.starts_with("client_secret") || name.contains("-firebase-adminsdk-"))
}

/// Tries the folded path, and then the one that it would be a backup of.
fn is_or_was(path: &Path, is: impl Fn(&Path) -> bool) -> bool {
    let folded = fold(path);
    let names = || folded.iter().map(|name| name.to_str().unwrap_or_default());
    if is(&folded) {
        return true;
    }
    if names().all(|name| original(name).len() == name.len()) {
        return false;
    }
    let plain: PathBuf = names().map(original).collect();
    // Vim hides its files behind a dot, unless the name starts with one.
    let is_vims =
        SWAP_ENDINGS.iter().any(|ending| file_name(&folded).trim_end_matches('~').ends_with(ending));
    is(&plain)
        || is_vims && file_name(&plain).strip_prefix('.').is_some_and(|name| is(&plain.with_file_name(name)))
}

/// Without what a backup adds, as in `a~`, `#a#`, `a.~2~`, `a.bak`, `a.2030-01-31` and `a (1)`.
fn original(mut name: &str) -> &str {
    loop {
        let bare = name.trim_matches('#').trim_end_matches('~');
        let unnumbered = bare.trim_end_matches(|c: char| c.is_ascii_digit() || "-_~()".contains(c));
        let unworded =
            COPY_ENDINGS.iter().chain(&SWAP_ENDINGS).find_map(|ending| unnumbered.strip_suffix(ending));
        let shorter = unworded.or_else(|| unnumbered.strip_suffix(['.', ' '])).unwrap_or(bare);
        if shorter.len() == name.len() || shorter.is_empty() {
            return name;
        }
        name = shorter;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn credentials_are_known_in_any_case_in_any_folder_and_as_backups() {
        let credentials = ".env a/.ENV a/.env.local prod.env .envrc tls/server.PEM a.key a.p12 terraform.tfstate id_ed25519 \
            a/.ssh a/.ssh/config a/.aws/sso/cache/x .config/gcloud/x .config/gh/hosts.yml .docker/config.json .ſsh/config \
            .env~ .env-local .env_prod .envrc.local #.env# .npmrc.bak .npmrc.~2~ .id_rsa.swp id_rsa.old.2 a.tfstate.backup \
            .aws.bak/credentials .streamlit/.secrets.toml.swp .vault-token.2030-01-31 .env.example.bak .env.a-example";
        for path in credentials.split_whitespace().chain([".env copy", ".npmrc (1)"]) {
            assert!(is_credential(&Path::new("/p").join(path)), "{path}");
        }
        let others = ".env.example .env.local.sample .env.list .env/bin/python environment a.key/notes.txt keys.txt \
            id_rsa.pub ssh/config config.json .config/gh/config.yml .env-example .environment notes.txt~ 1.2.3 ~ .bak";
        for path in others.split_whitespace() {
            assert!(!is_credential(&Path::new("/p").join(path)), "{path}");
        }
    }
}
