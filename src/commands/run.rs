//! `sabline FILE`, `sabline run FILE` and `sabline -e STATEMENTS`.

use std::ffi::OsString;
use std::path::Path;
use std::process::ExitCode;
use std::time::Instant;

use anyhow::Result;
use clap::{CommandFactory, FromArgMatches, Parser};
use sabline_abi::{Code, Problem, printable};
use sabline_compiler::{Analysis, Options, Source};
use sabline_runtime::{Artifact, Outcome};

use crate::flags::{Misuse, RunFlags};
use crate::report::{self, Report, say};
use crate::sources::{self, Disk, Program};

/// The name under which `-e` is reported.
const ONE_LINER: &str = "-e";

/// Run a `.vel` script or a `.wasm` artifact with only what is granted
#[derive(Parser)]
#[command(name = "sabline run", bin_name = "sabline run", version, display_name = "sabline")]
pub struct Args {
    /// Run these statements instead of a file; their effects are inferred
    #[arg(short = 'e', value_name = "STATEMENTS", allow_hyphen_values = true)]
    statements: Option<String>,
    #[command(flatten)]
    flags: RunFlags,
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
    #[arg(long, hide = true, aliases = ["no-confine", "check"], action = clap::ArgAction::Count)]
    no_native: u8,
    #[arg(long, hide = true)]
    proof_timeout: Option<String>,
    #[arg(long, hide = true, aliases = ["record-responses", "tools", "tool-timeout"], value_parser = unsupported)]
    receipt: Option<String>,
}

fn unsupported(_: &str) -> Result<String, &'static str> {
    Err("receipts, recordings and tools are not part of this version")
}

pub fn main(words: &[OsString]) -> Result<ExitCode> {
    let words = words
        .iter()
        .map(|word| word.to_str().ok_or_else(|| Misuse(format!("the argument {word:?} is not UTF-8"))));
    let command = Args::command();
    let sorted = flags_first(&command, words.collect::<Result<_, _>>()?);
    execute(Args::from_arg_matches(&command.get_matches_from(sorted))?)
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
            say(format_args!("warning: `{}` goes to the script; did you mean `{meant}`?", printable(name)));
        }
        has_program = true;
        theirs.push(word);
    }
    ours.into_iter().chain(["--"]).chain(theirs).chain(words).collect()
}

pub fn execute(Args { statements, flags, json, time, mut words, .. }: Args) -> Result<ExitCode> {
    let started = Instant::now();
    let file = if statements.is_some() { ONE_LINER.to_owned() } else { words.remove(0) };
    let mut run = flags.run(flags.budget()?, &file)?;
    run.args = words;

    let (path, text) = (file.clone(), statements.clone());
    let outcome = run.prepare_and_execute(move || prepare(&path, text, json));
    if time {
        say(format_args!("ran in {:.1} ms", started.elapsed().as_secs_f64() * 1e3));
    }
    let reports = match outcome {
        Ok(Outcome::Exited(status)) => return Ok(status.into()),
        Ok(Outcome::Failed(reason)) if json => {
            say(format_args!("{:#}", serde_json::json!({ "code": null, "message": reason, "file": file })));
            return Ok(ExitCode::FAILURE);
        }
        Ok(Outcome::Failed(reason)) => {
            say(format_args!("error: {}", printable(&reason)));
            return Ok(ExitCode::FAILURE);
        }
        Ok(Outcome::Stopped(problem)) => Problems::One(located(problem, &file, statements.as_deref())),
        Err(problems) => problems,
    };
    reports.show(&file, json);
    Ok(ExitCode::FAILURE)
}

/// With `--json`, what the checker finds is an array, and anything else is one object.
pub enum Problems {
    One(Report),
    Compiling(Vec<Report>),
}

impl Problems {
    pub fn show(&self, file: &str, json: bool) {
        match (self, json) {
            (Problems::One(report), true) => say(format_args!("{:#}", report.json(file))),
            (Problems::Compiling(reports), true) if stops_checking(reports[0].problem.code) => {
                say(format_args!("{:#}", reports[0].json(file)))
            }
            (Problems::Compiling(reports), true) => {
                say(format_args!("{:#}", report::json_array(reports, file)))
            }
            (Problems::One(report), false) => say(report.long()),
            (Problems::Compiling(reports), false) => {
                say(reports.iter().map(Report::long).collect::<Vec<_>>().join("\n\n"))
            }
        }
    }
}

fn stops_checking(code: Code) -> bool {
    code.is_about_reading() || matches!(code, Code::DuplicateDefinition | Code::UnknownType)
}

fn prepare(path: &str, statements: Option<String>, json: bool) -> Result<Artifact, Problems> {
    let program = match statements {
        Some(text) => Program::Source(Box::new(Analysis::of_statements(
            path,
            Source { identity: String::new(), text },
            &mut Disk,
        ))),
        None => sources::open(path).map_err(|problem| Problems::One(problem.into()))?,
    };
    let mut analysis = match program {
        Program::Source(analysis) => analysis,
        Program::Artifact(artifact) => return Ok(artifact),
    };
    // A missing `return` becomes an error if it is reached, but these would only give a wrong result.
    let warnings = sources::reports(&analysis, analysis.warnings(), true);
    warnings
        .iter()
        .filter(|warning| !json && warning.problem.code != Code::WrongReturn)
        .for_each(|warning| say(warning.long()));
    let wasm = analysis.build(Options::default());
    compiled(&analysis, wasm)
}

pub fn compiled(analysis: &Analysis, wasm: Result<Vec<u8>, Vec<Problem>>) -> Result<Artifact, Problems> {
    let wasm = wasm.map_err(|errors| Problems::Compiling(sources::reports(analysis, &errors, false)))?;
    Artifact::new(wasm).map_err(|problem| Problems::One(problem.into()))
}

/// An artifact names its files from the entry's folder. For a run from source, they are at hand.
pub fn located(mut problem: Problem, entry: &str, statements: Option<&str>) -> Report {
    let Some(position) =
        problem.position.as_mut().filter(|_| entry.ends_with(".vel") || statements.is_some())
    else {
        return problem.into();
    };
    position.file = Path::new(entry).with_file_name(&position.file).to_string_lossy().into_owned();
    let from_disk =
        || sabline_compiler::Loader::load(&mut Disk, &position.file).ok().flatten().map(|source| source.text);
    let text = statements.filter(|_| position.file == ONE_LINER).map(str::to_owned).or_else(from_disk);
    let line = text.and_then(|text| text.lines().nth(position.line as usize - 1).map(str::to_owned));
    Report { problem, line, is_warning: false }
}
