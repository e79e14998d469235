//! Hands out runners, and keeps their waiting processes for the next test of the same binary.

use std::ops::{Deref, DerefMut};
use std::sync::{Mutex, MutexGuard, PoisonError};

use crate::build::Builder;
use crate::build::Test;
use crate::run::company::Company;
use crate::run::process::{Enclosure, Setup};
use crate::run::runner::Runner;
use crate::run::servers::Servers;
use crate::session::{Session, Shape};
use lab_producer::isolation::Isolation;
use lab_producer::{Error, Shortcut};
use lab_runtime::layout::Header;

/// So many may wait for each thread.
const IDLE_PER_THREAD: usize = 4;

pub(crate) struct Runners<'a> {
    isolation: &'a Isolation,
    shape: Shape<'a>,
    forks: bool,
    sleeps: bool,
    /// Only glibc shows the arguments to code that runs before `main`, and a runner may change them.
    can_recast: bool,
    /// The most recent last.
    idle: Mutex<Vec<Runner<'a>>>,
}

/// It is given back when it is dropped.
pub(crate) struct Lease<'a, 'b> {
    runner: Option<Runner<'a>>,
    owner: &'b Runners<'a>,
}

impl<'a> Runners<'a> {
    pub fn new(project: &Builder, isolation: &'a Isolation, shape: Shape<'a>) -> Self {
        Self {
            isolation,
            shape,
            forks: project.context.takes(Shortcut::Forking),
            sleeps: project.context.takes(Shortcut::Sleeping),
            can_recast: project.cargo.toolchain.platform().ends_with("-gnu")
                && project.cargo.runner.is_empty(),
            idle: Mutex::default(),
        }
    }

    /// Its session is as new. Two leases never share a process, and so differ in their addresses.
    pub fn lease(&self, test: &'a Test, setup: Setup) -> Result<Lease<'a, '_>, Error> {
        let waiting = {
            let mut idle = self.idle();
            (idle.iter().rposition(|it| it.can_serve(test, &setup))).map(|it| idle.remove(it))
        };
        let runner = match waiting {
            Some(runner) => runner.recast(test, setup),
            None => {
                let session = Session::new(self.shape)?;
                session.set(Header::Wakeful, (!self.sleeps).into());
                let is_alone = test.only_case().is_some() && setup.company == Company::None;
                let mut enclosure = Enclosure::new(test, setup, self.isolation)?;
                enclosure.is_cast = self.can_recast && is_alone;
                Runner {
                    session,
                    enclosure,
                    servers: Servers::new(self.forks),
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
        idle.extend(self.runner.take().filter(|it| it.enclosure.is_cast));
        if idle.len() > IDLE_PER_THREAD * rayon::current_num_threads() {
            idle.remove(0);
        }
    }
}
