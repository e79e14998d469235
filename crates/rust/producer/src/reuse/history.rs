//! What the last run on a subject found, less all that the edits since may have changed.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::mpsc::{RecvTimeoutError, channel};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use lab_model::{Inputs, OperatorSet, Outcome};
use lab_mutant_generator::Judgement;
use lab_producer::interruption::with_last_step;
use lab_producer::{Error, Shortcut};
use tracing::{debug, info};

use super::line_numbers;
use super::outline::Outline;
use super::stored::{EditOutcomes, MutantKey, StoredHistory, StoredRun, TestHistory, checksum};
use crate::build::{Builder, Compiled, Test, TestTarget, context_digest};
use crate::project::digest::{Digest, Digester};
use crate::run::baseline::Baseline;
use crate::run::result::{Certainty, PairResult};
use crate::run::setup::Neighbours;
use crate::run::test_inputs::TestInputs;

/// The pause between two saves is this many times what one takes, and at least [`LEAST_PAUSE`].
const PAUSE_PER_SAVE: u32 = 30;
const LEAST_PAUSE: Duration = Duration::from_millis(100);

/// The results of earlier runs on a subject that still hold, to which this run adds its own. It is
/// saved while it grows, so an interrupted run leaves the pairs that it had finished.
pub(crate) struct History {
    file: PathBuf,
    outline: Outline,
    stored: Mutex<StoredHistory>,
}

impl History {
    /// Loads the results of earlier runs on the subject, and drops those that no longer hold. It
    /// must be called before the project's copy is instrumented.
    pub fn open(builder: &Builder, operators: OperatorSet) -> Result<Self, Error> {
        let outline = Outline::of(builder);
        let mut settings = context_digest(builder);
        settings.and(outline.frame).and(operators.to_string());
        let context = settings.finish();
        let file = builder.cargo.scratch.join(format!("history-{operators}"));
        let load = || {
            if !builder.context.takes(Shortcut::Reuse) {
                return Err("reuse is turned off");
            }
            let old = StoredHistory::load(&file)?;
            if old.context != context || old.bodies.len() != outline.bodies.len() {
                return Err("a setting, a dependency or code outside function bodies has changed");
            }
            Ok(old)
        };
        let loaded = load().inspect_err(|reason| info!(reason, "no earlier run is reused"));
        let mut stored = loaded.unwrap_or_default();
        stored.context = context;
        let mut text = Digester::default();
        for file in &builder.sources.files {
            text.and(&file.source.text);
        }
        stored.forget_edited(&outline.bodies, text.finish());
        stored.forget_changed_inputs();
        Ok(Self {
            stored: Mutex::new(stored),
            file,
            outline,
        })
    }

    /// Which mutants of each unedited function compiled in the last run, by the function's number.
    pub fn judgements(&self) -> BTreeMap<usize, Judgement> {
        self.stored().judgements.clone()
    }

    /// Records which mutants compiled in a build. Returns false if the build must be repeated, since
    /// build scripts now generate other code, and the history that it relied on is void.
    pub fn record_build(
        &self,
        builder: &Builder,
        compiled: &Compiled,
        judgements: Vec<(usize, Judgement)>,
    ) -> bool {
        let mut stored = self.stored();
        let generated = stored.generated.replace(compiled.generated);
        if generated.is_some_and(|old| old != compiled.generated) {
            info!("no earlier run is reused, as a build script generates other code now");
            stored.generated = None;
            stored.judgements.clear();
            stored.tests.clear();
            stored.plain_edits.clear();
            return false;
        }
        stored.judgements.extend(judgements);
        if std::mem::replace(&mut stored.lines, self.outline.lines) != self.outline.lines {
            for (test, _) in stored.tests.extract_if(.., |_, test| test.is_doctest) {
                debug!(test, "the doctest is not reused, as lines have moved");
            }
            if !stored.tests.is_empty() && line_numbers::may_be_seen(builder, compiled) {
                info!("no test is reused, as lines have moved, and the code may see their numbers");
                stored.tests.clear();
            }
        }
        true
    }

    /// Drops the stored results of a test that may no longer hold, given its new baseline. Returns
    /// whether the test is known to be flaky.
    pub fn revalidate(&self, test: &Test, baseline: &Baseline, inputs: &TestInputs) -> bool {
        let code = self.code_digest(test, &baseline.setup.neighbours);
        let (caps, trace) = (baseline.setup.caps, Some(baseline.trace));
        let mut stored = self.stored();
        let known = stored.tests.entry(test.name.clone()).or_default();
        let change = if (known.code, known.caps) != (code, caps) {
            Some("its code or its caps have changed")
        } else if known.trace.is_some() && known.trace != trace && !baseline.path_may_vary() {
            Some("it takes another path, and no edit explains that")
        } else {
            (baseline.is_flaky && !known.is_flaky).then_some("it has turned out to be flaky")
        };
        if let Some(reason) = change {
            if !known.runs.is_empty() {
                debug!(test = test.name, reason, "the test is not reused");
            }
            *known = TestHistory::default();
        } else if known.trace.is_none() {
            // Only the budget is new.
            let runs = &mut known.runs;
            runs.retain(|_, run| match (run.outcome, run.certainty) {
                (Outcome::Timeout, Certainty::Certain) => true,
                (outcome, _) => (outcome == Outcome::Timeout) == (run.steps > baseline.budget()),
            });
        }
        (known.code, known.caps, known.trace) = (code, caps, trace);
        known.is_doctest = test.binary.target.kind == TestTarget::DOC;
        known.is_flaky |= baseline.is_flaky;
        known.add_inputs(inputs);
        known.is_flaky
    }

    /// The stored result of a test on a mutant, if there is one.
    pub fn result(&self, test: &Test, mutant: MutantKey) -> Option<(Outcome, Certainty)> {
        let stored = self.stored();
        let run = stored.tests.get(&test.name)?.runs.get(&mutant)?;
        Some((run.outcome, run.certainty))
    }

    /// Stores the confirmed results of a test on some mutants.
    pub fn record(&self, test: &Test, results: &[(MutantKey, PairResult)]) {
        let stored = &mut *self.stored();
        let known = stored.tests.entry(test.name.clone()).or_default();
        for (mutant, result) in results {
            let run = StoredRun {
                outcome: result.outcome,
                certainty: result.certainty,
                steps: result.trace.steps,
                entered: stored.function_sets.insert_full(result.trace.entered).0 as u32,
            };
            known.runs.insert(*mutant, run);
        }
        stored.is_unsaved = true;
    }

    /// Makes the stored results of a test depend on what one of its runs has read.
    pub fn add_inputs(&self, test: &Test, inputs: &TestInputs) {
        if let Some(known) = self.stored().tests.get_mut(&test.name) {
            known.add_inputs(inputs);
        }
    }

    /// Forgets the kills of a test that has been seen to fail by chance, or only in a crowd.
    pub fn forget_kills(&self, test: &Test, is_flaky: bool) {
        if let Some(known) = self.stored().tests.get_mut(&test.name) {
            known.is_flaky |= is_flaky;
            known.runs.retain(|_, run| !run.outcome.is_kill());
        }
    }

    /// The stored test outcomes on a mutant's own build. They are empty if it had none.
    pub fn plain_edit(&self, mutant: MutantKey) -> EditOutcomes {
        let stored = self.stored();
        stored.plain_edits.get(&mutant).cloned().unwrap_or_default()
    }

    /// Stores the test outcomes on a mutant's own build, and the `inputs` that its tests read.
    pub fn record_plain_edit(&self, mutant: MutantKey, outcomes: EditOutcomes, inputs: Inputs) {
        let mut stored = self.stored();
        stored.plain_edits.insert(mutant, outcomes);
        stored.plain_inputs.merge(inputs);
        stored.is_unsaved = true;
    }

    /// The files and environment variables that this command's tests read, now or in
    /// the reused runs.
    pub fn inputs(&self) -> Inputs {
        let stored = self.stored();
        let mut inputs = stored.plain_inputs.clone();
        for test in stored.tests.values().filter(|test| test.seen.is_some()) {
            inputs.merge(test.inputs.clone());
        }
        inputs
    }

    /// Calls `work`, and saves the history meanwhile and at the end, whatever the result.
    pub fn saving<T>(&self, work: impl FnOnce() -> T) -> T {
        let (stop, stopped) = channel::<()>();
        let result = std::thread::scope(|scope| {
            scope.spawn(move || {
                let mut pause = LEAST_PAUSE;
                while stopped.recv_timeout(pause) == Err(RecvTimeoutError::Timeout) {
                    if self.stored().is_unsaved {
                        let started = Instant::now();
                        self.save();
                        pause = LEAST_PAUSE.max(started.elapsed() * PAUSE_PER_SAVE);
                    }
                }
            });
            let _stop_when_done = stop;
            with_last_step(|| self.save(), work)
        });
        self.save();
        result
    }

    /// Writes the history file. A failure is only logged, and the last whole file then stays.
    fn save(&self) {
        static ONE_DRAFT: Mutex<()> = Mutex::new(());
        let _writing = ONE_DRAFT.lock();
        let mut stored = self.stored();
        stored.is_unsaved = false;
        let Ok(bytes) = postcard::to_stdvec(&*stored) else {
            return;
        };
        drop(stored);
        let draft = self.file.with_added_extension("draft");
        let written = std::fs::write(&draft, [&checksum(&bytes)[..], &bytes].concat());
        if let Err(error) = written.and_then(|()| std::fs::rename(&draft, &self.file)) {
            debug!(%error, "the history could not be saved");
        }
    }

    /// The digest of the source of a test, and of the tests that run in its process.
    fn code_digest(&self, test: &Test, neighbours: &Neighbours) -> Digest {
        let (sources, mut code) = (&self.outline.tests, Digester::default());
        let others = match neighbours {
            Neighbours::None => Vec::new(),
            Neighbours::Earlier(earlier) => earlier.iter().collect(),
            Neighbours::All => sources.keys().collect(),
        };
        for case in test.cases.iter().chain(others) {
            let own_name = case.rsplit("::").next().unwrap_or(case);
            code.and(case)
                .and(sources.get(own_name).copied().unwrap_or_default());
        }
        code.finish()
    }

    fn stored(&self) -> MutexGuard<'_, StoredHistory> {
        self.stored.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
