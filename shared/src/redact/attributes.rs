//! What an attribute's name, in snake case, says about its value.

use std::sync::LazyLock;

use foldhash::HashSet;

fn last_word(name: &str) -> &str {
    name.rsplit('_').next().unwrap_or(name)
}

/// Whether a word is in a fixed list with spaces between its words. Every key of every value is tried on several.
macro_rules! is_among {
    ($word:expr, $words:expr $(,)?) => {{
        static LISTED: LazyLock<HashSet<&str>> = LazyLock::new(|| $words.split_ascii_whitespace().collect());
        LISTED.contains($word)
    }};
}

/// Carries whatever its author put there, so even a document inside it has no part that is known to be harmless.
pub(super) fn is_payload(name: &str) -> bool {
    const WORDS: &str = "value values content contents body data input inputs payload item result output outputs \
        parameters params arguments args variables environment env headers header command commands cmd script scripts \
        entrypoint point base64 plaintext blob rendered properties overrides triggers labels options assign";
    is_among!(last_word(name), WORDS)
}

/// Holds code, a query or a file.
pub(super) fn is_free_form(name: &str) -> bool {
    const WORDS: &str = "code template templates buildspec spec query sql statement statements string strings records \
        png xml yaml json document definition configuration config text html settings attributes mapping webhook dsn \
        license signature metadata conf configs configurations context manifest arg jdbcurl";
    const ORDINARY: &str = "status_code http_code grpc_code error_code response_code country_code continent_code \
        launch_template launch_configuration mount_point access_point task_definition job_definition \
        compute_environment runtime_environment security_configuration mfa_configuration treat_missing_data \
        username_attributes alias_attributes auto_verified_attributes read_attributes write_attributes index_document \
        error_document allow_headers allowed_headers expose_headers access_string language_code service_code quota_code \
        product_code http_redirect_code default_result tag_value tag_values";
    (is_payload(name) || is_among!(last_word(name), WORDS)) && !is_among!(name, ORDINARY)
}

/// Free-form, but in a JSON format of AWS's, so that its structural parts can be told from the rest.
pub(super) fn is_definition(name: &str) -> bool {
    is_among!(name, "definition container_properties ecs_properties node_properties")
}

/// A long number that is plainly no secret: an account's id, or a database's setting.
pub(super) fn is_expected_number(type_name: &str, name: &str, text: &str) -> bool {
    let is_setting = type_name.ends_with("_parameter_group") && name == "value";
    text.len() <= 12 && text.bytes().all(|byte| byte.is_ascii_digit()) && (is_setting || name.ends_with("account_id"))
}

/// A block whose `value` or `values` route traffic or select things, and hold no secret.
pub(super) fn has_plain_values(block: &str) -> bool {
    is_among!(block, "path_pattern host_header source_ip http_request_method filter dimension dimensions tag tags")
}

/// A map that labels a resource. Every other map is closed.
pub(super) fn is_tags(name: &str) -> bool {
    last_word(name) == "tags" || is_among!(name, "tags_all tag dimensions timeouts")
}

/// Names the value beside it, in a name and value pair.
pub(super) fn is_pair_label(name: &str) -> bool {
    is_among!(name, "name key parameter_key parameter_name header_name http_header_name variable")
}

pub(super) fn is_pair_value(name: &str) -> bool {
    is_among!(name, "value values value_from parameter_value header_value")
}

/// Identifies something, so random characters are expected.
pub(super) fn is_identifier(name: &str) -> bool {
    const WORDS: &str = "id ids arn arns name names identifier identifiers bucket role roles cluster family image \
        fqdn domain address dns uuid group groups version revision table queue";
    is_among!(last_word(name), WORDS) || is_among!(name, "image_uri arn_suffix repository_url queue_url value_from")
}

/// Identifies something under a provider whose attributes are shown only if they are listed.
pub(super) fn is_listed_identifier(name: &str) -> bool {
    is_identifier(name) || is_among!(last_word(name), "uid link scope member members email account")
}

/// Picks one of a provider's sizes, which are spelt like `GP_Standard_D2ds_v5`.
pub(super) fn is_size(name: &str) -> bool {
    is_among!(last_word(name), "size sku tier type class")
}

/// Labels or describes, so that naming a resource there is no use of it.
pub(crate) fn only_describes(name: &str) -> bool {
    is_tags(name) || is_prose(name) || last_word(name) == "labels"
}

pub(super) fn is_prose(name: &str) -> bool {
    is_among!(
        last_word(name),
        "description desc comment comments note notes message messages reason subject title summary cause",
    )
}

/// A part of a policy, a container definition, a state machine or an event pattern that gives it its structure.
pub(super) fn is_structural(name: &str) -> bool {
    const NAMES: &str = "version id sid effect action not_action resource not_resource principal not_principal aws service \
        federated canonical_user name image family hostname user working_directory protocol app_protocol log_driver \
        awslogs_group awslogs_stream_prefix container_name container_path source_volume source_container condition \
        value_from add drop type start_at next default error_equals error variable input_path output_path result_path \
        items_path query_language comment description cause source detail_type event_name event_source region \
        tag_status count_type count_unit redrive_permission backoff_function title stat view metrics";
    is_among!(name, NAMES)
}

/// A policy condition that says who may call or how, as opposed to one that tests a shared secret.
pub(super) fn is_descriptive_condition(key: &str) -> bool {
    const KEYS: &str = "sub aud amr sourceaccount sourceowner principalaccount resourceaccount calleraccount \
        principalorgpaths principaltype viaservice passedtoservice awsservicename prefix delimiter x-amz-acl tagkeys \
        x-amz-server-side-encryption x-amz-server-side-encryption-aws-kms-key-id tlsversion functionurlauthtype \
        multifactorauthage instancetype job_workflow_ref repository repository_id";
    let name = key.rsplit(':').next().unwrap_or(key).to_ascii_lowercase();
    key.contains(':') && is_among!(name.as_str(), KEYS)
}
