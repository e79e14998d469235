use active_badge::{Audience, Exchange, Extension, Forwarding, LocationService, Route, EXCHANGE};

use crate::support::{names, office, see, service, show_to};

const DESK: Extension = Extension(10);

fn connected(anns: Forwarding) -> (LocationService, Exchange) {
    let mut service = service();
    let mut exchange = Exchange::connect(&mut service);
    exchange.set_forwarding("ann", anns).unwrap();
    (service, exchange)
}

fn forwarded(phone: u32) -> Route {
    Route::Forwarded(Extension(phone))
}

#[test]
fn phones_are_ordered_by_doors_and_then_by_number() {
    let near = |room, doors| {
        Vec::from_iter(
            office()
                .phones_near(room, doors)
                .unwrap()
                .iter()
                .map(|phone| phone.0),
        )
    };
    assert_eq!(near("store", 0), []);
    assert_eq!(near("store", 2), [21, 22]);
    assert_eq!(near("store", 3), [21, 22, 10]);
    assert_eq!(near("hall", u32::MAX), [10, 21, 22]);
    assert_eq!(near("shed", u32::MAX), []);
}

#[test]
fn calls_follow_a_person_from_room_to_room() {
    let (mut service, mut exchange) = connected(Forwarding::new(DESK));
    see(&mut service, "ann", "lab", 0);
    assert_eq!(exchange.call("ann"), Ok(forwarded(21)));
    see(&mut service, "ann", "library", 15);
    assert_eq!(exchange.call("ann"), Ok(forwarded(10)));
}

#[test]
fn a_room_without_a_phone_borrows_one_within_reach() {
    for (reach, route) in [(1, forwarded(21)), (0, Route::Voicemail)] {
        let (mut service, mut exchange) = connected(Forwarding {
            reach,
            ..Forwarding::new(DESK)
        });
        see(&mut service, "ann", "store", 0);
        assert_eq!(exchange.call("ann"), Ok(route));
    }
}

#[test]
fn a_busy_phone_is_passed_over_until_it_is_hung_up() {
    let (mut service, mut exchange) = connected(Forwarding::new(DESK));
    see(&mut service, "ann", "lab", 0);
    assert_eq!(
        [(); 3].map(|()| exchange.call("ann").unwrap()),
        [forwarded(21), forwarded(22), Route::Voicemail]
    );
    exchange.hang_up(Extension(22)).unwrap();
    assert_eq!(exchange.call("ann"), Ok(forwarded(22)));
}

#[test]
fn the_desk_phone_rings_for_somebody_who_has_gone_unless_it_is_busy() {
    let (mut service, mut exchange) = connected(Forwarding::new(DESK));
    see(&mut service, "ann", "lab", 0);
    service.advance_to(61).unwrap();
    assert_eq!(exchange.call("ann"), Ok(Route::Desk(DESK)));
    assert_eq!(exchange.call("ann"), Ok(Route::Voicemail));
}

#[test]
fn a_call_does_not_give_away_somebody_who_hides_from_the_exchange() {
    let (mut service, mut exchange) = connected(Forwarding::new(DESK));
    see(&mut service, "ann", "lab", 0);
    show_to(&mut service, "ann", Audience::Nobody);
    assert_eq!(exchange.call("ann"), Ok(Route::Desk(DESK)));
    show_to(&mut service, "ann", Audience::Only(names(&[EXCHANGE])));
    assert_eq!(exchange.call("ann"), Ok(forwarded(21)));
}

#[test]
fn no_phone_rings_for_somebody_in_one_of_their_quiet_rooms() {
    let (mut service, mut exchange) = connected(Forwarding {
        quiet_rooms: names(&["library"]),
        ..Forwarding::new(DESK)
    });
    see(&mut service, "ann", "library", 0);
    assert_eq!(exchange.call("ann"), Ok(Route::Voicemail));
    see(&mut service, "ann", "hall", 15);
    assert_eq!(exchange.call("ann"), Ok(forwarded(10)));
}

#[test]
fn a_meeting_is_not_disturbed_until_it_breaks_up() {
    let (mut service, mut exchange) = connected(Forwarding {
        meeting_size: Some(3),
        ..Forwarding::new(DESK)
    });
    for person in ["ann", "bob", "cy"] {
        see(&mut service, person, "lab", 0);
    }
    assert_eq!(exchange.call("ann"), Ok(Route::Voicemail));
    see(&mut service, "cy", "hall", 15);
    assert_eq!(exchange.call("ann"), Ok(forwarded(21)));
}

#[test]
fn an_exchange_that_connects_late_knows_who_is_present() {
    let mut service = service();
    see(&mut service, "ann", "lab", 0);
    let mut exchange = Exchange::connect(&mut service);
    exchange
        .set_forwarding("ann", Forwarding::new(DESK))
        .unwrap();
    assert_eq!(exchange.call("ann"), Ok(forwarded(21)));
}
