//! Writes the card, a short reference to the language for a model, and the pages that it leaves out. Signatures come
//! from the checker.

use sabline_abi::Effects;
use sabline_compiler::{Documented, Section, catalog};

/// A line `@MODULE NAME…` stands for the signatures of those functions.
const TEMPLATE: &str = include_str!("card.md");

/// A name that is no module's and no function's.
#[derive(Debug, thiserror::Error)]
#[error("there is no module or function `{0}`; the modules are {modules}", modules = module_names())]
pub struct UnknownName(String);

/// As Markdown: the card, or what it leaves out about a module or a function.
pub fn text(name: Option<&str>) -> Result<String, UnknownName> {
    let sections = catalog();
    let name = match name {
        None => {
            return Ok(TEMPLATE.lines().map(|line| expanded(line, &sections)).collect::<Vec<_>>().join("\n"));
        }
        Some("modules") => return Ok(module_names()),
        Some(name) => name.trim_end_matches(".vel"),
    };
    let has_module = sections.iter().any(|section| section.name == name);
    let pages = sections.into_iter().filter_map(|mut section| {
        let prefix = section.prefix();
        section.functions.retain(|function| match has_module {
            true => section.name == name,
            false => function.name == name.strip_prefix(&prefix).unwrap_or(name),
        });
        (!section.functions.is_empty()).then(|| section.page())
    });
    let page = pages.collect::<Vec<_>>().join("\n");
    if page.is_empty() { Err(UnknownName(name.to_owned())) } else { Ok(page.trim_end().to_owned()) }
}

fn module_names() -> String {
    let mut names: Vec<_> = catalog().into_iter().map(|section| section.name).collect();
    names.sort();
    names.dedup();
    names.join(", ")
}

fn expanded(line: &str, sections: &[Section]) -> String {
    let Some((module, names)) = line.strip_prefix('@').and_then(|line| line.split_once(' ')) else {
        return line.to_owned();
    };
    let is_named = |section: &&Section| {
        module == if section.is_module { section.prefix() } else { section.name.clone() }
    };
    let Some(section) = sections.iter().find(is_named) else { return line.to_owned() };
    let functions: Vec<_> = names.split(' ').flat_map(|name| representatives(section, name)).collect();

    let mut parts: Vec<_> = section.records.iter().map(|record| abbreviated(record)).collect();
    let mut effects = Effects::NONE;
    // Neighbours with one signature share it.
    for alike in functions.chunk_by(|a, b| (signature(a), a.effects) == (signature(b), b.effects)) {
        let label = match std::mem::replace(&mut effects, alike[0].effects) {
            before if before == effects => String::new(),
            _ if effects.is_empty() => "[pure] ".to_owned(),
            _ => format!("[{effects}] "),
        };
        let names: Vec<_> = alike.iter().map(|function| section.prefix() + &function.name).collect();
        parts.push(format!("{label}{}{}", names.join("/"), signature(alike[0])));
    }
    parts.join("; ")
}

/// One overload for each number of parameters: the most general, or else the first.
fn representatives<'s>(section: &'s Section, name: &str) -> Vec<&'s Documented> {
    let mut overloads: Vec<_> = section.functions.iter().filter(|function| function.name == name).collect();
    overloads.sort_by_key(|function| {
        (function.params.len(), function.params.first().is_none_or(|(_, ty)| ty != "List of T"))
    });
    overloads.dedup_by_key(|function| function.params.len());
    overloads
}

/// A Text parameter goes by its name, one with a default by its name and that, and any other by its type.
fn signature(function: &Documented) -> String {
    let params: Vec<_> = function
        .params
        .iter()
        .map(|(name, ty)| match ty.split_once(" = ") {
            Some((_, default)) => format!("{name}:{default}"),
            None if ty == "Text" => name.clone(),
            None => abbreviated(ty),
        })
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
        .replace("Map of K to V", "Map")
        .replace("List of Text", "Texts")
        .replace("List of Int", "Ints")
        .replace("List of Float", "Floats")
        .replace(" -> ", "->")
        .replace(", ", ",")
}
