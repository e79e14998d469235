//! Hosts, their radio links, and the cheapest paths along them.

use std::collections::{BTreeMap, BTreeSet};

use crate::error::{Error, Result};
use crate::ids::HostId;
use crate::motion::{Dice, Motion, Position};
use crate::profile::{Constraint, Profile};

/// What a path costs. No metric lets a path get cheaper as it grows, so a bound ends the search.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Metric {
    /// The number of its links.
    Hops,
    /// The sum of the lengths of its links, in metres.
    Length,
    /// The length of its longest link, which is the one most likely to break.
    LongestLink,
}

impl Metric {
    fn extend(self, cost: u64, link: u64) -> u64 {
        match self {
            Self::Hops => cost + 1,
            Self::Length => cost + link,
            Self::LongestLink => cost.max(link),
        }
    }
}

pub(crate) struct Host {
    pub(crate) profile: Profile,
    pub(crate) position: Position,
    pub(crate) motion: Motion,
}

pub(crate) struct Network {
    range: u64,
    hosts: Vec<Host>,
    /// Rises whenever a path may have changed, so that views know when to search again.
    pub(crate) version: u64,
}

impl Network {
    pub(crate) fn new(range: u32) -> Self {
        Self {
            range: range.into(),
            hosts: Vec::new(),
            version: 0,
        }
    }

    pub(crate) fn add(&mut self, position: Position, profile: Profile) -> HostId {
        self.version += 1;
        let motion = Motion::default();
        self.hosts.push(Host {
            profile,
            position,
            motion,
        });
        HostId(self.hosts.len() - 1)
    }

    pub(crate) fn host(&self, id: HostId) -> Result<&Host> {
        self.hosts.get(id.0).ok_or(Error::NoHost(id))
    }

    pub(crate) fn host_mut(&mut self, id: HostId) -> Result<&mut Host> {
        self.version += 1;
        self.hosts.get_mut(id.0).ok_or(Error::NoHost(id))
    }

    pub(crate) fn advance(&mut self, dice: &mut Dice) {
        for host in &mut self.hosts {
            let next = host.motion.advance(host.position, dice);
            if next != host.position {
                host.position = next;
                self.version += 1;
            }
        }
    }

    /// The cost of each host that lies within the bound, by Dijkstra's algorithm. A path passes
    /// only through hosts that meet `relays`, but may start and end at any.
    pub(crate) fn subnet(
        &self,
        origin: HostId,
        metric: Metric,
        bound: u64,
        relays: &Constraint,
    ) -> BTreeMap<HostId, u64> {
        let mut costs = BTreeMap::new();
        let mut frontier = BTreeSet::from([(0, origin)]);
        while let Some((cost, id)) = frontier.pop_first() {
            if costs.contains_key(&id) {
                continue;
            }
            costs.insert(id, cost);
            let host = &self.hosts[id.0];
            if id != origin && !relays.admits(&host.profile) {
                continue;
            }
            for (index, neighbour) in self.hosts.iter().enumerate() {
                let link = host.position.distance(neighbour.position);
                let onward = metric.extend(cost, link);
                if link <= self.range && onward <= bound {
                    frontier.insert((onward, HostId(index)));
                }
            }
        }
        costs
    }
}
