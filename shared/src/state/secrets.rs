//! Collects what the first two layers hide anywhere in a state, for the copy layer.

use std::borrow::Cow;
use std::fmt;

use serde::de::{Deserializer, IgnoredAny, MapAccess, Visitor};
use serde_json::{Map, Value};

use super::{Object, State, StateError};
use crate::json::Str;
use crate::raw::Raw;
use crate::redact::{Concealed, Secrets};

impl State {
    pub(super) fn secrets(&self) -> Result<Secrets, StateError> {
        let mut secrets = Secrets::default();
        for output in self.outputs.iter().filter(|output| output.sensitive) {
            secrets.extend(Concealed::marked(self.raw(&output.value)?).into_secrets());
        }
        for object in self.objects() {
            if !object.instance.marks.is_empty() || object.kind().sensitive_paths().next().is_some() {
                secrets.extend(object.secrets()?);
            }
        }
        Ok(secrets)
    }
}

impl Object<'_> {
    /// Parses only the attributes that a mark or the schema names: this runs over the whole state before its first answer.
    fn secrets(self) -> Result<Secrets, StateError> {
        let marks = self.state.raw(&self.instance.marks)?;
        let marked: Vec<&str> =
            marks.node().items().map(|path| path.at(0).get("value").str().unwrap_or_default()).collect();
        let in_schema = self.kind().sensitive_paths().filter_map(|path| path.split('.').next());
        let wanted: Vec<&str> = marked.iter().copied().chain(in_schema).chain(["type"]).collect();
        let has_marked = |some: &Raw| marked.iter().all(|name| some.node().entries().any(|(key, _)| key == *name));
        let attributes = match self.some_attributes(&wanted) {
            Some(some) if has_marked(&some) => some,
            // A mark that cannot be followed hides every attribute.
            _ => self.raw_attributes()?,
        };
        Ok(Concealed::new(attributes).marked_by_paths(marks.node()).with_schema(self.kind()).into_secrets())
    }

    pub(super) fn some_attributes(self, names: &[&str]) -> Option<Raw> {
        let json = &self.state.buffer[self.instance.attributes.clone()];
        let members = serde_json::Deserializer::from_slice(json).deserialize_map(Members(names)).ok()?;
        Some(crate::redact::unwrap_dynamic(Raw::new(members.into())))
    }
}

/// Reads the named members of an object, and skips the others.
struct Members<'a>(&'a [&'a str]);

impl<'de> Visitor<'de> for Members<'_> {
    type Value = Map<String, Value>;

    fn expecting(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str("an object")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut access: A) -> Result<Self::Value, A::Error> {
        let mut members = Map::new();
        while let Some(Str(key)) = access.next_key()? {
            if self.0.contains(&key.as_ref()) {
                members.insert(Cow::into_owned(key), access.next_value()?);
            } else {
                access.next_value::<IgnoredAny>()?;
            }
        }
        Ok(members)
    }
}
