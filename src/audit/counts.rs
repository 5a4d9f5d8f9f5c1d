//! Compares the most operations that two versions of a program make. `None` is no bound.

/// No bound exceeds every number.
pub fn exceeds(count: Option<u64>, most: Option<u64>) -> bool {
    most.is_some_and(|most| count.is_none_or(|count| count > most))
}

pub fn shown_count(count: Option<u64>) -> String {
    count.map_or("any number of".to_owned(), |count| count.to_string())
}
