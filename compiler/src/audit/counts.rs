//! The most operations of one effect that a run can make, where the text bounds them.

use foldhash::HashMap;
use sabline_abi::Effect;

use super::Reached;
use crate::hir::{Block, Call, Callee, Expr, ExprKind, FunctionId, StatementKind};
use crate::program::Program;

pub fn most(program: &Program, reached: &Reached, roots: &[FunctionId], effect: Effect) -> Option<u64> {
    let mut counter = Counter { program, reached, effect, counted: HashMap::default(), depth: 0 };
    roots.iter().try_fold(0, |most, &root| Some(counter.function(root)?.max(most)))
}

struct Counter<'a> {
    program: &'a Program,
    reached: &'a Reached,
    effect: Effect,
    counted: HashMap<FunctionId, Option<u64>>,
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
        let count = self.block(&body.code.block);
        self.counted.insert(id, count);
        count
    }

    fn block(&mut self, block: &Block) -> Option<u64> {
        block.iter().try_fold(0u64, |sum, statement| {
            let own = statement.exprs().try_fold(0u64, |sum, expr| sum.checked_add(self.expr(expr)?))?;
            let inner = statement
                .blocks()
                .try_fold(0, |most, block| Some(self.deeper(|this| this.block(block))?.max(most)))?;
            let once = own.checked_add(inner)?;
            sum.checked_add(match &statement.kind {
                StatementKind::Loop(loop_) if once > 0 => once.checked_mul(loop_.turns?)?,
                _ => once,
            })
        })
    }

    fn expr(&mut self, expr: &Expr) -> Option<u64> {
        let own = match &expr.kind {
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
        const DEEPEST: usize = 20_000;
        self.depth += 1;
        let counted = if self.depth < DEEPEST { count(self) } else { None };
        self.depth -= 1;
        counted
    }
}
