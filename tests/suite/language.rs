//! `tests/language` holds programs, each beside a `.out` file with what it prints and how it ends.
//! `BLESS=1 cargo test` rewrites those files, for review in the diff.

use std::{env, fs};

use sabline_compiler::{Analysis, NoFiles, Source};
use sabline_runtime::Budget;

use crate::generator::oracle::agreed_ending;
use crate::generator::{Language, program};
use crate::support::{Ran, SABLINE, Sandbox, repository};

const GRANTS: &str = "io,env,declassify";

fn programs() -> Vec<(String, String)> {
    let names = fs::read_dir(repository("tests/language"))
        .unwrap()
        .map(|entry| entry.unwrap().file_name().into_string().unwrap());
    names
        .filter(|name| name.ends_with(".vel"))
        .map(|name| (fs::read_to_string(repository("tests/language").join(&name)).unwrap(), name))
        .map(|(text, name)| (name, text))
        .collect()
}

#[test]
fn each_program_ends_as_its_out_file_says() {
    let (sandbox, folder) = (Sandbox::new(), repository("tests/language"));
    for (name, _) in programs() {
        let Ran { status, stdout, stderr } = sandbox
            .command(SABLINE, &[&name, "--allow", GRANTS])
            .current_dir(&folder)
            .output()
            .unwrap()
            .into();
        let ending = if status == Some(0) && stderr.is_empty() {
            String::new()
        } else {
            format!("--- status {}\n{stderr}", status.unwrap())
        };
        let expected = folder.join(&name).with_extension("out");
        if env::var_os("BLESS").is_some() {
            fs::write(&expected, stdout.clone() + &ending).unwrap();
        }
        assert_eq!(stdout + &ending, fs::read_to_string(expected).unwrap(), "{name}");
    }
}

fn analysed(name: &str, text: String) -> Analysis {
    Analysis::of_file(name, Source { identity: String::new(), text }, &mut NoFiles)
}

#[test]
fn each_program_ends_alike_in_every_build_and_leaves_nothing_allocated() {
    // Those named `linear_…` would take hours without updates in place, which is their point.
    let analyses = programs()
        .into_iter()
        .filter(|(name, _)| !name.starts_with("linear_"))
        .map(|(name, text)| (analysed(&name, text), name));
    let mut compared = 0;
    for (mut analysis, name) in analyses.filter(|(analysis, _)| analysis.errors().is_empty()) {
        agreed_ending(&mut analysis, &Budget::parse(GRANTS).unwrap())
            .unwrap_or_else(|difference| panic!("{name}: {difference}"));
        compared += 1;
    }
    assert!(compared > 10);
}

#[test]
fn generated_programs_end_alike_in_every_build_and_leave_nothing_allocated() {
    let batch = (0..40).zip([Language::Whole, Language::Whole, Language::Common].into_iter().cycle());
    // It has a rare shape: a loop that never repeats, with a reference that only dead code in it uses.
    let rare = [(5748, Language::Whole), (5748, Language::Common)];
    for (seed, language) in batch.chain(rare) {
        let text = program(seed, language);
        let ending = agreed_ending(&mut analysed("generated.vel", text.clone()), &Budget::default());
        assert!(
            ending
                .is_ok_and(|ending| !ending.stdout.is_empty()
                    || ending.outcome != sabline_runtime::Outcome::Exited(0)),
            "seed {seed}:\n{text}"
        );
    }
}

#[test]
fn formatting_is_idempotent_and_keeps_every_token_and_comment() {
    let generated = (0..20).map(|seed| (format!("seed {seed}"), program(seed, Language::Whole)));
    let visible = |text: &str| text.split_whitespace().collect::<String>();
    for (name, text) in programs().into_iter().chain(generated) {
        let Ok(formatted) = sabline_compiler::format(&name, &text) else { continue };
        assert_eq!(visible(&formatted), visible(&text), "{name}");
        assert_eq!(sabline_compiler::format(&name, &formatted).as_ref(), Ok(&formatted), "{name}");
        assert_eq!(analysed(&name, formatted).errors().len(), analysed(&name, text).errors().len(), "{name}");
    }
}
