//! What a change to policies takes away: a Deny that guarded something, an Allow that someone had, or the last key.

use std::collections::HashMap;
use std::sync::Arc;

use super::Context;
use super::outsiders::policy_parts;
use super::privileges::principals_of;
use crate::catalogue::{Field, Role};
use crate::infrastructure::access::{
    Caller, Ground, Held, Policy, Power, Request, Statement, Subject, grants, identity_policies, policy_in,
    resource_policies,
};
use crate::infrastructure::{Id, Item, Part, Picture, Target};
use crate::plan::{Change, Verb};
use crate::rules::facts::{Fact, Hazard, Outcome};
use crate::severity::Severity;

/// One holder's policies on both sides of the plan, read once for all the changes that touch them.
pub(super) struct Policies {
    /// By each resource that they came from.
    before: HashMap<Id, Vec<Former>>,
    /// `None` if part of what remains cannot be read, so that nothing can be said to be missing.
    after: Option<Arc<[Arc<Policy>]>>,
}

struct Former {
    policy: Option<Arc<Policy>>,
    author: Option<Id>,
    path: &'static str,
}

impl Policies {
    fn new(before: &[Held<'_>], after: &[Held<'_>]) -> Self {
        let mut by_source: HashMap<Id, Vec<Former>> = HashMap::new();
        for held in before {
            let path = held.link.path(Field::Document);
            for source in held.sources() {
                let former = Former { policy: held.policy.clone(), author: held.author(), path };
                by_source.entry(source).or_default().push(former);
            }
        }
        let is_readable = after.iter().all(|held| {
            held.policy.as_ref().is_none_or(|policy| policy.flaw.is_none())
                && !matches!(held.attached, Some(Target::Unknown(_)))
        });
        let after = is_readable.then(|| after.iter().filter_map(|held| held.policy.clone()).collect());
        Self { before: by_source, after }
    }
}

/// What one change does to the policies of a principal or resource that stays.
struct Sides {
    holder: Target,
    /// Those that the change was part of.
    own: Vec<Arc<Policy>>,
    after: Arc<[Arc<Policy>]>,
    is_identity: bool,
    path: &'static str,
}

impl Sides {
    fn of(change: &Change, holder: Target, policies: &Policies, is_identity: bool) -> Option<Self> {
        let own = policies.before.get(&change.id)?;
        let written = own.first().filter(|former| former.author == Some(change.id) && !change.is_delete());
        Some(Self {
            holder,
            own: own.iter().filter_map(|former| former.policy.clone()).collect(),
            after: policies.after.clone()?,
            is_identity,
            path: written.map_or("", |former| former.path),
        })
    }

    fn statements_after(&self, allows: bool) -> impl Iterator<Item = &Statement> {
        self.after.iter().flat_map(|policy| &policy.statements).filter(move |statement| statement.allows == allows)
    }
}

fn sides(change: &Change, context: &Context<'_>) -> Vec<Sides> {
    let Some(item) = context.before(change).filter(|_| change.is_substantial()) else { return Vec::new() };
    let (before, after) = (&context.plan.before, &context.plan.after);
    let is_newcomer = |holder: &Target| holder.id() != Some(change.id) && context.is_new(holder);
    let stays = |holder: &Target| !context.is_gone(holder) && !is_newcomer(holder);
    let mut found = Vec::new();
    let mut principals = principals_of(item);
    principals.extend(context.holders_of(change.id).iter().filter(|_| item.kind().plays(Role::ManagedPolicy)).cloned());
    for principal in principals.into_iter().filter(stays) {
        let read = || Policies::new(&identity_policies(before, &principal), &identity_policies(after, &principal));
        let policies = context.identity_policies.get(&principal, read);
        found.extend(Sides::of(change, principal, &policies, true));
    }
    for owner in policy_parts(item).flat_map(Part::owners).filter(stays) {
        let read = || Policies::new(&resource_policies(before, &owner), &resource_policies(after, &owner));
        let policies = context.resource_policies.get(&owner, read);
        found.extend(Sides::of(change, owner, &policies, false));
    }
    // These limit others by their own text: an organisation's policy, a boundary, or one that is attached elsewhere.
    for role in [Role::OrganizationPolicy, Role::ManagedPolicy] {
        let own = |picture| Vec::from_iter(Picture::part(picture, &item.target(), role).and_then(policy_in));
        let is_in_force = role == Role::OrganizationPolicy
            || (change.verb != Verb::Delete && context.holders_of(change.id).is_empty());
        if item.kind().plays(role) && is_in_force && context.renames.new_of(change.id).is_none() {
            found.extend(Sides::of(change, item.target(), &Policies::new(&own(before), &own(after)), false));
        }
    }
    found
}

pub(in crate::rules) fn deny_removed(change: &Change, context: &Context<'_>) -> Outcome {
    let mut outcome = Outcome::default();
    for sides in sides(change, context) {
        for (policy, old) in sides.own.iter().flat_map(|policy| policy.denials().map(move |denial| (policy, denial))) {
            let kept: Vec<&Statement> = sides.statements_after(false).collect();
            // A Deny that only trimmed its own policy's Allow has nothing left to guard once that goes too.
            let allows_any = |statement: &Statement| {
                old.actions.is_negated || old.actions.values.iter().any(|action| statement.actions.touches(action))
            };
            let is_moot =
                sides.is_identity && policy.allows().any(allows_any) && !sides.statements_after(true).any(allows_any);
            if is_moot || is_covered(old, &kept, Statement::covers) {
                continue;
            }
            let actions = old.written_actions.clone();
            let is_still_there = is_covered(old, &kept, |new, old| new.actions.covers_all(&old.actions));
            let is_only_tls =
                !old.conditions.is_empty() && old.conditions.iter().all(|test| test.key == "aws:securetransport");
            let hazard = match (is_still_there, is_only_tls) {
                (true, _) => Hazard::new(Severity::Medium, Fact::DenyWeakened { actions }),
                (false, true) => Hazard::new(Severity::Medium, Fact::DenyRemoved { actions }),
                (false, false) => Hazard::new(Severity::High, Fact::DenyRemoved { actions }),
            };
            outcome = outcome.or(hazard.at(sides.path));
        }
    }
    outcome
}

/// Whether each of a statement's actions is covered by some statement, so that splitting one in two changes nothing.
fn is_covered(old: &Statement, kept: &[&Statement], covers: impl Fn(&Statement, &Statement) -> bool) -> bool {
    let one_action = |action: &String| {
        let mut part = old.clone();
        part.actions.values = vec![action.clone()];
        kept.iter().any(|new| covers(new, &part))
    };
    kept.iter().any(|new| covers(new, old)) || (!old.actions.is_negated && old.actions.values.iter().all(one_action))
}

/// A whole policy or principal goes. A policy that is only narrowed, and a wide power that goes, are no finding.
pub(in crate::rules) fn permission_removed(change: &Change, context: &Context<'_>) -> Option<Hazard> {
    let rewrites_text = change.verb != Verb::Delete
        && (change.kind.plays(Role::ManagedPolicy) || change.kind.plays(Role::InlinePolicy));
    for sides in sides(change, context) {
        let hazard = |fact| Some(Hazard::new(Severity::Medium, fact).at(sides.path));
        if sides.is_identity && !rewrites_text && sides.own.iter().any(|policy| loses_a_service(policy, &sides)) {
            return hazard(Fact::PermissionRemoved { holder: sides.holder.clone() });
        }
        let services = sides
            .own
            .iter()
            .flat_map(|policy| policy.allows())
            .flat_map(|statement| &statement.principals.services.values);
        let is_kept = |service: &String| {
            sides
                .statements_after(true)
                .any(|new| new.principals.includes_anyone() || new.principals.services.touches(service))
        };
        if !services.into_iter().all(is_kept) {
            return hazard(Fact::PrincipalRemoved);
        }
    }
    None
}

fn loses_a_service(policy: &Policy, sides: &Sides) -> bool {
    let is_wide = grants(policy, &[]).iter().any(|grant| grant.power >= Power::Escalation);
    let is_kept = |action: &String| {
        let service = format!("{}:*", action.split(':').next().unwrap_or_default());
        sides.statements_after(true).any(|new| new.actions.touches(&service))
    };
    !is_wide && !policy.allows().flat_map(|statement| &statement.actions.values).all(is_kept)
}

/// A principal that exists gets a boundary which allows nothing of one of its statements.
pub(in crate::rules) fn boundary_cancels(change: &Change, context: &Context<'_>) -> Option<Hazard> {
    let (old, new) = (context.before(change)?.part(Role::Principal)?, context.after(change)?.part(Role::Principal)?);
    let boundary_of = |principal: Part<'_>| principal.target(Field::Boundary, &[Role::ManagedPolicy]);
    let boundary = boundary_of(new).filter(|boundary| boundary_of(old).as_ref() != Some(boundary))?;
    let after = &context.plan.after;
    let limit = policy_in(after.part(&boundary, Role::ManagedPolicy)?)?.policy.filter(|limit| limit.flaw.is_none())?;
    let is_cancelled = |statement: &&Statement| {
        let is_kept = |action: &String| limit.allows().any(|allowed| allowed.actions.touches(action));
        !statement.actions.is_negated && !statement.actions.values.iter().any(is_kept)
    };
    let policies: Vec<Arc<Policy>> =
        identity_policies(after, &new.item.target()).into_iter().filter_map(|held| held.policy).collect();
    let cancelled = policies.iter().flat_map(|policy| policy.allows()).find(is_cancelled)?;
    let users = new.item.users().iter().filter_map(|found| after.get(found.user));
    let users: Vec<Id> = users.filter(|user| user.kind().plays(Role::Workload)).map(|user| user.id).collect();
    let loses_a_policy = policies
        .iter()
        .any(|policy| policy.allows().next().is_some() && policy.allows().all(|statement| is_cancelled(&statement)));
    let severity = if loses_a_policy && !users.is_empty() { Severity::High } else { Severity::Medium };
    let fact = Fact::BoundaryCancels { actions: cancelled.written_actions.clone(), users };
    Some(Hazard::new(severity, fact).at(new.path(Field::Boundary)))
}

/// The resources that exist already and whose policy the change writes.
fn live_owners<'p>(change: &Change, context: &Context<'p>) -> Vec<(Part<'p>, Target)> {
    let parts = context
        .after(change)
        .filter(|_| change.verb.writes() && change.is_substantial())
        .into_iter()
        .flat_map(|item| item.parts(Role::ResourcePolicy));
    let owned = parts.flat_map(|part| part.owners().into_iter().map(move |owner| (part, owner)));
    owned.filter(|(_, owner)| !context.is_new(owner)).collect()
}

/// A new Deny that turns on who calls may stop callers that the plan does not show.
pub(in crate::rules) fn deny_added(change: &Change, context: &Context<'_>) -> Option<Hazard> {
    for (part, owner) in live_owners(change, context) {
        let earlier = resource_policies(&context.plan.before, &owner);
        let earlier: Vec<&Statement> =
            earlier.iter().filter_map(|held| held.policy.as_deref()).flat_map(Policy::denials).collect();
        let Some(policy) = policy_in(part).and_then(|held| held.policy) else { continue };
        let turns_on_callers = |denial: &Statement| {
            denial.conditions.is_empty() || denial.conditions.iter().any(|test| test.is_about_callers())
        };
        if let Some(denial) =
            policy.denials().find(|denial| turns_on_callers(denial) && !is_covered(denial, &earlier, Statement::covers))
        {
            return Some(
                Hazard::new(Severity::Medium, Fact::DenyAdded { actions: denial.written_actions.clone() })
                    .at(part.path(Field::Document)),
            );
        }
    }
    None
}

pub(in crate::rules) fn locked_out(change: &Change, context: &Context<'_>) -> Option<Hazard> {
    let is_locked = |picture: &Picture, owner: &Target| picture.inside(owner).is_some_and(admits_nobody);
    let locks = |(part, owner): &(Part<'_>, Target)| match context.plan.after.inside(owner) {
        Some(_) => is_locked(&context.plan.after, owner) && !is_locked(&context.plan.before, owner),
        None => {
            denies_everything(*part)
                && !context.before(change).and_then(|old| old.part(Role::ResourcePolicy)).is_some_and(denies_everything)
        }
    };
    // A resource's own copy of its policy can be locked by another resource of the plan.
    let writes_policy = |(part, _): &(Part<'_>, Target)| {
        change.verb != Verb::Update || change.changed_attributes().contains(&part.path(Field::Document))
    };
    let (part, _) = live_owners(change, context).into_iter().filter(writes_policy).find(locks)?;
    Some(Hazard::new(Severity::High, Fact::LockedOut).at(part.path(Field::Document)))
}

/// Whether no principal of the resource's own account could change its policy again, or use it at all.
fn admits_nobody(item: Item<'_>) -> bool {
    let Some(guarded) = item.part(Role::Guarded) else { return false };
    let held = resource_policies(item.picture, &item.target());
    let policies: Vec<&Policy> = held.iter().filter_map(|held| held.policy.as_deref()).collect();
    let caller = Caller::anyone_in(item.account());
    let is_denied = |action: &str| {
        let (action, subject) = (action.to_ascii_lowercase(), Subject::of(item, action));
        let request = Request {
            picture: item.picture,
            caller: &caller,
            action: &action,
            subject: &subject,
            visibility: None,
            assumes_no_outside_policy: true,
        };
        request.decide().ground == Ground::ExplicitDeny
    };
    let nobody_may = |action: &str| {
        let is_allowed = |policy: &&Policy| {
            policy.flaw.is_some()
                || policy.allows().any(|statement| {
                    statement.actions.touches(&action.to_ascii_lowercase()) && !statement.principals.aws.is_empty()
                })
        };
        is_denied(action)
            || (guarded.is_on(Field::MustAllow) && !policies.is_empty() && !policies.iter().any(is_allowed))
    };
    let all = |field, test: &dyn Fn(&str) -> bool| {
        guarded.strings(field).next().is_some() && guarded.strings(field).all(test)
    };
    all(Field::AdminActions, &nobody_may) || all(Field::UseActions, &is_denied)
}

/// For a resource that is not in the plan: whether its policy denies a whole service to every request over TLS.
fn denies_everything(part: Part<'_>) -> bool {
    let is_total = |denial: &Statement| {
        let covers_service = denial.actions.values.iter().any(|action| action == "*" || action.ends_with(":*"))
            && !denial.actions.is_negated;
        let is_for_all = denial.principals.includes_anyone() && !denial.principals.is_negated;
        covers_service && is_for_all && denial.conditions.iter().all(|test| test.holds_over_tls())
    };
    policy_in(part).and_then(|held| held.policy).is_some_and(|policy| policy.denials().any(is_total))
}
