//! Where each type writes its policies.

use crate::plan::Entry;

/// By attribute: the types whose policy says what a principal may do.
pub(in crate::rules) const IDENTITY_POLICIES: [(&str, &str); 3] = [
    ("policy", "aws_iam_policy aws_iam_role_policy aws_iam_user_policy aws_iam_group_policy aws_iot_policy"),
    ("inline_policy.policy", "aws_iam_role"),
    ("inline_policy", "aws_ssoadmin_permission_set_inline_policy"),
];

/// By attribute: the types whose policy says who may use a resource.
pub(in crate::rules) const RESOURCE_POLICIES: [(&str, &str); 10] = [
    ("assume_role_policy", "aws_iam_role"),
    (
        "policy",
        "aws_acmpca_policy aws_api_gateway_domain_name aws_api_gateway_rest_api aws_api_gateway_rest_api_policy \
        aws_backup_vault_policy aws_cloudwatch_event_bus_policy aws_codebuild_resource_policy aws_dynamodb_resource_policy \
        aws_ecr_registry_policy aws_ecr_repository_policy aws_ecrpublic_repository_policy aws_efs_file_system_policy \
        aws_glacier_vault_lock aws_glue_resource_policy aws_kinesis_resource_policy aws_kms_external_key aws_kms_key \
        aws_kms_key_policy aws_kms_replica_external_key aws_kms_replica_key aws_media_store_container_policy \
        aws_msk_cluster_policy aws_networkfirewall_resource_policy aws_oam_sink_policy aws_redshift_resource_policy \
        aws_redshiftserverless_resource_policy aws_s3_access_point aws_s3_bucket aws_s3_bucket_policy \
        aws_s3control_access_grants_instance_resource_policy aws_s3control_access_point_policy aws_s3control_bucket_policy \
        aws_s3control_object_lambda_access_point_policy aws_s3files_file_system_policy aws_s3vectors_vector_bucket_policy \
        aws_schemas_registry_policy aws_secretsmanager_secret aws_secretsmanager_secret_policy aws_ses_identity_policy \
        aws_sesv2_email_identity_policy aws_sns_topic aws_sns_topic_policy aws_sqs_queue aws_sqs_queue_policy \
        aws_vpclattice_auth_policy aws_vpclattice_resource_policy",
    ),
    (
        "policy_document",
        "aws_cloudwatch_log_resource_policy aws_codeartifact_domain_permissions_policy \
        aws_codeartifact_repository_permissions_policy aws_prometheus_resource_policy aws_xray_resource_policy",
    ),
    (
        "access_policies",
        "aws_elasticsearch_domain aws_elasticsearch_domain_policy aws_opensearch_domain aws_opensearch_domain_policy",
    ),
    (
        "access_policy",
        "aws_cloudsearch_domain_service_access_policy aws_cloudwatch_log_destination_policy aws_glacier_vault",
    ),
    (
        "resource_policy",
        "aws_s3tables_table_bucket_policy aws_s3tables_table_policy aws_sagemaker_model_package_group_policy",
    ),
    ("delivery_destination_policy", "aws_cloudwatch_log_delivery_destination_policy"),
    ("repository_policy", "aws_ecr_repository_creation_template"),
    ("details.policy", "aws_s3control_multi_region_access_point_policy"),
    ("s3_access_point.policy", "aws_fsx_s3_access_point_attachment"),
];

/// By attribute: the types that attach managed policies.
pub(in crate::rules) const ATTACHMENTS: [(&str, &str); 4] = [
    (
        "policy_arn",
        "aws_iam_role_policy_attachment aws_iam_user_policy_attachment aws_iam_group_policy_attachment aws_iam_policy_attachment",
    ),
    (
        "policy_arns",
        "aws_iam_role_policy_attachments_exclusive aws_iam_user_policy_attachments_exclusive aws_iam_group_policy_attachments_exclusive",
    ),
    ("managed_policy_arns", "aws_iam_role aws_ssoadmin_managed_policy_attachments_exclusive"),
    ("managed_policy_arn", "aws_ssoadmin_managed_policy_attachment"),
];

pub(in crate::rules) type Table = [(&'static str, &'static str)];

pub(in crate::rules) fn attribute(table: &Table, entry: &Entry<'_>) -> Option<&'static str> {
    table.iter().find(|(_, types)| entry.is_any_of(types)).map(|(attribute, _)| *attribute)
}
