//! Runs one test on many mutants in one process, whose memory is rewound after each.

use std::io;

use lab_model::Outcome;
use lab_process::Policy;
use lab_producer::Error;
use lab_producer::isolation::TimeLimit;
use lab_runtime::layout::{Ending, Header, Status};

use crate::run::result::{Certainty, PairResult};
use crate::run::runner::Runner;
use crate::session::BatchOrder;

impl Runner<'_> {
    /// Carries out up to `layout::MAX_ORDERS` orders. A run that needs a process of its own has no
    /// result. With `is_sealed`, that includes one that reads a clock, random numbers or its pid.
    pub fn run_batch(
        &mut self,
        orders: &[BatchOrder],
        limit: TimeLimit,
        is_sealed: bool,
    ) -> Result<Vec<Option<PairResult>>, Error> {
        self.session.set(Header::IsSealed, is_sealed.into());
        self.session.set_batch(orders);
        let isolation = self.process.isolation;
        let results =
            isolation.run_sealed(|policy| self.fork_until_done(orders.len(), &policy, limit));
        self.session.set_batch(&[]);
        results.map_err(Error::file("run", &self.process.test.binary.path))
    }

    /// A run may take its process with it, and another then goes on with the next order.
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
            // A process that ends in the middle of a run leaves these behind.
            session.set(Header::Followers, 0);
            let before = results.len();
            for number in before..count.min(session.get(Header::Done) as usize) {
                let (ending, trace) = session.batch_result(number);
                results.push(judge(ending).map(|(outcome, certainty)| PairResult {
                    outcome,
                    trace,
                    certainty,
                }));
            }
            if session.get(Header::Status) == Status::Running as u64 {
                let is_timeout = ending == Err(Outcome::Timeout);
                results
                    .push(is_timeout.then(|| PairResult::new(Outcome::Timeout, session.trace())));
            } else if results.len() == before {
                break;
            }
        }
        results.resize(count, None);
        Ok(results)
    }
}

/// The verdict of a run that ended with this word of shared memory, which a mutant may overwrite.
fn judge(ending: u64) -> Option<(Outcome, Certainty)> {
    let verdicts = [
        (Ending::Passed, Outcome::Passed, Certainty::Certain),
        (Ending::Failed, Outcome::Failed, Certainty::Certain),
        (Ending::Aborted, Outcome::Crashed, Certainty::Certain),
        (Ending::Endless, Outcome::Timeout, Certainty::Certain),
        (Ending::OverBudget, Outcome::Timeout, Certainty::MayBeSlow),
    ];
    let (_, outcome, certainty) = verdicts
        .into_iter()
        .find(|(known, ..)| *known as u64 == ending)?;
    Some((outcome, certainty))
}
