//! The report of a review. Its JSON form is the verdict file, so fields may be added but never changed.

mod annotations;
mod changes;
mod diff;
mod escaping;
mod items;
mod markdown;
mod policy_rules;
mod safe_types;
mod sarif;
mod step_outputs;
mod terminal;
mod wording;

use std::collections::HashSet;

use serde::{Deserialize, Serialize};

pub(crate) use self::changes::{Action, Change, Difference, Output, Written};
pub use self::markdown::COMMENT_MARKER;
use crate::config::SettingsDigests;
pub use crate::severity::Severity;
use crate::{StackName, Text, text};

pub(crate) const FINGERPRINT_VERSION: u32 = 2;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Report {
    pub schema_version: u32,
    pub verdict: Verdict,
    /// Comment mode turned a block into a pass.
    #[serde(default)]
    pub would_block: bool,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub upload: Option<Upload>,
    pub stacks: Vec<StackReport>,
    /// The web address under which the head commit's files are, for Markdown to link to.
    #[doc(hidden)]
    #[serde(skip)]
    pub files_url: Option<Text>,
}

/// In rising order: across stacks, the greatest stands.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Verdict {
    Pass,
    Blocked,
    Error,
}

/// Which upload a verdict is for.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct Upload {
    pub repository: Text,
    pub pr: u64,
    pub head_sha: Text,
    pub version_id: Option<Text>,
    pub etag: Option<Text>,
    /// S3's order of events for one key.
    pub sequencer: Option<Text>,
    /// The version ids of earlier uploads to the same key, newest first.
    pub supersedes: Vec<Text>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct StackReport {
    pub stack: Text,
    pub verdict: Verdict,
    #[serde(default)]
    pub would_block: bool,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub error: Option<Failure>,
    #[serde(default)]
    pub(crate) changes: Vec<Change>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) outputs: Option<Vec<Output>>,
    #[serde(default)]
    pub findings: Vec<Finding>,
    #[serde(default)]
    pub(crate) waived: Vec<Waived>,
    #[serde(default)]
    pub(crate) not_checked: Vec<NotChecked>,
    #[serde(default)]
    pub model: ModelReport,
    /// Resources that changed outside Terraform.
    #[serde(default)]
    pub(crate) drift: Vec<Text>,
    #[serde(default)]
    pub(crate) deferred: Vec<Text>,
    #[serde(default)]
    pub(crate) action_invocations: Vec<Text>,
    #[serde(default)]
    pub(crate) notes: Vec<Text>,
    /// The changed types that the catalogue does not know.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) unclassified: Option<Vec<Text>>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(crate) stories: Vec<Story>,
    /// Absent for version 1.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) fingerprint_version: Option<u32>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(crate) released_findings: Vec<ReleasedFinding>,
    #[serde(default, skip_serializing_if = "SettingsDigests::is_default")]
    pub(crate) settings: SettingsDigests,
    /// Where SARIF points when a finding has no line.
    #[serde(skip)]
    pub plan_file: Option<Text>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Failure {
    pub code: Text,
    pub message: Text,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Finding {
    pub address: Text,
    pub rule: Text,
    pub severity: Severity,
    pub(crate) source: Source,
    pub(crate) note: Text,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) cause: Option<Text>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) risk: Option<Text>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) fix: Option<Text>,
    /// The `to` of a `moved` block that would avoid the delete.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) moved_to: Option<Text>,
    pub(crate) fingerprint: Text,
    /// A high finding that does not block, because the team made the model advisory.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub(crate) advisory: bool,
    /// The attribute that does the harm, or that forces the replacement.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) path: Option<Text>,
    /// Its position among the stack's `stories`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) story: Option<usize>,
    /// The change writes a hidden value, so an approval holds for one commit only.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub(crate) bound_to_commit: bool,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) location: Option<Location>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) no_line: Option<NoLine>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Location {
    /// From the repository's root.
    pub(crate) file: Text,
    pub(crate) line: usize,
}

/// Why a finding has no location, though the source was at hand.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum NoLine {
    Deleted,
    #[serde(other)]
    NotFound,
}

/// What several findings have in common.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Story {
    pub(crate) headline: Text,
    pub(crate) fix: Text,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(crate) moves: Vec<MovedBlock>,
    /// Approves all of its blocking findings.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) fingerprint: Option<Text>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct MovedBlock {
    pub(crate) from: Text,
    pub(crate) to: Text,
}

/// A blocking finding that an earlier verdict for the same commit showed under version 1 of the fingerprint.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct ReleasedFinding {
    pub(crate) address: Text,
    pub(crate) rule: Text,
    pub(crate) note: Text,
    pub(crate) fingerprint: Text,
    /// Today's fingerprint of the same finding, once a review has found it again.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) successor: Option<Text>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Source {
    Rule,
    Model,
}

/// A finding that a waiver or an approval set aside.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Waived {
    #[serde(flatten)]
    pub(crate) finding: Finding,
    pub(crate) reason: Text,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) approved_by: Option<Text>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) expires: Option<chrono::NaiveDate>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct NotChecked {
    pub(crate) address: Text,
    pub(crate) rule: Text,
    pub(crate) reason: Text,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct ModelReport {
    pub status: ModelStatus,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub name: Option<Text>,
    /// Why the status is not `ok`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub reason: Option<Text>,
    #[serde(default, skip_serializing_if = "is_zero")]
    pub reviewed: usize,
    /// Changes that were over the budget, or whose request failed.
    #[serde(default, skip_serializing_if = "is_zero")]
    pub not_reviewed: usize,
    /// Changes whose answer came from an earlier run, at no cost.
    #[serde(default, skip_serializing_if = "is_zero")]
    pub cached: usize,
    #[serde(default, skip_serializing_if = "is_zero")]
    pub input_tokens: usize,
    #[serde(default, skip_serializing_if = "is_zero")]
    pub output_tokens: usize,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum ModelStatus {
    #[default]
    Off,
    Skipped,
    Ok,
    Partial,
    Failed,
}

fn is_zero(count: &usize) -> bool {
    *count == 0
}

impl Report {
    pub fn new(stacks: Vec<StackReport>) -> Self {
        let verdict = stacks.iter().map(|stack| stack.verdict).max().unwrap_or(Verdict::Error);
        Self {
            schema_version: 1,
            verdict,
            would_block: stacks.iter().any(|stack| stack.would_block),
            upload: None,
            files_url: None,
            stacks,
        }
    }

    /// Reads a verdict file. Its text is redacted again on the way in.
    pub fn from_json(bytes: &[u8]) -> Result<Self, Text> {
        match serde_json::from_slice::<Self>(bytes) {
            Ok(report) if report.schema_version == 1 => Ok(report),
            Ok(_) => Err(text!("a newer tfwarden wrote the verdict file; upgrade this one")),
            Err(error) => Err(text!("the verdict file cannot be read: {}", crate::json::describe(&error))),
        }
    }

    /// Reads a report as a shell saved it, which may be with a byte-order mark or in UTF-16.
    #[doc(hidden)]
    pub fn from_file(bytes: &[u8]) -> Result<Self, Text> {
        let advice = "make it with `tfwarden review --format json`";
        let source = crate::json::decode(bytes).ok_or_else(|| text!("the report is not text; {}", advice))?;
        if source.trim().is_empty() {
            return Err(text!("the report is empty; see why its plan or its review failed"));
        }
        match Self::from_json(source.as_bytes()) {
            Ok(report) if report.stacks.is_empty() => Err(text!("the report holds no stack; {}", advice)),
            Ok(report) => Ok(report),
            Err(reason) => Err(text!("{}; {}", reason, advice)),
        }
    }

    pub fn to_json(&self) -> String {
        escaping::json_without_commands(self)
    }
}

impl StackReport {
    pub(crate) fn new(stack: Text) -> Self {
        Self {
            stack,
            verdict: Verdict::Pass,
            would_block: false,
            error: None,
            changes: Vec::new(),
            outputs: None,
            findings: Vec::new(),
            waived: Vec::new(),
            not_checked: Vec::new(),
            model: ModelReport::default(),
            drift: Vec::new(),
            deferred: Vec::new(),
            action_invocations: Vec::new(),
            notes: Vec::new(),
            unclassified: None,
            stories: Vec::new(),
            fingerprint_version: Some(FINGERPRINT_VERSION),
            released_findings: Vec::new(),
            settings: SettingsDigests::default(),
            plan_file: None,
        }
    }

    /// A stack that could not be reviewed.
    pub fn failed(stack: &StackName, code: &'static str, message: Text) -> Self {
        let mut report = Self::new(text!("{}", stack));
        report.fail(code, message);
        report
    }

    pub(crate) fn addresses_that_go(&self) -> HashSet<Text> {
        let going = self.changes.iter().filter(|change| matches!(change.action, Action::Delete | Action::Forget));
        going.map(|change| change.address.clone()).collect()
    }

    pub(crate) fn fail(&mut self, code: &'static str, message: Text) {
        self.verdict = Verdict::Error;
        self.error = Some(Failure { code: text!("{}", code), message });
    }
}

impl Finding {
    pub fn blocks(&self) -> bool {
        self.severity == Severity::High && !self.advisory
    }
}
