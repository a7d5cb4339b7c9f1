//! The comparisons of two pictures that several rules share. Each is made once for a plan, and only if a rule asks.

pub(super) mod callers;
mod cuts;
pub(super) mod denials;
pub(super) mod entries;
pub(super) mod expiry;
mod flows;
mod helpers;
mod links;
pub(super) mod losses;
pub(super) mod openings;
pub(super) mod outsiders;
mod placeholders;
pub(super) mod privileges;
pub(super) mod renames;
pub(super) mod settings;
mod triggers;
mod wiring;

use std::cmp::Reverse;
use std::collections::{HashMap, HashSet};
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use self::flows::Members;
use self::renames::Renames;
use super::facts::{Fact, Hazard};
use crate::address::Address;
use crate::catalogue::Role;
use crate::infrastructure::{Id, Item, Target};
use crate::plan::{Change, Plan, Verb};

/// What a team adds to the rules' own knowledge.
#[derive(Clone, Copy)]
pub(crate) struct TeamFacts<'a> {
    pub(crate) stateful_types: &'a [String],
    pub(crate) protected_addresses: &'a [String],
    pub(crate) protected_tags: &'a [String],
    pub(crate) protects_updates: bool,
}

/// Answers by a key, each worked out on first use.
pub(super) struct Memo<K, V>(Mutex<HashMap<K, Slot<V>>>);

/// Filled outside the table's lock, so that other keys need not wait for it.
type Slot<V> = Arc<OnceLock<Arc<V>>>;

impl<K, V> Default for Memo<K, V> {
    fn default() -> Self {
        Self(Mutex::default())
    }
}

impl<K: Clone + Eq + std::hash::Hash, V> Memo<K, V> {
    fn get(&self, key: &K, work_out: impl FnOnce() -> V) -> Arc<V> {
        let slot = self.0.lock().unwrap_or_else(PoisonError::into_inner).entry(key.clone()).or_default().clone();
        slot.get_or_init(|| Arc::new(work_out())).clone()
    }
}

/// All threads that judge a plan share it. What fills one of its cells must not use rayon: a thread that waits there
/// takes on other work, which may ask for the same cell.
pub(crate) struct Context<'p> {
    pub(crate) plan: &'p Plan,
    pub(super) team: TeamFacts<'p>,
    pub(super) drift: HashMap<&'p Address, &'p Change>,
    pub(crate) renames: Renames,
    /// The changes that write something, by type.
    writes: HashMap<&'p str, Vec<&'p Change>>,
    mass_delete: OnceLock<HashSet<Id>>,
    cuts: OnceLock<cuts::Cuts>,
    broken_wires: OnceLock<HashMap<Id, Hazard>>,
    broken_links: OnceLock<HashMap<Id, Vec<Hazard>>>,
    members: [OnceLock<Members>; 2],
    known_accounts: OnceLock<HashSet<String>>,
    attachers: OnceLock<privileges::Attachers>,
    helpers: Memo<(&'p str, &'static [String]), helpers::Helpers>,
    groups: Memo<Target, openings::Group>,
    holdings: Memo<Target, privileges::Holdings>,
    identity_policies: Memo<Target, denials::Policies>,
    resource_policies: Memo<Target, denials::Policies>,
    list_users: OnceLock<openings::ListUsers>,
}

impl<'p> Context<'p> {
    pub(crate) fn new(plan: &'p Plan, team: TeamFacts<'p>) -> Self {
        let mut writes: HashMap<&str, Vec<&Change>> = HashMap::new();
        for change in plan.changes.iter().filter(|change| change.verb.writes()) {
            writes.entry(change.type_name()).or_default().push(change);
        }
        Self {
            plan,
            team,
            drift: plan.drift.iter().map(|change| (&change.address, change)).collect(),
            renames: Renames::find(plan),
            writes,
            mass_delete: OnceLock::new(),
            cuts: OnceLock::new(),
            broken_wires: OnceLock::new(),
            broken_links: OnceLock::new(),
            members: Default::default(),
            known_accounts: OnceLock::new(),
            attachers: OnceLock::new(),
            helpers: Memo::default(),
            groups: Memo::default(),
            holdings: Memo::default(),
            identity_policies: Memo::default(),
            resource_policies: Memo::default(),
            list_users: OnceLock::new(),
        }
    }

    pub(super) fn before(&self, change: &Change) -> Option<Item<'p>> {
        self.plan.before.get(change.id)
    }

    pub(super) fn after(&self, change: &Change) -> Option<Item<'p>> {
        self.plan.after.get(change.id)
    }

    /// Whether the catalogue, or the team, says what can go wrong with this type.
    pub(crate) fn knows_type_of(&self, change: &Change) -> bool {
        change.kind.is_classified || losses::is_stateful_for_team(change, self)
    }

    /// Whether the plan deletes it for good. What is not in the plan stays.
    pub(super) fn is_gone(&self, target: &Target) -> bool {
        target.id().is_some_and(|id| self.plan.before.get(id).is_some() && self.plan.after.get(id).is_none())
    }

    /// Whether it does not exist yet, or starts again from nothing.
    pub(super) fn is_new(&self, target: &Target) -> bool {
        match target {
            Target::Inside(id) => {
                self.plan.change(*id).is_some_and(|change| matches!(change.verb, Verb::Create | Verb::Replace))
            }
            Target::Outside { .. } => false,
            Target::Unknown(_) => true,
        }
    }

    /// The same thing before the plan, which a rename without a `moved` block gives another id.
    pub(super) fn earlier(&self, target: &Target) -> Target {
        target.id().and_then(|id| self.renames.old_of(id)).map_or_else(|| target.clone(), Target::Inside)
    }

    pub(super) fn later(&self, target: &Target) -> Target {
        target.id().and_then(|id| self.renames.new_of(id)).map_or_else(|| target.clone(), Target::Inside)
    }

    /// The first of these that the plan really changes.
    fn first_changed(&self, ids: impl IntoIterator<Item = Id>) -> Option<&'p Change> {
        ids.into_iter().filter_map(|id| self.plan.change(id)).find(|change| change.is_substantial())
    }

    /// Whether anything that existed changes in one of these roles, or something new arrives in one of `when_new`.
    fn touches(&self, roles: impl Fn(Role) -> bool, when_new: &[Role]) -> bool {
        self.plan.changes.iter().any(|change| {
            let counts = |role: Role| if change.verb == Verb::Create { when_new.contains(&role) } else { roles(role) };
            change.kind.parts.iter().any(|spec| counts(spec.role)) && change.is_substantial()
        })
    }

    pub(super) fn cut_by(&self, change: &Change) -> Option<Hazard> {
        self.cuts.get_or_init(|| cuts::find(self)).by_change.get(&change.id).cloned()
    }

    /// How many connections were not traced, because the plan has more than a review follows.
    pub(crate) fn untraced_flows(&self) -> usize {
        self.cuts.get().map_or(0, |cuts| cuts.untraced)
    }

    pub(super) fn wire_broken_by(&self, change: &Change) -> Option<Hazard> {
        self.broken_wires.get_or_init(|| wiring::find(self)).get(&change.id).cloned()
    }

    /// With `exclusive`, the list that now leaves another resource out. Otherwise any other mismatch.
    pub(super) fn link_broken_by(&self, change: &Change, exclusive: bool) -> Option<Hazard> {
        let broken = self.broken_links.get_or_init(|| links::find(self)).get(&change.id)?;
        let is_wanted =
            |hazard: &&Hazard| matches!(hazard.fact, Fact::Mismatch { link, .. } if link.exclusive == exclusive);
        broken.iter().filter(is_wanted).min_by_key(|hazard| Reverse(hazard.severity)).cloned()
    }

    /// The deletes that together take most of the stack, or empty a module's `for_each`.
    pub(crate) fn mass_delete(&self) -> &HashSet<Id> {
        self.mass_delete.get_or_init(|| losses::mass_delete(self))
    }

    fn members_before(&self) -> &Members {
        self.members[0].get_or_init(|| Members::of(&self.plan.before))
    }

    fn members_after(&self) -> &Members {
        self.members[1].get_or_init(|| Members::of(&self.plan.after))
    }
}
