//! Errors and warnings while they are collected. They leave the compiler as [`Problem`]s.

use sabline_abi::{Code, Edit, Fix, Label, Problem};

use crate::limits;
use crate::source::{Sources, Span};

pub struct Diagnostic {
    code: Code,
    span: Span,
    message: String,
    labels: Vec<(Span, String)>,
    fixes: Vec<Suggestion>,
    is_warning: bool,
}

/// Advice on fixing a problem, with the edits that carry it out if it is mechanical.
pub struct Suggestion {
    advice: String,
    edits: Vec<(Span, String)>,
}

impl Suggestion {
    pub fn new(advice: impl Into<String>) -> Suggestion {
        Suggestion { advice: advice.into(), edits: Vec::new() }
    }

    pub fn replace(mut self, span: Span, text: impl Into<String>) -> Suggestion {
        self.edits.push((span, text.into()));
        self
    }

    pub fn remove(self, span: Span) -> Suggestion {
        self.replace(span, "")
    }

    pub fn insert_before(self, span: Span, text: impl Into<String>) -> Suggestion {
        self.replace(span.at_start(), text)
    }

    pub fn insert_after(self, span: Span, text: impl Into<String>) -> Suggestion {
        self.replace(span.at_end(), text)
    }

    /// Keeps only the advice, where the edits would not apply.
    pub fn drop_edits(&mut self) {
        self.edits.clear();
    }

    fn into_fix(mut self, sources: &Sources) -> Fix {
        if self.edits.is_empty() {
            return Fix::Advice(self.advice);
        }
        self.edits.sort_by_key(|(span, _)| span.start);
        let edits =
            self.edits.into_iter().map(|(span, text)| Edit { location: sources.location(span), text });
        Fix::Mechanical(self.advice, edits.collect())
    }
}

impl<Advice: Into<String>> From<Advice> for Suggestion {
    fn from(advice: Advice) -> Suggestion {
        Suggestion::new(advice)
    }
}

impl Diagnostic {
    pub fn fix(&mut self, fix: impl Into<Suggestion>) -> &mut Diagnostic {
        self.fixes.push(fix.into());
        self
    }

    pub fn fixes(&mut self, fixes: impl IntoIterator<Item = impl Into<Suggestion>>) -> &mut Diagnostic {
        self.fixes.extend(fixes.into_iter().map(Into::into));
        self
    }

    /// Points at a second place that explains the problem.
    pub fn label(&mut self, span: Span, message: impl Into<String>) -> &mut Diagnostic {
        self.labels.push((span, message.into()));
        self
    }

    pub fn label_if(&mut self, span: Option<Span>, message: &str) -> &mut Diagnostic {
        self.labels.extend(span.map(|span| (span, message.to_owned())));
        self
    }

    /// Keeps only the advice of its fixes, where their edits would not apply.
    pub fn drop_edits(&mut self) {
        self.fixes.iter_mut().for_each(Suggestion::drop_edits);
    }

    fn into_problem(self, sources: &Sources) -> Problem {
        let label = |(span, message)| Label { location: sources.location(span), message };
        Problem {
            location: Some(sources.location(self.span)),
            labels: self.labels.into_iter().map(label).collect(),
            fixes: self.fixes.into_iter().map(|fix| fix.into_fix(sources)).collect(),
            ..Problem::new(self.code, self.message)
        }
    }
}

#[derive(Default)]
pub struct Diagnostics(Vec<Diagnostic>);

impl Diagnostics {
    pub fn error(&mut self, code: Code, span: Span, message: impl Into<String>) -> &mut Diagnostic {
        let (labels, fixes) = (Vec::new(), Vec::new());
        self.0.push_mut(Diagnostic { code, span, message: message.into(), labels, fixes, is_warning: false })
    }

    pub fn warning(&mut self, code: Code, span: Span, message: impl Into<String>) -> &mut Diagnostic {
        let diagnostic = self.error(code, span, message);
        diagnostic.is_warning = true;
        diagnostic
    }

    pub fn count(&self) -> usize {
        self.0.len()
    }

    /// Forgets those that came after the first `count`, if they lie within `span`.
    pub fn discard_since(&mut self, count: usize, span: Span) {
        let later = self.0.split_off(count);
        self.0.extend(later.into_iter().filter(|found| !span.contains(found.span)));
    }

    /// Whether there are as many as will be shown, so that it is not worth working hard on more.
    pub fn is_full(&self) -> bool {
        self.0.len() >= limits::DIAGNOSTICS
    }

    /// The errors and the warnings. Those about syntax and imports go first, then the rest by position.
    pub fn into_problems(mut self, sources: &Sources) -> (Vec<Problem>, Vec<Problem>) {
        self.0.sort_by_key(|found| (!found.code.is_about_reading(), found.span.file, found.span.start));
        self.0.dedup_by(|a, b| (a.code, a.span, &a.message) == (b.code, b.span, &b.message));
        let (mut errors, mut warnings) = (Vec::new(), Vec::new());
        for mut diagnostic in self.0 {
            let list = if diagnostic.is_warning { &mut warnings } else { &mut errors };
            if list.len() + 1 == limits::DIAGNOSTICS {
                diagnostic.fix(format!(
                    "only the first {} are shown: mend these, and check again",
                    limits::DIAGNOSTICS
                ));
            }
            if list.len() < limits::DIAGNOSTICS {
                list.push(diagnostic.into_problem(sources));
            }
        }
        (errors, warnings)
    }
}
