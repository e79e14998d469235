//! The goal of states: inputs that run each line in program states that it has not had.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use lab_model::{Coverage, States};
use lab_search::Fitness;

use crate::fitness::approach::Approach;
use crate::goals::decisions;
use crate::search::candidates::{Candidates, Objective};
use crate::search::case::Case;
use crate::search::searcher::{SearchedFunction, Searcher};

struct Line<'a> {
    function: SearchedFunction<'a>,
    offset: usize,
    slots: Vec<u32>,
    /// The hashes of the line's states, from the subject's tests and from the inputs found so far.
    states: BTreeSet<u64>,
}

/// Searches for inputs that run lines in program states beyond those `known`, up to `cap` a line.
pub fn search(searcher: &mut Searcher, cap: u32, known: &Coverage) -> Candidates {
    decisions::fill_corpus(searcher);
    let (mut lines, counts) = lines(searcher, known);
    let before = Vec::from_iter(lines.iter().map(|line| line.states.clone()));
    let mut candidates = Candidates::new(cap as usize);
    let progress = searcher.builder.progress;
    progress.phase("searching for states", Some(lines.len() as u64));
    for at in 0..lines.len() {
        let mut budget = searcher.request.search.budget;
        let approach = searcher.approach_to(lines[at].function, lines[at].offset);
        while lines[at].states.len() < cap as usize
            && let Some(case) = lines[at].find_new_state(searcher, &approach, &mut budget)
        {
            searcher.worker.session.clear();
            searcher.run_afresh(&case);
            let count_before = lines[at].states.len();
            let mut seen = Vec::new();
            for (number, line) in lines.iter_mut().enumerate() {
                let states = line.recorded(searcher);
                let new = states.difference(&before[number]);
                seen.extend(new.map(|state| (number, *state)));
                line.states.extend(states);
            }
            candidates.add(case, seen);
            if lines[at].states.len() == count_before {
                break;
            }
        }
        progress.advance(1);
    }
    for (line, before) in lines.iter().zip(&before) {
        let indexed = line.function.indexed;
        let place = indexed.place(line.offset);
        let code = indexed.file.source.text_of_line(place.line);
        let description = format!("`{}` runs in a new state", code.unwrap_or_default().trim());
        let mut objective = Objective::new(place, description, "in a new state".into());
        objective.initial_count = before.len().min(cap as usize);
        objective.is_listed =
            objective.initial_count < cap as usize && searcher.can_call(line.function);
        candidates.objectives.push(objective);
    }
    candidates.other_lines = Some(counts);
    candidates
}

impl Line<'_> {
    fn find_new_state(
        &self,
        searcher: &mut Searcher,
        approach: &Approach,
        budget: &mut u64,
    ) -> Option<Case> {
        let gain = |searcher: &mut Searcher, case: &Case| {
            for slot in &self.slots {
                searcher.worker.session.clear_slot(*slot);
            }
            let fitness = searcher.fitness(approach, case)?;
            let new = self.recorded(searcher).difference(&self.states).count();
            Some(match fitness {
                Fitness::MET if new > 0 => (Fitness::MET, new),
                Fitness::MET => (Fitness::new(0, 0), 0),
                _ => (fitness.behind(1), 0),
            })
        };
        let function = self.function.indexed.function;
        let offset = self.offset - function.span.start;
        let name = format!("{} {offset} {}", function.name, self.states.len());
        let mut gained = 0;
        let mut fitness_of = |searcher: &mut Searcher, case: &Case| {
            let (fitness, new) = gain(searcher, case)?;
            gained = new;
            Some(fitness)
        };
        let case =
            searcher.search_target(&name, self.function, approach, budget, &mut fitness_of)?;
        Some(searcher.shrink(case, &mut |searcher, case| {
            gain(searcher, case).is_some_and(|(_, new)| new >= gained)
        }))
    }

    fn recorded(&self, searcher: &Searcher) -> BTreeSet<u64> {
        let session = &searcher.worker.session;
        let has_run = |slot: &u32| session.flag_of(*slot) != 0;
        let ran = self.slots.iter().copied().filter(has_run);
        ran.flat_map(|slot| session.recorded(slot).hashes).collect()
    }
}

/// Lists the executable lines of the searched functions, with the states that the subject's tests
/// give them. Also returns the number of states of each other line.
fn lines<'a>(searcher: &Searcher<'a>, known: &Coverage) -> (Vec<Line<'a>>, Vec<u32>) {
    let files = &searcher.builder.sources.files;
    let (functions, mut lines) = (searcher.functions(), BTreeMap::new());
    for (file, probe) in &searcher.build.probes {
        let file = &files[*file];
        let holds = |SearchedFunction { indexed, .. }: &&SearchedFunction| {
            std::ptr::eq(indexed.file, file) && indexed.function.span.contains(&probe.offset)
        };
        if probe.is_executable
            && let Some(&function) = functions.iter().rfind(holds)
        {
            let key = (file.name.as_str(), probe.line);
            let line = lines.entry(key).or_insert(Line {
                function,
                offset: probe.offset,
                slots: Vec::new(),
                states: BTreeSet::new(),
            });
            line.slots.push(probe.slot);
        }
    }
    let mut seen: HashMap<usize, BTreeSet<u64>> = HashMap::new();
    for (line, states) in known.tests.iter().flat_map(|test| &test.lines) {
        let seen = seen.entry(line.0 as usize).or_default();
        match states {
            States::Few(hashes) => seen.extend(hashes),
            States::Full => seen.extend(0..known.cap.into()),
        }
    }
    let mut others = Vec::new();
    for (at, (line, count)) in known.lines.iter().zip(known.state_counts()).enumerate() {
        match lines.get_mut(&(line.file.as_str(), line.number)) {
            Some(line) => line.states = seen.remove(&at).unwrap_or_default(),
            None => others.push(count),
        }
    }
    (lines.into_values().collect(), others)
}
