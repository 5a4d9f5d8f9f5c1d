//! Comparing what two versions of a program say they need.

use std::collections::BTreeSet;

use sabline_runtime::Budget;

/// No bound exceeds every number.
pub fn exceeds(count: Option<u64>, most: Option<u64>) -> bool {
    most.is_some_and(|most| count.is_none_or(|count| count > most))
}

pub fn shown_count(count: Option<u64>) -> String {
    count.map_or("any number of".to_owned(), |count| count.to_string())
}

/// A list of grants, against which others are tried one by one.
pub struct Covering {
    texts: BTreeSet<String>,
    budget: Option<Budget>,
}

impl Covering {
    /// One that cannot be read covers only itself.
    pub fn new(grants: &[String]) -> Covering {
        let sound: Vec<_> = grants.iter().filter(|grant| Budget::of_claims(grant).is_ok()).cloned().collect();
        Covering { texts: grants.iter().cloned().collect(), budget: Budget::of_claims(&sound.join(",")).ok() }
    }

    pub fn covers(&self, grant: &str) -> bool {
        let asked = || Budget::of_claims(grant).ok().zip(self.budget.as_ref());
        self.texts.contains(grant) || asked().is_some_and(|(asked, granted)| asked.beyond(granted).is_empty())
    }
}
