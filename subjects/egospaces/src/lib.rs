//! Declarative views of the data in a mobile network, after EgoSpaces (Julien and Roman).
//!
//! **Agents** live on **hosts** and own **items**. Each of the three has a [`Profile`]. An agent
//! declares a **view** by constraints on the network, on hosts, on agents and on items, and the
//! middleware keeps its contents up to date and tells **listeners** of each change. An owner's
//! [`Policy`] decides who may read and take its items.
//!
//! [`EgoSpaces`] simulates a whole network on one thread, with a seeded clock. [`highway`] is a
//! small application on top of it.

#![warn(missing_docs)]

mod access;
mod error;
pub mod highway;
mod ids;
mod middleware;
mod motion;
mod network;
mod profile;
mod view;
mod world;

pub use access::{Operation, Policy};
pub use error::{Error, Result};
pub use ids::{AgentId, HostId, ItemId, ListenerId, ViewId};
pub use middleware::EgoSpaces;
pub use motion::{Motion, Position};
pub use network::Metric;
pub use profile::{Constraint, Profile, Value};
pub use view::{Event, ViewSpec};
pub use world::Item;
