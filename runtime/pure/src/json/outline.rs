//! Tells a module where each value of a JSON text lies, so that `from_json` takes one call of the host. It is called
//! again only for an escape, an unusual number, or the reason for a failure.

use sabline_abi::host::HostResult;

use super::Documents;
use super::document::{BYTES_FOR_A_NODE, Document, Extent, Kind};
use super::parse;
use super::path::path_to;

const NODE_BYTES: usize = 12;

/// The extents, each with the third number that the WIT describes in place of `after`.
pub struct Outline(Vec<Extent>);

impl Outline {
    pub fn size(&self) -> usize {
        self.0.len() * NODE_BYTES
    }

    pub fn write_to(&self, target: &mut [u8]) {
        for (node, extent) in target.as_chunks_mut::<NODE_BYTES>().0.iter_mut().zip(&self.0) {
            node.copy_from_slice(
                [extent.start, extent.end, extent.after].map(u32::to_le_bytes).as_flattened(),
            );
        }
    }
}

impl Documents {
    pub fn outline(&self, text: &str) -> HostResult<Outline> {
        let most = (self.memory.available() / BYTES_FOR_A_NODE).min(u32::MAX as usize / NODE_BYTES);
        let mut extents = parse::extents(text, most).map_err(|error| self.rejection(error))?;
        let backslash_from = |start: u32| {
            memchr::memchr(b'\\', &text.as_bytes()[start as usize..]).map_or(u32::MAX, |at| start + at as u32)
        };
        let mut backslash = backslash_from(0);
        for (node, extent) in (0..).zip(&mut extents) {
            let nodes = extent.after - node;
            let has_escape = nodes == 1 && backslash < extent.end;
            if has_escape {
                backslash = backslash_from(extent.end);
            }
            extent.after = nodes * NODE_BYTES as u32 + u32::from(has_escape);
        }
        Ok(Outline(extents))
    }

    fn scalar<T>(&self, source: &str, read: impl FnOnce(&Document) -> Option<T>) -> HostResult<T> {
        Ok(read(&self.parsed(source)?).ok_or_else(String::new)?)
    }

    pub fn text_of(&self, source: &str) -> HostResult<String> {
        self.scalar(source, |value| {
            (value.kind(0) == Kind::String && value.is_text(0)).then(|| value.plain(0))
        })
    }

    pub fn int_of(&self, source: &str) -> HostResult<i64> {
        self.scalar(source, |value| value.whole_number(0))
    }

    pub fn float_of(&self, source: &str) -> HostResult<f64> {
        Ok(source.parse().map_err(|_| String::new())?)
    }

    pub fn mismatch(&self, text: &str, offset: u32, wanted: &str) -> HostResult<String> {
        let document = self.parsed(text)?;
        let node = document.node_at(offset);
        let wanted = if wanted == "a string" && !document.is_text(node) { super::WHOLE_TEXT } else { wanted };
        Ok(document.mismatch(node, &path_to(&document, node), wanted))
    }

    pub fn missing_key(&self, text: &str, offset: u32, key: &str) -> HostResult<String> {
        let document = self.parsed(text)?;
        Ok(document.missing_key(document.node_at(offset), key))
    }
}
