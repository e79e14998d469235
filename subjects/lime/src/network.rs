//! Hosts, and which of them are connected.

use std::collections::BTreeSet;

use crate::error::{Error, Result};
use crate::ids::HostId;
use crate::mobility::{Point, Random, Walk};

pub(crate) struct Host {
    pub(crate) position: Point,
    pub(crate) online: bool,
    pub(crate) walk: Option<Walk>,
}

pub(crate) struct Network {
    range: u16,
    hosts: Vec<Host>,
    /// Each cable, with the lower of its hosts first.
    cables: BTreeSet<(usize, usize)>,
    /// For each host, the lowest host that a path leads to.
    groups: Vec<usize>,
}

impl Network {
    pub(crate) fn new(range: u16) -> Self {
        Self {
            range,
            hosts: Vec::new(),
            cables: BTreeSet::new(),
            groups: Vec::new(),
        }
    }

    pub(crate) fn add(&mut self, position: Point) -> HostId {
        self.hosts.push(Host {
            position,
            online: true,
            walk: None,
        });
        self.regroup();
        HostId(self.hosts.len() - 1)
    }

    pub(crate) fn host(&self, id: HostId) -> Result<&Host> {
        self.hosts.get(id.0).ok_or(Error::UnknownHost(id))
    }

    pub(crate) fn change(&mut self, id: HostId, edit: impl FnOnce(&mut Host)) -> Result<()> {
        edit(self.hosts.get_mut(id.0).ok_or(Error::UnknownHost(id))?);
        self.regroup();
        Ok(())
    }

    pub(crate) fn set_cable(&mut self, one: HostId, other: HostId, plugged: bool) -> Result<()> {
        self.host(one)?;
        self.host(other)?;
        let cable = ends(one.0, other.0);
        if plugged {
            self.cables.insert(cable);
        } else {
            self.cables.remove(&cable);
        }
        self.regroup();
        Ok(())
    }

    pub(crate) fn step(&mut self, random: &mut Random) {
        for host in &mut self.hosts {
            if let Some(walk) = &mut host.walk {
                host.position = walk.step(host.position, random);
            }
        }
        self.regroup();
    }

    /// Whether a path joins two hosts, both of which must exist.
    pub(crate) fn connects(&self, one: HostId, other: HostId) -> bool {
        self.groups[one.0] == self.groups[other.0]
    }

    fn has_link(&self, one: usize, other: usize) -> bool {
        let (first, second) = (&self.hosts[one], &self.hosts[other]);
        let in_range = first.position.is_within(self.range, second.position);
        first.online && second.online && (in_range || self.cables.contains(&ends(one, other)))
    }

    fn regroup(&mut self) {
        let count = self.hosts.len();
        self.groups = (0..count).collect();
        for lowest in 0..count {
            if self.groups[lowest] != lowest {
                continue;
            }
            let mut frontier = vec![lowest];
            while let Some(host) = frontier.pop() {
                for other in lowest..count {
                    if self.groups[other] != lowest && self.has_link(host, other) {
                        self.groups[other] = lowest;
                        frontier.push(other);
                    }
                }
            }
        }
    }
}

fn ends(one: usize, other: usize) -> (usize, usize) {
    (one.min(other), one.max(other))
}
