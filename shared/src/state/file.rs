//! The version 4 format. Every value stays raw.

use std::collections::BTreeMap;

use compact_str::CompactString;
use serde::Deserialize;
use serde::de::{IgnoredAny, MapAccess, Visitor};
use serde_json::value::RawValue;

use crate::address::{Key, Mode};
use crate::json::Str;

#[derive(Deserialize)]
pub(super) struct File<'a, Resources> {
    pub(super) version: u64,
    pub(super) terraform_version: Option<String>,
    pub(super) serial: Option<u64>,
    pub(super) lineage: Option<String>,
    #[serde(borrow)]
    pub(super) outputs: Option<BTreeMap<String, FileOutput<'a>>>,
    pub(super) resources: Option<Resources>,
    #[serde(borrow)]
    pub(super) check_results: Option<&'a RawValue>,
}

#[derive(Deserialize)]
pub(super) struct FileOutput<'a> {
    #[serde(borrow)]
    pub(super) value: Option<&'a RawValue>,
    pub(super) sensitive: Option<bool>,
}

#[derive(Deserialize)]
pub(super) struct FileResource<'a> {
    #[serde(borrow)]
    pub(super) module: Option<Str<'a>>,
    pub(super) mode: Option<Mode>,
    #[serde(rename = "type")]
    pub(super) type_name: CompactString,
    pub(super) name: CompactString,
    #[serde(borrow)]
    pub(super) provider: Option<&'a RawValue>,
    #[serde(borrow)]
    pub(super) instances: Option<Vec<FileInstance<'a>>>,
}

#[derive(Default)]
pub(super) struct FileInstance<'a> {
    pub(super) index_key: Option<Key>,
    pub(super) status: Option<Str<'a>>,
    pub(super) deposed: Option<String>,
    pub(super) attributes: Option<&'a RawValue>,
    pub(super) attributes_flat: Option<&'a RawValue>,
    pub(super) identity: Option<&'a RawValue>,
    pub(super) sensitive_attributes: Option<&'a RawValue>,
    pub(super) dependencies: Option<&'a RawValue>,
    pub(super) depends_on: Option<&'a RawValue>,
}

/// Written out because Terraform takes the last of two fields with one name, where a derived reader refuses the file.
impl<'de> Visitor<'de> for FileInstance<'de> {
    type Value = Self;

    fn expecting(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.write_str("an instance")
    }

    fn visit_map<A: MapAccess<'de>>(mut self, mut fields: A) -> Result<Self, A::Error> {
        while let Some(Str(name)) = fields.next_key()? {
            match name.as_ref() {
                "index_key" => self.index_key = fields.next_value()?,
                "status" => self.status = fields.next_value()?,
                "deposed" => self.deposed = fields.next_value()?,
                "attributes" => self.attributes = fields.next_value()?,
                "attributes_flat" => self.attributes_flat = fields.next_value()?,
                "identity" => self.identity = fields.next_value()?,
                "sensitive_attributes" => self.sensitive_attributes = fields.next_value()?,
                "dependencies" => self.dependencies = fields.next_value()?,
                "depends_on" => self.depends_on = fields.next_value()?,
                _ => fields.next_value::<IgnoredAny>().map(drop)?,
            }
        }
        Ok(self)
    }
}

impl<'de: 'a, 'a> Deserialize<'de> for FileInstance<'a> {
    fn deserialize<D: serde::Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_map(FileInstance::default())
    }
}
