//! The blocks of which rules are made, and which of them conftest queries.

use regorus::unstable::{Module, Ref, Rule, RuleHead};
use shared::policy::Place;

use crate::syntax::{first_name, path_of, place_of, reference_of};

const KINDS: [&str; 3] = ["deny", "violation", "warn"];

/// One block of a rule. A rule is often spread over many blocks and files.
pub(crate) struct Block {
    pub(crate) id: BlockId,
    pub(crate) module: Ref<Module>,
    pub(crate) rule: Ref<Rule>,
    pub(crate) namespace: String,
    pub(crate) name: String,
    pub(crate) place: Place,
}

/// The position of a block's module, and its own in that module.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct BlockId {
    pub(crate) module: usize,
    pub(crate) rule: usize,
}

/// The modules' rules, without their functions.
pub(crate) fn blocks(modules: &[Ref<Module>]) -> Vec<Block> {
    let mut blocks = Vec::new();
    for (module_position, module) in modules.iter().enumerate() {
        for (rule_position, rule) in module.policy.iter().enumerate() {
            if matches!(&**rule, Rule::Default { .. } | Rule::Spec { head: RuleHead::Func { .. }, .. }) {
                continue;
            }
            let first = first_name(reference_of(rule));
            blocks.push(Block {
                id: BlockId { module: module_position, rule: rule_position },
                module: module.clone(),
                rule: rule.clone(),
                namespace: path_of(&module.package.refr),
                name: first.text().to_owned(),
                place: place_of(first),
            });
        }
    }
    blocks
}

/// `None` unless conftest queries a rule of this name.
pub(crate) fn suffix_of(name: &str) -> Option<&str> {
    let (kind, suffix) = name.split_once('_').unwrap_or((name, ""));
    (KINDS.contains(&kind) && !name.split('_').any(str::is_empty)).then_some(suffix)
}
