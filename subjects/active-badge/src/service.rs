//! Takes in sightings, and keeps what is known of each wearer.

use std::collections::BTreeMap;

use crate::subscriptions::Subscriptions;
use crate::track::Track;
use crate::wearer::Wearer;
use crate::{BadgeId, Command, Error, Inquiry, Office, Privacy, Seconds, Sighting};

/// The central service that knows where each badge was seen. It takes askers at their word.
pub struct LocationService {
    pub(crate) office: Office,
    pub(crate) now: Seconds,
    pub(crate) wearers: BTreeMap<String, Wearer>,
    pub(crate) subscriptions: Subscriptions,
}

impl LocationService {
    /// A service for this office, whose clock stands at 0.
    pub fn new(office: Office) -> Self {
        Self {
            office,
            now: 0,
            wearers: BTreeMap::new(),
            subscriptions: Subscriptions::default(),
        }
    }

    /// Hands a badge to a person. One who has a badge keeps their record, and the old badge is void.
    pub fn issue(&mut self, person: &str, badge: BadgeId) -> Result<(), Error> {
        if self.wearers.values().any(|wearer| wearer.badge == badge) {
            return Err(Error::Duplicate(format!("badge {}", badge.0)));
        }
        let wearer = self.wearers.entry(person.into()).or_insert_with(|| Wearer {
            name: person.into(),
            badge,
            privacy: Privacy::default(),
            track: Track::default(),
            inquiries: Vec::new(),
        });
        wearer.badge = badge;
        Ok(())
    }

    /// Takes in a sighting, and sets the clock to its time. Sightings must come in order.
    pub fn report(&mut self, sighting: Sighting) -> Result<(), Error> {
        let room = self.office.room_of_sensor(sighting.sensor)?;
        let wearer = self
            .wearers
            .values_mut()
            .find(|wearer| wearer.badge == sighting.badge);
        let wearer = wearer.ok_or(Error::UnknownBadge(sighting.badge))?;
        if sighting.time < self.now {
            return Err(Error::ClockGoesBack(sighting.time));
        }
        if wearer.privacy.private_rooms.contains(room) {
            wearer.track.leave();
        } else {
            wearer.track.record(sighting.time, room);
            self.subscriptions.announce(wearer, room, sighting.time);
        }
        self.advance_to(sighting.time)
    }

    /// Sets the clock. People who were not seen for a minute are no longer present, and sightings
    /// that are over an hour old are forgotten.
    pub fn advance_to(&mut self, now: Seconds) -> Result<(), Error> {
        if now < self.now {
            return Err(Error::ClockGoesBack(now));
        }
        self.now = now;
        for wearer in self.wearers.values_mut() {
            wearer.track.forget_old(now);
        }
        self.publish();
        Ok(())
    }

    /// Replaces a wearer's choices, with effect at once. Earlier sightings in a private room are erased.
    pub fn set_privacy(&mut self, person: &str, privacy: Privacy) -> Result<(), Error> {
        for room in &privacy.private_rooms {
            self.office.neighbours(room)?;
        }
        let wearer = self.wearer(person)?;
        for room in &privacy.private_rooms {
            wearer.track.forget_room(room);
        }
        wearer.privacy = privacy;
        self.publish();
        Ok(())
    }

    /// Erases every sighting of a wearer.
    pub fn forget(&mut self, person: &str) -> Result<(), Error> {
        self.wearer(person)?.track = Track::default();
        self.publish();
        Ok(())
    }

    /// Hands a wearer the inquiries that others have made since the last call, oldest first.
    pub fn take_inquiries(&mut self, person: &str) -> Result<Vec<Inquiry>, Error> {
        Ok(std::mem::take(&mut self.wearer(person)?.inquiries))
    }

    /// Logs an inquiry about a person, and returns their track if they allow it.
    pub(crate) fn inquire(
        &mut self,
        asker: &str,
        person: &str,
        command: Command,
    ) -> Result<&Track, Error> {
        let time = self.now;
        let wearer = self.wearer(person)?;
        let was_allowed = wearer.allows(asker, command);
        if asker != person {
            wearer.inquiries.push(Inquiry {
                asker: asker.into(),
                command,
                time,
                was_allowed,
            });
        }
        if !was_allowed {
            return Err(Error::Withheld(person.into()));
        }
        Ok(&wearer.track)
    }

    pub(crate) fn publish(&mut self) {
        self.subscriptions.publish(&self.wearers, self.now);
    }

    fn wearer(&mut self, person: &str) -> Result<&mut Wearer, Error> {
        self.wearers
            .get_mut(person)
            .ok_or_else(|| Error::UnknownPerson(person.into()))
    }
}
