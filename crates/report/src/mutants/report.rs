//! A kill matrix with its source, from which every format is rendered.

use std::collections::{BTreeMap, HashSet};

use lab_model::{KillMatrix, Mutant, MutantId, Outcome, Status, Survival, TestId};

use crate::baseline::Comparison;
use crate::{counted, one_line, percent};

/// A subject's kill matrix with its source, which can be rendered as text, tables or other formats.
pub struct MutantReport<'a> {
    /// The name of the subject.
    pub subject: &'a str,
    /// The kill matrix. It may lack the tests that would have run after a mutant's first kill.
    pub matrix: &'a KillMatrix,
    /// The text of each mutated file, by its path.
    pub(super) sources: &'a BTreeMap<String, String>,
    /// The explanation for each mutant that no test detects.
    pub survivals: BTreeMap<MutantId, Survival>,
    /// How the run differs from the project's baseline, if it has one.
    pub baseline: Option<&'a Comparison>,
    /// If the run was interrupted, the ids of the mutants that it left without a result.
    untested: Option<&'a HashSet<String>>,
}

impl<'a> MutantReport<'a> {
    /// Prepares a report. A mutant whose file is not among the sources is shown without its code.
    pub fn new(
        subject: &'a str,
        matrix: &'a KillMatrix,
        sources: &'a BTreeMap<String, String>,
    ) -> Self {
        let survivals = matrix.survivals();
        Self {
            subject,
            matrix,
            sources,
            survivals,
            baseline: None,
            untested: None,
        }
    }

    /// Has the report pass over the undetected mutants that a baseline accepts.
    #[must_use]
    pub fn against(self, baseline: Option<&'a Comparison>) -> Self {
        Self { baseline, ..self }
    }

    /// Marks the report as partial, so that it has no score. The mutants with these ids have no
    /// result, and must be unmeasured in the matrix.
    #[must_use]
    pub fn interrupted(self, untested: &'a HashSet<String>) -> Self {
        let untested = Some(untested);
        Self { untested, ..self }
    }

    /// Whether the run was interrupted.
    pub fn is_partial(&self) -> bool {
        self.untested.is_some()
    }

    /// Whether the run was interrupted before this mutant had a result.
    pub fn is_untested(&self, id: MutantId) -> bool {
        let name = &self.mutant(id).id;
        self.untested.is_some_and(|ids| ids.contains(name))
    }

    /// The name of a mutant's status, which in a partial report may be `untested`.
    pub fn status_name(&self, id: MutantId) -> &'static str {
        if self.is_untested(id) {
            "untested"
        } else {
            self.matrix.status(id).name()
        }
    }

    /// The mutants that no test detects and no baseline accepts: first those that survived, and
    /// then the uncovered ones.
    pub fn missed(&self) -> impl DoubleEndedIterator<Item = MutantId> + use<'_> {
        let known = self.baseline.iter().flat_map(|baseline| &baseline.known);
        let known: HashSet<&String> = known.map(|entry| &entry.id).collect();
        [Status::Survived, Status::Uncovered]
            .into_iter()
            .flat_map(|status| self.with_status(status))
            .filter(move |&id| !known.contains(&self.mutant(id).id))
    }

    /// The mutants that have this status, in source order.
    fn with_status(&self, status: Status) -> impl DoubleEndedIterator<Item = MutantId> + use<'_> {
        let ids = (0..self.matrix.mutants.len() as u32).map(MutantId);
        ids.filter(move |&id| self.matrix.status(id) == status)
    }

    /// One line for each entry of the baseline that is no longer needed, but at most `most` for
    /// those now killed, and as many for those that are gone.
    pub fn outdated_entries(&self, most: usize) -> String {
        let mut text = String::new();
        for baseline in self.baseline.iter() {
            for (label, entries) in [("now killed", &baseline.killed), ("gone", &baseline.gone)] {
                let lines = entries.iter().map(|entry| {
                    one_line(&format!(
                        "{} {}: {}",
                        entry.id, entry.file, entry.description
                    ))
                });
                for line in lab_model::text::abridged(lines, most) {
                    text += &format!("{label:<10} {line}\n");
                }
            }
        }
        text
    }

    /// Lines of text: the number of mutants with each status, the mutation score, and how the run
    /// differs from the baseline.
    pub fn totals(&self) -> Vec<String> {
        if self.is_partial() {
            return self.partial_totals();
        }
        let matrix = self.matrix;
        let score = matrix.score();
        let mut tests = counted(matrix.tests.len(), "test");
        if let count @ 1.. = matrix.count(Status::Unmeasured) {
            let unmeasured = counted(count, "unmeasured mutant");
            tests += &format!("; {unmeasured} outside the score");
        }
        let (all, percent) = (counted(matrix.mutants.len(), "mutant"), percent(score));
        let (killed, viable) = (score.numerator, score.denominator);
        let mut lines = vec![
            format!("{all}: {}", self.counts()),
            format!("Mutation score {percent}  ({killed} of {viable} viable mutants, by {tests})"),
        ];
        lines.extend(self.baseline.map(Comparison::summary));
        lines
    }

    fn partial_totals(&self) -> Vec<String> {
        if self.matrix.mutants.is_empty() {
            return vec![
                "Partial result: the run was interrupted before any mutant was tested".into(),
            ];
        }
        let untested = self.matrix.mutant_ids().filter(|&id| self.is_untested(id));
        let untested = format!("{} untested", untested.count());
        let (all, counts) = (counted(self.matrix.mutants.len(), "mutant"), self.counts());
        vec![
            format!("{all}: {counts}, {untested}"),
            format!(
                "Partial result: the run was interrupted with {untested}, so there is no score"
            ),
        ]
    }

    pub(super) fn mutant(&self, id: MutantId) -> &'a Mutant {
        &self.matrix.mutants[id.0 as usize]
    }

    /// The tests whose run on this mutant ended with this outcome.
    pub(super) fn tests_with(&self, id: MutantId, outcome: Outcome) -> Vec<TestId> {
        let cells = self.matrix.cells_of(id).iter();
        let matching = cells.filter(|cell| cell.outcome == outcome);
        matching.map(|cell| cell.test).collect()
    }

    /// The names of the first `most` of these tests, followed by "and N more" if there are others.
    pub(super) fn some_names(&self, tests: &[TestId], most: usize) -> Vec<String> {
        let name = |test: &TestId| one_line(&self.matrix.tests[test.0 as usize]);
        lab_model::text::abridged(tests.iter().map(name), most)
    }
}
