//! Finds the expression or the name at a position, as an editor needs for hovering and navigation.

use crate::hir::FunctionId;
use crate::program::Program;
use crate::signature::Signature;
use crate::source::{FileId, Span};
use crate::types::Ty;

/// An expression, or a name in a declaration or a type.
#[derive(Clone, Copy, Debug)]
pub struct Occurrence {
    pub span: Span,
    /// For a name, where it is declared.
    pub definition: Option<Span>,
    meaning: Meaning,
}

#[derive(Clone, Copy, Debug)]
enum Meaning {
    Value(Ty),
    Function(FunctionId),
}

impl Occurrence {
    /// Its type as a program writes it, or `None` where an error leaves that unknown.
    pub fn type_name(&self, program: &Program) -> Option<String> {
        let signature = match self.meaning {
            Meaning::Value(Ty::ERROR) => return None,
            Meaning::Value(ty) => return Some(program.type_name(ty)),
            Meaning::Function(id) => &program.signatures[id],
        };
        if signature.is_constant {
            return (signature.result != Ty::ERROR).then(|| program.type_name(signature.result));
        }
        let params: Vec<_> = signature.params.iter().map(|param| param.ty).collect();
        Some(program.types.function_name(&params, signature.result, &program.symbols))
    }
}

/// Everything that the checker met, the parts of erroneous expressions included.
#[derive(Default)]
pub struct Occurrences(Vec<Occurrence>);

impl Occurrences {
    pub(crate) fn add_expression(&mut self, span: Span, ty: Ty) {
        self.0.push(Occurrence { span, definition: None, meaning: Meaning::Value(ty) });
    }

    pub(crate) fn add_name(&mut self, span: Span, ty: Ty, definition: Span) {
        self.0.push(Occurrence { span, definition: Some(definition), meaning: Meaning::Value(ty) });
    }

    /// The name of a function or of a constant.
    pub(crate) fn add_function(&mut self, span: Span, id: FunctionId, signature: &Signature) {
        self.0.push(Occurrence { span, definition: Some(signature.span), meaning: Meaning::Function(id) });
    }

    pub(crate) fn count(&self) -> usize {
        self.0.len()
    }

    /// Forgets those that came after the first `count`, if they lie within `span`.
    pub(crate) fn discard_since(&mut self, count: usize, span: Span) {
        let later = self.0.split_off(count);
        self.0.extend(later.into_iter().filter(|found| !span.contains(found.span)));
    }

    /// The smallest one that covers the byte. Of two with the same span, one with a definition wins.
    pub fn at(&self, file: FileId, offset: u32) -> Option<Occurrence> {
        let covers = |span: Span| span.file == file && (span.start..span.end).contains(&offset);
        let covering = self.0.iter().filter(|found| covers(found.span));
        covering.min_by_key(|found| (found.span.end - found.span.start, found.definition.is_none())).copied()
    }
}
