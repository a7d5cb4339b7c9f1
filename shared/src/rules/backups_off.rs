use super::prelude::*;
use super::safeguard::{self, Switch};

pub(super) const RULE: Rule = Rule {
    id: "backups-off",
    severity: Medium,
    summary: "Backups or versioning are switched off.",
    reports: "retention going to zero, point-in-time recovery, versioning or the final snapshot going off, and deleting \
        a backup plan, selection or policy, or a bucket's versioning.",
    ignores: "shorter retention, and new resources that start without backups.",
    blind_spot: "backups that another stack or tool takes.",
    check,
};

const HELPERS: &str =
    "aws_s3_bucket_versioning aws_efs_backup_policy aws_backup_plan aws_backup_selection aws_dlm_lifecycle_policy";
pub(super) const SWITCHES: [Switch; 15] = [
    Switch::on("backup_retention_period"),
    Switch::on("backup_retention_enabled"),
    Switch::on("automatic_backup_retention_days"),
    Switch::on("automated_snapshot_retention_period"),
    Switch::on("snapshot_retention_limit"),
    Switch::on("point_in_time_recovery.enabled").of("aws_dynamodb_table"),
    Switch::on("point_in_time_recovery").of("aws_dynamodb_table_replica"),
    Switch::on("point_in_time_recovery.status").of("aws_keyspaces_table"),
    Switch::on("versioning.enabled"),
    Switch::on("versioning_configuration.status").of("aws_s3_bucket_versioning"),
    Switch::on("backup_policy.status").of("aws_efs_backup_policy"),
    Switch::on("state").of("aws_dlm_lifecycle_policy"),
    Switch::on("final_snapshot"),
    Switch::off("skip_final_snapshot"),
    Switch::off("skip_final_backup"),
];

fn check(change: &Change<'_>, context: &Context<'_>) -> Outcome {
    safeguard::lost(change, context, &SWITCHES, HELPERS, || {
        Hazard::new(Medium, text!("switches off backups or versioning"))
            .risk(text!("overwritten or deleted data cannot be restored"))
            .fix(text!("keep it on, or check that another backup covers the data"))
    })
}
