//! One provider's part of the catalogue, as the build script indexed it. Each part is parsed when it is first needed.

use std::collections::BTreeSet;
use std::sync::{LazyLock, OnceLock};

use foldhash::{HashMap, HashMapExt};
use include_dir::{Dir, include_dir};
use serde::Deserialize;
use serde::de::DeserializeOwned;

use super::Kind;
use super::format::{Entry, ProviderFacts};

/// The build script's lines, in a file named after each provider.
static BUILT: Dir<'static> = include_dir!("$OUT_DIR/catalogue");

pub(super) static PROVIDERS: LazyLock<HashMap<&str, Lazy<Provider>>> = LazyLock::new(|| {
    BUILT.files().filter_map(|file| Some((file.path().to_str()?, Lazy::new(file.contents())))).collect()
});

static NO_PROVIDER: LazyLock<Provider> = LazyLock::new(Provider::default);

/// A part of a built file, and what is made of it on first use.
pub(super) struct Lazy<T> {
    source: &'static [u8],
    made: OnceLock<Box<T>>,
}

impl<T> Lazy<T> {
    fn new(source: &'static [u8]) -> Self {
        Self { source, made: OnceLock::new() }
    }

    fn get(&self, make: impl FnOnce(&'static [u8]) -> T) -> &T {
        self.made.get_or_init(|| Box::new(make(self.source)))
    }
}

#[expect(clippy::expect_used, reason = "the files are built in, and a test parses all of each")]
fn parse<T: DeserializeOwned>(json: &[u8]) -> T {
    serde_json::from_slice(json).expect("a valid catalogue")
}

#[derive(Default)]
pub(super) struct Provider {
    pub(super) facts: ProviderFacts,
    entries: Vec<Lazy<Entry>>,
    /// The positions of the entries that may be about any type.
    general: Vec<usize>,
    /// Every type that the schema or an entry names. Its source is a [`Listing`].
    types: HashMap<&'static str, Lazy<Kind>>,
    /// Stands for the provider's other types, such as those newer than its schema here.
    other: OnceLock<Kind>,
}

#[derive(Deserialize)]
struct Header {
    facts: ProviderFacts,
    general: Vec<usize>,
    /// How many lines of each follow.
    entries: usize,
    types: usize,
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

impl Provider {
    pub(super) fn named(name: &str) -> &'static Self {
        PROVIDERS.get(name).map_or_else(|| &*NO_PROVIDER, |provider| provider.get(Self::read))
    }

    fn read(built: &'static [u8]) -> Self {
        let mut lines = str::from_utf8(built).unwrap_or_default().lines();
        let header: Header = parse(lines.next().unwrap_or_default().as_bytes());
        let entries = lines.by_ref().take(header.entries).map(|json| Lazy::new(json.as_bytes())).collect();
        let mut types = HashMap::with_capacity(header.types);
        for (name, listing) in lines.filter_map(|line| line.split_once('\t')) {
            types.insert(name, Lazy::new(listing.as_bytes()));
        }
        Self { facts: header.facts, entries, general: header.general, types, other: OnceLock::new() }
    }

    pub(super) fn kind(&'static self, type_name: &str) -> &'static Kind {
        match self.types.get_key_value(type_name) {
            Some((name, kind)) => kind.get(|_| Kind::gather(self, name)),
            None => self.other.get_or_init(|| Kind::gather(self, "")),
        }
    }

    pub(super) fn listing(&self, type_name: &str) -> Listing {
        self.types.get(type_name).map(|listed| parse(listed.source)).unwrap_or_default()
    }

    /// In the order of the files.
    pub(super) fn entries_about(&'static self, type_name: &str) -> Vec<&'static Entry> {
        let mut positions = BTreeSet::from_iter(self.listing(type_name).entries);
        positions.extend(&self.general);
        let candidates = positions.into_iter().map(|position| self.entries[position].get(parse));
        candidates.filter(|entry| entry.applies_to(type_name)).collect()
    }

    #[cfg(test)]
    pub(super) fn all_entries(&'static self) -> impl Iterator<Item = &'static Entry> {
        self.entries.iter().map(|entry| entry.get(parse))
    }

    #[cfg(test)]
    pub(super) fn type_names(&self) -> impl Iterator<Item = &'static str> {
        self.types.keys().copied()
    }
}
