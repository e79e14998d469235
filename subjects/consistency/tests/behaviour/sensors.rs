use std::cell::RefCell;
use std::rc::Rc;

use consistency::{
    policy, Checker, Error, Event, Instruction, Manager, Ontology, Pattern, Simulation, Strategy,
};

use crate::support::{log, one_place};

fn world(seed: u64, drift_percent: u64) -> Simulation {
    let mut world = Simulation::new(seed, &["ann", "bob"], 4).unwrap();
    world.add_sensor("radio", drift_percent).unwrap();
    world
}

#[test]
fn a_run_depends_on_its_seed_alone() {
    let run = |seed| {
        let mut world = world(seed, 5);
        Vec::from_iter((0..20).map(|_| world.tick()))
    };
    assert_eq!(run(1), run(1));
    assert_ne!(run(1), run(2));
}

#[test]
fn a_sound_sensor_reports_everybodys_true_room_and_a_drifted_one_never_does() {
    for (drift_percent, is_right) in [(0, true), (100, false)] {
        let mut world = world(3, drift_percent);
        for second in 1..=20 {
            let reports = world.tick();
            assert_eq!((reports.len(), world.now()), (2, second));
            for report in reports {
                assert_eq!(report.time, second);
                assert_eq!(
                    world.room_of(&report.subject) == Some(report.object),
                    is_right
                );
            }
        }
    }
}

#[test]
fn a_suspended_sensor_is_silent_until_its_time_is_up() {
    let mut world = world(0, 0);
    world
        .instruct("radio", Instruction::SuspendUntil(3))
        .unwrap();
    assert_eq!([(); 3].map(|()| world.tick().len()), [0, 0, 2]);
}

#[test]
fn a_sensor_is_known_by_one_name() {
    let mut world = world(0, 0);
    assert_eq!(
        world.add_sensor("radio", 0),
        Err(Error::Duplicate("radio".into()))
    );
    assert_eq!(
        world.instruct("radar", Instruction::Recalibrate),
        Err(Error::UnknownSource("radar".into()))
    );
}

/// Runs a drifting sensor beside a sound one, checks that the application hears only the truth, and
/// returns the number of inconsistencies.
fn inconsistencies(obeys: bool) -> usize {
    let world = Rc::new(RefCell::new(world(5, 15)));
    world.borrow_mut().add_sensor("infrared", 0).unwrap();
    let mut checker = Checker::new(Strategy::Incremental, Ontology::default());
    checker
        .define_pattern("located", Pattern::of("in").within(0))
        .unwrap();
    checker.add_rule("place", one_place()).unwrap();
    let mut manager = Manager::new(checker);
    let (instructed, truth) = (Rc::clone(&world), Rc::clone(&world));
    let obey = move |instruction| {
        if obeys {
            instructed
                .borrow_mut()
                .instruct("radio", instruction)
                .unwrap();
        }
    };
    manager.add_source("radio", obey).unwrap();
    manager.add_source("infrared", |_| {}).unwrap();
    let (times, mut record) = log();
    manager
        .on_inconsistency("place", move |found| record(found.time))
        .unwrap();
    manager
        .resolve_with(
            "place",
            policy::blame_source(policy::trust(&["infrared"]), 0, 0),
        )
        .unwrap();
    let application = move |event| {
        if let Event::Entered(context) = event {
            assert_eq!(
                truth.borrow().room_of(&context.subject),
                Some(context.object)
            );
        }
    };
    manager.subscribe("located", application).unwrap();
    for second in 1..=40 {
        let reports = world.borrow_mut().tick();
        manager.advance_to(second).unwrap();
        // The sound sensor goes first, as a wrong context is found only once it has a rival.
        for report in reports.into_iter().rev() {
            manager.submit(report).unwrap();
        }
    }
    times.take().len()
}

#[test]
fn acting_on_the_source_prevents_inconsistencies_that_discarding_only_hides() {
    let (corrected, uncorrected) = (inconsistencies(true), inconsistencies(false));
    assert!(
        0 < corrected && corrected < uncorrected,
        "{corrected} and {uncorrected}"
    );
}
