//! The calls that applications make, and the queue through which they are called back.

use std::cell::RefCell;
use std::collections::{BTreeMap, VecDeque};
use std::rc::Rc;

use crate::access::{Operation, Policy};
use crate::error::{Error, Result};
use crate::ids::{AgentId, HostId, ItemId, ListenerId, ViewId};
use crate::motion::{Dice, Motion, Position};
use crate::network::Network;
use crate::profile::Profile;
use crate::view::{Event, View, ViewSpec};
use crate::world::{Agent, Item, World};

type Listener = Rc<RefCell<dyn FnMut(&mut EgoSpaces, &Event) -> Result<()>>>;

/// A simulated network with its agents, items and views.
///
/// When a call returns, every view is up to date. Listeners hear of changes in the order in which
/// they happened. A listener may make any call, and the events of that call join the queue.
pub struct EgoSpaces {
    world: World,
    views: BTreeMap<ViewId, View>,
    listeners: BTreeMap<ListenerId, (ViewId, Listener)>,
    queue: VecDeque<(ListenerId, Event)>,
    /// How many changes listeners have made since the queue began to drain, while it does.
    feedback: Option<usize>,
    failures: Vec<(ListenerId, Error)>,
    serial: usize,
    dice: Dice,
    ticks: u64,
    /// The changes that listeners may make in answer to one call, at first 1,000. Any more are
    /// refused with [`Error::Feedback`], so that the queue always drains.
    pub feedback_limit: usize,
}

impl EgoSpaces {
    /// A network with no hosts, whose links span up to `range` metres. The seed decides the jitter.
    pub fn new(range: u32, seed: u64) -> Self {
        Self {
            world: World {
                network: Network::new(range),
                agents: Vec::new(),
                items: BTreeMap::new(),
            },
            views: BTreeMap::new(),
            listeners: BTreeMap::new(),
            queue: VecDeque::new(),
            feedback: None,
            failures: Vec::new(),
            serial: 0,
            dice: Dice(seed),
            ticks: 0,
            feedback_limit: 1000,
        }
    }

    /// Moves all hosts by one tick, and returns how many ticks have passed.
    pub fn tick(&mut self) -> Result<u64> {
        self.change(|spaces| {
            spaces.world.network.advance(&mut spaces.dice);
            spaces.ticks += 1;
            Ok(spaces.ticks)
        })
    }

    /// Adds a host that stands still.
    pub fn add_host(&mut self, position: Position, profile: Profile) -> Result<HostId> {
        self.change(|spaces| Ok(spaces.world.network.add(position, profile)))
    }

    /// Where a host is now.
    pub fn position(&self, host: HostId) -> Result<Position> {
        Ok(self.world.network.host(host)?.position)
    }

    /// Puts a host somewhere else at once.
    pub fn move_host(&mut self, host: HostId, position: Position) -> Result<()> {
        self.change(|spaces| {
            spaces.world.network.host_mut(host)?.position = position;
            Ok(())
        })
    }

    /// Sets how a host moves in the coming ticks.
    pub fn set_motion(&mut self, host: HostId, motion: Motion) -> Result<()> {
        self.world.network.host_mut(host)?.motion = motion;
        Ok(())
    }

    /// Replaces the profile of a host.
    pub fn set_host_profile(&mut self, host: HostId, profile: Profile) -> Result<()> {
        self.change(|spaces| {
            spaces.world.network.host_mut(host)?.profile = profile;
            Ok(())
        })
    }

    /// Starts an agent. Its profile is also what it shows to the policies of others.
    pub fn add_agent(&mut self, host: HostId, profile: Profile) -> Result<AgentId> {
        self.world.network.host(host)?;
        let policy = Policy::read_only();
        self.world.agents.push(Agent {
            host,
            profile,
            policy,
        });
        Ok(AgentId(self.world.agents.len() - 1))
    }

    /// Moves an agent to any other host, with its items and views.
    pub fn migrate(&mut self, agent: AgentId, host: HostId) -> Result<()> {
        self.world.network.host(host)?;
        self.change_agent(agent, |agent| agent.host = host)
    }

    /// Replaces the profile of an agent.
    pub fn set_agent_profile(&mut self, agent: AgentId, profile: Profile) -> Result<()> {
        self.change_agent(agent, |agent| agent.profile = profile)
    }

    /// Replaces the policy of an owner, which also holds for views that are already open.
    pub fn set_policy(&mut self, owner: AgentId, policy: Policy) -> Result<()> {
        self.change_agent(owner, |owner| owner.policy = policy)
    }

    /// Gives an agent a new item.
    pub fn publish(&mut self, owner: AgentId, fields: Profile) -> Result<ItemId> {
        self.world.agent(owner)?;
        self.change(|spaces| {
            let id = ItemId(spaces.next_serial());
            spaces.world.items.insert(id, Item { id, owner, fields });
            Ok(id)
        })
    }

    /// Replaces the fields of an agent's own item.
    pub fn update(&mut self, owner: AgentId, item: ItemId, fields: Profile) -> Result<()> {
        self.change(|spaces| {
            spaces.world.owned_item(owner, item)?.fields = fields;
            Ok(())
        })
    }

    /// Removes an agent's own item, and returns it.
    pub fn retract(&mut self, owner: AgentId, item: ItemId) -> Result<Item> {
        self.world.owned_item(owner, item)?;
        self.remove(item)
    }

    /// Opens a view around an agent.
    pub fn declare(&mut self, viewer: AgentId, spec: ViewSpec) -> Result<ViewId> {
        self.world.agent(viewer)?;
        self.change(|spaces| {
            let id = ViewId(spaces.next_serial());
            spaces.views.insert(id, View::new(viewer, spec));
            Ok(id)
        })
    }

    /// Replaces the declaration of a view. Its listeners stay, and hear only the difference.
    pub fn redefine(&mut self, view: ViewId, spec: ViewSpec) -> Result<()> {
        self.change(|spaces| {
            let open = spaces.views.get_mut(&view).ok_or(Error::NoView(view))?;
            open.redefine(spec);
            Ok(())
        })
    }

    /// Closes a view. Its listeners hear nothing more.
    pub fn close(&mut self, view: ViewId) -> Result<()> {
        self.views.remove(&view).ok_or(Error::NoView(view))?;
        self.listeners.retain(|_, (heard, _)| *heard != view);
        Ok(())
    }

    /// The items in a view: first those on the cheapest hosts, and among those the oldest.
    pub fn read(&self, view: ViewId) -> Result<Vec<Item>> {
        let view = self.view(view)?;
        let mut items: Vec<Item> = view.contents.values().cloned().collect();
        items.sort_by_key(|item| view.subnet.get(&self.world.agents[item.owner.0].host));
        Ok(items)
    }

    /// The cost of the cheapest path to a host, if that meets the view's bound and relays.
    pub fn cost(&self, view: ViewId, host: HostId) -> Result<Option<u64>> {
        self.world.network.host(host)?;
        Ok(self.view(view)?.subnet.get(&host).copied())
    }

    /// Removes an item that is in a view, if its owner lets the viewer take it.
    pub fn take(&mut self, view: ViewId, item: ItemId) -> Result<Item> {
        let view = self.view(view)?;
        let seen = view.contents.get(&item).ok_or(Error::NotInView(item))?;
        if !self.world.permits(view.viewer, Operation::Take, seen) {
            return Err(Error::Denied(item));
        }
        self.remove(item)
    }

    /// Calls back for each change to a view, starting with [`Event::Entered`] for what it holds
    /// now. A listener that fails is removed, and [`EgoSpaces::drain_failures`] has its error.
    pub fn listen(
        &mut self,
        view: ViewId,
        listener: impl FnMut(&mut EgoSpaces, &Event) -> Result<()> + 'static,
    ) -> Result<ListenerId> {
        let present = self.read(view)?;
        self.change(|spaces| {
            let id = ListenerId(spaces.next_serial());
            spaces
                .listeners
                .insert(id, (view, Rc::new(RefCell::new(listener))));
            for item in present {
                spaces.queue.push_back((id, Event::Entered(item)));
            }
            Ok(id)
        })
    }

    /// Removes a listener, with the events that wait for it. Returns whether it was listening.
    pub fn unlisten(&mut self, listener: ListenerId) -> bool {
        self.listeners.remove(&listener).is_some()
    }

    /// The listeners that have failed since the last call, each with its error.
    pub fn drain_failures(&mut self) -> Vec<(ListenerId, Error)> {
        self.failures.split_off(0)
    }

    fn view(&self, id: ViewId) -> Result<&View> {
        self.views.get(&id).ok_or(Error::NoView(id))
    }

    fn next_serial(&mut self) -> usize {
        self.serial += 1;
        self.serial
    }

    fn remove(&mut self, item: ItemId) -> Result<Item> {
        self.change(|spaces| spaces.world.items.remove(&item).ok_or(Error::NoItem(item)))
    }

    fn change_agent(&mut self, agent: AgentId, edit: impl FnOnce(&mut Agent)) -> Result<()> {
        self.change(|spaces| spaces.world.agent_mut(agent).map(edit))
    }

    /// Makes an edit, and follows it up in all views.
    fn change<T>(&mut self, edit: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        if self
            .feedback
            .is_some_and(|made| made >= self.feedback_limit)
        {
            return Err(Error::Feedback);
        }
        let outcome = edit(self)?;
        self.refresh_views();
        match &mut self.feedback {
            Some(made) => *made += 1,
            None => self.drain_queue(),
        }
        Ok(outcome)
    }

    fn refresh_views(&mut self) {
        for (id, view) in &mut self.views {
            for event in view.refresh(&self.world) {
                for (listener, (heard, _)) in &self.listeners {
                    if heard == id {
                        self.queue.push_back((*listener, event.clone()));
                    }
                }
            }
        }
    }

    fn drain_queue(&mut self) {
        self.feedback = Some(0);
        while let Some((id, event)) = self.queue.pop_front() {
            let Some((_, listener)) = self.listeners.get(&id).cloned() else {
                continue;
            };
            let outcome = listener.borrow_mut()(self, &event);
            if let Err(error) = outcome {
                self.listeners.remove(&id);
                self.failures.push((id, error));
            }
        }
        self.feedback = None;
    }
}
