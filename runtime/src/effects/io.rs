//! Implements `exit_with`. WASI provides the rest of the `io` effect.

use sabline_abi::host::{HostResult, Stop};
use sabline_abi::{Code, Problem};

use crate::ledger::Call;

pub struct Io;

impl Io {
    pub fn exit(&self, _: &Call, status: i64) -> HostResult<()> {
        Err(match u8::try_from(status) {
            Ok(status) => Stop::Exit(status).into(),
            Err(_) => {
                Problem::new(Code::ExitStatus, format!("an exit status is from 0 to 255, not {status}"))
                    .into()
            }
        })
    }
}
