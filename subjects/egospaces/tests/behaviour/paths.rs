//! Constraints on the network.

use egospaces::{Constraint, Metric, Position, Profile, ViewSpec};

use crate::fixture::{add_node, hops, levels, row};

#[test]
fn a_bound_of_zero_hops_holds_only_the_viewers_host() {
    let (mut spaces, [me, _]) = row([0, 1]);
    let view = spaces.declare(me.agent, hops(0)).unwrap();
    assert_eq!(levels(&spaces, view), [0]);
}

#[test]
fn a_view_reaches_just_as_many_hops_as_its_bound() {
    let (mut spaces, nodes) = row([0, 10, 20, 30]);
    let view = spaces.declare(nodes[0].agent, hops(2)).unwrap();
    let costs = nodes.map(|node| spaces.cost(view, node.host).unwrap());
    assert_eq!(costs, [Some(0), Some(1), Some(2), None]);
}

#[test]
fn no_bound_bridges_a_gap_wider_than_the_radio_range() {
    let (mut spaces, [me, ..]) = row([0, 10, 21]);
    let view = spaces.declare(me.agent, hops(u64::MAX)).unwrap();
    assert_eq!(levels(&spaces, view), [0, 10]);
}

#[test]
fn length_is_counted_along_the_path_and_not_as_the_crow_flies() {
    let (mut spaces, [me, far]) = row([0, 12]);
    add_node(&mut spaces, Position(6, 8), 1);
    let view = spaces
        .declare(me.agent, ViewSpec::within(Metric::Length, 19))
        .unwrap();
    assert_eq!(spaces.cost(view, far.host), Ok(None));
    spaces
        .redefine(view, ViewSpec::within(Metric::Length, 20))
        .unwrap();
    assert_eq!(spaces.cost(view, far.host), Ok(Some(20)));
}

#[test]
fn two_short_links_beat_one_long_link_when_the_longest_counts() {
    let (mut spaces, [me, _, far]) = row([0, 4, 10]);
    let view = spaces
        .declare(me.agent, ViewSpec::within(Metric::LongestLink, 10))
        .unwrap();
    assert_eq!(spaces.cost(view, far.host), Ok(Some(6)));
}

#[test]
fn a_path_passes_only_through_hosts_that_may_relay() {
    let (mut spaces, [me, middle, _]) = row([0, 10, 20]);
    let relays = Constraint::is("trust", "high");
    let view = spaces
        .declare(me.agent, ViewSpec { relays, ..hops(2) })
        .unwrap();
    assert_eq!(levels(&spaces, view), [0, 10]);
    spaces
        .set_host_profile(middle.host, Profile::of("trust", "high"))
        .unwrap();
    assert_eq!(levels(&spaces, view), [0, 10, 20]);
}

#[test]
fn items_are_read_cheapest_first_and_then_oldest_first() {
    let (mut spaces, [_, _, me, _]) = row([20, 9, 0, 10]);
    let view = spaces.declare(me.agent, hops(2)).unwrap();
    assert_eq!(levels(&spaces, view), [0, 9, 10, 20]);
}

#[test]
fn a_distance_is_rounded_down_and_never_overflows() {
    assert_eq!(Position(-1, -1).distance(Position(2, 4)), 5);
    let (least, most) = (Position(i32::MIN, i32::MIN), Position(i32::MAX, i32::MAX));
    assert_eq!(least.distance(most), 6_074_000_998);
}
