//! Generates the patterns that bind names.

use super::types::Type;
use super::{Access, Generator};

impl Generator {
    /// A name, or a tuple of them, for `let`, `for` and lambdas.
    pub(super) fn binding(&mut self, ty: &Type) -> String {
        match ty {
            Type::Tuple(parts) if !self.one_in(3) => {
                format!("({})", parts.iter().map(|part| self.binding(part)).collect::<Vec<_>>().join(", "))
            }
            _ => self.bind(ty.clone(), Access::Read),
        }
    }
}
