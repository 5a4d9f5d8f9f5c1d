//! The run's standard streams. Output is buffered but stays in order, and input is decoded.

use std::io::{self, Read, Write};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use encoding_rs::{Decoder, DecoderResult, UTF_8};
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

/// Standard input as UTF-8, decoded by its byte-order mark.
pub struct Input {
    source: Box<dyn Read + Send>,
    decoder: Decoder,
    decoded: Vec<u8>,
    /// What comes after `decoded`, once that is known.
    end: Option<Result<(), Problem>>,
}

impl Input {
    pub fn new(source: Box<dyn Read + Send>) -> Input {
        Input { source, decoder: UTF_8.new_decoder(), decoded: Vec::new(), end: None }
    }

    /// Up to `most` bytes, and none only at the end. It may block.
    pub fn read(&mut self, most: usize) -> Result<Vec<u8>, Problem> {
        while self.decoded.is_empty() {
            if let Some(end) = self.end.clone() {
                return end.map(|()| Vec::new());
            }
            self.decode_more();
        }
        Ok(self.decoded.drain(..most.min(self.decoded.len())).collect())
    }

    fn decode_more(&mut self) {
        let unreadable =
            |cause: String| Problem::new(Code::NoInput, format!("standard input cannot be read: {cause}"));
        let mut raw = vec![0; BUFFER_BYTES];
        let length = match self.source.read(&mut raw) {
            Ok(length) => length,
            Err(error) if error.kind() == io::ErrorKind::Interrupted => return,
            Err(error) => return self.end = Some(Err(unreadable(error.to_string()))),
        };
        self.decoded
            .resize(self.decoder.max_utf8_buffer_length_without_replacement(length).unwrap_or_default(), 0);
        let (result, _, written) =
            self.decoder.decode_to_utf8_without_replacement(&raw[..length], &mut self.decoded, length == 0);
        self.decoded.truncate(written);
        if result != DecoderResult::InputEmpty {
            let problem = unreadable(format!("it is not valid {}", self.decoder.encoding().name()));
            self.end = Some(Err(problem.fix("convert it first, as with `iconv -f windows-1252 -t utf-8`")));
        } else if length == 0 {
            self.end = Some(Ok(()));
        }
    }
}
