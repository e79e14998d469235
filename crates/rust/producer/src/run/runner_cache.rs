//! Hands out runners, and keeps their waiting processes for the next test of the same binary.

use std::ops::{Deref, DerefMut};
use std::sync::{Mutex, MutexGuard, PoisonError};

use lab_producer::isolation::{Isolation, seats_taken};
use lab_producer::{Error, Shortcut};
use lab_runtime::layout::Header;

use crate::build::{Builder, Test};
use crate::run::fork_server::ForkServers;
use crate::run::process::TestProcess;
use crate::run::runner::Runner;
use crate::run::setup::{Neighbours, Setup};
use crate::session::{Session, Shape};

/// How many unused runners are kept for each thread.
const IDLE_PER_THREAD: usize = 4;

/// Lends runners for the tests of one instrumented build, and reuses those that are given back.
pub(crate) struct RunnerCache<'a> {
    isolation: &'a Isolation,
    shape: Shape<'a>,
    forks: bool,
    sleeps: bool,
    merges: bool,
    /// Whether a started binary can be turned to another test. That rewrites its arguments before
    /// `main`, which only glibc allows, and a runner in cargo's configuration may change them.
    can_retarget: bool,
    /// The unused runners, the most recently used last.
    idle: Mutex<Vec<Runner<'a>>>,
}

/// A runner on loan from a [`RunnerCache`], to which it returns when this is dropped.
pub(crate) struct Lease<'a, 'b> {
    runner: Option<Runner<'a>>,
    owner: &'b RunnerCache<'a>,
}

impl<'a> RunnerCache<'a> {
    pub fn new(builder: &Builder, isolation: &'a Isolation, shape: Shape<'a>) -> Self {
        Self {
            isolation,
            shape,
            forks: builder.context.takes(Shortcut::Forking),
            sleeps: builder.context.takes(Shortcut::Sleeping),
            merges: builder.context.takes(Shortcut::Merging),
            can_retarget: builder.cargo.toolchain.platform().ends_with("-gnu")
                && builder.cargo.runner.is_empty()
                && !lab_process::is_portable(),
            idle: Mutex::default(),
        }
    }

    /// Lends a runner for the test, with nothing recorded yet. Two leases never share a process, so
    /// their runs have different addresses.
    pub fn lease(&self, test: &'a Test, setup: Setup) -> Result<Lease<'a, '_>, Error> {
        let fits = |runner: &Runner| runner.can_retarget(test, &setup);
        let mut idle = self.idle();
        let waiting = idle.iter().rposition(fits).map(|found| idle.remove(found));
        drop(idle);
        let runner = match waiting {
            Some(runner) => runner.retarget(test, setup),
            None => {
                let session = Session::new(self.shape)?;
                session.set(Header::Wakeful, (!self.sleeps).into());
                session.set(Header::Merges, self.merges.into());
                let is_alone = test.only_case().is_some() && setup.neighbours == Neighbours::None;
                let mut process = TestProcess::new(test, setup, self.isolation)?;
                process.is_retargetable = self.can_retarget && is_alone;
                Runner {
                    session,
                    process,
                    servers: ForkServers::new(self.forks),
                }
            }
        };
        Ok(Lease {
            runner: Some(runner),
            owner: self,
        })
    }

    fn idle(&self) -> MutexGuard<'_, Vec<Runner<'a>>> {
        self.idle.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl<'a> Deref for Lease<'a, '_> {
    type Target = Runner<'a>;

    fn deref(&self) -> &Runner<'a> {
        self.runner.as_ref().expect("it is there until the drop")
    }
}

impl DerefMut for Lease<'_, '_> {
    fn deref_mut(&mut self) -> &mut Self::Target {
        self.runner.as_mut().expect("it is there until the drop")
    }
}

impl Drop for Lease<'_, '_> {
    fn drop(&mut self) {
        let mut idle = self.owner.idle();
        idle.extend(self.runner.take());
        // Runs that wait end in bursts, and new ones soon take their places.
        let room = IDLE_PER_THREAD * rayon::current_num_threads() + seats_taken() / 4;
        let excess = idle.len().saturating_sub(room);
        let ended = Vec::from_iter(idle.drain(..excess));
        // Ending a process takes time, in which others may need the lock.
        drop(idle);
        drop(ended);
    }
}
