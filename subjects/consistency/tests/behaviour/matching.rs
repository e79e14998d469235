use consistency::{Checker, Context, ContextId, Ontology, Pattern, Strategy, Term};

use crate::support::{badged, checker, located};

fn places() -> Ontology {
    let mut ontology = Ontology::default();
    for (term, kind) in [
        ("kitchen", "room"),
        ("room", "place"),
        ("kitchen", "hazard"),
        ("yard", "place"),
    ] {
        ontology.declare(term, kind).unwrap();
    }
    ontology
}

fn ids(checker: &Checker, pattern: &str) -> Vec<u64> {
    checker
        .members(pattern)
        .unwrap()
        .iter()
        .map(|(id, _)| id.0)
        .collect()
}

#[test]
fn the_default_pattern_matches_any_context_of_any_age() {
    assert!(Pattern::default().matches(&badged("ann"), &places(), u64::MAX));
}

#[test]
fn every_field_of_a_pattern_must_match() {
    let pattern = Pattern {
        subject: Term::Exactly("ann".into()),
        object: Term::Exactly("yard".into()),
        ..Pattern::of("in")
    };
    let matches = |fields| pattern.matches(&Context::new("gate", 0, fields), &places(), 0);
    assert!(matches(["ann", "in", "yard"]));
    assert!(!matches(["bob", "in", "yard"]));
    assert!(!matches(["ann", "near", "yard"]));
    assert!(!matches(["ann", "in", "kitchen"]));
}

#[test]
fn a_term_is_of_each_of_its_kinds_at_any_remove_but_not_the_other_way() {
    let ontology = places();
    for kind in ["kitchen", "room", "place", "hazard"] {
        assert!(ontology.is_a("kitchen", kind), "{kind}");
    }
    assert!(!ontology.is_a("room", "kitchen"));
    assert!(!ontology.is_a("yard", "room"));
}

#[test]
fn a_kind_matches_by_meaning_and_an_exact_term_by_spelling() {
    let mut checker = Checker::new(Strategy::Incremental, places());
    for (name, object) in [
        ("kind", Term::KindOf("room".into())),
        ("exact", Term::Exactly("room".into())),
    ] {
        checker
            .define_pattern(
                name,
                Pattern {
                    object,
                    ..Pattern::default()
                },
            )
            .unwrap();
    }
    for place in ["kitchen", "yard", "room"] {
        checker.add(located("ann", place)).unwrap();
    }
    assert_eq!(ids(&checker, "kind"), [0, 2]);
    assert_eq!(ids(&checker, "exact"), [2]);
}

#[test]
fn a_pattern_takes_in_the_contexts_that_came_before_it() {
    let mut checker = checker(Strategy::Incremental);
    checker.add(badged("ann")).unwrap();
    checker.add(located("ann", "lab")).unwrap();
    checker.define_pattern("late", Pattern::of("in")).unwrap();
    assert_eq!(ids(&checker, "late"), [1]);
}

#[test]
fn a_context_stays_a_member_up_to_the_age_limit_and_is_then_forgotten() {
    let mut checker = checker(Strategy::Incremental);
    let id = checker.add(badged("ann")).unwrap();
    checker.advance_to(10).unwrap();
    assert_eq!(checker.members("badged").unwrap(), [(id, &badged("ann"))]);
    checker.advance_to(11).unwrap();
    assert_eq!(ids(&checker, "badged"), []);
    assert_eq!(checker.context(id), None);
}

#[test]
fn a_context_that_is_too_old_for_one_pattern_stays_in_another() {
    let mut checker = checker(Strategy::Incremental);
    checker
        .define_pattern("just now", Pattern::of("in").within(1))
        .unwrap();
    checker.add(located("ann", "lab")).unwrap();
    checker.advance_to(2).unwrap();
    assert_eq!(
        (ids(&checker, "just now"), ids(&checker, "located")),
        (vec![], vec![0])
    );
}

#[test]
fn a_context_that_arrives_stale_joins_no_pattern() {
    let mut checker = checker(Strategy::Incremental);
    checker.advance_to(11).unwrap();
    checker.add(badged("ann")).unwrap();
    assert_eq!(ids(&checker, "badged"), []);
}

#[test]
fn the_id_of_a_removed_context_is_not_given_again() {
    let mut checker = checker(Strategy::Incremental);
    let first = checker.add(located("ann", "lab")).unwrap();
    checker.remove(first).unwrap();
    assert_eq!(checker.add(located("ann", "lab")), Ok(ContextId(1)));
    assert_eq!(ids(&checker, "located"), [1]);
}
