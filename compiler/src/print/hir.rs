//! Prints desugared bodies, in a syntax close to the source's. A temporary is `t` and its number.

use super::{Lines, commas};
use crate::arena::Id;
use crate::desugar::Desugared;
use crate::hir::{Block, Body, Callable, Callee, Expr, ExprKind, LocalId, OnFailure, StatementKind};
use crate::program::Program;

pub fn desugared(program: &Program) -> String {
    let (desugared, mut lines) = (Desugared::new(program), Lines::default());
    for id in program.user_functions() {
        if let Some(body) = desugared.body(id) {
            Printer { program, body }.callable(&mut lines, program.name_of(id), &body.callable);
        }
    }
    lines.text
}

struct Printer<'a> {
    program: &'a Program,
    body: &'a Body,
}

impl Printer<'_> {
    fn callable(&self, lines: &mut Lines, name: &str, callable: &Callable) {
        lines.open(format!("fn {name}({})", commas(callable.params.iter().map(|&param| self.local(param)))));
        for (keyword, contracts) in [("requires", &callable.requires), ("ensures", &callable.ensures)] {
            for contract in contracts {
                lines.add(format!("{keyword} {}", self.expr(contract, lines.depth)));
            }
        }
        self.statements(lines, &callable.block);
        lines.close();
    }

    fn block(&self, lines: &mut Lines, head: String, block: &Block) {
        lines.open(head);
        self.statements(lines, block);
        lines.close();
    }

    fn statements(&self, lines: &mut Lines, block: &Block) {
        let depth = lines.depth;
        let expr = |expr| self.expr(expr, depth);
        for statement in block {
            match &statement.kind {
                StatementKind::Set(local, value) => {
                    lines.add(format!("{} = {}", self.local(*local), expr(value)))
                }
                StatementKind::Discard(value) => lines.add(expr(value)),
                StatementKind::Return(None) => lines.add("return"),
                StatementKind::Return(Some(value)) => lines.add(format!("return {}", expr(value))),
                StatementKind::Fail(reason) => lines.add(format!("fail {}", expr(reason))),
                StatementKind::Break => lines.add("break"),
                StatementKind::Continue => lines.add("continue"),
                StatementKind::If { arms, otherwise } => {
                    for (index, (condition, block)) in arms.iter().enumerate() {
                        let keyword = if index == 0 { "if" } else { "else if" };
                        self.block(lines, format!("{keyword} {}", expr(condition)), block);
                    }
                    if !otherwise.is_empty() {
                        self.block(lines, "else".to_owned(), otherwise);
                    }
                }
                StatementKind::While(loop_) => {
                    let invariants: String =
                        loop_.invariants.iter().map(|it| format!(" invariant {}", expr(it))).collect();
                    self.block(lines, format!("while {}{invariants}", expr(&loop_.condition)), &loop_.body);
                    if !loop_.step.is_empty() {
                        self.block(lines, "step".to_owned(), &loop_.step);
                    }
                }
                StatementKind::For(_) => unreachable!("the body is desugared"),
                StatementKind::Check { setup, call, value, on_ok, reason, on_fail, .. } => {
                    if !setup.is_empty() {
                        self.block(lines, "attempt".to_owned(), setup);
                    }
                    let value = value.map_or("_".to_owned(), |value| self.local(value));
                    self.block(lines, format!("check {} ok {value}", expr(call)), on_ok);
                    self.block(lines, format!("fail {}", self.local(*reason)), on_fail);
                }
            }
        }
    }

    /// `depth` is the indentation of the statement, for the lines of a function value.
    fn expr(&self, expr: &Expr, depth: usize) -> String {
        let operands: Vec<_> = expr.operands().iter().map(|operand| self.expr(operand, depth)).collect();
        let all = operands.join(", ");
        match &expr.kind {
            ExprKind::Int(value) => value.to_string(),
            ExprKind::Float(value) => format!("{value:?}"),
            ExprKind::Bool(value) => value.to_string(),
            ExprKind::Text(text) => format!("{text:?}"),
            ExprKind::Zero => self.program.type_name(expr.ty),
            ExprKind::Local { local, .. } => self.local(*local),
            ExprKind::Function(id) => self.program.name_of(*id).to_owned(),
            ExprKind::List(_) => format!("[{all}]"),
            ExprKind::Map(_) => format!("{{{}}}", commas(operands.chunks(2).map(|entry| entry.join(": ")))),
            ExprKind::Record(_, order) => {
                let fields = order.iter().zip(&operands).map(|(index, value)| format!("{index}: {value}"));
                format!("{}({})", self.program.type_name(expr.ty), commas(fields))
            }
            ExprKind::Field(_, index) => format!("{all}.{index}"),
            ExprKind::Not(_) => format!("(not {all})"),
            ExprKind::Negate(_) => format!("(-{all})"),
            ExprKind::Binary(operator, _) => {
                format!("({})", operands.join(&format!(" {} ", operator.spelling())))
            }
            ExprKind::Concat(_) => format!("join({all})"),
            ExprKind::Fallback(_) => format!("({})", operands.join(" else ")),
            ExprKind::Block(..) => unreachable!("the checker leaves no statement in an expression"),
            ExprKind::Conditional(_) => format!("choose({all})"),
            ExprKind::Bind(locals, _) => {
                let bindings = locals
                    .iter()
                    .zip(&operands)
                    .map(|(&local, value)| format!("{} = {value}", self.local(local)));
                format!("(let {} in {})", commas(bindings), operands[locals.len()])
            }
            ExprKind::Call(call) => {
                let keyword = if call.on_failure == OnFailure::Propagated { "try " } else { "" };
                match &call.callee {
                    Callee::Function(id, _) => format!("{keyword}{}({all})", self.program.name_of(*id)),
                    Callee::Value => format!("call({all})"),
                    Callee::Host(import) => format!("{keyword}host.{}({all})", import.get().symbol),
                }
            }
            ExprKind::Lambda(lambda) => {
                let mut lines = Lines { text: String::new(), depth };
                self.callable(&mut lines, "", &lambda.callable);
                lines.text.trim().to_owned()
            }
        }
    }

    fn local(&self, local: LocalId) -> String {
        match self.body.locals[local].name {
            Some(name) => self.program.symbols[name].to_owned(),
            None => format!("t{}", local.index()),
        }
    }
}
