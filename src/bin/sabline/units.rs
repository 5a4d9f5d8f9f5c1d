//! Parses durations and sizes in flags and settings.

use std::time::Duration;

pub fn seconds(text: &str) -> Result<Duration, &'static str> {
    let duration = text.parse().ok().and_then(|seconds| Duration::try_from_secs_f64(seconds).ok());
    duration.filter(|duration| !duration.is_zero()).ok_or("give a number of seconds above zero")
}

pub fn mebibytes(text: &str) -> Result<usize, &'static str> {
    text.parse::<usize>()
        .ok()
        .filter(|&size| size > 0)
        .and_then(|size| size.checked_mul(1 << 20))
        .ok_or("give a whole number above zero")
}

pub fn since_epoch(text: &str) -> Result<Duration, &'static str> {
    let in_utc =
        || text.parse::<jiff::civil::DateTime>().and_then(|time| jiff::tz::TimeZone::UTC.to_timestamp(time));
    let time = text.parse::<jiff::Timestamp>().or_else(|_| in_utc()).ok();
    let nanoseconds = time.and_then(|time| time.as_nanosecond().try_into().ok());
    nanoseconds.map(Duration::from_nanos).ok_or("give a time from 1970 to 2553, such as 2030-01-31T09:00:00Z")
}
