//! One spelling for a value however it was printed: bare, quoted, or inside JSON that was printed as JSON again.

use std::borrow::Cow;
use std::ops::Range;

/// Text with its escapes undone, at any depth. Backslashes are dropped, and what is blank becomes a space.
#[derive(Default)]
pub(super) struct Plain {
    pub(super) text: String,
    /// For each byte of `text`, and for its end, where that stood in the original.
    origins: Vec<usize>,
}

impl Plain {
    pub(super) fn of(original: &str) -> Self {
        let mut plain = Self::default();
        for_each_character(original, |origin, character| {
            plain.text.push(character);
            plain.origins.resize(plain.text.len(), origin);
        });
        plain.origins.push(original.len());
        plain
    }

    pub(super) fn original_span(&self, span: Range<usize>) -> Range<usize> {
        self.origins[span.start]..self.origins[span.end]
    }
}

/// The same spelling, trimmed, for a value that is looked for.
pub(super) fn plain(original: &str) -> Cow<'_, str> {
    if original.bytes().all(|byte| matches!(byte, b' '..=b'~') && byte != b'\\') {
        return original.trim().into();
    }
    let mut text = String::with_capacity(original.len());
    for_each_character(original, |_, character| text.push(character));
    text.trim().to_owned().into()
}

fn for_each_character(text: &str, mut visit: impl FnMut(usize, char)) {
    let mut rest = text;
    while !rest.is_empty() {
        let origin = text.len() - rest.len();
        let unescaped = rest.trim_start_matches('\\');
        let escape = if unescaped.len() < rest.len() { escape(unescaped) } else { None };
        let literal = || unescaped.chars().next().map(|character| (character, character.len_utf8()));
        let Some((character, length)) = escape.or_else(literal) else { return };
        rest = &unescaped[length..];
        if character.is_whitespace() || character.is_control() {
            visit(origin, ' ');
        } else if character != '\\' {
            visit(origin, character);
        }
    }
}

/// The character that follows a backslash in JSON or in Go, and the length of its spelling.
fn escape(text: &str) -> Option<(char, usize)> {
    let code = |digits: Range<usize>| u32::from_str_radix(text.get(digits)?, 16).ok();
    match text.bytes().next()? {
        b'a' | b'b' | b'f' | b'n' | b'r' | b't' | b'v' => Some((' ', 1)),
        b'x' => Some((char::from_u32(code(1..3)?)?, 3)),
        b'u' => Some((char::from_u32(code(1..5)?)?, 5)),
        b'U' => Some((char::from_u32(code(1..9)?)?, 9)),
        _ => None,
    }
}
