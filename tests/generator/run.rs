//! What a run printed and how it ended, in a form that belongs to no implementation.

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Run {
    pub stdout: String,
    pub ending: Ending,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Ending {
    Exit(i64),
    /// `main` failed. The manual does not word a builtin's reason, so the evaluator gives `None` for one.
    Failure(Option<String>),
    /// An error with a code, such as `E407`. Only the real builds give its message and place, in `detail`.
    Error {
        code: String,
        detail: Option<String>,
    },
}

impl Ending {
    /// Whether they are equal in all that both of them say.
    fn agrees_with(&self, other: &Ending) -> bool {
        let agree = |a: &Option<String>, b: &Option<String>| a.is_none() || b.is_none() || a == b;
        match (self, other) {
            (Ending::Failure(reason), Ending::Failure(other_reason)) => agree(reason, other_reason),
            (Ending::Error { code, detail }, Ending::Error { code: other_code, detail: other_detail }) => {
                code == other_code && agree(detail, other_detail)
            }
            _ => self == other,
        }
    }
}

/// Says how two runs first differ, if they do. Each comes with a name for that message.
pub fn compare(runs: [(&str, &Run); 2]) -> Result<(), String> {
    let [(_, a), (_, b)] = runs;
    let mut message;
    if a.stdout != b.stdout {
        let same = lines(a).zip(lines(b)).take_while(|(a, b)| a == b).count();
        message = format!("line {} of the output differs", same + 1);
        for (name, run) in runs {
            message += &match lines(run).nth(same) {
                Some(line) => format!("\n  {name}: {line:?}"),
                None => format!("\n  {name} has ended: {:?}", run.ending),
            };
        }
    } else if !a.ending.agrees_with(&b.ending) {
        message = "the ending differs".to_owned();
        for (name, run) in runs {
            message += &format!("\n  {name}: {:?}", run.ending);
        }
    } else {
        return Ok(());
    }
    Err(message)
}

fn lines(run: &Run) -> impl Iterator<Item = &str> {
    run.stdout.split_inclusive('\n')
}
