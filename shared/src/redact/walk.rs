//! Layers 3 to 5: walks a value, and decides from where each part stands whether it may be shown.

use serde_json::{Map, Value};

use super::{Kind, Layer, Reading, Redactor, attributes, hidden, identifiers, is_blank, is_placeholder, names, shapes};
use crate::address::Mode;
use crate::raw::Node;

/// How many documents may nest inside one another's strings.
const DEEPEST_DOCUMENT: u8 = 3;

/// Where a value stands.
#[derive(Clone, Copy, PartialEq)]
enum Zone {
    /// Among attributes that a provider's schema describes: shown unless there is a reason not to.
    Typed,
    /// In tags, or beside them: shown as prose.
    Tags,
    /// In a document: its structural parts are shown, and the rest is closed.
    Document,
    /// In a policy's conditions: closed, but for the keys that describe the caller.
    Conditions,
    /// In a free-form container: hidden unless recognisably harmless.
    Closed(Layer),
}

#[derive(Clone, Copy)]
struct Place<'a> {
    zone: Zone,
    /// The attribute's name, in snake case.
    name: &'a str,
    /// Set when a rule has already decided that strings here are shown, and how they are read.
    vouched: Option<Reading>,
    documents: u8,
    /// Only a list's items can be name and value pairs. In a map, `KEY` is a variable like any other.
    is_item: bool,
}

const CLOSED: Place<'static> =
    Place { zone: Zone::Closed(Layer::Container), name: "", vouched: None, documents: 0, is_item: false };

pub(super) struct Walk<'a> {
    redactor: &'a Redactor,
    kind: Kind<'a>,
    is_name: &'a dyn Fn(&str) -> bool,
}

impl<'a> Walk<'a> {
    pub(super) fn new(redactor: &'a Redactor, kind: Kind<'a>) -> Self {
        Self { redactor, kind, is_name: &|_| false }
    }

    pub(super) fn for_outputs(redactor: &'a Redactor, is_name: &'a dyn Fn(&str) -> bool) -> Self {
        Self { redactor, kind: Kind::new(Mode::Managed, "output"), is_name }
    }

    pub(super) fn resource(&self, attributes: Value) -> Value {
        match attributes {
            Value::Object(entries) if self.kind.is_known() => {
                self.object(entries, Place { zone: Zone::Typed, ..CLOSED })
            }
            other => self.value(other, CLOSED),
        }
    }

    pub(super) fn output(&self, name: &str, value: Value) -> Value {
        self.member(name, value, CLOSED)
    }

    fn value(&self, value: Value, place: Place<'_>) -> Value {
        match value {
            _ if is_blank(&value) || is_placeholder(&value) => value,
            Value::Array(items) => {
                items.into_iter().map(|item| self.value(item, Place { is_item: true, ..place })).collect()
            }
            Value::Object(entries) => self.object(entries, place),
            Value::String(text) => self.string(&text, place),
            Value::Number(ref number) => {
                let digits = number.to_string();
                match place.zone {
                    Zone::Closed(layer) if place.vouched.is_none() && !identifiers::is_common(&digits) => hidden(layer),
                    _ if self.redactor.string(&digits, Reading::Setting) != digits => hidden(Layer::Copy),
                    _ => value,
                }
            }
            Value::Null | Value::Bool(_) => value,
        }
    }

    fn object(&self, entries: Map<String, Value>, place: Place<'_>) -> Value {
        let label = pair_label(&entries).filter(|_| place.is_item);
        let mut shown = Map::with_capacity(entries.len());
        for (key, value) in entries {
            let name = names::snake_case(&key);
            let value = match &label {
                Some((label_key, text)) if *label_key == key && !self.redactor.settings.hides(&name) => {
                    self.redactor.string(text, Reading::Setting).into()
                }
                Some((_, text))
                    if attributes::is_pair_value(&name) && name != "value_from" && self.label_hides(text, &value) =>
                {
                    hide_by_name(value)
                }
                _ => self.member(&key, value, place),
            };
            // An OIDC condition's key holds its issuer's id.
            let is_issuer = place.zone == Zone::Conditions && attributes::is_descriptive_condition(&key);
            let mut key = self.redactor.string(&key, if is_issuer { Reading::Identifier } else { Reading::Setting });
            if shown.contains_key(&key) {
                key = format!("{key}#{}", shown.len() + 1);
            }
            shown.insert(key, value);
        }
        shown.into()
    }

    fn label_hides(&self, label: &str, value: &Value) -> bool {
        let name = names::snake_case(label);
        self.redactor.settings.hides(&name) || (names::suggests_secret(&name) && !is_excepted_though_free(&name, value))
    }

    fn member(&self, key: &str, value: Value, parent: Place<'_>) -> Value {
        let (name, settings) = (names::snake_case(key), &self.redactor.settings);
        let mut place =
            Place { zone: zone_of(&name, &value, parent), name: &name, vouched: None, is_item: false, ..parent };
        if settings.hides(&name) {
            return hide_by_name(value);
        }
        if parent.zone == Zone::Document && parent.name == "states" && value.get("Type").is_some() {
            // A state machine's step, such as `GetSecret`, is named by its author and is no attribute.
            return self.value(value, Place { zone: Zone::Document, name: "", ..place });
        }
        let is_typed = parent.zone == Zone::Typed;
        if (parent.zone == Zone::Conditions && attributes::is_descriptive_condition(key))
            || (parent.zone == Zone::Tags && parent.name == "dimensions" && !names::suggests_secret(&name))
        {
            place.vouched = Some(Reading::Setting);
        } else if settings.shows(self.kind.name, &name, &value) {
            place.vouched = Some(Reading::Excepted);
        } else if names::is_excepted_for(self.kind.name, &name, &value) {
            place.vouched = Some(Reading::Identifier);
        } else if names::suggests_secret(&name) {
            let has_fixed_name = is_typed || parent.zone == Zone::Document;
            if !(if has_fixed_name {
                names::is_excepted(&name, &value)
            } else {
                is_excepted_though_free(&name, &value)
            }) {
                return hide_by_name(value);
            }
            place.vouched = Some(Reading::Identifier);
        } else if is_typed && attributes::is_pair_value(&name) && attributes::has_plain_values(parent.name) {
            place.vouched = Some(Reading::Prose);
        } else if value.as_str().is_some_and(|text| attributes::is_expected_number(self.kind.name, &name, text)) {
            place.vouched = Some(Reading::Setting);
        }
        self.value(value, place)
    }

    fn string(&self, text: &str, place: Place<'_>) -> Value {
        if place.documents < DEEPEST_DOCUMENT
            && let Some(document) = parse_document(text)
        {
            let has_structure = is_policy(&document) || attributes::has_known_structure(self.kind.name, place.name);
            let is_open = matches!(place.zone, Zone::Typed | Zone::Document) && has_structure;
            let zone = if is_open { Zone::Document } else { CLOSED.zone };
            return self.value(document, Place { zone, documents: place.documents + 1, ..CLOSED });
        }
        match place.vouched.map_or_else(|| self.reading(text, place), Ok) {
            Ok(reading) => self.redactor.string(text, reading).into(),
            Err(layer) => self.closed_string(text, layer),
        }
    }

    /// How to read a string that may be shown, or the layer that closes it.
    fn reading(&self, text: &str, place: Place<'_>) -> Result<Reading, Layer> {
        // A file, a script, or a document that did not parse.
        let is_file = || text.trim().contains('\n') || text.trim_start().starts_with(['{', '[', '<']);
        match place.zone {
            Zone::Closed(layer) => Err(layer),
            Zone::Conditions => Err(Layer::Document),
            Zone::Document if !attributes::is_structural(place.name) => Err(Layer::Document),
            Zone::Typed if attributes::is_free_form(self.kind.name, place.name) => Err(Layer::Container),
            Zone::Tags => Ok(Reading::Prose),
            _ if attributes::is_prose(place.name) => Ok(Reading::Prose),
            _ if is_file() => Err(Layer::Container),
            _ if text.contains(' ') => Ok(Reading::Prose),
            Zone::Typed if attributes::is_identifier(place.name) => Ok(Reading::Identifier),
            Zone::Document if matches!(place.name, "image" | "value_from") => Ok(Reading::Identifier),
            Zone::Typed | Zone::Document => Ok(Reading::Setting),
        }
    }

    fn closed_string(&self, text: &str, layer: Layer) -> Value {
        let shown = |text: &str| self.redactor.string(text, Reading::Identifier);
        if identifiers::is_harmless(text) || (self.is_name)(text) {
            return shown(text).into();
        }
        let is_scheme = |scheme: &str| crate::pattern::pattern!("^[a-z][a-z0-9+:]{1,20}$").is_match(scheme);
        match shapes::split_url(text).filter(|_| !text.contains(char::is_whitespace)) {
            Some((scheme, host, tail)) if is_scheme(scheme) && (scheme == "s3" || identifiers::is_identifier(host)) => {
                let login = if text.len() > scheme.len() + 3 + host.len() + tail.len() {
                    format!("{}@", layer.marker())
                } else {
                    String::new()
                };
                let tail = if tail.len() > 1 { format!("/{}", layer.marker()) } else { String::new() };
                format!("{}://{login}{}{tail}", shown(scheme), shown(host)).into()
            }
            _ => hidden(layer),
        }
    }
}

fn zone_of(name: &str, value: &Value, parent: Place<'_>) -> Zone {
    match parent.zone {
        // `attributes_flat`, from states that were upgraded from version 3, spells nesting with dots.
        Zone::Typed if name.starts_with("tags.") => Zone::Tags,
        Zone::Typed if name.contains('.') => Zone::Closed(Layer::Container),
        Zone::Typed if value.is_object() && attributes::is_tags(name) => Zone::Tags,
        // Blocks come in lists, so a bare object is a map, whose keys and values the schema does not describe.
        Zone::Typed if value.is_object() => Zone::Closed(Layer::Container),
        Zone::Document if name == "condition" && value.is_object() => Zone::Conditions,
        Zone::Document if attributes::is_payload(name) && !matches!(name, "options" | "container_properties") => {
            Zone::Closed(Layer::Container)
        }
        zone => zone,
    }
}

fn is_policy(document: &Value) -> bool {
    let statement = &document["Statement"];
    statement.get(0).unwrap_or(statement).get("Effect").is_some()
}

/// People choose the names of tags and variables, so `key_name` there may mean anything: the value must be harmless too.
fn is_excepted_though_free(name: &str, value: &Value) -> bool {
    let is_harmless = |item: Node<'_>| item.str().is_some_and(identifiers::is_harmless);
    names::is_excepted(name, value) && Node::new(value).items().all(is_harmless)
}

/// The key and text of the label, if this object is a name and value pair.
fn pair_label(entries: &Map<String, Value>) -> Option<(String, String)> {
    if entries.len() > 6 || !entries.keys().any(|key| attributes::is_pair_value(&names::snake_case(key))) {
        return None;
    }
    let labels = entries.iter().filter(|(key, _)| attributes::is_pair_label(&names::snake_case(key)));
    // With both, `name` is the label and `key` may be a secret.
    let (key, text) = labels.min_by_key(|(key, _)| key.eq_ignore_ascii_case("key"))?;
    Some((key.clone(), text.as_str()?.to_owned()))
}

fn hide_by_name(value: Value) -> Value {
    let is_switch = value.is_boolean() || matches!(value.as_str(), Some("true" | "false"));
    if is_switch || is_blank(&value) || is_placeholder(&value) { value } else { hidden(Layer::Name) }
}

pub(super) fn parse_document(text: &str) -> Option<Value> {
    text.trim_start().starts_with(['{', '[']).then(|| serde_json::from_str(text).ok())?
}
