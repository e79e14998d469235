//! Seeded runs, checked against a model that works everything out afresh.

use lime::{template, tuple, Lime, Mode, Point};

use crate::support::{any_number, seeded_line, seen, Log, Unit, RANGE};

const UNITS: usize = 4;

fn roaming(seed: u64) -> (Lime, [Unit; UNITS]) {
    let (mut lime, units) = seeded_line(seed, [0, 8, 16, 24]);
    for (unit, speed) in units.iter().zip(3..) {
        lime.roam(unit.host, Point::new(26, 16), speed).unwrap();
    }
    (lime, units)
}

/// Which hosts are connected, by Warshall's closure over their distances.
fn closure(lime: &Lime, units: &[Unit; UNITS]) -> [[bool; UNITS]; UNITS] {
    let places = units.map(|unit| lime.position(unit.host).unwrap());
    let mut connected = places.map(|from| {
        places.map(|to| {
            let (east, north) = (from.x.abs_diff(to.x), from.y.abs_diff(to.y));
            east * east + north * north <= RANGE * RANGE
        })
    });
    for via in 0..UNITS {
        for from in 0..UNITS {
            for to in 0..UNITS {
                connected[from][to] |= connected[from][via] && connected[via][to];
            }
        }
    }
    connected
}

/// A number below `UNITS` that looks random, and depends only on the arguments.
fn pick(seed: u64, step: i64, draw: u64) -> usize {
    let mixed = (seed * 1009 + step as u64 * 31 + draw + 1).wrapping_mul(0x9e37_79b9_7f4a_7c15);
    (mixed.wrapping_mul(mixed >> 29 | 1) >> 40) as usize % UNITS
}

#[test]
fn connection_is_the_transitive_closure_of_being_in_range() {
    for seed in 0..4 {
        let (mut lime, units) = roaming(seed);
        for _ in 0..12 {
            lime.tick();
            let reported =
                units.map(|from| units.map(|to| lime.are_connected(from.host, to.host).unwrap()));
            assert_eq!(reported, closure(&lime, &units), "seed {seed}");
        }
    }
}

#[test]
fn each_agent_sees_just_what_connected_agents_hold() {
    for seed in 0..4 {
        let (mut lime, units) = roaming(seed);
        // The number, the holder and the destination of each tuple.
        let mut model: Vec<(i64, usize, usize)> = Vec::new();
        for step in 0..10 {
            lime.tick();
            let [writer, destination, taker] = [0, 1, 2].map(|draw| pick(seed, step, draw));
            lime.out_to(units[writer].space, units[destination].agent, tuple![step])
                .unwrap();
            model.push((step, writer, destination));

            let connected = closure(&lime, &units);
            for (_, holder, destination) in &mut model {
                if connected[*holder][*destination] {
                    *holder = *destination;
                }
            }
            lime.inp(units[taker].space, &template![step - 3]).unwrap();
            model.retain(|&(number, holder, _)| number != step - 3 || !connected[taker][holder]);

            for (reader, unit) in units.iter().enumerate() {
                let held = model
                    .iter()
                    .filter(|(_, holder, _)| connected[reader][*holder]);
                let expected: Vec<i64> = held.map(|(number, ..)| *number).collect();
                assert_eq!(
                    seen(&lime, unit.space),
                    expected,
                    "seed {seed}, step {step}"
                );
            }
        }
    }
}

#[test]
fn a_reaction_fires_once_for_each_tuple_that_was_ever_in_reach() {
    for seed in 0..4 {
        let (mut lime, units) = roaming(seed);
        let log = Log::default();
        lime.react(
            units[0].space,
            any_number(),
            Mode::OncePerTuple,
            log.callback(),
        )
        .unwrap();
        let (mut writers, mut expected) = (Vec::new(), Vec::new());
        for step in 0..10 {
            lime.tick();
            let writer = pick(seed, step, 0);
            lime.out(units[writer].space, tuple![step]).unwrap();
            writers.push(writer);
            let connected = closure(&lime, &units);
            for (number, writer) in (0..).zip(&writers) {
                if connected[0][*writer] && !expected.contains(&number) {
                    expected.push(number);
                }
            }
            assert_eq!(log.get(), expected, "seed {seed}, step {step}");
        }
    }
}
