//! The criteria of shared state and callbacks, against calculations by hand.

use lab_model::Coverage;
use lab_store::FoundPart;
use serde_json::Value;

use crate::fixture::{Fixture, counts, list, mutated_lines, number, omitted};

const CRITERIA: [&str; 4] = ["state_uses", "situations", "situation_defs", "action_uses"];

/// A room that calls its listeners when it is hot. The comments number the lines.
const ROOM: &str = r#"pub mod counters;
use std::cell::Cell;
use std::rc::Rc;
pub struct Room { heat: i32, is_armed: bool, listeners: Vec<Box<dyn Fn(i32)>> }
impl Room {
    pub fn new() -> Self { Self { heat: 0, is_armed: true, listeners: Vec::new() } }
    pub fn listen(&mut self, listener: impl Fn(i32) + 'static) { self.listeners.push(Box::new(listener)); } // 7
    pub fn warm(&mut self, by: i32) { self.heat += by; } // 8
    pub fn cool(&mut self) { self.heat = 0; } // 9
    pub fn disarm(&mut self) { self.is_armed = false; } // 10
    fn is_hot(&self) -> bool { self.heat > 30 } // 11
    pub fn check(&self) {
        if !self.is_armed { return; } // 13
        if self.is_hot() {
            for listener in &self.listeners { listener(1); } // 15
        }
    }
}
pub struct Alarm { rings: Rc<Cell<i32>> }
impl Alarm {
    pub fn fit(room: &mut Room) -> Self {
        let rings = Rc::new(Cell::new(0));
        let (bell, log) = (Rc::clone(&rings), rings.clone());
        room.listen(move |times| bell.set(times)); // 24
        room.listen(move |_| { double(log.get()); }); // 25
        Self { rings }
    }
    pub fn rings(&self) -> i32 { self.rings.get() } // 28
}
fn double(rings: i32) -> i32 { rings * 2 } // 30
#[test] fn rings() { let mut room = Room::new(); let alarm = Alarm::fit(&mut room); room.warm(40); room.check(); assert_eq!(alarm.rings(), 1); }
#[test] fn cools() { let mut room = Room::new(); room.cool(); room.check(); }
#[test] fn warms() { let mut room = Room::new(); room.cool(); room.warm(1); room.warm(1); }
#[test] fn disarms() { let mut room = Room::new(); room.disarm(); room.check(); }
#[test] fn two_rooms() { let (mut one, other) = (Room::new(), Room::new()); one.warm(40); other.check(); }
#[test] fn one_address() { for turn in 0..2 { let mut room = Room::new(); if turn == 0 { room.warm(5) } else { room.check() } } }
"#;

const COUNTERS: &str = r#"use std::{cell::RefCell, sync::Mutex, sync::atomic::{AtomicU32, Ordering::SeqCst}};
static TICKETS: AtomicU32 = AtomicU32::new(0);
thread_local!(static NAMES: RefCell<Vec<u8>> = RefCell::new(Vec::new()));
pub fn draw() -> u32 { TICKETS.fetch_add(1, SeqCst) } // 4
pub fn drawn() -> u32 { TICKETS.load(SeqCst) }
pub fn forget() { NAMES.set(Vec::new()); } // 6
pub fn names() -> usize { NAMES.with(|names| names.borrow().len()) }
#[derive(Default)] pub struct Queue { items: Mutex<Vec<u8>> }
pub fn put(queue: &Queue) { queue.items.lock().unwrap().push(1); } // 9
pub fn length(queue: &Queue) -> usize { queue.items.lock().unwrap().len() }
pub struct Shelf { items: Vec<u8> }
pub fn first(shelves: &[Shelf]) -> usize { shelves[0].items.len() }
pub fn unpack(queue: &Queue) { let Queue { items: _items } = queue; dbg!(&TICKETS); } // 13
#[test] fn threads() {
    let queue = Queue::default();
    draw(); forget(); put(&queue);
    std::thread::scope(|scope| { scope.spawn(|| (drawn(), names(), length(&queue))); });
}
"#;

/// Plain fields in each kind of expression. Its tests fail if an order or a lifetime changes.
const SHAPES: &str = r#"
use std::{cell::{Cell, RefCell}, fmt::Write, ops::Deref};
#[derive(Default)] pub struct Node { value: u8, tags: Vec<u8> }
pub struct Counting<'a>(&'a Node, Box<dyn Any>);
use std::any::Any;
impl Deref for Counting<'_> {
    type Target = Node;
    fn deref(&self) -> &Node { let count = self.1.downcast_ref::<Cell<u8>>().unwrap(); count.set(count.get() + 1); self.0 }
}
#[derive(Default)] pub struct Tree { nodes: Vec<Node>, name: Option<String>, text: String, size: usize, shape: Option<Box<dyn Any>> }
impl Tree {
    pub const fn size(&self) -> usize { self.size }
    fn grown(&self) -> usize { self.size + 1 }
    fn node(&mut self) -> &mut Node { &mut self.nodes[0] }
    fn fail(&mut self) -> ! { panic!() }
    pub fn add(&mut self) {
        self.nodes.push(match self.nodes.len() { 0 => Node::default(), _ => Node { value: 1, tags: vec![] } });
        self.size = self.grown();
        self.shape = Some(Box::new(1));
        let mut calls = 0;
        self.nodes[{ calls += 1; 0 }].value += 1;
        self.node().tags.push(calls);
        self.nodes[0].tags.retain(|tag| *tag == 1);
        if let Some(ref mut name) = self.name { name.push('a') } else { self.name = Some(String::new()) }
        if let None = self.name { return; }
        if let Some(shape) = &mut self.shape { let _id = shape.is::<u8>(); self.shape = None; self.size += 0; }
        write!(self.text, "{}", self.size).unwrap();
    }
    pub fn take_name(self: Box<Self>) -> String { match self.name { Some(name) => name, None => String::new() } }
    pub fn apart(&mut self) {
        let text = &mut self.text;
        let mut bump = || self.size += 1;
        bump();
        text.clear();
    }
}
pub struct Forest { tree: Tree }
pub fn fell(forest: &mut Forest) {
    forest.tree = Tree::default();
    forest.tree.fail();
    forest.tree.add();
}
fn value(node: &Node) -> u8 { node.value }
pub fn held(cell: &RefCell<Node>) -> (u8, bool) {
    cell.borrow_mut().value = 7;
    let seen = value(&cell.borrow());
    match cell.borrow().value { _ => (seen, cell.try_borrow_mut().is_err()) }
}
pub fn through(counting: &Counting) -> u8 { counting.value }
#[test] fn grows() {
    let mut tree = Tree::default();
    tree.add(); tree.add(); tree.apart();
    assert_eq!((tree.size(), tree.nodes[0].value, &tree.nodes[0].tags[..]), (3, 2, &[1, 1][..]));
    assert_eq!(Box::new(tree).take_name(), "a");
}
#[test] fn holds() { assert_eq!(held(&RefCell::default()), (7, true)); }
#[test] fn derefs() {
    let node = Node::default();
    let counting = Counting(&node, Box::new(Cell::new(0_u8)));
    through(&counting);
    assert_eq!(counting.1.downcast_ref::<Cell<u8>>().unwrap().get(), 1);
}
"#;

/// A comment `//= a b` lists the functions whose writes a line reads, once for each place.
const IDIOMS: &str = include_str!("../data/shared_state/idioms.rs");

/// Objects that move between a write and a read, and a listener whose method has a common name.
const MOVES: &str = r#"pub trait Sink { fn len(&self) -> usize; }
pub struct Pipe { width: u32, marks: Vec<u8>, sink: Option<Box<dyn Sink>> }
impl Pipe {
    pub fn new() -> Self { Self { width: 1, marks: Vec::new(), sink: None } }
    pub fn marked() -> Self { let mut pipe = Self::new(); pipe.mark(); pipe }
    fn mark(&mut self) { self.marks.push(1); } // 6
    pub fn wide(mut self, width: u32) -> Self { self.width = width; self } // 7
    pub fn reset(&mut self) { self.width = 1; } // 8
    pub fn width(&self) -> u32 { self.width } // 9
    pub fn marks(&self) -> usize { self.marks.len() } // 10
    pub fn held(&self) -> usize { self.sink.as_ref().map_or(0, |sink| sink.len()) } // 11
}
#[test] fn returned() { assert_eq!(Box::new(Pipe::marked()).marks(), 1); }
#[test] fn built() {
    let mut pipes = vec![Pipe::new().wide(7)];
    pipes.reserve(1000);
    assert_eq!(pipes[0].width(), 7);
}
#[test] fn made_alike() {
    let (mut one, other) = (Pipe::new().wide(7), Pipe::new());
    one.reset();
    assert_eq!(other.width(), 1);
}
"#;

/// Each unmet goal of a criterion, after its line.
fn unmet(report: &Value, criterion: &str) -> Vec<String> {
    let goals = list(&report["unmet_goals"]).iter();
    let own = goals.filter(|goal| goal["criterion"] == criterion);
    Vec::from_iter(own.map(|goal| format!("{} {}", goal["line"], goal["goal"].as_str().unwrap())))
}

#[test]
fn each_criterion_has_the_goals_of_its_definition_in_every_command() {
    let fixture = Fixture::library(ROOM).with("src/counters.rs", COUNTERS);
    fixture.text("sample --sizes 2 --count 20");
    let met = |tests: &str| {
        let report = fixture.json(&format!(
            "coverage results/demo --file src/lib.rs --exact {tests}"
        ));
        let scores = CRITERIA.map(|criterion| counts(&report, criterion));
        // `listeners` has 1 × 2 pairs, `heat` 2 × 2, `is_armed` 1 × 1 and `rings` 1 × 2. There is
        // one dispatch, on which the writes of lines 7 to 10 decide, and there are two actions.
        assert_eq!(scores.map(|(_, possible)| possible), [9, 3, 4, 1]);
        scores.map(|(points, _)| points)
    };
    // The pairs are (7, 7), (7, 15), (8, 11), (24, 25) and (24, 28).
    assert_eq!(met("--test rings"), [5, 3, 2, 1]);
    assert_eq!(met("--test cools"), [1, 0, 1, 0]);
    assert_eq!(met("--test warms"), [2, 0, 0, 0]);
    assert_eq!(met("--test disarms"), [1, 0, 1, 0]);
    // Neither another object nor a new one at the same address has the value that was written.
    assert_eq!(met("--test two_rooms --test one_address"), [0; 4]);
    // Here `state_uses` subsumes the other two criteria of pairs, and they do not subsume it.
    assert_eq!(
        met("--test rings --test cools --test warms --test disarms"),
        [9, 3, 4, 1]
    );
    assert_eq!(
        met("--test rings --test cools --test disarms"),
        [7, 3, 4, 1]
    );

    // Another thread sees a static and a lock, and has its own thread-local. `Shelf` is not written.
    let report = fixture.json("coverage results/demo --file src/counters.rs");
    assert_eq!(counts(&report, "state_uses"), (2, 5));
    let expected = [
        "4 no test reads a `TICKETS` that `draw` wrote at line 4",
        "7 no test reads a `NAMES` that `forget` wrote at line 6",
        "9 no test reads a `Queue.items` that `put` wrote at line 9",
    ];
    assert_eq!(unmet(&report, "state_uses"), expected);
    let in_pattern = "it stands in a pattern, or in the input or a rule of a macro";
    let expected = ["Queue.items", "TICKETS"].map(|place| (place, in_pattern));
    assert_eq!(omitted(&report, "access"), expected);
    assert!(report["situations"].is_null());
    let asked = "coverage results/demo --file src/counters.rs --criteria situations";
    fixture.fails(
        asked,
        2,
        "`situations` has no goals, as it has no traced callback",
    );

    let text = fixture.text("coverage results/demo --test rings --exact");
    let goal = "src/lib.rs:15: no test decides on this callback of `Room::check` by a `Room.heat` \
                that `Room::cool` wrote at line 9";
    assert!(
        text.contains(goal) && text.contains("which --long lists"),
        "{text}"
    );
    let kept = fixture.json("minimize results/demo --criterion situation_defs");
    assert_eq!(list(&kept["tests"]).len(), 3);
    let correlations = fixture.text("correlate results/demo.parquet --metric action_uses");
    assert!(correlations.contains("action_uses"), "{correlations}");
    fixture.text("report results/demo.parquet");
    let page = String::from_utf8(fixture.read("lab-report.html")).unwrap();
    assert!(page.contains("no test reads a `NAMES` that `forget` wrote at line 6"));

    // The other subject has no state, so it gets no column and is in no mean.
    let mixed = fixture.run("sample results/demo fig1 --sizes 1 --criteria situations --out mixed");
    let notes = String::from_utf8_lossy(&mixed.stderr);
    assert!(
        mixed.status.success() && notes.contains("fig1: `situations` has no goals"),
        "{notes}"
    );
    assert!(
        fixture
            .suites("mixed/fig1.parquet")
            .column("situations")
            .is_err()
    );
    let both = fixture.run("correlate mixed/demo.parquet mixed/fig1.parquet --metric situations");
    let notes = String::from_utf8_lossy(&both.stderr);
    assert!(
        both.status.success() && notes.contains("are without fig1"),
        "{notes}"
    );

    let mutants = fixture.json("mutants results/demo --state-mutants --list");
    let lines = mutated_lines(&mutants, "src/lib.rs");
    assert!(
        [8, 9, 10, 11].iter().all(|line| lines.contains(line)),
        "{lines:?}"
    );
    assert!(
        [6, 22, 30].iter().all(|line| !lines.contains(line)),
        "{lines:?}"
    );
}

#[test]
fn plain_fields_are_traced_only_on_request_and_that_changes_nothing_else() {
    let fixture = Fixture::library(SHAPES);
    let (plain, traced) = (
        fixture.json("coverage"),
        fixture.json("coverage --criteria state_uses,all"),
    );
    assert!(plain["unmet_goals"].is_null() && plain["state_uses"].is_null());
    for key in ["lines", "tests", "reads"] {
        assert_eq!(plain[key], traced[key], "{key}");
    }
    assert_eq!(list(&traced["tests"]).len(), 3);
    for (criterion, count) in plain["counts"].as_object().unwrap() {
        assert_eq!(*count, traced["counts"][criterion], "{criterion}");
    }
    assert!(number(&traced["counts"]["state_uses"]["points"]) > 10);
    // A move out of a field, a call that never returns, and a field behind the subject's `Deref`.
    let rejected = "it does not compile with tracing";
    let expected = ["Forest.tree", "Node.value", "Tree.name"].map(|place| (place, rejected));
    let mut named = omitted(&traced, "access");
    named.sort_unstable();
    assert_eq!(named, expected);
}

#[test]
fn a_pair_outlasts_a_move_and_a_namesake_of_a_listener_is_no_callback() {
    let report = Fixture::library(MOVES).json("coverage");
    assert_eq!(counts(&report, "state_uses"), (2, 4));
    let expected = [
        "6 no test reads a `Pipe.marks` that `Pipe::mark` wrote at line 6",
        "9 no test reads a `Pipe.width` that `Pipe::reset` wrote at line 8",
    ];
    assert_eq!(unmet(&report, "state_uses"), expected);
    let expected = ["11 no test has `Pipe::held` call this callback"];
    assert_eq!(unmet(&report, "situations"), expected);
    assert_eq!(counts(&report, "situations"), (0, 1));
}

#[test]
fn in_common_idioms_each_read_sees_its_last_write() {
    let fixture = Fixture::library(IDIOMS);
    fixture.text("measure --shard 0/1000 --out stored");
    let found = FoundPart::all_in::<Coverage>(&fixture.path("stored/demo")).unwrap();
    let uses = &found[0].load::<Coverage>().unwrap().observed["state_uses"];
    let (mut seen, mut expected) = (Vec::new(), Vec::new());
    for shown in uses.tests.iter().flatten() {
        let (_, line, phrase) = uses.sites[shown.site as usize].place().unwrap();
        let writer = phrase.split('`').nth(3).unwrap();
        seen.push((line, writer.trim_start_matches("Cache::")));
    }
    for (line, text) in (1..).zip(IDIOMS.lines()) {
        let writers = text.split_once("//=").unwrap_or_default().1;
        expected.extend(writers.split_whitespace().map(|writer| (line, writer)));
    }
    seen.sort_unstable();
    assert_eq!(seen, expected);
}
