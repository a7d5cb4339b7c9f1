//! Runs each rule on each plan, and reads what it gives as conftest does.

use std::collections::{BTreeSet, HashSet};

use regorus::unstable::{Expr, Rule, RuleHead};
use regorus::{Engine, Value};
use shared::policy::{Evaluation, Outcome, Place, Policies, PolicyError, PolicySettings, Said};

use crate::blocks::Block;
use crate::compile::{Entry, Program, compile, place_in};
use crate::{Folder, together};

/// The review redacts every message whole, outside the worker's limits.
const MAX_MESSAGES_MIB: usize = 16;

/// Policies that run in the caller's process with no limits, for tests and the fuzzer.
#[derive(Debug)]
pub struct Unconfined(pub Folder);

impl Policies for Unconfined {
    fn run(&self, plans: &str, settings: &PolicySettings) -> Result<Evaluation, PolicyError> {
        evaluate(&mut compile(&self.0, settings)?, &self.0, plans, |_| {})
    }
}

/// `on_reach` is told of each rule before it runs.
pub(crate) fn evaluate(
    program: &mut Program,
    folder: &Folder,
    plans: &str,
    on_reach: fn(&Place),
) -> Result<Evaluation, PolicyError> {
    let Program { engine, entries, exceptions, sections } = program;
    let mut run = Run { engine, folder, on_reach, bytes_said: 0 };
    let mut evaluation = Evaluation { definitions: entries.iter().map(Entry::definition).collect(), plans: Vec::new() };
    let mut plans = serde_json::Deserializer::from_str(plans);
    while plans.end().is_err() {
        run.engine.set_input(sections.read(&mut plans).map_err(|_| PolicyError::UnreadablePlan)?);
        evaluation.plans.push(run.plan(entries, exceptions)?);
    }
    Ok(evaluation)
}

struct Run<'a> {
    engine: &'a mut Engine,
    folder: &'a Folder,
    on_reach: fn(&Place),
    bytes_said: usize,
}

impl Run<'_> {
    fn plan(&mut self, entries: &[Entry], exceptions: &[Block]) -> Result<Vec<Outcome>, PolicyError> {
        let mut excepted = BTreeSet::new();
        for block in exceptions {
            let lists = self.value_of(block)?;
            for suffix in members(&lists).into_iter().flat_map(members) {
                excepted.insert((&block.namespace, suffix.clone()));
            }
        }
        let is_excepted = |entry: &Entry| excepted.contains(&(&entry.block.namespace, entry.suffix.as_str().into()));
        let hooked = entries.iter().filter(|entry| entry.has_hooks && !is_excepted(entry));
        let mut heard = together::run(self.engine, &Vec::from_iter(hooked.map(|entry| &entry.block)), self.on_reach);

        let (mut outcomes, mut seen) = (Vec::new(), HashSet::new());
        for (definition, entry @ Entry { block, suffix, .. }) in entries.iter().enumerate() {
            if is_excepted(entry) {
                outcomes.push(Outcome { definition, said: Said::Excepted });
                continue;
            }
            let value = match heard.remove(&block.id) {
                Some(value) => value,
                None => self.value_of(block)?,
            };
            for said in read(&value, block, suffix.is_empty())? {
                if let Said::Result { message, address } = &said {
                    self.count(message.len() + address.as_ref().map_or(0, String::len), block)?;
                    // A rule is a set, so two of its blocks that say the same give one result.
                    if !seen.insert((&block.place.file, &block.name, message.clone(), address.clone())) {
                        continue;
                    }
                }
                outcomes.push(Outcome { definition, said });
            }
        }
        Ok(outcomes)
    }

    /// Runs one block alone, so that a result, an error or a limit is put down to the right file and line.
    fn value_of(&mut self, block: &Block) -> Result<Value, PolicyError> {
        (self.on_reach)(&block.place);
        let data = self.engine.eval_rule_in_module(&block.module, &block.rule, false).map_err(|error| {
            PolicyError::Failed { place: place_in(&error, self.folder).unwrap_or_else(|| block.place.clone()) }
        })?;
        Ok(package_in(&data, &block.module.package.refr)[block.name.as_str()].clone())
    }

    fn count(&mut self, bytes: usize, block: &Block) -> Result<(), PolicyError> {
        self.bytes_said += bytes;
        if self.bytes_said > MAX_MESSAGES_MIB << 20 {
            return Err(PolicyError::SaysTooMuch { place: block.place.clone(), mib: MAX_MESSAGES_MIB });
        }
        Ok(())
    }
}

fn package_in<'a>(data: &'a Value, package: &Expr) -> &'a Value {
    match package {
        Expr::RefDot { refr, field: (_, name), .. } => &package_in(data, refr)[name],
        Expr::RefBrack { refr, index, .. } => package_in(package_in(data, refr), index),
        Expr::Var { value, .. } | Expr::String { value, .. } | Expr::RawString { value, .. } => &data[value],
        _ => &Value::Undefined,
    }
}

fn members(collection: &Value) -> Vec<&Value> {
    match collection {
        Value::Set(members) => members.iter().collect(),
        Value::Array(items) => items.iter().collect(),
        _ => Vec::new(),
    }
}

/// conftest passes over whatever is not a set or an array. Here a rule that plainly meant to speak is heard.
fn read(value: &Value, block: &Block, has_bare_name: bool) -> Result<Vec<Said>, PolicyError> {
    let is_constant =
        matches!(&*block.rule, Rule::Spec { head: RuleHead::Compr { .. }, bodies, .. } if bodies.is_empty());
    let results = match value {
        Value::Set(_) | Value::Array(_) => members(value),
        Value::Undefined | Value::Null | Value::Bool(false) => Vec::new(),
        // A setting such as `warn_after_days := 30`.
        _ if is_constant && !has_bare_name => Vec::new(),
        // Rego v1 makes this of `deny[msg] if`, which is how v0's `deny[msg]` is often upgraded.
        Value::Object(keys) if keys.iter().all(|(_, holds)| *holds == Value::Bool(true)) => {
            keys.iter().map(|(key, _)| key).collect()
        }
        // It may be a helper, such as `deny_is_on`, so it does not block.
        _ if !has_bare_name => return Ok(vec![Said::NoMessages]),
        Value::Bool(true) => {
            return Ok(vec![Said::Result { message: format!("{} is true", block.name), address: None }]);
        }
        single => vec![single],
    };
    let bad_result = || PolicyError::BadResult { place: block.place.clone() };
    results.into_iter().map(|result| said(result).ok_or_else(bad_result)).collect()
}

fn said(result: &Value) -> Option<Said> {
    let text = |value: &Value| value.as_string().ok().map(ToString::to_string);
    let message = text(result).or_else(|| text(&result["msg"]))?;
    let address = [&result["address"], &result["details"]["address"]].into_iter().find_map(text);
    Some(Said::Result { message, address: address.filter(|address| !address.trim().is_empty()) })
}
