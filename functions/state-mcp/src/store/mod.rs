//! Where states are read from. There is no write method.

mod local;
mod s3;

use async_trait::async_trait;
use chrono::{DateTime, Utc};
use futures::future::BoxFuture;
use host::env::SizeLimit;
use shared::{Text, text};

use crate::source::{Location, Where};

/// What S3 calls the version of an object that was written without versioning.
pub(crate) const UNVERSIONED: &str = "null";

#[derive(Clone, PartialEq)]
pub(crate) struct Version {
    pub(crate) id: String,
    pub(crate) etag: String,
    pub(crate) modified: DateTime<Utc>,
    pub(crate) is_delete_marker: bool,
}

#[derive(Clone, Copy)]
pub(crate) enum Wanted<'a> {
    /// The current version, unless it still has this ETag.
    Current {
        unless: Option<&'a str>,
    },
    Version(&'a str),
}

/// An object whose size is known and whose body has not been read yet.
pub(crate) struct Download {
    pub(crate) version: Version,
    pub(crate) size: u64,
    pub(crate) body: BoxFuture<'static, Result<Vec<u8>, Text>>,
}

/// Some of one key's versions, newest first.
#[derive(Default)]
pub(crate) struct VersionPage {
    pub(crate) versions: Vec<Version>,
    pub(crate) next: Option<String>,
}

/// Why something cannot be read, beginning with its kind, such as `denied:`.
#[derive(Clone)]
pub(crate) struct Unreadable {
    pub(crate) reason: Text,
    /// The object has no current version.
    pub(crate) is_missing: bool,
}

impl Unreadable {
    pub(crate) fn missing(advice: &'static str) -> Self {
        Self { reason: text!("missing: {}", advice), is_missing: true }
    }
}

impl<T: Into<Text>> From<T> for Unreadable {
    fn from(reason: T) -> Self {
        Self { reason: reason.into(), is_missing: false }
    }
}

#[async_trait]
pub(crate) trait Store: Send + Sync {
    /// `None` when the current version still has the given ETag.
    async fn open(&self, location: &Location, wanted: Wanted<'_>) -> Result<Option<Download>, Unreadable>;

    async fn versions(&self, location: &Location, after: Option<&str>) -> Result<VersionPage, Unreadable>;

    /// The keys under a prefix that have a current version.
    async fn keys(&self, bucket: &str, prefix: &str) -> Result<Vec<String>, Unreadable>;
}

/// S3 and the local disk.
pub(crate) struct Stores {
    s3: s3::Buckets,
}

impl Stores {
    pub(crate) fn new(size_limit: SizeLimit) -> Self {
        Self { s3: s3::Buckets::new(size_limit) }
    }
}

#[async_trait]
impl Store for Stores {
    async fn open(&self, location: &Location, wanted: Wanted<'_>) -> Result<Option<Download>, Unreadable> {
        match location.get() {
            Where::S3 { bucket, key } => self.s3.open(bucket, key, wanted).await,
            Where::Local(path) => local::open(path, wanted),
        }
    }

    async fn versions(&self, location: &Location, after: Option<&str>) -> Result<VersionPage, Unreadable> {
        match location.get() {
            Where::S3 { bucket, key } => self.s3.versions(bucket, key, after).await,
            Where::Local(path) => local::versions(path),
        }
    }

    async fn keys(&self, bucket: &str, prefix: &str) -> Result<Vec<String>, Unreadable> {
        self.s3.keys(bucket, prefix).await
    }
}
