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
use super::pieces::{self, Pieces};
use super::{Block, Instance, Lineage, Output, State};
use crate::address::{self, Mode, Step};
use crate::json;
use crate::pattern::span_within;
use crate::safe::ToText;
use crate::{RedactionSettings, Text, catalogue, text};

/// Enough work to be worth handing to another core.
const PIECE_BYTES: usize = 256 << 10;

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
    let mut state = match index_in_pieces(text, buffer, PIECE_BYTES) {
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
    let index = Index::of(file.resources.take().unwrap_or_default(), buffer)?;
    let state = without_resources(file, |json| range_in(buffer, json));
    Ok(State { blocks: index.blocks, instances: index.instances, ..state })
}

/// Uses every core. `None` for a state that is laid out otherwise, or that has a fault, which the whole then names.
fn index_in_pieces(text: &str, buffer: &[u8], piece_bytes: usize) -> Option<State> {
    let pieces = Pieces::of(text)?;
    let file = pieces.surroundings().filter(|file| file.version == 4)?;
    let mut state = without_resources(file, |json| range_in(buffer, pieces.original(json)));
    let index = |piece| Index::of(pieces::resources_in(piece)?, buffer).ok();
    let indexes: Vec<Index<'_>> = pieces.cut(piece_bytes).into_par_iter().map(index).collect::<Option<_>>()?;
    state.blocks.reserve_exact(indexes.iter().map(|index| index.blocks.len()).sum());
    state.instances.reserve_exact(indexes.iter().map(|index| index.instances.len()).sum());
    for Index { blocks, instances, .. } in indexes {
        let earlier = state.blocks.len();
        state.instances.extend(instances.into_iter().map(|own| Instance { block: earlier + own.block, ..own }));
        state.blocks.extend(blocks);
    }
    Some(state)
}

fn range_in(buffer: &[u8], json: &str) -> Range<usize> {
    span_within(buffer, json.as_bytes())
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

/// Some of a state's resources. Those that have one module or one provider share it.
struct Index<'a> {
    blocks: Vec<Block>,
    instances: Vec<Instance>,
    buffer: &'a [u8],
    modules: HashMap<Cow<'a, str>, Option<Arc<[Step]>>>,
    providers: HashMap<&'a str, Option<Arc<str>>>,
}

impl<'a> Index<'a> {
    fn of(resources: Vec<FileResource<'a>>, buffer: &'a [u8]) -> Result<Self, StateError> {
        let instances = resources.iter().flat_map(|resource| &resource.instances).map(Vec::len).sum();
        let mut index = Self {
            blocks: Vec::with_capacity(resources.len()),
            instances: Vec::with_capacity(instances),
            buffer,
            modules: HashMap::default(),
            providers: HashMap::default(),
        };
        for resource in resources {
            index.add(resource)?;
        }
        Ok(index)
    }

    fn add(&mut self, resource: FileResource<'a>) -> Result<(), StateError> {
        let FileResource { module, mode, type_name, name, provider, instances } = resource;
        let position = self.blocks.len();
        let path = module.map(|path| path.0).unwrap_or_default();
        let module =
            self.modules.entry(path).or_insert_with_key(|path| address::parse_module(path).ok().map(Arc::from));
        let Some(module) = module.clone().filter(|_| address::is_name(&type_name) && address::is_name(&name)) else {
            return Err(StateError::Corrupt(text!("resource number {} has no valid address", position + 1)));
        };
        let range = |value: Option<&RawValue>| value.map_or(0..0, |json| range_in(self.buffer, json.get()));
        self.instances.extend(instances.unwrap_or_default().into_iter().map(|instance| Instance {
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
        self.blocks.push(Block { module, mode, type_name, name, kind, provider });
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;

    /// Everything that an index holds, with its ranges resolved.
    fn described(state: &State, text: &str) -> Vec<String> {
        let mut lines = vec![format!("{} {}", state.serial, &text[state.checks.clone()])];
        lines.extend(state.outputs.iter().map(|output| format!("{} {}", output.name, &text[output.value.clone()])));
        for object in state.objects() {
            let Instance { attributes, marks, dependencies, .. } = object.instance;
            let parts = [attributes, marks, dependencies].map(|range| &text[range.clone()]);
            lines.push(format!("{} {:?} {parts:?}", object.raw_address(), object.block.provider));
        }
        lines
    }

    /// Whether it could be read in pieces, which must then give what the whole gives, wherever the cuts fall.
    fn agrees_in_pieces(text: &str) -> bool {
        let whole = index_whole(text, text.as_bytes()).ok().map(|state| described(&state, text));
        [0, 100, PIECE_BYTES].into_iter().fold(true, |all_read, least| {
            let Some(state) = index_in_pieces(text, text.as_bytes(), least) else { return false };
            assert_eq!(Some(described(&state, text)), whole);
            all_read
        })
    }

    fn queue(name: &str) -> Value {
        let instances = [0, 1].map(|key| json!({"index_key": key, "attributes": {"id": format!("{name}-{key}")}}));
        json!({"module": "module.m", "type": "aws_sqs_queue", "name": name, "provider": "p", "instances": instances})
    }

    fn state_with_lists_around() -> String {
        let state = json!({
            "version": 4,
            "serial": 7,
            "resources": [queue("a"), queue("b"), queue("c")],
            "check_results": [{"status": "pass"}, {"status": "fail"}],
            "outputs": {"url": {"value": "https://example.com"}},
        });
        format!("{state:#}")
    }

    #[test]
    fn what_terraform_writes_is_read_in_pieces() {
        for text in [crate::testing::fixture("paths/states/data/02.tfstate"), state_with_lists_around()] {
            assert!(agrees_in_pieces(&text));
            assert!(agrees_in_pieces(&text.replace('\n', "\r\n")));
        }
    }

    #[test]
    fn indentation_that_misleads_never_changes_the_result() {
        let text = state_with_lists_around();
        let decoy = format!("{{\"decoy\": {{\n  \"resources\": [{}\n  ]}},", queue("decoy"));
        for misleading in [
            text.replacen('{', &decoy, 1),
            text.replace("\n        },", "\n    },"),
            text.replace("\n      ]", "\n  ]"),
            text.replacen("\n    }\n  ]", "\n    },\n  ]", 1),
            text.replacen("\n    },", "\n    }", 1),
            text.replacen("\n    },", "\n    },,", 1),
            text.replace("\"name\": \"b\"", "\"name\": \"not a name\""),
        ] {
            assert_ne!(misleading, text);
            assert!(!agrees_in_pieces(&misleading));
        }
    }
}
