//! The WASI context: the console, the arguments, a clock and randomness. It has no files, sockets
//! or environment.

use std::io::Read;
use std::sync::{Arc, LazyLock, Mutex, PoisonError};
use std::time::Duration;

use bytes::Bytes;
use rand::SeedableRng;
use rand::rngs::Xoshiro256PlusPlus;
use sabline_abi::Problem;
use wasmtime_wasi::cli::{IsTerminal, StdinStream, StdoutStream};
use wasmtime_wasi::p1::WasiP1Ctx;
use wasmtime_wasi::p2::{InputStream, OutputStream, Pollable, StreamError, StreamResult};
use wasmtime_wasi::{HostWallClock, WasiCtxBuilder, async_trait};

use crate::console::{Output, Stream};
use crate::deadline::Deadline;
use crate::input::Input;
use sabline_abi::host::Stop;

pub struct Settings {
    pub args: Vec<String>,
    pub input: Box<dyn Read + Send>,
    pub output: Output,
    pub deadline: Arc<Deadline>,
    pub seed: Option<u64>,
    pub frozen_time: Option<Duration>,
}

/// WASI's functions must be called inside one, or they start a runtime with a thread for each core. They never wait on
/// it or give it a task, so every run shares this one.
pub fn executor() -> Option<&'static tokio::runtime::Runtime> {
    static IDLE: LazyLock<Option<tokio::runtime::Runtime>> =
        LazyLock::new(|| tokio::runtime::Builder::new_current_thread().build().ok());
    IDLE.as_ref()
}

pub fn context(Settings { args, input, output, deadline, seed, frozen_time }: Settings) -> WasiP1Ctx {
    const MOST_RANDOM_BYTES: u64 = 1 << 20;
    let mut context = WasiCtxBuilder::new();
    context.arg("sabline").args(&args).max_random_size(MOST_RANDOM_BYTES);
    context.stdin(Reader(Arc::new(Mutex::new(Input::new(input))), output.clone(), deadline.clone()));
    let writer = |stream| Writer(output.clone(), stream, deadline.clone());
    context.stdout(writer(Stream::Out)).stderr(writer(Stream::Error));
    if let Some(seed) = seed {
        context.secure_random(Xoshiro256PlusPlus::seed_from_u64(seed));
    }
    if let Some(time) = frozen_time {
        context.wall_clock(FixedClock(time));
    }
    context.build_p1()
}

struct FixedClock(Duration);

impl HostWallClock for FixedClock {
    fn resolution(&self) -> Duration {
        Duration::from_nanos(1)
    }

    fn now(&self) -> Duration {
        self.0
    }
}

fn stop(problem: Problem) -> StreamError {
    StreamError::Trap(Stop::Problem(problem).into())
}

// Both streams are always ready, and block the script's own thread instead. Preview 1 uses only
// their `p2_stream`.

#[derive(Clone)]
struct Writer(Output, Stream, Arc<Deadline>);

#[derive(Clone)]
struct Reader(Arc<Mutex<Input>>, Output, Arc<Deadline>);

macro_rules! always_ready {
    ($($stream:ty),*) => {$(
        impl IsTerminal for $stream {
            fn is_terminal(&self) -> bool {
                false
            }
        }

        #[async_trait]
        impl Pollable for $stream {
            async fn ready(&mut self) {}
        }
    )*};
}

always_ready!(Writer, Reader);

impl StdoutStream for Writer {
    fn async_stream(&self) -> Box<dyn tokio::io::AsyncWrite + Send + Sync> {
        Box::new(tokio::io::empty())
    }

    fn p2_stream(&self) -> Box<dyn OutputStream> {
        Box::new(self.clone())
    }
}

#[async_trait]
impl OutputStream for Writer {
    fn write(&mut self, bytes: Bytes) -> StreamResult<()> {
        self.2.check().map_err(|stop| StreamError::Trap(stop.into()))?;
        self.0.write(self.1, &bytes).map_err(stop)
    }

    fn flush(&mut self) -> StreamResult<()> {
        Ok(())
    }

    fn check_write(&mut self) -> StreamResult<usize> {
        Ok(usize::MAX)
    }

    async fn blocking_write_and_flush(&mut self, bytes: Bytes) -> StreamResult<()> {
        self.write(bytes)
    }
}

impl StdinStream for Reader {
    fn async_stream(&self) -> Box<dyn tokio::io::AsyncRead + Send + Sync> {
        Box::new(tokio::io::empty())
    }

    fn p2_stream(&self) -> Box<dyn InputStream> {
        Box::new(self.clone())
    }
}

impl InputStream for Reader {
    fn read(&mut self, size: usize) -> StreamResult<Bytes> {
        // A prompt must show before the script waits for its answer.
        self.1.flush().map_err(stop)?;
        let read = self.0.lock().unwrap_or_else(PoisonError::into_inner).read(size, &self.2);
        match read.map_err(|stop| StreamError::Trap(stop.into()))? {
            bytes if bytes.is_empty() => Err(StreamError::Closed),
            bytes => Ok(bytes.into()),
        }
    }
}
