//! The wide powers that a change gives to a principal that did not have them, however they are written or attached.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use super::Context;
use crate::catalogue::{Field, Role};
use crate::infrastructure::access::{
    Flaw, Grant, Held, Policy, Power, Statement, grants, identity_policies, policy_in,
};
use crate::infrastructure::{Id, Item, Part, Picture, Target};
use crate::plan::Change;
use crate::rules::facts::{Doubt, Fact, Granted, Hazard, Outcome, Unchecked};
use crate::severity::Severity;

/// A grant that a principal gains, and the way by which it comes.
#[derive(Clone)]
pub(in crate::rules) struct Gain {
    grant: Grant,
    /// The policy, if the change only attaches it.
    attached: Option<Target>,
    path: &'static str,
}

/// What one principal gains, by the resource that is to blame.
pub(super) struct Holdings {
    had: Vec<Grant>,
    gains: HashMap<Id, Vec<Gain>>,
}

/// Who has each managed policy after the plan.
#[derive(Default)]
pub(super) struct Attachers {
    holders: HashMap<Id, Vec<Target>>,
    boundaries: HashSet<Id>,
}

fn denials_in<'a>(held: &'a [Held<'_>]) -> Vec<&'a Statement> {
    held.iter().filter_map(|held| held.policy.as_deref()).flat_map(Policy::denials).collect()
}

fn own_grants(part: Option<Part<'_>>) -> Vec<Grant> {
    let policy = part.and_then(policy_in).and_then(|held| held.policy);
    policy.map(|policy| grants(&policy, &policy.denials().collect::<Vec<_>>())).unwrap_or_default()
}

/// What is unknown now is most often what it was before, read again.
fn is_among(grant: &Grant, had: &[Grant]) -> bool {
    had.iter().any(|old| old.covers(grant))
}

impl Context<'_> {
    fn holdings(&self, principal: &Target) -> Arc<Holdings> {
        self.holdings.get(principal, || {
            let before = identity_policies(&self.plan.before, &self.earlier(principal));
            let denials = denials_in(&before);
            let mut had: Vec<Grant> = Vec::new();
            for grant in
                before.iter().filter_map(|held| held.policy.as_ref()).flat_map(|policy| grants(policy, &denials))
            {
                if !had.contains(&grant) {
                    had.push(grant);
                }
            }
            let after = identity_policies(&self.plan.after, principal);
            let denials = denials_in(&after);
            let mut gains: HashMap<Id, Vec<Gain>> = HashMap::new();
            for held in &after {
                let Some(policy) = &held.policy else { continue };
                // What a managed policy itself newly grants is laid at the policy, and not at each attachment.
                let rewritten = held
                    .attached
                    .as_ref()
                    .and_then(|policy| self.plan.change(policy.id()?))
                    .map(|policy| new_in_policy(policy, self));
                let is_links = |grant: &Grant| {
                    !is_among(grant, &had) && !rewritten.as_ref().is_some_and(|new| is_among(grant, new))
                };
                let Some(link) = self.first_changed(held.membership.into_iter().chain([held.link.item.id])) else {
                    continue;
                };
                let attached = held.attached.clone().or(held.membership.map(|_| held.link.item.target()));
                let path = held.link.path(if held.attached.is_some() { Field::Policies } else { Field::Document });
                let path = if link.id == held.link.item.id { path } else { "" };
                let new = grants(policy, &denials).into_iter().filter(is_links);
                gains.entry(link.id).or_default().extend(new.map(|grant| Gain {
                    grant,
                    attached: attached.clone(),
                    path,
                }));
            }
            Holdings { had, gains }
        })
    }

    fn attachers(&self) -> &Attachers {
        self.attachers.get_or_init(|| attachers_in(&self.plan.after))
    }

    /// The principals that have this managed policy after the plan.
    pub(crate) fn holders_of(&self, policy: Id) -> &[Target] {
        self.attachers().holders.get(&policy).map(Vec::as_slice).unwrap_or_default()
    }
}

fn attachers_in(picture: &Picture) -> Attachers {
    let mut attachers = Attachers::default();
    let policies = |part: Part<'_>, field| {
        part.targets(field, &[Role::ManagedPolicy]).into_iter().filter_map(|policy| policy.id())
    };
    for attachment in picture.parts(Role::PolicyAttachment) {
        for policy in policies(attachment, Field::Policies) {
            attachers.holders.entry(policy).or_default().extend(attachment.owners());
        }
    }
    attachers.boundaries =
        picture.parts(Role::Principal).flat_map(|principal| policies(principal, Field::Boundary)).collect();
    attachers
}

/// What a managed policy's text grants that it did not.
fn new_in_policy(change: &Change, context: &Context<'_>) -> Vec<Grant> {
    if !change.is_substantial() {
        return Vec::new();
    }
    let had = own_grants(context.plan.before.part(&context.earlier(&Target::Inside(change.id)), Role::ManagedPolicy));
    let mut new = own_grants(context.after(change).and_then(|item| item.part(Role::ManagedPolicy)));
    new.retain(|grant| !is_among(grant, &had));
    new
}

/// Everything that a change newly grants to someone, or would to whoever attaches it.
pub(in crate::rules) fn gains(change: &Change, context: &Context<'_>) -> Vec<Gain> {
    let Some(item) = context.after(change).filter(|_| change.verb.writes()) else { return Vec::new() };
    let mut gains = Vec::new();
    if let Some(policy) = item.part(Role::ManagedPolicy) {
        let holders = context.holders_of(item.id);
        let is_only_boundary = holders.is_empty() && context.attachers().boundaries.contains(&item.id);
        let is_news = |grant: &Grant| {
            holders.is_empty() || holders.iter().any(|holder| !is_among(grant, &context.holdings(holder).had))
        };
        let new = new_in_policy(change, context).into_iter().filter(|grant| !is_only_boundary && is_news(grant));
        gains.extend(new.map(|grant| Gain { grant, attached: None, path: policy.path(Field::Document) }));
    }
    for principal in principals_of(item) {
        gains.extend(context.holdings(&principal).gains.get(&item.id).into_iter().flatten().cloned());
    }
    gains
}

/// The principals whose policies this resource is part of.
pub(super) fn principals_of(item: Item<'_>) -> Vec<Target> {
    let parts =
        [Role::InlinePolicy, Role::PolicyAttachment, Role::Membership].into_iter().flat_map(|role| item.parts(role));
    let mut principals: Vec<Target> = parts.flat_map(Part::owners).collect();
    principals.sort();
    principals.dedup();
    principals
}

/// Reports the certain gains that `is_wanted` picks, by their power and by whether they come through an attachment.
pub(in crate::rules) fn judge(
    change: &Change,
    context: &Context<'_>,
    is_wanted: impl Fn(Power, bool) -> bool,
) -> Option<Hazard> {
    let mut gains = gains(change, context);
    gains.retain(|gain| !gain.grant.is_uncertain);
    let strongest = gains.iter().map(|gain| gain.grant.power).max()?;
    // Whoever gets everything need not hear of the parts.
    gains.retain(|gain| {
        (strongest != Power::Everything || gain.grant.power == strongest)
            && is_wanted(gain.grant.power, gain.attached.is_some())
    });
    let first = gains.iter().rev().max_by_key(|gain| gain.grant.power)?;
    let power = first.grant.power;
    let alike = || gains.iter().map(|gain| &gain.grant).filter(|grant| grant.power == power);
    let is_by_action = matches!(power, Power::Escalation | Power::PassRoleToService);
    let granted = Granted {
        power,
        actions: alike().filter(|_| !is_by_action).map(|grant| grant.written.clone()).collect(),
        escalations: alike().filter(|_| is_by_action).filter_map(|grant| grant.escalation).collect(),
        attached: first.attached.clone(),
    };
    let severity = if power >= Power::Escalation { Severity::High } else { Severity::Medium };
    Some(Hazard::new(severity, Fact::Grants(granted)).at(first.path))
}

/// Says "not checked" where the unknown part of an identity policy could be a wide power.
pub(in crate::rules) fn unreadable(change: &Change, context: &Context<'_>) -> Outcome {
    let Some(item) = context.after(change).filter(|_| change.verb.writes()) else { return Outcome::default() };
    let parts = item.parts(Role::ManagedPolicy).chain(item.parts(Role::InlinePolicy));
    let has_unknown_action = |policy: &Policy| policy.allows().any(|statement| statement.actions.has_unknown);
    let uncertain = gains(change, context).into_iter().find(|gain| gain.grant.is_uncertain && gain.attached.is_none());
    let by_text = parts.filter_map(|part| doubt_in(part, change, has_unknown_action)).next();
    Outcome { hazard: None, unchecked: by_text }
        .or(uncertain.map(|gain| Outcome::unknown(gain.path)).unwrap_or_default())
}

/// Why the policy in a part cannot be judged. One that was just as unreadable before the plan is no news.
pub(super) fn doubt_in(part: Part<'_>, change: &Change, could_matter: impl Fn(&Policy) -> bool) -> Option<Unchecked> {
    let (policy, path) = (
        policy_in(part)?.policy?,
        part.path(if part.spec.role == Role::Permission { Field::Principals } else { Field::Document }),
    );
    let attribute = path.split('.').next().unwrap_or(path);
    let why = match policy.flaw {
        _ if change.before().get(attribute).same_as(change.after().get(attribute)) => return None,
        Some(Flaw::NotJson) => Doubt::NotJson,
        Some(Flaw::Unknown) => Doubt::UnknownUntilApply,
        None if could_matter(&policy) => Doubt::UnknownUntilApply,
        None => return None,
    };
    Some(Unchecked { path: path.to_owned(), why })
}

/// An attached ARN that is made at apply, and not from a policy of this plan, could be any policy's.
pub(in crate::rules) fn unknown_attachment(change: &Change, context: &Context<'_>) -> Outcome {
    let attachments = context
        .after(change)
        .filter(|_| change.verb.writes())
        .into_iter()
        .flat_map(|item| item.parts(Role::PolicyAttachment));
    let is_unreadable = |attachment: &Part<'_>| {
        let is_unknown = |policy: &Target| match context.plan.after.part(policy, Role::ManagedPolicy) {
            Some(policy) => !policy.item.address().is_managed() && policy.is_unknown(Field::Document),
            None => matches!(policy, Target::Unknown(_)),
        };
        let is_written = attachment.nodes(Field::Policies).iter().any(|node| node.expression().is_some());
        is_written && attachment.targets(Field::Policies, &[Role::ManagedPolicy]).iter().any(is_unknown)
    };
    attachments
        .filter(is_unreadable)
        .map(|attachment| Outcome::unknown(attachment.path(Field::Policies)))
        .next()
        .unwrap_or_default()
}
