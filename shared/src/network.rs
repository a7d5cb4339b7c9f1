//! Sets of addresses and ports, and which ports a set of rules opens to the whole internet.

use std::collections::BTreeSet;
use std::sync::LazyLock;

use ipnet::IpNet;

/// Both ends are included.
pub(crate) type Span = (u128, u128);

/// Every protocol's ports lie on one line, at `protocol * 65536 + port`.
const PORTS: u128 = 1 << 16;
const ALL_TRAFFIC: Span = (0, 256 * PORTS - 1);
const TCP: u128 = 6;
const UDP: u128 = 17;

/// A set of numbers, as ordered spans that do not touch.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Spans(Vec<Span>);

impl FromIterator<Span> for Spans {
    fn from_iter<I: IntoIterator<Item = Span>>(spans: I) -> Self {
        let mut spans: Vec<Span> = spans.into_iter().filter(|(first, last)| first <= last).collect();
        spans.sort_unstable();
        spans.dedup_by(|next, kept| {
            let touches = next.0 <= kept.1.saturating_add(1);
            kept.1 = if touches { kept.1.max(next.1) } else { kept.1 };
            touches
        });
        Self(spans)
    }
}

impl Spans {
    pub(crate) fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub(crate) fn iter(&self) -> impl Iterator<Item = Span> {
        self.0.iter().copied()
    }

    pub(crate) fn within(&self, (first, last): Span) -> impl Iterator<Item = Span> {
        let overlapping =
            self.0[self.0.partition_point(|span| span.1 < first)..].iter().take_while(move |span| span.0 <= last);
        overlapping.map(move |span| (span.0.max(first), span.1.min(last)))
    }

    pub(crate) fn covers(&self, span: Span) -> bool {
        self.within(span).next() == Some(span)
    }

    pub(crate) fn minus(&self, other: &Self) -> Self {
        let mut rest = Vec::new();
        for span in self.iter() {
            let mut next = Some(span.0);
            for (first, last) in other.within(span) {
                rest.extend(next.filter(|next| *next < first).map(|next| (next, first - 1)));
                next = last.checked_add(1);
            }
            rest.extend(next.filter(|next| *next <= span.1).map(|next| (next, span.1)));
        }
        Self(rest)
    }
}

pub(crate) fn addresses(network: IpNet) -> Span {
    match network {
        IpNet::V4(net) => (net.network().to_bits().into(), net.broadcast().to_bits().into()),
        IpNet::V6(net) => (net.network().to_bits(), net.broadcast().to_bits()),
    }
}

/// The addresses that a stranger can come from, in IPv4 and in IPv6.
pub(crate) static INTERNET: LazyLock<[Spans; 2]> = LazyLock::new(|| {
    const RESERVED: &str = "0.0.0.0/8 10.0.0.0/8 100.64.0.0/10 127.0.0.0/8 169.254.0.0/16 172.16.0.0/12 192.0.0.0/24 \
        192.0.2.0/24 192.88.99.0/24 192.168.0.0/16 198.18.0.0/15 198.51.100.0/24 203.0.113.0/24 224.0.0.0/3";
    let of = |networks: &str| {
        networks.split_whitespace().filter_map(|net| net.parse().ok()).map(addresses).collect::<Spans>()
    };
    [of("0.0.0.0/0").minus(&of(RESERVED)), of("2000::/3")]
});

/// The ports of one rule. Only TCP and UDP have ports; for ICMP `from` is the type; all else is open whole.
pub(crate) fn ports(protocol: &str, from: Option<i64>, to: Option<i64>) -> Option<Span> {
    let number = match protocol.to_ascii_lowercase().as_str() {
        "-1" | "all" => return Some(ALL_TRAFFIC),
        "tcp" => TCP,
        "udp" => UDP,
        "icmp" => 1,
        "icmpv6" => 58,
        other => other.parse::<u8>().ok()?.into(),
    };
    let port = |port: Option<i64>| port.and_then(|port| u16::try_from(port).ok()).map(u128::from);
    let (first, last) = match (number, port(from)) {
        (TCP | UDP, first) => (first.unwrap_or(0), port(to).unwrap_or(PORTS - 1)),
        (1 | 58, Some(kind)) => (kind, kind),
        _ => (0, PORTS - 1),
    };
    Some((number * PORTS + first.min(last), number * PORTS + last.max(first)))
}

pub(crate) fn web_ports() -> Spans {
    [80, 443].into_iter().map(|port| (TCP * PORTS + port, TCP * PORTS + port)).collect()
}

/// Whether these are the high TCP or UDP ports that replies come back on.
pub(crate) fn is_ephemeral((first, last): Span) -> bool {
    matches!(first / PORTS, TCP | UDP) && first % PORTS >= 1024 && last - first >= 10_000
}

pub(crate) fn describe_ports((first, last): Span) -> String {
    let (protocol, from, to) = (first / PORTS, first % PORTS, last % PORTS);
    let name = if protocol == TCP { "TCP" } else { "UDP" };
    match protocol {
        _ if (first, last) == ALL_TRAFFIC => "all traffic".to_owned(),
        _ if protocol != last / PORTS => "further protocols and ports".to_owned(),
        TCP | UDP if from == to => format!("{name} {from}"),
        TCP | UDP => format!("{name} {from}-{to}"),
        1 | 58 => "ICMP".to_owned(),
        other => format!("protocol {other}"),
    }
}

/// Some addresses, allowed on some ports.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Opening {
    pub(crate) addresses: Span,
    pub(crate) ports: Span,
}

pub(crate) fn is_everyone(addresses: Span, internet: &Spans) -> bool {
    internet.iter().all(|(first, last)| addresses.0 <= first && last <= addresses.1)
}

/// The ports on which the openings, taken together, admit every address of `internet`.
pub(crate) fn open_to_everyone(openings: &[Opening], internet: &Spans) -> Spans {
    let (whole, partial): (Vec<&Opening>, Vec<&Opening>) =
        openings.iter().partition(|opening| is_everyone(opening.addresses, internet));
    let add_up = |some: &mut dyn Iterator<Item = &Opening>| {
        internet.minus(&some.map(|opening| opening.addresses).collect()).is_empty()
    };
    let mut open: Vec<Span> = whole.iter().map(|opening| opening.ports).collect();
    if add_up(&mut partial.iter().copied()) {
        // Sweep along the ports. Between two neighbouring edges, the same openings apply.
        let mut edges: Vec<(u128, usize)> =
            partial.iter().zip(0..).flat_map(|(opening, n)| [(opening.ports.0, n), (opening.ports.1 + 1, n)]).collect();
        edges.sort_unstable();
        let mut active = BTreeSet::new();
        for pair in edges.windows(2) {
            let ((port, n), (next_port, _)) = (pair[0], pair[1]);
            if !active.remove(&n) {
                active.insert(n);
            }
            if port < next_port && add_up(&mut active.iter().map(|n| partial[*n])) {
                open.push((port, next_port - 1));
            }
        }
    }
    open.into_iter().collect()
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn openings() -> impl Strategy<Value = Vec<Opening>> {
        let span = |most: u128| (0..most, 0..most).prop_map(|(a, b)| (a.min(b), a.max(b)));
        prop::collection::vec((span(8), span(12)).prop_map(|(addresses, ports)| Opening { addresses, ports }), 0..12)
    }

    proptest! {
        #![proptest_config(crate::testing::seeded(2000))]

        #[test]
        fn newly_open_ports_agree_with_trying_every_address(before in openings(), after in openings()) {
            let internet: Spans = [(1, 2), (4, 6)].into_iter().collect();
            let holds = |(first, last): Span, n| (first..=last).contains(&n);
            let is_open = |rules: &[Opening], port| {
                [1, 2, 4, 5, 6].into_iter().all(|ip| rules.iter().any(|rule| holds(rule.addresses, ip) && holds(rule.ports, port)))
            };
            let expected: Spans = (0..12).filter(|port| is_open(&after, *port) && !is_open(&before, *port)).map(|port| (port, port)).collect();
            prop_assert_eq!(open_to_everyone(&after, &internet).minus(&open_to_everyone(&before, &internet)), expected);
        }
    }

    #[test]
    fn subtracts_at_the_end_of_the_number_line() {
        let all: Spans = [(0, u128::MAX)].into_iter().collect();
        assert!(all.minus(&all).is_empty());
    }
}
