//! Who refers to whom, worked out once for a picture.

use std::collections::HashMap;
use std::sync::OnceLock;

use compact_str::CompactString;

use super::{Id, Item, Picture};
use crate::catalogue::{Field, Kind};
use crate::resource::{Expression, Node, Value, is_inert};

/// One resource's reference to another.
#[derive(Clone)]
pub(crate) struct Use {
    pub(crate) user: Id,
    pub(crate) used: Id,
    /// The user's top-level attribute.
    pub(crate) attribute: CompactString,
    /// The text that it holds, unless that is known only after apply.
    pub(crate) text: Option<CompactString>,
}

pub(super) struct References {
    by_user: Vec<Uses>,
    by_used: Vec<Uses>,
    expressions: Vec<SharedExpression>,
}

/// A block's instances share one expression, which can name thousands of resources. Listing every pair would cost
/// their product, so a resource's pairs are listed only when it is asked for them.
struct SharedExpression {
    users: Vec<(Id, CompactString)>,
    used: Vec<Id>,
}

/// One resource's references, in one direction.
#[derive(Clone, Default)]
struct Uses {
    by_value: Vec<Use>,
    /// Positions among the shared expressions, each with the attribute that holds it if this is the user.
    by_expression: Vec<(usize, CompactString)>,
    all: OnceLock<Vec<Use>>,
}

impl Uses {
    fn with(&self, from_expressions: impl Iterator<Item = Use>) -> &[Use] {
        if self.by_expression.is_empty() {
            return &self.by_value;
        }
        self.all.get_or_init(|| distinct(from_expressions.chain(self.by_value.iter().cloned()).collect()))
    }
}

impl References {
    pub(super) fn new(picture: &Picture) -> Self {
        let empty = vec![Uses::default(); picture.len()];
        let mut references = Self { by_user: empty.clone(), by_used: empty, expressions: Vec::new() };
        let mut positions: HashMap<*const Expression, usize> = HashMap::new();
        for item in picture.items().filter(|item| item.address().is_managed()) {
            let mut by_value = Vec::new();
            for (attribute, value) in item.values().entries() {
                if value.value().is_blank() || !can_refer(item.kind(), attribute) {
                    continue;
                }
                visit_leaves(value, attribute, &mut |key, leaf| {
                    by_value.extend(uses_in_text(item, attribute, key, leaf));
                    if let Some(expression) = leaf.expression() {
                        let position = positions.entry(std::ptr::from_ref(expression));
                        let position = *position.or_insert_with(|| references.add_expression(item, expression));
                        references.expressions[position].users.push((item.id, attribute.into()));
                        references.by_user[item.id.0].by_expression.push((position, attribute.into()));
                    }
                });
            }
            let by_value = distinct(by_value);
            for found in &by_value {
                references.by_used[found.used.0].by_value.push(found.clone());
            }
            references.by_user[item.id.0].by_value = by_value;
        }
        references
    }

    fn add_expression(&mut self, user: Item<'_>, expression: &Expression) -> usize {
        let position = self.expressions.len();
        let referred = expression.references.iter();
        let referred = referred.filter_map(|reference| user.picture.at(user.member.stack, &reference.address));
        let mut used: Vec<Id> = referred.map(|item| item.id).collect();
        used.dedup();
        for id in &used {
            self.by_used[id.0].by_expression.push((position, CompactString::default()));
        }
        self.expressions.push(SharedExpression { users: Vec::new(), used });
        position
    }
}

impl<'p> Item<'p> {
    pub(crate) fn uses(self) -> &'p [Use] {
        let references = self.picture.references();
        let own = &references.by_user[self.id.0];
        own.with(own.by_expression.iter().flat_map(|(position, attribute)| {
            references.expressions[*position].used.iter().map(move |used| Use::awaited(self.id, *used, attribute))
        }))
    }

    pub(crate) fn users(self) -> &'p [Use] {
        let references = self.picture.references();
        let own = &references.by_used[self.id.0];
        let users = own.by_expression.iter().flat_map(|(position, _)| &references.expressions[*position].users);
        own.with(users.map(|(user, attribute)| Use::awaited(*user, self.id, attribute)))
    }
}

impl Use {
    fn awaited(user: Id, used: Id, attribute: &str) -> Self {
        Self { user, used, attribute: attribute.into(), text: None }
    }
}

/// One for each pair and attribute, and none from a resource to itself.
fn distinct(mut uses: Vec<Use>) -> Vec<Use> {
    uses.retain(|found| found.user != found.used);
    uses.sort_by(|a, b| (a.user, a.used, &a.attribute).cmp(&(b.user, b.used, &b.attribute)));
    uses.dedup_by(|a, b| (a.user, a.used, &a.attribute) == (b.user, b.used, &b.attribute));
    uses
}

fn uses_in_text(item: Item<'_>, attribute: &str, key: &str, leaf: Node<'_>) -> Vec<Use> {
    let accepts = |other: Item<'_>, is_unique: bool| is_unique || key_suggests(key, other);
    let mut uses = Vec::new();
    for token in leaf.str().into_iter().flat_map(tokens) {
        if let Some(used) = item.look_up_by_type(token, accepts) {
            uses.push(Use { user: item.id, used: used.id, attribute: attribute.into(), text: Some(token.into()) });
        }
    }
    uses
}

/// Notes, and a resource's own names and addresses, mention others without depending on them.
fn can_refer(kind: &Kind, attribute: &str) -> bool {
    let is_own = matches!(attribute, "id" | "arn") && !kind.is_borrowed(attribute);
    !is_own && !is_inert(attribute) && !kind.is_address(attribute)
}

/// Goes into JSON strings too, such as container definitions.
fn visit_leaves(node: Node<'_>, key: &str, visit: &mut dyn FnMut(&str, Node<'_>)) {
    node.for_each_leaf(key, &mut |key, leaf| match leaf.str().and_then(Value::parse_document) {
        Some(document) => visit_leaves(document.node(), key, visit),
        None => visit(key, leaf),
    });
}

/// A value, or each word of a script or a list in one string.
fn tokens(text: &str) -> impl Iterator<Item = &str> {
    text.split([' ', ',', ';', '\n', '"', '\'', '=']).filter(|token| token.len() >= 2)
}

/// Whether a key such as `bucket` or `TABLE_NAME` says that a plain name is of this resource's type.
fn key_suggests(key: &str, other: Item<'_>) -> bool {
    const SUFFIXES: [&str; 5] = ["name", "id", "identifier", "arn", "url"];
    let key = key.to_ascii_lowercase().replace('_', "");
    let key = key.trim_end_matches('s');
    let subject = SUFFIXES.iter().find_map(|suffix| key.strip_suffix(suffix)).unwrap_or(key);
    let type_name = other.kind().canonical(other.resource().type_name());
    let noun = type_name.rsplit('_').find(|word| !word.starts_with('v') || word.len() > 2).unwrap_or_default();
    subject.ends_with(noun.trim_end_matches('s'))
}

impl Kind {
    /// Whether an attribute holds a policy or a cached copy, where a name that leads nowhere breaks nothing.
    pub(crate) fn only_mentions_in(&self, attribute: &str) -> bool {
        let documents =
            self.parts.iter().filter(|spec| spec.at.is_none()).filter_map(|spec| spec.fields.get(&Field::Document));
        self.is_copy(attribute) || documents.flat_map(|paths| paths.iter()).any(|path| path == attribute)
    }
}
