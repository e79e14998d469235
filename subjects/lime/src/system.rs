//! The running system: its clock, its changes of configuration, and the loop that calls back.

use std::cell::RefCell;
use std::rc::Rc;

use crate::error::{Error, Failure, Result};
use crate::federation::Federations;
use crate::ids::{AgentId, HostId, SpaceId};
use crate::mobility::{Point, Random, Walk};
use crate::network::Network;
use crate::reaction::Reactions;
use crate::tuple::Entry;

pub(crate) type Callback = Rc<RefCell<dyn FnMut(&mut Lime, &Entry) -> Result<()>>>;

/// A simulated system of hosts, agents and spaces.
///
/// Each change is followed by a **cascade**: tuples are delivered, and reactions fire until none is
/// enabled. A callback may use the whole system. The reactions that it enables fire after it returns.
pub struct Lime {
    pub(crate) federations: Federations,
    pub(crate) reactions: Reactions<Callback>,
    random: Random,
    now: u64,
    cascade_limit: usize,
    /// During a cascade, how many more tuples and reactions its callbacks may add.
    allowance: Option<usize>,
    failures: Vec<Failure>,
}

impl Lime {
    /// An empty system whose radios reach `range` metres. The seed decides how hosts roam.
    pub fn new(range: u16, seed: u64) -> Self {
        Self {
            federations: Federations::new(Network::new(range)),
            reactions: Reactions::new(),
            random: Random(seed),
            now: 0,
            cascade_limit: 1000,
            allowance: None,
            failures: Vec::new(),
        }
    }

    /// Sets how many tuples and reactions the callbacks of one cascade may add, at first 1,000.
    /// Beyond that they get [`Error::Runaway`], so every cascade ends.
    pub fn set_cascade_limit(&mut self, limit: usize) {
        self.cascade_limit = limit;
    }

    /// The errors that callbacks have returned since the last call, oldest first.
    pub fn take_failures(&mut self) -> Vec<Failure> {
        std::mem::take(&mut self.failures)
    }

    /// The number of ticks so far.
    pub fn now(&self) -> u64 {
        self.now
    }

    /// Advances the clock by one tick, in which all roaming hosts move at once.
    pub fn tick(&mut self) {
        self.now += 1;
        self.federations.network.step(&mut self.random);
        self.cascade();
    }

    /// Adds a host, which is online and stands still.
    pub fn add_host(&mut self, position: Point) -> HostId {
        let host = self.federations.network.add(position);
        self.cascade();
        host
    }

    /// Where a host is.
    pub fn position(&self, host: HostId) -> Result<Point> {
        Ok(self.federations.network.host(host)?.position)
    }

    /// Puts a host in a place, where it stays even if it was roaming.
    pub fn place(&mut self, host: HostId, position: Point) -> Result<()> {
        self.federations.network.change(host, |host| {
            host.position = position;
            host.walk = None;
        })?;
        self.cascade();
        Ok(())
    }

    /// Has a host walk between random places in the rectangle from the origin to `corner`, at up
    /// to `speed` metres a tick along each axis.
    pub fn roam(&mut self, host: HostId, corner: Point, speed: u16) -> Result<()> {
        self.federations.network.change(host, |host| {
            let waypoint = host.position;
            host.walk = Some(Walk {
                corner,
                speed,
                waypoint,
            });
        })
    }

    /// Turns all links of a host on or off. The agents on one host are always connected.
    pub fn set_online(&mut self, host: HostId, online: bool) -> Result<()> {
        self.federations
            .network
            .change(host, |host| host.online = online)?;
        self.cascade();
        Ok(())
    }

    /// Plugs or unplugs a cable, which links two hosts at any distance.
    pub fn set_cable(&mut self, one: HostId, other: HostId, plugged: bool) -> Result<()> {
        self.federations.network.set_cable(one, other, plugged)?;
        self.cascade();
        Ok(())
    }

    /// Whether a path of links joins two hosts.
    pub fn are_connected(&self, one: HostId, other: HostId) -> Result<bool> {
        let network = &self.federations.network;
        network.host(one)?;
        network.host(other)?;
        Ok(network.connects(one, other))
    }

    /// Starts an agent on a host.
    pub fn add_agent(&mut self, host: HostId) -> Result<AgentId> {
        self.federations.add_agent(host)
    }

    /// The host on which an agent lives now.
    pub fn host_of(&self, agent: AgentId) -> Result<HostId> {
        self.federations.host_of(agent)
    }

    /// Moves an agent to a connected host, with its spaces and reactions.
    pub fn migrate(&mut self, agent: AgentId, target: HostId) -> Result<()> {
        self.federations.migrate(agent, target)?;
        self.cascade();
        Ok(())
    }

    /// Gives an agent an empty space, which is private until it is shared.
    pub fn add_space(&mut self, owner: AgentId, name: &str) -> Result<SpaceId> {
        self.federations.add_space(owner, name)
    }

    /// Has a space join or leave the federation of its name.
    pub fn set_shared(&mut self, space: SpaceId, shared: bool) -> Result<()> {
        self.federations.set_shared(space, shared)?;
        self.cascade();
        Ok(())
    }

    /// Counts a new tuple or reaction against the limit, if a callback adds it.
    pub(crate) fn spend_allowance(&mut self) -> Result<()> {
        if let Some(left) = &mut self.allowance {
            *left = left.checked_sub(1).ok_or(Error::Runaway)?;
        }
        Ok(())
    }

    pub(crate) fn cascade(&mut self) {
        self.federations.deliver();
        if self.allowance.is_some() {
            // A callback is running, and the loop that called it goes on when it returns.
            return;
        }
        self.allowance = Some(self.cascade_limit);
        while let Some((reaction, callback, entry)) =
            self.reactions.fire_next(&mut self.federations)
        {
            if let Err(error) = callback.borrow_mut()(self, &entry) {
                self.reactions.cancel(reaction);
                self.failures.push(Failure { reaction, error });
            }
        }
        self.allowance = None;
    }
}
