//! The lines, functions and branches of each file, with the number of tests that run each.

use std::collections::BTreeMap;

use lab_model::{Coverage, Ratio, Site, kind};

/// What the tests cover of one source file.
#[derive(Default)]
pub(super) struct FileCoverage<'a> {
    /// The number of tests that run each executable line, by the line's number.
    pub lines: BTreeMap<u32, usize>,
    pub functions: Vec<FunctionCoverage<'a>>,
    /// The decisions, by the executable line that each belongs to.
    pub decisions: BTreeMap<u32, Vec<Branches>>,
}

/// A function, and the number of tests that enter it.
pub(super) struct FunctionCoverage<'a> {
    pub name: &'a str,
    pub line: u32,
    pub tests: usize,
}

/// The number of tests that take each way out of one decision.
pub(super) type Branches = Vec<usize>;

/// Sorts the coverage of all tests together into files, by their paths.
pub(super) fn by_file(coverage: &Coverage) -> BTreeMap<&str, FileCoverage<'_>> {
    let mut files: BTreeMap<&str, FileCoverage> = BTreeMap::new();
    for (line, tests) in coverage.lines.iter().zip(coverage.tests_by_line()) {
        let file = files.entry(&line.file).or_default();
        file.lines.insert(line.number, tests.len());
    }
    for (site, tests) in tests_by_value(coverage, kind::FUNCTIONS) {
        if let Some((path, line, name)) = site.place() {
            let tests = tests.values().sum();
            let function = FunctionCoverage { name, line, tests };
            files.entry(path).or_default().functions.push(function);
        }
    }
    for (site, tests) in tests_by_value(coverage, kind::DECISIONS) {
        if let Some((path, line, _)) = site.place() {
            // Both formats want a branch on an executable line, and a statement may span several.
            let file = files.entry(path).or_default();
            let start = file.lines.range(..=line).next_back();
            let line = start.map_or(line, |(number, _)| *number);
            let decisions = file.decisions.entry(line).or_default();
            decisions.push(branches(tests, site.goals));
        }
    }
    files
}

impl FileCoverage<'_> {
    pub fn line_coverage(&self) -> Ratio {
        covered(self.lines.values())
    }

    pub fn function_coverage(&self) -> Ratio {
        covered(self.functions.iter().map(|function| &function.tests))
    }

    pub fn branch_coverage(&self) -> Ratio {
        covered(self.decisions.values().flatten().flatten())
    }
}

/// The share of goals that some test meets, given the number of tests that meet each.
pub(super) fn covered<'a>(tests: impl Iterator<Item = &'a usize>) -> Ratio {
    let tests = Vec::from_iter(tests);
    let met = tests.iter().filter(|count| ***count > 0).count();
    Ratio::of(met, tests.len())
}

/// Each site of one kind, with the number of tests that show each value there.
fn tests_by_value<'a>(coverage: &'a Coverage, kind: &str) -> Vec<(&'a Site, BTreeMap<u64, usize>)> {
    let Some(observations) = coverage.observed.get(kind) else {
        return Vec::new();
    };
    let mut counts = vec![BTreeMap::new(); observations.sites.len()];
    for observation in observations.tests.iter().flatten() {
        let values = &mut counts[observation.site as usize];
        *values.entry(observation.value).or_insert(0) += 1;
    }
    observations.sites.iter().zip(counts).collect()
}

/// Adds the outcomes that no test takes. Their numbers are not recorded, and may have gaps where an
/// arm is not compiled, so they get the lowest that are free.
fn branches(mut tests: BTreeMap<u64, usize>, outcomes: u32) -> Branches {
    for outcome in 0..u64::from(outcomes) {
        if tests.len() < outcomes as usize {
            tests.entry(outcome).or_insert(0);
        }
    }
    tests.into_values().collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_decision_has_as_many_branches_as_outcomes() {
        assert_eq!(branches(BTreeMap::from([(1, 4)]), 3), [0, 4, 0]);
        assert_eq!(branches(BTreeMap::from([(0, 1), (5, 2)]), 3), [1, 0, 2]);
        assert_eq!(branches(BTreeMap::new(), 2), [0, 0]);
    }
}
