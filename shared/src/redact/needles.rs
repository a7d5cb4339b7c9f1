//! Finds known secrets in a text, as they are and behind URL, base64 and hex encodings.

use std::ops::Range;

use base64::Engine;
use base64::engine::{DecodePaddingMode, GeneralPurpose, GeneralPurposeConfig};
use rayon::prelude::*;

use super::identifiers;
use crate::pattern::span_within;

/// Shorter values occur by chance.
pub(super) const MIN_LENGTH: usize = 8;
/// How many encodings deep a copy is looked for.
pub(super) const MAX_ENCODINGS: usize = 2;

pub(super) const BASE64: GeneralPurpose = GeneralPurpose::new(
    &base64::alphabet::STANDARD,
    GeneralPurposeConfig::new()
        .with_decode_padding_mode(DecodePaddingMode::Indifferent)
        .with_decode_allow_trailing_bits(true),
);

/// A sorted list. A state can hold thousands of keys while a reply shows a few short strings, so an automaton
/// would take far longer to build than it could save.
#[derive(Default)]
pub(super) struct Needles {
    /// Every needle, end to end. A string for each line of each key would take twice the memory.
    packed: String,
    sorted: Vec<Range<usize>>,
    /// A bit for each hash of first bytes, set if a needle may start so. This spares most positions the search.
    starts: Vec<u64>,
    /// No encoding is shorter than what it encodes, so a text under this length need not be read.
    shortest: usize,
}

impl Needles {
    pub(super) fn new(mut texts: Vec<String>) -> Self {
        texts.retain(|text| text.len() >= MIN_LENGTH);
        texts.par_sort_unstable();
        texts.dedup();
        let mut needles = Self {
            packed: String::with_capacity(texts.iter().map(String::len).sum()),
            sorted: Vec::with_capacity(texts.len()),
            starts: vec![0; (texts.len() / 2).next_power_of_two()],
            shortest: texts.iter().map(String::len).min().unwrap_or_default(),
        };
        for text in texts {
            let (word, bit) = needles.start_bit(text.as_bytes());
            needles.starts[word] |= bit;
            needles.sorted.push(needles.packed.len()..needles.packed.len() + text.len());
            needles.packed.push_str(&text);
        }
        needles
    }

    pub(super) fn size(&self) -> usize {
        self.packed.len() + size_of_val(self.sorted.as_slice()) + size_of_val(self.starts.as_slice())
    }

    /// The word of `starts`, and the bit in it, for what begins with these bytes.
    fn start_bit(&self, bytes: &[u8]) -> (usize, u64) {
        let start = bytes.first_chunk::<MIN_LENGTH>().map_or(0, |start| u64::from_le_bytes(*start));
        let hash = (start.wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 32) as usize;
        ((hash / 64) & (self.starts.len() - 1), 1 << (hash % 64))
    }

    fn may_start(&self, haystack: &[u8]) -> bool {
        let (word, bit) = self.start_bit(haystack);
        haystack.len() >= MIN_LENGTH && self.starts[word] & bit != 0
    }

    /// The length of the longest needle that `haystack` starts with.
    fn longest_at(&self, mut haystack: &[u8]) -> Option<usize> {
        while self.may_start(haystack) {
            let before = self.sorted.partition_point(|needle| self.packed[needle.clone()].as_bytes() <= haystack);
            let nearest = &self.packed[self.sorted.get(before.checked_sub(1)?)?.clone()];
            let common = nearest.bytes().zip(haystack).take_while(|(a, b)| a == *b).count();
            // Few needles are ever met, so it is only now that a harmless one is ruled out.
            if common == nearest.len()
                && !identifiers::is_harmless(nearest)
                && !nearest.eq_ignore_ascii_case("password")
            {
                return Some(common);
            }
            haystack = &haystack[..common.min(nearest.len() - 1)];
        }
        None
    }

    pub(super) fn spans(&self, haystack: &[u8], depth: usize) -> Vec<Range<usize>> {
        if self.sorted.is_empty() || haystack.len() < self.shortest {
            return Vec::new();
        }
        let starts = 0..=haystack.len() - self.shortest;
        let mut spans: Vec<_> =
            starts.filter_map(|start| Some(start..start + self.longest_at(&haystack[start..])?)).collect();
        if depth > 0 {
            let holds_copy = |decoded: Vec<u8>| !self.spans(&decoded, depth - 1).is_empty();
            let words = haystack.split(|byte| byte.is_ascii_whitespace() || *byte == b'\x0b');
            let escaped = words.filter(|word| word.iter().any(|byte| matches!(byte, b'%' | b'+')));
            let escaped = escaped.filter(|run| url_decodings(run).any(holds_copy));
            let runs =
                haystack.split(|byte| !byte.is_ascii_alphanumeric() && !matches!(byte, b'+' | b'/' | b'_' | b'-'));
            // Base64 spends four characters on three bytes, and hex spends more.
            let packed = runs.filter(|run| run.len() * 3 / 4 >= self.shortest);
            let packed = packed.filter(|run| binary_decodings(run).any(holds_copy));
            spans.extend(escaped.chain(packed).map(|run| span_within(haystack, run)));
        }
        spans
    }
}

fn url_decodings(run: &[u8]) -> impl Iterator<Item = Vec<u8>> {
    let as_form = run.iter().map(|byte| if *byte == b'+' { b' ' } else { *byte }).collect();
    let decoded =
        [run.to_vec(), as_form].map(|encoded| percent_encoding::percent_decode(&encoded).collect::<Vec<u8>>());
    decoded.into_iter().filter(move |decoded| decoded != run)
}

/// The run read as hex, and as base64 from each alignment, since other text may touch it.
fn binary_decodings(run: &[u8]) -> impl Iterator<Item = Vec<u8>> {
    let to_standard = |byte: &u8| match byte {
        b'-' => b'+',
        b'_' => b'/',
        other => *other,
    };
    let standard: Vec<u8> = run.iter().map(to_standard).collect();
    let aligned = (0..4).filter_map(move |skipped| {
        let rest = &standard[skipped..];
        BASE64.decode(&rest[..rest.len() - usize::from(rest.len() % 4 == 1)]).ok()
    });
    aligned.chain(hex::decode(run).ok())
}
