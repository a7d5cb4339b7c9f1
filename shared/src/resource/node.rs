//! Reading a value. Decisions are made on raw values, so a node sees through a mark, and remembers that it did.

use std::borrow::Cow;
use std::cmp::Ordering;

use super::{Expression, Sensitivity, Value};

/// A place inside a [`Value`]. A missing place reads as null, and any place inside an unknown value is unknown.
#[derive(Clone, Copy)]
pub(crate) struct Node<'a> {
    value: &'a Value,
    sensitivity: Option<Sensitivity>,
}

impl<'a> Node<'a> {
    pub(crate) const NULL: Node<'static> = Node { value: &Value::Null, sensitivity: None };

    pub(super) fn new(value: &'a Value) -> Self {
        Node::NULL.child(value)
    }

    fn child<'b>(self, value: &'b Value) -> Node<'b> {
        match value {
            Value::Sensitive(sensitivity, inner) => {
                Node { value, sensitivity: self.sensitivity.or(Some(*sensitivity)) }.child(inner)
            }
            _ => Node { value, sensitivity: self.sensitivity },
        }
    }

    /// What is here, which is never [`Value::Sensitive`].
    pub(crate) fn value(self) -> &'a Value {
        self.value
    }

    /// A copy that keeps any mark from further up.
    pub(crate) fn to_value(self) -> Value {
        match self.sensitivity {
            Some(sensitivity) => Value::Sensitive(sensitivity, Box::new(self.value.clone())),
            None => self.value.clone(),
        }
    }

    pub(crate) fn sensitivity(self) -> Option<Sensitivity> {
        self.sensitivity
    }

    pub(crate) fn is_sensitive(self) -> bool {
        self.sensitivity.is_some()
    }

    pub(crate) fn get(self, key: &str) -> Self {
        match self.value {
            Value::Map(entries) => self.child(entries.get(key).unwrap_or(&Value::Null)),
            Value::Unknown(_) => self,
            _ => Node::NULL,
        }
    }

    pub(crate) fn has(self, key: &str) -> bool {
        matches!(self.value, Value::Map(entries) if entries.get(key).is_some())
    }

    pub(crate) fn at(self, index: usize) -> Self {
        match self.value {
            Value::List(items) => self.child(items.get(index).unwrap_or(&Value::Null)),
            _ => Node::NULL,
        }
    }

    /// Everything at a dotted path, through any lists on the way.
    pub(crate) fn all(self, path: &str) -> Vec<Self> {
        let mut found = Vec::new();
        self.collect_all(path, &mut found);
        found
    }

    fn collect_all(self, path: &str, found: &mut Vec<Self>) {
        match path.split_once('.') {
            Some((key, rest)) => self.get(key).items().for_each(|item| item.collect_all(rest, found)),
            None => found.extend(self.get(path).items()),
        }
    }

    /// Like [`Self::all`], but it also goes into JSON strings, and the step `*` is every value of a map.
    pub(crate) fn all_within(self, path: &str) -> Vec<Value> {
        let mut found = Vec::new();
        self.collect_within(path, &mut found);
        found
    }

    fn collect_within(self, path: &str, found: &mut Vec<Value>) {
        let (key, rest) = path.split_once('.').unwrap_or((path, ""));
        for item in self.items() {
            if path.is_empty() || item.is_unknown() {
                found.push(item.to_value());
            } else if let Some(document) = item.str().and_then(Value::parse_document) {
                item.child(&document).collect_within(path, found);
            } else if key == "*" {
                item.entries().for_each(|(_, inner)| inner.collect_within(rest, found));
            } else {
                item.get(key).collect_within(rest, found);
            }
        }
    }

    /// A list's members. Null has none, and any other value is its own only member.
    pub(crate) fn items(self) -> impl Iterator<Item = Self> {
        let items = match self.value {
            Value::List(items) => &items[..],
            Value::Null => &[],
            single => std::slice::from_ref(single),
        };
        items.iter().map(move |item| self.child(item))
    }

    pub(crate) fn entries(self) -> impl Iterator<Item = (&'a str, Self)> {
        let entries = if let Value::Map(entries) = self.value { Some(entries.iter()) } else { None };
        entries.into_iter().flatten().map(move |(key, value)| (key, self.child(value)))
    }

    /// Each entry, with what `other` has under its key. Both are in the order of their keys, so nothing is searched for.
    fn entries_beside<'b>(self, other: Node<'b>) -> impl Iterator<Item = (&'a str, Self, Option<Node<'b>>)> {
        let mut theirs = other.entries().peekable();
        self.entries().map(move |(key, ours)| {
            while let Some((their_key, value)) = theirs.peek().copied() {
                match their_key.cmp(key) {
                    Ordering::Less => drop(theirs.next()),
                    Ordering::Equal => {
                        theirs.next();
                        return (key, ours, Some(value));
                    }
                    Ordering::Greater => break,
                }
            }
            (key, ours, None)
        })
    }

    pub(crate) fn strings(self) -> impl Iterator<Item = &'a str> {
        self.items().filter_map(Self::str)
    }

    /// The string here, unless it is empty: providers write `""` and null interchangeably.
    pub(crate) fn str(self) -> Option<&'a str> {
        match self.value {
            Value::String(text) if !text.is_empty() => Some(text),
            _ => None,
        }
    }

    /// A string, number or boolean as text.
    pub(crate) fn scalar(self) -> Option<Cow<'a, str>> {
        match self.value {
            Value::Bool(switch) => Some(if *switch { "true" } else { "false" }.into()),
            Value::Number(number) => Some(number.to_string().into()),
            _ => self.str().map(Cow::from),
        }
    }

    pub(crate) fn int(self) -> Option<i64> {
        match self.value {
            Value::Number(number) => number.as_i64(),
            _ => self.str()?.parse().ok(),
        }
    }

    pub(crate) fn bool(self) -> Option<bool> {
        match self.value {
            Value::Bool(switch) => Some(*switch),
            _ => self.str()?.parse().ok(),
        }
    }

    pub(crate) fn is_true(self) -> bool {
        self.bool() == Some(true)
    }

    pub(crate) fn is_list(self) -> bool {
        matches!(self.value, Value::List(_))
    }

    pub(crate) fn is_object(self) -> bool {
        matches!(self.value, Value::Map(_))
    }

    pub(crate) fn is_unknown(self) -> bool {
        matches!(self.value, Value::Unknown(_))
    }

    /// What the author wrote here, if that is unknown until apply.
    pub(crate) fn expression(self) -> Option<&'a Expression> {
        if let Value::Unknown(expression) = self.value { expression.as_deref() } else { None }
    }

    /// Whether the provider works this out at apply, so that it says nothing about the change.
    pub(crate) fn is_computed(self) -> bool {
        matches!(self.value, Value::Unknown(None))
    }

    /// Whether this is null, `[]` or `{}`, which a second apply turns into one another.
    pub(crate) fn is_empty(self) -> bool {
        self.value.is_blank() && !matches!(self.value, Value::String(_))
    }

    /// Calls `visit` on everything below that is no list or map, with the nearest key above it.
    pub(crate) fn for_each_leaf(self, key: &'a str, visit: &mut impl FnMut(&'a str, Self)) {
        match self.value {
            Value::List(_) => self.items().for_each(|item| item.for_each_leaf(key, visit)),
            Value::Map(_) => self.entries().for_each(|(key, inner)| inner.for_each_leaf(key, visit)),
            _ => visit(key, self),
        }
    }

    pub(crate) fn any_leaf(self, test: impl Fn(Self) -> bool) -> bool {
        let mut is_found = false;
        self.for_each_leaf("", &mut |_, leaf| is_found |= test(leaf));
        is_found
    }

    /// Equality that holds all empty values equal. An unknown value equals nothing.
    pub(crate) fn same_as(self, other: Node<'_>) -> bool {
        match (self.value, other.value) {
            (Value::List(ours), Value::List(theirs)) => {
                ours.len() == theirs.len() && self.items().zip(other.items()).all(|(a, b)| a.same_as(b))
            }
            (Value::Map(_), Value::Map(_)) => self.differing_keys(other).next().is_none(),
            (Value::Bool(ours), Value::Bool(theirs)) => ours == theirs,
            (Value::Number(ours), Value::Number(theirs)) => ours == theirs,
            (Value::String(ours), Value::String(theirs)) => ours == theirs,
            _ => self.is_empty() && other.is_empty(),
        }
    }

    /// Those of [`Self::keys_with`] under which the two are not the same.
    pub(crate) fn differing_keys(self, other: Self) -> impl Iterator<Item = &'a str> {
        let edited = self
            .entries_beside(other)
            .filter(move |(key, ours, theirs)| !ours.same_as(theirs.unwrap_or_else(|| other.get(key))));
        let added = other
            .entries_beside(self)
            .filter(move |(key, theirs, ours)| ours.is_none() && !self.get(key).same_as(*theirs));
        edited.chain(added).map(|(key, ..)| key)
    }

    /// The keys of this object, then those that only `other` has.
    pub(crate) fn keys_with(self, other: Self) -> impl Iterator<Item = &'a str> {
        let only_theirs = other.entries_beside(self).filter(|(.., ours)| ours.is_none()).map(|(key, ..)| key);
        self.entries().map(|(key, _)| key).chain(only_theirs)
    }
}

#[cfg(test)]
mod tests {
    use super::Value;

    #[test]
    fn keys_differ_by_their_values_and_a_missing_one_is_null() {
        let before = Value::parse(r#"{"b": 1, "c": {"x": [1]}, "d": null, "f": 1, "g": {"x": null}}"#).unwrap();
        let after = Value::parse(r#"{"a": 1, "b": 1, "c": {"x": [2]}, "e": null, "g": {}, "h": 1}"#).unwrap();
        let (before, after) = (before.node(), after.node());
        assert_eq!(Vec::from_iter(before.differing_keys(after)), ["c", "f", "a", "h"]);
        assert_eq!(Vec::from_iter(before.keys_with(after)), ["b", "c", "d", "f", "g", "a", "e", "h"]);
    }
}
