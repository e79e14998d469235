use active_badge::{
    BadgeId, Error, Exchange, Extension, Forwarding, Privacy, SensorId, Sighting, Simulation,
};

use crate::support::{badge, names, office, present, see, sensor, service, sighting};

fn no_attic<T>() -> Result<T, Error> {
    Err(Error::UnknownRoom("attic".into()))
}

#[test]
fn rooms_sensors_phones_and_badges_are_unique() {
    let mut office = office();
    let message = |result: Result<(), Error>| result.unwrap_err().to_string();
    assert_eq!(
        message(office.add_room("lab", &[])),
        "room `lab` exists already"
    );
    assert_eq!(
        message(office.add_sensor(sensor("lab"), "hall")),
        "sensor 1 exists already"
    );
    assert_eq!(
        message(office.add_phone(Extension(10), "hall")),
        "phone 10 exists already"
    );
    assert_eq!(
        message(service().issue("dee", badge("bob"))),
        "badge 1 exists already"
    );
}

#[test]
fn a_room_with_a_door_to_nowhere_is_not_added_at_all() {
    let mut office = office();
    assert_eq!(office.add_room("loft", &["shed", "attic"]), no_attic());
    assert_eq!(office.neighbours("shed"), Ok(&names(&[])));
    assert!(office.neighbours("loft").is_err());
}

#[test]
fn an_unknown_room_is_named_wherever_it_is_given() {
    assert_eq!(office().add_sensor(SensorId(9), "attic"), no_attic());
    assert_eq!(office().add_phone(Extension(9), "attic"), no_attic());
    assert_eq!(office().phones_near("attic", 0), no_attic());
    assert_eq!(service().look("ann", "attic"), no_attic());
    assert_eq!(
        service().set_privacy(
            "ann",
            Privacy {
                private_rooms: names(&["attic"]),
                ..Privacy::default()
            }
        ),
        no_attic()
    );
    assert_eq!(
        Simulation::new(office(), 0).place(badge("ann"), "attic"),
        no_attic()
    );
}

#[test]
fn a_question_about_a_stranger_is_an_error() {
    let stranger = Some(Error::UnknownPerson("dee".into()));
    assert_eq!(service().find("ann", "dee").err(), stranger);
    assert_eq!(service().forget("dee").err(), stranger);
    assert_eq!(
        Exchange::connect(&mut service()).call("dee").err(),
        stranger
    );
}

#[test]
fn a_bad_sighting_changes_neither_the_location_nor_the_clock() {
    let mut service = service();
    see(&mut service, "ann", "lab", 20);
    let late = sighting("ann", "hall", 900);
    assert_eq!(
        service.report(Sighting {
            sensor: SensorId(9),
            ..late
        }),
        Err(Error::UnknownSensor(SensorId(9)))
    );
    assert_eq!(
        service.report(Sighting {
            badge: BadgeId(9),
            ..late
        }),
        Err(Error::UnknownBadge(BadgeId(9)))
    );
    assert_eq!(
        service.report(sighting("ann", "hall", 19)),
        Err(Error::ClockGoesBack(19))
    );
    assert_eq!(service.find("bob", "ann"), Ok(present("lab", 100)));
}

#[test]
fn the_clock_runs_one_way_up_to_the_end_of_time() {
    let mut service = service();
    see(&mut service, "ann", "lab", u64::MAX);
    assert_eq!(service.advance_to(3), Err(Error::ClockGoesBack(3)));
    assert_eq!(service.find("bob", "ann"), Ok(present("lab", 100)));
}

#[test]
fn an_exchange_knows_only_the_phones_and_rooms_of_its_office() {
    let mut exchange = Exchange::connect(&mut service());
    let no_phone = Err(Error::UnknownPhone(Extension(9)));
    assert_eq!(
        exchange.set_forwarding("ann", Forwarding::new(Extension(9))),
        no_phone
    );
    assert_eq!(exchange.hang_up(Extension(9)), no_phone);
    let forwarding = Forwarding {
        quiet_rooms: names(&["attic"]),
        ..Forwarding::new(Extension(10))
    };
    assert_eq!(exchange.set_forwarding("ann", forwarding), no_attic());
}
