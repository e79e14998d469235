//! Approach levels from control dependence, and the fitness of a trail.

use std::cmp::Reverse;
use std::collections::HashMap;

use lab_runtime::exchange::PATTERN;
use lab_search::Fitness;

use crate::fitness::map::Map;

/// A step of a call from one mark to the next.
#[derive(Clone, Copy, Debug)]
pub struct Turn {
    /// A slot, or one of the runtime's stand-ins.
    pub from: u32,
    /// A slot.
    pub to: u32,
    /// How often the call took it.
    pub count: u32,
    /// The least distance of the comparison before it.
    pub gap: u128,
}

/// The marks from which a goal can be reached.
pub struct Approach {
    goals: Vec<u32>,
    /// By slot.
    stations: Vec<Option<Station>>,
}

#[derive(Clone)]
struct Station {
    /// How many decisions lie between it and the goal, on the shortest way.
    level: u32,
    /// If a decision that controls the goal follows it: the marks on the right way.
    onward: Vec<u32>,
}

impl Map {
    /// The approach to any of these marks.
    ///
    /// A level takes in each mark from which all ways lead into it. So a branch that joins again
    /// counts for nothing, and one that can lead away, as to an early return, begins the next level.
    pub fn approach(&self, goals: &[u32]) -> Approach {
        let mut found: HashMap<u32, Station> = HashMap::new();
        let mut layer = Vec::from_iter(goals.iter().map(|it| (*it, Vec::new())));
        for level in 0.. {
            let mut border = Vec::new();
            while let Some((mark, onward)) = layer.pop() {
                if found.contains_key(&mark) {
                    continue;
                }
                found.insert(mark, Station { level, onward });
                layer.extend(self.openers(mark).iter().map(|it| (*it, Vec::new())));
                for &before in self.predecessors.get(&mark).into_iter().flatten() {
                    let is_certain = self.loop_ends.contains(&mark)
                        || (self.successors[&before].iter()).all(|it| found.contains_key(it));
                    match is_certain {
                        // One of this layer that has a decision keeps it.
                        true => layer.insert(0, (before, Vec::new())),
                        false => border.push(before),
                    }
                }
            }
            border.retain(|it| !found.contains_key(it));
            if border.is_empty() {
                break;
            }
            let onward = |mark: u32| {
                let all = self.successors[&mark].iter().copied();
                (mark, all.filter(|it| found.contains_key(it)).collect())
            };
            layer = border.into_iter().map(onward).collect();
        }
        let mut stations = vec![None; found.keys().max().map_or(0, |it| *it as usize + 1)];
        for (mark, station) in found {
            stations[mark as usize] = Some(station);
        }
        let goals = goals.to_vec();
        Approach { goals, stations }
    }
}

impl Approach {
    /// All marks on the way.
    pub fn marks(&self) -> impl Iterator<Item = u32> {
        (0..self.stations.len() as u32).filter(|it| self.station(*it).is_some())
    }

    /// Whether a call with this trail came to the goal.
    pub fn is_reached(&self, trail: &[Turn]) -> bool {
        (trail.iter()).any(|it| it.from != PATTERN && self.goals.contains(&it.to))
    }

    /// That of the nearest wrong turn. A call that took none has the level of its nearest mark, or
    /// one more if it was `cut_short`.
    pub fn fitness(&self, trail: &[Turn], is_cut_short: bool) -> Fitness {
        let wrong = |turn: &Turn| {
            let Station { level, onward } = self.station(turn.from)?;
            if onward.is_empty() || onward.contains(&turn.to) {
                return None;
            }
            let onto =
                |from| (trail.iter()).filter(move |it| it.from == from && onward.contains(&it.to));
            let passes: u32 = onto(turn.from).map(|it| it.count).sum();
            // A pattern that has matched once has the distance 0, whatever came later.
            let patterns = onto(PATTERN).map(|it| it.gap).filter(|_| passes == 0);
            Some(Fitness {
                level: *level,
                passes: Reverse(passes.min(u32::MAX - 1)),
                distance: patterns.min().unwrap_or(turn.gap),
            })
        };
        trail.iter().filter_map(wrong).min().unwrap_or_else(|| {
            let marks = trail.iter().filter(|it| it.from != PATTERN);
            let level = marks
                .filter_map(|it| Some(self.station(it.to)?.level))
                .min();
            level.map_or(Fitness::LOST, |it| {
                Fitness::new(it + u32::from(is_cut_short), u128::MAX)
            })
        })
    }

    fn station(&self, mark: u32) -> Option<&Station> {
        self.stations.get(mark as usize)?.as_ref()
    }
}
