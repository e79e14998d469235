//! Bad input.

use lime::{tuple, Error, Lime, Point};

use crate::support::{any_number, at, line, seen, Log, Unit};

/// Handles from another system, which a system of one unit does not have.
fn stranger() -> Unit {
    line([0, 0]).1[1]
}

#[test]
fn an_unknown_host_is_an_error() {
    let (mut lime, [ann]) = line([0]);
    let host = stranger().host;
    let errors = [
        lime.position(host).err(),
        lime.place(host, at(1)).err(),
        lime.roam(host, at(1), 1).err(),
        lime.set_online(host, false).err(),
        lime.set_cable(host, ann.host, true).err(),
        lime.set_cable(ann.host, host, true).err(),
        lime.are_connected(host, ann.host).err(),
        lime.are_connected(ann.host, host).err(),
        lime.add_agent(host).err(),
        lime.migrate(ann.agent, host).err(),
    ];
    assert_eq!(errors.to_vec(), vec![Some(Error::UnknownHost(host)); 10]);
}

#[test]
fn an_unknown_agent_is_an_error_and_gets_no_tuple() {
    let (mut lime, [ann]) = line([0]);
    let agent = stranger().agent;
    let errors = [
        lime.add_space(agent, "main").err(),
        lime.migrate(agent, ann.host).err(),
        lime.out_to(ann.space, agent, tuple![1]).err(),
    ];
    assert_eq!(errors.to_vec(), vec![Some(Error::UnknownAgent(agent)); 3]);
    assert_eq!(seen(&lime, ann.space), []);
}

#[test]
fn an_unknown_space_is_an_error() {
    let (mut lime, [ann]) = line([0]);
    let space = stranger().space;
    let errors = [
        lime.set_shared(space, true).err(),
        lime.out(space, tuple![1]).err(),
        lime.out_to(space, ann.agent, tuple![1]).err(),
        lime.inp(space, &any_number()).err(),
        lime.ing(space, &any_number()).err(),
        lime.rd(space, any_number(), Log::default().callback())
            .err(),
    ];
    assert_eq!(errors.to_vec(), vec![Some(Error::UnknownSpace(space)); 6]);
}

#[test]
fn a_second_space_of_one_name_is_refused_by_that_name() {
    let (mut lime, [ann]) = line([0]);
    let error = lime.add_space(ann.agent, "main").unwrap_err();
    assert_eq!(error.to_string(), "the agent already has a space `main`");
}

#[test]
fn the_largest_distances_and_speeds_do_not_overflow() {
    let corner = Point::new(u16::MAX, u16::MAX);
    let mut lime = Lime::new(u16::MAX, u64::MAX);
    let (near, far) = (lime.add_host(at(0)), lime.add_host(corner));
    assert_eq!(lime.are_connected(near, far), Ok(false));
    lime.roam(far, corner, u16::MAX).unwrap();
    lime.tick();
    assert_ne!(lime.position(far), Ok(corner));
}
