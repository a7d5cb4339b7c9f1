//! Layer 7: other copies of what marks and the schema hide.

use std::ops::Range;

use base64::Engine;

use super::needles::{BASE64, MAX_ENCODINGS, MIN_LENGTH, Needles};
use super::{Reading, identifiers, names, shapes, text, words};
use crate::catalogue;
use crate::resource::{Node, Resource, Value};

/// Hidden values, as they are collected.
#[derive(Default)]
pub(crate) struct Secrets {
    /// Hunted everywhere.
    certain: Vec<String>,
    /// May well be names, like a random suffix. Not hunted inside identifiers.
    possible: Vec<String>,
    /// A plain user name beside a password. Teams name instances after the same word, so addresses keep it too.
    user_names: Vec<String>,
    /// Marked attributes such as `username`. Terraform marks whatever is read from a secret, its user name included.
    marked_user_names: Vec<String>,
}

impl Secrets {
    pub(crate) fn merged_with(mut self, other: Self) -> Self {
        let Self { certain, possible, user_names, marked_user_names } = other;
        self.certain.extend(certain);
        self.possible.extend(possible);
        self.user_names.extend(user_names);
        self.marked_user_names.extend(marked_user_names);
        self
    }

    /// Collects what marks and the schema hide in a resource.
    pub(crate) fn add_resource(&mut self, resource: &Resource) {
        let first_new = self.certain.len();
        self.add_sensitive(resource.values());
        if self.certain.len() > first_new && catalogue::kind_of(&resource.address).is_published(resource.values()) {
            self.possible.extend(self.certain.drain(first_new..));
        }
    }

    /// Collects whatever is sensitive at or below this place.
    pub(crate) fn add_sensitive(&mut self, node: Node<'_>) {
        if node.is_sensitive() {
            self.add_value(node, true, 0);
        } else if node.is_list() {
            node.items().for_each(|item| self.add_sensitive(item));
        } else {
            for (key, inner) in node.entries() {
                match inner.str().filter(|text| inner.is_sensitive() && is_user_name(key, text)) {
                    Some(user) => self.marked_user_names.push(user.to_owned()),
                    None => self.add_sensitive(inner),
                }
            }
        }
    }

    fn add_value(&mut self, node: Node<'_>, certain: bool, depth: usize) {
        match node.value() {
            Value::String(text) => self.add_text(text, certain, depth),
            Value::Number(number) => self.push(&number.to_string(), false),
            Value::List(_) => node.items().for_each(|item| self.add_value(item, certain, depth)),
            Value::Map(_) => node.entries().for_each(|(key, inner)| self.add_member(key, inner, depth)),
            _ => {}
        }
    }

    fn add_member(&mut self, key: &str, value: Node<'_>, depth: usize) {
        // The secret that RDS rotates describes its database in these.
        if depth > 0 && matches!(key, "engine" | "dbname" | "dbInstanceIdentifier" | "dbClusterIdentifier") {
            return;
        }
        match value.str().filter(|text| is_user_name(key, text)) {
            Some(user) => self.user_names.push(user.to_owned()),
            None => self.add_value(value, names::suggests_secret(&names::snake_case(key)), depth),
        }
    }

    /// A secret is often copied in part: one field of a document, one line of a file, the password of a URL.
    fn add_text(&mut self, text: &str, certain: bool, depth: usize) {
        if depth < MAX_ENCODINGS
            && let Some(document) = Value::parse_document(text)
        {
            return self.add_value(document.node(), false, depth + 1);
        }
        let text = text.trim();
        if text.contains('\n') {
            // A key's lines are most of what is collected. Being long and unbroken, they have no parts to look for.
            for line in text.lines().map(str::trim).filter(|line| !line.starts_with("-----")) {
                if line.len() >= 60
                    && line.bytes().all(|byte| byte.is_ascii_alphanumeric() || matches!(byte, b'+' | b'/'))
                {
                    self.certain.push(line.to_owned());
                } else {
                    self.add_text(line, false, MAX_ENCODINGS);
                }
            }
            return self.push(if text.len() < 500 { text } else { "" }, certain);
        }
        self.push(text, certain);
        if let Some(password) = shapes::url_password(text) {
            self.push(password, true);
            self.push(&percent_encoding::percent_decode_str(password).decode_utf8_lossy(), true);
        } else if depth < MAX_ENCODINGS
            && let Some(decoded) = BASE64.decode(text).ok().and_then(|bytes| String::from_utf8(bytes).ok())
        {
            self.add_text(&decoded, certain, depth + 1);
        } else {
            let whole = text.split_once('=').or_else(|| text.split_once(": "));
            let fields = text.split([';', ' ', '&']).filter_map(|field| field.split_once('='));
            for (name, value) in whole.into_iter().chain(fields).filter(|(_, value)| value.len() >= MIN_LENGTH) {
                self.push(value.trim_matches([' ', '"', '\'']), names::suggests_secret(&names::snake_case(name)));
            }
        }
    }

    fn push(&mut self, secret: &str, certain: bool) {
        if secret.len() < MIN_LENGTH {
            return;
        }
        let is_certain = certain || (words::looks_random(secret) && !identifiers::is_uuid(secret));
        let list = if is_certain { &mut self.certain } else { &mut self.possible };
        if secret.contains(['"', '\\', '<', '>', '&']) {
            // As Terraform's `jsonencode` writes it.
            let escaped = secret.replace('\\', r"\\").replace('"', r#"\""#);
            list.push(escaped.replace('<', r"\u003c").replace('>', r"\u003e").replace('&', r"\u0026"));
            list.push(escaped);
        }
        list.push(text::printable(secret).into_owned());
    }

    pub(super) fn into_copies(mut self) -> Copies {
        // One that no secret's document calls a user name was marked on purpose.
        self.user_names.sort_unstable();
        self.certain
            .extend(self.marked_user_names.into_iter().filter(|name| self.user_names.binary_search(name).is_err()));
        Copies {
            certain: Needles::new(self.certain),
            possible: Needles::new(self.possible),
            user_names: Needles::new(self.user_names),
        }
    }
}

/// Whether a member is the plain name of a user, or of the database that the user logs in to.
fn is_user_name(key: &str, value: &str) -> bool {
    let name = names::snake_case(key);
    let subject = name.strip_suffix("_name").unwrap_or(&name).rsplit('_').next();
    matches!(subject, Some("user" | "username" | "login" | "database" | "db" | "dbname"))
        && !names::suggests_secret(&name)
        && words::is_plain_word(value)
}

#[derive(Default)]
pub(super) struct Copies {
    certain: Needles,
    possible: Needles,
    user_names: Needles,
}

impl Copies {
    pub(super) fn size(&self) -> usize {
        self.certain.size() + self.possible.size() + self.user_names.size()
    }

    /// The parts of `text` that repeat a secret.
    pub(super) fn spans(&self, text: &str, reading: Reading) -> Vec<Range<usize>> {
        let mut spans = self.certain.spans(text.as_bytes(), MAX_ENCODINGS);
        let mut possible = Vec::new();
        if reading != Reading::Identifier {
            possible = self.possible.spans(text.as_bytes(), MAX_ENCODINGS);
        }
        if !matches!(reading, Reading::Identifier | Reading::InstanceKey) {
            possible.extend(self.user_names.spans(text.as_bytes(), MAX_ENCODINGS));
        }
        if !possible.is_empty() {
            let is_identifier = |word: &Range<usize>| identifiers::is_identifier(&text[word.clone()]);
            let identifiers: Vec<_> = shapes::word_spans(text).filter(is_identifier).collect();
            possible.retain(|span| !shapes::contains(&identifiers, span));
            spans.extend(possible);
        }
        spans
    }
}
