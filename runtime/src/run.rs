//! The settings of one run.

use std::collections::HashMap;
use std::io::{self, Read, Write};
use std::path::PathBuf;
use std::sync::atomic::AtomicUsize;
use std::sync::{Arc, mpsc};
use std::time::Duration;

use sabline_abi::Effect;

use crate::budget::Budget;
use crate::confine::Confine;
use crate::effects::net::Pin;
use crate::effects::tool::Tools;
use crate::environment::Environment;
use crate::ledger::Ledger;
use crate::memory::address_space_limit;
use crate::runtime::RuntimeSettings;
use crate::watchdog::resident_limit;
use crate::{cache, input, sampler, terminal};

/// The settings of a run. [`Run::new`] gives the defaults.
pub struct Run {
    /// What the script may do.
    pub budget: Budget,
    /// Its working directory and variables. The budget should be parsed for the same one.
    pub environment: Environment,
    /// Whom the kernel holds to the budget as well.
    pub confine: Confine,
    /// Refuse before the first statement if the module imports an effect that is not granted.
    pub require_grants: bool,
    /// What `args()` gives.
    pub args: Vec<String>,
    /// The script's input, or the tools' answers if it has [`Run::tools`]. A read that blocks cannot be
    /// interrupted, so pass a pipe or a socket through [`interruptible`](crate::interruptible).
    pub stdin: Box<dyn Read + Send>,
    /// Gets what it prints.
    pub stdout: Box<dyn Write + Send>,
    /// Gets what it logs.
    pub stderr: Box<dyn Write + Send>,
    /// What `tool` can call.
    pub tools: Option<Tools>,
    /// Is told what the run does, for a receipt.
    pub ledger: Option<Ledger>,
    /// Files that no grant reaches, such as that receipt. A relative path starts from the run's working directory.
    pub reserved: Vec<PathBuf>,
    /// Values that come before the environment's, for the variables that the budget names.
    pub stored_secrets: HashMap<String, String>,
    /// For the whole run, compilation included.
    pub timeout: Option<Duration>,
    /// Bytes of linear memory, and of what the host holds for the script.
    pub max_memory: Option<usize>,
    /// Bytes that the whole process may hold, on Linux. It bounds what `max_memory` does not count:
    /// compilation, and the working copies of a host call.
    pub max_resident: Option<usize>,
    /// Ends the run once it is not zero.
    pub stop: Option<Arc<AtomicUsize>>,
    /// Whether the process exits once the run has ended. A script that is stopped then need not be
    /// interruptible, which costs a little speed.
    pub ends_process: bool,
    /// Bytes of any one file or response.
    pub max_read: usize,
    /// Addresses to use for some hosts. They grant nothing.
    pub pins: Vec<Pin>,
    /// Fixes `random` and the hashing of keys.
    pub seed: Option<u64>,
    /// Since the Unix epoch.
    pub frozen_time: Option<Duration>,
    /// Where machine code is kept between runs. A [`Module`](crate::Module) goes by its runtime instead. A
    /// relative path starts from the process's folder.
    pub cache_dir: Option<PathBuf>,
    /// Gets a copy of the module's memory as the run left it: all that the script could have seen.
    #[doc(hidden)]
    pub final_memory: Option<mpsc::Sender<Vec<u8>>>,
}

impl Run {
    /// On this process's own console and environment, with no limit on time or memory.
    pub fn new(budget: Budget) -> Run {
        Run::in_environment(Environment::of_process(), budget)
    }

    /// As [`Run::new`], with an environment of its own. It does not copy the process's.
    pub fn in_environment(environment: Environment, budget: Budget) -> Run {
        Run {
            budget,
            environment,
            confine: Confine::default(),
            tools: None,
            ledger: None,
            reserved: Vec::new(),
            require_grants: false,
            args: Vec::new(),
            stdin: input::interruptible(io::stdin()),
            stdout: terminal::guarded(io::stdout()),
            stderr: terminal::guarded(io::stderr()),
            stored_secrets: HashMap::new(),
            timeout: None,
            max_memory: None,
            max_resident: None,
            stop: None,
            ends_process: false,
            max_read: 64 << 20,
            pins: Vec::new(),
            seed: None,
            frozen_time: None,
            cache_dir: cache::cache_dir(),
            final_memory: None,
        }
    }

    /// Sets both limits on memory, for a process that exists to make this run.
    pub fn with_memory_limit(self, bytes: Option<usize>) -> Run {
        Run { max_memory: bytes, max_resident: bytes.map(resident_limit), ..self }
    }

    /// Whether it must do some work however it ends, so that a signal should set [`Run::stop`] and not kill it.
    pub fn needs_cleanup(&self) -> bool {
        let effects = self.budget.effects();
        effects.contains(Effect::Fs) && (effects.contains(Effect::Proc) || effects.contains(Effect::Ffi))
    }

    pub(crate) fn can_be_stopped(&self) -> bool {
        self.timeout.is_some() || self.stop.is_some() || self.max_resident.is_some()
    }

    /// The runtime settings for a single run.
    pub(crate) fn single_run_settings(&self) -> RuntimeSettings {
        // Enough for 10,000 calls under any memory limit, and for millions under none.
        let by_memory = self.max_memory.map(|limit| limit / 4);
        let by_address_space = address_space_limit().map(|most| most / 16);
        let stack_bytes =
            by_memory.into_iter().chain(by_address_space).fold(256 << 20, usize::min).max(16 << 20);
        RuntimeSettings {
            cache_dir: self.cache_dir.clone(),
            stack_bytes,
            is_interruptible: if self.ends_process {
                self.timeout.is_some() && !sampler::IS_AVAILABLE
            } else {
                self.can_be_stopped()
            },
        }
    }
}
