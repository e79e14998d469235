//! Tuples with a destination.

use lime::{template, tuple, AgentId, Lime, SpaceId};

use crate::support::{any_number, at, line, seen, share, FAR};

fn holder(lime: &Lime, space: SpaceId) -> AgentId {
    lime.rdp(space, &any_number()).unwrap().unwrap().holder
}

#[test]
fn a_tuple_for_a_connected_agent_is_delivered_at_once() {
    let (mut lime, [ann, bob]) = line([0, 5]);
    lime.out_to(ann.space, bob.agent, tuple![1]).unwrap();
    lime.place(bob.host, at(FAR)).unwrap();
    assert_eq!(seen(&lime, ann.space), []);
    assert_eq!(seen(&lime, bob.space), [1]);
}

#[test]
fn a_tuple_waits_with_its_writer_until_the_destination_is_reachable() {
    let (mut lime, [ann, bob]) = line([0, FAR]);
    let id = lime.out_to(ann.space, bob.agent, tuple![1]).unwrap();
    let waiting = lime.rdp(ann.space, &any_number()).unwrap().unwrap();
    assert!(waiting.is_misplaced());
    lime.place(bob.host, at(5)).unwrap();
    let arrived = lime.rdp(bob.space, &any_number()).unwrap().unwrap();
    assert!(!arrived.is_misplaced());
    assert_eq!((arrived.id, arrived.holder), (id, bob.agent));
}

#[test]
fn a_tuple_waits_until_the_destination_shares_a_space_of_that_name() {
    let (mut lime, [ann, bob]) = line([0, 5]);
    let outbox = share(&mut lime, ann.agent, "mail");
    lime.out_to(outbox, bob.agent, tuple![1]).unwrap();
    let inbox = lime.add_space(bob.agent, "mail").unwrap();
    lime.tick();
    assert_eq!(holder(&lime, outbox), ann.agent);
    lime.set_shared(inbox, true).unwrap();
    assert_eq!(holder(&lime, outbox), bob.agent);
}

#[test]
fn a_new_host_that_bridges_a_gap_lets_a_tuple_through() {
    let (mut lime, [ann, bob]) = line([0, 20]);
    lime.out_to(ann.space, bob.agent, tuple![1]).unwrap();
    lime.add_host(at(10));
    assert_eq!(holder(&lime, ann.space), bob.agent);
}

#[test]
fn a_passing_host_does_not_carry_a_tuple_for_another() {
    let (mut lime, [ann, passer, bob]) = line([0, 5, FAR]);
    lime.out_to(ann.space, bob.agent, tuple![1]).unwrap();
    lime.place(passer.host, at(FAR)).unwrap();
    assert_eq!(seen(&lime, bob.space), []);
}

#[test]
fn a_waiting_tuple_that_is_taken_back_never_arrives() {
    let (mut lime, [ann, bob]) = line([0, FAR]);
    lime.out_to(ann.space, bob.agent, tuple![1]).unwrap();
    assert!(lime.inp(ann.space, &template![1]).unwrap().is_some());
    lime.place(bob.host, at(5)).unwrap();
    assert_eq!(seen(&lime, bob.space), []);
}
