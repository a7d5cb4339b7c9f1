use std::collections::HashSet;

use shared::state::{Holder, RemoteState, Resolution, WordIndex};

use super::get_resource::{missing, parse_address};
use super::prelude::*;
use crate::source::{Stack, Where};

pub(super) const DESCRIPTION: &str = "What hangs off a resource: Terraform's recorded dependents in its stack, the managed \
    resources in any stack that hold its id or ARN or only name it, and the stacks that read its stack's outputs. Empty lists say \
    nothing about users that Terraform does not manage, or that reach it through an alias.";

#[derive(Deserialize, JsonSchema)]
pub(super) struct Arguments {
    /// A name from list_stacks.
    stack: String,
    /// As `terraform state list` prints it. Without an index, it stands for every instance.
    address: String,
}

#[derive(Serialize, JsonSchema)]
pub(super) struct Answer {
    summary: Text,
    stack: StackName,
    /// Terraform's own record. It is transitive, and does not tell one instance from its siblings.
    dependents: Vec<Text>,
    used_by: Vec<User>,
    /// Those that hold only its name or host name. A namesake matches too.
    named_by: Vec<User>,
    /// The `terraform_remote_state` data sources that read this stack.
    read_by: Vec<User>,
    notes: Vec<Text>,
    #[serde(flatten)]
    coverage: Coverage,
}

#[derive(Serialize, JsonSchema)]
pub(super) struct User {
    stack: StackName,
    address: Text,
    attribute: Text,
    evidence: Text,
}

impl User {
    /// By stack and address.
    pub(super) fn all(answers: impl IntoIterator<Item = (Stack, Vec<Holder>)>) -> Vec<Self> {
        let user = |stack: &Stack, holder: Holder| Self {
            stack: stack.name.clone(),
            address: holder.address,
            attribute: holder.attribute,
            evidence: holder.evidence,
        };
        let mut users: Vec<Self> = answers
            .into_iter()
            .flat_map(|(stack, holders)| holders.into_iter().map(move |holder| user(&stack, holder)))
            .collect();
        users.sort_by(|a, b| (&a.stack, &a.address).cmp(&(&b.stack, &b.address)));
        users.dedup_by(|a, b| (&a.stack, &a.address) == (&b.stack, &b.address));
        users
    }
}

/// An address without its index may stand for at most this many instances.
const MOST_INSTANCES: usize = 200;

pub(super) async fn run(call: &Call, arguments: Arguments, page: &mut Page) -> Result<Answer, Text> {
    let (stack, address) = (call.stack(&arguments.stack).await?, parse_address(&arguments.address)?);
    let (_, state) = call.read(&stack).await?;
    let (own, handles, names, dependents) = offload(move || {
        let objects = match state.resolve(&address)? {
            Resolution::Instance(objects) => objects,
            Resolution::Several(instances) if instances.len() <= MOST_INSTANCES => state.instances(&address)?,
            Resolution::Several(_) => {
                return Err(text!("that address has over {} instances; add an index", MOST_INSTANCES));
            }
            Resolution::Missing => return Err(missing(&state, &address)),
        };
        let own = objects.iter().map(|object| object.address()).collect::<Result<Vec<_>, _>>()?;
        let handles = objects.iter().map(|object| object.handles()).collect::<Result<Vec<_>, _>>()?.concat();
        let names = objects.iter().map(|object| object.names()).collect::<Result<Vec<_>, _>>()?.concat();
        Ok((own, handles, names, objects[0].dependents()?))
    })
    .await?;

    let key = match stack.location.get() {
        Where::S3 { key, .. } => key.trim_start_matches("env:/"),
        Where::Local(_) => "terraform_remote_state",
    };
    let is_worth_reading = |index: &WordIndex| {
        index.may_hold(key) || handles.iter().chain(&names).any(|handle| index.may_hold(handle.as_str()))
    };
    let wanted = (handles.clone(), names.clone());
    let survey = call
        .ask_all(call.stacks().await, is_worth_reading, move |state| {
            Ok((state.holders(&wanted.0)?, state.holders(&wanted.1)?, state.remote_states()?))
        })
        .await;
    let mut coverage = Coverage::of(&survey, page);
    coverage.complete &= !handles.is_empty();

    let readers =
        survey.answers.iter().flat_map(|(reader, (.., remotes))| remotes.iter().map(move |remote| (reader, remote)));
    let read_by: Vec<User> = readers.filter_map(|(reader, remote)| as_reader(&stack, reader, remote)).collect();
    let by_kind =
        survey.answers.into_iter().map(|(stack, (users, namers, _))| ((stack.clone(), users), (stack, namers)));
    let (users, namers): (Vec<_>, Vec<_>) = by_kind.unzip();
    let (mut used_by, mut named_by) = (User::all(users), User::all(namers));
    let mut listed: HashSet<_> = own.into_iter().map(|address| (stack.name.clone(), address)).collect();
    for users in [&mut used_by, &mut named_by] {
        users.retain(|user| listed.insert((user.stack.clone(), user.address.clone())));
    }
    let elsewhere = used_by.iter().filter(|user| user.stack != stack.name).count();
    Ok(Answer {
        summary: text!(
            "{}; its id is held by {} ({} in other stacks).",
            Text::count(dependents.len(), "recorded dependent"),
            Text::count(used_by.len(), "resource"),
            elsewhere
        ),
        stack: stack.name,
        dependents: page.of("dependents", dependents),
        used_by: page.of("used_by", used_by),
        named_by: page.of("named_by", named_by),
        read_by: page.of("read_by", read_by),
        notes: Vec::from_iter(
            handles
                .is_empty()
                .then(|| text!("It has no visible id or ARN of 6 characters or more, so used_by was not checked.")),
        ),
        coverage,
    })
}

fn as_reader(stack: &Stack, reader: &Stack, remote: &RemoteState) -> Option<User> {
    let evidence = match stack.location.get() {
        Where::S3 { bucket, key } => (remote.bucket.as_ref()?.as_str() == bucket && remote.key.as_str() == key)
            .then_some("reads this stack's bucket and key"),
        // A local copy has no key to compare.
        Where::Local(_) => {
            let folder = remote.key.as_str().trim_end_matches("/terraform.tfstate").trim_end_matches(".tfstate");
            format!("/{folder}")
                .ends_with(&format!("/{}", stack.name))
                .then_some("reads a key that ends in this stack's name")
        }
    }?;
    Some(User {
        stack: reader.name.clone(),
        address: remote.address.clone(),
        attribute: text!("config"),
        evidence: text!("{}", evidence),
    })
}
