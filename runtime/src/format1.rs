//! Runs format-1 artifacts on today's host. It serves the imports of `format1.wit` through today's, and nothing else
//! in the host knows that format.

use sabline_abi::Import;
use sabline_abi::host::{HostResult, misbehaved};
use sabline_abi::types::{Conversion, Credential, Process, Response, Scalar, Scheme, Secret};
use sabline_pure::json;

use crate::effects::{Effects, linked};
use crate::ledger::Call;

/// A JSON document was a number, and its functions had the signatures that the resource's have now.
pub fn renamed(module: &str, name: &str) -> Option<&'static Import> {
    let todays = match (module, name) {
        ("sabline:pure/json", "parse") => "[static]document.parse".to_owned(),
        ("sabline:pure/json", "drop") => "[resource-drop]document".to_owned(),
        ("sabline:pure/json", _) => format!("[method]document.{name}"),
        _ => return None,
    };
    Import::find(module, &todays)
}

pub fn request(
    effects: &mut Effects,
    call: &Call,
    method: &str,
    url: &str,
    body: &str,
    headers: &str,
) -> HostResult<String> {
    linked(&mut effects.net)?.send(call, method, url, body, headers).map(as_json)
}

#[expect(clippy::too_many_arguments, reason = "they are the import's")]
pub fn request_auth(
    effects: &mut Effects,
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
    linked(&mut effects.net)?.send_auth(call, method, url, body, headers, credential).map(as_json)
}

fn as_json(Response { status, body, headers, url }: Response) -> String {
    let headers = headers
        .iter()
        .map(|header| format!("{}: {}", json::string(&header.name), json::string(&header.value)));
    let headers = headers.collect::<Vec<_>>().join(", ");
    let url = url.map(|url| format!(r#", "url": {}"#, json::string(&url))).unwrap_or_default();
    format!(r#"{{"status": {status}, "body": {}, "headers": {{{headers}}}{url}}}"#, json::string(&body))
}

pub fn run(effects: &mut Effects, call: &Call, name: &str, args: &str) -> HostResult<Vec<String>> {
    let args = texts(args)?;
    let Process { status, stdout, stderr } =
        linked(&mut effects.proc)?.execute(call, name, args.iter().map(String::as_str).collect())?;
    Ok(vec![status.to_string(), stdout, stderr])
}

pub fn call_plain(
    effects: &mut Effects,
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
    let args = texts(args)?;
    let args = args.iter().map(String::as_str).collect();
    Ok(match linked(&mut effects.ffi)?.call_scalar(call, module, function, args, conversion)? {
        Scalar::Text(text) => text,
        Scalar::Int(number) => number.to_string(),
        Scalar::Float(number) => format!("{number:?}").to_lowercase(),
    })
}

/// It was a pure import, so it is linked whether or not `ffi` is.
pub fn type_of(effects: &mut Effects, call: &Call, object: i64) -> HostResult<String> {
    effects.ffi.as_ref().map_or(Ok("object".to_owned()), |ffi| ffi.type_of(call, object))
}

fn texts(json: &str) -> HostResult<Vec<String>> {
    // Each text takes many times the three bytes that can spell it.
    const LONGEST: usize = 16 << 20;
    if json.len() > LONGEST {
        return Err(format!("the arguments may have at most {} MiB", LONGEST >> 20).into());
    }
    Ok(serde_json::from_str(json).map_err(|_| misbehaved("passed arguments that are not a list of texts"))?)
}
