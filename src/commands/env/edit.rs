//! The commands that change the store: what they ask, and what they say.

use std::io::{self, IsTerminal, Read};
use std::path::Path;

use anyhow::{Context, Result, bail, ensure};
use sabline_abi::printable;
use sabline_secrets::{Change, LONGEST_VALUE};

use crate::commands::print;
use crate::report::{Misuse, say};

pub fn imported(change: Change) -> Result<()> {
    let file = printable(&change.file).into_owned();
    if change.is_exposed_to_git {
        say(format_args!(
            "warning: git has tracked `{file}` with values in it, and they stay in its history; rotate those keys"
        ));
    }
    for other in &change.left {
        say(format_args!("note: `{}` still holds plain text; import it by its path", printable(other)));
    }
    if change.names.is_empty() {
        print(format_args!("nothing to move: `{file}` holds no value"))
    } else {
        changed("sequestered", change)
    }
}

pub fn restored(change: Change) -> Result<()> {
    if change.is_exposed_to_git {
        say(format_args!(
            "warning: `{}` now holds a value, and git does not ignore it; do not commit it",
            printable(&change.file)
        ));
    }
    changed("restored", change)
}

pub fn changed(verb: &str, Change { file, names, .. }: Change) -> Result<()> {
    print(format_args!("{}: {verb} {}", printable(&file), names.join(", ")))
}

pub fn relinked(old: &Path) -> Result<()> {
    print(format_args!("attached to the store of `{}`", printable(&old.to_string_lossy())))
}

pub fn read_value(name: &str, from_stdin: bool) -> Result<String> {
    let value = if from_stdin {
        let mut bytes = Vec::new();
        io::stdin()
            .take(2 * LONGEST_VALUE as u64)
            .read_to_end(&mut bytes)
            .context("cannot read standard input")?;
        let text = sabline_runtime::decoded(bytes).ok().context("standard input is not UTF-8")?;
        text.strip_suffix('\n').unwrap_or(&text).to_owned()
    } else if io::stdin().is_terminal() {
        rpassword::prompt_password(format!("{name}: ")).context("cannot read the terminal")?
    } else {
        bail!(Misuse("there is no terminal to prompt on; pipe the value in with `--stdin`".to_owned()));
    };
    ensure!(!value.is_empty(), "the value is empty, so nothing was stored");
    ensure!(
        value.len() <= LONGEST_VALUE && !value.contains('\0'),
        "a variable holds at most {} KiB, and no NUL",
        LONGEST_VALUE >> 10
    );
    Ok(value)
}
