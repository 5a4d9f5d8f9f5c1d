//! Running a program in every way that the compiler can build it.

use std::io::{self, Write};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use sabline_compiler::{Analysis, Options};
use sabline_runtime::{Artifact, Budget, Outcome, Run};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Ending {
    pub stdout: String,
    pub outcome: Outcome,
}

/// How a program ends, which must not depend on optimisation or on updating in place. Both of the
/// builds that are compared fault if anything is still allocated at the end.
pub fn agreed_ending(analysis: &mut Analysis, budget: &Budget) -> Result<Ending, String> {
    let mut ending = |optimise, update_in_place| {
        let wasm = analysis
            .build(Options { optimise, update_in_place, audit_heap: true })
            .map_err(|errors| format!("{errors:#?}"))?;
        let stdout = Captured::default();
        let run = Run {
            stdin: Box::new(io::empty()),
            stdout: Box::new(stdout.clone()),
            stderr: Box::new(io::sink()),
            timeout: Some(Duration::from_secs(120)),
            cache_dir: None,
            ..Run::new(budget.clone())
        };
        let outcome = run.execute(Artifact::new(wasm).map_err(|problem| problem.to_string())?);
        Ok::<_, String>(Ending {
            stdout: String::from_utf8_lossy(&stdout.0.lock().unwrap()).into_owned(),
            outcome,
        })
    };
    let (fast, plain) = (ending(true, true)?, ending(false, false)?);
    match &fast.outcome {
        _ if fast != plain => Err(format!("optimised: {fast:#?}\nunoptimised: {plain:#?}")),
        Outcome::Stopped(problem)
            if problem.message.contains("heap audit") || problem.code == sabline_abi::Code::Misbehaved =>
        {
            Err(format!("{problem:#?}"))
        }
        _ => Ok(fast),
    }
}

#[derive(Clone, Default)]
struct Captured(Arc<Mutex<Vec<u8>>>);

impl Write for Captured {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.0.lock().unwrap().write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
