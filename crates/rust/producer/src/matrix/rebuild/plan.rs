//! Finds the pairs whose outcome a switch cannot show, so that the mutant must be built as a plain edit.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};

use lab_model::{MutantId, TestId, Viability};
use lab_mutant_generator::Switch;

use crate::build::Builder;
use crate::matrix::mutants::MutantBuild;
use crate::project::sources::const_calls;
use crate::run::baseline::Baseline;
use crate::run::pool::Pool;
use crate::run::test_inputs::InputResolver;

/// Why switching a mutant on at run time may act otherwise than editing it into the source. Of
/// several causes, the last one listed here counts.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum RebuildCause {
    Stack,
    SourceIsRead,
    SourceIsCompiled,
    Product,
    Instrumentation,
    Expansion,
    CompileTime,
    NoSwitch,
}

/// Why one mutant must be edited into the source and built alone, and which tests must run on it.
pub(crate) struct PlannedRebuild {
    pub cause: RebuildCause,
    /// The tests that must run on the mutant's own build. `None` stands for all.
    pub tests: Option<BTreeSet<TestId>>,
    /// The tests that may run the mutated code although they do not reach its switch.
    pub may_reach: BTreeSet<TestId>,
}

/// The mutants that must be edited into the source and built alone, not switched on at run time.
#[derive(Default)]
pub(crate) struct RebuildPlan {
    pub mutants: BTreeMap<MutantId, PlannedRebuild>,
}

impl RebuildCause {
    /// The reason reported for an unmeasured mutant that needed a build of its own and got none.
    pub fn reason(self) -> &'static str {
        match self {
            Self::Stack => "it may overflow the stack, which only a rebuild shows",
            Self::SourceIsRead => "a test reads its source, which only a rebuild changes",
            Self::SourceIsCompiled => "a test compiles its source, which only a rebuild changes",
            Self::Product => "a test uses what cargo builds with it, which only a rebuild changes",
            Self::Expansion => "it runs in a proc macro, whose users only a rebuild changes",
            Self::Instrumentation => "a test passes only on a plain build",
            Self::CompileTime => "it runs at compile time, which only a rebuild shows",
            Self::NoSwitch => "it cannot be put behind a switch",
        }
    }

    /// Whether even a kill of the mutant switched on at run time may be false, as when a test
    /// compares an unmutated constant with a call of the mutated function.
    pub fn voids_kills(self) -> bool {
        self >= Self::Expansion
    }
}

impl RebuildPlan {
    /// Finds the mutants that need their own build, from the sources, the build and the
    /// unmutated runs.
    pub fn new(
        builder: &Builder,
        build: &MutantBuild,
        pool: &Pool<Baseline>,
        resolver: &InputResolver,
    ) -> Self {
        let (mut plan, files) = (Self::default(), &builder.sources.files);
        let mut readers: HashMap<&str, Vec<(TestId, bool)>> = HashMap::new();
        for (test, _, baseline) in pool.passing() {
            let inputs = resolver.resolve(&baseline.activity, None);
            for source in inputs.sources {
                if builder.has_served(&files[source], &baseline.activity.opened) {
                    continue;
                }
                let of_file = readers.entry(&files[source].name).or_default();
                of_file.push((test, inputs.compiles));
            }
        }
        let embedded = builder.embedded_sources();
        let const_called = const_calls::find(files).into_iter();
        let const_called = const_called.map(|(file, function)| (&file.name, &function.name));
        let const_called: HashSet<_> = const_called.collect();
        let switches: HashMap<MutantId, Switch> = build.switches.iter().copied().collect();
        let ran_while_building = |switch: &Switch| {
            let slots = &build.compiled.ran_while_building;
            slots.binary_search(&switch.reach).is_ok()
        };
        let mutants = &build.matrix.mutants;
        for (id, mutant) in build.matrix.mutant_ids().zip(mutants) {
            let Ok(position) = files.binary_search_by(|file| file.name.cmp(&mutant.file)) else {
                continue;
            };
            let (file, switch) = (&files[position], switches.get(&id));
            let runs_at_compile_time = file.is_in_build_script
                || const_called.contains(&(&mutant.file, &mutant.function))
                || switch.is_some_and(ran_while_building);
            if mutant.viability == Viability::Unviable {
                continue;
            } else if mutant.viability == Viability::Unmeasured {
                // The other mutants of its function tell which tests enter that.
                let siblings = Vec::from_iter(build.switches.iter().filter(|(other, _)| {
                    let other = &mutants[other.0 as usize];
                    other.function == mutant.function && other.file == mutant.file
                }));
                let is_macro_code = builder.is_macro_code(&builder.members[file.member].package);
                let is_unknown = runs_at_compile_time || is_macro_code || siblings.is_empty();
                let entering = pool.passing().filter(|(.., baseline)| {
                    is_unknown || siblings.iter().any(|(_, switch)| baseline.reaches(switch))
                });
                let may_reach = entering.map(|(test, ..)| test);
                plan.add(id, RebuildCause::NoSwitch, None, may_reach);
            } else if runs_at_compile_time {
                let is_reached = switch.is_some_and(|switch| pool.reaches(switch));
                let may_reach = pool.passing().filter(|_| !is_reached).map(|(id, ..)| id);
                plan.add(id, RebuildCause::CompileTime, None, may_reach);
            } else if embedded.contains(&file.path) {
                plan.add(id, RebuildCause::SourceIsRead, None, []);
            }
            for &(test, compiles) in readers.get(mutant.file.as_str()).into_iter().flatten() {
                if compiles {
                    plan.add(id, RebuildCause::SourceIsCompiled, Some(test), [test]);
                } else {
                    plan.add(id, RebuildCause::SourceIsRead, Some(test), []);
                }
            }
        }
        plan
    }

    /// Whether a mutant's own build decides for all tests, whatever its switch shows.
    pub fn rebuilds_for_all_tests(&self, mutant: MutantId) -> bool {
        let planned = self.mutants.get(&mutant);
        planned.is_some_and(|planned| planned.tests.is_none() && planned.cause.voids_kills())
    }

    /// Plans to build a mutant alone, and to run one test on it, or with `None` all tests.
    pub fn add(
        &mut self,
        mutant: MutantId,
        cause: RebuildCause,
        test: Option<TestId>,
        may_reach: impl IntoIterator<Item = TestId>,
    ) {
        let planned = self.mutants.entry(mutant).or_insert(PlannedRebuild {
            cause,
            tests: Some(BTreeSet::new()),
            may_reach: BTreeSet::new(),
        });
        planned.cause = planned.cause.max(cause);
        planned.may_reach.extend(may_reach);
        match (&mut planned.tests, test) {
            (Some(tests), Some(test)) => _ = tests.insert(test),
            _ => planned.tests = None,
        }
    }
}
