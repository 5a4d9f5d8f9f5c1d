//! The run's standard output and standard error, which are buffered but stay in order.

use std::io::{self, Write};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use sabline_abi::{Code, Problem};

const BUFFER_BYTES: usize = 64 << 10;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Stream {
    Out,
    Error,
}

/// One buffer serves both streams, and is emptied whenever the script turns to the other one.
#[derive(Clone)]
pub struct Output(Arc<Mutex<Buffered>>);

struct Buffered {
    sinks: [Box<dyn Write + Send>; 2],
    stream: Stream,
    waiting: Vec<u8>,
    /// Once a write has failed, every later one does.
    broken: Option<Problem>,
}

impl Output {
    pub fn new(out: Box<dyn Write + Send>, error: Box<dyn Write + Send>) -> Output {
        Output(Arc::new(Mutex::new(Buffered {
            sinks: [out, error],
            stream: Stream::Out,
            waiting: Vec::new(),
            broken: None,
        })))
    }

    fn lock(&self) -> MutexGuard<'_, Buffered> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn write(&self, stream: Stream, bytes: &[u8]) -> Result<(), Problem> {
        let mut buffered = self.lock();
        if buffered.stream != stream || buffered.waiting.len() >= BUFFER_BYTES || buffered.broken.is_some() {
            buffered.flush()?;
            buffered.stream = stream;
        }
        buffered.waiting.extend_from_slice(bytes);
        Ok(())
    }

    pub fn flush(&self) -> Result<(), Problem> {
        self.lock().flush()
    }
}

impl Buffered {
    fn flush(&mut self) -> Result<(), Problem> {
        let sink = &mut self.sinks[self.stream as usize];
        if self.broken.is_none()
            && !self.waiting.is_empty()
            && let Err(error) = sink.write_all(&self.waiting).and_then(|()| sink.flush())
        {
            let name = if self.stream == Stream::Out { "output" } else { "error" };
            let cause = if error.kind() == io::ErrorKind::BrokenPipe {
                "its reader has closed it".to_owned()
            } else {
                error.to_string()
            };
            self.broken = Some(Problem::new(
                Code::WriteFailed,
                format!("standard {name} cannot be written to: {cause}"),
            ));
        }
        self.waiting.clear();
        self.broken.clone().map_or(Ok(()), Err)
    }
}
