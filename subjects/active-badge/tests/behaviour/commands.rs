use active_badge::{BadgeId, Error, Location, Sighting};

use crate::support::{badge, last_seen, present, see, service, sighting, visit};

#[test]
fn somebody_who_was_never_seen_has_no_location_company_or_history() {
    let mut service = service();
    see(&mut service, "bob", "lab", 0);
    assert_eq!(service.find("bob", "ann"), Ok(Location::Unknown));
    assert_eq!(service.with("bob", "ann"), Ok(vec![]));
    assert_eq!(service.history("bob", "ann"), Ok(vec![]));
}

#[test]
fn find_gives_the_room_of_the_last_sighting_and_how_settled_the_person_is() {
    let mut service = service();
    for (room, time) in [("hall", 0), ("lab", 15), ("lab", 30), ("lab", 45)] {
        see(&mut service, "ann", room, time);
    }
    assert_eq!(service.find("bob", "ann"), Ok(present("lab", 75)));
    see(&mut service, "ann", "store", 60);
    assert_eq!(service.find("bob", "ann"), Ok(present("store", 20)));
}

#[test]
fn the_likelihood_looks_back_five_minutes() {
    let mut service = service();
    see(&mut service, "ann", "hall", 10);
    see(&mut service, "ann", "lab", 310);
    assert_eq!(service.find("bob", "ann"), Ok(present("lab", 50)));
    service.advance_to(311).unwrap();
    assert_eq!(service.find("bob", "ann"), Ok(present("lab", 100)));
}

#[test]
fn a_beacon_that_is_reported_twice_counts_once() {
    let mut service = service();
    for (room, time) in [("hall", 0), ("lab", 15), ("lab", 15)] {
        see(&mut service, "ann", room, time);
    }
    assert_eq!(service.find("bob", "ann"), Ok(present("lab", 50)));
}

#[test]
fn presence_lasts_a_minute_after_a_sighting() {
    let mut service = service();
    see(&mut service, "ann", "lab", 5);
    service.advance_to(65).unwrap();
    assert_eq!(service.find("bob", "ann"), Ok(present("lab", 100)));
    service.advance_to(66).unwrap();
    assert_eq!(service.find("bob", "ann"), Ok(last_seen("lab", 5)));
}

#[test]
fn a_sighting_is_kept_for_an_hour() {
    let mut service = service();
    see(&mut service, "ann", "lab", 5);
    service.advance_to(3605).unwrap();
    assert_eq!(service.history("ann", "ann"), Ok(vec![visit("lab", 5, 5)]));
    service.advance_to(3606).unwrap();
    assert_eq!(service.find("ann", "ann"), Ok(Location::Unknown));
}

#[test]
fn with_names_the_others_in_the_same_room() {
    let mut service = service();
    for (person, room) in [("ann", "lab"), ("bob", "hall"), ("cy", "lab")] {
        see(&mut service, person, room, 0);
    }
    assert_eq!(service.with("bob", "ann").unwrap(), ["cy"]);
    assert_eq!(service.with("ann", "bob"), Ok(vec![]));
}

#[test]
fn nobody_is_with_a_person_who_has_gone() {
    let mut service = service();
    see(&mut service, "ann", "lab", 0);
    see(&mut service, "cy", "lab", 100);
    assert_eq!(service.with("bob", "ann"), Ok(vec![]));
}

#[test]
fn look_names_those_present_in_alphabetical_order() {
    let mut service = service();
    for (person, time) in [("bob", 0), ("cy", 50), ("ann", 70)] {
        see(&mut service, person, "lab", time);
    }
    assert_eq!(service.look("bob", "lab").unwrap(), ["ann", "cy"]);
}

#[test]
fn a_person_is_in_one_room_at_a_time() {
    let mut service = service();
    see(&mut service, "ann", "lab", 0);
    see(&mut service, "ann", "hall", 15);
    assert_eq!(service.look("bob", "lab"), Ok(vec![]));
    assert_eq!(service.look("bob", "hall").unwrap(), ["ann"]);
}

#[test]
fn history_condenses_sightings_into_visits() {
    let mut service = service();
    for (room, time) in [
        ("lab", 0),
        ("lab", 15),
        ("lab", 30),
        ("hall", 45),
        ("lab", 60),
    ] {
        see(&mut service, "ann", room, time);
    }
    assert_eq!(
        service.history("bob", "ann").unwrap(),
        [
            visit("lab", 0, 30),
            visit("hall", 45, 45),
            visit("lab", 60, 60)
        ]
    );
}

#[test]
fn a_gap_of_over_a_minute_ends_a_visit() {
    let mut service = service();
    for time in [10, 70, 131] {
        see(&mut service, "ann", "lab", time);
    }
    assert_eq!(
        service.history("bob", "ann").unwrap(),
        [visit("lab", 10, 70), visit("lab", 131, 131)]
    );
}

#[test]
fn a_new_badge_continues_the_record_and_voids_the_old_one() {
    let mut service = service();
    see(&mut service, "ann", "lab", 0);
    service.issue("ann", BadgeId(9)).unwrap();
    assert_eq!(
        service.report(sighting("ann", "shed", 10)),
        Err(Error::UnknownBadge(badge("ann")))
    );
    service
        .report(Sighting {
            badge: BadgeId(9),
            ..sighting("ann", "lab", 15)
        })
        .unwrap();
    assert_eq!(
        service.history("bob", "ann").unwrap(),
        [visit("lab", 0, 15)]
    );
}
