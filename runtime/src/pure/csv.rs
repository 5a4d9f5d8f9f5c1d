//! CSV, as spreadsheets save it.

use std::io::Read;

use csv::{ByteRecord, ReaderBuilder};

use crate::stop::{Answer, quoted};

const CELL_END: u8 = 0xFF;
const ROW_END: u8 = 0xFE;
/// A last row that follows every text. The reader lets an unclosed quote run on to the end, and
/// this being swallowed is how that shows.
const SENTINEL: &[u8] = b"\n\xFD";

pub fn parse(text: &str, separator: &str) -> Answer<Vec<u8>> {
    let text = text.trim_start_matches('\u{feff}');
    // Excel reads, and some exports write, a first line that names the separator.
    let declared = text
        .strip_prefix("sep=")
        .and_then(|rest| rest.split_at_checked(1))
        .filter(|(_, rest)| rest.starts_with(['\r', '\n']));
    let (declared, text) = declared.unwrap_or(("", text));
    let separator = match if separator.is_empty() { declared } else { separator }.as_bytes() {
        [] => likeliest_separator(text),
        &[byte] if !b"\"\r\n".contains(&byte) => byte,
        _ => return Err(format!("a separator is one ASCII character, not {}", quoted(separator)).into()),
    };

    let mut packed = Vec::with_capacity(text.len() + text.len() / 16);
    let (mut rows, mut row) =
        (reader(separator).from_reader(text.as_bytes().chain(SENTINEL)), ByteRecord::new());
    while rows.read_byte_record(&mut row).map_err(|error| error.to_string())? {
        if row.as_slice().ends_with(SENTINEL) {
            let line = row.position().map_or(0, csv::Position::line);
            return Err(format!("a quote in the row at line {line} is never closed").into());
        }
        if !is_blank(&row) && row.as_slice() != &SENTINEL[1..] {
            for cell in &row {
                packed.extend_from_slice(cell);
                packed.push(CELL_END);
            }
            packed.push(ROW_END);
        }
    }
    Ok(packed)
}

fn reader(separator: u8) -> ReaderBuilder {
    let mut builder = ReaderBuilder::new();
    builder.delimiter(separator).has_headers(false).flexible(true);
    builder
}

fn is_blank(row: &ByteRecord) -> bool {
    row.as_slice().trim_ascii().is_empty()
}

/// The one that cuts the first row into the most cells; of equals, the first here.
fn likeliest_separator(text: &str) -> u8 {
    let cells = |&separator: &u8| {
        reader(separator)
            .from_reader(text.as_bytes())
            .byte_records()
            .flatten()
            .find(|row| !is_blank(row))
            .map(|row| row.len())
    };
    [b',', b';', b'\t'].into_iter().rev().max_by_key(cells).unwrap_or(b',')
}
