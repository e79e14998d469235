//! The program that tells each mark what to do at run time, and the decoding of what marks log.

use std::collections::{BTreeMap, HashMap};

use lab_model::{Observation, Observations, Observed, kind};
use lab_runtime::layout::Operation;
use lab_syntax::Step;

use crate::marks::frame::{Frames, PATH, ZERO};
use crate::marks::goals::Goals;
use crate::marks::graph::{self, MAX_PATHS};
use crate::marks::marked::MarkedFunction;
use crate::marks::meaning::Meaning;
use crate::marks::segment::Segment;

const KINDS: [&str; 5] = [
    kind::FUNCTIONS,
    kind::DECISIONS,
    kind::EVALUATIONS,
    kind::PATHS,
    kind::USES,
];

/// Plans what each mark of a build does at run time, and lists the coverage goals that marks
/// observe. A mark is a call that is inserted on each way out of a branch.
pub struct Program {
    segments: Vec<Segment>,
    observed: Observed,
    hooks: Vec<u32>,
}

/// A [`Program`] in the form that the runtime reads, which also turns the log of each test into
/// coverage of decisions, paths and data flow.
pub struct Assembled {
    /// The encoded operations of all branch instrumentation, to be copied into shared memory.
    pub words: Vec<u64>,
    /// How to read the values that each operation logs, by the operation's index in `words`.
    meanings: HashMap<u32, Vec<(u64, Meaning)>>,
    observed: Observed,
    /// The slot of each hook, by the index of its one operation in `words`.
    hooks: HashMap<u32, u32>,
}

impl Program {
    /// Starts the plan for a build with `slots` instrumented places, none of which logs anything.
    pub fn new(slots: u32) -> Self {
        let observed = KINDS.map(|kind| (kind.into(), Observations::default()));
        let segments = (0..slots).map(|_| Segment::default()).collect();
        Self {
            segments,
            observed: observed.into(),
            hooks: Vec::new(),
        }
    }

    /// Adds the coverage goals of a function, and plans what is logged at each of its branches.
    pub fn add(&mut self, marked: &MarkedFunction) {
        let (branching, frames) = (&marked.branching, Frames::of(&marked.branching));
        let routines = graph::reachable(branching);
        let goals = Goals::of(marked, &routines, &frames, &mut self.observed);
        for (routine, nodes) in routines.iter().enumerate() {
            for &node in nodes {
                if let Step::Mark(mark) = branching.nodes[node].step {
                    let segment = &mut self.segments[marked.first_slot as usize + mark];
                    *segment = Segment::default();
                    if node == branching.routines[0].entry {
                        segment.note([ZERO; 2], goals.function());
                    }
                    segment.follow(node, branching, &goals, routine, &frames);
                }
            }
        }
    }

    /// Has the hook with this slot log its values. It passes each as the last word of a frame of two.
    pub(crate) fn add_hook(&mut self, slot: u32) {
        self.segments[slot as usize]
            .notes
            .insert([ZERO, PATH], Vec::new());
        self.hooks.push(slot);
    }

    /// Encodes what each branch logs for the runtime, in the layout that [`Operation`] describes.
    pub fn assemble(self) -> Assembled {
        let mut words = vec![0; 2 * self.segments.len() + 1];
        let mut meanings = HashMap::new();
        words[0] = words.len() as u64;
        for (slot, segment) in self.segments.into_iter().enumerate() {
            for (noted, meant) in segment.notes {
                meanings.insert(words.len() as u32, meant);
                words.extend([Operation::on(noted), 0, 0]);
            }
            words[2 * slot + 1] = words.len() as u64;
            for (to, (from, number)) in segment.writes {
                words.extend([Operation::on([to, from]), number, 0]);
            }
            words[2 * slot + 2] = words.len() as u64;
        }
        let operation = |&slot: &u32| (words[2 * slot as usize] as u32, slot);
        Assembled {
            hooks: self.hooks.iter().map(operation).collect(),
            words,
            meanings,
            observed: self.observed,
        }
    }
}

impl Assembled {
    /// Adds the coverage of the next test. `notes` is its log, as pairs of an operation and a
    /// value. `ran` tells whether the test ran the line whose probe has a given id.
    pub fn add_test(&mut self, notes: &[(u32, u64)], ran: impl Fn(u32) -> bool) {
        let mut shown: BTreeMap<&str, Vec<Observation>> = BTreeMap::new();
        for (operation, value) in notes {
            for (added, meaning) in self.meanings.get(operation).into_iter().flatten() {
                if let Some((kind, observation)) = meaning.of(value.wrapping_add(*added), &ran) {
                    shown.entry(kind).or_default().push(observation);
                }
            }
        }
        if let Some(paths) = shown.get_mut(kind::PATHS) {
            paths.sort_unstable();
            paths.dedup();
            // A routine has no more goals than this, so further paths could add nothing to a suite.
            let sites = paths.chunk_by(|a, b| a.site == b.site);
            let capped = sites.flat_map(|site| site.iter().take(MAX_PATHS));
            *paths = capped.copied().collect();
        }
        for (kind, observations) in &mut self.observed {
            observations.add_test(shown.remove(kind.as_str()).unwrap_or_default());
        }
    }

    /// Picks the entries of hooks out of a test's log, and gives the slot and the value of each.
    pub fn logged_by_hooks(&self, notes: &[(u32, u64)]) -> Vec<(u32, u64)> {
        let of_hook = |(operation, value): &(u32, u64)| Some((*self.hooks.get(operation)?, *value));
        notes.iter().filter_map(of_hook).collect()
    }

    /// Returns the goals of each kind of coverage, with those that each test has covered.
    pub fn into_observed(self) -> Observed {
        self.observed
    }
}
