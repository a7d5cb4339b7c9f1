//! What a rule needs to know about the rest of the plan, gathered once.

pub(super) mod firewall;
mod groups;
pub(super) mod permissions;
mod renames;
pub(super) mod stateful;

use std::collections::{HashMap, HashSet};

use self::groups::Groups;
use self::permissions::Permissions;
use crate::address::Address;
use crate::plan::{Change, Entry, Plan, PlanError, Verb};
use crate::{Config, Text, text};

/// The attributes by which a helper, such as a bucket's versioning, names what it configures.
const PARENT_ATTRIBUTES: [&str; 6] =
    ["bucket", "file_system_id", "plan_id", "detector_id", "backup_vault_name", "account_id"];

pub(crate) struct Context<'p> {
    pub(super) config: &'p Config,
    pub(super) groups: Groups,
    pub(super) permissions: Permissions,
    pub(super) renames: HashMap<Address, Text>,
    pub(super) drift: HashMap<&'p Address, &'p Entry<'p>>,
    destroyed_ids: HashSet<String>,
    /// The type and parent of each helper that is created in place of a deleted one.
    successors: HashSet<(String, String)>,
}

impl<'p> Context<'p> {
    pub(crate) fn new(plan: &'p Plan<'p>, config: &'p Config) -> Result<Self, PlanError> {
        let deleted_types: HashSet<&str> =
            plan.entries.iter().filter(|entry| entry.verb == Verb::Delete).map(Entry::type_name).collect();
        let (mut destroyed_ids, mut successors) = (HashSet::new(), HashSet::new());
        let is_successor = |entry: &Entry<'_>| entry.verb == Verb::Create && deleted_types.contains(entry.type_name());
        for change in plan.changes(|entry| entry.destroys() || is_successor(entry)) {
            let change = change?;
            if change.verb == Verb::Create {
                successors.insert((change.type_name().to_owned(), parent(change.after()).to_owned()));
            } else if parent(change.before()).is_empty()
                || matches!(change.type_name(), "aws_s3_bucket" | "aws_guardduty_detector")
            {
                destroyed_ids.extend(change.before().get("id").str().map(str::to_owned));
            }
        }
        Ok(Self {
            config,
            groups: Groups::new(plan)?,
            permissions: Permissions::new(plan)?,
            renames: renames::find(plan, config, &deleted_types)?,
            drift: plan.drift.iter().map(|entry| (&entry.address, entry)).collect(),
            destroyed_ids,
            successors,
        })
    }

    /// Whether a helper is deleted while what it configures stays, with no other helper in its place.
    pub(super) fn leaves_parent_bare(&self, change: &Change<'_>) -> bool {
        let parent = parent(change.before());
        change.verb == Verb::Delete
            && change.deposed.is_none()
            && !self.destroyed_ids.contains(parent)
            && !self.successors.contains(&(change.type_name().to_owned(), parent.to_owned()))
    }
}

fn parent(attributes: crate::raw::Node<'_>) -> &str {
    PARENT_ATTRIBUTES.iter().find_map(|name| attributes.get(name).str()).unwrap_or_default()
}

/// Why Terraform deletes or replaces an object.
pub(super) fn why_destroyed(change: &Change<'_>) -> Text {
    let forcing = change.forcing_attributes();
    match change.reason.as_str() {
        _ if change.deposed.is_some() => text!("an earlier replacement failed and left this old object deposed"),
        "replace_because_tainted" => text!("it is tainted"),
        "replace_by_request" => text!("the plan was made with -replace"),
        "replace_by_triggers" => text!("replace_triggered_by names something that changes"),
        _ if !forcing.is_empty() => {
            let verb = if forcing.len() == 1 { "forces" } else { "force" };
            text!("{} {} replacement", Text::list(forcing.iter().map(|name| change.transition(name)), 4), verb)
        }
        "delete_because_no_resource_config" => {
            text!("its block is gone from the configuration, and no moved block names it")
        }
        "delete_because_no_module" => text!("its module is gone from the configuration, and no moved block names it"),
        "delete_because_count_index" => text!("count was lowered"),
        "delete_because_each_key" => text!("its key left for_each"),
        "delete_because_wrong_repetition" => {
            text!("count or for_each was added or removed, and no moved block names it")
        }
        "delete_because_no_move_target" => {
            text!("a moved block sends it to an address that is not in the configuration")
        }
        "delete_because_enabled_false" => text!("enabled is now false"),
        _ => text!("the plan gives no reason"),
    }
}

pub(super) fn fate(change: &Change<'_>) -> &'static str {
    if change.verb == Verb::Replace { "will be destroyed and recreated" } else { "will be destroyed" }
}
