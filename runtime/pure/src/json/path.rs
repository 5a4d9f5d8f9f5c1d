//! Parses and follows JSON paths, such as `rows[1].id`, `rows.1.id` and `deps["lodash.merge"]`.

use std::borrow::Cow;

use super::document::{Document, Kind, Node};
use sabline_abi::quoted;

/// Where a path stopped: the last value that it reached, and the step that this lacks.
pub struct MissingStep<'p> {
    pub parent: Node,
    pub step: Cow<'p, str>,
    pub is_last: bool,
}

impl MissingStep<'_> {
    pub fn reason(&self, document: &Document, path: &str) -> String {
        let holder = match document.kind(self.parent) {
            Kind::Object => "the object there has no key".to_owned(),
            Kind::Array => format!("the array there has {} item(s), and none at", document.len(self.parent)),
            other => format!("the {} there has no", other.name()),
        };
        format!("the JSON has nothing at {}: {holder} {}", quoted(path), quoted(&self.step))
    }
}

pub fn follow<'p>(document: &Document, path: &'p str) -> Result<Node, MissingStep<'p>> {
    let (mut node, mut steps) = (0, Steps(path));
    while let Some(step) = steps.next() {
        let child = match document.kind(node) {
            Kind::Object => document.member(node, &step),
            Kind::Array => step.trim().parse::<isize>().ok().and_then(|index| {
                let index = if index < 0 {
                    document.len(node).checked_add_signed(index)?
                } else {
                    index.cast_unsigned()
                };
                document.item(node, index)
            }),
            _ => None,
        };
        node = child.ok_or_else(|| MissingStep { parent: node, step, is_last: steps.next().is_none() })?;
    }
    Ok(node)
}

/// The path of a node, for a message.
pub fn path_to(document: &Document, target: Node) -> String {
    let (mut node, mut path) = (0, String::new());
    while let Some((index, child)) = document
        .children(node)
        .enumerate()
        .take_while(|&(_, child)| child <= target)
        .last()
        .filter(|_| node != target)
    {
        path += &match document.is_object(node) {
            true => format!(".{}", document.string(child - index as Node % 2)),
            false => format!("[{index}]"),
        };
        node = child;
    }
    path.trim_start_matches('.').to_owned()
}

/// `[` separates as `.` does, `]` is dropped, and empty steps vanish.
pub struct Steps<'p>(pub &'p str);

impl<'p> Iterator for Steps<'p> {
    type Item = Cow<'p, str>;

    fn next(&mut self) -> Option<Cow<'p, str>> {
        loop {
            let bytes = self.0.as_bytes();
            if let Some(key) = bytes.starts_with(b"[\"").then(|| self.quoted_key()).flatten() {
                return Some(key.into());
            }
            let start = usize::from(matches!(bytes.first()?, b'.' | b'['));
            let end = bytes[start..]
                .iter()
                .position(|byte| matches!(byte, b'.' | b'['))
                .map_or(bytes.len(), |length| start + length);
            let step = self.0[start..end].trim_end_matches(']');
            self.0 = &self.0[end..];
            if !step.is_empty() {
                return Some(if step.bytes().any(|byte| byte == b']') {
                    step.replace(']', "").into()
                } else {
                    step.into()
                });
            }
        }
    }
}

impl Steps<'_> {
    fn quoted_key(&mut self) -> Option<String> {
        let mut keys = serde_json::Deserializer::from_str(&self.0[1..]).into_iter();
        let key = keys.next()?.ok()?;
        self.0 = self.0[1 + keys.byte_offset()..].strip_prefix(']')?;
        Some(key)
    }
}
