//! Everything that the catalogue says about one type.

use std::sync::OnceLock;

use super::format::{Entry, ProviderFacts, Traits};
use super::naming::AddressPaths;
use super::{Conditions, Expiry, Holds, Link, Need, PartSpec, Provider, Role, Serves, Setting, is_on};
use crate::address::Address;
use crate::resource::{Marks, Node, Resource, Value};

pub(crate) struct Kind {
    /// Empty for a type that the catalogue does not name.
    pub(super) name: &'static str,
    pub(crate) provider: &'static ProviderFacts,
    pub(crate) is_in_schema: bool,
    /// Whether some entry says what can go wrong with it, or that nothing can.
    pub(crate) is_classified: bool,
    pub(crate) sensitive_paths: Vec<String>,
    pub(super) traits: Vec<&'static Traits>,
    pub(crate) holds: Vec<&'static Holds>,
    pub(crate) serves: Vec<&'static Serves>,
    pub(crate) settings: Vec<&'static Setting>,
    pub(crate) expiry: Vec<&'static Expiry>,
    pub(crate) parts: Vec<&'static PartSpec>,
    pub(crate) needs: Vec<&'static Need>,
    pub(crate) links: Vec<&'static Link>,
    pub(super) address_paths: OnceLock<AddressPaths>,
}

impl Kind {
    pub(super) fn gather(provider: &'static Provider, own_name: &'static str) -> Self {
        let alias = provider.entries_about(own_name).into_iter().find_map(|entry| match entry {
            Entry::Traits(traits) => traits.alias_of.as_deref(),
            _ => None,
        });
        let (name, listing) = (alias.unwrap_or(own_name), provider.listing(own_name));
        let mut kind = Self {
            name,
            provider: &provider.facts,
            is_in_schema: listing.is_in_schema,
            is_classified: false,
            sensitive_paths: listing.sensitive,
            traits: Vec::new(),
            holds: Vec::new(),
            serves: Vec::new(),
            settings: Vec::new(),
            expiry: Vec::new(),
            parts: Vec::new(),
            needs: Vec::new(),
            links: Vec::new(),
            address_paths: OnceLock::new(),
        };
        for entry in provider.entries_about(name) {
            kind.is_classified |= entry.classifies();
            match entry {
                Entry::Traits(traits) => kind.traits.push(traits),
                Entry::Holds(holds) => kind.holds.push(holds),
                Entry::Serves(serves) => kind.serves.push(serves),
                Entry::Settings(setting) => kind.settings.push(setting),
                Entry::Expiry(expiry) => kind.expiry.push(expiry),
                Entry::Parts(part) => kind.parts.push(part),
                Entry::Needs(need) => kind.needs.push(need),
                Entry::Links(link) => kind.links.push(link),
                Entry::Harmless(_) => {}
            }
        }
        kind.sensitive_paths.extend(kind.traits.iter().flat_map(|entry| entry.sensitive.iter()).cloned());
        kind
    }

    /// A resource of this type, with its marks and the schema's.
    pub(crate) fn resource(&self, address: Address, values: Value, marks: Marks<'_>) -> Resource {
        Resource::new(address, values, marks, &self.sensitive_paths)
    }

    /// The type's name, the same for all its aliases.
    pub(crate) fn canonical<'a>(&self, type_name: &'a str) -> &'a str {
        if self.name.is_empty() { type_name } else { self.name }
    }

    pub(crate) fn skips_delete(&self, values: Node<'_>) -> bool {
        self.provider.skips_delete.iter().any(|switch| values.get(switch).is_true())
    }

    /// `None` for a type that has no such setting.
    pub(crate) fn takes_final_snapshot(&self, values: Node<'_>) -> Option<bool> {
        if let Some(skips) = self.provider.skips_final_snapshot.iter().find_map(|switch| values.get(switch).bool()) {
            return Some(!skips);
        }
        let asking = self.provider.takes_final_snapshot.iter().find(|attribute| values.has(attribute))?;
        Some(is_on(values.get(asking)))
    }

    pub(crate) fn tag_paths(&self) -> impl Iterator<Item = &'static str> {
        self.provider.tags.iter().map(String::as_str).chain(["tags"])
    }

    /// Whether a resource has the tag `KEY` or `KEY=VALUE`, in a map or in a list of keys and values.
    pub(crate) fn has_tag(&self, values: Node<'_>, tag: &str) -> bool {
        let (key, wanted) = tag.split_once('=').map_or((tag, None), |(key, value)| (key, Some(value)));
        let is_wanted = |value: Node<'_>| wanted.is_none_or(|wanted| value.str().unwrap_or_default() == wanted);
        self.tag_paths().flat_map(|path| values.all(path)).any(|tags| {
            let in_map = tags.has(key) && is_wanted(tags.get(key));
            in_map || (tags.get("key").str() == Some(key) && is_wanted(tags.get("value")))
        })
    }

    pub(crate) fn plays(&self, role: Role) -> bool {
        self.parts.iter().any(|spec| spec.role == role)
    }

    /// The word after the provider's in its name, such as `s3`.
    pub(crate) fn service(&self) -> &'static str {
        self.name.split('_').nth(1).unwrap_or_default()
    }

    /// Whether it is only an entry in another resource's list, as a standalone rule or policy is.
    pub(crate) fn is_helper(&self) -> bool {
        !self.parts.is_empty() && self.parts.iter().all(|spec| spec.is_standalone())
    }

    /// The attributes that repeat other resources, and catch up with them one apply late.
    pub(crate) fn copies(&self) -> impl Iterator<Item = &'static str> {
        self.traits.iter().flat_map(|entry| entry.copies.iter()).map(String::as_str)
    }

    pub(crate) fn is_copy(&self, attribute: &str) -> bool {
        self.copies().any(|copy| copy == attribute)
    }

    /// Whether this attribute holds content, whatever its name suggests.
    pub(crate) fn closes(&self, attribute: &str) -> bool {
        self.traits.iter().any(|entry| entry.closed.iter().any(|closed| closed == attribute))
    }

    /// Whether this object's sensitive values are as likely to be part of a name as to be a secret.
    pub(crate) fn is_published(&self, values: Node<'_>) -> bool {
        self.traits.iter().filter_map(|entry| entry.published.as_ref()).any(|when| when.all_hold(values))
    }

    /// Whether an attribute is sensitive, or decides [`Self::is_published`].
    pub(crate) fn bears_on_secrets(&self, attribute: &str) -> bool {
        let conditions = self.traits.iter().filter_map(|entry| entry.published.as_ref()).flat_map(Conditions::paths);
        self.sensitive_paths.iter().chain(conditions).any(|path| path.split('.').next() == Some(attribute))
    }

    pub(crate) fn is_replaced_on_release(&self) -> bool {
        self.traits.iter().any(|entry| entry.replaced_on_release)
    }

    pub(crate) fn generates_secret(&self) -> bool {
        self.traits.iter().any(|entry| entry.generates_secret)
    }

    /// The attributes that differ in a way that matters.
    pub(crate) fn changed_attributes<'a>(&self, before: Node<'a>, after: Node<'a>) -> Vec<&'a str> {
        let is_clock = |name: &str| self.provider.clocks.iter().any(|clock| clock == name);
        before.differing_keys(after).filter(|name| !is_clock(name)).collect()
    }
}
