use super::context::{fate, why_destroyed};
use super::prelude::*;
use super::safeguard::{self, Switch};

pub(super) const RULE: Rule = Rule {
    id: "audit-off",
    severity: High,
    summary: "CloudTrail or GuardDuty is deleted or switched off.",
    reports: "deleting or replacing a trail, a detector, a member or the administrator account, stopping logging or \
        ingestion, and disabling a detector or one of its features.",
    ignores: "a feature or detector that is created disabled.",
    blind_spot: "narrowed event selectors or regions, and another trail that still records the same events.",
    check,
};

const RECORDERS: &str = "aws_cloudtrail aws_guardduty_detector aws_guardduty_member aws_guardduty_invite_accepter \
    aws_guardduty_organization_admin_account";
pub(super) const SWITCHES: [Switch; 7] = [
    Switch::on("datasources.s3_logs.enable").of("aws_guardduty_detector"),
    Switch::on("datasources.kubernetes.audit_logs.enable").of("aws_guardduty_detector"),
    Switch::on("enable_logging").of("aws_cloudtrail"),
    Switch::off("suspend").of("aws_cloudtrail_event_data_store"),
    Switch::on("enable").of("aws_guardduty_detector"),
    Switch::on("status").of("aws_guardduty_detector_feature aws_guardduty_member_detector_feature"),
    Switch::on("auto_enable_organization_members").of("aws_guardduty_organization_configuration"),
];

fn check(change: &Change<'_>, _: &Context<'_>) -> Outcome {
    let hazard = |note: Text| {
        Hazard::new(High, note)
            .risk(text!("what happens in the account goes unrecorded or unnoticed"))
            .fix(text!("keep it on, or set up its successor in an earlier change"))
    };
    if change.destroys() && change.is_any_of(RECORDERS) {
        return hazard(text!("{}", fate(change))).cause(why_destroyed(change)).into();
    }
    safeguard::switched_off(change, &SWITCHES, || hazard(text!("is switched off")))
}
