use std::cell::RefCell;
use std::collections::BTreeSet;
use std::rc::Rc;

use active_badge::{
    Audience, BadgeId, Extension, Location, LocationService, Movement, Office, Privacy, SensorId,
    Sighting, Visit,
};

const PEOPLE: [&str; 3] = ["ann", "bob", "cy"];
const ROOMS: [&str; 5] = ["hall", "lab", "library", "store", "shed"];

/// The hall leads to the lab and the library, and the lab to the store. The shed stands apart. Each
/// room has one sensor. Phones 21 and 22 are in the lab, and phone 10 is in the library.
pub fn office() -> Office {
    let mut office = Office::default();
    let doors: [&[&str]; 5] = [&[], &["hall"], &["hall"], &["lab"], &[]];
    for (room, doors) in ROOMS.into_iter().zip(doors) {
        office.add_room(room, doors).unwrap();
        office.add_sensor(sensor(room), room).unwrap();
    }
    for (phone, room) in [(22, "lab"), (21, "lab"), (10, "library")] {
        office.add_phone(Extension(phone), room).unwrap();
    }
    office
}

pub fn service() -> LocationService {
    let mut service = LocationService::new(office());
    for person in PEOPLE {
        service.issue(person, badge(person)).unwrap();
    }
    service
}

pub fn badge(person: &str) -> BadgeId {
    BadgeId(PEOPLE.iter().position(|known| *known == person).unwrap() as u32)
}

pub fn sensor(room: &str) -> SensorId {
    SensorId(ROOMS.iter().position(|known| *known == room).unwrap() as u32)
}

pub fn sighting(person: &str, room: &str, time: u64) -> Sighting {
    Sighting {
        badge: badge(person),
        sensor: sensor(room),
        time,
    }
}

pub fn see(service: &mut LocationService, person: &str, room: &str, time: u64) {
    service.report(sighting(person, room, time)).unwrap();
}

pub fn show_to(service: &mut LocationService, person: &str, location: Audience) {
    service
        .set_privacy(
            person,
            Privacy {
                location,
                ..Privacy::default()
            },
        )
        .unwrap();
}

pub fn keep_private(service: &mut LocationService, person: &str, room: &str) {
    service
        .set_privacy(
            person,
            Privacy {
                private_rooms: names(&[room]),
                ..Privacy::default()
            },
        )
        .unwrap();
}

pub fn names(names: &[&str]) -> BTreeSet<String> {
    names.iter().map(|name| name.to_string()).collect()
}

pub fn present(room: &str, likelihood: usize) -> Location {
    Location::Present {
        room: room.into(),
        likelihood,
    }
}

pub fn last_seen(room: &str, time: u64) -> Location {
    Location::LastSeen {
        room: room.into(),
        time,
    }
}

pub fn visit(room: &str, from: u64, until: u64) -> Visit {
    Visit {
        room: room.into(),
        from,
        until,
    }
}

pub fn movement(person: &str, room: Option<&str>, time: u64) -> Movement {
    Movement {
        person: person.into(),
        room: room.map(String::from),
        time,
    }
}

/// A list, and a callback that appends to it.
pub fn log() -> (Rc<RefCell<Vec<Movement>>>, impl FnMut(Movement) + Clone) {
    let log = Rc::new(RefCell::new(Vec::new()));
    let shared = Rc::clone(&log);
    (log, move |movement| shared.borrow_mut().push(movement))
}
