//! Writes the card, a short reference to the language for a model: fixed prose, with signatures taken from the
//! checker.

use sabline_compiler::{Documented, Section};

const PROSE: &str = include_str!("card.md");

/// As Markdown.
pub fn text() -> String {
    let sections: Vec<_> = sabline_compiler::catalog().iter().map(section).collect();
    format!("{PROSE}\n{}", sections.join("\n"))
}

fn section(section: &Section) -> String {
    let mut line = if section.is_module { format!("{}. ", section.name) } else { String::new() };
    line.extend(section.records.iter().map(|record| format!("{}; ", abbreviated(record))));
    for group in section.functions.chunk_by(|a, b| a.effects == b.effects) {
        if !group[0].effects.is_empty() {
            line += &format!("[{}] ", group[0].effects);
        } else if group.as_ptr() != section.functions.as_ptr() {
            line += "[pure] ";
        }
        // Neighbours with one signature share it.
        for alike in group.chunk_by(|a, b| signature(a) == signature(b)) {
            let names: Vec<_> = alike.iter().map(|function| function.name.as_str()).collect();
            line += &format!("{}{};", names.join("/"), signature(&alike[0]));
        }
    }
    line.trim_end_matches(';').to_owned()
}

/// A Text parameter goes by its name, and any other by its type.
fn signature(function: &Documented) -> String {
    let params: Vec<_> = function
        .params
        .iter()
        .map(|(name, ty)| if ty == "Text" { name.clone() } else { abbreviated(ty) })
        .collect();
    let result = function.result.as_ref().map(|ty| format!(" {}", abbreviated(ty)));
    format!(
        "({}){}{}",
        params.join(","),
        result.unwrap_or_default(),
        if function.can_fail { "!" } else { "" }
    )
}

fn abbreviated(ty: &str) -> String {
    if let Some(variable @ ("T" | "R" | "K" | "V")) = ty.strip_prefix("List of ") {
        return format!("{variable}s");
    }
    ty.replace("Secret of Text", "Secret")
        .replace("Money of C", "Money")
        .replace("Map of K to V", "Map")
        .replace("List of Text", "Texts")
        .replace("List of Int", "Ints")
        .replace("List of Float", "Floats")
        .replace(" -> ", "->")
        .replace(", ", ",")
}
