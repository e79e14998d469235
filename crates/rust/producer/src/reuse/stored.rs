//! The contents of the history file, and how they are pruned after the subject has changed.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::path::{Path, PathBuf};

use indexmap::IndexSet;
use lab_model::{InputKind, Inputs, Mutant, Outcome};
use lab_mutant_generator::Judgement;
use lab_producer::inputs::{self, Reads};
use serde::{Deserialize, Serialize};
use tracing::debug;

use super::code::Code;
use super::context::{Context, FileChange};
use super::dependencies::Features;
use super::settings;
use super::test_code::Fingerprint;
use crate::project::digest::{Digest, Digester};
use crate::run::result::Certainty;
use crate::run::setup::WidenedCaps;
use crate::run::test_inputs::{TestInputs, Touched};
use crate::session::{FunctionSet, Trace};

/// The results that are kept on disk for incremental runs. It is a cache with no stable format,
/// which any other build of lab ignores.
#[derive(Default, Serialize, Deserialize)]
pub(super) struct StoredHistory {
    pub settings: settings::Values,
    pub context: Context,
    /// The digest of each function's body, by the number of the function.
    pub bodies: Vec<Digest>,
    pub builds: Builds,
    /// Which of each function's mutants compiled, by the kind of build and the function's number.
    pub judgements: BTreeMap<u64, BTreeMap<usize, Judgement>>,
    /// The results of each test, by its key.
    pub tests: BTreeMap<String, TestHistory>,
    /// The distinct sets of functions that runs entered. Many runs share one.
    pub function_sets: IndexSet<FunctionSet>,
    /// What the build of each plain edit showed, by the mutant and the scope of the build.
    pub plain_edits: BTreeMap<(MutantKey, u64), StoredEdit>,
    /// Why this command has dropped results.
    #[serde(skip)]
    pub causes: IndexSet<String>,
    #[serde(skip)]
    pub is_unsaved: bool,
}

/// What the builds behind the results were made of.
#[derive(Default, Serialize, Deserialize)]
pub(super) struct Builds {
    /// The digests of the choices of packages and targets that were built.
    pub scopes: BTreeSet<u64>,
    pub features: Features,
    /// The digest of what each local package's build script generated, by the package's name.
    pub generated: BTreeMap<String, Digest>,
    pub inputs: Inputs,
}

/// The stored results of one test on the mutants, with what those results depend on.
#[derive(Default, Serialize, Deserialize)]
pub(super) struct TestHistory {
    pub code: Fingerprint,
    /// The digest of the lines and columns at which the code outside tests lay.
    pub product_places: u64,
    pub caps: WidenedCaps,
    /// The test's step count and entered functions on the unchanged code. `None` if one
    /// was since edited.
    pub trace: Option<Trace>,
    /// The workspace's packages that had no instrumentation when the trace was taken.
    pub untraced: BTreeSet<String>,
    /// The packages whose functions some of the runs may have entered without telling.
    pub ever_untraced: BTreeSet<String>,
    pub runs: BTreeMap<MutantKey, StoredRun>,
    /// The outcomes on mutants that had a build of their own.
    pub plain_runs: BTreeMap<MutantKey, Outcome>,
    pub inputs: Inputs,
    touched: Touched,
    pub is_flaky: bool,
    /// Whether the test takes other paths from run to run, as one with random inputs does.
    pub varies: bool,
    /// The files and environment variables that the test read in this command. `None`
    /// if it has not run.
    #[serde(skip)]
    pub seen: Option<Reads>,
}

/// The stored result of one test on one mutant.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub(super) struct StoredRun {
    pub outcome: Outcome,
    pub certainty: Certainty,
    pub steps: u64,
    /// The functions that the run entered, as a position in [`StoredHistory::function_sets`].
    pub entered: u32,
}

/// What the build of one plain edit showed, besides the outcomes of single tests.
#[derive(Default, Serialize, Deserialize)]
pub(super) struct StoredEdit {
    pub compile_error: Option<String>,
    /// The digest of the test code that may fail to compile with the edit.
    pub users: u64,
    /// For each set of tests that ran as whole binaries, by its digest, the test that then failed.
    pub joint_runs: BTreeMap<u64, Option<(String, Outcome)>>,
}

/// A mutant's id as a number, under which the history keeps its results.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(crate) struct MutantKey(u64);

impl StoredHistory {
    /// Reads a history file. `None` if it is missing, damaged, or from another build of lab.
    pub fn load(file: &Path) -> Option<Self> {
        let bytes = std::fs::read(file).ok()?;
        let (sum, content) = bytes.split_first_chunk()?;
        (*sum == checksum(content)).then(|| postcard::from_bytes(content).ok())?
    }

    /// The content of a history file.
    pub fn to_bytes(&self) -> Option<Vec<u8>> {
        let bytes = postcard::to_stdvec(self).ok()?;
        Some([&checksum(&bytes)[..], &bytes].concat())
    }

    /// Forgets all results, and keeps only the digests of the present code.
    pub fn clear(&mut self) {
        *self = Self {
            settings: std::mem::take(&mut self.settings),
            context: std::mem::take(&mut self.context),
            bodies: std::mem::take(&mut self.bodies),
            ..Self::default()
        };
    }

    /// Forgets the results that edits may have changed, given the new digests of the function bodies.
    pub fn forget_edited(&mut self, code: &Code, bodies: Vec<Digest>) {
        let old = std::mem::replace(&mut self.bodies, bodies);
        let mut edits = Vec::new();
        for file in &code.files {
            for (body, number) in file.functions.iter().zip(file.first_number..) {
                if old
                    .get(number)
                    .is_none_or(|digest| *digest == self.bodies[number])
                {
                    continue;
                }
                let cause = format!("`fn {}` in {} has changed", body.name, file.path.display());
                let mut is_untouched = false;
                for judgements in self.judgements.values_mut() {
                    is_untouched |= judgements
                        .remove(&number)
                        .is_some_and(|own| own.is_untouched);
                }
                let may_have_entered =
                    |test: &TestHistory| is_untouched || test.ever_untraced.contains(&file.package);
                self.forget_tests(|test| may_have_entered(test).then(|| cause.clone()));
                self.forget_plain_edits(&cause);
                let mut function = FunctionSet::default();
                function.insert(number);
                edits.push((function, cause));
            }
        }
        let cause_for = |set: &FunctionSet| {
            let edit = edits.iter().find(|(function, _)| set.intersects(function));
            edit.map(|(_, cause)| cause.clone())
        };
        let old_sets = std::mem::take(&mut self.function_sets);
        let causes = Vec::from_iter(old_sets.iter().map(cause_for));
        self.causes.extend(causes.iter().flatten().cloned());
        let mut new_positions = HashMap::new();
        for test in self.tests.values_mut() {
            test.trace
                .take_if(|trace| cause_for(&trace.entered).is_some());
            test.runs
                .retain(|_, run| causes[run.entered as usize].is_none());
            for run in test.runs.values_mut() {
                let set = old_sets[run.entered as usize];
                let keep = || self.function_sets.insert_full(set).0 as u32;
                run.entered = *new_positions.entry(run.entered).or_insert_with(keep);
            }
        }
    }

    /// Forgets the results of the tests that touched one of these files of the workspace.
    pub fn forget_readers(&mut self, changes: &BTreeMap<PathBuf, FileChange>) {
        self.forget_tests(|test| {
            let Touched { opened, looked_up } = &test.touched;
            let is_seen = |(path, change): &(&PathBuf, &FileChange)| {
                let is_listed = path.parent().is_some_and(|folder| opened.contains(folder));
                opened.contains(*path)
                    || **change == FileChange::CameOrWent
                        && (is_listed || looked_up.contains(*path))
            };
            let (path, _) = changes.iter().find(is_seen)?;
            Some(format!(
                "{} has changed, which a test reads",
                path.display()
            ))
        });
    }

    /// Forgets the results of the tests that read a file outside the workspace, or an environment
    /// variable, that has changed. `variables` names those that have.
    pub fn forget_changed_inputs(&mut self, variables: &BTreeSet<String>) {
        let first = variables
            .first()
            .map(|name| format!("the variable {name} has changed"));
        // Many tests read the same files, and each is hashed only once.
        let all = BTreeSet::from_iter(self.tests.values().flat_map(|test| test.inputs.iter()));
        let changes = BTreeMap::from_iter(all.into_iter().filter_map(|input| {
            let cause = inputs::changed(&Inputs::from_iter([input.clone()]))?;
            let exact = first
                .clone()
                .filter(|_| input.kind == InputKind::Environment);
            Some((input.clone(), exact.unwrap_or(cause)))
        }));
        self.forget_tests(|test| {
            test.inputs
                .iter()
                .find_map(|input| changes.get(input))
                .cloned()
        });
        // A build without instrumentation does not tell which variables it reads.
        if let Some(cause) = first {
            self.forget_plain_edits(&cause);
        }
    }

    /// Notes why the results of a test are dropped.
    pub fn note_loss(&mut self, key: &str, lost: &TestHistory, cause: String) {
        if !lost.runs.is_empty() || !lost.plain_runs.is_empty() {
            debug!(test = key, cause, "the test is not reused");
            self.causes.insert(cause);
        }
    }

    fn forget_tests(&mut self, cause_for: impl Fn(&TestHistory) -> Option<String>) {
        for (key, test) in std::mem::take(&mut self.tests) {
            match cause_for(&test) {
                Some(cause) => self.note_loss(&key, &test, cause),
                None => _ = self.tests.insert(key, test),
            }
        }
    }

    fn forget_plain_edits(&mut self, cause: &str) {
        if !std::mem::take(&mut self.plain_edits).is_empty() {
            self.causes.insert(cause.into());
        }
        for test in self.tests.values_mut() {
            test.plain_runs.clear();
        }
    }
}

impl TestHistory {
    /// Makes the results of the test depend on what one of its runs has read.
    pub fn add_inputs(&mut self, read: &TestInputs) {
        let (seen, mut new) = (self.seen.get_or_insert_default(), read.reads.clone());
        new.contents.retain(|path| !seen.contents.contains(path));
        new.entries.retain(|path| !seen.entries.contains(path));
        new.variables.retain(|name| !seen.variables.contains(name));
        new.whole_environment &= !seen.whole_environment;
        self.inputs.merge(inputs::record(&new));
        seen.merge(new);
        self.touched
            .opened
            .extend(read.touched.opened.iter().cloned());
        self.touched
            .looked_up
            .extend(read.touched.looked_up.iter().cloned());
    }
}

impl MutantKey {
    pub fn of(mutant: &Mutant) -> Self {
        Self(u64::from_str_radix(&mutant.id, 16).expect("an id is 12 hexadecimal digits"))
    }
}

/// The checksum at the start of a history file. It also covers the size and the date of lab's own
/// program, so that the file of any other build fails it.
fn checksum(content: &[u8]) -> Digest {
    let program = std::env::current_exe().and_then(|path| path.metadata());
    let stamp = program.ok().map(|file| (file.len(), file.modified().ok()));
    let stamp = format!("{stamp:?}");
    Digester::default().and(stamp).and(content).finish()
}
