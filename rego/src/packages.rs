//! Makes a package that spans several files read as it does in OPA.
//!
//! When regorus reads a package as a whole, it takes the package for done after its first file. A rule in a later file
//! that has not run yet is then undefined, and a `deny` that needs it says nothing. So imports are spelt out,
//! and for a real read of the whole, a first file runs every rule in the package and below it.

use std::collections::{BTreeMap, BTreeSet};

use regorus::unstable::{Module, Ref, Rule, RuleHead};

use crate::edits::Replacement;
use crate::heads;
use crate::syntax::{Word, alias_of, first_name, path_of, reference_of, words_of};

/// After `import data.lib`, regorus reads all of the package for `lib.limit`, but only the rule for `data.lib.limit`.
pub(crate) fn full_paths(module: &Module) -> Vec<Replacement> {
    let (Some(words), Some(first_rule)) = (words_of(module), module.policy.first()) else { return Vec::new() };
    let words = &words[words.partition_point(|word| word.start < first_rule.span().start as usize)..];
    let is_dot = |word: Option<&Word<'_>>| word.is_some_and(|word| word.text == ".");
    let mut replacements = Vec::new();
    for import in &module.imports {
        let (alias, path) = (alias_of(import), import.refr.span().text());
        let is_use = |at: &usize| words[*at].text == alias && !is_dot(words[..*at].last());
        let uses: Vec<usize> = (0..words.len()).filter(is_use).collect();
        // Where the name stands alone, it may be a local variable's.
        let is_redefined = module.policy.iter().any(|rule| first_name(reference_of(rule)).text() == alias);
        if path.starts_with("data.") && !is_redefined && uses.iter().all(|at| is_dot(words.get(at + 1))) {
            let spans = uses.into_iter().map(|at| words[at].start..words[at].start + alias.len());
            replacements.extend(spans.map(|span| Replacement { span, text: path.to_owned() }));
        }
    }
    replacements.sort_by_key(|replacement| replacement.span.start);
    replacements
}

/// A file to load before each package's own, where one is needed.
pub(crate) fn first_files(modules: &[Ref<Module>]) -> Vec<String> {
    let paths: Vec<String> = modules.iter().map(|module| path_of(&module.package.refr) + ".").collect();
    let packages: BTreeMap<&String, &Ref<Module>> = paths.iter().zip(modules).collect();
    let mut files = Vec::new();
    for (package, declaring) in packages {
        let within: Vec<_> = modules.iter().zip(&paths).filter(|(_, path)| path.starts_with(package)).collect();
        let own = within.iter().filter(|(_, path)| *path == package).flat_map(|(module, _)| &module.policy);
        let mut rules: BTreeSet<String> = own.filter_map(|rule| heads::empty_block(rule)).collect();
        if within.len() > 1 {
            rules.insert(rule_that_runs(within.into_iter().flat_map(|(module, _)| rules_of(module)).collect()));
        }
        if !rules.is_empty() {
            let name = declaring.package.refr.span().text();
            files.push(format!("package {name}\n{}\n", Vec::from_iter(rules).join("\n")));
        }
    }
    files
}

/// It is undefined itself, so the package gains no member.
fn rule_that_runs(rules: BTreeSet<String>) -> String {
    let runs: Vec<String> = rules.iter().map(|rule| format!("[true | {rule}]")).collect();
    format!("tfwarden_all := [{}][{}]", runs.join(",\n"), runs.len())
}

/// The full path of each rule that is no function.
fn rules_of(module: &Module) -> Vec<String> {
    let is_function = |rule: &Rule| match rule {
        Rule::Spec { head, .. } => matches!(head, RuleHead::Func { .. }),
        Rule::Default { args, .. } => !args.is_empty(),
    };
    let names = module.policy.iter().filter(|rule| !is_function(rule)).map(|rule| first_name(reference_of(rule)));
    names.map(|name| format!("data.{}.{}", module.package.refr.span().text(), name.text())).collect()
}
