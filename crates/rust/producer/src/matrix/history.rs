//! What the last run on a subject found, less all that the edits since may have changed.
//!
//! It is saved while it grows, so a run that is interrupted leaves the pairs that it had finished.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::path::{Path, PathBuf};
use std::sync::mpsc::{RecvTimeoutError, channel};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use indexmap::IndexSet;
use lab_model::{Inputs, Mutant, Outcome};
use lab_mutant_generator::{Judgement, OperatorSet};
use lab_producer::inputs::{self, Reads};
use serde::{Deserialize, Serialize};

use crate::build::Builder;
use crate::build::Compiled;
use crate::build::Test;
use crate::build::TestTarget;
use crate::matrix::baseline::Baseline;
use crate::matrix::line_numbers;
use crate::matrix::outline::Outline;
use crate::project::digest::{Digest, Digester};
use crate::run::company::Company;
use crate::run::isolation::Footprint;
use crate::run::process::Room;
use crate::run::trace::{Certainty, Ran};
use crate::session::{FunctionSet, Trace};
use lab_producer::{Error, Shortcut};

/// The pause between two saves is this many times what one takes, and at least [`LEAST_PAUSE`].
const PAUSE_PER_SAVE: u32 = 30;
const LEAST_PAUSE: Duration = Duration::from_millis(100);

pub(crate) struct History {
    file: PathBuf,
    outline: Outline,
    stored: Mutex<Stored>,
}

/// A cache, and no stored format: any other build of `lab` has another context, and ignores it.
#[derive(Default, Serialize, Deserialize)]
struct Stored {
    context: Digest,
    lines: Digest,
    bodies: Vec<Digest>,
    /// Of the whole text of all sources.
    text: Digest,
    /// What the build scripts made. `None` until there has been a build.
    generated: Option<Digest>,
    /// By the number of the function.
    judgements: BTreeMap<usize, Judgement>,
    /// By the name of the test.
    rows: BTreeMap<String, Row>,
    /// Many runs enter the same functions.
    paths: IndexSet<FunctionSet>,
    plain_edits: BTreeMap<Key, PlainEdit>,
    /// What the tests on the plain edits read.
    plain_inputs: Inputs,
    #[serde(skip)]
    is_unsaved: bool,
}

/// The runs of one test.
#[derive(Default, Serialize, Deserialize)]
struct Row {
    code: Digest,
    room: Room,
    /// Of its run on the unchanged code, unless that entered an edited function.
    trace: Option<Trace>,
    runs: BTreeMap<Key, Run>,
    inputs: Inputs,
    reads_sources: bool,
    /// The name of a doctest holds its line, so it may be another's after lines have moved.
    is_doctest: bool,
    is_flaky: bool,
    /// What has been added to `inputs` since the history was opened. `None` until it is renewed.
    #[serde(skip)]
    seen: Option<Reads>,
}

/// What the build of a plain edit showed.
#[derive(Clone, Default, Serialize, Deserialize)]
pub(crate) struct PlainEdit {
    pub is_unviable: bool,
    /// By the name of the test.
    pub outcomes: BTreeMap<String, Outcome>,
}

/// A mutant's id as a number.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(crate) struct Key(u64);

#[derive(Clone, Copy, Serialize, Deserialize)]
struct Run {
    outcome: Outcome,
    certainty: Certainty,
    steps: u64,
    path: u32,
}

impl History {
    /// Must be called before the copy is instrumented.
    pub fn open(project: &Builder, preset: OperatorSet) -> Result<Self, Error> {
        let outline = Outline::of(project);
        let context = crate::build::context_digest(project)?
            .and(outline.frame)
            .and(preset.to_string())
            .finish();
        let file = project.cargo.scratch.join(format!("history-{preset}"));
        let may_reuse = project.context.takes(Shortcut::Reuse);
        let stored = may_reuse.then(|| load(&file)).flatten();
        let mut stored = stored
            .filter(|old| old.context == context && old.bodies.len() == outline.bodies.len())
            .unwrap_or_default();
        stored.context = context;
        let mut text = Digester::default();
        for file in &project.sources.files {
            text.and(&file.source.text);
        }
        stored.forget_edited(&outline, text.finish());
        stored.forget_changed_inputs();
        Ok(Self {
            stored: Mutex::new(stored),
            file,
            outline,
        })
    }

    pub fn judgements(&self) -> BTreeMap<usize, Judgement> {
        self.stored().judgements.clone()
    }

    /// Takes in a build. False if that relied on judgements which are void, and are now forgotten.
    pub fn confirm(
        &self,
        project: &Builder,
        built: &Compiled,
        judgements: Vec<(usize, Judgement)>,
    ) -> bool {
        let mut stored = self.stored();
        let generated = stored.generated.replace(built.generated);
        if generated.is_some_and(|old| old != built.generated) {
            stored.generated = None;
            stored.judgements.clear();
            stored.rows.clear();
            stored.plain_edits.clear();
            return false;
        }
        stored.judgements.extend(judgements);
        if std::mem::replace(&mut stored.lines, self.outline.lines) != self.outline.lines {
            stored.rows.retain(|_, row| !row.is_doctest);
            if !stored.rows.is_empty() && line_numbers::may_be_seen(project, built) {
                stored.rows.clear();
            }
        }
        true
    }

    /// Keeps those runs of a test that would end as they did, given its new baseline. Returns
    /// whether the test is known to fail by chance.
    pub fn renew(&self, test: &Test, baseline: &Baseline, footprint: &Footprint) -> bool {
        let mut code = Digester::default();
        let company = match &baseline.setup.company {
            Company::None => Vec::new(),
            Company::After(earlier) => earlier.clone(),
            Company::All => Vec::from_iter(BTreeSet::from_iter(self.outline.tests.keys().cloned())),
        };
        for case in test.cases.iter().chain(&company) {
            let own_name = case.rsplit("::").next().unwrap_or(case);
            code.and(case).and(
                self.outline
                    .tests
                    .get(own_name)
                    .unwrap_or(&Digest::default()),
            );
        }
        let (code, room, trace) = (code.finish(), baseline.setup.room, Some(baseline.trace));
        let mut stored = self.stored();
        let row = stored.rows.entry(test.name.clone()).or_default();
        // With another trace and no edit to explain it, it depends on something that we do not know.
        let is_alike =
            (row.code, row.room) == (code, room) && (row.trace.is_none() || row.trace == trace);
        if !is_alike || baseline.is_flaky && !row.is_flaky {
            *row = Row::default();
        } else if row.trace.is_none() {
            // Only the budget is new.
            let is_over = |run: &Run| run.steps > baseline.budget();
            row.runs
                .retain(|_, run| match (run.outcome, run.certainty) {
                    (Outcome::Timeout, Certainty::Certain) => true,
                    (outcome, _) => (outcome == Outcome::Timeout) == is_over(run),
                });
        }
        (row.code, row.room, row.trace) = (code, room, trace);
        row.is_doctest = test.binary.target.kind == TestTarget::DOC;
        row.is_flaky |= baseline.is_flaky;
        row.add_footprint(footprint);
        row.is_flaky
    }

    pub fn result(&self, test: &Test, mutant: Key) -> Option<(Outcome, Certainty)> {
        let stored = self.stored();
        let run = stored.rows.get(&test.name)?.runs.get(&mutant)?;
        Some((run.outcome, run.certainty))
    }

    /// Keeps runs whose outcomes are confirmed.
    pub fn record(&self, test: &Test, runs: &[(Key, Ran)]) {
        let stored = &mut *self.stored();
        let row = stored.rows.entry(test.name.clone()).or_default();
        for (mutant, ran) in runs {
            let run = Run {
                outcome: ran.outcome,
                certainty: ran.certainty,
                steps: ran.trace.steps,
                path: stored.paths.insert_full(ran.trace.entered).0 as u32,
            };
            row.runs.insert(*mutant, run);
        }
        stored.is_unsaved = true;
    }

    /// Makes the runs of a test depend on what one of them has read.
    pub fn add_footprint(&self, test: &Test, footprint: &Footprint) {
        if let Some(row) = self.stored().rows.get_mut(&test.name) {
            row.add_footprint(footprint);
        }
    }

    /// Forgets the kills of a test that has been seen to fail by chance.
    pub fn mark_flaky(&self, test: &Test) {
        if let Some(row) = self.stored().rows.get_mut(&test.name) {
            row.is_flaky = true;
            row.runs.retain(|_, run| !run.outcome.is_kill());
        }
    }

    pub fn plain_edit(&self, mutant: Key) -> PlainEdit {
        self.stored()
            .plain_edits
            .get(&mutant)
            .cloned()
            .unwrap_or_default()
    }

    /// `inputs` are those of the tests that ran on it.
    pub fn record_plain_edit(&self, mutant: Key, edit: PlainEdit, inputs: Inputs) {
        let mut stored = self.stored();
        stored.plain_edits.insert(mutant, edit);
        stored.plain_inputs.merge(inputs);
        stored.is_unsaved = true;
    }

    /// What the tests of this run have read, now or in the runs that were kept.
    pub fn inputs(&self) -> Inputs {
        let stored = self.stored();
        let mut inputs = stored.plain_inputs.clone();
        for row in stored.rows.values().filter(|row| row.seen.is_some()) {
            inputs.merge(row.inputs.clone());
        }
        inputs
    }

    /// Does the work, and saves the history meanwhile and at the end, whatever the result.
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
            work()
        });
        self.save();
        result
    }

    /// It only saves time, so a failure to write it is no error. The last whole one then stays.
    fn save(&self) {
        let mut stored = self.stored();
        stored.is_unsaved = false;
        let bytes = postcard::to_stdvec(&*stored);
        drop(stored);
        if let Ok(bytes) = bytes {
            let draft = self.file.with_added_extension("draft");
            let _ = std::fs::write(&draft, [&seal(&bytes)[..], &bytes].concat())
                .and_then(|()| std::fs::rename(&draft, &self.file));
        }
    }

    fn stored(&self) -> MutexGuard<'_, Stored> {
        self.stored.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Stored {
    fn forget_edited(&mut self, outline: &Outline, text: Digest) {
        let old = std::mem::replace(&mut self.bodies, outline.bodies.clone());
        let mut edited = FunctionSet::default();
        for number in (0..old.len()).filter(|&number| old[number] != outline.bodies[number]) {
            edited.insert(number);
            let judgement = self.judgements.remove(&number);
            if judgement.is_some_and(|judgement| judgement.is_untouched) {
                // It does not tell when it is entered.
                self.rows.clear();
            }
        }
        if std::mem::replace(&mut self.text, text) != text {
            self.rows.retain(|_, row| !row.reads_sources);
            (self.plain_edits, self.plain_inputs) = Default::default();
        }
        let old_paths = std::mem::take(&mut self.paths);
        let is_void = Vec::from_iter(old_paths.iter().map(|path| path.intersects(&edited)));
        let mut new_places = HashMap::new();
        for row in self.rows.values_mut() {
            row.trace.take_if(|trace| trace.entered.intersects(&edited));
            row.runs.retain(|_, run| !is_void[run.path as usize]);
            for run in row.runs.values_mut() {
                let keep = || self.paths.insert_full(old_paths[run.path as usize]).0 as u32;
                run.path = *new_places.entry(run.path).or_insert_with(keep);
            }
        }
    }

    fn forget_changed_inputs(&mut self) {
        // Many tests read the same files, and each is hashed only once.
        let all = BTreeSet::from_iter(
            self.rows
                .values()
                .flat_map(|row| row.inputs.iter().cloned()),
        );
        let mut changed = all;
        changed.retain(|input| inputs::changed(&Inputs::from_iter([input.clone()])).is_some());
        self.rows
            .retain(|_, row| !row.inputs.iter().any(|input| changed.contains(input)));
        if inputs::changed(&self.plain_inputs).is_some() {
            (self.plain_edits, self.plain_inputs) = Default::default();
        }
    }
}

impl Row {
    fn add_footprint(&mut self, footprint: &Footprint) {
        let (seen, mut new) = (self.seen.get_or_insert_default(), footprint.reads.clone());
        new.contents.retain(|path| !seen.contents.contains(path));
        new.entries.retain(|path| !seen.entries.contains(path));
        new.variables.retain(|name| !seen.variables.contains(name));
        new.whole_environment &= !seen.whole_environment;
        self.inputs.merge(inputs::record(&new));
        seen.merge(new);
        self.reads_sources |= !footprint.sources.is_empty();
    }
}

impl Key {
    pub fn of(mutant: &Mutant) -> Self {
        Self(u64::from_str_radix(&mutant.id, 16).expect("an id is 12 hexadecimal digits"))
    }
}

fn load(file: &Path) -> Option<Stored> {
    let bytes = std::fs::read(file).ok()?;
    let (sealed, content) = bytes.split_first_chunk()?;
    (*sealed == seal(content)).then(|| postcard::from_bytes(content).ok())?
}

/// Tells a whole file of this very build of `lab` from any other.
fn seal(content: &[u8]) -> Digest {
    let program = std::env::current_exe()
        .and_then(|path| path.metadata())
        .ok();
    let stamp = program.map(|metadata| (metadata.len(), metadata.modified().ok()));
    Digester::default()
        .and(format!("{stamp:?}"))
        .and(content)
        .finish()
}
