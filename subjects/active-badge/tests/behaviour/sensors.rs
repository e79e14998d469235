use std::collections::BTreeSet;

use active_badge::{BadgeId, Error, SensorId, Sighting, Simulation};

use crate::support::{badge, office, sensor, service};

/// Ann in the lab.
fn world(seed: u64) -> Simulation {
    let mut world = Simulation::new(office(), seed);
    world.place(badge("ann"), "lab").unwrap();
    world
}

fn run(world: &mut Simulation, seconds: u64) -> Vec<Sighting> {
    (0..seconds).flat_map(|_| world.tick()).collect()
}

#[test]
fn a_badge_is_seen_every_fifteen_seconds_from_a_start_of_its_own() {
    let mut starts = BTreeSet::new();
    for seed in 0..10 {
        let times = Vec::from_iter(run(&mut world(seed), 45).iter().map(|seen| seen.time));
        assert_eq!(times, [times[0], times[0] + 15, times[0] + 30]);
        starts.insert(times[0]);
    }
    assert!(starts.len() > 1);
}

#[test]
fn all_sensors_of_the_room_see_a_beacon_and_no_other() {
    let mut office = office();
    office.add_sensor(SensorId(9), "lab").unwrap();
    let mut world = Simulation::new(office, 0);
    world.place(badge("ann"), "lab").unwrap();
    assert_eq!(
        Vec::from_iter(run(&mut world, 15).iter().map(|seen| seen.sensor)),
        [sensor("lab"), SensorId(9)]
    );
}

#[test]
fn a_badge_keeps_its_rhythm_when_it_is_moved() {
    let mut world = world(4);
    let first = run(&mut world, 15)[0];
    world.place(badge("ann"), "shed").unwrap();
    assert_eq!(
        run(&mut world, 15),
        [Sighting {
            sensor: sensor("shed"),
            time: first.time + 15,
            ..first
        }]
    );
}

#[test]
fn a_badge_in_a_pocket_is_not_seen() {
    let mut world = world(0);
    world.cover(badge("ann"), true).unwrap();
    assert_eq!(run(&mut world, 30), []);
    world.cover(badge("ann"), false).unwrap();
    assert_eq!(run(&mut world, 30).len(), 2);
    assert_eq!(
        world.cover(BadgeId(9), true),
        Err(Error::UnknownBadge(BadgeId(9)))
    );
}

#[test]
fn sensors_miss_about_the_given_share_of_beacons() {
    for (loss_percent, expected) in [(25, 60..=90), (100, 0..=0)] {
        let mut world = world(1);
        world.loss_percent = loss_percent;
        assert!(expected.contains(&run(&mut world, 1500).len()));
    }
}

#[test]
fn a_run_depends_on_its_seed_alone() {
    let wander = |seed| {
        let mut world = world(seed);
        world.wander_percent = 50;
        run(&mut world, 300)
    };
    assert_eq!(wander(1), wander(1));
    assert_ne!(wander(1), wander(2));
}

#[test]
fn wanderers_use_doors_and_so_stay_in_a_room_that_has_none() {
    let (office, mut world) = (office(), world(2));
    world.place(badge("bob"), "shed").unwrap();
    world.wander_percent = 100;
    for _ in 0..20 {
        let doors = office
            .neighbours(world.room_of(badge("ann")).unwrap())
            .unwrap();
        run(&mut world, 15);
        assert!(doors.contains(world.room_of(badge("ann")).unwrap()));
    }
    assert_eq!(
        (world.room_of(badge("bob")), world.now()),
        (Some("shed"), 300)
    );
}

#[test]
fn without_losses_the_service_knows_the_true_room_of_every_wanderer() {
    let (mut world, mut service) = (world(3), service());
    world.place(badge("bob"), "library").unwrap();
    world.wander_percent = 40;
    for _ in 0..20 {
        for sighting in run(&mut world, 15) {
            service.report(sighting).unwrap();
        }
        for person in ["ann", "bob"] {
            let present = service
                .look("cy", world.room_of(badge(person)).unwrap())
                .unwrap();
            assert!(present.contains(&person.into()));
        }
    }
}
