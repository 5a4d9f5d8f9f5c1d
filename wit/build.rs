//! Derives the import table from the `.wit` files, so that nothing parses WIT at run time.

use std::error::Error;
use std::fmt::Write;
use std::path::Path;
use std::{env, fs};

use wit_parser::abi::AbiVariant;
use wit_parser::{Function, Resolve, SizeAlign, Type, TypeDefKind};

fn main() -> Result<(), Box<dyn Error>> {
    let mut resolve = Resolve::new();
    for file in ["effects.wit", "pure.wit", "wasi.wit"] {
        println!("cargo::rerun-if-changed={file}");
        resolve.push_file(file)?;
    }
    let mut sizes = SizeAlign::default();
    sizes.fill(&resolve);

    let mut table = String::from("&[\n");
    for (_, package) in resolve.packages.iter() {
        for (interface, &id) in &package.interfaces {
            for function in resolve.interfaces[id].functions.values() {
                let (module, name) = if package.name.namespace == "wasi" {
                    ("wasi_snapshot_preview1".to_owned(), function.name.replace('-', "_"))
                } else {
                    (format!("{}/{interface}", package.name), function.name.clone())
                };
                let effect = match package.name.name.as_str() {
                    "pure" => "None".to_owned(),
                    _ => format!("Some(Effect::{}{})", interface[..1].to_uppercase(), &interface[1..]),
                };
                let symbol = format!("{interface}_{}", function.name.replace('-', "_"));
                let docs = function.docs.contents.as_deref().unwrap_or_default();
                let grant = docs.split_once("@grant ").map_or(interface.as_str(), |(_, grant)| grant.trim());
                let signature = signature(&resolve, &sizes, function);
                writeln!(
                    table,
                    "Import {{ module: {module:?}, name: {name:?}, symbol: {symbol:?}, effect: {effect}, grant: {grant:?}, {signature} }},"
                )?;
            }
        }
    }
    table.push(']');
    fs::write(Path::new(&env::var("OUT_DIR")?).join("imports.rs"), table)?;
    Ok(())
}

fn signature(resolve: &Resolve, sizes: &SizeAlign, function: &Function) -> String {
    let params: Vec<_> = function.params.iter().map(|param| value_type(resolve, param.ty)).collect();
    let mut result = function.result;
    let mut payload_offset = None;
    if let Some(ty @ Type::Id(id)) = result
        && let TypeDefKind::Result(cases) = &resolve.types[id].kind
    {
        assert_eq!(cases.err, Some(Type::String), "a failure's reason is a string");
        payload_offset = Some(sizes.align(&ty).align_wasm32());
        result = cases.ok;
    }
    let result = result.map_or("None".to_owned(), |ty| format!("Some({})", value_type(resolve, ty)));
    let core = resolve.wasm_signature(AbiVariant::GuestImport, function);
    assert!(!core.indirect_params, "{} has too many parameters", function.name);
    format!(
        "params: &[{}], result: {result}, payload_offset: {payload_offset:?}, returns_in_memory: {}",
        params.join(", "),
        core.retptr,
    )
}

fn value_type(resolve: &Resolve, ty: Type) -> &'static str {
    match ty {
        Type::Bool => "ValueType::Bool",
        Type::U32 => "ValueType::U32",
        Type::S64 => "ValueType::S64",
        Type::F64 => "ValueType::F64",
        Type::String => "ValueType::String",
        Type::Id(id) => match resolve.types[id].kind {
            TypeDefKind::List(Type::U8) => "ValueType::Bytes",
            TypeDefKind::List(Type::U32) => "ValueType::U32List",
            TypeDefKind::List(Type::String) => "ValueType::StringList",
            ref other => panic!("imports cannot carry {other:?}"),
        },
        other => panic!("imports cannot carry {other:?}"),
    }
}
