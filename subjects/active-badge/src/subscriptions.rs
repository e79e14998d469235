//! The callbacks that wait for sightings and movements.

use std::collections::BTreeMap;

use crate::wearer::Wearer;
use crate::{Command, Error, Seconds};

/// Names a subscription, so that it can be cancelled.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct SubscriptionId(u64);

/// What a callback is told of a person.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Movement {
    /// The name of the person.
    pub person: String,
    /// Where the person is now. It is `None` both for one who has gone and for one who hides.
    pub room: Option<String>,
    /// When the service learnt of it.
    pub time: Seconds,
}

struct Alert {
    asker: String,
    person: String,
    callback: Box<dyn FnOnce(Movement)>,
}

struct Watcher {
    asker: String,
    /// The room of each person, as the callback was last told.
    told: BTreeMap<String, String>,
    callback: Box<dyn FnMut(Movement)>,
}

#[derive(Default)]
pub(crate) struct Subscriptions {
    issued: u64,
    alerts: BTreeMap<SubscriptionId, Alert>,
    watchers: BTreeMap<SubscriptionId, Watcher>,
}

impl Subscriptions {
    pub fn add_alert(
        &mut self,
        asker: &str,
        person: &str,
        callback: Box<dyn FnOnce(Movement)>,
    ) -> SubscriptionId {
        let (id, asker, person) = (self.next_id(), asker.into(), person.into());
        self.alerts.insert(
            id,
            Alert {
                asker,
                person,
                callback,
            },
        );
        id
    }

    pub fn add_watcher(
        &mut self,
        asker: &str,
        callback: Box<dyn FnMut(Movement)>,
    ) -> SubscriptionId {
        let (id, asker, told) = (self.next_id(), asker.into(), BTreeMap::new());
        self.watchers.insert(
            id,
            Watcher {
                asker,
                told,
                callback,
            },
        );
        id
    }

    pub fn cancel(&mut self, id: SubscriptionId) -> Result<(), Error> {
        if self.alerts.remove(&id).is_none() && self.watchers.remove(&id).is_none() {
            return Err(Error::UnknownSubscription);
        }
        Ok(())
    }

    /// Fires the alerts that wait for a wearer who has just been seen, oldest first.
    pub fn announce(&mut self, wearer: &Wearer, room: &str, time: Seconds) {
        for (id, alert) in std::mem::take(&mut self.alerts) {
            if alert.person == wearer.name && wearer.allows(&alert.asker, Command::Notify) {
                (alert.callback)(Movement {
                    person: alert.person,
                    room: Some(room.into()),
                    time,
                });
            } else {
                self.alerts.insert(id, alert);
            }
        }
    }

    /// Tells each watcher how what it may know differs from what it was last told.
    pub fn publish(&mut self, wearers: &BTreeMap<String, Wearer>, now: Seconds) {
        for watcher in self.watchers.values_mut() {
            for (person, wearer) in wearers {
                let room = wearer
                    .track
                    .room(now)
                    .filter(|_| wearer.allows(&watcher.asker, Command::Find));
                if room == watcher.told.get(person).map(String::as_str) {
                    continue;
                }
                match room {
                    Some(room) => watcher.told.insert(person.clone(), room.into()),
                    None => watcher.told.remove(person),
                };
                (watcher.callback)(Movement {
                    person: person.clone(),
                    room: room.map(String::from),
                    time: now,
                });
            }
        }
    }

    fn next_id(&mut self) -> SubscriptionId {
        self.issued += 1;
        SubscriptionId(self.issued)
    }
}
