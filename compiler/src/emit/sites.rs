//! Builds the manifest, with its table from code offsets to source positions.

use std::path::Path;

use sabline_abi::audit::Audit;
use sabline_abi::manifest::{Manifest, Site};
use sabline_frontend::folder_of;

use super::function::Emitted;
use super::{Ordered, prefix_len};
use crate::ir::Operation;
use crate::program::Program;

/// `code_end` is the offset in the module at which the last of the bodies ends.
pub fn manifest(program: &Program, audit: Audit, bodies: &[Emitted], code_end: usize) -> Manifest {
    let mut files = Ordered::from_iter([program.entry]);
    let mut operations = Ordered::default();
    let mut sites: Vec<Site> = Vec::new();
    let mut start =
        code_end - bodies.iter().map(|body| prefix_len(body.bytes.len()) + body.bytes.len()).sum::<usize>();
    for body in bodies {
        start += prefix_len(body.bytes.len());
        for &(offset, site) in &body.sites {
            let (line, column) = site.span.map_or((0, 0), |span| program.sources.line_and_column(span));
            let site = Site {
                offset: (start + offset) as u32,
                file: site.span.map_or(0, |span| files.insert_full(span.file).0 as u32),
                line,
                column,
                operation: site.operation.map(|name| operations.insert_full(name).0 as u32),
            };
            if sites.last().is_none_or(|last| Site { offset: site.offset, ..*last } != site) {
                sites.push(site);
            }
        }
        start += body.bytes.len();
    }

    // The bytes must not depend on where the sources are.
    let folder = folder_of(&program.sources[program.entry].name);
    let relative = |name: &str| match name.strip_prefix(folder) {
        Some(relative) if Path::new(relative).is_relative() => relative.to_owned(),
        _ => name[folder_of(name).len()..].to_owned(),
    };
    let spelling = |operation| match operation {
        Operation::Builtin(name) => &program.symbols[name],
        Operation::Operator(operator) => operator.spelling(),
    };
    Manifest {
        audit,
        files: files.into_iter().map(|file| relative(&program.sources[file].name)).collect(),
        operations: operations.into_iter().map(|operation| spelling(operation).to_owned()).collect(),
        sites,
    }
}
