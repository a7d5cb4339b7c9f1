//! Keeps text from a plan as text, in Markdown and in a CI runner's log.

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde::Serialize;

use crate::Text;
use crate::pattern::pattern;

const NOT_IN_PATH: &AsciiSet = &NON_ALPHANUMERIC.remove(b'/').remove(b'.').remove(b'-').remove(b'_');

pub(super) fn url_path(path: &Text) -> String {
    utf8_percent_encode(path.as_str(), NOT_IN_PATH).to_string()
}

/// CI runners obey `##[command]` and `##vso[command]` anywhere in a line. They obey `::command` only at its start,
/// where no format puts text from a plan.
pub(super) fn without_commands(output: &str) -> String {
    output.replace("##[", "## [").replace("##vso[", "## vso[")
}

/// The same for JSON, where an escape keeps the value as it is.
pub(super) fn json_without_commands(json: &impl Serialize) -> String {
    (crate::json::indented(json) + "\n").replace("##", "#\\u0023")
}

pub(super) fn html(text: &Text) -> String {
    text.as_str().replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;")
}

/// Inside code this would be harmless, but scripts look for markers in the raw text.
pub(super) fn defuse(text: &str) -> String {
    text.replace("<!--", "<! --")
}

pub(super) fn address(address: &Text) -> String {
    code(address.clone().capped(1000).as_str())
}

/// A code span, in which GitHub makes no mention, link, image or markup.
pub(super) fn code(text: &str) -> String {
    let longest_run = text.split(|c| c != '`').map(str::len).max().unwrap_or_default();
    let (fence, pad) = ("`".repeat(longest_run + 1), if longest_run > 0 { " " } else { "" });
    format!("{fence}{pad}{}{pad}{fence}", defuse(text))
}

/// Plain words stay as they are, and every other word becomes code. Backslashes would not do: GitHub finds mentions
/// and links after it has removed them.
pub(super) fn prose(text: &Text) -> String {
    let plain = pattern!(r"^\(?([A-Za-z]+([-'][A-Za-z]+)*|\d{1,5}(-\d{1,5})?|->)?\)?[,.;:]?$");
    let text = text.clone().capped(1500);
    // What our own messages put in backticks stays together as one span.
    let quoted = text.as_str().split('`').enumerate().flat_map(|(n, part)| {
        let words: Vec<&str> = if n % 2 == 1 { vec![part.trim()] } else { part.split(' ').collect() };
        words.into_iter().filter(|word| !word.is_empty()).map(move |word| (word, n % 2 == 1))
    });
    let words = quoted.map(|(word, is_quoted)| {
        let body = word.trim_end_matches([',', '.', ';', ':', ')']);
        let opened = body.strip_prefix('(').filter(|inner| !inner.is_empty());
        match body {
            _ if is_quoted || (body.is_empty() && word.len() > 1) => code(word),
            _ if plain.is_match(word) => word.replace("->", "→"),
            _ => opened.map_or_else(|| code(body), |inner| format!("({}", code(inner))) + &word[body.len()..],
        }
    });
    words.collect::<Vec<_>>().join(" ")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn hostile_text_ends_up_in_code_spans() {
        let hostile = Text::unchecked_identifier(
            "cc @team #12 GH-7 www.a.io ![i](http://a.io/p) a|b <!-- tfwarden --> <img> **b** `` ` :+1:",
        );
        let outside_code: String = prose(&hostile).split('`').step_by(2).collect();
        assert_eq!(outside_code.split_whitespace().collect::<Vec<_>>(), ["cc", ")", "tfwarden"]);
        assert!(!prose(&hostile).contains("<!--"));
        assert_eq!(code("a``b"), "``` a``b ```");
    }
}
