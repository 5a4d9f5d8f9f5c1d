//! Checks `while`, `for`, `break` and `continue`.

use sabline_abi::Code;

use super::body::{Checker, error_expr};
use super::flow::{BranchState, Fork};
use crate::diagnostic::Suggestion;
use crate::hir::{Block, Expr, For, LocalId, Sequence, Statement, StatementKind, While};
use crate::known::KnownItem;
use crate::source::Span;
use crate::syntax::ast::{self, LoopHead};
use crate::types::{RecordKind, Ty, Type};

pub(super) struct LoopExits {
    fork: Fork,
    breaks: Vec<BranchState>,
    continues: Vec<BranchState>,
}

/// The parts of a loop that every kind of loop has.
struct Iteration {
    invariants: Vec<Expr>,
    body: Block,
}

struct Header {
    /// Where the code that repeats starts.
    start: u32,
    is_endless: bool,
    /// The names that are new in the body.
    fresh: Vec<ast::Name>,
}

impl Header {
    fn at(start: u32) -> Header {
        Header { start, is_endless: false, fresh: Vec::new() }
    }
}

impl Checker<'_> {
    pub(super) fn loop_(
        &mut self,
        head: &LoopHead,
        invariants: &[ast::Expr],
        body: &ast::Block,
    ) -> StatementKind {
        let start = body.statements.first().map_or(body.end, |first| first.span).start;
        let (condition, Iteration { invariants, body }) = match head {
            LoopHead::Range { name, from, to } => {
                return StatementKind::For(Box::new(self.range(*name, [from, to], invariants, body, start)));
            }
            LoopHead::Each { pattern, items } => {
                return StatementKind::For(Box::new(self.each(pattern, items, invariants, body, start)));
            }
            LoopHead::While(condition) => {
                let is_endless = matches!(condition.kind, ast::ExprKind::Bool(true));
                let header =
                    Header { start: condition.span.start, is_endless, fresh: self.bound_by(condition) };
                self.iterations(
                    invariants,
                    body,
                    header,
                    |checker| checker.test(condition, "while"),
                    |checker, (test, matched), out| {
                        out.extend(checker.bind_matched(matched.bindings));
                        test
                    },
                )
            }
            LoopHead::Error(variables) => {
                self.syntax_error(variables);
                self.iterations(invariants, body, Header::at(start), |_| (), |_, (), _| error_expr(body.end))
            }
        };
        StatementKind::While(Box::new(While {
            condition,
            invariants,
            body,
            step: Vec::new(),
            has_fixed_trip_count: false,
        }))
    }

    /// Checks a loop's body. `test` checks what runs before each iteration, and `bind` declares the loop's variables.
    fn iterations<Test, Head>(
        &mut self,
        invariants: &[ast::Expr],
        body: &ast::Block,
        Header { start, is_endless, fresh }: Header,
        test: impl FnOnce(&mut Self) -> Test,
        bind: impl FnOnce(&mut Self, Test, &mut Block) -> Head,
    ) -> (Head, Iteration) {
        let fork = self.flow.fork();
        self.flow.track_reads();
        self.frame.loop_starts.push(start);
        let invariants = self.contracts(invariants);
        self.frame.loops.push(LoopExits { fork, breaks: Vec::new(), continues: Vec::new() });
        let test = test(self);
        let (head, body) = self.scoped(&fresh, |checker| {
            let mut statements = Vec::new();
            let head = bind(checker, test, &mut statements);
            statements.extend(checker.block(body));
            (head, statements)
        });
        self.frame.loop_starts.pop();
        let LoopExits { breaks: mut exits, mut continues, .. } =
            self.frame.loops.pop().expect("pushed above");
        continues.push(self.flow.rewind(fork));
        self.flow.join(continues);

        // The next iteration starts from here, so each name that this one read must still have its type.
        for read in self.flow.take_reads() {
            let Some(next) = self.flow.lookup(read.name).filter(|_| !self.flow.is_unreachable) else {
                continue;
            };
            if self.report_ended_shadow(next, read.name, read.span) {
                continue;
            }
            if let Some(conflicting) = [Some(next.local), next.conflicting]
                .into_iter()
                .flatten()
                .find(|&local| local != read.binding.local)
            {
                self.report_two_types(&read, conflicting);
            }
        }
        let next_iteration = self.flow.rewind(fork);
        if !is_endless {
            exits.push(Some(Vec::new()));
        }
        if exits.iter().any(Option::is_some) {
            exits.push(next_iteration);
        }
        self.flow.join(exits);
        (head, Iteration { invariants, body })
    }

    fn range(
        &mut self,
        name: ast::Name,
        ends: [&ast::Expr; 2],
        invariants: &[ast::Expr],
        body: &ast::Block,
        start: u32,
    ) -> For {
        let ([from, to], writes) = (ends.map(|end| self.range_end(end)), self.frame.writes.len());
        let (variable, Iteration { invariants, body }) = self.scoped(&[name], |checker| {
            let counter = checker.declare(name, Ty::INT);
            checker.frame.counters.push(counter);
            let ((), iteration) =
                checker.iterations(invariants, body, Header::at(start), |_| (), |_, (), _| ());
            checker.frame.counters.pop();
            (counter, iteration)
        });
        self.flow.retire_counter(name.symbol, variable, name.span);
        self.report_moving_end(&to, writes);
        For {
            variable,
            variable_span: name.span,
            sequence: Sequence::Range([from, to]),
            rereads: Vec::new(),
            is_operand_fixed: true,
            invariants,
            body,
        }
    }

    fn range_end(&mut self, end: &ast::Expr) -> Expr {
        let end = self.value(end, None);
        if self.program.types.is_secret(end.ty) {
            self.report_branch(&end, "for");
        } else {
            self.require(Ty::INT, &end, Code::TypeMismatch, &|| "each end of a range".to_owned());
        }
        end
    }

    fn each(
        &mut self,
        pattern: &ast::Pattern,
        items: &ast::Expr,
        invariants: &[ast::Expr],
        body: &ast::Block,
        start: u32,
    ) -> For {
        let operand = self.value(items, None);
        let (items, writes) = (self.as_list(operand, pattern), self.frame.writes.len());
        let item_type = match self.program.types[items.ty] {
            Type::List(item) => item,
            _ => self.report_iteration(&items),
        };
        let bind = |checker: &mut Self, (), out: &mut Block| {
            let item = match pattern.kind {
                ast::PatternKind::Name(name) => checker.declare(name, item_type),
                _ => checker.temporary(item_type, pattern.span),
            };
            checker.note_origin(item, &items);
            checker.set_original(item, checker.original_of(&items).map(|original| original.inside(1)));
            if !matches!(pattern.kind, ast::PatternKind::Name(_)) {
                checker.destructure(pattern, checker.read_temporary(item, pattern.span), out);
            }
            item
        };
        let (variable, Iteration { invariants, mut body }) =
            self.iterations(invariants, body, Header::at(start), |_| (), bind);
        if let Some((KnownItem::Entries, [map])) = self.program.known_call(&items)
            && matches!(self.program.types[map.ty], Type::Map(..))
            && self.replaces_items(map, writes)
        {
            body.insert(0, self.refreshed_entry(variable, map.clone(), pattern.span));
        }
        let is_operand_fixed = self.is_fixed(&items, writes);
        let lists = self.program.lists_walked(&items).iter();
        let rereads = lists.map(|list| self.check_list_operand(list, writes)).collect();
        For {
            variable,
            variable_span: pattern.span,
            sequence: Sequence::Items(items),
            rereads,
            is_operand_fixed,
            invariants,
            body,
        }
    }

    /// Gives an entry the value that its key has by now.
    fn refreshed_entry(&mut self, entry: LocalId, map: Expr, span: Span) -> Statement {
        let [key, value] = [0, 1].map(|index| self.field_of(self.read_temporary(entry, span), index, span));
        let value = self.call_known(KnownItem::GetOr, vec![map, key.clone(), value], span);
        Statement::set(entry, self.tuple_of(vec![key, value], span))
    }

    /// What a `for` goes through: a map's keys or entries, or the items of a set, bytes or JSON, as they are now.
    fn as_list(&mut self, operand: Expr, pattern: &ast::Pattern) -> Expr {
        let (types, span) = (&self.program.types, operand.span);
        let is_pair = matches!(pattern.kind, ast::PatternKind::Tuple(_));
        // `(a, b), value` fits a key only if that starts with a tuple or a list itself.
        let could_fit = |key| match (&pattern.kind, types.args_of(key, RecordKind::Tuple)) {
            (ast::PatternKind::Tuple(parts), Some(&[first, ..])) => {
                !matches!(parts[0].kind, ast::PatternKind::Tuple(_))
                    || types.is(first, RecordKind::Tuple)
                    || matches!(types[first], Type::List(_))
            }
            _ => false,
        };
        let item = match types[operand.ty] {
            Type::Map(key, _) if could_fit(key) => {
                let map = self.short_quote(span);
                let fix = format!("write `for key, value in entries({map})`, or `for a, b in keys({map})`");
                self.error(
                    Code::Ambiguous,
                    pattern.span,
                    "the map's keys are tuples, so this could take apart a key or an entry",
                )
                .fix(fix);
                return error_expr(span);
            }
            Type::Map(..) if is_pair => KnownItem::Entries,
            Type::Map(..) => KnownItem::Keys,
            _ if is_pair && types.is(operand.ty, RecordKind::Json) => KnownItem::Entries,
            _ if [RecordKind::Set, RecordKind::Bytes, RecordKind::Json]
                .iter()
                .any(|&kind| types.is(operand.ty, kind)) =>
            {
                KnownItem::Iterated
            }
            _ => return operand,
        };
        self.call_known(item, vec![operand], span)
    }

    fn report_iteration(&mut self, items: &Expr) -> Ty {
        if self.program.types.is_secret(items.ty) {
            self.report_branch(items, "for");
        } else if items.ty != Ty::ERROR {
            let message =
                format!("`for` walks a list, a set or a map, but this is {}", self.describe_type(items.ty));
            let span = self.written_span(items);
            let written = self.program.sources.quote(span);
            let fix: Suggestion = match items.ty {
                Ty::TEXT => format!(
                    "walk `chars({written})`, `lines({written})`, or for a JSON array `try json_items({written}, \"\")`"
                ).into(),
                Ty::INT => Suggestion::new(format!("count with `0 to {written}`")).insert_before(span, "0 to "),
                ty if self.program.types.present(ty).is_some() => format!("write `{written} else []`").into(),
                ty if self.program.types.is(ty, RecordKind::Heap) => format!("write `while let item = {written}.pop()`").into(),
                _ => "put the values in a list".into(),
            };
            self.error(Code::TypeMismatch, items.span, message).fix(fix);
        }
        Ty::ERROR
    }

    pub(super) fn continue_count(&self) -> usize {
        self.frame.loops.last().map_or(0, |exits| exits.continues.len())
    }

    /// `break` or `continue`, unless the program has a variable or a function of that name.
    pub(super) fn loop_exit(&mut self, expr: &ast::Expr) -> Option<StatementKind> {
        let ast::ExprKind::Name(name) = expr.kind else { return None };
        let is_break = self.spelling(name) == "break";
        if !is_break && self.spelling(name) != "continue" || self.is_defined(name) {
            return None;
        }
        let Some(exits) = self.frame.loops.last_mut() else {
            let message = format!("`{}` is only for the body of a loop", self.spelling(name));
            self.error(Code::UnknownVariable, name.span, message).fix("leave a function with `return`");
            return Some(StatementKind::Discard(error_expr(name.span)));
        };
        let paths = if is_break { &mut exits.breaks } else { &mut exits.continues };
        paths.push(self.flow.path_since(exits.fork));
        self.flow.is_unreachable = true;
        Some(if is_break { StatementKind::Break } else { StatementKind::Continue })
    }
}
