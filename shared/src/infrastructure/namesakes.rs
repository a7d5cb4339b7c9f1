//! Hundreds of modules can use one name. A reference to it must not have to weigh each of them.

use std::sync::Arc;

use foldhash::HashMap;

use super::names::Named;
use super::{Id, Item, Picture};
use crate::address::{Mode, Step};

/// The holders of one name that are equally far from any resource, but for their modules.
pub(super) struct Namesakes {
    is_unique: bool,
    all: Vec<Id>,
    by_module: HashMap<Vec<Step>, Vec<Id>>,
}

#[derive(PartialEq, Eq, Hash)]
struct InCommon<'p> {
    mode: Mode,
    type_name: &'p str,
    stack: usize,
    provider: Option<&'p Arc<str>>,
    is_unique: bool,
}

pub(super) fn by_type(holders: &[Named], picture: &Picture) -> Vec<Namesakes> {
    let mut groups: HashMap<InCommon<'_>, Namesakes> = HashMap::default();
    for &Named { id, is_unique } in holders {
        let Some(item) = picture.get(id) else { continue };
        let (address, stack, provider) = (item.address(), item.member.stack, item.resource().provider.as_ref());
        let common = InCommon { mode: address.mode, type_name: &address.type_name, stack, provider, is_unique };
        let empty = || Namesakes { is_unique, all: Vec::new(), by_module: HashMap::default() };
        let group = groups.entry(common).or_insert_with(empty);
        group.all.push(id);
        group.by_module.entry(address.module.clone()).or_default().push(id);
    }
    groups.into_values().collect()
}

impl Namesakes {
    /// The first that is accepted in the user's own module, or else the first in any.
    pub(super) fn nearest<'p>(
        &self,
        user: Item<'p>,
        accepts_type: impl Fn(Item<'p>, bool) -> bool,
        accepts: impl Fn(Item<'p>, bool) -> bool,
    ) -> Option<Item<'p>> {
        if !accepts_type(user.picture.get(*self.all.first()?)?, self.is_unique) {
            return None;
        }
        let beside_user = self.by_module.get(&user.address().module).into_iter().flatten();
        let mut candidates = beside_user.chain(&self.all).filter_map(|id| user.picture.get(*id));
        candidates.find(|other| accepts(*other, self.is_unique))
    }
}
