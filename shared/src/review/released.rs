//! Approvals that name version 1 of the fingerprint, which hashed a finding's wording and its redacted differences.

use std::collections::BTreeMap;

use sha2::{Digest, Sha256};

use super::{Approval, Review};
use crate::report::{Finding, ReleasedFinding, Report, Source, StackReport};
use crate::rules::Speaker;
use crate::{Text, json, text};

/// What version 1 made of the changes at one address.
pub(super) fn digest(speakers: &[Speaker<'_>]) -> String {
    let mut digest = Sha256::new();
    for speaker in speakers {
        let (change, [before, after]) = (speaker.change, speaker.shown_changes());
        let difference = |name: &str| {
            let sides = [("before", before.get(name)), ("after", after.get(name))];
            (speaker.label(name), sides.into_iter().filter(|(_, side)| !side.is_blank()).collect::<BTreeMap<_, _>>())
        };
        let differences = change
            .verb
            .writes()
            .then(|| change.changed_attributes().into_iter().map(difference).collect::<BTreeMap<_, _>>());
        let actions: Vec<Text> = change.actions.iter().map(|action| speaker.label(action)).collect();
        // Every map in it is in the order of its keys.
        digest.update(json::compact(&(actions, before.visible("id"), differences)));
    }
    hex::encode(digest.finalize())
}

impl StackReport {
    /// The blocking findings that this verdict, or one that it replaced, showed under version 1.
    fn released(&self) -> Vec<ReleasedFinding> {
        if self.fingerprint_version.is_some() {
            return self.released_findings.clone();
        }
        let as_released = |finding: &Finding| ReleasedFinding {
            address: finding.address.clone(),
            rule: finding.rule.clone(),
            note: finding.note.clone(),
            fingerprint: finding.fingerprint.clone(),
            successor: None,
        };
        self.all_findings().filter(|finding| finding.blocks()).map(as_released).collect()
    }

    pub(super) fn all_findings(&self) -> impl Iterator<Item = &Finding> {
        self.findings.iter().chain(self.waived.iter().map(|waived| &waived.finding))
    }
}

impl Report {
    /// Keeps what the replaced verdict showed under version 1, even if this one is only an error.
    #[doc(hidden)]
    pub fn carry_over(&mut self, replaced: &Self) {
        let names: Vec<Text> = self.stacks.iter().map(|stack| stack.stack.clone()).collect();
        let released = replaced.stacks.iter().filter(|old| names.contains(&old.stack));
        for old in released {
            let unreviewed =
                self.stacks.iter_mut().filter(|new| new.stack == old.stack && new.released_findings.is_empty());
            unreviewed.for_each(|new| new.released_findings = old.released());
        }
    }
}

impl Review {
    /// What version 1 gives for the same change, worded like this.
    fn recomputed(&self, finding: &Finding, note: &Text) -> Option<Text> {
        let facts = self.subjects.get(&finding.address)?.digests.released.as_str();
        let stated = if finding.source == Source::Rule { note.as_str() } else { "" };
        let parts = [self.report.stack.as_str(), finding.rule.as_str(), finding.address.as_str(), facts, stated];
        Some(Text::of_digest(&Sha256::digest(parts.join("\n"))))
    }

    /// Takes over what the stored verdict for the head commit showed. Call it after [`Self::bind_to_commit`].
    #[doc(hidden)]
    pub fn carry_over(&mut self, stored: &Report) {
        let mut released: Vec<ReleasedFinding> =
            stored.stacks.iter().filter(|old| old.stack == self.report.stack).flat_map(StackReport::released).collect();
        for old in released.iter_mut().filter(|old| old.successor.is_none()) {
            let is_same = |new: &&Finding| {
                new.rule == old.rule
                    && new.address == old.address
                    && self.recomputed(new, &old.note).as_ref() == Some(&old.fingerprint)
            };
            old.successor = self.report.findings.iter().find(is_same).map(|new| new.fingerprint.clone());
        }
        self.released = released;
    }

    /// The version 1 fingerprint that still counts for this finding, if one does.
    pub(super) fn released_fingerprint(&self, finding: &Finding) -> Option<Text> {
        if self.commit.is_some() {
            let carried = self.released.iter().find(|old| old.successor.as_ref() == Some(&finding.fingerprint));
            return carried.map(|old| old.fingerprint.clone());
        }
        // A program that names no commit has no stored verdict to go by. Of a plain delete, version 1 saw every fact.
        self.subjects.get(&finding.address).filter(|subject| subject.digests.is_plain_delete)?;
        self.recomputed(finding, &finding.note)
    }

    /// Says of each blocking finding that this approval once named, in any of these verdicts, that it must be given again.
    #[doc(hidden)]
    pub fn note_lapses(&mut self, approval: &Approval, earlier: &[Report]) {
        let mut named = Vec::new();
        for old in earlier.iter().flat_map(|report| &report.stacks).filter(|old| old.stack == self.report.stack) {
            let story_of = |finding: &Finding| old.stories.get(finding.story?)?.fingerprint.as_ref();
            let shown = old.all_findings().filter(|finding| {
                approval.names(&finding.fingerprint) || story_of(finding).is_some_and(|story| approval.names(story))
            });
            named.extend(shown.map(|finding| (&finding.address, &finding.rule)));
            let carried = old.released_findings.iter().filter(|finding| approval.names(&finding.fingerprint));
            named.extend(carried.map(|finding| (&finding.address, &finding.rule)));
        }
        let has_lapsed = |finding: &&Finding| {
            let was_named = named.contains(&(&finding.address, &finding.rule))
                || self.recomputed(finding, &finding.note).is_some_and(|old| approval.names(&old));
            finding.blocks() && was_named && !self.is_approved_by(finding, approval)
        };
        let note = |finding: &Finding| {
            text!(
                "an approval of {} ({}) has lapsed; its fingerprint is now {}",
                finding.address,
                finding.rule,
                finding.fingerprint
            )
        };
        let notes: Vec<Text> = self
            .report
            .findings
            .iter()
            .filter(has_lapsed)
            .map(note)
            .filter(|note| !self.report.notes.contains(note))
            .collect();
        self.report.notes.extend(notes);
    }
}
