use super::context::permissions;
use super::context::policy_places::IDENTITY_POLICIES;
use super::prelude::*;
use crate::policy::{Grant, Scope};

pub(super) const RULE: Rule = Rule {
    id: "iam-wildcard",
    severity: High,
    summary: "A policy newly allows every action, or every IAM action.",
    reports: "`*`, `*:*`, `iam:*`, globs that amount to them, and Allow with NotAction, in managed, inline and \
        permission-set policies. Widening the resources or dropping a condition counts as new.",
    ignores: "Deny statements, and policies that are reformatted, narrowed or moved between forms.",
    blind_spot: "a permissions boundary that allows `*` is reported too. Dropping a Deny counts only if it denied IAM \
        outright. A policy that is unknown until apply is not checked, even where its source is partly known.",
    check,
};

pub(super) fn is_wildcard(grant: &Grant) -> bool {
    matches!(grant.action, Scope::AllBut(_)) || grant.action.includes("iam:*")
}

fn check(change: &Change<'_>, context: &Context<'_>) -> Outcome {
    let grants = context.permissions.new_grants(change, |grant| Vec::from_iter(is_wildcard(&grant).then_some(grant)));
    let hazard = (!grants.is_empty()).then(|| {
        Hazard::new(High, text!("newly allows {}", permissions::actions(change, &grants)))
            .risk(text!("its holder can give itself any permission in the account"))
            .fix(text!("list the actions that it needs"))
    });
    Outcome { hazard, unchecked: permissions::unreadable(&IDENTITY_POLICIES, change) }
}
