//! Errors and warnings as data. Rendering them is the caller's job.

use sabline_abi::{Code, Fix, Problem};

use crate::source::{Sources, Span};

#[derive(Clone, Debug)]
pub struct Diagnostic {
    pub code: Code,
    pub span: Span,
    pub message: String,
    pub fixes: Vec<String>,
    pub is_warning: bool,
}

impl Diagnostic {
    pub fn fix(&mut self, fix: impl Into<String>) -> &mut Diagnostic {
        self.fixes.push(fix.into());
        self
    }

    pub fn fixes(&mut self, fixes: impl IntoIterator<Item = impl Into<String>>) -> &mut Diagnostic {
        self.fixes.extend(fixes.into_iter().map(Into::into));
        self
    }

    pub fn locate(self, sources: &Sources) -> Problem {
        let location = Some(sources.location(self.span));
        Problem {
            code: self.code,
            message: self.message,
            location,
            labels: Vec::new(),
            fixes: self.fixes.into_iter().map(Fix::Advice).collect(),
        }
    }
}

#[derive(Default)]
pub struct Diagnostics(pub Vec<Diagnostic>);

impl Diagnostics {
    /// Past this many, more would only bury the first ones, and suggestions stop being searched for.
    pub const MOST: usize = 200;

    pub fn error(&mut self, code: Code, span: Span, message: impl Into<String>) -> &mut Diagnostic {
        self.0.push_mut(Diagnostic {
            code,
            span,
            message: message.into(),
            fixes: Vec::new(),
            is_warning: false,
        })
    }

    pub fn warning(&mut self, code: Code, span: Span, message: impl Into<String>) -> &mut Diagnostic {
        let diagnostic = self.error(code, span, message);
        diagnostic.is_warning = true;
        diagnostic
    }

    pub fn has_errors(&self) -> bool {
        self.0.iter().any(|diagnostic| !diagnostic.is_warning)
    }

    pub fn is_full(&self) -> bool {
        self.0.len() >= Self::MOST
    }
}
