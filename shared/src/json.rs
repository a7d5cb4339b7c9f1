//! What state and plan reading have in common.

use std::borrow::Cow;

use serde::{Deserialize, Serialize};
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

/// The value as JSON with no spaces, in which a tuple is an array.
#[expect(clippy::expect_used, reason = "only a map whose keys are not text could fail, and none is written")]
pub(crate) fn compact(value: &impl Serialize) -> Vec<u8> {
    serde_json::to_vec(value).expect("a value that JSON can hold")
}

#[expect(clippy::expect_used, reason = "only a map whose keys are not text could fail, and none is written")]
pub(crate) fn indented(value: &impl Serialize) -> String {
    serde_json::to_string_pretty(value).expect("a value that JSON can hold")
}

/// Whether reading this would take a gigabyte or more, and many times its own size. Real plans spend 14 bytes or more
/// on a value, so none of them is refused at any size.
pub(crate) fn is_too_dense(json: &[u8]) -> bool {
    const ALWAYS_READ: usize = 16_000_000;
    const FEWEST_BYTES_A_VALUE: usize = 12;
    let most = ALWAYS_READ.max(json.len() / FEWEST_BYTES_A_VALUE);
    json.len() > most && json.iter().filter(|byte| matches!(byte, b',' | b'{' | b'[')).count() > most
}

/// Says where parsing failed. serde's own message quotes the offending value, which may be a secret.
pub(crate) fn describe(error: &serde_json::Error) -> Text {
    let fault = match error.classify() {
        Category::Eof => "the JSON ends early",
        Category::Data => "a field is missing or has the wrong type",
        Category::Syntax | Category::Io => "the JSON is invalid, or nested too deeply,",
    };
    text!("{} at line {}, column {}", fault, error.line(), error.column())
}
