//! The `@attributes` with which the library tells the compiler about its functions.

macro_rules! attributes {
    ($(#[$doc:meta])* $enum:ident { $($(#[$variant_doc:meta])* $variant:ident $name:literal,)* }) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum $enum { $($(#[$variant_doc])* $variant,)* }

        impl $enum {
            pub fn named(name: &str) -> Option<$enum> {
                match name { $($name => Some($enum::$variant),)* _ => None }
            }
        }
    };
}

attributes! {
    /// An `@attribute` of a library function.
    Mark {
        /// A builtin whose name a program may not take.
        Core "core",
        /// A builtin that yields to a program's function, except in files imported under a name.
        Classic "classic",
        /// A builtin that yields to any function of the program's.
        Builtin "builtin",
        /// Yields to another standard module's function when both are imported without a name.
        Yields "yields",
        /// Only moves a container's items about, so those may be secrets without the result being one.
        Structural "structural",
        /// Takes a secret only where its signature says so.
        Plain "plain",
        /// Arguments past the first are rendered and passed as a list.
        Variadic "variadic",
        /// Stands for whichever other function of its name fits the types at each use.
        Dispatch "dispatch",
        /// Never returns.
        Exits "exits",
        /// Always returns, and changes nothing: a call may be dropped, or share an earlier one's result.
        Total "total",
        /// Always inlined.
        Inline "inline",
        /// Never inlined.
        Outline "outline",
        /// Rarely called, so never inlined and kept off the hot path.
        Cold "cold",
        /// Owns its arguments even where it could borrow them.
        Consumes "consumes",
        /// Takes a container and a key, and overwrites what is there.
        Overwrites "overwrites",
    }
}

attributes! {
    /// An `@attribute(parameter)` of a builtin, or of a library function.
    Role {
        Reads "reads",
        /// A path whose kind or entries it asks for.
        LooksAt "looks_at",
        /// A path that is not followed if it is a link.
        Entry "entry",
        /// A database, which Python reads and writes.
        Opens "opens",
        /// A pattern, which reads the folder before its first wildcard.
        Globs "globs",
        ReadsSecret "reads_secret",
        Writes "writes",
        Contacts "contacts",
        Variable "variable",
        /// The secret whose bytes it obtains.
        Reveals "reveals",
        /// The literal that says why.
        Reason "reason",
        /// The secret that the host attaches to a request.
        Attaches "attaches",
        /// A program's name.
        Starts "starts",
        /// A Python module.
        Imports "imports",
        /// A tool's name.
        Calls "calls",
    }
}
