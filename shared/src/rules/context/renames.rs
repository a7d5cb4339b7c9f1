//! Pairs a delete with the create that looks like the same object at a new address.

use std::collections::{HashMap, HashSet};

use super::stateful;
use crate::address::Address;
use crate::plan::{Change, Plan, PlanError, Verb};
use crate::raw::{Node, Raw};
use crate::{Config, Text};

const NAMES: [&str; 10] = [
    "name",
    "bucket",
    "identifier",
    "cluster_identifier",
    "cluster_id",
    "cluster_name",
    "replication_group_id",
    "domain_name",
    "repository_name",
    "broker_name",
];

fn name(attributes: Node<'_>) -> &str {
    NAMES.iter().find_map(|name| attributes.get(name).str()).unwrap_or_default()
}

/// The new address of each deleted stateful resource that seems to be renamed.
pub(super) fn find(
    plan: &Plan<'_>,
    config: &Config,
    deleted_types: &HashSet<&str>,
) -> Result<HashMap<Address, Text>, PlanError> {
    let mut created: HashMap<(String, String), Vec<(Text, Raw)>> = HashMap::new();
    let open = |verb| {
        plan.changes(move |entry| {
            entry.verb == verb && entry.deposed.is_none() && deleted_types.contains(entry.type_name())
        })
    };
    let key = |change: &Change<'_>, name: &str| (change.type_name().to_owned(), name.to_owned());
    for change in open(Verb::Create) {
        let change = change?;
        created
            .entry(key(&change, name(change.after())))
            .or_default()
            .push((plan.show(&change.address), change.after().to_raw()));
    }
    let mut renames = HashMap::new();
    if created.is_empty() {
        return Ok(renames);
    }
    for change in open(Verb::Delete) {
        let change = change?;
        let name = name(change.before());
        let is_alike = |(_, after): &(Text, Raw)| {
            let mut configured = after.node().entries().filter(|(key, value)| !value.is_empty() && *key != "tags_all");
            configured.all(|(key, value)| value.same_as(change.before().get(key)))
        };
        // Without a name to go by, every configured value must agree. A few tries keep this linear.
        for (name, must_be_alike) in [(name, name.is_empty()), ("", true)] {
            if stateful::loss(&change, config).is_some()
                && let Some(candidates) = created.get_mut(&key(&change, name))
                && let Some(position) =
                    candidates.iter().take(20).position(|candidate| !must_be_alike || is_alike(candidate))
            {
                renames.insert(change.address.clone(), candidates.remove(position).0);
                break;
            }
        }
    }
    Ok(renames)
}
