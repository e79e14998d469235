use std::cell::RefCell;
use std::rc::Rc;

use consistency::{Checker, Context, ContextId, Formula, Link, Ontology, Pattern, Strategy};

pub type Log<T> = Rc<RefCell<Vec<T>>>;

/// A list, and a callback that appends to it.
pub fn log<T>() -> (Log<T>, impl FnMut(T)) {
    let log = Log::default();
    let shared = Rc::clone(&log);
    (log, move |entry| shared.borrow_mut().push(entry))
}

/// A checker with the patterns `located` and `badged`. A badge is good for 10 s.
pub fn checker(strategy: Strategy) -> Checker {
    let mut checker = Checker::new(strategy, Ontology::default());
    checker
        .define_pattern("located", Pattern::of("in"))
        .unwrap();
    checker
        .define_pattern("badged", Pattern::of("wears").within(10))
        .unwrap();
    checker
}

pub fn located(person: &str, room: &str) -> Context {
    Context::new("infrared", 0, [person, "in", room])
}

pub fn badged(person: &str) -> Context {
    Context::new("gate", 0, [person, "wears", "badge"])
}

pub fn is_in(variable: &str, room: &'static str) -> Formula {
    Formula::atom([variable], move |[context]| context.object == room)
}

/// Nobody is in two rooms.
pub fn one_place() -> Formula {
    let clash = Formula::atom(["a", "b"], |[a, b]| {
        a.subject == b.subject && a.object < b.object
    });
    Formula::forall("a", "located", Formula::forall("b", "located", !clash))
}

/// Whoever is located wears a badge.
pub fn all_badged() -> Formula {
    let same = Formula::atom(["a", "b"], |[a, b]| a.subject == b.subject);
    Formula::forall("a", "located", Formula::exists("b", "badged", same))
}

pub fn link(bindings: &[(&str, u64)]) -> Link {
    bindings
        .iter()
        .map(|(variable, id)| (variable.to_string(), ContextId(*id)))
        .collect()
}
