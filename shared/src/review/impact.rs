//! What to ask the state endpoint about other stacks, and what its answers mean.

use super::judgement::Found;
use super::{Review, Subject};
use crate::catalogue::{self, Field, Role};
use crate::infrastructure::network::{Peer, permits_in};
use crate::plan::{Change, Plan, Verb};
use crate::redact::is_identifier;
use crate::report::Severity;
use crate::rules::raised::CROSS_STACK_IMPACT;
use crate::rules::{Context, Fact, Removed, Speaker, Wording};
use crate::{Address, Text, text};

/// An output can be a long list of ids, and a few show whether anyone reads it.
const MAX_OUTPUT_VALUES: usize = 5;

/// A resource that is deleted or replaced.
pub struct Doomed {
    pub address: Text,
    pub type_name: Text,
    /// Its ARN, or else its id. `None` if both are hidden.
    pub id: Option<Text>,
}

/// One question about other stacks.
#[derive(Clone)]
pub struct Lookup {
    pub address: Text,
    pub question: Question,
}

#[derive(Clone)]
pub enum Question {
    /// Who holds the id or the host name of something that is destroyed?
    Holders { type_name: Text, id: Option<Text>, comes_back: bool },
    /// What runs in either of the groups between which a rule goes? The rule's id says which stack is this one.
    Members { rule: Option<Text>, groups: Vec<Text> },
    /// Who reads this stack, and holds a removed output's value? `landmark` is some id by which to find the stack.
    Readers { values: Vec<Text>, landmark: Option<Text> },
}

impl Question {
    /// Whether the resource at this address is something that runs in a security group.
    pub fn can_be_member(address: &Text) -> bool {
        address.as_str().parse::<Address>().is_ok_and(|address| catalogue::kind_of(&address).plays(Role::Host))
    }
}

/// A resource in another stack that answers a [`Lookup`].
pub struct OutsideUser {
    pub stack: Text,
    pub address: Text,
    /// It depends on the thing, as opposed to mentioning it or merely being able to read it.
    pub is_proven: bool,
}

impl Review {
    /// The deleted and replaced resources whose users in other stacks matter.
    pub fn doomed(&self) -> &[Doomed] {
        &self.doomed
    }

    #[doc(hidden)]
    pub fn lookups(&self) -> &[Lookup] {
        &self.lookups
    }

    pub(super) fn look_up_outputs(&mut self, plan: &Plan) {
        let redactor = &plan.presenter.redactor;
        let with_arn = || {
            plan.changes.iter().filter_map(|change| change.old.as_deref()).filter(|resource| resource.arn().is_some())
        };
        for output in plan.outputs.iter().filter(|output| output.verb == Verb::Delete) {
            let landmark = with_arn().find_map(|resource| {
                redactor.some_attributes(resource, |name| name == "arn", &|_| false).visible("arn")
            });
            let leaves =
                redactor.output(&output.name, &output.before, &|_| false).leaves().into_iter().map(|(_, leaf)| leaf);
            let values = leaves.filter(|leaf| is_identifier(leaf.as_str())).take(MAX_OUTPUT_VALUES).collect();
            let address = text!("output.{}", redactor.label(&output.name));
            self.subjects.insert(address.clone(), Subject::default());
            self.lookups.push(Lookup { address, question: Question::Readers { values, landmark } });
        }
    }

    /// Records who, as `(stack, address)`, still holds a doomed resource's id, or why that is not known.
    pub fn add_impact(&mut self, address: &Text, users: &[(Text, Text)], not_checked: Option<Text>) {
        let question = Question::Holders { type_name: Text::default(), id: None, comes_back: true };
        let users: Vec<OutsideUser> = users
            .iter()
            .map(|(stack, address)| OutsideUser { stack: stack.clone(), address: address.clone(), is_proven: false })
            .collect();
        self.add_answer(&Lookup { address: address.clone(), question }, &users, not_checked);
    }

    /// Records the answer to one of [`Self::lookups`], or why there is none.
    #[doc(hidden)]
    pub fn add_answer(&mut self, lookup: &Lookup, users: &[OutsideUser], not_checked: Option<Text>) {
        let mut users: Vec<&OutsideUser> = users.iter().collect();
        users.sort_by_key(|user| (!user.is_proven, &user.stack, &user.address));
        users.dedup_by_key(|user| (&user.stack, &user.address));
        let named = Text::list(
            users.iter().map(|user| text!("{} in {}", self.redactor.label(user.address.as_str()), user.stack)),
            10,
        );
        let count = Text::count(users.len(), "resource");
        let wording = match lookup.question {
            Question::Holders { .. } => Wording::new(text!("is still used by {} in other stacks", count))
                .cause(text!("its id or host name is held by {}", named))
                .risk(text!("they keep the old one until their own stacks are applied, and may make the delete fail"))
                .fix("move them off it first, or apply their stacks straight afterwards"),
            Question::Members { .. } => Wording::new(text!("cuts off {} in other stacks", count))
                .cause(text!("the groups that it joined hold {}", named))
                .risk(text!("their connections time out"))
                .fix("keep it, or add what takes its place in the same plan"),
            Question::Readers { .. } => Wording::new(text!("is removed, and other stacks read this one"))
                .cause(text!("its value, or this stack's state, is read by {}", named))
                .risk(text!("a stack that uses it can no longer be planned"))
                .fix("change its readers first"),
        };
        if let Some(first) = users.first() {
            let breaks = first.is_proven && !matches!(lookup.question, Question::Holders { comes_back: true, .. });
            self.record(
                &lookup.address,
                &CROSS_STACK_IMPACT,
                if breaks { Severity::High } else { Severity::Medium },
                wording,
            );
        }
        if let Some(reason) = not_checked {
            self.add_not_checked(&lookup.address, &CROSS_STACK_IMPACT, reason);
        }
    }
}

/// What goes at one address, and what to ask about its users in other stacks.
pub(super) fn about_users(
    address: &Text,
    speakers: &[Speaker<'_>],
    found: &[Found<'_, '_>],
    context: &Context<'_>,
) -> (Option<Doomed>, Option<Question>) {
    let (mut doomed, mut question) = (None, None);
    if let Some(speaker) =
        speakers.iter().find(|speaker| speaker.change.destroys() && can_be_referred_to(speaker.change))
    {
        let (type_name, before) = (speaker.change.address.shown_without_keys().type_name(), &speaker.shown()[0]);
        let id = before.visible("arn").or_else(|| before.visible("id"));
        let comes_back = comes_back(speaker.change, context);
        question = Some(Question::Holders { type_name: type_name.clone(), id: id.clone(), comes_back });
        doomed = Some(Doomed { address: address.clone(), type_name, id });
    }
    let removed_rule = found.iter().find(|found| {
        matches!(found.hazard.fact, Fact::EntryRemoved(Removed::Rule)) && found.speaker.change.is_delete()
    });
    let groups = removed_rule.map(|found| groups_joined_by(found.speaker)).unwrap_or_default();
    if !groups.is_empty() {
        let rule = removed_rule.and_then(|found| found.speaker.shown()[0].visible("id"));
        // What is asked about a rule is who used it, since nothing holds a rule's id.
        question = Some(Question::Members { rule, groups });
    }
    (doomed, question)
}

/// Only objects in a cloud have users elsewhere, and a helper without an ARN only repeats its parent's id.
fn can_be_referred_to(change: &Change) -> bool {
    let has_own_id = change.kind.names(change.before()).iter().any(|name| name.path == "id" && name.value.len() >= 6);
    !change.kind.provider.local && (change.before().get("arn").str().is_some() || has_own_id)
}

/// Whether what others hold is valid again after the apply: it is made from a name that the new object has too.
fn comes_back(change: &Change, context: &Context<'_>) -> bool {
    let Some(new) = context.plan.after.get(context.renames.new_of(change.id).unwrap_or(change.id)) else {
        return false;
    };
    let arn = change.before().get("arn").str().unwrap_or_default();
    change.kind.is_replaced_on_release()
        || new.kind().names(new.values()).iter().any(|name| arn.ends_with(&*name.value))
}

/// The visible ids of the two groups of a rule between groups.
fn groups_joined_by(speaker: &Speaker<'_>) -> Vec<Text> {
    let Some(rule) = speaker.plan.before.get(speaker.change.id).and_then(|item| item.part(Role::FirewallRule)) else {
        return Vec::new();
    };
    if !permits_in(rule).iter().any(|permit| matches!(permit.peer, Peer::Group(_))) {
        return Vec::new();
    }
    let paths = [Field::Owner, Field::Groups].map(|field| rule.path(field));
    paths.into_iter().filter_map(|path| speaker.shown()[0].visible(path)).collect()
}
