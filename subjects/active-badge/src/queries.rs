//! The commands of the location service.

use crate::{Command, Error, Location, LocationService, Movement, SubscriptionId, Visit};

impl LocationService {
    /// FIND: where a person is, or was last seen.
    pub fn find(&mut self, asker: &str, person: &str) -> Result<Location, Error> {
        let now = self.now;
        Ok(self.inquire(asker, person, Command::Find)?.location(now))
    }

    /// WITH: who else is in the room in which a person is present, by name.
    pub fn with(&mut self, asker: &str, person: &str) -> Result<Vec<String>, Error> {
        let now = self.now;
        let track = self.inquire(asker, person, Command::With)?;
        let Some(room) = track.room(now).map(String::from) else {
            return Ok(Vec::new());
        };
        let mut company = self.look(asker, &room)?;
        company.retain(|name| name != person);
        Ok(company)
    }

    /// LOOK: who is present in a room, by name. Those who hide from the asker are left out.
    pub fn look(&self, asker: &str, room: &str) -> Result<Vec<String>, Error> {
        self.office.neighbours(room)?;
        let mut present = Vec::new();
        for wearer in self.wearers.values() {
            if wearer.track.room(self.now) == Some(room) && wearer.allows(asker, Command::Find) {
                present.push(wearer.name.clone());
            }
        }
        Ok(present)
    }

    /// HISTORY: a person's visits of the last hour, oldest first.
    pub fn history(&mut self, asker: &str, person: &str) -> Result<Vec<Visit>, Error> {
        Ok(self.inquire(asker, person, Command::History)?.visits())
    }

    /// NOTIFY: has `alert` called once, at the next sighting of a person that the asker may know of.
    pub fn notify(
        &mut self,
        asker: &str,
        person: &str,
        alert: impl FnOnce(Movement) + 'static,
    ) -> Result<SubscriptionId, Error> {
        self.inquire(asker, person, Command::Notify)?;
        Ok(self.subscriptions.add_alert(asker, person, Box::new(alert)))
    }

    /// Has `listener` told whenever somebody's room changes, as far as the asker may know. It is
    /// told at once of all who are present.
    pub fn watch(
        &mut self,
        asker: &str,
        listener: impl FnMut(Movement) + 'static,
    ) -> SubscriptionId {
        let id = self.subscriptions.add_watcher(asker, Box::new(listener));
        self.publish();
        id
    }

    /// Ends a subscription of [`Self::notify`] or [`Self::watch`].
    pub fn cancel(&mut self, id: SubscriptionId) -> Result<(), Error> {
        self.subscriptions.cancel(id)
    }
}
