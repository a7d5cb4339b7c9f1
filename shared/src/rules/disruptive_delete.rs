use super::context::{fate, firewall, why_destroyed};
use super::prelude::*;

pub(super) const RULE: Rule = Rule {
    id: "disruptive-delete",
    severity: Medium,
    summary: "A log group, a security group rule, a route, a NAT gateway or a DNS record is deleted.",
    reports: "standalone resources, and entries that leave an inline or exclusive list. Replacing a log group or a NAT \
        gateway counts too.",
    ignores: "closing a port that was open to the internet, edited rules, and rules that move between forms.",
    blind_spot: "it cannot see whether anything still uses what is deleted.",
    check,
};

const CUT_OFF: &str = "traffic that relies on it stops";
const ROUTES: &str = "aws_route aws_route_table aws_ec2_transit_gateway_route aws_vpn_connection_route aws_ec2_client_vpn_route \
    aws_ec2_local_gateway_route";
const RECORDS: &str = "aws_route53_record aws_lightsail_domain_entry";
/// Types that hold such entries in a list, and the list.
pub(super) const LISTS: [(&str, &str); 4] = [
    ("route", "aws_route_table aws_default_route_table"),
    ("resource_record_set", "aws_route53_records_exclusive"),
    ("ingress_rule_ids", "aws_vpc_security_group_rules_exclusive"),
    ("egress_rule_ids", "aws_vpc_security_group_rules_exclusive"),
];

fn check(change: &Change<'_>, context: &Context<'_>) -> Outcome {
    let hazard = |note: Text, cause: Text, risk: &'static str| {
        Hazard::new(Medium, note).cause(cause).risk(text!("{}", risk)).fix(text!("check that nothing still needs it"))
    };
    if let Some(risk) = risk_of_deleting(change, context) {
        return hazard(text!("{}", fate(change)), why_destroyed(change), risk).into();
    }
    let shrinks = |list: &&str| {
        change.verb == Verb::Update
            && !change.is_unknown(list)
            && change.after().get(list).items().count() < change.before().get(list).items().count()
    };
    let mut lists = LISTS.into_iter().filter(|(_, types)| change.is_any_of(types)).map(|(list, _)| list);
    let loses_rule =
        |list: &&str| firewall::is_group(change) && shrinks(list) && !context.groups.removed(change).is_empty();
    let list = lists.find(shrinks).or_else(|| ["ingress", "egress"].into_iter().find(loses_rule));
    list.map(|list| hazard(text!("loses an entry"), text!("{} gets shorter", list), CUT_OFF)).into()
}

fn risk_of_deleting(change: &Change<'_>, context: &Context<'_>) -> Option<&'static str> {
    // A record or route that is replaced under another name or destination is gone too.
    let is_renamed = |name: &String| name == "name" || name.starts_with("destination_");
    let is_deleted = change.verb == Verb::Delete
        || change.forcing_attributes().iter().any(|name| is_renamed(name) && !change.is_unknown(name));
    let is_empty_table = change.type_name() == "aws_route_table" && change.before().get("route").is_empty();
    match change.type_name() {
        _ if !change.destroys() || change.before().get("skip_destroy").is_true() => None,
        "aws_cloudwatch_log_group" => Some("its logs are lost"),
        "aws_nat_gateway" => Some("private subnets that route through it lose their way out"),
        _ if is_deleted && change.is_any_of(RECORDS) => Some("the name stops resolving"),
        _ if is_deleted && change.is_any_of(ROUTES) && !is_empty_table => Some(CUT_OFF),
        _ if is_deleted && firewall::is_group_rule(change) && !context.groups.removed(change).is_empty() => {
            Some(CUT_OFF)
        }
        _ => None,
    }
}
