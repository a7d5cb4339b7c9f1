//! What has been learnt from versions, within a byte budget. A version never changes, so no entry goes stale.

use std::collections::{BTreeMap, HashMap};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use shared::state::{Diff, Lineage, State, StateError, WordIndex};

use crate::source::Location;
use crate::store::Version;

/// One version of one state. The ETag is part of it because unversioned objects all share one id.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(crate) struct Tag(Location, String, String);

impl Tag {
    pub(crate) fn new(location: &Location, version: &Version) -> Self {
        Self(location.clone(), version.id.clone(), version.etag.clone())
    }

    pub(crate) fn location(&self) -> &Location {
        &self.0
    }
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub(crate) enum Key {
    State(Tag),
    Words(Tag),
    Header(Tag),
    /// From one version, or from nothing, to another.
    Diff(Option<Tag>, Tag),
}

#[derive(Clone)]
pub(crate) enum Learnt {
    State(Result<Arc<State>, StateError>),
    Words(Arc<WordIndex>),
    Header(u64, Lineage),
    Diff(Arc<Diff>),
}

impl Learnt {
    fn size(&self) -> usize {
        const KEY_AND_ENTRY: usize = 1024;
        KEY_AND_ENTRY
            + match self {
                Self::State(state) => state.as_ref().map_or(0, |state| state.size()),
                Self::Words(index) => index.size(),
                Self::Header(..) => 0,
                Self::Diff(diff) => diff.size(),
            }
    }
}

/// Buffers go first, oldest first, and only then the small things that were learnt from them.
type Rank = (bool, u64);

#[derive(Default)]
struct Entries {
    values: HashMap<Key, (Learnt, Rank)>,
    order: BTreeMap<Rank, Key>,
    bytes: usize,
    clock: u64,
}

impl Entries {
    fn remove(&mut self, key: &Key) -> Option<Learnt> {
        let (value, rank) = self.values.remove(key)?;
        self.order.remove(&rank);
        self.bytes -= value.size();
        Some(value)
    }

    fn insert(&mut self, key: Key, value: Learnt) {
        self.remove(&key);
        self.clock += 1;
        let rank = (!matches!(key, Key::State(_)), self.clock);
        self.bytes += value.size();
        self.order.insert(rank, key.clone());
        self.values.insert(key, (value, rank));
    }
}

pub(crate) struct Cache {
    budget: usize,
    entries: Mutex<Entries>,
}

/// No code that can panic runs under this crate's locks, so a poisoned one still holds whole data.
pub(crate) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Cache {
    pub(crate) fn new(budget: usize) -> Self {
        Self { budget, entries: Mutex::default() }
    }

    pub(crate) fn get(&self, key: &Key) -> Option<Learnt> {
        let mut entries = lock(&self.entries);
        let value = entries.remove(key)?;
        entries.insert(key.clone(), value.clone());
        Some(value)
    }

    /// Returns the states that had to go to make room.
    pub(crate) fn put(&self, key: Key, value: Learnt) -> Vec<(Tag, Arc<State>)> {
        let mut entries = lock(&self.entries);
        entries.insert(key, value);
        let mut evicted = Vec::new();
        while entries.bytes > self.budget
            && let Some(key) = entries.order.values().next().cloned()
        {
            if let (Some(Learnt::State(Ok(state))), Key::State(tag)) = (entries.remove(&key), key) {
                evicted.push((tag, state));
            }
        }
        evicted
    }
}
