//! The file functions on awkward trees: empty paths, slashes, links, and names that are not text.

use std::collections::BTreeMap;
use std::ffi::OsStr;
use std::fs;
use std::os::unix::ffi::OsStrExt;
use std::path::PathBuf;

use crate::support::Sandbox;

const RW: &str = "io,fs:read:.,fs:write:.";

/// Each entry's kind and contents.
fn snapshot(folder: PathBuf) -> BTreeMap<PathBuf, String> {
    let entries = walkdir::WalkDir::new(&folder).into_iter().map(Result::unwrap);
    let described = entries.map(|entry| {
        let path = entry.path();
        let what = fs::read_link(path)
            .map(|target| format!("link to {target:?}"))
            .or_else(|_| fs::read_to_string(path));
        (path.strip_prefix(&folder).unwrap().to_owned(), what.unwrap_or("folder".to_owned()))
    });
    described.collect()
}

/// Each case gets a tree of its own from both sides. We may refuse more than Python does, but what we do is what it does.
#[test]
fn successful_file_operations_match_pythons() {
    let paths = [
        "f",
        "f/",
        "f/.",
        "f/..",
        "f/../g",
        "d",
        "d/",
        "d/.",
        "d/..",
        "d//x",
        "d/../f",
        "empty",
        "empty/",
        "empty/.",
        "new",
        "new/",
        "new/.",
        "new/../f",
        "new/x",
        "to_f",
        "to_f/",
        "to_d",
        "to_d/",
        "to_d/.",
        "to_d/x",
        "to_deep/../x",
        "dangling",
        "dangling/",
        "dangling/x",
        "circle",
        "./f",
    ];
    let operations = [
        ("try read_file(@)", "open(@).read()"),
        ("try file_size(@)", "os.path.getsize(@)"),
        ("file_exists(@)", "os.path.exists(@)"),
        ("is_dir(@)", "os.path.isdir(@)"),
        ("is_link(@)", "os.path.islink(@)"),
        ("try list_dir(@)", "sorted(os.listdir(@))"),
        (r#"try append_file(@, "+")"#, r#"open(@, "a").write("+")"#),
        ("try make_dir(@)", "os.makedirs(@, exist_ok=True)"),
        ("try remove_file(@)", "os.rmdir(@) if stat.S_ISDIR(os.lstat(@).st_mode) else os.unlink(@)"),
        ("try remove_tree(@)", "shutil.rmtree(@) if stat.S_ISDIR(os.lstat(@).st_mode) else os.unlink(@)"),
        (r##"try copy_file(@, "#/copy")"##, r##"shutil.copyfile(@, "#/copy")"##),
        (r##"try copy_file("#/f", @)"##, r##"shutil.copyfile("#/f", @)"##),
        (r##"try rename_file(@, "#/moved")"##, r##"os.rename(@, "#/moved")"##),
        (r##"try rename_file("#/f", @)"##, r##"os.rename("#/f", @)"##),
    ];
    let cases: Vec<_> =
        operations.iter().enumerate().flat_map(|operation| paths.map(|path| (operation, path))).collect();
    let (mut ours, mut theirs) = (String::new(), "import json, os, shutil, stat\n".to_owned());
    let (mut calls, sandbox) = (String::new(), Sandbox::new());
    for (number, &((kind, (own, python)), path)) in cases.iter().enumerate() {
        let filled = |code: &str, side| {
            code.replace('@', &format!(r##""#/{path}""##)).replace('#', &format!("{side}/{number}"))
        };
        let has_result = kind < 6;
        let body = if has_result {
            format!("return json_of({})", filled(own, "ours"))
        } else {
            format!("{} return \"0\"", filled(own, "ours"))
        };
        ours += &format!("fn case_{number}() -> Text uses fs or fail {{ {body} }}\n");
        calls += &format!("print(case_{number}() else \"failed\")\n");
        let shown = if has_result { "json.dumps(result)" } else { "0" };
        theirs += &format!(
            "try:\n result = {}\n print({shown})\nexcept OSError:\n print('failed')\n",
            filled(python, "theirs")
        );
        for side in ["ours", "theirs"] {
            let at = |name| format!("{side}/{number}/{name}");
            sandbox
                .write(&at("f"), "F")
                .write(&at("g"), "G")
                .write(&at("d/x"), "X")
                .write(&at("d/deep/y"), "Y");
            fs::create_dir(sandbox.path(&at("empty"))).unwrap();
            for (name, target) in [
                ("to_f", "f"),
                ("to_d", "d"),
                ("to_deep", "d/deep"),
                ("dangling", "none"),
                ("circle", "circle"),
            ] {
                sandbox.link(&at(name), target);
            }
        }
    }
    sandbox
        .write("ours.vel", format!("{ours}fn main() uses io, fs {{\n{calls}}}"))
        .write("theirs.py", theirs);
    let (ours, theirs) = (sandbox.run(&["ours.vel", "--allow", RW]), sandbox.shell("python3 theirs.py"));
    let results: Vec<_> = ours.exits(0).stdout.lines().zip(theirs.exits(0).stdout.lines()).collect();
    assert_eq!(results.len(), cases.len());
    let untouched = snapshot(sandbox.path("theirs/0"));
    let mut differences = Vec::new();
    for (number, (&(own, python), ((_, (code, _)), path))) in results.iter().zip(&cases).enumerate() {
        let [own_tree, python_tree] =
            ["ours", "theirs"].map(|side| snapshot(sandbox.path(&format!("{side}/{number}"))));
        let is_right =
            if own == "failed" { own_tree == untouched } else { own == python && own_tree == python_tree };
        differences.extend((!is_right).then(|| format!("{code} of {path}: {own}, and Python {python}")));
    }
    assert_eq!(differences, [""; 0]);
    assert!(results.iter().filter(|(own, _)| *own != "failed").count() > cases.len() / 3);
}

#[test]
fn an_empty_path_is_a_failure_everywhere() {
    let sandbox = Sandbox::new();
    sandbox.write("kept", "kept");
    let calls = r#"walk("") glob("") list_dir("") read_file("") file_size("") make_dir("") remove_file("") remove_tree("")
        append_file("",1) copy_file("kept","") rename_file("kept","") db.open("")"#;
    for call in calls.split_whitespace() {
        sandbox.script(&format!("try {call}"), "fs,ffi").exits(1).says("is empty");
    }
    sandbox.script(r#"write_file("", 1)"#, RW).stops_with("E608").says("is empty");
    sandbox
        .script(r#"print([is_dir(""), file_exists(""), is_link("")])"#, RW)
        .prints("[false, false, false]\n");
    sandbox.script(r#"write_file("backup/", 1)"#, RW).stops_with("E608").says("names a folder");
    sandbox.script(r#"print(try glob("*"))"#, RW).prints("[kept]\n");
}

#[test]
fn remove_tree_follows_no_link_and_removes_nothing_beside_a_protected_entry() {
    let sandbox = Sandbox::new();
    sandbox
        .write("new/kept", "")
        .write(".env", "")
        .write("old/a/b", "")
        .link("old/link", "../new")
        .link("old/a/env", "../../.env");
    sandbox.link("old/null", "/dev/null").script(r#"try remove_tree("old")"#, RW).exits(0);
    assert!(
        !sandbox.path("old").exists() && sandbox.path("new/kept").exists() && sandbox.path(".env").exists()
    );

    for protected in ["site/z/.env", "site/z/.git/HEAD"] {
        sandbox
            .write("site/a", "")
            .write(protected, "")
            .script(r#"try remove_tree("site")"#, RW)
            .stops_with("E318");
        assert!(sandbox.path("site/a").exists() && sandbox.path(protected).exists());
        sandbox
            .script(r#"try remove_tree("site")"#, &format!("{RW},fs:write:site/z/.env,fs:write:site/z/.git"))
            .exits(0);
    }
    for path in [".", "./", "new/..", "../project"] {
        sandbox.script(&format!(r#"try remove_tree("{path}")"#), "fs").exits(1).says("working directory");
    }
}

#[test]
fn a_granted_folder_can_itself_be_removed_and_made_again() {
    let sandbox = Sandbox::new();
    let again = r#"try remove_tree("build") print([file_exists("build"), contains_item(try list_dir("."), "build")])
        try make_dir("build") write_file("build/new", 1) print(try list_dir("build"))"#;
    for allow in ["io,fs:read:.,fs:write:build", "io,fs:read:build,fs:read:.,fs:write:."] {
        sandbox.write("build/a/old", "").script(again, allow).prints("[false, false]\n[new]\n");
    }
    sandbox
        .script(
            r#"try remove_tree("build") write_file("build", 1) try remove_file("build")"#,
            "fs:read:build,fs:write:.",
        )
        .exits(0);
    sandbox
        .write("build/a", "")
        .script(r#"try remove_file("build")"#, "fs:write:build")
        .exits(1)
        .says("not empty");
    sandbox.script(r#"try remove_tree("build")"#, "fs:write:build").exits(0);
    assert!(!sandbox.path("build").exists());
}

#[test]
#[cfg(target_os = "linux")]
fn a_listing_skips_unreadable_entries_and_reports_them_once() {
    let sandbox = Sandbox::new();
    sandbox
        .write("t/a.ts", "")
        .write("t/closed/b.ts", "")
        .write("t/c.key", "")
        .write("t/d.md", "")
        .link("t/link.ts", "a.ts");
    fs::write(sandbox.path("t").join(OsStr::from_bytes(b"caf\xe9.ts")), "").unwrap();
    sandbox.shell("chmod 0 t/closed").exits(0);
    let ran =
        sandbox.script_unprivileged(r#"for i in 0 to 2 { print(try glob("t/**/*.ts")) }"#, "io,fs:read:t");
    ran.prints("[t/a.ts]\n[t/a.ts]\n")
        .says("`t/closed` (Permission denied)")
        .says("not UTF-8")
        .says("`t/link.ts` (a link)")
        .hides("c.key");
    assert_eq!(ran.stderr.lines().count(), 1);
    sandbox.shell("chmod 755 t/closed").exits(0);
    sandbox
        .script(r#"print(try walk("t"))"#, RW)
        .prints("[t/a.ts, t/closed/b.ts, t/d.md]\n")
        .says("`t/c.key` (a credential)");
    sandbox
        .script(r#"print(try list_dir("t"))"#, RW)
        .prints("[a.ts, c.key, closed, d.md, link.ts]\n")
        .says("not UTF-8");
}

#[test]
fn a_pattern_that_spells_a_credentials_name_lists_it() {
    let sandbox = Sandbox::new();
    sandbox
        .write("d/a.key", "")
        .write("d/a.json", "")
        .write("d/credentials.json", "")
        .write("d/.env.local", "");
    sandbox.write("d/e/.aws/config", "").write("d/e/.git/HEAD", "").link("d/link", "a.json");
    for (pattern, found) in [
        ("d/*.key", "d/a.key"),
        ("**/.env*", "d/.env.local"),
        ("d/*.{key,json}", "d/a.json, d/a.key"),
        ("d/credentials.json", "d/credentials.json"),
        ("**/.aws/*", "d/e/.aws/config"),
        ("**/.git/HEAD", "d/e/.git/HEAD"),
        ("d/link", "d/link"),
        ("d/*", "d/a.json"),
    ] {
        sandbox.script(&format!(r#"print(try glob("{pattern}"))"#), RW).prints(&format!("[{found}]\n"));
    }
    sandbox.script(r#"try glob("d/*/")"#, RW).exits(1).says("does not end in `/`");
}
