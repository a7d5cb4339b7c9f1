//! AWS's actions and managed policies, from the tables that `scripts/make-iam-tables` makes.
//!
//! Each table has a line for each key, in order, so a lookup parses one line of several megabytes.

use std::collections::BTreeMap;

use memchr::{memchr, memrchr};

const ACTIONS: &str = include_str!("../../data/iam/actions.tsv");
const MANAGED_POLICIES: &str = include_str!("../../data/iam/managed-policies.tsv");

/// The rest of the line that starts with this key and a tab.
fn find(table: &'static str, key: &str) -> Option<&'static str> {
    find_line(table, key).map(|(_, value)| value)
}

fn find_line(table: &'static str, key: &str) -> Option<(&'static str, &'static str)> {
    let mut rest = table;
    while !rest.is_empty() {
        let middle = rest.len() / 2;
        let start = memrchr(b'\n', &rest.as_bytes()[..middle]).map_or(0, |newline| newline + 1);
        let end = middle + memchr(b'\n', &rest.as_bytes()[middle..])?;
        let (line, after) = (&rest[start..end], &rest[end + 1..]);
        let (found, value) = line.split_once('\t')?;
        match found.cmp(key) {
            std::cmp::Ordering::Equal => return Some((found, value)),
            std::cmp::Ordering::Less => rest = after,
            std::cmp::Ordering::Greater => rest = &rest[..start],
        }
    }
    None
}

/// The JSON of one of AWS's own policies, by its name without a path.
pub(crate) fn managed_policy(name: &str) -> Option<&'static str> {
    find(MANAGED_POLICIES, name)
}

/// The name in the ARN of a policy that AWS manages.
pub(crate) fn managed_name(arn: &str) -> Option<&str> {
    arn.split_once(":iam::aws:policy/")?.1.rsplit('/').next()
}

pub(crate) struct Action {
    pub(crate) service: &'static str,
    /// As AWS spells it, without its service.
    pub(crate) name: &'static str,
    /// The kinds of resource that it acts on. With none, a policy can allow it only on `*`.
    pub(crate) resource_types: Vec<&'static str>,
}

impl Action {
    /// Whether it acts on what a bucket or a search domain holds, and not on the whole.
    pub(crate) fn takes_objects(&self) -> bool {
        let acts_on = |name| self.resource_types.contains(&name);
        (acts_on("object") && !acts_on("bucket")) || self.name.starts_with("ESHttp")
    }
}

/// Looks up `service:Action`, in any letter case.
pub(crate) fn action(action: &str) -> Option<Action> {
    let (service, name) = action.split_once(':')?;
    let (service, listed) = find_line(ACTIONS, &service.to_ascii_lowercase())?;
    let actions: BTreeMap<&'static str, Vec<&'static str>> = serde_json::from_str(listed).ok()?;
    let (name, resource_types) = actions.into_iter().find(|(known, _)| known.eq_ignore_ascii_case(name))?;
    Some(Action { service, name, resource_types })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_line_of_both_tables_is_found() {
        for table in [ACTIONS, MANAGED_POLICIES] {
            assert!(table.lines().count() > 400);
            for (key, value) in table.lines().map(|line| line.split_once('\t').unwrap()) {
                assert_eq!(find(table, key), Some(value), "{key}");
            }
            assert_eq!(find(table, "no-such-key"), None);
        }
    }

    #[test]
    fn an_action_is_found_in_any_letter_case() {
        let found = action("S3:getobject").unwrap();
        assert_eq!(found.name, "GetObject");
        assert!(found.resource_types.contains(&"object"));
    }
}
