//! Runs one instrumented test again and again, each time from a fresh state.

use std::io;
use std::sync::Arc;

use lab_model::Outcome;
use lab_mutant_generator::Switch;
use lab_process::Policy;
use lab_producer::Error;
use lab_producer::isolation::{Code, TimeLimit};
use lab_runtime::layout::{Header, Status};

use crate::build::Test;
use crate::run::fork_server::ForkServers;
use crate::run::process::TestProcess;
use crate::run::result::{Certainty, PairResult, TestRun};
use crate::run::setup::{Neighbours, Setup};
use crate::session::Session;

/// Runs one test of an instrumented build, on the unchanged code or on any of its mutants.
pub(crate) struct Runner<'a> {
    pub session: Session,
    pub process: TestProcess<'a>,
    pub servers: ForkServers,
}

impl<'a> Runner<'a> {
    /// Whether this runner can go on to run `test` without starting a new process.
    pub fn can_retarget(&self, test: &Test, setup: &Setup) -> bool {
        let process = &self.process;
        if !process.is_retargetable {
            return std::ptr::eq(process.test, test)
                && process.setup.neighbours == setup.neighbours;
        }
        Arc::ptr_eq(&process.test.binary, &test.binary)
            && test.only_case().is_some()
            && setup.neighbours == Neighbours::None
    }

    /// Turns the runner to another test of its binary, and clears what earlier runs recorded.
    pub fn retarget(mut self, test: &'a Test, setup: Setup) -> Self {
        self.process.retarget(test, setup);
        self.session.clear();
        self.session.forget_variables();
        self.session.lift_limits();
        self
    }

    /// Runs the test with no mutant active. With `is_first`, what earlier runs recorded is cleared.
    pub fn run_unchanged(&mut self, limit: TimeLimit, is_first: bool) -> Result<TestRun, Error> {
        self.session.set(Header::Choice, 0);
        self.process.run(Code::Unchanged, |process, policy| {
            if is_first {
                self.session.clear();
            }
            self.servers.fork(&self.session, process, policy, limit)
        })
    }

    pub fn run_mutant(&mut self, switch: Switch, limit: TimeLimit) -> Result<TestRun, Error> {
        self.session.activate(switch);
        self.process.run(Code::Mutated, |process, policy| {
            self.servers.fork(&self.session, process, policy, limit)
        })
    }

    /// Runs the test on each of up to `layout::MAX_ORDERS` mutants in one process, whose memory is
    /// rewound after each. A run that needs a process of its own has no result.
    pub fn run_batch(
        &mut self,
        switches: &[Switch],
        limit: TimeLimit,
    ) -> Result<Vec<Option<PairResult>>, Error> {
        self.session.set_batch(switches);
        let isolation = self.process.isolation;
        let results =
            isolation.run_sealed(|policy| self.fork_until_done(switches.len(), &policy, limit));
        self.session.set_batch(&[]);
        results.map_err(Error::file("run", &self.process.test.binary.path))
    }

    fn fork_until_done(
        &mut self,
        count: usize,
        policy: &Policy,
        limit: TimeLimit,
    ) -> io::Result<Vec<Option<PairResult>>> {
        let (session, servers, mut results) = (&self.session, &mut self.servers, Vec::new());
        while results.len() < count {
            session.set(Header::Choice, 0);
            session.set(Header::Status, Status::Preparing as u64);
            session.set(Header::Done, results.len() as u64);
            let (ending, _) = servers.fork(session, &self.process, policy.clone(), limit)?;
            let is = |status: Status| session.get(Header::Status) == status as u64;
            if is(Status::Preparing) {
                break;
            }
            for number in results.len()..count.min(session.get(Header::Done) as usize) {
                let (outcome, trace) = session.batch_result(number);
                results.push(Some(PairResult::new(outcome, trace)));
            }
            let ended = |outcome| PairResult::new(outcome, session.trace());
            results.push(if is(Status::Endless) {
                Some(PairResult {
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
