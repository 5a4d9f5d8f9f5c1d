//! Ending the run, and waiting.

use std::thread;
use std::time::{Duration, Instant};

use sabline_abi::{Code, Problem};

use crate::host::Host;
use crate::stop::{Answer, Stop};

pub fn exit(status: i64) -> Answer<()> {
    let out_of_range = || {
        Stop::Problem(Problem::new(
            Code::ExitStatus,
            format!("an exit status is from 0 to 255, not {status}"),
        ))
    };
    Err(u8::try_from(status).map_or_else(|_| out_of_range(), Stop::Exit).into())
}

pub fn sleep(host: &mut Host, milliseconds: i64) -> Answer<()> {
    let (start, length) = (Instant::now(), Duration::from_millis(milliseconds.try_into().unwrap_or(0)));
    // The watchdog unparks this thread at the deadline.
    while let Some(left) = length.checked_sub(start.elapsed()) {
        thread::park_timeout(left);
        host.progress.continue_in_time()?;
    }
    Ok(())
}
