//! Rewrites every `for` as a `while`, so that the prover and lowering handle one kind of loop.
//!
//! ```text
//! for i in a to b { … }      i = a; end = b; while i < end { … } step { i = i + 1 }
//! for x in list { … }        held = list; at = 0
//!                            while at < count(held) { x = item_at(held, at); … } step { at = at + 1 }
//! ```
//!
//! If the body replaces items of `list` (see [`For::rereads`]), it is read again for each iteration. Over `enumerate` or
//! `zip`, each pair is made as it is reached. For lowering, no list is made of a text's lines or characters, nor
//! of the parts of a map or a set that the body leaves alone: a cursor goes through them, as it does to find the first.

use std::cell::OnceCell;

use crate::arena::Arena;
use crate::hir::{
    Block, Body, Call, Callable, Callee, Expr, ExprKind, For, FunctionId, Local, LocalId, OnFailure,
    Operator, Sequence, Statement, StatementKind, While,
};
use crate::known::KnownItem;
use crate::program::Program;
use crate::source::{Origin, Span};
use crate::types::{RecordKind, Ty, Type};

/// The desugared bodies of a program that has no errors. Each is made when it is first asked for.
pub struct Desugared<'p> {
    pub program: &'p Program,
    uses_cursors: bool,
    /// The inner `None` is for a body that is used as it is.
    bodies: Arena<FunctionId, OnceCell<Option<Box<Body>>>>,
}

impl<'p> Desugared<'p> {
    pub fn new(program: &'p Program) -> Desugared<'p> {
        Desugared {
            program,
            uses_cursors: false,
            bodies: Arena::filled(OnceCell::new(), program.signatures.len()),
        }
    }

    /// The prover has no model of cursors, so it needs the lists.
    pub fn for_lowering(program: &'p Program) -> Desugared<'p> {
        Desugared { uses_cursors: true, ..Desugared::new(program) }
    }

    pub fn body(&self, id: FunctionId) -> Option<&Body> {
        let checked = self.program.body(id)?;
        let rewritten = self.bodies[id].get_or_init(|| {
            let mut has_for = false;
            checked.callable.for_each_statement(&mut |statement| {
                has_for |= matches!(statement.kind, StatementKind::For(_));
            });
            let may_use_cursor = self.uses_cursors && self.program.signatures[id].origin == Origin::User;
            (has_for || may_use_cursor).then(|| Box::new(self.desugar(checked.clone())))
        });
        Some(rewritten.as_deref().unwrap_or(checked))
    }

    fn desugar(&self, mut body: Body) -> Body {
        let &Desugared { program, uses_cursors, .. } = self;
        Rewriter { program, uses_cursors, locals: &mut body.locals }.callable(&mut body.callable);
        body
    }
}

struct Rewriter<'a> {
    program: &'a Program,
    uses_cursors: bool,
    locals: &'a mut Arena<LocalId, Local>,
}

impl Rewriter<'_> {
    fn callable(&mut self, callable: &mut Callable) {
        for contract in callable.requires.iter_mut().chain(&mut callable.ensures) {
            self.expr(contract);
        }
        self.block(&mut callable.block);
    }

    fn expr(&mut self, expr: &mut Expr) {
        if let ExprKind::Lambda(lambda) = &mut expr.kind {
            self.callable(&mut lambda.callable);
        }
        for operand in expr.operands_mut() {
            self.expr(operand);
        }
        if let Some(first) = self.first_by_cursor(expr) {
            *expr = first;
        }
    }

    /// For `keys(m)[0]` and the like. Only if there is no first item is the list made, for its fault.
    fn first_by_cursor(&mut self, expr: &Expr) -> Option<Expr> {
        let list = match self.program.known_call(expr)? {
            (KnownItem::Get, [list, Expr { kind: ExprKind::Int(0), .. }]) | (KnownItem::First, [list]) => {
                list
            }
            _ => return None,
        };
        let mut setup = Vec::new();
        let (item, has_item, _) = self.cursor(list, true, &mut setup)?;
        let (locals, mut values): (Vec<_>, Vec<_>) = setup
            .into_iter()
            .filter_map(|statement| {
                if let StatementKind::Set(local, value) = statement.kind {
                    Some((local, value))
                } else {
                    None
                }
            })
            .unzip();
        let mut faulting = expr.clone();
        faulting.operands_mut()[0].operands_mut()[0] = self.read(locals[0], list.span);
        values.push(Expr::choose(has_item, item, faulting, expr.span));
        Some(Expr { kind: ExprKind::Bind(locals, values), ..*expr })
    }

    fn block(&mut self, block: &mut Block) {
        for mut statement in std::mem::take(block) {
            self.parts(&mut statement.kind);
            if let StatementKind::For(loop_) = statement.kind {
                statement.kind = StatementKind::While(Box::new(self.for_(*loop_, block)));
            }
            block.push(statement);
        }
    }

    /// Rewrites the expressions and the blocks inside a statement.
    fn parts(&mut self, statement: &mut StatementKind) {
        match statement {
            StatementKind::Set(_, value)
            | StatementKind::Discard(value)
            | StatementKind::Fail(value)
            | StatementKind::Return(Some(value)) => self.expr(value),
            StatementKind::Return(None) | StatementKind::Break | StatementKind::Continue => {}
            StatementKind::If { arms, otherwise } => {
                for (condition, block) in arms {
                    self.expr(condition);
                    self.block(block);
                }
                self.block(otherwise);
            }
            StatementKind::Check { setup, call, on_ok, on_fail, .. } => {
                self.block(setup);
                self.expr(call);
                self.block(on_ok);
                self.block(on_fail);
            }
            StatementKind::While(loop_) => {
                self.expr(&mut loop_.condition);
                loop_.invariants.iter_mut().for_each(|invariant| self.expr(invariant));
                self.block(&mut loop_.body);
            }
            StatementKind::For(loop_) => {
                match &mut loop_.sequence {
                    Sequence::Range(ends) => ends.iter_mut().for_each(|end| self.expr(end)),
                    Sequence::Items(list) => self.expr(list),
                }
                loop_.invariants.iter_mut().for_each(|invariant| self.expr(invariant));
                self.block(&mut loop_.body);
            }
        }
    }

    /// Adds what must run before the loop to `before`.
    fn for_(&mut self, loop_: For, before: &mut Block) -> While {
        let For { variable, variable_span, sequence, rereads, is_operand_fixed, invariants, mut body } =
            loop_;
        let (condition, step) = match sequence {
            Sequence::Range([from, end]) => {
                let held = self.temporary(Ty::INT, end.span);
                before.extend([Statement::set(variable, from), Statement::set(held, end)]);
                let [counter, end] = [variable, held].map(|local| self.read(local, variable_span));
                (Expr::test(Operator::Less, counter, end), vec![self.increment(variable, variable_span)])
            }
            Sequence::Items(operand) => {
                let item_type = self.locals[variable].ty;
                let (item, condition, step) =
                    self.walk(&operand, &rereads, is_operand_fixed, item_type, before);
                body.insert(0, Statement::set(variable, item));
                (condition, step)
            }
        };
        While { condition, invariants, body, step, has_fixed_trip_count: true }
    }

    /// The current item, the condition and the step.
    fn walk(
        &mut self,
        operand: &Expr,
        rereads: &[bool],
        is_fixed: bool,
        item_type: Ty,
        before: &mut Block,
    ) -> (Expr, Expr, Block) {
        let (position, span) = (self.temporary(Ty::INT, operand.span), operand.span);
        let (mut parts, mut conditions, mut step) =
            (Vec::new(), Vec::new(), vec![self.increment(position, span)]);
        for (list, &is_reread) in self.program.lists_walked(operand).iter().zip(rereads) {
            if let Some((item, condition, advance)) = self.cursor(list, is_fixed, before) {
                parts.push(item);
                conditions.push(condition);
                step.push(advance);
                continue;
            }
            let held = self.temporary(list.ty, span);
            before.push(Statement::set(held, list.clone()));
            step.extend(is_reread.then(|| Statement::set(held, list.clone())));
            let item = self.program.types[list.ty].parts().next().unwrap_or(Ty::ERROR);
            let [held, position] = [held, position].map(|local| self.read(local, span));
            let length = self.call(KnownItem::Count, vec![list.ty], vec![held.clone()], Ty::INT, span);
            conditions.push(Expr::test(Operator::Less, position.clone(), length));
            parts.push(self.call(KnownItem::ItemAt, vec![item], vec![held, position], item, span));
        }
        if let Some((KnownItem::Enumerate, [_, start])) = self.program.known_call(operand) {
            let first = self.temporary(Ty::INT, span);
            before.push(Statement::set(first, start.clone()));
            parts.insert(0, sum(self.read(first, span), self.read(position, span)));
        }
        before.push(Statement::set(position, Expr::int(0, span)));
        let item = one_or_pair(parts, item_type, span);
        let condition = conditions.into_iter().reduce(|a, b| Expr::test(Operator::And, a, b));
        (item, condition.unwrap_or(Expr::bool(false, span)), step)
    }

    /// The current item, the condition and the step, if the list need not be made. A cursor is 0 before the first item
    /// and after the last.
    fn cursor(&mut self, list: &Expr, is_fixed: bool, before: &mut Block) -> Option<(Expr, Expr, Statement)> {
        use KnownItem::*;
        let (types, span) = (&self.program.types, list.span);
        let (listing, [whole]) = self.program.known_call(list).filter(|_| self.uses_cursors)? else {
            return None;
        };
        let item = types[list.ty].parts().next()?;
        let (next, readers) = match (listing, &types[whole.ty]) {
            (Lines, _) => (NextLine, vec![(LineAt, item)]),
            (Chars, _) => (NextCharacter, vec![(CharacterAt, item)]),
            // Holding on to a map that the body updates would make each of its values shared.
            _ if !is_fixed => return None,
            (Keys, Type::Map(..)) => (NextEntry, vec![(KeyIn, item)]),
            (Values, Type::Map(..)) => (NextEntry, vec![(ValueIn, item)]),
            (Entries, &Type::Map(key, value)) => (NextEntry, vec![(KeyIn, key), (ValueIn, value)]),
            (Iterated | ToList, _) if types.is(whole.ty, RecordKind::Set) => {
                (NextMember, vec![(MemberIn, item)])
            }
            _ => return None,
        };
        let (held, cursor) = (self.temporary(whole.ty, span), self.temporary(Ty::INT, span));
        let at_cursor = |(function, ty)| {
            let args = vec![self.read(held, span), self.read(cursor, span)];
            self.call(function, types[whole.ty].parts().collect(), args, ty, span)
        };
        let advance = Statement::set(cursor, at_cursor((next, Ty::INT)));
        before.extend([
            Statement::set(held, whole.clone()),
            Statement::set(cursor, Expr::int(0, span)),
            advance.clone(),
        ]);
        let condition = Expr::test(Operator::NotEqual, self.read(cursor, span), Expr::int(0, span));
        Some((one_or_pair(readers.into_iter().map(at_cursor).collect(), item, span), condition, advance))
    }

    fn increment(&self, counter: LocalId, span: Span) -> Statement {
        Statement::set(counter, sum(self.read(counter, span), Expr::int(1, span)))
    }

    fn call(&self, item: KnownItem, type_args: Vec<Ty>, args: Vec<Expr>, ty: Ty, span: Span) -> Expr {
        let callee = Callee::Function(self.program.known(item)[0], type_args);
        Expr { kind: ExprKind::Call(Call { callee, args, on_failure: OnFailure::Impossible }), ty, span }
    }

    fn temporary(&mut self, ty: Ty, span: Span) -> LocalId {
        self.locals.push(Local::temporary(ty, span))
    }

    fn read(&self, local: LocalId, span: Span) -> Expr {
        Expr { kind: ExprKind::Local { local, may_be_unset: false }, ty: self.locals[local].ty, span }
    }
}

fn one_or_pair(mut parts: Vec<Expr>, ty: Ty, span: Span) -> Expr {
    if parts.len() == 1 {
        parts.remove(0)
    } else {
        Expr { kind: ExprKind::Record(parts, vec![0, 1]), ty, span }
    }
}

fn sum(left: Expr, right: Expr) -> Expr {
    Expr { span: left.span, kind: ExprKind::Binary(Operator::Add, Box::new([left, right])), ty: Ty::INT }
}
