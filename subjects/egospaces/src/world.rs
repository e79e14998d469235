//! All that a view could hold: the network, its agents and their items.

use std::collections::BTreeMap;

use crate::access::{Operation, Policy};
use crate::error::{Error, Result};
use crate::ids::{AgentId, HostId, ItemId};
use crate::network::Network;
use crate::profile::Profile;

/// A piece of data, as it was at one moment.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Item {
    /// Stays the same when the owner updates the fields.
    pub id: ItemId,
    /// The agent that published the item, and carries it.
    pub owner: AgentId,
    /// The data.
    pub fields: Profile,
}

pub(crate) struct Agent {
    pub(crate) host: HostId,
    pub(crate) profile: Profile,
    pub(crate) policy: Policy,
}

pub(crate) struct World {
    pub(crate) network: Network,
    pub(crate) agents: Vec<Agent>,
    pub(crate) items: BTreeMap<ItemId, Item>,
}

impl World {
    pub(crate) fn agent(&self, id: AgentId) -> Result<&Agent> {
        self.agents.get(id.0).ok_or(Error::NoAgent(id))
    }

    pub(crate) fn agent_mut(&mut self, id: AgentId) -> Result<&mut Agent> {
        self.agents.get_mut(id.0).ok_or(Error::NoAgent(id))
    }

    pub(crate) fn owned_item(&mut self, owner: AgentId, id: ItemId) -> Result<&mut Item> {
        self.agent(owner)?;
        let item = self.items.get_mut(&id).ok_or(Error::NoItem(id))?;
        if item.owner != owner {
            return Err(Error::NotOwner(id));
        }
        Ok(item)
    }

    /// Whether an agent, which must exist, may do this with an item.
    pub(crate) fn permits(&self, requester: AgentId, operation: Operation, item: &Item) -> bool {
        let credentials = &self.agents[requester.0].profile;
        let policy = &self.agents[item.owner.0].policy;
        requester == item.owner || policy.allows(operation, credentials, &item.fields)
    }
}
