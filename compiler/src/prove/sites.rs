//! The places in a function at which there is something to prove.

use sabline_abi::Code;

use crate::audit::loops;
use crate::hir::{self, Call, Callee, Expr, ExprKind, FunctionId, Lambda, Operator, StatementKind};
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

pub struct Found {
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

/// With `loops`, also those whose end is not evident.
pub fn of(program: &mut Program, code: &hir::Code, loops: bool) -> Vec<Found> {
    let mut finder = Finder { program, loops, found: Vec::new() };
    finder.code(code, true);
    finder.found
}

/// A function value that is written in the call, and is given the items of a list and nothing else.
pub fn applied_to_items<'c>(program: &Program, call: &'c Call) -> Option<&'c Lambda> {
    let (Callee::Function(id, _), [_, Expr { kind: ExprKind::Lambda(lambda), .. }]) =
        (&call.callee, &call.args[..])
    else {
        return None;
    };
    let names = ["all_of", "any_of", "map_to", "apply_to_each", "keep_if", "count_where", "sort_by"];
    (program.signatures[*id].origin != Origin::User && names.contains(&program.name_of(*id)))
        .then_some(lambda)
}

struct Finder<'p> {
    program: &'p mut Program,
    loops: bool,
    found: Vec<Found>,
}

impl Finder<'_> {
    fn add(&mut self, site: Site, is_provable: bool) {
        // A `for` can hold two copies of its operand.
        if self.found.iter().rev().take(64).all(|found| found.site != site) {
            self.found.push(Found { site, is_provable });
        }
    }

    fn function_value(&mut self, code: &hir::Code, is_own: bool) {
        code.requires.iter().for_each(|contract| self.add(Site::Call(contract.span, contract.span), false));
        self.code(code, is_own);
    }

    fn code(&mut self, code: &hir::Code, is_own: bool) {
        for contract in &code.ensures {
            self.add(Site::Ensures(contract.span), is_own && contract.ty == Ty::BOOL);
        }
        code.requires.iter().chain(&code.ensures).for_each(|contract| self.expr(contract, is_own));
        hir::for_each_statement(&code.block, &mut |statement| {
            if let StatementKind::Loop(loop_) = &statement.kind {
                for contract in &loop_.invariants {
                    self.add(Site::Invariant(contract.span), is_own && contract.ty == Ty::BOOL);
                }
                if self.loops && !loops::evidently_ends(self.program, loop_) {
                    let ways = super::loops::comparisons(self.program, &loop_.condition).len();
                    (0..ways.max(1) + usize::from(ways > 1)).for_each(|way| {
                        self.add(Site::Progress(loop_.condition.span, way), is_own && ways > 0)
                    });
                }
            }
            statement.exprs().for_each(|expr| self.expr(expr, is_own));
        });
    }

    fn expr(&mut self, expr: &Expr, is_own: bool) {
        if let ExprKind::Call(call) = &expr.kind
            && let Some(lambda) = applied_to_items(self.program, call)
        {
            self.expr(&call.args[0], is_own);
            return self.function_value(&lambda.code, is_own);
        }
        expr.operands().iter().for_each(|operand| self.expr(operand, is_own));
        match &expr.kind {
            ExprKind::Lambda(lambda) => self.function_value(&lambda.code, false),
            ExprKind::Binary(Operator::Divide | Operator::Remainder, operands) => {
                self.divisor(&operands[1], expr.span, is_own)
            }
            &ExprKind::Function(id) => self.requirements(id, expr.span, false),
            ExprKind::Call(Call { callee: Callee::Function(id, _), args, .. }) => {
                let is = |name| self.program.prelude(name).contains(id);
                if is("percent_of") {
                    self.divisor(&args[2], expr.span, is_own);
                } else if is("code_at")
                    || is("get") && matches!(self.program.types[args[0].ty], Type::List(_))
                {
                    self.add(Site::Index(expr.span), is_own);
                } else {
                    self.requirements(*id, expr.span, is_own);
                }
            }
            _ => {}
        }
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
        for contract in self.program.body(callee).iter().flat_map(|body| &body.code.requires) {
            self.add(Site::Call(span, contract.span), is_own && contract.ty == Ty::BOOL);
        }
    }
}
