//! Assembles a [`Coverage`] from the states that each test showed at each line.

use std::collections::{BTreeMap, BTreeSet};

use lab_model::{Coverage, Line, LineId, Observation, Observations, Omission, Omitted};
use lab_model::{States, TestStates, kind};

/// The program states and the hit count of one source line in one run of a test.
#[derive(Clone, Default)]
pub struct LineRecord {
    /// The hashes of the distinct program states.
    pub hashes: BTreeSet<u64>,
    /// How often the line ran.
    pub hits: u64,
}

/// The program states and the hit count of each line that one run of a test executed.
pub type LineRecords = BTreeMap<LineId, LineRecord>;

/// Collects the states and the hit counts of one test after another into a [`Coverage`].
pub struct CoverageBuilder {
    coverage: Coverage,
    hits: Observations,
}

impl CoverageBuilder {
    /// Starts an empty coverage of the sorted executable `lines`. At most `cap` distinct states are
    /// recorded for each test and line.
    pub fn new(lines: Vec<Line>, cap: u32) -> Self {
        let mut hits = Observations::default();
        for Line { file, number } in &lines {
            hits.add_site(format!("{file}:{number}"), cap);
        }
        let coverage = Coverage {
            cap,
            lines,
            ..Coverage::default()
        };
        Self { coverage, hits }
    }

    /// Adds the next test by name, with the records of its `first` run. If a `second` run showed
    /// other states, an omission says so.
    pub fn add_test(&mut self, name: &str, first: &LineRecords, second: &LineRecords) {
        let Coverage { cap, lines, .. } = &self.coverage;
        let hits = first.iter().map(|(line, record)| Observation {
            site: line.0,
            value: record.hits.min((*cap).into()),
        });
        let is_on_a_line = |hit: &Observation| (hit.site as usize) < lines.len();
        self.hits.add_test(hits.filter(is_on_a_line).collect());
        let [first, second] = [first, second].map(|records| states(records, *cap));
        let differs = |line: &&LineId| first.get(line) != second.get(line);
        let unstable = BTreeSet::from_iter(first.keys().chain(second.keys()).filter(differs));
        if let Some(LineId(index)) = unstable.first() {
            let reason = "its states differ from run to run";
            let mut omission = Omission::new(Omitted::States, name, reason);
            if let Some(line) = lines.get(*index as usize) {
                omission = omission.at(&line.file, line.number, unstable.len() as u32);
            }
            self.coverage.omissions.push(omission);
        }
        self.coverage.tests.push(TestStates {
            name: name.into(),
            lines: first.into_iter().collect(),
        });
    }

    /// Returns the coverage of the added tests, with `omissions` (notes on what was not measured)
    /// added. The caller fills in its sources, reads and inputs.
    pub fn finish(mut self, omissions: Vec<Omission>) -> Coverage {
        self.coverage.observed.insert(kind::HITS.into(), self.hits);
        self.coverage.omissions.extend(omissions);
        self.coverage.omissions.sort();
        self.coverage
    }
}

fn states(records: &LineRecords, cap: u32) -> BTreeMap<LineId, States> {
    let of_line = |(line, record): (&LineId, &LineRecord)| {
        if record.hashes.len() < cap as usize {
            (*line, States::Few(record.hashes.iter().copied().collect()))
        } else {
            (*line, States::Full)
        }
    };
    records.iter().map(of_line).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Checks the states at a single line with a cap of 3, and whether the two runs count as unlike.
    #[track_caller]
    fn check(first: &[u64], second: &[u64], expected: States, is_unstable: bool) {
        let records = |hashes: &[u64]| {
            let hashes = hashes.iter().copied().collect();
            LineRecords::from([(LineId(0), LineRecord { hashes, hits: 1 })])
        };
        let file = "a.rs".into();
        let mut builder = CoverageBuilder::new(vec![Line { file, number: 7 }], 3);
        builder.add_test("t", &records(first), &records(second));
        let coverage = builder.finish(Vec::new());
        assert_eq!(coverage.tests[0].lines, [(LineId(0), expected)]);
        assert_eq!(coverage.omissions.len(), usize::from(is_unstable));
    }

    #[test]
    fn the_first_run_counts_and_two_full_lines_are_alike() {
        check(&[2, 1], &[1, 2], States::Few([1, 2].into()), false);
        check(&[1], &[2], States::Few([1].into()), true);
        check(&[1, 2, 3], &[4, 5, 6], States::Full, false);
    }
}
