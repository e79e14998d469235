//! The operations of one mark, which account for all that happens up to the next mark.

use std::collections::{BTreeMap, HashSet};

use lab_syntax::{Branching, Step};

use crate::marks::frame::{Frames, PATH, ZERO};
use crate::marks::goals::Goals;
use crate::marks::graph;
use crate::marks::meaning::{FIRST_CONDITION_BIT, Meaning};

/// What the call inserted at one branch does to the stack array that tracks paths and data flow: it
/// logs sums of words, then writes words. All read the array as it was before the call.
#[derive(Default)]
pub(crate) struct Segment {
    /// For each pair of stack words whose sum is logged: offsets to add, and how to decode each.
    pub notes: BTreeMap<[u32; 2], Vec<(u64, Meaning)>>,
    /// For each stack word that is written, its new value: itself or [`ZERO`], plus a number.
    pub writes: BTreeMap<u32, (u32, u64)>,
}

impl Segment {
    /// Plans what the instrumented branch at node `mark` records of the code up to the next one. A
    /// loop without a decision is followed until it has nothing new to show.
    pub fn follow(
        &mut self,
        mark: usize,
        branching: &Branching,
        goals: &Goals,
        routine: usize,
        frames: &Frames,
    ) {
        let mut repeats = HashSet::new();
        let mut at = mark;
        loop {
            let node = &branching.nodes[at];
            match graph::increment(branching, at) {
                0 => {}
                increment => self.add(PATH, increment),
            }
            match node.step {
                Step::Mark(_) if at != mark || !repeats.is_empty() => return,
                Step::Mark(_) | Step::Junction | Step::Closure(_) => {}
                Step::Define(definition) => {
                    let word = frames.of_variables[branching.definitions[definition].variable];
                    self.set(word, definition as u64 + 1);
                }
                Step::Use(usage) if branching.uses[usage].predicate.is_some() => {}
                Step::Use(usage) => {
                    let word = frames.of_variables[branching.uses[usage].variable];
                    self.note([word, ZERO], goals.computation(usage));
                }
                Step::Condition(decision, 0) => self.set(frames.of_decisions[decision], 0),
                Step::Condition(decision, number) => {
                    let bit = 1 << (FIRST_CONDITION_BIT + number as u32);
                    self.add(frames.of_decisions[decision], bit);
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
                    self.set(PATH, graph::restart(node.successors[0]));
                    if !repeats.insert(at) {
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

    pub fn note(&mut self, words: [u32; 2], meanings: impl IntoIterator<Item = Meaning>) {
        let [one, other] = words.map(|word| self.held_in(word));
        let words = [one.0.min(other.0), one.0.max(other.0)];
        for meaning in meanings {
            let meant = self.notes.entry(words).or_default();
            meant.push((one.1.wrapping_add(other.1), meaning));
        }
    }

    fn add(&mut self, word: u32, number: u64) {
        let (from, added) = self.held_in(word);
        self.write(word, (from, added.wrapping_add(number)));
    }

    fn set(&mut self, word: u32, number: u64) {
        self.write(word, (ZERO, number));
    }

    fn write(&mut self, word: u32, held: (u32, u64)) {
        if word != ZERO {
            self.writes.insert(word, held);
        }
    }

    fn held_in(&self, word: u32) -> (u32, u64) {
        self.writes.get(&word).copied().unwrap_or((word, 0))
    }
}
