//! Formats a value by the spec of an f-string's field, as Python does.

use sabline_abi::format_spec::{FormatSpec, Subject};
use sabline_abi::host::HostResult;
use sabline_abi::quoted;

use crate::number::{shortest, with_decimals};

const DEFAULT_PRECISION: usize = 6;

pub fn text(value: &str, spec: &str) -> HostResult<String> {
    let spec = parse(spec, Subject::Text)?;
    let end =
        spec.precision.and_then(|count| value.char_indices().nth(count)).map_or(value.len(), |(at, _)| at);
    Ok(padded(&spec, "", &value[..end]))
}

pub fn int(value: i64, spec: &str) -> HostResult<String> {
    let spec = parse(spec, Subject::Int)?;
    if spec.shows_fraction() {
        return Ok(fraction(value as f64, &spec));
    }
    let magnitude = value.unsigned_abs();
    let (prefix, digits) = match spec.style {
        Some('x') => ("0x", format!("{magnitude:x}")),
        Some('X') => ("0X", format!("{magnitude:X}")),
        Some('o') => ("0o", format!("{magnitude:o}")),
        Some('b') => ("0b", format!("{magnitude:b}")),
        _ => ("", magnitude.to_string()),
    };
    Ok(signed(&spec, value < 0, if spec.is_alternate { prefix } else { "" }, &digits, ""))
}

pub fn float(value: f64, spec: &str) -> HostResult<String> {
    Ok(fraction(value, &parse(spec, Subject::Float)?))
}

fn parse(spec: &str, subject: Subject) -> Result<FormatSpec, String> {
    FormatSpec::parse(spec, subject).map_err(|why| format!("{} is no format: {why}", quoted(spec)))
}

fn fraction(value: f64, spec: &FormatSpec) -> String {
    let (magnitude, digits) = (value.abs(), spec.precision.unwrap_or(DEFAULT_PRECISION));
    let mut body = match spec.style.map(|style| style.to_ascii_lowercase()) {
        Some('%') if (magnitude * 100.0).is_finite() => with_decimals(magnitude * 100.0, digits) + "%",
        Some('%') => shortest(magnitude * 100.0) + "%",
        _ if !value.is_finite() => shortest(magnitude),
        Some('f') => with_decimals(magnitude, digits),
        Some('e') => {
            let (mantissa, exponent) = scientific(magnitude, digits);
            format!("{mantissa}e{exponent:+03}")
        }
        None if spec.precision.is_none() => shortest(magnitude),
        style => significant(magnitude, digits.max(1), style.is_none()),
    };
    if spec.style.is_some_and(|style| style.is_ascii_uppercase()) {
        body.make_ascii_uppercase();
    }
    let (whole, rest) = body.split_at(body.bytes().take_while(u8::is_ascii_digit).count());
    signed(spec, value.is_sign_negative() && !value.is_nan(), "", whole, rest)
}

fn scientific(magnitude: f64, digits: usize) -> (String, i32) {
    let written = format!("{magnitude:.digits$e}");
    let (mantissa, exponent) = written.split_once('e').unwrap_or_default();
    (mantissa.to_owned(), exponent.parse().unwrap_or_default())
}

/// The style `g`. With no style, a number that has no exponent keeps a digit after its point.
fn significant(magnitude: f64, digits: usize, keeps_point: bool) -> String {
    let trimmed = |number: &str| {
        if number.contains('.') { number.trim_end_matches('0').trim_end_matches('.') } else { number }
            .to_owned()
    };
    let (mantissa, exponent) = scientific(magnitude, digits - 1);
    if !(-4..digits as i32 - i32::from(keeps_point)).contains(&exponent) {
        return format!("{}e{exponent:+03}", trimmed(&mantissa));
    }
    let plain = trimmed(&format!("{magnitude:.*}", (digits as i32 - 1 - exponent) as usize));
    if keeps_point && !plain.contains('.') { plain + ".0" } else { plain }
}

/// `digits` are those before any point, and `rest` is what follows them.
fn signed(spec: &FormatSpec, is_negative: bool, prefix: &str, digits: &str, rest: &str) -> String {
    let lead = [if is_negative { "-" } else { spec.plus }, prefix].concat();
    let Some(separator) = spec.grouping.filter(|_| !digits.is_empty()) else {
        return padded(spec, &lead, &[digits, rest].concat());
    };
    // Zeros that pad a number are grouped like its own digits.
    let size = if spec.radix() == 10 { 3 } else { 4 };
    let least = if (spec.fill, spec.align) == ('0', '=') {
        spec.width.saturating_sub(lead.len() + rest.len())
    } else {
        0
    };
    let mut reversed = String::new();
    for (index, digit) in digits.chars().rev().chain(std::iter::repeat('0')).enumerate() {
        if index >= digits.len() && reversed.len() >= least {
            break;
        }
        reversed.extend((index > 0 && index % size == 0).then_some(separator));
        reversed.push(digit);
    }
    padded(spec, &lead, &(reversed.chars().rev().collect::<String>() + rest))
}

fn padded(spec: &FormatSpec, lead: &str, body: &str) -> String {
    let missing = spec.width.saturating_sub(lead.len() + body.chars().count());
    let (before, between) = match spec.align {
        '>' => (missing, 0),
        '^' => (missing / 2, 0),
        '=' => (0, missing),
        _ => (0, 0),
    };
    let mut padded = String::with_capacity(lead.len() + body.len() + missing);
    for (fills, part) in [(before, lead), (between, body), (missing - before - between, "")] {
        padded.extend(std::iter::repeat_n(spec.fill, fills));
        padded.push_str(part);
    }
    padded
}
