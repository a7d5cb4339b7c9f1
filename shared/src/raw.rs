//! Unredacted values. They cannot be displayed or serialized, and their `Debug` shows nothing.

use std::fmt;

use serde_json::Value;

/// Attributes that move with the clock, so a difference in them is no change.
const CLOCK_LIKE: [&str; 6] = [
    "latest_restorable_time",
    "earliest_restorable_time",
    "last_accessed_date",
    "password_last_used",
    "size_in_bytes",
    "recovery_points",
];

/// The attributes of one object, or one output: never a whole document.
#[derive(Clone, Default)]
pub(crate) struct Raw(Value);

impl Raw {
    pub(crate) fn new(value: Value) -> Self {
        Self(value)
    }

    pub(crate) fn parse(json: &str) -> Result<Self, serde_json::Error> {
        serde_json::from_str(json).map(Self)
    }

    pub(crate) fn node(&self) -> Node<'_> {
        Node(&self.0)
    }

    /// Drops the members that `unwanted` names, at every depth.
    pub(crate) fn without(mut self, unwanted: fn(&str) -> bool) -> Self {
        prune(&mut self.0, unwanted);
        self
    }

    /// For the redactor alone.
    pub(crate) fn into_exposed(self) -> Value {
        self.0
    }
}

pub(crate) fn prune(value: &mut Value, unwanted: fn(&str) -> bool) {
    match value {
        Value::Array(items) => items.iter_mut().for_each(|item| prune(item, unwanted)),
        Value::Object(entries) => {
            entries.retain(|key, _| !unwanted(key));
            entries.values_mut().for_each(|inner| prune(inner, unwanted));
        }
        _ => {}
    }
}

impl fmt::Debug for Raw {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str("Raw")
    }
}

/// A place inside a [`Raw`]. A missing place reads as null.
#[derive(Clone, Copy)]
pub(crate) struct Node<'a>(&'a Value);

impl<'a> Node<'a> {
    pub(crate) const NULL: Node<'static> = Node(&Value::Null);

    pub(crate) fn new(value: &'a Value) -> Self {
        Self(value)
    }

    pub(crate) fn get(self, key: &str) -> Self {
        Self(&self.0[key])
    }

    pub(crate) fn at(self, index: usize) -> Self {
        Self(&self.0[index])
    }

    /// Everything at a dotted path, through any lists on the way.
    pub(crate) fn all(self, path: &str) -> Vec<Self> {
        let step = |nodes: Vec<Self>, key| nodes.into_iter().flat_map(|node| node.get(key).items()).collect();
        path.split('.').fold(vec![self], step)
    }

    /// A list's members. Null has none, and any other value is its own only member.
    pub(crate) fn items(self) -> impl Iterator<Item = Self> {
        let items = match self.0 {
            Value::Array(items) => items.as_slice(),
            Value::Null => &[],
            single => std::slice::from_ref(single),
        };
        items.iter().map(Self)
    }

    pub(crate) fn entries(self) -> impl Iterator<Item = (&'a str, Self)> {
        self.0.as_object().into_iter().flatten().map(|(key, value)| (key.as_str(), Self(value)))
    }

    pub(crate) fn strings(self) -> impl Iterator<Item = &'a str> {
        self.items().filter_map(Self::str)
    }

    /// The string here, unless it is empty: providers write `""` and null interchangeably.
    pub(crate) fn str(self) -> Option<&'a str> {
        self.0.as_str().filter(|text| !text.is_empty())
    }

    pub(crate) fn int(self) -> Option<i64> {
        self.0.as_i64().or_else(|| self.str()?.parse().ok())
    }

    pub(crate) fn bool(self) -> Option<bool> {
        self.0.as_bool().or_else(|| self.str()?.parse().ok())
    }

    pub(crate) fn is_true(self) -> bool {
        self.bool() == Some(true)
    }

    pub(crate) fn is_list(self) -> bool {
        self.0.is_array()
    }

    pub(crate) fn is_object(self) -> bool {
        self.0.is_object()
    }

    /// Whether this is null, `[]` or `{}`, which a second apply turns into one another.
    pub(crate) fn is_empty(self) -> bool {
        match self.0 {
            Value::Null => true,
            Value::Array(items) => items.is_empty(),
            Value::Object(entries) => entries.is_empty(),
            _ => false,
        }
    }

    /// Whether a mask, such as `after_unknown`, is set here or anywhere below.
    pub(crate) fn any_set(self) -> bool {
        match self.0 {
            Value::Array(_) => self.items().any(Self::any_set),
            Value::Object(_) => self.entries().any(|(_, inner)| inner.any_set()),
            other => other == &Value::Bool(true),
        }
    }

    /// Whether a resource has the tag `KEY` or `KEY=VALUE`.
    pub(crate) fn has_tag(self, tag: &str) -> bool {
        let (key, wanted) = tag.split_once('=').map_or((tag, None), |(key, value)| (key, Some(value)));
        let mut tags = self.get("tags").entries().chain(self.get("tags_all").entries());
        tags.any(|(name, value)| name == key && wanted.is_none_or(|wanted| value.str().unwrap_or_default() == wanted))
    }

    /// Equality that holds all empty values equal.
    pub(crate) fn same_as(self, other: Node<'_>) -> bool {
        match (self.0, other.0) {
            _ if self.is_empty() && other.is_empty() => true,
            (Value::Array(ours), Value::Array(theirs)) => {
                ours.len() == theirs.len() && self.items().zip(other.items()).all(|(a, b)| a.same_as(b))
            }
            (Value::Object(_), Value::Object(_)) => {
                self.keys_with(other).all(|key| self.get(key).same_as(other.get(key)))
            }
            (ours, theirs) => ours == theirs,
        }
    }

    /// The keys of this object, then those that only `other` has.
    pub(crate) fn keys_with(self, other: Self) -> impl Iterator<Item = &'a str> {
        let only_theirs = other.entries().filter(move |(key, _)| self.0.get(key).is_none());
        self.entries().chain(only_theirs).map(|(key, _)| key)
    }

    /// The attributes of a resource that differ in a way that matters.
    pub(crate) fn changed_attributes(self, other: Self) -> impl Iterator<Item = &'a str> {
        self.keys_with(other).filter(move |key| !CLOCK_LIKE.contains(key) && !self.get(key).same_as(other.get(key)))
    }

    pub(crate) fn to_raw(self) -> Raw {
        Raw(self.0.clone())
    }
}
