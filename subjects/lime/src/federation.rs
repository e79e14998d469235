//! Agents and their spaces: who sees which tuple, and when a tuple is delivered.

use crate::error::{Error, Result};
use crate::ids::{AgentId, HostId, SpaceId, TupleId};
use crate::network::Network;
use crate::template::Template;
use crate::tuple::{Entry, Value};

struct Space {
    owner: AgentId,
    name: String,
    shared: bool,
}

/// Every space of a system, over the network that decides which of them are merged.
pub(crate) struct Federations {
    pub(crate) network: Network,
    host_of_agent: Vec<HostId>,
    spaces: Vec<Space>,
    /// Oldest first.
    entries: Vec<Entry>,
    written: u64,
}

impl Federations {
    pub(crate) fn new(network: Network) -> Self {
        Self {
            network,
            host_of_agent: Vec::new(),
            spaces: Vec::new(),
            entries: Vec::new(),
            written: 0,
        }
    }

    pub(crate) fn add_agent(&mut self, host: HostId) -> Result<AgentId> {
        self.network.host(host)?;
        self.host_of_agent.push(host);
        Ok(AgentId(self.host_of_agent.len() - 1))
    }

    pub(crate) fn host_of(&self, agent: AgentId) -> Result<HostId> {
        let host = self.host_of_agent.get(agent.0);
        host.copied().ok_or(Error::UnknownAgent(agent))
    }

    pub(crate) fn migrate(&mut self, agent: AgentId, target: HostId) -> Result<()> {
        self.network.host(target)?;
        if !self.network.connects(self.host_of(agent)?, target) {
            return Err(Error::Unreachable(target));
        }
        self.host_of_agent[agent.0] = target;
        Ok(())
    }

    pub(crate) fn add_space(&mut self, owner: AgentId, name: &str) -> Result<SpaceId> {
        self.host_of(owner)?;
        if self.find_space(owner, name).is_some() {
            return Err(Error::DuplicateSpace(name.to_owned()));
        }
        self.spaces.push(Space {
            owner,
            name: name.to_owned(),
            shared: false,
        });
        Ok(SpaceId(self.spaces.len() - 1))
    }

    pub(crate) fn owner_of(&self, id: SpaceId) -> Result<AgentId> {
        let space = self.spaces.get(id.0).ok_or(Error::UnknownSpace(id))?;
        Ok(space.owner)
    }

    pub(crate) fn set_shared(&mut self, id: SpaceId, shared: bool) -> Result<()> {
        let space = self.spaces.get_mut(id.0).ok_or(Error::UnknownSpace(id))?;
        space.shared = shared;
        Ok(())
    }

    pub(crate) fn write(
        &mut self,
        space: SpaceId,
        destination: AgentId,
        tuple: Vec<Value>,
    ) -> Result<TupleId> {
        let holder = self.owner_of(space)?;
        self.host_of(destination)?;
        let id = TupleId(self.written);
        self.written += 1;
        self.entries.push(Entry {
            id,
            tuple,
            holder,
            destination,
            space,
        });
        Ok(id)
    }

    pub(crate) fn remove(&mut self, id: TupleId) {
        self.entries.retain(|entry| entry.id != id);
    }

    /// The matching tuples that are seen through a space, which must exist, oldest first.
    pub(crate) fn visible<'a>(
        &'a self,
        space: SpaceId,
        template: &'a Template,
    ) -> impl Iterator<Item = &'a Entry> {
        self.entries.iter().filter(move |entry| {
            self.are_merged(space, entry.space)
                && template.matches(entry, self.host_of_agent[entry.holder.0])
        })
    }

    /// Hands each misplaced tuple to its destination, if that is in the holder's federation.
    pub(crate) fn deliver(&mut self) {
        for index in 0..self.entries.len() {
            if let Some(target) = self.open_destination(&self.entries[index]) {
                let entry = &mut self.entries[index];
                entry.space = target;
                entry.holder = entry.destination;
            }
        }
    }

    fn open_destination(&self, entry: &Entry) -> Option<SpaceId> {
        if !entry.is_misplaced() {
            return None;
        }
        let target = self.find_space(entry.destination, &self.spaces[entry.space.0].name)?;
        self.are_merged(entry.space, target).then_some(target)
    }

    fn find_space(&self, owner: AgentId, name: &str) -> Option<SpaceId> {
        let is_wanted = |space: &Space| space.owner == owner && space.name == name;
        self.spaces.iter().position(is_wanted).map(SpaceId)
    }

    fn are_merged(&self, one: SpaceId, other: SpaceId) -> bool {
        if one == other {
            return true;
        }
        let (first, second) = (&self.spaces[one.0], &self.spaces[other.0]);
        let host = |space: &Space| self.host_of_agent[space.owner.0];
        first.shared
            && second.shared
            && first.name == second.name
            && self.network.connects(host(first), host(second))
    }
}
