use super::iam_wildcard::is_wildcard;
use super::prelude::*;
use crate::policy::{Grant, Scope};

pub(super) const RULE: Rule = Rule {
    id: "iam-escalation",
    severity: High,
    summary: "A policy newly allows passing any role, or rewriting any principal's permissions.",
    reports: "`iam:PassRole`, and actions that attach or rewrite policies or mint another user's credentials, on `*` \
        or on every role, user, group or policy. Globs such as `iam:Put*` count.",
    ignores: "the same actions on named resources or under a path, and read-only IAM actions.",
    blind_spot: "escalation through a named role that is itself powerful, or through other services.",
    check,
};

const ACTIONS: [&str; 17] = [
    "iam:PassRole",
    "iam:AttachRolePolicy",
    "iam:AttachUserPolicy",
    "iam:AttachGroupPolicy",
    "iam:PutRolePolicy",
    "iam:PutUserPolicy",
    "iam:PutGroupPolicy",
    "iam:CreatePolicyVersion",
    "iam:SetDefaultPolicyVersion",
    "iam:UpdateAssumeRolePolicy",
    "iam:PutRolePermissionsBoundary",
    "iam:PutUserPermissionsBoundary",
    "iam:DeleteRolePermissionsBoundary",
    "iam:DeleteUserPermissionsBoundary",
    "iam:AddUserToGroup",
    "iam:CreateAccessKey",
    "iam:UpdateLoginProfile",
];

fn is_on_everything(grant: &Grant) -> bool {
    let Scope::Only(resource) = &grant.resource else { return true };
    let mut parts = resource.splitn(6, ':');
    let is_iam = parts.nth(2).is_none_or(|service| matches!(service, "iam" | "*"));
    is_iam
        && matches!(
            resource.rsplit(':').next(),
            Some("*" | "role/*" | "user/*" | "group/*" | "policy/*" | "role*" | "*/*")
        )
}

fn check(change: &Change<'_>, context: &Context<'_>) -> Outcome {
    let grants = context.permissions.new_grants(change, |grant| {
        let applies = |action: &&str| !is_wildcard(&grant) && is_on_everything(&grant) && grant.action.includes(action);
        ACTIONS.into_iter().filter(applies).map(|action| grant.with_action(action)).collect()
    });
    if grants.is_empty() {
        return Outcome::clean();
    }
    let actions = ACTIONS.into_iter().filter(|action| grants.iter().any(|grant| grant.action.includes(action)));
    let actions = if change.has_marks() { text!("privileged IAM actions") } else { Text::list(actions, 3) };
    Hazard::new(High, text!("newly allows {} on every resource", actions))
        .risk(text!("its holder can act as a more powerful principal"))
        .fix(text!("name the roles, users or policies that it may touch"))
        .into()
}
