//! What one artifact can touch that another cannot. Imports are facts, and the rest is claimed.

use std::collections::BTreeSet;
use std::process::ExitCode;

use anyhow::Result;
use sabline_abi::{Effect, Grant, printable};
use sabline_runtime::Claims;
use serde_json::json;

use crate::commands::{print, status};
use crate::counts::{exceeds, shown_count};
use crate::findings::Findings;
use crate::report::Problems;
use crate::script;
use crate::sources::{Disk, Entry, Program};

pub fn main(new_file: &str, old_file: &str, json: bool) -> Result<ExitCode> {
    let examined =
        [new_file, old_file].map(|file| examine(file).inspect_err(|problems| problems.show(file, json)));
    // Not being able to compare is neither a pass nor a widening.
    let [Ok(new), Ok(old)] = examined else { return Ok(ExitCode::from(2)) };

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
        if new.reached.contains(&effect) && old.reached.contains(&effect) && exceeds(new_count, old_count) {
            claims.push(format!(
                "{} `{effect}` operations, up from {}",
                shown_count(new_count),
                shown_count(old_count)
            ));
        }
    }

    let is_wider = !imports.is_empty() || !claims.is_empty();
    if json {
        print(format_args!("{:#}", json!({ "widens": is_wider, "imports": imports, "claims": claims })))?;
    } else {
        let verdict = if is_wider { "can touch more than" } else { "can touch no more than" };
        print(printable(&format!("{new_file} {verdict} {old_file}")))?;
        for (title, gains) in [
            ("by its imports, which the host enforces", imports),
            ("by its claims, which are not verified", claims),
        ] {
            let gains = if gains.is_empty() { "nothing new".to_owned() } else { gains.join(", ") };
            print(printable(&format!("  {title}: {gains}")))?;
        }
    }
    Ok(status(!is_wider))
}

fn examine(file: &str) -> Result<Findings, Problems> {
    let artifact = match Disk::default().open(&Entry::File(file.to_owned()))? {
        Program::Source(mut analysis) => script::build(&mut analysis)?,
        Program::Artifact(artifact) => artifact,
    };
    Ok(Findings::of_artifact(&artifact)?)
}
