//! Reports the calls that panicked or were stopped.

use crate::results::Incident;
use crate::run::ending::Ending::{self, Stopped};
use crate::run::ending::Stop::{Excluded, Steps, SystemCall, Timeout};
use crate::run::worker::TIME_LIMIT;
use crate::search::searcher::{MAX_STEPS, Searcher};

/// Describes one failed call for each cause that the search met, with its input shrunk.
pub fn describe(searcher: &mut Searcher) -> Vec<Incident> {
    let mut incidents = Vec::new();
    for (cause, (mut case, mut ending)) in std::mem::take(&mut searcher.failures) {
        if ending != Stopped(Timeout) {
            case = searcher.shrink(case, &mut |searcher, case| match searcher.run(case) {
                Some(new) if case.cause_of_failure(&new).as_ref() == Some(&cause) => {
                    ending = new;
                    true
                }
                _ => false,
            });
        }
        let (kind, message) = kind_and_message(&ending);
        let panic = match &ending {
            Ending::Panicked(panic) => Some(panic),
            _ => None,
        };
        incidents.push(Incident {
            input: searcher.index.calls[case.call].example(&case.input),
            location: panic.and_then(|panic| panic.location(searcher.builder)),
            deliberate: panic.is_some_and(|panic| panic.is_deliberate(searcher.builder)),
            kind,
            message,
        });
    }
    incidents
}

#[rustfmt::skip]
fn kind_and_message(ending: &Ending) -> (&'static str, String) {
    let (kind, message): (_, &str) = match ending {
        Ending::Panicked(panic) => ("panic", &panic.message),
        Stopped(Steps) => ("steps", &format!("it takes more than {MAX_STEPS} steps")),
        Stopped(Timeout) => ("timeout", &format!("it takes more than {TIME_LIMIT:?}")),
        Stopped(SystemCall) => ("system-call", "it would use a file, the network or a program"),
        Stopped(Excluded) => ("excluded", "it would enter an excluded function"),
        _ => ("abort", "it ends the process, or runs out of stack or memory"),
    };
    (kind, message.into())
}
