//! The HTTP clients. They follow no redirect, and connect only to addresses that they are handed.

use std::collections::HashMap;
use std::io;
use std::net::{IpAddr, SocketAddr};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::{Duration, Instant};

use hyper_util::client::proxy::matcher::Matcher;
use reqwest::dns::{Addrs, Name, Resolve, Resolving};
use reqwest::{Client, redirect};
use sabline_secrets::Redactor;
use url::Url;

use super::address::{self, Pin, host_and_port};
use crate::effects::Spent;

/// How long a server may be silent.
pub const PATIENCE: Duration = Duration::from_secs(10);
pub const LONG_PATIENCE: Duration = Duration::from_secs(20);
const LOOK_UP_LIFETIME: Duration = Duration::from_secs(60);

type NamedValue = (String, String);

pub struct Network {
    pub(in crate::effects) spent: Spent,
    /// The secrets that were last masked, kept because the next response is likely to need the same.
    pub masks: Option<(Vec<NamedValue>, Arc<Redactor>)>,
    pins: Vec<Pin>,
    proxies: Option<Matcher>,
    last_look_up: Option<(url::Origin, Instant, Vec<IpAddr>)>,
    judged: Arc<Judged>,
    /// By whether they use TLS and whether they use a proxy. Loading the trust store takes milliseconds.
    clients: HashMap<(bool, bool), Client>,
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

    /// A client whose next connection, to the URL's host or to its proxy, goes to these addresses.
    pub fn client(
        &mut self,
        url: &Url,
        proxy: Option<&Url>,
        addresses: Vec<IpAddr>,
    ) -> reqwest::Result<Client> {
        *self.judged.0.lock().unwrap_or_else(PoisonError::into_inner) =
            (host_and_port(proxy.unwrap_or(url)).0.to_owned(), addresses);
        let kind @ (uses_tls, uses_proxy) =
            (proxy.into_iter().chain([url]).any(|url| url.scheme() == "https"), proxy.is_some());
        if let Some(client) = self.clients.get(&kind) {
            return Ok(client.clone());
        }
        // This fails only if the embedding program has chosen a provider already.
        #[expect(deprecated, reason = "the other provider adds minutes of C to every `cargo install`")]
        let _ = rustls::crypto::ring::default_provider().install_default();
        let mut builder =
            Client::builder().redirect(redirect::Policy::none()).dns_resolver(self.judged.clone());
        builder = builder.user_agent(concat!("sabline/", env!("CARGO_PKG_VERSION")));
        if !uses_tls {
            builder = builder.tls_certs_only([]);
        }
        if !uses_proxy {
            builder = builder.no_proxy();
        }
        Ok(self.clients.entry(kind).or_insert(builder.build()?).clone())
    }
}
