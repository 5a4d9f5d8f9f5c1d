//! All that can be learnt of a program without running it.

use sabline_abi::audit::{Audit, Needs};
use sabline_abi::{Import, Problem};
use sabline_compiler::Analysis;
use sabline_runtime::Artifact;

use crate::report::Report;
use crate::sources::{self, Disk, Entry, Program};

#[derive(Default)]
pub struct Findings {
    pub errors: Vec<Report>,
    pub warnings: Vec<Report>,
    pub function_count: usize,
    pub audit: Audit,
    pub needs: Needs,
    /// For an artifact: its imports, which are all that the host goes by.
    pub imports: Option<Vec<&'static Import>>,
}

impl From<Problem> for Findings {
    fn from(problem: Problem) -> Findings {
        Findings { errors: vec![problem.into()], ..Findings::default() }
    }
}

impl Findings {
    pub fn check(disk: &mut Disk, entry: &Entry) -> Findings {
        disk.analyse(entry).map_or_else(Findings::from, |mut analysis| Findings::of_source(&mut analysis))
    }

    pub fn audit(disk: &mut Disk, entry: &Entry) -> Findings {
        let examined = disk.open(entry).and_then(|program| match program {
            Program::Source(mut analysis) => Ok(Findings {
                audit: analysis.audit(),
                needs: analysis.needs(),
                ..Findings::of_source(&mut analysis)
            }),
            Program::Artifact(artifact) => Findings::of_artifact(&artifact),
        });
        examined.unwrap_or_else(Findings::from)
    }

    fn of_source(analysis: &mut Analysis) -> Findings {
        Findings {
            errors: sources::reports(analysis, analysis.errors(), false),
            warnings: sources::reports(analysis, analysis.warnings(), true),
            function_count: analysis.function_count(),
            ..Findings::default()
        }
    }

    /// Where the manifest and the imports disagree about effects, the imports are right.
    pub fn of_artifact(artifact: &Artifact) -> Result<Findings, Problem> {
        let mut audit = artifact.manifest()?.unwrap_or_default().audit;
        audit.reached = artifact.effects().iter().collect();
        audit.effects.extend(&audit.reached);
        Ok(Findings { audit, imports: Some(artifact.imports().to_vec()), ..Findings::default() })
    }

    pub fn reports(&self) -> impl Iterator<Item = &Report> {
        self.errors.iter().chain(&self.warnings)
    }
}
