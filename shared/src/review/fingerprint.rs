//! What an approval names: version 2 of the fingerprint.
//!
//! It hashes facts, and no wording: the actions, the object, its provider, the values that change, what the unknown
//! ones refer to, and who holds the policy. A hidden value is left out, because a hash would let a guess be confirmed.
//! Stored approvals depend on all this. Any change to what goes in needs a new version, and a way to carry them over.

use std::collections::BTreeSet;

use serde::Serialize;
use serde_json::{Value as Json, json};
use sha2::digest::Output;
use sha2::{Digest, Sha256};

use crate::catalogue::Role;
use crate::infrastructure::Target;
use crate::plan::Change;
use crate::report::FINGERPRINT_VERSION;
use crate::resource::{Node, Resource, Value, is_inert};
use crate::rules::{Context, Speaker};
use crate::{Redacted, Text};

/// What the changes at one address do.
#[derive(Default)]
pub(super) struct Digests {
    facts: String,
    /// The same under version 1.
    pub(super) released: String,
    pub(super) is_plain_delete: bool,
    /// A difference could sit in a hidden value that the change writes.
    pub(super) withholds_a_value: bool,
}

impl Digests {
    /// A deposed object shares its address with the current one, and both go in.
    pub(super) fn of(speakers: &[Speaker<'_>], context: &Context<'_>) -> Self {
        Self { released: super::released::digest(speakers), ..Self::for_policies(speakers, context) }
    }

    /// For an address of which only policies speak. Version 1 had none.
    pub(super) fn for_policies(speakers: &[Speaker<'_>], context: &Context<'_>) -> Self {
        let mut withholds_a_value = false;
        let facts: Vec<Json> = speakers.iter().map(|speaker| facts(speaker, context, &mut withholds_a_value)).collect();
        Self {
            facts: hex::encode(hash(&facts)),
            released: String::new(),
            is_plain_delete: speakers.iter().all(|speaker| speaker.change.is_delete()),
            withholds_a_value,
        }
    }
}

fn hash(value: &impl Serialize) -> Output<Sha256> {
    Sha256::digest(crate::json::compact(value))
}

pub(super) fn of_finding(stack: &Text, rule: &str, address: &Text, digests: &Digests) -> Text {
    Text::of_digest(&hash(&(FINGERPRINT_VERSION, stack, rule, address, &digests.facts)))
}

/// One policy can say several things of one address, so its redacted message counts too. `ordinal` tells apart
/// those that differ only in what is hidden.
pub(super) fn of_policy_result(of_finding: &Text, message: &Text, ordinal: usize) -> Text {
    Text::of_digest(&hash(&(of_finding, message, ordinal)))
}

pub(super) fn combined<'a>(parts: impl IntoIterator<Item = &'a Text>) -> Text {
    Text::of_digest(&hash(&Vec::from_iter(parts)))
}

fn facts(speaker: &Speaker<'_>, context: &Context<'_>, withholds: &mut bool) -> Json {
    let (change, plan) = (speaker.change, speaker.plan);
    let [shown_before, shown_after] = speaker.shown_changes();
    // A deleted object's other attributes can move on every refresh.
    let object = json!([shown_before.visible("id"), shown_before.visible("arn")]);
    let actions: Vec<&str> = change.actions.iter().map(|action| action.as_str()).collect();
    let (Some(new), true) = (&change.new, change.verb.writes()) else { return json!([actions, object]) };

    let mut changed = change.changed_attributes();
    changed.retain(|name| !is_inert(name));
    // Whole attributes, so that how a report words their differences can change freely.
    let mut values = Vec::new();
    for name in changed {
        if !shown_after.has(name) && change.after().has(name) {
            *withholds = true;
            continue;
        }
        let (before, after) = (shown_before.get(name), shown_after.get(name));
        values.push(Json::from([name.into(), visible(before, &mut false), visible(after, withholds)]));
    }
    let mut documents = Vec::new();
    for source in plan.sources_read_at_apply(change) {
        documents
            .push(json!([visible(plan.presenter.redactor.attributes(source), withholds), references(source, speaker)]));
    }
    let place = plan.after.get(change.id).and_then(|item| item.account());
    // `json!` would copy each of these whole.
    Json::from([
        actions.into(),
        object,
        new.provider.as_deref().into(),
        json!(place),
        values.into(),
        references(new, speaker),
        documents.into(),
        holders(change, speaker, context),
    ])
}

/// The raw values that may be shown, with one stand-in for whatever is hidden, by whichever layer.
fn visible(shown: Redacted, withholds: &mut bool) -> Json {
    fn plain(node: Node<'_>) -> Json {
        match node.value() {
            Value::List(_) => node.items().map(plain).collect(),
            Value::Map(_) => node
                .entries()
                .filter(|(_, inner)| !inner.value().is_blank())
                .map(|(key, inner)| (key.to_owned(), plain(inner)))
                .collect(),
            Value::Unknown(_) => json!({}),
            _ => json!(node.scalar()),
        }
    }
    let shown = shown.without(is_inert);
    *withholds |= shown.hides_anything();
    plain(shown.visible_values().node())
}

/// What each unknown value is built from.
fn references(resource: &Resource, speaker: &Speaker<'_>) -> Json {
    let mut found = BTreeSet::new();
    for (attribute, value) in resource.values().entries().filter(|(name, _)| !is_inert(name)) {
        value.for_each_leaf(attribute, &mut |_, leaf| {
            let references = leaf.expression().into_iter().flat_map(|expression| &expression.references);
            found.extend(references.map(|reference| (attribute, reference)));
        });
    }
    found
        .into_iter()
        .map(|(attribute, reference)| json!([attribute, speaker.plan.show(&reference.address), reference.attribute]))
        .collect()
}

/// Who has the policy after the plan, and what the resource is part of.
fn holders(change: &Change, speaker: &Speaker<'_>, context: &Context<'_>) -> Json {
    let plan = speaker.plan;
    let item = plan.after.get(change.id);
    let own = item.into_iter().flat_map(|item| {
        item.kind().parts.iter().filter(|spec| spec.is_standalone()).flat_map(move |spec| item.parts(spec.role))
    });
    let mut holders: Vec<Target> = own.flat_map(|part| part.owners()).collect();
    if change.kind.plays(Role::ManagedPolicy) {
        holders.extend(context.holders_of(change.id).iter().cloned());
    }
    let name = |holder: &Target| match holder {
        Target::Inside(id) => plan.address(*id).map(|address| plan.show(address)),
        Target::Outside { name, .. } => Some(plan.presenter.redactor.identifier(name)),
        Target::Unknown(_) => None,
    };
    json!(holders.iter().filter_map(name).collect::<BTreeSet<_>>())
}
