//! What a rule needs to know about the rest of the plan, gathered once.

pub(super) mod firewall;
mod groups;
pub(super) mod permissions;
pub(super) mod policy_places;
mod renames;
pub(super) mod stateful;

use std::collections::{HashMap, HashSet};

use self::groups::Groups;
use self::permissions::Permissions;
use crate::address::Address;
use crate::plan::{Change, Entry, Plan, PlanError, Verb};
use crate::raw::{Node, Raw};
use crate::{Config, Text, text};

/// What helpers, such as a bucket's versioning, configure, and the attribute by which they name it.
const PARENTS: [(&str, &str); 5] = [
    ("aws_s3_bucket", "bucket"),
    ("aws_efs_file_system", "file_system_id"),
    ("aws_backup_plan", "plan_id"),
    ("aws_backup_vault", "backup_vault_name"),
    ("aws_lambda_function", "function_name"),
];

/// A parent's type and id. A helper of the whole account has none.
type Parent = Option<(&'static str, String)>;

pub(crate) struct Context<'p> {
    pub(super) config: &'p Config,
    pub(super) groups: Groups,
    pub(super) permissions: Permissions,
    pub(super) renames: HashMap<Address, Text>,
    pub(super) drift: HashMap<&'p Address, &'p Entry<'p>>,
    /// Each bucket's ACL and grants from before the plan, if an ACL resource takes them over.
    pub(super) bucket_acls: HashMap<String, Raw>,
    destroyed: HashSet<Parent>,
    /// The type and parent of each helper that is created in place of a deleted one.
    successors: HashSet<(String, Parent)>,
}

impl<'p> Context<'p> {
    pub(crate) fn new(plan: &'p Plan<'p>, config: &'p Config) -> Result<Self, PlanError> {
        let types_with =
            |verb| plan.entries.iter().filter(|entry| entry.verb == verb).map(Entry::type_name).collect::<HashSet<_>>();
        let (deleted_types, created_types) = (types_with(Verb::Delete), types_with(Verb::Create));
        let (mut destroyed, mut successors, mut bucket_acls) = (HashSet::new(), HashSet::new(), HashMap::new());
        for (type_name, _) in PARENTS {
            for change in plan.changes(|entry| entry.destroys() && entry.type_name() == type_name) {
                destroyed.extend(change?.before().get("id").str().map(|id| Some((type_name, id.to_owned()))));
            }
        }
        for change in plan.changes(|entry| entry.verb == Verb::Create && deleted_types.contains(entry.type_name())) {
            let change = change?;
            successors.insert((change.type_name().to_owned(), parent(change.after())));
        }
        for change in
            plan.changes(|entry| entry.type_name() == "aws_s3_bucket" && created_types.contains("aws_s3_bucket_acl"))
        {
            let change = change?;
            bucket_acls.extend(change.before().get("id").str().map(|id| (id.to_owned(), change.before().to_raw())));
        }
        Ok(Self {
            config,
            groups: Groups::new(plan)?,
            permissions: Permissions::new(plan)?,
            renames: renames::find(plan, config, &deleted_types)?,
            drift: plan.drift.iter().map(|entry| (&entry.address, entry)).collect(),
            bucket_acls,
            destroyed,
            successors,
        })
    }

    /// Whether a helper now configures something else, while what it configured before stays.
    pub(super) fn is_retargeted(&self, change: &Change<'_>) -> bool {
        let (old, new) = (parent(change.before()), parent(change.after()));
        // An unknown parent is most often the same one, read again from a data source.
        change.verb == Verb::Replace && new.is_some() && old != new && !self.destroyed.contains(&old)
    }

    /// Whether a helper leaves what it configures, which stays, with no other helper in its place.
    pub(super) fn leaves_parent_bare(&self, change: &Change<'_>) -> bool {
        let parent = parent(change.before());
        let is_deleted = change.verb == Verb::Delete && change.deposed.is_none() && !self.destroyed.contains(&parent);
        (is_deleted || self.is_retargeted(change))
            && !self.successors.contains(&(change.type_name().to_owned(), parent))
    }
}

fn parent(attributes: Node<'_>) -> Parent {
    // A function may be named by its ARN.
    let id = |name| Some(attributes.get(name).str()?.rsplit(":function:").next()?.to_owned());
    PARENTS.into_iter().find_map(|(type_name, name)| Some((type_name, id(name)?)))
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
