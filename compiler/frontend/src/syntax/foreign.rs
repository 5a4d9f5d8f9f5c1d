//! Other languages' keywords for declarations, which get a fix that names ours.

pub const FN: &[&str] = &["def", "func", "function"];
pub const RECORD: &[&str] = &["class", "struct", "type"];
pub const LET: &[&str] = &["const", "val", "var"];
pub const IMPORT: &[&str] = &["from", "use"];

pub fn starts_declaration(word: &str) -> bool {
    [FN, RECORD, LET, IMPORT, &["enum", "pub"]].iter().any(|words| words.contains(&word))
}
