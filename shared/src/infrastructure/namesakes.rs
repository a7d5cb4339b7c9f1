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

#[cfg(test)]
mod tests {
    use proptest::collection::vec;
    use proptest::prelude::*;
    use serde_json::json;

    use crate::infrastructure::Item;
    use crate::infrastructure::sketch::Sketch;
    use crate::testing::seeded;

    const TYPES: [&str; 3] = ["aws_sqs_queue", "aws_iam_role", "data.aws_iam_role"];

    proptest! {
        #![proptest_config(seeded(64))]

        #[test]
        fn a_crowd_gives_what_weighing_each_holder_would(
            holders in vec((0..4, 0..TYPES.len()), 9..30),
            wanted in 0..TYPES.len(),
            refused in 2..5usize,
        ) {
            let mut sketch = Sketch::default();
            for (number, (module, type_number)) in holders.into_iter().enumerate() {
                let type_name = format!("module.m{module}.{}", TYPES[type_number]);
                sketch.add(&type_name, &format!("r{number}"), json!({"name": "orders"}));
            }
            let picture = sketch.picture();
            prop_assert!(picture.named("orders").count() > 8);
            let has_type = |item: Item<'_>| TYPES[wanted].ends_with(item.address().type_name.as_str());
            let is_allowed = |item: Item<'_>| !item.id.0.is_multiple_of(refused);
            for user in picture.items() {
                let weighed = |accepts: &dyn Fn(Item<'_>) -> bool| {
                    let accepted = picture.named("orders").map(|(item, _)| item).filter(|item| accepts(*item));
                    accepted.min_by_key(|item| user.distance_to(*item)).map(|item| item.id)
                };
                let by_type = user.look_up_by_type("orders", |item, _| has_type(item));
                prop_assert_eq!(by_type.map(|item| item.id), weighed(&has_type));
                let one_by_one = user.look_up("orders", |item, _| is_allowed(item));
                prop_assert_eq!(one_by_one.map(|item| item.id), weighed(&is_allowed));
            }
        }
    }
}
