//! Finds the instances whose bytes might hold a string, so that only those are parsed and redacted.

use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::sync::Arc;
use std::sync::atomic::Ordering;

use rayon::prelude::*;
use regex::bytes::RegexBuilder;

use super::{Object, State};

/// Hashes of a state's words: far smaller than the state, and enough to rule it out for most ids.
pub struct WordIndex(Vec<u32>);

impl WordIndex {
    fn new(json: &[u8]) -> Self {
        let mut hashes = Vec::new();
        // Most words repeat. A small table of recent ones keeps the list, and so the sort, short.
        let mut recent = vec![0; 1 << 14];
        for_each_word(json, |word| {
            let hash = hash(word);
            if std::mem::replace(&mut recent[hash as usize % (1 << 14)], hash) != hash {
                hashes.push(hash);
            }
        });
        hashes.sort_unstable();
        hashes.dedup();
        hashes.shrink_to_fit();
        Self(hashes)
    }

    /// False only if the state does not hold `token` as a whole token.
    pub fn may_hold(&self, token: &str) -> bool {
        let mut has_all = true;
        for_each_word(token.as_bytes(), |word| has_all &= self.0.binary_search(&hash(word)).is_ok());
        has_all || token.contains('\\')
    }

    pub fn size(&self) -> usize {
        size_of_val(self.0.as_slice())
    }
}

fn hash(word: &[u8]) -> u32 {
    let mut folded = [0; 64];
    let folded = &mut folded[..word.len().min(64)];
    folded.iter_mut().zip(word).for_each(|(slot, byte)| *slot = byte.to_ascii_lowercase());
    // Never zero, which marks a free slot among the recent words.
    (BuildHasherDefault::<DefaultHasher>::default().hash_one(folded) as u32).max(1)
}

pub(super) fn is_word_byte(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'-')
}

/// Words end at dots, except in an IP address, whose parts are in every state.
fn for_each_word(text: &[u8], mut visit: impl FnMut(&[u8])) {
    let mut after_backslash = false;
    for piece in text.split_inclusive(|byte| !is_word_byte(*byte) && *byte != b'.') {
        let run = piece
            .strip_suffix(&[piece[piece.len() - 1]])
            .filter(|_| !is_word_byte(piece[piece.len() - 1]))
            .unwrap_or(piece);
        // In `\nsg-1` or `\u003esg-1` the word starts after the escape, unless the backslash was itself escaped.
        let escape = if run.starts_with(b"u") { 5 } else { 1 };
        for run in [Some(run), run.get(escape..).filter(|_| after_backslash)].into_iter().flatten() {
            if run.is_empty() {
                continue;
            }
            let parts = run.split(|byte| *byte == b'.').filter(|part| !part.is_empty());
            parts.for_each(&mut visit);
            if run.iter().all(|byte| byte.is_ascii_digit() || *byte == b'.') {
                visit(run.strip_suffix(b".").unwrap_or(run));
            }
        }
        after_backslash = piece.ends_with(b"\\");
    }
}

/// Whether `text` holds `token` with nothing attached that would make it another name.
pub(super) fn holds_token(text: &str, token: &str) -> bool {
    text.match_indices(token).any(|(start, _)| {
        let (before, after) = (&text.as_bytes()[..start], &text[start + token.len()..]);
        // A bucket's host name holds the bucket; any other longer dotted name is another thing.
        let continues = |rest: &str| rest.bytes().next().is_some_and(is_word_byte);
        let is_dotted = after.strip_prefix('.').is_some_and(|rest| continues(rest) && !rest.starts_with("s3"));
        !before.last().is_some_and(|byte| is_word_byte(*byte) || *byte == b'.') && !continues(after) && !is_dotted
    })
}

impl State {
    /// Builds the index on first use.
    pub fn word_index(&self) -> Arc<WordIndex> {
        self.words.get_or_init(|| Arc::new(WordIndex::new(&self.buffer))).clone()
    }

    /// The objects that may hold one of these as a whole token.
    pub(super) fn objects_with_tokens(&self, tokens: &[&str]) -> Vec<Object<'_>> {
        // One scan is cheaper than the index, which pays off only for a state that is asked again.
        if !self.was_scanned.swap(true, Ordering::Relaxed) {
            return self.objects_with_text(tokens);
        }
        let index = self.word_index();
        self.objects_with_text(&tokens.iter().copied().filter(|token| index.may_hold(token)).collect::<Vec<_>>())
    }

    /// The objects that may hold one of these anywhere, in any letter case.
    pub(super) fn objects_with_text(&self, texts: &[&str]) -> Vec<Object<'_>> {
        // Only the part of each text that every JSON writer leaves unescaped is looked for.
        let plain = |text: &&str| {
            let runs = text.split(|c: char| !c.is_ascii_alphanumeric() && !"_-.:@".contains(c));
            // An ARN's last part tells more than its longer first one.
            let last = runs.clone().next_back().filter(|run| run.len() >= 8);
            regex::escape(last.or_else(|| runs.max_by_key(|run| run.len())).unwrap_or_default())
        };
        if texts.is_empty() {
            return Vec::new();
        }
        let source = texts.iter().map(plain).collect::<Vec<_>>().join("|");
        let Ok(finder) = RegexBuilder::new(&source).unicode(false).case_insensitive(true).build() else {
            return self.objects().collect();
        };
        let holds = |range: &std::ops::Range<usize>| finder.is_match(&self.buffer[range.clone()]);
        let objects = self.objects_in_parallel();
        objects.filter(|object| holds(&object.instance.attributes) || holds(&object.instance.identity)).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_token_is_whole_only_between_boundaries() {
        for text in ["logs", "arn:aws:s3:::logs/*", "logs.s3.amazonaws.com", "see logs.", "a,logs"] {
            assert!(holds_token(text, "logs"), "{text}");
        }
        for text in ["logs-eu", "mylogs", "cdn.logs", "logs.fifo", "logs_2"] {
            assert!(!holds_token(text, "logs"), "{text}");
        }
    }

    #[test]
    fn the_index_sees_past_escapes_and_tells_addresses_apart() {
        let index =
            WordIndex::new(br#"{"a":"x\nsg-1\u003esg-2","ip":"10.0.0.4","b":"4.10.0.5","host":"DB.example.com."}"#);
        for token in ["sg-1", "sg-2", "10.0.0.4", "db.example.com"] {
            assert!(index.may_hold(token), "{token}");
        }
        assert!(!index.may_hold("sg-3") && !index.may_hold("10.0.0.5"));
    }
}
