//! Runs the manual's examples, each page in its own project. A code block labelled with a file name is saved. Each
//! command of a `console` block must print what follows it, where `…` matches anything.

use std::fs;
use std::path::{Path, PathBuf};

use crate::support::{Reply, SABLINE, Sandbox, Server, repository};

const HOST: &str = "api.github.com";
/// `docs` tests the blocks of the first, and the second needs Z3.
#[cfg(target_os = "linux")]
const SET_APART: [&str; 2] = ["errors.md", "proofs.md"];

fn pages() -> impl Iterator<Item = PathBuf> {
    let docs = fs::read_dir(repository("docs")).unwrap().map(|entry| entry.unwrap().path());
    docs.chain(["README.md", "CHANGELOG.md"].map(repository))
}

fn fits(output: &str, expected: &str) -> bool {
    let Some((start, rest)) = expected.split_once('…') else { return output == expected };
    output
        .strip_prefix(start)
        .is_some_and(|output| output.char_indices().any(|(at, _)| fits(&output[at..], rest)))
}

/// Gives the number of commands.
fn follow(page: &Path, mut sandbox: Sandbox) -> usize {
    let github = Server::with_tls(HOST, |request| match request.headers.get("authorization") {
        Some(key) if key == "Bearer ghp_your_own_token" => Reply::ok(r#"{"login": "a-bot"}"#),
        _ => Reply::new(401, "{}"),
    });
    let trust = sandbox.write("~/trust.pem", &github.certificate).path("~/trust.pem");
    sandbox.set("SSL_CERT_FILE", trust.to_str().unwrap());
    let text = fs::read_to_string(page).unwrap().replace(HOST, &format!("{HOST}:{}", github.port));

    let (mut commands, mut scripts) = (Vec::new(), Vec::new());
    for block in text.split("\n```").skip(1).step_by(2) {
        let (label, body) = block.split_once('\n').unwrap();
        match label.split_once(' ') {
            Some((_, file)) => {
                sandbox.write(file, format!("{body}\n"));
                scripts.extend(file.ends_with(".vel").then_some(file));
            }
            // Building Sabline is the one thing that a test of it cannot do.
            None if label == "sh" => {
                assert!(body.lines().all(|line| line.starts_with("cargo ") || line.starts_with("pip ")))
            }
            // The library compiles it as a doctest.
            None if label == "rust,no_run" => assert!(page.ends_with("embedding.md"), "{page:?}"),
            None => {
                assert_eq!(label, "console", "in {page:?}");
                for step in format!("\n{body}").split("\n$ ").skip(1) {
                    let (command, expected) = step
                        .split_once('\n')
                        .map_or((step, String::new()), |(command, lines)| (command, format!("{lines}\n")));
                    let pin = if command.contains(HOST) { github.pin(HOST) } else { String::new() };
                    let output = sandbox.shell(&format!("exec 2>&1; {command} {pin}")).stdout;
                    assert!(fits(&output, &expected), "in {page:?}, `{command}` prints:\n{output}");
                    commands.push(command.to_owned());
                }
            }
        }
    }
    assert!(
        scripts.iter().all(|script| commands.iter().any(|command| command.contains(script))),
        "{page:?} has a script that is never run"
    );
    commands.len()
}

#[test]
#[cfg(target_os = "linux")]
fn every_snippet_and_transcript_is_true() {
    let pages = pages().filter(|page| !SET_APART.iter().any(|name| page.ends_with(name)));
    assert!(pages.map(|page| follow(&page, Sandbox::new())).sum::<usize>() > 30);
}

#[test]
#[ignore = "needs Z3"]
fn the_snippets_and_transcripts_about_proofs_are_true() {
    assert!(follow(&repository("docs/proofs.md"), Sandbox::with_z3()) > 0);
}

#[test]
fn every_link_leads_to_a_heading_and_every_test_that_is_named_exists() {
    for page in pages() {
        let text = fs::read_to_string(&page).unwrap();
        let links = text.split("](").skip(1).map(|rest| rest.split(')').next().unwrap());
        for link in links.filter(|link| !link.starts_with("https:")) {
            let (file, anchor) = link.split_once('#').unwrap_or((link, ""));
            let target = fs::read_to_string(page.with_file_name(file))
                .unwrap_or_else(|_| panic!("{link} in {page:?}"));
            let mut headings = target
                .lines()
                .filter(|line| line.starts_with('#'))
                .map(|line| line.trim_start_matches(['#', ' ']).to_lowercase().replace(' ', "-"));
            assert!(anchor.is_empty() || headings.any(|heading| heading == anchor), "{link} in {page:?}");
        }
    }
    let security = fs::read_to_string(repository("docs/security.md")).unwrap();
    let named: Vec<_> = security.split('`').filter_map(|quoted| quoted.split_once("::")).collect();
    assert!(named.len() > 10);
    for (module, test) in named {
        let source = fs::read_to_string(repository(&format!("tests/suite/{module}.rs"))).unwrap();
        assert!(source.contains(&format!("fn {test}()")), "{module}::{test}");
    }
}

#[test]
fn the_embedding_example_runs_its_script_and_is_refused() {
    let example = Path::new(SABLINE).with_file_name("examples/embed");
    Sandbox::new()
        .shell(&format!("'{}'", example.display()))
        .exits(0)
        .says("hello, host\nit was stopped: error[E310]");
}
