//! Hosts that roam, and agents that migrate.

use lime::{tuple, Error, Lime, Mode, Point};

use crate::support::{any_number, at, line, seen, Log, FAR};

fn track(seed: u64) -> Vec<Point> {
    let mut lime = Lime::new(1, seed);
    let host = lime.add_host(at(0));
    lime.roam(host, Point::new(30, 12), 4).unwrap();
    let mut track = vec![at(0)];
    while lime.now() < 30 {
        lime.tick();
        track.push(lime.position(host).unwrap());
    }
    track
}

#[test]
fn the_seed_alone_decides_where_a_host_roams() {
    assert_eq!(track(1), track(1));
    assert_ne!(track(1), track(2));
}

#[test]
fn a_roaming_host_keeps_to_its_area_and_its_speed() {
    let track = track(3);
    assert!(track.iter().all(|place| place.x <= 30 && place.y <= 12));
    let stride = |pair: &[Point]| {
        pair[0]
            .x
            .abs_diff(pair[1].x)
            .max(pair[0].y.abs_diff(pair[1].y))
    };
    assert_eq!(track.windows(2).map(stride).max(), Some(4));
}

#[test]
fn a_host_that_is_placed_stops_roaming() {
    let (mut lime, [ann]) = line([0]);
    lime.roam(ann.host, Point::new(FAR, FAR), 5).unwrap();
    lime.tick();
    lime.place(ann.host, at(7)).unwrap();
    lime.tick();
    assert_eq!((lime.now(), lime.position(ann.host)), (2, Ok(at(7))));
}

#[test]
fn a_reaction_fires_on_the_tick_that_brings_a_host_into_range() {
    let (mut lime, [ann, bob]) = line([0, 25]);
    let log = Log::default();
    lime.out(bob.space, tuple![1]).unwrap();
    lime.rd(ann.space, any_number(), log.callback()).unwrap();
    // An area of one point leaves the walk no choice.
    lime.roam(bob.host, at(0), 10).unwrap();
    lime.tick();
    assert_eq!(log.get(), []);
    lime.tick();
    assert_eq!(log.get(), [1]);
}

#[test]
fn a_migrating_agent_takes_its_tuples_and_reactions_along() {
    let (mut lime, [ann, bob]) = line([0, 5]);
    let log = Log::default();
    lime.out(ann.space, tuple![1]).unwrap();
    lime.react(ann.space, any_number(), Mode::OncePerTuple, log.callback())
        .unwrap();
    lime.migrate(ann.agent, bob.host).unwrap();
    lime.place(bob.host, at(FAR)).unwrap();
    lime.out(bob.space, tuple![2]).unwrap();
    assert_eq!(lime.host_of(ann.agent), Ok(bob.host));
    assert_eq!(seen(&lime, bob.space), [1, 2]);
    assert_eq!(log.get(), [1, 2]);
}

#[test]
fn a_reaction_on_one_host_fires_when_an_agent_migrates_there() {
    let (mut lime, [ann, bob]) = line([0, 5]);
    let log = Log::default();
    lime.out(bob.space, tuple![1]).unwrap();
    lime.rd(ann.space, any_number().on_host(ann.host), log.callback())
        .unwrap();
    assert_eq!(log.get(), []);
    lime.migrate(bob.agent, ann.host).unwrap();
    assert_eq!(log.get(), [1]);
}

#[test]
fn an_agent_cannot_migrate_to_a_host_out_of_reach() {
    let (mut lime, [ann, bob]) = line([0, FAR]);
    assert_eq!(
        lime.migrate(ann.agent, bob.host),
        Err(Error::Unreachable(bob.host))
    );
    assert_eq!(lime.host_of(ann.agent), Ok(ann.host));
}
