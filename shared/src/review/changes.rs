//! Lists what a plan changes, each change with its redacted differences.

use std::collections::BTreeSet;

use rayon::prelude::*;

use super::Review;
use crate::config::Diff;
use crate::differences::{self, Side};
use crate::plan::{Change, Plan, Verb};
use crate::report::{self, Action, Difference, Output, Written};
use crate::resource::{Node, Resource, is_annotation};
use crate::rules::Context;
use crate::{Redacted, Text};

const MAX_DIFFERENCES: usize = 100;
const MAX_VALUE_BYTES: usize = 4_000;
/// A new resource shows this many of the attributes that the catalogue calls telling.
const MAX_TELLING: usize = 5;

pub(super) fn action(change: &Change) -> Option<Action> {
    match change.verb {
        Verb::Keep if change.is_import => Some(Action::Import),
        Verb::Keep if change.moved_from.is_some() => Some(Action::Move),
        verb => action_of(verb),
    }
}

fn action_of(verb: Verb) -> Option<Action> {
    Some(match verb {
        Verb::Keep => return None,
        Verb::Create => Action::Create,
        Verb::Update => Action::Update,
        Verb::Delete => Action::Delete,
        Verb::Replace => Action::Replace,
        Verb::Forget | Verb::ForgetAndCreate => Action::Forget,
        Verb::Unknown => Action::Other,
    })
}

pub(super) fn list(plan: &Plan, setting: Diff) -> Vec<report::Change> {
    plan.changes.par_iter().filter_map(|change| listed(change, plan, setting)).collect()
}

fn listed(change: &Change, plan: &Plan, setting: Diff) -> Option<report::Change> {
    let action = action(change)?;
    let mut differences = listed_differences(change, plan, setting);
    let more_differences = differences.len().saturating_sub(MAX_DIFFERENCES);
    differences.truncate(MAX_DIFFERENCES);
    Some(report::Change {
        action,
        address: plan.show(&change.address),
        moved_from: change.moved_from.as_ref().map(|from| plan.show(from)),
        imported: change.is_import,
        deposed: change.deposed.is_some(),
        recreated: change.verb == Verb::ForgetAndCreate,
        differences,
        more_differences,
    })
}

impl Review {
    /// Lists what a plan holds beside its changes, and the types of which nothing is known.
    pub(super) fn list_the_rest(&mut self, context: &Context<'_>) {
        let plan = context.plan;
        let unknown = plan.changes.iter().filter(|change| change.verb != Verb::Keep && !context.knows_type_of(change));
        let unclassified: BTreeSet<Text> =
            unknown.map(|change| change.address.shown_without_keys().type_name()).collect();
        let mut outputs = Vec::new();
        for output in &plan.outputs {
            let name = plan.presenter.redactor.label(&output.name);
            outputs.extend(action_of(output.verb).map(|action| Output { name, action }));
        }
        self.report.outputs = Some(outputs);
        // A first refresh reports every null that became an empty list.
        let drifted =
            plan.drift.iter().filter(|drift| drift.verb != Verb::Update || !drift.changed_attributes().is_empty());
        self.report.drift = drifted.map(|drift| plan.show(&drift.address)).collect();
        self.report.unclassified = Some(unclassified.into_iter().collect());
        self.report.deferred.clone_from(&plan.deferred);
        self.report.action_invocations.clone_from(&plan.invocations);
    }
}

/// What forces a replacement comes first, and notes come last.
fn listed_differences(change: &Change, plan: &Plan, setting: Diff) -> Vec<Difference> {
    let (Some(new), true) = (change.new.as_deref(), change.verb.writes()) else { return Vec::new() };
    let found = match (change.old.as_deref(), setting) {
        (_, Diff::Off) | (None, Diff::Paths) => return Vec::new(),
        (None, Diff::Values) => telling_attributes(change, new, plan),
        (Some(old), _) => between(change, [old, new], plan),
    };
    let write = |value: Redacted| match setting {
        Diff::Values => value.capped(MAX_VALUE_BYTES).into(),
        Diff::Paths | Diff::Off => Written::default(),
    };
    let mut listed = Vec::new();
    for differences::Difference { path, before, after } in found {
        let forces_replacement = forces_replacement(change, &path);
        listed.push(Difference { path, before: write(before), after: write(after), forces_replacement });
    }
    listed.sort_by_key(|difference| (!difference.forces_replacement, is_annotation(top_attribute(&difference.path))));
    listed
}

fn shown(resource: &Resource, attributes: &[&str], plan: &Plan) -> Redacted {
    let is_wanted = |name: &str| attributes.contains(&name);
    plan.presenter.redactor.some_attributes(resource, is_wanted, &|_| false).with_harmless_annotations_only()
}

fn between(change: &Change, sides: [&Resource; 2], plan: &Plan) -> Vec<differences::Difference> {
    let mut attributes = change.changed_attributes();
    attributes.retain(|name| !is_noise(change, name));
    attributes.extend(change.forcing_attributes.iter().map(String::as_str));
    if attributes.is_empty() && change.verb == Verb::Update {
        // What the provider computes anew is then all there is to say.
        attributes = change.kind.changed_attributes(change.before(), change.after());
    }
    attributes.sort_unstable();
    attributes.dedup();
    let [before, after] = sides.map(|side| Side { raw: side.values(), shown: shown(side, &attributes, plan) });
    let mut found = differences::between(&before, &after, &attributes);
    // The merged tags repeat the resource's own, and only the provider's defaults are news there.
    let paths: BTreeSet<String> = found.iter().map(|difference| difference.path.to_string()).collect();
    found.retain(|difference| {
        let own = change.kind.provider.merged.iter().find_map(|(merged, own)| {
            Some(format!("{own}{}", difference.path.as_str().strip_prefix(merged.as_str())?))
        });
        !own.is_some_and(|own| paths.contains(&own))
    });
    found
}

/// A provider writes an unset value as null in a plan, and as false or zero in the state.
fn is_noise(change: &Change, attribute: &str) -> bool {
    let (before, after) = (change.before().get(attribute), change.after().get(attribute));
    let is_unset = |node: Node<'_>| node.value().is_blank() || node.bool() == Some(false) || node.int() == Some(0);
    change.verb == Verb::Replace && after.value().is_blank() && is_unset(before)
}

fn telling_attributes(change: &Change, new: &Resource, plan: &Plan) -> Vec<differences::Difference> {
    let is_set = |name: &&str| {
        let value = new.values().get(name);
        !value.value().is_blank() && !value.any_leaf(Node::is_unknown)
    };
    let telling = change.kind.provider.telling.iter().map(String::as_str);
    let attributes: Vec<&str> = telling.filter(is_set).take(MAX_TELLING).collect();
    let shown = shown(new, &attributes, plan);
    let mut found = Vec::new();
    for name in attributes {
        let after = shown.get(name);
        if let Some(path) = shown.path_of(&Text::default(), name).filter(|_| !after.hides_anything()) {
            found.push(differences::Difference { path, before: Redacted::default(), after });
        }
    }
    found
}

fn top_attribute(path: &Text) -> &str {
    path.as_str().split(['.', '[']).next().unwrap_or_default()
}

/// Whether the path leads to something that forces the replacement, or lies inside it.
fn forces_replacement(change: &Change, path: &Text) -> bool {
    let steps: Vec<&str> = path.as_str().split(['[', ']']).step_by(2).flat_map(|part| part.split('.')).collect();
    let steps = || steps.iter().filter(|step| !step.is_empty());
    change.forcing_paths.iter().any(|forcing| forcing.split('.').zip(steps()).all(|(theirs, ours)| theirs == *ours))
}
