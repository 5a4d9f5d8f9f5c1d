//! Reads and writes CSV, in the forms that spreadsheets save.

use std::borrow::Cow;
use std::io::Read;

use csv::{ByteRecord, ReaderBuilder};

use sabline_abi::host::HostResult;
use sabline_abi::quoted;

const CELL_END: u8 = 0xFF;
const ROW_END: u8 = 0xFE;
/// A last row that follows every text. The reader lets an unclosed quote run on to the end, and
/// this being swallowed is how that shows.
const SENTINEL: &[u8] = b"\n\xFD";

pub fn rows(text: &str, separator: &str) -> HostResult<Vec<u8>> {
    let (text, separator) = with_separator(text, separator)?;
    packed_rows(&without_padding(text, separator), separator)
}

/// Spaces after the separators are always part of the cells.
pub fn rows_with_padding(text: &str, separator: &str) -> HostResult<Vec<u8>> {
    let (text, separator) = with_separator(text, separator)?;
    packed_rows(text, separator)
}

fn packed_rows(text: &[u8], separator: u8) -> HostResult<Vec<u8>> {
    let mut packed = Vec::with_capacity(text.len() + text.len() / 16);
    let mut builder = ReaderBuilder::new();
    builder.delimiter(separator).has_headers(false).flexible(true);
    let (mut rows, mut row) = (builder.from_reader(text.chain(SENTINEL)), ByteRecord::new());
    while rows.read_byte_record(&mut row).map_err(|error| error.to_string())? {
        if row.as_slice().ends_with(SENTINEL) {
            let line = row.position().map_or(0, csv::Position::line);
            return Err(format!("a quote in the row at line {line} is never closed").into());
        }
        if !row.as_slice().trim_ascii().is_empty() && row.as_slice() != &SENTINEL[1..] {
            for cell in &row {
                packed.extend_from_slice(cell);
                packed.push(CELL_END);
            }
            packed.push(ROW_END);
        }
    }
    Ok(packed)
}

pub fn separator(text: &str) -> HostResult<String> {
    Ok(char::from(with_separator(text, "")?.1).into())
}

/// The rows' own text, and what separates their cells. `given` is empty to ask for the text's own.
fn with_separator<'t>(text: &'t str, given: &str) -> Result<(&'t [u8], u8), String> {
    let text = text.trim_start_matches('\u{feff}');
    // Excel reads, and some exports write, a first line that names the separator.
    let declared = text
        .strip_prefix("sep=")
        .and_then(|rest| rest.split_at_checked(1))
        .filter(|(_, rest)| rest.starts_with(['\r', '\n']));
    let (declared, text) = declared.unwrap_or(("", text));
    let separator = match if given.is_empty() { declared } else { given }.as_bytes() {
        [] => likeliest_separator(text.as_bytes())?,
        &[byte] if !b"\"\r\n".contains(&byte) => byte,
        _ => return Err(format!("a separator is one ASCII character, not {}", quoted(given))),
    };
    Ok((text.as_bytes(), separator))
}

/// A cell as it is written, with what ends it.
struct Cell<'t> {
    written: &'t [u8],
    /// Empty at the end of the text.
    end: &'t [u8],
    /// Whether it has a quote that neither opens it, closes it nor is doubled inside it.
    has_stray_quote: bool,
}

/// Where the reader would cut the text, if it let spaces come before a quote.
fn cells(mut text: &[u8], separator: u8) -> impl Iterator<Item = Cell<'_>> {
    std::iter::from_fn(move || {
        let mut at = text
            .iter()
            .position(|&byte| byte != b' ' || byte == separator)
            .or((!text.is_empty()).then_some(text.len()))?;
        let is_quoted = text.get(at) == Some(&b'"');
        while text.get(at) == Some(&b'"') {
            at = memchr::memchr(b'"', &text[at + 1..]).map_or(text.len(), |length| at + length + 2);
        }
        let end =
            memchr::memchr3(separator, b'\n', b'\r', &text[at..]).map_or(text.len(), |length| at + length);
        let unquoted = text[at..end].trim_ascii();
        let has_stray_quote = if is_quoted { !unquoted.is_empty() } else { unquoted.contains(&b'"') };
        let (written, rest) = text.split_at(end);
        let end;
        (end, text) = rest.split_at(rest.len().min(1));
        Some(Cell { written, end, has_stray_quote })
    })
}

/// Takes out the spaces after the separators, if every separator has some.
fn without_padding(text: &[u8], separator: u8) -> Cow<'_, [u8]> {
    let (mut plain, mut follows_separator, mut is_padded) = (Vec::new(), false, false);
    // A text with no padding at all is not gone through.
    let has_padding = separator != b' ' && memchr::memmem::find(text, &[separator, b' ']).is_some();
    for Cell { written, end, .. } in cells(text, separator).take_while(|_| has_padding) {
        let spaces = written.iter().take_while(|&&byte| follows_separator && byte == b' ').count();
        if follows_separator && spaces == 0 && written.first().is_some_and(|&first| first != b'"') {
            return text.into();
        }
        is_padded |= spaces > 0;
        plain.extend_from_slice(&written[spaces..]);
        plain.extend_from_slice(end);
        follows_separator = end == [separator];
    }
    if is_padded { plain.into() } else { text.into() }
}

/// How well a separator cuts the first rows. The fields compare in the order of their weight.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct SeparatorScore {
    /// Every row has the same number of cells.
    is_even: bool,
    has_sound_quotes: bool,
    cut_rows: usize,
    /// Those that have the usual number of cells.
    usual_rows: usize,
    cuts_first: bool,
}

impl SeparatorScore {
    /// `None` if it cuts neither the first row nor most of them alike, as it would beneath a title.
    fn of(text: &[u8], separator: u8) -> Option<SeparatorScore> {
        const MOST_ROWS: usize = 1000;
        memchr::memchr(separator, text)?;
        let (mut widths, mut width, mut is_blank, mut has_sound_quotes) = (Vec::new(), 0, true, true);
        let last = Cell { written: b"", end: b"", has_stray_quote: false };
        for cell in cells(text, separator).chain([last]) {
            width += 1;
            is_blank &= cell.written.trim_ascii().is_empty();
            has_sound_quotes &= !cell.has_stray_quote;
            if cell.end != [separator] {
                widths.extend((!is_blank).then_some(width));
                (width, is_blank) = (0, true);
            }
            if widths.len() == MOST_ROWS {
                break;
            }
        }
        let (rows, cuts_first) = (widths.len(), *widths.first()? > 1);
        widths.retain(|&width| width > 1);
        widths.sort_unstable();
        let usual_rows = widths.chunk_by(usize::eq).map(<[_]>::len).max()?;
        let fit = SeparatorScore {
            is_even: usual_rows == rows,
            has_sound_quotes,
            cut_rows: widths.len(),
            usual_rows,
            cuts_first,
        };
        (cuts_first || usual_rows >= 2 && usual_rows * 2 >= rows).then_some(fit)
    }
}

fn likeliest_separator(text: &[u8]) -> Result<u8, String> {
    const CANDIDATES: [(u8, &str); 3] = [(b',', "`,`"), (b';', "`;`"), (b'\t', "a tab")];
    let fits = CANDIDATES.map(|(separator, _)| SeparatorScore::of(text, separator));
    let best = fits.iter().max().copied().flatten();
    let mut fitting = CANDIDATES
        .iter()
        .zip(fits)
        .filter(|(_, fit)| fit.is_some() && *fit == best)
        .map(|(candidate, _)| candidate);
    match (fitting.next(), fitting.next()) {
        (Some((_, first)), Some((_, second))) => Err(format!(
            "the separator could be {first} or {second}; say which, with `csv.parse_with` or `csv.records_with`"
        )),
        (Some((separator, name)), _) if *separator != b',' && best.is_some_and(|fit| !fit.cuts_first) => {
            Err(format!(
                "{name} separates the rows below the first, and not the first. If that is a title, take it off; if the \
             text has one column, say so with `csv.parse_with` or `csv.records_with` and \",\""
            ))
        }
        (only, _) => Ok(only.map_or(b',', |&(separator, _)| separator)),
    }
}
