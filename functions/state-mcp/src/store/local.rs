//! A state file, or a folder of snapshots: oldest first by name, and timed by their files.

use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};

use chrono::{DateTime, SubsecRound, Utc};
use shared::text;

use super::{Download, UNVERSIONED, Unreadable, Version, VersionPage, Wanted};

struct Snapshot {
    path: PathBuf,
    size: u64,
    version: Version,
}

fn unreadable(error: io::Error) -> Unreadable {
    match error.kind() {
        ErrorKind::NotFound => {
            Unreadable::missing("there is no such file, or the folder holds no .tfstate or .json; check the path")
        }
        ErrorKind::PermissionDenied => text!("denied: this user may not read the file; check its permissions").into(),
        _ => text!("unavailable: the location is no regular file or folder that can be read; check the path").into(),
    }
}

fn snapshot(path: PathBuf, id: String) -> io::Result<Snapshot> {
    let metadata = path.metadata()?;
    if !metadata.is_file() {
        return Err(ErrorKind::InvalidInput.into());
    }
    let modified = DateTime::<Utc>::from(metadata.modified()?);
    let version = Version {
        id,
        etag: format!("{} {modified} {}", path.display(), metadata.len()),
        modified: modified.trunc_subsecs(0),
        is_delete_marker: false,
    };
    Ok(Snapshot { path, size: metadata.len(), version })
}

/// Newest first.
fn snapshots(path: &Path) -> io::Result<Vec<Snapshot>> {
    if !path.is_dir() {
        return Ok(vec![snapshot(path.to_owned(), UNVERSIONED.to_owned())?]);
    }
    let mut snapshots = Vec::new();
    for entry in path.read_dir()? {
        let (path, name) = entry.map(|entry| (entry.path(), entry.file_name().to_string_lossy().into_owned()))?;
        if !name.starts_with('.') && (name.ends_with(".tfstate") || name.ends_with(".json")) && path.is_file() {
            snapshots.push(snapshot(path, name)?);
        }
    }
    snapshots.sort_by(|a, b| b.version.id.cmp(&a.version.id));
    Ok(snapshots)
}

pub(super) fn versions(path: &Path) -> Result<VersionPage, Unreadable> {
    match snapshots(path) {
        Err(error) if error.kind() != ErrorKind::NotFound => Err(unreadable(error)),
        found => Ok(VersionPage {
            versions: found.into_iter().flatten().map(|snapshot| snapshot.version).collect(),
            next: None,
        }),
    }
}

pub(super) fn open(path: &Path, wanted: Wanted<'_>) -> Result<Option<Download>, Unreadable> {
    let found = match wanted {
        Wanted::Version(name) if path.is_dir() => snapshot(path.join(name), name.to_owned()),
        _ => snapshots(path).and_then(|all| all.into_iter().next().ok_or(ErrorKind::NotFound.into())),
    };
    let Snapshot { path, size, version } = found.map_err(unreadable)?;
    if matches!(wanted, Wanted::Current { unless: Some(etag) } if etag == version.etag) {
        return Ok(None);
    }
    let body = async move { tokio::fs::read(path).await.map_err(|error| unreadable(error).reason) };
    Ok(Some(Download { version, size, body: Box::pin(body) }))
}
