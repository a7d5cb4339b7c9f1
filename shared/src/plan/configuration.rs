//! The plan's `configuration`, which tells a value that the author set from one that the provider computes.

use std::collections::HashMap;

use serde_json::value::RawValue;

use super::file::{ConfiguredModule, FileConfiguration};
use crate::address::Address;
use crate::raw::Raw;

/// Each resource's expressions, by its address without keys.
pub(super) struct Configuration<'a>(HashMap<String, &'a RawValue>);

impl<'a> Configuration<'a> {
    pub(super) fn new(configuration: Option<FileConfiguration<'a>>) -> Self {
        let mut expressions = HashMap::new();
        let root = configuration.and_then(|configuration| configuration.root_module);
        let mut modules: Vec<(String, ConfiguredModule<'a>)> =
            root.map(|root| (String::new(), root)).into_iter().collect();
        while let Some((prefix, module)) = modules.pop() {
            for resource in module.resources.into_iter().flatten() {
                expressions.extend(resource.expressions.map(|raw| (format!("{prefix}{}", resource.address.0), raw)));
            }
            let calls = module.module_calls.into_iter().flatten();
            modules.extend(calls.filter_map(|(name, call)| Some((format!("{prefix}module.{name}."), call.module?))));
        }
        Self(expressions)
    }

    pub(super) fn expressions(&self, address: &Address) -> Raw {
        self.0.get(&address.without_keys()).and_then(|raw| Raw::parse(raw.get()).ok()).unwrap_or_default()
    }
}
