//! Puts unknown values into the value tree, each with the resources that its author built it from.

use std::collections::{BTreeSet, HashMap};
use std::rc::Rc;
use std::sync::Arc;

use super::configuration::{Configuration, parse};
use crate::address::{Address, Key, Mode, Step, parse_steps};
use crate::resource::{Expression, Node, Reference, Value};

/// Variables and outputs hand a value through this many modules at most.
const MAX_DEPTH: usize = 64;

/// Where an expression is written.
#[derive(Clone, Copy)]
struct Scope<'s> {
    module: &'s [Step],
    /// The key of the instance that it is evaluated for.
    key: Option<&'s Key>,
    for_each: Node<'s>,
    depth: usize,
}

#[derive(Default)]
struct Found {
    references: BTreeSet<Reference>,
    is_partial: bool,
}

impl Found {
    fn add(&mut self, other: &Self) {
        self.references.extend(other.references.iter().cloned());
        self.is_partial |= other.is_partial;
    }
}

#[derive(Clone, PartialEq, Eq, Hash)]
enum Passage {
    Variable(String),
    /// `None` stands for every output.
    Output(Option<String>),
}

pub(super) struct Expressions<'c, 'f, 'a> {
    configuration: &'c Configuration<'f, 'a>,
    /// The keys of each block's instances, by its address with no key of its own.
    instances: HashMap<Address, BTreeSet<Option<Key>>>,
    /// The keys of each module call's instances, by its path with no key at the end.
    calls: HashMap<Vec<Step>, BTreeSet<Option<Key>>>,
    /// Thousands of instances share one block, so each is parsed and traced once.
    blocks: HashMap<String, Rc<(Value, Value)>>,
    attributes: HashMap<(Address, String), Option<Arc<Expression>>>,
    passages: HashMap<(Vec<Step>, Passage), Rc<Found>>,
}

impl<'c, 'f, 'a> Expressions<'c, 'f, 'a> {
    /// `addresses` are those of everything that is there after the apply.
    pub(super) fn new<'x>(
        configuration: &'c Configuration<'f, 'a>,
        addresses: impl Iterator<Item = &'x Address>,
    ) -> Self {
        let mut this = Self {
            configuration,
            instances: HashMap::new(),
            calls: HashMap::new(),
            blocks: HashMap::new(),
            attributes: HashMap::new(),
            passages: HashMap::new(),
        };
        for address in addresses.filter(|_| !configuration.is_empty()) {
            let mut block = address.clone();
            let key = block.resource.key.take();
            this.instances.entry(block).or_default().insert(key);
            for depth in 0..address.module.len() {
                let mut call = address.module[..=depth].to_vec();
                let key = call[depth].key.take();
                this.calls.entry(call).or_default().insert(key);
            }
        }
        this
    }

    /// Writes an unknown wherever `mask`, a plan's `after_unknown`, says that a value is missing for that reason.
    pub(super) fn fill(&mut self, address: &Address, values: &mut Value, mask: Node<'_>) {
        self.fill_at(address, &mut Vec::new(), values, mask);
    }

    fn fill_at<'m>(&mut self, address: &Address, path: &mut Vec<&'m str>, value: &mut Value, mask: Node<'m>) {
        match value {
            _ if !mask.any_leaf(Node::is_true) => {}
            Value::Map(entries) if mask.is_object() => {
                let unknown: Vec<_> = mask.entries().filter(|(_, inner)| inner.any_leaf(Node::is_true)).collect();
                entries.add_missing(unknown.iter().map(|(key, _)| *key));
                for (key, inner) in unknown {
                    let Some(member) = entries.get_mut(key) else { continue };
                    path.push(key);
                    self.fill_at(address, path, member, inner);
                    path.pop();
                }
            }
            Value::List(items) if mask.is_list() => {
                for (item, inner) in items.iter_mut().zip(mask.items()) {
                    self.fill_at(address, path, item, inner);
                }
            }
            _ => *value = Value::Unknown(self.expression(address, path)),
        }
    }

    /// `None` if the author wrote nothing here, or only something that is known, so that the provider computes it.
    fn expression(&mut self, address: &Address, path: &[&str]) -> Option<Arc<Expression>> {
        let block = self.configuration.block(address)?;
        let parsed = self.blocks.entry(address.without_keys());
        let parsed =
            parsed.or_insert_with(|| Rc::new((parse(block.expressions), parse(block.for_each_expression)))).clone();
        let mut cache_key = (address.clone(), path.join("."));
        cache_key.0.resource.key = None;
        // Only what is the same for all of a block's instances is stored without a key.
        if let Some(known) = self.attributes.get(&cache_key) {
            return known.clone();
        }
        let written = written_at(parsed.0.node(), path);
        if written.is_empty() {
            return None;
        }
        if written.iter().any(|expression| uses_own_key(*expression)) {
            cache_key.0 = address.clone();
        }
        if let Some(known) = self.attributes.get(&cache_key) {
            return known.clone();
        }
        let scope =
            Scope { module: &address.module, key: address.resource.key.as_ref(), for_each: parsed.1.node(), depth: 0 };
        let mut found = Found::default();
        written.into_iter().for_each(|expression| self.trace(expression, scope, &mut found));
        let expression = (found.is_partial || !found.references.is_empty()).then(|| {
            Arc::new(Expression { references: found.references.into_iter().collect(), is_partial: found.is_partial })
        });
        self.attributes.insert(cache_key, expression.clone());
        expression
    }

    fn trace(&mut self, expression: Node<'_>, scope: Scope<'_>, found: &mut Found) {
        // With neither, it calls a function such as `uuid()`.
        found.is_partial |=
            expression.is_object() && !expression.has("references") && !expression.has("constant_value");
        let scope = Scope { key: scope.key.filter(|_| uses_own_key(expression)), ..scope };
        let mut previous = "";
        for reference in expression.get("references").strings() {
            // Each reference is followed by its own shorter forms.
            let is_repeat = previous.strip_prefix(reference).is_some_and(|rest| rest.starts_with(['.', '[']));
            if let Some(steps) = parse_steps(reference).ok().filter(|_| !is_repeat) {
                previous = reference;
                self.follow(&steps, scope, found);
            }
        }
    }

    fn follow(&mut self, steps: &[Step], scope: Scope<'_>, found: &mut Found) {
        let [first, second, rest @ ..] = steps else { return };
        match (first.name.as_str(), rest) {
            ("count" | "path" | "terraform" | "self", _) => {}
            ("local", _) => found.is_partial = true,
            ("each", _) if second.name == "value" && scope.for_each.has("references") => {
                self.trace_for_own_key(scope, found);
            }
            ("each", _) => {}
            ("var", _) => found.add(&self.through(scope.module, Passage::Variable(second.name.clone()), scope.depth)),
            ("module", _) => {
                let mut child = [scope.module, &[Step { name: second.name.clone(), key: None }]].concat();
                for key in chosen(self.calls.get(&child), second.key.as_ref(), scope.key) {
                    child[scope.module.len()].key = key;
                    found.add(&self.through(
                        &child,
                        Passage::Output(rest.first().map(|output| output.name.clone())),
                        scope.depth,
                    ));
                }
            }
            ("data", [name, rest @ ..]) => self.add_instances(Mode::Data, second, name, rest, scope, found),
            _ => self.add_instances(Mode::Managed, first, second, rest, scope, found),
        }
    }

    /// `each.value` is whatever `for_each` has under this instance's key.
    fn trace_for_own_key(&mut self, scope: Scope<'_>, found: &mut Found) {
        let inner = Scope { for_each: Node::NULL, ..scope };
        for steps in scope.for_each.get("references").strings().filter_map(|reference| parse_steps(reference).ok()) {
            self.follow(&steps, inner, found);
        }
    }

    fn add_instances(&self, mode: Mode, kind: &Step, name: &Step, rest: &[Step], scope: Scope<'_>, found: &mut Found) {
        let resource = Step { name: name.name.clone(), key: None };
        let mut address = Address { module: scope.module.to_vec(), mode, type_name: kind.name.clone(), resource };
        for key in chosen(self.instances.get(&address), name.key.as_ref(), scope.key) {
            address.resource.key = key;
            found
                .references
                .insert(Reference { address: address.clone(), attribute: rest.first().map(|step| step.name.clone()) });
        }
    }

    /// What goes into a module through a variable, or comes out of it through an output.
    fn through(&mut self, module: &[Step], passage: Passage, depth: usize) -> Rc<Found> {
        let cache_key = (module.to_vec(), passage);
        if let Some(known) = self.passages.get(&cache_key) {
            return known.clone();
        }
        let (Some(call), Some((own, parent))) = (self.configuration.call(module), module.split_last()) else {
            return Rc::default();
        };
        let mut found = Found { is_partial: depth > MAX_DEPTH, ..Found::default() };
        let (slot, depth) = (cache_key.1.clone(), depth + 1);
        // A file can hold a cycle, though no valid configuration does.
        self.passages.insert(cache_key, Rc::default());
        match &slot {
            _ if found.is_partial => {}
            Passage::Variable(name) => {
                let (arguments, for_each) = (parse(call.expressions), parse(call.for_each_expression));
                let scope = Scope { module: parent, key: own.key.as_ref(), for_each: for_each.node(), depth };
                self.trace(arguments.node().get(name), scope, &mut found);
            }
            Passage::Output(wanted) => {
                let outputs = call.module.iter().flat_map(|module| module.outputs.iter().flatten());
                for (_, output) in outputs.filter(|(name, _)| wanted.as_ref().is_none_or(|wanted| wanted == *name)) {
                    let scope = Scope { module, key: None, for_each: Node::NULL, depth };
                    self.trace(parse(output.expression).node(), scope, &mut found);
                }
            }
        }
        let found = Rc::new(found);
        self.passages.insert((module.to_vec(), slot), found.clone());
        found
    }
}

/// The instances that a reference means: the one that it names, the one with its user's own key, or all of them.
fn chosen(keys: Option<&BTreeSet<Option<Key>>>, named: Option<&Key>, own: Option<&Key>) -> Vec<Option<Key>> {
    let Some(keys) = keys else { return Vec::new() };
    let exists = |key: &&Key| keys.contains(&Some((*key).clone()));
    match (named, own.filter(exists)) {
        (Some(key), _) => Vec::from_iter(exists(&key).then(|| Some(key.clone()))),
        (None, Some(key)) => vec![Some(key.clone())],
        (None, None) => keys.iter().cloned().collect(),
    }
}

fn uses_own_key(expression: Node<'_>) -> bool {
    expression
        .get("references")
        .strings()
        .any(|reference| reference.starts_with("each.") || reference.starts_with("count."))
}

/// The expressions for the value at a path. Blocks may be reordered, so those of every block of one name count.
fn written_at<'e>(expressions: Node<'e>, path: &[&str]) -> Vec<Node<'e>> {
    let is_expression = |node: Node<'_>| node.has("references") || node.has("constant_value") || node.is_empty();
    let mut written = Vec::new();
    let mut blocks = vec![expressions];
    for key in path {
        let inner = blocks.into_iter().flat_map(|block| block.get(key).items());
        let (found, deeper): (Vec<_>, Vec<_>) = inner.partition(|node| is_expression(*node));
        written.extend(found);
        blocks = deeper;
    }
    while let Some(block) = blocks.pop() {
        for inner in block.entries().flat_map(|(_, inner)| inner.items()) {
            if is_expression(inner) { written.push(inner) } else { blocks.push(inner) }
        }
    }
    written.retain(|expression| !expression.has("constant_value"));
    written
}
