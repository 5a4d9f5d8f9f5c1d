//! Relays standard input and output to the MCP library. Without it, a line that is not JSON would get no answer, and
//! the server would wait five seconds after its input ends.

use std::io;

use serde::de::IgnoredAny;
use tokio::io::{
    AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader, DuplexStream, ReadHalf, Stdout, WriteHalf,
};
use tokio::sync::Mutex;

const PARSE_ERROR: &[u8] =
    b"{\"jsonrpc\":\"2.0\",\"id\":null,\"error\":{\"code\":-32700,\"message\":\"Parse error\"}}\n";
/// A longer line is passed on unread, and the library refuses it.
const LONGEST_LINE: u64 = 16 << 20;

/// Returns when the input ends.
pub async fn relay_requests(
    mut to_library: WriteHalf<DuplexStream>,
    stdout: &Mutex<Stdout>,
) -> io::Result<()> {
    let (mut stdin, mut is_inside_line) = (BufReader::new(tokio::io::stdin()), false);
    loop {
        let mut line = Vec::new();
        let length = (&mut stdin).take(LONGEST_LINE).read_until(b'\n', &mut line).await?;
        let goes_on = length as u64 == LONGEST_LINE && !line.ends_with(b"\n");
        let message = line.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&line).trim_ascii();
        if length == 0 {
            return to_library.shutdown().await;
        } else if goes_on || is_inside_line {
            to_library.write_all(&line).await?;
        } else if message.is_empty() || serde_json::from_slice::<IgnoredAny>(message).is_ok() {
            to_library.write_all(&[message, b"\n"].concat()).await?;
        } else {
            send(stdout, PARSE_ERROR).await?;
        }
        is_inside_line = goes_on;
    }
}

/// Returns when the library has closed its end.
pub async fn relay_answers(from_library: ReadHalf<DuplexStream>, stdout: &Mutex<Stdout>) -> io::Result<()> {
    let (mut from_library, mut line) = (BufReader::new(from_library), Vec::new());
    while from_library.read_until(b'\n', &mut line).await? > 0 {
        send(stdout, &std::mem::take(&mut line)).await?;
    }
    Ok(())
}

async fn send(stdout: &Mutex<Stdout>, line: &[u8]) -> io::Result<()> {
    let mut stdout = stdout.lock().await;
    stdout.write_all(line).await?;
    stdout.flush().await
}
