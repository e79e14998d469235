//! The statuses of mutants, with the ways of being killed told apart.

use lab_model::{MutantId, Outcome, Status};

use super::report::MutantReport;

/// A class of mutants that is counted, and that a user can ask for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    /// The mutants with this status.
    Status(Status),
    /// The killed mutants on which a test crashes, and none simply fails.
    Crashed,
    /// The killed mutants on which a test runs out of memory, and none fails or crashes.
    OutOfMemory,
}

impl Kind {
    /// Every status, followed by the two parts of `killed`.
    pub fn all() -> impl Iterator<Item = Self> {
        let statuses = Status::ALL.into_iter().map(Self::Status);
        statuses.chain([Self::Crashed, Self::OutOfMemory])
    }

    /// The name on the command line and in JSON.
    pub fn name(self) -> &'static str {
        match self {
            Self::Status(status) => status.name(),
            Self::Crashed => "crashed",
            Self::OutOfMemory => "memory",
        }
    }
}

impl MutantReport<'_> {
    /// The outcome by which a mutant is detected, if it is. Of several, the plainest counts: a
    /// failure, then a crash, then a lack of memory, then a timeout.
    pub fn detection(&self, id: MutantId) -> Option<Outcome> {
        let is_detected = matches!(self.matrix.status(id), Status::Killed | Status::Timeout);
        let outcomes = [
            Outcome::Failed,
            Outcome::Crashed,
            Outcome::Memory,
            Outcome::Timeout,
        ];
        outcomes
            .into_iter()
            .find(|&outcome| is_detected && self.matrix.has_outcome(id, outcome))
    }

    /// Whether a mutant is of this kind. One that an interrupted run did not test is of none.
    pub fn is_of(&self, id: MutantId, kind: Kind) -> bool {
        !self.is_untested(id)
            && match kind {
                Kind::Status(status) => self.matrix.status(id) == status,
                Kind::Crashed => self.detection(id) == Some(Outcome::Crashed),
                Kind::OutOfMemory => self.detection(id) == Some(Outcome::Memory),
            }
    }

    /// How many mutants are of this kind.
    pub fn count(&self, kind: Kind) -> usize {
        self.matrix
            .mutant_ids()
            .filter(|&id| self.is_of(id, kind))
            .count()
    }

    /// The number of mutants with each status, as in "9 killed (2 by a crash), 1 timeout, …".
    pub(super) fn counts(&self) -> String {
        let mut ways = Vec::new();
        for (kind, way) in [
            (Kind::Crashed, "by a crash"),
            (Kind::OutOfMemory, "out of memory"),
        ] {
            if let count @ 1.. = self.count(kind) {
                ways.push(format!("{count} {way}"));
            }
        }
        let counts = Status::ALL.map(|status| {
            let count = format!("{} {}", self.count(Kind::Status(status)), status.name());
            if status == Status::Killed && !ways.is_empty() {
                format!("{count} ({})", ways.join(", "))
            } else {
                count
            }
        });
        counts.join(", ")
    }
}
