//! Which spaces form a federation.

use lime::{template, tuple, Point};

use crate::support::{at, line, seen, share, FAR};

#[test]
fn spaces_merge_when_hosts_meet_and_split_when_they_part() {
    let (mut lime, [ann, bob]) = line([0, FAR]);
    lime.out(ann.space, tuple![1]).unwrap();
    lime.out(bob.space, tuple![2]).unwrap();
    assert_eq!(seen(&lime, ann.space), [1]);
    lime.place(bob.host, at(5)).unwrap();
    assert_eq!(seen(&lime, ann.space), [1, 2]);
    lime.place(ann.host, at(FAR)).unwrap();
    assert_eq!(seen(&lime, ann.space), [1]);
    assert_eq!(seen(&lime, bob.space), [2]);
}

#[test]
fn a_radio_reaches_exactly_its_range_in_a_straight_line() {
    let (mut lime, [ann, bob]) = line([0, 0]);
    lime.place(bob.host, Point::new(6, 8)).unwrap();
    assert_eq!(lime.are_connected(ann.host, bob.host), Ok(true));
    lime.place(bob.host, Point::new(7, 8)).unwrap();
    assert_eq!(lime.are_connected(ann.host, bob.host), Ok(false));
}

#[test]
fn a_host_between_two_others_connects_them_while_it_is_online() {
    let (mut lime, [ann, bob, relay]) = line([0, 20, 10]);
    lime.out(bob.space, tuple![1]).unwrap();
    assert_eq!(seen(&lime, ann.space), [1]);
    lime.set_online(relay.host, false).unwrap();
    assert_eq!(seen(&lime, ann.space), []);
    assert_eq!(seen(&lime, relay.space), []);
}

#[test]
fn a_cable_links_distant_hosts_and_is_unplugged_from_either_end() {
    let (mut lime, [ann, bob]) = line([0, FAR]);
    lime.set_cable(ann.host, bob.host, true).unwrap();
    assert_eq!(lime.are_connected(bob.host, ann.host), Ok(true));
    lime.set_cable(bob.host, ann.host, false).unwrap();
    assert_eq!(lime.are_connected(bob.host, ann.host), Ok(false));
}

#[test]
fn agents_on_an_offline_host_still_share() {
    let (mut lime, [ann]) = line([0]);
    let neighbour = lime.add_agent(ann.host).unwrap();
    let space = share(&mut lime, neighbour, "main");
    lime.set_online(ann.host, false).unwrap();
    lime.out(space, tuple![1]).unwrap();
    assert_eq!(seen(&lime, ann.space), [1]);
}

#[test]
fn spaces_of_different_names_stay_apart() {
    let (mut lime, [ann, bob]) = line([0, 5]);
    let other = share(&mut lime, bob.agent, "other");
    lime.out(other, tuple![1]).unwrap();
    assert_eq!(seen(&lime, ann.space), []);
    assert_eq!(seen(&lime, bob.space), []);
}

#[test]
fn a_new_space_neither_sees_nor_is_seen_until_it_is_shared() {
    let (mut lime, [ann]) = line([0]);
    let newcomer = lime.add_agent(ann.host).unwrap();
    let private = lime.add_space(newcomer, "main").unwrap();
    lime.out(ann.space, tuple![1]).unwrap();
    lime.out(private, tuple![2]).unwrap();
    assert_eq!(seen(&lime, ann.space), [1]);
    assert_eq!(seen(&lime, private), [2]);
    lime.set_shared(private, true).unwrap();
    assert_eq!(seen(&lime, private), [1, 2]);
}

#[test]
fn a_tuple_that_a_peer_takes_is_gone_for_its_writer() {
    let (mut lime, [ann, bob]) = line([0, 5]);
    lime.out(ann.space, tuple![1]).unwrap();
    let taken = lime.inp(bob.space, &template![1]).unwrap().unwrap();
    assert_eq!(taken.holder, ann.agent);
    assert_eq!(seen(&lime, ann.space), []);
}
