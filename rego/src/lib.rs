//! Runs a team's Rego policies by conftest's conventions. `docs/policies.md` is the user's page.
//!
//! They run in a second copy of the program, which has no environment and ends itself at a limit. A thread could not
//! be stopped inside a builtin, and regorus's own memory limit would change the allocator of the whole program.
//!
//! Everything here is shared among tfwarden's own crates. It is not offered to other programs.

mod blocks;
mod builtins;
mod calls;
mod compile;
mod data;
mod edits;
mod evaluate;
mod folder;
mod heads;
mod input;
mod packages;
mod parts;
mod patterns;
mod protocol;
mod rewrite;
mod sandbox;
mod syntax;
#[cfg(test)]
mod tests;
mod together;
mod worker;

#[doc(hidden)]
pub use self::evaluate::Unconfined;
#[doc(hidden)]
pub use self::folder::Folder;
#[doc(hidden)]
pub use self::sandbox::Sandbox;
#[doc(hidden)]
pub use self::worker::{is_worker, run_worker};
