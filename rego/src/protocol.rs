//! What passes between a review and its worker.
//!
//! The worker's input is one line with the [`Job`], then the plans. Its output is one [`Event`] a line.

use std::borrow::Cow;

use serde::{Deserialize, Serialize};
use shared::policy::{Evaluation, Place, PolicyError, PolicySettings};

use crate::Folder;

/// How a program that uses a [`Sandbox`](crate::Sandbox) is started again as its own worker.
pub(crate) const WORKER_ARGUMENTS: [&str; 2] = ["review", "--policy-worker"];

#[derive(Serialize, Deserialize)]
pub(crate) struct Job<'a> {
    pub(crate) folder: Cow<'a, Folder>,
    pub(crate) settings: Cow<'a, PolicySettings>,
}

#[derive(Serialize, Deserialize)]
pub(crate) enum Event {
    /// Sent before each rule runs, so that its place is known even if the worker dies.
    Reached(Place),
    Finished(Result<Evaluation, PolicyError>),
}

/// The worker's exit codes at its limits. They need no lock and no memory, as a line of output would.
pub(crate) const OUT_OF_TIME: i32 = 71;
pub(crate) const OUT_OF_MEMORY: i32 = 72;
