//! Exceptions to name lookup that keep older programs meaning what they meant.
//!
//! Both lists are closed: a new function never joins them.

/// In a file that is imported under a name, these builtins win over a function of the same name in
/// the rest of the program, as they do in the reference implementation. Other builtins lose.
pub const BUILTINS_PREFERRED_IN_NAMED_IMPORTS: &[&str] = &[
    "base64_decode",
    "base64_encode",
    "declassify",
    "divide_or_fail",
    "hex_decode",
    "hex_encode",
    "hmac_sha256",
    "hmac_sha256_chain",
    "money",
    "parse_money",
    "percent_of",
    "read_file_secret",
    "sha256",
    "text_of",
    "tool_secret",
    "units_of",
    "url_encode",
    "with_units",
];

/// When two standard modules are imported without a name, the one loaded first keeps a function name
/// that they share. These functions lose anyway, so that `parse` stays `dates.parse`.
pub const LOW_PRIORITY_FUNCTIONS: &[(&str, &str)] = &[("csv", "parse")];
