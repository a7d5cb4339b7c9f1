//! Collects what the first two layers hide anywhere in a plan, for the copy layer.

use serde_json::value::RawValue;

use super::PlanError;
use super::change::parse;
use super::file::File;
use crate::address::{Address, Mode};
use crate::redact::{Concealed, Kind, Secrets};

pub(super) fn collect(file: &File<'_>) -> Result<Secrets, PlanError> {
    let mut secrets = Secrets::default();
    let mut add = |kind: Kind<'_>, value: Option<&RawValue>, mask: Option<&RawValue>| -> Result<(), PlanError> {
        if mask.is_some_and(|mask| mask.get().contains("true")) || kind.sensitive_paths().next().is_some() {
            // An unknown value is marked but missing, so a mask that does not fit is no sign of trouble here.
            secrets.extend(
                Concealed::new(parse(value)?)
                    .marked_by_other_side(parse(mask)?.node())
                    .with_schema(kind)
                    .into_secrets(),
            );
        }
        Ok(())
    };
    for entry in file.resource_changes.iter().chain(&file.resource_drift).flatten() {
        let Ok(address) = entry.address.0.parse::<Address>() else { continue };
        let kind = Kind::new(address.mode, &address.type_name);
        add(kind, entry.change.before, entry.change.before_sensitive)?;
        add(kind, entry.change.after, entry.change.after_sensitive)?;
    }
    // A data source that was read while planning is only here.
    for resource in file.prior_resources() {
        add(
            Kind::new(resource.mode.unwrap_or(Mode::Managed), &resource.type_name.0),
            resource.values,
            resource.sensitive_values,
        )?;
    }
    for output in file.output_changes.iter().flat_map(|outputs| outputs.values()) {
        add(Kind::new(Mode::Managed, "output"), output.before, output.before_sensitive)?;
        add(Kind::new(Mode::Managed, "output"), output.after, output.after_sensitive)?;
    }
    let declared =
        file.configuration.as_ref().and_then(|configuration| configuration.root_module.as_ref()?.variables.as_ref());
    for (name, variable) in declared.into_iter().flatten().filter(|(_, variable)| variable.sensitive == Some(true)) {
        let given = file.variables.as_ref().and_then(|variables| variables.get(name)?.value);
        for value in [given, variable.value] {
            secrets.extend(Concealed::marked(parse(value)?).into_secrets());
        }
    }
    Ok(secrets)
}
