//! The ways of saving time that can be turned off.

/// A way of saving time that changes no result.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Shortcut {
    /// A test is not run on a mutant that it does not reach.
    Reach,
    /// A run starts from a fork of a waiting process, and not from a new one.
    Forking,
    /// A probe whose line is full, or a switch that is not thrown, is passed by without a call.
    Sleeping,
    /// Runs that make no system call share a process, whose memory is put back after each.
    Rewinding,
    /// A rewound run that comes back to an earlier state is a timeout at once.
    Cycles,
    /// Dev-dependencies that no compiled test uses are not built.
    Trimming,
    /// What an edit cannot have changed is kept from the last run.
    Reuse,
}
