//! `sabline init`.

mod edit;

use std::path::Path;
use std::process::ExitCode;

use anyhow::{Context, Result, anyhow};
use clap::ValueEnum;
use sabline_abi::printable;
use sabline_runtime::Budget;
use sabline_secrets::Project;
use serde_json::{Value, json};
use toml_edit::{Array, DocumentMut, Item, Table, value};

use self::edit::Edit;
use crate::output::{UsageError, print};

const PRIMER: &str = include_str!("primer.md");
const PRIMER_MARK: &str = "<!-- sabline -->";
const SERVER: &str = "sabline";
/// They show a secret, stop its being masked, or store a command that will run with the user's rights.
const DENIED_COMMANDS: [&str; 9] = [
    "get *--reveal*",
    "--file* --reveal*",
    "run *--reveal*",
    "add *--from*",
    "--file* --from*",
    "mark *setting*",
    "--file* mark *setting*",
    "mv *--restore*",
    "--file* --restore*",
];
/// Codex gives a server only a few variables and those that `env_vars` names. The first finds the store.
const FORWARDED: [&str; 6] =
    ["XDG_CONFIG_HOME", "XDG_CACHE_HOME", "XDG_RUNTIME_DIR", "SSL_CERT_FILE", "SSL_CERT_DIR", "SABLINE_Z3"];

/// Set this project up for coding agents: the MCP server, a primer, and rules that keep them from the store
#[derive(clap::Args)]
pub struct Args {
    /// Which agents [default: those that the project has files for, or else all]
    clients: Vec<Client>,
    /// The most that the server will grant a script [default: io, or what is registered]
    #[arg(long, value_name = "GRANTS")]
    max_allow: Option<String>,
    /// Show the changes, and make none
    #[arg(long)]
    dry_run: bool,
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
enum Client {
    #[value(alias = "claude-code")]
    Claude,
    Cursor,
    Codex,
}

impl Client {
    fn is_used_in(self, root: &Path) -> bool {
        let signs: &[_] = match self {
            Client::Claude => &[".claude", "CLAUDE.md", ".mcp.json"],
            Client::Cursor => &[".cursor", ".cursorrules"],
            Client::Codex => &[".codex"],
        };
        signs.iter().any(|sign| root.join(sign).exists())
    }
}

pub fn main(Args { mut clients, max_allow, dry_run }: Args) -> Result<ExitCode> {
    let root = Project::current()?.checkout;
    let max_allow = max_allow.as_deref();
    Budget::parse_relative_to(&root, max_allow.unwrap_or_default())
        .map_err(|error| UsageError(error.to_string()))?;
    if clients.is_empty() {
        clients =
            Client::value_variants().iter().copied().filter(|client| client.is_used_in(&root)).collect();
    }
    let is_chosen = |client| clients.is_empty() || clients.contains(&client);

    // Nothing is written until every file has been understood.
    let mut edits = vec![primer(&root)?];
    if is_chosen(Client::Claude) {
        edits.extend([
            json_server(&root, ".mcp.json", &["mcp"], max_allow)?,
            deny_rules(&root)?,
            claude_memory(&root)?,
        ]);
    }
    if is_chosen(Client::Cursor) {
        edits.push(json_server(
            &root,
            ".cursor/mcp.json",
            &["mcp", "--root", "${workspaceFolder}"],
            max_allow,
        )?);
    }
    if is_chosen(Client::Codex) {
        edits.push(codex_server(&root, max_allow)?);
    }
    for edit in &edits {
        let verb = match (edit.added.is_empty(), edit.is_new(), dry_run) {
            (true, ..) => "unchanged",
            (false, _, true) => "would change",
            (false, true, false) => edit.save().map(|()| "created")?,
            (false, false, false) => edit.save().map(|()| "changed")?,
        };
        print(format_args!("{verb} {}", edit.name))?;
        edit.added.iter().try_for_each(|line| print(format!("  + {}", printable(line)).trim_end()))?;
    }
    if is_chosen(Client::Codex) {
        print("Codex reads .codex/config.toml only in a project that you have told it to trust.")?;
    }
    Ok(ExitCode::SUCCESS)
}

fn primer(root: &Path) -> Result<Edit> {
    let mut edit = Edit::open(root, "AGENTS.md")?;
    if !edit.text.contains(PRIMER_MARK) {
        edit.append(&format!("{PRIMER_MARK}\n{PRIMER}"));
    }
    Ok(edit)
}

/// Claude Code reads CLAUDE.md, which can import the file that the others read.
fn claude_memory(root: &Path) -> Result<Edit> {
    let mut edit = Edit::open(root, "CLAUDE.md")?;
    let agents = root.join("AGENTS.md");
    let is_one_file = sabline_runtime::Environment::of_process()
        .lies_within(&root.join("CLAUDE.md"), &agents.canonicalize().unwrap_or(agents));
    if !is_one_file && !edit.text.contains("@AGENTS.md") {
        edit.append("@AGENTS.md\n");
    }
    Ok(edit)
}

/// The server's arguments, if they are to change. All but the ceiling stay as the user has them.
fn server_args(
    registered: Option<Vec<String>>,
    usual: &[&str],
    max_allow: Option<&str>,
) -> Option<Vec<String>> {
    let mut args = registered.clone().unwrap_or_else(|| usual.iter().map(|&arg| arg.to_owned()).collect());
    if let Some(grants) = max_allow {
        if let Some(at) = args.iter().position(|arg| arg.starts_with("--max-allow=")) {
            args.splice(at..=at, ["--max-allow", ""].map(str::to_owned));
        }
        match args.iter().position(|arg| arg == "--max-allow").and_then(|at| args.get_mut(at + 1)) {
            Some(old) => grants.clone_into(old),
            None => args.extend(["--max-allow", grants].map(str::to_owned)),
        }
    }
    (registered.as_ref() != Some(&args)).then_some(args)
}

fn json_server(root: &Path, name: &'static str, usual: &[&str], max_allow: Option<&str>) -> Result<Edit> {
    let mut edit = Edit::open(root, name)?;
    edit.change_json("mcpServers", |servers| {
        let registered =
            servers.get(SERVER).map(|server| serde_json::from_value(server["args"].clone())).transpose();
        let registered = registered
            .map_err(|_| anyhow!("the `args` of `{SERVER}` in `{name}` are not a list of strings"))?;
        let Some(args) = server_args(registered, usual, max_allow) else { return Ok(Vec::new()) };
        let server = servers.entry(SERVER).or_insert(json!({ "type": "stdio", "command": "sabline" }));
        let server =
            server.as_object_mut().ok_or_else(|| anyhow!("`{SERVER}` in `{name}` is not an object"))?;
        server.insert("args".to_owned(), json!(args));
        Ok(vec![format!("mcpServers.{SERVER}: sabline {}", args.join(" "))])
    })?;
    Ok(edit)
}

fn deny_rules(root: &Path) -> Result<Edit> {
    // In a rule, `~/` starts at the home folder and `//` at the root.
    let home = std::env::home_dir().unwrap_or_default();
    let configured = sabline_secrets::config_dir().map(|store| match store.strip_prefix(&home) {
        Ok(relative) => format!("~/{}", relative.display()),
        Err(_) => format!("/{}", store.display()),
    });
    let stores = ["~/.config/sabline".to_owned()].into_iter().chain(configured);
    let files = stores.flat_map(|store| ["Read", "Edit"].map(|tool| format!("{tool}({store}/**)")));
    let commands = DENIED_COMMANDS.map(|command| format!("Bash(sabline env {command})"));

    let mut edit = Edit::open(root, ".claude/settings.json")?;
    edit.change_json("permissions", |permissions| {
        let denied = permissions.entry("deny").or_insert(json!([])).as_array_mut();
        let denied = denied.context("`permissions.deny` in `.claude/settings.json` is not a list")?;
        let mut added = Vec::new();
        for rule in files.chain(commands) {
            if !denied.contains(&Value::from(rule.as_str())) {
                added.push(format!("permissions.deny: {rule}"));
                denied.push(rule.into());
            }
        }
        Ok(added)
    })?;
    Ok(edit)
}

fn codex_server(root: &Path, max_allow: Option<&str>) -> Result<Edit> {
    let mut edit = Edit::open(root, ".codex/config.toml")?;
    let unusable = |cause: &str| anyhow!("`.codex/config.toml` cannot be changed: {cause}");
    let mut document: DocumentMut =
        edit.text.parse().map_err(|error: toml_edit::TomlError| unusable(error.message()))?;
    let mut headless = Table::new();
    headless.set_implicit(true);
    let servers = document.entry("mcp_servers").or_insert(Item::Table(headless)).as_table_like_mut();
    let servers = servers.ok_or_else(|| unusable("`mcp_servers` is not a table"))?;
    let texts = |server: &Item| {
        server.get("args")?.as_array()?.iter().map(|arg| arg.as_str().map(str::to_owned)).collect()
    };
    let registered = servers
        .get(SERVER)
        .map(|server| Option::ok_or(texts(server), "the `args` of `sabline` are not a list of strings"));
    let registered = registered.transpose().map_err(unusable)?;
    let args = server_args(registered, &["mcp"], max_allow);
    if !servers.contains_key(SERVER) {
        servers.insert(SERVER, Item::Table(Table::from_iter([("command", "sabline")])));
    }
    // Changed in place, so that comments stay.
    let server = servers.get_mut(SERVER).and_then(Item::as_table_like_mut);
    let server = server.ok_or_else(|| unusable("its `sabline` is not a table"))?;
    let list = server.entry("args").or_insert(value(Array::new())).as_array_mut();
    let list = list.ok_or_else(|| unusable("the `args` of `sabline` are not a list"))?;
    for (index, arg) in args.iter().flatten().enumerate() {
        match list.get(index) {
            Some(old) if old.as_str() == Some(arg) => {}
            Some(_) => drop(list.replace(index, arg)),
            None => list.push(arg),
        }
    }
    edit.added.extend(args.map(|args| format!("mcp_servers.{SERVER}: sabline {}", args.join(" "))));

    let variables = server.entry("env_vars").or_insert(value(Array::new())).as_array_mut();
    let variables = variables.ok_or_else(|| unusable("the `env_vars` of `sabline` are not a list"))?;
    let missing: Vec<_> = FORWARDED
        .into_iter()
        .filter(|&name| variables.iter().all(|listed| listed.as_str() != Some(name)))
        .collect();
    missing.iter().for_each(|&name| variables.push(name));
    edit.added.extend(
        (!missing.is_empty()).then(|| format!("mcp_servers.{SERVER}.env_vars: {}", missing.join(", "))),
    );
    edit.text = document.to_string();
    Ok(edit)
}
