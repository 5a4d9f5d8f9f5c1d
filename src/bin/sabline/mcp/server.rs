//! The MCP server: it lists the tools, and gives each call a worker of its own. One is kept started and waiting.

use std::env;
use std::path::{Path, PathBuf};
use std::process::Stdio;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result, bail};
use rmcp::model::{
    CallToolRequestParams, CallToolResponse, CallToolResult, ContentBlock, Implementation, ListToolsResult,
    PaginatedRequestParams, ServerCapabilities, ServerConfig, Tool,
};
use rmcp::service::{RequestContext, ServerInitializeError};
use rmcp::{ErrorData, RoleServer, ServerHandler, ServiceExt};
use rustix::process::{Pid, Signal, kill_process};
use serde_json::{Map, Value, json};
use tokio::io::{AsyncBufReadExt, AsyncRead, AsyncReadExt, AsyncWriteExt, BufReader};
use tokio::process::{Child, Command};
use tokio::sync::{Mutex, Semaphore};

use super::tools::{self, Call};
use super::transport::{relay_answers, relay_requests};
use super::{Ceiling, arguments};

/// Further calls wait their turn.
const MOST_WORKERS: usize = 16;
/// A run stops itself at its timeout and says where it was. This is for a worker that cannot.
const GRACE: Duration = Duration::from_secs(1);
/// A client that has closed the input may still read the answer to a quick call.
const LAST_CALLS: Duration = Duration::from_millis(500);

/// How long the next worker's start is put off, so that it takes no time from a quick call.
const AFTER_ANSWERING: Duration = Duration::from_millis(1);
const DURING_A_CALL: Duration = Duration::from_millis(50);

struct Server {
    ceiling: Ceiling,
    tools: Vec<Tool>,
    binary: PathBuf,
    workers: Semaphore,
    spare: Arc<Mutex<Option<Worker>>>,
}

pub fn main(ceiling: Ceiling) -> Result<()> {
    let server = Server {
        tools: tools::list(&ceiling),
        ceiling,
        binary: sabline_runtime::own_binary().context("cannot find this program, to start its workers")?,
        workers: Semaphore::new(MOST_WORKERS),
        spare: Arc::default(),
    };
    let executor = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
    let served = executor.block_on(async {
        let ((ours, theirs), stdout) = (tokio::io::duplex(64 << 10), Mutex::new(tokio::io::stdout()));
        let (answers, requests) = tokio::io::split(ours);
        server.start_spare(Duration::ZERO);
        let serve = async {
            match server.serve(theirs).await {
                Err(ServerInitializeError::ConnectionClosed(_)) => Ok(()),
                running => anyhow::Ok(running?.waiting().await.map(drop)?),
            }
        };
        let input = async {
            // An error means that the library has gone, and `serve` says why.
            let _ = relay_requests(requests, &stdout).await;
            tokio::time::sleep(LAST_CALLS).await;
        };
        tokio::select! {
            (served, _) = async { tokio::join!(serve, relay_answers(answers, &stdout)) } => served,
            () = input => Ok(()),
        }
    });
    // Dropping the calls ends their workers. The thread that reads standard input cannot be waited for.
    executor.shutdown_background();
    served
}

impl ServerHandler for Server {
    fn get_info(&self) -> ServerConfig {
        ServerConfig::new(ServerCapabilities::builder().enable_tools().build())
            .with_server_info(Implementation::new("sabline", env!("CARGO_PKG_VERSION")))
            .with_instructions(format!(
                "Sabline runs scripts with only what is granted. Read sabline_card first; {}.",
                self.ceiling
            ))
    }

    async fn list_tools(
        &self,
        _: Option<PaginatedRequestParams>,
        _: RequestContext<RoleServer>,
    ) -> Result<ListToolsResult, ErrorData> {
        Ok(ListToolsResult::with_all_items(self.tools.clone()))
    }

    async fn call_tool(
        &self,
        request: CallToolRequestParams,
        context: RequestContext<RoleServer>,
    ) -> Result<CallToolResponse, ErrorData> {
        if self.tools.iter().all(|tool| tool.name != request.name) {
            return Err(ErrorData::invalid_params(format!("there is no tool `{}`", request.name), None));
        }
        let answer = context
            .ct
            .run_until_cancelled(self.answer(&request.name, request.arguments.unwrap_or_default()))
            .await;
        let answer = answer.ok_or_else(|| ErrorData::internal_error("the call was cancelled", None))?;
        Ok(answer
            .unwrap_or_else(|error| {
                CallToolResult::structured_error(json!({ "ok": false, "error": format!("{error:#}") }))
            })
            .into())
    }
}

impl Server {
    async fn answer(&self, name: &str, mut given: Map<String, Value>) -> Result<CallToolResult> {
        arguments::normalise(&mut given)?;
        let call: Call = serde_json::from_value(json!({ "name": name, "arguments": given }))
            .context("the arguments do not fit the tool")?;
        // The worker judges this too, but by now a granted folder may have become a link.
        if let Call::Run(script) = &call
            && let Err(refusal) = script.granted(&self.ceiling)
        {
            return Ok(CallToolResult::structured_error(refusal));
        }
        let _turn = self.workers.acquire().await?;
        let Ok(answer) =
            tokio::time::timeout(self.ceiling.timeout.saturating_add(GRACE), self.work(&call)).await
        else {
            bail!("the call took too long; {}", self.ceiling);
        };
        self.start_spare(AFTER_ANSWERING);
        let answer = answer?;
        Ok(match (&call, answer["card"].as_str().map(str::to_owned)) {
            (_, Some(card)) => {
                let mut result = CallToolResult::structured(answer);
                result.content = vec![ContentBlock::text(card)];
                result
            }
            (Call::Run(_), _) if answer["ok"] != true => CallToolResult::structured_error(answer),
            _ if answer["error"].is_string() => CallToolResult::structured_error(answer),
            _ => CallToolResult::structured(answer),
        })
    }

    fn start_spare(&self, delay: Duration) {
        let (spare, binary) = (self.spare.clone(), self.binary.clone());
        tokio::spawn(async move {
            tokio::time::sleep(delay).await;
            let mut spare = spare.lock().await;
            if spare.is_none() {
                // The next call tries again, and reports a failure.
                *spare = Worker::start(&binary).ok();
            }
        });
    }

    /// Dropping this ends the worker.
    async fn work(&self, call: &Call) -> Result<Value> {
        let spare = self.spare.lock().await.take();
        self.start_spare(DURING_A_CALL);
        let alive = spare.and_then(|mut spare| matches!(spare.0.try_wait(), Ok(None)).then_some(spare));
        let Worker(worker) = &mut alive.map_or_else(|| Worker::start(&self.binary), Ok)?;
        if let Some(mut stdin) = worker.stdin.take() {
            // If it has gone, its status says more than the broken pipe does.
            let _ = stdin.write_all(&serde_json::to_vec(call)?).await;
        }
        // The answer is one line, and comes sooner than the worker's end.
        let (mut answer, stderr) = (Vec::new(), tokio::spawn(read_all(worker.stderr.take())));
        if let Some(stdout) = worker.stdout.take() {
            BufReader::new(stdout).read_until(b'\n', &mut answer).await?;
        }
        if let Ok(answer) = serde_json::from_slice(&answer) {
            return Ok(answer);
        }
        let (stderr, status) = (stderr.await??, worker.wait().await?);
        bail!("the worker ended with {status}: {}", String::from_utf8_lossy(&stderr).trim_end())
    }
}

/// It is asked to end, and not killed, so that it can set aside what its script's children left.
struct Worker(Child);

impl Worker {
    fn start(binary: &Path) -> Result<Worker> {
        let mut command = Command::new(binary);
        command.args(env::args_os().skip(1)).arg("--worker");
        sabline_runtime::terminate_with_parent(command.as_std_mut());
        let child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn();
        Ok(Worker(child.context("cannot start a worker")?))
    }
}

impl Drop for Worker {
    fn drop(&mut self) {
        let pid = self.0.id().and_then(|id| Pid::from_raw(id.cast_signed()));
        pid.map(|pid| kill_process(pid, Signal::TERM));
    }
}

async fn read_all(pipe: Option<impl AsyncRead + Unpin>) -> std::io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    if let Some(mut pipe) = pipe {
        pipe.read_to_end(&mut bytes).await?;
    }
    Ok(bytes)
}
