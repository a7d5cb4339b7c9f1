//! Turns the operator's list into the stacks that one caller may see.

use std::collections::{BTreeMap, HashMap};
use std::sync::{Arc, Mutex};

use shared::{Text, text};
use tokio::time::{Instant, timeout_at};

use crate::cache::lock;
use crate::source::{Pattern, Source, Stack};
use crate::survey::{Call, UnreadableStack};

type Listing = (Instant, Arc<Vec<String>>);

/// Each pattern's keys, and when they were listed.
#[derive(Default)]
pub(crate) struct Discovery(Mutex<HashMap<String, Listing>>);

#[derive(Default)]
pub(crate) struct Stacks {
    /// By name.
    pub(crate) found: Vec<Stack>,
    /// Patterns that could not be listed, and keys that make no usable name.
    pub(crate) unreadable: Vec<UnreadableStack>,
}

impl Call {
    pub(crate) async fn stacks(&self) -> Stacks {
        self.stacks_among(|_| true).await
    }

    /// A stack that the caller may not see gives the same error as one that does not exist.
    pub(crate) async fn stack(&self, name: &str) -> Result<Stack, Text> {
        let name = name.trim();
        let is_named = |stack: &Stack| stack.name.as_str().eq_ignore_ascii_case(name);
        let listed =
            self.estate.settings.sources.iter().any(|source| matches!(source, Source::One(stack) if is_named(stack)));
        let stacks = self
            .stacks_among(|pattern| !listed && wildmatch::WildMatch::new_case_insensitive(&pattern.name).matches(name))
            .await;
        match (stacks.found.into_iter().find(is_named), stacks.unreadable.first()) {
            (Some(stack), _) => Ok(stack),
            (None, Some(failed)) => {
                Err(text!("unknown stack, though {} could not be listed: {}", failed.stack, failed.reason))
            }
            (None, None) => Err(text!("unknown stack; call list_stacks for the names")),
        }
    }

    async fn stacks_among(&self, is_wanted: impl Fn(&Pattern) -> bool) -> Stacks {
        let (mut by_name, mut unreadable) = (BTreeMap::new(), Vec::new());
        let mut patterns = Vec::new();
        for source in &self.estate.settings.sources {
            match source {
                Source::One(stack) if self.caller.may_see(stack.name.as_str()) => {
                    drop(by_name.insert(stack.name.as_str().to_lowercase(), stack.clone()))
                }
                Source::Many(pattern) if is_wanted(pattern) && self.caller.may_see_some_of(&pattern.name) => {
                    patterns.push(pattern)
                }
                _ => {}
            }
        }
        let listings = futures::future::join_all(patterns.iter().map(|pattern| self.keys(pattern))).await;
        for (pattern, keys) in patterns.into_iter().zip(listings) {
            let keys = keys.unwrap_or_else(|reason| {
                unreadable.push(UnreadableStack { stack: self.caller.name_for(&pattern.name), reason });
                Arc::default()
            });
            for stack in keys.iter().filter_map(|key| pattern.stack_at(key)) {
                let (name, fault) = match stack {
                    Ok(stack) if !self.caller.may_see(stack.name.as_str()) => continue,
                    Ok(stack)
                        if by_name.entry(stack.name.as_str().to_lowercase()).or_insert(stack.clone()).location
                            == stack.location =>
                    {
                        continue;
                    }
                    Ok(stack) => (text!("{}", stack.name), "a second key has this name"),
                    Err(name) => (name, "its key makes no valid stack name"),
                };
                let reason = text!("skipped: {}; list it under a name of its own", fault);
                unreadable
                    .extend(self.caller.may_see(name.as_str()).then_some(UnreadableStack { stack: name, reason }));
            }
        }
        Stacks { found: by_name.into_values().collect(), unreadable }
    }

    async fn keys(&self, pattern: &Pattern) -> Result<Arc<Vec<String>>, Text> {
        let estate = &self.estate;
        if let Some((_, keys)) =
            lock(&estate.discovery.0).get(&pattern.name).filter(|(listed, _)| listed.elapsed() < estate.settings.ttl)
        {
            return Ok(keys.clone());
        }
        let listing = timeout_at(self.deadline, estate.store.keys(&pattern.bucket, &pattern.prefix)).await;
        let keys =
            Arc::new(listing.map_err(|_| crate::survey::not_reached())?.map_err(|unreadable| unreadable.reason)?);
        lock(&estate.discovery.0).insert(pattern.name.clone(), (Instant::now(), keys.clone()));
        Ok(keys)
    }
}
