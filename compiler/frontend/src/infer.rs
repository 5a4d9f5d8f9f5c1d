//! Type inference: variables that stand for types not yet known, solved by unification.
//!
//! These differ from a generic function's type variables, such as `T`. Inside that function `T` is a
//! fixed type that equals only itself. Each call of it gets a fresh inference variable for `T`.

use crate::arena::Id;
use crate::types::{InferenceVariable, Ty, Type, Types};

#[derive(Default)]
pub struct Inference {
    /// By variable. A solution may mention other variables, but never leads back to its own.
    solutions: Vec<Option<Ty>>,
    /// The variables in the order in which they were solved.
    trail: Vec<InferenceVariable>,
    /// What each [`Type::Hole`] has turned out to be. These last for the whole function, and are never rolled back.
    holes: Vec<Option<Ty>>,
}

/// A state that [`Inference::roll_back`] can return to.
#[derive(Clone, Copy)]
pub struct Snapshot {
    variables: usize,
    solved: usize,
}

impl Inference {
    pub fn fresh(&mut self, types: &mut Types) -> Ty {
        self.solutions.push(None);
        types.intern(Type::Infer(InferenceVariable::new(self.solutions.len() - 1)))
    }

    pub fn hole(&mut self, types: &mut Types) -> Ty {
        self.holes.push(None);
        types.intern(Type::Hole(self.holes.len() - 1))
    }

    pub fn filled_holes(&self) -> usize {
        self.holes.iter().flatten().count()
    }

    pub fn snapshot(&self) -> Snapshot {
        Snapshot { variables: self.solutions.len(), solved: self.trail.len() }
    }

    /// Forgets the solutions found since the snapshot, and the variables made since.
    pub fn roll_back(&mut self, snapshot: Snapshot) {
        for variable in self.trail.drain(snapshot.solved..) {
            self.solutions[variable.index()] = None;
        }
        self.solutions.truncate(snapshot.variables);
    }

    /// Solves variables on either side so that the two types are equal. If they cannot be, it solves none.
    pub fn unify(&mut self, types: &Types, a: Ty, b: Ty) -> bool {
        let before = self.snapshot();
        let is_unified = self.unify_parts(types, a, b);
        if !is_unified {
            self.roll_back(before);
        }
        is_unified
    }

    /// The type with every solved variable replaced by its solution.
    pub fn resolve(&self, types: &mut Types, ty: Ty) -> Ty {
        let ty = self.follow(types, ty);
        if types.has_infer(ty) || types.has_hole(ty) {
            types.map_parts(ty, |types, part| self.resolve(types, part))
        } else {
            ty
        }
    }

    /// The resolved type, unless a part of it is still unknown.
    pub fn fully_resolved(&self, types: &mut Types, ty: Ty) -> Option<Ty> {
        let ty = self.resolve(types, ty);
        (!types.has_infer(ty)).then_some(ty)
    }

    fn unify_parts(&mut self, types: &Types, a: Ty, b: Ty) -> bool {
        let (a, b) = (self.follow(types, a), self.follow(types, b));
        match (&types[a], &types[b]) {
            _ if a == b => true,
            (&Type::Infer(variable), _) => self.solve(types, variable, b),
            (_, &Type::Infer(variable)) => self.solve(types, variable, a),
            (&Type::Hole(hole), _) => self.fill(types, hole, b),
            (_, &Type::Hole(hole)) => self.fill(types, hole, a),
            (Type::Record(a, a_args), Type::Record(b, b_args)) => {
                a == b && a_args.iter().zip(b_args).all(|(&a, &b)| self.unify_parts(types, a, b))
            }
            // An error fits any type, and spreads to the variables in it so that they cause no more errors.
            (Type::Error, other) | (other, Type::Error) => {
                other.parts().all(|part| self.unify_parts(types, part, Ty::ERROR))
            }
            (&Type::List(a), &Type::List(b))
            | (&Type::Money(a), &Type::Money(b))
            | (&Type::Secret(a), &Type::Secret(b)) => self.unify_parts(types, a, b),
            (&Type::Map(a_key, a_value), &Type::Map(b_key, b_value)) => {
                self.unify_parts(types, a_key, b_key) && self.unify_parts(types, a_value, b_value)
            }
            (Type::Function(a_params, a_result), Type::Function(b_params, b_result)) => {
                a_params.len() == b_params.len()
                    && a_params.iter().zip(b_params).all(|(&a, &b)| self.unify_parts(types, a, b))
                    && self.unify_parts(types, *a_result, *b_result)
            }
            _ => false,
        }
    }

    fn solve(&mut self, types: &Types, variable: InferenceVariable, ty: Ty) -> bool {
        if self.occurs(types, variable, ty) {
            return false;
        }
        self.solutions[variable.index()] = Some(ty);
        self.trail.push(variable);
        true
    }

    /// A type that is erroneous, or that mentions a call's variables, says nothing that lasts.
    fn fill(&mut self, types: &Types, hole: usize, ty: Ty) -> bool {
        if hole < self.holes.len()
            && ty != Ty::ERROR
            && !types.has_infer(ty)
            && !self.mentions_hole(types, hole, ty)
        {
            self.holes[hole] = Some(ty);
        }
        true
    }

    fn mentions_hole(&self, types: &Types, hole: usize, ty: Ty) -> bool {
        let ty = self.follow(types, ty);
        types[ty] == Type::Hole(hole)
            || types.has_hole(ty) && types[ty].parts().any(|part| self.mentions_hole(types, hole, part))
    }

    /// Whether `ty` mentions the variable, which would then be an infinite type.
    fn occurs(&self, types: &Types, variable: InferenceVariable, ty: Ty) -> bool {
        let ty = self.follow(types, ty);
        match &types[ty] {
            _ if !types.has_infer(ty) => false,
            &Type::Infer(other) => other == variable,
            outer => outer.parts().any(|part| self.occurs(types, variable, part)),
        }
    }

    /// Replaces a solved variable by its solution, but not the variables inside that.
    fn follow(&self, types: &Types, mut ty: Ty) -> Ty {
        loop {
            let solution = match types[ty] {
                Type::Infer(variable) => self.solutions[variable.index()],
                Type::Hole(hole) => self.holes.get(hole).copied().flatten(),
                _ => None,
            };
            let Some(solution) = solution else { return ty };
            ty = solution;
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn two_variables() -> (Types, Inference, Ty, Ty) {
        let (mut types, mut inference) = (Types::default(), Inference::default());
        let (a, b) = (inference.fresh(&mut types), inference.fresh(&mut types));
        (types, inference, a, b)
    }

    #[test]
    fn both_sides_are_solved() {
        let (mut types, mut inference, a, b) = two_variables();
        let (left, right) = (types.intern(Type::Map(a, Ty::INT)), types.intern(Type::Map(Ty::TEXT, b)));
        assert!(inference.unify(&types, left, right));
        assert_eq!(inference.fully_resolved(&mut types, a), Some(Ty::TEXT));
        assert_eq!(inference.fully_resolved(&mut types, b), Some(Ty::INT));
    }

    #[test]
    fn a_later_solution_reaches_an_earlier_variable() {
        let (mut types, mut inference, a, b) = two_variables();
        let (unknown_items, ints) = (types.intern(Type::List(b)), types.intern(Type::List(Ty::INT)));
        assert!(inference.unify(&types, a, unknown_items));
        assert_eq!(inference.fully_resolved(&mut types, a), None);
        assert!(inference.unify(&types, Ty::INT, b));
        assert_eq!(inference.fully_resolved(&mut types, a), Some(ints));
    }

    #[test]
    fn a_type_cannot_contain_itself() {
        let (mut types, mut inference, a, b) = two_variables();
        let list = types.intern(Type::List(a));
        assert!(inference.unify(&types, a, b));
        assert!(!inference.unify(&types, b, list));
    }

    #[test]
    fn a_failure_solves_nothing() {
        let (mut types, mut inference, a, _) = two_variables();
        let (same, mixed) = (types.intern(Type::Map(a, a)), types.intern(Type::Map(Ty::TEXT, Ty::INT)));
        assert!(!inference.unify(&types, same, mixed));
        assert_eq!(inference.fully_resolved(&mut types, a), None);
    }

    #[test]
    fn rolling_back_keeps_what_was_solved_before() {
        let (mut types, mut inference, a, b) = two_variables();
        assert!(inference.unify(&types, a, Ty::INT));
        let snapshot = inference.snapshot();
        assert!(inference.unify(&types, b, Ty::TEXT));
        inference.roll_back(snapshot);
        assert_eq!(inference.fully_resolved(&mut types, a), Some(Ty::INT));
        assert_eq!(inference.fully_resolved(&mut types, b), None);
    }

    #[test]
    fn an_error_fits_and_spreads() {
        let (mut types, mut inference, a, _) = two_variables();
        let list = types.intern(Type::List(a));
        assert!(inference.unify(&types, list, Ty::ERROR));
        assert_eq!(inference.fully_resolved(&mut types, a), Some(Ty::ERROR));
    }
}
