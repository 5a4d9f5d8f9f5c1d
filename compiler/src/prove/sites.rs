//! Finds the places in a function where there is something to prove: contracts, calls, divisions,
//! indexes and loops.

use foldhash::HashMap;
use sabline_abi::Code;

use crate::audit::termination::Loop;
use crate::desugar::Desugared;
use crate::hir::{
    self, Call, Callee, Expr, ExprKind, FunctionId, Lambda, Operator, Statement, StatementKind,
};
use crate::known::KnownItem;
use crate::program::Program;
use crate::source::{Origin, Span};
use crate::types::{Ty, Type};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Site {
    Ensures(Span),
    Invariant(Span),
    /// The call, and one `requires` of its callee.
    Call(Span, Span),
    Divisor(Span),
    Index(Span),
    /// A loop's condition, and one of the comparisons in it. Any of them can show that the loop ends.
    Progress(Span, usize),
}

pub struct Obligation {
    pub site: Site,
    /// Not inside a function value that may be called with anything, and not about a secret.
    pub is_provable: bool,
}

impl Site {
    pub fn span(self) -> Span {
        match self {
            Site::Ensures(span) | Site::Invariant(span) | Site::Divisor(span) | Site::Index(span) => span,
            Site::Call(span, _) | Site::Progress(span, _) => span,
        }
    }

    /// The error for an input that fails there.
    pub fn code(self) -> Code {
        match self {
            Site::Ensures(_) => Code::EnsuresRefuted,
            Site::Invariant(_) => Code::InvariantRefuted,
            Site::Call(..) => Code::RequiresRefuted,
            Site::Divisor(_) => Code::DivisorRefuted,
            Site::Index(_) => Code::IndexRefuted,
            Site::Progress(..) => Code::EndUnshown,
        }
    }
}

/// The sites of a function, whose checked form is `callable`. With `loops`, they include the loops that
/// do not evidently end.
pub fn of(desugared: &Desugared, id: FunctionId, callable: &hir::Callable, loops: bool) -> Vec<Obligation> {
    let mut loop_conditions = HashMap::default();
    if loops && let Some(body) = desugared.body(id) {
        body.callable.for_each_statement(&mut |statement| {
            if let StatementKind::While(loop_) = &statement.kind {
                loop_conditions.insert(statement.span, &loop_.condition);
            }
        });
    }
    let mut finder = Finder { program: desugared.program, loop_conditions, found: Vec::new() };
    finder.callable(callable, true);
    finder.found
}

/// A function value that is written in the call, and is given the items of a list and nothing else.
pub fn applied_to_items<'c>(program: &Program, call: &'c Call) -> Option<&'c Lambda> {
    let (Callee::Function(id, _), [_, Expr { kind: ExprKind::Lambda(lambda), .. }]) =
        (&call.callee, &call.args[..])
    else {
        return None;
    };
    (program.signatures[*id].known?.applies_to_items() && call.impure_argument().is_none()).then_some(lambda)
}

struct Finder<'p> {
    program: &'p Program,
    /// The desugared condition of each loop whose end is asked about, by the span of its statement.
    loop_conditions: HashMap<Span, &'p Expr>,
    found: Vec<Obligation>,
}

impl Finder<'_> {
    fn add(&mut self, site: Site, is_provable: bool) {
        self.found.push(Obligation { site, is_provable });
    }

    fn function_value(&mut self, callable: &hir::Callable, is_own: bool) {
        callable
            .requires
            .iter()
            .for_each(|contract| self.add(Site::Call(contract.span, contract.span), false));
        self.callable(callable, is_own);
    }

    fn callable(&mut self, callable: &hir::Callable, is_own: bool) {
        for contract in &callable.ensures {
            self.add(Site::Ensures(contract.span), is_own && contract.ty == Ty::BOOL);
        }
        callable.requires.iter().chain(&callable.ensures).for_each(|contract| self.expr(contract, is_own));
        hir::for_each_statement(&callable.block, &mut |statement| {
            let operands = match &statement.kind {
                StatementKind::For(loop_) => loop_.sequence.operands(),
                _ => &[],
            };
            operands.iter().for_each(|operand| self.expr(operand, is_own));
            for contract in statement.invariants() {
                self.add(Site::Invariant(contract.span), is_own && contract.ty == Ty::BOOL);
            }
            self.termination(statement, is_own);
            statement.exprs().skip(operands.len()).for_each(|expr| self.expr(expr, is_own));
        });
    }

    /// One site for each comparison that could show a loop to end, and one for the sum of the first two.
    fn termination(&mut self, statement: &Statement, is_own: bool) {
        let Some(loop_) = Loop::of(self.program, statement) else { return };
        if let Some(&condition) = self.loop_conditions.get(&statement.span)
            && !loop_.terminates()
        {
            let ways = super::loops::comparisons(self.program, condition).len();
            for way in 0..ways.max(1) + usize::from(ways > 1) {
                self.add(Site::Progress(condition.span, way), is_own && ways > 0);
            }
        }
    }

    fn expr(&mut self, expr: &Expr, is_own: bool) {
        if let ExprKind::Call(call) = &expr.kind
            && let Some(lambda) = applied_to_items(self.program, call)
        {
            self.expr(&call.args[0], is_own);
            return self.function_value(&lambda.callable, is_own);
        }
        expr.operands().iter().for_each(|operand| self.expr(operand, is_own));
        match &expr.kind {
            ExprKind::Lambda(lambda) => self.function_value(&lambda.callable, false),
            ExprKind::Binary(Operator::Divide | Operator::Remainder, operands) => {
                self.divisor(&operands[1], expr.span, is_own)
            }
            &ExprKind::Function(id) => self.requirements(id, expr.span, false),
            ExprKind::Call(Call { callee: Callee::Function(id, _), args, .. }) => {
                match self.program.signatures[*id].known {
                    Some(KnownItem::PercentOf) => self.divisor(&args[2], expr.span, is_own),
                    Some(
                        KnownItem::Get
                        | KnownItem::ExistingItem
                        | KnownItem::TakenItem
                        | KnownItem::ReplaceItem,
                    ) => match self.program.types[args[0].ty] {
                        Type::List(_) => self.add(Site::Index(expr.span), is_own),
                        Type::Text => self.add(Site::Index(expr.span), false),
                        _ => {}
                    },
                    Some(KnownItem::Sliced)
                        if !args[1..].iter().all(|bound| self.is_plainly_a_bound(bound)) =>
                    {
                        let is_modelled =
                            matches!(self.program.types[args[0].ty], Type::List(_) | Type::Text);
                        self.add(Site::Index(expr.span), is_own && is_modelled)
                    }
                    Some(KnownItem::CodeAt | KnownItem::RequireLength) => {
                        self.add(Site::Index(expr.span), is_own)
                    }
                    _ => self.requirements(*id, expr.span, is_own),
                }
            }
            _ => {}
        }
    }

    fn is_plainly_a_bound(&self, bound: &Expr) -> bool {
        matches!(bound.kind, ExprKind::Int(0..))
            || matches!(self.program.known_call(bound), Some((KnownItem::BoundFromEnd, _)))
    }

    fn divisor(&mut self, divisor: &Expr, span: Span, is_own: bool) {
        let is_plainly_not_zero = match divisor.kind {
            ExprKind::Int(number) => number != 0,
            ExprKind::Float(number) => number != 0.0,
            _ => false,
        };
        if !is_plainly_not_zero {
            self.add(Site::Divisor(span), is_own);
        }
    }

    fn requirements(&mut self, callee: FunctionId, span: Span, is_own: bool) {
        if self.program.signatures[callee].origin == Origin::Prelude {
            return;
        }
        for contract in self.program.body(callee).iter().flat_map(|body| &body.callable.requires) {
            self.add(Site::Call(span, contract.span), is_own && contract.ty == Ty::BOOL);
        }
    }
}
