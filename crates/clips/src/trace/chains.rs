//! Tells which nodes, edges and basis paths the firings of one test took.

use std::collections::{BTreeSet, HashMap};

use lab_model::{Graph, Taken};

use super::firings::{Cause, Firing};
use crate::graph::enabling::PathGraph;
use crate::syntax::rule::Rule;

/// What one test did in the graph.
pub struct Walk {
    pub taken: Taken,
    /// The pairs of nodes that the trace links, and the graph does not.
    pub unforeseen: BTreeSet<(usize, usize)>,
}

/// A firing as a node, with the earlier firings that helped it.
struct Step {
    node: usize,
    causes: Vec<Cause>,
}

/// Lays the firings of a test over the graph of these rules.
pub fn walk(paths: &PathGraph, rules: &[Rule], firings: &[Firing]) -> Walk {
    let graph = &paths.graph;
    let numbered = graph.edges.iter().enumerate();
    let edges = numbered.map(|(number, edge)| ((edge.from, edge.to), number));
    let edges = HashMap::<_, _>::from_iter(edges);
    let (mut taken, mut unforeseen) = (Taken::default(), BTreeSet::new());
    let mut steps = Vec::new();
    for firing in firings {
        let (node, mut causes) = (firing.rule + 1, firing.causes.clone());
        // The engine also moves the focus by itself, as for `reset` and `auto-focus`.
        let module = rules[firing.rule].module;
        let focuser = firing.focuser;
        causes
            .extend(focuser.filter(|cause| paths.effects[node_of(*cause, &steps)].focuses(module)));
        for &cause in &causes {
            let pair = (node_of(cause, &steps), node);
            match edges.get(&pair) {
                Some(&edge) => _ = taken.edges.insert(edge),
                None => _ = unforeseen.insert(pair),
            }
        }
        taken.edges.extend(edges.get(&(node, graph.end())));
        taken.nodes.insert(node);
        steps.push(Step { node, causes });
    }
    for (number, path) in graph.paths.iter().enumerate() {
        let is_taken = |pair: &[usize]| taken.edges.contains(&edges[&(pair[0], pair[1])]);
        if path.windows(2).all(is_taken) && is_followed(path, &steps) {
            taken.paths.insert(number);
        }
    }
    Walk { taken, unforeseen }
}

fn node_of(cause: Cause, steps: &[Step]) -> usize {
    match cause {
        Cause::Start => Graph::START,
        Cause::Firing(position) => steps[position].node,
    }
}

/// Whether one chain of firings, each helped by the one before, takes the edges of a path in their
/// order. Between two of them it may go round a loop.
fn is_followed(path: &[usize], steps: &[Step]) -> bool {
    // For each firing, the most edges of the path that a chain up to it takes.
    let mut progress = Vec::with_capacity(steps.len());
    for step in steps {
        let mut most = 0;
        for &cause in &step.causes {
            let before = match cause {
                Cause::Start => 0,
                Cause::Firing(position) => progress[position],
            };
            let goes_on = path[before + 1] == step.node && path[before] == node_of(cause, steps);
            most = most.max(before + usize::from(goes_on));
        }
        // The edge to the end is taken by any firing of the rule before it.
        if most == path.len() - 2 {
            return true;
        }
        progress.push(most);
    }
    false
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Each firing is its node, and the position of the one that helped it.
    fn follows(path: &[usize], firings: &[(usize, Option<usize>)]) -> bool {
        let step = |&(node, cause): &(usize, Option<usize>)| Step {
            causes: vec![cause.map_or(Cause::Start, Cause::Firing)],
            node,
        };
        is_followed(path, &Vec::from_iter(firings.iter().map(step)))
    }

    #[test]
    fn a_path_needs_one_chain_and_not_only_its_edges() {
        let firings = [(1, None), (2, Some(0)), (2, None), (3, Some(2))];
        assert!(follows(&[0, 2, 3, 9], &firings));
        assert!(!follows(&[0, 1, 2, 3, 9], &firings));
    }

    #[test]
    fn a_chain_may_go_round_a_loop_on_the_way() {
        let firings = [(1, None), (2, Some(0)), (1, Some(1)), (3, Some(2))];
        assert!(follows(&[0, 1, 3, 9], &firings));
        assert!(follows(&[0, 1, 2, 1, 3, 9], &firings));
        assert!(!follows(&[0, 1, 1, 3, 9], &firings));
    }
}
