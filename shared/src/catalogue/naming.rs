//! What names a resource, as opposed to repeating another's name. Lookups, references and renames all ask here.

use std::borrow::Cow;

use super::Kind;
use crate::resource::Node;

/// One of a resource's own names or addresses.
pub(crate) struct Name<'a> {
    pub(crate) path: &'a str,
    pub(crate) value: Cow<'a, str>,
}

/// A type's paths of addresses by their top-level attribute, each with its position among them all. A provider lists
/// dozens, of which a resource has one or two.
pub(super) type AddressPaths = foldhash::HashMap<&'static str, Vec<(usize, &'static str)>>;

impl Kind {
    pub(crate) fn is_borrowed(&self, path: &str) -> bool {
        self.traits.iter().any(|entry| entry.borrowed.iter().any(|borrowed| borrowed == path))
    }

    fn name_paths(&self) -> impl Iterator<Item = &'static str> {
        let own = self.traits.iter().flat_map(|entry| entry.names.iter());
        self.provider.names.iter().chain(own).map(String::as_str)
    }

    /// `function_name` is a function's own name, and only a reference in a function's permission.
    fn looks_like_name(&self, attribute: &str) -> bool {
        let subject = ["_name", "_id", "_arn", "_identifier"].iter().find_map(|suffix| attribute.strip_suffix(suffix));
        let unversioned = self.name.trim_end_matches(|c: char| c.is_ascii_digit()).trim_end_matches("_v");
        let is_own_kind = [self.name, unversioned]
            .iter()
            .any(|name| name.strip_suffix(subject.unwrap_or(attribute)).is_some_and(|rest| rest.ends_with('_')));
        is_own_kind || matches!(attribute, "id" | "name") || self.name_paths().any(|path| path == attribute)
    }

    /// Whether a top-level attribute can hold one of [`Self::names`].
    pub(crate) fn is_name_attribute(&self, attribute: &str) -> bool {
        self.looks_like_name(attribute) || self.name_paths().any(|path| path.split('.').next() == Some(attribute))
    }

    /// Its id, ARN and names.
    pub(crate) fn names<'a>(&self, values: Node<'a>) -> Vec<Name<'a>> {
        let mut names = Vec::new();
        for (path, value) in values.entries() {
            if let Some(value) = value.str()
                && self.looks_like_name(path)
                && !self.is_borrowed(path)
                && !self.only_repeats(values, value)
            {
                names.push(Name { path, value: value.into() });
            }
        }
        for path in self.name_paths().filter(|path| path.contains('.')) {
            names.extend(
                values.all(path).into_iter().filter_map(Node::str).map(|value| Name { path, value: value.into() }),
            );
        }
        // The id is the plainest way to say why something matched.
        names.sort_by_key(|name| name.path != "id" && name.path != "arn");
        names
    }

    /// A helper, such as a bucket's versioning, has no tags or ARN of its own, and its id repeats a reference.
    fn only_repeats(&self, values: Node<'_>, name: &str) -> bool {
        let has_own_arn = values.get("arn").str().is_some() && !self.is_borrowed("arn");
        if has_own_arn || values.has("tags") {
            return false;
        }
        let is_reference = |attribute: &str| attribute == "resource_id" || !self.looks_like_name(attribute);
        values.entries().any(|(attribute, value)| value.str() == Some(name) && is_reference(attribute))
    }

    /// Names that the cloud makes from its attributes, such as a function's log group.
    pub(crate) fn derived_names<'a>(&self, values: Node<'a>) -> Vec<Name<'a>> {
        let templates = self.traits.iter().flat_map(|entry| entry.derived_names.iter());
        templates.filter_map(|path| Some(Name { path, value: fill(path, values)?.into() })).collect()
    }

    pub(crate) fn address_paths(&self) -> impl Iterator<Item = &'static str> {
        let links_others = self.name.ends_with("_association") || self.name.ends_with("_attachment");
        let own = self.traits.iter().flat_map(|entry| entry.addresses.iter());
        let paths = self.provider.addresses.iter().chain(own).map(String::as_str);
        paths.filter(move |path| !links_others && !self.is_borrowed(path))
    }

    fn address_paths_in(&self, attribute: &str) -> &[(usize, &'static str)] {
        let index = || {
            let mut by_attribute = AddressPaths::default();
            for (position, path) in self.address_paths().enumerate() {
                by_attribute.entry(path.split('.').next().unwrap_or(path)).or_default().push((position, path));
            }
            by_attribute
        };
        self.address_paths.get_or_init(index).get(attribute).map(Vec::as_slice).unwrap_or_default()
    }

    /// Whether the whole of a top-level attribute is one of its addresses.
    pub(crate) fn is_address(&self, attribute: &str) -> bool {
        self.address_paths_in(attribute).iter().any(|(_, path)| *path == attribute)
    }

    /// The addresses at which it is reached, and the parts that are created with it.
    pub(crate) fn addresses<'a>(&self, values: Node<'a>) -> Vec<Name<'a>> {
        let mut addresses = Vec::new();
        let set = values.entries().filter(|(_, value)| !value.value().is_blank());
        let mut paths: Vec<_> = set.flat_map(|(attribute, _)| self.address_paths_in(attribute)).copied().collect();
        paths.sort_unstable();
        for (_, path) in paths {
            let listed = values.all(path).into_iter().filter_map(Node::str).flat_map(|value| value.split(','));
            addresses.extend(listed.map(|value| Name { path, value: value.into() }));
        }
        addresses
    }

    pub(crate) fn owns_addresses(&self) -> bool {
        self.traits.iter().any(|entry| entry.owns_addresses)
    }
}

/// Puts attributes' values in place of `{attribute}`. `None` if one has no value.
pub(crate) fn fill(template: &str, values: Node<'_>) -> Option<String> {
    let mut pieces = template.split('{');
    let mut filled = pieces.next()?.to_owned();
    for piece in pieces {
        let (path, literal) = piece.split_once('}')?;
        filled.push_str(&values.all_within(path).first()?.node().scalar()?);
        filled.push_str(literal);
    }
    Some(filled)
}
