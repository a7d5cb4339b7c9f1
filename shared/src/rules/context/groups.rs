//! Each group's rules across the whole plan, in whichever form they are written.

use std::collections::HashMap;

use ipnet::IpNet;

use super::firewall::{self, Peer, Permit};
use crate::network::{self, INTERNET, Opening, Span, Spans};
use crate::plan::{Change, Entry, Plan, PlanError, Verb};

const PREFIX_LISTS: &str = "aws_ec2_managed_prefix_list aws_ec2_managed_prefix_list_entry";

#[derive(Default)]
pub(in crate::rules) struct Groups {
    /// The address of each group and prefix list in the plan, by its id. A replacement keeps the address only.
    addresses: HashMap<String, String>,
    /// Whether each of them is destroyed or replaced.
    known: HashMap<String, bool>,
    /// Each prefix list's networks, before and after.
    lists: HashMap<String, [Vec<IpNet>; 2]>,
    groups: HashMap<String, Group>,
    /// The groups and ports on which each prefix list is let in.
    list_users: HashMap<String, Vec<(String, Span)>>,
}

#[derive(Default)]
struct Group {
    /// By address family.
    newly_open: [Spans; 2],
    /// The part of that which no single range opens.
    opened_by_sum: [Spans; 2],
    before: HashMap<(bool, Peer), Spans>,
    after: HashMap<(bool, Peer), Spans>,
}

fn family(network: IpNet) -> usize {
    usize::from(network.addr().is_ipv6())
}

fn by_peer(permits: impl Iterator<Item = Permit>) -> HashMap<(bool, Peer), Spans> {
    let mut ports: HashMap<_, Vec<Span>> = HashMap::new();
    permits.for_each(|permit| ports.entry((permit.is_egress, permit.peer)).or_default().push(permit.ports));
    ports.into_iter().map(|(peer, spans)| (peer, spans.into_iter().collect())).collect()
}

fn list_networks(side: crate::raw::Node<'_>) -> Vec<IpNet> {
    side.all("entry.cidr").into_iter().chain(side.all("cidr")).filter_map(|cidr| cidr.str()?.parse().ok()).collect()
}

impl Groups {
    pub(super) fn new(plan: &Plan<'_>) -> Result<Self, PlanError> {
        let mut this = Self::default();
        let is_relevant = |entry: &Entry<'_>| firewall::is_firewall(entry) || entry.is_any_of(PREFIX_LISTS);
        if !plan.entries.iter().any(|entry| entry.verb != Verb::Keep && is_relevant(entry)) {
            return Ok(this);
        }
        for change in plan.changes(|entry| is_relevant(entry) && parent_attribute(entry).is_none()) {
            let change = change?;
            *this.known.entry(change.address.to_string()).or_default() |= change.destroys();
            this.addresses
                .extend(change.before().get("id").str().map(|id| (id.to_owned(), change.address.to_string())));
        }
        // Before, after, and the part of after that is no cached copy of a standalone rule.
        let mut permits: HashMap<String, [Vec<Permit>; 3]> = HashMap::new();
        for change in plan.changes(is_relevant) {
            let change = change?;
            let (old_group, new_group) = (this.group_before(&change), this.group_after(&change));
            if change.is_any_of(PREFIX_LISTS) {
                this.lists.entry(old_group).or_default()[0].extend(list_networks(change.before()));
                this.lists.entry(new_group).or_default()[1].extend(list_networks(change.after()));
                continue;
            }
            let before = firewall::permits_before(&change);
            let after = if change.verb == Verb::Forget { before.clone() } else { firewall::permits_after(&change) };
            let is_cached = firewall::is_group(&change) && before == after;
            permits.entry(old_group).or_default()[0].extend(before);
            let sides = permits.entry(new_group).or_default();
            sides[2].extend(after.iter().filter(|_| !is_cached).cloned());
            sides[1].extend(after);
        }
        for (name, [before, after, stated]) in permits {
            for permit in after.iter().filter(|permit| !permit.is_egress) {
                if let Peer::PrefixList(list) = &permit.peer {
                    this.list_users
                        .entry(this.addresses.get(list).unwrap_or(list).clone())
                        .or_default()
                        .push((name.clone(), permit.ports));
                }
            }
            let mut group = Group::default();
            for (n, internet) in INTERNET.iter().enumerate() {
                let (old, mut new) = (this.openings(&before, 0, n), this.openings(&after, 1, n));
                group.newly_open[n] =
                    network::open_to_everyone(&new, internet).minus(&network::open_to_everyone(&old, internet));
                new.retain(|opening| network::is_everyone(opening.addresses, internet));
                group.opened_by_sum[n] = group.newly_open[n].minus(&network::open_to_everyone(&new, internet));
            }
            (group.before, group.after) = (by_peer(before.into_iter()), by_peer(stated.into_iter()));
            this.groups.insert(name, group);
        }
        Ok(this)
    }

    fn openings(&self, permits: &[Permit], side: usize, wanted_family: usize) -> Vec<Opening> {
        let inbound = permits.iter().filter(|permit| !permit.is_egress);
        let networks = inbound
            .flat_map(|permit| self.networks(&permit.peer, side).iter().map(move |network| (*network, permit.ports)));
        let of_family = networks.filter(|(network, _)| family(*network) == wanted_family);
        of_family.map(|(network, ports)| Opening { addresses: network::addresses(network), ports }).collect()
    }

    fn networks<'a>(&'a self, peer: &'a Peer, side: usize) -> &'a [IpNet] {
        match peer {
            Peer::Network(network) => std::slice::from_ref(network),
            Peer::PrefixList(list) => {
                self.lists.get(self.addresses.get(list).unwrap_or(list)).map_or(&[], |sides| &sides[side])
            }
            Peer::Other(_) => &[],
        }
    }

    fn by_id(&self, id: &str) -> String {
        self.addresses.get(id).map_or(id, String::as_str).to_owned()
    }

    fn group_before(&self, change: &Change<'_>) -> String {
        let id = parent_attribute(change).and_then(|attribute| change.before().get(attribute).str());
        id.map_or_else(|| change.address.to_string(), |id| self.by_id(id))
    }

    /// A new group has no id yet, so a rule finds it by what its configuration refers to.
    fn group_after(&self, change: &Change<'_>) -> String {
        let Some(attribute) = parent_attribute(change) else { return change.address.to_string() };
        if let Some(id) = change.after().get(attribute).str() {
            return self.by_id(id);
        }
        let (prefix, references) = (change.address.module_prefix(), change.references(attribute));
        let own_key = change.address.resource.to_string().split_off(change.address.resource.name.len());
        let mut candidates = references
            .iter()
            .flat_map(|reference| [format!("{prefix}{reference}"), format!("{prefix}{reference}{own_key}")]);
        let is_shared = !references.is_empty()
            && !references.iter().any(|name| name.starts_with("each.") || name.starts_with("count."));
        match candidates.find(|address| self.known.contains_key(address)) {
            Some(address) => address,
            None if change.before().is_empty() && is_shared => prefix + &references.join(" "),
            // The old group stays, with its id, so an unknown id is another group's.
            None if self.known.get(&self.group_before(change)) == Some(&false) => change.address.to_string(),
            None => self.group_before(change),
        }
    }

    /// The ports that this change newly opens to everyone, each with the network that takes part.
    pub(in crate::rules) fn contributions(&self, change: &Change<'_>) -> Vec<(IpNet, Span)> {
        let group = self.group_after(change);
        let offered: Vec<(&str, IpNet, Span)> = if change.is_any_of(PREFIX_LISTS) {
            let before = list_networks(change.before());
            let added = list_networks(change.after()).into_iter().filter(|network| !before.contains(network));
            let users = self.list_users.get(&group).map(Vec::as_slice).unwrap_or_default();
            added.flat_map(|network| users.iter().map(move |(user, ports)| (user.as_str(), network, *ports))).collect()
        } else {
            let permits = self.added(change);
            let networks = permits.iter().flat_map(|permit| {
                self.networks(&permit.peer, 1).iter().map(|network| (group.as_str(), *network, permit.ports))
            });
            networks.collect()
        };
        let mut contributions = Vec::new();
        for (name, network, ports) in offered {
            let (n, addresses) = (family(network), network::addresses(network));
            let Some(group) = self.groups.get(name).filter(|_| INTERNET[n].within(addresses).next().is_some()) else {
                continue;
            };
            let opened = if network::is_everyone(addresses, &INTERNET[n]) {
                &group.newly_open[n]
            } else {
                &group.opened_by_sum[n]
            };
            contributions.extend(opened.within(ports).map(|ports| (network, ports)));
        }
        contributions
    }

    /// The inbound permits that the group did not have for the same peer.
    pub(in crate::rules) fn added(&self, change: &Change<'_>) -> Vec<Permit> {
        let group = self.groups.get(&self.group_after(change));
        let had = |permit: &Permit| {
            group
                .and_then(|group| group.before.get(&(false, permit.peer.clone())))
                .is_some_and(|ports| ports.covers(permit.ports))
        };
        firewall::permits_after(change).into_iter().filter(|permit| !permit.is_egress && !had(permit)).collect()
    }

    /// The permits that the group loses, in any form, to peers other than the whole internet.
    pub(in crate::rules) fn removed(&self, change: &Change<'_>) -> Vec<Permit> {
        let group = self.groups.get(&self.group_before(change));
        let keeps = |permit: &Permit| {
            group
                .and_then(|group| group.after.get(&(permit.is_egress, permit.peer.clone())))
                .is_some_and(|ports| ports.within(permit.ports).next().is_some())
        };
        let is_hole = |permit: &Permit| {
            !permit.is_egress && matches!(permit.peer, Peer::Network(network) if network.prefix_len() < 8)
        };
        firewall::permits_before(change).into_iter().filter(|permit| !keeps(permit) && !is_hole(permit)).collect()
    }
}

fn parent_attribute(entry: &Entry<'_>) -> Option<&'static str> {
    firewall::group_attribute(entry)
        .or((entry.type_name() == "aws_ec2_managed_prefix_list_entry").then_some("prefix_list_id"))
}
