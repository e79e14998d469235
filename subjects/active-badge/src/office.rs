//! The floor plan: rooms, the doors between them, and their sensors and phones.

use std::collections::{BTreeMap, BTreeSet};

use crate::{Error, Extension, SensorId};

/// A floor plan. Infrared does not pass walls, so a sensor sees only its own room.
#[derive(Clone, Debug, Default)]
pub struct Office {
    /// Each room, with those that it has a door to.
    rooms: BTreeMap<String, BTreeSet<String>>,
    sensors: BTreeMap<SensorId, String>,
    phones: BTreeMap<Extension, String>,
}

impl Office {
    /// Adds a room, with a door to each of these rooms.
    pub fn add_room(&mut self, name: &str, doors: &[&str]) -> Result<(), Error> {
        if self.rooms.contains_key(name) {
            return Err(Error::Duplicate(format!("room `{name}`")));
        }
        for other in doors {
            self.neighbours(other)?;
        }
        for (other, neighbours) in &mut self.rooms {
            if doors.contains(&other.as_str()) {
                neighbours.insert(name.into());
            }
        }
        self.rooms.insert(
            name.into(),
            doors.iter().map(|other| other.to_string()).collect(),
        );
        Ok(())
    }

    /// Mounts a sensor. A room may have several, or none.
    pub fn add_sensor(&mut self, sensor: SensorId, room: &str) -> Result<(), Error> {
        self.neighbours(room)?;
        if self.sensors.contains_key(&sensor) {
            return Err(Error::Duplicate(format!("sensor {}", sensor.0)));
        }
        self.sensors.insert(sensor, room.into());
        Ok(())
    }

    /// Installs a phone. A room may have several, or none.
    pub fn add_phone(&mut self, phone: Extension, room: &str) -> Result<(), Error> {
        self.neighbours(room)?;
        if self.phones.contains_key(&phone) {
            return Err(Error::Duplicate(format!("phone {}", phone.0)));
        }
        self.phones.insert(phone, room.into());
        Ok(())
    }

    /// The rooms that a room has a door to.
    pub fn neighbours(&self, room: &str) -> Result<&BTreeSet<String>, Error> {
        self.rooms
            .get(room)
            .ok_or_else(|| Error::UnknownRoom(room.into()))
    }

    /// The phones that can be reached from a room through at most this many doors. The nearest come
    /// first, and among equally near ones the lowest number.
    pub fn phones_near(&self, room: &str, doors: u32) -> Result<Vec<Extension>, Error> {
        let (mut phones, mut visited) = (Vec::new(), BTreeSet::new());
        let mut ring = BTreeSet::from([room]);
        for _ in 0..=doors {
            for (phone, place) in &self.phones {
                if ring.contains(place.as_str()) {
                    phones.push(*phone);
                }
            }
            visited.extend(ring.iter().copied());
            for inner in std::mem::take(&mut ring) {
                let outer = self.neighbours(inner)?.iter().map(String::as_str);
                ring.extend(outer.filter(|next| !visited.contains(next)));
            }
            if ring.is_empty() {
                break;
            }
        }
        Ok(phones)
    }

    pub(crate) fn room_of_sensor(&self, sensor: SensorId) -> Result<&str, Error> {
        let room = self.sensors.get(&sensor).map(String::as_str);
        room.ok_or(Error::UnknownSensor(sensor))
    }

    pub(crate) fn require_phone(&self, phone: Extension) -> Result<(), Error> {
        if !self.phones.contains_key(&phone) {
            return Err(Error::UnknownPhone(phone));
        }
        Ok(())
    }

    pub(crate) fn sensors_in<'a>(&'a self, room: &'a str) -> impl Iterator<Item = SensorId> + 'a {
        let mounted = self.sensors.iter().filter(move |(_, place)| *place == room);
        mounted.map(|(sensor, _)| *sensor)
    }
}
