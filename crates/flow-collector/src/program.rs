//! What each mark does at run time, and what its notes mean.

use std::collections::{BTreeMap, HashMap};

use lab_model::{Observation, Observations, Observed, kind};
use lab_runtime::layout::{OPERATION_WORDS, Operation};
use lab_syntax::{Branching, Flow, Function, Source, Step};

use crate::frame::{Frames, PATH, ZERO};
use crate::goals::Goals;
use crate::graph::{self, MAX_PATHS};
use crate::meaning::{FIRST_CONDITION_BIT, Meaning};

const KINDS: [&str; 5] = [
    kind::FUNCTIONS,
    kind::DECISIONS,
    kind::EVALUATIONS,
    kind::PATHS,
    kind::USES,
];

/// The operations of all marks of a build, and the goals that they observe.
pub struct Program {
    /// Those of each slot.
    operations: Vec<Vec<Planned>>,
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
    meanings: HashMap<u32, Vec<Meaning>>,
    observed: Observed,
}

enum Planned {
    Note([u32; 2], Vec<Meaning>),
    Write(Operation, u32, u64),
}

/// The operations of one mark.
#[derive(Default)]
struct Segment {
    operations: Vec<Planned>,
    /// The notes whose words have not been written since, and which can take more meanings.
    open: HashMap<[u32; 2], usize>,
}

impl Program {
    /// For a build with so many slots. None does anything yet.
    pub fn new(slots: u32) -> Self {
        Self {
            operations: (0..slots).map(|_| Vec::new()).collect(),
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
                    let mut segment = Segment::default();
                    if node == branching.routines[0].entry {
                        segment.note([ZERO; 2], goals.function());
                    }
                    segment.follow(node, branching, (&goals, routine), &frames);
                    self.operations[marked.first_slot as usize + mark] = segment.operations;
                }
            }
        }
    }

    /// It starts with the position of each slot's first operation, and one for the end.
    pub fn assemble(self) -> Assembled {
        let mut words = vec![0; self.operations.len() + 1];
        let mut meanings = HashMap::new();
        words[0] = words.len() as u64;
        for (slot, operations) in self.operations.into_iter().enumerate() {
            for operation in operations {
                let encoded: [u64; OPERATION_WORDS] = match operation {
                    Planned::Write(operation, word, value) => [operation.on([word, ZERO]), value],
                    Planned::Note(noted, meant) => {
                        meanings.insert(words.len() as u32, meant);
                        [Operation::Note.on(noted), 0]
                    }
                };
                words.extend(encoded);
            }
            words[slot + 1] = words.len() as u64;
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
            for (kind, observation) in meanings.filter_map(|it| it.of(*value, &ran)) {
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

impl Segment {
    /// Plans all that happens from a mark up to the next. A loop without a decision is followed
    /// until it has nothing new to show.
    fn follow(
        &mut self,
        mark: usize,
        branching: &Branching,
        (goals, routine): (&Goals, usize),
        frames: &Frames,
    ) {
        let mut repeats: HashMap<usize, u32> = HashMap::new();
        let mut at = mark;
        loop {
            let node = &branching.nodes[at];
            match graph::increment(branching, at) {
                0 => {}
                increment => self.write(Operation::Add, PATH, increment),
            }
            match node.step {
                Step::Mark(_) if at != mark || !repeats.is_empty() => return,
                Step::Mark(_) | Step::Junction | Step::Closure(_) => {}
                Step::Define(it) => {
                    let word = frames.of_variables[branching.definitions[it].variable];
                    self.write(Operation::Set, word, it as u64 + 1);
                }
                Step::Use(it) if branching.uses[it].predicate.is_some() => {}
                Step::Use(it) => {
                    let word = frames.of_variables[branching.uses[it].variable];
                    self.note([word, ZERO], goals.computation(it));
                }
                Step::Condition(decision, 0) => {
                    self.write(Operation::Set, frames.of_decisions[decision], 0)
                }
                Step::Condition(decision, number) => {
                    let bit = 1 << (FIRST_CONDITION_BIT + number as u32);
                    self.write(Operation::Add, frames.of_decisions[decision], bit);
                }
                Step::Outcome(decision, outcome) => {
                    let conditions = frames.of_decisions[decision];
                    self.note([ZERO, conditions], goals.outcome(decision, outcome));
                    for (variable, meaning) in goals.predicates(decision, outcome) {
                        self.note([frames.of_variables[variable], conditions], [meaning]);
                    }
                }
                Step::Repeat => {
                    self.note([PATH, ZERO], [goals.path(routine)]);
                    self.write(Operation::Set, PATH, graph::restart(node.successors[0]));
                    if *repeats.entry(at).and_modify(|it| *it += 1).or_default() == 1 {
                        return;
                    }
                }
            }
            match node.successors[..] {
                [] => return self.note([PATH, ZERO], [goals.path(routine)]),
                [next] => at = next,
                _ => return,
            }
        }
    }

    fn note(&mut self, words: [u32; 2], meanings: impl IntoIterator<Item = Meaning>) {
        for meaning in meanings {
            let position = *self.open.entry(words).or_insert_with(|| {
                self.operations.push(Planned::Note(words, Vec::new()));
                self.operations.len() - 1
            });
            if let Planned::Note(_, known) = &mut self.operations[position] {
                known.push(meaning);
            }
        }
    }

    fn write(&mut self, operation: Operation, word: u32, value: u64) {
        if word != ZERO {
            self.open.retain(|words, _| !words.contains(&word));
            self.operations.push(Planned::Write(operation, word, value));
        }
    }
}
