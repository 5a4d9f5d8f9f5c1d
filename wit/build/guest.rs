//! Writes the module's bindings, in Sabline: for each import, a function `host_INTERFACE_NAME` that takes and gives
//! the language's own values. They are part of the compiler's prelude, and use its intrinsics and `host.vel`.
//!
//! A resource or an enum is an Int. An option is a record with `is_some` and `value`. A variant is a record with
//! `case`, and a field for each case.

use heck::{ToShoutySnakeCase, ToSnakeCase};

use crate::model::{Contract, Function, Kind, Member, Package, Type};

pub fn bindings(contract: &Contract) -> String {
    let declarations = contract.all_types().into_iter().filter_map(declaration);
    let readers = contract.result_types().into_iter().filter_map(reader);
    // WASI's functions take only numbers, so the prelude calls them as they are.
    let functions =
        contract.functions.iter().filter(|function| function.package != Package::Wasi).map(function);
    declarations.chain(readers).chain(functions).collect::<Vec<_>>().join("\n")
}

fn sabline_type(ty: &Type) -> String {
    match &ty.kind {
        Kind::Bool => "Bool".to_owned(),
        Kind::U32 | Kind::S64 | Kind::Resource(_) | Kind::Enum(..) => "Int".to_owned(),
        Kind::F64 => "Float".to_owned(),
        Kind::String | Kind::Bytes => "Text".to_owned(),
        Kind::List(item) => format!("List of {}", sabline_type(item)),
        Kind::Option(_) | Kind::Record(..) | Kind::Variant(..) => format!("Host{}", mangled_name(ty)),
    }
}

/// A name that tells it from every other type.
fn mangled_name(ty: &Type) -> String {
    match &ty.kind {
        Kind::U32 => "Word".to_owned(),
        Kind::Bytes => "Bytes".to_owned(),
        Kind::List(item) => format!("ListOf{}", mangled_name(item)),
        Kind::Option(inner) => format!("Optional{}", mangled_name(inner)),
        Kind::Resource(name) | Kind::Enum(name, _) | Kind::Record(name, _) | Kind::Variant(name, _) => {
            name.clone()
        }
        Kind::Bool | Kind::S64 | Kind::F64 | Kind::String => sabline_type(ty),
    }
}

fn declaration(ty: &Type) -> Option<String> {
    let field = |part: &Member| format!("{}: {}", part.name, sabline_type(&part.ty));
    let record = |fields: Vec<String>| block(&format!("record {}", sabline_type(ty)), fields);
    let numbers = |cases: Vec<&String>| {
        let constant = |(number, case): (usize, &String)| {
            format!(
                "let HOST_{}_{} = {number}\n",
                mangled_name(ty).to_shouty_snake_case(),
                case.to_uppercase()
            )
        };
        cases.into_iter().enumerate().map(constant).collect::<String>()
    };
    Some(match &ty.kind {
        Kind::Enum(_, cases) => numbers(cases.iter().collect()),
        Kind::Record(_, fields) => record(fields.iter().map(field).collect()),
        Kind::Option(inner) => {
            record(vec!["is_some: Bool".to_owned(), format!("value: {}", sabline_type(inner))])
        }
        Kind::Variant(_, cases) => {
            let fields = ["case: Int".to_owned()].into_iter().chain(cases.iter().map(field));
            numbers(cases.iter().map(|case| &case.name).collect()) + "\n" + &record(fields.collect())
        }
        _ => return None,
    })
}

/// The expression that takes over a result at an address.
fn read(ty: &Type, at: &str) -> String {
    match ty.kind {
        Kind::Bool => format!("load8({at}, 0) != 0"),
        Kind::Enum(..) => format!("load8({at}, 0)"),
        Kind::U32 | Kind::Resource(_) => format!("load32({at}, 0)"),
        Kind::S64 => format!("load64({at}, 0)"),
        Kind::F64 => format!("peek(Float, {at}, 0)"),
        Kind::String | Kind::Bytes => format!("returned_text({at})"),
        _ => format!("returned_{}({at})", mangled_name(ty).to_snake_case()),
    }
}

/// The function that [`read`] calls, for a type that has parts.
fn reader(ty: &Type) -> Option<String> {
    let name = sabline_type(ty);
    let read_part =
        |part: &Member| format!("{}: {}", part.name, read(&part.ty, &format!("at + {}", part.offset)));
    let blank = format!("let blank: {name} = zero()");
    let body = match &ty.kind {
        Kind::List(item) => vec![
            "let start = load32(at, 0)".to_owned(),
            "let length = load32(at, 4)".to_owned(),
            format!("let kind: {} = zero()", sabline_type(item)),
            "let items = new_list(kind, length)".to_owned(),
            block(
                "for index in 0 to length",
                [format!(
                    "set_item(items, index, {})",
                    read(item, &format!("start + index * {}", item.size))
                )],
            ),
            format!("free_returned(start, length * {})", item.size),
            "return items".to_owned(),
        ],
        Kind::Record(_, fields) => {
            vec![format!("return {name}({})", fields.iter().map(read_part).collect::<Vec<_>>().join(", "))]
        }
        Kind::Option(inner) => {
            let some = format!(
                "return {name}(is_some: true, value: {})",
                read(inner, &format!("at + {}", inner.align))
            );
            vec![block("if load8(at, 0) != 0", [some]), blank, "return blank".to_owned()]
        }
        Kind::Variant(_, cases) => {
            let arm = |(tag, case): (usize, &Member)| {
                let field = |other: &Member| {
                    if other == case { read_part(case) } else { format!("{0}: blank.{0}", other.name) }
                };
                let fields: Vec<_> = cases.iter().map(field).collect();
                block(
                    &format!("if load8(at, 0) == {tag}"),
                    [format!("return {name}(case: {tag}, {})", fields.join(", "))],
                )
            };
            [blank]
                .into_iter()
                .chain(cases.iter().enumerate().map(arm))
                .chain(["return blank".to_owned()])
                .collect()
        }
        _ => return None,
    };
    Some(block(&format!("fn returned_{}(at: Int) -> {name}", mangled_name(ty).to_snake_case()), body))
}

/// The statements around a call that get its arguments ready, and that let go of them afterwards.
#[derive(Default)]
struct Lowering {
    before: Vec<String>,
    after: Vec<String>,
}

impl Lowering {
    /// The core values that stand for a variable, or for a field of one.
    fn flatten(&mut self, ty: &Type, value: &str) -> Vec<String> {
        match &ty.kind {
            Kind::Bool => vec![format!("select({value}, 1, 0)")],
            Kind::U32 | Kind::S64 | Kind::F64 | Kind::Resource(_) | Kind::Enum(..) => vec![value.to_owned()],
            Kind::String | Kind::Bytes => {
                self.after.push(format!("keep_alive({value})"));
                vec![format!("bytes_at({value})"), format!("count({value})")]
            }
            Kind::List(item) => {
                assert!(item.kind == Kind::String, "a list that is an argument holds strings");
                let strings = format!("{}_strings", value.replace('.', "_"));
                self.before.push(format!("let {strings} = lower_string_list({value})"));
                self.after.push(format!("free_string_list({value}, {strings})"));
                vec![strings, format!("count({value})")]
            }
            Kind::Option(inner) => [
                vec![format!("select({value}.is_some, 1, 0)")],
                self.flatten(inner, &format!("{value}.value")),
            ]
            .concat(),
            Kind::Record(_, fields) => fields
                .iter()
                .flat_map(|field| self.flatten(&field.ty, &format!("{value}.{}", field.name)))
                .collect(),
            Kind::Variant(_, cases) => {
                let mut payload = self.flatten(&cases[0].ty, &format!("{value}.{}", cases[0].name));
                for (tag, case) in cases.iter().enumerate().skip(1) {
                    for (slot, own) in
                        payload.iter_mut().zip(self.flatten(&case.ty, &format!("{value}.{}", case.name)))
                    {
                        *slot = format!("select({value}.case == {tag}, {own}, {slot})");
                    }
                }
                [vec![format!("{value}.case")], payload].concat()
            }
        }
    }
}

fn function(function: &Function) -> String {
    let Function { params, result, payload_offset, core, .. } = function;
    let mut lowering = Lowering::default();
    let mut args: Vec<_> = params.iter().flat_map(|(name, ty)| lowering.flatten(ty, name)).collect();
    args.extend(core.retptr.then(|| "RETURN_AREA".to_owned()));
    let binding = if core.results.is_empty() { "" } else { "let direct = " };
    let call = format!("{binding}host.{}({})", function.symbol(), args.join(", "));
    let mut body = [lowering.before, vec![call], lowering.after].concat();

    let payload = format!("RETURN_AREA + {}", payload_offset.unwrap_or(0));
    if payload_offset.is_some() {
        body.push(block("if load8(RETURN_AREA, 0) != 0", [format!("fail returned_text({payload})")]));
    }
    body.extend(result.iter().map(|ty| match ty.kind {
        _ if core.retptr => format!("return {}", read(ty, &payload)),
        Kind::Bool => "return direct != 0".to_owned(),
        _ => "return direct".to_owned(),
    }));

    let params: Vec<_> = params.iter().map(|(name, ty)| format!("{name}: {}", sabline_type(ty))).collect();
    let result = result.as_ref().map(|ty| format!(" -> {}", sabline_type(ty))).unwrap_or_default();
    let failure = if payload_offset.is_some() { " or fail" } else { "" };
    block(&format!("@inline\nfn host_{}({}){result}{failure}", function.symbol(), params.join(", ")), body)
}

fn block(head: &str, statements: impl IntoIterator<Item = String>) -> String {
    let indented =
        |statement: String| statement.lines().map(|line| format!("    {line}\n")).collect::<String>();
    format!("{head} {{\n{}}}\n", statements.into_iter().map(indented).collect::<String>())
}
