//! One picture of the infrastructure: who refers to whom, which packets arrive, and who may do what.
//!
//! A set of states and each side of a plan are the same kind of picture. Every answer is yes, no or unknown, with the
//! resources that decided. Nothing here knows about plans, rules or wording, and nothing is redacted yet.

pub(crate) mod access;
mod entries;
mod names;
mod namesakes;
pub(crate) mod network;
mod part;
mod picture;
mod places;
mod references;
#[cfg(test)]
mod sketch;

pub(crate) use self::entries::{Entries, Entry, Listed};
pub(crate) use self::part::{Part, Target};
pub(crate) use self::picture::{Id, Item, Member, Picture, Removal};
pub(crate) use self::places::{Place, Places};
pub(crate) use self::references::Use;

/// In rising order, so that `min` is "and" and `max` is "or".
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) enum Truth {
    No,
    Maybe,
    Yes,
}

impl From<bool> for Truth {
    fn from(is_true: bool) -> Self {
        if is_true { Self::Yes } else { Self::No }
    }
}

impl std::ops::Not for Truth {
    type Output = Self;

    fn not(self) -> Self {
        match self {
            Self::No => Self::Yes,
            Self::Maybe => Self::Maybe,
            Self::Yes => Self::No,
        }
    }
}
