//! The fuzz targets. Each checks that no input causes a panic or breaks an invariant. `fuzz/run` chooses one.

#![no_main]

use std::sync::LazyLock;
use std::time::Duration;

use sabline_abi::Manifest;
use sabline_compiler::{Analysis, NoFiles, Options, ProofOptions, Solver, Source};
use sabline_runtime::{Artifact, Budget, Tools};
use sabline_secrets::dotenv::{self, Assignment, Reference};

static TARGET: LazyLock<fn(&[u8])> = LazyLock::new(|| match std::env::var("FUZZ_TARGET").as_deref() {
    Ok("source") => |bytes| source(&String::from_utf8_lossy(bytes)),
    Ok("budget") => |bytes| budget(&String::from_utf8_lossy(bytes)),
    Ok("dotenv") => |bytes| env_file(&String::from_utf8_lossy(bytes)),
    Ok("manifest") => manifest,
    _ => panic!("FUZZ_TARGET is source, budget, dotenv or manifest"),
});

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| TARGET(bytes));

/// Lets the prover write all its questions, and answers none.
struct Undecided;

impl Solver for Undecided {
    fn ask(&mut self, _: &str, _: Duration) -> Option<String> {
        None
    }

    fn forget(&mut self) {}
}

fn source(text: &str) {
    let Ok(formatted) = sabline_compiler::format("a.vel", text) else { return };
    assert_eq!(sabline_compiler::format("a.vel", &formatted).as_ref(), Ok(&formatted));
    let source = Source { identity: String::new(), text: text.to_owned() };
    let analysis = Analysis::of_file("a.vel", source, &mut NoFiles);
    analysis.audit();
    if analysis.errors().is_empty() {
        analysis.needs();
        analysis.prove(
            Some(&mut Undecided),
            ProofOptions { timeout: Duration::ZERO, short_timeout: Duration::ZERO, loops: true },
        );
    }
    if let Ok(wasm) = analysis.build(Options::default()) {
        Artifact::new(wasm).expect("the host takes what the compiler makes");
    }
}

fn budget(text: &str) {
    let _ = Budget::parse(text);
    let Ok(budget) = Budget::of_claims(text) else { return };
    assert_eq!(budget.beyond(&budget), [""; 0]);
    let written = budget.to_string();
    if !budget.effects().is_empty() {
        let again = Budget::of_claims(&written).expect("a budget's own text is a budget");
        assert!(again.beyond(&budget).is_empty() && budget.beyond(&again).is_empty());
    }
}

fn env_file(text: &str) {
    match dotenv::assignment(&Assignment::of("NAME", text).written) {
        Ok(read_back) => assert_eq!(read_back.value(|_| Ok(None)).as_deref(), Ok(text)),
        Err(_) => assert!(text.contains('\0')),
    }
    let text = text.replace('\r', "\n");
    let Ok(lines) = dotenv::parse(&text) else { return };
    let written: Vec<_> = lines.iter().map(dotenv::Line::written).collect();
    assert_eq!(written.join("\n"), text.strip_suffix('\n').unwrap_or(&text));
    for line in &lines {
        if let dotenv::Line::Assignment(assignment) = line {
            let _ = assignment
                .value(|(Reference::Bare(name) | Reference::Braced(name))| Ok(Some(name.repeat(2))));
        }
    }
}

fn manifest(bytes: &[u8]) {
    let _ = Tools::from_manifest(bytes.to_vec());
    let of_artifact = Artifact::new(bytes.to_vec()).ok().and_then(|artifact| artifact.manifest().ok()?);
    for manifest in of_artifact.into_iter().chain(Manifest::decode(bytes)) {
        manifest.audit.narrowest_grants();
        for offset in manifest.sites.iter().map(|site| site.offset as usize).chain([0, usize::MAX]) {
            manifest.location_at(offset);
            manifest.operation_at(offset);
        }
        assert_eq!(Manifest::decode(&manifest.encode()), Ok(manifest));
    }
}
