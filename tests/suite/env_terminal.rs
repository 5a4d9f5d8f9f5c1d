//! `sabline env run` on a terminal, where nothing may feel different.

use crate::support::{GIT, Sandbox, Terminal, eventually};

const PROMPT: &str = "ready> ";

fn project() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.import(".env", "TOK=plum-Otter-7731-quartz\nPEM=\"first-line-wren\nsecond-line-teal\"\n");
    sandbox
}

/// Holds one conversation twice at a shell's prompt: with the command alone, and with it under `env run`.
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
fn a_secrets_first_letter_appears_at_once_and_the_rest_never_does() {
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
fn an_interactive_shell_has_job_control() {
    converse(&project(), "sh -i", |terminal| {
        terminal
            .wait_for(PROMPT)
            .type_in("sh -c 'echo $((1 + 1))nd; exec sleep 60'\n")
            .wait_for("2nd")
            .type_in("\x1a");
        terminal
            .wait_for("Stopped")
            .wait_for(PROMPT)
            .type_in("fg\n")
            .wait_for("sleep 60")
            .type_in("\x03")
            .wait_for(PROMPT)
            .type_in("exit 0\n");
    });
}

#[test]
#[ignore = "needs less"]
fn a_pager_takes_its_keys() {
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
fn an_editor_edits() {
    let sandbox = project();
    converse(sandbox.write("note", "first\n"), "vim -u NONE -N note", |terminal| {
        terminal.wait_for("first");
        eventually(|| !terminal.is_cooked());
        terminal.type_in("Ap").wait_for("p").type_in("\x1b:wq\r");
    });
    assert_eq!(sandbox.read("note"), "firstpp\n");
}
