//! Where one badge has been seen within the last hour.

use std::collections::VecDeque;

use crate::{Seconds, BEACON_PERIOD};

/// How long after a sighting its wearer counts as present. It bridges three lost beacons.
const PRESENCE: Seconds = 4 * BEACON_PERIOD;
/// The span over which the likelihood of finding somebody is judged.
const RECENT: Seconds = 5 * 60;
/// How long a sighting is kept. Nothing older can be asked for, by anybody.
const RETENTION: Seconds = 60 * 60;

/// The answer to FIND.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Location {
    /// The person was seen within the last minute.
    Present {
        /// The room of the last sighting.
        room: String,
        /// The share in percent of the last five minutes' sightings that were in this room. It is
        /// low for somebody who is on the move.
        likelihood: usize,
    },
    /// The person was seen within the last hour, but may have gone anywhere since.
    LastSeen {
        /// The room of the last sighting.
        room: String,
        /// The time of the last sighting.
        time: Seconds,
    },
    /// No sighting is on record.
    Unknown,
}

/// A stay in one room, without a gap of more than a minute between its sightings.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Visit {
    /// The name of the room.
    pub room: String,
    /// The time of the first sighting.
    pub from: Seconds,
    /// The time of the last sighting.
    pub until: Seconds,
}

#[derive(Default)]
pub(crate) struct Track {
    /// The time and the room of each sighting, oldest first.
    sightings: VecDeque<(Seconds, String)>,
    /// Whether the wearer is known to have left the room of the last sighting.
    has_left: bool,
}

impl Track {
    pub fn record(&mut self, time: Seconds, room: &str) {
        self.has_left = false;
        let sighting = (time, room.to_owned());
        // Several sensors of a room see the same beacon.
        if self.sightings.back() != Some(&sighting) {
            self.sightings.push_back(sighting);
        }
    }

    /// Ends the wearer's presence, with no record of where they went.
    pub fn leave(&mut self) {
        self.has_left = true;
    }

    pub fn forget_old(&mut self, now: Seconds) {
        self.sightings.retain(|(time, _)| now - time <= RETENTION);
    }

    pub fn forget_room(&mut self, room: &str) {
        self.has_left |= self.sightings.back().is_some_and(|(_, last)| last == room);
        self.sightings.retain(|(_, place)| place != room);
    }

    /// The room in which the wearer counts as present.
    pub fn room(&self, now: Seconds) -> Option<&str> {
        let (time, room) = self.sightings.back()?;
        (!self.has_left && now - time <= PRESENCE).then_some(room)
    }

    pub fn location(&self, now: Seconds) -> Location {
        let Some((time, room)) = self.sightings.back().cloned() else {
            return Location::Unknown;
        };
        if self.room(now).is_none() {
            return Location::LastSeen { room, time };
        }
        let recent = self
            .sightings
            .iter()
            .filter(|(time, _)| now - time <= RECENT);
        let here = recent.clone().filter(|(_, place)| *place == room).count();
        let likelihood = 100 * here / recent.count();
        Location::Present { room, likelihood }
    }

    pub fn visits(&self) -> Vec<Visit> {
        let mut visits: Vec<Visit> = Vec::new();
        for (time, room) in &self.sightings {
            match visits.last_mut() {
                Some(last) if last.room == *room && time - last.until <= PRESENCE => {
                    last.until = *time
                }
                _ => visits.push(Visit {
                    room: room.clone(),
                    from: *time,
                    until: *time,
                }),
            }
        }
        visits
    }
}
