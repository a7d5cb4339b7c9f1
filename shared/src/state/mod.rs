//! One version of one state: a buffer, an index of byte ranges into it, and redacted answers.

mod cloud_id;
mod comparison;
#[cfg(test)]
mod comparison_tests;
mod diff;
mod file;
mod handle_index;
#[cfg(test)]
mod harmless_tests;
mod holders;
mod mentions;
mod object;
mod ordering;
mod owners;
mod parse;
mod pieces;
#[cfg(test)]
mod provider_tests;
#[cfg(test)]
mod redaction_tests;
mod resources;
mod scan;
mod search;
mod secrets;
mod summary;

use std::collections::HashMap;
use std::ops::Range;
use std::sync::atomic::AtomicBool;
use std::sync::{Arc, OnceLock};

use compact_str::CompactString;
use rayon::prelude::*;

pub use self::cloud_id::CloudId;
#[doc(hidden)]
pub use self::comparison::{Comparison, ComparisonError};
pub use self::diff::{Diff, Edit, Move};
pub use self::holders::{Handle, Holder, RemoteState};
#[doc(hidden)]
pub use self::mentions::Use;
pub use self::object::{Object, Resolution, Status};
pub use self::owners::Owner;
pub use self::parse::StateError;
pub use self::scan::WordIndex;
pub use self::search::Filter;
#[doc(hidden)]
pub use self::search::{Found, Match};
pub use self::summary::{FailedCheck, Lock, Summary};
use crate::address::{Key, Mode, Step};
use crate::catalogue::Kind;
#[doc(hidden)]
pub use crate::differences::Difference;
use crate::redact::{HiddenKeys, Redactor};
use crate::resource::Value;
use crate::{RedactionSettings, Text, json};

/// A parsed state. Attributes stay as bytes until a question needs them.
pub struct State {
    buffer: Vec<u8>,
    terraform_version: Text,
    serial: u64,
    lineage: Lineage,
    blocks: Vec<Block>,
    /// In the order of the file.
    instances: Vec<Instance>,
    outputs: Vec<Output>,
    checks: Range<usize>,
    secrets_size: usize,
    settings: Arc<RedactionSettings>,
    redactor: OnceLock<Result<Arc<Redactor>, StateError>>,
    hidden_keys: OnceLock<Arc<HiddenKeys>>,
    words: OnceLock<Arc<WordIndex>>,
    /// The position of the instance that has each name or id.
    names: OnceLock<HashMap<String, usize>>,
    remote_states: OnceLock<Result<Vec<RemoteState>, StateError>>,
    was_scanned: AtomicBool,
}

/// Tells one state's history from that of another that was written to the same place.
#[derive(Clone, Default, PartialEq, Eq)]
pub struct Lineage(String);

/// A resource block in one module instance.
struct Block {
    module: Arc<[Step]>,
    mode: Mode,
    type_name: CompactString,
    name: CompactString,
    kind: &'static Kind,
    provider: Option<Arc<str>>,
}

/// An empty range stands for an absent field.
struct Instance {
    block: usize,
    key: Option<Key>,
    tainted: bool,
    deposed: Option<String>,
    attributes: Range<usize>,
    identity: Range<usize>,
    marks: Range<usize>,
    dependencies: Range<usize>,
}

struct Output {
    name: String,
    value: Range<usize>,
    sensitive: bool,
}

impl State {
    pub fn serial(&self) -> u64 {
        self.serial
    }

    pub fn lineage(&self) -> &Lineage {
        &self.lineage
    }

    pub fn terraform_version(&self) -> &Text {
        &self.terraform_version
    }

    /// Roughly the memory that this state takes.
    pub fn size(&self) -> usize {
        const NAMES_AND_INDEXES: usize = 200;
        self.buffer.capacity() + self.instances.len() * (size_of::<Instance>() + NAMES_AND_INDEXES) + self.secrets_size
    }

    fn objects(&self) -> impl Iterator<Item = Object<'_>> {
        self.instances.iter().map(|instance| Object::new(self, instance))
    }

    fn objects_in_parallel(&self) -> impl ParallelIterator<Item = Object<'_>> {
        // A small state is done before another thread could wake.
        self.instances.par_iter().with_min_len(512).map(|instance| Object::new(self, instance))
    }

    fn value(&self, range: &Range<usize>) -> Result<Value, StateError> {
        if range.is_empty() {
            return Ok(Value::Null);
        }
        let json = &self.buffer[range.clone()];
        if json::is_too_dense(json) {
            return Err(StateError::UnreadableValue);
        }
        serde_json::from_slice(json).map_err(|_| StateError::UnreadableValue)
    }

    fn redactor(&self) -> Result<&Arc<Redactor>, StateError> {
        let build = || Ok(Arc::new(Redactor::new(self.settings.clone(), self.secrets()?)));
        self.redactor.get_or_init(build).as_ref().map_err(Clone::clone)
    }
}
