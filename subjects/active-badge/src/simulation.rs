//! Badges that wander through an office and send beacons, from a seed.

use std::collections::BTreeMap;

use crate::{BadgeId, Error, Office, Seconds, Sighting, BEACON_PERIOD};

struct Badge {
    room: String,
    next_beacon: Seconds,
    is_covered: bool,
}

/// The badges and the sensor network of an office. Equal seeds give equal runs.
pub struct Simulation {
    /// The chance in percent that a sensor misses a beacon. It starts at 0.
    pub loss_percent: u64,
    /// The chance in percent that a wearer goes through a door before a beacon. It starts at 0.
    pub wander_percent: u64,
    office: Office,
    random: Random,
    now: Seconds,
    badges: BTreeMap<BadgeId, Badge>,
}

/// A linear congruential generator with Knuth's constants, whose high bits are the good ones.
struct Random(u64);

impl Random {
    fn below(&mut self, limit: u64) -> u64 {
        self.0 = self
            .0
            .wrapping_mul(6364136223846793005)
            .wrapping_add(1442695040888963407);
        (self.0 >> 33) % limit
    }
}

impl Simulation {
    /// An office without badges, at time 0.
    pub fn new(office: Office, seed: u64) -> Self {
        Self {
            loss_percent: 0,
            wander_percent: 0,
            office,
            random: Random(seed),
            now: 0,
            badges: BTreeMap::new(),
        }
    }

    /// Moves a badge to a room. A new badge sends its first beacon at a random time within one period.
    pub fn place(&mut self, badge: BadgeId, room: &str) -> Result<(), Error> {
        self.office.neighbours(room)?;
        let state = self.badges.entry(badge).or_insert_with(|| Badge {
            room: String::new(),
            next_beacon: self.now + 1 + self.random.below(BEACON_PERIOD),
            is_covered: false,
        });
        state.room = room.into();
        Ok(())
    }

    /// Puts a badge in a pocket, where no sensor sees it, or takes it out again.
    pub fn cover(&mut self, badge: BadgeId, is_covered: bool) -> Result<(), Error> {
        self.badges
            .get_mut(&badge)
            .ok_or(Error::UnknownBadge(badge))?
            .is_covered = is_covered;
        Ok(())
    }

    /// The room in which a badge truly is.
    pub fn room_of(&self, badge: BadgeId) -> Option<&str> {
        Some(&self.badges.get(&badge)?.room)
    }

    /// The time on the clock.
    pub fn now(&self) -> Seconds {
        self.now
    }

    /// Lets one second pass, and returns what the sensors see in it.
    pub fn tick(&mut self) -> Vec<Sighting> {
        self.now += 1;
        let mut sightings = Vec::new();
        for (&badge, state) in &mut self.badges {
            if self.now < state.next_beacon {
                continue;
            }
            state.next_beacon += BEACON_PERIOD;
            let doors = Vec::from_iter(self.office.neighbours(&state.room).into_iter().flatten());
            if !doors.is_empty() && self.random.below(100) < self.wander_percent {
                state.room = doors[self.random.below(doors.len() as u64) as usize].clone();
            }
            for sensor in self.office.sensors_in(&state.room) {
                if !state.is_covered && self.random.below(100) >= self.loss_percent {
                    sightings.push(Sighting {
                        badge,
                        sensor,
                        time: self.now,
                    });
                }
            }
        }
        sightings
    }
}
