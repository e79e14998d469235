//! The numbers that name things, and the one message of the sensor network.

/// A time on the simulated clock, or a span of it.
pub type Seconds = u64;

/// The time between two beacons of a badge.
pub const BEACON_PERIOD: Seconds = 15;

/// The code that a badge sends.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct BadgeId(pub u32);

/// The address of a sensor on the network.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct SensorId(pub u32);

/// The number of a phone.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Extension(pub u32);

/// A sensor has seen the beacon of a badge.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Sighting {
    /// The badge that was seen.
    pub badge: BadgeId,
    /// The sensor that saw it.
    pub sensor: SensorId,
    /// When it was seen.
    pub time: Seconds,
}
