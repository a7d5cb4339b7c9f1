//! Edits to a policy's source. None adds or removes a line, so an error's place is the author's.

use std::collections::BTreeSet;
use std::ops::Range;

/// Text to insert, by its offset in the source. At one offset, `)` sorts before `]`, as they nest.
pub(crate) type Insertions = BTreeSet<(usize, String)>;

pub(crate) struct Replacement {
    pub(crate) span: Range<usize>,
    pub(crate) text: String,
}

/// Makes the replacements inside the range, and the insertions that lie strictly inside it.
pub(crate) fn edited(
    source: &str,
    range: Range<usize>,
    insertions: &Insertions,
    replacements: &[Replacement],
) -> String {
    let inside = insertions.range((range.start + 1, String::new())..(range.end, String::new()));
    let mut edits: Vec<(Range<usize>, &str)> = inside.map(|(offset, text)| (*offset..*offset, text.as_str())).collect();
    let first = replacements.partition_point(|replacement| replacement.span.start < range.start);
    let inside = replacements[first..].iter().take_while(|replacement| replacement.span.end <= range.end);
    edits.extend(inside.map(|replacement| (replacement.span.clone(), replacement.text.as_str())));
    edits.sort_by_key(|(span, _)| (span.start, span.end));

    let (mut text, mut position) = (String::new(), range.start);
    for (span, new) in edits {
        text += &source[position..span.start];
        text += new;
        position = span.end;
    }
    text + &source[position..range.end]
}
