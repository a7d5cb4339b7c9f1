use super::context::permissions::{managed_name, pending_attachment};
use super::prelude::*;
use crate::report::Severity;

pub(super) const RULE: Rule = Rule {
    id: "admin-policy",
    severity: High,
    summary: "AdministratorAccess is newly attached.",
    reports: "AdministratorAccess, IAMFullAccess or an existing policy of this stack that amounts to them, for a role, \
        user, group or permission set, in any partition and through any form of attachment. PowerUserAccess is medium.",
    ignores: "a principal that already had it, permissions boundaries, and look-alikes such as AdministratorAccess-Amplify.",
    blind_spot: "attaching a policy that another stack manages, and adding a user to a group.",
    check,
};

const POLICIES: [(&str, Severity); 3] =
    [("AdministratorAccess", High), ("IAMFullAccess", High), ("PowerUserAccess", Medium)];

fn check(change: &Change<'_>, context: &Context<'_>) -> Outcome {
    let attached = context.permissions.newly_attached(change);
    let is_own_admin = attached.iter().any(|arn| context.permissions.admin_policies.contains(arn));
    let managed = POLICIES.into_iter().find(|(policy, _)| attached.iter().any(|arn| managed_name(arn) == Some(policy)));
    let hazard = is_own_admin.then_some(("a policy that allows every IAM action", High)).or(managed).map(
        |(policy, severity)| {
            Hazard::new(severity, text!("attaches {}", policy))
                .risk(text!("its holder controls nearly everything in the account"))
                .fix(text!("attach a policy with the actions that it needs"))
        },
    );
    Outcome { hazard, unchecked: pending_attachment(change) }
}
