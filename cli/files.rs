//! Reads the files that a command is given.

use std::fs::File;
use std::io::{ErrorKind, Read};
use std::path::Path;
use std::sync::Arc;

use host::RawFile;
use host::env::SizeLimit;
use rego::{Folder, Sandbox};
use shared::safe::ToText;
use shared::{Config, Text, text};

use crate::error::CommandError;

pub(crate) const DEFAULT_CONFIG: &str = "tfwarden.toml";

pub(crate) fn show(path: &Path) -> Text {
    Text::unchecked_identifier(&path.to_string_lossy())
}

pub(crate) fn cannot(verb: &'static str, path: &Path, error: &std::io::Error) -> CommandError {
    let cause = match error.kind() {
        ErrorKind::NotFound => text!("no such file"),
        kind => kind.to_text(),
    };
    CommandError::File { verb, path: show(path), cause }
}

/// Reads a file, or stdin for `-`, up to the size limit.
pub(crate) fn read(path: &Path) -> Result<RawFile, CommandError> {
    let (limit, failed) = (SizeLimit::from_env()?, |error| cannot("read", path, &error));
    let mut bytes = Vec::new();
    let source: Box<dyn Read> = if path == Path::new("-") {
        Box::new(std::io::stdin())
    } else {
        let size = path.metadata().map_err(failed)?.len();
        limit.admit(size)?;
        bytes.reserve_exact(usize::try_from(size).unwrap_or_default());
        Box::new(File::open(path).map_err(failed)?)
    };
    source.take(limit.bytes() + 1).read_to_end(&mut bytes).map_err(failed)?;
    limit.admit(bytes.len() as u64)?;
    Ok(bytes.into())
}

/// The named file, or `./tfwarden.toml` if there is one, with the policies that it names.
pub(crate) fn config(path: Option<&Path>) -> Result<Arc<Config>, CommandError> {
    config_with_policies(path, None, |sandbox| sandbox)
}

/// `folder` stands in for the one that the file names.
pub(crate) fn config_for_review(path: Option<&Path>, folder: Option<&Path>) -> Result<Arc<Config>, CommandError> {
    config_with_policies(path, folder, Sandbox::with_worker_waiting)
}

fn config_with_policies(
    path: Option<&Path>,
    folder: Option<&Path>,
    prepare: fn(Sandbox) -> Sandbox,
) -> Result<Arc<Config>, CommandError> {
    let path = path.or(Some(Path::new(DEFAULT_CONFIG)).filter(|default| default.symlink_metadata().is_ok()));
    let config = match path {
        Some(path) => Config::parse(&read(path)?.into_unchecked_bytes()).map_err(Text::from)?,
        None => Config::default(),
    };
    let settings = config.policy_settings();
    let beside_config = path.and_then(Path::parent).unwrap_or(Path::new(""));
    let named = settings.folder.as_ref().map(|named| beside_config.join(named.as_str()));
    let Some(folder) = folder.or(named.as_deref()) else { return Ok(Arc::new(config)) };
    // A folder that cannot be read fails each review, so that the report and the comment say why.
    let policies = prepare(Sandbox::new(Folder::read(folder, settings)));
    Ok(Arc::new(config.with_policies(policies)))
}
