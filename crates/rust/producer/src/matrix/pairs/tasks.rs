//! Puts the pairs in the order in which they run.
//!
//! The mutants are cut into groups, and all tests run on one group before the next. So mutants are
//! settled throughout the run. Each group costs a start of each of its tests, which sets its size.

use std::collections::{BTreeMap, HashSet};
use std::time::Duration;

use lab_model::MutantId;
use lab_mutant_generator::Switch;
use lab_runtime::layout::MAX_ORDERS;

use super::rows::Row;

/// About how long it takes to start a test on some mutants, beyond their runs.
const START_COST: Duration = Duration::from_millis(2);
/// A group's runs must cost this many times as much as its starts. If only first kills are wanted,
/// about a quarter of them take place.
const WORK_PER_START: u32 = 30;
const PAIRS_PER_NEEDED_PAIR: u32 = 4;
/// With fewer mutants in a group, a later test would often start before an earlier one has killed.
const LEAST_MUTANTS_PER_JOB: usize = 4;
/// The work that a thread takes at a time.
const PART_COST: Duration = Duration::from_millis(150);
/// The runs of a batch share their start, so a part of one is never shorter than this.
const LEAST_BATCH: usize = 12;

/// A mutant, and the tests that must run on it.
pub(super) struct Column {
    pub switch: Switch,
    /// The rank and the row of each test, sorted. Of several killers, the lowest rank is the first.
    pub tests: Vec<(usize, usize)>,
}

pub(super) enum Task {
    /// Runs the test of a row, which has this rank for them all, on some mutants.
    Run {
        rank: usize,
        row: usize,
        mutants: Vec<MutantId>,
    },
    /// Tells whether a mutant whose runs were stopped early is endless, or only slow.
    Decide(MutantId),
}

/// The tests of each mutant. Their ranks follow the rows. In the search for a first kill, a test
/// comes last where the mutant never gives another value, as it hardly ever kills there.
pub(super) fn columns(
    rows: &[Row],
    switches: &[(MutantId, Switch)],
    stops_at_first_kill: bool,
) -> BTreeMap<MutantId, Column> {
    let mut columns = BTreeMap::new();
    for &(mutant, switch) in switches {
        let tests = Vec::new();
        columns.insert(mutant, Column { switch, tests });
    }
    for (number, row) in rows.iter().enumerate() {
        for (mutant, switch) in &row.mutants {
            let comes_last = stops_at_first_kill && row.never_differs(switch);
            let rank = number + if comes_last { rows.len() } else { 0 };
            if let Some(column) = columns.get_mut(mutant) {
                column.tests.push((rank, number));
            }
        }
    }
    for column in columns.values_mut() {
        column.tests.sort_unstable();
    }
    columns
}

/// The tasks for all pairs that have no result yet.
pub(super) fn order(
    rows: &[Row],
    columns: &BTreeMap<MutantId, Column>,
    stops_at_first_kill: bool,
) -> Vec<Task> {
    let mut least_work = START_COST * WORK_PER_START;
    if stops_at_first_kill {
        least_work *= PAIRS_PER_NEEDED_PAIR;
    }
    let least_mutants = LEAST_MUTANTS_PER_JOB * rayon::current_num_threads();
    let (mut tasks, mut last, mut group) = (Vec::new(), Vec::new(), Group::default());
    for (&mutant, column) in columns {
        for &(rank, row) in &column.tests {
            let state = rows[row].state();
            if state.results.contains_key(&mutant) {
                continue;
            } else if state.uncrowded.contains(&mutant) {
                // These stop all overlapping while they run.
                let mutants = vec![mutant];
                last.push(Task::Run { rank, row, mutants });
            } else {
                group.pairs.entry((rank, row)).or_default().push(mutant);
                group.mutants.insert(mutant);
                group.work += rows[row].baseline.cost;
            }
        }
        let starts = group.pairs.len() as u32;
        if group.mutants.len() >= least_mutants && group.work >= least_work * starts {
            std::mem::take(&mut group).add_to(&mut tasks, rows, columns);
        }
    }
    group.add_to(&mut tasks, rows, columns);
    tasks.extend(last);
    tasks
}

/// Mutants on which all tests run before any runs on later ones.
#[derive(Default)]
struct Group {
    mutants: HashSet<MutantId>,
    /// The mutants of each test, by its rank and its row.
    pairs: BTreeMap<(usize, usize), Vec<MutantId>>,
    work: Duration,
}

impl Group {
    fn add_to(self, tasks: &mut Vec<Task>, rows: &[Row], columns: &BTreeMap<MutantId, Column>) {
        for ((rank, row), mut mutants) in self.pairs {
            let baseline = rows[row].baseline;
            mutants.sort_by_cached_key(|mutant| {
                let switch = &columns[mutant].switch;
                (baseline.first_act(switch).0, switch.site)
            });
            let runs_per_part = PART_COST.as_nanos() / baseline.cost.as_nanos().max(1);
            let least = if baseline.rewinds { LEAST_BATCH } else { 1 };
            for part in mutants.chunks((runs_per_part as usize).clamp(least, MAX_ORDERS)) {
                let mutants = part.to_vec();
                tasks.push(Task::Run { rank, row, mutants });
            }
        }
    }
}
