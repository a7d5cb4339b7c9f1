//! One stack's versions, newest first, listed and read only as far as a question needs.

use std::sync::Arc;
use std::time::Duration;

use shared::state::{Diff, Lineage, State, StateError};
use shared::{Text, text};

use crate::cache::{Key, Learnt, Tag};
use crate::estate::{Estate, offload};
use crate::source::Location;
use crate::store::Version;

/// The most versions that are listed for one stack.
const MOST_LISTED: usize = 20_000;
/// The most writes of one stack that one call compares.
pub(crate) const MOST_COMPARED: usize = 100;

pub(crate) struct History {
    estate: Arc<Estate>,
    location: Location,
    versions: Vec<Version>,
    next_page: Option<String>,
}

#[derive(Clone)]
pub(crate) struct Header {
    pub(crate) serial: u64,
    /// `None` for a delete marker or an empty file.
    pub(crate) lineage: Option<Lineage>,
}

impl History {
    /// Always asks the store, so that nothing cached is served once access has been revoked.
    pub(crate) async fn open(estate: &Arc<Estate>, location: &Location) -> Result<Self, Text> {
        let missing = match estate.current_within(location, Duration::ZERO).await {
            Err(unreadable) if unreadable.is_missing || unreadable.reason == StateError::Empty.into() => {
                Some(unreadable.reason)
            }
            other => other.map(|_| None).map_err(|unreadable| unreadable.reason)?,
        };
        let page = estate.store.versions(location, None).await.map_err(|unreadable| unreadable.reason)?;
        if page.versions.is_empty() {
            return Err(missing.unwrap_or(text!("unavailable: the store lists no version of this state; try again")));
        }
        Ok(Self { estate: estate.clone(), location: location.clone(), versions: page.versions, next_page: page.next })
    }

    /// Lists on until a version passes the test, and gives its position.
    pub(crate) async fn position(
        &mut self,
        is_wanted: impl Fn(usize, &Version) -> bool,
    ) -> Result<Option<usize>, Text> {
        loop {
            let found = (0..self.versions.len()).find(|position| is_wanted(*position, self.version(*position)));
            let Some(after) =
                self.next_page.as_deref().filter(|_| found.is_none() && self.versions.len() < MOST_LISTED)
            else {
                return Ok(found);
            };
            let page = self
                .estate
                .store
                .versions(&self.location, Some(after))
                .await
                .map_err(|unreadable| unreadable.reason)?;
            self.versions.extend(page.versions);
            self.next_page = page.next;
        }
    }

    /// The position of the oldest version listed so far.
    pub(crate) fn oldest(&self) -> usize {
        self.versions.len() - 1
    }

    /// Whether the oldest listed version is the stack's first write, and not merely the oldest that is kept.
    pub(crate) async fn starts_at_birth(&self) -> bool {
        self.next_page.is_none() && self.header(self.oldest()).await.is_ok_and(|header| header.serial <= 1)
    }

    pub(crate) fn version(&self, position: usize) -> &Version {
        &self.versions[position]
    }

    fn tag(&self, position: usize) -> Tag {
        Tag::new(&self.location, self.version(position))
    }

    /// `None` for a delete marker or an empty file.
    pub(crate) async fn state(&self, position: usize) -> Result<Option<Arc<State>>, Text> {
        if self.version(position).is_delete_marker {
            return Ok(None);
        }
        match self.estate.version(&self.location, self.version(position)).await {
            Err(unreadable) if unreadable.reason == StateError::Empty.into() => Ok(None),
            result => result.map(Some).map_err(|unreadable| unreadable.reason),
        }
    }

    pub(crate) async fn header(&self, position: usize) -> Result<Header, Text> {
        let key = Key::Header(self.tag(position));
        if let Some(Learnt::Header(serial, lineage)) = self.estate.cache.get(&key) {
            return Ok(Header { serial, lineage: Some(lineage) });
        }
        let Some(state) = self.state(position).await? else { return Ok(Header { serial: 0, lineage: None }) };
        self.estate.cache.put(key, Learnt::Header(state.serial(), state.lineage().clone()));
        Ok(Header { serial: state.serial(), lineage: Some(state.lineage().clone()) })
    }

    /// The change from one version, or from nothing, to another.
    pub(crate) async fn diff(&self, older: Option<usize>, newer: usize) -> Result<Arc<Diff>, Text> {
        let key = Key::Diff(older.map(|older| self.tag(older)), self.tag(newer));
        if let Some(Learnt::Diff(diff)) = self.estate.cache.get(&key) {
            return Ok(diff);
        }
        let new = self.state(newer).await?;
        let old = if let Some(older) = older { self.state(older).await? } else { None };
        let or_empty = |state: Option<Arc<State>>| state.unwrap_or_else(|| Arc::new(State::empty()));
        let diff = Arc::new(offload(move || Diff::between(&or_empty(old), &or_empty(new))).await?);
        self.estate.cache.put(key, Learnt::Diff(diff.clone()));
        Ok(diff)
    }

    /// The newest version of the current lineage whose serial is at most `serial`; failing that, the lineage's oldest.
    pub(crate) async fn at_serial(&mut self, serial: u64) -> Result<usize, Text> {
        let mut newest = self.position(|_, version| !version.is_delete_marker).await?.unwrap_or_default();
        while newest < self.oldest() && self.header(newest).await?.lineage.is_none() {
            newest += 1;
        }
        let wanted = Header { serial, ..self.header(newest).await? };
        // Serials only rise within a lineage, so this gallops back and then halves.
        let (mut low, mut high) = (newest, newest);
        loop {
            if high > self.oldest() {
                self.position(|_, _| false).await?;
            }
            if high > self.oldest() || !self.is_after(high, &wanted).await {
                break;
            }
            (low, high) = (high + 1, 2 * high + 1);
        }
        high = high.min(self.oldest() + 1);
        while low < high {
            let middle = low.midpoint(high);
            if self.is_after(middle, &wanted).await { low = middle + 1 } else { high = middle }
        }
        let found = (low..=self.oldest()).find(|position| !self.version(*position).is_delete_marker);
        match found {
            Some(position) if self.header(position).await.map_or(true, |header| header.lineage == wanted.lineage) => {
                Ok(position)
            }
            _ => Ok(low.saturating_sub(1)),
        }
    }

    /// A version that cannot be read counts as older, since archiving takes the oldest first.
    async fn is_after(&self, position: usize, other: &Header) -> bool {
        let stored =
            (position..=self.oldest()).find(|stored| !self.version(*stored).is_delete_marker).unwrap_or(position);
        self.header(stored).await.is_ok_and(|header| header.lineage == other.lineage && header.serial > other.serial)
    }
}
