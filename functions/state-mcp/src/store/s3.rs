//! S3, through `GetObject`, `GetObjectVersion` and `ListBucketVersions` alone.

use std::collections::HashMap;
use std::time::Duration;

use aws_sdk_s3::Client;
use aws_sdk_s3::operation::list_object_versions::ListObjectVersionsOutput;
use host::env::SizeLimit;
use host::s3::{self, Failure, SdkConfig};
use shared::text;
use tokio::sync::{Mutex, OnceCell};

use super::{Download, UNVERSIONED, Unreadable, Version, VersionPage, Wanted};

const PATIENCE: Duration = Duration::from_secs(10);

pub(super) struct Buckets {
    /// Loaded on first use, so that local files need no AWS set-up.
    config: OnceCell<SdkConfig>,
    /// A client for each bucket, in its region.
    clients: Mutex<HashMap<String, Client>>,
    size_limit: SizeLimit,
}

impl Buckets {
    pub(super) fn new(size_limit: SizeLimit) -> Self {
        Self { config: OnceCell::new(), clients: Mutex::default(), size_limit }
    }

    /// Makes a call, and makes it again in another region if S3 names one. The SDK does not follow that redirect.
    async fn call<T, F: Future<Output = Result<T, Failure>>>(
        &self,
        bucket: &str,
        send: impl Fn(Client) -> F,
    ) -> Result<T, Failure> {
        let config = self.config.get_or_init(s3::aws_config).await;
        let client = self
            .clients
            .lock()
            .await
            .entry(bucket.to_owned())
            .or_insert_with(|| s3::client(config, None, PATIENCE))
            .clone();
        match send(client).await {
            Err(Failure { region: Some(region), .. }) => {
                let client = s3::client(config, Some(region), PATIENCE);
                self.clients.lock().await.insert(bucket.to_owned(), client.clone());
                send(client).await
            }
            result => result,
        }
    }

    pub(super) async fn open(
        &self,
        bucket: &str,
        key: &str,
        wanted: Wanted<'_>,
    ) -> Result<Option<Download>, Unreadable> {
        let get = |client: Client| async move {
            let request = client.get_object().bucket(bucket).key(key);
            let request = match wanted {
                Wanted::Current { unless } => request.set_if_none_match(unless.map(str::to_owned)),
                Wanted::Version(id) => request.version_id(id),
            };
            Ok(request.send().await?)
        };
        let object = match self.call(bucket, get).await {
            Ok(object) => object,
            Err(Failure { status: Some(304), .. }) => return Ok(None),
            Err(failure) => return Err(self.explain(bucket, key, wanted, &failure).await),
        };
        let version = Version {
            id: object.version_id().unwrap_or(UNVERSIONED).to_owned(),
            etag: object.e_tag().unwrap_or_default().to_owned(),
            modified: s3::time(object.last_modified()),
            is_delete_marker: false,
        };
        let size = object.content_length().unwrap_or_default().unsigned_abs();
        Ok(Some(Download { version, size, body: Box::pin(s3::read_body(object.body, size, self.size_limit)) }))
    }

    async fn explain(&self, bucket: &str, key: &str, wanted: Wanted<'_>, failure: &Failure) -> Unreadable {
        let missing = || {
            Unreadable::missing(
                "there is no state at this key, or it was deleted; check the stack's location and workspace",
            )
        };
        match (failure.status, failure.code.as_str(), wanted) {
            (_, "InvalidObjectState", _) => text!("archived: this version is in a Glacier or archive tier; restore it first").into(),
            (Some(404), "NoSuchBucket", _) | (_, "ExpiredToken" | "InvalidAccessKeyId" | "SignatureDoesNotMatch", _) => general(failure),
            (Some(404), ..) => missing(),
            _ if failure.blames_kms => text!("denied: the role needs kms:Decrypt on the key that encrypts this state, and that key must be enabled").into(),
            (Some(403), _, Wanted::Version(_)) => text!("denied: the role needs s3:GetObjectVersion, and kms:Decrypt on the key of that version").into(),
            // Without s3:ListBucket, S3 answers 403 for a missing key too.
            (Some(403), ..) => match self.versions(bucket, key, None).await {
                Ok(page) if page.versions.first().is_none_or(|latest| latest.is_delete_marker) => missing(),
                Ok(_) => text!("denied: the role needs s3:GetObject on this key, and kms:Decrypt if KMS encrypts it").into(),
                Err(_) => text!("denied: the role needs s3:GetObject and s3:ListBucketVersions for this key, and kms:Decrypt if KMS encrypts it; the key may also be missing").into(),
            },
            _ => general(failure),
        }
    }

    async fn list(
        &self,
        bucket: &str,
        prefix: &str,
        after: Option<(&str, Option<&str>)>,
    ) -> Result<ListObjectVersionsOutput, Unreadable> {
        let list = |client: Client| async move {
            let request = client.list_object_versions().bucket(bucket).prefix(prefix);
            let request = match after {
                Some((key, version)) => request.key_marker(key).set_version_id_marker(version.map(str::to_owned)),
                None => request,
            };
            Ok(request.send().await?)
        };
        self.call(bucket, list).await.map_err(|failure| match failure.code.as_str() {
            "AccessDenied" => {
                text!("denied: the role needs s3:ListBucketVersions on the bucket, for this prefix").into()
            }
            _ => general(&failure),
        })
    }

    pub(super) async fn versions(
        &self,
        bucket: &str,
        key: &str,
        after: Option<&str>,
    ) -> Result<VersionPage, Unreadable> {
        let page = self.list(bucket, key, after.map(|version| (key, Some(version)))).await?;
        let version = |id: Option<&str>, etag: Option<&str>, modified| Version {
            id: id.unwrap_or(UNVERSIONED).to_owned(),
            etag: etag.unwrap_or_default().to_owned(),
            modified: s3::time(modified),
            is_delete_marker: etag.is_none(),
        };
        // The prefix also matches the key's lock and backups.
        let objects = page.versions().iter().filter(|object| object.key() == Some(key));
        let markers = page.delete_markers().iter().filter(|marker| marker.key() == Some(key));
        let mut versions: Vec<(Option<bool>, Version)> = objects
            .map(|object| {
                (object.is_latest(), version(object.version_id(), object.e_tag().or(Some("")), object.last_modified()))
            })
            .chain(
                markers.map(|marker| (marker.is_latest(), version(marker.version_id(), None, marker.last_modified()))),
            )
            .collect();
        // Times are whole seconds, so the sort is stable and keeps S3's order within one.
        versions.sort_by_key(|(is_latest, version)| std::cmp::Reverse((*is_latest == Some(true), version.modified)));
        let goes_on = page.is_truncated() == Some(true) && page.next_key_marker() == Some(key);
        let next = page.next_version_id_marker().filter(|_| goes_on).map(str::to_owned);
        Ok(VersionPage { versions: versions.into_iter().map(|(_, version)| version).collect(), next })
    }

    pub(super) async fn keys(&self, bucket: &str, prefix: &str) -> Result<Vec<String>, Unreadable> {
        let (mut keys, mut after) = (Vec::new(), None::<(String, Option<String>)>);
        loop {
            let marker = after.as_ref().map(|(key, version)| (key.as_str(), version.as_deref()));
            let page = self.list(bucket, prefix, marker).await?;
            let current = page.versions().iter().filter(|object| object.is_latest() == Some(true));
            keys.extend(current.filter_map(|object| object.key().map(str::to_owned)));
            let Some(next) = page.next_key_marker().filter(|_| page.is_truncated() == Some(true)) else {
                return Ok(keys);
            };
            // A key's latest version comes first, so a marker without a version skips the rest of its history.
            // A store that answers with the same key again is paged version by version.
            let is_same_key = marker.is_some_and(|(key, _)| key == next);
            after = Some((next.to_owned(), page.next_version_id_marker().filter(|_| is_same_key).map(str::to_owned)));
        }
    }
}

fn general(failure: &Failure) -> Unreadable {
    match failure.code.as_str() {
        "NoSuchBucket" => text!("missing: the bucket does not exist; check the stack's location").into(),
        _ => text!("unavailable: S3 failed with {}; try again", failure.describe()).into(),
    }
}
