//! Finds what one artifact can touch that another cannot.

use std::collections::BTreeSet;

use sabline_abi::{Effect, Grant};
use sabline_runtime::Claims;

use super::counts::{exceeds, shown_count};
use crate::check::Findings;

/// What a new version can touch and an old one cannot.
pub struct NewCapabilities {
    /// The kinds of grant that its imports need. The host enforces these.
    pub imports: Vec<String>,
    /// What its manifest claims, which is not verified.
    pub claims: Vec<String>,
}

impl NewCapabilities {
    /// Each is from [`Findings::of_artifact`].
    pub fn between(old: Findings, new: Findings) -> NewCapabilities {
        let kinds = |findings: &Findings| {
            let imports = findings.imports.iter().flatten().filter(|import| import.effect.is_some());
            imports.map(|import| import.grant).collect::<BTreeSet<_>>()
        };
        let imports: Vec<_> = kinds(&new).difference(&kinds(&old)).map(|&kind| kind.to_owned()).collect();
        let (new, old) = (new.audit, old.audit);
        let claimed = Claims::new(old.every_grant());
        let mut claims: Vec<_> =
            new.every_grant().iter().filter(|grant| !claimed.covers(grant)).map(Grant::to_string).collect();
        claims.extend(
            new.databases.named.difference(&old.databases.named).map(|file| format!("the database {file}")),
        );
        for (effect, new_count, old_count) in
            [(Effect::Fs, new.fs_count, old.fs_count), (Effect::Net, new.net_count, old.net_count)]
        {
            if new.reached.contains(&effect) && old.reached.contains(&effect) && exceeds(new_count, old_count)
            {
                claims.push(format!(
                    "{} `{effect}` operations, up from {}",
                    shown_count(new_count),
                    shown_count(old_count)
                ));
            }
        }
        NewCapabilities { imports, claims }
    }

    /// Whether the new version can touch no more.
    pub fn is_empty(&self) -> bool {
        self.imports.is_empty() && self.claims.is_empty()
    }
}
