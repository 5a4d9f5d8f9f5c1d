//! Every error code, with the explanation that `sabline explain` and the manual show.

use std::fmt;

/// Statements or a program that earn a code, and the same mended. Tests run both.
#[derive(Clone, Copy, Debug)]
pub struct Example {
    pub wrong: &'static str,
    pub right: &'static str,
}

macro_rules! codes {
    ($($number:literal $variant:ident $title:literal $explanation:literal $($wrong:literal => $right:literal)?;)*) => {
        /// What went wrong, as a stable number.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub enum Code {
            $(#[doc = $title] $variant = $number,)*
        }

        impl Code {
            pub const ALL: &[Code] = &[$(Code::$variant),*];

            pub fn title(self) -> &'static str {
                match self { $(Code::$variant => $title,)* }
            }

            pub fn explanation(self) -> &'static str {
                match self { $(Code::$variant => $explanation,)* }
            }

            pub fn example(self) -> Option<Example> {
                match self {
                    $(Code::$variant => None$(.or(Some(Example { wrong: $wrong, right: $right })))?,)*
                }
            }
        }
    };
}

codes! {
    0 BadCharacter "Stray character"
        "The source holds a character that starts no token, or a text that is never closed."
        "print(1);" => "print(1)";
    1 EntryUnreadable "Unreadable program"
        "The file to run or check is missing, is not a regular file, or is not UTF-8.";
    2 BadEscape "Unknown escape"
        r#"Text in double quotes knows `\n`, `\r`, `\t`, `\0`, `\"`, `\\` and `\u{…}`. Text between backticks has no escapes."#
        r#"print("\d+")"# => r"print(`\d+`)";
    3 BadArtifact "Unusable artifact"
        "The `.wasm` file is damaged, is of a newer format, or imports something that Sabline does not offer.";
    4 WrongDigest "Not the pinned bytes"
        "The file's SHA-256 is not the one given with `--sha256`, or pinned source imports a file that the digest does not cover. Nothing was run.";
    100 ExpectedToken "Missing token"
        "The grammar needs a particular token here."
        "if true print(1)" => "if true { print(1) }";
    101 ExpectedExpression "Missing expression"
        "No expression can start here."
        "print(1 + )" => "print(1 + 2)";
    102 TooLarge "Program too large"
        "The program passes a ceiling on its size, its nesting or the code that it expands to.";
    103 Ambiguous "Two readings"
        "Programmers of other languages would read this in different ways, so it must be written in one that they agree on."
        "print([1 -2])" => "print([1, -2])";
    200 UnknownFunction "Unknown function"
        "No builtin, library function, function of the program or import has this name."
        r#"print(len("abc"))"# => r#"print(length("abc"))"#;
    204 BuiltinRedefined "Builtin redefined"
        "The core builtins keep their names. Every other builtin gives way to a function of yours."
        "fn upper(t: Text) -> Text { return t }" => "fn shout(t: Text) -> Text { return t }";
    300 UndeclaredEffect "Undeclared effect"
        "A function declares, after `uses`, every effect of everything that it calls."
        r#"fn greet() { print("hi") }"# => r#"fn greet() uses io { print("hi") }"#;
    310 UngrantedEffect "Effect not granted"
        "The run's budget does not hold this effect, or a contract tries to have one. A script cannot catch a refusal.";
    311 ModuleDenied "Module not granted"
        "No `ffi` grant names this Python module, or the one in which something that the call reaches is defined.";
    312 ProgramDenied "Program not granted"
        "No `proc` grant names this program.";
    313 PathDenied "Path not granted"
        "Once links and `..` are resolved, the path lies outside every `fs` grant for that kind of access.";
    314 HostDenied "Host not granted"
        "No `net` grant covers the host and port, or no `secret` grant lets this credential go there.";
    315 CountSpent "Count spent"
        "The run has made as many file operations or requests as its `@COUNT` allows. Failed ones count too.";
    316 TooMuchToRead "Past the read ceiling"
        "A file or a response is larger than `--max-read`. Nothing is ever cut short.";
    317 ProxyDenied "Proxy not granted"
        "The environment names a proxy for this request, and no `net` grant covers the proxy.";
    318 Credential "Protected file"
        "The file holds credentials, or writing it would run code. Only a grant that names it reaches it, and credentials are read with `read_file_secret` alone.";
    319 Unconfinable "Cannot be confined"
        "This system cannot hold a program or Python to the budget, so neither is started unless the operator passes `--no-confine`. `sabline doctor` says what is missing.";
    320 NoSuchTool "Tool not offered"
        "The run has no `--tools` manifest, or the manifest has no tool of this name.";
    321 ToolDenied "Tool not granted"
        "The budget or the manifest's `allow` does not grant this tool, or an argument does not match its pattern.";
    322 ToolsSpent "Tool calls spent"
        "The call would pass a tool's `@COUNT`, or the manifest's ceiling on calls or cost.";
    323 BadToolCall "Bad tool call"
        "The arguments are not a JSON object that the tool's schema accepts, or a secret result was asked for with `tool` instead of `tool_secret`.";
    324 ToolHostBroken "Tool host misbehaved"
        "The program that hosts the tools did not answer in time with one line of JSON that has the call's `id` and either a `result` or an `error`.";
    325 NoPython "No Python"
        "`ffi` needs `python3` on PATH, and it is missing, would not start, or has ended.";
    400 NoMain "No main"
        "A program starts at `fn main()`. A file without one can be checked and imported, but not run.";
    401 Arity "Wrong number of arguments"
        "A call gives one argument for each parameter that has no default, and `main` has none."
        "print(abs(1, 2))" => "print(abs(1), abs(2))";
    402 UnknownVariable "Unknown variable"
        "The name has no `let` before it, or at run time the `let` was on a path not taken."
        "total = 1" => "let total = 1";
    403 ZeroDivisor "Division by zero"
        "`/` and `%` end the run on a zero divisor. `div_or_fail` and `mod_or_fail` fail instead."
        "let n = 0\nprint(8 / n)" => "let n = 0\nprint(div_or_fail(8, n) else 0)";
    405 RandomBound "Bad bound for random"
        "`random(n)` draws from 0 to n - 1, so n is at least 1.";
    406 PlaceholderCount "Placeholders and values differ"
        "`format` takes one value for each `{}`, and a spec in an f-string must suit the type of its value."
        r#"print(format("{} of {}", 1))"# => r#"print(format("{} of {}", 1, 2))"#;
    407 Overflow "Number too large"
        "Whole numbers and amounts are 64 bits wide and never wrap. The `_or_fail` builtins fail instead of ending the run."
        "print(9223372036854775807 + 1)" => "print(add_or_fail(9223372036854775807, 1) else 0)";
    408 ExitStatus "Bad exit status"
        "`exit_with` takes 0 to 255."
        "exit_with(-1)" => "exit_with(0)";
    500 UnknownType "Unknown type"
        "The name is not a built-in type, a record, an enum or a type variable, or it cannot be a map's key."
        "let n: int = 1" => "let n: Int = 1";
    501 TypeMismatch "Types do not match"
        "Only a whole-number literal becomes a Float by itself. A name that `let` gave different types on different paths cannot be read."
        "let n = 1\nprint(n + 0.5)" => "let n = 1\nprint(to_float(n) + 0.5)";
    502 NoResult "No result to use"
        "The function returns nothing, so its call is a statement and not a value."
        "let shown = print(1)" => "print(1)";
    503 WrongReturn "Wrong return"
        "`return` gives a value of the declared result type. Reaching the end without one is a warning from `check` and an error at run time."
        r#"fn one() -> Int { return "1" }"# => "fn one() -> Int { return 1 }";
    504 NonBoolCondition "Condition is not a Bool"
        "No value is true or false by itself; compare it."
        "if 1 { }" => "if 1 != 0 { }";
    505 NonBoolContract "Contract is not a Bool"
        "`requires`, `ensures` and `invariant` take a Bool."
        "fn f(n: Int) requires n { }" => "fn f(n: Int) requires n > 0 { }";
    506 UntypedLiteral "Type not known"
        "`[]`, `{}`, `x => …` and `from_json` take their type from where they stand, and nothing here gives one."
        "let names = []" => "let names: List of Text = []";
    507 DuplicateField "Name declared twice"
        "A record's fields differ from each other, and a record's name from every function's."
        "record P { x: Int  x: Int }" => "record P { x: Int  y: Int }";
    508 UnknownRecord "Unknown record"
        "`Name(field: …)` builds a record, and no record has this name. Arguments of a call are not named."
        "print(Point(x: 1))" => r#"print({"x": 1})"#;
    509 BadLiteral "Wrong fields or keys"
        "A record literal gives each field once, and a map literal each key once."
        "print({1: 2, 1: 3})" => "print({1: 3})";
    510 NoSuchField "No such field"
        "Only records have fields, and only those that they declare."
        r#"print("abc".length)"# => r#"print(length("abc"))"#;
    511 BadAssignment "Cannot be assigned"
        "Only a variable or a part of one can be updated, and not a loop's counter, a captured variable, or a parameter without `inout`."
        "fn f(xs: List of Int) { xs[0] = 1 }" => "fn f(inout xs: List of Int) { xs[0] = 1 }";
    512 ImportMissing "Unreadable import"
        "An import is sought beside the importing file and then in the standard library, and must be UTF-8."
        r#"import "nowhere.vel""# => r#"import "csv.vel""#;
    513 DuplicateDefinition "Defined twice"
        "A program and the files that it imports without a name share one namespace."
        "fn f() { }\nfn f() { }" => "fn f() { }\nfn g() { }";
    514 AliasReused "Name of an import reused"
        "A parameter or variable cannot share a name given with `as`."
        "import \"csv.vel\" as rows\nfn f(rows: Int) { }" => "import \"csv.vel\" as rows\nfn f(count: Int) { }";
    515 ImportOutsideRoot "Import outside the root"
        "A script given to the MCP server imports only the standard library and files beneath the server's `--root`.";
    520 UnhandledFailure "Unhandled failure"
        "Each call that can fail needs `try` before it, `else` and a fallback after it, or a `check` block."
        r#"print(to_int("4"))"# => r#"print(to_int("4") else 0)"#;
    521 MisplacedTry "Misplaced try"
        "`try` passes a failure to the caller, so the function must say `or fail`. In the call of a `check`, it goes to that instead."
        "fn f(t: Text) -> Int { return try to_int(t) }" => "fn f(t: Text) -> Int or fail { return try to_int(t) }";
    522 NeedlessHandling "Nothing to handle"
        "`try`, `else` and `check` apply only to calls that can fail. `get` on a list cannot."
        "print(get([1], 0) else 0)" => "print(get([1], 0))";
    523 MisplacedFail "Misplaced fail"
        "Only a function that says `or fail` can fail."
        r#"fn f() { fail "no" }"# => r#"fn f() or fail { fail "no" }"#;
    525 OkBinding "Wrong ok name"
        "`ok` takes a name exactly when the call has a result."
        r#"check to_int("4") { ok { } fail why { } }"# => r#"check to_int("4") { ok n { } fail why { } }"#;
    526 DiscardedResult "Result thrown away"
        "The call changes nothing and only returns a value, so without an assignment it does nothing."
        "let xs = [1]\npush(xs, 2)" => "let xs = [1]\nxs = push(xs, 2)";
    527 LostUpdate "Update that is lost"
        "Assignment copies, so this update changes a copy that nothing keeps."
        "let rows = [[1]]\nfor row in rows { row.push(2) }\nprint(rows)"
        => "let rows = [[1]]\nfor i in 0 to rows.length() { rows[i].push(2) }\nprint(rows)";
    528 BadMatch "Match with a gap"
        "A `match` has an arm for every value, and each arm can be reached."
        "match 1 > 2 { true => print(1) }" => "match 1 > 2 { true => print(1), false => print(2) }";
    530 ImpureValue "Impure function as a value"
        "A function value has no effects and cannot fail, unless it is written in a call of a library function."
        "fn f(t: Text) -> Int or fail { return try to_int(t) }\nlet g = f"
        => "fn f(t: Text) -> Int { return to_int(t) else 0 }\nlet g = f";
    540 UninferableVariable "Type variable not in a parameter"
        "Type variables are inferred from arguments, so each occurs in some parameter."
        "fn f(n: Int) for any T { }" => "fn f(n: T) for any T { }";
    541 VariableNameClash "Type variable names a type"
        "A type variable needs a name that no type has."
        "fn f(n: Int) for any Int { }" => "fn f(n: T) for any T { }";
    542 Unification "Arguments disagree"
        "The arguments give a type variable two different types, or one that the function cannot work with."
        r#"print(index_of([1], "1"))"# => "print(index_of([1], 1))";
    543 GenericValue "Generic function as a value"
        "A function value has one type. Wrap the call in a function of that type."
        "let f = first" => "let f: fn(List of Int) -> Int = xs => first(xs)";
    544 PolymorphicRecursion "Recursion at ever larger types"
        "Each use of a generic function is compiled for its types, so it cannot call itself at a type that grows."
        "fn f(x: T) for any T { f([x]) }" => "fn f(x: T) for any T { f(x) }";
    550 MixedCurrencies "Mixed currencies"
        "Amounts in different currencies never meet. Convert with a rate of your own."
        r#"print(money(1, "EUR") + money(1, "USD"))"# => r#"print(money(1, "EUR") + money(1, "EUR"))"#;
    551 BadCurrency "Unknown currency"
        "A currency is part of a type, so it is one of the known codes, written in the call."
        r#"print(money(1, "euro"))"# => r#"print(money(1, "EUR"))"#;
    552 BadRounding "Unknown rounding"
        r#"Rounding is "half_up", "half_even" or "down", written in the call."#
        r#"print(percent_of(money(5, "EUR"), 1, 2, "up"))"# => r#"print(percent_of(money(5, "EUR"), 1, 2, "half_up"))"#;
    553 MoneyDivision "Amount divided"
        "Dividing an amount rounds, and the rounding must be named."
        r#"print(money(5, "EUR") / 2)"# => r#"print(percent_of(money(5, "EUR"), 1, 2, "down"))"#;
    560 SecretLeak "Secret would leak"
        "A value that holds a secret cannot go to a builtin that has an effect or can fail, to `fail`, or to a generic function."
        r#"fn f(key: Secret of Text) uses io { print(key) }"#
        => r#"fn f(key: Secret of Text) uses io, declassify { print(declassify(length(key), "only its length")) }"#;
    561 BadDeclassification "Bad declassification"
        "`declassify` takes a Secret and a reason written in the call, which the audit shows. An HMAC key is a Secret of Text."
        r#"fn f(key: Secret of Text) -> Text uses declassify { return declassify(key, "") }"#
        => r#"fn f(key: Secret of Text) -> Text uses declassify { return declassify(key, "a region") }"#;
    562 DoubleSecret "Secret of a Secret"
        "A value is secret or it is not."
        "fn f(key: Secret of Secret of Text) { }" => "fn f(key: Secret of Text) { }";
    563 SecretBranch "Branch on a secret"
        "What a script does must not depend on a secret, or a loop could spell it out."
        r#"fn f() uses env { if env("KEY", "") == "" { } }"# => r#"fn f() uses env { if env_has("KEY") { } }"#;
    564 ComputedCredential "Computed credential"
        "`request_auth` takes a secret as it was read, behind one scheme word, or inside `basic_auth`. With anything else the server's answer would tell the script about the secret.";
    600 RequiresBroken "Broken requires"
        "A function was called with arguments that its `requires` rules out."
        "print(max_of(range_list(0, 0)))" => "print(max_of(range_list(0, 1)))";
    601 EnsuresBroken "Broken ensures"
        "A function returned a result that its `ensures` rules out.";
    602 IndexOutOfRange "Position out of range"
        "Positions run from 0 to the length less one."
        "print([1, 2][2])" => "print([1, 2][1])";
    607 NoInput "No usable input"
        "`ask` met the end of standard input, or standard input is not text.";
    608 WriteFailed "Write failed"
        "`write_file` could not write, and left any old file as it was; or the console was closed, as when a pipe's reader exits.";
    609 CannotContinue "Cannot continue"
        "Calls are nested too deeply, or a builtin that cannot fail got an argument that it has no answer for."
        r#"print(split("abc", ""))"# => r#"print(chars("abc"))"#;
    610 OutOfTime "Out of time"
        "The run passed `--timeout`.";
    611 OutOfMemory "Out of memory"
        "The run passed `--max-memory-mb`, a `ulimit`, or the 4 GiB that a module can address.";
    612 EndUnshown "Loop not shown to end"
        "`check --strict` accepts a `for` that its body does not extend, a counter that every turn moves by a constant toward a fixed limit, a loop that ends with its input, and one whose condition Z3 shows to come closer on every turn.";
    615 Interrupted "Stopped from outside"
        "The run was sent a signal such as SIGINT, or the program that embeds it stopped it.";
    620 Misbehaved "Module misbehaved"
        "The module trapped, or gave the host a pointer, a handle or bytes that Sabline's compiler never would.";
    700 EnsuresRefuted "Ensures can be broken"
        "With the input in the message, the function returns a result that its `ensures` rules out."
        "fn f(n: Int) -> Int ensures result > 0 { return n }" => "fn f(n: Int) -> Int requires n > 0 ensures result > 0 { return n }";
    701 RequiresRefuted "Requires can be broken"
        "With the input in the message, the function makes a call that the callee's `requires` rules out."
        "fn f(xs: List of Int) -> Int requires length(xs) < 9 { return first(xs) }" => "fn f(xs: List of Int) -> Int requires length(xs) > 0 { return first(xs) }";
    702 Unproven "Promise left to run time"
        "`check --strict` accepts only promises that are proven. This one may well be true.";
    703 InvariantRefuted "Invariant can be broken"
        "With the input in the message, the `invariant` is false before the loop or after some turn."
        "fn f(n: Int) { for i in 0 to n invariant i < 2 { } }" => "fn f(n: Int) { for i in 0 to n invariant i >= 0 { } }";
    704 InvariantBroken "Broken invariant"
        "A loop's `invariant` was false before the loop or after a turn."
        "for i in 0 to 3 invariant i < 3 { }" => "for i in 0 to 3 invariant i <= 3 { }";
    705 IndexRefuted "Position can be out of range"
        "With the input in the message, the position lies outside the list or the text. In a function with no contract, a run from `main` gets there."
        "fn f(xs: List of Int) -> Int { return xs[0] }\nfn main() { let n = f([]) }"
        => "fn f(xs: List of Int) -> Int { return get_or(xs, 0, 0) }\nfn main() { let n = f([]) }";
    706 DivisorRefuted "Divisor can be zero"
        "With the input in the message, the function divides by zero. In a function with no contract, a run from `main` gets there."
        "fn f(n: Int) -> Int requires n >= 0 { return 8 / n }" => "fn f(n: Int) -> Int requires n > 0 { return 8 / n }";
}

impl Code {
    pub fn numbered(number: u32) -> Option<Code> {
        Code::ALL.iter().copied().find(|&code| code as u32 == number)
    }

    /// Whether it arises while a program's files are read and parsed.
    pub fn is_about_reading(self) -> bool {
        (self as u32) < 200 || matches!(self, Code::ImportMissing | Code::ImportOutsideRoot)
    }

    /// Whether only the prover reports it.
    pub fn is_refutation(self) -> bool {
        use Code::*;
        matches!(self, EnsuresRefuted | RequiresRefuted | InvariantRefuted | IndexRefuted | DivisorRefuted)
    }

    /// Whether, at run time, it is the host saying no.
    pub fn is_refusal(self) -> bool {
        (Code::UngrantedEffect as u32..=Code::BadToolCall as u32).contains(&(self as u32))
    }

    /// Whether a script may end its own run with this code. Refusals and limits are the host's alone.
    pub fn is_fault(self) -> bool {
        use Code::*;
        matches!(
            self,
            UnknownVariable
                | ZeroDivisor
                | RandomBound
                | PlaceholderCount
                | Overflow
                | WrongReturn
                | ComputedCredential
                | RequiresBroken
                | EnsuresBroken
                | IndexOutOfRange
                | NoInput
                | WriteFailed
                | CannotContinue
                | OutOfMemory
                | InvariantBroken
        )
    }
}

impl fmt::Display for Code {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "E{:03}", *self as u32)
    }
}
