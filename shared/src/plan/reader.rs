//! Turns the file's records into resources, and collects its secrets on the way.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use serde_json::value::RawValue;

use super::configuration::Configuration;
use super::expressions::Expressions;
use super::file::{File, FileChange, PriorResource};
use super::pictures::{self, Bystander};
use super::{Change, OutputChange, Plan, PlanError, Verb};
use crate::address::{Address, Mode, Step, parse_module};
use crate::catalogue;
use crate::infrastructure::Id;
use crate::redact::{Presenter, RedactionSettings, Redactor, Secrets};
use crate::resource::{Marks, Node, Resource, Value};

fn parse(json: Option<&RawValue>) -> Result<Value, PlanError> {
    json.map_or(Ok(Value::Null), |json| Value::parse(json.get()).map_err(|_| PlanError::UnreadableValue))
}

/// Most masks mark nothing, and are made only of names, brackets and `false`.
fn parse_mask(json: Option<&RawValue>) -> Result<Value, PlanError> {
    parse(json.filter(|json| !matches!(json.get(), "{}" | "false")))
}

fn address_of(change: &FileChange<'_>) -> Result<Address, PlanError> {
    if let Some(address) = &change.address {
        // A deferred change stands for instances whose keys are not known yet.
        return address.0.parse().or_else(|_| address.0.replace("[*]", "").parse()).map_err(|_| PlanError::NoAddress);
    }
    let (Some(type_name), Some(name)) = (&change.type_name, &change.name) else { return Err(PlanError::NoAddress) };
    let module =
        parse_module(change.module_address.as_ref().map_or("", |path| &path.0)).map_err(|_| PlanError::NoAddress)?;
    let resource = Step { name: name.0.to_string(), key: change.index.clone() };
    let address =
        Address { module, mode: change.mode.unwrap_or(Mode::Managed), type_name: type_name.0.to_string(), resource };
    // Parsing it again checks the names.
    address.to_string().parse().map_err(|_| PlanError::NoAddress)
}

fn with_addresses<'f, 'a: 'f>(
    changes: impl IntoIterator<Item = &'f FileChange<'a>>,
) -> Result<Vec<(Address, &'f FileChange<'a>)>, PlanError> {
    let mut listed =
        changes.into_iter().map(|change| Ok((address_of(change)?, change))).collect::<Result<Vec<_>, _>>()?;
    listed.sort_by(|(a, one), (b, other)| (a, &one.deposed).cmp(&(b, &other.deposed)));
    Ok(listed)
}

struct Reader<'c, 'f, 'a> {
    configuration: &'c Configuration<'f, 'a>,
    expressions: Expressions<'c, 'f, 'a>,
    secrets: Secrets,
}

pub(super) fn read(file: &File<'_>, settings: &Arc<RedactionSettings>) -> Result<Plan, PlanError> {
    let configuration = Configuration::new(file.configuration.as_ref());
    let listed = with_addresses(file.resource_changes.iter().flatten())?;
    let prior: Vec<(Address, &PriorResource<'_>)> =
        file.prior_resources().into_iter().filter_map(|prior| Some((prior.address.0.parse().ok()?, prior))).collect();
    let changing: HashSet<&Address> = listed.iter().map(|(address, _)| address).collect();
    let remaining = listed.iter().filter(|(_, change)| change.change.after.is_some()).map(|(address, _)| address);
    let untouched = prior.iter().map(|(address, _)| address).filter(|address| !changing.contains(address));
    let expressions = Expressions::new(&configuration, remaining.chain(untouched));
    let mut reader = Reader { configuration: &configuration, expressions, secrets: Secrets::default() };

    let (mut changes, mut bystanders) = (Vec::new(), Vec::new());
    for (address, record) in &listed {
        let change = reader.change(Id(changes.len()), address, record)?;
        match address.mode {
            Mode::Managed => changes.push(change),
            Mode::Data => bystanders.extend(change.new.map(|resource| Bystander { resource, is_read_at_apply: true })),
            Mode::Ephemeral => {}
        }
    }
    let mut dependents: HashMap<String, Vec<Address>> = HashMap::new();
    for (address, record) in &prior {
        // A data source that was read while planning is only here, and so is what a targeted plan leaves out.
        if !changing.contains(address) {
            bystanders.push(Bystander { resource: reader.prior(address, record)?, is_read_at_apply: false });
        } else if record.sensitive_values.is_some_and(|mask| mask.get().contains("true")) {
            reader.prior(address, record)?;
        }
        for dependency in record.depends_on.iter().flatten() {
            dependents.entry(dependency.0.to_string()).or_default().push(address.clone());
        }
    }
    let mut drift = Vec::new();
    for (address, record) in with_addresses(file.resource_drift.iter().flatten())? {
        drift.push(reader.change(Id(drift.len()), &address, record)?);
    }
    drift.retain(|change| change.address.is_managed());
    let mut deferred =
        with_addresses(file.deferred_changes.iter().flatten().filter_map(|later| later.resource_change.as_ref()))?;
    deferred.retain(|(address, _)| address.is_managed());
    let outputs = reader.outputs(file)?;
    reader.variables(file)?;

    let redactor = Redactor::new(settings.clone(), reader.secrets);
    let moved =
        changes.iter().chain(&drift).flat_map(|change| [Some(&change.address), change.moved_from.as_ref()]).flatten();
    let others =
        listed.iter().chain(&deferred).map(|(address, _)| address).chain(prior.iter().map(|(address, _)| address));
    let hidden_keys = redactor.hidden_keys(moved.chain(others).flat_map(Address::string_keys));
    let presenter = Presenter { redactor: Arc::new(redactor), hidden_keys: Arc::new(hidden_keys) };
    let later = file.deferred_action_invocations.iter().flatten().filter_map(|later| later.action_invocation.as_ref());
    let invoked = file.action_invocations.iter().flatten().chain(later);
    let mut invocations: Vec<_> = invoked.map(|action| presenter.redactor.label(&action.address.0)).collect();
    invocations.sort();
    let pictures = pictures::draw(&changes, &bystanders, &configuration.accounts);
    Ok(Plan {
        changes,
        before: pictures.before,
        after: pictures.after,
        accounts: pictures.accounts,
        drift,
        deferred: deferred.iter().map(|(address, _)| presenter.address(address)).collect(),
        invocations,
        outputs,
        is_incomplete: file.complete == Some(false),
        presenter,
        dependents,
    })
}

impl Reader<'_, '_, '_> {
    fn resource(&mut self, address: &Address, values: Value, marks: Marks<'_>) -> Arc<Resource> {
        let resource = catalogue::kind_of(address).resource(address.clone(), values, marks);
        self.secrets.add_resource(&resource);
        Arc::new(resource.with_provider(self.configuration.provider(address)))
    }

    fn prior(&mut self, address: &Address, record: &PriorResource<'_>) -> Result<Arc<Resource>, PlanError> {
        let mask = parse_mask(record.sensitive_values)?;
        Ok(self.resource(address, parse(record.values)?, Marks::Masks { own: Node::NULL, other: mask.node() }))
    }

    fn change(&mut self, id: Id, address: &Address, record: &FileChange<'_>) -> Result<Change, PlanError> {
        let sides = &record.change;
        let actions: Vec<&str> = sides.actions.iter().flatten().map(|action| action.0.as_ref()).collect();
        let verb = Verb::of(&actions);
        let (old_mask, new_mask) = (parse_mask(sides.before_sensitive)?, parse_mask(sides.after_sensitive)?);
        let mut old = None;
        if sides.before.is_some() || (verb != Verb::Create && address.is_managed()) {
            let marks = Marks::Masks { own: old_mask.node(), other: new_mask.node() };
            old = Some(self.resource(address, parse(sides.before)?, marks));
        }
        let mut new = None;
        if verb == Verb::Keep && sides.before.map(RawValue::get) == sides.after.map(RawValue::get) {
            new.clone_from(&old);
        } else if sides.after.is_some() || matches!(verb, Verb::Create | Verb::Update | Verb::Replace) {
            let mut values = parse(sides.after)?;
            self.expressions.fill(address, &mut values, parse_mask(sides.after_unknown)?.node());
            new = Some(self.resource(address, values, Marks::Masks { own: new_mask.node(), other: old_mask.node() }));
        }
        let forcing = parse(sides.replace_paths)?;
        let mut forcing_attributes: Vec<String> =
            forcing.node().items().filter_map(|path| path.at(0).str()).map(str::to_owned).collect();
        forcing_attributes.sort();
        forcing_attributes.dedup();
        let dotted = |path: Node<'_>| path.items().filter_map(Node::str).collect::<Vec<_>>().join(".");
        let forcing_paths = forcing.node().items().map(dotted).collect();
        let moved_from = record.previous_address.as_ref().map(|previous| previous.0.parse());
        Ok(Change {
            changed_attributes: Default::default(),
            is_substantial: Default::default(),
            id,
            address: address.clone(),
            kind: catalogue::kind_of(address),
            moved_from: moved_from.transpose().map_err(|_| PlanError::NoAddress)?,
            deposed: record.deposed.clone().filter(|key| !key.is_empty()),
            verb,
            actions: actions.into_iter().map(Into::into).collect(),
            reason: record.action_reason,
            is_import: sides.importing.is_some(),
            forcing_attributes,
            forcing_paths,
            old,
            new,
        })
    }

    /// Collects the outputs' secrets, and gives those that the plan changes.
    fn outputs(&mut self, file: &File<'_>) -> Result<Vec<OutputChange>, PlanError> {
        let mut changed = Vec::new();
        for (name, output) in file.output_changes.iter().flatten() {
            let masks = [parse_mask(output.before_sensitive)?, parse_mask(output.after_sensitive)?];
            let [mut before, mut after] = [parse(output.before)?, parse(output.after)?];
            for (value, mask) in [&mut before, &mut after].into_iter().zip(&masks) {
                Marks::Masks { own: Node::NULL, other: mask.node() }.apply(value);
                self.secrets.add_sensitive(value.node());
            }
            let actions: Vec<&str> = output.actions.iter().flatten().map(|action| action.0.as_ref()).collect();
            let verb = Verb::of(&actions);
            if verb != Verb::Keep {
                changed.push(OutputChange { name: name.clone(), verb, before });
            }
        }
        Ok(changed)
    }

    fn variables(&mut self, file: &File<'_>) -> Result<(), PlanError> {
        let root = file.configuration.as_ref().and_then(|configuration| configuration.root_module.as_ref());
        let declared = root.and_then(|root| root.variables.as_ref()).into_iter().flatten();
        for (name, variable) in declared.filter(|(_, variable)| variable.sensitive == Some(true)) {
            let given = file.variables.as_ref().and_then(|variables| variables.get(name)?.value);
            for json in [given, variable.value] {
                let mut value = parse(json)?;
                Marks::Whole(true).apply(&mut value);
                self.secrets.add_sensitive(value.node());
            }
        }
        Ok(())
    }
}
