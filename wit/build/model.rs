//! Reads the `.wit` files into the few shapes that the generators know, laid out by the canonical ABI.

use std::error::Error;

use heck::{ToSnakeCase, ToUpperCamelCase};
use wit_parser::abi::{AbiVariant, WasmSignature};
use wit_parser::{self as wit, Handle, Int, Resolve, SizeAlign, TypeDefKind};

pub struct Contract {
    /// In alphabetical order.
    pub effects: Vec<Effect>,
    pub functions: Vec<Function>,
}

pub struct Effect {
    pub name: String,
    pub description: String,
    pub has_scopes: bool,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Package {
    Effects,
    Pure,
    Wasi,
}

pub struct Function {
    pub package: Package,
    pub interface: String,
    /// The two names under which a module imports it.
    pub module: String,
    pub name: String,
    /// In snake case, and without the resource that it belongs to.
    pub identifier: String,
    pub grant: String,
    pub params: Vec<(String, Type)>,
    /// Without the `result<…, string>` of one that can fail.
    pub result: Option<Type>,
    /// Set if it can fail: where the value or the reason follows the tag.
    pub payload_offset: Option<usize>,
    pub core: WasmSignature,
    /// Whether only older artifacts import it.
    pub is_retired: bool,
}

#[derive(Clone, PartialEq)]
pub struct Type {
    pub kind: Kind,
    pub size: usize,
    pub align: usize,
    /// How many core values it is as a parameter.
    pub flat: usize,
}

#[derive(Clone, PartialEq)]
pub enum Kind {
    Bool,
    U32,
    S64,
    F64,
    String,
    Bytes,
    List(Box<Type>),
    Option(Box<Type>),
    Resource(String),
    Enum(String, Vec<String>),
    Record(String, Vec<Member>),
    Variant(String, Vec<Member>),
}

/// A record's field, or a variant's case.
#[derive(Clone, PartialEq)]
pub struct Member {
    pub name: String,
    pub ty: Type,
    pub offset: usize,
}

impl Contract {
    pub fn read(files: &[&str]) -> Result<Contract, Box<dyn Error>> {
        let mut resolve = Resolve::new();
        for file in files {
            println!("cargo::rerun-if-changed={file}");
            resolve.push_file(file)?;
        }
        let mut sizes = SizeAlign::default();
        sizes.fill(&resolve);
        let reader = Reader { resolve: &resolve, sizes };

        let (mut effects, mut functions) = (Vec::new(), Vec::new());
        for (_, package) in resolve.packages.iter() {
            for (name, &id) in &package.interfaces {
                let interface = &resolve.interfaces[id];
                if let Some(description) = annotation(&interface.docs, "@reaches") {
                    let has_scopes = annotation(&interface.docs, "@scoped").is_some();
                    effects.push(Effect {
                        name: name.clone(),
                        description: description.to_owned(),
                        has_scopes,
                    });
                }
                let written = interface.functions.values().cloned();
                for function in written.chain(reader.destructors(interface)) {
                    functions.push(reader.function(package, name, &function));
                }
            }
        }
        effects.sort_by(|a, b| a.name.cmp(&b.name));
        Ok(Contract { effects, functions })
    }

    /// The types that are passed to the host, at any depth, each once.
    pub fn param_types(&self) -> Vec<&Type> {
        with_parts(self.functions.iter().flat_map(|function| &function.params).map(|(_, ty)| ty))
    }

    /// The types that the host returns, at any depth, each once.
    pub fn result_types(&self) -> Vec<&Type> {
        with_parts(self.functions.iter().filter_map(|function| function.result.as_ref()))
    }

    pub fn all_types(&self) -> Vec<&Type> {
        with_parts(self.param_types().into_iter().chain(self.result_types()))
    }
}

/// The rest of the comment's line that starts with `tag`.
fn annotation<'a>(docs: &'a wit::Docs, tag: &str) -> Option<&'a str> {
    docs.contents.as_deref()?.lines().find_map(|line| Some(line.trim().strip_prefix(tag)?.trim()))
}

fn with_parts<'a>(types: impl Iterator<Item = &'a Type>) -> Vec<&'a Type> {
    let mut found = Vec::new();
    let mut unvisited: Vec<_> = types.collect();
    while let Some(ty) = unvisited.pop() {
        if !found.contains(&ty) {
            found.push(ty);
            unvisited.extend(ty.parts());
        }
    }
    found
}

impl Function {
    pub fn symbol(&self) -> String {
        format!("{}_{}", self.interface, self.identifier)
    }
}

impl Type {
    pub fn parts(&self) -> Vec<&Type> {
        match &self.kind {
            Kind::List(inner) | Kind::Option(inner) => vec![inner],
            Kind::Record(_, parts) | Kind::Variant(_, parts) => parts.iter().map(|part| &part.ty).collect(),
            _ => Vec::new(),
        }
    }
}

struct Reader<'a> {
    resolve: &'a Resolve,
    sizes: SizeAlign,
}

impl Reader<'_> {
    /// The `[resource-drop]` of each resource that has a constructor. Any other lasts until the run ends.
    fn destructors(&self, interface: &wit::Interface) -> Vec<wit::Function> {
        let constructors = interface.functions.values().filter_map(|function| match function.kind {
            wit::FunctionKind::Static(resource) => Some((function, resource)),
            _ => None,
        });
        let destructor = |(constructor, resource): (&wit::Function, wit::TypeId)| {
            let is_own_handle = |ty: &wit::TypeDef| ty.kind == TypeDefKind::Handle(Handle::Own(resource));
            let (handle, _) = self.resolve.types.iter().find(|(_, ty)| is_own_handle(ty))?;
            let param =
                wit::Param { name: "self".to_owned(), ty: wit::Type::Id(handle), span: constructor.span };
            let name = format!("[resource-drop]{}", self.resolve.types[resource].name.as_ref()?);
            Some(wit::Function { name, params: vec![param], result: None, ..constructor.clone() })
        };
        constructors.filter_map(destructor).collect()
    }

    fn function(&self, package: &wit::Package, interface: &str, function: &wit::Function) -> Function {
        let (kind, module, name) = match (package.name.namespace.as_str(), package.name.name.as_str()) {
            ("wasi", _) => {
                (Package::Wasi, "wasi_snapshot_preview1".to_owned(), function.name.to_snake_case())
            }
            (_, "pure") => (Package::Pure, format!("{}/{interface}", package.name), function.name.clone()),
            _ => (Package::Effects, format!("{}/{interface}", package.name), function.name.clone()),
        };
        let identifier = match name.rsplit_once('.') {
            Some((_, method)) => method,
            None if name.starts_with("[resource-drop]") => "drop",
            None => &name,
        };
        let (mut result, mut payload_offset) = (function.result, None);
        if let Some(ty @ wit::Type::Id(id)) = result
            && let TypeDefKind::Result(cases) = &self.resolve.types[id].kind
        {
            assert_eq!(cases.err, Some(wit::Type::String), "a failure's reason is a string");
            (result, payload_offset) = (cases.ok, Some(self.sizes.align(&ty).align_wasm32()));
        }
        let core = self.resolve.wasm_signature(AbiVariant::GuestImport, function);
        assert!(!core.indirect_params, "{name} has too many parameters");
        let param = |param: &wit::Param| {
            let name = if param.name == "self" { "handle".to_owned() } else { param.name.to_snake_case() };
            (name, self.ty(param.ty))
        };
        Function {
            package: kind,
            interface: interface.to_owned(),
            identifier: identifier.replace('-', "_"),
            grant: annotation(&function.docs, "@grant").unwrap_or(interface).to_owned(),
            params: function.params.iter().map(param).collect(),
            result: result.map(|ty| self.ty(ty)),
            module,
            name,
            payload_offset,
            core,
            is_retired: false,
        }
    }

    fn ty(&self, ty: wit::Type) -> Type {
        let kind = self.kind(ty);
        let flat = match &kind {
            Kind::String | Kind::Bytes | Kind::List(_) => 2,
            Kind::Option(inner) => 1 + inner.flat,
            Kind::Record(_, fields) => fields.iter().map(|field| field.ty.flat).sum(),
            Kind::Variant(_, cases) => 1 + cases.iter().map(|case| case.ty.flat).max().unwrap_or(0),
            _ => 1,
        };
        Type {
            kind,
            size: self.sizes.size(&ty).size_wasm32(),
            align: self.sizes.align(&ty).align_wasm32(),
            flat,
        }
    }

    fn kind(&self, ty: wit::Type) -> Kind {
        let definition = match ty {
            wit::Type::Bool => return Kind::Bool,
            wit::Type::U32 => return Kind::U32,
            wit::Type::S64 => return Kind::S64,
            wit::Type::F64 => return Kind::F64,
            wit::Type::String => return Kind::String,
            wit::Type::Id(id) => &self.resolve.types[id],
            other => panic!("imports cannot carry {other:?}"),
        };
        let name = definition.name.as_deref().unwrap_or_default().to_upper_camel_case();
        let part = |name: &str, ty, offset| Member { name: name.to_snake_case(), ty: self.ty(ty), offset };
        match &definition.kind {
            &TypeDefKind::Type(alias) => self.kind(alias),
            TypeDefKind::List(wit::Type::U8) => Kind::Bytes,
            &TypeDefKind::List(item) => Kind::List(Box::new(self.ty(item))),
            &TypeDefKind::Option(inner) => Kind::Option(Box::new(self.ty(inner))),
            &TypeDefKind::Handle(Handle::Own(id) | Handle::Borrow(id)) => self.kind(wit::Type::Id(id)),
            TypeDefKind::Resource => Kind::Resource(name),
            TypeDefKind::Enum(cases) => {
                Kind::Enum(name, cases.cases.iter().map(|case| case.name.to_snake_case()).collect())
            }
            TypeDefKind::Record(record) => {
                let offsets = self.sizes.field_offsets(record.fields.iter().map(|field| &field.ty));
                let fields = record.fields.iter().zip(offsets);
                Kind::Record(
                    name,
                    fields.map(|(field, (at, _))| part(&field.name, field.ty, at.size_wasm32())).collect(),
                )
            }
            TypeDefKind::Variant(variant) => {
                let payloads = variant.cases.iter().map(|case| case.ty.as_ref());
                let offset = self.sizes.payload_offset(Int::U8, payloads).size_wasm32();
                let case =
                    |case: &wit::Case| part(&case.name, case.ty.expect("each case has a payload"), offset);
                Kind::Variant(name, variant.cases.iter().map(case).collect())
            }
            other => panic!("imports cannot carry {other:?}"),
        }
    }
}
