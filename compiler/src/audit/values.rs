//! Finds the texts and the secrets that an expression can evaluate to, by following them through
//! variables, parameters and results. It ignores the order of statements.
//!
//! Every value that can arise is among those found. Of a computed text only the start is known, so a
//! path that starts in a folder may still climb out of it.

use foldhash::{HashMap, HashSet};

use super::Reached;
use crate::attribute::ParamAttribute;
use crate::hir::{self, Call, Callee, Expr, ExprKind, FunctionId, LocalId, Sequence, StatementKind};
use crate::known::KnownItem;
use crate::program::Program;
use crate::source::Origin;
use crate::types::{RecordKind, Ty, Type};

/// One thing that a value can be. For a list, it holds for any item, unless it is a [`Possible::Item`].
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Possible {
    Text {
        start: String,
        is_whole: bool,
    },
    /// A secret made from this variable.
    Variable(String),
    SecretFile(String),
    /// What the item at this position of a list, or the field at this position of a record, can be. A set counts as
    /// a list, and a map as a list of pairs.
    Item(usize, Box<Possible>),
    /// It starts with the slot that is being worked out.
    Recursive,
    Anything,
}

/// More alternatives than this are as good as anything.
const MAX_ALTERNATIVES: usize = 32;
const MAX_DEPTH: usize = 200;
const ANY_POSITION: usize = usize::MAX;

/// A place that values flow into.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Slot {
    Local(FunctionId, LocalId),
    Result(FunctionId),
}

/// One value that is put in a slot.
#[derive(Clone, Copy)]
enum Definition<'a> {
    Value(&'a Expr),
    /// Any item of this list.
    Item(&'a Expr),
    /// One that is not followed, such as the counter of a `for` past its first value.
    Unknown,
}

pub struct Values<'a> {
    program: &'a Program,
    /// Everything that is ever put in each slot, with the function that it is written in.
    definitions: HashMap<Slot, Vec<(FunctionId, Definition<'a>)>>,
    resolved: HashMap<Slot, Vec<Possible>>,
    /// The slots being worked out, innermost last, and whether each has used the unfinished answer
    /// of an outer one.
    in_progress: Vec<(Slot, bool)>,
    depth: usize,
}

impl<'a> Values<'a> {
    pub fn new(program: &'a Program, reached: &'a Reached, roots: &[FunctionId]) -> Values<'a> {
        let mut definitions: HashMap<_, Vec<_>> = HashMap::default();
        let mut resolved = HashMap::default();
        for (&id, (body, _)) in reached {
            let mut flow = |slot, value| definitions.entry(slot).or_default().push((id, value));
            body.callable.for_each_statement(&mut |statement| match &statement.kind {
                StatementKind::Set(local, value)
                | StatementKind::Check { call: value, value: Some(local), .. } => {
                    flow(Slot::Local(id, *local), Definition::Value(value))
                }
                StatementKind::For(loop_) => {
                    let variable = Slot::Local(id, loop_.variable);
                    match &loop_.sequence {
                        Sequence::Range([from, _]) => {
                            flow(variable, Definition::Value(from));
                            flow(variable, Definition::Unknown);
                        }
                        Sequence::Items(list) => flow(variable, Definition::Item(list)),
                    }
                }
                _ => {}
            });
            body.callable.for_each_statement(&mut |statement| {
                if let StatementKind::Check { reason, .. } = statement.kind {
                    flow(Slot::Local(id, reason), Definition::Unknown);
                }
            });
            hir::for_each_statement(&body.callable.block, &mut |statement| {
                if let StatementKind::Return(Some(value)) = &statement.kind {
                    flow(Slot::Result(id), Definition::Value(value));
                }
            });
            let mut given_items = HashSet::default();
            body.callable.for_each_expr(&mut |expr| match &expr.kind {
                ExprKind::Call(Call { callee: Callee::Function(callee, _), args, .. }) => {
                    let params = reached.get(callee).map_or(&[][..], |(body, _)| &body.callable.params);
                    for (&param, arg) in params.iter().zip(args) {
                        flow(Slot::Local(*callee, param), Definition::Value(arg));
                    }
                    if let [list, Expr { kind: ExprKind::Lambda(lambda), .. }] = &args[..]
                        && program.signatures[*callee].known.is_some_and(KnownItem::applies_to_items)
                    {
                        given_items.insert(lambda.callable.params[0]);
                        flow(Slot::Local(id, lambda.callable.params[0]), Definition::Item(list));
                    }
                }
                ExprKind::Lambda(lambda) => {
                    for &param in lambda.callable.params.iter().filter(|param| !given_items.contains(param)) {
                        flow(Slot::Local(id, param), Definition::Unknown);
                    }
                }
                ExprKind::Bind(locals, values) => {
                    locals
                        .iter()
                        .zip(values)
                        .for_each(|(&local, value)| flow(Slot::Local(id, local), Definition::Value(value)));
                }
                _ => {}
            });
        }
        for (id, (body, _)) in roots.iter().filter_map(|root| reached.get_key_value(root)) {
            resolved.extend(
                body.callable.params.iter().map(|&param| (Slot::Local(*id, param), vec![Possible::Anything])),
            );
        }
        Values { program, definitions, resolved, in_progress: Vec::new(), depth: 0 }
    }

    pub fn of(&mut self, function: FunctionId, expr: &'a Expr) -> Vec<Possible> {
        self.depth += 1;
        let mut possible =
            if self.depth > MAX_DEPTH { vec![Possible::Anything] } else { self.evaluate(function, expr) };
        self.depth -= 1;
        possible.sort();
        possible.dedup();
        if possible.len() > MAX_ALTERNATIVES { vec![Possible::Anything] } else { possible }
    }

    fn of_definition(&mut self, function: FunctionId, definition: Definition<'a>) -> Vec<Possible> {
        match definition {
            Definition::Value(value) => self.of(function, value),
            Definition::Item(list) if self.program.types.carries_secret(list.ty) => self.of(function, list),
            Definition::Item(list) => self.item(function, list, None),
            Definition::Unknown => vec![Possible::Anything],
        }
    }

    fn evaluate(&mut self, function: FunctionId, expr: &'a Expr) -> Vec<Possible> {
        let is_secret = self.program.types.carries_secret(expr.ty);
        match &expr.kind {
            ExprKind::Text(text) => vec![Possible::Text { start: text.to_string(), is_whole: true }],
            ExprKind::Int(number) => vec![Possible::Text { start: number.to_string(), is_whole: true }],
            ExprKind::Local { local, .. } => self.in_slot(Slot::Local(function, *local)),
            ExprKind::Concat(parts) => self.joined(function, parts),
            ExprKind::Call(Call { callee: Callee::Function(callee, _), args, .. }) => {
                self.returned(function, *callee, args, is_secret)
            }
            ExprKind::List(items) if !is_secret => {
                let positioned =
                    |(at, item)| self.of(function, item).into_iter().map(move |possible| possible.at(at));
                items.iter().enumerate().flat_map(positioned).collect()
            }
            ExprKind::Map(parts) if !is_secret => {
                let paired = |(index, part)| {
                    self.of(function, part).into_iter().map(move |possible| possible.at(index % 2))
                };
                anywhere(parts.iter().enumerate().flat_map(paired).collect())
            }
            ExprKind::List(_) | ExprKind::Fallback(_) => {
                expr.operands().iter().flat_map(|operand| self.of(function, operand)).collect()
            }
            _ if is_secret => self.secrets_among(function, expr.operands()),
            ExprKind::Record(values, fields) => {
                let positioned =
                    |(&at, value)| self.of(function, value).into_iter().map(move |possible| possible.at(at));
                fields.iter().zip(values).flat_map(positioned).collect()
            }
            ExprKind::Field(record, index) if !self.program.types.carries_secret(record.ty) => {
                self.item(function, record, Some(*index))
            }
            ExprKind::Conditional(parts) => {
                parts[1..].iter().flat_map(|part| self.of(function, part)).collect()
            }
            ExprKind::Bind(locals, parts) => self.of(function, &parts[locals.len()]),
            _ => vec![Possible::Anything],
        }
    }

    fn secrets_among(&mut self, function: FunctionId, operands: &'a [Expr]) -> Vec<Possible> {
        let types = &self.program.types;
        let mut possible = Vec::new();
        for operand in operands {
            match &operand.kind {
                // The deferred right side of `and` or `or`.
                ExprKind::Lambda(lambda) => lambda.callable.for_each_expr(&mut |inner| {
                    if let Some(local) = inner.as_local()
                        && types.carries_secret(inner.ty)
                        && self.definitions.contains_key(&Slot::Local(function, local))
                    {
                        possible.extend(self.of(function, inner));
                    }
                }),
                _ if types.carries_secret(operand.ty) => possible.extend(self.of(function, operand)),
                _ => {}
            }
        }
        possible
    }

    fn in_slot(&mut self, slot: Slot) -> Vec<Possible> {
        if let Some(possible) = self.resolved.get(&slot) {
            return possible.clone();
        }
        // A value made from itself, as in `url = url + more`, starts as its other values do.
        if let Some(at) = self.in_progress.iter().position(|&(other, _)| other == slot) {
            self.in_progress[at + 1..].iter_mut().for_each(|(_, is_provisional)| *is_provisional = true);
            return vec![Possible::Recursive];
        }
        let Some(definitions) = self.definitions.get(&slot).cloned() else { return vec![Possible::Anything] };
        self.in_progress.push((slot, false));
        let mut possible: Vec<_> = definitions
            .into_iter()
            .flat_map(|(function, definition)| self.of_definition(function, definition))
            .collect();
        let is_provisional = self.in_progress.pop().is_some_and(|(_, is_provisional)| is_provisional);
        if possible.contains(&Possible::Recursive) {
            possible = possible
                .into_iter()
                .filter(|possible| is_provisional || *possible != Possible::Recursive)
                .map(Possible::extended)
                .collect();
        }
        // What used an unfinished answer is right only as a part of that answer.
        self.resolved.insert(slot, if is_provisional { vec![Possible::Anything] } else { possible.clone() });
        possible
    }

    fn joined(&mut self, function: FunctionId, parts: &'a [Expr]) -> Vec<Possible> {
        let mut texts = vec![Possible::Text { start: String::new(), is_whole: true }];
        for part in parts {
            if !texts.iter().any(|text| matches!(text, Possible::Text { is_whole: true, .. })) {
                break;
            }
            let is_scalar = matches!(part.ty, Ty::TEXT | Ty::INT);
            let endings = if is_scalar { self.of(function, part) } else { vec![Possible::Anything] };
            let endings = if texts.len() * endings.len() > MAX_ALTERNATIVES {
                vec![Possible::Anything]
            } else {
                endings
            };
            texts =
                texts.iter().flat_map(|text| endings.iter().map(|ending| text.followed_by(ending))).collect();
        }
        texts
    }

    fn returned(
        &mut self,
        function: FunctionId,
        callee: FunctionId,
        args: &'a [Expr],
        is_secret: bool,
    ) -> Vec<Possible> {
        let signature = &self.program.signatures[callee];
        if let Some(possible) =
            signature.known.filter(|_| !is_secret).and_then(|known| self.rearranged(function, known, args))
        {
            return possible;
        }
        if signature.origin != Origin::Prelude {
            return self.in_slot(Slot::Result(callee));
        }
        let mut named = |role, wrap: fn(String) -> Possible| {
            let names = self.of(function, &args[signature.parameter_for(role).filter(|_| is_secret)?]);
            Some(names.iter().map(|name| super::exact(name).map_or(Possible::Anything, wrap)).collect())
        };
        if let Some(secrets) = named(ParamAttribute::EnvVariable, Possible::Variable)
            .or_else(|| named(ParamAttribute::ReadsSecret, Possible::SecretFile))
        {
            return secrets;
        }
        let position =
            || if let ExprKind::Int(position) = args[1].kind { usize::try_from(position).ok() } else { None };
        let is_of_list = || matches!(self.program.types[args[0].ty], Type::List(_));
        match signature.known {
            _ if is_secret => self.secrets_among(function, args),
            Some(KnownItem::ItemAt | KnownItem::Get) if is_of_list() => {
                self.item(function, &args[0], position())
            }
            Some(KnownItem::GetOr) if is_of_list() => {
                [self.item(function, &args[0], position()), self.of(function, &args[2])].concat()
            }
            Some(KnownItem::Copy) => self.of(function, &args[0]),
            Some(KnownItem::Walk) => self
                .of(function, &args[0])
                .iter()
                .map(|root| root.followed_by(&Possible::Text { start: "/".to_owned(), is_whole: false }))
                .collect(),
            Some(KnownItem::Glob) => {
                let within = |pattern| {
                    super::glob_root(pattern).map_or(Possible::Anything, |root| Possible::Text {
                        start: root + "/",
                        is_whole: false,
                    })
                };
                self.of(function, &args[0]).iter().map(within).collect()
            }
            _ => vec![Possible::Anything],
        }
    }

    /// The result of a function that only moves the items of a container.
    fn rearranged(
        &mut self,
        function: FunctionId,
        known: KnownItem,
        args: &'a [Expr],
    ) -> Option<Vec<Possible>> {
        use KnownItem::*;
        let (container, types) = (args.first()?, &self.program.types);
        let is_map = matches!(types[container.ty], Type::Map(..));
        let is_list = matches!(types[container.ty], Type::List(_)) || types.is(container.ty, RecordKind::Set);
        if types.carries_secret(container.ty) {
            return None;
        }
        let items = |this: &mut Self| this.item(function, container, None);
        Some(match known {
            Iterated | KeepIf | Reverse | Skip | Sliced | Sort | SortBy | Take | ToSet | Unique
                if is_list =>
            {
                anywhere(items(self))
            }
            Concat if is_list => anywhere([items(self), self.item(function, &args[1], None)].concat()),
            Repeat if is_list => anywhere(items(self)),
            Opened => self.of(function, container),
            TakenItem => items(self),
            ReplaceItem | Restored | SetAt if is_list => {
                anywhere([items(self), self.of(function, &args[2])].concat())
            }
            Zip => {
                let side = |index| {
                    self.item(function, &args[index], None).into_iter().map(move |item| item.at(index))
                };
                anywhere((0..args.len()).flat_map(side).collect())
            }
            Enumerate => anywhere(
                items(self).into_iter().map(|item| item.at(1)).chain([Possible::Anything.at(0)]).collect(),
            ),
            Entries if is_map => anywhere(items(self)),
            Keys if is_map => anywhere(parts(items(self), Some(0))),
            Values if is_map => anywhere(parts(items(self), Some(1))),
            Get if is_map => parts(items(self), Some(1)),
            GetOr if is_map => [parts(items(self), Some(1)), self.of(function, &args[2])].concat(),
            _ => return None,
        })
    }

    fn item(&mut self, function: FunctionId, list: &'a Expr, wanted: Option<usize>) -> Vec<Possible> {
        parts(self.of(function, list), wanted)
    }
}

fn parts(wholes: Vec<Possible>, wanted: Option<usize>) -> Vec<Possible> {
    let part = |possible| match possible {
        Possible::Item(at, item) => {
            wanted.is_none_or(|wanted| [wanted, ANY_POSITION].contains(&at)).then_some(*item)
        }
        Possible::Recursive => Some(Possible::Anything),
        any => Some(any),
    };
    wholes.into_iter().filter_map(part).collect()
}

fn anywhere(items: Vec<Possible>) -> Vec<Possible> {
    items.into_iter().map(|item| item.at(ANY_POSITION)).collect()
}

impl Possible {
    fn at(self, position: usize) -> Possible {
        Possible::Item(
            position,
            Box::new(if self == Possible::Recursive { Possible::Anything } else { self }),
        )
    }

    fn followed_by(&self, ending: &Possible) -> Possible {
        match (self, ending) {
            (Possible::Text { start, is_whole: true }, Possible::Text { start: more, is_whole })
                if start.len() < 4096 =>
            {
                Possible::Text { start: format!("{start}{more}"), is_whole: *is_whole }
            }
            (Possible::Text { start, is_whole: true }, Possible::Recursive) if start.is_empty() => {
                Possible::Recursive
            }
            _ => self.clone().extended(),
        }
    }

    fn extended(self) -> Possible {
        match self {
            Possible::Text { start, .. } => Possible::Text { start, is_whole: false },
            Possible::Item(..) => Possible::Anything,
            other => other,
        }
    }
}
