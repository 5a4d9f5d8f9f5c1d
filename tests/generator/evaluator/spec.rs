//! The format specs of f-strings, as Python defines them.

use std::sync::LazyLock;

use regex::Regex;

use super::display::with_signed_exponent;
use super::value::Value::{self, *};

static SPEC: LazyLock<Regex> = LazyLock::new(|| {
    let layout = r"(?:(?<fill>.)?(?<align>[<>^=]))?(?<sign>[-+ ])?(?<zero>0)?(?<width>[0-9]+)?";
    Regex::new(&format!(r"^{layout}(?<group>[,_])?(?:\.(?<precision>[0-9]+))?(?<kind>[sdbxXofe%])?$"))
        .unwrap()
});

pub fn formatted(value: &Value, spec: &str) -> String {
    let parts = SPEC.captures(spec).unwrap_or_else(|| panic!("the spec `{spec}`"));
    let part = |name| parts.name(name).map(|found| found.as_str());
    let number = |name| part(name).map(|digits| digits.parse::<usize>().unwrap());
    let (width, precision) = (number("width").unwrap_or(0), number("precision"));
    let fill = part("fill").or(part("zero")).unwrap_or(" ");
    if !matches!(value, Int(_) | Float(_)) {
        let text: String = value.to_string().chars().take(precision.unwrap_or(usize::MAX)).collect();
        return aligned("", &text, part("align").unwrap_or("<"), fill, width);
    }
    let signed = digits(value, part("kind"), precision);
    let (sign, mut digits) = match signed.strip_prefix('-') {
        Some(digits) => ("-", digits.to_owned()),
        None => (part("sign").filter(|sign| *sign != "-").unwrap_or(""), signed),
    };
    let align = part("align").unwrap_or(if part("zero").is_some() { "=" } else { ">" });
    if let Some(separator) = part("group") {
        // Zeros that pad a number are grouped with its digits.
        while (fill, align) == ("0", "=") && sign.len() + grouped(&digits, separator).len() < width {
            digits.insert(0, '0');
        }
        digits = grouped(&digits, separator);
    }
    aligned(sign, &digits, align, fill, width)
}

fn digits(number: &Value, kind: Option<&str>, precision: Option<usize>) -> String {
    let minus = |number: i64| if number < 0 { "-" } else { "" };
    let places = precision.unwrap_or(6);
    match (number, kind) {
        (_, None | Some("d")) if precision.is_none() => number.to_string(),
        (Int(number), Some("f" | "e" | "%")) => digits(&Float(*number as f64), kind, precision),
        (Int(number), Some("b")) => format!("{}{:b}", minus(*number), number.unsigned_abs()),
        (Int(number), Some("o")) => format!("{}{:o}", minus(*number), number.unsigned_abs()),
        (Int(number), Some("x")) => format!("{}{:x}", minus(*number), number.unsigned_abs()),
        (Int(_), Some("X")) => digits(number, Some("x"), precision).to_uppercase(),
        (Float(number), Some("f")) => format!("{number:.places$}").to_lowercase(),
        (Float(number), Some("%")) => digits(&Float(number * 100.0), Some("f"), precision) + "%",
        (Float(number), Some("e")) => with_signed_exponent(format!("{number:.places$e}").to_lowercase()),
        _ => panic!("{number:?} as {kind:?} with the precision {precision:?}"),
    }
}

fn grouped(digits: &str, separator: &str) -> String {
    let mut text = digits.to_owned();
    let whole = digits.find(|c: char| !c.is_ascii_digit()).unwrap_or(digits.len());
    for at in (1..whole).rev().skip(2).step_by(3) {
        text.insert_str(at, separator);
    }
    text
}

fn aligned(sign: &str, text: &str, align: &str, fill: &str, width: usize) -> String {
    let gap = width.saturating_sub(sign.len() + text.chars().count());
    let (before, between, after) = match align {
        "<" => (0, 0, gap),
        ">" => (gap, 0, 0),
        "^" => (gap / 2, 0, gap - gap / 2),
        _ => (0, gap, 0),
    };
    format!("{}{sign}{}{text}{}", fill.repeat(before), fill.repeat(between), fill.repeat(after))
}
