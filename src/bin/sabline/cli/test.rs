//! `sabline test`.

use std::process::ExitCode;
use std::{panic, thread};

use anyhow::{Result, bail};
use sabline::build;
use sabline::load::{Entry, SourceFiles};
use sabline::report::{Problems, Report, printable_lines};
use sabline_runtime::Outcome;

use super::run_flags::RunFlags;
use super::status;
use crate::output::{print, print_error};

/// Run every function whose name starts with `test_`; one passes unless it fails, faults or returns false
#[derive(clap::Args)]
pub struct Args {
    file: String,
    #[command(flatten)]
    flags: RunFlags,
}

pub fn main(Args { file, flags }: Args) -> Result<ExitCode> {
    let mut files = SourceFiles::default();
    let refuse = |problems: Problems| {
        print_error(problems);
        Ok(ExitCode::FAILURE)
    };
    let analysis = match files.analyse(&Entry::File(file.clone())) {
        Ok(analysis) if analysis.errors().is_empty() => analysis,
        Ok(analysis) => {
            return refuse(Problems::Compiling(Report::all_of(&analysis, analysis.errors(), false)));
        }
        Err(problem) => return refuse(problem.into()),
    };
    let tests = analysis.tests();
    if tests.is_empty() {
        bail!("`{file}` has no test: add `fn test_something() -> Bool {{ … }}`");
    }
    let mut passed = 0;
    for test in &tests {
        let (run, formatter) = flags.run(&file)?;
        let outcome = match build::build_test(&analysis, test) {
            Ok(artifact) => {
                // A run confines its caller for good, so each has a thread of its own.
                thread::Builder::new()
                    .spawn(|| run.execute(artifact))?
                    .join()
                    .unwrap_or_else(|fault| panic::resume_unwind(fault))
            }
            Err(problems) => return refuse(problems),
        };
        crate::signals::die_if_signalled();
        let name = test.trim_start_matches("test_");
        passed += usize::from(outcome == Outcome::Exited(0));
        print(match outcome {
            Outcome::Exited(0) => format!("  PASS  {name}"),
            Outcome::Exited(status) => format!("  FAIL  {name}   (it exited with status {status})"),
            Outcome::Failed(reason) => format!("  FAIL  {name}   ({})", printable_lines(&reason)),
            Outcome::Stopped(problem) => {
                format!(
                    "  FAIL  {name}\n{}",
                    files.locate(problem.render_remedies(|remedy| formatter.of(remedy))).long()
                )
            }
        })?;
    }
    print(format_args!("\n{passed}/{} passed", tests.len()))?;
    Ok(status(passed == tests.len()))
}
