//! The kinds of entry in the catalogue, and those that say what a type is called and what may be shown of it.

use std::collections::{HashMap, HashSet};

use serde::{Deserialize, Deserializer};

use super::{Conditions, Expiry, Holds, Link, Need, PartSpec, Serves, Setting};
use crate::pattern::glob_matches;

/// Each variant is a section of the files.
#[derive(Deserialize)]
#[serde(rename_all = "lowercase")]
pub(super) enum Entry {
    Traits(Traits),
    Holds(Holds),
    Serves(Serves),
    Settings(Setting),
    Expiry(Expiry),
    Parts(PartSpec),
    Needs(Need),
    Links(Link),
    Harmless(Harmless),
}

impl Entry {
    pub(super) fn types(&self) -> &Types {
        match self {
            Self::Traits(Traits { types, .. })
            | Self::Holds(Holds { types, .. })
            | Self::Serves(Serves { types, .. })
            | Self::Settings(Setting { types, .. })
            | Self::Expiry(Expiry { types, .. })
            | Self::Parts(PartSpec { types, .. })
            | Self::Needs(Need { types, .. })
            | Self::Links(Link { types, .. })
            | Self::Harmless(Harmless { types, .. }) => types,
        }
    }

    /// A setting that names no type is about all of its provider's.
    pub(super) fn applies_to(&self, type_name: &str) -> bool {
        self.types().names(type_name) || matches!(self, Self::Settings(setting) if setting.types.is_empty())
    }

    /// Whether it says what can go wrong with the types that it names, or that nothing can.
    pub(super) fn classifies(&self) -> bool {
        !matches!(self, Self::Traits(_) | Self::Links(_)) && !self.types().is_empty()
    }
}

/// Type names and globs over them. A data source is `data.NAME`.
#[derive(Default, Deserialize)]
pub(crate) struct Types(pub(super) Vec<String>);

impl Types {
    pub(crate) fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub(crate) fn names(&self, type_name: &str) -> bool {
        self.0.iter().any(|glob| glob_matches(glob, type_name))
    }
}

/// One string, or a list of them.
#[derive(Default)]
pub(crate) struct Words(Vec<String>);

impl std::ops::Deref for Words {
    type Target = [String];

    fn deref(&self) -> &[String] {
        &self.0
    }
}

impl<'de> Deserialize<'de> for Words {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let value = crate::resource::Value::deserialize(deserializer)?;
        Ok(Self(value.node().items().map(|item| item.scalar().unwrap_or_default().into_owned()).collect()))
    }
}

/// What holds for all of a provider's types.
#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct ProviderFacts {
    /// The redactor's rules were written for this provider, so the types in its schema show their attributes.
    pub(crate) open: bool,
    /// Otherwise only the attributes with these names are shown.
    pub(crate) shown: HashSet<String>,
    /// Its objects live only in the state, so nothing elsewhere can refer to them.
    pub(crate) local: bool,
    /// Accounts that belong to the cloud itself, such as those that deliver load balancers' logs.
    pub(crate) published_accounts: Vec<String>,
    /// The attributes that say most about a new resource, the most telling first.
    pub(crate) telling: Vec<String>,
    /// Switches that make a delete leave the real object in place.
    pub(super) skips_delete: Vec<String>,
    /// Switches that make a delete take no final snapshot.
    pub(super) skips_final_snapshot: Vec<String>,
    /// Where a type has none of those: attributes that ask for a final snapshot when they are set.
    pub(super) takes_final_snapshot: Vec<String>,
    /// Where its resources keep their tags, if not in `tags`.
    pub(super) tags: Vec<String>,
    /// Attributes that hold another's entries together with the provider's defaults, each with that other.
    pub(crate) merged: HashMap<String, String>,
    /// Paths that name the resource that has them, beside `id` and `name`.
    pub(super) names: Vec<String>,
    /// Paths of the addresses at which a resource is reached, and of parts that are created with it.
    pub(super) addresses: Vec<String>,
    /// Attributes that move with the clock, so a difference in them is no change.
    pub(super) clocks: Vec<String>,
    /// Types that entries describe from another version of the provider than the schema's.
    pub(super) other_versions: Vec<String>,
}

/// Where some types differ from the rest of their provider's.
#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct Traits {
    pub(super) types: Types,
    /// An older name of the same type.
    pub(super) alias_of: Option<String>,
    pub(super) names: Words,
    pub(super) addresses: Words,
    /// Attributes that look like the resource's own name or address, but are another's.
    pub(super) borrowed: Words,
    /// Names that the cloud makes from an attribute, written as `/aws/lambda/{function_name}`.
    pub(super) derived_names: Words,
    /// It owns its addresses, though what it is attached to shows them too.
    pub(super) owns_addresses: bool,
    /// Attributes that repeat other resources, and catch up with them one apply late.
    pub(super) copies: Words,
    /// Attributes that hold content, whatever their names suggest.
    pub(super) closed: Words,
    /// Sensitive paths that the schema misses.
    pub(super) sensitive: Words,
    /// Under these conditions its sensitive values are as likely to be part of a name as to be a secret.
    pub(super) published: Option<Conditions>,
    /// A new object means a new secret.
    pub(super) generates_secret: bool,
    /// Every release replaces it, as it does a task definition.
    pub(super) replaced_on_release: bool,
}

/// Types that were looked at, and whose loss does no harm of its own.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Harmless {
    pub(super) types: Types,
    #[expect(dead_code, reason = "it is there for whoever reads the file")]
    because: String,
}
