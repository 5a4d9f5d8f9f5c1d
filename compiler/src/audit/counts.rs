//! Finds an upper bound on how many calls with a given effect a run can make.

use foldhash::HashMap;
use sabline_abi::Effect;

use super::Reached;
use super::termination::{self, Loop};
use crate::hir::{
    self, Block, Call, Callee, Expr, ExprKind, FunctionId, LocalId, Operator, Sequence, Statement,
    StatementKind,
};
use crate::program::Program;

const MAX_DEPTH: usize = 20_000;

pub fn max_calls(program: &Program, reached: &Reached, roots: &[FunctionId], effect: Effect) -> Option<u64> {
    let mut counter = Counter {
        program,
        reached,
        effect,
        counted: HashMap::default(),
        sizes: HashMap::default(),
        depth: 0,
    };
    roots.iter().try_fold(0, |most, &root| Some(counter.function(root)?.max(most)))
}

struct Counter<'a> {
    program: &'a Program,
    reached: &'a Reached<'a>,
    effect: Effect,
    counted: HashMap<FunctionId, Option<u64>>,
    /// The locals whose number, or whose list's length, is known at this point.
    sizes: HashMap<LocalId, i64>,
    depth: usize,
}

impl Counter<'_> {
    fn function(&mut self, id: FunctionId) -> Option<u64> {
        if !self.program.signatures[id].effects.contains(self.effect) {
            return Some(0);
        }
        let Some((body, _)) = self.reached.get(&id) else { return Some(1) };
        if let Some(&count) = self.counted.get(&id) {
            return count;
        }
        // Recursion meets this entry, and has no bound.
        self.counted.insert(id, None);
        let outer = std::mem::take(&mut self.sizes);
        let count = self.block(&body.callable.block);
        self.sizes = outer;
        self.counted.insert(id, count);
        count
    }

    fn block(&mut self, block: &Block) -> Option<u64> {
        block.iter().try_fold(0u64, |sum, statement| sum.checked_add(self.statement(statement)?))
    }

    fn statement(&mut self, statement: &Statement) -> Option<u64> {
        let mut own = statement.exprs().try_fold(0u64, |sum, expr| sum.checked_add(self.expr(expr)?))?;
        let size = if let StatementKind::Set(local, value) = &statement.kind {
            self.size(value).map(|size| (*local, size))
        } else {
            None
        };
        let iterations = self.iterations(statement);
        let assigned = hir::assigned_in(std::slice::from_ref(statement));
        let mut inner = 0;
        let mut blocks = statement.blocks();
        if matches!(&statement.kind, StatementKind::Check { setup, .. } if !setup.is_empty()) {
            self.forget(&assigned);
            own = own.checked_add(self.deeper(|this| this.block(blocks.next()?))?)?;
        }
        for block in blocks {
            self.forget(&assigned);
            inner = self.deeper(|this| this.block(block))?.max(inner);
        }
        self.forget(&assigned);
        self.sizes.extend(size);
        let once = own.checked_add(inner)?;
        match statement.kind {
            // The condition is tested once more than the body runs.
            StatementKind::While(_) if once > 0 => once.checked_mul(iterations?)?.checked_add(own),
            StatementKind::For(_) if inner > 0 => inner.checked_mul(iterations?)?.checked_add(own),
            _ => Some(once),
        }
    }

    fn forget(&mut self, locals: &[LocalId]) {
        locals.iter().for_each(|local| _ = self.sizes.remove(local));
    }

    /// The most iterations of a loop that starts here.
    fn iterations(&self, statement: &Statement) -> Option<u64> {
        let loop_ = Loop::of(self.program, statement)?;
        let distance = |low, high| self.size(high)?.checked_sub(self.size(low)?);
        let most = match &statement.kind {
            StatementKind::For(for_) => match &for_.sequence {
                Sequence::Range([from, to]) => distance(from, to)?,
                Sequence::Items(list) => self.size(list)?,
            },
            _ => {
                let comparisons = loop_.converging_comparisons().into_iter();
                comparisons
                    .filter_map(|it| distance(it.low, it.high)?.checked_add(it.is_inclusive.into()))
                    .min()?
            }
        };
        Some(most.max(0).cast_unsigned())
    }

    fn size(&self, expr: &Expr) -> Option<i64> {
        match &expr.kind {
            ExprKind::List(items) => items.len().try_into().ok(),
            ExprKind::Local { local, .. } => self.sizes.get(local).copied(),
            ExprKind::Binary(operator, operands) => {
                let (a, b) = (self.size(&operands[0])?, self.size(&operands[1])?);
                match operator {
                    Operator::Add => a.checked_add(b),
                    Operator::Subtract => a.checked_sub(b),
                    Operator::Multiply => a.checked_mul(b),
                    _ => None,
                }
            }
            _ if let Some(list) = termination::length_of(self.program, expr) => self.size(list),
            _ => termination::constant(self.program, expr),
        }
    }

    fn expr(&mut self, expr: &Expr) -> Option<u64> {
        let own = match &expr.kind {
            // A library function may call its argument any number of times.
            ExprKind::Lambda(lambda) if lambda.has_effects => {
                self.deeper(|this| this.block(&lambda.callable.block)).filter(|&count| count == 0)?
            }
            ExprKind::Call(Call { callee: Callee::Function(callee, _), .. }) => {
                self.deeper(|this| this.function(*callee))?
            }
            _ => 0,
        };
        expr.operands()
            .iter()
            .try_fold(own, |sum, operand| sum.checked_add(self.deeper(|this| this.expr(operand))?))
    }

    fn deeper(&mut self, count: impl FnOnce(&mut Self) -> Option<u64>) -> Option<u64> {
        self.depth += 1;
        let counted = if self.depth < MAX_DEPTH { count(self) } else { None };
        self.depth -= 1;
        counted
    }
}
