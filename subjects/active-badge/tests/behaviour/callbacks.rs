use active_badge::{Audience, Error};

use crate::support::{keep_private, log, movement, see, service, show_to};

#[test]
fn notify_fires_once_at_the_next_sighting_of_its_person() {
    let (mut service, (heard, alert)) = (service(), log());
    see(&mut service, "ann", "lab", 0);
    service.notify("bob", "ann", alert).unwrap();
    for (person, room, time) in [("cy", "lab", 5), ("ann", "hall", 15), ("ann", "lab", 30)] {
        see(&mut service, person, room, time);
    }
    assert_eq!(heard.take(), [movement("ann", Some("hall"), 15)]);
}

#[test]
fn all_who_wait_for_a_person_are_notified() {
    let (mut service, (heard, alert)) = (service(), log());
    service.notify("bob", "ann", alert.clone()).unwrap();
    service.notify("cy", "ann", alert).unwrap();
    see(&mut service, "ann", "lab", 3);
    assert_eq!(heard.take().len(), 2);
}

#[test]
fn cancelling_one_notification_leaves_the_others() {
    let (mut service, (heard, alert)) = (service(), log());
    let first = service.notify("cy", "ann", alert.clone()).unwrap();
    service.notify("cy", "bob", alert).unwrap();
    service.cancel(first).unwrap();
    see(&mut service, "ann", "lab", 1);
    see(&mut service, "bob", "lab", 2);
    assert_eq!(heard.take(), [movement("bob", Some("lab"), 2)]);
}

#[test]
fn a_notification_that_has_fired_cannot_be_cancelled() {
    let mut service = service();
    let id = service.notify("bob", "ann", |_| {}).unwrap();
    see(&mut service, "ann", "lab", 0);
    assert_eq!(service.cancel(id), Err(Error::UnknownSubscription));
}

#[test]
fn a_notification_waits_while_its_person_hides() {
    let (mut service, (heard, alert)) = (service(), log());
    service.notify("bob", "ann", alert).unwrap();
    show_to(&mut service, "ann", Audience::Nobody);
    see(&mut service, "ann", "lab", 0);
    keep_private(&mut service, "ann", "store");
    see(&mut service, "ann", "store", 15);
    see(&mut service, "ann", "hall", 30);
    assert_eq!(heard.take(), [movement("ann", Some("hall"), 30)]);
}

#[test]
fn a_watcher_hears_of_changes_of_room_and_not_of_each_beacon() {
    let (mut service, (heard, listener)) = (service(), log());
    service.watch("bob", listener);
    for (room, time) in [("lab", 0), ("lab", 15), ("hall", 30)] {
        see(&mut service, "ann", room, time);
    }
    assert_eq!(
        heard.take(),
        [
            movement("ann", Some("lab"), 0),
            movement("ann", Some("hall"), 30)
        ]
    );
}

#[test]
fn a_new_watcher_is_told_who_is_present_and_once_when_they_are_gone() {
    let (mut service, (heard, listener)) = (service(), log());
    see(&mut service, "ann", "lab", 0);
    service.watch("bob", listener);
    assert_eq!(heard.take(), [movement("ann", Some("lab"), 0)]);
    service.advance_to(61).unwrap();
    service.advance_to(62).unwrap();
    assert_eq!(heard.take(), [movement("ann", None, 61)]);
}

#[test]
fn to_a_watcher_hiding_looks_like_leaving() {
    let (mut service, (heard, listener)) = (service(), log());
    see(&mut service, "ann", "lab", 0);
    service.watch("bob", listener);
    show_to(&mut service, "ann", Audience::Nobody);
    see(&mut service, "ann", "hall", 15);
    assert_eq!(heard.take()[1..], [movement("ann", None, 0)]);
}

#[test]
fn a_cancelled_watcher_hears_no_more() {
    let (mut service, (heard, listener)) = (service(), log());
    let id = service.watch("bob", listener);
    service.cancel(id).unwrap();
    see(&mut service, "ann", "lab", 0);
    assert_eq!(heard.take(), []);
}
