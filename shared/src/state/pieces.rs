//! Cuts a state into its resources by Terraform's indentation, so that several cores can parse it.
//!
//! The cuts are guesses, and parsing proves them: if the surroundings and every piece are JSON, so is the whole, and
//! it means the same.

use memchr::memmem;
use serde_json::value::RawValue;

use super::file::File;
use crate::json::span_within;

const LIST_START: &str = "\n  \"resources\": [";
const LIST_END: &str = "\n  ]";
const RESOURCE_END: &str = "\n    },";

pub(super) struct Pieces<'a> {
    text: &'a str,
    /// The text with an empty list of resources.
    surroundings: String,
    /// Where the inside of that list stands in the text, and its length.
    start: usize,
    length: usize,
}

impl<'a> Pieces<'a> {
    pub(super) fn of(text: &'a str) -> Option<Self> {
        let start = memmem::find(text.as_bytes(), LIST_START.as_bytes())? + LIST_START.len();
        // The results of checks may follow, and they are the only list that does.
        let checks = memmem::rfind(&text.as_bytes()[start..], b"\n  \"check_results\"");
        let list = &text[start..checks.map_or(text.len(), |checks| start + checks)];
        let length = memmem::rfind(list.as_bytes(), LIST_END.as_bytes())?;
        Some(Self { text, surroundings: [&text[..start], &text[start + length..]].concat(), start, length })
    }

    /// All of the state but its resources. `None` unless the list that was cut out is theirs.
    pub(super) fn surroundings(&self) -> Option<File<'_, &RawValue>> {
        let file: File<'_, &RawValue> = serde_json::from_str(&self.surroundings).ok()?;
        let list = span_within(self.surroundings.as_bytes(), file.resources?.get().as_bytes());
        (list == (self.start - 1..self.start + LIST_END.len())).then_some(file)
    }

    /// The same part of the text, for a part of the surroundings on either side of the resources.
    pub(super) fn original(&self, part: &str) -> &'a str {
        let span = span_within(self.surroundings.as_bytes(), part.as_bytes());
        let skipped = if span.start < self.start { 0 } else { self.length };
        &self.text[span.start + skipped..span.end + skipped]
    }

    /// The JSON of each resource.
    pub(super) fn resources(&self) -> Vec<&'a str> {
        let list = &self.text[self.start..self.start + self.length];
        let (mut resources, mut start) = (Vec::new(), 0);
        for end in memmem::find_iter(list.as_bytes(), RESOURCE_END) {
            let comma = end + RESOURCE_END.len() - 1;
            resources.push(&list[start..comma]);
            start = comma + 1;
        }
        resources.push(&list[start..]);
        resources
    }
}
