//! The card, the error codes' examples, and the pages that are generated.
//! `BLESS=1 cargo test` rewrites those pages.

use std::fmt::Write;
use std::{env, fs};

use sabline_abi::Code;
use sabline_compiler::catalog;

use crate::support::{Sandbox, repository};

fn snippets(markdown: &str) -> Vec<&str> {
    markdown.split("```sabline\n").skip(1).map(|rest| rest.split("```").next().unwrap()).collect()
}

#[test]
fn the_card_is_short_and_has_the_functions_that_it_names() {
    let card = Sandbox::new().run(&["card"]).stdout;
    assert!(card.len() <= 16_000, "{} bytes", card.len());
    let template = fs::read_to_string(repository("src/card.md")).unwrap();
    for (written, shown) in template.lines().zip(card.lines()).filter(|(written, _)| written.starts_with('@'))
    {
        for name in written.split(' ').skip(1) {
            assert!(["(", "/"].iter().any(|next| shown.contains(&format!("{name}{next}"))), "{name}");
        }
    }
}

#[test]
fn the_card_of_each_module_gives_the_rest() {
    let sandbox = Sandbox::new();
    let modules = sandbox.run(&["card", "modules"]).stdout;
    let pages: String =
        modules.trim().split(", ").map(|module| sandbox.run(&["card", module]).stdout).collect();
    for section in catalog() {
        for function in &section.functions {
            assert!(pages.contains(&format!("`{}{}(", section.prefix(), function.name)), "{}", function.name);
        }
    }
    sandbox.run(&["card", "csv.parse"]).exits(0).says("The cells of each row");
    sandbox.run(&["card", "nothing"]).exits(2).says("the modules are bytes, ");
}

#[test]
fn every_snippet_of_the_card_compiles() {
    let sandbox = Sandbox::new();
    let card = sandbox.run(&["card"]).stdout;
    assert!(!snippets(&card).is_empty());
    for snippet in snippets(&card) {
        sandbox.write("s.vel", snippet).run(&["build", "s.vel"]).exits(0);
    }
}

#[test]
fn each_error_codes_wrong_example_gives_it_and_its_right_example_runs() {
    let sandbox = Sandbox::new();
    for (code, example) in
        Code::ALL.iter().filter_map(|&code| Some((code, code.example().filter(|_| !code.is_refutation())?)))
    {
        sandbox.script(example.wrong, "io").stops_with(&code.to_string());
        sandbox.script(example.right, "io").exits(0);
    }
    sandbox.run(&["explain", "E560"]).exits(0).says(Code::SecretLeak.explanation());
    sandbox.run(&["explain", "E9999"]).exits(2);
}

fn assert_current(page: &str, text: &str) {
    if env::var_os("BLESS").is_some() {
        fs::write(repository(page), text).unwrap();
    }
    assert!(
        fs::read_to_string(repository(page)).unwrap() == text,
        "{page} is out of date: run `BLESS=1 cargo test`"
    );
}

#[test]
fn the_page_of_errors_is_current() {
    let mut page =
        "# Errors\n\nGenerated from `wit/src/code.rs`; `sabline explain E560` prints one entry.\n".to_owned();
    for &code in Code::ALL {
        write!(page, "\n## {code}: {}\n\n{}\n", code.title(), code.explanation()).unwrap();
        code.example().inspect(|example| {
            write!(page, "\n```\n// wrong\n{}\n// right\n{}\n```\n", example.wrong, example.right).unwrap()
        });
    }
    assert_current("docs/errors.md", &page);
}

#[test]
fn the_page_of_functions_is_current() {
    let mut page = "# Library\n\nGenerated from `compiler/prelude` and `compiler/stdlib`. Nothing here needs an import.\n".to_owned();
    for section in catalog() {
        write!(page, "\n{}", section.page()).unwrap();
    }
    assert_current("docs/library.md", &page);
}
