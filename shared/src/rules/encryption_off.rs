use super::prelude::*;
use super::safeguard::{self, Switch};

pub(super) const RULE: Rule = Rule {
    id: "encryption-off",
    severity: Medium,
    summary: "Encryption is switched off.",
    reports: "encryption at rest or in transit going from on to off, disabling a KMS key, and deleting a bucket's \
        encryption configuration or the account's default for EBS.",
    ignores: "changing from one key to another, and new resources that start unencrypted.",
    blind_spot: "services that still encrypt with a key of their own.",
    check,
};

const HELPERS: &str = "aws_s3_bucket_server_side_encryption_configuration aws_ebs_encryption_by_default";
pub(super) const SWITCHES: [Switch; 18] = [
    Switch::on("encrypted"),
    Switch::on("storage_encrypted"),
    Switch::on("kms_encrypted"),
    Switch::on("at_rest_encryption_enabled"),
    Switch::on("transit_encryption_enabled"),
    Switch::on("tls_enabled"),
    Switch::on("root_block_device.encrypted"),
    Switch::on("block_device_mappings.ebs.encrypted"),
    Switch::on("server_side_encryption.enabled"),
    Switch::on("encrypt_at_rest.enabled"),
    Switch::on("node_to_node_encryption.enabled"),
    Switch::on("encryption_info.encryption_in_transit.client_broker"),
    Switch::on("encryption_type").of("aws_kinesis_stream"),
    Switch::on("enabled").of("aws_ebs_encryption_by_default"),
    Switch::on("is_enabled").of("aws_kms_key"),
    Switch::on("kms_master_key_id").of("aws_sns_topic"),
    Switch::on("kms_master_key_id").of("aws_sqs_queue"),
    Switch::on("sqs_managed_sse_enabled"),
];

fn check(change: &Change<'_>, context: &Context<'_>) -> Outcome {
    // A queue has two ways to be encrypted, and may go from one to the other.
    let after = change.after();
    let has_key = after.get("kms_master_key_id").str().is_some() || change.is_unknown("kms_master_key_id");
    if change.type_name() == "aws_sqs_queue" && (has_key || after.get("sqs_managed_sse_enabled").is_true()) {
        return Outcome::clean();
    }
    safeguard::lost(change, context, &SWITCHES, HELPERS, || {
        Hazard::new(Medium, text!("switches off encryption"))
            .risk(text!("data is kept or sent without the protection that it had"))
            .fix(text!("keep it on"))
    })
}
