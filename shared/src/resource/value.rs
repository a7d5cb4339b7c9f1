//! Unredacted values. They have no `Debug`, `Display` or `Serialize`.

use std::fmt;
use std::sync::Arc;

use compact_str::CompactString;
use serde::de::{self, Deserialize, DeserializeSeed, Deserializer, MapAccess, SeqAccess, Visitor};
use serde_json::Number;

use super::Node;
use crate::address::Address;

/// Its lists and maps are slices with no room to grow, which keeps every value at the size of a string.
#[derive(Clone, Default)]
pub(crate) enum Value {
    #[default]
    Null,
    Bool(bool),
    Number(Number),
    String(CompactString),
    List(Box<[Value]>),
    Map(Map),
    /// Known only after apply. With no expression, the provider computes it or the plan does not say who does.
    Unknown(Option<Arc<Expression>>),
    Sensitive(Sensitivity, Box<Value>),
}

/// Who says that a value is sensitive.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Sensitivity {
    Mark,
    Schema,
}

/// What an author wrote for a value that is unknown, traced through variables and outputs to resources.
#[derive(Default)]
pub(crate) struct Expression {
    pub(crate) references: Vec<Reference>,
    /// It also uses something that a plan does not spell out, such as a local value.
    pub(crate) is_partial: bool,
}

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Reference {
    pub(crate) address: Address,
    pub(crate) attribute: Option<String>,
}

/// Entries in the order of their keys. A plan holds millions of them, and a hash table would double its size.
#[derive(Clone, Default)]
pub(crate) struct Map(Box<[(CompactString, Value)]>);

impl Map {
    fn position(&self, key: &str) -> Result<usize, usize> {
        // Keys are short and differ early, so this beats the call to `memcmp` that comparing strings makes.
        self.0.binary_search_by(|(other, _)| other.bytes().cmp(key.bytes()))
    }

    pub(crate) fn get(&self, key: &str) -> Option<&Value> {
        Some(&self.0[self.position(key).ok()?].1)
    }

    pub(crate) fn get_mut(&mut self, key: &str) -> Option<&mut Value> {
        let position = self.position(key).ok()?;
        Some(&mut self.0[position].1)
    }

    /// Adds a null under each of these keys that is missing.
    pub(crate) fn add_missing<'k>(&mut self, keys: impl Iterator<Item = &'k str>) {
        let missing: Vec<_> = keys.filter(|key| self.get(key).is_none()).map(|key| (key.into(), Value::Null)).collect();
        if !missing.is_empty() {
            *self = std::mem::take(&mut self.0).into_iter().chain(missing).collect();
        }
    }

    pub(crate) fn len(&self) -> usize {
        self.0.len()
    }

    pub(crate) fn iter(&self) -> impl Iterator<Item = (&str, &Value)> {
        self.0.iter().map(|(key, value)| (key.as_str(), value))
    }

    pub(crate) fn iter_mut(&mut self) -> impl Iterator<Item = (&str, &mut Value)> {
        self.0.iter_mut().map(|(key, value)| (key.as_str(), value))
    }

    pub(crate) fn retain(&mut self, is_wanted: impl Fn(&str, &Value) -> bool) {
        self.0 = std::mem::take(&mut self.0).into_iter().filter(|(key, value)| is_wanted(key, value)).collect();
    }
}

impl<K: Into<CompactString>> FromIterator<(K, Value)> for Map {
    /// Of two entries with one key the last stands, as in Terraform.
    fn from_iter<I: IntoIterator<Item = (K, Value)>>(entries: I) -> Self {
        let mut entries: Vec<(CompactString, Value)> =
            entries.into_iter().map(|(key, value)| (key.into(), value)).collect();
        if !entries.is_sorted_by(|a, b| a.0 < b.0) {
            entries.reverse();
            entries.sort_by(|a, b| a.0.cmp(&b.0));
            entries.dedup_by(|later, kept| later.0 == kept.0);
        }
        Self(entries.into())
    }
}

impl Value {
    pub(crate) fn parse(json: &str) -> Result<Self, serde_json::Error> {
        serde_json::from_str(json)
    }

    /// The JSON object or array inside a string, such as a policy.
    pub(crate) fn parse_document(text: &str) -> Option<Self> {
        text.trim_start().starts_with(['{', '[']).then(|| Self::parse(text).ok())?
    }

    pub(crate) fn node(&self) -> Node<'_> {
        Node::new(self)
    }

    /// Null and empty values give nothing away, and "no password is set" is worth knowing.
    pub(crate) fn is_blank(&self) -> bool {
        match self {
            Self::Null => true,
            Self::String(text) => text.is_empty(),
            Self::List(items) => items.is_empty(),
            Self::Map(entries) => entries.len() == 0,
            _ => false,
        }
    }

    /// Roughly the memory that this takes.
    pub(crate) fn size(&self) -> usize {
        size_of::<Self>()
            + match self {
                Self::String(text) => text.len(),
                Self::List(items) => items.iter().map(Self::size).sum(),
                Self::Map(entries) => entries.iter().map(|(_, value)| size_of::<CompactString>() + value.size()).sum(),
                Self::Sensitive(_, inner) => inner.size(),
                _ => 0,
            }
    }
}

impl<'de> Deserialize<'de> for Value {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        AnyValue { open_entries: &mut Vec::new() }.deserialize(deserializer)
    }
}

struct AnyValue<'s> {
    /// The entries so far of every map that is being read. Each map is then allocated once, at its final size.
    open_entries: &'s mut Vec<(CompactString, Value)>,
}

impl<'de> DeserializeSeed<'de> for AnyValue<'_> {
    type Value = Value;

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<Value, D::Error> {
        deserializer.deserialize_any(self)
    }
}

impl<'de> Visitor<'de> for AnyValue<'_> {
    type Value = Value;

    fn expecting(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str("a value")
    }

    fn visit_unit<E: de::Error>(self) -> Result<Value, E> {
        Ok(Value::Null)
    }

    fn visit_bool<E: de::Error>(self, switch: bool) -> Result<Value, E> {
        Ok(Value::Bool(switch))
    }

    fn visit_i64<E: de::Error>(self, number: i64) -> Result<Value, E> {
        Ok(Value::Number(number.into()))
    }

    fn visit_u64<E: de::Error>(self, number: u64) -> Result<Value, E> {
        Ok(Value::Number(number.into()))
    }

    fn visit_f64<E: de::Error>(self, number: f64) -> Result<Value, E> {
        Ok(Number::from_f64(number).map_or(Value::Null, Value::Number))
    }

    fn visit_str<E: de::Error>(self, text: &str) -> Result<Value, E> {
        Ok(Value::String(text.into()))
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut access: A) -> Result<Value, A::Error> {
        let mut items = Vec::new();
        while let Some(item) = access.next_element_seed(AnyValue { open_entries: self.open_entries })? {
            items.push(item);
        }
        Ok(Value::List(items.into()))
    }

    fn visit_map<A: MapAccess<'de>>(self, mut access: A) -> Result<Value, A::Error> {
        let first = self.open_entries.len();
        while let Some(key) = access.next_key()? {
            let value = access.next_value_seed(AnyValue { open_entries: self.open_entries })?;
            self.open_entries.push((key, value));
        }
        Ok(Value::Map(self.open_entries.drain(first..).collect()))
    }
}
