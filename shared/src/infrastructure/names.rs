//! Finds the resource that an id, an ARN, a host or a name stands for.

use compact_str::CompactString;
use foldhash::HashMap;

use super::namesakes::{self, Namesakes};
use super::{Id, Item, Picture};
use crate::catalogue::{Field, Name};
use crate::resource::{Arn, short_arn};

#[derive(Clone, Copy)]
pub(super) struct Named {
    pub(super) id: Id,
    /// An ARN, a host or a generated id means one thing anywhere. A chosen name may be a namesake's.
    pub(super) is_unique: bool,
}

#[derive(Default)]
pub(super) struct Names {
    holders: HashMap<CompactString, Vec<Named>>,
    /// The holders of each common name again, by type.
    crowds: HashMap<CompactString, Vec<Namesakes>>,
}

/// Up to this many holders of one name are simply weighed one by one.
const MAX_UNSORTED: usize = 8;

impl Names {
    pub(super) fn new(picture: &Picture) -> Self {
        let mut index = Self::default();
        for item in picture.items().filter(|item| !item.kind().provider.local) {
            let names = item.kind().names(item.values());
            for name in &names {
                index.add(&name.value, item.id, is_generated(name, &names));
                if let Some(short) = short_arn(&name.value) {
                    index.add(&short, item.id, true);
                }
            }
            for name in item.kind().derived_names(item.values()) {
                index.add(&name.value, item.id, false);
            }
            for address in item.kind().addresses(item.values()) {
                index.add(address.value.trim_end_matches('.'), item.id, true);
            }
            let adopted = item.kind().parts.iter().filter_map(|spec| spec.fields.get(&Field::Adopts)?.first());
            for id in adopted.filter_map(|path| item.values().get(path).str()) {
                index.add(id, item.id, true);
            }
        }
        for (name, holders) in index.holders.iter().filter(|(_, holders)| holders.len() > MAX_UNSORTED) {
            index.crowds.insert(name.clone(), namesakes::by_type(holders, picture));
        }
        index
    }

    fn add(&mut self, name: &str, id: Id, is_unique: bool) {
        let named = self.holders.entry(name.into()).or_insert_with(|| Vec::with_capacity(1));
        if named.last().is_none_or(|last| last.id != id) {
            named.push(Named { id, is_unique });
        }
    }
}

fn is_generated(name: &Name<'_>, all: &[Name<'_>]) -> bool {
    let is_id = |path: &str| path.ends_with("id") || path.ends_with("arn_suffix");
    let is_also_chosen = || all.iter().any(|other| other.value == name.value && !is_id(other.path));
    let looks_generated = name.value.len() >= 8 && name.value.contains(|c: char| c.is_ascii_digit());
    name.value.starts_with("arn:")
        || name.value.contains("://")
        || (is_id(name.path) && looks_generated && !is_also_chosen())
}

/// The text itself, then what it leaves when a qualifier, a tag, an object's key or a port is taken off.
fn spellings(text: &str) -> impl Iterator<Item = &str> {
    let before = |separator: char, count: usize| text.match_indices(separator).nth(count).map(|(end, _)| &text[..end]);
    let shorter = match Arn::parse(text) {
        Some(arn) if arn.service == "s3" => before('/', 0),
        Some(arn) if matches!(arn.service, "lambda" | "logs" | "secretsmanager") => before(':', 6),
        Some(arn) if arn.service == "dynamodb" => before('/', 1),
        Some(_) => None,
        None if text.contains('.') => {
            let location = text.split_once("://").map_or(text, |(_, rest)| rest);
            let location = location.strip_prefix("dualstack.").unwrap_or(location);
            location.split([':', '@']).next().map(|name| name.trim_end_matches(['.', '/']))
        }
        None => None,
    };
    std::iter::once(text).chain(shorter.filter(|shorter| *shorter != text))
}

impl<'p> Item<'p> {
    /// What this resource means by `text`. `accepts` is also told whether the text can mean only one thing.
    ///
    /// A namesake in another account or region is another thing. Among the rest, the nearest one stands.
    pub(crate) fn look_up(self, text: &str, accepts: impl Fn(Item<'p>, bool) -> bool) -> Option<Item<'p>> {
        self.nearest_named(text, |_, _| true, accepts)
    }

    /// The same, for a test that gives one answer for all resources of a type, and so is asked once for each.
    pub(super) fn look_up_by_type(self, text: &str, accepts: impl Fn(Item<'p>, bool) -> bool) -> Option<Item<'p>> {
        self.nearest_named(text, accepts, |_, _| true)
    }

    fn nearest_named(
        self,
        text: &str,
        accepts_type: impl Fn(Item<'p>, bool) -> bool,
        accepts: impl Fn(Item<'p>, bool) -> bool,
    ) -> Option<Item<'p>> {
        let (picture, names) = (self.picture, &self.picture.names);
        let can_mean = |other: Item<'p>, is_unique: bool| {
            (is_unique || self.member.place.may_be(&other.member.place)) && accepts(other, is_unique)
        };
        let nearest_with = |spelling: &str| {
            let holders = names.holders.get(spelling)?;
            let order = |other: &Item<'p>| (self.distance_to(*other), other.id);
            let Some(crowd) = names.crowds.get(spelling) else {
                let holders = holders.iter().filter_map(|named| Some((picture.get(named.id)?, named.is_unique)));
                let meant =
                    holders.filter(|&(other, is_unique)| accepts_type(other, is_unique) && can_mean(other, is_unique));
                return meant.map(|(other, _)| other).min_by_key(order);
            };
            crowd.iter().filter_map(|namesakes| namesakes.nearest(self, &accepts_type, can_mean)).min_by_key(order)
        };
        spellings(text).filter_map(nearest_with).min_by_key(|other| self.distance_to(*other))
    }

    pub(super) fn distance_to(self, other: Item<'_>) -> Distance {
        Distance {
            is_data_source: !other.address().is_managed(),
            in_other_stack: other.member.stack != self.member.stack,
            has_other_provider: other.resource().provider != self.resource().provider,
            in_other_module: other.address().module != self.address().module,
        }
    }
}

/// How far from a resource another is. What weighs most comes first.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Distance {
    is_data_source: bool,
    in_other_stack: bool,
    has_other_provider: bool,
    in_other_module: bool,
}

impl Picture {
    /// Everything that answers to this text, and whether the text can mean only one thing.
    pub(crate) fn named<'p>(&'p self, text: &str) -> impl Iterator<Item = (Item<'p>, bool)> {
        let named = spellings(text).filter_map(|spelling| self.names.holders.get(spelling)).flatten();
        named.filter_map(|named| Some((self.get(named.id)?, named.is_unique)))
    }
}
