//! Recognises credential files: most by name, and some by content.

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

/// The ways in which a credential stands in a file. Each group of a pattern may be one.
#[derive(Clone, Copy, PartialEq)]
enum CredentialForm {
    /// The user and the password of a URL or a proxy.
    Login,
    Header,
    /// The value of a setting with a telling name.
    Setting,
    /// What Bundler and Composer keep for a host.
    ForHost,
}

const SHAPES: [(CredentialForm, &str); 5] = [
    (CredentialForm::Login, r#"(?:://|proxy\s*=\s*"?)([^\s/:@]*)(?::([^\s/@]*))?@"#),
    (
        CredentialForm::Header,
        r#"(?:authorization|private-token|cookie|api-key)"?\s*:\s*"?(?:\w+ +)?([\w+/=.~-]{6,})[\r\n";]"#,
    ),
    (
        CredentialForm::Setting,
        r#"(?:token|secret|(?:\b|_|smtp)pass|password|passwd|passphrase|authident|(?:api|access|secret|private)[_-]?key)"?[ \t]*(?:[=:]|value=|[ \t]")[ \t]*(?:["']([^\s"']+)["']|([^\s"',;(\[]+)[ \t]*[\r\n,;"])"#,
    ),
    (CredentialForm::ForHost, r#"bundle_\w+__\w+: *"?([^\s"/:]+:[^\s"]+|\w{20,})"#),
    (
        CredentialForm::ForHost,
        r#""(?:github-oauth|gitlab-oauth|gitlab-token|bearer|http-basic)"\s*:\s*\{\s*"[^"]+"\s*:[^}]*?"([^"]+)"\s*[,}]"#,
    ),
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
        || matches!(file_name(folded), "config" | "config.worktree") && is_in_repository()
        || is_git_record(folded) && is_in_repository()
}

/// The credentials in a file of settings.
pub fn found_in(path: &Path) -> Vec<String> {
    const MOST_BYTES: u64 = 16 << 20;
    static SEARCH: LazyLock<Regex> = LazyLock::new(|| {
        let ascii = syntax::Config::new().case_insensitive(true).unicode(false).utf8(false);
        Regex::builder()
            .syntax(ascii)
            .build_many(&SHAPES.map(|(_, pattern)| pattern))
            .expect("the shapes are valid patterns")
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
    let folded = fold(path);
    // A log quotes commits' messages, and translations are often called `auth.json`.
    let counts = |shape| match shape {
        _ if is_git_record(&folded) => shape == CredentialForm::Login,
        _ if folded.ends_with("auth.json") => shape == CredentialForm::ForHost,
        _ => true,
    };
    let mut found = Vec::new();
    for groups in SEARCH.captures_iter(&text) {
        let Some((shape, _)) = groups.pattern().map(|id| SHAPES[id]).filter(|&(shape, _)| counts(shape))
        else {
            continue;
        };
        let [first, second] = [1, 2].map(|group| text.get(groups.get_group(group)?.range()));
        let values = match shape {
            CredentialForm::Login => {
                [first.filter(|user| is_token(user)), second.filter(|password| !is_reference(password))]
            }
            CredentialForm::Setting => {
                [first.or(second).filter(|value| !is_reference(value) && !is_placeholder(value)), None]
            }
            CredentialForm::Header | CredentialForm::ForHost => [first, None],
        };
        found.extend(values.into_iter().flatten().filter(|value| !value.is_empty()).map(str::to_owned));
    }
    found
}

fn is_git_record(folded: &Path) -> bool {
    folded.ends_with("fetch_head") || folded.to_str().is_some_and(|path| path.contains(".git/logs/"))
}

/// Whether what stands as a URL's user is no name.
fn is_token(user: &str) -> bool {
    let is_random =
        |run: &str| run.len() >= 30 || run.len() >= 16 && !run.bytes().all(|byte| byte.is_ascii_lowercase());
    user.starts_with("glpat-") || user.split(|c: char| !c.is_ascii_alphanumeric()).any(is_random)
}

/// Such as `${TOKEN}`, `$TOKEN`, `%TOKEN%` or `<token>`, which stand for a value that is elsewhere.
fn is_reference(value: &str) -> bool {
    let is_name = |name: &str| name.bytes().all(|byte| byte.is_ascii_uppercase() || byte == b'_');
    value.starts_with(['{', '<'])
        || value.starts_with("${")
        || value.starts_with("$(")
        || value.starts_with(['$', '%']) && is_name(value[1..].trim_end_matches('%'))
}

/// A switch, a variable's name, or words such as `your-token-here`.
fn is_placeholder(value: &str) -> bool {
    const SIGNS: [&str; 9] =
        ["your", "example", "change", "xxx", "pass", "token", "secret", "key", "environ"];
    let lower = value.to_ascii_lowercase();
    value.len() < 6
        || !value.contains(|c: char| c.is_ascii_digit()) && SIGNS.iter().any(|sign| lower.contains(sign))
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
    let is_sample = |rest: &str| match rest.starts_with('.') {
        true => rest.rsplit('.').next().is_some_and(|last| SAMPLE_ENDINGS.contains(&last)),
        false => rest.split(['.', '-', '_']).any(|part| SAMPLE_ENDINGS.contains(&part)),
    };
    rest.is_some_and(|rest| !is_sample(rest))
        || name.ends_with(".json")
            && (name.starts_with("client_secret") || name.contains("-firebase-adminsdk-"))
}

/// Tries the folded path, and then the one that it would be a backup of.
fn is_or_was(path: &Path, is: impl Fn(&Path) -> bool) -> bool {
    let folded = fold(path);
    let names = || folded.to_str().unwrap_or_default().split('/');
    if is(&folded) {
        return true;
    }
    if names().all(|name| original(name).len() == name.len()) {
        return false;
    }
    let plain = PathBuf::from(names().map(original).collect::<Vec<_>>().join("/"));
    // Vim hides its files behind a dot, unless the name starts with one.
    let is_vims =
        SWAP_ENDINGS.iter().any(|ending| file_name(&folded).trim_end_matches('~').ends_with(ending));
    is(&plain)
        || is_vims && file_name(&plain).strip_prefix('.').is_some_and(|name| is(&plain.with_file_name(name)))
}

/// Without what a backup adds, as in `a~`, `#a#`, `a.~2~`, `a.bak`, `a.2030-01-31` and `a (1)`.
fn original(mut name: &str) -> &str {
    // Most names have nothing to take off.
    if !name.contains(['.', '~', '#', ' ', '-', '_']) {
        return name;
    }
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
