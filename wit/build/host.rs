//! Writes the host's bindings: a Rust type for each WIT type, and a handler for each import.
//!
//! The handlers are a macro, since they name the runtime's own `Lift`, `Lower`, `serve` and `dispatch!`.

use heck::ToUpperCamelCase;

use crate::model::{Contract, Function, Kind, Member, Package, Type};

/// An argument borrows its strings from the module's memory, and a result owns them.
#[derive(Clone, Copy, PartialEq)]
enum Direction {
    Param,
    Result,
}

pub fn types(contract: &Contract) -> String {
    let (params, results) = (contract.param_types(), contract.result_types());
    let definition = |ty: &Type| {
        let direction = if params.contains(&ty) { Direction::Param } else { Direction::Result };
        let is_named = matches!(ty.kind, Kind::Record(..) | Kind::Variant(..));
        assert!(
            !(is_named && has_string(ty) && params.contains(&ty) && results.contains(&ty)),
            "a type with strings goes one way"
        );
        definition(ty, direction)
    };
    contract.all_types().into_iter().map(definition).collect()
}

pub fn bindings(contract: &Contract) -> String {
    let lifts: String = contract.param_types().into_iter().map(lift).collect();
    let lowers: String = contract.result_types().into_iter().map(lower).collect();
    let served = contract.functions.iter().filter(|function| function.package != Package::Wasi);
    let handlers: String = served.map(handler).collect();
    format!(
        "/// Implements `Lift` and `Lower` for the [`types`], and defines `handler`, which gives the function that
        /// serves an import. WASI's imports have none.
        #[macro_export]
        macro_rules! host_bindings {{ () => {{
            {lifts}
            {lowers}
            pub fn handler(import: &$crate::Import) -> Option<Handler> {{
                Some(match import.symbol {{
                    {handlers}
                    _ => return None,
                }})
            }}
        }} }}"
    )
}

fn has_string(ty: &Type) -> bool {
    matches!(ty.kind, Kind::String | Kind::Bytes) || ty.parts().into_iter().any(has_string)
}

/// `prefix` is the path of the module that defines the named types.
fn rust(ty: &Type, direction: Direction, prefix: &str) -> String {
    let is_borrowed = direction == Direction::Param;
    match &ty.kind {
        Kind::Bool => "bool".to_owned(),
        Kind::U32 => "u32".to_owned(),
        Kind::S64 => "i64".to_owned(),
        Kind::F64 => "f64".to_owned(),
        Kind::String => if is_borrowed { "&'a str" } else { "String" }.to_owned(),
        Kind::Bytes => if is_borrowed { "&'a [u8]" } else { "Vec<u8>" }.to_owned(),
        Kind::List(item) => format!("Vec<{}>", rust(item, direction, prefix)),
        Kind::Option(inner) => format!("Option<{}>", rust(inner, direction, prefix)),
        Kind::Resource(name) | Kind::Enum(name, _) | Kind::Record(name, _) | Kind::Variant(name, _) => {
            format!("{prefix}{name}{}", if is_borrowed && has_string(ty) { "<'a>" } else { "" })
        }
    }
}

fn definition(ty: &Type, direction: Direction) -> String {
    const COPY: &str = "#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]";
    let (name, of) = (rust(ty, direction, ""), |part: &Member| rust(&part.ty, direction, ""));
    match &ty.kind {
        Kind::Resource(_) => format!("{COPY} pub struct {name}(pub u32);\n"),
        Kind::Enum(_, cases) => {
            format!("{COPY} pub enum {name} {{ {} }}\n", listed(cases, |case| case.to_upper_camel_case()))
        }
        Kind::Record(_, fields) => {
            format!(
                "pub struct {name} {{ {} }}\n",
                listed(fields, |field| format!("pub {}: {}", field.name, of(field)))
            )
        }
        Kind::Variant(_, cases) => {
            let case = |case: &Member| format!("{}({})", case.name.to_upper_camel_case(), of(case));
            format!("pub enum {name} {{ {} }}\n", listed(cases, case))
        }
        _ => String::new(),
    }
}

fn lift(ty: &Type) -> String {
    let by_tag = |arms: Vec<String>| {
        let arms: String = arms.iter().enumerate().map(|(tag, arm)| format!("{tag} => {arm}, ")).collect();
        format!("match args.next::<u32>()? {{ {arms} _ => return Err(bad_tag()) }}")
    };
    let value = match &ty.kind {
        Kind::Resource(_) => "Self(args.next()?)".to_owned(),
        Kind::Enum(_, cases) => {
            by_tag(cases.iter().map(|case| format!("Self::{}", case.to_upper_camel_case())).collect())
        }
        Kind::Record(_, fields) => {
            format!("Self {{ {} }}", listed(fields, |field| format!("{}: args.next()?", field.name)))
        }
        Kind::Variant(_, cases) => {
            // The ABI would otherwise pad the shorter payloads, and widen some of their values.
            assert!(cases.iter().all(|case| case.ty == cases[0].ty), "the cases of an argument share a type");
            by_tag(
                cases
                    .iter()
                    .map(|case| format!("Self::{}(args.next()?)", case.name.to_upper_camel_case()))
                    .collect(),
            )
        }
        _ => return String::new(),
    };
    format!(
        "impl<'a> Lift<'a> for {} {{
            const FLAT: usize = {};
            fn lift(args: &mut Args<'a>) -> $crate::host::HostResult<Self> {{ Ok({value}) }}
        }}\n",
        rust(ty, Direction::Param, "$crate::types::"),
        ty.flat,
    )
}

fn lower(ty: &Type) -> String {
    let into = |part: &Member| format!("store(guest, &mut slot[{}..])?", part.offset);
    let (store, core_value) = match &ty.kind {
        Kind::Resource(_) => ("self.0.store(guest, slot)?;".to_owned(), "self.0.as_core_value()"),
        Kind::Enum(..) => {
            ("let _ = guest; slot[0] = self as u8;".to_owned(), "(*self as u32).as_core_value()")
        }
        Kind::Record(_, fields) => {
            (fields.iter().map(|field| format!("self.{}.{};", field.name, into(field))).collect(), "None")
        }
        Kind::Variant(_, cases) => {
            let arm = |(tag, case): (usize, &Member)| {
                format!(
                    "Self::{}(value) => {{ slot[0] = {tag}; value.{} }}",
                    case.name.to_upper_camel_case(),
                    into(case)
                )
            };
            (format!("match self {{ {} }}", cases.iter().enumerate().map(arm).collect::<String>()), "None")
        }
        _ => return String::new(),
    };
    format!(
        "impl Lower for {} {{
            type Wit = Self;
            const SIZE: usize = {};
            const ALIGN: usize = {};
            fn store(self, guest: &mut dyn Guest, slot: &mut [u8]) -> wasmtime::Result<()> {{ {store} Ok(()) }}
            fn as_core_value(&self) -> Option<wasmtime::ValRaw> {{ {core_value} }}
        }}\n",
        rust(ty, Direction::Result, "$crate::types::"),
        ty.size,
        ty.align,
    )
}

fn handler(function: &Function) -> String {
    let Function { interface, identifier, params, .. } = function;
    let package = match function.package {
        _ if function.is_retired => "retired",
        Package::Pure => "pure",
        Package::Effects | Package::Wasi => "effects",
    };
    let result =
        function.result.as_ref().map_or("()".to_owned(), |ty| rust(ty, Direction::Result, "$crate::types::"));
    let lifted = |(name, ty): &(String, Type)| {
        format!(
            "let {name}: {} = _args.next()?; ",
            rust(ty, Direction::Param, "$crate::types::").replace("'a", "'_")
        )
    };
    format!(
        "{:?} => |caller, import, raw| serve::<{result}, _>(caller, import, raw, |_state, _call, _args| {{
            {} dispatch!(_state, _call, {package} {interface}.{identifier}({}))
        }}),\n",
        function.symbol(),
        params.iter().map(lifted).collect::<String>(),
        listed(params, |(name, _)| name.clone()),
    )
}

fn listed<T>(items: &[T], spell: impl Fn(&T) -> String) -> String {
    items.iter().map(spell).collect::<Vec<_>>().join(", ")
}
