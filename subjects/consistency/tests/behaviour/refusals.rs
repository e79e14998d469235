use consistency::{
    policy, Context, ContextId, Error, Formula, Manager, Ontology, Pattern, Simulation, Strategy,
};

use crate::support::{checker, is_in, located, one_place};

fn refusal(formula: Formula) -> Error {
    let mut checker = checker(Strategy::Incremental);
    let error = checker.add_rule("rule", formula).unwrap_err();
    assert_eq!(
        checker.recheck("rule"),
        Err(Error::UnknownRule("rule".into()))
    );
    error
}

#[test]
fn a_rule_over_an_undefined_pattern_is_refused() {
    let error = refusal(!Formula::exists("a", "flying", is_in("a", "sky")));
    assert_eq!(error.to_string(), "there is no pattern `flying`");
}

#[test]
fn a_variable_is_unbound_outside_its_quantifier() {
    let formula = Formula::exists("a", "located", is_in("a", "lab")).and(is_in("a", "lab"));
    assert_eq!(refusal(formula), Error::UnboundVariable("a".into()));
}

#[test]
fn a_variable_cannot_be_bound_inside_its_own_scope() {
    assert_eq!(
        refusal(Formula::exists("b", "located", one_place())),
        Error::ShadowedVariable("b".into())
    );
}

#[test]
fn a_name_is_given_once() {
    let taken = |name: &str| Err(Error::Duplicate(name.into()));
    let mut checker = checker(Strategy::Incremental);
    assert_eq!(
        checker.define_pattern("located", Pattern::default()),
        taken("located")
    );
    checker.add_rule("rule", one_place()).unwrap();
    assert_eq!(checker.add_rule("rule", one_place()), taken("rule"));
    let mut manager = Manager::new(checker);
    manager.add_source("gate", |_| {}).unwrap();
    assert_eq!(manager.add_source("gate", |_| {}), taken("gate"));
}

#[test]
fn no_term_becomes_a_kind_of_itself() {
    let mut ontology = Ontology::default();
    ontology.declare("kitchen", "room").unwrap();
    ontology.declare("room", "place").unwrap();
    assert_eq!(
        ontology.declare("place", "kitchen"),
        Err(Error::CircularKind("place".into()))
    );
    assert!(!ontology.is_a("place", "kitchen"));
}

#[test]
fn time_runs_one_way_and_no_context_is_ahead_of_it() {
    let mut checker = checker(Strategy::Incremental);
    checker.advance_to(5).unwrap();
    assert_eq!(checker.advance_to(5), Ok(()));
    assert_eq!(checker.advance_to(4), Err(Error::ClockGoesBack(4)));
    assert_eq!(
        checker.add(Context::new("gate", 6, ["ann", "in", "lab"])),
        Err(Error::FromTheFuture(6))
    );
    assert_eq!(checker.now(), 5);
}

#[test]
fn a_context_that_is_not_held_cannot_be_removed() {
    assert_eq!(
        checker(Strategy::Incremental).remove(ContextId(3)),
        Err(Error::UnknownContext(ContextId(3)))
    );
}

#[test]
fn a_manager_refuses_unknown_sources_rules_and_patterns() {
    let mut manager = Manager::new(checker(Strategy::Incremental));
    assert_eq!(
        manager.submit(located("ann", "lab")),
        Err(Error::UnknownSource("infrared".into()))
    );
    assert_eq!(
        manager.on_inconsistency("x", |_| {}),
        Err(Error::UnknownRule("x".into()))
    );
    assert_eq!(
        manager.resolve_with("x", policy::drop_all),
        Err(Error::UnknownRule("x".into()))
    );
    assert_eq!(
        manager.subscribe("x", |_| {}),
        Err(Error::UnknownPattern("x".into()))
    );
}

#[test]
fn a_simulation_needs_two_rooms() {
    assert_eq!(Simulation::new(0, &[], 1).err(), Some(Error::TooFewRooms));
    assert!(Simulation::new(0, &[], 2).is_ok());
}
