//! What `from_json` reads: each value must be of its declared type, but for null, which is empty.

use super::document::{Document, Kind, Node};
use super::path::path_to;
use crate::host::Host;
use crate::stop::{Answer, misbehaved, quoted};

fn read<T>(
    host: &Host,
    handle: u32,
    node: Node,
    wanted: &str,
    read: impl FnOnce(&Document, Kind) -> Option<T>,
) -> Answer<T> {
    let document = host.documents.get(handle)?;
    if !document.has_node(node) {
        return Err(misbehaved("passed a node that its JSON document does not have").into());
    }
    read(document, document.kind(node))
        .ok_or_else(|| document.mismatch(node, &path_to(document, node), wanted).into())
}

pub fn text(host: &mut Host, handle: u32, node: Node) -> Answer<String> {
    read(host, handle, node, "a string", |document, kind| {
        let half = || document.mismatch(node, &path_to(document, node), super::WHOLE_TEXT).into();
        matches!(kind, Kind::String | Kind::Null)
            .then(|| document.is_text(node).then(|| document.plain(node)).ok_or_else(half))
    })?
}

pub fn int(host: &mut Host, handle: u32, node: Node) -> Answer<i64> {
    read(host, handle, node, "a whole number of 64 bits", |document, _| document.whole_number(node))
}

pub fn float(host: &mut Host, handle: u32, node: Node) -> Answer<f64> {
    read(host, handle, node, "a number", |document, _| document.number(node))
}

pub fn bool(host: &mut Host, handle: u32, node: Node) -> Answer<bool> {
    read(host, handle, node, "true or false", |document, _| document.source(node).parse().ok())
}

pub fn field(host: &mut Host, handle: u32, node: Node, name: &str) -> Answer<Node> {
    let member = |document: &Document| {
        let missing = || {
            format!(
                "the JSON has no key {} in {}",
                quoted(name),
                if node == 0 { "its root".to_owned() } else { quoted(&path_to(document, node)) }
            )
        };
        document.member(node, name).ok_or_else(missing)
    };
    Ok(read(host, handle, node, "an object", |document, kind| {
        (kind == Kind::Object).then(|| member(document))
    })??)
}

pub fn items(host: &mut Host, handle: u32, node: Node) -> Answer<Vec<Node>> {
    read(host, handle, node, "an array", |document, kind| {
        matches!(kind, Kind::Array | Kind::Null).then(|| document.children(node).collect())
    })
}

pub fn entries(host: &mut Host, handle: u32, node: Node) -> Answer<Vec<Node>> {
    read(host, handle, node, "an object", |document, kind| {
        matches!(kind, Kind::Object | Kind::Null).then(|| document.children(node).collect())
    })
}
