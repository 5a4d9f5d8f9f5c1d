//! The access log: one line of JSON for each use of a project's secrets.

use std::io::Write;

use serde::{Deserialize, Serialize};

use crate::error::{Result, failed, read_if_there};
use crate::private;
use crate::project::Project;
use crate::store::Stores;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Access {
    /// RFC 3339, in UTC.
    pub time: String,
    /// The `env` command, or `script`.
    pub action: String,
    pub names: Vec<String>,
    /// Without its arguments, which may hold anything.
    pub program: Option<String>,
    pub model: Option<String>,
    pub provider: Option<String>,
    pub purpose: Option<String>,
    /// Whether the values could be seen.
    pub reveal: bool,
}

impl Access {
    pub fn now(action: &str, names: Vec<String>) -> Access {
        Access {
            time: format!("{:.0}", jiff::Timestamp::now()),
            action: action.to_owned(),
            names,
            ..Access::default()
        }
    }

    /// The project's log, oldest first.
    pub fn all(project: &Project) -> Result<Vec<Access>> {
        let log = read_if_there(&Stores::locate()?.path(&project.root, "log"))?.unwrap_or_default();
        Ok(log.split(|&byte| byte == b'\n').filter_map(|line| serde_json::from_slice(line).ok()).collect())
    }

    /// One write, so that the lines of concurrent runs do not mix.
    pub(crate) fn record(&self, stores: &Stores, project: &Project) -> Result<()> {
        stores.create_folder()?;
        let path = stores.path(&project.root, "log");
        let line = serde_json::to_string(self).map(|json| json + "\n").map_err(Into::into);
        line.and_then(|line| private::open_to_append(&path)?.write_all(line.as_bytes()))
            .map_err(failed("write", &path))
    }
}
