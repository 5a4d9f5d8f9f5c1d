//! The long-lived runtime and its compiled modules, which many runs can share.

use std::io;
use std::path::PathBuf;
use std::sync::{Arc, OnceLock};

use sabline_abi::Problem;

use crate::artifact::Artifact;
use crate::link::WasiLinkers;
use crate::outcome::unstarted;
use crate::{cache, engine};

/// A WebAssembly engine, and what its runs need from one to the next. Clones share all that, on any thread.
#[derive(Clone)]
pub struct Runtime(pub(crate) Arc<Shared>);

pub(crate) struct Shared {
    engine: wasmtime::Engine,
    pub settings: Settings,
    pub wasi: WasiLinkers,
    tokio: OnceLock<Arc<tokio::runtime::Runtime>>,
}

/// What the machine code of a [`Runtime`] depends on.
#[derive(Clone, Debug)]
pub struct Settings {
    /// Where machine code is kept between processes.
    pub cache_dir: Option<PathBuf>,
    /// For one script's calls. It does not count against [`crate::Run::max_memory`].
    pub stack_bytes: usize,
    /// Whether a script can be stopped while it computes, which costs a little speed.
    pub is_interruptible: bool,
}

/// An artifact as machine code, ready for any number of runs. Clones share it.
#[derive(Clone)]
pub struct Module {
    pub(crate) runtime: Runtime,
    pub(crate) artifact: Arc<Artifact>,
    pub(crate) code: wasmtime::Module,
}

/// The user's cache, and interruptible scripts with 64 MiB of stack.
impl Default for Settings {
    fn default() -> Settings {
        Settings { cache_dir: cache::cache_dir(), stack_bytes: 64 << 20, is_interruptible: true }
    }
}

impl Runtime {
    /// A cache folder that is not the user's alone is not used.
    pub fn new(settings: Settings) -> Result<Runtime, Problem> {
        let engine = engine::engine(settings.stack_bytes, settings.is_interruptible)
            .map_err(|error| unstarted(&error))?;
        let settings =
            Settings { cache_dir: settings.cache_dir.filter(|dir| cache::is_usable(dir)), ..settings };
        Ok(Runtime(Arc::new(Shared {
            engine,
            settings,
            wasi: WasiLinkers::default(),
            tokio: OnceLock::new(),
        })))
    }

    /// Compiles an artifact, or takes its code from the cache. No timeout covers this.
    pub fn prepare(&self, artifact: Artifact) -> Result<Module, Problem> {
        let Shared { engine, settings, .. } = &*self.0;
        let code = cache::compiled(engine, artifact.bytes(), settings.cache_dir.as_deref())
            .map_err(|error| unstarted(&error))?;
        Ok(Module { runtime: self.clone(), artifact: Arc::new(artifact), code })
    }

    /// It is made for the first run that can make a request or start a child.
    pub(crate) fn tokio(&self) -> io::Result<Arc<tokio::runtime::Runtime>> {
        if let Some(made) = self.0.tokio.get() {
            return Ok(made.clone());
        }
        let made = Arc::new(tokio::runtime::Builder::new_current_thread().enable_all().build()?);
        Ok(self.0.tokio.get_or_init(|| made).clone())
    }
}

impl Module {
    /// What it was compiled from.
    pub fn artifact(&self) -> &Artifact {
        &self.artifact
    }
}
