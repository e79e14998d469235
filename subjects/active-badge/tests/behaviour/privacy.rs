use active_badge::{Audience, Command, Error, Inquiry, Location, Privacy};

use crate::support::{
    keep_private, last_seen, log, movement, names, present, see, service, show_to, visit,
};

/// Whether ann, bob and cy each get an answer about ann.
fn answered(audience: Audience) -> [bool; 3] {
    let mut service = service();
    show_to(&mut service, "ann", audience);
    ["ann", "bob", "cy"].map(|asker| service.find(asker, "ann").is_ok())
}

#[test]
fn an_audience_decides_who_gets_an_answer_and_the_wearer_always_does() {
    assert_eq!(answered(Audience::Everybody), [true, true, true]);
    assert_eq!(
        answered(Audience::Only(names(&["bob"]))),
        [true, true, false]
    );
    assert_eq!(
        answered(Audience::Except(names(&["ann", "bob"]))),
        [true, false, true]
    );
    assert_eq!(answered(Audience::Nobody), [true, false, false]);
}

#[test]
fn hiding_withholds_every_command_that_names_the_person() {
    let mut service = service();
    show_to(&mut service, "ann", Audience::Nobody);
    let withheld = Some(Error::Withheld("ann".into()));
    assert_eq!(service.find("bob", "ann").err(), withheld);
    assert_eq!(service.with("bob", "ann").err(), withheld);
    assert_eq!(service.history("bob", "ann").err(), withheld);
    assert_eq!(service.notify("bob", "ann", |_| {}).err(), withheld);
}

#[test]
fn somebody_who_hides_cannot_be_found_through_a_room_or_a_companion() {
    let mut service = service();
    show_to(&mut service, "ann", Audience::Only(names(&["cy"])));
    see(&mut service, "ann", "lab", 0);
    see(&mut service, "cy", "lab", 0);
    assert_eq!(service.look("bob", "lab").unwrap(), ["cy"]);
    assert_eq!(service.with("bob", "cy"), Ok(vec![]));
    assert_eq!(service.with("cy", "cy").unwrap(), ["ann"]);
}

#[test]
fn history_can_be_withheld_while_the_location_is_not() {
    let mut service = service();
    service
        .set_privacy(
            "ann",
            Privacy {
                history: Audience::Nobody,
                ..Privacy::default()
            },
        )
        .unwrap();
    assert!(service.find("bob", "ann").is_ok());
    assert_eq!(
        service.history("bob", "ann").unwrap_err().to_string(),
        "`ann` keeps that private"
    );
}

#[test]
fn entering_a_private_room_ends_presence_and_leaves_no_record() {
    let mut service = service();
    keep_private(&mut service, "ann", "store");
    see(&mut service, "ann", "lab", 0);
    see(&mut service, "ann", "store", 15);
    assert_eq!(service.find("ann", "ann"), Ok(last_seen("lab", 0)));
    see(&mut service, "ann", "lab", 30);
    assert_eq!(service.find("ann", "ann"), Ok(present("lab", 100)));
}

#[test]
fn a_room_is_private_only_for_the_one_who_chose_it() {
    let mut service = service();
    keep_private(&mut service, "ann", "store");
    see(&mut service, "ann", "store", 0);
    see(&mut service, "bob", "store", 0);
    assert_eq!(service.look("cy", "store").unwrap(), ["bob"]);
}

#[test]
fn making_a_room_private_erases_earlier_visits_to_it() {
    let mut service = service();
    see(&mut service, "ann", "store", 0);
    see(&mut service, "ann", "lab", 15);
    keep_private(&mut service, "ann", "store");
    assert_eq!(
        service.history("ann", "ann").unwrap(),
        [visit("lab", 15, 15)]
    );
    assert_eq!(service.find("ann", "ann"), Ok(present("lab", 100)));
}

#[test]
fn making_the_present_room_private_does_not_put_the_person_back_in_the_one_before() {
    let mut service = service();
    see(&mut service, "ann", "lab", 0);
    see(&mut service, "ann", "store", 15);
    keep_private(&mut service, "ann", "store");
    assert_eq!(service.find("bob", "ann"), Ok(last_seen("lab", 0)));
}

#[test]
fn a_wearer_can_have_all_sightings_erased() {
    let (mut service, (heard, listener)) = (service(), log());
    service.watch("bob", listener);
    see(&mut service, "ann", "lab", 4);
    service.forget("ann").unwrap();
    assert_eq!(service.find("ann", "ann"), Ok(Location::Unknown));
    assert_eq!(heard.take().last(), Some(&movement("ann", None, 4)));
}

#[test]
fn a_wearer_learns_once_who_else_asked_what_and_whether_it_was_allowed() {
    let mut service = service();
    show_to(&mut service, "ann", Audience::Except(names(&["cy"])));
    service.find("bob", "ann").unwrap();
    service.advance_to(7).unwrap();
    service.find("ann", "ann").unwrap();
    service.history("cy", "ann").unwrap_err();
    let inquiry = |asker: &str, command, time, was_allowed| Inquiry {
        asker: asker.into(),
        command,
        time,
        was_allowed,
    };
    let expected = [
        inquiry("bob", Command::Find, 0, true),
        inquiry("cy", Command::History, 7, false),
    ];
    assert_eq!(service.take_inquiries("ann").unwrap(), expected);
    assert_eq!(service.take_inquiries("ann"), Ok(vec![]));
}
