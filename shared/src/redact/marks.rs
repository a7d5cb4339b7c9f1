//! Layers 1 and 2: what Terraform marks, and what the provider calls sensitive.

use serde_json::Value;

use super::{Kind, Layer, Secrets, hidden, is_blank, is_placeholder};
use crate::raw::{Node, Raw};

pub(crate) const UNKNOWN: &str = "(known after apply)";

/// Attributes on their way through the first two layers. The later layers accept nothing else.
pub(crate) struct Concealed(pub(super) Value, Secrets);

impl Concealed {
    pub(crate) fn new(attributes: Raw) -> Self {
        Self(attributes.into_exposed(), Secrets::default())
    }

    /// A sensitive output or variable.
    pub(crate) fn marked(value: Raw) -> Self {
        Self::new(value).marked_by_mask(Node::new(&Value::Bool(true)))
    }

    /// Drops the attributes that a caller will not read, to save redacting them.
    pub(crate) fn only(mut self, wanted: impl Fn(&str) -> bool) -> Self {
        if let Value::Object(entries) = &mut self.0 {
            entries.retain(|name, _| wanted(name));
        }
        self
    }

    /// Applies a state's `sensitive_attributes`.
    pub(crate) fn marked_by_paths(mut self, paths: Node<'_>) -> Self {
        for path in paths.items() {
            // Anything but a list of steps cannot be followed at all.
            let steps: Vec<Node<'_>> = if path.is_list() { path.items().collect() } else { Vec::new() };
            follow_path(&mut self.0, &steps, &mut Hider { secrets: &mut self.1, layer: Layer::Mark });
        }
        self
    }

    /// Applies this side's `before_sensitive` or `after_sensitive`.
    pub(crate) fn marked_by_mask(mut self, mask: Node<'_>) -> Self {
        follow_mask(&mut self.0, mask, true, &mut Hider { secrets: &mut self.1, layer: Layer::Mark });
        self
    }

    /// Applies the other side's mask, which may rightly name things that this side lacks.
    pub(crate) fn marked_by_other_side(mut self, mask: Node<'_>) -> Self {
        follow_mask(&mut self.0, mask, false, &mut Hider { secrets: &mut self.1, layer: Layer::Mark });
        self
    }

    /// Writes a placeholder wherever `after_unknown` says that a value is missing because it is unknown.
    pub(crate) fn with_unknowns(mut self, unknown: Node<'_>) -> Self {
        fill_unknowns(&mut self.0, unknown);
        self
    }

    pub(crate) fn with_schema(mut self, kind: Kind<'_>) -> Self {
        for path in kind.sensitive_paths() {
            follow_schema(&mut self.0, path, &mut Hider { secrets: &mut self.1, layer: Layer::Schema });
        }
        if kind.is_published(&self.0) {
            self.1.weaken();
        }
        self
    }

    /// What has been hidden, for the copy layer to hunt.
    pub(crate) fn into_secrets(self) -> Secrets {
        self.1
    }
}

struct Hider<'a> {
    secrets: &'a mut Secrets,
    layer: Layer,
}

impl Hider<'_> {
    fn hide(&mut self, value: &mut Value) {
        if !is_blank(value) && !is_placeholder(value) {
            self.secrets.add(&std::mem::replace(value, hidden(self.layer)));
        }
    }
}

/// Removes the `{value, type}` wrapper from dynamic attributes, as state's sensitive paths skip it.
pub(crate) fn unwrap_dynamic(attributes: Raw) -> Raw {
    let mut attributes = attributes.into_exposed();
    for attribute in attributes.as_object_mut().into_iter().flat_map(|entries| entries.values_mut()) {
        if is_wrapper(attribute) {
            *attribute = attribute["value"].take();
        }
    }
    Raw::new(attributes)
}

fn is_wrapper(value: &Value) -> bool {
    let Some(entries) = value.as_object().filter(|entries| entries.len() == 2 && entries.contains_key("value")) else {
        return false;
    };
    match entries.get("type") {
        Some(Value::String(kind)) => matches!(kind.as_str(), "string" | "number" | "bool" | "dynamic"),
        Some(Value::Array(kind)) => {
            matches!(kind.first().and_then(Value::as_str), Some("object" | "tuple" | "list" | "map" | "set"))
        }
        _ => false,
    }
}

fn follow_path(value: &mut Value, steps: &[Node<'_>], hider: &mut Hider<'_>) {
    // A nested wrapper cannot be told from a block with the same two attributes.
    let Some((step, rest)) = steps.split_first().filter(|_| !is_wrapper(value)) else {
        return hider.hide(value);
    };
    let key = match step.get("type").str() {
        Some("get_attr") => step.get("value"),
        Some("index") => step.get("value").get("value"),
        _ => Node::NULL,
    };
    let inner = match (&mut *value, key.str(), key.int()) {
        (Value::Object(entries), Some(name), _) => entries.get_mut(name),
        (Value::Array(items), None, Some(index)) => usize::try_from(index).ok().and_then(|index| items.get_mut(index)),
        _ => None,
    };
    match inner {
        Some(inner) => follow_path(inner, rest, hider),
        None => hider.hide(value),
    }
}

/// Whether a mask marks anything. A leaf of an unexpected type counts as a mark.
fn marks_anything(mask: Node<'_>) -> bool {
    match (mask.is_list(), mask.is_object()) {
        (true, _) => mask.items().any(marks_anything),
        (_, true) => mask.entries().any(|(_, inner)| marks_anything(inner)),
        _ => !mask.is_empty() && mask.bool() != Some(false),
    }
}

fn follow_mask(value: &mut Value, mask: Node<'_>, must_fit: bool, hider: &mut Hider<'_>) {
    if !marks_anything(mask) {
        return;
    }
    match value {
        Value::Object(entries) if mask.is_object() => {
            let fits = mask.entries().all(|(key, inner)| entries.contains_key(key) || !marks_anything(inner));
            entries.iter_mut().for_each(|(key, inner)| follow_mask(inner, mask.get(key), must_fit, hider));
            if must_fit && !fits {
                hider.hide(value);
            }
        }
        Value::Array(items) if mask.is_list() => {
            let fits = !mask.items().skip(items.len()).any(marks_anything);
            items.iter_mut().zip(mask.items()).for_each(|(item, inner)| follow_mask(item, inner, must_fit, hider));
            if must_fit && !fits {
                hider.hide(value);
            }
        }
        _ => hider.hide(value),
    }
}

fn follow_schema(value: &mut Value, path: &str, hider: &mut Hider<'_>) {
    match value {
        _ if path.is_empty() => hider.hide(value),
        Value::Array(items) => items.iter_mut().for_each(|item| follow_schema(item, path, hider)),
        Value::Object(entries) => {
            let (name, rest) = path.split_once('.').unwrap_or((path, ""));
            if let Some(inner) = entries.get_mut(name) {
                follow_schema(inner, rest, hider);
            }
        }
        _ => hider.hide(value),
    }
}

fn fill_unknowns(value: &mut Value, unknown: Node<'_>) {
    match value {
        _ if !unknown.any_set() => {}
        Value::Object(entries) if unknown.is_object() => {
            for (key, inner) in unknown.entries().filter(|(_, inner)| inner.any_set()) {
                fill_unknowns(entries.entry(key).or_insert(Value::Null), inner);
            }
        }
        Value::Array(items) if unknown.is_list() => {
            items.iter_mut().zip(unknown.items()).for_each(|(item, inner)| fill_unknowns(item, inner));
        }
        _ => *value = UNKNOWN.into(),
    }
}
