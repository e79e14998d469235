//! Which mutants the expansions of the unchanged macros reach, and for which tests.

use std::collections::BTreeSet;

use lab_model::TestId;
use lab_mutant_generator::Switch;
use lab_producer::Error;

use crate::build::Builder;
use crate::expansion::survey::{Instruments, Survey};
use crate::expansion::users::Users;
use crate::run::baseline::Baseline;
use crate::run::pool::Pool;
use crate::run::test_inputs::starts_compiler;
use crate::session::{Session, Shape};

/// The users of the macros in the build with mutants, and the switches that each expansion reaches.
pub(crate) struct Expansions {
    pub(super) users: Users,
    pub(super) survey: Survey<Vec<u32>>,
    pub(super) slots: u32,
    /// The tests that have cargo compile code with the instrumented macros, as trybuild does.
    pub(super) compiling_tests: BTreeSet<TestId>,
    /// The tests that start or open another file of the build, such as a program.
    pub(super) using_products: BTreeSet<TestId>,
    /// The switches that an expansion or a compiling test reaches.
    reached: BTreeSet<u32>,
}

impl Expansions {
    pub fn observe(
        builder: &Builder,
        users: Users,
        pool: &mut Pool<Baseline>,
        slots: u32,
    ) -> Result<Self, Error> {
        let instruments = Instruments {
            shape: Shape::of_switches(slots),
            prepare: &|_| {},
            read: &Session::flagged,
        };
        let survey = Survey::take(builder, &users, pool, &instruments)?;
        let slots_reached = survey
            .expansions()
            .flat_map(|(_, expansion)| &expansion.shown);
        let mut reached = BTreeSet::from_iter(slots_reached.copied());
        let (mut compiling_tests, mut using_products) = (BTreeSet::new(), BTreeSet::new());
        let has_programs = users
            .all
            .iter()
            .any(|user| user.is_product() && user.call.has_crate_type("bin"));
        let (target, macros) = (builder.cargo.scratch.join("target"), &users.macro_libraries);
        for (
            id,
            test,
            Baseline {
                activity,
                reached: own,
                ..
            },
        ) in pool.passing()
        {
            if starts_compiler(activity) && macros.iter().any(|path| activity.opened.contains(path))
            {
                compiling_tests.insert(id);
                reached.extend(own);
            }
            let mut touched = activity.programs.iter().chain(&activity.opened);
            let may_hide_it = !pool.isolation.sees_runs() && test.binary.target.kind == "test";
            if may_hide_it && has_programs
                || touched.any(|path| {
                    path.starts_with(&target)
                        && path.is_file()
                        && *path != test.binary.path
                        && !macros.contains(path)
                })
            {
                using_products.insert(id);
            }
        }
        Ok(Self {
            users,
            survey,
            slots,
            compiling_tests,
            using_products,
            reached,
        })
    }

    /// Whether the mutant behind this switch may run inside the compiler.
    pub fn reach(&self, switch: &Switch) -> bool {
        self.reached.contains(&switch.reach)
    }

    /// Whether a test has cargo compile code with the instrumented macros. Each run of it takes a
    /// build, so it runs on a mutant only after the users.
    pub fn is_compiling(&self, test: TestId) -> bool {
        self.compiling_tests.contains(&test)
    }

    /// The users whose expansions reach a switch, and the tests to which those are credited.
    pub(super) fn reaching(&self, switch: &Switch) -> (BTreeSet<usize>, BTreeSet<TestId>) {
        let (mut users, mut tests) = (BTreeSet::new(), BTreeSet::new());
        for (user, expansion) in self.survey.expansions() {
            if expansion.shown.binary_search(&switch.reach).is_ok() {
                users.insert(user);
                tests.extend(&expansion.tests);
            }
        }
        (users, tests)
    }
}
