//! What can happen in a function: its reachable nodes, its paths, and the uses of each definition.

use std::collections::{BTreeSet, HashMap};
use std::rc::Rc;

use lab_syntax::{Branching, Step};

/// A routine with more acyclic paths has this many goals, and any of its paths counts for one.
pub(crate) const MAX_PATHS: usize = 1024;

/// The hashes of some paths, or `None` for more than [`MAX_PATHS`].
pub(crate) type Paths = Option<Rc<BTreeSet<u64>>>;

/// The nodes of each routine that can be reached, sorted. Those of a closure can if the closure can.
pub(crate) fn reachable(branching: &Branching) -> Vec<Vec<usize>> {
    let mut routines = vec![Vec::new(); branching.routines.len()];
    let mut pending = vec![0];
    while let Some(routine) = pending.pop() {
        let nodes = from(branching, &[branching.routines[routine].entry], |_| true);
        pending.extend(
            nodes
                .iter()
                .filter_map(|&it| match branching.nodes[it].step {
                    Step::Closure(inner) => Some(inner),
                    _ => None,
                }),
        );
        routines[routine] = nodes;
    }
    routines
}

/// The uses that the definition at this node may reach, sorted.
pub(crate) fn reached_uses(branching: &Branching, node: usize, variable: usize) -> Vec<usize> {
    let keeps =
        |step| !matches!(step, Step::Define(it) if branching.definitions[it].variable == variable);
    let nodes = from(branching, &branching.nodes[node].successors, keeps);
    let own = |node: usize| match branching.nodes[node].step {
        Step::Use(it) => (branching.uses[it].variable == variable).then_some(it),
        _ => None,
    };
    nodes.into_iter().filter_map(own).collect()
}

/// After Ball and Larus (1996): a path starts at the entry or at the head of a loop, and ends with
/// the routine or where a loop repeats. Its hash is a sum over its start and its steps, in which
/// only outcomes and loops count.
pub(crate) fn paths(branching: &Branching, nodes: &[usize]) -> Paths {
    let mut onward: HashMap<usize, Paths> = HashMap::new();
    // Only a repeat leads to an earlier node.
    for &node in nodes.iter().rev() {
        let (step, successors) = (
            branching.nodes[node].step,
            &branching.nodes[node].successors,
        );
        let ends = successors.is_empty() || step == Step::Repeat;
        let rest = match successors[..] {
            _ if ends => Some(Rc::new(BTreeSet::from([0]))),
            [only] => onward[&only].clone(),
            _ => union(successors.iter().map(|it| (0, &onward[it]))),
        };
        let paths = match increment(branching, node) {
            0 => rest,
            increment => union([(increment, &rest)]),
        };
        onward.insert(node, paths);
    }
    let repeats = nodes.iter().map(|&it| &branching.nodes[it]);
    let heads = repeats
        .filter(|it| it.step == Step::Repeat)
        .map(|it| it.successors[0]);
    let starts = heads.map(|head| (restart(head), &onward[&head]));
    union(starts.chain(nodes.first().map(|entry| (0, &onward[entry]))))
}

/// What a node adds to the hash of a path.
pub(crate) fn increment(branching: &Branching, node: usize) -> u64 {
    match branching.nodes[node].step {
        Step::Outcome(decision, _) if branching.decisions[decision].is_guard => 0,
        Step::Outcome(decision, outcome) => scatter((decision as u64) << 32 | outcome as u64),
        Step::Repeat => scatter(1 << 63 | branching.nodes[node].successors[0] as u64),
        _ => 0,
    }
}

/// The hash with which a path starts at the head of a loop.
pub(crate) fn restart(head: usize) -> u64 {
    scatter(1 << 62 | head as u64)
}

/// Each set comes with what is added to its hashes.
fn union<'a>(sets: impl IntoIterator<Item = (u64, &'a Paths)>) -> Paths {
    let mut all = BTreeSet::new();
    for (added, set) in sets {
        all.extend(set.as_ref()?.iter().map(|it| it.wrapping_add(added)));
    }
    (all.len() <= MAX_PATHS).then(|| Rc::new(all))
}

/// The output function of SplitMix64.
fn scatter(number: u64) -> u64 {
    let mix = |it: u64, shift: u32, factor: u64| (it ^ it >> shift).wrapping_mul(factor);
    let start = number.wrapping_add(0x9e37_79b9_7f4a_7c15);
    mix(
        mix(
            mix(start, 30, 0xbf58_476d_1ce4_e5b9),
            27,
            0x94d0_49bb_1331_11eb,
        ),
        31,
        1,
    )
}

/// The nodes on the ways from the starts on which every step `passes`, sorted.
fn from(branching: &Branching, starts: &[usize], passes: impl Fn(Step) -> bool) -> Vec<usize> {
    let (mut seen, mut pending) = (vec![false; branching.nodes.len()], starts.to_vec());
    while let Some(at) = pending.pop() {
        let node = &branching.nodes[at];
        if passes(node.step) && !std::mem::replace(&mut seen[at], true) {
            pending.extend(&node.successors);
        }
    }
    (0..seen.len()).filter(|&it| seen[it]).collect()
}
