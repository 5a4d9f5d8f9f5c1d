//! The `sabline.tools/1` manifest, and what a run has spent of it.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use sabline_abi::{Effect, grant_text};
use serde::de::IgnoredAny;
use serde::{Deserialize, Serialize};
use serde_json::Number;
use sha2::{Digest, Sha256};

use super::schema::Schema;
use crate::budget::Budget;

/// The tools that a host offers to one run. A run that has them speaks JSON lines on its standard
/// input and output.
#[derive(Clone)]
pub struct Tools {
    /// How long the host may take to answer one call. A read that blocks is not cut short, so pass
    /// [`Run::stdin`](crate::Run::stdin) through [`interruptible`](crate::interruptible).
    pub answer_timeout: Duration,
    pub(super) offered: Arc<BTreeMap<String, Tool>>,
    /// The host's own grants, which a call must pass too.
    pub(super) allow: Option<Budget>,
    spending: Arc<Mutex<Spending>>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Manifest {
    #[serde(rename = "schema")]
    _schema: Version,
    tools: BTreeMap<String, Tool>,
    #[serde(default)]
    allow: Vec<String>,
    #[serde(default)]
    ceiling: Ceiling,
}

#[derive(Deserialize)]
enum Version {
    #[serde(rename = "sabline.tools/1")]
    One,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(super) struct Tool {
    pub arguments: Schema,
    pub result: Secrecy,
    pub cost: f64,
    description: IgnoredAny,
}

#[derive(Clone, Copy, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(super) enum Secrecy {
    #[default]
    Text,
    Secret,
}

#[derive(Clone, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(super) struct Ceiling {
    pub calls: Option<u64>,
    pub cost: Option<Number>,
    pub unit: String,
}

impl Default for Ceiling {
    fn default() -> Ceiling {
        Ceiling { calls: None, cost: None, unit: "units".to_owned() }
    }
}

/// The manifest's ceiling and what has been spent, as the `exit` event and a receipt give them.
#[derive(Clone, Serialize)]
pub struct Spending {
    #[serde(flatten)]
    pub(super) ceiling: Ceiling,
    pub(super) calls_used: u64,
    pub(super) cost_used: f64,
    manifest_sha256: String,
    #[serde(skip)]
    pub(super) calls_of: BTreeMap<String, u64>,
}

impl Tools {
    /// The error says what is wrong with the manifest.
    pub fn from_manifest(bytes: Vec<u8>) -> Result<Tools, String> {
        let manifest_sha256 = hex::encode(Sha256::digest(&bytes));
        let text = crate::text::decoded(bytes).map_err(|error| error.to_string())?;
        let Manifest { tools, allow, ceiling, .. } =
            serde_json::from_str(&text).map_err(|error| error.to_string())?;
        if let Some((name, _)) =
            tools.iter().find(|(name, tool)| !grant_text::is_name(name) || tool.cost < 0.0)
        {
            return Err(format!(
                "`{name}` needs a name of letters, digits and `_.-`, and a cost of 0 or more"
            ));
        }
        let allow = (!allow.is_empty()).then(|| Budget::of_claims(&allow.join(",")));
        let allow = allow.transpose().map_err(|error| error.to_string())?;
        if allow.as_ref().is_some_and(|allow| allow.effects() != Effect::Tool.into()) {
            return Err("its `allow` holds only `tool` grants".to_owned());
        }
        let spending =
            Spending { ceiling, calls_used: 0, cost_used: 0.0, manifest_sha256, calls_of: BTreeMap::new() };
        Ok(Tools {
            answer_timeout: Duration::from_secs(120),
            offered: Arc::new(tools),
            allow,
            spending: Arc::new(Mutex::new(spending)),
        })
    }

    /// So far, by the run that has these tools or a clone of them.
    pub fn spent(&self) -> Spending {
        self.spending().clone()
    }

    pub(super) fn spending(&self) -> MutexGuard<'_, Spending> {
        self.spending.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
