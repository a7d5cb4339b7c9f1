//! Collects what the first two layers hide anywhere in a state, for the copy layer.

use std::fmt;

use rayon::prelude::*;
use serde::de::{Deserializer, IgnoredAny, MapAccess, Visitor};

use super::{Object, State, StateError};
use crate::json::{self, Str};
use crate::redact::Secrets;
use crate::resource::{Marks, Resource, Value};

impl State {
    pub(super) fn secrets(&self) -> Result<Secrets, StateError> {
        let mut secrets = Secrets::default();
        for output in self.outputs.iter().filter(|output| output.sensitive) {
            let mut value = self.value(&output.value)?;
            Marks::Whole(true).apply(&mut value);
            secrets.add_sensitive(value.node());
        }
        let add = |mut secrets: Secrets, object: Object<'_>| {
            secrets.add_resource(&object.sensitive_part()?);
            Ok(secrets)
        };
        let holders = self.objects_in_parallel().filter(|object| object.may_hold_secrets());
        let parts: Result<Vec<Secrets>, StateError> = holders.try_fold(Secrets::default, add).collect();
        Ok(parts?.into_iter().fold(secrets, Secrets::merged_with))
    }

    /// About the most that the secrets take once they are collected, which may be long after a cache weighed the state.
    pub(super) fn room_for_secrets(&self) -> usize {
        let holders = self.objects().filter(|object| object.may_hold_secrets());
        holders.map(|object| object.instance.attributes.len()).sum::<usize>() * 4 / 3
    }
}

impl Object<'_> {
    fn may_hold_secrets(self) -> bool {
        !self.instance.marks.is_empty() || !self.kind().sensitive_paths.is_empty()
    }

    /// Parses only the attributes that a mark or the schema names: this runs over the whole state before its first answer.
    fn sensitive_part(self) -> Result<Resource, StateError> {
        let marks = self.state.value(&self.instance.marks)?;
        let marked: Vec<&str> =
            marks.node().items().map(|path| path.at(0).get("value").str().unwrap_or_default()).collect();
        let is_wanted = |name: &str| marked.contains(&name) || self.kind().bears_on_secrets(name);
        match self.some_attributes(&is_wanted) {
            Some(some) if marked.iter().all(|name| some.node().has(name)) => self.resource_of(some),
            // A mark that cannot be followed hides every attribute.
            _ => self.resource(),
        }
    }

    pub(super) fn some_attributes(self, is_wanted: &dyn Fn(&str) -> bool) -> Option<Value> {
        let json = &self.state.buffer[self.instance.attributes.clone()];
        if json::is_too_dense(json) {
            return None;
        }
        serde_json::Deserializer::from_slice(json).deserialize_map(Members(is_wanted)).ok()
    }
}

/// Reads the named members of an object, and skips the others.
struct Members<'a>(&'a dyn Fn(&str) -> bool);

impl<'de> Visitor<'de> for Members<'_> {
    type Value = Value;

    fn expecting(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str("an object")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut access: A) -> Result<Self::Value, A::Error> {
        let mut members = Vec::new();
        while let Some(Str(key)) = access.next_key()? {
            if self.0(&key) {
                members.push((key, access.next_value()?));
            } else {
                access.next_value::<IgnoredAny>()?;
            }
        }
        Ok(Value::Map(members.into_iter().collect()))
    }
}
