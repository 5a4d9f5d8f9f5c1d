//! Parses and formats numbers, and does the arithmetic that WebAssembly lacks.

use std::fmt::Write;
use std::num::IntErrorKind;

use icu_properties::CodePointMapData;
use icu_properties::props::GeneralCategory;
use sabline_abi::host::HostResult;
use sabline_abi::quoted;
use sabline_abi::types::Rounding;

pub fn parse_int(text: &str) -> HostResult<i64> {
    let trimmed = text.trim_matches(|c: char| c.is_whitespace() || ('\x1c'..='\x1f').contains(&c));
    let ascii: String =
        trimmed.chars().map(|c| if c == '+' { '?' } else { ascii_digit(c).unwrap_or(c) }).collect();
    ascii.parse().map_err(|error: std::num::ParseIntError| match error.kind() {
        IntErrorKind::PosOverflow | IntErrorKind::NegOverflow => {
            format!("{} does not fit in 64 bits", quoted(text)).into()
        }
        _ => format!("{} is not a whole number", quoted(text)).into(),
    })
}

/// Unicode encodes every script's digits in runs of ten, from zero.
fn ascii_digit(c: char) -> Option<char> {
    let is_digit =
        |code| CodePointMapData::<GeneralCategory>::new().get32(code) == GeneralCategory::DecimalNumber;
    let run = (0..=c as u32).rev().take_while(|&code| is_digit(code)).count() as u32;
    char::from_digit(run.checked_sub(1)? % 10, 10)
}

pub fn parse_float(text: &str) -> HostResult<f64> {
    text.trim()
        .parse()
        .ok()
        .filter(|value: &f64| value.is_finite())
        .ok_or_else(|| format!("{} is not a number like -1234.5", quoted(text)).into())
}

pub fn float_text(value: f64) -> HostResult<String> {
    Ok(shortest(value))
}

/// The fewest digits that read back the same: positional from 1e-4 up to 1e16, and otherwise with a
/// signed exponent of at least two digits.
pub fn shortest(value: f64) -> String {
    if !value.is_finite() {
        return value.to_string().to_lowercase();
    }
    if value == 0.0 || (1e-4..1e16).contains(&value.abs()) {
        return ryu::Buffer::new().format_finite(value).to_owned();
    }
    let scientific = format!("{value:e}");
    let (digits, exponent) = scientific.split_once('e').unwrap_or_default();
    format!("{digits}e{:+03}", exponent.parse::<i32>().unwrap_or_default())
}

pub fn fixed(value: f64, digits: i64) -> HostResult<String> {
    const MOST_DIGITS: usize = 1074;
    let digits = usize::try_from(digits)
        .ok()
        .filter(|&digits| digits <= MOST_DIGITS)
        .ok_or_else(|| format!("`fixed` writes 0 to {MOST_DIGITS} digits, not {digits}"))?;
    Ok(if value.is_finite() { with_decimals(value, digits) } else { shortest(value) })
}

/// A finite number, rounded from its exact value with a tie to even. The usual sizes take only integers, where the
/// standard library often needs its big numbers.
pub fn with_decimals(value: f64, digits: usize) -> String {
    let bits = value.abs().to_bits();
    let (mantissa, shift) = (bits & ((1 << 52) - 1) | 1 << 52, 1075 - (bits >> 52) as i32);
    if !(1..=6).contains(&digits) || !(10..100).contains(&shift) {
        return format!("{value:.digits$}");
    }
    let scale = 10u64.pow(digits as u32);
    let scaled = u128::from(mantissa) * u128::from(scale);
    let rounded = ((scaled + (1 << (shift - 1)) - 1 + (scaled >> shift & 1)) >> shift) as u64;
    let mut text = String::with_capacity(24);
    let sign = if value.is_sign_negative() { "-" } else { "" };
    // Writing to a `String` cannot fail.
    _ = write!(text, "{sign}{}.{:0digits$}", rounded / scale, rounded % scale);
    text
}

pub fn remainder(value: f64, divisor: f64) -> HostResult<f64> {
    Ok(match value % divisor {
        0.0 => 0f64.copysign(divisor),
        truncated if (truncated < 0.0) != (divisor < 0.0) => truncated + divisor,
        truncated => truncated,
    })
}

pub fn pow(base: f64, exponent: f64) -> HostResult<f64> {
    Ok(base.powf(exponent))
}

pub fn ln(value: f64) -> HostResult<f64> {
    Ok(value.ln())
}

pub fn exp(value: f64) -> HostResult<f64> {
    Ok(value.exp())
}

pub fn scale(value: i64, numerator: i64, denominator: i64, rounding: Rounding) -> HostResult<i64> {
    let (product, denominator) = (i128::from(value) * i128::from(numerator), i128::from(denominator));
    let toward_zero = product.checked_div(denominator).ok_or_else(|| "division by zero".to_owned())?;
    let past_half = (2 * (product % denominator).abs()).cmp(&denominator.abs());
    let goes_away = match rounding {
        Rounding::HalfUp => past_half.is_ge(),
        Rounding::HalfEven => past_half.is_gt() || past_half.is_eq() && toward_zero % 2 != 0,
        Rounding::Down => false,
    };
    let rounded = toward_zero + i128::from(goes_away) * product.signum() * denominator.signum();
    rounded.try_into().map_err(|_| "the amount does not fit in 64 bits".to_owned().into())
}

#[test]
fn decimals_agree_with_the_standard_library() {
    let ties = (0..4_000).map(|eighths| f64::from(eighths) / 8.0);
    let spread = (-60..60).flat_map(|power| (1..200).map(move |n| f64::from(n).ln() * 2f64.powi(power)));
    for value in ties.chain(spread).flat_map(|value| [value, -value]) {
        for digits in 0..8 {
            assert_eq!(with_decimals(value, digits), format!("{value:.digits$}"));
        }
    }
}
