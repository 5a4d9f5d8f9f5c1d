//! Writes the tables of effects and of imports.

use heck::ToUpperCamelCase;

use wit_parser::abi::WasmType;

use crate::model::{Contract, Effect, Function, Package};

/// A call of the `effects!` macro in `effect.rs`.
pub fn effects(contract: &Contract) -> String {
    let row = |Effect { name, description, has_scopes }: &Effect| {
        format!("{} {name:?} {description:?} {has_scopes},\n", name.to_upper_camel_case())
    };
    format!("effects! {{\n{}}}", contract.effects.iter().map(row).collect::<String>())
}

pub fn imports(contract: &Contract) -> String {
    format!("&[\n{}]", contract.functions.iter().map(import).collect::<String>())
}

fn import(function: &Function) -> String {
    let Function { module, name, grant, payload_offset, core, .. } = function;
    let effect = match function.package {
        Package::Pure => "None".to_owned(),
        Package::Effects | Package::Wasi => {
            format!("Some(Effect::{})", function.interface.to_upper_camel_case())
        }
    };
    let params: Vec<_> = core.params.iter().map(core_type).collect();
    let result = core.results.first().map_or("None".to_owned(), |ty| format!("Some({})", core_type(ty)));
    format!(
        "Import {{ module: {module:?}, name: {name:?}, symbol: {:?}, effect: {effect}, grant: {grant:?}, \
         params: &[{}], result: {result}, payload_offset: {payload_offset:?}, returns_in_memory: {} }},\n",
        function.symbol(),
        params.join(", "),
        core.retptr,
    )
}

fn core_type(ty: &WasmType) -> &'static str {
    match ty {
        WasmType::I32 | WasmType::Pointer | WasmType::Length => "CoreType::I32",
        WasmType::I64 | WasmType::PointerOrI64 => "CoreType::I64",
        WasmType::F64 => "CoreType::F64",
        WasmType::F32 => panic!("imports cannot carry f32"),
    }
}
