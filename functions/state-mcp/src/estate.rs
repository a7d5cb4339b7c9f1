//! Reads stacks through the cache.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use chrono::{DateTime, Utc};
use shared::state::{State, WordIndex};
use shared::{Text, text};
use tokio::sync::Semaphore;
use tokio::time::Instant;

use crate::cache::{Cache, Key, Learnt, Tag, lock};
use crate::discovery::Discovery;
use crate::settings::Settings;
use crate::source::Location;
use crate::store::{Download, Store, Unreadable, Version, Wanted};

pub(crate) struct Estate {
    pub(crate) settings: Settings,
    pub(crate) store: Box<dyn Store>,
    pub(crate) cache: Cache,
    pub(crate) discovery: Discovery,
    heads: Mutex<HashMap<Location, Head>>,
    /// One permit for each KiB that is being downloaded or parsed.
    downloads: Semaphore,
}

/// A state's current version, and when the store last confirmed it.
#[derive(Clone)]
pub(crate) struct Head {
    pub(crate) version: Version,
    pub(crate) as_of: DateTime<Utc>,
    confirmed: Instant,
}

impl Head {
    fn new(version: Version) -> Self {
        Self { version, as_of: host::now(), confirmed: Instant::now() }
    }
}

pub(crate) fn panicked() -> Text {
    text!("internal error: tfwarden failed, and its log says where; please report it")
}

/// Runs parsing or redaction off the async threads. A panic becomes an error for this one piece of work.
pub(crate) async fn offload<T: Send + 'static, E: Into<Text> + Send + 'static>(
    work: impl FnOnce() -> Result<T, E> + Send + 'static,
) -> Result<T, Text> {
    let done = tokio::task::spawn_blocking(work).await;
    done.map_err(|_| panicked())?.map_err(Into::into)
}

impl Estate {
    pub(crate) fn new(settings: Settings, store: Box<dyn Store>) -> Arc<Self> {
        let (cache, downloads) = (Cache::new(settings.cache_bytes), Semaphore::new(settings.download_bytes / 1024));
        Arc::new(Self { settings, store, cache, downloads, discovery: Discovery::default(), heads: Mutex::default() })
    }

    pub(crate) async fn current(self: &Arc<Self>, location: &Location) -> Result<(Head, Arc<State>), Unreadable> {
        self.current_within(location, self.settings.ttl).await
    }

    pub(crate) async fn current_within(
        self: &Arc<Self>,
        location: &Location,
        ttl: Duration,
    ) -> Result<(Head, Arc<State>), Unreadable> {
        let (head, state) = self.current_if(location, ttl, |_| true).await?;
        Ok((head, state.ok_or(text!("internal error: a state that was asked for was skipped"))?))
    }

    /// The current state, unless it has been evicted and its index shows that it is not worth reading again.
    pub(crate) async fn current_if(
        self: &Arc<Self>,
        location: &Location,
        ttl: Duration,
        is_worth_reading: impl Fn(&WordIndex) -> bool,
    ) -> Result<(Head, Option<Arc<State>>), Unreadable> {
        let head = lock(&self.heads).get(location).cloned();
        let known = head.and_then(|head| {
            let tag = Tag::new(location, &head.version);
            match (self.cache.get(&Key::State(tag.clone())), self.cache.get(&Key::Words(tag))) {
                (Some(Learnt::State(state)), _) => Some((head, state.map(Some))),
                (_, Some(Learnt::Words(index))) if !is_worth_reading(&index) => Some((head, Ok(None))),
                _ => None,
            }
        });
        if let Some((head, state)) = known.as_ref().filter(|(head, _)| head.confirmed.elapsed() < ttl) {
            return Ok((head.clone(), state.clone()?));
        }
        // A failure forgets the head, so nothing cached is served until the store allows a read again.
        let unless = known.as_ref().map(|(head, _)| head.version.etag.as_str());
        let opened = self
            .store
            .open(location, Wanted::Current { unless })
            .await
            .inspect_err(|_| drop(lock(&self.heads).remove(location)))?;
        let version =
            opened.as_ref().map(|download| &download.version).or(known.as_ref().map(|(head, _)| &head.version));
        let head = Head::new(version.ok_or(text!("unavailable: the store sent no state; try again"))?.clone());
        lock(&self.heads).insert(location.clone(), head.clone());
        let state = match opened {
            Some(download) => Some(self.load(location, download).await?),
            None => known.map_or(Ok(None), |(_, state)| state)?,
        };
        Ok((head, state))
    }

    pub(crate) async fn version(
        self: &Arc<Self>,
        location: &Location,
        version: &Version,
    ) -> Result<Arc<State>, Unreadable> {
        if let Some(Learnt::State(state)) = self.cache.get(&Key::State(Tag::new(location, version))) {
            return Ok(state?);
        }
        let download = self.store.open(location, Wanted::Version(&version.id)).await?;
        self.load(location, download.ok_or(text!("unavailable: the store sent no state; try again"))?).await
    }

    async fn load(self: &Arc<Self>, location: &Location, download: Download) -> Result<Arc<State>, Unreadable> {
        self.settings.size_limit.check(download.size)?;
        let weight = (download.size / 1024).min(self.settings.download_bytes as u64 / 1024);
        let _permit = self.downloads.acquire_many(u32::try_from(weight).unwrap_or(u32::MAX)).await;
        let bytes = download.body.await?;
        let (this, tag) = (self.clone(), Tag::new(location, &download.version));
        let parse = move || {
            let state = State::parse(bytes, this.settings.redaction.clone()).map(Arc::new);
            for (tag, evicted) in this.cache.put(Key::State(tag), Learnt::State(state.clone())) {
                let is_current = lock(&this.heads)
                    .get(tag.location())
                    .is_some_and(|head| Tag::new(tag.location(), &head.version) == tag);
                let key = Key::Words(tag);
                if is_current && this.cache.get(&key).is_none() {
                    this.cache.put(key, Learnt::Words(evicted.word_index()));
                }
            }
            state
        };
        Ok(offload(parse).await?)
    }
}
