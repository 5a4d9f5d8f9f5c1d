//! Changes one value of a JSON text, and keeps every other byte.

use super::document::{Document, Kind};
use super::path::{self, MissingStep};
use super::write;

/// The path's last step may be a new key, or the position just past an array's end.
pub fn set(document: &Document, path: &str, value: &str) -> Result<String, String> {
    let text = &*document.text;
    let spliced =
        |start: u32, end: u32, new: &str| [&text[..start as usize], new, &text[end as usize..]].concat();
    let missing = match path::follow(document, path) {
        Ok(node) => return Ok(spliced(document.extent(node).start, document.extent(node).end, value)),
        Err(missing) => missing,
    };
    let MissingStep { parent, step, is_last } = &missing;
    let children: Vec<_> = document.children(*parent).map(|child| document.extent(child)).collect();
    let between = |end: u32, start: u32| &text[end as usize..start as usize];
    let (added, width) = match (document.kind(*parent), &children[..]) {
        (Kind::Object, [.., key, old]) if *is_last => {
            (write::string(step) + between(key.end, old.start) + value, 2)
        }
        (Kind::Object, _) if *is_last => (write::string(step) + ": " + value, 2),
        (Kind::Array, _) if *is_last && step.parse() == Ok(children.len()) => (value.to_owned(), 1),
        _ => return Err(missing.reason(document, path)),
    };

    // The new entry is set off as the last one is.
    let opening = document.extent(*parent).start + 1;
    let Some(last) = children.last() else { return Ok(spliced(opening, opening, &added)) };
    let separator = match &children[..children.len() - width] {
        [.., before] => between(before.end, children[children.len() - width].start).to_owned(),
        [] => format!(
            ",{}",
            Some(between(opening, children[0].start)).filter(|space| !space.is_empty()).unwrap_or(" ")
        ),
    };
    Ok(spliced(last.end, last.end, &(separator + &added)))
}
