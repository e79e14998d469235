//! The contents of the history file, and how they are pruned after the subject has changed.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::path::Path;

use indexmap::IndexSet;
use lab_model::{Inputs, Mutant, Outcome};
use lab_mutant_generator::Judgement;
use lab_producer::inputs::{self, Reads};
use serde::{Deserialize, Serialize};
use tracing::{debug, info};

use crate::project::digest::{Digest, Digester};
use crate::run::result::Certainty;
use crate::run::setup::WidenedCaps;
use crate::run::test_inputs::TestInputs;
use crate::session::{FunctionSet, Trace};

/// The results that are kept on disk for incremental runs. It is a cache with no stable format,
/// which any other build of lab ignores.
#[derive(Default, Serialize, Deserialize)]
pub(super) struct StoredHistory {
    /// The digest of the settings, the toolchain and all source text outside function bodies.
    pub context: Digest,
    /// The digest of the lines and columns at which the code outside function bodies lies.
    pub lines: Digest,
    /// The digest of each function's body, by the number of the function.
    pub bodies: Vec<Digest>,
    /// The digest of the whole text of all sources.
    text: Digest,
    /// The digest of what the build scripts generated. `None` until there has been a build.
    pub generated: Option<Digest>,
    /// Which of each function's mutants compiled, by the number of the function.
    pub judgements: BTreeMap<usize, Judgement>,
    /// The results of each test, by its name.
    pub tests: BTreeMap<String, TestHistory>,
    /// The distinct sets of functions that runs entered. Many runs share one.
    pub function_sets: IndexSet<FunctionSet>,
    pub plain_edits: BTreeMap<MutantKey, EditOutcomes>,
    /// The files and environment variables that tests read on mutants with a build of their own.
    pub plain_inputs: Inputs,
    #[serde(skip)]
    pub is_unsaved: bool,
}

/// The stored results of one test on the mutants, with what those results depend on.
#[derive(Default, Serialize, Deserialize)]
pub(super) struct TestHistory {
    /// The digest of the test's own source, and of the tests that run in its process.
    pub code: Digest,
    pub caps: WidenedCaps,
    /// The test's step count and entered functions on the unchanged code. `None` if one
    /// was since edited.
    pub trace: Option<Trace>,
    pub runs: BTreeMap<MutantKey, StoredRun>,
    pub inputs: Inputs,
    reads_sources: bool,
    /// Whether the test is a doctest, whose name holds its line and so may be another's
    /// after an edit.
    pub is_doctest: bool,
    pub is_flaky: bool,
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

/// Whether a mutant compiles when it is written into the source, and how the tests then end.
#[derive(Clone, Default, Serialize, Deserialize)]
pub(crate) struct EditOutcomes {
    pub is_unviable: bool,
    /// The outcome of each test that ran, by its name.
    pub outcomes: BTreeMap<String, Outcome>,
}

/// A mutant's id as a number, under which the history keeps its results.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(crate) struct MutantKey(u64);

impl StoredHistory {
    /// Reads a history file. The error says why there is none that can be used.
    pub fn load(file: &Path) -> Result<Self, &'static str> {
        let bytes = std::fs::read(file).map_err(|_| "no earlier run has left a history")?;
        let parts = bytes.split_first_chunk();
        let intact = parts.filter(|(sum, content)| **sum == checksum(content));
        let history = intact.and_then(|(_, content)| postcard::from_bytes(content).ok());
        history.ok_or("the history is damaged, or from another build of lab")
    }

    /// Forgets the results that edits may have changed, given the new digests of the function bodies
    /// and of the whole text.
    pub fn forget_edited(&mut self, bodies: &[Digest], text: Digest) {
        let old = std::mem::replace(&mut self.bodies, bodies.into());
        let mut edited = FunctionSet::default();
        for function in (0..old.len()).filter(|&number| old[number] != bodies[number]) {
            debug!("function {function} was edited, so the runs that entered it are not reused");
            edited.insert(function);
            let judgement = self.judgements.remove(&function);
            if judgement.is_some_and(|judgement| judgement.is_untouched) {
                info!("no run is reused, as an edited function does not tell when it is entered");
                self.tests.clear();
            }
        }
        if std::mem::replace(&mut self.text, text) != text {
            for (test, _) in self.tests.extract_if(.., |_, test| test.reads_sources) {
                debug!("{test} is not reused, as it reads sources, and some have changed");
            }
            self.forget_plain_edits("the sources have changed");
        }
        let old_sets = std::mem::take(&mut self.function_sets);
        let is_void = Vec::from_iter(old_sets.iter().map(|set| set.intersects(&edited)));
        let mut new_positions = HashMap::new();
        for test in self.tests.values_mut() {
            test.trace
                .take_if(|trace| trace.entered.intersects(&edited));
            test.runs.retain(|_, run| !is_void[run.entered as usize]);
            for run in test.runs.values_mut() {
                let set = old_sets[run.entered as usize];
                let keep = || self.function_sets.insert_full(set).0 as u32;
                run.entered = *new_positions.entry(run.entered).or_insert_with(keep);
            }
        }
    }

    /// Forgets the results of the tests that read a file or environment variable that has changed.
    pub fn forget_changed_inputs(&mut self) {
        // Many tests read the same files, and each is hashed only once.
        let all = BTreeSet::from_iter(self.tests.values().flat_map(|test| test.inputs.iter()));
        let changes = BTreeMap::from_iter(all.into_iter().filter_map(|input| {
            let reason = inputs::changed(&Inputs::from_iter([input.clone()]))?;
            Some((input.clone(), reason))
        }));
        self.tests.retain(|test, history| {
            let reason = history.inputs.iter().find_map(|input| changes.get(input));
            if let Some(reason) = reason {
                debug!(test, reason, "the test is not reused");
            }
            reason.is_none()
        });
        if let Some(reason) = inputs::changed(&self.plain_inputs) {
            self.forget_plain_edits(&reason);
        }
    }

    fn forget_plain_edits(&mut self, reason: &str) {
        if !self.plain_edits.is_empty() {
            debug!(reason, "no build of a plain edit is reused");
        }
        (self.plain_edits, self.plain_inputs) = Default::default();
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
        self.reads_sources |= !read.sources.is_empty();
    }
}

impl MutantKey {
    pub fn of(mutant: &Mutant) -> Self {
        Self(u64::from_str_radix(&mutant.id, 16).expect("an id is 12 hexadecimal digits"))
    }
}

/// The checksum at the start of a history file. It also covers the size and the date of lab's own
/// program, so that the file of any other build fails it.
pub(super) fn checksum(content: &[u8]) -> Digest {
    let program = std::env::current_exe().and_then(|path| path.metadata());
    let stamp = program.ok().map(|file| (file.len(), file.modified().ok()));
    let stamp = format!("{stamp:?}");
    Digester::default().and(stamp).and(content).finish()
}
