//! The owner's control over its items.

use egospaces::{Constraint, Error, Operation, Policy, Profile};

use crate::fixture::{hops, levels, reading, row, Notes};

fn giving_away(what: Constraint) -> Policy {
    Policy::read_only().grant(Operation::Take, Constraint::Any, what)
}

#[test]
fn by_default_others_may_read_an_item_but_not_take_it() {
    let (mut spaces, [me, peer]) = row([0, 5]);
    let view = spaces.declare(me.agent, hops(1)).unwrap();
    assert_eq!(spaces.take(view, peer.item), Err(Error::Denied(peer.item)));
    assert_eq!(levels(&spaces, view), [0, 5]);
}

#[test]
fn an_owner_is_not_bound_by_its_own_policy() {
    let (mut spaces, [me]) = row([0]);
    spaces.set_policy(me.agent, Policy::closed()).unwrap();
    let view = spaces.declare(me.agent, hops(0)).unwrap();
    assert_eq!(spaces.take(view, me.item).unwrap().fields, reading(0));
}

#[test]
fn a_grant_needs_both_the_right_agent_and_the_right_item() {
    let (mut spaces, [me, peer]) = row([0, 5]);
    spaces.publish(peer.agent, reading(6)).unwrap();
    let (who, what) = (
        Constraint::is("role", "inspector"),
        Constraint::is("level", 6),
    );
    let policy = Policy::closed().grant(Operation::Read, who, what);
    spaces.set_policy(peer.agent, policy).unwrap();
    let view = spaces.declare(me.agent, hops(1)).unwrap();
    assert_eq!(levels(&spaces, view), [0]);
    spaces
        .set_agent_profile(me.agent, Profile::of("role", "inspector"))
        .unwrap();
    assert_eq!(levels(&spaces, view), [0, 6]);
}

#[test]
fn after_a_revocation_a_listener_hears_no_more_of_the_item() {
    let (mut spaces, [me, peer]) = row([0, 5]);
    let view = spaces.declare(me.agent, hops(1)).unwrap();
    let notes = Notes::on(&mut spaces, view);
    spaces.set_policy(peer.agent, Policy::closed()).unwrap();
    spaces.update(peer.agent, peer.item, reading(99)).unwrap();
    assert_eq!(notes.news(), "+0 +5 -5");
}

#[test]
fn a_taken_item_is_gone_for_everyone() {
    let (mut spaces, [me, peer]) = row([0, 5]);
    spaces
        .set_policy(peer.agent, giving_away(Constraint::is("level", 5)))
        .unwrap();
    let mine = spaces.declare(me.agent, hops(1)).unwrap();
    let theirs = spaces.declare(peer.agent, hops(0)).unwrap();
    assert_eq!(spaces.take(mine, peer.item).unwrap().owner, peer.agent);
    assert_eq!(levels(&spaces, theirs), []);
    assert_eq!(
        spaces.retract(peer.agent, peer.item),
        Err(Error::NoItem(peer.item))
    );
}

#[test]
fn an_item_outside_the_view_cannot_be_taken_whatever_is_granted() {
    let (mut spaces, [me, far]) = row([0, 50]);
    spaces
        .set_policy(far.agent, giving_away(Constraint::Any))
        .unwrap();
    let view = spaces.declare(me.agent, hops(1)).unwrap();
    assert_eq!(spaces.take(view, far.item), Err(Error::NotInView(far.item)));
}

#[test]
fn only_the_owner_updates_or_retracts_an_item() {
    let (mut spaces, [me, peer]) = row([0, 5]);
    let refusal = Some(Error::NotOwner(peer.item));
    assert_eq!(
        spaces.update(me.agent, peer.item, reading(1)).err(),
        refusal
    );
    assert_eq!(spaces.retract(me.agent, peer.item).err(), refusal);
}
