//! Locates people in an office, after the Active Badge of Want, Hopper, Falcão and Gibbons.
//!
//! Each badge sends a beacon every 15 seconds, and the sensors of an [`Office`] report the ones that
//! they see to a [`LocationService`]. That answers FIND, WITH, LOOK, NOTIFY and HISTORY, as far as
//! each wearer's [`Privacy`] allows. An [`Exchange`] follows people's movements, and forwards their
//! calls to the nearest phone.

#![warn(missing_docs)]

mod error;
mod exchange;
mod office;
mod privacy;
mod queries;
mod service;
mod simulation;
mod subscriptions;
mod track;
mod units;
mod wearer;

pub use error::Error;
pub use exchange::{Exchange, Forwarding, Route, EXCHANGE};
pub use office::Office;
pub use privacy::{Audience, Command, Inquiry, Privacy};
pub use service::LocationService;
pub use simulation::Simulation;
pub use subscriptions::{Movement, SubscriptionId};
pub use track::{Location, Visit};
pub use units::{BadgeId, Extension, Seconds, SensorId, Sighting, BEACON_PERIOD};
