//! Runs one instrumented test again and again, each time from a fresh state.

use std::sync::Arc;

use lab_mutant_generator::Switch;
use lab_producer::Error;
use lab_producer::isolation::{Code, TimeLimit};
use lab_runtime::layout::Header;

use crate::build::Test;
use crate::run::fork_server::ForkServers;
use crate::run::process::TestProcess;
use crate::run::result::TestRun;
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
}
