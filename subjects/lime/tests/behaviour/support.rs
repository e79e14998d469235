//! Set-ups that several topics use.

use std::cell::RefCell;
use std::rc::Rc;

use lime::{template, AgentId, Entry, Field, HostId, Lime, Point, Result, SpaceId, Template};

pub const RANGE: u16 = 10;
pub const FAR: u16 = 100;

/// A host with one agent, who shares the space "main".
#[derive(Clone, Copy)]
pub struct Unit {
    pub host: HostId,
    pub agent: AgentId,
    pub space: SpaceId,
}

pub fn at(x: u16) -> Point {
    Point::new(x, 0)
}

/// A system with a unit at each of these places along a line.
pub fn line<const N: usize>(places: [u16; N]) -> (Lime, [Unit; N]) {
    seeded_line(0, places)
}

pub fn seeded_line<const N: usize>(seed: u64, places: [u16; N]) -> (Lime, [Unit; N]) {
    let mut lime = Lime::new(RANGE, seed);
    let units = places.map(|x| {
        let host = lime.add_host(at(x));
        let agent = lime.add_agent(host).unwrap();
        let space = share(&mut lime, agent, "main");
        Unit { host, agent, space }
    });
    (lime, units)
}

pub fn share(lime: &mut Lime, agent: AgentId, name: &str) -> SpaceId {
    let space = lime.add_space(agent, name).unwrap();
    lime.set_shared(space, true).unwrap();
    space
}

pub fn any_number() -> Template {
    template![Field::Int]
}

pub fn numbers(entries: &[Entry]) -> Vec<i64> {
    entries.iter().map(|entry| entry.int(0).unwrap()).collect()
}

/// The numbers that are seen through a space.
pub fn seen(lime: &Lime, space: SpaceId) -> Vec<i64> {
    numbers(&lime.rdg(space, &any_number()).unwrap())
}

/// The numbers that callbacks were given.
#[derive(Clone, Default)]
pub struct Log(Rc<RefCell<Vec<i64>>>);

impl Log {
    pub fn push(&self, number: i64) {
        self.0.borrow_mut().push(number);
    }

    pub fn callback(&self) -> impl FnMut(&mut Lime, &Entry) -> Result<()> {
        let log = self.clone();
        move |_, entry| {
            log.push(entry.int(0).unwrap());
            Ok(())
        }
    }

    pub fn get(&self) -> Vec<i64> {
        self.0.borrow().clone()
    }
}
