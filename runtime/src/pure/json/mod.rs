//! JSON by path. It has a parser of its own because the language admits `NaN`, `Infinity` and
//! integers of any length, and because `json_set` must know where in the text each value lies.

mod document;
mod edit;
mod parse;
mod path;
pub mod typed;
mod write;

use sabline_abi::Problem;

pub use self::document::Document;
use self::document::{Kind, Node};
use self::parse::ParseError;
pub use self::write::string;
use crate::host::Host;
use crate::stop::{Answer, Trouble, misbehaved, quoted};

const WHOLE_KEYS: &str = "one whose keys are text, since a key has half of a surrogate pair";
const WHOLE_TEXT: &str = "text, since it has half of a surrogate pair";

/// A handle is a position here, from 1.
#[derive(Default)]
pub struct Documents {
    open: Vec<Option<Document>>,
    free: Vec<usize>,
}

impl Documents {
    fn get(&self, handle: u32) -> Result<&Document, Problem> {
        let document = (handle as usize).checked_sub(1).and_then(|index| self.open.get(index)?.as_ref());
        document.ok_or_else(|| misbehaved("passed a handle that names no JSON document"))
    }
}

fn parsed(host: &Host, text: &str) -> Answer<Document> {
    Document::parse(text, host.allowance.room()).map_err(|error| match error {
        ParseError::Invalid(reason) => Trouble::Failure(reason),
        ParseError::TooLarge => host.allowance.exceeded().into(),
    })
}

pub fn parse(host: &mut Host, text: &str) -> Answer<u32> {
    let document = parsed(host, text)?;
    host.allowance.hold(document.held_bytes())?;
    let Documents { open, free } = &mut host.documents;
    let index = free.pop().unwrap_or_else(|| {
        open.push(None);
        open.len() - 1
    });
    open[index] = Some(document);
    Ok(index as u32 + 1)
}

pub fn drop(host: &mut Host, handle: u32) -> Answer<()> {
    host.allowance.let_go(host.documents.get(handle)?.held_bytes());
    host.documents.open[handle as usize - 1] = None;
    host.documents.free.push(handle as usize - 1);
    Ok(())
}

/// Reads what is at a path, or says that it is not `wanted`.
fn read<T>(
    host: &Host,
    handle: u32,
    path: &str,
    wanted: &str,
    read: impl FnOnce(&Document, Node) -> Option<T>,
) -> Answer<T> {
    let document = host.documents.get(handle)?;
    let node = path::follow(document, path).map_err(|missing| missing.reason(document, path))?;
    read(document, node).ok_or_else(|| document.mismatch(node, path, wanted).into())
}

pub fn get(host: &mut Host, handle: u32, path: &str) -> Answer<String> {
    read(host, handle, path, WHOLE_TEXT, |document, node| {
        document.is_text(node).then(|| document.plain(node))
    })
}

pub fn int(host: &mut Host, handle: u32, path: &str) -> Answer<i64> {
    read(host, handle, path, "a whole number of 64 bits", |document, node| match document.kind(node) {
        Kind::Bool => Some((document.source(node) == "true").into()),
        Kind::String => document.string(node).trim().parse().ok(),
        _ => document.whole_number(node),
    })
}

pub fn float(host: &mut Host, handle: u32, path: &str) -> Answer<f64> {
    read(host, handle, path, "a number", |document, node| match document.kind(node) {
        Kind::Bool => Some((document.source(node) == "true").into()),
        Kind::String => document.string(node).trim().parse().ok(),
        _ => document.number(node),
    })
}

pub fn len(host: &mut Host, handle: u32, path: &str) -> Answer<i64> {
    read(host, handle, path, "an array, an object or a string", |document, node| match document.kind(node) {
        Kind::Array | Kind::Object => Some(document.len(node) as i64),
        Kind::String => Some(document.string(node).chars().count() as i64),
        _ => None,
    })
}

pub fn has(host: &mut Host, handle: u32, path: &str) -> Answer<bool> {
    Ok(path::follow(host.documents.get(handle)?, path).is_ok())
}

pub fn kind(host: &mut Host, handle: u32, path: &str) -> Answer<String> {
    read(host, handle, path, "", |document, node| Some(document.kind(node).name().to_owned()))
}

pub fn keys(host: &mut Host, handle: u32, path: &str) -> Answer<Vec<String>> {
    read(host, handle, path, WHOLE_KEYS, |document, node| document.has_text_keys(node).then_some(()))?;
    read(host, handle, path, "an object", |document, node| {
        document.is_object(node).then(|| document.entries(node).into_keys().map(String::from).collect())
    })
}

pub fn items(host: &mut Host, handle: u32, path: &str) -> Answer<Vec<String>> {
    read(host, handle, path, "an array", |document, node| {
        let text = |item| match document.is_text(item) {
            true => Ok(document.plain(item)),
            false => Err(document.mismatch(item, &path::path_to(document, item), WHOLE_TEXT).into()),
        };
        (document.kind(node) == Kind::Array).then(|| document.children(node).map(text).collect())
    })?
}

pub fn set(host: &mut Host, handle: u32, path: &str, value: &str) -> Answer<String> {
    Ok(edit::set(host.documents.get(handle)?, path, value)?)
}

pub fn pretty(host: &mut Host, handle: u32) -> Answer<String> {
    Ok(write::pretty(host.documents.get(handle)?, host.allowance.room())
        .ok_or_else(|| host.allowance.exceeded())?)
}

pub fn from_toml(host: &mut Host, text: &str) -> Answer<String> {
    // The parser's tables take many times the text's size.
    host.allowance.fits(text.len().saturating_mul(32))?;
    let table = toml::de::DeTable::parse(text).map_err(|error| {
        let line = error.span().map_or(0, |span| {
            text.as_bytes()[..span.start.min(text.len())].split(|&byte| byte == b'\n').count()
        });
        format!("the text is not TOML: {} at line {line}", quoted(error.message()))
    })?;
    let json = write::toml(&toml::de::DeValue::Table(table.into_inner()));
    Ok(json.ok_or_else(|| "the text is not TOML: an integer does not fit in 64 bits".to_owned())?)
}
