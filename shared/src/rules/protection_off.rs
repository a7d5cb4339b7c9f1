use super::prelude::*;
use super::safeguard::{self, Switch};

pub(super) const RULE: Rule = Rule {
    id: "protection-off",
    severity: Medium,
    summary: "Deletion protection is switched off.",
    reports: "deletion or termination protection going from on to off, on any type that has it, and deleting a backup vault's lock.",
    ignores: "new resources that start without protection.",
    blind_spot: "`prevent_destroy`, which a plan does not show.",
    check,
};

pub(super) const SWITCHES: [Switch; 8] = [
    Switch::on("deletion_protection"),
    Switch::on("deletion_protection_enabled"),
    Switch::on("enable_deletion_protection"),
    Switch::on("delete_protection"),
    Switch::on("termination_protection"),
    Switch::on("termination_protection_enabled"),
    Switch::on("disable_api_termination"),
    Switch::on("replica.deletion_protection_enabled"),
];

fn check(change: &Change<'_>, context: &Context<'_>) -> Outcome {
    safeguard::lost(change, context, &SWITCHES, "aws_backup_vault_lock_configuration", || {
        Hazard::new(Medium, text!("loses its deletion protection"))
            .risk(text!("a later apply or a console click can delete it"))
            .fix(text!("keep it on until the delete itself is due"))
    })
}
