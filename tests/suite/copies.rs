//! Tests that updates take constant time on average, by counting the bytes that generated programs copy and the memory
//! that they take. Each kind of update is tried in each place where a value can be kept.

use std::io;
use std::sync::mpsc;

use rstest::rstest;
use sabline_compiler::{Analysis, BYTES_COPIED, NoFiles, Options, Source};
use sabline_runtime::{Artifact, Budget, Outcome, Run, Runtime, RuntimeSettings};

/// A type, a value of it with `n` parts, and updates of `X` in iteration `i`. `X = …` is how each was first spelled.
const UPDATES: [(&str, &str, &[&str]); 4] = [
    (
        "List of Text",
        r#"["a"] * (2 * n)"#,
        &[
            r#"X.push("b")  X = push(X, "c")  X += ["d"]"#,
            r#"let top = X.pop() else ""  X = pop(X) else X  X.push(top)"#,
            r#"X = X[1:]  X.push("b")  X = skip(X, 1)"#,
            r#"X = X[:-1]  X.insert(0, "b")  X.remove_at(0)"#,
            r#"X = ["b"] + X"#,
            "X = X[1:] + X[:1]",
            r#"let [first, ..rest] = X  X = rest + [first]"#,
            r#"let rest = X[i:]  let front = X[:i]  total += length(rest) + length(front)"#,
            r#"let before = X  X = push(before, "b")  total += length(before[i])"#,
            r#"(X[i], X[0]) = (X[0], X[i])"#,
            r#"X = set_at(set_at(X, i, X[0]), 0, X[i]) else X"#,
        ],
    ),
    (
        "List of List of Int",
        "[[0] * n] * 2",
        &[
            "X[i % 2][i] += 1  X[-1].push(i)",
            "X = set_at(X, 1, set_at(X[1], i, i)) else X",
            "let row = push(last(X), i)  X = push(pop(X), row) else X",
        ],
    ),
    (
        "Text",
        r#""wörd " * n"#,
        &[
            r#"X += "é"  X = X + i"#,
            r#"X = X[find(X, " ") + 1:]"#,
            r#"X = X[1:] + "a""#,
            r#"let text = X  text = f"{i}é" + text  text += "a"  X = text"#,
            r#"X = X[:-1]  X += "ab""#,
            r#"if X[i:].starts_with("w") { total += 1 }"#,
        ],
    ),
    (
        "Map of Int to List of Int",
        "to_map(range_list(0, n).map_to(k => (k, [k])))",
        &[
            "X[0].push(i)  X[n + i] = []",
            "let xs = push(get_or(X, 0, []), i)  if not has(X, 0) { total += 1 }  X = put(X, 0, xs)",
            "if -1 in X { X.remove(-1) } else { X[-1] = [] }",
            "for key in X { X.remove(key)  break }  X[n + i] = []",
            "X = remove(X, keys(X)[0])  X = put(X, n + i, [])",
            "X.remove(X.entries().first().0)  X[n + i] = []",
        ],
    ),
];

const DECLARATIONS: &str = "
record Small { value: TYPE, count: Int }
record Large { value: TYPE, a: Int = 0, b: Int = 0, c: Int = 0, d: Int = 0, e: Int = 0, f: Int = 0, g: Int = 0, h: Int = 0 }
";

/// `START` is the first value, and `UPDATE` stands where `X` means `place`.
#[rstest]
#[case::variable("value", "", "let value = START", "UPDATE")]
#[case::field("small.value", "", "let small = Small(START, 0)", "UPDATE")]
#[case::field_of_a_boxed_record("large.value", "", "let large = Large(START)", "UPDATE")]
#[case::inout(
    "value",
    "fn update(inout value: TYPE, inout total: Int, i: Int, n: Int) { UPDATE }",
    r#"let all = {"a": [START]}"#,
    r#"update(all["a"][0], total, i, n)"#
)]
#[case::callee_that_can_fail(
    "value",
    r#"fn updated(large: Large, i: Int, n: Int) -> Large or fail {
        if i % 5 == 0 { fail "no" }
        let (value, total) = (copy(large.value), 0)
        UPDATE
        return Large(value, total)
    }"#,
    "let large = Large(START)",
    "large = updated(large, i, n) else large"
)]
fn updates_copy_in_proportion_to_their_number(
    #[case] place: &str,
    #[case] functions: &str,
    #[case] setup: &str,
    #[case] step: &str,
) {
    let template = format!(
        "{DECLARATIONS} {functions}
        fn main() uses io or fail {{
            let (n, total) = (try to_int(args()[0]), 0)
            {setup}
            for i in 0 to n {{ {step} }}
            print(total)
        }}"
    );
    let mut quadratic = Vec::new();
    for (ty, start, updates) in UPDATES {
        for update in updates {
            let source = template.replace("UPDATE", &update.replace('X', place));
            let [few, many] = memories(&source.replace("TYPE", ty).replace("START", start), [500, 4_000])
                .map(|memory| u64::from_le_bytes(*memory[BYTES_COPIED as usize..].first_chunk().unwrap()));
            if many > 20 * few + 10_000 {
                quadratic.push(format!("{update}: {few} bytes, and {many} for eight times as many"));
            }
        }
    }
    assert!(quadratic.is_empty(), "{quadratic:#?}");
}

#[rstest]
#[case::rows_that_grow_through_every_size(
    r#"let rows = [""] * 500  for round in 0 to n { for i in 0 to 500 { rows[i] += "x" * 40 } }"#,
    500 * 40
)]
#[case::small_blocks_and_then_large_ones(
    r#"for size in [30, 300, 3000, 30000] { print(range_list(0, n * 20000 / size).map_to(i => "x" * size).length()) }"#,
    20_000 * 2
)]
#[case::items_that_only_a_dead_list_had(
    r#"let (base, kept) = (["a"] * 40, [])
    for i in 0 to n { let short = base + ["b"]  print(length(short + ["x" * 100000]))  kept.push(short) }
    print(kept.length(), base.length())"#,
    5_000
)]
#[case::short_slices_of_long_texts(
    r#"let heads = []  for i in 0 to n { let text = "x" * 100000  heads.push(text[:1])  print(text.length()) }"#,
    5_000
)]
fn memory_is_at_most_twice_what_is_live(#[case] statements: &str, #[case] live_for_each: usize) {
    const N: usize = 500;
    let source = format!("fn main() uses io or fail {{ let n = try to_int(args()[0])  {statements} }}");
    let [memory] = memories(&source, [N]);
    assert!(memory.len() <= 2 * N * live_for_each, "it took {} bytes", memory.len());
}

/// The memory that the program leaves, for each argument.
fn memories<const N: usize>(source: &str, sizes: [usize; N]) -> [Vec<u8>; N] {
    let analysis =
        Analysis::of_file("a.vel", Source { identity: String::new(), text: source.to_owned() }, &mut NoFiles);
    let wasm = analysis.build(Options { audit_heap: true, ..Options::default() });
    let artifact = Artifact::new(wasm.unwrap_or_else(|errors| panic!("{source}: {errors:#?}"))).unwrap();
    let settings = RuntimeSettings { cache_dir: None, is_interruptible: false, ..RuntimeSettings::default() };
    let module = Runtime::new(settings).unwrap().prepare(artifact).unwrap();
    sizes.map(|size| {
        let (final_memory, memory) = mpsc::channel();
        let run = Run {
            args: vec![size.to_string()],
            stdout: Box::new(io::sink()),
            final_memory: Some(final_memory),
            ..Run::new(Budget::parse("io").unwrap())
        };
        assert_eq!(module.run(run), Outcome::Exited(0), "{source}");
        memory.recv().unwrap()
    })
}
