//! IAM policies as meaning: what each one grants, and whether an earlier grant already covered it.

use crate::network::{self, INTERNET, Spans};
use crate::pattern::glob_matches;
use crate::raw::{Node, Raw};

/// Condition keys that say who is calling, or from where.
const LIMITING_KEYS: &str = "aws:principalorgid aws:principalorgpaths aws:principalaccount aws:principalarn aws:userid \
    aws:principalservicename aws:principalservicenameslist aws:sourcearn aws:sourceaccount aws:sourceowner aws:sourceorgid \
    aws:sourceorgpaths aws:sourcevpc aws:sourcevpcarn aws:sourcevpce aws:sourceip aws:vpcsourceip aws:vpceaccount \
    aws:vpceorgid aws:vpceorgpaths aws:ec2instancesourcevpc kms:calleraccount s3:dataaccesspointaccount \
    s3:dataaccesspointarn elasticfilesystem:accesspointarn lambda:sourcefunctionarn vpc-lattice-svcs:sourcevpc \
    vpc-lattice-svcs:sourcevpcowneraccount";
/// Issuers that sign a token for anyone who asks, so that trusting one without testing the subject trusts everyone.
const OPEN_ISSUERS: [&str; 3] = ["token.actions.githubusercontent.com", "oidc-provider/gitlab.com", "app.terraform.io"];

/// Stands for the IAM actions that lead to administrator rights.
const PASS_ROLE: &str = "iam:PassRole";

/// The actions or the resources of a grant.
#[derive(Clone, PartialEq)]
pub(crate) enum Scope {
    Only(String),
    AllBut(Vec<String>),
}

impl Scope {
    fn read(statement: Node<'_>, key: &str, negated_key: &str) -> Vec<Self> {
        let listed = |key| statement.get(key).strings().map(str::to_owned).collect::<Vec<_>>();
        match (listed(key), statement.get(negated_key)) {
            (only, _) if !only.is_empty() => only.into_iter().map(Self::Only).collect(),
            (_, excluded) if excluded.is_list() || excluded.str().is_some() => vec![Self::AllBut(listed(negated_key))],
            // A trust policy names no resource.
            _ if key == "Resource" => vec![Self::Only("*".to_owned())],
            _ => Vec::new(),
        }
    }

    /// Actions are compared without regard to case, and so are resources: two that differ only in case are rare.
    pub(crate) fn covers(&self, other: &Self) -> bool {
        let matches =
            |glob: &str, text: &str| glob == "*:*" || glob_matches(&glob.to_lowercase(), &text.to_lowercase());
        match (self, other) {
            (Self::Only(ours), Self::Only(theirs)) => matches(ours, theirs),
            (Self::Only(ours), Self::AllBut(_)) => matches(ours, "*"),
            (Self::AllBut(ours), Self::Only(theirs)) => {
                !ours.iter().any(|but| matches(but, theirs) || matches(theirs, but))
            }
            (Self::AllBut(ours), Self::AllBut(theirs)) => {
                ours.iter().all(|but| theirs.iter().any(|other| matches(other, but)))
            }
        }
    }

    pub(crate) fn includes(&self, name: &str) -> bool {
        self.covers(&Self::Only(name.to_owned()))
    }
}

#[derive(Clone, PartialEq)]
struct Condition {
    /// In lower case, like the key.
    operator: String,
    key: String,
    values: Vec<String>,
}

impl Condition {
    fn is_negated(&self) -> bool {
        self.operator.contains("not")
    }

    fn is_implied_by(&self, other: &Self) -> bool {
        let network = |text: &str| text.parse::<ipnet::IpNet>().ok();
        let includes = |wide: &str, narrow: &str| {
            glob_matches(wide, narrow)
                || network(wide).zip(network(narrow)).is_some_and(|(wide, narrow)| wide.contains(&narrow))
        };
        let among =
            |some: &[String], all: &[String]| some.iter().all(|value| all.iter().any(|wide| includes(wide, value)));
        // Equals is Like without wildcards.
        let test = |condition: &Self| (condition.operator.replace("equals", "like"), condition.key.clone());
        test(self) == test(other)
            && if self.is_negated() { among(&self.values, &other.values) } else { among(&other.values, &self.values) }
    }

    /// The usual exemption of AWS's own services from a Deny.
    fn exempts_services(&self) -> bool {
        matches!(self.key.as_str(), "aws:viaawsservice" | "aws:principalisawsservice") && self.values == ["false"]
    }

    /// Whether the key and values pick out particular callers.
    fn names_callers(&self) -> bool {
        if self.operator.contains("ipaddress") {
            let networks: Vec<ipnet::IpNet> = self.values.iter().filter_map(|value| value.parse().ok()).collect();
            let of_family = |v6: bool| {
                networks
                    .iter()
                    .filter(|net| net.addr().is_ipv6() == v6)
                    .map(|net| network::addresses(*net))
                    .collect::<Spans>()
            };
            return self.key.contains("sourceip")
                && (0..2).all(|family| !INTERNET[family].minus(&of_family(family == 1)).is_empty());
        }
        let is_subject = [":sub", ":job_workflow_ref", ":repository", ":repository_id", ":repository_owner_id"]
            .iter()
            .any(|claim| self.key.ends_with(claim));
        let is_mount = self.key == "elasticfilesystem:accessedviamounttarget" && self.values == ["true"];
        let is_limiting = is_subject || LIMITING_KEYS.split_whitespace().any(|key| key == self.key);
        is_mount || (is_limiting && self.operator != "null" && self.values.iter().all(|value| is_particular(value)))
    }
}

/// Whether a value with wildcards still names one account, organisation, bucket or repository owner.
fn is_particular(value: &str) -> bool {
    let parts: Vec<&str> = value.splitn(6, ':').collect();
    let owner = match parts[..] {
        ["arn", _, "s3", _, _, resource] | ["arn", _, _, _, "", resource] => return !resource.starts_with(['*', '?']),
        ["arn", _, _, _, account, ..] => account,
        ["arn", ..] => return false,
        ["repo" | "project_path" | "organization", owner, ..] => owner,
        _ => parts[0],
    };
    !owner.split('/').next().unwrap_or(owner).contains(['*', '?'])
}

/// One action pattern on one resource pattern.
#[derive(Clone, PartialEq)]
pub(crate) struct Grant {
    pub(crate) action: Scope,
    pub(crate) resource: Scope,
    conditions: Vec<Condition>,
    /// The action includes IAM's, but a Deny in the same policy takes those away.
    lacks_iam: bool,
}

impl Grant {
    pub(crate) fn covers(&self, other: &Self) -> bool {
        (!self.lacks_iam || other.lacks_iam || !other.action.includes(PASS_ROLE))
            && self.action.covers(&other.action)
            && self.resource.covers(&other.resource)
            && self.conditions.iter().all(|ours| other.conditions.iter().any(|theirs| ours.is_implied_by(theirs)))
    }

    /// Whether this allows the action on every resource, with no condition.
    pub(crate) fn allows_outright(&self, action: &str) -> bool {
        self.action.includes(action) && self.resource.includes("*") && self.conditions.is_empty() && !self.lacks_iam
    }

    pub(crate) fn with_action(&self, action: &str) -> Self {
        Self { action: Scope::Only(action.to_owned()), ..self.clone() }
    }
}

struct Statement {
    allows: bool,
    admits_anyone: bool,
    actions: Vec<Scope>,
    resources: Vec<Scope>,
    conditions: Vec<Condition>,
}

impl Statement {
    fn read(statement: Node<'_>) -> Self {
        let principal = statement.get("Principal");
        let principals = || principal.strings().chain(principal.entries().flat_map(|(_, named)| named.strings()));
        let is_anyone = |name: &str| {
            name == "*" || name.contains(":iam::*:") || OPEN_ISSUERS.iter().any(|issuer| name.ends_with(issuer))
        };
        let text = |value: Node<'_>| {
            value
                .str()
                .map(str::to_owned)
                .or(value.bool().map(|b| b.to_string()))
                .or(value.int().map(|n| n.to_string()))
        };
        let conditions = statement.get("Condition").entries().flat_map(|(operator, tests)| {
            tests.entries().map(move |(key, values)| Condition {
                operator: operator.to_lowercase(),
                key: key.to_lowercase(),
                values: values.items().filter_map(text).collect(),
            })
        });
        Self {
            allows: !statement.get("Effect").str().is_some_and(|effect| effect.eq_ignore_ascii_case("deny")),
            admits_anyone: principals().any(is_anyone) || !statement.get("NotPrincipal").is_empty(),
            actions: Scope::read(statement, "Action", "NotAction"),
            resources: Scope::read(statement, "Resource", "NotResource"),
            conditions: conditions.collect(),
        }
    }

    fn grants(&self, keep: fn(&Scope) -> bool) -> impl Iterator<Item = Grant> {
        self.actions.iter().filter(move |action| keep(action)).flat_map(|action| {
            self.resources.iter().map(|resource| Grant {
                action: action.clone(),
                resource: resource.clone(),
                conditions: self.conditions.clone(),
                lacks_iam: false,
            })
        })
    }

    fn reaches(&self, grant: &Grant) -> bool {
        self.actions.iter().any(|action| action.covers(&grant.action))
            && self.resources.iter().any(|resource| resource.covers(&grant.resource))
    }

    /// `IfExists` and `ForAllValues` pass a caller who lacks the key, unless a `Null` test demands it.
    fn limits_callers(&self) -> bool {
        let is_demanded = |key: &str| {
            self.conditions.iter().any(|test| test.operator == "null" && test.key == key && test.values == ["false"])
        };
        self.conditions.iter().any(|test| {
            let passes_without_key = test.operator.ends_with("ifexists") || test.operator.starts_with("forallvalues");
            !test.is_negated() && test.names_callers() && (!passes_without_key || is_demanded(&test.key))
        })
    }
}

pub(crate) struct Policy(Vec<Statement>);

impl Policy {
    /// `None` if the text is no JSON object.
    pub(crate) fn parse(json: &str) -> Option<Self> {
        let document = Raw::parse(json).ok().filter(|document| document.node().is_object())?;
        Some(Self(document.node().get("Statement").items().map(Statement::read).collect()))
    }

    /// What the policy allows of the actions that `keep` picks, less what it denies outright.
    pub(crate) fn grants(&self, keep: fn(&Scope) -> bool) -> Vec<Grant> {
        let denials: Vec<_> =
            self.0.iter().filter(|statement| !statement.allows && statement.conditions.is_empty()).collect();
        let allowed = self.0.iter().filter(|statement| statement.allows).flat_map(|statement| statement.grants(keep));
        let is_denied = |grant: &Grant| denials.iter().any(|denial| denial.reaches(grant));
        let standing = allowed.filter(|grant| !is_denied(grant));
        standing.map(|grant| Grant { lacks_iam: is_denied(&grant.with_action(PASS_ROLE)), ..grant }).collect()
    }

    /// What the policy allows to anyone at all.
    pub(crate) fn public_grants(&self) -> Vec<Grant> {
        let shuts_out_strangers = |statement: &&Statement| {
            !statement.allows
                && statement.admits_anyone
                && statement
                    .conditions
                    .iter()
                    .all(|test| (test.is_negated() && test.names_callers()) || test.exempts_services())
        };
        let denials: Vec<_> = self.0.iter().filter(shuts_out_strangers).collect();
        let public = self
            .0
            .iter()
            .filter(|statement| statement.allows && statement.admits_anyone && !statement.limits_callers());
        let grants = public.flat_map(|statement| statement.grants(|_| true));
        grants.filter(|grant| !denials.iter().any(|denial| denial.reaches(grant))).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn is_public(condition: &str) -> bool {
        let json = format!(
            r#"{{"Statement":{{"Effect":"Allow","Principal":{{"AWS":["*"]}},"Action":"sqs:*","Condition":{condition}}}}}"#
        );
        !Policy::parse(&json).unwrap().public_grants().is_empty()
    }

    #[test]
    fn only_conditions_that_name_callers_limit_them() {
        for condition in [
            r#"{"StringEquals":{"AWS:PrincipalOrgID":"o-abc"}}"#,
            r#"{"ArnLike":{"aws:SourceArn":"arn:aws:sns:*:123456789012:*"}}"#,
            r#"{"ArnLike":{"aws:SourceArn":"arn:aws:s3:::uploads-*"}}"#,
            r#"{"IpAddress":{"aws:SourceIp":["198.51.100.0/24"]}}"#,
            r#"{"ForAllValues:StringLike":{"aws:PrincipalOrgPaths":"o-abc/*"},"Null":{"aws:PrincipalOrgPaths":false}}"#,
        ] {
            assert!(!is_public(condition), "{condition}");
        }
        for condition in [
            "{}",
            r#"{"Bool":{"aws:SecureTransport":true}}"#,
            r#"{"StringNotEquals":{"aws:PrincipalOrgID":"o-abc"}}"#,
            r#"{"StringEqualsIfExists":{"aws:PrincipalOrgID":"o-abc"}}"#,
            r#"{"ForAllValues:StringLike":{"aws:PrincipalOrgPaths":"o-abc/*"}}"#,
            r#"{"ArnLike":{"aws:PrincipalArn":"arn:aws:iam::*:role/deploy"}}"#,
            r#"{"StringLike":{"aws:SourceAccount":["123456789012","*"]}}"#,
            r#"{"IpAddress":{"aws:SourceIp":["0.0.0.0/1","128.0.0.0/1"]}}"#,
            r#"{"StringEquals":{"sts:ExternalId":"shared"}}"#,
        ] {
            assert!(is_public(condition), "{condition}");
        }
    }
}
