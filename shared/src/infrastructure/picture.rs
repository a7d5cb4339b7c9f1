//! A set of resources, indexed by name and by role.

use std::collections::HashMap;
use std::sync::{Arc, OnceLock};

use chrono::{DateTime, Utc};

use super::access::PolicyCache;
use super::names::Names;
use super::references::References;
use super::{Part, Place, Target};
use crate::address::{Address, Step};
use crate::catalogue::{self, Kind, PartSpec, Role};
use crate::resource::{Node, Resource};

/// A resource's position. The two pictures of a plan give one change the same id.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Id(pub(crate) usize);

#[derive(Clone)]
pub(crate) struct Member {
    pub(crate) resource: Arc<Resource>,
    pub(crate) kind: &'static Kind,
    pub(crate) place: Place,
    pub(crate) stack: usize,
    /// Set for a standalone rule or the like that is gone, but of which a cached copy may remain.
    pub(crate) removal: Option<Removal>,
    /// For the earlier form of a resource that is still there, the id of the present one.
    pub(crate) successor: Option<Id>,
    /// When its state was written, or when it was removed.
    pub(crate) written: Option<DateTime<Utc>>,
    /// Whether what was removed beside it is known. If not, a cached copy may be of anything.
    pub(crate) has_history: bool,
    /// Removals from its stack before this time were not looked for.
    pub(crate) history_starts: Option<DateTime<Utc>>,
    /// The attributes that are usually cached copies, but that are being written now.
    pub(crate) rewritten: Vec<&'static str>,
}

#[derive(Clone, Copy)]
pub(crate) struct Removal {
    /// The write that removed it, in a state's history.
    pub(crate) serial: Option<u64>,
    /// Whether its stack was written again, which would have refreshed a copy there.
    pub(crate) is_followed: bool,
}

impl Member {
    pub(crate) fn new(resource: Arc<Resource>, place: Place) -> Self {
        let kind = catalogue::kind_of(&resource.address);
        Self {
            resource,
            kind,
            place,
            stack: 0,
            removal: None,
            successor: None,
            written: None,
            has_history: true,
            history_starts: None,
            rewritten: Vec::new(),
        }
    }
}

type Holder = (Id, &'static PartSpec);

pub(crate) struct Picture {
    members: Vec<Option<Member>>,
    pub(super) names: Names,
    by_role: HashMap<Role, Vec<Holder>>,
    by_owner: HashMap<(Target, Role), Vec<Holder>>,
    by_address: OnceLock<HashMap<(usize, Address), Id>>,
    new_by_module: OnceLock<HashMap<Vec<Step>, Vec<Id>>>,
    references: OnceLock<References>,
    pub(super) policies: PolicyCache,
    /// It shows one stack among others, so what it does not manage may well be managed elsewhere.
    pub(crate) is_one_stack: bool,
}

impl Picture {
    /// `None` keeps the place of a resource that only the other side of a plan has.
    pub(crate) fn new(members: Vec<Option<Member>>) -> Self {
        let mut picture = Self {
            members,
            names: Names::default(),
            by_role: HashMap::new(),
            by_owner: HashMap::new(),
            by_address: OnceLock::new(),
            new_by_module: OnceLock::new(),
            references: OnceLock::new(),
            policies: PolicyCache::default(),
            is_one_stack: false,
        };
        picture.names = Names::new(&picture);
        let mut by_role: HashMap<Role, Vec<Holder>> = HashMap::new();
        for item in picture.items() {
            for spec in &item.kind().parts {
                by_role.entry(spec.role).or_default().push((item.id, spec));
            }
        }
        picture.by_role = by_role;
        picture.by_owner = picture.index_owners();
        picture
    }

    fn index_owners(&self) -> HashMap<(Target, Role), Vec<Holder>> {
        let mut by_owner: HashMap<_, Vec<Holder>> = HashMap::new();
        for item in (0..self.members.len()).filter_map(|position| self.get(Id(position))) {
            for spec in item.kind().parts.iter().filter(|spec| spec.role.belongs_to_something()) {
                let Some(first) = item.parts_from(spec).into_iter().next() else { continue };
                for owner in first.owners() {
                    by_owner.entry((owner, spec.role)).or_default().push((item.id, spec));
                }
            }
        }
        by_owner
    }

    pub(crate) fn get(&self, id: Id) -> Option<Item<'_>> {
        Some(Item { picture: self, id, member: self.members.get(id.0)?.as_ref()? })
    }

    pub(crate) fn inside(&self, target: &Target) -> Option<Item<'_>> {
        self.get(target.id()?)
    }

    /// Everything that is there.
    pub(crate) fn items(&self) -> impl Iterator<Item = Item<'_>> {
        (0..self.members.len()).filter_map(|position| self.get(Id(position))).filter(|item| !item.is_removed())
    }

    pub(crate) fn at(&self, stack: usize, address: &Address) -> Option<Item<'_>> {
        let index = || self.items().map(|item| ((item.member.stack, item.address().clone()), item.id)).collect();
        self.get(*self.by_address.get_or_init(index).get(&(stack, address.clone()))?)
    }

    /// The resources beside this one that have a role and do not exist yet.
    pub(super) fn new_in_module<'p>(&'p self, item: Item<'p>) -> impl Iterator<Item = Item<'p>> {
        let index = || {
            let mut by_module: HashMap<Vec<Step>, Vec<Id>> = HashMap::new();
            let can_be_referred_to = |new: &Item<'_>| {
                new.kind().generates_secret() || !(new.kind().parts.is_empty() || new.kind().is_helper())
            };
            for new in self.items().filter(can_be_referred_to).filter(|new| new.values().get("id").is_unknown()) {
                by_module.entry(new.address().module.clone()).or_default().push(new.id);
            }
            by_module
        };
        let ids = self.new_by_module.get_or_init(index).get(&item.address().module);
        ids.into_iter().flatten().filter_map(|id| self.get(*id))
    }

    pub(crate) fn parts(&self, role: Role) -> impl Iterator<Item = Part<'_>> {
        self.expand(self.by_role.get(&role))
    }

    /// The parts in this role that belong to `owner`.
    pub(crate) fn parts_of(&self, owner: &Target, role: Role) -> impl Iterator<Item = Part<'_>> + use<'_> {
        self.parts_ever_of(owner, role).filter(|part| !part.item.is_removed())
    }

    /// Those that were removed are among them.
    pub(super) fn parts_ever_of(&self, owner: &Target, role: Role) -> impl Iterator<Item = Part<'_>> + use<'_> {
        self.expand(self.by_owner.get(&(owner.clone(), role)))
    }

    /// The part that a target plays in this role, if it is in the picture and does.
    pub(crate) fn part(&self, target: &Target, role: Role) -> Option<Part<'_>> {
        self.inside(target)?.part(role)
    }

    fn expand<'p>(&'p self, holders: Option<&'p Vec<Holder>>) -> impl Iterator<Item = Part<'p>> {
        holders.into_iter().flatten().filter_map(|(id, spec)| Some(self.get(*id)?.parts_from(spec))).flatten()
    }

    pub(super) fn references(&self) -> &References {
        self.references.get_or_init(|| References::new(self))
    }

    pub(crate) fn len(&self) -> usize {
        self.members.len()
    }
}

/// A resource in a picture.
#[derive(Clone, Copy)]
pub(crate) struct Item<'p> {
    pub(crate) picture: &'p Picture,
    pub(crate) id: Id,
    pub(crate) member: &'p Member,
}

impl<'p> Item<'p> {
    pub(crate) fn resource(self) -> &'p Resource {
        &self.member.resource
    }

    pub(crate) fn address(self) -> &'p Address {
        &self.resource().address
    }

    pub(crate) fn values(self) -> Node<'p> {
        self.resource().values()
    }

    pub(crate) fn kind(self) -> &'static Kind {
        self.member.kind
    }

    pub(crate) fn target(self) -> Target {
        Target::Inside(self.id)
    }

    pub(crate) fn account(self) -> Option<&'p str> {
        self.member.place.account.as_deref()
    }

    pub(crate) fn is_removed(self) -> bool {
        self.member.removal.is_some()
    }

    pub(crate) fn part(self, role: Role) -> Option<Part<'p>> {
        self.parts(role).next()
    }

    pub(crate) fn parts(self, role: Role) -> impl Iterator<Item = Part<'p>> {
        self.kind().parts.iter().filter(move |spec| spec.role == role).flat_map(move |spec| self.parts_from(spec))
    }

    fn parts_from(self, spec: &'static PartSpec) -> Vec<Part<'p>> {
        let mut nodes = spec.at.as_ref().map_or_else(|| vec![self.values()], |block| self.values().all(block));
        // The provider computes a new resource's list when the author writes none. It never recomputes one.
        nodes.retain(|node| !(node.is_computed() && self.values().get("id").str().is_none()));
        nodes.retain(|node| node.is_unknown() || (spec.when.all_hold(*node) && !spec.unless.any_holds(*node)));
        nodes.into_iter().map(|node| Part { item: self, spec, node }).collect()
    }
}
