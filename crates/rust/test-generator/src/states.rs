//! The goal of states: inputs that run each line in states that it has not had.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use crate::fitness::Approach;
use lab_model::{Coverage, States};
use lab_search::Fitness;

use crate::catalogue::Entry;
use crate::decisions;
use crate::explorer::{Case, Explorer};
use crate::keeping::{Aim, Harvest};

/// An executable line of a selected function.
struct Line<'a> {
    entry: &'a Entry<'a>,
    chart: &'a crate::fitness::Chart,
    offset: usize,
    slots: Vec<u32>,
    /// Those that the subject's tests have, and then ours too.
    states: BTreeSet<u64>,
}

pub(crate) fn search(explorer: &mut Explorer, cap: u32, known: &Coverage) -> Harvest {
    decisions::prepare(explorer);
    let (mut lines, counts) = lines(explorer, known);
    let before = Vec::from_iter(lines.iter().map(|it| it.states.clone()));
    let mut harvest = Harvest::new(cap as usize);
    let progress = explorer.project.progress;
    progress.phase("searching for states", Some(lines.len() as u64));
    for at in 0..lines.len() {
        let mut budget = explorer.request.search.budget;
        let approach = explorer
            .guide
            .map
            .approach(&lines[at].chart.marks_before(lines[at].offset));
        while lines[at].states.len() < cap as usize
            && let Some(case) = lines[at].extend(explorer, &approach, &mut budget)
        {
            explorer.worker.session.clear();
            explorer.run_afresh(&case);
            let had = lines[at].states.len();
            let mut seen = Vec::new();
            for (number, line) in lines.iter_mut().enumerate() {
                let states = line.recorded(explorer);
                seen.extend(states.difference(&before[number]).map(|it| (number, *it)));
                line.states.extend(states);
            }
            harvest.add(case, seen);
            if lines[at].states.len() == had {
                break;
            }
        }
        progress.advance(1);
    }
    for (line, before) in lines.iter().zip(&before) {
        let place = line.entry.place(line.offset);
        let code = line
            .entry
            .file
            .source
            .text_of_line(place.line)
            .unwrap_or_default()
            .trim();
        let mut aim = Aim::new(
            place,
            format!("`{code}` runs in a new state"),
            "in a new state".into(),
        );
        aim.had = before.len().min(cap as usize);
        aim.is_listed = aim.had < cap as usize && explorer.can_call((line.entry, line.chart));
        harvest.aims.push(aim);
    }
    harvest.other_lines = Some(counts);
    harvest
}

impl Line<'_> {
    /// A small case that gives it a new state.
    fn extend(
        &self,
        explorer: &mut Explorer,
        approach: &Approach,
        budget: &mut u64,
    ) -> Option<Case> {
        let gain = |explorer: &mut Explorer, case: &Case| {
            self.slots
                .iter()
                .for_each(|it| explorer.worker.session.clear_slot(*it));
            let fitness = explorer.approach(approach, case)?;
            let new = self.recorded(explorer).difference(&self.states).count();
            Some(match fitness {
                Fitness::MET if new > 0 => (Fitness::MET, new),
                Fitness::MET => (Fitness::new(0, 0), 0),
                _ => (fitness.behind(1), 0),
            })
        };
        let offset = self.offset - self.entry.function.span.start;
        let name = format!(
            "{} {offset} {}",
            self.entry.function.name,
            self.states.len()
        );
        let mut most = 0;
        let case = explorer.pursue(
            (&name, &self.entry.calls),
            approach,
            budget,
            &mut |it, case| gain(it, case).inspect(|it| most = it.1).map(|it| it.0),
        )?;
        Some(explorer.shrink(case, &mut |it, case| {
            gain(it, case).is_some_and(|it| it.1 >= most)
        }))
    }

    fn recorded(&self, explorer: &Explorer) -> BTreeSet<u64> {
        let session = &explorer.worker.session;
        let ran = self.slots.iter().filter(|it| session.flag_of(**it) != 0);
        ran.flat_map(|it| session.recorded(*it).hashes).collect()
    }
}

/// With the count of states of each other line that the subject's tests know.
fn lines<'a>(explorer: &Explorer<'a>, known: &Coverage) -> (Vec<Line<'a>>, Vec<u32>) {
    let files = &explorer.project.sources.files;
    let (functions, mut lines) = (explorer.functions(), BTreeMap::new());
    for (file, probe) in explorer.guide.probes.iter().filter(|it| it.1.is_executable) {
        let file = &files[*file];
        let holds = |it: &&(&Entry, _)| {
            std::ptr::eq(it.0.file, file) && it.0.function.span.contains(&probe.offset)
        };
        if let Some(&(entry, chart)) = functions.iter().rfind(holds) {
            let line = lines
                .entry((file.name.as_str(), probe.line))
                .or_insert(Line {
                    offset: probe.offset,
                    slots: Vec::new(),
                    states: BTreeSet::new(),
                    entry,
                    chart,
                });
            line.slots.push(probe.slot);
        }
    }
    let mut had: HashMap<usize, BTreeSet<u64>> = HashMap::new();
    for (line, states) in known.tests.iter().flat_map(|it| &it.lines) {
        let had = had.entry(line.0 as usize).or_default();
        match states {
            States::Few(hashes) => had.extend(hashes),
            States::Full => had.extend(0..known.cap.into()),
        }
    }
    let mut others = Vec::new();
    for (at, (line, count)) in known.lines.iter().zip(known.state_counts()).enumerate() {
        match lines.get_mut(&(line.file.as_str(), line.number)) {
            Some(line) => line.states = had.remove(&at).unwrap_or_default(),
            None => others.push(count),
        }
    }
    (lines.into_values().collect(), others)
}
