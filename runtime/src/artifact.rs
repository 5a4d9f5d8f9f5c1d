//! Validates a module's manifest and imports, before it is compiled.

use std::ops::Range;

use sabline_abi::manifest::SECTION_NAME;
use sabline_abi::{Code, Effects, Import, LARGEST_FUNCTION_BYTES, Manifest, Problem};
use wasmparser::{Encoding, Parser, Payload, TypeRef};

use crate::format1;

/// The bytes of a `.wasm` file, whoever wrote it.
#[derive(Clone, Debug)]
pub struct Artifact {
    bytes: Vec<u8>,
    imports: Vec<&'static Import>,
    manifest: Option<Range<usize>>,
}

impl Artifact {
    /// A larger module is refused.
    pub const LARGEST_BYTES: usize = 64 << 20;

    /// Refuses a damaged module, a newer format, and any import that Sabline does not offer.
    pub fn new(bytes: Vec<u8>) -> Result<Artifact, Problem> {
        if bytes.len() > Artifact::LARGEST_BYTES {
            return Err(too_large("module", Artifact::LARGEST_BYTES));
        }
        if !bytes.starts_with(b"\0asm") {
            return Err(unusable("it does not start as WebAssembly does"));
        }
        let (mut imports, mut manifest, mut unknown) = (Vec::new(), None, None);
        for payload in Parser::new(0).parse_all(&bytes) {
            match payload.map_err(unusable)? {
                Payload::Version { encoding: Encoding::Component, .. } => {
                    return Err(unusable("it is a component, not a core module"));
                }
                Payload::ImportSection(section) => {
                    for import in section.into_imports() {
                        let import = import.map_err(unusable)?;
                        match Import::find(import.module, import.name)
                            .or_else(|| format1::current_import(import.module, import.name))
                            .filter(|_| matches!(import.ty, TypeRef::Func(_)))
                        {
                            Some(known) => imports.push(known),
                            None => _ = unknown.get_or_insert(import),
                        }
                    }
                }
                Payload::CodeSectionEntry(body) if body.range().len() > LARGEST_FUNCTION_BYTES => {
                    return Err(too_large("function", LARGEST_FUNCTION_BYTES));
                }
                Payload::CustomSection(section) if section.name() == SECTION_NAME => {
                    Manifest::check_version(section.data())?;
                    manifest = Some(section.data_offset()..section.range().end);
                }
                _ => {}
            }
        }
        // A newer format is the better explanation of an unknown import, so that was tested first.
        if let Some(import) = unknown {
            return Err(unusable(format!(
                "it imports `{}` from `{}`, which Sabline does not offer",
                import.name, import.module
            )));
        }
        Ok(Artifact { bytes, imports, manifest })
    }

    /// As it was given.
    pub fn bytes(&self) -> &[u8] {
        &self.bytes
    }

    /// What the module can do at most, whatever its manifest says.
    pub fn effects(&self) -> Effects {
        self.imports.iter().filter_map(|import| import.effect).collect()
    }

    /// In the order of its import section.
    pub fn imports(&self) -> &[&'static Import] {
        &self.imports
    }

    /// Its manifest, where one that is missing or damaged claims nothing.
    pub(crate) fn claims(&self) -> Manifest {
        self.manifest().ok().flatten().unwrap_or_default()
    }

    /// What the module claims about itself, if anything.
    pub fn manifest(&self) -> Result<Option<Manifest>, Problem> {
        self.manifest.clone().map(|range| Manifest::decode(&self.bytes[range])).transpose()
    }
}

pub fn unusable(cause: impl std::fmt::Display) -> Problem {
    Problem::new(Code::BadArtifact, format!("this is not a module that Sabline can run: {cause}"))
        .fix("build it again with `sabline build`")
}

fn too_large(what: &str, limit: usize) -> Problem {
    Problem::new(Code::TooLarge, format!("a {what} may be at most {} MiB", limit >> 20))
        .fix("keep data in files, and split long functions")
}
