//! Sends one request, and follows its redirects.

use std::error::Error;
use std::time::Duration;

use indexmap::IndexMap;
use percent_encoding::{CONTROLS, percent_encode};
use reqwest::header::{CONTENT_ENCODING, CONTENT_LENGTH, CONTENT_TYPE, HeaderMap, LOCATION, SET_COOKIE};
use reqwest::{Method, StatusCode};
use sabline_abi::grant::Binding;
use sabline_abi::{Code, Problem, grant_text};
use sabline_secrets::Redactor;
use tokio::time::timeout;
use url::Url;

use super::connections::{Proxy, send_to};
use super::credential::Key;
use super::{Network, body};
use crate::judge::{credentials, literal_address};
use crate::ledger::Call;
use sabline_abi::host::{HostError, HostResult, Stop};
use sabline_abi::quoted;

const MOST_REDIRECTS: usize = 10;
/// How long a server may be silent. A model's API can think for minutes.
const LONGEST_SILENCE: Duration = Duration::from_secs(600);

pub struct Request<'a> {
    pub method: Method,
    pub headers: HeaderMap,
    pub body: &'a str,
    pub key: Option<Key<'a>>,
    pub wants_body: bool,
}

impl Default for Request<'_> {
    fn default() -> Self {
        Request { method: Method::GET, headers: HeaderMap::new(), body: "", key: None, wants_body: true }
    }
}

/// A response, read and masked.
pub struct Received {
    pub status: StatusCode,
    /// In lower case. Those of one name are joined.
    pub headers: IndexMap<String, String>,
    /// Or else why it is not text.
    pub body: Result<String, String>,
    /// Where redirects led, if there were any.
    pub final_url: Option<String>,
}

impl Network {
    /// A request that could not be put together is still judged and counted before it fails.
    pub(super) fn exchange(
        &mut self,
        call: &Call,
        written: &str,
        request: Result<Request, String>,
    ) -> HostResult<Received> {
        let url = parse(written);
        if let Ok(url) = &url {
            self.route(url)?;
            if let Ok(Request { key: Some(key), method, headers, .. }) = &request {
                credentials::grant_to_send(self.judge.budget(), &key.secret, url)?;
                key.check_request(method, url, headers)?;
            }
        }
        self.judge.spend()?;
        let (url, request) = (url?, request?);
        call.used(match &request.key {
            Some(key) => credentials::grant_to_send(self.judge.budget(), &key.secret, &url)?.0,
            None => self.judge.host(&url)?,
        });
        let after_host =
            written.splitn(4, '/').nth(if written.contains("://") { 3 } else { 1 }).unwrap_or_default();
        if !after_host.split('#').next().unwrap_or_default().bytes().all(|byte| byte.is_ascii_graphic())
            || written.split(['?', '#']).next().is_some_and(|start| start.contains('\\'))
        {
            return Err(format!(
            "{} holds a space, a backslash or a character outside ASCII; pass that part through `url_encode`",
            quoted(written)
        )
        .into());
        }

        let mut visited = vec![url];
        let answer = self.follow(call, &mut visited, request);
        let masks = self.masks_for(&visited);
        let masks = masks.as_deref();
        let final_url = visited[1..].last().map(|url| masked(masks, url.to_string()));
        let response = answer
            .and_then(|(response, bytes)| self.read(&response, bytes, &visited[visited.len() - 1], masks));
        match response {
            Ok(response) => Ok(Received { final_url, ..response }),
            Err(HostError::Failure(reason)) => Err(masked(masks, reason).into()),
            Err(stop) => Err(stop),
        }
    }

    /// A key is masked in the bytes and again in the text, since decoding can hide it from either.
    fn read(
        &self,
        response: &reqwest::Response,
        mut bytes: Vec<u8>,
        url: &Url,
        masks: Option<&Redactor>,
    ) -> HostResult<Received> {
        let masked_bytes = |bytes: Vec<u8>| masks.map(|masks| masks.bytes(&bytes)).unwrap_or(bytes);
        let mut headers: IndexMap<String, String> = IndexMap::new();
        for (name, value) in response.headers() {
            let value = masked(masks, body::header_text(masked_bytes(value.as_bytes().to_vec())));
            // A cookie's date holds a comma.
            let joint = if name == SET_COOKIE { "\n" } else { ", " };
            headers
                .entry(masked(masks, name.to_string()))
                .and_modify(|all| all.extend([joint, &value]))
                .or_insert(value);
        }
        let answered = format!("{} answered {} with", shown(url), response.status().as_u16());
        let codings = headers
            .get(CONTENT_ENCODING.as_str())
            .filter(|_| !bytes.is_empty())
            .map(|header| body::codings(header));
        for coding in codings.iter().flatten().rev() {
            let most = self.limits.read_cutoff();
            bytes = body::unpack(coding, &bytes, most).map_err(|error| {
                format!("{answered} a body in {} that cannot be unpacked: {error}", quoted(coding))
            })?;
            self.limits.check_read_size(&url.origin().ascii_serialization(), bytes.len() as u64)?;
            self.limits.deadline.check()?;
            // They are no longer true, and the packed length would tell how well a guess matches an echoed key.
            headers.retain(|name, _| name != CONTENT_ENCODING.as_str() && name != CONTENT_LENGTH.as_str());
        }
        let content_type = headers.get(CONTENT_TYPE.as_str()).map_or("", String::as_str);
        let body = match body::text(masked_bytes(bytes), content_type) {
            Ok(text) => Ok(masked(masks, text)),
            // What matters about an error is its status and its headers, which a failure would lose.
            Err(page) if !response.status().is_success() => Ok(masked(masks, page.escaped())),
            Err(other) => Err(format!("{answered} {}", other.what)),
        };
        Ok(Received { status: response.status(), headers, body, final_url: None })
    }

    /// Judges a URL's host, and gives the proxy to go through, if any.
    fn route(&self, url: &Url) -> Result<Option<Proxy>, Problem> {
        self.judge.host(url)?;
        self.judge.addresses(url, literal_address(url).as_slice())?;
        let proxy = self.connections.proxy_for(url);
        proxy.iter().try_for_each(|proxy| self.judge.proxy(&proxy.url))?;
        Ok(proxy)
    }

    fn follow(
        &mut self,
        call: &Call,
        visited: &mut Vec<Url>,
        mut request: Request,
    ) -> HostResult<(reqwest::Response, Vec<u8>)> {
        let mut url = visited[0].clone();
        loop {
            let mut response = match self.transmit(&url, &request) {
                // The script asked for one host and was sent to another, so this is no fault of its own.
                Err(HostError::Stop(stop))
                    if visited.len() > 1
                        && matches!(&*stop, Stop::Problem(refusal) if refusal.code.is_refusal()) =>
                {
                    let Stop::Problem(refusal) = *stop else { unreachable!("matched above") };
                    call.refused(&refusal, false);
                    return Err(format!("a redirect was not followed: {}", refusal.message).into());
                }
                Err(HostError::Failure(reason)) if visited.len() > 1 => {
                    return Err(format!("after a redirect, {reason}").into());
                }
                response => response?,
            };
            // Bytes outside ASCII are passed on as they came, whatever their encoding.
            let location = response
                .headers()
                .get(LOCATION)
                .map(|location| percent_encode(location.as_bytes(), CONTROLS).to_string());
            let next = location.as_ref().and_then(|location| url.join(location).ok()).filter(is_http);
            let keeps_request = matches!(response.status().as_u16(), 307 | 308);
            let only_asks = [Method::GET, Method::HEAD].contains(&request.method);
            let is_followed = match response.status().as_u16() {
                301..=303 => only_asks || request.method == Method::POST,
                307 | 308 => {
                    only_asks && request.body.is_empty()
                        || next.as_ref().is_some_and(|next| next.origin() == url.origin())
                }
                _ => false,
            };
            let Some(location) = location.filter(|_| is_followed) else {
                return self.receive(&mut response, &url, &request).map(|bytes| (response, bytes));
            };
            let next = next.ok_or_else(|| {
                format!("{} redirects to something that is not an http or https URL", shown(&url))
            })?;
            if visited.len() > MOST_REDIRECTS {
                return Err(
                    format!("{} redirects more than {MOST_REDIRECTS} times", shown(&visited[0])).into()
                );
            }
            if url.scheme() == "https" && next.scheme() != "https" {
                return Err(format!(
                    "{} redirects from HTTPS to plain HTTP, which is not followed",
                    shown(&url)
                )
                .into());
            }
            if next.origin() != url.origin() {
                let may_carry_key = self.binding(&request, &next).is_some();
                let holds_key = |masks: &Redactor| {
                    [next.as_str(), &location].iter().any(|&text| masks.text(text) != text)
                };
                if !may_carry_key && self.masks_for(visited).is_some_and(|masks| holds_key(&masks)) {
                    return Err(format!(
                        "{} redirects to another host with the key in the address",
                        shown(&url)
                    )
                    .into());
                }
                request.headers.clear();
            }
            if !keeps_request {
                request.headers.remove(CONTENT_TYPE);
                request.body = "";
                request.method = if request.method == Method::HEAD { Method::HEAD } else { Method::GET };
            }
            visited.push(next.clone());
            url = next;
        }
    }

    /// How a request's credential may go to a URL, if it has one and it may.
    fn binding(&self, request: &Request, url: &Url) -> Option<&Binding> {
        Some(credentials::grant_to_send(self.judge.budget(), &request.key.as_ref()?.secret, url).ok()?.1)
    }

    fn transmit(&self, url: &Url, request: &Request) -> HostResult<reqwest::Response> {
        let proxy = self.route(url)?;
        let peer = proxy.as_ref().map_or(url, |proxy| &proxy.url);
        let addresses = self.connections.look_up(peer).map_err(|error| connect_failure(url, &error))?;
        self.judge.addresses(peer, &addresses)?;

        let (mut target, mut headers) = (url.clone(), request.headers.clone());
        if let Some((key, binding)) = request.key.as_ref().zip(self.binding(request, url)) {
            if url.scheme() != "https"
                && (proxy.is_some() || !addresses.iter().all(|address| address.is_loopback()))
            {
                let message = format!("a credential travels only over HTTPS, and {} is not", shown(url));
                return Err(Problem::new(Code::HostDenied, message).fix("use the `https://` address").into());
            }
            key.attach(&self.vault, &binding.place, &mut target, &mut headers)?;
        }
        if request.body.is_empty() && [Method::POST, Method::PUT, Method::PATCH].contains(&request.method) {
            headers.insert(CONTENT_LENGTH, 0.into());
        }
        // What must not be sent twice does not risk a connection that the server may be closing.
        let is_repeatable = request.method.is_idempotent();
        let mut is_pooled = is_repeatable || !self.connections.may_be_closing(url);
        loop {
            self.limits.deadline.check()?;
            let client = self.connections.client(url, proxy.as_ref(), is_pooled);
            let client = client.map_err(|error| connect_failure(url, &error))?;
            // The client runs only while a request waits. This lets it see which idle connections were closed.
            self.connections.executor.poll_background_tasks();
            let builder = client.request(request.method.clone(), target.clone()).headers(headers.clone());
            match self.wait(url, send_to(peer, &addresses, builder.body(request.body.to_owned())))? {
                Ok(response) => {
                    is_pooled.then(|| self.connections.answered(url, &response));
                    return Ok(response);
                }
                Err(error) if error.is_connect() || error.is_builder() => {
                    return Err(connect_failure(url, &error));
                }
                Err(_) if is_pooled && self.connections.lost(url) && is_repeatable => is_pooled = false,
                Err(error) => return Err(response_failure(url, &error)),
            }
        }
    }

    fn receive(&self, response: &mut reqwest::Response, url: &Url, request: &Request) -> HostResult<Vec<u8>> {
        let (mut body, origin) = (Vec::new(), url.origin().ascii_serialization());
        // A short body is read even if it is not wanted, which keeps the connection for the next request.
        if request.wants_body || response.content_length().is_some_and(|length| length < 64 << 10) {
            self.limits.check_read_size(&origin, response.content_length().unwrap_or(0))?;
            while let Some(chunk) =
                self.wait(url, response.chunk())?.map_err(|error| response_failure(url, &error))?
            {
                self.limits.check_read_size(&origin, (body.len() + chunk.len()) as u64)?;
                body.extend_from_slice(&chunk);
            }
            self.connections.finished(url, response);
        }
        Ok(if request.wants_body { body } else { Vec::new() })
    }

    fn wait<T>(
        &self,
        url: &Url,
        work: impl Future<Output = reqwest::Result<T>>,
    ) -> HostResult<reqwest::Result<T>> {
        let done = self.connections.executor.wait(async { timeout(LONGEST_SILENCE, work).await })?;
        let done = done.map_err(|_| {
            format!("{} gave no whole answer: it was silent for {} s", shown(url), LONGEST_SILENCE.as_secs())
        })?;
        // The client's own copy of the URL may hold a key.
        Ok(done.map_err(reqwest::Error::without_url))
    }
}

fn masked(masks: Option<&Redactor>, text: String) -> String {
    masks.map(|masks| masks.text(&text)).unwrap_or(text)
}

fn parse(written: &str) -> Result<Url, String> {
    let url = grant_text::parse_url(written)
        .map_err(|error| format!("{} is not a URL: {error}", quoted(written)))?;
    if is_http(&url) { Ok(url) } else { Err(format!("{} is not an http or https URL", quoted(written))) }
}

fn is_http(url: &Url) -> bool {
    matches!(url.scheme(), "http" | "https")
}

/// Nothing was sent. `rest.vel` knows that by these first words, and knows a lost answer by those of the next.
fn connect_failure(url: &Url, error: &(dyn Error + 'static)) -> HostError {
    HostError::Failure(format!("cannot reach {}: {}", shown(url), root_cause(error)))
}

fn response_failure(url: &Url, error: &(dyn Error + 'static)) -> HostError {
    HostError::Failure(format!(
        "{} gave no whole answer, and may have acted on the request: {}",
        shown(url),
        root_cause(error)
    ))
}

fn root_cause<'e>(error: &'e (dyn Error + 'static)) -> &'e (dyn Error + 'static) {
    std::iter::successors(Some(error), |&error| error.source()).last().unwrap_or(error)
}

/// The origin only: a redirect's path is the server's text, and cutting it short could split a key.
fn shown(url: &Url) -> String {
    format!("`{}`", url.origin().ascii_serialization())
}
