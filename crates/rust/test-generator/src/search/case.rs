//! A test case, as a search knows it.

use lab_search::Value;

use crate::run::ending::{Ending, Stop};

/// A call of one of the subject's functions, by its index, with the input for its arguments.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Case {
    pub call: usize,
    pub input: Value,
}

/// What tells one failure from another, so that each is reported once.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub enum Cause {
    Panic(String, u32),
    Stop(Stop, usize),
}

impl Case {
    pub fn cause_of_failure(&self, ending: &Ending) -> Option<Cause> {
        match ending {
            Ending::Panicked(panic) => Some(Cause::Panic(panic.file.clone(), panic.line)),
            Ending::Stopped(stop) => Some(Cause::Stop(*stop, self.call)),
            _ => None,
        }
    }
}
