//! Writes the table of imports, as `Import` values.

use heck::ToUpperCamelCase;

use crate::model::{Contract, Function, Kind, Package, Type};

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
    let params: Vec<_> = function.params.iter().map(|(_, ty)| value_type(ty)).collect();
    let result = function.result.as_ref().map_or("None".to_owned(), |ty| format!("Some({})", value_type(ty)));
    format!(
        "Import {{ module: {module:?}, name: {name:?}, symbol: {:?}, effect: {effect}, grant: {grant:?}, \
         params: &[{}], result: {result}, payload_offset: {payload_offset:?}, returns_in_memory: {} }},\n",
        function.symbol(),
        params.join(", "),
        core.retptr,
    )
}

fn value_type(ty: &Type) -> &'static str {
    match &ty.kind {
        Kind::Bool => "ValueType::Bool",
        Kind::S64 => "ValueType::S64",
        Kind::F64 => "ValueType::F64",
        Kind::String => "ValueType::String",
        Kind::Bytes => "ValueType::Bytes",
        Kind::List(item) if item.kind == Kind::U32 => "ValueType::U32List",
        Kind::List(_) => "ValueType::StringList",
        _ => "ValueType::U32",
    }
}
