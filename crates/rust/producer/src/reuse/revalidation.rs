//! Decides, for each test that a command runs, whether its stored results still hold.

use std::collections::BTreeSet;

use lab_model::Outcome;

use super::coupling::Footprint;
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
        self.revalidate_code(&mut state, test, &code);
        self.revalidate_run(&mut state, test, baseline);
        let run = UnchangedRun {
            target: target.clone(),
            binary: test.binary.path.clone(),
            entered: baseline.trace.entered,
            words: code.words.filter(|_| inputs.sources.is_empty()),
            footprint: Footprint {
                temporary: inputs.temporary.clone(),
                is_incomplete: inputs.reads.unknown.is_some() || !baseline.has_fixed_names,
            },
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

    /// Whether a test can affect another of its binary or be affected, or may end otherwise without
    /// arguments. All tests must have been revalidated.
    pub fn is_coupled(&self, test: &Test) -> bool {
        let mut state = self.state();
        let coupled = self.coupled_tests(&mut state, &test.binary.target);
        coupled.contains(&test.name)
    }

    pub(super) fn coupled_tests<'a>(
        &self,
        state: &'a mut State,
        target: &TestTarget,
    ) -> &'a BTreeSet<String> {
        let State {
            coupled, unchanged, ..
        } = state;
        coupled.entry(target.clone()).or_insert_with(|| {
            let mut runs = Vec::from_iter(&*unchanged);
            runs.retain(|(name, run)| run.target == *target && !name.ends_with(WHOLE_BINARY));
            let (Some((_, first)), Some(packages)) = (runs.first(), self.packages.get()) else {
                return runs.iter().map(|(name, _)| name.to_string()).collect();
            };
            let tests = Vec::from_iter(runs.iter().map(|(name, run)| (*name, &run.footprint)));
            let files = self.code.linked_into(target);
            let names = self
                .statics
                .coupled_tests(&tests, &first.binary, &files, packages);
            let (coupled, all) = (names.len(), tests.len());
            tracing::debug!(?target, coupled, all, "tests that can affect each other");
            names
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
