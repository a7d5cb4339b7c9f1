//! Structured values that are safe to show, and the caps on their size.

use serde::Serialize;
use serde_json::{Map, Value};

use super::{Layer, Text};
use crate::raw::{Node, prune};

const MOST_ITEMS: usize = 20;
const MOST_CHARACTERS: usize = 300;
/// A long string is paged in pieces of this many characters.
const PIECE_CHARACTERS: usize = 250;

/// A JSON value that the redactor has passed. Caps come afterwards, so no prefix of a secret can survive a cut.
#[derive(Clone, Debug, Default, PartialEq, Serialize, schemars::JsonSchema)]
#[schemars(inline, description = "")]
pub struct Redacted(pub(super) Value);

impl Redacted {
    /// An object with no members.
    pub fn empty() -> Self {
        Self(Map::new().into())
    }

    /// Cuts lists to 20 items and strings to 300 characters, then whole members until about `budget` bytes are left.
    /// Each cut is stated where it was made.
    #[must_use]
    pub fn capped(self, budget: usize) -> Self {
        let mut value = cap(self.0);
        shrink(&mut value, budget);
        Self(value)
    }

    /// The value at a path such as `ingress[3].cidr_blocks` or `tags.kubernetes.io/role`. A path into something
    /// hidden gives its marker, whether or not anything is there.
    pub fn at(&self, path: &str) -> Option<Self> {
        follow(&self.0, path).cloned().map(Self)
    }

    /// Splits the value for paging: a list into items, an object into single entries, a string into pieces.
    pub fn into_parts(self) -> Vec<Self> {
        let parts = match self.0 {
            Value::Array(items) => items,
            Value::Object(entries) => entries.into_iter().map(|entry| Map::from_iter([entry]).into()).collect(),
            Value::String(text) => {
                let characters: Vec<char> = text.chars().collect();
                characters.chunks(PIECE_CHARACTERS).map(|piece| String::from_iter(piece).into()).collect()
            }
            scalar => vec![scalar],
        };
        parts.into_iter().map(Self).collect()
    }

    /// For code that reads raw and redacted values alike.
    pub(crate) fn node(&self) -> Node<'_> {
        Node::new(&self.0)
    }

    pub(crate) fn is_blank(&self) -> bool {
        super::is_blank(&self.0)
    }

    pub(crate) fn get(&self, key: &str) -> Self {
        Self(self.0[key].clone())
    }

    /// The string under `key`, if no part of it is hidden.
    pub(crate) fn visible(&self, key: &str) -> Option<Text> {
        let text = self.0[key].as_str().filter(|text| !text.is_empty() && !text.contains("[hidden:"))?;
        Some(Text(text.to_owned()))
    }

    /// Drops the members that `unwanted` names, at every depth.
    pub(crate) fn without(mut self, unwanted: fn(&str) -> bool) -> Self {
        prune(&mut self.0, unwanted);
        self
    }

    /// Every string, number and key, with its path. Markers are left out, so searching for "hidden" finds nothing.
    pub(crate) fn leaves(&self) -> Vec<(Text, Text)> {
        let mut leaves = Vec::new();
        collect_leaves(&self.0, "", &mut leaves);
        leaves
    }

    /// A short form for a sentence.
    pub(crate) fn inline(&self) -> Text {
        Text(self.0.to_string()).capped(80)
    }

    /// Extends a path by a key that this object shows.
    pub(crate) fn path_to(&self, path: &Text, key: &str) -> Option<(Text, Self)> {
        self.0.get(key).map(|inner| (Text(join(path.as_str(), key)), Self(inner.clone())))
    }

    pub(crate) fn item(&self, index: usize) -> Option<Self> {
        self.0.get(index).cloned().map(Self)
    }

    pub(crate) fn hidden_by(&self) -> Option<Layer> {
        Layer::of_marker(self.0.as_str()?)
    }
}

fn join(path: &str, key: &str) -> String {
    if path.is_empty() { key.to_owned() } else { format!("{path}.{key}") }
}

fn collect_leaves(value: &Value, path: &str, leaves: &mut Vec<(Text, Text)>) {
    let mut add = |path: &str, leaf: &str| leaves.push((Text(path.to_owned()), Text(leaf.to_owned())));
    match value {
        Value::String(text) if Layer::of_marker(text).is_none() => add(path, text),
        Value::Number(number) => add(path, &number.to_string()),
        Value::Array(items) => {
            items
                .iter()
                .enumerate()
                .for_each(|(index, item)| collect_leaves(item, &format!("{path}[{index}]"), leaves));
        }
        Value::Object(entries) => {
            for (key, inner) in entries {
                let path = join(path, key);
                leaves.push((Text(path.clone()), Text(key.clone())));
                collect_leaves(inner, &path, leaves);
            }
        }
        _ => {}
    }
}

fn follow<'a>(value: &'a Value, path: &str) -> Option<&'a Value> {
    let path = path.strip_prefix('.').unwrap_or(path);
    match value {
        _ if path.is_empty() || super::is_placeholder(value) => Some(value),
        Value::Array(items) => {
            let digits = path.strip_prefix('[').unwrap_or(path);
            let (index, rest) = digits.split_at(digits.find(['.', ']']).unwrap_or(digits.len()));
            follow(items.get(index.parse::<usize>().ok()?)?, rest.strip_prefix(']').unwrap_or(rest))
        }
        // Keys may hold dots, so each key is tried as a prefix instead of splitting the path.
        Value::Object(entries) => entries.iter().find_map(|(key, inner)| {
            let rest = path.strip_prefix(key.as_str()).or_else(|| path.strip_prefix(&format!("[\"{key}\"]")))?;
            (rest.is_empty() || rest.starts_with(['.', '['])).then(|| follow(inner, rest))?
        }),
        _ => None,
    }
}

fn cap(value: Value) -> Value {
    match value {
        Value::String(text) => Text(text).capped(MOST_CHARACTERS).0.into(),
        Value::Array(items) => {
            let more = items.len().saturating_sub(MOST_ITEMS);
            let note = (more > 0).then(|| format!("[cut: {more} more items]").into());
            items.into_iter().take(MOST_ITEMS).map(cap).chain(note).collect()
        }
        Value::Object(entries) => {
            entries.into_iter().map(|(key, inner)| (Text(key).capped(MOST_CHARACTERS).0, cap(inner))).collect()
        }
        scalar => scalar,
    }
}

/// Replaces an object's largest members with a note until it fits, or the whole value if that is not enough.
fn shrink(value: &mut Value, budget: usize) {
    let size_of = |value: &Value| value.to_string().len();
    let note = |size: usize| Value::from(format!("[cut: {size} characters]"));
    let whole = size_of(value);
    let mut size = whole;
    if let Value::Object(entries) = value
        && size > budget
    {
        let mut members: Vec<_> = entries.values_mut().map(|member| (size_of(member), member)).collect();
        members.sort_by_key(|(member_size, _)| std::cmp::Reverse(*member_size));
        for (member_size, member) in members {
            let saved = member_size.saturating_sub(size_of(&note(member_size)));
            if size > budget && saved > 0 {
                *member = note(member_size);
                size -= saved;
            }
        }
    }
    if size > budget {
        *value = note(whole);
    }
}
