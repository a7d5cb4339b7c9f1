//! Removes a plan's hidden values from text that was written with the raw plan in view.
//!
//! The copy layer hunts only what marks and the schema hide. In a policy's message a value has also lost the name and
//! the container that hid it, so here every hidden value is hunted, whichever layer hides it.

use std::borrow::Cow;
use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use aho_corasick::{AhoCorasick, AhoCorasickKind};
use foldhash::HashSet;
use rayon::prelude::*;

use super::spelling::{self, Plain};
use super::{Layer, Redactor, Text, text};
use crate::resource::{Node, Resource, Value};

/// Shorter values are in every sentence.
const MIN_LENGTH: usize = 4;
/// A value shorter than this is removed only where it stands as a whole word, in its own letter case.
const LENGTH_BEYOND_CHANCE: usize = 8;
const MAX_DOCUMENT_DEPTH: usize = 4;
/// Each batch goes to one core. Its size is fixed, so that the result cannot depend on how many there are.
const RESOURCES_IN_A_BATCH: usize = 256;

/// The hidden values that some messages may repeat.
pub(crate) struct Echoes<'r> {
    redactor: &'r Redactor,
    values: Vec<String>,
    finder: AhoCorasick,
}

impl<'r> Echoes<'r> {
    /// `source` is the plan's JSON, which also holds variables, outputs and constants. `None` if it cannot be read.
    pub(crate) fn find<'a>(
        redactor: &'r Redactor,
        source: &str,
        resources: impl Iterator<Item = &'a Resource>,
        messages: impl Iterator<Item = &'a str>,
    ) -> Option<Self> {
        let sieve = Sieve::of(messages);
        let mut search = Search { redactor, sieve: &sieve, hidden: BTreeSet::new(), loose: BTreeMap::new() };
        let plan = Value::parse(source).ok()?;
        search.add_sensitive_variables(plan.node());
        search.add_loose(plan.node(), "");
        rayon::spawn(move || drop(plan));
        search.add_resources(&Vec::from_iter(resources))?;
        let values = search.finish();
        Some(Self { redactor, finder: finder(&values)?, values })
    }

    /// Redacts a message. `addresses` are ordered spans of it, each with the address as the report shows it.
    pub(crate) fn remove(&self, message: &str, addresses: &[(Range<usize>, Text)]) -> Text {
        let mut hidden = self.spans(message);
        // An address is shown anyway, though a hidden value may happen to be one of its words.
        hidden.retain(|span| {
            let first = addresses.partition_point(|(address, _)| address.end <= span.start);
            addresses.get(first).is_none_or(|(address, _)| span.start < address.start || address.end < span.end)
        });
        let hidden = hidden.into_iter().map(|span| (span, None));
        let mut cuts: Vec<_> =
            hidden.chain(addresses.iter().map(|(span, shown)| (span.clone(), Some(shown)))).collect();
        cuts.sort_by_key(|(span, _)| (span.start, std::cmp::Reverse(span.end)));

        // The other layers read what stands between two addresses as one text, with the markers in it.
        let (mut shown, mut prose, mut position) = (String::new(), String::new(), 0);
        for (span, address) in cuts {
            if span.start >= position {
                prose.push_str(&message[position..span.start]);
                match address {
                    Some(address) => shown += &(self.redactor.prose(&std::mem::take(&mut prose)).0 + address.as_str()),
                    None => prose.push_str(Layer::Copy.marker()),
                }
            }
            position = position.max(span.end);
        }
        Text(shown + self.redactor.prose(&(prose + &message[position..])).as_str())
    }

    pub(crate) fn hid_part_of(message: &Text) -> bool {
        message.as_str().contains("[hidden:")
    }

    fn spans(&self, message: &str) -> Vec<Range<usize>> {
        let plain = Plain::of(message);
        let mut spans = Vec::new();
        for found in self.finder.find_overlapping_iter(&plain.text) {
            let (value, original) = (&self.values[found.pattern()], plain.original_span(found.range()));
            let is_word = !plain.text[..found.start()].ends_with(char::is_alphanumeric)
                && !plain.text[found.end()..].starts_with(char::is_alphanumeric);
            if value.len() >= LENGTH_BEYOND_CHANCE || (is_word && plain.text[found.range()] == **value) {
                spans.push(original);
            }
        }
        spans
    }
}

fn finder(values: &[String]) -> Option<AhoCorasick> {
    // It is used once, so the kind that is quickest to build wins.
    let kind = Some(AhoCorasickKind::NoncontiguousNFA);
    AhoCorasick::builder().ascii_case_insensitive(true).kind(kind).build(values).ok()
}

/// Redacting a whole plan costs more than the rest of its review, so only what the messages may repeat is looked at.
struct Search<'r> {
    redactor: &'r Redactor,
    sieve: &'r Sieve,
    hidden: BTreeSet<String>,
    /// Values that no resource has been seen to show, by their plain spelling.
    loose: BTreeMap<String, Loose>,
}

struct Loose {
    name: String,
    value: String,
}

impl Search<'_> {
    fn add_sensitive_variables(&mut self, plan: Node<'_>) {
        for (name, declared) in plan.get("configuration").get("root_module").get("variables").entries() {
            if declared.get("sensitive").is_true() {
                self.hide_all(plan.get("variables").get(name).get("value"));
            }
        }
    }

    fn hide_all(&mut self, node: Node<'_>) {
        for_each_value(node, true, 0, &mut |value, _| self.hidden.extend(self.sieve.pass(value).map(String::from)));
    }

    /// Collects from each place where the plan's format holds a value, as opposed to its own structure.
    fn add_loose(&mut self, node: Node<'_>, name: &str) {
        if node.is_list() {
            return node.items().for_each(|item| self.add_loose(item, name));
        }
        let is_marked = ["sensitive", "before_sensitive", "after_sensitive"].iter().any(|key| node.get(key).is_true());
        for (key, inner) in node.entries() {
            let holds_values = match key {
                // A state's `values` holds its modules, and a resource's holds its attributes.
                "values" => node.has("address"),
                // An attribute, an output or a variable may itself be called `value` or `default`.
                "value" | "default" => !inner.has("constant_value") && !inner.has("references"),
                "constant_value" | "before" | "after" | "importing" | "config_values" => true,
                "identity" | "before_identity" | "after_identity" => !node.has("constant_value"),
                _ => false,
            };
            if !holds_values {
                self.add_loose(inner, key);
            } else if is_marked {
                self.hide_all(inner);
            } else {
                for_each_value(inner, false, 0, &mut |value, _| {
                    if let Some(plain) = self.sieve.pass(value).filter(|plain| !self.loose.contains_key(&**plain)) {
                        self.loose.insert(plain.into(), Loose { name: name.into(), value: value.into() });
                    }
                });
            }
        }
    }

    fn add_resources(&mut self, resources: &[&Resource]) -> Option<()> {
        let loose: Vec<String> = self.loose.keys().cloned().collect();
        let loose_finder = finder(&loose)?;
        let read = |resources: &[&Resource]| {
            let mut batch = Batch { search: self, loose_finder: &loose_finder, seen: Seen::default() };
            resources.iter().for_each(|resource| batch.add(resource));
            batch.seen
        };
        let batches: Vec<Seen> = resources.par_chunks(RESOURCES_IN_A_BATCH).map(read).collect();
        for Seen { hidden, shown_loose } in batches {
            self.hidden.extend(hidden);
            for position in shown_loose {
                self.loose.remove(&loose[position]);
            }
        }
        Some(())
    }

    /// What no resource shows is judged as an output is: hidden, unless it is recognisably harmless.
    fn finish(mut self) -> Vec<String> {
        for (plain, Loose { name, value }) in self.loose {
            if !self.hidden.contains(&plain)
                && self.redactor.output(&name, &Value::String(value.into()), &|_| false).hides_anything()
            {
                self.hidden.insert(plain);
            }
        }
        self.hidden.into_iter().collect()
    }
}

/// Some resources, while they are read.
struct Batch<'s> {
    search: &'s Search<'s>,
    loose_finder: &'s AhoCorasick,
    seen: Seen,
}

#[derive(Default)]
struct Seen {
    hidden: HashSet<String>,
    /// The positions of the loose values that a resource shows.
    shown_loose: HashSet<usize>,
}

impl Batch<'_> {
    fn add(&mut self, resource: &Resource) {
        let values = resource.values();
        if values.is_sensitive() || !values.is_object() {
            return for_each_value(values, true, 0, &mut |value, _| self.hide(value));
        }
        for (name, attribute) in values.entries() {
            let mut is_wanted = false;
            for_each_value(attribute, false, 0, &mut |value, _| is_wanted = is_wanted || self.is_undecided(value));
            if !is_wanted {
                continue;
            }
            let redacted = self.search.redactor.some_attributes(resource, |other| other == name, &|_| false);
            let shown: HashSet<Text> = redacted.leaves().into_iter().map(|(_, leaf)| leaf).collect();
            for_each_value(attribute, false, 0, &mut |value, is_sensitive| {
                if is_sensitive || !shown.contains(&*text::printable(value)) {
                    return self.hide(value);
                }
                // A variable that is part of a visible name or ARN is no secret.
                let plain = spelling::plain(value);
                let held = self.loose_finder.find_overlapping_iter(&*plain);
                self.seen.shown_loose.extend(held.map(|found| found.pattern().as_usize()));
            });
        }
    }

    /// Whether redacting this value could tell anything new.
    fn is_undecided(&self, value: &str) -> bool {
        let is_hidden = |plain: &str| self.search.hidden.contains(plain) || self.seen.hidden.contains(plain);
        let mut held = self.loose_finder.find_overlapping_iter(value);
        self.search.sieve.pass(value).is_some_and(|plain| !is_hidden(&plain))
            || held.any(|found| !self.seen.shown_loose.contains(&found.pattern().as_usize()))
    }

    fn hide(&mut self, value: &str) {
        self.seen.hidden.extend(self.search.sieve.pass(value).map(String::from));
    }
}

/// Visits each string and number, also inside documents, and says whether it is sensitive. There, keys count too.
fn for_each_value(node: Node<'_>, is_sensitive: bool, depth: usize, visit: &mut dyn FnMut(&str, bool)) {
    let is_sensitive = is_sensitive || node.is_sensitive();
    match node.value() {
        Value::Number(number) => visit(&number.to_string(), is_sensitive),
        Value::String(value) => match Value::parse_document(value).filter(|_| depth < MAX_DOCUMENT_DEPTH) {
            Some(document) => {
                if is_sensitive {
                    visit(value, true);
                }
                for_each_value(document.node(), is_sensitive, depth + 1, visit);
            }
            None => visit(value, is_sensitive),
        },
        Value::List(_) => node.items().for_each(|item| for_each_value(item, is_sensitive, depth, visit)),
        Value::Map(_) => {
            for (key, inner) in node.entries() {
                if is_sensitive {
                    visit(key, true);
                }
                for_each_value(inner, is_sensitive, depth, visit);
            }
        }
        _ => {}
    }
}

/// Every run of four bytes in the messages. A value with any other run cannot be in them.
struct Sieve(HashSet<[u8; MIN_LENGTH]>);

impl Sieve {
    fn of<'a>(messages: impl Iterator<Item = &'a str>) -> Self {
        let mut all = HashSet::default();
        for message in messages {
            all.extend(runs(&spelling::plain(message)));
        }
        Self(all)
    }

    /// The value's plain spelling, if a message may hold it.
    fn pass<'v>(&self, value: &'v str) -> Option<Cow<'v, str>> {
        // Most values fail at their first run, before the rest of them is read.
        let start = value.as_bytes().first_chunk().filter(|start| start.iter().all(u8::is_ascii_alphanumeric));
        if start.is_some_and(|start: &[u8; MIN_LENGTH]| !self.0.contains(&start.map(|byte| byte.to_ascii_lowercase())))
        {
            return None;
        }
        let plain = spelling::plain(value);
        (plain.len() >= MIN_LENGTH && runs(&plain).all(|run| self.0.contains(&run))).then_some(plain)
    }
}

fn runs(text: &str) -> impl Iterator<Item = [u8; MIN_LENGTH]> {
    text.as_bytes().array_windows().map(|run: &[u8; MIN_LENGTH]| run.map(|byte| byte.to_ascii_lowercase()))
}
