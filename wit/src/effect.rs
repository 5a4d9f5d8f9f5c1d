//! The kinds of authority that a function declares and an operator grants. The `.wit` files list them.

use std::fmt;

use serde::{Deserialize, Serialize};

macro_rules! effects {
    ($($variant:ident $name:literal $reach:literal $has_scopes:literal,)*) => {
        /// One kind of authority.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
        pub enum Effect {
            $(#[doc = $reach] #[serde(rename = $name)] $variant,)*
        }

        impl Effect {
            /// Every effect, in alphabetical order.
            pub const ALL: &[Effect] = &[$(Effect::$variant),*];

            /// The word for it after `uses` and in a budget.
            pub fn name(self) -> &'static str {
                match self { $(Effect::$variant => $name,)* }
            }

            /// What it reaches, for a person.
            pub fn reach(self) -> &'static str {
                match self { $(Effect::$variant => $reach,)* }
            }

            /// Whether a grant can give a part of it.
            pub fn has_scopes(self) -> bool {
                match self { $(Effect::$variant => $has_scopes,)* }
            }
        }
    };
}

include!(concat!(env!("OUT_DIR"), "/effects.rs"));

impl Effect {
    pub fn named(name: &str) -> Option<Effect> {
        Effect::ALL.iter().copied().find(|effect| effect.name() == name)
    }
}

impl fmt::Display for Effect {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.pad(self.name())
    }
}

/// A set of effects.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Effects(u16);

impl Effects {
    pub const NONE: Effects = Effects(0);

    pub fn all() -> Effects {
        Effect::ALL.iter().copied().collect()
    }

    pub fn is_empty(self) -> bool {
        self == Effects::NONE
    }

    pub fn contains(self, effect: Effect) -> bool {
        self.0 & Effects::from(effect).0 != 0
    }

    pub fn with(self, other: impl Into<Effects>) -> Effects {
        Effects(self.0 | other.into().0)
    }

    pub fn without(self, other: impl Into<Effects>) -> Effects {
        Effects(self.0 & !other.into().0)
    }

    pub fn iter(self) -> impl Iterator<Item = Effect> {
        Effect::ALL.iter().copied().filter(move |&effect| self.contains(effect))
    }
}

impl From<Effect> for Effects {
    fn from(effect: Effect) -> Effects {
        Effects(1 << effect as u16)
    }
}

impl FromIterator<Effect> for Effects {
    fn from_iter<I: IntoIterator<Item = Effect>>(effects: I) -> Effects {
        effects.into_iter().fold(Effects::NONE, Effects::with)
    }
}

/// As written after `uses`.
impl fmt::Display for Effects {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&self.iter().map(Effect::name).collect::<Vec<_>>().join(", "))
    }
}
