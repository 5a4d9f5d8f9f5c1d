//! The HTTP clients and their pools. They follow no redirect, and connect only to addresses that they are handed.

use std::collections::HashMap;
use std::io;
use std::net::{IpAddr, SocketAddr};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use hyper_util::client::legacy::connect::HttpInfo;
use hyper_util::client::proxy::matcher::Matcher;
use reqwest::dns::{Addrs, Name, Resolve, Resolving};
use reqwest::header::HeaderValue;
use reqwest::{Client, redirect};
use url::{Origin, Url};

use super::address::{self, Pin};
use crate::environment::Environment;
use crate::executor::Executor;
use crate::judge::host_and_port;

const LONGEST_CONNECTING: Duration = Duration::from_secs(30);
/// By now a server that closes its connection after each answer has done so.
const SERVER_CLOSE_WINDOW: Duration = Duration::from_secs(1);
const LOOK_UP_LIFETIME: Duration = Duration::from_secs(60);

/// A run's connections, which its threads can share.
pub struct Connections {
    pub executor: Executor,
    pins: Vec<Pin>,
    proxies: Matcher,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    last_look_up: Option<(Origin, Instant, Vec<IpAddr>)>,
    /// By whether they use TLS, their proxy, and whether they have a pool. Loading the trust store takes milliseconds.
    clients: HashMap<(bool, Option<Proxy>, bool), Client>,
    pooled: HashMap<Origin, Pooled>,
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Proxy {
    pub url: Url,
    authorization: Option<HeaderValue>,
}

/// The connection on which an origin last answered, and which may be used again.
struct Pooled {
    local_address: Option<SocketAddr>,
    answered: Instant,
    /// Whether it has carried two answers, which shows that the server keeps its connections.
    was_reused: bool,
}

tokio::task_local! {
    /// The name that the request being sent may connect to, and its addresses, which have been judged.
    static JUDGED: (String, Vec<IpAddr>);
}

/// Answers from [`JUDGED`], and never looks a name up.
struct JudgedResolver;

impl Resolve for JudgedResolver {
    fn resolve(&self, name: Name) -> Resolving {
        let resolved = match JUDGED.try_get() {
            Ok((judged, addresses)) if judged == name.as_str() => {
                Ok(Box::new(addresses.into_iter().map(|address| SocketAddr::new(address, 0))) as Addrs)
            }
            _ => Err("the name has not been judged".into()),
        };
        Box::pin(std::future::ready(resolved))
    }
}

/// Sends a request. If that takes a new connection to `peer`, it goes to one of these addresses.
pub async fn send_to(
    peer: &Url,
    addresses: &[IpAddr],
    request: reqwest::RequestBuilder,
) -> reqwest::Result<reqwest::Response> {
    JUDGED.scope((host_and_port(peer).0.to_owned(), addresses.to_vec()), async { request.send().await }).await
}

/// By the variables that curl and most clients read. Under CGI a request can set them, so there they are ignored.
fn proxies(environment: &Environment) -> Matcher {
    let variable = |name: &str| {
        let mut values = [name.to_owned(), name.to_lowercase()].into_iter();
        let value = values.find_map(|name| environment.variable(&name)?.to_str());
        value.filter(|_| environment.variable("REQUEST_METHOD").is_none()).unwrap_or_default().to_owned()
    };
    let builder = Matcher::builder().all(variable("ALL_PROXY")).http(variable("HTTP_PROXY"));
    builder.https(variable("HTTPS_PROXY")).no(variable("NO_PROXY")).build_lossy()
}

impl Connections {
    pub fn new(pins: Vec<Pin>, environment: &Environment, executor: Executor) -> Connections {
        Connections { executor, pins, proxies: proxies(environment), state: Mutex::default() }
    }

    fn lock(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// The proxy that the environment names for a URL.
    pub fn proxy_for(&self, url: &Url) -> Option<Proxy> {
        let proxy = self.proxies.intercept(&url.origin().ascii_serialization().parse().ok()?)?;
        Some(Proxy {
            url: Url::parse(&proxy.uri().to_string()).ok()?,
            authorization: proxy.basic_auth().cloned(),
        })
    }

    pub fn look_up(&self, url: &Url) -> io::Result<Vec<IpAddr>> {
        if let Some((origin, at, addresses)) = &self.lock().last_look_up
            && *origin == url.origin()
            && at.elapsed() < LOOK_UP_LIFETIME
        {
            return Ok(addresses.clone());
        }
        let addresses = address::look_up(url, &self.pins)?;
        self.lock().last_look_up = Some((url.origin(), Instant::now(), addresses.clone()));
        Ok(addresses)
    }

    /// Whether a request might go out on a connection that the server is just closing.
    pub fn may_be_closing(&self, url: &Url) -> bool {
        self.lock()
            .pooled
            .get(&url.origin())
            .is_some_and(|pooled| !pooled.was_reused && pooled.answered.elapsed() < SERVER_CLOSE_WINDOW)
    }

    /// Notes the connection of an answer that came through the pool.
    pub fn answered(&self, url: &Url, response: &reqwest::Response) {
        let local_address = response.extensions().get::<HttpInfo>().map(HttpInfo::local_addr);
        let pooled = &mut self.lock().pooled;
        let was_reused = pooled.get(&url.origin()).is_some_and(|last| last.local_address == local_address);
        pooled.insert(url.origin(), Pooled { local_address, answered: Instant::now(), was_reused });
    }

    /// Notes that an answer has been read to its end, from which its connection is idle.
    pub fn finished(&self, url: &Url, response: &reqwest::Response) {
        let local_address = response.extensions().get::<HttpInfo>().map(HttpInfo::local_addr);
        if let Some(pooled) =
            self.lock().pooled.get_mut(&url.origin()).filter(|pooled| pooled.local_address == local_address)
        {
            pooled.answered = Instant::now();
        }
    }

    /// Notes that the pool gave no answer, and tells whether it may have used an old connection.
    pub fn lost(&self, url: &Url) -> bool {
        self.lock().pooled.remove(&url.origin()).is_some()
    }

    pub fn client(&self, url: &Url, proxy: Option<&Proxy>, is_pooled: bool) -> reqwest::Result<Client> {
        let uses_tls = url.scheme() == "https" || proxy.is_some_and(|proxy| proxy.url.scheme() == "https");
        let (kind, clients) = ((uses_tls, proxy.cloned(), is_pooled), &mut self.lock().clients);
        if let Some(client) = clients.get(&kind) {
            return Ok(client.clone());
        }
        // This fails only if the embedding program has chosen a provider already.
        #[expect(deprecated, reason = "the other provider adds minutes of C to every `cargo install`")]
        let _ = rustls::crypto::ring::default_provider().install_default();
        let mut builder =
            Client::builder().redirect(redirect::Policy::none()).dns_resolver(JudgedResolver).no_proxy();
        builder = builder.user_agent(concat!("sabline/", env!("CARGO_PKG_VERSION")));
        builder = builder.connect_timeout(LONGEST_CONNECTING);
        if !is_pooled {
            builder = builder.pool_max_idle_per_host(0);
        }
        if !uses_tls {
            builder = builder.tls_certs_only([]);
        }
        if let Some(Proxy { url, authorization }) = proxy {
            let proxy = reqwest::Proxy::all(url.clone())?;
            builder =
                builder.proxy(authorization.iter().cloned().fold(proxy, reqwest::Proxy::custom_http_auth));
        }
        Ok(clients.entry(kind).or_insert(builder.build()?).clone())
    }
}

/// The executor outlives the run, and only it can close the connections.
impl Drop for Connections {
    fn drop(&mut self) {
        self.lock().clients.clear();
        self.executor.poll_background_tasks();
    }
}
