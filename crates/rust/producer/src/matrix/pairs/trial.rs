//! One test with a runner that is set up to run it on mutants.

use lab_producer::Error;
use lab_runtime::layout::Header;

use super::branching::Branching;
use super::request::PairRequest;
use super::rows::Row;
use crate::run::runner::Runner;
use crate::run::runner_cache::{Lease, RunnerCache};

/// How long a run on a mutant may go on.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum RunLength {
    /// The run is stopped as soon as it is suspected of being endless.
    Brief,
    /// The run may make any number of calls and iterations, and is stopped only once it
    /// is a timeout.
    Deciding,
}

/// The test of one row, with a runner that is set up for it.
pub(super) struct Trial<'a, 'b> {
    pub request: &'b PairRequest<'a>,
    pub row: &'b Row<'a>,
    pub runners: &'b RunnerCache<'a>,
    pub runner: &'b mut Runner<'a>,
    pub length: RunLength,
    pub branching: &'b Branching,
}

impl RunLength {
    /// Lends a runner for a row's test, with the limits on steps for runs of this length.
    pub fn lease<'a, 'b>(
        self,
        runners: &'b RunnerCache<'a>,
        row: &Row<'a>,
    ) -> Result<Lease<'a, 'b>, Error> {
        let runner = runners.lease(row.test, row.baseline.setup.clone())?;
        if self == Self::Brief {
            runner.session.set(Header::Budget, row.baseline.budget());
        }
        Ok(runner)
    }
}
