//! Reading the value for `sabline env add`, from a pipe or unseen from a terminal.

use std::io::{self, IsTerminal, Read, Write};

use anyhow::{Context, Result, bail, ensure};
use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::io::retry_on_intr;
use rustix::termios::{self, InputModes, LocalModes, OptionalActions, SpecialCodeIndex, Termios};
use sabline_secrets::{LONGEST_VALUE, die_by};
use signal_hook::consts::SIGINT;

use crate::output::{UsageError, print_error};

/// More input within this time of a line end belongs to the same paste.
const PASTE_GAP: Timespec = Timespec { tv_sec: 0, tv_nsec: 250_000_000 };

pub fn read_value(name: &str, from_stdin: bool) -> Result<String> {
    let value = if io::stdin().is_terminal() {
        let Some(typed) = read_unseen(name).context("cannot read the terminal")? else {
            std::process::exit(die_by(SIGINT))
        };
        let value = String::from_utf8(typed).ok().context("what was typed is not UTF-8")?;
        let value = value.replace("\r\n", "\n").replace('\r', "\n").trim_end_matches('\n').to_owned();
        if value.contains('\n') {
            print_error(format_args!("note: the value has {} lines", value.lines().count()));
        }
        value
    } else if from_stdin {
        let mut bytes = Vec::new();
        io::stdin()
            .take(2 * LONGEST_VALUE as u64)
            .read_to_end(&mut bytes)
            .context("cannot read standard input")?;
        let text = sabline_runtime::decoded(bytes).ok().context("standard input is not UTF-8")?;
        text.strip_suffix('\n').unwrap_or(&text).to_owned()
    } else {
        bail!(UsageError("there is no terminal to prompt on; pipe the value in with `--stdin`".to_owned()));
    };
    ensure!(!value.is_empty(), "the value is empty, so nothing was stored");
    ensure!(
        value.len() <= LONGEST_VALUE && !value.contains('\0'),
        "a variable holds at most {} KiB, and no NUL",
        LONGEST_VALUE >> 10
    );
    Ok(value)
}

/// `None` for Ctrl-C.
fn read_unseen(name: &str) -> io::Result<Option<Vec<u8>>> {
    let usual = termios::tcgetattr(io::stdin())?;
    let mut unseen = usual.clone();
    // The terminal's own line editing would cut a long key short, and a signal would leave echo off.
    unseen.local_modes.remove(LocalModes::ECHO | LocalModes::ICANON | LocalModes::ISIG);
    unseen.input_modes.remove(InputModes::ICRNL);
    (unseen.special_codes[SpecialCodeIndex::VMIN], unseen.special_codes[SpecialCodeIndex::VTIME]) = (1, 0);
    termios::tcsetattr(io::stdin(), OptionalActions::Now, &unseen)?;
    let _ = write!(io::stderr(), "{name}: ");
    let typed = read_keys(&usual);
    // Flushing keeps any rest of a paste from the shell.
    termios::tcsetattr(io::stdin(), OptionalActions::Flush, &usual)?;
    let _ = writeln!(io::stderr());
    typed
}

fn read_keys(modes: &Termios) -> io::Result<Option<Vec<u8>>> {
    let (stdin, mut typed, mut chunk) = (io::stdin(), Vec::new(), [0; 4096]);
    let is = |code, byte| byte != 0 && modes.special_codes[code] == byte;
    loop {
        let length = retry_on_intr(|| rustix::io::read(&stdin, &mut chunk))?;
        if length == 0 {
            return Err(io::ErrorKind::UnexpectedEof.into());
        }
        for &byte in &chunk[..length] {
            match byte {
                _ if is(SpecialCodeIndex::VINTR, byte) => return Ok(None),
                _ if is(SpecialCodeIndex::VEOF, byte) => return Ok(Some(typed)),
                _ if is(SpecialCodeIndex::VKILL, byte) => typed.clear(),
                0x08 | 0x7f => while typed.pop().is_some_and(|byte| byte & 0xc0 == 0x80) {},
                _ => typed.push(byte),
            }
        }
        let has_more = || retry_on_intr(|| poll(&mut [PollFd::new(&stdin, PollFlags::IN)], Some(&PASTE_GAP)));
        if matches!(typed.last(), Some(b'\r' | b'\n')) && !is_inside_pem(&typed) && has_more()? == 0 {
            return Ok(Some(typed));
        }
    }
}

/// Its end is waited for, however slowly it arrives.
fn is_inside_pem(typed: &[u8]) -> bool {
    let text = String::from_utf8_lossy(typed);
    text.matches("-----BEGIN ").count() > text.matches("-----END ").count()
}
