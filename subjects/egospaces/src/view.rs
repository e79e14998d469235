//! The declaration of a view, and the upkeep of its contents.

use std::collections::BTreeMap;

use crate::access::Operation;
use crate::ids::{AgentId, HostId, ItemId};
use crate::network::Metric;
use crate::profile::Constraint;
use crate::world::{Item, World};

/// Declares which items belong in a view. An item must meet all constraints.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ViewSpec {
    /// How the cost of a path from the viewer's host is counted.
    pub metric: Metric,
    /// The most that the cheapest path to the item's host may cost.
    pub bound: u64,
    /// On the hosts that a path passes through, apart from its two ends.
    pub relays: Constraint,
    /// On the host of the item's owner.
    pub hosts: Constraint,
    /// On the item's owner.
    pub agents: Constraint,
    /// On the item itself.
    pub data: Constraint,
}

impl ViewSpec {
    /// All readable items within a bound, the viewer's own among them.
    pub fn within(metric: Metric, bound: u64) -> Self {
        Self {
            metric,
            bound,
            relays: Constraint::Any,
            hosts: Constraint::Any,
            agents: Constraint::Any,
            data: Constraint::Any,
        }
    }
}

/// A change to the contents of a view.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Event {
    /// The item has come into the view.
    Entered(Item),
    /// The item stays in the view, with these new fields.
    Updated(Item),
    /// The item is out of the view. Its fields are the last that the view held.
    Left(Item),
}

pub(crate) struct View {
    pub(crate) viewer: AgentId,
    spec: ViewSpec,
    pub(crate) subnet: BTreeMap<HostId, u64>,
    /// The viewer's host and the version of the network for which `subnet` was searched.
    searched: Option<(HostId, u64)>,
    pub(crate) contents: BTreeMap<ItemId, Item>,
}

impl View {
    pub(crate) fn new(viewer: AgentId, spec: ViewSpec) -> Self {
        Self {
            viewer,
            spec,
            subnet: BTreeMap::new(),
            searched: None,
            contents: BTreeMap::new(),
        }
    }

    pub(crate) fn redefine(&mut self, spec: ViewSpec) {
        self.spec = spec;
        self.searched = None;
    }

    /// Brings the contents up to date, and returns the changes with departures first.
    pub(crate) fn refresh(&mut self, world: &World) -> Vec<Event> {
        let origin = world.agents[self.viewer.0].host;
        let current = Some((origin, world.network.version));
        if self.searched != current {
            let spec = &self.spec;
            self.subnet = world
                .network
                .subnet(origin, spec.metric, spec.bound, &spec.relays);
            self.searched = current;
        }

        let mut before = std::mem::take(&mut self.contents);
        let mut arrivals = Vec::new();
        for item in world.items.values() {
            if !self.covers(world, item) {
                continue;
            }
            match before.remove(&item.id) {
                None => arrivals.push(Event::Entered(item.clone())),
                Some(old) if old != *item => arrivals.push(Event::Updated(item.clone())),
                Some(_) => {}
            }
            self.contents.insert(item.id, item.clone());
        }
        before
            .into_values()
            .map(Event::Left)
            .chain(arrivals)
            .collect()
    }

    fn covers(&self, world: &World, item: &Item) -> bool {
        let owner = &world.agents[item.owner.0];
        let host = world.network.host(owner.host);
        self.subnet.contains_key(&owner.host)
            && host.is_ok_and(|host| self.spec.hosts.admits(&host.profile))
            && self.spec.agents.admits(&owner.profile)
            && self.spec.data.admits(&item.fields)
            && world.permits(self.viewer, Operation::Read, item)
    }
}
