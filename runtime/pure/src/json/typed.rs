//! Reads a document node by node, as the `from_json` of a format-1 artifact does. Null counts as empty.

use super::Documents;
use super::document::{Document, Kind, Node};
use super::path::path_to;
use sabline_abi::host::{HostResult, abi_violation};
use sabline_abi::types::Document as Handle;

impl Documents {
    fn read_node<T>(
        &self,
        handle: Handle,
        node: Node,
        wanted: &str,
        read: impl FnOnce(&Document, Kind) -> Option<T>,
    ) -> HostResult<T> {
        let document = self.document(handle)?;
        if !document.has_node(node) {
            return Err(abi_violation("passed a node that its JSON document does not have").into());
        }
        read(document, document.kind(node))
            .ok_or_else(|| document.mismatch(node, &path_to(document, node), wanted).into())
    }

    pub fn node_text(&self, handle: Handle, node: Node) -> HostResult<String> {
        self.read_node(handle, node, "a string", |document, kind| {
            let half = || document.mismatch(node, &path_to(document, node), super::WHOLE_TEXT).into();
            matches!(kind, Kind::String | Kind::Null)
                .then(|| document.is_text(node).then(|| document.plain(node)).ok_or_else(half))
        })?
    }

    pub fn node_int(&self, handle: Handle, node: Node) -> HostResult<i64> {
        self.read_node(handle, node, "a whole number of 64 bits", |document, _| document.whole_number(node))
    }

    pub fn node_float(&self, handle: Handle, node: Node) -> HostResult<f64> {
        self.read_node(handle, node, "a number", |document, _| document.number(node))
    }

    pub fn node_bool(&self, handle: Handle, node: Node) -> HostResult<bool> {
        self.read_node(handle, node, "true or false", |document, _| document.source(node).parse().ok())
    }

    pub fn node_field(&self, handle: Handle, node: Node, name: &str) -> HostResult<Node> {
        let member =
            |document: &Document| document.member(node, name).ok_or_else(|| document.missing_key(node, name));
        Ok(self.read_node(handle, node, "an object", |document, kind| {
            (kind == Kind::Object).then(|| member(document))
        })??)
    }

    pub fn node_items(&self, handle: Handle, node: Node) -> HostResult<Vec<Node>> {
        self.read_node(handle, node, "an array", |document, kind| {
            matches!(kind, Kind::Array | Kind::Null).then(|| document.children(node).collect())
        })
    }

    pub fn node_entries(&self, handle: Handle, node: Node) -> HostResult<Vec<Node>> {
        self.read_node(handle, node, "an object", |document, kind| {
            matches!(kind, Kind::Object | Kind::Null).then(|| document.children(node).collect())
        })
    }
}
