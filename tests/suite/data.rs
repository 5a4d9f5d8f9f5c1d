//! Data that is easy to get silently wrong: CSV, long numbers, zones, NaN, and text on a terminal.

use crate::support::{Ran, SABLINE, Sandbox, Terminal};

fn printed(expression: &str) -> Ran {
    Sandbox::new().script(&format!("print(json_of({expression}))"), "io")
}

#[test]
fn the_separator_is_the_one_that_gives_even_rows() {
    for (text, rows) in [
        (
            r"size (cm, h);weight (g, net);x\n1;2;3",
            r#"[["size (cm, h)", "weight (g, net)", "x"], ["1", "2", "3"]]"#,
        ),
        (r"a;b\n1,5;2,5\n3;4", r#"[["a", "b"], ["1,5", "2,5"], ["3", "4"]]"#),
        (r#"1,\"a;b\"\n2,\"c;d\""#, r#"[["1", "a;b"], ["2", "c;d"]]"#),
        (r#"a, b\n1,\"2, 3\""#, r#"[["a", "b"], ["1", "2, 3"]]"#),
        (r"note\na;b\nc", r#"[["note"], ["a;b"], ["c"]]"#),
        (r#"a, b, c\n1,  \"2, 3\","#, r#"[["a", "b", "c"], ["1", "2, 3", ""]]"#),
        (r"a,b\n1, 2", r#"[["a", "b"], ["1", " 2"]]"#),
    ] {
        printed(&format!(r#"try csv.parse("{text}")"#)).prints(&format!("{rows}\n"));
    }
    printed(r#"try csv.parse("a,b;c\n1,2;3")"#).exits(1).says("`,` or `;`").says("parse_with");
    printed(r#"try csv.parse("tags\na;b\nc;d")"#).exits(1).says("one column");
    for titled in [
        r"Sales\na;b\n1;2",
        r"Sales, March\na\tb\n1\t2",
        r"Sales,,\na,b,c\n1,2,3",
        r"Sales, March\n\na,b,c\n1,2,3",
    ] {
        printed(&format!(r#"try csv.records("{titled}")"#)).exits(1).says("title");
    }
}

#[test]
fn written_csv_reads_back_unchanged() {
    let script = r#"let cells = ["a", "x;y;z", "b,c", "d\te", " f", "g\"h", "i\nj", "k; l"]
        for turn in 0 to 3000 {
            let rows: List of List of Text = []
            let width = 1 + random(3)
            for row in 0 to 1 + random(4) {
                let drawn: List of Text = []
                for column in 0 to width { drawn = push(drawn, cells[random(length(cells))]) }
                rows = push(rows, drawn)
            }
            for separator in [",", ";", "\t"] {
                let text = csv.write_with(rows, separator)
                if (csv.parse(text) else []) != rows { fail json_of(text) }
            }
        }"#;
    Sandbox::new().run(&["-e", script, "--allow", "rand", "--seed", "1"]).exits(0);
}

#[test]
fn a_spreadsheet_formula_is_escaped_unless_asked_for() {
    for formula in ["=1+1", " =A1", "+SUM(A1)", "-2+3", "@SUM(1)", "-A1", "+cmd|' /C calc'!A0"] {
        printed(&format!(r#"[csv.write([["{formula}"]]), csv.line_of(["{formula}"])]"#))
            .prints(&format!("[\"'{formula}\\n\", \"'{formula}\"]\n"));
    }
    for text in ["-5", "-1.5e+10", "+49 30", "+1 (555) 010-2030", "@scope/pkg", "-", "=", "--verbose", "a=b"]
    {
        printed(&format!(r#"csv.line_of(["{text}"])"#)).prints(&format!("\"{text}\"\n"));
    }
    printed(r#"csv.write_formulas([["=1+1", "a"]], ";")"#).prints("\"=1+1;a\\n\"\n");
}

#[test]
fn no_digit_and_no_character_of_json_is_lost() {
    printed(r#"[try json_get("12345678901234567.89", ""), try json_get("[0.1000000000000000000001, 1e400, 1.50]", "")]"#)
        .prints("[\"12345678901234567.89\", \"[0.1000000000000000000001, 1e400, 1.5]\"]\n");
    printed(r#"try json_get(try toml_to_json("a = +12_345_678_901_234_567.89\nb = [0x10, -inf, 1e3]"), "")"#)
        .says("12345678901234567.89")
        .says("[16, -Infinity, 1000.0]");
    printed(r#"try json_int("1.0000000000000000001", "")"#).exits(1);
    printed(r#"try json_get(`["\ud83d"]`, "0")"#).exits(1).says("surrogate");
    printed(r#"try json_keys(`{"\ud83d": 1}`, "")"#).exits(1).says("surrogate");
    printed(r#"[try json_get(`["\ud83d"]`, ""), try json_get(`"\ud83d\ude00"`, "")]"#)
        .prints("[\"[\\\"\\\\ud83d\\\"]\", \"😀\"]\n");
}

#[test]
fn an_unknown_time_zone_is_not_taken_for_utc() {
    let parsed =
        |zone: &str| printed(&format!(r#"try parse_time("Sun, 10 Mar 2030 02:00:59 {zone}") % 86400"#));
    for (zone, seconds) in [("GMT", 7259), ("UTC", 7259), ("+0100 (CET)", 3659), ("est", 25259)] {
        parsed(zone).prints(&format!("{seconds}\n"));
    }
    for zone in ["CET", "IST", "A"] {
        parsed(zone).exits(1).says("abbreviation");
    }
}

#[test]
fn nan_has_a_fixed_place_in_sorting() {
    let script = "let nan = sqrt(-1.0) let xs = [nan, 1.0, -nan, -exp(1000.0)]
        print([sort(xs), sort_by(xs, x => -x), [max_of([1.0, nan, 2.0]), min_of([1.0, nan, 0.0])]])";
    Sandbox::new()
        .script(script, "io")
        .prints("[[-inf, 1.0, nan, nan], [1.0, -inf, nan, nan], [nan, nan]]\n");
}

#[test]
fn only_colour_and_cursor_escapes_reach_a_terminal() {
    let sandbox = Sandbox::new();
    let harmless = "\x1b[1;31mred\x1b[0m\x1b[2K\x1b[?25l\t©";
    sandbox.write("f", format!("{}\x1b]52;c;QQ==\x07\x1b[6n\u{9b}c\x1bP", harmless.repeat(20_000)));
    let words = ["-e", r#"print(try read_file("f")) print("end")"#, "--allow", "io,fs"];
    let mut terminal = Terminal::spawn(sandbox.command(SABLINE, &words));
    terminal.wait_for("end\r\n");
    assert!(terminal.screen.ends_with("\\u{1b}]52;c;QQ==\\u{7}\\u{1b}[6n\\u{9b}c\\u{1b}P\r\nend\r\n"));
    assert_eq!(terminal.screen.matches(harmless.trim_end_matches('©')).count(), 20_000);
    sandbox.run(&words).prints(&(sandbox.read("f") + "\nend\n"));
}

/// Each spec that Python takes gives Python's text, but for `c`, `n`, `z`, and `#` on a Float, which are refused.
#[test]
fn format_specs_agree_with_python() {
    const CASES: &str = r#"
import itertools, json
for values, styles in [([0, -7, 1234567], ["", "d", "x", "X", "o", "b", "f", "e", "%"]), (["", "é€x"], ["", "s"]),
                       ([0.0, -0.5, 2.5, 1234567.891, 1e-7, 1e22], ["", "f", "e", "E", "g", "G", "%"])]:
    aligns, signs, widths = ["", "<", "*^", "=", "0>"], ["", "+", " ", '+#'], ["", "12", "012"]
    for value, *parts in itertools.product(values, aligns, signs, widths, ["", ",", "_"], ["", ".0", ".3"], styles):
        spec = "".join(parts)
        if '#' not in spec or parts[-1] in ("x", "X", "o", "b"):
            try:
                print(json.dumps([type(value).__name__, str(value), spec, format(value, spec)]))
            except ValueError:
                pass
"#;
    const SCRIPT: &str = r#"
        let agreed = 0
        for line in read_stdin().lines() {
            let (kind, value, spec, wanted): (Text, Text, Text, Text) = try from_json(line)
            let found = match kind {
                "int" => f"{try to_int(value):{spec}}"
                "float" => f"{try parse_float(value):{spec}}"
                _ => f"{value:{spec}}"
            }
            if found == wanted { agreed += 1 } else { print(line, found) }
        }
        print(agreed > 20_000)"#;
    let sandbox = Sandbox::new();
    sandbox.write("cases.py", CASES).write("script", SCRIPT);
    sandbox.shell(r#"python3 cases.py | sabline -e "$(cat script)""#).prints("true\n");
}
