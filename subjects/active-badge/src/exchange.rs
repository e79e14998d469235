//! A telephone exchange that forwards each call to the phone nearest to the person who is called.

use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

use crate::{Error, Extension, LocationService, Office};

/// The name under which an exchange asks. A wearer who hides from it gets calls at their desk.
pub const EXCHANGE: &str = "exchange";

/// How a person wants to be called.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Forwarding {
    /// The phone that rings if the person's room is unknown.
    pub desk: Extension,
    /// Through how many doors the person will go to answer.
    pub reach: u32,
    /// The rooms in which the person takes no calls.
    pub quiet_rooms: BTreeSet<String>,
    /// The number of people in a room, the person included, from which on they take no calls.
    pub meeting_size: Option<usize>,
}

/// Where a call ends up.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Route {
    /// This phone near the person rings.
    Forwarded(Extension),
    /// The person's room is unknown, so their own phone rings.
    Desk(Extension),
    /// The person is not to be disturbed, or no phone that they would answer is free.
    Voicemail,
}

/// Routes calls by what a location service tells it. A phone that rings is busy until it is hung up.
pub struct Exchange {
    office: Office,
    /// The room of each person who is present, which the location service's callback keeps up to date.
    rooms: Rc<RefCell<BTreeMap<String, String>>>,
    lines: BTreeMap<String, Forwarding>,
    busy: BTreeSet<Extension>,
}

impl Forwarding {
    /// Takes every call, in the same room or one door away.
    pub fn new(desk: Extension) -> Self {
        Self {
            desk,
            reach: 1,
            quiet_rooms: BTreeSet::new(),
            meeting_size: None,
        }
    }
}

impl Exchange {
    /// An exchange for the office of a location service, whose movements it follows from now on.
    pub fn connect(service: &mut LocationService) -> Self {
        let rooms = Rc::new(RefCell::new(BTreeMap::new()));
        let shared = Rc::clone(&rooms);
        service.watch(EXCHANGE, move |movement| {
            match movement.room {
                Some(room) => shared.borrow_mut().insert(movement.person, room),
                None => shared.borrow_mut().remove(&movement.person),
            };
        });
        Self {
            office: service.office.clone(),
            rooms,
            lines: BTreeMap::new(),
            busy: BTreeSet::new(),
        }
    }

    /// Sets or replaces how a person is called. They need not wear a badge.
    pub fn set_forwarding(&mut self, person: &str, forwarding: Forwarding) -> Result<(), Error> {
        self.office.require_phone(forwarding.desk)?;
        for room in &forwarding.quiet_rooms {
            self.office.neighbours(room)?;
        }
        self.lines.insert(person.into(), forwarding);
        Ok(())
    }

    /// Puts a call through to a person.
    pub fn call(&mut self, person: &str) -> Result<Route, Error> {
        let route = self.route(person)?;
        if let Route::Forwarded(phone) | Route::Desk(phone) = route {
            self.busy.insert(phone);
        }
        Ok(route)
    }

    /// Frees a phone, if it is busy.
    pub fn hang_up(&mut self, phone: Extension) -> Result<(), Error> {
        self.office.require_phone(phone)?;
        self.busy.remove(&phone);
        Ok(())
    }

    fn route(&self, person: &str) -> Result<Route, Error> {
        let line = self
            .lines
            .get(person)
            .ok_or_else(|| Error::UnknownPerson(person.into()))?;
        let is_free = |phone: &Extension| !self.busy.contains(phone);
        let rooms = self.rooms.borrow();
        let Some(room) = rooms.get(person) else {
            return Ok(Some(line.desk)
                .filter(is_free)
                .map_or(Route::Voicemail, Route::Desk));
        };
        let present = rooms.values().filter(|other| *other == room).count();
        if line.quiet_rooms.contains(room) || line.meeting_size.is_some_and(|size| present >= size)
        {
            return Ok(Route::Voicemail);
        }
        let nearest = self
            .office
            .phones_near(room, line.reach)?
            .into_iter()
            .find(is_free);
        Ok(nearest.map_or(Route::Voicemail, Route::Forwarded))
    }
}
