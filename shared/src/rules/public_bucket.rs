use super::prelude::*;

pub(super) const RULE: Rule = Rule {
    id: "public-bucket",
    severity: High,
    summary: "A bucket is made public, or loses its public access block.",
    reports: "public canned ACLs and grants to all users, and a bucket's or account's public access block that is \
        weakened, deleted, or created with a setting off. `public-policy` covers bucket policies.",
    ignores: "a block that is deleted with its bucket.",
    blind_spot: "an account-wide block in another stack may still protect the bucket.",
    check,
};

const BLOCKS: &str = "aws_s3_bucket_public_access_block aws_s3_account_public_access_block";
const SETTINGS: [&str; 4] =
    ["block_public_acls", "block_public_policy", "ignore_public_acls", "restrict_public_buckets"];

fn check(change: &Change<'_>, context: &Context<'_>) -> Outcome {
    if change.is_any_of(BLOCKS) {
        Outcome::from(unblocked(change, context)).or_pending(change, &SETTINGS)
    } else if change.is_any_of("aws_s3_bucket aws_s3_bucket_acl") && change.verb.writes() {
        let bucket = change.after().get("bucket").str().and_then(|name| context.bucket_acls.get(name));
        let mut had = bucket.map(|bucket| public_permissions(bucket.node())).unwrap_or_default();
        had.extend(public_permissions(change.before()).into_iter().filter(|_| !context.is_retargeted(change)));
        let is_new = public_permissions(change.after())
            .iter()
            .any(|permission| !had.contains(permission) && !had.contains(&"FULL_CONTROL"));
        let hazard = is_new.then(|| {
            Hazard::new(High, text!("makes the bucket public"))
                .cause(text!("its ACL grants access to all users, or to every AWS account"))
                .fix(text!("keep the bucket private, and serve it through CloudFront or presigned URLs"))
        });
        Outcome::from(hazard).or_pending(change, &["acl"])
    } else {
        Outcome::clean()
    }
}

fn unblocked(change: &Change<'_>, context: &Context<'_>) -> Option<Hazard> {
    // S3 starts every new bucket with all four settings on. An account starts with none.
    let starts_on = change.verb == Verb::Create && change.type_name() == "aws_s3_bucket_public_access_block";
    let was_on = |name: &&str| starts_on || change.before().get(name).is_true();
    let is_off = |name: &&str| {
        context.leaves_parent_bare(change)
            || (change.verb.writes() && !change.after().get(name).is_true() && !change.is_unknown(name))
    };
    let lifted: Vec<&'static str> = SETTINGS.into_iter().filter(was_on).filter(is_off).collect();
    let cause = if context.leaves_parent_bare(change) {
        text!("the block is taken away")
    } else {
        text!("it switches off {}", Text::list(&lifted, 4))
    };
    (!lifted.is_empty()).then(|| {
        Hazard::new(High, text!("stops blocking public access"))
            .cause(cause)
            .risk(text!("a public policy or ACL now takes effect"))
            .fix(text!("keep all four settings on"))
    })
}

fn public_permissions(side: Node<'_>) -> Vec<&str> {
    let canned: &[&str] = match side.get("acl").str() {
        Some("public-read" | "authenticated-read") => &["READ"],
        Some("public-read-write") => &["READ", "WRITE"],
        _ => &[],
    };
    let is_public = |grant: &Node<'_>| {
        let mut groups = grant.all("grantee.uri").into_iter().chain(grant.all("uri")).filter_map(Node::str);
        groups.any(|uri| uri.ends_with("/AllUsers") || uri.ends_with("/AuthenticatedUsers"))
    };
    let grants = side.all("access_control_policy.grant").into_iter().chain(side.all("grant")).filter(is_public);
    grants
        .flat_map(|grant| grant.get("permission").strings().chain(grant.get("permissions").strings()))
        .chain(canned.iter().copied())
        .collect()
}
