//! HTTP. A URL is parsed once, and that same value is judged and then connected to; every hop of a
//! redirect is judged again.

mod address;
mod body;
mod connections;
mod credential;
mod exchange;

use reqwest::Method;
use reqwest::header::{CONTENT_LENGTH, CONTENT_TYPE, HeaderMap, HeaderName, HeaderValue, TRANSFER_ENCODING};
use std::sync::Arc;

pub use self::address::Pin;
pub use self::connections::Connections;
use self::credential::{Key, Masks};
use self::exchange::{Received, Request};
use crate::judge::RequestJudge;
use crate::ledger::Call;
use crate::limits::Limits;
use crate::vault::Vault;
use sabline_abi::host::HostResult;
use sabline_abi::quoted;
use sabline_abi::types::{Credential, Header, Response};
use sabline_pure::json::Document;

pub struct Network {
    pub judge: Arc<RequestJudge>,
    pub connections: Arc<Connections>,
    pub limits: Limits,
    pub vault: Arc<Vault>,
    /// The last response's redactor, cached for the next.
    pub masks: Option<Masks>,
}

impl Network {
    pub fn fetch(&mut self, call: &Call, url: &str) -> HostResult<String> {
        body_if_success(self.exchange(call, url, Ok(Request::default()))?, url)
    }

    pub fn status(&mut self, call: &Call, url: &str) -> HostResult<i64> {
        Ok(self
            .exchange(call, url, Ok(Request { wants_body: false, ..Request::default() }))?
            .status
            .as_u16()
            .into())
    }

    pub fn post(&mut self, call: &Call, url: &str, body: &str) -> HostResult<String> {
        let is_json = matches!(body.trim_start().chars().next(), None | Some('{' | '['));
        let kind =
            HeaderValue::from_static(if is_json { "application/json" } else { "text/plain; charset=utf-8" });
        let request = Request {
            method: Method::POST,
            headers: HeaderMap::from_iter([(CONTENT_TYPE, kind)]),
            body,
            ..Request::default()
        };
        body_if_success(self.exchange(call, url, Ok(request))?, url)
    }

    pub fn send(
        &mut self,
        call: &Call,
        method: &str,
        url: &str,
        body: &str,
        headers: &str,
    ) -> HostResult<Response> {
        into_response(self.exchange(call, url, build_request(method, body, headers))?)
    }

    pub fn send_auth(
        &mut self,
        call: &Call,
        method: &str,
        url: &str,
        body: &str,
        headers: &str,
        credential: Option<Credential>,
    ) -> HostResult<Response> {
        let key = Key::new(&self.vault, credential)?;
        let request =
            build_request(method, body, headers).map(|request| Request { key: Some(key), ..request });
        into_response(self.exchange(call, url, request)?)
    }
}

fn build_request<'a>(method: &str, body: &'a str, headers: &str) -> Result<Request<'a>, String> {
    let name = if method.is_empty() { "GET".to_owned() } else { method.to_uppercase() };
    let method =
        Method::try_from(name.as_str()).map_err(|_| format!("{} is not an HTTP method", quoted(method)))?;
    let mut headers = if headers.trim().is_empty() { HeaderMap::new() } else { header_map(headers)? };
    // The client frames the body itself; a second opinion could smuggle in a second request.
    headers.remove(CONTENT_LENGTH);
    headers.remove(TRANSFER_ENCODING);
    if !body.is_empty() {
        headers.entry(CONTENT_TYPE).or_insert(HeaderValue::from_static("application/x-www-form-urlencoded"));
    }
    Ok(Request { method, headers, body, ..Request::default() })
}

fn header_map(json: &str) -> Result<HeaderMap, String> {
    const MOST_BYTES: usize = 64 << 10;
    let document = Document::parse(json, MOST_BYTES * 16)
        .ok()
        .filter(|document| json.len() <= MOST_BYTES && document.is_object(0));
    let document = document.ok_or(
        "headers are a JSON object of at most 64 KiB, such as json_of({\"Accept\": \"text/plain\"}), or \"\"",
    )?;
    let mut headers = HeaderMap::new();
    for (name, node) in document.entries(0) {
        let header = HeaderName::try_from(&*name)
            .ok()
            .zip(HeaderValue::from_bytes(document.plain(node).as_bytes()).ok());
        let (name, value) = header.ok_or_else(|| {
            format!("the header {} holds a character that HTTP does not allow", quoted(&name))
        })?;
        headers.insert(name, value);
    }
    Ok(headers)
}

fn body_if_success(response: Received, url: &str) -> HostResult<String> {
    if response.status.is_success() {
        Ok(response.body?)
    } else {
        Err(format!("{} answered with status {}", quoted(url), response.status).into())
    }
}

fn into_response(Received { status, headers, body, final_url }: Received) -> HostResult<Response> {
    let headers = headers.into_iter().map(|(name, value)| Header { name, value }).collect();
    Ok(Response { status: status.as_u16().into(), body: body?, headers, url: final_url })
}
