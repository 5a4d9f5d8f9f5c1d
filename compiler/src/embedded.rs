//! The Sabline sources that are part of the compiler.

macro_rules! embed {
    ($folder:literal: $($name:literal),* $(,)?) => {
        &[$(($name, include_str!(concat!("../", $folder, "/", $name, ".vel")))),*]
    };
}

/// Always loaded, as one namespace.
pub const PRELUDE: &[(&str, &str)] = embed!("prelude":
    "intrinsics", "heap", "values", "host", "render", "text", "search", "number", "list", "map", "sort",
    "money", "secret", "encoding", "json", "console", "effects", "outside",
);

/// Loaded when imported or named, but for `std`, which always is.
pub const LIBRARY: &[(&str, &str)] = embed!("stdlib":
    "std", "csv", "dates", "db", "env_tools", "github", "http", "log", "money", "rest", "time",
);

/// Modules of the reference implementation that this one does not have.
pub const LEFT_OUT: &[&str] = &["aws", "azure", "k8s"];
