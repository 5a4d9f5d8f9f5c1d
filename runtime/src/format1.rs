//! Implements the imports that only format-1 artifacts use, by calling the current ones.
//!
//! A module's format is only its own claim, so any module may import them. They need the same grants.

use sabline_abi::Import;
use sabline_abi::host::{HostResult, abi_violation};
use sabline_abi::types::{Conversion, Credential, Process, Response, Scheme, Secret};
use sabline_pure::json;
use sabline_pure::regex::Patterns;

use crate::effects::ffi::Ffi;
use crate::effects::net::Network;
use crate::effects::proc::Programs;
use crate::ledger::Call;

/// A JSON document was a number, and its functions had the signatures that the resource's have now.
pub fn current_import(module: &str, name: &str) -> Option<&'static Import> {
    let current_name = match (module, name) {
        ("sabline:pure/json", "parse") => "[static]document.parse".to_owned(),
        ("sabline:pure/json", "drop") => "[resource-drop]document".to_owned(),
        ("sabline:pure/json", _) => format!("[method]document.{name}"),
        _ => return None,
    };
    Import::find(module, &current_name)
}

pub fn request(
    network: &mut Network,
    call: &Call,
    method: &str,
    url: &str,
    body: &str,
    headers: &str,
) -> HostResult<String> {
    network.send(call, method, url, body, headers).map(as_json)
}

#[expect(clippy::too_many_arguments, reason = "they are the import's")]
pub fn request_auth(
    network: &mut Network,
    call: &Call,
    method: &str,
    url: &str,
    body: &str,
    headers: &str,
    secret: u32,
    prefix: &str,
    is_basic: bool,
) -> HostResult<String> {
    let scheme = if is_basic { Scheme::Basic(prefix) } else { Scheme::Prefix(prefix) };
    let credential = (secret != 0).then_some(Credential { secret: Secret(secret), scheme });
    network.send_auth(call, method, url, body, headers, credential).map(as_json)
}

fn as_json(Response { status, body, headers, url }: Response) -> String {
    let headers = headers
        .iter()
        .map(|header| format!("{}: {}", json::string(&header.name), json::string(&header.value)));
    let headers = headers.collect::<Vec<_>>().join(", ");
    let url = url.map(|url| format!(r#", "url": {}"#, json::string(&url))).unwrap_or_default();
    format!(r#"{{"status": {status}, "body": {}, "headers": {{{headers}}}{url}}}"#, json::string(&body))
}

pub fn run(programs: &Programs, call: &Call, name: &str, args: &str) -> HostResult<Vec<String>> {
    let decode = || {
        serde_json::from_str::<Vec<String>>(args)
            .map_err(|_| abi_violation("passed arguments that are not a list of texts"))
    };
    let Process { status, stdout, stderr } = programs.execute_decoding(call, name, args.len(), decode)?;
    Ok(vec![status.to_string(), stdout, stderr])
}

pub fn call_plain(
    ffi: &mut Ffi,
    call: &Call,
    module: &str,
    function: &str,
    args: &str,
    wanted: &str,
) -> HostResult<String> {
    let conversion = match wanted {
        "int" => Conversion::Int,
        "float" => Conversion::Float,
        _ => Conversion::Text,
    };
    ffi.call_scalar_encoded(call, module, function, args, conversion)
}

pub fn matches(patterns: &mut Patterns, text: &str, pattern: &str) -> HostResult<bool> {
    patterns.is_match(text.as_bytes(), text.is_ascii(), pattern)
}

pub fn find_all(patterns: &mut Patterns, text: &str, pattern: &str) -> HostResult<Vec<u32>> {
    patterns.find(text.as_bytes(), text.is_ascii(), pattern)
}

pub fn groups(patterns: &mut Patterns, text: &str, pattern: &str) -> HostResult<Vec<u32>> {
    patterns.captures(text.as_bytes(), text.is_ascii(), pattern).map(Option::unwrap_or_default)
}

pub fn replace(patterns: &mut Patterns, text: &str, pattern: &str, replacement: &str) -> HostResult<String> {
    let replaced = patterns.substitute(text.as_bytes(), text.is_ascii(), pattern, replacement)?;
    Ok(replaced.as_deref().map_or(text.into(), String::from_utf8_lossy).into_owned())
}

/// It was a pure import, so it is linked whether or not `ffi` is.
pub fn type_of(ffi: Option<&Ffi>, call: &Call, object: i64) -> HostResult<String> {
    ffi.map_or(Ok("object".to_owned()), |ffi| ffi.type_of(call, object))
}
