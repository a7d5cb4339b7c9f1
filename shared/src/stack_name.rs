use std::fmt;
use std::str::FromStr;

use serde::Serialize;

/// One or more `/`-separated segments of letters, digits, `_`, `.` and `-`.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, schemars::JsonSchema)]
#[schemars(inline, description = "A stack's name.")]
pub struct StackName(String);

#[derive(Debug, thiserror::Error)]
#[error(
    "a stack name is one or more /-separated segments of letters, digits, '_', '.' and '-' (never '.' or '..'), \
     at most 200 characters, such as envs/prod/network"
)]
pub struct StackNameError;

impl StackName {
    pub fn as_str(&self) -> &str {
        &self.0
    }

    /// Makes a name from a file or object name, which may hold any character.
    pub fn from_path(path: &str) -> Result<Self, StackNameError> {
        path.replace("env:/", "env/").replace(|c| c != '/' && !is_allowed(c), "_").parse()
    }
}

fn is_allowed(character: char) -> bool {
    character.is_ascii_alphanumeric() || matches!(character, '_' | '.' | '-')
}

impl FromStr for StackName {
    type Err = StackNameError;

    fn from_str(name: &str) -> Result<Self, Self::Err> {
        let is_segment = |segment: &str| !matches!(segment, "" | "." | "..") && segment.chars().all(is_allowed);
        (name.len() <= 200 && name.split('/').all(is_segment)).then(|| Self(name.to_owned())).ok_or(StackNameError)
    }
}

impl fmt::Display for StackName {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.0)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn refuses_names_that_could_become_other_places() {
        for name in ["", "a//b", "/a", "a/", "../a", "a/./b", "a b", "a#2", &"a".repeat(201)] {
            assert!(name.parse::<StackName>().is_err(), "{name}");
        }
        assert_eq!(StackName::from_path("env:/blue/my app").unwrap().as_str(), "env/blue/my_app");
    }
}
