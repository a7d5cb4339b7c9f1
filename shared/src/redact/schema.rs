//! What the providers' schemas say about each type.

use std::collections::HashMap;
use std::sync::LazyLock;

use serde_json::Value;

use crate::address::Mode;

/// Sensitive paths by whether the type is a data source, and its name.
static TABLE: LazyLock<HashMap<(bool, &str), &str>> = LazyLock::new(|| {
    let rows = include_str!("../../data/sensitive.txt").lines().filter(|line| !line.starts_with('#'));
    rows.map(|row| row.split_once(' ').unwrap_or((row, "")))
        .map(|(name, paths)| (name.strip_prefix("data.").map_or((false, name), |name| (true, name)), paths))
        .collect()
});

/// What the random provider generates. It calls few of these sensitive, but people make secrets of all of them.
const GENERATED: &str = "id result hex dec b64_std b64_url b64 base64";

/// A resource or data source type.
#[derive(Clone, Copy)]
pub(crate) struct Kind<'a> {
    pub(super) name: &'a str,
    /// `None` for a type that is not in the table.
    paths: Option<&'static str>,
}

impl<'a> Kind<'a> {
    pub(crate) fn new(mode: Mode, name: &'a str) -> Self {
        Self { name, paths: TABLE.get(&(mode == Mode::Data, name)).copied() }
    }

    pub(super) fn is_known(self) -> bool {
        self.paths.is_some()
    }

    pub(crate) fn sensitive_paths(self) -> impl Iterator<Item = &'static str> {
        let generated = if self.name.starts_with("random_") { GENERATED } else { "" };
        self.paths.unwrap_or_default().split_whitespace().chain(generated.split_whitespace())
    }

    /// Whether this object's hidden values are as likely to be part of a name as to be a secret: a random suffix, or
    /// an unencrypted parameter that hands a bucket's name to another stack.
    pub(super) fn is_published(self, attributes: &Value) -> bool {
        match self.name {
            "random_password" | "random_bytes" => false,
            "aws_ssm_parameter" => attributes["type"] != "SecureString",
            name => name.starts_with("random_"),
        }
    }
}
