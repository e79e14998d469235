//! Constraints on data, agents and hosts.

use egospaces::{Constraint, Profile, ViewSpec};

use crate::fixture::{hops, levels, reading, row};

#[test]
fn equality_needs_the_same_name_type_and_value() {
    let five = Constraint::is("level", 5);
    assert!(five.admits(&reading(5).with("unit", "dB")));
    assert!(!five.admits(&reading(5).with("level", 6)));
    assert!(!five.admits(&Profile::of("level", "5")));
    assert!(!five.admits(&Profile::of("floor", 5)));
}

#[test]
fn a_range_includes_both_ends_and_only_numbers() {
    let range = Constraint::Within("level", 2..=4);
    let admitted = [1, 2, 4, 5].map(|level| range.admits(&reading(level)));
    assert_eq!(admitted, [false, true, true, false]);
    assert!(!range.admits(&Profile::of("level", "3")));
    assert!(!range.admits(&Profile::default()));
}

#[test]
fn constraints_combine_as_in_logic() {
    let parts = vec![
        Constraint::Within("level", 1..=2),
        Constraint::Within("level", 2..=3),
    ];
    let table = |whole: Constraint| [1, 2, 3, 4].map(|level| whole.admits(&reading(level)));
    let either = Constraint::OneOf(parts.clone());
    assert_eq!(table(Constraint::All(parts)), [false, true, false, false]);
    assert_eq!(table(either.clone()), [true, true, true, false]);
    assert_eq!(
        table(Constraint::Not(Box::new(either))),
        [false, false, false, true]
    );
}

#[test]
fn all_of_nothing_holds_and_one_of_nothing_does_not() {
    assert!(Constraint::All(vec![]).admits(&reading(1)));
    assert!(!Constraint::OneOf(vec![]).admits(&reading(1)));
}

#[test]
fn a_data_constraint_selects_items() {
    let (mut spaces, [me, ..]) = row([0, 3, 6]);
    let data = Constraint::Within("level", 1..=5);
    let view = spaces
        .declare(me.agent, ViewSpec { data, ..hops(1) })
        .unwrap();
    assert_eq!(levels(&spaces, view), [3]);
}

#[test]
fn an_agent_constraint_follows_the_profile_of_the_owner() {
    let (mut spaces, [me, _, sensor]) = row([0, 3, 6]);
    let agents = Constraint::is("role", "sensor");
    let view = spaces
        .declare(me.agent, ViewSpec { agents, ..hops(1) })
        .unwrap();
    assert_eq!(levels(&spaces, view), []);
    spaces
        .set_agent_profile(sensor.agent, Profile::of("role", "sensor"))
        .unwrap();
    assert_eq!(levels(&spaces, view), [6]);
}

#[test]
fn a_host_that_a_constraint_leaves_out_still_relays() {
    let (mut spaces, [me, _, far]) = row([0, 10, 20]);
    let hosts = Constraint::is("power", "mains");
    let view = spaces
        .declare(me.agent, ViewSpec { hosts, ..hops(2) })
        .unwrap();
    spaces
        .set_host_profile(far.host, Profile::of("power", "mains"))
        .unwrap();
    assert_eq!(levels(&spaces, view), [20]);
}
