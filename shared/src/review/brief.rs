//! A change as the model sees it.

use std::collections::{BTreeMap, BTreeSet};

use serde::Serialize;

use super::changes::action;
use super::judgement::Found;
use crate::catalogue::Role;
use crate::infrastructure::Id;
use crate::plan::{Reason, Verb};
use crate::report::Action;
use crate::resource::{Node, is_annotation};
use crate::rules::Speaker;
use crate::{Redacted, Text, safe, text};

const MAX_NEIGHBOURS: usize = 20;

/// One redacted change for the model, without descriptions and tags.
#[derive(Serialize)]
pub struct Brief {
    address: Text,
    action: Action,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    forces_replacement: Vec<Text>,
    #[serde(skip_serializing_if = "Option::is_none")]
    terraform_reason: Option<Reason>,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    creates_before_destroying: bool,
    /// What the catalogue says is lost, or stops, with it.
    #[serde(skip_serializing_if = "Option::is_none")]
    holds: Option<&'static str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    without_it: Option<&'static str>,
    differences: BTreeMap<Text, Difference>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    refers_to: Vec<Text>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    some_dependents: Vec<Text>,
    dependent_count: usize,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    rules_found: Vec<Text>,
    #[serde(skip)]
    touches_access: bool,
}

#[derive(Serialize)]
struct Difference {
    #[serde(skip_serializing_if = "Redacted::is_blank")]
    before: Redacted,
    #[serde(skip_serializing_if = "Redacted::is_blank")]
    after: Redacted,
}

safe!(Brief {
    address,
    action,
    forces_replacement,
    terraform_reason,
    creates_before_destroying,
    holds,
    without_it,
    differences,
    refers_to,
    some_dependents,
    dependent_count,
    rules_found,
    touches_access
});
safe!(Difference { before, after });

impl Brief {
    /// `None` when only descriptions and tags change.
    pub(super) fn of(speaker: &Speaker<'_>, address: &Text, found: &[Found<'_, '_>]) -> Option<Self> {
        let (change, plan) = (speaker.change, speaker.plan);
        let differences = differences(speaker);
        if change.type_name().ends_with("_tag") || (change.verb == Verb::Update && differences.is_empty()) {
            return None;
        }
        let name = |id: Id| plan.address(id);
        let users = plan.before.get(change.id).map(|item| item.users()).unwrap_or_default();
        let dependents: BTreeSet<_> =
            users.iter().filter_map(|found| name(found.user)).chain(plan.dependents(&change.address)).collect();
        let uses = plan.after.get(change.id).map(|item| item.uses()).unwrap_or_default();
        let refers_to: BTreeSet<_> = uses.iter().filter_map(|found| name(found.used)).collect();
        let some = |addresses: BTreeSet<_>| {
            addresses.into_iter().take(MAX_NEIGHBOURS).map(|address| plan.show(address)).collect()
        };
        Some(Self {
            address: address.clone(),
            action: action(change)?,
            forces_replacement: change.forcing_attributes.iter().map(|name| speaker.label(name)).collect(),
            terraform_reason: change.reason,
            creates_before_destroying: change.creates_first(),
            holds: change.kind.holds.first().filter(|_| change.destroys()).map(|holds| holds.loss.as_str()),
            without_it: change.kind.serves.first().filter(|_| change.destroys()).map(|serves| serves.outage.as_str()),
            differences,
            refers_to: some(refers_to),
            dependent_count: dependents.len(),
            some_dependents: some(dependents),
            rules_found: found
                .iter()
                .map(|found| text!("{} {}: {}", found.hazard.severity.name(), found.rule.id, found.wording.note))
                .collect(),
            touches_access: change
                .kind
                .parts
                .iter()
                .any(|spec| !matches!(spec.role, Role::Host | Role::Workload | Role::Guarded)),
        })
    }

    pub fn address(&self) -> &Text {
        &self.address
    }

    /// Destroys come first, and within an action whatever touches access or the network.
    pub(super) fn rank(&self) -> (Action, bool) {
        (if self.action == Action::Other { Action::Delete } else { self.action }, !self.touches_access)
    }
}

fn differences(speaker: &Speaker<'_>) -> BTreeMap<Text, Difference> {
    let (change, [before, after]) = (speaker.change, speaker.shown());
    let mut differences = BTreeMap::new();
    for name in change.changed_attributes() {
        if is_annotation(name) || differs_only_in_annotations(change.before().get(name), change.after().get(name)) {
            continue;
        }
        let difference = Difference {
            before: before.get(name).without(is_annotation),
            after: after.get(name).without(is_annotation),
        };
        if !(difference.before.is_blank() && difference.after.is_blank()) {
            differences.insert(speaker.label(name), difference);
        }
    }
    differences
}

fn differs_only_in_annotations(before: Node<'_>, after: Node<'_>) -> bool {
    if before.is_object() && after.is_object() {
        before
            .keys_with(after)
            .all(|key| is_annotation(key) || differs_only_in_annotations(before.get(key), after.get(key)))
    } else if before.is_list() && after.is_list() && before.items().count() == after.items().count() {
        before.items().zip(after.items()).all(|(old, new)| differs_only_in_annotations(old, new))
    } else {
        before.same_as(after)
    }
}
