//! Callbacks on views.

use egospaces::{Constraint, EgoSpaces, Error, Event, Position, ViewId, ViewSpec};

use crate::fixture::{hops, level, levels, reading, row, Node, Notes};

/// A view of one hop around the first node, and notes that start after its present contents.
fn watched<const N: usize>(metres: [i32; N]) -> (EgoSpaces, [Node; N], ViewId, Notes) {
    let (mut spaces, nodes) = row(metres);
    let view = spaces.declare(nodes[0].agent, hops(1)).unwrap();
    let notes = Notes::on(&mut spaces, view);
    notes.news();
    (spaces, nodes, view, notes)
}

#[test]
fn only_a_new_listener_hears_of_the_present_contents() {
    let (mut spaces, _, view, old) = watched([0, 5, 50]);
    let new = Notes::on(&mut spaces, view);
    assert_eq!(new.news(), "+0 +5");
    assert_eq!(old.news(), "");
}

#[test]
fn departures_are_heard_before_arrivals() {
    let (mut spaces, [me, ..], _, notes) = watched([0, 50, 5]);
    spaces.move_host(me.host, Position(45, 0)).unwrap();
    assert_eq!(notes.news(), "-5 +50");
}

#[test]
fn a_change_that_leaves_the_contents_alone_is_not_heard() {
    let (mut spaces, [_, peer, far], _, notes) = watched([0, 5, 50]);
    spaces.move_host(peer.host, Position(6, 0)).unwrap();
    spaces.update(peer.agent, peer.item, reading(5)).unwrap();
    spaces.update(far.agent, far.item, reading(51)).unwrap();
    spaces.tick().unwrap();
    assert_eq!(notes.news(), "");
}

#[test]
fn an_item_that_an_update_puts_out_of_view_leaves_with_its_old_fields() {
    let (mut spaces, [me], view, notes) = watched([0]);
    let data = Constraint::Within("level", 0..=9);
    spaces.redefine(view, ViewSpec { data, ..hops(1) }).unwrap();
    for level in [9, 10, 3] {
        spaces.update(me.agent, me.item, reading(level)).unwrap();
    }
    assert_eq!(notes.news(), "~9 -9 +3");
}

#[test]
fn a_redefinition_is_heard_as_the_difference() {
    let (mut spaces, _, view, notes) = watched([0, 10, 20]);
    let data = Constraint::Within("level", 10..=20);
    spaces.redefine(view, ViewSpec { data, ..hops(2) }).unwrap();
    assert_eq!(notes.news(), "-0 +20");
}

#[test]
fn a_removed_listener_hears_nothing() {
    let (mut spaces, [me], _, notes) = watched([0]);
    assert!(spaces.unlisten(notes.listener));
    spaces.publish(me.agent, reading(1)).unwrap();
    assert_eq!(notes.news(), "");
    assert!(!spaces.unlisten(notes.listener));
}

#[test]
fn closing_a_view_drops_its_waiting_events_and_no_others() {
    let (mut spaces, [me], _, bystander) = watched([0]);
    let doomed = spaces.declare(me.agent, hops(0)).unwrap();
    let close_on_update = move |spaces: &mut EgoSpaces, event: &Event| match event {
        Event::Updated(_) => spaces.close(doomed),
        _ => Ok(()),
    };
    spaces.listen(doomed, close_on_update).unwrap();
    let late = Notes::on(&mut spaces, doomed);
    spaces.update(me.agent, me.item, reading(1)).unwrap();
    spaces.update(me.agent, me.item, reading(2)).unwrap();
    assert_eq!(late.news(), "+0");
    assert_eq!(bystander.news(), "~1 ~2");
}

#[test]
fn a_listener_can_widen_its_own_view_when_an_item_leaves() {
    let (mut spaces, [_, peer, _], view, notes) = watched([0, 10, 20]);
    let widen = move |spaces: &mut EgoSpaces, event: &Event| match event {
        Event::Left(_) => spaces.redefine(view, hops(2)),
        _ => Ok(()),
    };
    spaces.listen(view, widen).unwrap();
    spaces.retract(peer.agent, peer.item).unwrap();
    assert_eq!(notes.news(), "-10 +20");
}

#[test]
fn a_later_listener_hears_a_cause_before_its_effect() {
    let (mut spaces, [me], view, _) = watched([0]);
    let clamp = move |spaces: &mut EgoSpaces, event: &Event| match event {
        Event::Updated(item) if level(item) > 9 => spaces.update(me.agent, item.id, reading(9)),
        _ => Ok(()),
    };
    spaces.listen(view, clamp).unwrap();
    let later = Notes::on(&mut spaces, view);
    spaces.update(me.agent, me.item, reading(12)).unwrap();
    assert_eq!(later.news(), "+0 ~12 ~9");
}

#[test]
fn a_failing_listener_is_removed_and_its_error_is_kept() {
    let (mut spaces, [me, peer], view, notes) = watched([0, 5]);
    let meddle =
        move |spaces: &mut EgoSpaces, _: &Event| spaces.update(me.agent, peer.item, reading(1));
    let meddler = spaces.listen(view, meddle).unwrap();
    spaces.publish(me.agent, reading(2)).unwrap();
    assert_eq!(notes.news(), "+2");
    assert_eq!(
        spaces.drain_failures(),
        [(meddler, Error::NotOwner(peer.item))]
    );
    assert_eq!(spaces.drain_failures(), []);
}

#[test]
fn a_listener_that_answers_its_own_changes_is_cut_off() {
    let (mut spaces, [me], view, _) = watched([0]);
    spaces.feedback_limit = 4;
    let count_up = move |spaces: &mut EgoSpaces, event: &Event| match event {
        Event::Entered(item) | Event::Updated(item) => {
            spaces.update(me.agent, item.id, reading(level(item) + 1))
        }
        Event::Left(_) => Ok(()),
    };
    let counter = spaces.listen(view, count_up).unwrap();
    assert_eq!(levels(&spaces, view), [4]);
    assert_eq!(spaces.drain_failures(), [(counter, Error::Feedback)]);
    assert_eq!(spaces.tick(), Ok(1));
}
