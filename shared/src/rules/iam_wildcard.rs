use super::context::permissions;
use super::context::policy_places::{IDENTITY_POLICIES, attribute};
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
        outright. Of a policy that is unknown until apply, only the actions in its data source are seen.",
    check,
};

pub(super) fn is_wildcard(grant: &Grant) -> bool {
    matches!(grant.action, Scope::AllBut(_)) || grant.action.includes("iam:*")
}

fn check(change: &Change<'_>, context: &Context<'_>) -> Outcome {
    let grants = context.permissions.new_grants(change, |grant| Vec::from_iter(is_wildcard(&grant).then_some(grant)));
    let actions =
        (!grants.is_empty()).then(|| permissions::actions(change, &grants)).or_else(|| in_pending_document(change));
    let hazard = actions.map(|actions| {
        Hazard::new(High, text!("newly allows {}", actions))
            .risk(text!("its holder can give itself any permission in the account"))
            .fix(text!("list the actions that it needs"))
    });
    Outcome { hazard, unchecked: permissions::unreadable(&IDENTITY_POLICIES, change) }
}

/// One unknown ARN makes a whole policy unknown, though the plan still shows its document's other statements.
fn in_pending_document(change: &Change<'_>) -> Option<Text> {
    let path = attribute(&IDENTITY_POLICIES, change).filter(|path| change.verb.writes() && change.is_unknown(path))?;
    let document = change.pending_document(path)?;
    let statements = document.after().all("statement");
    let has_denial = statements.iter().any(|statement| statement.get("effect").str() == Some("Deny"));
    if has_denial || permissions::identity_grants(change, change.before()).iter().any(is_wildcard) {
        return None;
    }
    let mut actions = statements.iter().flat_map(|statement| statement.get("actions").strings());
    actions.find(|action| Scope::Only((*action).to_owned()).includes("iam:*")).map(|action| document.quote(action))
}
