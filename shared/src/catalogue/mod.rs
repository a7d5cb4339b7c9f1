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
#[cfg(test)]
mod tests;

use std::sync::{LazyLock, OnceLock};

use foldhash::HashMap;
use include_dir::{Dir, include_dir};

pub(crate) use self::conditions::{Conditions, is_on};
use self::format::{File, ProviderFacts};
pub(crate) use self::format::{Types, Words};
pub(crate) use self::harm::{Effect, Expiry, Holds, OnCreate, Serves, Setting, Trigger};
pub(crate) use self::kind::Kind;
pub(crate) use self::links::{Agreement, Link};
pub(crate) use self::naming::{Name, fill};
pub(crate) use self::parts::{Field, Need, PartSpec, Role};
use crate::address::{Address, Mode};

/// The build script's JSON, in a file named after each provider.
static BUILT: Dir<'static> = include_dir!("$OUT_DIR/catalogue");

/// Each provider is parsed when one of its types is first met, so a run pays only for those that it sees.
static PROVIDERS: LazyLock<HashMap<&str, LazyProvider>> = LazyLock::new(|| {
    let lazy = |json| LazyProvider { json, parsed: OnceLock::new() };
    BUILT.files().filter_map(|file| Some((file.path().to_str()?, lazy(file.contents())))).collect()
});

static NO_PROVIDER: LazyLock<Provider> = LazyLock::new(|| Provider::new(Vec::new()));

struct LazyProvider {
    json: &'static [u8],
    parsed: OnceLock<Provider>,
}

struct Provider {
    facts: ProviderFacts,
    files: Vec<File>,
    /// Every type that the schema or an entry names.
    kinds: HashMap<String, OnceLock<Kind>>,
    /// Stands for the provider's other types, such as those newer than its schema here.
    other: OnceLock<Kind>,
}

impl Provider {
    fn new(mut files: Vec<File>) -> Self {
        let facts = files.iter_mut().find_map(|file| file.provider.take()).unwrap_or_default();
        let mut kinds = HashMap::default();
        for name in files.iter().flat_map(File::type_names).filter(|name| !name.contains('*')) {
            kinds.entry(name.clone()).or_default();
        }
        Self { facts, files, kinds, other: OnceLock::new() }
    }

    #[expect(clippy::expect_used, reason = "the files are built in, and a test parses each one")]
    fn named(name: &str) -> &'static Self {
        let Some(LazyProvider { json, parsed }) = PROVIDERS.get(name) else { return &NO_PROVIDER };
        parsed.get_or_init(|| Self::new(serde_json::from_slice(json).expect("a valid catalogue")))
    }
}

/// What is known about the type of the resource at this address.
pub(crate) fn kind_of(address: &Address) -> &'static Kind {
    kind(address.mode, &address.type_name)
}

pub(crate) fn kind(mode: Mode, type_name: &str) -> &'static Kind {
    let provider = Provider::named(type_name.split('_').next().unwrap_or_default());
    let entry = match mode {
        Mode::Data => provider.kinds.get_key_value(&format!("data.{type_name}")),
        Mode::Managed | Mode::Ephemeral => provider.kinds.get_key_value(type_name),
    };
    match entry {
        Some((name, kind)) => kind.get_or_init(|| Kind::gather(provider, name)),
        None => provider.other.get_or_init(|| Kind::gather(provider, "")),
    }
}
