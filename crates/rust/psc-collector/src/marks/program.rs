//! What each mark does at run time, and what its notes mean.

use std::collections::{BTreeMap, HashMap};

use lab_model::{Observation, Observations, Observed, kind};
use lab_runtime::layout::Operation;
use lab_syntax::{Branching, Flow, Function, Source, Step};

use crate::marks::frame::{Frames, ZERO};
use crate::marks::goals::Goals;
use crate::marks::graph::{self, MAX_PATHS};
use crate::marks::meaning::Meaning;
use crate::marks::segment::Segment;

const KINDS: [&str; 5] = [
    kind::FUNCTIONS,
    kind::DECISIONS,
    kind::EVALUATIONS,
    kind::PATHS,
    kind::USES,
];

/// The operations of all marks of a build, and the goals that they observe.
pub struct Program {
    /// That of each slot.
    segments: Vec<Segment>,
    observed: Observed,
}

/// A compiled function that has marks.
pub struct Marked<'a> {
    /// Its file's name in reports.
    pub file: &'a str,
    /// That file.
    pub source: &'a Source,
    /// As parsed.
    pub function: &'a Function,
    /// Its points.
    pub flow: &'a Flow,
    /// With only the compiled parts on its paths.
    pub branching: Branching,
    /// The slot of its first probe.
    pub first_probe: u32,
    /// That of its first mark.
    pub first_slot: u32,
}

/// The program as the runtime reads it, and the meanings of its notes.
pub struct Assembled {
    /// For the shared memory.
    pub words: Vec<u64>,
    /// By the position of the operation among the words.
    meanings: HashMap<u32, Vec<(u64, Meaning)>>,
    observed: Observed,
}

impl Program {
    /// For a build with so many slots. None does anything yet.
    pub fn new(slots: u32) -> Self {
        Self {
            segments: (0..slots).map(|_| Segment::default()).collect(),
            observed: KINDS.map(|it| (it.into(), Observations::default())).into(),
        }
    }

    /// Adds the goals and the marks of a function.
    pub fn add(&mut self, marked: &Marked) {
        let (branching, frames) = (&marked.branching, Frames::of(&marked.branching));
        let routines = graph::reachable(branching);
        let goals = Goals::of(marked, (&routines, &frames), &mut self.observed);
        for (routine, nodes) in routines.iter().enumerate() {
            for &node in nodes {
                if let Step::Mark(mark) = branching.nodes[node].step {
                    let segment = &mut self.segments[marked.first_slot as usize + mark];
                    *segment = Segment::default();
                    if node == branching.routines[0].entry {
                        segment.note([ZERO; 2], goals.function());
                    }
                    segment.follow(node, branching, (&goals, routine), &frames);
                }
            }
        }
    }

    /// Lays it out as [`Operation`] describes.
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
        Assembled {
            words,
            meanings,
            observed: self.observed,
        }
    }
}

impl Assembled {
    /// Adds the next test, by each operation that noted a value and that value. `ran` tells
    /// whether the test ran the probe in a slot, or another one on the same line.
    pub fn add_test(&mut self, notes: &[(u32, u64)], ran: impl Fn(u32) -> bool) {
        let mut shown: BTreeMap<&str, Vec<Observation>> = BTreeMap::new();
        for (operation, value) in notes {
            let meanings = self.meanings.get(operation).into_iter().flatten();
            let meant = meanings.filter_map(|(added, it)| it.of(value.wrapping_add(*added), &ran));
            for (kind, observation) in meant {
                shown.entry(kind).or_default().push(observation);
            }
        }
        if let Some(paths) = shown.get_mut(kind::PATHS) {
            paths.sort_unstable();
            paths.dedup();
            // A union with a full set is full.
            let sites = paths.chunk_by(|a, b| a.site == b.site);
            *paths = sites
                .flat_map(|it| it.iter().take(MAX_PATHS))
                .copied()
                .collect();
        }
        for (kind, observations) in &mut self.observed {
            observations.add_test(shown.remove(kind.as_str()).unwrap_or_default());
        }
    }

    /// What the tests have shown.
    pub fn into_observed(self) -> Observed {
        self.observed
    }
}
