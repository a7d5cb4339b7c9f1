use super::context::permissions;
use super::context::policy_places::RESOURCE_POLICIES;
use super::prelude::*;

pub(super) const RULE: Rule = Rule {
    id: "public-policy",
    severity: High,
    summary: "A trust or resource policy newly admits any principal.",
    reports: "Principal `*`, Allow with NotPrincipal, and GitHub, GitLab or HCP Terraform tokens with no test of the \
        subject, unless a condition limits who calls. Also Lambda, layer and event bus permissions for `*`. \
        `IfExists`, negations, wildcard accounts, TLS and external ids limit nobody.",
    ignores: "principals limited by organisation, account, source or network, and VPC endpoint policies.",
    blind_spot: "a named account that is not yours.",
    check,
};

/// Types that grant to one `principal`, and the attributes that limit it.
pub(super) const PERMISSIONS: [(&str, &str); 3] = [
    ("aws_lambda_permission", "source_arn source_account principal_org_id"),
    ("aws_lambda_layer_version_permission", "organization_id"),
    ("aws_cloudwatch_event_permission", "condition"),
];

fn check(change: &Change<'_>, context: &Context<'_>) -> Outcome {
    let open = |actions: Text| {
        Hazard::new(High, text!("lets anyone call {}", actions))
            .cause(text!("it admits any principal, and no condition limits who"))
            .fix(text!("name the principals, or add a condition such as aws:PrincipalOrgID or aws:SourceArn"))
    };
    if let Some((_, limits)) = PERMISSIONS.iter().find(|(name, _)| *name == change.type_name() && change.verb.writes())
    {
        let is_open = |side: Node<'_>, unknown: Node<'_>| {
            let is_set = |name| {
                side.get(name).items().any(|value| value.is_object() || value.str().is_some_and(|text| text != "*"))
            };
            side.get("principal").str() == Some("*")
                && !limits.split(' ').any(|name| is_set(name) || unknown.get(name).any_set())
        };
        let action = change.after().get("action");
        let was_open = is_open(change.before(), Node::NULL) && change.before().get("action").same_as(action);
        let is_new = is_open(change.after(), change.unknown()) && (!was_open || context.is_retargeted(change));
        let hazard = is_new.then(|| open(action.str().map_or(text!("it"), |action| change.quote(action))));
        return Outcome::from(hazard).or_pending(change, &["principal"]);
    }
    let grants = context.permissions.new_public_grants(change);
    let hazard = (!grants.is_empty()).then(|| open(permissions::actions(change, &grants)));
    Outcome { hazard, unchecked: permissions::unreadable(&RESOURCE_POLICIES, change) }
}
