//! The protocol `sabline.tools-door/1`: events on standard output and answers on standard input, one line of JSON each.

use std::io::{self, BufRead, BufReader, Read, Write};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Instant;

use serde_json::{Value, json};

use super::Tools;
use crate::budget::Budget;
use crate::deadline::Deadline;

/// A longer line of output is sent in parts.
const LONGEST_LINE: usize = 16 << 20;

/// What the script prints goes through its [`Write`], and so can never pass for another event.
#[derive(Clone)]
pub struct Events(Arc<Mutex<Sink>>);

struct Sink {
    stdout: Box<dyn Write + Send>,
    unfinished_line: Vec<u8>,
}

impl Events {
    pub fn open(stdout: Box<dyn Write + Send>, tools: &Tools, budget: &Budget) -> Events {
        let events = Events(Arc::new(Mutex::new(Sink { stdout, unfinished_line: Vec::new() })));
        // If the host is gone, the first line that is printed will say so.
        let _ = events.send(&json!({
            "event": "ready",
            "protocol": "sabline.tools-door/1",
            "sabline": env!("CARGO_PKG_VERSION"),
            "budget": budget.canonical(),
            "tools": Vec::from_iter(tools.offered.keys()),
        }));
        events
    }

    pub fn close(&self, tools: &Tools, status: u8) {
        let mut event = json!({ "event": "exit", "status": status });
        if let (Value::Object(event), Value::Object(spent)) = (&mut event, json!(tools.spent())) {
            event.extend(spent);
        }
        let _ = self.send(&event);
    }

    pub fn send(&self, event: &Value) -> io::Result<()> {
        let mut sink = self.lock();
        if !sink.unfinished_line.is_empty() {
            sink.end_line()?;
        }
        sink.send(event)?;
        sink.stdout.flush()
    }

    fn lock(&self) -> MutexGuard<'_, Sink> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Sink {
    fn end_line(&mut self) -> io::Result<()> {
        let line = std::mem::take(&mut self.unfinished_line);
        self.send(&json!({ "event": "output", "text": String::from_utf8_lossy(&line) }))
    }

    /// In ASCII, so that no reader finds a line end of its own inside one.
    fn send(&mut self, event: &Value) -> io::Result<()> {
        let mut line = Vec::new();
        for unit in event.to_string().encode_utf16() {
            match u8::try_from(unit).ok().filter(u8::is_ascii) {
                Some(byte) => line.push(byte),
                None => write!(line, "\\u{unit:04x}")?,
            }
        }
        line.push(b'\n');
        self.stdout.write_all(&line)
    }
}

impl Write for Events {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let mut sink = self.lock();
        for part in bytes.split_inclusive(|&byte| byte == b'\n') {
            let text = part.strip_suffix(b"\n");
            sink.unfinished_line.extend_from_slice(text.unwrap_or(part));
            // A long line is cut between two characters.
            let is_whole =
                |line: &[u8]| str::from_utf8(line).err().is_none_or(|error| error.error_len().is_some());
            if text.is_some() || sink.unfinished_line.len() > LONGEST_LINE && is_whole(&sink.unfinished_line)
            {
                sink.end_line()?;
            }
        }
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        self.lock().stdout.flush()
    }
}

/// The run's end of its conversation with the program that has the tools.
pub struct Channel {
    pub tools: Tools,
    pub events: Events,
    answers: BufReader<Box<dyn Read + Send>>,
}

/// Why there is no answer.
pub enum NoAnswer {
    /// The time for an answer has run out, or the run is over.
    TimedOut,
    Closed,
}

impl Channel {
    pub fn new(tools: Tools, events: Events, stdin: Box<dyn Read + Send>) -> Channel {
        Channel { tools, events, answers: BufReader::new(stdin) }
    }

    /// The next line, cut short just past `longest` bytes.
    pub fn answer(&mut self, longest: usize, deadline: &Deadline) -> Result<Vec<u8>, NoAnswer> {
        let (asked, mut line) = (Instant::now(), Vec::new());
        while !line.ends_with(b"\n") && line.len() <= longest {
            if asked.elapsed() > self.tools.answer_timeout || deadline.check().is_err() {
                return Err(NoAnswer::TimedOut);
            }
            // `read_until` would not come back while its reader is interrupted.
            let waiting = match self.answers.fill_buf() {
                Err(error) if error.kind() == io::ErrorKind::Interrupted => continue,
                Ok([]) if !line.is_empty() => break,
                Ok([]) | Err(_) => return Err(NoAnswer::Closed),
                Ok(waiting) => waiting,
            };
            let length = memchr::memchr(b'\n', waiting).map_or(waiting.len(), |end| end + 1);
            line.extend_from_slice(&waiting[..length]);
            self.answers.consume(length);
        }
        Ok(line)
    }
}
