//! Implements `sleep`. WASI provides reading the clock.

use std::sync::Arc;
use std::time::Duration;

use sabline_abi::host::HostResult;

use crate::deadline::Deadline;
use crate::ledger::Call;

pub struct Clock {
    pub deadline: Arc<Deadline>,
}

impl Clock {
    pub fn sleep(&self, _: &Call, milliseconds: i64) -> HostResult<()> {
        Ok(self.deadline.sleep(Duration::from_millis(milliseconds.try_into().unwrap_or(0)))?)
    }
}
