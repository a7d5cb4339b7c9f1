//! What a change newly opens to the internet, given everything else in the same group.

use std::collections::HashMap;

use ipnet::IpNet;

use super::Context;
use crate::catalogue::{Field, Role};
use crate::infrastructure::network::openings::{self, Opening};
use crate::infrastructure::network::spans::{self, Family, Span, Spans};
use crate::infrastructure::network::{AclRule, Peer, Permit, acl_rules, permits, permits_in, ranges_of};
use crate::infrastructure::{Id, Item, Part, Picture, Target};
use crate::plan::Change;
use crate::resource::Node;
use crate::rules::facts::{Fact, Hazard, Outcome};
use crate::severity::Severity;

/// A span this long is a whole protocol.
const WHOLE_PROTOCOL: u128 = 65_000;

/// One group's rules on both sides of the plan.
pub(super) struct Group {
    newly_open: HashMap<Family, Spans>,
    /// The part of that which no single range opens.
    opened_by_sum: HashMap<Family, Spans>,
    pub(super) before: Ports,
    pub(super) after: Ports,
}

/// By whether they are outbound, and by peer.
pub(super) struct Ports(pub(super) HashMap<(bool, Peer), Spans>);

impl Ports {
    fn of(permits: &[Permit], same_peer: impl Fn(&Target) -> Target) -> Self {
        let mut by_peer: HashMap<_, Vec<Span>> = HashMap::new();
        for permit in permits {
            let peer = match &permit.peer {
                Peer::Group(group) => Peer::Group(same_peer(group)),
                other => other.clone(),
            };
            by_peer.entry((permit.is_egress, peer)).or_default().push(permit.ports.unwrap_or(spans::ALL_TRAFFIC));
        }
        Self(by_peer.into_iter().map(|(peer, ports)| (peer, ports.into_iter().collect())).collect())
    }

    pub(super) fn for_peer(&self, permit: &Permit) -> Option<&Spans> {
        self.0.get(&(permit.is_egress, permit.peer.clone()))
    }
}

/// The groups and ports on which each prefix list is let in.
pub(super) type ListUsers = HashMap<Target, Vec<(Target, Span)>>;

fn ranges(picture: &Picture, peer: &Peer) -> Vec<IpNet> {
    match peer {
        Peer::Range(range) => vec![*range],
        Peer::PrefixList(list) => ranges_of(picture, list).into_iter().flatten().map(|entry| entry.value).collect(),
        Peer::Group(_) | Peer::Unknown => Vec::new(),
    }
}

fn inbound(picture: &Picture, permits: &[Permit], family: Family) -> Vec<Opening> {
    let mut found = Vec::new();
    for permit in permits.iter().filter(|permit| !permit.is_egress) {
        let of_family = ranges(picture, &permit.peer).into_iter().filter(|range| Family::of(*range) == family);
        found.extend(
            of_family.filter_map(|range| Some(Opening { addresses: spans::addresses(range), ports: permit.ports? })),
        );
    }
    found
}

impl Context<'_> {
    /// `target` is the group as it is after the plan.
    pub(super) fn group(&self, target: &Target) -> std::sync::Arc<Group> {
        self.groups.get(target, || {
            let listed = |picture, group| -> Vec<Permit> {
                permits(picture, group).present.into_iter().map(|entry| entry.value).collect()
            };
            let earlier = self.earlier(target);
            let (before, after) = (listed(&self.plan.before, &earlier), listed(&self.plan.after, target));
            let (mut newly_open, mut opened_by_sum) = (HashMap::new(), HashMap::new());
            for family in Family::BOTH {
                let open = |all: &[Opening]| openings::open_to_everyone(all, family.internet());
                let mut new = inbound(&self.plan.after, &after, family);
                let opened = open(&new).minus(&open(&inbound(&self.plan.before, &before, family)));
                new.retain(|opening| openings::is_everyone(opening.addresses, family.internet()));
                opened_by_sum.insert(family, opened.minus(&open(&new)));
                newly_open.insert(family, opened);
            }
            let same_peer = |peer: &Target| self.earlier(peer);
            Group {
                newly_open,
                opened_by_sum,
                before: Ports::of(&before, same_peer),
                after: Ports::of(&after, same_peer),
            }
        })
    }

    fn users_of_list(&self, list: &Target) -> &[(Target, Span)] {
        let index = || {
            let mut users = ListUsers::new();
            for rule in
                self.plan.after.parts(Role::FirewallRule).filter(|rule| !rule.nodes(Field::PrefixLists).is_empty())
            {
                for permit in permits_in(rule).into_iter().filter(|permit| !permit.is_egress) {
                    if let (Peer::PrefixList(list), Some(ports)) = (permit.peer, permit.ports) {
                        users.entry(list).or_default().extend(rule.owners().into_iter().map(|group| (group, ports)));
                    }
                }
            }
            users
        };
        self.list_users.get_or_init(index).get(list).map(Vec::as_slice).unwrap_or_default()
    }
}

/// One range that a change lets into one group.
struct Offer {
    group: Target,
    range: IpNet,
    ports: Span,
    path: &'static str,
}

pub(in crate::rules) fn judge(change: &Change, context: &Context<'_>) -> Outcome {
    let in_acl = opened_in_acl(change, context);
    let Some(item) = context.after(change).filter(|_| change.verb.writes()) else { return in_acl.into() };
    let (offers, unknown) = offers(item, context);
    Outcome::from(opened(&offers, context)).or(wide_range(&offers, context)).or(in_acl).or(unknown)
}

fn offers(item: Item<'_>, context: &Context<'_>) -> (Vec<Offer>, Outcome) {
    let (mut offers, mut unknown) = (Vec::new(), Outcome::default());
    for rule in item.parts(Role::FirewallRule).filter(|rule| !rule.is_on(Field::Egress)) {
        let path = rule.path(Field::Ranges);
        for group in rule.owners() {
            let rules = context.group(&group);
            // A cached copy of a rule that this plan removes is not among the group's rules.
            for permit in permits_in(rule).into_iter().filter(|permit| rules.after.for_peer(permit).is_some()) {
                let ranges = ranges(item.picture, &permit.peer);
                match permit.ports {
                    _ if permit.peer == Peer::Unknown && !is_built_from_own_network(rule) => {
                        unknown = unknown.or(Outcome::unknown(path))
                    }
                    None if ranges.iter().copied().any(spans::is_wide) => {
                        unknown = unknown.or(Outcome::unknown(rule.path(Field::FromPort)))
                    }
                    Some(ports) if !rules.before.for_peer(&permit).is_some_and(|had| had.covers(ports)) => {
                        offers.extend(ranges.into_iter().map(|range| Offer {
                            group: group.clone(),
                            range,
                            ports,
                            path,
                        }));
                    }
                    _ => {}
                }
            }
        }
    }
    for entry in item.parts(Role::PrefixEntry) {
        for list in entry.owners() {
            let had = ranges(&context.plan.before, &Peer::PrefixList(context.earlier(&list)));
            for range in
                entry.strings(Field::Ranges).filter_map(spans::parse_range).filter(|range| !had.contains(range))
            {
                let offer = |(group, ports): &(Target, Span)| Offer {
                    group: group.clone(),
                    range,
                    ports: *ports,
                    path: entry.path(Field::Ranges),
                };
                offers.extend(context.users_of_list(&list).iter().map(offer));
            }
        }
    }
    (offers, unknown)
}

/// A range that is made from a new VPC's or subnet's is not the internet, whatever it turns out to be.
fn is_built_from_own_network(rule: Part<'_>) -> bool {
    let unknown: Vec<Node<'_>> = rule.nodes(Field::Ranges).into_iter().filter(|range| range.is_unknown()).collect();
    let is_own = |range: &Node<'_>| {
        let is_network = |other: Item<'_>| other.kind().plays(Role::Vpc) || other.kind().plays(Role::Subnet);
        range.expression().is_some_and(|expression| !expression.is_partial)
            && rule.item.follow(*range, "", &|other, _| is_network(other)).iter().all(|source| source.id().is_some())
            && rule.item.follow(*range, "", &|other, _| !is_network(other)).iter().all(|source| source.id().is_none())
    };
    rule.is_standalone() && !unknown.is_empty() && unknown.iter().all(is_own)
}

fn opened(offers: &[Offer], context: &Context<'_>) -> Option<Hazard> {
    let (mut ports, mut ranges, mut path) = (Vec::new(), Vec::new(), "");
    for offer in offers {
        let (family, addresses, group) =
            (Family::of(offer.range), spans::addresses(offer.range), context.group(&offer.group));
        let opened =
            if openings::is_everyone(addresses, family.internet()) { &group.newly_open } else { &group.opened_by_sum };
        let mut own: Spans = opened[&family]
            .within(offer.ports)
            .filter(|_| family.internet().within(addresses).next().is_some())
            .collect();
        if is_load_balancers_own(&offer.group, context) {
            own = own.minus(&[80, 443].into_iter().map(|port| (spans::tcp(port), spans::tcp(port))).collect());
        }
        if !own.is_empty() {
            ports.extend(own.iter());
            ranges.push(offer.range);
            path = offer.path;
        }
    }
    hazard(ports.into_iter().collect(), ranges, false).map(|hazard| hazard.at(path))
}

fn hazard(ports: Spans, mut ranges: Vec<IpNet>, is_mild: bool) -> Option<Hazard> {
    ranges.sort();
    ranges.dedup();
    let is_public_service = ports.minus(&spans::public_service_ports()).is_empty();
    let severity = if is_mild || is_public_service { Severity::Medium } else { Severity::High };
    (!ports.is_empty()).then(|| Hazard::new(severity, Fact::Opened { ports, ranges }))
}

fn is_load_balancers_own(group: &Target, context: &Context<'_>) -> bool {
    let is_load_balancer = |id: &Id| {
        context
            .plan
            .after
            .get(*id)
            .and_then(|item| item.part(Role::Host))
            .is_some_and(|host| host.is_on(Field::NeedsListener))
    };
    let members = context.members_after().in_group(group);
    !members.is_empty() && members.iter().all(is_load_balancer)
}

/// A single range wider than /8 is most often a mistyped prefix length.
fn wide_range(offers: &[Offer], context: &Context<'_>) -> Option<Hazard> {
    let was_wider = |offer: &Offer| {
        let group = context.group(&offer.group);
        let mut had = group.before.0.iter().filter(|((is_egress, _), ports)| !is_egress && ports.covers(offer.ports));
        had.any(|((_, peer), _)| matches!(peer, Peer::Range(wider) if wider.contains(&offer.range)))
    };
    let offer =
        offers.iter().find(|offer| offer.range.prefix_len() > 0 && spans::is_wide(offer.range) && !was_wider(offer))?;
    Some(Hazard::new(Severity::Medium, Fact::WideRange(offer.range)).at(offer.path))
}

/// The ports on which an ACL lets a stranger in, each with the rule that does.
fn open_in_acl(picture: &Picture, acl: &Target) -> Vec<(Id, IpNet, Span)> {
    let rules = acl_rules(picture, acl).present;
    let mut open = Vec::new();
    for family in Family::BOTH {
        let mut undecided = Spans::from_iter([spans::ALL_TRAFFIC]);
        for rule in &rules {
            let AclRule { is_egress: false, allows, range: Some(range), ports: Some(ports), .. } = rule.value else {
                continue;
            };
            if Family::of(range) == family && openings::is_everyone(spans::addresses(range), family.internet()) {
                open.extend(
                    undecided
                        .within(ports)
                        .filter(|_| allows && !spans::is_ephemeral(ports))
                        .map(|ports| (rule.item().id, range, ports)),
                );
                undecided = undecided.minus(&Spans::from_iter([ports]));
            }
        }
    }
    open
}

fn opened_in_acl(change: &Change, context: &Context<'_>) -> Option<Hazard> {
    let written = context.after(change).filter(|_| change.verb.writes());
    let item = written.or(context.before(change).filter(|_| change.is_delete()))?;
    let rule = item.part(Role::AclRule)?;
    let acl = rule.owners().into_iter().next()?;
    // A deny that narrows or goes lets through what the allows behind it admit.
    let was_deny = acl_rules(&context.plan.before, &acl)
        .present
        .iter()
        .any(|old| old.item().id == change.id && !old.value.allows && !old.value.is_egress);
    let was_open: Spans =
        open_in_acl(&context.plan.before, &context.earlier(&acl)).into_iter().map(|(.., ports)| ports).collect();
    let own: Vec<_> =
        open_in_acl(&context.plan.after, &acl).into_iter().filter(|(id, ..)| was_deny || *id == item.id).collect();
    let ports = own.iter().map(|(.., ports)| *ports).collect::<Spans>().minus(&was_open);
    // An ACL that lets a whole protocol through leaves the filtering to security groups, as the default one does.
    let leaves_it_to_groups = ports.count() >= WHOLE_PROTOCOL;
    let is_as_default =
        context.is_new(&acl) && (leaves_it_to_groups || ports.minus(&spans::public_service_ports()).is_empty());
    let hazard = hazard(ports, own.iter().map(|(_, range, _)| *range).collect(), leaves_it_to_groups)?;
    (!is_as_default).then(|| hazard.at(rule.path(Field::Ranges)))
}
