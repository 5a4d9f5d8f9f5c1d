//! Sends the solver the queries about one function, and reads its answers.

use std::time::Duration;

use super::Solver;
use super::executor::Candidate;
use super::smt::{FALSE, Smt, Term};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Answer {
    Possible,
    Impossible,
    Unknown,
    TimedOut,
}

pub struct Session<'s> {
    solver: &'s mut dyn Solver,
    /// What has not been sent yet. It goes with the next question, to save a round trip.
    unsent: String,
    has_floats: bool,
    has_started: bool,
    /// Once the solver has been lost or has complained, this is the answer to everything.
    final_answer: Option<Answer>,
}

impl<'s> Session<'s> {
    pub fn open(solver: &'s mut dyn Solver, smt: &Smt) -> Session<'s> {
        // Without a search for models of quantified facts, an unprovable claim is given up at once.
        let unsent = format!("(set-option :smt.mbqi false)\n(push)\n{}(push)\n", smt.text);
        Session { solver, unsent, has_floats: smt.has_floats, has_started: false, final_answer: None }
    }

    /// Whether any of the terms can be true. Until the next question, [`Session::evaluate`] shows how.
    pub fn ask(&mut self, any: &[&Term], given: &str, limit: Duration) -> Answer {
        if any.iter().all(|&term| *term == FALSE) {
            return Answer::Impossible;
        }
        let any: Vec<_> = any.iter().map(ToString::to_string).collect();
        // The incremental solver is far slower on floats than one that starts by turning them into bits.
        let check = if self.has_floats { FLOAT_CHECK } else { "(check-sat)" };
        let question = format!(
            "(pop)(push)(set-option :timeout {})(assert (and true {given}))(assert (or false {})){check}(get-info :reason-unknown)\n",
            limit.as_millis().clamp(1, i32::MAX as u128),
            any.join(" ")
        );
        match self.send(&question, limit) {
            Err(answer) => answer,
            Ok(reply) => match reply.lines().next() {
                Some("sat") => Answer::Possible,
                Some("unsat") => Answer::Impossible,
                _ if reply.contains("timeout") || reply.contains("canceled") => Answer::TimedOut,
                _ => Answer::Unknown,
            },
        }
    }

    /// For every later question.
    pub fn assert(&mut self, commands: &str) {
        self.unsent += &format!("(pop){commands}(push)");
    }

    pub fn evaluate(&mut self, terms: &[&Term]) -> Option<Vec<String>> {
        let question: String = terms.iter().map(|term| format!("(eval {term} :completion true)\n")).collect();
        let reply = self.send(&question, Duration::from_secs(1)).ok()?;
        Some(reply.lines().map(str::to_owned).collect::<Vec<_>>())
            .filter(|values| values.len() == terms.len())
    }

    /// Drops the candidates that some iteration breaks until the rest keep each other true. Gives what a
    /// proof may then assume.
    pub fn keep_inductive(&mut self, candidates: &[Candidate], limit: Duration) -> String {
        let mut kept: Vec<_> = candidates.iter().collect();
        loop {
            let switches: String = kept.iter().map(|candidate| format!("{} ", candidate.switch)).collect();
            let broken: Vec<_> = kept.iter().map(|candidate| &candidate.is_violated).collect();
            match self.ask(&broken, &switches, limit) {
                Answer::Impossible => return switches,
                Answer::Possible
                    if let Some(values) = self
                        .evaluate(&broken)
                        .filter(|values| values.iter().any(|value| value != "false")) =>
                {
                    kept = kept
                        .into_iter()
                        .zip(values)
                        .filter(|(_, value)| value == "false")
                        .map(|(candidate, _)| candidate)
                        .collect();
                }
                // With quantified facts there is no model to go by, so each is tried alone.
                Answer::Unknown => {
                    let (before, limit) = (kept.len(), limit / kept.len().max(1) as u32);
                    kept.retain(|candidate| {
                        self.ask(&[&candidate.is_violated], &switches, limit) == Answer::Impossible
                    });
                    if kept.len() == before {
                        return switches;
                    }
                }
                Answer::Possible | Answer::TimedOut => kept.clear(),
            }
        }
    }

    fn send(&mut self, question: &str, limit: Duration) -> Result<String, Answer> {
        if let Some(answer) = self.final_answer {
            return Err(answer);
        }
        self.has_started = true;
        let reply = self.solver.ask(&(std::mem::take(&mut self.unsent) + question), limit);
        match reply {
            Some(reply) if !reply.contains("(error") => return Ok(reply),
            Some(reply) => {
                let is_late = reply.contains("canceled");
                debug_assert!(is_late, "the solver understands what it is sent: {reply}");
                self.final_answer = Some(if is_late { Answer::TimedOut } else { Answer::Unknown });
            }
            None => self.final_answer = Some(Answer::TimedOut),
        }
        Err(self.final_answer.unwrap_or(Answer::Unknown))
    }
}

const FLOAT_CHECK: &str =
    "(check-sat-using (then simplify propagate-values solve-eqs (if is-qffp qffp smt)))";

impl Drop for Session<'_> {
    fn drop(&mut self) {
        match self.final_answer {
            Some(_) => self.solver.forget(),
            None if self.has_started => drop(self.solver.ask("(pop 2)\n", Duration::from_secs(1))),
            None => {}
        }
    }
}
