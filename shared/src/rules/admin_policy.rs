use super::prelude::*;

pub(super) const RULE: Rule = Rule {
    id: "admin-policy",
    severity: High,
    summary: "AdministratorAccess is newly attached.",
    reports: "AdministratorAccess or IAMFullAccess for a role, user, group or permission set, in any partition and \
        through any form of attachment. PowerUserAccess is medium.",
    ignores: "a principal that already had it, permissions boundaries, and look-alikes such as AdministratorAccess-Amplify.",
    blind_spot: "attaching an existing policy of your own, adding a user to a group, and an ARN unknown until apply.",
    check,
};

fn check(change: &Change<'_>, context: &Context<'_>) -> Outcome {
    let attached = context.permissions.newly_attached(change);
    let policies = [("AdministratorAccess", High), ("IAMFullAccess", High), ("PowerUserAccess", Medium)];
    let found = policies.into_iter().find(|(policy, _)| attached.iter().any(|name| name == policy));
    let hazard = found.map(|(policy, severity)| {
        Hazard::new(severity, text!("attaches {}", policy))
            .risk(text!("its holder controls nearly everything in the account"))
            .fix(text!("attach a policy with the actions that it needs"))
    });
    hazard.into()
}
