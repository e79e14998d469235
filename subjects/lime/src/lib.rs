//! Tuple spaces for mobile hosts and agents, after LIME (Murphy, Picco and Roman).
//!
//! An **agent** lives on a **host** and owns named **spaces** of tuples. Shared spaces of one name
//! act as a single space, a **federation**, for as long as their hosts are connected. A tuple may
//! have another agent as its **destination**, and waits with its writer until that agent is in the
//! federation. A **reaction** calls the application back when a matching tuple can be seen.
//!
//! [`Lime`] simulates a whole system on one thread, with a seeded clock. [`jobs`] is a small
//! application on top of it.

#![warn(missing_docs)]

mod error;
mod federation;
mod ids;
pub mod jobs;
mod mobility;
mod network;
mod operations;
mod reaction;
mod system;
mod template;
mod tuple;

pub use error::{Error, Failure, Result};
pub use ids::{AgentId, HostId, ReactionId, SpaceId, TupleId};
pub use mobility::Point;
pub use reaction::Mode;
pub use system::Lime;
pub use template::{Field, Template};
pub use tuple::{Entry, Value};
