//! Runs many blocks in one query, so that the helpers which they share are worked out once.
//!
//! regorus forgets everything between queries, and a query cannot ask for one block of a rule. So calls are inserted
//! into each block, which tell when it starts and what it gives. A block that is not heard runs alone afterwards.

use std::cell::RefCell;
use std::collections::{BTreeSet, HashMap, HashSet};

use regorus::unstable::{Expr, Module, Ref, Rule, RuleHead};
use regorus::{Engine, Value};
use shared::policy::Place;

use crate::blocks::{Block, BlockId, suffix_of};
use crate::builtins::Builtin;
use crate::edits::Insertions;
use crate::parts::Parts;
use crate::syntax::{first_name, path_of, reference_of};

const STARTS: &str = "tfwarden_starts";
const GIVES: &str = "tfwarden_gives";

/// Each with the number of its arguments, of which the first two are a [`BlockId`].
pub(crate) const HOOKS: [(&str, u8, Builtin); 2] = [(STARTS, 2, starts), (GIVES, 3, gives)];

/// The calls for one block. `None` unless it adds to a set, in a form whose parts' positions can be trusted.
fn hooks_in(rule: &Rule, BlockId { module, rule: position }: BlockId) -> Option<[(usize, String); 3]> {
    let Rule::Spec { head: RuleHead::Set { refr, key: Some(key), .. }, bodies, .. } = rule else { return None };
    let body = &bodies.first()?.query;
    let has_braces = body.span.text().starts_with('{') && body.span.start < body.stmts.first()?.span.start;
    let has_plain_key = matches!(**key, Expr::Var { .. } | Expr::Object { .. } | Expr::Call { .. });
    (matches!(**refr, Expr::Var { .. }) && has_braces && has_plain_key).then(|| {
        [
            (key.span().start as usize, format!("{GIVES}({module}, {position}, ")),
            (key.span().end as usize, ")".to_owned()),
            // The space puts it before any other insertion at the same offset.
            (body.span.start as usize + 1, format!(" {STARTS}({module}, {position});")),
        ]
    })
}

/// The calls to insert into each module, and the blocks that have them.
pub(crate) struct Hooks {
    pub(crate) by_module: Vec<Insertions>,
    pub(crate) blocks: HashSet<BlockId>,
}

impl Hooks {
    /// A query runs all blocks of a rule, so a rule has hooks in every block or in none.
    pub(crate) fn of(modules: &[Ref<Module>]) -> Self {
        let mut hooks = Self { by_module: vec![Insertions::new(); modules.len()], blocks: HashSet::new() };
        // Under `with`, a block may run on another input, and what it gives there is no result.
        let parts: Vec<Parts<'_>> = modules.iter().map(|module| Parts::of(module)).collect();
        if parts.iter().any(|parts| parts.has_with) {
            return hooks;
        }
        let mut rules: HashMap<(String, &str), Vec<_>> = HashMap::new();
        for (module_position, module) in modules.iter().enumerate() {
            for (rule_position, rule) in module.policy.iter().enumerate() {
                let (id, name) =
                    (BlockId { module: module_position, rule: rule_position }, first_name(reference_of(rule)).text());
                if suffix_of(name).is_some() {
                    rules.entry((path_of(&module.package.refr), name)).or_default().push((id, hooks_in(rule, id)));
                }
            }
        }
        // Where one block runs inside another, a limit would be put down to the inner one.
        let names = parts.iter().flat_map(|parts| &parts.expressions).filter_map(|expression| match expression {
            Expr::Var { span, .. } | Expr::RefDot { field: (span, _), .. } => Some(span.text()),
            _ => None,
        });
        let mentions = names.filter(|name| rules.keys().any(|(_, rule)| rule == name)).count();
        if mentions > rules.values().map(Vec::len).sum() {
            return hooks;
        }
        let whole_rules = rules.into_values().filter(|blocks| blocks.iter().all(|(_, calls)| calls.is_some()));
        for (id, calls) in whole_rules.flatten() {
            hooks.by_module[id.module].extend(calls.into_iter().flatten());
            hooks.blocks.insert(id);
        }
        hooks
    }
}

#[derive(Default)]
struct Listener {
    on_reach: Option<fn(&Place)>,
    places: HashMap<BlockId, Place>,
    heard: HashMap<BlockId, BTreeSet<Value>>,
}

thread_local! {
    /// regorus's builtins must be `Send`, and its values are not.
    static LISTENER: RefCell<Listener> = RefCell::default();
}

/// What each block gave. After any error nothing is kept, and running the blocks alone then tells whose it is.
pub(crate) fn run(engine: &mut Engine, blocks: &[&Block], on_reach: fn(&Place)) -> HashMap<BlockId, Value> {
    if blocks.len() < 2 {
        return HashMap::new();
    }
    let rules: BTreeSet<String> =
        blocks.iter().map(|block| format!("data.{}.{}", block.namespace, block.name)).collect();
    let query = format!("[{}]", Vec::from_iter(rules.iter().map(|rule| format!("[true | {rule}]"))).join(", "));
    let places = blocks.iter().map(|block| (block.id, block.place.clone())).collect();
    LISTENER.set(Listener { on_reach: Some(on_reach), places, heard: HashMap::new() });
    let answer = engine.eval_query(query, false);
    let heard = LISTENER.take().heard.into_iter().filter(|_| answer.is_ok());
    heard.map(|(id, results)| (id, results.into())).collect()
}

fn id_in(arguments: &[Value]) -> anyhow::Result<BlockId> {
    Ok(BlockId { module: arguments[0].as_u64()?.try_into()?, rule: arguments[1].as_u64()?.try_into()? })
}

fn starts(arguments: &[Value]) -> anyhow::Result<Value> {
    let id = id_in(arguments)?;
    LISTENER.with_borrow_mut(|listener| {
        if let Some((place, on_reach)) = listener.places.remove(&id).zip(listener.on_reach) {
            on_reach(&place);
            listener.heard.insert(id, BTreeSet::new());
        }
    });
    Ok(true.into())
}

fn gives(arguments: &[Value]) -> anyhow::Result<Value> {
    let (id, result) = (id_in(arguments)?, &arguments[2]);
    LISTENER.with_borrow_mut(|listener| {
        if let Some(results) = listener.heard.get_mut(&id) {
            results.insert(result.clone());
        }
    });
    Ok(result.clone())
}
