use super::prelude::*;

pub(super) const RULE: Rule = Rule {
    id: "public-snapshot",
    severity: High,
    summary: "A snapshot or image is shared with all accounts.",
    reports: "`all` newly among those who may use an AMI, an EBS or RDS snapshot, an Image Builder distribution or an SSM document.",
    ignores: "sharing with named accounts or organisations.",
    blind_spot: "an account-wide block on public sharing may still refuse it.",
    check,
};

/// By attribute: the types that share through it.
pub(super) const SHARING: [(&str, &str); 5] = [
    ("group", "aws_ami_launch_permission"),
    ("account_id", "aws_snapshot_create_volume_permission"),
    ("shared_accounts", "aws_db_snapshot aws_db_snapshot_copy aws_db_cluster_snapshot aws_rds_cluster_snapshot_copy"),
    (
        "distribution.ami_distribution_configuration.launch_permission.user_groups",
        "aws_imagebuilder_distribution_configuration",
    ),
    ("permissions.account_ids", "aws_ssm_document"),
];

fn check(change: &Change<'_>, _: &Context<'_>) -> Outcome {
    let Some((path, _)) = SHARING.into_iter().find(|(_, types)| change.verb.writes() && change.is_any_of(types)) else {
        return Outcome::clean();
    };
    let is_public = |side: Node<'_>| {
        side.all(path).into_iter().filter_map(Node::str).any(|account| account.eq_ignore_ascii_case("all"))
    };
    // A replacement shares another image or snapshot.
    let is_new = is_public(change.after()) && (change.verb == Verb::Replace || !is_public(change.before()));
    let hazard = is_new.then(|| {
        Hazard::new(High, text!("shares with every AWS account"))
            .cause(text!("{} includes all", path))
            .risk(text!("anyone can copy its contents, and a copy cannot be recalled"))
            .fix(text!("share it with named accounts"))
    });
    Outcome::from(hazard).or_pending(change, &[path])
}
