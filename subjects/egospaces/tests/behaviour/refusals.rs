//! Handles that name nothing.

use egospaces::{Error, Motion, Policy, Position, Profile};

use crate::fixture::{hops, reading, row};

#[test]
fn a_host_of_another_network_is_refused() {
    let (_, [_, foreign]) = row([0, 1]);
    let (mut spaces, [me]) = row([0]);
    let view = spaces.declare(me.agent, hops(1)).unwrap();
    let (host, refusal) = (foreign.host, Some(Error::NoHost(foreign.host)));
    assert_eq!(spaces.position(host).err(), refusal);
    assert_eq!(spaces.move_host(host, Position(0, 0)).err(), refusal);
    assert_eq!(spaces.set_motion(host, Motion::default()).err(), refusal);
    assert_eq!(
        spaces.set_host_profile(host, Profile::default()).err(),
        refusal
    );
    assert_eq!(spaces.add_agent(host, Profile::default()).err(), refusal);
    assert_eq!(spaces.migrate(me.agent, host).err(), refusal);
    assert_eq!(spaces.cost(view, host).err(), refusal);
}

#[test]
fn an_agent_of_another_network_is_refused() {
    let (_, [_, foreign]) = row([0, 1]);
    let (mut spaces, [me]) = row([0]);
    let (agent, refusal) = (foreign.agent, Some(Error::NoAgent(foreign.agent)));
    assert_eq!(spaces.migrate(agent, me.host).err(), refusal);
    assert_eq!(spaces.set_policy(agent, Policy::closed()).err(), refusal);
    assert_eq!(spaces.publish(agent, reading(1)).err(), refusal);
    assert_eq!(spaces.retract(agent, me.item).err(), refusal);
    assert_eq!(spaces.declare(agent, hops(1)).err(), refusal);
}

#[test]
fn a_closed_view_stays_closed_when_another_is_declared() {
    let (mut spaces, [me]) = row([0]);
    let view = spaces.declare(me.agent, hops(1)).unwrap();
    spaces.close(view).unwrap();
    spaces.declare(me.agent, hops(1)).unwrap();
    let refusal = Some(Error::NoView(view));
    assert_eq!(spaces.read(view).err(), refusal);
    assert_eq!(spaces.take(view, me.item).err(), refusal);
    assert_eq!(spaces.redefine(view, hops(2)).err(), refusal);
    assert_eq!(spaces.listen(view, |_, _| Ok(())).err(), refusal);
    assert_eq!(spaces.close(view).err(), refusal);
}

#[test]
fn an_error_names_what_is_missing() {
    let (_, [_, foreign]) = row([0, 1]);
    let (spaces, []) = row([]);
    let error = spaces.position(foreign.host).unwrap_err();
    assert_eq!(error.to_string(), "host 1 does not exist");
}
