//! Finds the pairs that no switch can show, and that only a build of the plain edit settles.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};

use lab_model::{MutantId, TestId, Viability};

use crate::build::Builder;
use crate::matrix::baseline::Baseline;
use crate::matrix::mutants::Built;
use crate::project::sources::const_calls;
use crate::run::isolation::Places;
use crate::run::pool::Pool;

/// Why the runs behind a mutant's switch are not the whole truth, from the least to the most.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Cause {
    Stack,
    Text,
    Compiled,
    Instrumentation,
    CompileTime,
    NoSwitch,
}

pub(crate) struct Doubt {
    pub cause: Cause,
    /// The tests that must run on the plain edit. `None` stands for all.
    pub tests: Option<BTreeSet<TestId>>,
    /// The tests that may run the edited code although they do not reach its switch.
    pub unseen: BTreeSet<TestId>,
}

pub(crate) type Doubts = BTreeMap<MutantId, Doubt>;

impl Cause {
    /// As an omission gives it, where the plain edit is not built.
    pub fn reason(self) -> &'static str {
        match self {
            Self::Stack => "it may overflow the stack, which only a rebuild shows",
            Self::Text => "a test reads its source, which only a rebuild changes",
            Self::Compiled => "a test compiles its source, which only a rebuild changes",
            Self::Instrumentation => "a test passes only on a plain build",
            Self::CompileTime => "it runs at compile time, which only a rebuild shows",
            Self::NoSwitch => "it cannot be put behind a switch",
        }
    }

    /// Whether even a kill behind the switch may be false, as when a test compares a constant with
    /// a call that only the switch has changed.
    pub fn voids_kills(self) -> bool {
        self >= Self::CompileTime
    }
}

/// The doubts that the sources, the build and the unchanged runs raise.
pub(crate) fn find(
    project: &Builder,
    built: &Built,
    pool: &Pool<Baseline>,
    places: &Places,
) -> Doubts {
    let (mut doubts, files) = (Doubts::new(), &project.sources.files);
    let mut readers: HashMap<&str, Vec<(TestId, bool)>> = HashMap::new();
    for (test, _, baseline) in pool.usable() {
        let footprint = places.footprint(&baseline.activity, None);
        for &source in &footprint.sources {
            readers
                .entry(&files[source].name)
                .or_default()
                .push((test, footprint.compiles));
        }
    }
    let embedded = project.embedded_sources();
    let const_called = const_calls::find(files).into_iter();
    let const_called: HashSet<_> = const_called
        .map(|(file, function)| (&file.name, &function.name))
        .collect();
    let switches: HashMap<_, _> = built.switches.iter().copied().collect();
    let all: BTreeSet<TestId> = pool.usable().map(|(test, ..)| test).collect();
    let reaching = |is_meant: &dyn Fn(MutantId) -> bool| -> BTreeSet<TestId> {
        let meant = Vec::from_iter(built.switches.iter().filter(|(id, _)| is_meant(*id)));
        let reaches =
            |baseline: &Baseline| meant.iter().any(|(_, switch)| baseline.reaches(switch));
        pool.usable()
            .filter(|(.., baseline)| reaches(baseline))
            .map(|(test, ..)| test)
            .collect()
    };
    let mutants = &built.matrix.mutants;
    for (id, mutant) in built.matrix.mutant_ids().zip(mutants) {
        let Ok(position) = files.binary_search_by(|file| file.name.cmp(&mutant.file)) else {
            continue;
        };
        let file = &files[position];
        let ran_while_building = |switch: &lab_mutant_generator::Switch| {
            built
                .settled
                .ran_while_building
                .binary_search(&switch.reach)
                .is_ok()
        };
        let runs_at_compile_time = file.is_in_build_script
            || const_called.contains(&(&mutant.file, &mutant.function))
            || switches.get(&id).is_some_and(ran_while_building);
        if mutant.viability == Viability::Unviable {
            continue;
        } else if mutant.viability == Viability::Unmeasured {
            // The other mutants of its function tell who comes by.
            let is_neighbour = |other: MutantId| {
                let other = &mutants[other.0 as usize];
                other.function == mutant.function && other.file == mutant.file
            };
            let is_known =
                !runs_at_compile_time && switches.keys().any(|other| is_neighbour(*other));
            let unseen = if is_known {
                reaching(&is_neighbour)
            } else {
                all.clone()
            };
            add(&mut doubts, id, Cause::NoSwitch, None, unseen);
        } else if runs_at_compile_time {
            let is_reached = !reaching(&|other| other == id).is_empty();
            let unseen = if is_reached {
                BTreeSet::new()
            } else {
                all.clone()
            };
            add(&mut doubts, id, Cause::CompileTime, None, unseen);
        } else if embedded.contains(&file.path) {
            add(&mut doubts, id, Cause::Text, None, []);
        }
        for &(test, compiles) in readers.get(mutant.file.as_str()).into_iter().flatten() {
            let cause = if compiles {
                Cause::Compiled
            } else {
                Cause::Text
            };
            add(&mut doubts, id, cause, Some(test), compiles.then_some(test));
        }
    }
    doubts
}

/// Adds a doubt about one test on a mutant, or with `None` about all.
pub(crate) fn add(
    doubts: &mut Doubts,
    mutant: MutantId,
    cause: Cause,
    test: Option<TestId>,
    unseen: impl IntoIterator<Item = TestId>,
) {
    let doubt = doubts.entry(mutant).or_insert_with(|| Doubt {
        cause,
        tests: Some(BTreeSet::new()),
        unseen: BTreeSet::new(),
    });
    doubt.cause = doubt.cause.max(cause);
    doubt.unseen.extend(unseen);
    match (&mut doubt.tests, test) {
        (Some(tests), Some(test)) => _ = tests.insert(test),
        _ => doubt.tests = None,
    }
}
