//! What is known about each provider's types. The knowledge is the TOML under `shared/catalogue/`, one folder to a
//! provider; `docs/catalogue.md` describes its format. This module knows no plan and no state.

mod conditions;
mod format;
mod harm;
pub(crate) mod iam;
mod kind;
mod links;
mod naming;
mod parts;
mod provider;
#[cfg(test)]
mod tests;

pub(crate) use self::conditions::{Conditions, is_on};
pub(crate) use self::format::{Types, Words};
pub(crate) use self::harm::{Effect, Expiry, Holds, OnCreate, Serves, Setting, Trigger};
pub(crate) use self::kind::Kind;
pub(crate) use self::links::{Agreement, Link};
pub(crate) use self::naming::{Name, fill};
pub(crate) use self::parts::{Field, Need, PartSpec, Role};
use self::provider::Provider;
use crate::address::{Address, Mode};

/// What is known about the type of the resource at this address.
pub(crate) fn kind_of(address: &Address) -> &'static Kind {
    kind(address.mode, &address.type_name)
}

pub(crate) fn kind(mode: Mode, type_name: &str) -> &'static Kind {
    let provider = Provider::named(type_name.split('_').next().unwrap_or_default());
    match mode {
        Mode::Data => provider.kind(&format!("data.{type_name}")),
        Mode::Managed | Mode::Ephemeral => provider.kind(type_name),
    }
}
