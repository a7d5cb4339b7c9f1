use super::context::permissions;
use super::iam_wildcard::is_wildcard;
use super::prelude::*;
use crate::policy::{Grant, Scope};

pub(super) const RULE: Rule = Rule {
    id: "iam-service-wildcard",
    severity: Medium,
    summary: "A policy newly allows every action of a service.",
    reports: "`s3:*` and the like in identity policies, and newly attached AWS policies that end in `FullAccess`.",
    ignores: "narrower globs such as `s3:Get*`, and resource policies, the default KMS key policy among them.",
    blind_spot: "a long list of actions that amounts to the whole service.",
    check,
};

fn is_service_wide(grant: &Grant) -> bool {
    let Scope::Only(action) = &grant.action else { return false };
    !is_wildcard(grant)
        && action.split_once(':').is_some_and(|(_, name)| !name.is_empty() && name.chars().all(|c| c == '*'))
}

fn check(change: &Change<'_>, context: &Context<'_>) -> Outcome {
    let grants =
        context.permissions.new_grants(change, |grant| Vec::from_iter(is_service_wide(&grant).then_some(grant)));
    let is_full_access = |arn: &String| {
        permissions::managed_name(arn).is_some_and(|name| name.ends_with("FullAccess") && name != "IAMFullAccess")
    };
    let note = if !grants.is_empty() {
        text!("newly allows {}", permissions::actions(change, &grants))
    } else if context.permissions.newly_attached(change).iter().any(is_full_access) {
        text!("attaches a FullAccess policy")
    } else {
        return Outcome::clean();
    };
    Hazard::new(Medium, note)
        .risk(text!("that includes deleting and sharing"))
        .fix(text!("list the actions that it needs"))
        .into()
}
