//! What the commands that change the store say.

use std::path::Path;

use anyhow::Result;
use sabline_abi::printable;
use sabline_secrets::{Change, Note};

use crate::output::{print, print_error, print_notes};

pub fn imported(change: Change) -> Result<()> {
    let file = printable(&change.file).into_owned();
    if change.is_exposed_to_git {
        print_error(format_args!(
            "warning: git has tracked `{file}` with values in it, and they stay in its history; rotate those keys"
        ));
    }
    if !change.names.is_empty() {
        return changed("imported", change);
    }
    if !change.notes.iter().any(|note| matches!(note, Note::CommentsMoved(..))) {
        print(format_args!("nothing to move: `{file}` holds no value"))?;
    }
    print_notes(change.notes);
    Ok(())
}

pub fn restored(change: Change) -> Result<()> {
    if change.is_exposed_to_git {
        print_error(format_args!(
            "warning: `{}` now holds a value, and git does not ignore it; do not commit it",
            printable(&change.file)
        ));
    }
    changed("restored", change)
}

pub fn changed(verb: &str, Change { file, names, notes, .. }: Change) -> Result<()> {
    print(format_args!("{}: {verb} {}", printable(&file), names.join(", ")))?;
    print_notes(notes);
    Ok(())
}

pub fn relinked(old: &Path) -> Result<()> {
    print(format_args!("attached to the store of `{}`", printable(&old.to_string_lossy())))
}
