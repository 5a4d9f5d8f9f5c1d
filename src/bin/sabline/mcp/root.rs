//! Finds the project's folder, since a client may start the server anywhere.

use std::env;
use std::path::{Path, PathBuf};

use anyhow::Result;

use crate::output::UsageError;

/// Outside a git checkout, the top of a project has one of these.
const SIGNS: [&str; 7] =
    ["sabline.toml", ".mcp.json", ".cursor", ".codex", ".claude", "AGENTS.md", "CLAUDE.md"];

/// Resolved. `None` if it would be the home folder or one above that, and nobody asked for it.
pub fn find(given: Option<&Path>) -> Result<Option<PathBuf>> {
    let resolved = |path: &Path| path.canonicalize().ok().filter(|root| root.is_dir());
    if let Some(given) = given {
        let root = resolved(given)
            .ok_or_else(|| UsageError(format!("the root `{}` is not a folder", given.display())))?;
        return Ok(Some(root));
    }
    let home = env::home_dir().and_then(|home| resolved(&home)).unwrap_or_else(|| "/".into());
    let named = env::var_os("CLAUDE_PROJECT_DIR").and_then(|folder| resolved(Path::new(&folder)));
    let start = env::current_dir()?;
    let folders = || start.ancestors().take_while(|folder| !home.starts_with(folder));
    let found = || {
        let marked = || folders().find(|folder| SIGNS.iter().any(|sign| folder.join(sign).exists()));
        folders()
            .find(|folder| folder.join(".git").exists())
            .or_else(marked)
            .or(folders().next())
            .map(Path::to_owned)
    };
    Ok(named.filter(|named| !home.starts_with(named)).or_else(found))
}
