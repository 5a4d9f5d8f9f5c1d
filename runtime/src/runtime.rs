//! The long-lived runtime and its compiled modules, which many runs can share.

use std::path::PathBuf;
use std::sync::{Arc, OnceLock};

use sabline_abi::Problem;

use crate::artifact::Artifact;
use crate::cache::FunctionCache;
use crate::executor::TokioRuntime;
use crate::link::WasiLinkers;
use crate::outcome::startup_problem;
use crate::{cache, engine};

/// A WebAssembly engine, and what its runs need from one to the next. Clones share all that, on any thread.
#[derive(Clone)]
pub struct Runtime(pub(crate) Arc<RuntimeInner>);

pub(crate) struct RuntimeInner {
    engine: wasmtime::Engine,
    functions: Option<Arc<FunctionCache>>,
    pub settings: RuntimeSettings,
    pub wasi: WasiLinkers,
    /// Made for the first run that can make a request or start a child.
    pub tokio: OnceLock<Arc<TokioRuntime>>,
}

/// Engine settings, shared by every run of a [`Runtime`].
#[derive(Clone, Debug)]
pub struct RuntimeSettings {
    /// Where machine code is kept between processes. A relative path starts from the process's folder.
    pub cache_dir: Option<PathBuf>,
    /// For one script's calls. It does not count against [`crate::Run::max_memory`].
    pub stack_bytes: usize,
    /// Whether a script can be stopped while it computes, which costs a little speed. If not, a run that has a
    /// `timeout`, a `stop` or a `max_resident` is refused, unless it `ends_process`.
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
impl Default for RuntimeSettings {
    fn default() -> RuntimeSettings {
        RuntimeSettings { cache_dir: cache::cache_dir(), stack_bytes: 64 << 20, is_interruptible: true }
    }
}

impl Runtime {
    /// A cache folder that is not the user's alone is not used.
    pub fn new(settings: RuntimeSettings) -> Result<Runtime, Problem> {
        let cache_dir = settings.cache_dir.as_deref().and_then(cache::usable_dir);
        let settings = RuntimeSettings { cache_dir, ..settings };
        let functions = settings.cache_dir.clone().map(|dir| Arc::new(FunctionCache::new(dir)));
        let engine = engine::engine(settings.stack_bytes, settings.is_interruptible, functions.clone())
            .map_err(|error| startup_problem(&error))?;
        Ok(Runtime(Arc::new(RuntimeInner {
            engine,
            functions,
            settings,
            wasi: WasiLinkers::default(),
            tokio: OnceLock::new(),
        })))
    }

    /// Compiles an artifact, or takes its code from the cache. No timeout covers this.
    pub fn prepare(&self, artifact: Artifact) -> Result<Module, Problem> {
        let RuntimeInner { engine, functions, .. } = &*self.0;
        let code = cache::compiled(engine, artifact.bytes(), functions.as_deref())
            .map_err(|error| startup_problem(&error))?;
        Ok(Module { runtime: self.clone(), artifact: Arc::new(artifact), code })
    }
}

impl Module {
    /// What it was compiled from.
    pub fn artifact(&self) -> &Artifact {
        &self.artifact
    }
}
