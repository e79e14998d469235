//! Puts each node on a path from the first to the last, and finds a basis of those paths.

use std::collections::VecDeque;

use lab_model::{Edge, Graph};

/// The neighbours of each node, in the order of the edges.
type Neighbours = Vec<Vec<usize>>;

/// Adds the fewest edges from the start and to the end that put every node on a path between them.
/// A circle that nothing enters is entered at its first node, and one that nothing leaves is left
/// at its last. The edges are sorted afterwards.
pub fn connect(nodes: usize, edges: &mut Vec<Edge>) {
    let (successors, predecessors) = neighbours(nodes, edges);
    let end = nodes - 1;
    for circle in closed_circles(Graph::START, &successors, &predecessors) {
        let (from, is_joint) = (Graph::START, true);
        let first = circle.into_iter().min();
        edges.extend(
            first
                .filter(|to| *to != end)
                .map(|to| Edge { from, to, is_joint }),
        );
    }
    for circle in closed_circles(end, &predecessors, &successors) {
        let last = circle.into_iter().max();
        let last = last.filter(|from| *from != Graph::START);
        edges.extend(last.map(|from| Edge::alone(from, end)));
    }
    edges.sort();
}

/// A basis of the paths from the first node to the last. One is the shortest. Each other belongs to
/// an edge that leaves the shortest ways to the end: it comes to that edge by the shortest way,
/// takes it, and ends by the shortest way.
pub fn paths(nodes: usize, edges: &[Edge]) -> Vec<Vec<usize>> {
    let (successors, predecessors) = neighbours(nodes, edges);
    let towards_start = shortest_ways(Graph::START, &successors);
    let towards_end = shortest_ways(nodes - 1, &predecessors);
    let follow = |from: usize, steps: &[Option<usize>]| {
        Vec::from_iter(std::iter::successors(Some(from), |node| steps[*node]))
    };
    let mut paths = vec![follow(Graph::START, &towards_end)];
    for edge in edges {
        if towards_end[edge.from] != Some(edge.to) {
            let mut path = follow(edge.from, &towards_start);
            path.reverse();
            path.extend(follow(edge.to, &towards_end));
            paths.push(path);
        }
    }
    paths
}

fn neighbours(nodes: usize, edges: &[Edge]) -> (Neighbours, Neighbours) {
    let (mut successors, mut predecessors) = (vec![Vec::new(); nodes], vec![Vec::new(); nodes]);
    for edge in edges {
        successors[edge.from].push(edge.to);
        predecessors[edge.to].push(edge.from);
    }
    (successors, predecessors)
}

/// For each node, the one before it on a shortest way from the root.
fn shortest_ways(root: usize, onward: &Neighbours) -> Vec<Option<usize>> {
    let (mut before, mut pending) = (vec![None; onward.len()], VecDeque::from([root]));
    while let Some(node) = pending.pop_front() {
        for &next in &onward[node] {
            if next != root && before[next].is_none() {
                before[next] = Some(node);
                pending.push_back(next);
            }
        }
    }
    before
}

/// The strongly connected parts that no other node leads to, the root's aside.
fn closed_circles(root: usize, onward: &Neighbours, backward: &Neighbours) -> Vec<Vec<usize>> {
    let unseen = vec![false; onward.len()];
    let (mut seen, mut finished) = (unseen.clone(), Vec::new());
    for node in 0..onward.len() {
        finished.extend(explore(node, onward, &mut seen));
    }
    let (mut reached, mut circles) = (unseen.clone(), Vec::new());
    explore(root, onward, &mut reached);
    // Of the nodes that are not reached yet, the one that a search finishes last lies in such a part.
    for node in finished.into_iter().rev() {
        if !explore(node, onward, &mut reached).is_empty() {
            circles.push(explore(node, backward, &mut unseen.clone()));
        }
    }
    circles
}

/// Searches depth first, and returns the nodes that were not seen before, as they are finished.
fn explore(root: usize, onward: &Neighbours, seen: &mut [bool]) -> Vec<usize> {
    let (mut finished, mut open) = (Vec::new(), Vec::new());
    if !std::mem::replace(&mut seen[root], true) {
        open.push((root, onward[root].iter()));
    }
    while let Some((node, rest)) = open.last_mut() {
        match rest.find(|next| !seen[**next]) {
            Some(&next) => {
                seen[next] = true;
                open.push((next, onward[next].iter()));
            }
            None => {
                finished.push(*node);
                open.pop();
            }
        }
    }
    finished
}

#[cfg(test)]
mod tests {
    use rand::{RngExt, SeedableRng};
    use rand_chacha::ChaCha8Rng;

    use super::*;

    /// The rank of some vectors, by Gaussian elimination modulo a prime. That is never more than
    /// their rank over the rationals.
    fn rank(mut rows: Vec<Vec<i64>>) -> usize {
        const PRIME: i64 = 1_000_003;
        let mut rank = 0;
        while let Some(row) = rows.pop() {
            let Some(pivot) = row.iter().position(|value| *value != 0) else {
                continue;
            };
            rank += 1;
            for other in &mut rows {
                let factor = other[pivot];
                for (value, own) in other.iter_mut().zip(&row) {
                    *value = (*value * row[pivot] - own * factor) % PRIME;
                }
            }
        }
        rank
    }

    #[test]
    fn on_random_graphs_the_basis_has_the_cyclomatic_number_of_independent_paths() {
        let mut random = ChaCha8Rng::seed_from_u64(1);
        for _ in 0..500 {
            let nodes = random.random_range(3..12);
            let (end, density) = (nodes - 1, random.random_range(0.0..0.5));
            let pairs = (0..end).flat_map(|from| (1..nodes).map(move |to| Edge::alone(from, to)));
            let mut edges = Vec::from_iter(pairs.filter(|_| random.random_bool(density)));
            connect(nodes, &mut edges);
            let mut vectors = Vec::new();
            for path in paths(nodes, &edges) {
                assert_eq!((path[0], path[path.len() - 1]), (0, end), "{edges:?}");
                let mut counts = vec![0; edges.len()];
                for step in path.windows(2) {
                    let is_step = |edge: &Edge| [edge.from, edge.to] == step;
                    counts[edges.iter().position(is_step).unwrap()] += 1;
                }
                vectors.push(counts);
            }
            let cyclomatic_number = edges.len() + 2 - nodes;
            assert_eq!(vectors.len(), cyclomatic_number, "{edges:?}");
            assert_eq!(rank(vectors), cyclomatic_number, "{edges:?}");
        }
    }
}
