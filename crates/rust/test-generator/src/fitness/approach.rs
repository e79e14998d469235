//! Approach levels from control dependence, and the fitness of the edges that a run took.

use std::cmp::Reverse;
use std::collections::HashMap;

use lab_runtime::exchange::PATTERN;
use lab_search::Fitness;

use crate::fitness::graph::MarkGraph;

/// A control-flow edge that a run took from one instrumented branch to the next.
#[derive(Clone, Copy, Debug)]
pub struct Edge {
    /// The id of the branch that the edge leaves, or a value such as [`PATTERN`] if the record only
    /// reports a branch distance.
    pub from: u32,
    pub to: u32,
    pub count: u32,
    /// The least branch distance of the comparison that came before the edge.
    pub distance: u128,
}

/// The approach level of every branch from which one search target can be reached.
pub struct Approach {
    goals: Vec<u32>,
    /// The approach level of each branch, by its id, or `None` if it cannot lead to the target.
    nodes: Vec<Option<Node>>,
}

#[derive(Clone)]
struct Node {
    /// The approach level: how many decisions lie on the shortest path from here to the target.
    level: u32,
    /// The next branches that lead on to the target, if a decision that controls it follows.
    onward: Vec<u32>,
}

impl Approach {
    /// Computes the approach levels for reaching any of the branches with the ids `goals`. A
    /// decision starts a new level only if it can lead away from them, as to an early return.
    pub fn new(graph: &MarkGraph, goals: &[u32]) -> Self {
        let mut found: HashMap<u32, Node> = HashMap::new();
        let mut layer = Vec::from_iter(goals.iter().map(|goal| (*goal, Vec::new())));
        for level in 0.. {
            let mut border = Vec::new();
            while let Some((mark, onward)) = layer.pop() {
                if found.contains_key(&mark) {
                    continue;
                }
                found.insert(mark, Node { level, onward });
                for &outer in graph.outer_predecessors(mark) {
                    layer.push((outer, Vec::new()));
                }
                for &before in graph.predecessors.get(&mark).into_iter().flatten() {
                    let is_found = |next| found.contains_key(next);
                    if graph.loop_ends.contains(&mark)
                        || graph.successors[&before].iter().all(is_found)
                    {
                        // It goes last, to keep its decision if the layer holds it already.
                        layer.insert(0, (before, Vec::new()));
                    } else {
                        border.push(before);
                    }
                }
            }
            border.retain(|mark| !found.contains_key(mark));
            if border.is_empty() {
                break;
            }
            let onward = |mark: u32| {
                let all = graph.successors[&mark].iter().copied();
                (mark, all.filter(|next| found.contains_key(next)).collect())
            };
            layer = border.into_iter().map(onward).collect();
        }
        let mut nodes = vec![None; found.keys().max().map_or(0, |last| *last as usize + 1)];
        for (mark, node) in found {
            nodes[mark as usize] = Some(node);
        }
        let goals = goals.to_vec();
        Self { goals, nodes }
    }

    pub fn marks(&self) -> impl Iterator<Item = u32> {
        (0..self.nodes.len() as u32).filter(|mark| self.node(*mark).is_some())
    }

    pub fn is_reached(&self, edges: &[Edge]) -> bool {
        let is_goal = |edge: &Edge| edge.from != PATTERN && self.goals.contains(&edge.to);
        edges.iter().any(is_goal)
    }

    /// Rates a run that missed the target by the nearest decision at which it went the wrong way.
    /// If there is none, it has the level of its nearest branch, or one more if it `is_cut_short`.
    pub fn fitness(&self, edges: &[Edge], is_cut_short: bool) -> Fitness {
        let wrong = |edge: &Edge| {
            let Node { level, onward } = self.node(edge.from)?;
            if onward.is_empty() || onward.contains(&edge.to) {
                return None;
            }
            let right = edges.iter().filter(|other| onward.contains(&other.to));
            let from = |mark| right.clone().filter(move |other| other.from == mark);
            let passes: u32 = from(edge.from).map(|other| other.count).sum();
            // A pattern that has matched once has the distance 0, whatever came later.
            let patterns = from(PATTERN).filter(|_| passes == 0);
            let least = patterns.map(|pattern| pattern.distance).min();
            Some(Fitness {
                level: *level,
                passes: Reverse(passes.min(u32::MAX - 1)),
                distance: least.unwrap_or(edge.distance),
            })
        };
        edges.iter().filter_map(wrong).min().unwrap_or_else(|| {
            let marks = edges.iter().filter(|edge| edge.from != PATTERN);
            let levels = marks.filter_map(|edge| Some(self.node(edge.to)?.level));
            levels.min().map_or(Fitness::LOST, |level| {
                Fitness::new(level + u32::from(is_cut_short), u128::MAX)
            })
        })
    }

    fn node(&self, mark: u32) -> Option<&Node> {
        self.nodes.get(mark as usize)?.as_ref()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Checks a run through `if a { if b { goal } }`, whose marks are 0, then 1 or 2, then 3 or 4.
    fn check(taken: &[(u32, u32, u128)], expected: Fitness) {
        let mut graph = MarkGraph::default();
        for (from, to) in [(0, 1), (0, 2), (1, 3), (1, 4)] {
            graph.successors.entry(from).or_default().push(to);
            graph.predecessors.entry(to).or_default().push(from);
        }
        let edge = |&(from, to, distance): &(u32, u32, u128)| Edge {
            from,
            to,
            count: 1,
            distance,
        };
        let edges = Vec::from_iter(taken.iter().map(edge));
        assert_eq!(Approach::new(&graph, &[3]).fitness(&edges, false), expected);
    }

    #[test]
    fn fitness_is_the_level_and_distance_of_the_nearest_wrong_branch() {
        check(&[(0, 2, 9)], Fitness::new(2, 9));
        check(&[(0, 1, 0), (1, 4, 5)], Fitness::new(1, 5));
        check(&[], Fitness::LOST);
    }
}
