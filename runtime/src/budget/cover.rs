//! Decides whether one budget allows everything that another does.
//!
//! A grant that names something can reach more than a broad one, as `env:STORED` and
//! `fs:write:.git` do. So the broad grant does not cover it.

use std::path::Path;

use sabline_abi::Effect;
use sabline_abi::grant::{Access, FileGrant, Grant, GrantPath, SecretName};

use super::{Budget, BudgetEntry, file_grant, serves_credentials};
use crate::paths::protected::{self, StartupFiles};

impl Budget {
    /// What this budget asks for that `ceiling` does not cover, each as a grant.
    pub fn beyond(&self, ceiling: &Budget) -> Vec<String> {
        let uncovered = self.items().filter(|item| !ceiling.covers(&item.grant, self));
        let exceeds = |limit: &&BudgetEntry| {
            let tool = limit.grant.tool();
            limit.count.is_some_and(|most| {
                let is_asked = |effect| match tool {
                    Some(tool) => self.grants().any(|grant| grant.tool() == Some(tool)),
                    None => self.effects().contains(effect),
                };
                let asked = |effect| self.count(effect).into_iter().chain(self.tool_count(tool)).min();
                limit
                    .grant
                    .effects()
                    .iter()
                    .any(|effect| is_asked(effect) && asked(effect).is_none_or(|n| n > most))
            })
        };
        let counts = ceiling
            .items()
            .filter(exceeds)
            .map(|limit| format!("{} with no count or a larger one", limit.text));
        uncovered.map(|item| item.text.clone()).chain(counts).collect()
    }

    /// Holds every operation to `ceiling` as well. That matters even when nothing is [`beyond`](Budget::beyond)
    /// it, because `fs:secret:` and `secret:` grants also take something away.
    pub fn under(mut self, ceiling: Budget) -> Budget {
        self.ceiling = Some(Box::new(match self.ceiling.take() {
            Some(lower) => lower.under(ceiling),
            None => ceiling,
        }));
        self
    }

    /// `asker` is the budget that the grant is part of.
    fn covers(&self, asked: &Grant, asker: &Budget) -> bool {
        let any = |covers: &dyn Fn(&Grant) -> bool| self.grants().any(covers);
        let is_whole = |effect| self.is_whole(effect);
        asked.effects().without(asker.denied).without(self.effects()).is_empty()
            && match asked {
                Grant::Whole(effect) => is_whole(*effect),
                Grant::Files(asked) => {
                    any(&|grant| grant.files().iter().any(|files| covers_files(files, asked)))
                }
                Grant::Hosts(asked) => {
                    let address = asked.name().trim_matches(['[', ']']).parse();
                    is_whole(Effect::Net) && !address.is_ok_and(serves_credentials)
                        || any(&|grant| grant.hosts().is_some_and(|hosts| hosts.includes(asked)))
                }
                Grant::Variable(name) => any(&|grant| grant.variable() == Some(name)),
                Grant::Declassify(name, place) => {
                    let reveals_place = |place: &GrantPath| {
                        let file = SecretName::File(place.clone());
                        let is_bound = self.bindings().any(|binding| binding.secret == file);
                        any(&|grant| grant.reveals_file(&place.resolved, is_bound))
                    };
                    place.as_ref().map_or_else(|| self.may_reveal(name), reveals_place)
                }
                Grant::Binding(asked) => self.bindings().any(|binding| {
                    binding.secret == asked.secret
                        && binding.place == asked.place
                        && binding.to.includes(&asked.to)
                }),
                Grant::Program(name, file) => {
                    is_whole(Effect::Proc) && !name.contains('/')
                        || any(&|grant| matches!(grant, Grant::Program(_, granted) if granted == file))
                }
                Grant::Module(name) => {
                    is_whole(Effect::Ffi)
                        || any(&|grant| matches!(grant, Grant::Module(granted) if granted == name))
                }
                Grant::Tool(name, pattern) => {
                    let asked: Vec<_> = asker.patterns(name).collect();
                    // Patterns are compared as text, and every argument that the ceiling holds stays held.
                    self.grants_any_arguments(name)
                        || self.patterns(name).any(|granted| Some(granted) == pattern.as_ref())
                            && self
                                .patterns(name)
                                .all(|held| asked.iter().any(|own| own.argument == held.argument))
                }
                Grant::ToolCount(_) => true,
            }
    }
}

fn covers_files(granted: &FileGrant, asked: &FileGrant) -> bool {
    // No run is known here. One that has another PATH still holds each write to the ceiling.
    let startup = StartupFiles::default();
    // A link with a protected name makes its target protected under that name.
    let is_named =
        |path: &Path| protected::is_credential(path) || granted.access == Access::Write && startup.has(path);
    granted.access == asked.access
        && asked.scope.as_ref().map_or(granted.scope.is_none(), |GrantPath { written, resolved, .. }| {
            file_grant::reaches(granted, resolved, &startup)
                && (written == resolved
                    || !is_named(written)
                    || file_grant::names(granted, resolved, is_named))
        })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn is_inside(asked: &str, ceiling: &str) -> bool {
        Budget::of_claims(asked).unwrap().beyond(&Budget::of_claims(ceiling).unwrap()).is_empty()
    }

    #[test]
    fn a_narrower_budget_is_inside() {
        for (asked, ceiling) in [
            ("fs:read:./data/a.csv,fs:write:out@3", "fs:read:data/,fs:write@5"),
            ("fs:read:a/../b", "fs:read:."),
            ("fs:read:../x,fs:write:/tmp", "fs"),
            ("fs:write:.git/hooks", "fs:write:.git"),
            ("net:a.example.com:443,net:*.example.com", "net:*.example.com"),
            ("env:T,net:a.test,secret:T:to=a.test:443", "secret:T:to=a.test"),
            ("declassify:REGION", "declassify"),
            ("ffi:os.path,proc:git", "ffi:os,proc"),
            ("tool:mail:to=*@a.test,tool@2", "tool:mail:to=*@a.test,tool:mail:to=me,tool@2"),
            ("io", "io,net@1,tool:search@1"),
        ] {
            assert!(is_inside(asked, ceiling), "{asked} in {ceiling}");
        }
    }

    #[test]
    fn a_budget_that_is_wider_or_names_a_protected_target_is_outside() {
        for (asked, ceiling) in [
            ("fs:read:database", "fs:read:data"),
            ("fs:read:../x", "fs:read:."),
            ("fs:read:/x", "fs:read:."),
            ("fs:write:data", "fs:read:data"),
            ("fs:read", "fs:read:/"),
            ("fs:read:.", "fs:read@5"),
            ("fs:read:.env", "fs"),
            ("fs:secret:keys", "fs:read:."),
            ("fs:write:.git", "fs:write:."),
            ("net:a.test", "net:a.test:443"),
            ("net:*.b.example.com", "net:*.example.com"),
            ("net:169.254.169.254", "net"),
            ("env:STORED", "env"),
            ("declassify:T", "declassify,secret:T:to=a.test"),
            ("secret:T:to=a.test", "env:T,net"),
            ("secret:T:to=a.test:query=k", "secret:T:to=a.test"),
            ("proc:sh", "proc:git"),
            ("ffi", "ffi:math"),
            ("tool:mail", "tool:mail:to=me"),
            ("tool:mail:to=me", "tool:mail:to=me,tool:mail:cc=me"),
            ("tool:search", "tool:search@1"),
        ] {
            assert!(!is_inside(asked, ceiling), "{asked} in {ceiling}");
        }
    }
}
