//! Holds the catalogue against the providers' real schemas, in both directions.

use std::collections::{BTreeMap, BTreeSet};

use super::format::{Entry, Types};
use super::provider::PROVIDERS;
use super::{Provider, Role, Trigger, kind};
use crate::address::Mode;
use crate::pattern::glob_matches;

/// The schema's table stops at this depth.
const MAX_DEPTH: usize = 4;

/// Each type's attribute paths. Empty for a provider with no schema here.
type Schema = BTreeMap<String, BTreeSet<String>>;

fn providers() -> impl Iterator<Item = (&'static Provider, Schema)> {
    PROVIDERS.keys().map(|name| {
        let provider = Provider::named(name);
        let has_schema = provider.type_names().any(|name| provider.listing(name).is_in_schema);
        let table = if has_schema { crate::testing::fixture(&format!("schema/{name}.txt")) } else { String::new() };
        let rows = table.lines().skip(1).map(|line| line.split(' ').map(str::to_owned));
        (provider, rows.map(|mut words| (words.next().unwrap(), words.collect())).collect())
    })
}

/// A path may go on inside a map or a JSON string, which the schema does not describe.
fn has_path(paths: &BTreeSet<String>, path: &str) -> bool {
    let is_leaf = |start: &str| {
        let below = format!("{start}.");
        paths.contains(start) && paths.range(below.clone()..).next().is_none_or(|next| !next.starts_with(&below))
    };
    let path = path.split('.').take(MAX_DEPTH).collect::<Vec<_>>().join(".");
    matches!(path.as_str(), "*" | "." | "")
        || paths.contains(&path)
        || path.match_indices('.').any(|(end, _)| is_leaf(&path[..end]))
}

/// The types that an entry names, with the paths that it reads of them.
fn reads(entry: &Entry) -> Vec<(&Types, Vec<String>)> {
    let listed = |paths: &mut dyn Iterator<Item = &String>| paths.cloned().collect::<Vec<_>>();
    let mut others = Vec::new();
    let own = match entry {
        Entry::Harmless(_) => Vec::new(),
        Entry::Traits(entry) => {
            let lists =
                [&entry.names, &entry.addresses, &entry.borrowed, &entry.copies, &entry.closed, &entry.sensitive];
            listed(&mut lists.into_iter().flat_map(|list| list.iter()))
        }
        Entry::Holds(entry) => listed(&mut entry.when.paths().chain(entry.unless.paths())),
        Entry::Serves(entry) => {
            let conditions = entry.when.paths().chain(entry.unless.paths()).chain(entry.used_if.paths());
            listed(&mut conditions.chain(entry.successor.iter()).chain(entry.shared_with.iter()))
        }
        Entry::Settings(entry) => {
            others.extend([(&entry.used_by, Vec::new()), (&entry.last_of, Vec::new())]);
            let conditions = entry.when.paths().chain(entry.unless.paths());
            listed(&mut conditions.chain(entry.path.iter()).chain(entry.parent.iter()))
        }
        Entry::Links(entry) => {
            others.push((&entry.to, listed(&mut entry.at.iter().chain(entry.within.iter().map(|(_, other)| other)))));
            listed(&mut entry.path.iter().chain(entry.when.paths()).chain(entry.within.iter().map(|(own, _)| own)))
        }
        Entry::Expiry(entry) => {
            let paths = [&entry.age, &entry.prefix, &entry.filters].into_iter().flat_map(|list| list.iter());
            let paths = paths.chain(entry.when.paths()).chain(entry.unless.paths());
            paths.map(|path| format!("{}.{path}", entry.at)).chain(entry.parent.iter().cloned()).collect()
        }
        Entry::Parts(entry) => {
            let inner = entry.fields.values().flat_map(|paths| paths.iter());
            let inner = inner.chain(entry.when.paths()).chain(entry.unless.paths());
            let inner = inner.map(|path| entry.at.as_ref().map_or(path.clone(), |at| format!("{at}.{path}")));
            inner.chain(entry.outer.values().flat_map(|paths| paths.iter()).cloned()).collect()
        }
        Entry::Needs(entry) => {
            listed(&mut entry.on.iter().filter(|on| !on.starts_with("arn:")).chain(&entry.by).chain(entry.when.paths()))
        }
    };
    others.push((entry.types(), own));
    others
}

#[test]
fn the_index_gives_each_type_the_entries_that_apply_to_it() {
    for provider in PROVIDERS.keys().map(|name| Provider::named(name)) {
        let all: Vec<_> = provider.all_entries().collect();
        for name in provider.type_names().chain([""]) {
            let applying = all.iter().copied().filter(|entry| entry.applies_to(name)).map(std::ptr::from_ref);
            assert!(applying.eq(provider.entries_about(name).into_iter().map(std::ptr::from_ref)), "{name}");
        }
    }
}

#[test]
fn every_type_and_path_is_in_its_providers_schema() {
    let mut faults = BTreeSet::new();
    for (provider, schema) in providers().filter(|(_, schema)| !schema.is_empty()) {
        let matching = |glob: &String| -> Vec<&BTreeSet<String>> {
            let start = glob.split('*').next().unwrap_or_default().to_owned();
            let candidates = schema.range(start.clone()..).take_while(|(name, _)| name.starts_with(&start));
            candidates.filter(|(name, _)| glob_matches(glob, name)).map(|(_, paths)| paths).collect()
        };
        for (types, paths) in provider.all_entries().flat_map(reads) {
            let checked: Vec<&String> =
                types.0.iter().filter(|name| !provider.facts.other_versions.contains(name)).collect();
            for glob in checked.iter().filter(|glob| matching(glob).is_empty()) {
                faults.insert(format!("no type is {glob}"));
            }
            if checked.len() < types.0.len() {
                continue;
            }
            let named: Vec<_> =
                if types.is_empty() { schema.values().collect() } else { types.0.iter().flat_map(matching).collect() };
            for path in paths.iter().filter(|path| !named.iter().any(|known| has_path(known, path))) {
                faults.insert(format!("none of {:?} has {path}", types.0));
            }
        }
    }
    assert!(faults.is_empty(), "{faults:#?}");
}

#[test]
fn a_setting_names_only_types_that_have_it() {
    let mut faults = Vec::new();
    for (provider, schema) in providers() {
        for entry in provider.all_entries() {
            let Entry::Settings(entry) = entry else { continue };
            if entry.path.is_empty() != matches!(entry.change, Trigger::Created | Trigger::Second | Trigger::Deleted) {
                faults.push(format!("{:?} needs a path, or must have none", entry.types.0));
            }
            for name in entry.types.0.iter().filter(|name| !provider.facts.other_versions.contains(name)) {
                let lacks_all = |known| !entry.path.is_empty() && !entry.path.iter().any(|path| has_path(known, path));
                if schema.get(name).is_some_and(lacks_all) {
                    faults.push(format!("{name} has none of {:?}", &*entry.path));
                }
            }
        }
    }
    assert!(faults.is_empty(), "{faults:#?}");
}

/// The resource types of every schema, with their top-level attributes.
fn resource_types() -> Vec<(String, Vec<String>)> {
    let types = providers().flat_map(|(_, schema)| schema).filter(|(name, _)| !name.starts_with("data."));
    types.map(|(name, paths)| (name, paths.into_iter().filter(|path| !path.contains('.')).collect())).collect()
}

#[test]
fn each_type_that_looks_as_if_it_holds_data_or_has_a_protection_switch_is_classified() {
    const ATTRIBUTES: [&str; 8] = [
        "force_destroy",
        "force_delete",
        "*deletion_protection*",
        "*delete_protection*",
        "*termination_protection*",
        "*final_snapshot*",
        "*final_backup*",
        "*backup_retention*",
    ];
    const ENDINGS: [&str; 14] = [
        "database",
        "bucket",
        "table",
        "volume",
        "disk",
        "queue",
        "vault",
        "repository",
        "file_system",
        "cluster",
        "snapshot",
        "dataset",
        "store",
        "secret",
    ];
    let looks_stateful = |name: &str, attributes: &[String]| {
        ENDINGS.iter().any(|ending| name.ends_with(&format!("_{ending}")))
            || attributes.iter().any(|attribute| ATTRIBUTES.iter().any(|glob| glob_matches(glob, attribute)))
    };
    let mut silent = resource_types();
    assert!(silent.len() > 3000);
    silent.retain(|(name, attributes)| looks_stateful(name, attributes) && !kind(Mode::Managed, name).is_classified);
    assert!(silent.is_empty(), "{:#?}", silent.iter().map(|(name, _)| name).collect::<Vec<_>>());
}

#[test]
fn each_aws_type_that_looks_as_if_it_has_a_policy_has_it_read_or_is_called_harmless() {
    const POLICIES: [&str; 6] =
        ["policy", "policy_document", "access_policy", "access_policies", "resource_policy", "inline_policy"];
    const READ: [Role; 5] =
        [Role::ResourcePolicy, Role::InlinePolicy, Role::ManagedPolicy, Role::OrganizationPolicy, Role::Permission];
    let is_settled = |name: &str| {
        let kind = kind(Mode::Managed, name);
        let calls_harmless = |entry: &Entry| matches!(entry, Entry::Harmless(entry) if entry.types.0.iter().any(|listed| listed == name));
        READ.iter().any(|role| kind.plays(*role))
            || !kind.expiry.is_empty()
            || Provider::named("aws").all_entries().any(calls_harmless)
    };
    let has_policy = |attributes: &[String]| attributes.iter().any(|attribute| POLICIES.contains(&attribute.as_str()));
    let mut silent = resource_types();
    silent.retain(|(name, attributes)| name.starts_with("aws_") && has_policy(attributes) && !is_settled(name));
    assert!(silent.is_empty(), "{:#?}", silent.iter().map(|(name, _)| name).collect::<Vec<_>>());
}
