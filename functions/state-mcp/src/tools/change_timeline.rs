use std::cmp::Reverse;

use shared::Address;
use shared::state::{Diff, Edit};
use tokio::time::timeout_at;

use super::arguments::window;
use super::get_resource::parse_address;
use super::prelude::*;
use super::search_resources::chosen;
use crate::history::{History, MOST_COMPARED};
use crate::source::Stack;

pub(super) const DESCRIPTION: &str = "Lists the state writes of one stack or all, newest first, with the addresses and attribute \
    paths that each changed, never values. It compares at most 100 writes a stack. One apply can make several writes. \
    No writes means that nothing was applied in the window.";

const MOST_PATHS: usize = 20;
/// A write with more changes is listed in several parts, so that it can be paged.
const CHANGES_IN_A_PART: usize = 25;

#[derive(Deserialize, JsonSchema)]
pub(super) struct Arguments {
    /// How far back to look: 24 by default, clamped to 1-168.
    hours: Option<i64>,
    /// A name from list_stacks. Every stack by default.
    stack: Option<String>,
    /// Only the writes that changed this resource. Without an index, it stands for every instance.
    address: Option<String>,
}

#[derive(Serialize, JsonSchema)]
pub(super) struct Answer {
    summary: Text,
    writes: Vec<Write>,
    /// Where and why a stack's history was not read to the end of the window.
    stopped_early: Vec<Text>,
    #[serde(flatten)]
    coverage: Coverage,
}

#[derive(Clone, Serialize, JsonSchema)]
struct Write {
    stack: StackName,
    /// 0 for a write that deleted or emptied the state.
    serial: u64,
    time: DateTime<Utc>,
    #[serde(skip_serializing_if = "Option::is_none")]
    note: Option<Text>,
    changes: Vec<Changed>,
}

#[derive(Clone, Serialize, JsonSchema)]
pub(super) struct Changed {
    address: Text,
    change: Text,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    #[schemars(default)]
    paths: Vec<Text>,
}

impl Changed {
    pub(super) fn new(address: &Text, change: &'static str, paths: &[Text]) -> Self {
        let more = paths
            .len()
            .checked_sub(MOST_PATHS)
            .filter(|more| *more > 0)
            .map(|more| text!("[cut: {} more paths]", more));
        let paths = paths.iter().take(MOST_PATHS).map(|path| path.clone().capped(100)).chain(more).collect();
        Self { address: address.clone(), change: text!("{}", change), paths }
    }

    pub(super) fn of_edit(edit: &Edit) -> Self {
        let change = match edit.paths.iter().any(|path| path.as_str() == "id") {
            true => "replaced",
            false if edit.only_cached_copies => "modified inline, or a cached copy caught up",
            false => "modified",
        };
        Self::new(&edit.address, change, &edit.paths)
    }

    fn all(diff: &Diff, wanted: Option<&Address>) -> Vec<Self> {
        let is_wanted = |address: &Text| {
            wanted.is_none_or(|wanted| address.as_str().parse().is_ok_and(|shown| wanted.covers(&shown)))
        };
        let listed = |addresses: &'_ [Text], change| {
            addresses
                .iter()
                .filter(|address| is_wanted(address))
                .map(|address| Self::new(address, change, &[]))
                .collect::<Vec<_>>()
        };
        let edits = diff.modified.iter().filter(|edit| is_wanted(&edit.address)).map(Self::of_edit);
        let moves = diff.moved.iter().filter(|moved| is_wanted(&moved.from) || is_wanted(&moved.to));
        let moves = moves.map(|moved| Self {
            address: moved.to.clone(),
            change: text!("moved from {}", moved.from),
            paths: Vec::new(),
        });
        listed(&diff.removed, "removed")
            .into_iter()
            .chain(listed(&diff.added, "added"))
            .chain(edits)
            .chain(moves)
            .collect()
    }
}

#[derive(Default)]
struct Timeline {
    writes: Vec<Write>,
    stopped_early: Vec<Text>,
}

pub(super) async fn run(call: &Call, arguments: Arguments, page: &mut Page) -> Result<Answer, Text> {
    let address = &arguments.address.as_deref().map(parse_address).transpose()?;
    let (hours, start) = window(arguments.hours);
    // Each stack stops a little before the survey would give it up, so that what it has read is kept.
    let deadline = host::leaving(call.deadline, 10, std::time::Duration::from_millis(500));
    let read = |stack: Stack| async move {
        let mut history = History::open(&call.estate, &stack.location).await?;
        let (as_of, mut timeline) = (host::now(), Timeline::default());
        match timeout_at(deadline, timeline.read(&stack, &mut history, start, address.as_ref())).await {
            Ok(result) => result?,
            Err(_) => {
                timeline.stopped_early.push(text!("{}: time ran out; call again to read further back", stack.name))
            }
        }
        Ok((as_of, timeline))
    };
    let survey = call.survey(chosen(call, arguments.stack.as_deref()).await?, read).await;
    let mut coverage = Coverage::of(&survey, page);
    let (writes, stopped_early): (Vec<_>, Vec<_>) =
        survey.answers.into_iter().map(|(_, timeline)| (timeline.writes, timeline.stopped_early)).unzip();
    let (mut writes, stopped_early) = (writes.concat(), stopped_early.concat());
    coverage.complete &= stopped_early.is_empty();
    writes.sort_by_key(|write| Reverse(write.time));
    let summary = text!(
        "{} in the last {} h, in {}.",
        Text::count(writes.len(), "write"),
        hours,
        Text::count(coverage.searched, "stack")
    );
    let parts: Vec<Write> = writes.into_iter().flat_map(Write::into_parts).collect();
    Ok(Answer {
        summary,
        writes: page.of("writes", parts),
        stopped_early: page.of("stopped_early", stopped_early),
        coverage,
    })
}

impl Write {
    fn into_parts(mut self) -> Vec<Self> {
        let changes = std::mem::take(&mut self.changes);
        let mut parts = vec![self.clone()];
        let mut bytes = 0;
        for change in changes {
            let size = serde_json::json!(change).to_string().len();
            if parts.last().is_some_and(|part| part.changes.len() == CHANGES_IN_A_PART)
                || bytes + size > super::page::VALUE_BYTES
            {
                parts.push(Self { note: Some(text!("the same write, continued")), ..self.clone() });
                bytes = 0;
            }
            bytes += size;
            if let Some(part) = parts.last_mut() {
                part.changes.push(change);
            }
        }
        parts
    }
}

impl Timeline {
    async fn read(
        &mut self,
        stack: &Stack,
        history: &mut History,
        start: DateTime<Utc>,
        address: Option<&Address>,
    ) -> Result<(), Text> {
        let end = history.position(|position, version| version.modified <= start || position > MOST_COMPARED).await?;
        let count = end.unwrap_or(history.oldest() + 1);
        if count > MOST_COMPARED {
            self.stopped_early.push(text!(
                "{}: stopped after its newest {} writes, at {}",
                stack.name,
                MOST_COMPARED,
                history.version(MOST_COMPARED - 1).modified
            ));
        }
        for position in 0..count.min(MOST_COMPARED) {
            let time = history.version(position).modified;
            match compare(history, position).await {
                Ok((serial, note, diff)) => {
                    let changes = diff.as_ref().map(|diff| Changed::all(diff, address)).unwrap_or_default();
                    if address.is_none() || !changes.is_empty() || diff.is_none() {
                        self.writes.push(Write { stack: stack.name.clone(), serial, time, note, changes });
                    }
                }
                Err(reason) => self.stopped_early.push(text!(
                    "{}: the write at {} could not be compared; {}",
                    stack.name,
                    time,
                    reason
                )),
            }
        }
        Ok(())
    }
}

/// A write's serial, what is unusual about it, and its changes if there is a version to compare it with.
async fn compare(
    history: &History,
    position: usize,
) -> Result<(u64, Option<Text>, Option<std::sync::Arc<Diff>>), Text> {
    let header = history.header(position).await?;
    if position == history.oldest() {
        return Ok(match history.starts_at_birth().await {
            true => (header.serial, Some(text!("the stack's first write")), Some(history.diff(None, position).await?)),
            false => (header.serial, Some(text!("the oldest stored version, so what it changed is not known")), None),
        });
    }
    let note = match (header.lineage, history.header(position + 1).await?.lineage) {
        (None, _) => Some(text!("the state was deleted or emptied; its resources may still exist")),
        (Some(new), Some(old)) if new != old => Some(text!("a new lineage: another state replaced the earlier one")),
        _ => None,
    };
    Ok((header.serial, note, Some(history.diff(Some(position + 1), position).await?)))
}
