//! The infrastructure as it is before the apply, and as it will be after.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use compact_str::CompactString;

use super::{Change, Verb};
use crate::infrastructure::{Member, Picture, Places, Removal};
use crate::resource::Resource;

/// A data source, or a resource for which the plan has no change.
pub(super) struct Bystander {
    pub(super) resource: Arc<Resource>,
    pub(super) is_read_at_apply: bool,
}

pub(super) struct Pictures {
    pub(super) before: Picture,
    pub(super) after: Picture,
    pub(super) accounts: HashSet<CompactString>,
}

pub(super) fn draw(
    changes: &[Change],
    bystanders: &[Bystander],
    declared: &HashMap<Arc<str>, CompactString>,
) -> Pictures {
    let existing = changes.iter().filter_map(|change| change.old.as_deref());
    let places = Places::learn(existing.chain(bystanders.iter().map(|bystander| &*bystander.resource)), declared);
    let member = |resource: &Arc<Resource>| Member::new(resource.clone(), places.of(resource));
    let (mut before, mut after, mut removed) = (Vec::new(), Vec::new(), Vec::new());
    for change in changes {
        // A deposed object has already been replaced.
        let old = change.old.as_ref().filter(|_| change.deposed.is_none()).map(member);
        let new = match (&change.new, change.verb) {
            (_, Verb::Forget) => old.clone(),
            (Some(new), _) if change.deposed.is_none() => {
                Some(Member { rewritten: rewritten_copies(change), ..member(new) })
            }
            _ => None,
        };
        if change.kind.is_helper() && change.is_substantial() {
            let removal = Some(Removal { serial: None, is_followed: false });
            removed.extend(old.clone().map(|old| Member { removal, ..old }));
        }
        before.push(old);
        after.push(new);
    }
    for bystander in bystanders {
        before.push((!bystander.is_read_at_apply).then(|| member(&bystander.resource)));
        after.push(Some(member(&bystander.resource)));
    }
    after.extend(removed.into_iter().map(Some));
    let (before, after) = rayon::join(|| of_one_stack(before), || of_one_stack(after));
    Pictures { before, after, accounts: places.accounts().map(Into::into).collect() }
}

fn of_one_stack(members: Vec<Option<Member>>) -> Picture {
    let mut picture = Picture::new(members);
    picture.is_one_stack = true;
    picture
}

/// A list that the plan changes was written by the author, and is no copy.
fn rewritten_copies(change: &Change) -> Vec<&'static str> {
    let is_written = |name: &&str| {
        !change.after().get(name).is_computed() && !change.before().get(name).same_as(change.after().get(name))
    };
    change.kind.copies().filter(is_written).collect()
}
