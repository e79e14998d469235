//! Keeps what the tests showed on mutants that had a build of their own.

use std::collections::{BTreeMap, BTreeSet};

use lab_model::{Mutant, Outcome};
use lab_syntax::Item;

use super::history::{History, State, UnchangedRun};
use super::influence::Influence;
use super::stored::{MutantKey, StoredEdit};
use crate::build::{Builder, Test, TestTarget};
use crate::project::digest::Digester;
use crate::run::binaries::WHOLE_BINARY;
use crate::run::result::is_failure;
use crate::run::setup::Neighbours;
use crate::run::test_inputs::TestInputs;

/// Whether a mutant compiles when it is written into the source, and how the tests then end.
#[derive(Clone, Default)]
pub(crate) struct EditOutcomes {
    /// Why the edit does not compile, if it does not.
    pub compile_error: Option<String>,
    /// The outcome of each test that ran alone, by its name.
    pub outcomes: BTreeMap<String, Outcome>,
    /// The name and the outcome of a test that fails only with the others of its binary.
    pub joint_kill: Option<(String, Outcome)>,
}

/// What is to be found out about one mutant on a build of its own.
pub(crate) struct EditQuestion<'a> {
    pub mutant: &'a Mutant,
    /// The tests in the order in which they run, but for doctests, which come last.
    pub tests: &'a [&'a Test],
    /// Whether each binary's tests also run together in one process, if none kills the
    /// mutant alone.
    pub runs_whole_binaries: bool,
    pub stops_at_first_kill: bool,
}

/// What earlier runs answer of an [`EditQuestion`], and what they leave open.
pub(crate) struct Recalled<'a> {
    pub known: EditOutcomes,
    /// The names of the tests that must still run.
    pub open_tests: Vec<&'a str>,
    /// Whether the whole binaries must still run, if the open tests pass.
    pub runs_whole_binaries: bool,
    influence: Influence,
    /// The digest of the test code that may fail to compile with the edit.
    users: u64,
}

impl<'a> EditQuestion<'a> {
    fn tests_in_order(&self) -> Vec<&'a Test> {
        let mut tests = self.tests.to_vec();
        tests.sort_by_key(|test| test.binary.target.kind == TestTarget::DOC);
        tests
    }
}

impl Recalled<'_> {
    /// Whether the mutant need not be built.
    pub fn is_complete(&self) -> bool {
        self.open_tests.is_empty() && !self.runs_whole_binaries
    }

    /// Joins the earlier outcomes with new ones, to what one run of all tests would have given.
    pub fn and(&self, question: &EditQuestion, mut new: EditOutcomes) -> EditOutcomes {
        let mut found = std::mem::take(&mut new.outcomes);
        found.extend(self.known.outcomes.clone());
        for test in question.tests_in_order() {
            let Some(&outcome) = found.get(&test.name) else {
                continue;
            };
            new.outcomes.insert(test.name.clone(), outcome);
            if question.stops_at_first_kill && is_failure(outcome) {
                break;
            }
        }
        new
    }
}

impl History {
    /// Answers a question as far as earlier runs can.
    pub fn recall_plain_edit<'a>(
        &self,
        builder: &Builder,
        question: &EditQuestion<'a>,
    ) -> Recalled<'a> {
        let mut state = self.state();
        let (key, mutant) = (MutantKey::of(question.mutant), question.mutant);
        let influence = self.influence(builder, &state, mutant);
        let mut recalled = Recalled {
            known: EditOutcomes::default(),
            open_tests: Vec::new(),
            runs_whole_binaries: question.runs_whole_binaries,
            users: if is_in_macro_code(builder, mutant) {
                self.all_code(builder)
            } else {
                self.users(mutant, &influence)
            },
            influence,
        };
        let stored = state.stored.plain_edits.get(&(key, self.settings.scope));
        let stored = stored.filter(|stored| stored.users == recalled.users);
        let Some(StoredEdit {
            compile_error,
            joint_runs,
            ..
        }) = stored
        else {
            recalled
                .open_tests
                .extend(question.tests.iter().map(|test| test.name.as_str()));
            return recalled;
        };
        if compile_error.is_some() {
            recalled.known.compile_error = compile_error.clone();
            recalled.runs_whole_binaries = false;
            return recalled;
        }
        let joint_runs = joint_runs.clone();
        for test in question.tests_in_order() {
            let Some(outcome) = self.plain_outcome(&mut state, test, key, &recalled.influence)
            else {
                recalled.open_tests.push(&test.name);
                continue;
            };
            recalled.known.outcomes.insert(test.name.clone(), outcome);
            recalled.runs_whole_binaries &= outcome == Outcome::Passed;
            if question.stops_at_first_kill && is_failure(outcome) {
                break;
            }
        }
        if recalled.runs_whole_binaries && recalled.open_tests.is_empty() {
            let coupled = self.coupled_code(&mut state, &recalled.influence);
            let filters = self.settings.test_filters.as_str();
            let wanted = [
                (coupled, ""),
                (coupled, filters),
                (self.all_test_code(), filters),
            ];
            if let Some(kill) = wanted
                .into_iter()
                .find_map(|part| joint_runs.get(&joint_key(part)))
            {
                (recalled.known.joint_kill, recalled.runs_whole_binaries) = (kill.clone(), false);
            }
        }
        recalled
    }

    /// Stores what a build has shown of all that was left open, and what each test read, by its name.
    pub fn record_plain_edit(
        &self,
        question: &EditQuestion,
        recalled: &Recalled,
        found: &EditOutcomes,
        inputs: &BTreeMap<String, TestInputs>,
    ) {
        let (mut state, key) = (self.state(), MutantKey::of(question.mutant));
        let earlier = state.stored.plain_edits.get(&(key, self.settings.scope));
        if earlier.is_some_and(|earlier| earlier.users != recalled.users) {
            // A test may have failed only because its binary did not compile.
            for known in state.stored.tests.values_mut() {
                known.plain_runs.remove(&key);
            }
        }
        for test in question.tests {
            if let (Some(&outcome), Some(inputs)) =
                (found.outcomes.get(&test.name), inputs.get(&test.name))
            {
                self.revalidate_without_baseline(&mut state, test);
                let known = self.known(&mut state, test);
                known.plain_runs.insert(key, outcome);
                known.add_inputs(inputs);
            }
        }
        // Any test that comes may hide a joint kill, or take it over.
        let code = match found.joint_kill {
            Some(_) => self.all_test_code(),
            None => self.coupled_code(&mut state, &recalled.influence),
        };
        let stored = state
            .stored
            .plain_edits
            .entry((key, self.settings.scope))
            .or_default();
        if std::mem::replace(&mut stored.users, recalled.users) != recalled.users {
            stored.joint_runs.clear();
        }
        stored.compile_error = found.compile_error.clone();
        if recalled.runs_whole_binaries
            && found.outcomes.values().all(|end| *end == Outcome::Passed)
        {
            let key = joint_key((code, &self.settings.test_filters));
            stored.joint_runs.insert(key, found.joint_kill.clone());
        }
        state.stored.is_unsaved = true;
    }

    /// The outcome of a test on a plain edit that compiles, if it is stored or beyond doubt.
    fn plain_outcome(
        &self,
        state: &mut State,
        test: &Test,
        key: MutantKey,
        influence: &Influence,
    ) -> Option<Outcome> {
        self.revalidate_without_baseline(state, test);
        let stored = self.known(state, test).plain_runs.get(&key).copied();
        let is_beyond = state
            .unchanged
            .get(&test.name)
            .is_some_and(|run| !may_meet(run, influence));
        stored.or(is_beyond.then_some(Outcome::Passed))
    }

    /// Checks the code of a test that passes only without instrumentation.
    fn revalidate_without_baseline(&self, state: &mut State, test: &Test) {
        if !state.unchanged.contains_key(&test.name) {
            let code = self.suite.code_of(&self.code, test, &Neighbours::All);
            self.revalidate_code(state, test, &code);
        }
    }

    fn influence(&self, builder: &Builder, state: &State, mutant: &Mutant) -> Influence {
        let embedded = self.embedded.get_or_init(|| builder.embedded_sources());
        let found = builder
            .sources
            .files
            .iter()
            .find(|file| file.name == mutant.file)
            .and_then(|source| {
                let file = self.code.file_of(source)?;
                let mut influence =
                    self.watches
                        .influence(&self.code, file, mutant.span_in(&file.text)?.start);
                influence.is_unbounded |= source.is_in_build_script
                    || is_in_macro_code(builder, mutant)
                    || embedded.contains(&source.path);
                Some(influence)
            });
        let mut influence = found.unwrap_or(Influence {
            is_unbounded: true,
            ..Influence::default()
        });
        let judgements = state.stored.judgements.get(&self.kind_of_build);
        let is_untouched = |number| {
            judgements
                .and_then(|all| all.get(number))
                .is_some_and(|own| own.is_untouched)
        };
        influence.is_unbounded |=
            builder.cargo.runtime.is_stable() || influence.functions.iter().any(is_untouched);
        influence
    }

    /// A digest of the test code that may fail to compile with a mutant: it uses a value that the
    /// mutant changes, or the function whose type or value may be another. Any code may meet a type.
    fn users(&self, mutant: &Mutant, influence: &Influence) -> u64 {
        let function = mutant.function.rsplit("::").next().unwrap_or_default();
        self.suite.digest_of(&self.code, |_, item: &Item| {
            let words = &item.mentions.words;
            let evaluates = item.mentions.evaluates;
            influence.may_change_type
                || words.contains(function) && (evaluates || influence.is_unbounded)
                || evaluates && (influence.is_unbounded || !words.is_disjoint(&influence.names))
        })
    }

    /// A digest of the test code of the binaries whose tests can affect each other, and may meet
    /// the mutant. Only a change there can make the whole binaries kill it.
    fn coupled_code(&self, state: &mut State, influence: &Influence) -> u64 {
        let mut targets =
            BTreeSet::from_iter(state.unchanged.values().map(|run| run.target.clone()));
        // Together the tests may run code that none runs alone, so only a joint run can clear them.
        let joint_runs = state
            .unchanged
            .iter()
            .filter(|(name, _)| name.ends_with(WHOLE_BINARY));
        for (_, joint) in joint_runs {
            let mut own = state
                .unchanged
                .values()
                .filter(|run| run.target == joint.target);
            if !own.any(|run| may_meet(run, influence)) {
                targets.remove(&joint.target);
            }
        }
        let mut files = BTreeSet::<usize>::new();
        for owner in self
            .code
            .crates
            .iter()
            .filter(|owner| targets.contains(&owner.target))
        {
            if !self.coupled_tests(state, &owner.target).is_empty() {
                files.extend(&owner.files);
            }
        }
        self.suite
            .digest_of(&self.code, |file, _| files.contains(&file))
    }

    /// A digest of all sources, any of which may expand a mutated proc macro.
    fn all_code(&self, builder: &Builder) -> u64 {
        *self.all_code.get_or_init(|| {
            let mut digester = Digester::default();
            for file in &builder.sources.files {
                digester.and(&file.source.text);
            }
            digester.and(self.all_test_code().to_le_bytes()).short()
        })
    }

    fn all_test_code(&self) -> u64 {
        self.suite.digest_of(&self.code, |_, _| true)
    }
}

fn is_in_macro_code(builder: &Builder, mutant: &Mutant) -> bool {
    let mut files = builder.sources.files.iter();
    files.any(|file| {
        file.name == mutant.file && builder.is_macro_code(&builder.members[file.member].package)
    })
}

/// Whether a test may run code that a mutant influences, going by its run on the unchanged code.
fn may_meet(run: &UnchangedRun, influence: &Influence) -> bool {
    influence.is_unbounded
        || run.entered.intersects(&influence.reports)
        || run
            .words
            .as_ref()
            .is_none_or(|words| !words.is_disjoint(&influence.names))
}

fn joint_key((code, test_filters): (u64, &str)) -> u64 {
    Digester::default()
        .and(code.to_le_bytes())
        .and(test_filters)
        .short()
}
