//! Templates, and the operations that do not wait.

use lime::{template, tuple, Field, Template, Value};

use crate::support::{any_number, line, numbers, seen};

fn matches(template: Template, tuple: Vec<Value>) -> bool {
    let (mut lime, [unit]) = line([0]);
    lime.out(unit.space, tuple).unwrap();
    lime.rdp(unit.space, &template).unwrap().is_some()
}

#[test]
fn every_exact_field_must_be_equal() {
    assert!(matches(template!["door", 4], tuple!["door", 4]));
    assert!(!matches(template!["door", 4], tuple!["door", 5]));
    assert!(!matches(template!["door", 4], tuple!["gate", 4]));
}

#[test]
fn a_typed_wildcard_matches_only_its_type() {
    assert!(matches(template![Field::Int, Field::Text], tuple![1, "a"]));
    assert!(!matches(template![Field::Int], tuple!["1"]));
    assert!(!matches(template![Field::Text], tuple![1]));
    assert!(matches(template![Field::Any, Field::Any], tuple![1, "a"]));
}

#[test]
fn a_template_matches_only_tuples_of_its_length() {
    assert!(!matches(template![1], tuple![1, 2]));
    assert!(!matches(template![1, Field::Any], tuple![1]));
    assert!(matches(template![], tuple![]));
}

#[test]
fn a_field_is_read_only_as_its_own_type() {
    let (mut lime, [unit]) = line([0]);
    lime.out(unit.space, tuple!["door", 4]).unwrap();
    let entry = lime
        .rdp(unit.space, &template!["door", 4])
        .unwrap()
        .unwrap();
    assert_eq!(
        [0, 1, 2].map(|index| entry.int(index)),
        [None, Some(4), None]
    );
    assert_eq!(
        [0, 1, 2].map(|index| entry.text(index)),
        [Some("door"), None, None]
    );
}

#[test]
fn rdp_copies_the_oldest_match_and_leaves_it() {
    let (mut lime, [unit]) = line([0]);
    let oldest = lime.out(unit.space, tuple![9]).unwrap();
    lime.out(unit.space, tuple![3]).unwrap();
    assert_eq!(
        lime.rdp(unit.space, &any_number()).unwrap().unwrap().id,
        oldest
    );
    assert_eq!(seen(&lime, unit.space), [9, 3]);
}

#[test]
fn inp_takes_equal_tuples_one_at_a_time() {
    let (mut lime, [unit]) = line([0]);
    let first = lime.out(unit.space, tuple![1]).unwrap();
    let second = lime.out(unit.space, tuple![1]).unwrap();
    let mut take = || {
        lime.inp(unit.space, &template![1])
            .unwrap()
            .map(|entry| entry.id)
    };
    assert_eq!([take(), take(), take()], [Some(first), Some(second), None]);
}

#[test]
fn ing_takes_all_matches_and_nothing_else() {
    let (mut lime, [unit]) = line([0]);
    for tuple in [tuple![1], tuple!["keep"], tuple![2]] {
        lime.out(unit.space, tuple).unwrap();
    }
    assert_eq!(
        numbers(&lime.ing(unit.space, &any_number()).unwrap()),
        [1, 2]
    );
    let left = lime.rdg(unit.space, &template![Field::Any]).unwrap();
    assert_eq!(left.len(), 1);
    assert_eq!(left[0].tuple, tuple!["keep"]);
}

#[test]
fn a_template_can_name_a_holder_a_host_or_a_destination() {
    let (mut lime, [ann, bob, away]) = line([0, 5, 100]);
    lime.out(ann.space, tuple![1]).unwrap();
    lime.out(bob.space, tuple![2]).unwrap();
    lime.out_to(bob.space, away.agent, tuple![3]).unwrap();
    let read = |template| numbers(&lime.rdg(ann.space, &template).unwrap());
    assert_eq!(read(any_number().held_by(bob.agent)), [2, 3]);
    assert_eq!(read(any_number().on_host(ann.host)), [1]);
    assert_eq!(read(any_number().destined_for(away.agent)), [3]);
}
