//! Whether a command line ends in an interactive shell. That must be known before it starts: bash looks once for a
//! terminal that it controls.

use std::path::Path;
use std::process::Command;

const SHELLS: [&str; 11] =
    ["sh", "bash", "dash", "zsh", "fish", "ksh", "csh", "tcsh", "nu", "$SHELL", "${SHELL}"];
/// Their options that take a word.
const WITH_VALUE: [&str; 4] = ["--rcfile", "--init-file", "-o", "-O"];
const DEEPEST: usize = 4;

pub fn is_interactive(command: &Command) -> bool {
    let words = [command.get_program()].into_iter().chain(command.get_args());
    ends_in_shell(&words.map(|word| word.to_string_lossy().into_owned()).collect::<Vec<_>>(), 0)
}

/// Whatever comes before the shell, as `env` or `nice` does.
fn ends_in_shell(words: &[String], depth: usize) -> bool {
    let is_shell = |word: &String| SHELLS.iter().any(|shell| Path::new(word).ends_with(shell));
    let Some(at) = words.iter().position(is_shell).filter(|_| depth < DEEPEST) else { return false };
    let mut args = words[at + 1..].iter();
    while let Some(arg) = args.next() {
        match arg.strip_prefix('-') {
            _ if WITH_VALUE.contains(&arg.as_str()) => _ = args.next(),
            Some(letters) if !letters.starts_with('-') && letters.contains('c') => {
                let commands = args.next().into_iter().flat_map(|script| script.split([';', '&', '\n']));
                let mut commands =
                    commands.filter(|command| !command.contains(['|', '<'])).filter_map(shlex::split);
                return letters.contains('i') || commands.any(|words| ends_in_shell(&words, depth + 1));
            }
            Some(_) => {}
            None => return false,
        }
    }
    true
}
