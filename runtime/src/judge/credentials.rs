//! Decides whether a script may hold a secret, ask about it, see it, or send it to a host.

use sabline_abi::grant::Binding;
use sabline_abi::{Code, Effect, Grant, Problem, Remedy, grant_text, quoted};
use url::Url;

use super::host_and_port;
use crate::budget::{Budget, BudgetEntry};
use crate::vault::HeldSecret;

/// The grant that lets a script hold a variable, unseen.
pub fn grant_to_hold<'b>(budget: &'b Budget, name: &str) -> Result<&'b BudgetEntry, Problem> {
    budget.permitting(|grant| grant.is_whole(Effect::Env) || grant.variable() == Some(name)).ok_or_else(
        || {
            ungranted(
                budget,
                &format!("`env` for the variable {}", quoted(name)),
                Grant::Variable(name.to_owned()),
            )
        },
    )
}

/// Whether a variable is set is a fact about it, so the grant must name it.
pub fn grant_to_test<'b>(budget: &'b Budget, name: &str) -> Result<&'b BudgetEntry, Problem> {
    budget.permitting(|grant| grant.variable() == Some(name)).ok_or_else(|| {
        let what = format!("{} by name, so the script may not ask whether it is set", quoted(name));
        ungranted(budget, &what, Grant::Variable(name.to_owned()))
    })
}

/// The grant that lets a script see a secret's bytes.
pub fn grant_to_reveal<'b>(budget: &'b Budget, secret: &HeldSecret) -> Result<&'b BudgetEntry, Problem> {
    let is_bound = budget.layers().flat_map(Budget::bindings).any(|binding| secret.is(&binding.secret));
    let reveals = |grant: &Grant| match (grant, secret) {
        (Grant::Declassify(granted, _), HeldSecret::Variable(name)) => {
            granted == name && budget.may_reveal(name)
        }
        (_, HeldSecret::Variable(name)) => grant.is_whole(Effect::Declassify) && budget.may_reveal(name),
        (_, HeldSecret::File { path, .. }) => grant.reveals_file(path, is_bound),
        (_, HeldSecret::Result { .. }) => grant.is_whole(Effect::Declassify),
    };
    budget.permitting(reveals).ok_or_else(|| {
        let binding = if is_bound { ", which a `secret:` grant binds" } else { "" };
        let grant = match secret {
            HeldSecret::Variable(_) | HeldSecret::File { .. } => Grant::declassify(&secret.name()),
            HeldSecret::Result { .. } => Grant::Whole(Effect::Declassify),
        };
        ungranted(budget, &format!("`declassify` for {}{binding}", quoted(&secret.name())), grant)
    })
}

/// The grant that lets a secret go to the URL's host, and its binding, which says where in the request.
pub fn grant_to_send<'b>(
    budget: &'b Budget,
    secret: &HeldSecret,
    url: &Url,
) -> Result<(&'b BudgetEntry, &'b Binding), Problem> {
    let (host, port) = host_and_port(url);
    let binds = |grant: &Grant| matches!(grant, Grant::Binding(binding) if secret.is(&binding.secret) && binding.to.covers(host, port));
    if let Some(item @ BudgetEntry { grant: Grant::Binding(binding), .. }) = budget.permitting(binds) {
        return Ok((item, binding));
    }
    let (name, destination) = (secret.name(), grant_text::destination(url).unwrap_or_default());
    let message = format!(
        "no grant lets the secret {} go to `{destination}` (this run allows {budget})",
        quoted(&name)
    );
    Err(Problem::new(Code::HostDenied, message)
        .maybe_fix(Remedy::risky_grant(Grant::binding(&name, &destination))))
}

fn ungranted(budget: &Budget, what: &str, grant: Grant) -> Problem {
    let message = format!("this run does not grant {what} (it allows {budget})");
    Problem::new(Code::UngrantedEffect, message).maybe_fix(Remedy::grant(grant))
}
