//! A row of hosts, and a listener that takes notes.

use std::cell::RefCell;
use std::rc::Rc;

use egospaces::{
    AgentId, EgoSpaces, Event, HostId, Item, ItemId, ListenerId, Metric, Position, Profile, Value,
    ViewId, ViewSpec,
};

/// A host with one agent, who owns one item.
#[derive(Clone, Copy)]
pub struct Node {
    pub host: HostId,
    pub agent: AgentId,
    pub item: ItemId,
}

pub fn reading(level: i64) -> Profile {
    Profile::of("level", level)
}

pub fn level(item: &Item) -> i64 {
    match item.fields.get("level") {
        Some(Value::Number(level)) => *level,
        other => panic!("the level is {other:?}"),
    }
}

pub fn add_node(spaces: &mut EgoSpaces, position: Position, level: i64) -> Node {
    let host = spaces.add_host(position, Profile::default()).unwrap();
    let agent = spaces.add_agent(host, Profile::default()).unwrap();
    let item = spaces.publish(agent, reading(level)).unwrap();
    Node { host, agent, item }
}

/// Nodes at these metres, with a range of 10. The level of each item is its node's metre.
pub fn row<const N: usize>(metres: [i32; N]) -> (EgoSpaces, [Node; N]) {
    let mut spaces = EgoSpaces::new(10, 0);
    let nodes = metres.map(|metre| add_node(&mut spaces, Position(metre, 0), metre.into()));
    (spaces, nodes)
}

pub fn hops(bound: u64) -> ViewSpec {
    ViewSpec::within(Metric::Hops, bound)
}

/// The levels of the items in a view.
pub fn levels(spaces: &EgoSpaces, view: ViewId) -> Vec<i64> {
    spaces.read(view).unwrap().iter().map(level).collect()
}

/// Notes each event as `+`, `~` or `-`, and the level of its item.
pub struct Notes {
    pub listener: ListenerId,
    lines: Rc<RefCell<Vec<String>>>,
}

impl Notes {
    pub fn on(spaces: &mut EgoSpaces, view: ViewId) -> Self {
        let lines = Rc::new(RefCell::new(Vec::new()));
        let shared = Rc::clone(&lines);
        let listener = spaces.listen(view, move |_, event| {
            shared.borrow_mut().push(match event {
                Event::Entered(item) => format!("+{}", level(item)),
                Event::Updated(item) => format!("~{}", level(item)),
                Event::Left(item) => format!("-{}", level(item)),
            });
            Ok(())
        });
        Self {
            listener: listener.unwrap(),
            lines,
        }
    }

    /// What was heard since the last call.
    pub fn news(&self) -> String {
        self.lines.take().join(" ")
    }
}
