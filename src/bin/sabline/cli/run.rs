//! `sabline FILE`, `sabline run FILE` and `sabline -e STATEMENTS`.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::{self, ExitCode};
use std::time::{Duration, Instant};
use std::{fs, thread};

use anyhow::{Context, Result};
use clap::{CommandFactory, FromArgMatches, Parser};
use sabline_abi::{Code, Problem, printable};
use sabline_runtime::Tools;

use sabline::load::{Entry, ONE_LINER, SourceFiles};
use sabline::report::printable_lines;
use sabline::run::ScriptOutcome;
use sabline::run::receipt::Receipt;

use super::run_flags::RunFlags;
use super::{CommandBuilder, show_problems};
use crate::output::{UsageError, print_error};
use crate::signals;
use crate::units::seconds;

const TIME_TO_REPORT: Duration = Duration::from_secs(1);

/// Run a `.vel` script or a `.wasm` artifact with only what is granted
#[derive(Parser)]
#[command(name = "sabline run", bin_name = "sabline run", version, display_name = "sabline")]
pub struct Args {
    /// Run these statements instead of a file; their effects are inferred
    #[arg(short = 'e', value_name = "STATEMENTS", allow_hyphen_values = true)]
    statements: Option<String>,
    #[command(flatten)]
    flags: RunFlags,
    /// Refuse a file whose SHA-256 is any other
    #[arg(long, value_name = "HEX", value_parser = digest)]
    sha256: Option<String>,
    /// Write what the run did, as an in-toto statement
    #[arg(long, value_name = "FILE")]
    receipt: Option<PathBuf>,
    /// Offer the manifest's tools, over standard input and output as JSON lines
    #[arg(long, value_name = "MANIFEST")]
    tools: Option<PathBuf>,
    /// How long the host may take to answer one call of a tool [default: 120]
    #[arg(long, value_name = "SECONDS", value_parser = seconds)]
    tool_timeout: Option<Duration>,
    /// Report a problem as JSON, on standard error
    #[arg(long)]
    json: bool,
    /// Say how long the run took
    #[arg(long)]
    time: bool,
    /// The file, and then the words that `args()` gives. After `--`, no word is read as a flag
    #[arg(value_name = "FILE [WORDS]", required_unless_present = "statements")]
    words: Vec<String>,

    // The reference implementation's, which change nothing here but must not reach the script.
    #[arg(long, hide = true, alias = "check", action = clap::ArgAction::Count)]
    no_native: u8,
    #[arg(long, hide = true)]
    proof_timeout: Option<String>,
    #[arg(long, hide = true, value_parser = unsupported)]
    record_responses: Option<String>,
}

fn unsupported(_: &str) -> Result<String, &'static str> {
    Err("this implementation does not record responses")
}

fn digest(text: &str) -> Result<String, &'static str> {
    let digits = text.strip_prefix("sha256:").unwrap_or(text);
    let is_digest = digits.len() == 64 && digits.bytes().all(|byte| byte.is_ascii_hexdigit());
    is_digest.then(|| digits.to_ascii_lowercase()).ok_or("give 64 hexadecimal digits")
}

pub fn main(words: &[OsString], build_command: CommandBuilder) -> Result<ExitCode> {
    let words = words
        .iter()
        .map(|word| word.to_str().ok_or_else(|| UsageError(format!("the argument {word:?} is not UTF-8"))));
    let command = Args::command();
    let sorted = flags_first(&command, words.collect::<Result<_, _>>()?);
    execute(Args::from_arg_matches(&command.get_matches_from(sorted))?, build_command)
}

/// Our flags may stand anywhere before `--`. Every other word after the file is the script's, flag or not.
fn flags_first<'w>(command: &clap::Command, words: Vec<&'w str>) -> Vec<&'w str> {
    let names = |flag: &clap::Arg| {
        flag.get_long()
            .into_iter()
            .chain(flag.get_all_aliases().unwrap_or_default())
            .map(|name| format!("--{name}"))
            .collect::<Vec<_>>()
    };
    let known: Vec<_> = command
        .get_arguments()
        .flat_map(|flag| names(flag).into_iter().map(|name| (name, flag.get_action().takes_values())))
        .collect();
    let (mut ours, mut theirs) = (vec!["sabline"], Vec::new());
    let mut has_program = false;
    let mut words = words.into_iter();
    while let Some(word) = words.next().filter(|&word| word != "--") {
        let name = word.split('=').next().unwrap_or(word);
        let takes_value = known
            .iter()
            .find(|(known, _)| known == name)
            .map(|&(_, takes_value)| takes_value && name == word);
        if takes_value.is_some() || word == "--version" || !has_program && word.starts_with('-') {
            has_program |= word == ONE_LINER;
            ours.push(word);
            ours.extend((takes_value == Some(true) || word == ONE_LINER).then(|| words.next()).flatten());
            continue;
        }
        let is_near = |known: &&String| {
            name.starts_with('-')
                && name.len() > 4
                && known.len() > 6
                && strsim::osa_distance(name, known) == 1
        };
        if let Some(meant) = known.iter().map(|(known, _)| known).find(is_near) {
            print_error(format_args!(
                "warning: `{}` goes to the script; did you mean `{meant}`?",
                printable(name)
            ));
        }
        has_program = true;
        theirs.push(word);
    }
    ours.into_iter().chain(["--"]).chain(theirs).chain(words).collect()
}

pub fn execute(mut args: Args, build_command: CommandBuilder) -> Result<ExitCode> {
    let started = Instant::now();
    let entry = args.statements.map_or_else(|| Entry::File(args.words.remove(0)), Entry::Statements);
    let (file, json) = (entry.name().to_owned(), args.json);
    let (mut run, formatter) = args.flags.run(&file)?;
    (run.args, run.ends_process) = (args.words, true);
    if let Some(path) = &args.tools {
        let tools = fs::read(path).map_err(|error| error.to_string()).and_then(Tools::from_manifest);
        let mut tools = tools
            .map_err(|cause| UsageError(format!("cannot use the manifest `{}`: {cause}", path.display())))?;
        tools.answer_timeout = args.tool_timeout.unwrap_or(tools.answer_timeout);
        run.tools = Some(tools);
    }
    let unwritable = |path: &Path| format!("cannot write the receipt `{}`", path.display());
    let mut receipt = None;
    if let Some(path) = &args.receipt {
        let opened = Receipt::open(path, &mut run)
            .map_err(|cause| UsageError(format!("{}: {cause}", unwritable(path))))?;
        receipt = Some((opened, path));
        // The receipt of a cancelled job matters most.
        signals::stop_on_signal(&mut run);
    }

    let mut files = SourceFiles::new(run.environment.clone());
    files.pinned = args.sha256;
    let ending = sabline::run::run(run, entry, &mut files, move |warning| {
        if !json {
            print_error(warning.long());
        }
    });
    let written = receipt
        .map(|(receipt, path)| receipt.write(&files, &ending).with_context(|| unwritable(path)))
        .transpose();
    signals::die_if_signalled();
    if ending.code() == Some(Code::OutOfTime) {
        // The script may have been stuck on a standard error that nobody reads, as the message would be.
        let _ = thread::Builder::new().spawn(|| {
            thread::sleep(TIME_TO_REPORT);
            process::exit(1)
        });
    }
    if args.time {
        print_error(format_args!("ran in {:.1} ms", started.elapsed().as_secs_f64() * 1e3));
    }
    match &ending {
        ScriptOutcome::Exited(_) => {}
        ScriptOutcome::Failed(reason) if json => print_error(format_args!(
            "{:#}",
            serde_json::json!({ "code": null, "message": reason, "file": file })
        )),
        ScriptOutcome::Failed(reason) => print_error(format_args!("error: {}", printable_lines(reason))),
        ScriptOutcome::Stopped(_)
            if ending.code() == Some(Code::EntryUnreadable) && is_unknown_word(&file) =>
        {
            show_problems(&unknown_word(&file, &build_command()).into(), &file, json);
        }
        ScriptOutcome::Stopped(problems) => {
            show_problems(&problems.clone().render_remedies(|remedy| formatter.of(remedy)), &file, json)
        }
    }
    written?;
    Ok(ending.status().into())
}

fn is_unknown_word(word: &str) -> bool {
    !word.contains(['.', '/']) && !Path::new(word).exists()
}

fn unknown_word(word: &str, cli: &clap::Command) -> Problem {
    let mut problem =
        Problem::new(Code::EntryUnreadable, format!("`{word}` is neither a file nor a command"));
    if let Some(meant) = meant_command(word, cli) {
        problem = problem.fix(format!("did you mean `sabline {meant}`?"));
    }
    problem.fix("`sabline --help` lists the commands")
}

/// The script or the command that a word which names nothing is most like.
fn meant_command(word: &str, cli: &clap::Command) -> Option<String> {
    let inner = cli.get_subcommands().flat_map(|outer| {
        outer
            .get_subcommands()
            .map(move |inner| (inner.get_name(), format!("{} {}", outer.get_name(), inner.get_name())))
    });
    let commands =
        cli.get_subcommands().map(|command| (command.get_name(), command.get_name().to_owned())).chain(inner);
    let distance = |name: &str| {
        if word.len() > 2 && name.starts_with(word) {
            1
        } else {
            strsim::osa_distance(&word.to_lowercase(), name)
        }
    };
    let nearest = commands.map(|(name, whole)| (distance(name), whole)).min_by_key(|&(distance, _)| distance);
    let script = Some(format!("{word}.vel")).filter(|script| Path::new(script).is_file());
    script.or(nearest.filter(|&(distance, _)| distance <= 1 + word.len() / 6).map(|(_, whole)| whole))
}
