//! Why a request is refused.

use std::fmt;

use crate::{BadgeId, Extension, Seconds, SensorId};

/// Why a request is refused. A refused request changes nothing, but for the log of inquiries.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Error {
    /// The room, sensor, phone, person or badge that is described here exists already.
    Duplicate(String),
    /// No room has this name.
    UnknownRoom(String),
    /// Nobody of this name is known.
    UnknownPerson(String),
    /// Nobody wears this badge.
    UnknownBadge(BadgeId),
    /// No room has this sensor.
    UnknownSensor(SensorId),
    /// No room has this phone.
    UnknownPhone(Extension),
    /// The subscription has fired, or was cancelled.
    UnknownSubscription,
    /// This person does not let the asker know.
    Withheld(String),
    /// The clock is past this time.
    ClockGoesBack(Seconds),
}

impl fmt::Display for Error {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Duplicate(what) => write!(out, "{what} exists already"),
            Self::UnknownRoom(name) => write!(out, "there is no room `{name}`"),
            Self::UnknownPerson(name) => write!(out, "nobody is called `{name}`"),
            Self::UnknownBadge(badge) => write!(out, "nobody wears badge {}", badge.0),
            Self::UnknownSensor(sensor) => write!(out, "there is no sensor {}", sensor.0),
            Self::UnknownPhone(phone) => write!(out, "there is no phone {}", phone.0),
            Self::UnknownSubscription => write!(out, "the subscription has ended"),
            Self::Withheld(name) => write!(out, "`{name}` keeps that private"),
            Self::ClockGoesBack(time) => write!(out, "the clock is past {time} s"),
        }
    }
}

impl std::error::Error for Error {}
