//! Hosts that move by seeded jitter, checked against a walk over every simple path.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::rc::Rc;

use egospaces::{EgoSpaces, Event, Metric, Motion, Policy, Position, ViewSpec};

use crate::fixture::{add_node, hops, levels, reading, Node};

const RANGE: u64 = 10;

/// Five nodes, whose items have their index as the level.
fn swarm(seed: u64) -> (EgoSpaces, [Node; 5]) {
    let mut spaces = EgoSpaces::new(RANGE as u32, seed);
    let nodes = [0, 1, 2, 3, 4].map(|index| {
        let node = add_node(&mut spaces, Position(4 * index, 0), index.into());
        let motion = Motion {
            jitter: 3,
            ..Motion::default()
        };
        spaces.set_motion(node.host, motion).unwrap();
        node
    });
    (spaces, nodes)
}

/// The cost of the cheapest simple path from the first node to each, if it is within the bound.
fn cheapest(spaces: &EgoSpaces, nodes: &[Node; 5], spec: &ViewSpec) -> [Option<u64>; 5] {
    let places = nodes.map(|node| spaces.position(node.host).unwrap());
    let length = |from: usize, to: usize| {
        let (Position(x1, y1), Position(x2, y2)) = (places[from], places[to]);
        f64::from((x1 - x2).pow(2) + (y1 - y2).pow(2)).sqrt() as u64
    };
    let mut best = [None::<u64>; 5];
    let mut paths = vec![vec![0]];
    while let Some(path) = paths.pop() {
        let links = path.windows(2).map(|link| length(link[0], link[1]));
        let cost = match spec.metric {
            Metric::Hops => links.count() as u64,
            Metric::Length => links.sum(),
            Metric::LongestLink => links.max().unwrap_or(0),
        };
        let end = path[path.len() - 1];
        if cost <= spec.bound && best[end].is_none_or(|known| cost < known) {
            best[end] = Some(cost);
        }
        for next in 0..5 {
            if !path.contains(&next) && length(end, next) <= RANGE {
                paths.push([path.as_slice(), &[next]].concat());
            }
        }
    }
    best
}

fn check_costs(spec: ViewSpec) {
    for seed in 0..4 {
        let (mut spaces, nodes) = swarm(seed);
        let view = spaces.declare(nodes[0].agent, spec.clone()).unwrap();
        for _ in 0..8 {
            let tick = spaces.tick().unwrap();
            let costs = nodes.map(|node| spaces.cost(view, node.host).unwrap());
            assert_eq!(
                costs,
                cheapest(&spaces, &nodes, &spec),
                "seed {seed}, tick {tick}"
            );
        }
    }
}

#[test]
fn hops_are_the_fewest_of_all_paths() {
    check_costs(hops(2));
}

#[test]
fn length_is_the_least_of_all_paths() {
    check_costs(ViewSpec::within(Metric::Length, 15));
}

#[test]
fn the_longest_link_is_the_least_of_all_paths() {
    check_costs(ViewSpec::within(Metric::LongestLink, 7));
}

#[test]
fn a_view_holds_just_the_readable_items_within_its_latest_bound() {
    for seed in 0..4 {
        let (mut spaces, nodes) = swarm(seed);
        let view = spaces.declare(nodes[0].agent, hops(0)).unwrap();
        for round in 0..8 {
            let spec = hops(1 + round / 3);
            let shy = 1 + (seed + round) as usize % 4;
            spaces.redefine(view, spec.clone()).unwrap();
            spaces
                .set_policy(nodes[shy].agent, Policy::closed())
                .unwrap();
            spaces.tick().unwrap();

            let costs = cheapest(&spaces, &nodes, &spec);
            let mut expected: Vec<i64> = (0..5).collect();
            expected.retain(|&index| index as usize != shy && costs[index as usize].is_some());
            expected.sort_by_key(|&index| costs[index as usize]);
            assert_eq!(
                levels(&spaces, view),
                expected,
                "seed {seed}, round {round}"
            );
            spaces
                .set_policy(nodes[shy].agent, Policy::read_only())
                .unwrap();
        }
    }
}

#[test]
fn replaying_the_events_gives_the_contents() {
    for seed in 0..4 {
        let (mut spaces, nodes) = swarm(seed);
        let view = spaces.declare(nodes[2].agent, hops(1)).unwrap();
        let mirror = Rc::new(RefCell::new(BTreeMap::new()));
        let shared = Rc::clone(&mirror);
        let replay = move |_: &mut EgoSpaces, event: &Event| {
            let mut mirror = shared.borrow_mut();
            match event.clone() {
                Event::Entered(item) => assert!(mirror.insert(item.id, item).is_none()),
                Event::Updated(item) => assert!(mirror.insert(item.id, item).is_some()),
                Event::Left(item) => assert_eq!(mirror.remove(&item.id), Some(item)),
            }
            Ok(())
        };
        spaces.listen(view, replay).unwrap();
        for (level, node) in (10..20).zip(nodes.iter().cycle()) {
            spaces.tick().unwrap();
            spaces
                .update(node.agent, node.item, reading(level))
                .unwrap();
            let contents = spaces.read(view).unwrap().into_iter();
            let expected: BTreeMap<_, _> = contents.map(|item| (item.id, item)).collect();
            assert_eq!(*mirror.borrow(), expected, "seed {seed}");
        }
    }
}
