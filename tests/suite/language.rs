//! Tests what programs do: the ones in `tests/language`, and generated ones.
//!
//! Each program in `tests/language` has a `.out` file with what it prints and how it ends. `BLESS=1`
//! rewrites those files, for review in the diff. `SEEDS=FIRST..LAST` generates other programs.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use rstest::rstest;

use crate::generator::agreement::{check_builds, check_builds_and_evaluator, check_evaluator};
use crate::generator::builds::{Build, build_and_run, count_errors, format};
use crate::generator::program::{Language, generate};
use crate::generator::run::Ending;
use crate::generator::seeds::check_seeds;
use crate::support::{Ran, SABLINE, Sandbox, repository};

const GRANTS: &str = "io,env,declassify";

fn read(path: &Path) -> String {
    fs::read_to_string(path).unwrap()
}

/// Fails the test with the problem as it is written, where `unwrap` would escape its line ends.
#[track_caller]
fn passed<T>(result: Result<T, String>) -> T {
    match result {
        Ok(value) => value,
        Err(problem) => panic!("{problem}"),
    }
}

#[rstest]
fn output_matches_the_out_file(
    #[base_dir = "tests/language"]
    #[files("*.vel")]
    path: PathBuf,
) {
    let (sandbox, name) = (Sandbox::new(), path.file_name().unwrap().to_str().unwrap());
    let mut command = sandbox.command(SABLINE, &[name, "--allow", GRANTS]);
    let Ran { status, stdout, stderr } = command.current_dir(path.parent().unwrap()).output().unwrap().into();
    let mut output = stdout;
    if status != Some(0) || !stderr.is_empty() {
        output += &format!("--- status {}\n{stderr}", status.unwrap());
    }
    let expected = path.with_extension("out");
    if env::var_os("BLESS").is_some() {
        fs::write(&expected, &output).unwrap();
    }
    assert_eq!(output, read(&expected));
}

/// `#[files]` lists the folder when this file is compiled, and Cargo does not see a new program there.
#[test]
fn every_program_has_a_test() {
    let listed =
        Command::new(env::current_exe().unwrap()).args(["--list", "output_matches_the_out_file"]).output();
    let tests = String::from_utf8(listed.unwrap().stdout).unwrap();
    for entry in fs::read_dir(repository("tests/language")).unwrap() {
        if let Some(name) = entry.unwrap().file_name().to_str().unwrap().strip_suffix(".vel") {
            assert!(tests.contains(&format!("_{name}_vel:")), "for {name}.vel, run `touch {}`", file!());
        }
    }
}

#[rstest]
fn builds_agree_and_free_everything(
    #[base_dir = "tests/language"]
    #[files("*.vel")]
    // These do not compile, or not without other files.
    #[exclude("^(errors_|imports)")]
    // These would take hours without updates in place, which is their point.
    #[exclude("^linear_")]
    path: PathBuf,
) {
    passed(check_builds(&read(&path), GRANTS));
}

#[rstest]
fn evaluator_agrees(
    #[base_dir = "tests/language"]
    #[files("*.vel")]
    // These do not compile.
    #[exclude("^errors_")]
    // These are too large for an evaluator that copies every value.
    #[exclude("^(linear_|deep_values)")]
    // These need what it lacks: imports, most JSON builtins, the standard modules, and secrets.
    #[exclude(r"^(imports|json|library|secrets)\.vel")]
    // These print why a builtin failed, which the manual does not word.
    #[exclude("^(json_values|unknown_variant)")]
    path: PathBuf,
) {
    let source = read(&path);
    passed(check_evaluator(&source, &passed(build_and_run(&source, Build::Optimised, GRANTS))));
}

fn seeds(language: Language) -> Vec<u64> {
    let Ok(seeds) = env::var("SEEDS") else {
        return match language {
            // These take three times as long.
            Language::Whole => (0..12).collect(),
            // 5748 has a loop that never repeats, with a reference that only dead code in it uses.
            Language::Common => (0..30).chain([5748]).collect(),
        };
    };
    let (first, last) = seeds.split_once("..").expect("SEEDS is FIRST..LAST");
    (first.parse().unwrap()..last.parse().unwrap()).collect()
}

#[rstest]
#[case::whole(Language::Whole)]
#[case::common(Language::Common)]
fn builds_and_evaluator_agree_on_generated_programs(#[case] language: Language) {
    let report = check_seeds(seeds(language), language, |source| {
        let run = check_builds_and_evaluator(source)?;
        if run.stdout.is_empty() && run.ending == Ending::Exit(0) {
            return Err("it printed nothing to compare".to_owned());
        }
        Ok(run)
    });
    println!("{language:?}: {report}");
    assert!(report.failures.is_empty(), "{} seeds failed", report.failures.len());
    // An early error hides the rest of a program. A few seeds are too few to judge by.
    assert!(report.finished > report.ended_early || seeds(language).len() < 10, "too few ran to their end");
}

/// Generated programs rarely print one.
#[test]
fn a_float_halfway_between_its_shortest_forms_prints_alike() {
    passed(check_builds_and_evaluator("fn main() uses io { print(2222222222222223.25) }"));
}

/// The compiler gets the changed program, as if it had miscompiled the original.
#[rstest]
#[case::wrong_value("7 / 2", "7 % 2", "line 2 of the output")]
#[case::missing_line("print(7 / 2)", "", "line 2 of the output")]
#[case::extra_line("print(7 / 2)", "print(7 / 2) print(0)", "line 3 of the output")]
#[case::wrong_reason("\"why\"", "\"other\"", "the ending")]
#[case::exit_for_failure("fail \"why\"", "", "the ending")]
#[case::wrong_status("fail \"why\"", "exit_with(3)", "the ending")]
#[case::error_for_failure("fail \"why\"", "print([1][1])", "the ending")]
fn a_miscompiled_program_is_caught(#[case] old: &str, #[case] new: &str, #[case] difference: &str) {
    let source = r#"fn main() uses io or fail { print("a") print(7 / 2) fail "why" }"#;
    passed(check_builds_and_evaluator(source));
    let changed = passed(check_builds(&source.replace(old, new), GRANTS));
    let problem = check_evaluator(source, &changed).unwrap_err();
    assert!(problem.starts_with(difference), "{problem}");
}

#[test]
fn a_wrong_error_code_is_caught() {
    let overflows = passed(check_builds("fn main() uses io { print(9223372036854775807 + 1) }", GRANTS));
    let problem = check_evaluator("fn main() uses io { print([1][1]) }", &overflows).unwrap_err();
    assert!(problem.contains("E407") && problem.contains("E602"), "{problem}");
}

#[test]
fn every_failing_seed_is_reported() {
    let report = check_seeds(100..103, Language::Whole, |source| {
        let compiled =
            check_builds(&source.replace("fn main() uses io {", "fn main() uses io { print(0)"), GRANTS)?;
        check_evaluator(source, &compiled).map(|()| compiled)
    });
    assert_eq!(report.failures.len(), 3, "{report}");
    for (failure, seed) in report.failures.iter().zip(100..) {
        assert!(
            failure.starts_with(&format!("seed {seed},")) && failure.contains("output differs"),
            "{failure}"
        );
    }
}

#[rstest]
#[case::builtin("fn main() uses io { print(read_line()) }", "no builtin `read_line`")]
#[case::import(r#"import "csv.vel" fn main() { }"#, "csv.vel")]
#[case::unworded_reason(
    r#"fn main() uses io { check to_int("x") { ok n { } fail why { print(why) } } }"#,
    "BuiltinReason"
)]
fn what_the_evaluator_lacks_is_an_error(#[case] source: &str, #[case] lacking: &str) {
    let problem = check_builds_and_evaluator(source).unwrap_err();
    assert!(problem.starts_with("the evaluator cannot run it") && problem.contains(lacking), "{problem}");
}

/// Formatting changes only white space, and a second pass changes nothing.
fn check_formatting(source: &str) -> Result<(), String> {
    let visible = |text: &str| text.split_whitespace().collect::<String>();
    let problem = match format(source) {
        None if count_errors(source) == 0 => "a correct program is refused",
        Some(formatted) if visible(&formatted) != visible(source) => "more than white space changes",
        Some(formatted) if format(&formatted).as_ref() != Some(&formatted) => "a second pass changes it",
        Some(formatted) if count_errors(&formatted) != count_errors(source) => "the number of errors changes",
        _ => return Ok(()),
    };
    Err(problem.to_owned())
}

#[rstest]
fn formatting_keeps_the_program(
    #[base_dir = "tests/language"]
    #[files("*.vel")]
    path: PathBuf,
) {
    passed(check_formatting(&read(&path)));
}

#[test]
fn formatting_keeps_generated_programs() {
    let check = |seed| Some((seed, check_formatting(&generate(seed, Language::Whole)).err()?));
    assert_eq!((0..20).filter_map(check).collect::<Vec<_>>(), []);
}
