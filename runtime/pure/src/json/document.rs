//! A parsed JSON text. Values are read from the text when they are asked for.

use std::borrow::Cow;
use std::cell::RefCell;

use foldhash::HashMap;
use foldhash::fast::RandomState;
use indexmap::IndexMap;

use super::parse::{self, ParseError};
use super::path::path_to;
use super::write;
use sabline_abi::quoted;

/// A position among the document's values and keys. The root is 0.
pub type Node = u32;

#[derive(Clone, Copy)]
pub struct Extent {
    pub start: u32,
    pub end: u32,
    /// The first node that is not inside this one.
    pub after: Node,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    Object,
    Array,
    String,
    Number,
    Bool,
    Null,
}

impl Kind {
    pub fn name(self) -> &'static str {
        match self {
            Kind::Object => "object",
            Kind::Array => "array",
            Kind::String => "string",
            Kind::Number => "number",
            Kind::Bool => "bool",
            Kind::Null => "null",
        }
    }
}

/// A container with more children than this gets an index when it is first searched.
const SHORT: usize = 32;
/// An extent, and about its share of an index.
pub const BYTES_FOR_A_NODE: usize = 20;

pub struct Document {
    pub text: Box<str>,
    extents: Vec<Extent>,
    arrays: RefCell<HashMap<Node, Vec<Node>>>,
    objects: RefCell<HashMap<Node, HashMap<Box<str>, Node>>>,
}

impl Document {
    /// `room` is the most bytes that it may hold.
    pub fn parse(text: &str, room: usize) -> Result<Document, ParseError> {
        let extents = parse::extents(text, room.saturating_sub(text.len()) / BYTES_FOR_A_NODE)?;
        Ok(Document { text: text.into(), extents, arrays: RefCell::default(), objects: RefCell::default() })
    }

    pub fn held_bytes(&self) -> usize {
        size_of::<Document>() + self.text.len() + self.extents.len() * BYTES_FOR_A_NODE
    }

    pub fn has_node(&self, node: Node) -> bool {
        (node as usize) < self.extents.len()
    }

    pub fn extent(&self, node: Node) -> Extent {
        self.extents[node as usize]
    }

    pub fn source(&self, node: Node) -> &str {
        let Extent { start, end, .. } = self.extent(node);
        &self.text[start as usize..end as usize]
    }

    pub fn kind(&self, node: Node) -> Kind {
        match self.text.as_bytes()[self.extent(node).start as usize] {
            b'{' => Kind::Object,
            b'[' => Kind::Array,
            b'"' => Kind::String,
            b't' | b'f' => Kind::Bool,
            b'n' => Kind::Null,
            _ => Kind::Number,
        }
    }

    pub fn is_object(&self, node: Node) -> bool {
        self.kind(node) == Kind::Object
    }

    /// An array's items, or an object's keys and values in turn.
    pub fn children(&self, node: Node) -> impl Iterator<Item = Node> + Clone {
        let end = self.extent(node).after;
        let before_end = move |child: Node| Some(child).filter(|&child| child < end);
        std::iter::successors(before_end(node + 1), move |&child| before_end(self.extent(child).after))
    }

    /// An object's keys as written. Each one's value is the next node.
    pub fn keys(&self, node: Node) -> impl Iterator<Item = Node> + Clone {
        let end = self.extent(node).after;
        let before_end = move |key: Node| Some(key).filter(|&key| key < end);
        std::iter::successors(before_end(node + 1), move |&key| before_end(self.extent(key + 1).after))
    }

    /// A repeated key has the place of its first and the value of its last.
    pub fn entries(&self, node: Node) -> IndexMap<Cow<'_, str>, Node, RandomState> {
        self.keys(node).map(|key| (self.string(key), key + 1)).collect()
    }

    pub fn member(&self, node: Node, name: &str) -> Option<Node> {
        let mut found = None;
        for (index, key) in self.keys(node).enumerate() {
            if index == SHORT {
                return self.with_members(node, |members| members.get(name).copied());
            }
            if self.is_string(key, name) {
                found = Some(key + 1);
            }
        }
        found
    }

    fn is_string(&self, node: Node, sought: &str) -> bool {
        let Extent { start, end, .. } = self.extent(node);
        let written = &self.text.as_bytes()[start as usize + 1..end as usize - 1];
        // An escape is longer than what it stands for, so a spelling with one starts to differ at it.
        match written.iter().zip(sought.as_bytes()).position(|(&own, &other)| own != other || own == b'\\') {
            None => written.len() == sought.len(),
            Some(at) => written[at] == b'\\' && self.string(node) == sought,
        }
    }

    fn with_members<T>(&self, node: Node, read: impl FnOnce(&HashMap<Box<str>, Node>) -> T) -> T {
        read(
            self.objects
                .borrow_mut()
                .entry(node)
                .or_insert_with(|| self.keys(node).map(|key| (self.string(key).into(), key + 1)).collect()),
        )
    }

    fn is_long(&self, node: Node) -> bool {
        self.extent(node).after - node > SHORT as u32
    }

    fn with_items<T>(&self, node: Node, read: impl FnOnce(&[Node]) -> T) -> T {
        read(self.arrays.borrow_mut().entry(node).or_insert_with(|| self.children(node).collect()))
    }

    pub fn item(&self, node: Node, index: usize) -> Option<Node> {
        if self.is_long(node) {
            self.with_items(node, |items| items.get(index).copied())
        } else {
            self.children(node).nth(index)
        }
    }

    /// Of an array or an object.
    pub fn len(&self, node: Node) -> usize {
        match (self.is_object(node), self.is_long(node)) {
            (true, true) => self.with_members(node, HashMap::len),
            (true, false) => self.entries(node).len(),
            (false, true) => self.with_items(node, <[Node]>::len),
            (false, false) => self.children(node).count(),
        }
    }

    pub fn string(&self, node: Node) -> Cow<'_, str> {
        let source = self.source(node);
        unescape(&source[1..source.len() - 1])
    }

    /// False for a string with half of a surrogate pair, which JSON allows and no Text can hold.
    pub fn is_text(&self, node: Node) -> bool {
        let source = self.source(node);
        let may_have_half = source.starts_with('"')
            && source.contains('\\')
            && (source.contains("\\ud") || source.contains("\\uD"));
        !may_have_half || serde_json::from_str::<String>(source).is_ok()
    }

    pub fn has_text_keys(&self, node: Node) -> bool {
        !self.is_object(node) || self.keys(node).all(|key| self.is_text(key))
    }

    pub fn number(&self, node: Node) -> Option<f64> {
        self.source(node).parse().ok()
    }

    /// `2.0` and `1e3` are whole; `1.9` is not.
    pub fn whole_number(&self, node: Node) -> Option<i64> {
        // From here on, a Float may have rounded the digits.
        const INEXACT_FROM: f64 = (1u64 << 53) as f64;
        let exact = |number: &f64| number.fract() == 0.0 && number.abs() < INEXACT_FROM;
        let source = self.source(node);
        let has_all_digits =
            |whole: &i64| write::significant_digits(&whole.to_string()).eq(write::significant_digits(source));
        source.parse().ok().or_else(|| Some(self.number(node).filter(exact)? as i64).filter(has_all_digits))
    }

    /// What `json_get` gives.
    pub fn plain(&self, node: Node) -> String {
        match self.kind(node) {
            Kind::String => self.string(node).into_owned(),
            Kind::Null => String::new(),
            Kind::Number => write::number(self.source(node), crate::number::shortest).into_owned(),
            _ => write::one_line(self, node),
        }
    }

    /// The first node that starts at or after an offset.
    pub fn node_at(&self, offset: u32) -> Node {
        self.extents.partition_point(|extent| extent.start < offset).min(self.extents.len() - 1) as Node
    }

    pub fn missing_key(&self, node: Node, key: &str) -> String {
        let place = if node == 0 { "its root".to_owned() } else { quoted(&path_to(self, node)) };
        format!("the JSON has no key {} in {place}", quoted(key))
    }

    pub fn mismatch(&self, node: Node, path: &str, wanted: &str) -> String {
        let found = match self.kind(node) {
            Kind::Object => "an object".to_owned(),
            Kind::Array => "an array".to_owned(),
            _ => quoted(self.source(node)),
        };
        format!(
            "the JSON at {} is {found}, not {wanted}",
            if path.is_empty() { "the root".to_owned() } else { quoted(path) }
        )
    }
}

/// Of what stands between the quotes of a valid string. Half of a surrogate pair becomes U+FFFD.
fn unescape(written: &str) -> Cow<'_, str> {
    if !written.contains('\\') {
        return Cow::Borrowed(written);
    }
    let (mut text, mut rest) = (String::with_capacity(written.len()), written);
    while let Some(at) = rest.find('\\') {
        text.push_str(&rest[..at]);
        rest = &rest[at..];
        if rest.starts_with("\\u") {
            let units = std::iter::from_fn(|| {
                let (digits, after) = rest.strip_prefix("\\u")?.split_at_checked(4)?;
                rest = after;
                u16::from_str_radix(digits, 16).ok()
            });
            text.extend(char::decode_utf16(units).map(|c| c.unwrap_or(char::REPLACEMENT_CHARACTER)));
        } else {
            let letter = char::from(rest.as_bytes()[1]);
            text.push(
                write::SHORT_ESCAPES
                    .iter()
                    .find(|&&(_, known)| known == letter)
                    .map_or(letter, |&(plain, _)| plain),
            );
            rest = &rest[2..];
        }
    }
    Cow::Owned(text + rest)
}
