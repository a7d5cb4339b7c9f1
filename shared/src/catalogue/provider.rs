//! One provider's part of the catalogue, as the build script indexed it. Each part is parsed when it is first needed.

use std::collections::BTreeSet;
use std::sync::{LazyLock, OnceLock};

use foldhash::HashMap;
use include_dir::{Dir, include_dir};
use serde::Deserialize;
use serde_json::value::RawValue;

use super::Kind;
use super::format::{Entry, ProviderFacts};

/// The build script's JSON, in a file named after each provider.
static BUILT: Dir<'static> = include_dir!("$OUT_DIR/catalogue");

pub(super) static PROVIDERS: LazyLock<HashMap<&str, Lazy<'static, Provider<'static>>>> = LazyLock::new(|| {
    let lazy = |file: &'static include_dir::File<'static>| Lazy { json: file.contents(), parsed: OnceLock::new() };
    BUILT.files().filter_map(|file| Some((file.path().to_str()?, lazy(file)))).collect()
});

static NO_PROVIDER: LazyLock<Provider<'static>> = LazyLock::new(Provider::default);

/// JSON, and what is made of it on first use.
#[derive(Deserialize)]
#[serde(from = "&'a RawValue", bound(deserialize = "'de: 'a"))]
pub(super) struct Lazy<'a, T> {
    json: &'a [u8],
    parsed: OnceLock<Box<T>>,
}

impl<'a, T> From<&'a RawValue> for Lazy<'a, T> {
    fn from(json: &'a RawValue) -> Self {
        Self { json: json.get().as_bytes(), parsed: OnceLock::new() }
    }
}

impl<'a, T: Deserialize<'a>> Lazy<'a, T> {
    fn get(&self) -> &T {
        self.parsed.get_or_init(|| parse(self.json))
    }
}

#[expect(clippy::expect_used, reason = "the files are built in, and a test parses all of each")]
fn parse<'a, T: Deserialize<'a>>(json: &'a [u8]) -> T {
    serde_json::from_str(str::from_utf8(json).expect("a catalogue in UTF-8")).expect("a valid catalogue")
}

#[derive(Default, Deserialize)]
#[serde(bound(deserialize = "'de: 'a"))]
pub(super) struct Provider<'a> {
    pub(super) facts: ProviderFacts,
    entries: Vec<Lazy<'a, Entry>>,
    /// The positions of the entries that may be about any type.
    general: Vec<usize>,
    /// Every type that the schema or an entry names. Its JSON is a [`Listing`].
    types: HashMap<&'a str, Lazy<'a, Kind>>,
    /// Stands for the provider's other types, such as those newer than its schema here.
    #[serde(skip)]
    other: OnceLock<Kind>,
}

/// What the index says of one type.
#[derive(Default, Deserialize)]
pub(super) struct Listing {
    pub(super) is_in_schema: bool,
    /// The paths that the schema calls sensitive.
    pub(super) sensitive: Vec<String>,
    /// The positions of the entries that name it.
    entries: Vec<usize>,
}

impl Provider<'static> {
    pub(super) fn named(name: &str) -> &'static Self {
        PROVIDERS.get(name).map_or_else(|| &*NO_PROVIDER, Lazy::get)
    }

    pub(super) fn kind(&'static self, type_name: &str) -> &'static Kind {
        match self.types.get_key_value(type_name) {
            Some((name, kind)) => kind.parsed.get_or_init(|| Box::new(Kind::gather(self, name))),
            None => self.other.get_or_init(|| Kind::gather(self, "")),
        }
    }

    pub(super) fn listing(&self, type_name: &str) -> Listing {
        self.types.get(type_name).map(|listed| parse(listed.json)).unwrap_or_default()
    }

    /// In the order of the files.
    pub(super) fn entries_about(&'static self, type_name: &str) -> Vec<&'static Entry> {
        let mut positions = BTreeSet::from_iter(self.listing(type_name).entries);
        positions.extend(&self.general);
        let candidates = positions.into_iter().map(|position| self.entries[position].get());
        candidates.filter(|entry| entry.applies_to(type_name)).collect()
    }

    #[cfg(test)]
    pub(super) fn all_entries(&'static self) -> impl Iterator<Item = &'static Entry> {
        self.entries.iter().map(Lazy::get)
    }

    #[cfg(test)]
    pub(super) fn type_names(&self) -> impl Iterator<Item = &'static str> {
        self.types.keys().copied()
    }
}
