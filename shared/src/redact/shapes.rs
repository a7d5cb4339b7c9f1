//! Layer 6: text that has the shape of a secret.

use std::ops::Range;

use super::{Reading, identifiers, names, words};
use crate::pattern::{pattern, span_within};

/// The parts of `text` to hide.
pub(super) fn spans(text: &str, reading: Reading) -> Vec<Range<usize>> {
    if text.len() < 6 {
        return Vec::new();
    }
    let mut spans = known_formats(text);
    let urls = urls(text);
    spans.extend(urls.iter().flat_map(|url| url_secrets(text, url.clone())));
    let identifiers = || word_spans(text).filter(|word| identifiers::is_identifier(&text[word.clone()]));
    let mut assigned = assigned_values(text);
    if !assigned.is_empty() {
        // An ARN's `secret:NAME`, an image's `TAG@sha256` and a token's subject assign nothing, and a marker is hidden.
        let identifiers: Vec<_> = identifiers().collect();
        let word_starts: Vec<usize> = text.match_indices(' ').map(|(space, _)| space + 1).collect();
        assigned.retain(|value| {
            let rest = text.get(value.start..).unwrap_or_default();
            let word_start = word_starts[..word_starts.partition_point(|start| *start <= value.start)].last();
            let start_of_word = text.get(word_start.copied().unwrap_or(0)..value.start).unwrap_or_default();
            let is_subject = start_of_word.starts_with("system:serviceaccount:") || start_of_word.starts_with("repo:");
            // Google writes a member as `KIND:EMAIL`. `user:` stays out, since it cannot be told from a login.
            let is_member =
                matches!(start_of_word, "serviceAccount:" | "group:") && text.as_bytes().get(value.end) == Some(&b'@');
            !covers(&identifiers, value.start.saturating_sub(1))
                && !is_subject
                && !is_member
                && !rest.trim_start_matches('"').starts_with("[hidden:")
        });
        spans.extend(assigned);
    }
    if matches!(reading, Reading::InstanceKey | Reading::Setting | Reading::Prose) {
        let outside_urls = word_spans(text).filter(|word| !contains(&urls, word));
        spans.extend(outside_urls.filter(|word| is_suspect(&text[word.clone()], reading)));
    }
    spans
}

/// Whether one of these ordered, disjoint spans holds the whole of `inner`.
pub(super) fn contains(spans: &[Range<usize>], inner: &Range<usize>) -> bool {
    let first = spans.partition_point(|span| span.end <= inner.start);
    spans.get(first).is_some_and(|span| span.start <= inner.start && inner.end <= span.end)
}

fn covers(spans: &[Range<usize>], position: usize) -> bool {
    contains(spans, &(position..position + 1))
}

fn is_suspect(word: &str, reading: Reading) -> bool {
    // An instance key is often made of ids, as in `rtb-0123456789abcdef0_10.1.0.0/16`.
    let ids =
        if word.len() > 20 { pattern!(r"[a-z]-([0-9a-f]{17})(?:$|[_:/.-])").group_spans(word) } else { Vec::new() };
    let mut rest = word.to_owned();
    ids.into_iter().rev().for_each(|id| rest.replace_range(id, ""));
    (words::looks_random(&rest) || (reading == Reading::Prose && words::is_suspect_in_prose(&rest)))
        && !identifiers::is_identifier(word)
        && !identifiers::is_time(word)
        && !identifiers::is_published_name(word)
}

/// The words of a text, without the punctuation around them.
pub(super) fn word_spans(text: &str) -> impl Iterator<Item = Range<usize>> {
    let words = text.split([' ', '"', '\'', '`', '(', ')', '[', ']', '<', '>', ',', ';', '=', '|', '\\']);
    words.map(|word| word.trim_end_matches(['.', ':'])).filter(|word| !word.is_empty()).map(|word| span_of(text, word))
}

fn span_of(text: &str, part: &str) -> Range<usize> {
    span_within(text.as_bytes(), part.as_bytes())
}

fn known_formats(text: &str) -> Vec<Range<usize>> {
    pattern!(
        r"(?x)
          -----BEGIN[\ A-Z0-9]*PRIVATE\ KEY.*?(-----END[\ A-Z0-9]*-----|$)
        | LS0tLS1CRUdJTi[\w+/=]+
        | \beyJ[\w-]{8,}\.[\w-]{4,}\.[\w-]*
        | \$(2[aby]|[156]|argon2id?)\$\S{16,}
        | \b( gh[pousr]_ | github_pat_ | glpat- | glsa_ | xox[abeprs]- | xapp- | [sr]k_(live|test)_ | whsec_ | sk-(ant|proj)-
            | AIza | ya29\. | GOCSPX- | pypi-AgE | hv[sbr]\. | SG\. | do[opr]_v1_ | shp(at|ss|ca)_ | dckr_pat_ | tskey-
            | AGE-SECRET-KEY- | tfw_ | NRAK- | lin_api_ | sq0(atp|csp)- )[\w.+/=-]{16,}
        | \b( sk- | npm_ | hf_ | da2- | dapi | key- )[A-Za-z0-9]{26,}
        | \b\w{14}\.atlasv1\.[\w-]+"
    )
    .spans(text)
}

/// What follows `password:`, `--token`, `Bearer` and the like, and the password in `user:password@host`.
fn assigned_values(text: &str) -> Vec<Range<usize>> {
    if !text.contains([':', '=', ' ']) {
        return Vec::new();
    }
    let mut spans = pattern!(
        r#"(?xi)
        (?: pass(?:word|wd|phrase|code) | (?:\b|_)(?:pass|pwd|pw|psk|pin|otp|creds|login|auth) | secret | token | credentials?
          | authorization | (?:api|access|private|account|secret|shared|license|signing|encryption|master)[\ _-]?key | _key )
        (?: (?:["']?\s*(?:=>?|:)\s*|\s+)("[^"]{3,}"|'[^']{3,}')
          | =\s*([^\s;&]+)
          | ["']?(?:\s*:\s*|\s+(?:is\s|=>?)\s*)((?:[^;.]|[;.]\S)+) )"#
    )
    .group_spans(text);
    spans.extend(
        pattern!(
            r#"(?xi)
              --[a-z-]*(?:password|passwd|token|secret|key)\s+(\S+)
            | \b(?:password|passphrase|pwd|pw)\s+(\S+[\d_!-]\S*)
            | \b(?:bearer|basic)\s+([\w.+/=-]*[\d.+/=_-][\w.+/=-]{6,}|[\w.+/=-]{16,})
            | \bidentified\s+by\s+(\S+)
            | (?:^|\s)/[^\s?]*\?(\S+=\S*)
            | [?&;](?:key|sig|signature|code)=([^\s&;]+)
            | \bthin:\w+/([^\s@]+)@
            | \b[\w.-]+:([^\s@/]{3,})@[\w(]"#
        )
        .group_spans(text),
    );
    spans
}

fn urls(text: &str) -> Vec<Range<usize>> {
    if text.contains("://") { pattern!(r#"[A-Za-z][A-Za-z0-9+.-]*://[^\s"<>]+"#).spans(text) } else { Vec::new() }
}

/// The password in a URL.
pub(super) fn url_password(text: &str) -> Option<&str> {
    Some(text.split_once("://")?.1.rsplit_once('@')?.0.split_once(':')?.1)
}

/// A URL's scheme and host, and what follows them.
pub(super) fn split_url(url: &str) -> Option<(&str, &str, &str)> {
    let (scheme, rest) = url.split_once("://")?;
    // A password can hold `/`, `?` and `@` unescaped, so the last `@` ends it.
    let has_login =
        |login: &str| !login.contains('/') || login.split('/').next().is_some_and(|start| start.contains(':'));
    let rest = rest.rsplit_once('@').filter(|(login, _)| has_login(login)).map_or(rest, |(_, after)| after);
    let (host, tail) = rest.split_at(rest.find(['/', '?', '#', ';']).unwrap_or(rest.len()));
    Some((scheme, host, tail))
}

/// A URL's login, its query's values, its fragment and the odd parts of its path. The scheme and host stay.
fn url_secrets(text: &str, span: Range<usize>) -> Vec<Range<usize>> {
    let url = &text[span.clone()];
    let Some((scheme, host, tail)) = split_url(url).filter(|_| !identifiers::is_identifier(url)) else {
        return Vec::new();
    };
    let login = text.get(span.start + scheme.len() + 3..span_of(text, host).start - 1).unwrap_or_default();
    let (path, query) = tail.split_at(tail.find(['?', '#', ';']).unwrap_or(tail.len()));
    let mut secrets = vec![login];
    if host.contains("hook") || path.contains("hook") {
        secrets.push(path.trim_start_matches('/'));
    } else if !host.ends_with(".amazonaws.com") {
        let mut follows_secret_name = false;
        for segment in path.split('/') {
            secrets.extend(
                (is_suspect(segment, Reading::Prose) || (follows_secret_name && segment.len() >= 12))
                    .then_some(segment),
            );
            follows_secret_name = names::suggests_secret(&names::snake_case(segment));
        }
    }
    let values = query.split(['?', '#', ';', '&']).map(|pair| pair.split_once('=').unwrap_or(("", pair)));
    let is_plain =
        |name: &str, value: &str| identifiers::is_harmless(value) && !names::suggests_secret(&names::snake_case(name));
    secrets.extend(values.filter(|(name, value)| !is_plain(name, value)).map(|(_, value)| value));
    secrets.into_iter().filter(|part| !part.is_empty()).map(|part| span_of(text, part)).collect()
}
