//! A long list of grants that some program claims to need, against which others are tried one by one.

use std::collections::{BTreeSet, HashMap};
use std::path::Path;

use super::{Binding, Budget, FileGrant, Grant, Item, SecretName};

/// Nothing is looked up on this machine. A grant that cannot be read covers only itself.
pub struct Claims {
    texts: BTreeSet<String>,
    /// By what each is about, so that a grant is compared with only the few that could cover it.
    items: HashMap<String, Vec<Item>>,
}

impl Claims {
    /// Each is one grant.
    pub fn new(grants: &[String]) -> Claims {
        let mut items: HashMap<_, Vec<_>> = HashMap::new();
        for item in
            grants.iter().filter_map(|grant| Budget::of_claims(grant).ok()).flat_map(|budget| budget.items)
        {
            subjects(&item.grant)
                .into_iter()
                .for_each(|subject| items.entry(subject).or_default().push(item.clone()));
        }
        Claims { texts: grants.iter().cloned().collect(), items }
    }

    /// Whether they allow all that the grant does.
    pub fn covers(&self, grant: &str) -> bool {
        let is_covered =
            |asked: Budget| asked.beyond(&Budget::of_items(self.near(&asked).cloned().collect())).is_empty();
        self.texts.contains(grant) || Budget::of_claims(grant).is_ok_and(is_covered)
    }

    /// Sorted, and without the grants that another covers. Of two spellings of one, the first stays.
    pub fn reduced(&self) -> Vec<String> {
        let is_needless = |text: &str| {
            let Ok(own) = Budget::of_claims(text) else { return false };
            self.near(&own).filter(|item| item.text != text).any(|item| {
                let other = Budget::of_items(vec![item.clone()]);
                own.beyond(&other).is_empty() && (item.text.as_str() < text || !other.beyond(&own).is_empty())
            })
        };
        self.texts.iter().filter(|text| !is_needless(text)).cloned().collect()
    }

    /// Those about the same thing, about a folder or a domain that holds it, or about nothing in particular.
    fn near(&self, asked: &Budget) -> impl Iterator<Item = &Item> {
        let mut keys = BTreeSet::from([String::new()]);
        for subject in asked.grants().flat_map(subjects) {
            keys.extend(Path::new(&subject).ancestors().map(|folder| folder.to_string_lossy().into_owned()));
            keys.extend(subject.split_once('.').map(|(_, domain)| domain.to_owned()));
        }
        keys.into_iter().filter_map(|key| self.items.get(&key)).flatten()
    }
}

/// The paths, hosts and names in a grant.
fn subjects(grant: &Grant) -> Vec<String> {
    let text = |path: &Path| path.to_string_lossy().into_owned();
    match grant {
        Grant::Whole(_) | Grant::ToolCount(_) | Grant::Files(FileGrant { scope: None, .. }) => {
            vec![String::new()]
        }
        Grant::Files(FileGrant { scope: Some(scope), .. })
        | Grant::Program(_, scope)
        | Grant::Reveal(_, Some(scope)) => {
            vec![text(&scope.resolved)]
        }
        Grant::Hosts(hosts) => vec![hosts.name().to_owned()],
        Grant::Variable(name) | Grant::Reveal(name, None) | Grant::Module(name) | Grant::Tool(name, _) => {
            vec![name.clone()]
        }
        Grant::Binding(Binding { secret: SecretName::Variable(name), to, .. }) => {
            vec![name.clone(), to.name().to_owned()]
        }
        Grant::Binding(Binding { secret: SecretName::File(scope), to, .. }) => {
            vec![text(&scope.resolved), to.name().to_owned()]
        }
    }
}
