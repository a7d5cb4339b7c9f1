//! What each principal and resource was allowed before the plan, and so what a change newly allows.

use std::collections::{HashMap, HashSet};

use super::policy_places::{ATTACHMENTS, IDENTITY_POLICIES, RESOURCE_POLICIES, Table, attribute};
use crate::plan::{Change, Entry, Plan, PlanError, Verb};
use crate::policy::{Grant, Policy, Scope};
use crate::raw::Node;
use crate::rules::unknown_until_apply;
use crate::{Text, text};

/// The attributes that name each kind of principal.
const PRINCIPALS: [(&str, &str); 4] = [
    ("role", "role role_name roles"),
    ("user", "user user_name users"),
    ("group", "group group_name groups"),
    ("set", "permission_set_arn"),
];
const PRINCIPAL_TYPES: &str = "aws_iam_role aws_iam_user aws_iam_group";

/// The principals or resources to which a policy applies, so that a policy that moves between forms is not new.
fn holders(entry: &Entry<'_>, side: Node<'_>) -> Vec<String> {
    let named =
        |attributes: &'static str| attributes.split(' ').flat_map(move |attribute| side.get(attribute).strings());
    let principals: Vec<_> = PRINCIPALS
        .iter()
        .flat_map(|(kind, attributes)| named(attributes).map(move |name| format!("{kind} {name}")))
        .collect();
    match entry.type_name() {
        _ if !principals.is_empty() => principals,
        kind if entry.is_any_of(PRINCIPAL_TYPES) => {
            named("name").map(|name| format!("{} {name}", kind.rsplit('_').next().unwrap_or(kind))).collect()
        }
        name => {
            let service = name.split('_').nth(1).unwrap_or_default();
            let target = named(
                "bucket queue_url url key_id secret_arn repository domain_name resource_arn file_system_id rest_api_id",
            );
            let own = named(if service == "iam" { "name" } else { "arn name" });
            target.chain(own).take(1).map(|target| format!("{service} {target}")).collect()
        }
    }
}

/// The actions that any rule about identity policies looks at.
fn is_notable(action: &Scope) -> bool {
    match action {
        Scope::Only(glob) => glob.contains(['*', '?']) || glob.to_ascii_lowercase().starts_with("iam:"),
        Scope::AllBut(_) => true,
    }
}

fn policies<'a>(table: &Table, entry: &Entry<'_>, side: Node<'a>) -> impl Iterator<Item = &'a str> + use<'a> {
    let documents = attribute(table, entry).map(|path| side.all(path)).unwrap_or_default();
    documents.into_iter().filter_map(Node::str).filter(|json| !json.trim().is_empty())
}

pub(in crate::rules) fn identity_grants(entry: &Entry<'_>, side: Node<'_>) -> Vec<Grant> {
    policies(&IDENTITY_POLICIES, entry, side)
        .filter_map(Policy::parse)
        .flat_map(|policy| policy.grants(is_notable))
        .collect()
}

fn public_grants(entry: &Entry<'_>, side: Node<'_>) -> Vec<Grant> {
    policies(&RESOURCE_POLICIES, entry, side)
        .filter_map(Policy::parse)
        .flat_map(|policy| policy.public_grants())
        .collect()
}

fn attached(entry: &Entry<'_>, side: Node<'_>) -> Vec<String> {
    policies(&ATTACHMENTS, entry, side).map(str::to_owned).collect()
}

/// What each holder had before the plan.
struct Pool<T> {
    read: fn(&Entry<'_>, Node<'_>) -> Vec<T>,
    covers: fn(&T, &T) -> bool,
    by_holder: HashMap<String, Vec<T>>,
}

impl<T: Clone> Pool<T> {
    fn new(read: fn(&Entry<'_>, Node<'_>) -> Vec<T>, covers: fn(&T, &T) -> bool) -> Self {
        Self { read, covers, by_holder: HashMap::new() }
    }

    fn add(&mut self, change: &Change<'_>) {
        let had = (self.read)(change, change.before());
        for holder in holders(change, change.before()).into_iter().filter(|_| !had.is_empty()) {
            self.by_holder.entry(holder).or_default().extend(had.iter().cloned());
        }
    }

    /// Of the parts into which `split` divides what the change gives, those that some holder did not have.
    fn new_parts(&self, change: &Change<'_>, principals: &Principals, split: impl Fn(T) -> Vec<T>) -> Vec<T> {
        let given = if change.verb.writes() { (self.read)(change, change.after()) } else { Vec::new() };
        let mut parts: Vec<T> = given.into_iter().flat_map(split).collect();
        if parts.is_empty() || principals.gains_unknown_one(change) {
            return parts;
        }
        let holders = holders(change, change.after());
        // A role or policy under a new name is still the same holder; an attachment that points elsewhere is not.
        let is_own_holder = holders.is_empty() || change.is_any_of("aws_iam_role aws_iam_policy aws_iot_policy");
        let own = if is_own_holder { (self.read)(change, change.before()) } else { Vec::new() };
        let among = |had: &[T], part: &T| had.iter().any(|had| (self.covers)(had, part));
        let earlier = |holder| {
            self.by_holder.get(principals.renamed.get(holder).unwrap_or(holder)).map_or(&[][..], Vec::as_slice)
        };
        parts.retain(|part| {
            !among(&own, part) && (holders.is_empty() || !holders.iter().all(|holder| among(earlier(holder), part)))
        });
        parts
    }
}

/// The roles, users and groups that the plan renames or replaces.
#[derive(Default)]
struct Principals {
    /// From the new name to the old.
    renamed: HashMap<String, String>,
    /// Those whose id stays the same, by their name.
    kept: HashSet<String>,
}

impl Principals {
    /// The old principals keep their names, so one whose name is unknown is another.
    fn gains_unknown_one(&self, change: &Change<'_>) -> bool {
        let mut attributes = PRINCIPALS.iter().flat_map(|(_, attributes)| attributes.split(' '));
        attributes.any(|name| change.is_unknown(name))
            && holders(change, change.before()).iter().all(|old| self.kept.contains(old))
    }
}

pub(in crate::rules) struct Permissions {
    identity: Pool<Grant>,
    public: Pool<Grant>,
    attached: Pool<String>,
    principals: Principals,
    /// The ARNs of the account's own policies that already allow every IAM action.
    pub(in crate::rules) admin_policies: HashSet<String>,
}

impl Permissions {
    pub(super) fn new(plan: &Plan<'_>) -> Result<Self, PlanError> {
        let mut this = Self {
            identity: Pool::new(identity_grants, Grant::covers),
            public: Pool::new(public_grants, Grant::covers),
            attached: Pool::new(attached, |had, arn| had == arn || had.ends_with(":aws:policy/AdministratorAccess")),
            principals: Principals::default(),
            admin_policies: HashSet::new(),
        };
        let tables: [&Table; 3] = [&IDENTITY_POLICIES, &RESOURCE_POLICIES, &ATTACHMENTS];
        let has_policy = |entry: &Entry<'_>| {
            entry.is_any_of(PRINCIPAL_TYPES) || tables.iter().any(|table| attribute(table, entry).is_some())
        };
        for change in plan.changes(|entry| entry.verb != Verb::Create && has_policy(entry)) {
            this.add(&change?);
        }
        Ok(this)
    }

    fn add(&mut self, change: &Change<'_>) {
        // An unchanged role or bucket counts: its computed attributes show what a new standalone resource takes over.
        if change.verb != Verb::Keep || !change.type_name().contains("_policy") {
            self.identity.add(change);
            self.public.add(change);
        }
        self.attached.add(change);
        if change.is_any_of(PRINCIPAL_TYPES) {
            let (old, new) = (holders(change, change.before()), holders(change, change.after()));
            match old == new && !change.destroys() {
                true => self.principals.kept.extend(old),
                false => self.principals.renamed.extend(new.into_iter().zip(old)),
            }
        }
        let is_admin = |side| identity_grants(change, side).iter().any(|grant| grant.allows_outright("iam:*"));
        if change.type_name() == "aws_iam_policy" && is_admin(change.before()) && is_admin(change.after()) {
            self.admin_policies.extend(change.before().get("arn").str().map(str::to_owned));
        }
    }

    /// The grants that are new, among those that `pick` makes of each grant in the change.
    pub(in crate::rules) fn new_grants(&self, change: &Change<'_>, pick: impl Fn(Grant) -> Vec<Grant>) -> Vec<Grant> {
        self.identity.new_parts(change, &self.principals, pick)
    }

    pub(in crate::rules) fn new_public_grants(&self, change: &Change<'_>) -> Vec<Grant> {
        self.public.new_parts(change, &self.principals, |grant| vec![grant])
    }

    /// The ARNs of the policies that a principal gains.
    pub(in crate::rules) fn newly_attached(&self, change: &Change<'_>) -> Vec<String> {
        self.attached.new_parts(change, &self.principals, |arn| vec![arn])
    }
}

/// The name of a policy that AWS manages.
pub(in crate::rules) fn managed_name(arn: &str) -> Option<&str> {
    arn.split_once(":iam::aws:policy/").map(|(_, name)| name)
}

/// An attached ARN that a data source gives at apply. Any other unknown one is a policy that the plan creates.
pub(in crate::rules) fn pending_attachment(change: &Change<'_>) -> Option<Text> {
    let path = attribute(&ATTACHMENTS, change).filter(|path| change.verb.writes() && change.is_unknown(path))?;
    change
        .references(path)
        .iter()
        .any(|reference| reference.starts_with("data.aws_iam_policy."))
        .then(|| unknown_until_apply(path))
}

/// Why the change's policy could not be judged, if it could not.
pub(in crate::rules) fn unreadable(table: &Table, change: &Change<'_>) -> Option<Text> {
    let path = attribute(table, change).filter(|_| change.verb.writes())?;
    // These require their policy, so it is configured even where the plan has no `configuration` to say so.
    let is_required = change.type_name().ends_with("_policy") || path == "assume_role_policy";
    let is_in_known_block = path.split_once('.').is_some_and(|(block, _)| !change.unknown().get(block).is_true());
    if change.is_unknown(path) && (is_required || is_in_known_block || change.is_configured(path)) {
        return Some(unknown_until_apply(path));
    }
    let was_there = |json: &str| policies(table, change, change.before()).any(|old| old == json);
    policies(table, change, change.after())
        .any(|json| Policy::parse(json).is_none() && !was_there(json))
        .then(|| text!("{} is not a JSON policy", path))
}

/// The grants' actions, for a sentence.
pub(in crate::rules) fn actions(change: &Change<'_>, grants: &[Grant]) -> Text {
    let mut actions: Vec<Text> = grants
        .iter()
        .map(|grant| match &grant.action {
            Scope::Only(action) => change.quote(action),
            Scope::AllBut(_) => text!("everything that its NotAction leaves out"),
        })
        .collect();
    actions.sort();
    actions.dedup();
    Text::list(actions, 4)
}
