use consistency::{
    policy, Action, Admission, ContextId, Error, Event, Formula, Inconsistency, Instruction,
    Manager, Strategy,
};

use crate::support::{all_badged, badged, checker, is_in, link, located, log, one_place, Log};

/// A manager of these rules, and what its source `infrared` is told.
fn managing(rules: &[(&str, Formula)]) -> (Manager, Log<Instruction>) {
    let mut checker = checker(Strategy::Incremental);
    for (name, formula) in rules {
        checker.add_rule(name, formula.clone()).unwrap();
    }
    let (mut manager, (told, obey)) = (Manager::new(checker), log());
    manager.add_source("infrared", obey).unwrap();
    manager.add_source("gate", |_| {}).unwrap();
    (manager, told)
}

fn watch(manager: &mut Manager, rule: &str) -> Log<Inconsistency> {
    let (found, mut record) = log();
    manager
        .on_inconsistency(rule, move |one| record(one.clone()))
        .unwrap();
    found
}

fn subscribe(manager: &mut Manager, pattern: &str) -> Log<Event> {
    let (events, notify) = log();
    manager.subscribe(pattern, notify).unwrap();
    events
}

/// Puts ann in the lab and then in the vault, and returns what became of the second context.
fn clash(manager: &mut Manager) -> Result<Admission, Error> {
    manager.submit(located("ann", "lab")).unwrap();
    manager.submit(located("ann", "vault"))
}

#[test]
fn a_trigger_gets_the_rule_the_link_the_contexts_and_the_time() {
    let (mut manager, _) = managing(&[("place", one_place())]);
    let found = watch(&mut manager, "place");
    manager.advance_to(4).unwrap();
    clash(&mut manager).unwrap();
    let expected = Inconsistency {
        rule: "place".into(),
        link: link(&[("a", 0), ("b", 1)]),
        contexts: [
            (ContextId(0), located("ann", "lab")),
            (ContextId(1), located("ann", "vault")),
        ]
        .into(),
        time: 4,
    };
    assert_eq!(*found.borrow(), [expected]);
}

#[test]
fn a_violation_without_a_policy_is_tolerated_and_fires_once() {
    let (mut manager, _) = managing(&[("place", one_place())]);
    let found = watch(&mut manager, "place");
    assert_eq!(clash(&mut manager), Ok(Admission::Accepted(ContextId(1))));
    manager.submit(located("bob", "lab")).unwrap();
    manager.advance_to(1).unwrap();
    assert_eq!(found.borrow().len(), 1);
}

#[test]
fn a_violation_that_ends_and_returns_fires_again() {
    let (mut manager, _) = managing(&[("badge", all_badged())]);
    let found = watch(&mut manager, "badge");
    manager.submit(located("ann", "lab")).unwrap();
    manager.submit(badged("ann")).unwrap();
    manager.advance_to(11).unwrap();
    assert_eq!(
        Vec::from_iter(found.borrow().iter().map(|one| one.time)),
        [0, 11]
    );
}

#[test]
fn every_trigger_of_the_violated_rule_fires_and_no_other() {
    let nobody_upstairs = Formula::forall("a", "located", !is_in("a", "attic"));
    let (mut manager, _) = managing(&[("attic", nobody_upstairs), ("place", one_place())]);
    let logs = ["place", "attic", "place"].map(|rule| watch(&mut manager, rule));
    clash(&mut manager).unwrap();
    assert_eq!(logs.map(|found| found.borrow().len()), [1, 0, 1]);
}

#[test]
fn a_subscriber_never_sees_a_context_that_is_discarded_on_arrival() {
    let (mut manager, _) = managing(&[("place", one_place())]);
    manager.resolve_with("place", policy::drop_latest).unwrap();
    let events = subscribe(&mut manager, "located");
    assert_eq!(clash(&mut manager), Ok(Admission::Discarded));
    assert_eq!(*events.borrow(), [Event::Entered(located("ann", "lab"))]);
}

#[test]
fn a_subscriber_loses_a_discarded_context_before_it_gets_its_rival() {
    let (mut manager, _) = managing(&[("place", one_place())]);
    manager.resolve_with("place", policy::drop_oldest).unwrap();
    let events = subscribe(&mut manager, "located");
    clash(&mut manager).unwrap();
    assert_eq!(
        events.borrow()[1..],
        [
            Event::Left(located("ann", "lab")),
            Event::Entered(located("ann", "vault"))
        ]
    );
}

#[test]
fn a_late_subscriber_catches_up_on_its_own_pattern_and_hears_of_expiry() {
    let (mut manager, _) = managing(&[]);
    manager.submit(badged("ann")).unwrap();
    let events = subscribe(&mut manager, "badged");
    manager.submit(located("ann", "lab")).unwrap();
    manager.advance_to(11).unwrap();
    assert_eq!(
        *events.borrow(),
        [Event::Entered(badged("ann")), Event::Left(badged("ann"))]
    );
}

#[test]
fn a_resolution_that_ends_other_violations_keeps_them_from_firing() {
    let (mut manager, _) = managing(&[("place", one_place())]);
    manager.resolve_with("place", policy::drop_latest).unwrap();
    let found = watch(&mut manager, "place");
    manager.submit(located("ann", "lab")).unwrap();
    clash(&mut manager).unwrap();
    assert_eq!(found.borrow().len(), 1);
}

#[test]
fn a_resolution_that_violates_another_rule_is_resolved_in_turn() {
    let (mut manager, _) = managing(&[("badge", all_badged()), ("place", one_place())]);
    let Ok(Admission::Accepted(badge)) = manager.submit(badged("ann")) else {
        panic!("the badge violates no rule");
    };
    manager
        .resolve_with("place", move |_| vec![Action::Discard(badge)])
        .unwrap();
    manager.resolve_with("badge", policy::drop_all).unwrap();
    assert_eq!(clash(&mut manager), Ok(Admission::Discarded));
    assert_eq!(manager.checker().members("located"), Ok(vec![]));
}

#[test]
fn a_later_policy_replaces_the_earlier() {
    let (mut manager, _) = managing(&[("place", one_place())]);
    manager.resolve_with("place", policy::drop_all).unwrap();
    manager.resolve_with("place", policy::drop_oldest).unwrap();
    assert_eq!(clash(&mut manager), Ok(Admission::Accepted(ContextId(1))));
}

#[test]
fn discarding_a_context_twice_does_no_harm() {
    let (mut manager, _) = managing(&[("place", one_place())]);
    manager
        .resolve_with("place", |_| vec![Action::Discard(ContextId(1)); 2])
        .unwrap();
    assert_eq!(clash(&mut manager), Ok(Admission::Discarded));
}

#[test]
fn a_suspended_source_is_told_so_and_refused_until_its_time_is_up() {
    let (mut manager, told) = managing(&[("place", one_place())]);
    manager
        .resolve_with("place", policy::blame_source(policy::drop_latest, 1, 5))
        .unwrap();
    clash(&mut manager).unwrap();
    assert_eq!(
        *told.borrow(),
        [Instruction::Recalibrate, Instruction::SuspendUntil(5)]
    );
    manager.advance_to(4).unwrap();
    assert_eq!(
        manager.submit(located("bob", "lab")),
        Ok(Admission::Refused)
    );
    assert_eq!(
        manager.submit(badged("bob")),
        Ok(Admission::Accepted(ContextId(2)))
    );
    manager.advance_to(5).unwrap();
    assert_eq!(
        manager.submit(located("bob", "lab")),
        Ok(Admission::Accepted(ContextId(3)))
    );
}

#[test]
fn an_instruction_to_an_unknown_source_is_an_error_that_stops_no_other_action() {
    let (mut manager, _) = managing(&[("place", one_place())]);
    let actions = vec![
        Action::Instruct("radar".into(), Instruction::Recalibrate),
        Action::Discard(ContextId(1)),
    ];
    manager
        .resolve_with("place", move |_| actions.clone())
        .unwrap();
    assert_eq!(
        clash(&mut manager),
        Err(Error::UnknownSource("radar".into()))
    );
    assert_eq!(manager.checker().violations(), []);
}
