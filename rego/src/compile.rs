//! Loads a folder into an engine, and finds the rules that conftest would query.

use std::num::{NonZeroU32, NonZeroUsize};

use regorus::{Engine, PolicyLengthConfig};
use shared::policy::{Definition, InnerPath, Place, PolicyError, PolicySettings};

use crate::blocks::{Block, blocks, suffix_of};
use crate::input::Sections;
use crate::together::{HOOKS, Hooks};
use crate::{Folder, builtins, calls, data, packages, rewrite};

pub(crate) struct Program {
    pub(crate) engine: Engine,
    pub(crate) entries: Vec<Entry>,
    pub(crate) exceptions: Vec<Block>,
    pub(crate) sections: Sections,
}

pub(crate) struct Entry {
    pub(crate) block: Block,
    /// What follows `deny_`, by which an exception names it.
    pub(crate) suffix: String,
    /// Whether it can run together with others.
    pub(crate) has_hooks: bool,
}

impl Entry {
    pub(crate) fn definition(&self) -> Definition {
        let Block { place, name, .. } = &self.block;
        Definition { place: place.clone(), name: name.clone(), only_warns: name.starts_with("warn") }
    }
}

pub(crate) fn compile(folder: &Folder, settings: &PolicySettings) -> Result<Program, PolicyError> {
    let mut as_written = new_engine();
    for (path, source) in folder.policies() {
        if !is_only_tests(path, source, folder) {
            add_policy(&mut as_written, path, source, folder)?;
        }
    }
    calls::check(as_written.get_modules())?;

    let mut engine = new_engine();
    let added = [builtins::ADDED.as_slice(), &rewrite::HELPERS, &HOOKS].concat();
    builtins::add_to(&mut engine, &added).map_err(|error| does_not_compile(&error, folder))?;
    let globals = rewrite::global_names(as_written.get_modules());
    let first_files = packages::first_files(as_written.get_modules());
    for (number, source) in first_files.iter().enumerate() {
        add_policy(&mut engine, &format!("(package {number})"), source, folder)?;
    }
    let hooks = Hooks::of(as_written.get_modules());
    for (module, calls) in as_written.get_modules().iter().zip(hooks.by_module) {
        let source = rewrite::source_of(module, &globals, calls);
        add_policy(&mut engine, module.package.span.source.file(), &source, folder)?;
    }
    let listed: Vec<&str> = settings.data.iter().flatten().map(InnerPath::as_str).collect();
    data::load(&mut engine, folder, &listed)?;
    let modules = engine.get_modules()[first_files.len()..].to_vec();
    // The first query analyses every rule. It has no input yet, so the reason for a failure can be shown.
    engine.eval_query("true".to_owned(), false).map_err(|error| does_not_compile(&error, folder))?;

    let sections = Sections::reached_by(as_written.get_modules());
    let mut program = Program { engine, entries: Vec::new(), exceptions: Vec::new(), sections };
    for block in blocks(&modules) {
        if !settings.namespaces.is_empty() && !settings.namespaces.contains(&block.namespace) {
            continue;
        }
        if let Some(suffix) = suffix_of(&block.name) {
            let has_hooks = hooks.blocks.contains(&block.id);
            program.entries.push(Entry { suffix: suffix.to_owned(), has_hooks, block });
        } else if block.name == "exception" {
            program.exceptions.push(block);
        }
    }
    for namespace in &settings.namespaces {
        if !program.entries.iter().any(|entry| entry.block.namespace == *namespace) {
            return Err(PolicyError::EmptyNamespace { namespace: namespace.clone() });
        }
    }
    if program.entries.is_empty() { Err(PolicyError::NoRules) } else { Ok(program) }
}

fn new_engine() -> Engine {
    let mut engine = Engine::new();
    // As in OPA, `startswith(null, "a")` is undefined and no error. Plans are full of nulls.
    engine.set_strict_builtin_errors(false);
    // The folder's size is capped already, and a long list on one line is ordinary.
    let (max_col, most) = (NonZeroU32::MAX, NonZeroUsize::MAX);
    engine.set_policy_length_config(PolicyLengthConfig { max_col, max_file_bytes: most, max_lines: most });
    engine
}

/// Each file is read as Rego v1, or else as v0.
fn add_policy(engine: &mut Engine, path: &str, source: &str, folder: &Folder) -> Result<(), PolicyError> {
    let mut failures = Vec::new();
    for is_v0 in [false, true] {
        engine.set_rego_v0(is_v0);
        match engine.add_policy(path.to_owned(), source.to_owned()) {
            Ok(_) => return Ok(()),
            Err(error) => failures.push(error),
        }
    }
    // The version that got further is the one that the author meant. At a tie it is v1.
    let furthest =
        failures.iter().rev().max_by_key(|error| position_in(error, folder).map(|(at, column)| (at.line, column)));
    let (place, reason) = (furthest.and_then(|error| place_in(error, folder)), furthest.map(reason_in));
    let start = Place { file: path.to_owned(), line: 1 };
    Err(PolicyError::DoesNotCompile { place: place.or(Some(start)), reason: reason.unwrap_or_default() })
}

/// Tests never run here, and often call builtins that only `conftest verify` has.
fn is_only_tests(path: &str, source: &str, folder: &Folder) -> bool {
    if !path.ends_with("_test.rego") {
        return false;
    }
    let mut alone = new_engine();
    let counts = |block: Block| suffix_of(&block.name).is_some() || block.name == "exception";
    add_policy(&mut alone, path, source, folder).is_ok() && !blocks(alone.get_modules()).into_iter().any(counts)
}

fn does_not_compile(error: &anyhow::Error, folder: &Folder) -> PolicyError {
    PolicyError::DoesNotCompile { place: place_in(error, folder), reason: reason_in(error) }
}

/// regorus's errors are text: a line `--> FILE:LINE:COLUMN`, an excerpt, and last the reason.
fn position_in(error: &anyhow::Error, folder: &Folder) -> Option<(Place, u32)> {
    let text = format!("{error:#}");
    let mut parts = text.lines().find_map(|line| line.strip_prefix("--> "))?.rsplitn(3, ':');
    let (column, line, file) = (parts.next()?.parse().ok()?, parts.next()?.parse().ok()?, parts.next()?);
    // An error can quote the plan, so only the name of a real file is believed.
    folder.policies().any(|(path, _)| path == file).then(|| (Place { file: file.to_owned(), line }, column))
}

pub(crate) fn place_in(error: &anyhow::Error, folder: &Folder) -> Option<Place> {
    position_in(error, folder).map(|(place, _)| place)
}

fn reason_in(error: &anyhow::Error) -> String {
    let text = format!("{error:#}");
    let last = text.lines().last().unwrap_or_default();
    last.trim_start_matches("error: ").trim_end_matches('.').to_owned()
}
