//! The run's standard input: decoded, and read in a way that its deadline can interrupt.

use std::io::{self, Read};
use std::os::fd::AsFd;

use encoding_rs::{Decoder, DecoderResult, UTF_8};
use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::io::Errno;
use sabline_abi::host::Stop;
use sabline_abi::{Code, Problem};

use crate::deadline::Deadline;

const BUFFER_BYTES: usize = 64 << 10;

/// Reads a pipe, a socket or a terminal for [`Run::stdin`](crate::Run::stdin). While nothing comes, it fails every
/// few milliseconds with `ErrorKind::Interrupted`, on which a run looks at its deadline and reads again.
pub fn interruptible(source: impl AsFd + Send + 'static) -> Box<dyn Read + Send> {
    Box::new(Interruptible(source))
}

struct Interruptible<F>(F);

impl<F: AsFd> Read for Interruptible<F> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        const POLL_INTERVAL: Timespec = Timespec { tv_sec: 0, tv_nsec: 20_000_000 };
        match poll(&mut [PollFd::new(&self.0, PollFlags::IN)], Some(&POLL_INTERVAL))? {
            0 => Err(io::ErrorKind::Interrupted.into()),
            _ => match rustix::io::read(&self.0, buffer) {
                // `nohup` leaves a descriptor that is open only for writing.
                Err(Errno::BADF) => Ok(0),
                read => Ok(read?),
            },
        }
    }
}

/// Standard input as UTF-8, decoded by its byte-order mark.
pub struct Input {
    source: Box<dyn Read + Send>,
    decoder: Decoder,
    undecoded: Vec<u8>,
    decoded: Vec<u8>,
    /// What comes after `decoded`, once that is known.
    end: Option<Result<(), Problem>>,
}

impl Input {
    pub fn new(source: Box<dyn Read + Send>) -> Input {
        Input { source, decoder: UTF_8.new_decoder(), undecoded: Vec::new(), decoded: Vec::new(), end: None }
    }

    /// Up to `most` bytes, and none only at the end. It may block.
    pub fn read(&mut self, most: usize, deadline: &Deadline) -> Result<Vec<u8>, Stop> {
        while self.decoded.is_empty() {
            if let Some(end) = self.end.clone() {
                return end.map(|()| Vec::new()).map_err(Stop::Problem);
            }
            self.decode_more();
            deadline.check()?;
        }
        Ok(self.decoded.drain(..most.min(self.decoded.len())).collect())
    }

    fn decode_more(&mut self) {
        let unreadable =
            |cause: String| Problem::new(Code::NoInput, format!("standard input cannot be read: {cause}"));
        let raw = &mut self.undecoded;
        raw.resize(BUFFER_BYTES, 0);
        let length = match self.source.read(raw) {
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
