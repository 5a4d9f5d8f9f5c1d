//! Indexes the grants that a program claims to need, so that asking whether they cover another grant is fast.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::path::Path;

use sabline_abi::grant::{Binding, FileGrant, Grant, SecretName};

use super::Budget;

/// Nothing is looked up on this machine.
pub struct Claims {
    by_text: BTreeMap<String, Grant>,
    /// By what each is about, so that a grant is compared with only the few that could cover it.
    by_subject: HashMap<String, Vec<Grant>>,
}

impl Claims {
    /// In any order, and perhaps with repeats.
    pub fn new(grants: impl IntoIterator<Item = Grant>) -> Claims {
        let by_text: BTreeMap<_, _> = grants.into_iter().map(|grant| (grant.to_string(), grant)).collect();
        let mut by_subject: HashMap<_, Vec<_>> = HashMap::new();
        for grant in by_text.values() {
            for subject in subjects(grant) {
                by_subject.entry(subject).or_default().push(grant.clone());
            }
        }
        Claims { by_text, by_subject }
    }

    /// Whether they allow all that the grant does.
    pub fn covers(&self, grant: &Grant) -> bool {
        self.by_text.contains_key(&grant.to_string()) || is_covered(grant, self.near(grant).cloned())
    }

    /// Sorted, and without the grants that another covers. Of two spellings of one, the first stays.
    pub fn reduced(&self) -> Vec<Grant> {
        let is_needless = |text: &str, own: &Grant| {
            self.near(own).any(|other| {
                is_covered(own, [other.clone()])
                    && (other.to_string().as_str() < text || !is_covered(other, [own.clone()]))
            })
        };
        self.by_text
            .iter()
            .filter(|(text, grant)| !is_needless(text, grant))
            .map(|(_, grant)| grant.clone())
            .collect()
    }

    /// Those about the same thing, about a folder or a domain that holds it, or about nothing in particular.
    fn near(&self, asked: &Grant) -> impl Iterator<Item = &Grant> {
        let mut keys = BTreeSet::from([String::new()]);
        for subject in subjects(asked) {
            keys.extend(Path::new(&subject).ancestors().map(|folder| folder.to_string_lossy().into_owned()));
            keys.extend(subject.split_once('.').map(|(_, domain)| domain.to_owned()));
        }
        keys.into_iter().filter_map(|key| self.by_subject.get(&key)).flatten()
    }
}

fn is_covered(asked: &Grant, by: impl IntoIterator<Item = Grant>) -> bool {
    Budget::of_grants([asked.clone()]).beyond(&Budget::of_grants(by)).is_empty()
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
        | Grant::Declassify(_, Some(scope)) => {
            vec![text(&scope.resolved)]
        }
        Grant::Hosts(hosts) => vec![hosts.name().to_owned()],
        Grant::Variable(name)
        | Grant::Declassify(name, None)
        | Grant::Module(name)
        | Grant::Tool(name, _) => {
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
