//! Reads and edits JSON by path. It has a parser of its own because the language admits `NaN`, `Infinity` and
//! integers of any length, and because `json_set` must know where in the text each value lies.

mod document;
mod edit;
mod outline;
mod parse;
mod path;
mod typed;
mod write;

use sabline_abi::Problem;

pub use self::document::Document;
use self::document::{Kind, Node};
pub use self::outline::Outline;
use self::parse::ParseError;
use self::write::Layout;
pub use self::write::string;
use sabline_abi::host::{HostError, HostResult, MemoryAccount, abi_violation};
use sabline_abi::quoted;
use sabline_abi::types::Document as Handle;

const WHOLE_KEYS: &str = "one whose keys are text, since a key has half of a surrogate pair";
const WHOLE_TEXT: &str = "text, since it has half of a surrogate pair";

/// The documents that the module has parsed and not dropped. A handle is a position in `open`, from 1.
pub struct Documents {
    memory: MemoryAccount,
    open: Vec<Option<Document>>,
    free: Vec<usize>,
    /// Those that `parse_briefly` gave, the latest last.
    recent: Vec<Handle>,
}

impl Documents {
    pub fn new(memory: MemoryAccount) -> Documents {
        Documents { memory, open: Vec::new(), free: Vec::new(), recent: Vec::new() }
    }

    fn document(&self, handle: Handle) -> Result<&Document, Problem> {
        let document = (handle.0 as usize).checked_sub(1).and_then(|index| self.open.get(index)?.as_ref());
        document.ok_or_else(|| abi_violation("passed a handle that names no JSON document"))
    }

    fn parsed(&self, text: &str) -> HostResult<Document> {
        Document::parse(text, self.memory.available()).map_err(|error| self.rejection(error))
    }

    fn rejection(&self, error: ParseError) -> HostError {
        match error {
            ParseError::Invalid(reason) => HostError::Failure(reason),
            ParseError::TooLarge => self.memory.exceeded().into(),
        }
    }

    pub fn parse_briefly(&mut self, text: &str) -> HostResult<Handle> {
        const MOST_RECENT: usize = 4;
        let is_same =
            |&&handle: &&Handle| self.document(handle).is_ok_and(|document| *document.text == *text);
        if let Some(&handle) = self.recent.iter().rfind(is_same) {
            return Ok(handle);
        }
        if self.recent.len() == MOST_RECENT {
            let oldest = self.recent.remove(0);
            self.drop(oldest)?;
        }
        let handle = self.parse(text)?;
        self.recent.push(handle);
        Ok(handle)
    }

    pub fn parse(&mut self, text: &str) -> HostResult<Handle> {
        let document = self.parsed(text)?;
        self.memory.charge(document.held_bytes())?;
        let Documents { open, free, .. } = self;
        let index = free.pop().unwrap_or_else(|| {
            open.push(None);
            open.len() - 1
        });
        open[index] = Some(document);
        Ok(Handle(index as u32 + 1))
    }

    pub fn drop(&mut self, handle: Handle) -> HostResult<()> {
        self.memory.release(self.document(handle)?.held_bytes());
        self.open[handle.0 as usize - 1] = None;
        self.free.push(handle.0 as usize - 1);
        Ok(())
    }

    /// Reads what is at a path, or says that it is not `wanted`.
    fn read<T>(
        &self,
        handle: Handle,
        path: &str,
        wanted: &str,
        read: impl FnOnce(&Document, Node) -> Option<T>,
    ) -> HostResult<T> {
        let document = self.document(handle)?;
        let node = path::follow(document, path).map_err(|missing| missing.reason(document, path))?;
        read(document, node).ok_or_else(|| document.mismatch(node, path, wanted).into())
    }

    pub fn get(&self, handle: Handle, path: &str) -> HostResult<String> {
        self.read(handle, path, WHOLE_TEXT, |document, node| {
            document.is_text(node).then(|| document.plain(node))
        })
    }

    pub fn int(&self, handle: Handle, path: &str) -> HostResult<i64> {
        self.read(handle, path, "a whole number of 64 bits", |document, node| match document.kind(node) {
            Kind::Bool => Some((document.source(node) == "true").into()),
            Kind::String => document.string(node).trim().parse().ok(),
            _ => document.whole_number(node),
        })
    }

    pub fn float(&self, handle: Handle, path: &str) -> HostResult<f64> {
        self.read(handle, path, "a number", |document, node| match document.kind(node) {
            Kind::Bool => Some((document.source(node) == "true").into()),
            Kind::String => document.string(node).trim().parse().ok(),
            _ => document.number(node),
        })
    }

    pub fn len(&self, handle: Handle, path: &str) -> HostResult<i64> {
        self.read(handle, path, "an array, an object or a string", |document, node| {
            match document.kind(node) {
                Kind::Array | Kind::Object => Some(document.len(node) as i64),
                Kind::String => Some(document.string(node).chars().count() as i64),
                _ => None,
            }
        })
    }

    pub fn has(&self, handle: Handle, path: &str) -> HostResult<bool> {
        Ok(path::follow(self.document(handle)?, path).is_ok())
    }

    pub fn kind(&self, handle: Handle, path: &str) -> HostResult<String> {
        self.read(handle, path, "", |document, node| Some(document.kind(node).name().to_owned()))
    }

    pub fn keys(&self, handle: Handle, path: &str) -> HostResult<Vec<String>> {
        self.read(handle, path, WHOLE_KEYS, |document, node| document.has_text_keys(node).then_some(()))?;
        self.read(handle, path, "an object", |document, node| {
            document.is_object(node).then(|| document.entries(node).into_keys().map(String::from).collect())
        })
    }

    pub fn items(&self, handle: Handle, path: &str) -> HostResult<Vec<String>> {
        self.read(handle, path, "an array", |document, node| {
            let text = |item| match document.is_text(item) {
                true => Ok(document.plain(item)),
                false => Err(document.mismatch(item, &path::path_to(document, item), WHOLE_TEXT).into()),
            };
            (document.kind(node) == Kind::Array).then(|| document.children(node).map(text).collect())
        })?
    }

    pub fn set(&self, handle: Handle, path: &str, value: &str) -> HostResult<String> {
        Ok(edit::set(self.document(handle)?, path, value)?)
    }

    pub fn pretty(&self, handle: Handle) -> HostResult<String> {
        self.lay_out(handle, 2, false, false)
    }

    pub fn lay_out(
        &self,
        handle: Handle,
        indent: i64,
        sorts_keys: bool,
        is_tight: bool,
    ) -> HostResult<String> {
        const MOST_INDENT: i64 = 64;
        let layout = Layout {
            indent: indent.clamp(0, MOST_INDENT) as usize,
            sorts_keys,
            is_tight,
            respells_numbers: false,
        };
        Ok(write::laid_out(self.document(handle)?, 0, layout, self.memory.available())
            .ok_or_else(|| self.memory.exceeded())?)
    }

    pub fn path_steps(&self, path: &str) -> HostResult<Vec<String>> {
        Ok(path::Steps(path).map(String::from).collect())
    }

    pub fn from_toml(&self, text: &str) -> HostResult<String> {
        // The parser's tables take many times the text's size.
        self.memory.fits(text.len().saturating_mul(32))?;
        let table = toml::de::DeTable::parse(text).map_err(|error| {
            let line = error.span().map_or(0, |span| {
                text.as_bytes()[..span.start.min(text.len())].split(|&byte| byte == b'\n').count()
            });
            format!("the text is not TOML: {} at line {line}", quoted(error.message()))
        })?;
        let json = write::toml(&toml::de::DeValue::Table(table.into_inner()));
        Ok(json.ok_or_else(|| "the text is not TOML: an integer does not fit in 64 bits".to_owned())?)
    }
}
