//! Builds one plain edit, and runs tests on it.

use lab_model::{Inputs, Mutant, MutantId, Outcome};
use lab_producer::inputs;
use lab_producer::isolation::{Isolation, KillCheck, TimeLimit, confirm_kill};
use rayon::prelude::*;

use crate::build::Builder;
use crate::build::Test;
use crate::build::TestTarget;
use crate::matrix::history::PlainEdit;
use crate::matrix::joint::Joint;
use crate::matrix::pairs::{Obstacle, is_failure};
use crate::run::isolation::Places;
use crate::run::pool::Trial;
use crate::run::process::Run;
use crate::run::reference::{Built, Edit, EditBuild, Plain, Reference};
use lab_producer::Error;

/// The plain build, with what its tests do on the unchanged code.
pub(super) struct Bench<'a> {
    project: &'a Builder<'a>,
    isolation: &'a Isolation,
    places: &'a Places<'a>,
    plain: Plain,
    references: Vec<Trial<Reference>>,
    joints: Vec<(Joint, Reference)>,
}

/// What is to be run on a plain edit.
pub(super) struct Order<'a> {
    pub id: MutantId,
    pub mutant: &'a Mutant,
    pub tests: &'a [&'a str],
    /// Whether whole binaries run too, if no test detects the mutant alone.
    pub has_joints: bool,
    pub stops_at_first_kill: bool,
}

/// What came of an order.
#[derive(Default)]
pub(super) struct Tried {
    /// `None` if it could not be built without harm.
    pub edit: Option<PlainEdit>,
    /// What the tests read.
    pub inputs: Inputs,
    pub obstacles: Vec<Obstacle>,
}

impl<'a> Bench<'a> {
    /// With `only`, it holds just the targets of these tests.
    pub fn new(
        (project, isolation, places): (&'a Builder, &'a Isolation, &'a Places),
        only: Option<&[&Test]>,
    ) -> Result<Self, Error> {
        let mut plain = Plain::build(project)?;
        if let Some(tests) = only {
            plain.keep_binaries_of(tests);
        }
        let references = plain.references(project, isolation)?;
        let joints = match only {
            Some(_) => Vec::new(),
            None => plain.joints(project, isolation, &references)?,
        };
        Ok(Self {
            project,
            isolation,
            places,
            plain,
            references,
            joints,
        })
    }

    /// `None` unless the test passes on the unchanged code.
    pub fn find(&self, name: &str) -> Option<(&Test, &Reference)> {
        let tests = &self.plain.tests;
        let position = tests
            .binary_search_by(|test| test.name.as_str().cmp(name))
            .ok()?;
        Some((&tests[position], self.references[position].as_ref().ok()?))
    }

    pub fn try_edit(&self, order: &Order) -> Result<Tried, Error> {
        let edit =
            Edit::of(self.project, order.mutant).expect("the mutant was found in this source");
        let (mut tried, mut found) = (Tried::default(), PlainEdit::default());
        let is_built = edit.with_build(
            (self.project, &self.plain, self.isolation),
            |built, build| {
                match built {
                    Built::Viable => self.run_tests(order, build, &mut found, &mut tried)?,
                    Built::Unviable => found.is_unviable = true,
                    Built::Denied(reason) => {
                        tried.obstacles.push(Obstacle::new(order.id, reason, None));
                        return Ok(false);
                    }
                }
                Ok(true)
            },
        )?;
        self.check_servers(order.id, &edit.undone(), &mut found, &mut tried.obstacles)?;
        tried.edit = is_built.then_some(found);
        Ok(tried)
    }

    fn run_tests(
        &self,
        order: &Order,
        build: &EditBuild,
        found: &mut PlainEdit,
        tried: &mut Tried,
    ) -> Result<(), Error> {
        let (isolation, mut tests) = (self.isolation, Vec::new());
        for &name in order.tests {
            match self.find(name) {
                Some(test) => tests.push(test),
                None => {
                    let reason = "a test does not pass on a plain build".into();
                    let detail = format!("{name} fails on a plain build");
                    tried
                        .obstacles
                        .push(Obstacle::new(order.id, reason, Some(detail)));
                    found.outcomes.insert(name.into(), Outcome::Unmeasured);
                }
            }
        }
        // Doctests come last, as they need a build of their own.
        tests.sort_by_key(|(test, _)| test.binary.target.kind == TestTarget::DOC);
        let at_once = if order.stops_at_first_kill {
            rayon::current_num_threads()
        } else {
            usize::MAX
        };
        for chunk in tests.chunks(at_once) {
            let edited = chunk.iter().map(|(test, _)| build.test(test));
            let edited: Vec<_> = edited.collect::<Result<_, _>>()?;
            let runs = chunk.par_iter().zip(edited).with_max_len(1);
            let runs = runs.map(|((_, reference), test)| run_confirmed(reference, test, isolation));
            for ((test, _), run) in chunk.iter().zip(runs.collect::<Result<Vec<_>, _>>()?) {
                let footprint = self.places.footprint(&run.activity, Some(Vec::new()));
                tried.inputs.merge(inputs::record(&footprint.reads));
                if let Some(reason) = run.obstacle(isolation) {
                    tried
                        .obstacles
                        .push(Obstacle::new(order.id, reason, run.denial(test)));
                }
                found.outcomes.insert(test.name.clone(), run.outcome);
                if order.stops_at_first_kill && is_failure(run.outcome) {
                    return Ok(());
                }
            }
        }
        if order.has_joints
            && found
                .outcomes
                .values()
                .all(|outcome| *outcome == Outcome::Passed)
        {
            found.outcomes.extend(self.kill_by_whole_binary()?);
        }
        Ok(())
    }

    /// The test that detects the built edit only beside the others of its binary, and its outcome.
    fn kill_by_whole_binary(&self) -> Result<Option<(String, Outcome)>, Error> {
        for (joint, reference) in &self.joints {
            let run = run_confirmed(reference, Some(&joint.test), self.isolation)?;
            if run.outcome.is_kill() {
                let culprit = &self.plain.tests[joint.culprit(&run.output).0 as usize];
                return Ok(Some((culprit.name.clone(), run.outcome)));
            }
        }
        Ok(None)
    }

    /// A test that talks to a server may have failed because of that. So it must pass once more on
    /// the unchanged code, or its kill is unmeasured.
    fn check_servers(
        &self,
        id: MutantId,
        unchanged: &Edit,
        found: &mut PlainEdit,
        obstacles: &mut Vec<Obstacle>,
    ) -> Result<(), Error> {
        let kills = found
            .outcomes
            .iter()
            .filter(|(_, outcome)| outcome.is_kill());
        let mut killers = Vec::from_iter(kills.filter_map(|(name, _)| self.find(name)));
        killers.retain(|(_, reference)| reference.activity.communicated);
        if killers.is_empty() {
            return Ok(());
        }
        unchanged.with_build((self.project, &self.plain, self.isolation), |_, build| {
            for (test, reference) in killers {
                let clock = TimeLimit::patient(reference.time);
                let run = reference.run_on_edit(build.test(test)?, self.isolation, clock)?;
                if run.outcome != Outcome::Passed {
                    obstacles.push(Obstacle::spoilt(id, test));
                    found
                        .outcomes
                        .insert(test.name.clone(), Outcome::Unmeasured);
                }
            }
            Ok(())
        })
    }
}

/// A run on the plain edit, whose failure has repeated.
fn run_confirmed(
    reference: &Reference,
    test: Option<&Test>,
    isolation: &Isolation,
) -> Result<Run, Error> {
    let clock = TimeLimit::deciding(reference.time);
    let mut run = reference.run_on_edit(test, isolation, clock)?;
    if is_failure(run.outcome) {
        // The unchanged code is not built now. It has passed.
        let again = |is_mutated| {
            if is_mutated {
                Ok::<_, Error>(reference.run_on_edit(test, isolation, clock)?.outcome)
            } else {
                Ok(Outcome::Passed)
            }
        };
        match confirm_kill(reference.time, reference.is_flaky, false, again)? {
            KillCheck::Confirmed => {}
            KillCheck::Passed => run.outcome = Outcome::Passed,
            KillCheck::Inconclusive => run.outcome = Outcome::Unmeasured,
        }
    }
    Ok(run)
}
