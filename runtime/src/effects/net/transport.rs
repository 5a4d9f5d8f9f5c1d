//! The HTTP clients. They follow no redirect, and connect only to addresses that they are handed.

use std::collections::HashMap;
use std::io;
use std::net::{IpAddr, SocketAddr};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::{Duration, Instant};

use hyper_util::client::legacy::connect::HttpInfo;
use hyper_util::client::proxy::matcher::Matcher;
use reqwest::dns::{Addrs, Name, Resolve, Resolving};
use reqwest::{Client, redirect};
use sabline_secrets::Redactor;
use url::{Origin, Url};

use super::address::{self, Pin, host_and_port};
use crate::effects::Spent;

/// How long a server may be silent. A model's API can think for minutes.
pub const LONGEST_SILENCE: Duration = Duration::from_secs(600);
const LONGEST_CONNECTING: Duration = Duration::from_secs(30);
/// By now a server that closes its connection after each answer has done so.
const SETTLING: Duration = Duration::from_secs(1);
const LOOK_UP_LIFETIME: Duration = Duration::from_secs(60);

type NamedValue = (String, String);

pub struct Network {
    pub(in crate::effects) spent: Spent,
    /// The secrets that were last masked, kept because the next response is likely to need the same.
    pub masks: Option<(Vec<NamedValue>, Arc<Redactor>)>,
    pins: Vec<Pin>,
    proxies: Option<Matcher>,
    last_look_up: Option<(Origin, Instant, Vec<IpAddr>)>,
    judged: Arc<Judged>,
    /// By whether they use TLS, a proxy and a pool. Loading the trust store takes milliseconds.
    clients: HashMap<(bool, bool, bool), Client>,
    pooled: HashMap<Origin, Pooled>,
}

/// The connection on which an origin last answered, and which may be used again.
struct Pooled {
    local_address: Option<SocketAddr>,
    answered: Instant,
    /// Whether it has carried two answers, which shows that the server keeps its connections.
    is_proven: bool,
}

/// The name of the next connection, and its addresses, which have been judged.
#[derive(Default)]
struct Judged(Mutex<(String, Vec<IpAddr>)>);

impl Resolve for Judged {
    fn resolve(&self, name: Name) -> Resolving {
        let (judged, addresses) = self.0.lock().unwrap_or_else(PoisonError::into_inner).clone();
        let addresses: Addrs = Box::new(addresses.into_iter().map(|address| SocketAddr::new(address, 0)));
        Box::pin(std::future::ready(if judged == name.as_str() {
            Ok(addresses)
        } else {
            Err("the name has not been judged".into())
        }))
    }
}

impl Network {
    pub fn new(pins: Vec<Pin>) -> Network {
        Network {
            spent: Spent::default(),
            masks: None,
            pins,
            proxies: None,
            last_look_up: None,
            judged: Arc::default(),
            clients: HashMap::new(),
            pooled: HashMap::new(),
        }
    }

    /// The proxy that the environment names for a URL, by the rule that the client itself uses.
    pub fn proxy_for(&mut self, url: &Url) -> Option<Url> {
        let origin = url.origin().ascii_serialization().parse().ok()?;
        let proxy = self.proxies.get_or_insert_with(Matcher::from_system).intercept(&origin)?;
        Url::parse(&proxy.uri().to_string()).ok()
    }

    pub fn look_up(&mut self, url: &Url) -> io::Result<Vec<IpAddr>> {
        match &self.last_look_up {
            Some((origin, at, addresses)) if *origin == url.origin() && at.elapsed() < LOOK_UP_LIFETIME => {
                Ok(addresses.clone())
            }
            _ => Ok(self
                .last_look_up
                .insert((url.origin(), Instant::now(), address::look_up(url, &self.pins)?))
                .2
                .clone()),
        }
    }

    /// Whether a request might go out on a connection that the server is just closing.
    pub fn may_be_closing(&self, url: &Url) -> bool {
        self.pooled
            .get(&url.origin())
            .is_some_and(|pooled| !pooled.is_proven && pooled.answered.elapsed() < SETTLING)
    }

    /// Notes the connection of an answer that came through the pool.
    pub fn answered(&mut self, url: &Url, response: &reqwest::Response) {
        let local_address = response.extensions().get::<HttpInfo>().map(HttpInfo::local_addr);
        let is_proven =
            self.pooled.get(&url.origin()).is_some_and(|last| last.local_address == local_address);
        self.pooled.insert(url.origin(), Pooled { local_address, answered: Instant::now(), is_proven });
    }

    /// Notes that an answer has been read to its end, from which its connection is idle.
    pub fn finished(&mut self, url: &Url, response: &reqwest::Response) {
        let local_address = response.extensions().get::<HttpInfo>().map(HttpInfo::local_addr);
        if let Some(pooled) =
            self.pooled.get_mut(&url.origin()).filter(|pooled| pooled.local_address == local_address)
        {
            pooled.answered = Instant::now();
        }
    }

    /// Notes that the pool gave no answer, and tells whether it may have used an old connection.
    pub fn lost(&mut self, url: &Url) -> bool {
        self.pooled.remove(&url.origin()).is_some()
    }

    /// A client whose next connection, to the URL's host or to its proxy, goes to these addresses.
    pub fn client(
        &mut self,
        url: &Url,
        proxy: Option<&Url>,
        addresses: Vec<IpAddr>,
        is_pooled: bool,
    ) -> reqwest::Result<Client> {
        *self.judged.0.lock().unwrap_or_else(PoisonError::into_inner) =
            (host_and_port(proxy.unwrap_or(url)).0.to_owned(), addresses);
        let kind @ (uses_tls, uses_proxy, _) =
            (proxy.into_iter().chain([url]).any(|url| url.scheme() == "https"), proxy.is_some(), is_pooled);
        if let Some(client) = self.clients.get(&kind) {
            return Ok(client.clone());
        }
        // This fails only if the embedding program has chosen a provider already.
        #[expect(deprecated, reason = "the other provider adds minutes of C to every `cargo install`")]
        let _ = rustls::crypto::ring::default_provider().install_default();
        let mut builder =
            Client::builder().redirect(redirect::Policy::none()).dns_resolver(self.judged.clone());
        builder = builder.user_agent(concat!("sabline/", env!("CARGO_PKG_VERSION")));
        builder = builder.connect_timeout(LONGEST_CONNECTING);
        if !is_pooled {
            builder = builder.pool_max_idle_per_host(0);
        }
        if !uses_tls {
            builder = builder.tls_certs_only([]);
        }
        if !uses_proxy {
            builder = builder.no_proxy();
        }
        Ok(self.clients.entry(kind).or_insert(builder.build()?).clone())
    }
}
