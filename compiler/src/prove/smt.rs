//! Builds SMT-LIB text. Each term is given a name, so the text is linear in the program. Constants are
//! folded, so a loop with known bounds unrolls without the solver.

use std::fmt::{self, Display, Write};
use std::rc::Rc;

use foldhash::{HashMap, HashSet};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Base {
    Bool,
    Int,
    Float,
}

/// A scalar inside `depth` arrays, each indexed by Int.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Sort {
    pub base: Base,
    pub depth: usize,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Term {
    Bool(bool),
    Int(i128),
    Other(Sort, Rc<str>),
}

pub const TRUE: Term = Term::Bool(true);
pub const FALSE: Term = Term::Bool(false);
pub const ZERO: Term = Term::Int(0);
pub const ONE: Term = Term::Int(1);

impl Sort {
    pub const BOOL: Sort = Sort { base: Base::Bool, depth: 0 };
    pub const INT: Sort = Sort { base: Base::Int, depth: 0 };
    pub const FLOAT: Sort = Sort { base: Base::Float, depth: 0 };

    pub fn array(self) -> Sort {
        Sort { depth: self.depth + 1, ..self }
    }
}

impl Display for Sort {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let base = match self.base {
            Base::Bool => "Bool",
            Base::Int => "Int",
            Base::Float => "Float64",
        };
        write!(f, "{}{base}{}", "(Array Int ".repeat(self.depth), ")".repeat(self.depth))
    }
}

impl Term {
    pub fn sort(&self) -> Sort {
        match self {
            Term::Bool(_) => Sort::BOOL,
            Term::Int(_) => Sort::INT,
            Term::Other(sort, _) => *sort,
        }
    }

    pub fn float(value: f64) -> Term {
        Term::Other(Sort::FLOAT, format!("((_ to_fp 11 53) #x{:016x})", value.to_bits()).into())
    }
}

impl Display for Term {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Term::Bool(value) => write!(f, "{value}"),
            Term::Int(value @ 0..) => write!(f, "{value}"),
            Term::Int(value) => write!(f, "(- {})", value.unsigned_abs()),
            Term::Other(_, text) => f.write_str(text),
        }
    }
}

#[derive(Default)]
pub struct Smt {
    pub text: String,
    /// The quantified facts. Until it has been told them, the solver can give models, and answers at once.
    pub quantified: String,
    pub has_floats: bool,
    names: usize,
    /// The variables of the quantifiers that are open. Whatever is named inside is a function of them.
    binders: Vec<String>,
    defined: HashMap<String, Term>,
    functions: HashSet<String>,
}

impl Smt {
    pub fn is_quantifying(&self) -> bool {
        !self.binders.is_empty()
    }

    pub fn fresh(&mut self, sort: Sort) -> Term {
        let (name, term) = self.name(sort);
        let _ = writeln!(self.text, "(declare-fun {name} ({}) {sort})", "Int ".repeat(self.binders.len()));
        term
    }

    /// `operator` applied to the operands, with no folding.
    pub fn apply(&mut self, sort: Sort, operator: &str, operands: &[&Term]) -> Term {
        let mut body = format!("({operator}");
        operands.iter().for_each(|operand| _ = write!(body, " {operand}"));
        self.define(sort, if operands.is_empty() { operator.to_owned() } else { body + ")" })
    }

    /// A function of which only this is known: equal arguments give equal results.
    pub fn unknown(&mut self, sort: Sort, name: &str, operands: &[&Term]) -> Term {
        let sorts: Vec<_> = operands.iter().map(|operand| operand.sort().to_string()).collect();
        let signature = format!("({}) {sort}", sorts.join(" "));
        let name = format!("|{name} {signature}|");
        if self.functions.insert(name.clone()) {
            let _ = writeln!(self.text, "(declare-fun {name} {signature})");
        }
        self.apply(sort, &name, operands)
    }

    /// For what holds on every path.
    pub fn assert(&mut self, fact: impl Display) {
        let _ = writeln!(self.text, "(assert {fact})");
    }

    /// The variable of a quantifier, which [`Smt::close_for_all`] ends.
    pub fn open_for_all(&mut self) -> Term {
        self.names += 1;
        Term::Other(Sort::INT, self.binders.push_mut(format!("i{}", self.names)).as_str().into())
    }

    /// Gives a term that implies the quantified fact. It may be assumed, and never denied.
    pub fn close_for_all(&mut self, fact: &Term) -> Term {
        let variable = self.binders.pop().unwrap_or_default();
        let formula = format!("(forall (({variable} Int)) {fact})");
        if self.is_quantifying() {
            return self.define(Sort::BOOL, formula);
        }
        let switch = self.fresh(Sort::BOOL);
        let _ = writeln!(self.quantified, "(assert (=> {switch} {formula}))");
        switch
    }

    fn define(&mut self, sort: Sort, body: String) -> Term {
        // A name from inside a quantifier mentions its variables, so it serves only there.
        let key = format!("{}{body}", self.binders.last().map_or("", String::as_str));
        if let Some(term) = self.defined.get(&key) {
            return term.clone();
        }
        let (name, term) = self.name(sort);
        let params: String = self.binders.iter().map(|variable| format!("({variable} Int)")).collect();
        let _ = writeln!(self.text, "(define-fun {name} ({params}) {sort} {body})");
        self.defined.insert(key, term.clone());
        term
    }

    fn name(&mut self, sort: Sort) -> (String, Term) {
        self.names += 1;
        self.has_floats |= sort.base == Base::Float;
        let name = format!("t{}", self.names);
        let used =
            if self.is_quantifying() { format!("({name} {})", self.binders.join(" ")) } else { name.clone() };
        (name, Term::Other(sort, used.into()))
    }

    pub fn not(&mut self, term: &Term) -> Term {
        if let Term::Bool(value) = term { Term::Bool(!value) } else { self.apply(Sort::BOOL, "not", &[term]) }
    }

    pub fn and(&mut self, a: &Term, b: &Term) -> Term {
        self.choose(a, b, &FALSE)
    }

    pub fn or(&mut self, a: &Term, b: &Term) -> Term {
        self.choose(a, &TRUE, b)
    }

    pub fn implies(&mut self, a: &Term, b: &Term) -> Term {
        self.choose(a, b, &TRUE)
    }

    pub fn choose(&mut self, test: &Term, yes: &Term, no: &Term) -> Term {
        match (test, yes, no) {
            (&TRUE, ..) => yes.clone(),
            (&FALSE, ..) => no.clone(),
            _ if yes == no => yes.clone(),
            (_, &TRUE, &FALSE) => test.clone(),
            (_, _, &FALSE) => self.apply(Sort::BOOL, "and", &[test, yes]),
            (_, &TRUE, _) => self.apply(Sort::BOOL, "or", &[test, no]),
            (_, _, &TRUE) => self.apply(Sort::BOOL, "=>", &[test, yes]),
            _ => self.apply(yes.sort(), "ite", &[test, yes, no]),
        }
    }

    pub fn equal(&mut self, a: &Term, b: &Term) -> Term {
        match (a, b) {
            _ if a == b => TRUE,
            (Term::Int(_), Term::Int(_)) | (Term::Bool(_), Term::Bool(_)) => FALSE,
            _ => self.apply(Sort::BOOL, "=", &[a, b]),
        }
    }

    pub fn at_most(&mut self, a: &Term, b: &Term) -> Term {
        match (a, b) {
            (Term::Int(a), Term::Int(b)) => Term::Bool(a <= b),
            _ => self.apply(Sort::BOOL, "<=", &[a, b]),
        }
    }

    pub fn less(&mut self, a: &Term, b: &Term) -> Term {
        let is_not_less = self.at_most(b, a);
        self.not(&is_not_less)
    }

    /// `least <= term <= most`.
    pub fn between(&mut self, least: &Term, term: &Term, most: &Term) -> Term {
        let (above, below) = (self.at_most(least, term), self.at_most(term, most));
        self.and(&above, &below)
    }

    /// `0 <= position < length`.
    pub fn is_position(&mut self, position: &Term, length: &Term) -> Term {
        let last = self.subtract(length, &ONE);
        self.between(&ZERO, position, &last)
    }

    pub fn fits(&mut self, number: &Term) -> Term {
        self.between(&Term::Int(i64::MIN.into()), number, &Term::Int(i64::MAX.into()))
    }

    fn arithmetic(
        &mut self,
        operator: &str,
        fold: fn(i128, i128) -> Option<i128>,
        a: &Term,
        b: &Term,
    ) -> Term {
        let folded = if let (&Term::Int(a), &Term::Int(b)) = (a, b) { fold(a, b) } else { None };
        folded.map_or_else(|| self.apply(Sort::INT, operator, &[a, b]), Term::Int)
    }

    pub fn add(&mut self, a: &Term, b: &Term) -> Term {
        self.arithmetic("+", i128::checked_add, a, b)
    }

    pub fn subtract(&mut self, a: &Term, b: &Term) -> Term {
        self.arithmetic("-", i128::checked_sub, a, b)
    }

    pub fn multiply(&mut self, a: &Term, b: &Term) -> Term {
        self.arithmetic("*", i128::checked_mul, a, b)
    }

    /// The quotient and the remainder, floored. SMT-LIB's agree with that for a positive divisor.
    pub fn divide(&mut self, a: &Term, b: &Term) -> [Term; 2] {
        let is_negative = self.less(b, &ZERO);
        let [a, b] = [a, b].map(|term| self.negate_if(&is_negative, term));
        let remainder = self.arithmetic("mod", i128::checked_rem_euclid, &a, &b);
        [self.arithmetic("div", i128::checked_div_euclid, &a, &b), self.negate_if(&is_negative, &remainder)]
    }

    pub fn negate_if(&mut self, test: &Term, term: &Term) -> Term {
        let negated = self.subtract(&ZERO, term);
        self.choose(test, &negated, term)
    }

    pub fn abs(&mut self, term: &Term) -> Term {
        let is_negative = self.less(term, &ZERO);
        self.negate_if(&is_negative, term)
    }

    /// Into `0..=most`.
    pub fn clamp(&mut self, term: &Term, most: &Term) -> Term {
        let (is_below, is_above) = (self.less(term, &ZERO), self.less(most, term));
        let capped = self.choose(&is_above, most, term);
        self.choose(&is_below, &ZERO, &capped)
    }

    pub fn select(&mut self, array: &Term, index: &Term) -> Term {
        let sort = array.sort();
        self.apply(Sort { depth: sort.depth - 1, ..sort }, "select", &[array, index])
    }

    pub fn store(&mut self, array: &Term, index: &Term, item: &Term) -> Term {
        self.apply(array.sort(), "store", &[array, index, item])
    }
}
