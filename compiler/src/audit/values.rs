//! Follows literal text and secrets through variables, parameters and results, whatever the path.
//!
//! Every value that can arise is among those found, but the start of a text says nothing of its end:
//! a path that starts in a folder may climb out of it.

use foldhash::HashMap;

use super::Reached;
use crate::attribute::Role;
use crate::hir::{self, Call, Callee, Expr, ExprKind, FunctionId, LocalId, Sequence, StatementKind};
use crate::known::KnownItem;
use crate::program::Program;
use crate::source::Origin;
use crate::types::{Ty, Type};

/// One thing that a value can be. Of a list, it is what any item can be, unless it is an [`Known::Item`].
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Known {
    Text {
        start: String,
        is_whole: bool,
    },
    /// A secret made from this variable.
    Variable(String),
    SecretFile(String),
    /// What the item at this position of a list can be.
    Item(usize, Box<Known>),
    /// It starts with the holder that is being worked out.
    Itself,
    Anything,
}

/// More alternatives than this are as good as anything.
const MOST: usize = 32;
const DEEPEST: usize = 200;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Holder {
    Local(FunctionId, LocalId),
    Result(FunctionId),
}

/// One value that is put in a holder.
#[derive(Clone, Copy)]
enum Inflow<'a> {
    Value(&'a Expr),
    /// Any item of this list.
    Item(&'a Expr),
    /// The counter of a `for`, past its first value.
    Count,
}

pub struct Values<'a> {
    program: &'a Program,
    /// Everything that is ever put in each holder, with the function that it is written in.
    inflows: HashMap<Holder, Vec<(FunctionId, Inflow<'a>)>>,
    settled: HashMap<Holder, Vec<Known>>,
    /// The holders being worked out, innermost last, and whether each has leaned on an outer one.
    open: Vec<(Holder, bool)>,
    depth: usize,
}

impl<'a> Values<'a> {
    pub fn new(program: &'a Program, reached: &'a Reached, roots: &[FunctionId]) -> Values<'a> {
        let mut inflows: HashMap<_, Vec<_>> = HashMap::default();
        let mut settled = HashMap::default();
        for (&id, (body, _)) in reached {
            let mut flow = |holder, value| inflows.entry(holder).or_default().push((id, value));
            hir::for_each_statement(&body.callable.block, &mut |statement| match &statement.kind {
                StatementKind::Set(local, value)
                | StatementKind::Check { call: value, value: Some(local), .. } => {
                    flow(Holder::Local(id, *local), Inflow::Value(value))
                }
                StatementKind::For(loop_) => {
                    let variable = Holder::Local(id, loop_.variable);
                    match &loop_.sequence {
                        Sequence::Range([from, _]) => {
                            flow(variable, Inflow::Value(from));
                            flow(variable, Inflow::Count);
                        }
                        Sequence::Items(list) => flow(variable, Inflow::Item(list)),
                    }
                }
                StatementKind::Return(Some(value)) => flow(Holder::Result(id), Inflow::Value(value)),
                _ => {}
            });
            hir::for_each_statement(&body.callable.block, &mut |statement| {
                if let StatementKind::Check { reason, .. } = statement.kind {
                    settled.insert(Holder::Local(id, reason), vec![Known::Anything]);
                }
            });
            body.callable.for_each_expr(&mut |expr| {
                if let ExprKind::Call(Call { callee: Callee::Function(callee, _), args, .. }) = &expr.kind
                    && let Some((callee_body, _)) = reached.get(callee)
                {
                    for (&param, arg) in callee_body.callable.params.iter().zip(args) {
                        flow(Holder::Local(*callee, param), Inflow::Value(arg));
                    }
                }
            });
        }
        for (id, (body, _)) in roots.iter().filter_map(|root| reached.get_key_value(root)) {
            settled.extend(
                body.callable.params.iter().map(|&param| (Holder::Local(*id, param), vec![Known::Anything])),
            );
        }
        Values { program, inflows, settled, open: Vec::new(), depth: 0 }
    }

    pub fn of(&mut self, function: FunctionId, expr: &'a Expr) -> Vec<Known> {
        self.depth += 1;
        let mut known =
            if self.depth > DEEPEST { vec![Known::Anything] } else { self.evaluate(function, expr) };
        self.depth -= 1;
        known.sort();
        known.dedup();
        if known.len() > MOST { vec![Known::Anything] } else { known }
    }

    fn of_inflow(&mut self, function: FunctionId, inflow: Inflow<'a>) -> Vec<Known> {
        match inflow {
            Inflow::Value(value) => self.of(function, value),
            Inflow::Item(list) if self.program.types.carries_secret(list.ty) => self.of(function, list),
            Inflow::Item(list) => self.item(function, list, None),
            Inflow::Count => vec![Known::Anything],
        }
    }

    fn evaluate(&mut self, function: FunctionId, expr: &'a Expr) -> Vec<Known> {
        let is_secret = self.program.types.carries_secret(expr.ty);
        match &expr.kind {
            ExprKind::Text(text) => vec![Known::Text { start: text.to_string(), is_whole: true }],
            ExprKind::Int(number) => vec![Known::Text { start: number.to_string(), is_whole: true }],
            ExprKind::Local { local, .. } => self.held_by(Holder::Local(function, *local)),
            ExprKind::Join(parts) => self.joined(function, parts),
            ExprKind::Call(Call { callee: Callee::Function(callee, _), args, .. }) => {
                self.returned(function, *callee, args, is_secret)
            }
            ExprKind::List(items) if !is_secret => {
                let positioned =
                    |(at, item)| self.of(function, item).into_iter().map(move |known| known.at(at));
                items.iter().enumerate().flat_map(positioned).collect()
            }
            ExprKind::List(_) | ExprKind::Fallback(_) => {
                expr.operands().iter().flat_map(|operand| self.of(function, operand)).collect()
            }
            _ if is_secret => self.secrets_among(function, expr.operands()),
            _ => vec![Known::Anything],
        }
    }

    fn secrets_among(&mut self, function: FunctionId, operands: &'a [Expr]) -> Vec<Known> {
        let types = &self.program.types;
        let mut known = Vec::new();
        for operand in operands {
            match &operand.kind {
                // The deferred right side of `and` or `or`.
                ExprKind::Lambda(lambda) => lambda.callable.for_each_expr(&mut |inner| {
                    if let Some(local) = inner.as_local()
                        && types.carries_secret(inner.ty)
                        && self.inflows.contains_key(&Holder::Local(function, local))
                    {
                        known.extend(self.of(function, inner));
                    }
                }),
                _ if types.carries_secret(operand.ty) => known.extend(self.of(function, operand)),
                _ => {}
            }
        }
        known
    }

    fn held_by(&mut self, holder: Holder) -> Vec<Known> {
        if let Some(known) = self.settled.get(&holder) {
            return known.clone();
        }
        // A value made from itself, as in `url = url + more`, starts as its other values do.
        if let Some(at) = self.open.iter().position(|&(open, _)| open == holder) {
            self.open[at + 1..].iter_mut().for_each(|(_, has_leaned)| *has_leaned = true);
            return vec![Known::Itself];
        }
        let Some(inflows) = self.inflows.get(&holder).cloned() else { return vec![Known::Anything] };
        self.open.push((holder, false));
        let mut known: Vec<_> =
            inflows.into_iter().flat_map(|(function, inflow)| self.of_inflow(function, inflow)).collect();
        let has_leaned = self.open.pop().is_some_and(|(_, has_leaned)| has_leaned);
        if known.contains(&Known::Itself) {
            known = known
                .into_iter()
                .filter(|known| has_leaned || *known != Known::Itself)
                .map(Known::extended)
                .collect();
        }
        // What leaned on an unfinished answer is right only as a part of that answer.
        self.settled.insert(holder, if has_leaned { vec![Known::Anything] } else { known.clone() });
        known
    }

    fn joined(&mut self, function: FunctionId, parts: &'a [Expr]) -> Vec<Known> {
        let mut texts = vec![Known::Text { start: String::new(), is_whole: true }];
        for part in parts {
            if !texts.iter().any(|text| matches!(text, Known::Text { is_whole: true, .. })) {
                break;
            }
            let is_scalar = matches!(part.ty, Ty::TEXT | Ty::INT);
            let endings = if is_scalar { self.of(function, part) } else { vec![Known::Anything] };
            let endings = if texts.len() * endings.len() > MOST { vec![Known::Anything] } else { endings };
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
    ) -> Vec<Known> {
        let signature = &self.program.signatures[callee];
        if signature.origin != Origin::Prelude {
            return self.held_by(Holder::Result(callee));
        }
        let mut named = |role, wrap: fn(String) -> Known| {
            let names = self.of(function, &args[signature.parameter_for(role).filter(|_| is_secret)?]);
            Some(names.iter().map(|name| super::exact(name).map_or(Known::Anything, wrap)).collect())
        };
        if let Some(secrets) =
            named(Role::Variable, Known::Variable).or_else(|| named(Role::ReadsSecret, Known::SecretFile))
        {
            return secrets;
        }
        let is_of_list = || matches!(self.program.types[args[0].ty], Type::List(_));
        match signature.known {
            _ if is_secret => self.secrets_among(function, args),
            Some(KnownItem::ItemAt | KnownItem::Get) if is_of_list() => {
                self.item(function, &args[0], Some(&args[1]))
            }
            Some(KnownItem::GetOr) if is_of_list() => {
                [self.item(function, &args[0], Some(&args[1])), self.of(function, &args[2])].concat()
            }
            Some(KnownItem::Walk) => self
                .of(function, &args[0])
                .iter()
                .map(|root| root.followed_by(&Known::Text { start: "/".to_owned(), is_whole: false }))
                .collect(),
            Some(KnownItem::Glob) => {
                let within = |pattern| {
                    super::glob_root(pattern)
                        .map_or(Known::Anything, |root| Known::Text { start: root + "/", is_whole: false })
                };
                self.of(function, &args[0]).iter().map(within).collect()
            }
            _ => vec![Known::Anything],
        }
    }

    fn item(&mut self, function: FunctionId, list: &'a Expr, position: Option<&Expr>) -> Vec<Known> {
        let wanted = match position {
            Some(&Expr { kind: ExprKind::Int(position), .. }) => usize::try_from(position).ok(),
            _ => None,
        };
        let item = |known| match known {
            Known::Item(at, item) => wanted.is_none_or(|wanted| wanted == at).then_some(*item),
            Known::Itself => Some(Known::Anything),
            any => Some(any),
        };
        self.of(function, list).into_iter().filter_map(item).collect()
    }
}

impl Known {
    fn at(self, position: usize) -> Known {
        Known::Item(position, Box::new(if self == Known::Itself { Known::Anything } else { self }))
    }

    fn followed_by(&self, ending: &Known) -> Known {
        match (self, ending) {
            (Known::Text { start, is_whole: true }, Known::Text { start: more, is_whole })
                if start.len() < 4096 =>
            {
                Known::Text { start: format!("{start}{more}"), is_whole: *is_whole }
            }
            (Known::Text { start, is_whole: true }, Known::Itself) if start.is_empty() => Known::Itself,
            _ => self.clone().extended(),
        }
    }

    fn extended(self) -> Known {
        match self {
            Known::Text { start, .. } => Known::Text { start, is_whole: false },
            Known::Item(..) => Known::Anything,
            other => other,
        }
    }
}
