//! What can happen in a function: its reachable nodes, its paths, and the uses of each definition.

use std::collections::{BTreeSet, HashMap};
use std::rc::Rc;

use lab_syntax::{Branching, Step};

/// The cap on the path-coverage goals of a function or closure. Past it, any new path meets one.
pub(crate) const MAX_PATHS: usize = 1024;

/// The hashes of a set of acyclic paths, or `None` if there are more than [`MAX_PATHS`].
pub(crate) type Paths = Option<Rc<BTreeSet<u64>>>;

/// Lists the reachable control-flow nodes of a function's body and of each closure, sorted.
pub(crate) fn reachable(branching: &Branching) -> Vec<Vec<usize>> {
    let mut routines = vec![Vec::new(); branching.routines.len()];
    let mut pending = vec![0];
    while let Some(routine) = pending.pop() {
        let nodes = search(branching, &[branching.routines[routine].entry], |_| true);
        for &node in &nodes {
            if let Step::Closure(inner) = branching.nodes[node].step {
                pending.push(inner);
            }
        }
        routines[routine] = nodes;
    }
    routines
}

pub(crate) fn reached_uses(branching: &Branching, node: usize, variable: usize) -> Vec<usize> {
    let redefines = |number: usize| branching.definitions[number].variable == variable;
    let keeps = |step| !matches!(step, Step::Define(number) if redefines(number));
    let nodes = search(branching, &branching.nodes[node].successors, keeps);
    let own = |node: usize| match branching.nodes[node].step {
        Step::Use(usage) => (branching.uses[usage].variable == variable).then_some(usage),
        _ => None,
    };
    nodes.into_iter().filter_map(own).collect()
}

/// Enumerates the acyclic paths of a function or closure, after Ball and Larus (1996). A path
/// starts at the entry or at a loop's head, and ends at the exit or where a loop repeats. Its hash
/// is the sum of its [`restart`] and the [`increment`] of each node.
pub(crate) fn paths(branching: &Branching, nodes: &[usize]) -> Paths {
    let mut onward: HashMap<usize, Paths> = HashMap::new();
    // Only a repeat leads to an earlier node.
    for &node in nodes.iter().rev() {
        let step = branching.nodes[node].step;
        let successors = &branching.nodes[node].successors;
        let ends = successors.is_empty() || step == Step::Repeat;
        let rest = match successors[..] {
            _ if ends => Some(Rc::new(BTreeSet::from([0]))),
            [only] => onward[&only].clone(),
            _ => union(successors.iter().map(|next| (0, &onward[next]))),
        };
        let paths = match increment(branching, node) {
            0 => rest,
            increment => union([(increment, &rest)]),
        };
        onward.insert(node, paths);
    }
    let repeats = nodes.iter().map(|&node| &branching.nodes[node]);
    let heads = repeats
        .filter(|node| node.step == Step::Repeat)
        .map(|node| node.successors[0]);
    let starts = heads.map(|head| (restart(head), &onward[&head]));
    union(starts.chain(nodes.first().map(|entry| (0, &onward[entry]))))
}

pub(crate) fn increment(branching: &Branching, node: usize) -> u64 {
    match branching.nodes[node].step {
        Step::Outcome(decision, _) if branching.decisions[decision].is_guard => 0,
        Step::Outcome(decision, outcome) => scatter((decision as u64) << 32 | outcome as u64),
        Step::Repeat => scatter(1 << 63 | branching.nodes[node].successors[0] as u64),
        _ => 0,
    }
}

/// The initial hash of a control-flow path that starts at the head of a loop.
pub(crate) fn restart(head: usize) -> u64 {
    scatter(1 << 62 | head as u64)
}

/// Unites sets of paths, after adding the number that comes with each set to its hashes.
fn union<'a>(sets: impl IntoIterator<Item = (u64, &'a Paths)>) -> Paths {
    let mut all = BTreeSet::new();
    for (added, set) in sets {
        all.extend(set.as_ref()?.iter().map(|hash| hash.wrapping_add(added)));
    }
    (all.len() <= MAX_PATHS).then(|| Rc::new(all))
}

/// Hashes a number with the output function of SplitMix64.
fn scatter(number: u64) -> u64 {
    let mut bits = number.wrapping_add(0x9e37_79b9_7f4a_7c15);
    bits = (bits ^ bits >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    bits = (bits ^ bits >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
    bits ^ bits >> 31
}

/// Lists the nodes that can be reached from `starts` through steps that `passes` accepts, sorted.
fn search(branching: &Branching, starts: &[usize], passes: impl Fn(Step) -> bool) -> Vec<usize> {
    let (mut seen, mut pending) = (vec![false; branching.nodes.len()], starts.to_vec());
    while let Some(at) = pending.pop() {
        let node = &branching.nodes[at];
        if passes(node.step) && !std::mem::replace(&mut seen[at], true) {
            pending.extend(&node.successors);
        }
    }
    (0..seen.len()).filter(|&node| seen[node]).collect()
}
