//! What state and plan reading have in common.

use std::borrow::Cow;

use serde::Deserialize;
use serde_json::error::Category;

use crate::{Text, text};

/// A string that borrows from the input unless it has escapes, also inside an `Option` or a `Vec`.
#[derive(Deserialize)]
pub(crate) struct Str<'a>(#[serde(borrow)] pub(crate) Cow<'a, str>);

/// Reads UTF-8, or UTF-16 that has a byte-order mark.
pub(crate) fn decode(bytes: &[u8]) -> Option<Cow<'_, str>> {
    let (text, _, malformed) = encoding_rs::UTF_8.decode(bytes);
    (!malformed).then_some(text)
}

/// Says where parsing failed. serde's own message quotes the offending value, which may be a secret.
pub(crate) fn describe(error: &serde_json::Error) -> Text {
    let fault = match error.classify() {
        Category::Eof => "the JSON ends early",
        Category::Data => "a field is missing or has the wrong type",
        Category::Syntax | Category::Io => "the JSON is invalid, or nested deeper than 128 levels,",
    };
    text!("{} at line {}, column {}", fault, error.line(), error.column())
}
