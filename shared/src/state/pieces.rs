//! Cuts a state's resources into pieces by Terraform's indentation, so that several cores can parse it.
//!
//! The cuts are guesses, and parsing proves them: if the surroundings and every piece are JSON, so is the whole, and
//! it means the same.

use memchr::memmem;
use serde_json::value::RawValue;

use super::file::{File, FileResource};
use crate::pattern::span_within;

const LIST_START: &str = "\n  \"resources\": [";
const LIST_END: &str = "\n  ]";
const RESOURCE_END: &str = "\n    },";
const JSON_BLANKS: [char; 4] = [' ', '\t', '\r', '\n'];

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
        let length = memmem::find(&text.as_bytes()[start..], LIST_END.as_bytes())?;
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

    /// Runs of resources with commas between them. All but the last have at least this many bytes.
    pub(super) fn cut(&self, least: usize) -> Vec<&'a str> {
        let (mut pieces, mut rest) = (Vec::new(), &self.text[self.start..self.start + self.length]);
        while let Some(end) = rest.as_bytes().get(least..).and_then(|far| memmem::find(far, RESOURCE_END.as_bytes())) {
            let comma = least + end + RESOURCE_END.len() - 1;
            pieces.push(&rest[..comma]);
            rest = &rest[comma + 1..];
        }
        pieces.push(rest);
        pieces
    }
}

/// `None` unless the piece is one resource or more, with commas between them.
pub(super) fn resources_in(mut piece: &str) -> Option<Vec<FileResource<'_>>> {
    let mut resources = Vec::new();
    loop {
        let mut values = serde_json::Deserializer::from_str(piece).into_iter();
        resources.push(values.next()?.ok()?);
        match piece[values.byte_offset()..].trim_start_matches(JSON_BLANKS) {
            "" => return Some(resources),
            rest => piece = rest.strip_prefix(',')?,
        }
    }
}
