//! One resource instance in a state.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::{Block, Instance, State, StateError};
use crate::address::{Address, Key, Mode, Step};
use crate::catalogue::Kind;
use crate::differences::{self, Difference, Side};
use crate::redact::{HiddenKeys, ShownAddress};
use crate::resource::{Marks, Node, Resource, Value};
use crate::{Redacted, Text};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, schemars::JsonSchema)]
#[serde(rename_all = "lowercase")]
#[schemars(inline)]
pub enum Status {
    Ok,
    Tainted,
    Deposed,
}
crate::safe!(
    enum Status {
        Ok,
        Tainted,
        Deposed,
    }
);

#[derive(Clone, Copy)]
pub struct Object<'a> {
    pub(super) state: &'a State,
    pub(super) block: &'a Block,
    pub(super) instance: &'a Instance,
}

/// What an address stands for in a state.
pub enum Resolution<'a> {
    /// The current object first, if there is one, then any deposed ones.
    Instance(Vec<Object<'a>>),
    /// The address leaves out a key, and these are its instances.
    Several(Vec<Text>),
    Missing,
}

impl State {
    pub fn resolve(&self, address: &Address) -> Result<Resolution<'_>, StateError> {
        let objects = self.instances(address)?;
        let addresses = addresses_of(objects.iter().copied())?;
        Ok(match addresses.len() {
            0 => Resolution::Missing,
            1 => Resolution::Instance(objects),
            _ => Resolution::Several(addresses),
        })
    }

    /// The objects at an address, which may leave out keys. It is compared as shown, so a guess at a hidden key finds nothing.
    pub fn instances(&self, address: &Address) -> Result<Vec<Object<'_>>, StateError> {
        let is_namesake = |object: &Object<'_>| {
            object.block.name == address.resource.name && object.block.type_name == address.type_name
        };
        let mut found = Vec::new();
        for object in self.objects().filter(is_namesake) {
            let shown = object.shown_address()?;
            if address.covers(shown.as_address()) {
                found.push((shown.as_address() == address, object));
            }
        }
        let has_exact = found.iter().any(|(is_exact, _)| *is_exact);
        found.sort_by_key(|(_, object)| &object.instance.deposed);
        Ok(found.into_iter().filter(|(is_exact, _)| *is_exact || !has_exact).map(|(_, object)| object).collect())
    }

    /// Every instance's address.
    pub fn addresses(&self) -> Result<Vec<Text>, StateError> {
        addresses_of(self.objects())
    }

    pub(super) fn hidden_keys(&self) -> Result<&Arc<HiddenKeys>, StateError> {
        let redactor = self.redactor()?;
        Ok(self.hidden_keys.get_or_init(|| {
            let modules = self.blocks.iter().flat_map(|block| block.module.iter()).map(|step| &step.key);
            let keys = modules.chain(self.instances.iter().map(|instance| &instance.key));
            Arc::new(redactor.hidden_keys(keys.filter_map(|key| match key {
                Some(Key::Name(name)) => Some(name.as_str()),
                _ => None,
            })))
        }))
    }
}

/// The objects' addresses, in Terraform's order and without repeats.
pub(super) fn addresses_of<'a>(objects: impl Iterator<Item = Object<'a>>) -> Result<Vec<Text>, StateError> {
    let mut addresses = objects.map(Object::shown_address).collect::<Result<Vec<_>, _>>()?;
    addresses.sort();
    addresses.dedup();
    Ok(addresses.iter().map(ShownAddress::text).collect())
}

impl<'a> Object<'a> {
    pub(super) fn new(state: &'a State, instance: &'a Instance) -> Self {
        Self { state, block: &state.blocks[instance.block], instance }
    }

    pub fn address(self) -> Result<Text, StateError> {
        Ok(self.shown_address()?.text())
    }

    pub fn type_name(self) -> Text {
        self.raw_address().shown_without_keys().type_name()
    }

    pub(super) fn is_managed(self) -> bool {
        self.block.mode == Mode::Managed
    }

    pub fn status(self) -> Status {
        match self.instance {
            Instance { deposed: Some(_), .. } => Status::Deposed,
            Instance { tainted: true, .. } => Status::Tainted,
            _ => Status::Ok,
        }
    }

    pub fn attributes(self) -> Result<Redacted, StateError> {
        self.redact_with_names(|_| true)
    }

    /// What differs from an earlier version of this object. Either may be absent.
    #[doc(hidden)]
    pub fn differences(earlier: Option<Self>, later: Option<Self>) -> Result<Vec<Difference>, StateError> {
        let Some(kind) = later.or(earlier).map(Self::kind) else { return Ok(Vec::new()) };
        let (old, new) = (earlier.map(Self::resource).transpose()?, later.map(Self::resource).transpose()?);
        let side = |object: Option<Self>, raw| {
            Ok(Side { raw, shown: object.map(Self::attributes).transpose()?.unwrap_or_default() })
        };
        let before = side(earlier, old.as_ref().map_or(Node::NULL, Resource::values))?;
        let after = side(later, new.as_ref().map_or(Node::NULL, Resource::values))?;
        let mut found = differences::between(&before, &after, &kind.changed_attributes(before.raw, after.raw));
        // A refresh turns many a null into "", which must not push what matters off the first page.
        found.sort_by_key(|difference| difference.before.is_blank() && difference.after.is_blank());
        Ok(found)
    }

    /// The attributes with a value that are cached copies of other resources.
    pub fn cached_copies(self, attributes: &Redacted) -> Vec<&'static str> {
        self.kind().copies().filter(|name| attributes.has(name) && !attributes.get(name).is_blank()).collect()
    }

    /// What Terraform recorded this to depend on, directly or not.
    pub fn depends_on(self) -> Result<Vec<Text>, StateError> {
        let recorded = self.state.value(&self.instance.dependencies)?;
        let redactor = self.state.redactor()?;
        Ok(recorded.node().strings().map(|dependency| redactor.identifier(&without_keys(dependency))).collect())
    }

    /// The instances that Terraform recorded as depending on this resource. The record has no instance keys.
    pub fn dependents(self) -> Result<Vec<Text>, StateError> {
        let target = self.raw_address().without_keys();
        let hint = format!("{}.{}", self.block.type_name, self.block.name);
        let mut dependents = Vec::new();
        for other in self.state.objects() {
            let recorded = &other.instance.dependencies;
            if str::from_utf8(&self.state.buffer[recorded.clone()]).is_ok_and(|json| json.contains(&hint))
                && self.state.value(recorded)?.node().strings().any(|dependency| without_keys(dependency) == target)
            {
                dependents.push(other);
            }
        }
        addresses_of(dependents.into_iter())
    }

    pub(super) fn kind(self) -> &'static Kind {
        self.block.kind
    }

    pub(super) fn raw_address(self) -> Address {
        let Block { module, mode, type_name, name, .. } = self.block;
        let resource = Step { name: name.to_string(), key: self.instance.key.clone() };
        Address { module: module.to_vec(), mode: *mode, type_name: type_name.to_string(), resource }
    }

    pub(super) fn shown_address(self) -> Result<ShownAddress, StateError> {
        let address = self.raw_address();
        // Numbering hidden keys reads every key in the state, so it waits until one is met.
        match self.state.redactor()?.plain_address(&address) {
            Some(shown) => Ok(shown),
            None => Ok(self.state.hidden_keys()?.apply(&address)),
        }
    }

    /// Parses the object. Until something asks for this, it is only a range of bytes.
    pub(super) fn resource(self) -> Result<Resource, StateError> {
        self.resource_of(self.state.value(&self.instance.attributes)?)
    }

    pub(super) fn resource_of(self, attributes: Value) -> Result<Resource, StateError> {
        let marks = self.state.value(&self.instance.marks)?;
        let resource =
            self.kind().resource(self.raw_address(), attributes.unwrap_dynamic(), Marks::Paths(marks.node()));
        Ok(resource.with_provider(self.block.provider.clone()))
    }

    /// Redacts the top-level attributes that `is_wanted` names.
    pub(super) fn redact(self, resource: &Resource, is_wanted: impl Fn(&str) -> bool) -> Result<Redacted, StateError> {
        Ok(self.state.redactor()?.some_attributes(resource, is_wanted, &|_| false))
    }

    /// Also shows the names of the stack's own resources inside containers, which takes reading all those names once.
    pub(super) fn redact_with_names(self, is_wanted: impl Fn(&str) -> bool) -> Result<Redacted, StateError> {
        let own_names = |text: &str| self.state.is_own_name(text);
        Ok(self.state.redactor()?.some_attributes(&self.resource()?, is_wanted, &own_names))
    }
}

/// Old states write a dependency with its keys, or with `.0` at the end.
fn without_keys(dependency: &str) -> String {
    let indexless = dependency
        .rsplit_once('.')
        .filter(|(_, last)| last.parse::<u32>().is_ok())
        .map_or(dependency, |(rest, _)| rest);
    match indexless.parse::<Address>() {
        Ok(address) => address.without_keys(),
        Err(_) => indexless.split('[').next().unwrap_or_default().to_owned(),
    }
}
