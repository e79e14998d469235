//! What earlier runs on a subject found, less all that the edits since may have changed.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::sync::mpsc::{RecvTimeoutError, channel};
use std::sync::{Mutex, MutexGuard, OnceLock, PoisonError};
use std::time::{Duration, Instant};

use lab_model::{Inputs, OperatorSet, Outcome, Progress};
use lab_mutant_generator::Judgement;
use lab_producer::interruption::with_last_step;
use lab_producer::{Shortcut, files, inputs};
use tracing::{debug, info};

use super::code::Code;
use super::context::Context;
use super::coupling::{Footprint, Statics};
use super::dependencies::Packages;
use super::influence::{Watch, Watches};
use super::line_numbers;
use super::outline::Outline;
use super::settings::Settings;
use super::stored::{MutantKey, StoredHistory, StoredRun, TestHistory};
use super::test_code::Suite;
use crate::build::{Builder, Compiled, Test, TestTarget};
use crate::project::digest::Digester;
use crate::project::sources::SourceFile;
use crate::run::binaries::WHOLE_BINARY;
use crate::run::result::{Certainty, PairResult};
use crate::run::test_inputs::TestInputs;
use crate::session::FunctionSet;

/// The pause between two saves is this many times what one takes, and at least [`LEAST_PAUSE`].
const PAUSE_PER_SAVE: u32 = 30;
const LEAST_PAUSE: Duration = Duration::from_millis(100);
/// How many causes a note names.
const MOST_CAUSES: usize = 3;

/// The results of earlier runs on a subject that still hold, to which this run adds its own. It is
/// saved while it grows, so an interrupted run leaves the pairs that it had finished.
pub(crate) struct History {
    pub(super) settings: Settings,
    pub(super) code: Code,
    pub(super) suite: Suite,
    pub(super) watches: Watches,
    pub(super) statics: Statics,
    /// The digest of the lines and columns at which the code outside tests lies.
    pub(super) product_places: u64,
    /// Whether the code outside tests can learn a line number.
    pub(super) product_sees_lines: bool,
    /// The digest of all that decides which mutants there are, and whether they compile.
    pub(super) kind_of_build: u64,
    /// The packages of this command's build, once there is one.
    pub(super) packages: OnceLock<Packages>,
    /// The sources whose text is compiled in as data, once that has been asked.
    pub(super) embedded: OnceLock<HashSet<PathBuf>>,
    /// The digest of all sources, once that has been asked.
    pub(super) all_code: OnceLock<u64>,
    state: Mutex<State>,
}

pub(super) struct State {
    pub stored: StoredHistory,
    /// What this command's runs on the unchanged code showed, by the name of the test.
    pub unchanged: HashMap<String, UnchangedRun>,
    /// The tests of each binary that can affect each other, once that has been asked.
    pub coupled: BTreeMap<TestTarget, BTreeSet<String>>,
    file: PathBuf,
    /// The key of each test, by its name in this command.
    keys: HashMap<String, String>,
    /// The environment variables that differ from the last run, until a build has been checked.
    changed_variables: BTreeSet<String>,
    /// How many of the causes of lost results have been told.
    causes_told: usize,
}

/// What a test did on the unchanged code in this command.
pub(super) struct UnchangedRun {
    pub target: TestTarget,
    pub binary: PathBuf,
    pub entered: FunctionSet,
    /// The words of the test's code. `None` if they are unknown, or if it reads a source as text.
    pub words: Option<BTreeSet<String>>,
    pub footprint: Footprint,
}

impl History {
    /// Loads the results of earlier runs on the subject, and drops those that no longer hold. It
    /// must be called before the project's copy is instrumented.
    pub fn open(builder: &Builder, operators: OperatorSet) -> Self {
        let (code, settings) = (Code::read(builder), Settings::of(builder));
        let (outline, suite) = (
            Outline::of(&code),
            Suite::of(&code, builder.cargo.builds_doctests),
        );
        let context = Context::of(builder, &code, outline.frame);
        let mut file = builder.cargo.scratch.join(settings.own_file());
        if !file.exists() {
            file.set_file_name(settings.shared_file());
        }
        let mut stored = StoredHistory::default();
        let mut changed_variables = BTreeSet::new();
        match load(builder, &file, &settings, &context) {
            Ok(old) => {
                stored = old;
                changed_variables = context.variables_changed_since(&stored.context);
                stored.forget_readers(&context.files_changed_since(&stored.context));
                stored.forget_changed_inputs(&changed_variables);
            }
            Err(Some(cause)) => tell_total_loss(builder.progress, &cause),
            Err(None) => info!("no earlier run is reused, as there is none or reuse is off"),
        }
        stored.forget_edited(&code, outline.bodies);
        (stored.settings, stored.context) = (settings.values.clone(), context);
        let kind_of_build = format!(
            "{:?}",
            (
                operators,
                settings.scope,
                &settings.mutant_filters,
                suite.shared_digest(&code)
            )
        );
        let product_sees_lines = code
            .product_items()
            .any(|(file, item)| line_numbers::has_sign(&file.text[item.span.clone()]));
        Self {
            state: Mutex::new(State {
                unchanged: HashMap::new(),
                coupled: BTreeMap::new(),
                keys: HashMap::new(),
                causes_told: 0,
                stored,
                file,
                changed_variables,
            }),
            watches: Watches::of(builder, &code),
            kind_of_build: Digester::default().and(kind_of_build).short(),
            product_places: outline.places,
            statics: Statics::default(),
            packages: OnceLock::new(),
            embedded: OnceLock::new(),
            all_code: OnceLock::new(),
            product_sees_lines,
            settings,
            code,
            suite,
        }
    }

    /// The number of a file's first function. It is the same whichever packages are selected.
    pub fn first_number(&self, file: &SourceFile) -> usize {
        self.code
            .file_of(file)
            .map_or(0, |known| known.first_number)
    }

    /// The calls that a file needs, to tell which constants a run uses.
    pub fn watches(&self, file: &SourceFile) -> &[Watch] {
        let watches = self
            .code
            .file_of(file)
            .and_then(|file| self.watches.by_file.get(&file.path));
        watches.map_or(&[], Vec::as_slice)
    }

    /// Which mutants of each unedited function compiled in the last run, by the function's number.
    pub fn judgements(&self) -> BTreeMap<usize, Judgement> {
        let judgements = &self.state().stored.judgements;
        judgements
            .get(&self.kind_of_build)
            .cloned()
            .unwrap_or_default()
    }

    /// Records which mutants compiled in a build. Returns false if the build must be repeated, since
    /// it shows that the history which it relied on is void.
    pub fn record_build(
        &self,
        builder: &Builder,
        compiled: &Compiled,
        judgements: Vec<(usize, Judgement)>,
    ) -> bool {
        let packages = self
            .packages
            .get_or_init(|| Packages::of(builder, compiled));
        self.suite.connect(&self.code, packages, compiled);
        let State {
            stored,
            file,
            changed_variables,
            ..
        } = &mut *self.state();
        let other_features = packages.differing(&stored.builds.features).map(|package| {
            if !stored.builds.scopes.contains(&self.settings.scope) {
                // The results for the other choice of packages stay in their file.
                file.set_file_name(self.settings.own_file());
            }
            format!("{package} is built with other features or in another version")
        });
        let other_output = || {
            let mut outputs = compiled.generated.iter();
            let old = &stored.builds.generated;
            let (package, _) =
                outputs.find(|(name, now)| old.get(*name).is_some_and(|old| old != *now))?;
            Some(format!(
                "the build script of {package} generates other code"
            ))
        };
        // A proc macro may read a variable without telling the compiler.
        let is_mentioned = |name: &String| {
            let quoted = format!("\"{name}\"");
            self.code
                .files
                .iter()
                .any(|file| file.text.contains(&quoted))
                || packages.mention(&quoted)
        };
        let mut variables = std::mem::take(changed_variables).into_iter();
        let cause = other_features
            .or_else(|| inputs::changed(&stored.builds.inputs))
            .or_else(|| {
                Some(format!(
                    "the variable {} has changed",
                    variables.find(is_mentioned)?
                ))
            })
            .or_else(other_output);
        if let Some(cause) = cause {
            tell_total_loss(builder.progress, &cause);
            let has_relied = stored.judgements.contains_key(&self.kind_of_build);
            stored.clear();
            if has_relied {
                return false;
            }
        }
        let builds = &mut stored.builds;
        builds.scopes.insert(self.settings.scope);
        builds.features.extend(packages.features.clone());
        builds.generated.extend(compiled.generated.clone());
        builds.inputs.merge(inputs::record(&compiled.reads));
        stored
            .judgements
            .entry(self.kind_of_build)
            .or_default()
            .extend(judgements);
        true
    }

    /// Tells why results of the last run have been dropped, as far as that has not been told.
    pub fn tell_losses(&self, progress: &dyn Progress) {
        let state = &mut *self.state();
        let told = std::mem::replace(&mut state.causes_told, state.stored.causes.len());
        let mut causes = Vec::from_iter(state.stored.causes.iter().skip(told).cloned());
        if causes.len() > MOST_CAUSES {
            let rest = causes.split_off(MOST_CAUSES).len();
            causes.push(format!("and {rest} more"));
        }
        if !causes.is_empty() {
            progress.remark(&format!(
                "some earlier results are not kept, as {}",
                causes.join("; ")
            ));
        }
    }

    /// The stored result of a test on a mutant, if there is one.
    pub fn result(&self, test: &Test, mutant: MutantKey) -> Option<(Outcome, Certainty)> {
        let mut state = self.state();
        let run = self.known(&mut state, test).runs.get(&mutant)?;
        Some((run.outcome, run.certainty))
    }

    /// Stores the confirmed results of a test on some mutants.
    pub fn record(&self, test: &Test, results: &[(MutantKey, PairResult)]) {
        let mut state = self.state();
        for (mutant, result) in results {
            let (entered, _) = state.stored.function_sets.insert_full(result.trace.entered);
            let run = StoredRun {
                outcome: result.outcome,
                certainty: result.certainty,
                steps: result.trace.steps,
                entered: entered as u32,
            };
            self.known(&mut state, test).runs.insert(*mutant, run);
        }
        state.stored.is_unsaved = true;
    }

    /// Makes the stored results of a test depend on what one of its runs has read.
    pub fn add_inputs(&self, test: &Test, inputs: &TestInputs) {
        self.known(&mut self.state(), test).add_inputs(inputs);
    }

    /// Forgets the kills of a test that has been seen to fail by chance, or only in a crowd.
    pub fn forget_kills(&self, test: &Test, is_flaky: bool) {
        let mut state = self.state();
        let known = self.known(&mut state, test);
        known.is_flaky |= is_flaky;
        known.runs.retain(|_, run| !run.outcome.is_kill());
    }

    /// The files and environment variables that this command's tests read, now or in
    /// the reused runs.
    pub fn inputs(&self) -> Inputs {
        let (state, mut inputs) = (self.state(), Inputs::default());
        for test in state
            .stored
            .tests
            .values()
            .filter(|test| test.seen.is_some())
        {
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
                    if self.state().stored.is_unsaved {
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
        let mut state = self.state();
        state.stored.is_unsaved = false;
        // Without a build, the results have not been checked against all that has changed.
        let Some(bytes) = self.packages.get().and_then(|_| state.stored.to_bytes()) else {
            return;
        };
        let (file, draft) = (
            state.file.clone(),
            state.file.with_file_name("draft-of-history"),
        );
        drop(state);
        if let Err(error) =
            std::fs::write(&draft, bytes).and_then(|()| std::fs::rename(&draft, file))
        {
            debug!(%error, "the history could not be saved");
        }
    }

    /// The stored results of a test. They are empty if it is new.
    pub(super) fn known<'a>(&self, state: &'a mut State, test: &Test) -> &'a mut TestHistory {
        let key = if test.name.ends_with(WHOLE_BINARY) {
            // Some tests of a binary may be joined, and all of them too, under one name.
            let (target, filters) = (&test.binary.target, &self.settings.test_filters);
            format!("{target:?} {filters} {}", test.cases.len())
        } else {
            let key = state.keys.entry(test.name.clone());
            key.or_insert_with(|| self.suite.key(&self.code, test))
                .clone()
        };
        state.stored.tests.entry(key).or_default()
    }

    pub(super) fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// Reads the history in a file, if its context is the present one. The error says why none of an
/// earlier run's results can be used, if there was such a run.
fn load(
    builder: &Builder,
    file: &Path,
    settings: &Settings,
    context: &Context,
) -> Result<StoredHistory, Option<String>> {
    if !builder.context.takes(Shortcut::Reuse) {
        return Err(None);
    }
    if let Some(old) = StoredHistory::load(file) {
        return context
            .change_since(&old.context)
            .map_or(Ok(old), |cause| Err(Some(cause)));
    }
    if file.exists() {
        return Err(Some(
            "their file is damaged, or from another build of lab".into(),
        ));
    }
    let scratch = &builder.cargo.scratch;
    let names = files::names(scratch).into_iter();
    let others = names
        .filter(|name| name.to_string_lossy().starts_with("history-"))
        .map(|name| scratch.join(name));
    let latest = others.max_by_key(|other| other.metadata().and_then(|file| file.modified()).ok());
    let other = latest
        .and_then(|other| StoredHistory::load(&other))
        .ok_or(None)?;
    Err(settings
        .differing(&other.settings)
        .map(|flag| format!("the setting `{flag}` was another")))
}

fn tell_total_loss(progress: &dyn Progress, cause: &str) {
    info!(cause, "no earlier run is reused");
    progress.remark(&format!("no earlier result is kept, as {cause}"));
}
