//! Views as hosts move, agents migrate and declarations change.

use egospaces::{Constraint, EgoSpaces, Motion, Position, Profile, ViewSpec};

use crate::fixture::{hops, levels, reading, row};

#[test]
fn an_item_is_in_view_just_while_its_host_drives_by() {
    let (mut spaces, [me, passer]) = row([0, -25]);
    let view = spaces.declare(me.agent, hops(1)).unwrap();
    let motion = Motion {
        east: 10,
        ..Motion::default()
    };
    spaces.set_motion(passer.host, motion).unwrap();
    let sizes = [1, 2, 3, 4].map(|tick| {
        assert_eq!(spaces.tick(), Ok(tick));
        levels(&spaces, view).len()
    });
    assert_eq!(sizes, [1, 2, 2, 1]);
}

#[test]
fn hosts_that_stand_still_lose_each_other_when_their_relay_leaves() {
    let (mut spaces, [me, relay, _]) = row([0, 10, 20]);
    let view = spaces.declare(me.agent, hops(2)).unwrap();
    spaces.move_host(relay.host, Position(0, 10)).unwrap();
    assert_eq!(levels(&spaces, view), [0, 10]);
}

#[test]
fn a_new_host_extends_a_view_that_is_open() {
    let (mut spaces, [me, _]) = row([0, 20]);
    let view = spaces.declare(me.agent, hops(2)).unwrap();
    spaces
        .add_host(Position(10, 0), Profile::default())
        .unwrap();
    assert_eq!(levels(&spaces, view), [0, 20]);
}

#[test]
fn a_migrating_agent_takes_its_view_and_its_items_along() {
    let (mut spaces, [me, left_behind, far]) = row([0, 5, 50]);
    let mine = spaces.declare(me.agent, hops(1)).unwrap();
    let theirs = spaces.declare(left_behind.agent, hops(1)).unwrap();
    spaces.migrate(me.agent, far.host).unwrap();
    assert_eq!(levels(&spaces, mine), [0, 50]);
    assert_eq!(levels(&spaces, theirs), [5]);
}

#[test]
fn a_view_follows_an_item_from_publication_to_retraction() {
    let (mut spaces, [me, peer]) = row([0, 5]);
    let view = spaces.declare(me.agent, hops(1)).unwrap();
    let item = spaces.publish(peer.agent, reading(7)).unwrap();
    assert_eq!(levels(&spaces, view), [0, 5, 7]);
    spaces.update(peer.agent, item, reading(8)).unwrap();
    assert_eq!(levels(&spaces, view), [0, 5, 8]);
    assert_eq!(spaces.retract(peer.agent, item).unwrap().fields, reading(8));
    assert_eq!(levels(&spaces, view), [0, 5]);
}

#[test]
fn redefining_one_view_leaves_the_agents_other_views_alone() {
    let (mut spaces, [me, ..]) = row([0, 10, 20]);
    let changed = spaces.declare(me.agent, hops(1)).unwrap();
    let kept = spaces.declare(me.agent, hops(1)).unwrap();
    let data = Constraint::is("level", 20);
    spaces
        .redefine(changed, ViewSpec { data, ..hops(2) })
        .unwrap();
    assert_eq!(levels(&spaces, changed), [20]);
    assert_eq!(levels(&spaces, kept), [0, 10]);
}

/// Where one tick takes a host from the origin, thirty times over.
fn strides(seed: u64) -> Vec<Position> {
    let mut spaces = EgoSpaces::new(10, seed);
    let host = spaces.add_host(Position(0, 0), Profile::default()).unwrap();
    let motion = Motion {
        east: 5,
        north: -3,
        jitter: 1,
    };
    spaces.set_motion(host, motion).unwrap();
    let stride = |_| {
        spaces.move_host(host, Position(0, 0)).unwrap();
        spaces.tick().unwrap();
        spaces.position(host).unwrap()
    };
    (0..30).map(stride).collect()
}

#[test]
fn jitter_repeats_with_its_seed() {
    assert_eq!(strides(4), strides(4));
    assert_ne!(strides(4), strides(5));
}

#[test]
fn jitter_spreads_to_both_sides_of_the_velocity() {
    let strides = strides(1);
    let span = |axis: fn(&Position) -> i32| {
        (
            strides.iter().map(axis).min(),
            strides.iter().map(axis).max(),
        )
    };
    assert_eq!(span(|stride| stride.0), (Some(4), Some(6)));
    assert_eq!(span(|stride| stride.1), (Some(-4), Some(-2)));
}

#[test]
fn a_host_stops_at_the_edge_of_the_plane() {
    let (mut spaces, [me]) = row([i32::MAX - 1]);
    let motion = Motion {
        east: 9,
        ..Motion::default()
    };
    spaces.set_motion(me.host, motion).unwrap();
    spaces.tick().unwrap();
    assert_eq!(spaces.position(me.host), Ok(Position(i32::MAX, 0)));
}
