//! `sabline env run` and `sabline env add` on a terminal.

use crate::support::{GIT, Sandbox, Terminal, eventually};

const PROMPT: &str = "ready> ";

fn project() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.import(".env", "TOK=plum-Otter-7731-quartz\nPEM=\"first-line-wren\nsecond-line-teal\"\n");
    sandbox
}

/// Runs the same steps twice at a shell's prompt: with the command alone, and with it under `env run`.
fn converse(sandbox: &Sandbox, command: &str, conversation: impl Fn(&mut Terminal)) {
    for prefix in ["", "sabline env run -- "] {
        let mut shell = sandbox.command("sh", &["-i"]);
        shell.env("PS1", PROMPT);
        let mut terminal = Terminal::spawn(shell);
        conversation(terminal.wait_for(PROMPT).type_in(&format!("{prefix}{command}\n")));
        terminal.wait_for(PROMPT).type_in("echo status $?\n").wait_for("status 0\r\n");
        assert!(terminal.is_cooked(), "`{prefix}{command}` left the terminal raw");
        terminal.child.kill().and_then(|()| terminal.child.wait()).unwrap();
    }
}

#[test]
fn a_terminal_stays_a_terminal_and_is_masked() {
    let (sandbox, script) = (
        project(),
        r#"test -t 1 && echo tty; echo "$TOK"; echo "$PEM"; printf "name? "; read n; echo "hello $n""#,
    );
    let mut terminal = Terminal::spawn(sandbox.command("sabline", &["env", "run", "--", "sh", "-c", script]));
    terminal.wait_for("name? ").type_in("you\n").wait_for("hello you\r\n");
    assert_eq!(terminal.screen, "tty\r\n[redacted:TOK]\r\n[redacted:PEM]\r\nname? you\r\nhello you\r\n");
    assert!(terminal.child.wait().unwrap().success());
}

#[test]
fn a_prompt_ending_in_a_secrets_first_letter_is_shown() {
    let sandbox = project();
    let script =
        r#"printf "step p"; read _; printf "%s" "${TOK%${TOK#??}}"; sleep 0.3; echo "${TOK#??} done""#;
    let mut terminal = Terminal::spawn(sandbox.command("sabline", &["env", "run", "--", "sh", "-c", script]));
    terminal.wait_for("step p").type_in("\n").wait_for("[redacted:TOK] done");
    assert!(!terminal.screen.contains("Otter"), "{}", terminal.screen);
    terminal.child.wait().unwrap();
}

#[test]
fn a_python_prompt_echoes_each_key_and_takes_ctrl_c() {
    converse(&project(), "python3 -q", |terminal| {
        terminal.wait_for(">>> ").type_in("p").wait_for("p").type_in("rint(6 * 7)\r").wait_for("42");
        terminal
            .wait_for(">>> ")
            .type_in("import time; print(5 * 5); [time.sleep(0.1) for _ in range(999)]\r")
            .wait_for("25")
            .type_in("\x03");
        terminal.wait_for("KeyboardInterrupt").wait_for(">>> ").type_in("exit()\r");
    });
}

#[test]
fn a_password_prompt_shows_nothing_of_what_is_typed() {
    converse(
        &project(),
        "python3 -c 'import getpass; print(len(getpass.getpass()), \"letters\")'",
        |terminal| {
            terminal.wait_for("Password: ").type_in("unseen\n").wait_for("6 letters");
            assert!(!terminal.screen.contains("unseen"));
        },
    );
}

#[test]
fn curses_gets_single_keys_and_the_new_size() {
    let sandbox = project();
    let program = "import curses
def main(screen):
    screen.addstr('waiting')
    while (key := screen.getkey()) != 'q':
        screen.clear()
        screen.addstr(f'{key}@{screen.getmaxyx()[1]}')
curses.wrapper(main)";
    converse(sandbox.write("keys.py", program), "python3 keys.py", |terminal| {
        terminal
            .wait_for("waiting")
            .type_in("k")
            .wait_for("k@80")
            .resize(30, 100)
            .type_in("j")
            .wait_for("@100")
            .type_in("q");
    });
}

#[test]
fn ctrl_z_stops_the_command_and_fg_resumes_it() {
    converse(&project(), "sh -c 'echo $((1 + 1))nd; read line; echo got $line'", |terminal| {
        terminal.wait_for("2nd").type_in("\x1a").wait_for("Stopped").wait_for(PROMPT);
        terminal.type_in("fg\n").wait_for("read line").type_in("back\n").wait_for("got back");
    });
}

#[test]
fn an_interactive_shell_has_job_control_however_it_is_started() {
    let sandbox = project();
    sandbox.write("~/.bashrc", format!("PS1='{PROMPT}'"));
    for command in ["sh -i", "env bash", "sh -c 'cd . && exec bash'", "nice bash --rcfile ~/.bashrc"] {
        converse(&sandbox, command, |terminal| {
            terminal
                .wait_for(PROMPT)
                .type_in("sh -c 'echo $((1 + 1))nd; read x; echo got $x; exec sleep 60'\n")
                .wait_for("2nd")
                .type_in("\x1a");
            terminal
                .wait_for("Stopped")
                .wait_for(PROMPT)
                .type_in("fg\n")
                .wait_for("sleep 60")
                .type_in("back\n")
                .wait_for("got back")
                .type_in("\x03")
                .wait_for(PROMPT)
                .type_in("exit 0\n");
            assert!(!terminal.screen.contains("no job control"));
        });
    }
}

#[test]
#[ignore = "needs less"]
fn less_takes_keys() {
    let sandbox = project();
    sandbox
        .shell(&format!(
            "seq -f 'row %g.' 200 > rows && git init -q && git add rows && {GIT} commit -qF rows"
        ))
        .exits(0);
    for command in ["less rows", "git log", "sh -c 'cat rows | less'"] {
        converse(&sandbox, command, |terminal| {
            terminal.wait_for("row 10.").type_in("G").wait_for("row 200.").type_in("q");
        });
    }
}

#[test]
#[ignore = "needs vim"]
fn vim_takes_keys_and_saves() {
    let sandbox = project();
    converse(sandbox.write("note", "first\n"), "vim -u NONE -N note", |terminal| {
        terminal.wait_for("first");
        eventually(|| !terminal.is_cooked());
        terminal.type_in("Ap").wait_for("p").type_in("\x1b:wq\r");
    });
    assert_eq!(sandbox.read("note"), "firstpp\n");
}

#[test]
#[ignore = "needs less"]
fn less_runs_a_command_that_reads_and_leaves_later_keys_to_the_shell() {
    let sandbox = project();
    converse(sandbox.write("rows", "row 1.\n"), "less rows", |terminal| {
        terminal.wait_for("row 1.").type_in("!echo $((1 + 1))nd; read x; echo got $x\r").wait_for("2nd");
        terminal.type_in("abc\r").wait_for("got abc").wait_for("RETURN").type_in("\r").wait_for("row 1.");
        terminal.type_in("qecho $((6 * 7))nd\n").wait_for("42nd");
    });
}

#[test]
#[ignore = "needs less"]
fn the_starting_modes_are_restored_after_a_shell_and_a_pager() {
    let sandbox = project();
    sandbox.write("rows", "row 1.\n").write("start", "PS1='inner> ' bash --norc");
    for command in ["env PS1='inner> ' bash --norc", "sh start"].repeat(4) {
        converse(&sandbox, command, |terminal| {
            terminal
                .wait_for("\n")
                .wait_for("inner> ")
                .type_in("less rows\n")
                .wait_for("row 1.")
                .type_in("q");
            terminal.wait_for("inner> ").type_in("exit\n");
        });
    }
}

#[test]
fn a_line_can_be_read_from_standard_error_and_is_echoed_once() {
    converse(&project(), "sh -c 'echo $((1 + 1))nd; read x <&2; echo got ${#x}; cat <&2'", |terminal| {
        terminal.wait_for("2nd").type_in("wxyz\n").wait_for("got 4").type_in("\x04");
        assert_eq!(terminal.screen.matches("wxyz").count(), 1, "{}", terminal.screen);
    });
}

#[test]
fn typing_a_secret_is_never_held_back() {
    let sandbox = Sandbox::new();
    sandbox.import(".env", "DB_PASSWORD=postgres\n");
    for (command, prompt) in [("env PS1=in: bash --norc", "in:"), ("python3 -q", ">>> ")] {
        converse(&sandbox, command, |terminal| {
            terminal.wait_for("\n").wait_for(prompt);
            for key in "postgres".split_inclusive(|_| true) {
                std::thread::sleep(std::time::Duration::from_millis(50));
                terminal.type_in(key).wait_for(key);
            }
            assert!(!terminal.screen.contains("redacted"));
            terminal.type_in("\x15\x04");
        });
    }
}

#[test]
fn a_secret_printed_a_letter_at_a_time_is_not_taken_for_typing() {
    let sandbox = project();
    let program = "import os, sys, time, tty
tty.setcbreak(0)
print('press', flush=True)
sys.stdin.read(1)
for letter in os.environ['TOK'] + ' done':
    print(letter, end='', flush=True)
    time.sleep(0.03)";
    sandbox.write("slow.py", program);
    for command in [&["python3", "slow.py"][..], &["sh", "-ic", "python3 slow.py"]] {
        let mut terminal =
            Terminal::spawn(sandbox.command("sabline", &[&["env", "run", "--"], command].concat()));
        terminal.wait_for("press").type_in("x").wait_for("[redacted:TOK] done");
        assert!(!terminal.screen.contains("plum-Ott"), "{}", terminal.screen);
        terminal.child.wait().unwrap();
    }
}

#[test]
fn add_takes_a_whole_paste_unseen_and_leaves_none_of_it_to_the_shell() {
    let sandbox = project();
    for (option, typed, value) in [
        ("", "wren-1\rtouch ran\rwren-3\r", "wren-1\ntouch ran\nwren-3\n"),
        ("--stdin", "x\x15wren-é\x7f4\r", "wren-4\n"),
        ("", "wren-5\x03", "wren-4\n"),
    ] {
        let mut shell = sandbox.command("sh", &["-i"]);
        shell.env("PS1", PROMPT);
        let mut terminal = Terminal::spawn(shell);
        terminal.wait_for(PROMPT).type_in(&format!("sabline env add KEY {option}\n")).wait_for("KEY: ");
        terminal.type_in(typed).wait_for(PROMPT).type_in("echo $((1 + 1))nd\n").wait_for("2nd");
        assert!(terminal.is_cooked() && !terminal.screen.contains("wren") && !sandbox.path("ran").exists());
        sandbox.run(&["env", "get", "KEY", "--reveal"]).prints(value);
        terminal.child.kill().and_then(|()| terminal.child.wait()).unwrap();
    }
}
