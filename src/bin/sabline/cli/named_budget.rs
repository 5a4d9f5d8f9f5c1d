//! The budgets of `sabline.toml`. The file is read only for `--budget`, so a clone grants itself nothing.

use std::collections::BTreeMap;
use std::fs;
use std::path::PathBuf;
use std::time::Duration;

use anyhow::Result;
use sabline_secrets::Project;
use serde::Deserialize;

use crate::output::UsageError;
use crate::units::{mebibytes, seconds};

const FILE: &str = "sabline.toml";

pub struct NamedBudget {
    /// Relative paths are taken from its folder.
    pub file: PathBuf,
    pub allow: String,
    pub timeout: Option<Duration>,
    pub max_memory: Option<usize>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Settings {
    #[serde(default)]
    budgets: BTreeMap<String, BudgetTable>,
}

#[derive(Deserialize)]
#[serde(
    deny_unknown_fields,
    rename_all = "kebab-case",
    expecting = "a table such as `[budgets.ci]`, with `allow`"
)]
struct BudgetTable {
    allow: Grants,
    timeout: Option<f64>,
    max_memory_mb: Option<u64>,
}

#[derive(Deserialize)]
#[serde(untagged, expecting = "`allow` is a list of grants, or one text as for `--allow`")]
enum Grants {
    Text(String),
    List(Vec<String>),
}

impl NamedBudget {
    /// From the nearest file, going up no further than the checkout.
    pub fn find(name: &str) -> Result<NamedBudget> {
        let Project { working_dir, checkout, .. } = Project::current()?;
        let mut folders = working_dir.ancestors().take_while(|folder| folder.starts_with(&checkout));
        let folder = folders.find(|folder| folder.join(FILE).is_file()).ok_or_else(|| {
            UsageError(format!("`--budget` needs a {FILE} with `[budgets.{name}]` and `allow = [\"io\"]`"))
        })?;
        let path = folder.join(FILE);
        let unusable = |cause: &str| UsageError(format!("cannot use `{}`: {cause}", path.display()));
        let text = fs::read(&path)
            .and_then(sabline_runtime::decoded)
            .map_err(|error| unusable(&error.to_string()))?;
        let Settings { mut budgets } = toml_edit::de::from_str(&text).map_err(|error| {
            let line = text[..error.span().map_or(0, |span| span.start)].matches('\n').count() + 1;
            unusable(&format!("line {line}: {}", error.message()))
        })?;
        let Some(BudgetTable { allow, timeout, max_memory_mb }) = budgets.remove(name) else {
            let names: Vec<_> = budgets.into_keys().collect();
            return Err(unusable(&format!("it has no budget `{name}`, only [{}]", names.join(", "))).into());
        };
        Ok(NamedBudget {
            file: path.clone(),
            allow: match allow {
                Grants::Text(text) => text,
                Grants::List(grants) => grants.join(","),
            },
            timeout: timeout.map(|limit| seconds(&limit.to_string())).transpose().map_err(unusable)?,
            max_memory: max_memory_mb
                .map(|limit| mebibytes(&limit.to_string()))
                .transpose()
                .map_err(unusable)?,
        })
    }
}
