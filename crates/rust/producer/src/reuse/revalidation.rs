//! Decides, for each test that a command runs, whether its stored results still hold.

use lab_model::Outcome;

use super::coupling;
use super::history::{History, State, UnchangedRun};
use super::stored::TestHistory;
use super::test_code::TestCode;
use crate::build::{Test, TestTarget};
use crate::run::baseline::Baseline;
use crate::run::binaries::WHOLE_BINARY;
use crate::run::result::Certainty;
use crate::run::test_inputs::TestInputs;

impl History {
    /// Drops the stored results of a test that may no longer hold, given its new baseline. Returns
    /// whether the test is known to be flaky.
    pub fn revalidate(&self, test: &Test, baseline: &Baseline, inputs: &TestInputs) -> bool {
        let code = self
            .suite
            .code_of(&self.code, test, &baseline.setup.neighbours);
        let (target, mut state) = (&test.binary.target, self.state());
        if test.name.ends_with(WHOLE_BINARY) && !self.is_coupled(&mut state, target) {
            // No test that comes or changes can turn a pass of the others into a kill.
            let known = self.known(&mut state, test);
            if self.change_of_code(known, &code).is_some() {
                known.runs.retain(|_, run| run.outcome == Outcome::Passed);
                (known.trace, known.has_carried_passes) = (None, true);
            }
            (known.code, known.product_places) = (code.fingerprint.clone(), self.product_places);
        } else if self.known(&mut state, test).has_carried_passes {
            let cause = "the tests of a binary have come to share state".into();
            self.forget(&mut state, test, cause);
        }
        self.revalidate_code(&mut state, test, &code);
        self.revalidate_run(&mut state, test, baseline);
        let run = UnchangedRun {
            target: target.clone(),
            binary: test.binary.path.clone(),
            entered: baseline.trace.entered,
            words: code.words.filter(|_| inputs.sources.is_empty()),
            shares_files: coupling::shares_files(baseline, inputs),
        };
        state.unchanged.insert(test.name.clone(), run);
        let known = self.known(&mut state, test);
        known.add_inputs(inputs);
        known.is_flaky
    }

    /// Drops the stored results of a test whose code has changed.
    pub(super) fn revalidate_code(&self, state: &mut State, test: &Test, code: &TestCode) {
        if let Some(cause) = self.change_of_code(self.known(state, test), code) {
            self.forget(state, test, cause);
        }
        let known = self.known(state, test);
        (known.code, known.product_places) = (code.fingerprint.clone(), self.product_places);
    }

    /// Whether the tests of a binary can affect each other, or end otherwise without arguments.
    pub(super) fn is_coupled(&self, state: &mut State, target: &TestTarget) -> bool {
        let State {
            is_coupled,
            unchanged,
            ..
        } = state;
        *is_coupled.entry(target.clone()).or_insert_with(|| {
            let runs = Vec::from_iter(unchanged.values().filter(|run| run.target == *target));
            let mut texts = self.code.files.iter().map(|file| &file.text);
            let (Some(first), Some(packages)) = (runs.first(), self.packages.get()) else {
                return true;
            };
            let is_coupled = runs.iter().any(|run| run.shares_files)
                || texts.any(|text| text.contains("args()") || text.contains("args_os()"))
                || self.statics.are_shared(&first.binary, &self.code, packages);
            tracing::debug!(
                ?target,
                is_coupled,
                "whether the tests of a binary can affect each other"
            );
            is_coupled
        })
    }

    fn revalidate_run(&self, state: &mut State, test: &Test, baseline: &Baseline) {
        let untraced = self
            .packages
            .get()
            .map(|packages| packages.untraced.clone());
        let (untraced, name) = (untraced.unwrap_or_default(), &test.name);
        let known = self.known(state, test);
        // Any run of a test with random inputs is as good as a new one.
        let varies = known.varies || baseline.path_may_vary();
        let comparable = known
            .trace
            .filter(|_| !varies && known.untraced == untraced);
        let cause = if known.caps != baseline.setup.caps {
            Some(format!("the test {name} needs other limits"))
        } else if comparable.is_some_and(|trace| trace != baseline.trace) {
            Some(format!(
                "the test {name} takes another path, which no edit explains"
            ))
        } else {
            (baseline.is_flaky && !known.is_flaky).then(|| format!("the test {name} is flaky"))
        };
        if let Some(cause) = cause {
            self.forget(state, test, cause);
        } else if comparable.is_none() && !varies {
            // Only the budget is new.
            known
                .runs
                .retain(|_, run| match (run.outcome, run.certainty) {
                    (Outcome::Timeout, Certainty::Certain) => true,
                    (outcome, _) => {
                        (outcome == Outcome::Timeout) == (run.steps > baseline.budget())
                    }
                });
        }
        let known = self.known(state, test);
        (known.caps, known.trace, known.varies) =
            (baseline.setup.caps, Some(baseline.trace), varies);
        known.is_flaky |= baseline.is_flaky;
        known.ever_untraced.extend(untraced.iter().cloned());
        known.untraced = untraced;
    }

    /// Says what has changed in the code of a test, or in the lines that it can see.
    fn change_of_code(&self, known: &TestHistory, now: &TestCode) -> Option<String> {
        let (old, new) = (&known.code, &now.fingerprint);
        if old.items != new.items || !old.imports.is_subset(&new.imports) {
            let mut added = new.items.difference(&old.items);
            let label = added.find_map(|digest| self.suite.label(&self.code, *digest));
            return Some(match (label, &now.whole_crate) {
                (Some(label), _) => format!("{label} is new or has changed"),
                (None, Some(root)) => format!(
                    "the test code of the crate {} has changed, and some runs depend on all of it",
                    root.display()
                ),
                (None, None) => "a doctest has changed, or code that a test used is gone".into(),
            });
        }
        let has_product_moved = known.product_places != self.product_places;
        if !has_product_moved && old.places == new.places {
            return None;
        }
        // The message of a panic in a program that the test starts holds a line.
        let reads_errors = now
            .words
            .as_ref()
            .is_some_and(|words| words.contains("stderr"));
        let seer = if now.sees_lines || has_product_moved && reads_errors {
            "a test"
        } else if self.product_sees_lines {
            "the code"
        } else {
            self.packages.get()?.taking_lines()?
        };
        Some(format!(
            "lines have moved, and {seer} can see their numbers"
        ))
    }

    fn forget(&self, state: &mut State, test: &Test, cause: String) {
        let known = self.known(state, test);
        let lost = std::mem::take(known);
        (known.code, known.product_places) = (lost.code.clone(), lost.product_places);
        state.stored.note_loss(&test.name, &lost, cause);
    }
}
