//! Runs one instrumented test again and again, each time from a fresh state.

use std::io;
use std::sync::Arc;

use lab_model::Outcome;
use lab_mutant_generator::Switch;
use lab_process::Policy;
use lab_producer::isolation::{Code, TimeLimit};
use lab_runtime::layout::{Header, Status};

use crate::build::Test;
use crate::run::company::Company;
use crate::run::process::{Enclosure, Run, Setup};
use crate::run::servers::Servers;
use crate::run::trace::{Certainty, Ran};
use crate::session::Session;
use lab_producer::Error;

pub(crate) struct Runner<'a> {
    pub session: Session,
    pub enclosure: Enclosure<'a>,
    pub servers: Servers,
}

impl<'a> Runner<'a> {
    pub fn can_serve(&self, test: &Test, setup: &Setup) -> bool {
        Arc::ptr_eq(&self.enclosure.test.binary, &test.binary)
            && test.only_case().is_some()
            && setup.company == Company::None
    }

    /// Turns to a test that it can serve.
    pub fn recast(mut self, test: &'a Test, setup: Setup) -> Self {
        self.enclosure.recast(test, setup);
        self.session.clear();
        self.session.forget_variables();
        self.session.lift_limits();
        self
    }

    /// With `is_first`, it forgets what earlier runs flagged and recorded.
    pub fn run_unchanged(&mut self, clock: TimeLimit, is_first: bool) -> Result<Run, Error> {
        self.session.set(Header::Choice, 0);
        self.enclosure.run(Code::Unchanged, |enclosure, policy| {
            if is_first {
                self.session.clear();
            }
            self.servers.fork(&self.session, enclosure, policy, clock)
        })
    }

    pub fn run_mutant(&mut self, switch: Switch, clock: TimeLimit) -> Result<Run, Error> {
        self.session.activate(switch);
        self.enclosure.run(Code::Mutated, |enclosure, policy| {
            self.servers.fork(&self.session, enclosure, policy, clock)
        })
    }

    /// Runs the test on each mutant, with the memory rewound between. There is no result for a run
    /// that needs a process of its own. There may be up to `layout::MAX_ORDERS` switches.
    pub fn run_batch(
        &mut self,
        switches: &[Switch],
        clock: TimeLimit,
    ) -> Result<Vec<Option<Ran>>, Error> {
        self.session.set_batch(switches);
        let isolation = self.enclosure.isolation;
        let results =
            isolation.run_sealed(|policy| self.follow_orders(switches.len(), &policy, clock));
        self.session.set_batch(&[]);
        results.map_err(Error::file("run", &self.enclosure.test.binary.path))
    }

    fn follow_orders(
        &mut self,
        count: usize,
        policy: &Policy,
        clock: TimeLimit,
    ) -> io::Result<Vec<Option<Ran>>> {
        let (session, mut results) = (&self.session, Vec::new());
        while results.len() < count {
            session.set(Header::Choice, 0);
            session.set(Header::Status, Status::Preparing as u64);
            session.set(Header::Done, results.len() as u64);
            let (ending, _) = self
                .servers
                .fork(session, &self.enclosure, policy.clone(), clock)?;
            let is = |status: Status| session.get(Header::Status) == status as u64;
            if is(Status::Preparing) {
                break;
            }
            for number in results.len()..count.min(session.get(Header::Done) as usize) {
                let (passed, trace) = session.batch_result(number);
                let outcome = if passed {
                    Outcome::Passed
                } else {
                    Outcome::Failed
                };
                results.push(Some(Ran::new(outcome, trace)));
            }
            let ended = |outcome| Ran::new(outcome, session.trace());
            results.push(if is(Status::Endless) {
                Some(Ran {
                    certainty: Certainty::Certain,
                    ..ended(Outcome::Timeout)
                })
            } else if is(Status::Aborted) {
                Some(ended(Outcome::Crashed))
            } else {
                (ending == Err(Outcome::Timeout)).then(|| ended(Outcome::Timeout))
            });
        }
        results.resize(count, None);
        Ok(results)
    }
}
