//! A helper is a resource that configures another, its parent, as a bucket's versioning does.

use std::collections::HashMap;
use std::sync::Arc;

use super::Context;
use crate::infrastructure::{Id, Item, Target};
use crate::plan::{Change, Verb};

/// What a helper configures.
pub(super) fn parents(item: Option<Item<'_>>, paths: &[String]) -> Vec<Target> {
    let Some(item) = item else { return Vec::new() };
    let mut parents = Vec::new();
    for path in paths {
        let attribute = path.split('.').next().unwrap_or(path);
        let used = item.uses().iter().filter(|found| path == "*" || found.attribute == attribute);
        let mut named: Vec<Target> = used.map(|found| Target::Inside(found.used)).collect();
        if named.is_empty() {
            let service = item.kind().service();
            let accepts = |other: Item<'_>, _| {
                other.id != item.id && !other.kind().is_helper() && other.kind().service() == service
            };
            named.extend(item.values().all(path).into_iter().flat_map(|node| item.follow(node, "", &accepts)));
        }
        parents.extend(named);
    }
    parents
}

/// A parent that is not in the plan exists already.
pub(super) fn has_live_parent(change: &Change, context: &Context<'_>, paths: &[String]) -> bool {
    !parents(context.after(change), paths).iter().any(|parent| context.is_new(parent))
}

/// Whether a replaced helper now configures something else, while what it configured before stays.
pub(super) fn is_retargeted(change: &Change, context: &Context<'_>, paths: &[String]) -> bool {
    if change.verb != Verb::Replace || paths.is_empty() {
        return false;
    }
    let (old, new) = (parents(context.before(change), paths), parents(context.after(change), paths));
    // An unknown parent is most often the same one, read again from a data source.
    let is_known = !new.iter().any(|parent| matches!(parent, Target::Unknown(_)));
    is_known && old != new && !old.iter().any(|parent| context.is_gone(parent) || context.is_new(parent))
}

/// The helpers of one type that the plan adds, takes away and keeps, by their parents.
pub(super) struct Helpers {
    pub(super) gaining: HashMap<Vec<Target>, Id>,
    pub(super) losing: HashMap<Vec<Target>, Id>,
    pub(super) staying: HashMap<Vec<Target>, Id>,
}

pub(super) fn helpers<'p>(change: &'p Change, context: &Context<'p>, paths: &'static [String]) -> Arc<Helpers> {
    context.helpers.get(&(change.type_name(), paths), || {
        let specific: Vec<String> = paths.iter().filter(|path| *path != "*").cloned().collect();
        let written = context.writes.get(change.type_name()).into_iter().flatten();
        let arriving = written.filter(|other| other.verb == Verb::Create || is_retargeted(other, context, paths));
        let earlier = |parents: Vec<Target>| parents.iter().map(|parent| context.earlier(parent)).collect();
        let of_type = || context.plan.changes.iter().filter(|other| other.type_name() == change.type_name());
        let by_parents = |is_wanted: fn(&Change) -> bool| {
            let wanted = of_type().filter(|other| is_wanted(other));
            let entries = wanted.map(|other| (parents(context.before(other), &specific), other.id));
            entries.filter(|(parents, _)| !parents.is_empty()).collect()
        };
        Helpers {
            gaining: arriving.map(|other| (earlier(parents(context.after(other), &specific)), other.id)).collect(),
            losing: by_parents(Change::is_delete),
            staying: by_parents(|other| matches!(other.verb, Verb::Keep | Verb::Update)),
        }
    })
}
