//! One resource's planned change.

use std::sync::{Arc, OnceLock};

use compact_str::CompactString;

use crate::address::Address;
use crate::catalogue::Kind;
use crate::infrastructure::Id;
use crate::resource::{Node, Resource, is_inert};

/// What happens to the real object.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Verb {
    Keep,
    Create,
    Update,
    Delete,
    Replace,
    Forget,
    /// A new object is created, and the old one is left unmanaged.
    ForgetAndCreate,
    /// Terraform and OpenTofu keep adding actions.
    Unknown,
}

impl Verb {
    pub(super) fn of(actions: &[&str]) -> Self {
        match actions {
            ["no-op"] => Self::Keep,
            ["create"] => Self::Create,
            ["update"] => Self::Update,
            ["delete"] => Self::Delete,
            ["forget"] => Self::Forget,
            ["create", "forget"] | ["forget", "create"] => Self::ForgetAndCreate,
            ["delete", "create"] | ["create", "delete"] => Self::Replace,
            _ => Self::Unknown,
        }
    }

    /// Whether `after` describes an object that the apply writes.
    pub(crate) fn writes(self) -> bool {
        matches!(self, Self::Create | Self::Update | Self::Replace | Self::ForgetAndCreate | Self::Unknown)
    }
}

/// Why Terraform deletes or replaces an object. It is only a hint, and never says what the action is.
#[derive(Clone, Copy, PartialEq, serde::Deserialize, serde::Serialize)]
pub(crate) enum Reason {
    #[serde(rename = "replace_because_tainted")]
    Tainted,
    #[serde(rename = "replace_by_request")]
    Requested,
    #[serde(rename = "replace_by_triggers")]
    Triggered,
    #[serde(rename = "replace_because_cannot_update")]
    CannotUpdate,
    #[serde(rename = "delete_because_no_resource_config")]
    NoBlock,
    #[serde(rename = "delete_because_no_module")]
    NoModule,
    #[serde(rename = "delete_because_count_index")]
    CountLowered,
    #[serde(rename = "delete_because_each_key")]
    KeyGone,
    #[serde(rename = "delete_because_wrong_repetition")]
    RepetitionChanged,
    #[serde(rename = "delete_because_no_move_target")]
    NoMoveTarget,
    #[serde(rename = "delete_because_enabled_false")]
    Disabled,
    #[serde(other, rename = "other")]
    Other,
}

crate::safe!(
    enum Reason {
        Tainted,
        Requested,
        Triggered,
        CannotUpdate,
        NoBlock,
        NoModule,
        CountLowered,
        KeyGone,
        RepetitionChanged,
        NoMoveTarget,
        Disabled,
        Other,
    }
);

pub(crate) struct Change {
    pub(crate) id: Id,
    pub(crate) address: Address,
    pub(crate) kind: &'static Kind,
    pub(crate) moved_from: Option<Address>,
    pub(crate) deposed: Option<String>,
    pub(crate) verb: Verb,
    pub(crate) actions: Vec<CompactString>,
    pub(crate) reason: Option<Reason>,
    pub(crate) is_import: bool,
    /// The top-level attributes that force a replacement.
    pub(crate) forcing_attributes: Vec<String>,
    /// The same to their full depth, as names with dots between them.
    pub(crate) forcing_paths: Vec<String>,
    pub(crate) old: Option<Arc<Resource>>,
    pub(crate) new: Option<Arc<Resource>>,
    /// Most rules ask these of every change.
    pub(super) changed_attributes: OnceLock<Box<[CompactString]>>,
    pub(super) is_substantial: OnceLock<bool>,
}

impl Change {
    pub(crate) fn before(&self) -> Node<'_> {
        self.old.as_deref().map_or(Node::NULL, Resource::values)
    }

    pub(crate) fn after(&self) -> Node<'_> {
        self.new.as_deref().map_or(Node::NULL, Resource::values)
    }

    /// True for an unknown combination of actions too, if one of them is a delete.
    pub(crate) fn destroys(&self) -> bool {
        self.actions.iter().any(|action| action == "delete")
    }

    pub(crate) fn creates_first(&self) -> bool {
        self.verb == Verb::Replace && self.actions[0] == "create"
    }

    pub(crate) fn forgets(&self) -> bool {
        matches!(self.verb, Verb::Forget | Verb::ForgetAndCreate)
    }

    /// Whether the current object goes and nothing takes its address.
    pub(crate) fn is_delete(&self) -> bool {
        self.destroys() && self.new.is_none() && self.deposed.is_none()
    }

    /// The same for a type and its aliases.
    pub(crate) fn type_name(&self) -> &str {
        self.kind.canonical(&self.address.type_name)
    }

    /// The attributes that the apply changes. What the provider computes anew says nothing about the change.
    pub(crate) fn changed_attributes(&self) -> Vec<&str> {
        let compare = || {
            let changed = self.kind.changed_attributes(self.before(), self.after());
            changed.into_iter().filter(|name| !self.after().get(name).is_computed()).map(Into::into).collect()
        };
        self.changed_attributes.get_or_init(compare).iter().map(CompactString::as_str).collect()
    }

    /// Whether more changes than tags and descriptions.
    pub(crate) fn is_substantial(&self) -> bool {
        match self.verb {
            Verb::Keep | Verb::Forget => false,
            Verb::Update => *self.is_substantial.get_or_init(|| !self.changed_attributes().into_iter().all(is_inert)),
            _ => true,
        }
    }
}
