//! Converts times between text and Unix seconds.

use jiff::fmt::{rfc2822, strtime};
use jiff::tz::TimeZone;
use jiff::{Timestamp, Zoned, civil};

use sabline_abi::host::HostResult;
use sabline_abi::quoted;

/// An access log's, and `git log --date=iso`'s.
const OTHER_FORMATS: [&str; 3] = ["%d/%b/%Y:%H:%M:%S %z", "%Y-%m-%d %H:%M:%S %z", "%Y-%m-%d %H:%M:%S %:z"];

/// RFC 9110 still asks for this one to be read.
const OLD_HTTP_FORMAT: &str = "%A, %d-%b-%y %H:%M:%S GMT";

pub fn parse(text: &str) -> HostResult<i64> {
    let text = text.trim();
    let in_utc = || {
        // A zone's name that could not be used must not be read as UTC.
        let plain = Some(text.trim_end_matches(" UTC")).filter(|text| !text.contains('['))?;
        let old = || civil::DateTime::strptime(OLD_HTTP_FORMAT, text).ok();
        let local = plain.parse::<civil::DateTime>().ok().or_else(old)?;
        TimeZone::UTC.to_timestamp(local).ok()
    };
    // Each format that does not fit costs an error, so a text too short for a zone skips those that need one.
    let is_local = text.len() <= "2030-01-31T09:00:00".len()
        && !text.contains(['Z', 'z', '+'])
        && text.matches('-').count() == 2;
    let time = (is_local && text.get(4..5) == Some("-"))
        .then(in_utc)
        .flatten()
        .or_else(|| text.parse::<Timestamp>().ok())
        .or_else(|| Some(text.parse::<Zoned>().ok().or_else(|| in_mail_format(text))?.timestamp()));
    let time = time
        .or_else(|| OTHER_FORMATS.iter().find_map(|format| Timestamp::strptime(format, text).ok()))
        .or_else(in_utc);
    let time = time.ok_or_else(|| {
        if rfc2822::parse(text).is_ok() {
            return format!(
                "{} has a zone's abbreviation, which is not one offset everywhere; write one such as +0100",
                quoted(text)
            );
        }
        format!(
            "{} is not a time like 2030-01-31, 2030-01-31T09:00:00Z or 2030-01-31T09:00:00+02:00",
            quoted(text)
        )
    })?;
    Ok(time.as_second() - i64::from(time.subsec_nanosecond() < 0))
}

/// RFC 2822 reads a zone that it does not define as UTC, which would be hours off.
fn in_mail_format(text: &str) -> Option<Zoned> {
    const DEFINED: [&str; 12] =
        ["UT", "UTC", "GMT", "Z", "EST", "EDT", "CST", "CDT", "MST", "MDT", "PST", "PDT"];
    let zone = text.split('(').next()?.split_whitespace().next_back()?;
    let is_known =
        zone.starts_with(['+', '-']) || DEFINED.iter().any(|defined| defined.eq_ignore_ascii_case(zone));
    rfc2822::parse(text).ok().filter(|_| is_known)
}

pub fn format(seconds: i64, pattern: &str) -> HostResult<String> {
    const LONGEST_PATTERN: usize = 1024;
    let time = Timestamp::from_second(seconds).map_err(|_| {
        format!("{seconds} seconds is outside the years -9999 to 9999; are they milliseconds?")
    })?;
    if pattern.len() > LONGEST_PATTERN {
        return Err(format!("a time's pattern has at most {LONGEST_PATTERN} bytes").into());
    }
    Ok(strtime::format(pattern, &time.to_zoned(TimeZone::UTC))
        .map_err(|error| format!("{} is not a time's pattern: {error}", quoted(pattern)))?)
}
