//! What a file keeps when it is written again, appended to or moved.

use std::os::unix::fs::MetadataExt;
use std::{fs, thread};

use landlock::{AccessFs, Ruleset, RulesetAttr};

use crate::support::Sandbox;

const RW: &str = "io,fs:read:.,fs:write:.";
const EDIT: &str = r#"write_file("f", replace(try read_file("f"), "a", "b"))"#;

fn utf16(text: &str, bytes_of: fn(u16) -> [u8; 2]) -> Vec<u8> {
    text.encode_utf16().flat_map(bytes_of).collect()
}

#[test]
fn a_file_is_written_back_as_it_was_saved() {
    let sandbox = Sandbox::new();
    let savings: [fn(&str) -> Vec<u8>; 3] =
        [|text| text.into(), |text| utf16(text, u16::to_le_bytes), |text| utf16(text, u16::to_be_bytes)];
    for text in ["\u{feff}a é\r\nc\r\n", "\u{feff}a\nc", "\u{feff}a\r\nc\n\n\r\nd\re\r\n", "\u{feff}"] {
        for saved in savings {
            sandbox.write("f", saved(text)).script(EDIT, RW).exits(0);
            assert_eq!(sandbox.bytes("f"), saved(&text.replace('a', "b")), "{text:?}");
        }
    }
    let insert = r#"write_file("./f", "new\n" + try read_file("f")) try append_file("f", "end\n")"#;
    sandbox.write("f", "a\r\nb\nc\r\n").script(insert, RW).exits(0);
    assert_eq!(sandbox.read("f"), "new\r\na\r\nb\nc\r\nend\r\n");
    sandbox
        .write("f", utf16("\u{feff}a", u16::to_le_bytes))
        .script(r#"try append_file("f", "é")"#, RW)
        .exits(0);
    assert_eq!(sandbox.bytes("f"), utf16("\u{feff}aé", u16::to_le_bytes));

    let copy = r#"try read_file("f") try copy_file("g", "f") try append_file("f", "b\n")"#;
    sandbox.write("f", "a\r\n").write("g", "a\n").script(copy, RW).exits(0);
    assert_eq!(sandbox.read("f"), "a\nb\n");

    let convert = r#"try read_file("f") write_file("f", replace(try read_file_exact("f"), "\r\n", "\n"))"#;
    sandbox.write("f", "a\r\n").script(convert, RW).exits(0);
    assert_eq!(sandbox.read("f"), "a\n");
}

/// Sets an ACL for user 4321 and one other attribute, or prints what a file has.
const ATTRIBUTES: &str = r#"import os, struct, sys
path = sys.argv[2]
entries = [(1, 6, -1), (2, 6, 4321), (4, 0, -1), (16, 6, -1), (32, 0, -1)]
acl = struct.pack("<I", 2) + b"".join(struct.pack("<HHi", *entry) for entry in entries)
if sys.argv[1] == "show":
    print(oct(os.stat(path).st_mode), sorted((name, os.getxattr(path, name)) for name in os.listxattr(path)))
else:
    os.setxattr(path, "system.posix_acl_" + sys.argv[1], acl)
    os.setxattr(path, "user.origin", b"here")
"#;

#[test]
fn an_acl_and_other_attributes_survive_and_none_is_inherited() {
    let sandbox = Sandbox::new();
    sandbox.write("~/attributes.py", ATTRIBUTES).write("f", "a").write("d/g", "a");
    sandbox.shell("python3 ~/attributes.py access f && python3 ~/attributes.py default d").exits(0);
    let show = || {
        sandbox
            .shell("python3 ~/attributes.py show f && python3 ~/attributes.py show d/g")
            .exits(0)
            .stdout
            .clone()
    };
    let before = show();
    sandbox.script(&format!(r#"{EDIT} try copy_file("f", "d/g")"#), RW).exits(0);
    assert_eq!((show(), sandbox.read("d/g")), (before, "b".to_owned()));
}

#[test]
fn nothing_is_written_through_a_hard_link() {
    for call in [r#"write_file("in/f", "ab")"#, r#"try append_file("in/f", "b")"#] {
        let sandbox = Sandbox::new();
        sandbox.write("other", "a").shell("mkdir in && ln other in/f").exits(0);
        sandbox.script(call, "fs:write:in").exits(0);
        assert_eq!([sandbox.read("other"), sandbox.read("in/f")], ["a", "ab"]);
    }
}

#[test]
fn a_file_in_a_closed_folder_is_written_in_place() {
    let sandbox = Sandbox::new();
    sandbox
        .write("d/f", "a long line")
        .write("d/g", "kept")
        .shell("ln d/g other && chmod 666 d/* && chmod 555 d")
        .exits(0);
    sandbox.script_unprivileged(r#"write_file("d/f", "short")"#, RW).exits(0);
    sandbox.script_unprivileged(r#"write_file("d/g", "new")"#, RW).stops_with("E608").says("hard links");
    assert_eq!([sandbox.read("d/f"), sandbox.read("other")], ["short", "kept"]);
    sandbox.shell("chmod 755 d").exits(0);
}

#[test]
#[ignore = "needs root"]
fn the_owner_survives_and_a_mounted_file_is_written() {
    let sandbox = Sandbox::new();
    sandbox.write("f", "a").shell("chown 1234:1234 f && chmod 4600 f").exits(0);
    sandbox.script(EDIT, RW).exits(0);
    let found = fs::metadata(sandbox.path("f")).unwrap();
    assert_eq!((found.uid(), found.gid(), sandbox.mode("f")), (1234, 1234, 0o600));

    sandbox
        .write("~/real", "a!")
        .write("edit.sh", format!("mount --bind ~/real f && sabline -e '{EDIT}' --allow {RW}"));
    sandbox.shell("unshare --mount sh edit.sh").exits(0);
    assert_eq!(sandbox.read("~/real"), "b!");
}

#[test]
#[ignore = "needs root"]
fn a_move_to_a_full_file_system_leaves_the_original() {
    let sandbox = Sandbox::new();
    let script = r#"try rename_file("small", "m/small") print(try read_file("m/small")) try rename_file("large", "m/large")"#;
    sandbox.write("small", "small").write("large", vec![b'x'; 1 << 20]);
    sandbox.write(
        "move.sh",
        format!(
            "mkdir m && mount -t tmpfs -o size=64k none m; sabline -e '{script}' --allow {RW}; ls -A . m"
        ),
    );
    sandbox
        .shell("unshare --mount sh move.sh")
        .prints("small\n.:\nlarge\nm\nmove.sh\n\nm:\nsmall\n")
        .says("No space");
}

#[test]
fn a_file_moves_where_the_kernel_cannot_rename_it() {
    // Like Landlock's first version, a ruleset that says nothing of renames forbids those between folders.
    let with_an_old_landlock = || {
        Ruleset::default()
            .handle_access(AccessFs::MakeBlock)
            .unwrap()
            .create()
            .unwrap()
            .restrict_self()
            .unwrap();
        let sandbox = Sandbox::new();
        sandbox
            .write("a/f", "moved")
            .write("b/taken", "kept")
            .shell("chmod 750 a/f && touch -d 2001-01-01 a/f")
            .exits(0);
        let before = fs::metadata(sandbox.path("a/f")).unwrap();
        sandbox.script(r#"try rename_file("a/f", "b/taken")"#, RW).exits(1).says("exists");
        sandbox
            .script(r#"try rename_file("a/f", "b/f") print([try list_dir("a"), try list_dir("b")])"#, RW)
            .prints("[[], [f, taken]]\n");
        let after = fs::metadata(sandbox.path("b/f")).unwrap();
        assert_ne!(after.ino(), before.ino());
        assert_eq!(
            (after.mode(), after.mtime(), sandbox.read("b/f")),
            (before.mode(), before.mtime(), "moved".to_owned())
        );
    };
    thread::spawn(with_an_old_landlock).join().unwrap();
}

#[test]
fn a_file_is_replaced_only_once_the_new_one_is_on_the_disk() {
    crate::machine::without(libc::SYS_fsync, libc::EIO, || {
        let sandbox = Sandbox::new();
        sandbox.write("f", "a").script(EDIT, RW).stops_with("E608").says("Input/output error");
        assert_eq!(sandbox.read("f"), "a");
    });
}

#[test]
fn a_new_credential_is_for_its_owner_alone() {
    let sandbox = Sandbox::new();
    let script = r#"write_file(".env", 1) try append_file("a.key", 1) write_file("plain", 1) try copy_file("plain", "b.pem")
        write_file("draft", 1) try rename_file("draft", ".npmrc") try make_dir(".ssh")"#;
    let named = [".env", "a.key", "b.pem", ".npmrc", ".ssh"];
    let allow = named.iter().fold(RW.to_owned(), |allow, name| format!("{allow},fs:write:{name}"));
    sandbox.shell(&format!("umask 022; sabline -e '{script}' --allow {allow}")).exits(0);
    assert_eq!(
        (named.map(|name| sandbox.mode(name)), sandbox.mode("plain")),
        ([0o600, 0o600, 0o600, 0o600, 0o700], 0o644)
    );
}
