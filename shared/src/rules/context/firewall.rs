//! Reads the many forms of a firewall rule into one.

use ipnet::IpNet;

use crate::network::{self, Span};
use crate::plan::{Change, Entry, Verb};
use crate::raw::Node;

const GROUPS: &str = "aws_security_group aws_default_security_group";
const GROUP_RULES: &str =
    "aws_security_group_rule aws_vpc_security_group_ingress_rule aws_vpc_security_group_egress_rule";
const ACLS: &str = "aws_network_acl aws_default_network_acl aws_network_acl_rule";
const OTHERS: &str = "aws_lightsail_instance_public_ports aws_gamelift_fleet aws_eks_cluster";
const CIDRS: [&str; 10] = [
    "cidr_blocks",
    "ipv6_cidr_blocks",
    "cidr_ipv4",
    "cidr_ipv6",
    "cidr_block",
    "ipv6_cidr_block",
    "cidrs",
    "ipv6_cidrs",
    "ip_range",
    "public_access_cidrs",
];
const PREFIX_LISTS: [&str; 2] = ["prefix_list_ids", "prefix_list_id"];
const OTHER_PEERS: [&str; 4] =
    ["security_groups", "source_security_group_id", "referenced_security_group_id", "cidr_list_aliases"];
const PORTS: [&str; 4] = ["protocol", "ip_protocol", "from_port", "to_port"];

#[derive(Clone, PartialEq, Eq, Hash)]
pub(in crate::rules) enum Peer {
    Network(IpNet),
    PrefixList(String),
    Other(String),
}

/// One peer, allowed on one span of ports.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(in crate::rules) struct Permit {
    pub(in crate::rules) is_egress: bool,
    pub(in crate::rules) peer: Peer,
    pub(in crate::rules) ports: Span,
}

pub(in crate::rules) fn is_firewall(entry: &Entry<'_>) -> bool {
    [GROUPS, GROUP_RULES, ACLS, OTHERS].iter().any(|types| entry.is_any_of(types))
}

pub(in crate::rules) fn is_group(entry: &Entry<'_>) -> bool {
    entry.is_any_of(GROUPS)
}

pub(in crate::rules) fn is_group_rule(entry: &Entry<'_>) -> bool {
    entry.is_any_of(GROUP_RULES)
}

pub(in crate::rules) fn is_acl(entry: &Entry<'_>) -> bool {
    entry.is_any_of(ACLS)
}

/// The attribute by which a standalone rule names its group.
pub(super) fn group_attribute(entry: &Entry<'_>) -> Option<&'static str> {
    match entry.type_name() {
        "aws_network_acl_rule" => Some("network_acl_id"),
        _ => is_group_rule(entry).then_some("security_group_id"),
    }
}

/// The block that holds a resource's inbound rules, unless the resource is itself one rule.
fn inbound_block(entry: &Entry<'_>) -> Option<&'static str> {
    match entry.type_name() {
        _ if group_attribute(entry).is_some() => None,
        "aws_lightsail_instance_public_ports" => Some("port_info"),
        "aws_gamelift_fleet" => Some("ec2_inbound_permission"),
        "aws_eks_cluster" => Some("vpc_config"),
        _ => Some("ingress"),
    }
}

fn inbound_rules<'a>(entry: &Entry<'_>, side: Node<'a>) -> Vec<Node<'a>> {
    inbound_block(entry).map_or_else(|| side.items().collect(), |block| side.get(block).items().collect())
}

fn is_egress(entry: &Entry<'_>, rule: Node<'_>) -> bool {
    entry.type_name() == "aws_vpc_security_group_egress_rule"
        || rule.get("type").str() == Some("egress")
        || rule.get("egress").is_true()
}

fn is_denial(rule: Node<'_>) -> bool {
    ["action", "rule_action"]
        .iter()
        .any(|name| rule.get(name).str().is_some_and(|action| action.eq_ignore_ascii_case("deny")))
}

fn ports(entry: &Entry<'_>, rule: Node<'_>) -> Option<Span> {
    if entry.type_name() == "aws_eks_cluster" {
        return rule.get("endpoint_public_access").is_true().then(|| network::ports("tcp", Some(443), Some(443)))?;
    }
    let protocol = rule.get("protocol").str().or(rule.get("ip_protocol").str())?;
    network::ports(protocol, rule.get("from_port").int(), rule.get("to_port").int())
}

fn peers(rule: Node<'_>) -> Vec<Peer> {
    let strings = |names: &'static [&str]| names.iter().flat_map(move |name| rule.get(name).strings());
    let networks =
        strings(&CIDRS).map(|cidr| cidr.trim().parse().map_or_else(|_| Peer::Other(cidr.to_owned()), Peer::Network));
    let lists = strings(&PREFIX_LISTS).map(|id| Peer::PrefixList(id.to_owned()));
    let others =
        strings(&OTHER_PEERS).chain(rule.get("self").is_true().then_some("self")).map(|id| Peer::Other(id.to_owned()));
    networks.chain(lists).chain(others).collect()
}

fn read(change: &Change<'_>, side: Node<'_>, unknown: Node<'_>) -> Vec<Permit> {
    let masks = inbound_rules(change, unknown).into_iter().chain(std::iter::repeat(Node::NULL));
    let inbound =
        inbound_rules(change, side).into_iter().zip(masks).map(|(rule, mask)| (rule, mask, is_egress(change, rule)));
    let outbound = side.get("egress").items().filter(|_| is_group(change)).map(|rule| (rule, Node::NULL, true));
    let mut permits = Vec::new();
    for (rule, mask, is_egress) in inbound.chain(outbound) {
        let Some(ports) =
            ports(change, rule).filter(|_| !is_denial(rule) && !PORTS.iter().any(|name| mask.get(name).any_set()))
        else {
            continue;
        };
        let mut peers = peers(rule);
        if peers.is_empty()
            && change.type_name() == "aws_lightsail_instance_public_ports"
            && !change.is_pending("port_info.cidrs")
        {
            // Lightsail opens a port with no source to everyone.
            peers.push(Peer::Network(IpNet::default()));
        }
        if PREFIX_LISTS.iter().any(|name| mask.get(name).any_set()) {
            let prefix = inbound_block(change).map(|block| format!("{block}.")).unwrap_or_default();
            let paths = PREFIX_LISTS
                .iter()
                .map(|name| format!("{prefix}{name}"))
                .chain(inbound_block(change).map(str::to_owned));
            let references = paths.flat_map(|path| change.references(&path));
            peers.extend(references.map(|reference| Peer::PrefixList(change.address.module_prefix() + &reference)));
        }
        permits.extend(peers.into_iter().map(|peer| Permit { is_egress, peer, ports }));
    }
    permits
}

pub(in crate::rules) fn permits_before(change: &Change<'_>) -> Vec<Permit> {
    read(change, change.before(), Node::NULL)
}

pub(in crate::rules) fn permits_after(change: &Change<'_>) -> Vec<Permit> {
    read(change, change.after(), change.unknown())
}

/// An inbound rule's source that is unknown until apply, or its ports if the source is a public range.
pub(in crate::rules) fn unknown_attribute(change: &Change<'_>) -> Option<&'static str> {
    let block = inbound_block(change);
    if let Some(block) = block.filter(|block| change.unknown().get(block).is_true()) {
        // A provider computes the list only for a new group. A `dynamic` block is not in the configuration.
        return (change.verb == Verb::Update || change.is_configured(block)).then_some(block);
    }
    // Only these types compute a source that the author leaves out.
    let computes_sources = change.is_any_of(OTHERS);
    let rules = inbound_rules(change, change.after()).into_iter().zip(inbound_rules(change, change.unknown()));
    rules.filter(|(rule, _)| !is_egress(change, *rule) && !is_denial(*rule)).find_map(|(rule, mask)| {
        let is_set = |name: &&str| {
            mask.get(name).any_set()
                && (!computes_sources || change.is_configured(&format!("{}.{name}", block.unwrap_or_default())))
        };
        let is_wide = peers(rule).iter().any(|peer| matches!(peer, Peer::Network(net) if net.prefix_len() < 8));
        CIDRS.into_iter().find(is_set).or_else(|| PORTS.into_iter().find(is_set).filter(|_| is_wide))
    })
}
