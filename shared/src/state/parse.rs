//! Reads the version 4 format into an index.

use std::borrow::Cow;
use std::ops::Range;
use std::sync::Arc;

use foldhash::HashMap;
use rayon::prelude::*;
use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::value::RawValue;

use super::file::{File, FileResource};
use super::pieces::Pieces;
use super::{Block, Instance, Lineage, Output, State};
use crate::address::{self, Mode, Step};
use crate::json;
use crate::safe::ToText;
use crate::{RedactionSettings, Text, catalogue, text};

/// Why a state cannot be served. No message quotes the file.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub enum StateError {
    #[error("empty: the file has no content, which means no state; apply the stack, or remove it from the list")]
    Empty,
    #[error(
        "encrypted: OpenTofu encrypted this state and tfwarden holds no keys; serve a decrypted copy from `tofu state pull`"
    )]
    Encrypted,
    #[error(
        "unsupported: state format version {0}, and only version 4 is read; Terraform 0.12 to 1.x writes it on the next apply"
    )]
    Version(u64),
    #[error(
        "not a state file: it has no `version`; point at the .tfstate itself, not at the output of `terraform show -json`"
    )]
    NotState,
    #[error(
        "not a state file: this holds a working directory's backend settings; point at the s3:// location that it names"
    )]
    BackendSettings,
    #[error("corrupt: {0}; restore an earlier version of the file")]
    Corrupt(Text),
    #[error(
        "corrupt: an attribute is nested deeper than 126 levels, or holds a number out of range or over 16 million values, so it cannot be redacted"
    )]
    UnreadableValue,
}

impl From<StateError> for Text {
    fn from(error: StateError) -> Self {
        Self::of_error(&error)
    }
}

impl ToText for StateError {
    fn to_text(&self) -> Text {
        Text::of_error(self)
    }
}

/// Enough to say what a file is when it is no version 4 state.
#[derive(Deserialize)]
struct Envelope {
    version: Option<u64>,
    encryption_version: Option<IgnoredAny>,
    backend: Option<IgnoredAny>,
}

impl State {
    pub fn parse(bytes: Vec<u8>, settings: Arc<RedactionSettings>) -> Result<Self, StateError> {
        let text = json::decode(&bytes).ok_or_else(|| StateError::Corrupt(text!("it is not UTF-8 or UTF-16 text")))?;
        let (transcoded, mut state) = match text {
            Cow::Borrowed(text) => (None, index(text, &bytes, settings)?),
            Cow::Owned(text) => {
                let state = index(&text, text.as_bytes(), settings)?;
                (Some(text.into_bytes()), state)
            }
        };
        state.buffer = transcoded.unwrap_or(bytes);
        Ok(state)
    }

    /// Stands for a state that did not exist yet, or was deleted.
    pub fn empty() -> Self {
        Self {
            buffer: Vec::new(),
            terraform_version: Text::default(),
            serial: 0,
            lineage: Lineage::default(),
            blocks: Vec::new(),
            instances: Vec::new(),
            outputs: Vec::new(),
            checks: 0..0,
            secrets_size: 0,
            settings: Arc::default(),
            redactor: Default::default(),
            hidden_keys: Default::default(),
            words: Default::default(),
            names: Default::default(),
            remote_states: Default::default(),
            was_scanned: Default::default(),
        }
    }
}

fn refusal(text: &str, error: Option<serde_json::Error>) -> StateError {
    match (serde_json::from_str::<Envelope>(text), error) {
        _ if text.trim().is_empty() => StateError::Empty,
        (Ok(Envelope { encryption_version: Some(_), .. }), _) => StateError::Encrypted,
        (Ok(Envelope { backend: Some(_), .. }), _) => StateError::BackendSettings,
        (Ok(Envelope { version: Some(version), .. }), _) if version != 4 => StateError::Version(version),
        (Ok(Envelope { version: None, .. }), _) | (_, None) => StateError::NotState,
        (_, Some(error)) => StateError::Corrupt(json::describe(&error)),
    }
}

/// `text` lies inside `buffer`, after any byte-order mark.
fn index(text: &str, buffer: &[u8], settings: Arc<RedactionSettings>) -> Result<State, StateError> {
    let mut state = match index_in_pieces(text, buffer) {
        Some(state) => state,
        None => index_whole(text, buffer)?,
    };
    state.settings = settings;
    state.secrets_size = state.room_for_secrets();
    Ok(state)
}

fn index_whole(text: &str, buffer: &[u8]) -> Result<State, StateError> {
    let mut file = match serde_json::from_str::<File<'_, Vec<FileResource<'_>>>>(text) {
        Ok(file) if file.version == 4 => file,
        other => return Err(refusal(text, other.err())),
    };
    let resources = file.resources.take().unwrap_or_default();
    let mut index = Index::new(without_resources(file, |json| range_in(buffer, json)), buffer);
    for resource in resources {
        index.add(resource)?;
    }
    Ok(index.state)
}

/// Uses every core. `None` for a state that is laid out otherwise, or that has a fault, which the whole then names.
fn index_in_pieces(text: &str, buffer: &[u8]) -> Option<State> {
    // Reading them all before any is indexed would take a third as much memory again as the file.
    const RESOURCES_AT_ONCE: usize = 2048;
    let pieces = Pieces::of(text)?;
    let file = pieces.surroundings().filter(|file| file.version == 4)?;
    let mut index = Index::new(without_resources(file, |json| range_in(buffer, pieces.original(json))), buffer);
    for batch in pieces.resources().chunks(RESOURCES_AT_ONCE) {
        let resources: Option<Vec<_>> = batch.par_iter().map(|json| serde_json::from_str(json).ok()).collect();
        for resource in resources? {
            index.add(resource).ok()?;
        }
    }
    Some(index.state)
}

fn range_in(buffer: &[u8], json: &str) -> Range<usize> {
    json::span_within(buffer, json.as_bytes())
}

fn without_resources<Unread>(file: File<'_, Unread>, locate: impl Fn(&str) -> Range<usize>) -> State {
    let range = |value: Option<&RawValue>| value.map_or(0..0, |json| locate(json.get()));
    let mut state = State {
        terraform_version: Text::unchecked_prose(&file.terraform_version.unwrap_or_default()).capped(40),
        serial: file.serial.unwrap_or_default(),
        lineage: Lineage(file.lineage.unwrap_or_default()),
        checks: range(file.check_results),
        ..State::empty()
    };
    for (name, output) in file.outputs.unwrap_or_default() {
        state.outputs.push(Output { name, value: range(output.value), sensitive: output.sensitive == Some(true) });
    }
    state
}

/// A state while its resources are added. Those that have one module or one provider share it.
struct Index<'a> {
    state: State,
    buffer: &'a [u8],
    modules: HashMap<Cow<'a, str>, Option<Arc<[Step]>>>,
    providers: HashMap<&'a str, Option<Arc<str>>>,
}

impl<'a> Index<'a> {
    fn new(state: State, buffer: &'a [u8]) -> Self {
        Self { state, buffer, modules: HashMap::default(), providers: HashMap::default() }
    }

    fn add(&mut self, resource: FileResource<'a>) -> Result<(), StateError> {
        let FileResource { module, mode, type_name, name, provider, instances } = resource;
        let position = self.state.blocks.len();
        let path = module.map(|path| path.0).unwrap_or_default();
        let module =
            self.modules.entry(path).or_insert_with_key(|path| address::parse_module(path).ok().map(Arc::from));
        let Some(module) = module.clone().filter(|_| address::is_name(&type_name) && address::is_name(&name)) else {
            return Err(StateError::Corrupt(text!("resource number {} has no valid address", position + 1)));
        };
        let range = |value: Option<&RawValue>| value.map_or(0..0, |json| range_in(self.buffer, json.get()));
        self.state.instances.extend(instances.unwrap_or_default().into_iter().map(|instance| Instance {
            block: position,
            key: instance.index_key,
            tainted: instance.status.is_some_and(|status| status.0 == "tainted"),
            deposed: instance.deposed.filter(|key| !key.is_empty()),
            attributes: range(instance.attributes.or(instance.attributes_flat)),
            identity: range(instance.identity),
            marks: range(instance.sensitive_attributes.filter(|marks| marks.get() != "[]")),
            dependencies: range(instance.dependencies.or(instance.depends_on)),
        }));
        let mode = mode.unwrap_or(Mode::Managed);
        let kind = catalogue::kind(mode, &type_name);
        let provider = provider.map(RawValue::get).and_then(|json| {
            self.providers.entry(json).or_insert_with(|| serde_json::from_str::<Arc<str>>(json).ok()).clone()
        });
        self.state.blocks.push(Block { module, mode, type_name, name, kind, provider });
        Ok(())
    }
}
