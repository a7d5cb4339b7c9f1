//! Fixed regular expressions and globs.

use std::collections::BTreeSet;
use std::ops::Range;

use aho_corasick::AhoCorasick;
use regex_automata::meta::Regex;
use regex_automata::util::syntax;
use wildmatch::WildMatch;

/// Where a slice of `whole` stands in it.
pub(crate) fn span_within(whole: &[u8], part: &[u8]) -> Range<usize> {
    let start = part.as_ptr().addr() - whole.as_ptr().addr();
    start..start + part.len()
}

/// A regular expression over ASCII classes, which compile many times faster than Unicode ones.
pub(crate) struct Pattern(Regex);

impl Pattern {
    #[expect(clippy::expect_used, reason = "the source is fixed, and the tests compile each one")]
    pub(crate) fn new(source: &str) -> Self {
        // Most texts are a few words long, so these two would take longer to build than they could save.
        let engines = Regex::config().auto_prefilter(false).onepass(false).utf8_empty(false);
        let bytes = syntax::Config::new().unicode(false).utf8(false);
        Self(Regex::builder().configure(engines).syntax(bytes).build(source).expect("a valid pattern"))
    }

    pub(crate) fn is_match(&self, text: &str) -> bool {
        self.0.is_match(text.as_bytes())
    }

    pub(crate) fn spans(&self, text: &str) -> Vec<Range<usize>> {
        self.0.find_iter(text).map(|found| found.range()).collect()
    }

    /// The span of the first group that took part in each match.
    pub(crate) fn group_spans(&self, text: &str) -> Vec<Range<usize>> {
        // Most texts do not match, and this answers without making room for the groups.
        if !self.is_match(text) {
            return Vec::new();
        }
        let matches = self.0.captures_iter(text);
        matches.filter_map(|groups| groups.iter().skip(1).flatten().next().map(|group| group.range())).collect()
    }
}

/// A [`Pattern`] that is compiled on first use.
macro_rules! pattern {
    ($source:expr) => {{
        static PATTERN: std::sync::LazyLock<$crate::pattern::Pattern> =
            std::sync::LazyLock::new(|| $crate::pattern::Pattern::new($source));
        &*PATTERN
    }};
}
pub(crate) use pattern;

/// Whether `text` matches `glob`, where `*` is any run of characters and `?` is one.
pub(crate) fn glob_matches(glob: &str, text: &str) -> bool {
    // Policies hold thousands of globs, and most differ from the text before their first wildcard.
    let same = glob.bytes().zip(text.bytes()).take_while(|(ours, theirs)| ours == theirs && !b"*?".contains(ours));
    let same = same.count();
    match glob.as_bytes()[same..] {
        [] => same == text.len(),
        [b'*'] => true,
        [b'*' | b'?', ..] => WildMatch::new(glob).matches(text),
        _ => false,
    }
}

/// Many globs, of which a text is tried only against those whose longest literal part it holds.
pub(crate) struct GlobIndex {
    /// `None` if there are too many for an automaton. Every glob is then a candidate.
    literals: Option<AhoCorasick>,
    count: usize,
}

impl GlobIndex {
    pub(crate) fn new<'g>(globs: impl Iterator<Item = &'g str>) -> Self {
        let longest = |glob: &'g str| glob.split(['*', '?']).max_by_key(|part| part.len()).unwrap_or_default();
        let literals: Vec<&str> = globs.map(longest).collect();
        Self { literals: AhoCorasick::new(&literals).ok(), count: literals.len() }
    }

    /// The positions of the globs that may match.
    pub(crate) fn candidates(&self, text: &str) -> BTreeSet<usize> {
        match &self.literals {
            Some(literals) => literals.find_overlapping_iter(text).map(|found| found.pattern().as_usize()).collect(),
            None => (0..self.count).collect(),
        }
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #![proptest_config(crate::testing::seeded(2000))]

        #[test]
        fn the_shortcuts_lose_no_match(globs in prop::collection::vec("[aé*?]{0,4}", 0..5), text in "[aé*]{0,4}") {
            let candidates = GlobIndex::new(globs.iter().map(String::as_str)).candidates(&text);
            for (position, glob) in globs.iter().enumerate() {
                let matches = WildMatch::new(glob).matches(&text);
                prop_assert_eq!(glob_matches(glob, &text), matches);
                prop_assert!(!matches || candidates.contains(&position));
            }
        }
    }
}
