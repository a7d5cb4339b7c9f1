//! What differs between two versions of a state. Raw values are compared; only addresses and paths come out.

use std::collections::{BTreeMap, HashMap};

use serde::Serialize;

use super::{Object, State, StateError, Status};
use crate::address::Address;
use crate::raw::Node;
use crate::{Redacted, Text, text};

/// The changes to managed resources, each list in Terraform's order.
#[derive(Default)]
pub struct Diff {
    pub added: Vec<Text>,
    pub removed: Vec<Text>,
    pub modified: Vec<Edit>,
    pub moved: Vec<Move>,
}

pub struct Edit {
    pub address: Text,
    /// A path stops at a hidden attribute. `(tainted)` and `(deposed)` stand for a change of status.
    pub paths: Vec<Text>,
    /// Whether every path is in a cached copy of other resources, which only caught up with them.
    pub only_cached_copies: bool,
}

#[derive(Clone, PartialEq, Serialize, schemars::JsonSchema)]
#[schemars(inline)]
pub struct Move {
    pub from: Text,
    pub to: Text,
}

/// The current object at an address, or a deposed one if that is all there is.
#[derive(Clone, Copy)]
struct Slot<'a> {
    object: Object<'a>,
    deposed: usize,
}

fn slots(state: &State) -> BTreeMap<Address, Slot<'_>> {
    let mut slots = BTreeMap::new();
    for object in state.objects().filter(|object| object.is_managed()) {
        let slot = slots.entry(object.raw_address()).or_insert(Slot { object, deposed: 0 });
        match object.status() {
            Status::Deposed => slot.deposed += 1,
            Status::Ok | Status::Tainted => slot.object = object,
        }
    }
    slots
}

impl Diff {
    pub fn between(old: &State, new: &State) -> Result<Self, StateError> {
        let mut before = slots(old);
        let (mut pairs, mut arrivals) = (Vec::new(), Vec::new());
        for (address, slot) in slots(new) {
            match before.remove(&address) {
                Some(earlier) => pairs.push((earlier, slot)),
                None => arrivals.push(slot),
            }
        }
        let mut departures: HashMap<String, Vec<&Address>> = HashMap::new();
        for (address, slot) in before.iter().filter(|_| !arrivals.is_empty()) {
            departures.entry(cloud_identity(slot.object)?).or_default().push(address);
        }
        let mut diff = Self::default();
        let mut moved_from = std::collections::HashSet::new();
        for slot in arrivals {
            let identity = if departures.is_empty() { String::new() } else { cloud_identity(slot.object)? };
            // Ids are not unique, so only a single candidate makes a move.
            match departures.get(&identity).map(Vec::as_slice) {
                Some([address]) if moved_from.insert(*address) => {
                    let earlier = before[*address];
                    diff.moved.push(Move { from: earlier.object.address()?, to: slot.object.address()? });
                    pairs.push((earlier, slot));
                }
                _ => diff.added.push(slot.object.address()?),
            }
        }
        for (_, slot) in before.iter().filter(|(address, _)| !moved_from.contains(address)) {
            diff.removed.push(slot.object.address()?);
        }
        for (earlier, later) in pairs {
            diff.modified.extend(edit(earlier, later)?);
        }
        Ok(diff)
    }

    pub fn is_empty(&self) -> bool {
        self.added.is_empty() && self.removed.is_empty() && self.modified.is_empty() && self.moved.is_empty()
    }

    /// Roughly the memory that this diff takes.
    pub fn size(&self) -> usize {
        let paths: usize = self.modified.iter().map(|edit| 1 + edit.paths.len()).sum();
        128 * (1 + self.added.len() + self.removed.len() + 2 * self.moved.len() + paths)
    }
}

/// What stays the same when an object moves to another address.
fn cloud_identity(object: Object<'_>) -> Result<String, StateError> {
    let attributes = object.raw_attributes()?;
    let names = ["id", "arn"].map(|name| attributes.node().get(name).str().unwrap_or_default());
    let whole = || String::from_utf8_lossy(&object.state.buffer[object.instance.attributes.clone()]).into_owned();
    let identity = if matches!(names, ["" | "none", ""]) { whole() } else { names.join(" ") };
    // `aws_alb` is another name for `aws_lb`, and a `moved` block can go from one to the other.
    Ok(format!("{} {identity}", object.resource.type_name.replace("aws_alb", "aws_lb")))
}

fn edit(earlier: Slot<'_>, later: Slot<'_>) -> Result<Option<Edit>, StateError> {
    let (old, new) = (earlier.object, later.object);
    let mut paths = Vec::new();
    let mut only_cached_copies = false;
    if old.state.buffer[old.instance.attributes.clone()] != new.state.buffer[new.instance.attributes.clone()] {
        let (before, after) = (old.raw_attributes()?, new.raw_attributes()?);
        let changed: Vec<&str> = before.node().changed_attributes(after.node()).collect();
        if !changed.is_empty() {
            let shown = [
                old.redact(before.clone(), |name| changed.contains(&name))?,
                new.redact(after.clone(), |name| changed.contains(&name))?,
            ];
            for name in &changed {
                member_paths([before.node(), after.node()], &shown, &Text::default(), name, &mut paths);
            }
            only_cached_copies = changed.iter().all(|name| new.cached_copy_names().any(|cached| cached == *name));
        }
    }
    paths.dedup();
    let attribute_paths = paths.len();
    paths.extend((old.instance.tainted != new.instance.tainted).then(|| text!("(tainted)")));
    paths.extend((earlier.deposed != later.deposed).then(|| text!("(deposed)")));
    if paths.is_empty() {
        return Ok(None);
    }
    Ok(Some(Edit {
        address: new.address()?,
        only_cached_copies: only_cached_copies && paths.len() == attribute_paths,
        paths,
    }))
}

/// The paths under one differing key. A key is named only if neither version hides it or its parent.
fn member_paths(raw: [Node<'_>; 2], shown: &[Redacted; 2], path: &Text, key: &str, paths: &mut Vec<Text>) {
    let found = shown.each_ref().map(|side| side.path_to(path, key));
    let is_hidden = (0..2).any(|side| found[side].is_none() && !raw[side].get(key).is_empty());
    match found.iter().flatten().next().filter(|_| !is_hidden) {
        Some((inner, _)) => {
            differing_paths(raw.map(|side| side.get(key)), &shown.each_ref().map(|side| side.get(key)), inner, paths)
        }
        None if path.as_str().is_empty() => paths.push(text!("(hidden attribute)")),
        None => paths.push(path.clone()),
    }
}

fn differing_paths(raw: [Node<'_>; 2], shown: &[Redacted; 2], path: &Text, paths: &mut Vec<Text>) {
    let [before, after] = raw;
    // Longer lists are often sets, where a position means nothing.
    let is_block = |side: Node<'_>| side.is_list() && side.items().count() == 1 && side.at(0).is_object();
    if shown.iter().any(|side| side.hidden_by().is_some()) {
        paths.push(path.clone());
    } else if raw.iter().all(|side| side.is_object() || side.is_empty()) {
        for key in before.keys_with(after).filter(|key| !before.get(key).same_as(after.get(key))) {
            member_paths(raw, shown, path, key, paths);
        }
    } else if is_block(before) && is_block(after) {
        let blocks = shown.each_ref().map(|side| side.item(0).unwrap_or_default());
        differing_paths(raw.map(|side| side.at(0)), &blocks, &text!("{}[0]", path), paths);
    } else {
        paths.push(path.clone());
    }
}
