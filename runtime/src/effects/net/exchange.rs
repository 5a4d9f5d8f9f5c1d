//! One request, through its redirects to its answer.

use std::error::Error;
use std::time::Duration;

use indexmap::IndexMap;
use reqwest::header::{CONTENT_ENCODING, CONTENT_TYPE, HeaderMap, LOCATION};
use reqwest::{Method, StatusCode};
use sabline_abi::{Code, Effect, Problem, grant_text};
use tokio::time::timeout;
use url::Url;

use super::credential::{Credential, masks};
use super::transport::PATIENCE;
use super::{address, judge};
use crate::budget::Place;
use crate::effects::admit;
use crate::host::Host;
use crate::stop::{Answer, Stop, Trouble, quoted};

const MOST_REDIRECTS: usize = 10;

pub struct Request<'a> {
    pub method: Method,
    pub headers: HeaderMap,
    pub body: &'a str,
    pub credential: Option<Credential<'a>>,
    pub wants_body: bool,
    pub patience: Duration,
}

impl Default for Request<'_> {
    fn default() -> Self {
        Request {
            method: Method::GET,
            headers: HeaderMap::new(),
            body: "",
            credential: None,
            wants_body: true,
            patience: PATIENCE,
        }
    }
}

pub struct Response {
    pub status: StatusCode,
    /// In lower case. Of two with one name, the last.
    pub headers: IndexMap<String, String>,
    pub body: String,
}

/// A request that could not be put together is still judged and counted before it fails.
pub fn exchange(host: &mut Host, written: &str, request: Result<Request, String>) -> Answer<Response> {
    let url = parse(written);
    if let Ok(url) = &url {
        route(host, url)?;
        if let Ok(Request { credential: Some(credential), method, headers, .. }) = &request {
            credential.binding(host, url)?;
            credential.check_request(method, url, headers)?;
        }
    }
    host.network.spent.one_more(&host.budget, Effect::Net)?;
    let (url, request) = (url?, request?);
    host.recorder.used(match &request.credential {
        Some(credential) => credential.binding(host, &url)?,
        None => judge::host(&host.budget, &url)?,
    });
    let after_host =
        written.splitn(4, '/').nth(if written.contains("://") { 3 } else { 1 }).unwrap_or_default();
    if !after_host.split('#').next().unwrap_or_default().bytes().all(|byte| byte.is_ascii_graphic()) {
        return Err(format!(
            "{} holds a space or a character outside ASCII; pass that part through `url_encode`",
            quoted(written)
        )
        .into());
    }

    let mut visited = vec![url];
    let answer = follow(host, &mut visited, request);
    let Some(masks) = masks(host, &visited) else { return answer };
    match answer {
        Ok(response)
            if response
                .headers
                .get(CONTENT_ENCODING.as_str())
                .is_some_and(|encoding| encoding != "identity")
                && !response.body.is_empty() =>
        {
            Err(format!(
                "{} answered with an encoded body, in which a key could not be masked",
                quoted(written)
            )
            .into())
        }
        Ok(Response { status, headers, body }) => {
            let headers = headers.iter().map(|(name, value)| (masks.text(name), masks.text(value))).collect();
            Ok(Response { status, headers, body: masks.text(&body) })
        }
        Err(Trouble::Failure(reason)) => Err(masks.text(&reason).into()),
        Err(stop) => Err(stop),
    }
}

fn parse(written: &str) -> Result<Url, String> {
    let url = grant_text::parse_url(written)
        .map_err(|error| format!("{} is not a URL: {error}", quoted(written)))?;
    if is_http(&url) { Ok(url) } else { Err(format!("{} is not an http or https URL", quoted(written))) }
}

fn is_http(url: &Url) -> bool {
    matches!(url.scheme(), "http" | "https")
}

/// Judges a URL's host, and gives the proxy to go through, if any.
fn route(host: &mut Host, url: &Url) -> Result<Option<Url>, Problem> {
    judge::host(&host.budget, url)?;
    judge::addresses(&host.budget, url, address::literal(url).as_slice())?;
    let proxy = host.network.proxy_for(url);
    proxy.iter().try_for_each(|proxy| judge::proxy(&host.budget, proxy))?;
    Ok(proxy)
}

fn follow(host: &mut Host, visited: &mut Vec<Url>, mut request: Request) -> Answer<Response> {
    let mut url = visited[0].clone();
    loop {
        let response = match send(host, &url, &request) {
            // The script asked for one host and was sent to another, so this is no fault of its own.
            Err(Trouble::Stop(stop))
                if visited.len() > 1
                    && matches!(&*stop, Stop::Problem(refusal) if refusal.code != Code::OutOfTime) =>
            {
                let Stop::Problem(refusal) = *stop else { unreachable!("matched above") };
                host.recorder.refused(&refusal, false);
                return Err(format!("a redirect was not followed: {}", refusal.message).into());
            }
            response => response?,
        };
        let is_followed = match response.status().as_u16() {
            301..=303 => [Method::GET, Method::HEAD, Method::POST].contains(&request.method),
            307 | 308 => [Method::GET, Method::HEAD].contains(&request.method),
            _ => false,
        };
        let Some(location) = response.headers().get(LOCATION).filter(|_| is_followed) else {
            return receive(host, response, &url, &request);
        };
        let next = url.join(&String::from_utf8_lossy(location.as_bytes())).ok().filter(is_http);
        let next = next.ok_or_else(|| {
            format!("{} redirects to something that is not an http or https URL", shown(&url))
        })?;
        if visited.len() > MOST_REDIRECTS {
            return Err(format!("{} redirects more than {MOST_REDIRECTS} times", shown(&visited[0])).into());
        }
        if next.origin() != url.origin() {
            let may_carry_key =
                request.credential.as_ref().is_some_and(|credential| credential.place(host, &next).is_some());
            let holds_key = |masks: &sabline_secrets::Redactor| {
                masks.text(next.as_str()) != next.as_str()
                    || masks.text(&String::from_utf8_lossy(location.as_bytes())).as_bytes()
                        != location.as_bytes()
            };
            if !may_carry_key && masks(host, visited).is_some_and(|masks| holds_key(&masks)) {
                return Err(
                    format!("{} redirects to another host with the key in the address", shown(&url)).into()
                );
            }
            request.headers.clear();
        }
        if request.method == Method::POST {
            request.headers.remove(CONTENT_TYPE);
            (request.method, request.body) = (Method::GET, "");
        }
        visited.push(next.clone());
        url = next;
    }
}

fn send(host: &mut Host, url: &Url, request: &Request) -> Answer<reqwest::Response> {
    let proxy = route(host, url)?;
    let peer = proxy.as_ref().unwrap_or(url);
    let addresses = host.network.look_up(peer).map_err(|error| unreachable(url, &error))?;
    judge::addresses(&host.budget, peer, &addresses)?;

    let (mut target, mut headers) = (url.clone(), request.headers.clone());
    let place: Option<Place> = request.credential.as_ref().and_then(|credential| credential.place(host, url));
    if let Some((credential, place)) = request.credential.as_ref().zip(place) {
        if url.scheme() != "https"
            && (proxy.is_some() || !addresses.iter().all(|address| address.is_loopback()))
        {
            let message = format!("a credential travels only over HTTPS, and {} is not", shown(url));
            return Err(Problem::new(Code::HostDenied, message).fix("use the `https://` address").into());
        }
        credential.attach(host, &place, &mut target, &mut headers)?;
    }
    host.progress.continue_in_time()?;
    let client =
        host.network.client(url, proxy.as_ref(), addresses).map_err(|error| unreachable(url, &error))?;
    // The client runs only while a request waits. This lets it see which idle connections were closed.
    for _ in 0..2 {
        host.executor.block_on(tokio::task::yield_now());
    }
    let mut builder = client.request(request.method.clone(), target);
    if request.body.is_empty() && [Method::POST, Method::PUT, Method::PATCH].contains(&request.method) {
        headers.insert(reqwest::header::CONTENT_LENGTH, 0.into());
    }
    builder = builder.headers(headers).body(request.body.to_owned());
    // A long upload gets a second more for each 100 kB.
    wait(host, url, request.patience + Duration::from_millis(request.body.len() as u64 / 100), builder.send())
}

fn receive(
    host: &mut Host,
    mut response: reqwest::Response,
    url: &Url,
    request: &Request,
) -> Answer<Response> {
    let headers = response
        .headers()
        .iter()
        .map(|(name, value)| (name.to_string(), String::from_utf8_lossy(value.as_bytes()).into_owned()))
        .collect();
    let (status, origin) = (response.status(), url.origin().ascii_serialization());
    let mut body = Vec::new();
    // A short body is read even if it is not wanted, which keeps the connection for the next request.
    if request.wants_body || response.content_length().is_some_and(|length| length < 64 << 10) {
        admit(host, &origin, response.content_length().unwrap_or(0))?;
        while let Some(chunk) = wait(host, url, request.patience, response.chunk())? {
            admit(host, &origin, (body.len() + chunk.len()) as u64)?;
            host.progress.continue_in_time()?;
            body.extend_from_slice(&chunk);
        }
    }
    let is_encoded = response.headers().get(CONTENT_ENCODING).is_some_and(|encoding| encoding != "identity");
    let body = match String::from_utf8(body) {
        Ok(text) => text,
        Err(_) if is_encoded && request.wants_body => {
            return Err(format!(
                "{} answered with a compressed body, which Sabline never unpacks",
                shown(url)
            )
            .into());
        }
        Err(error) => String::from_utf8_lossy(error.as_bytes()).into_owned(),
    };
    Ok(Response { status, headers, body })
}

fn wait<T>(
    host: &Host,
    url: &Url,
    patience: Duration,
    work: impl Future<Output = reqwest::Result<T>>,
) -> Answer<T> {
    match host.wait(timeout(patience, work))? {
        // The client's own copy of the URL may hold a key.
        Ok(done) => done.map_err(|error| unreachable(url, &error.without_url())),
        Err(_) => Err(format!("{} was silent for {} s", shown(url), patience.as_secs()).into()),
    }
}

fn unreachable(url: &Url, error: &(dyn Error + 'static)) -> Trouble {
    let cause = std::iter::successors(Some(error), |&error| error.source()).last().unwrap_or(error);
    Trouble::Failure(format!("cannot reach {}: {cause}", shown(url)))
}

/// The origin only: a redirect's path is the server's text, and cutting it short could split a key.
fn shown(url: &Url) -> String {
    format!("`{}`", url.origin().ascii_serialization())
}
