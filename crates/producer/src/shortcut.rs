//! The ways of saving time that can be turned off.

/// An optimisation of lab's that changes no result, and can be turned off.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Shortcut {
    /// A test is not run on a mutant that it does not reach.
    Reach,
    /// A test is not run on a mutant that never gives another value in its unchanged run.
    Infection,
    /// A run starts from a fork of a waiting process, and not from a new one.
    Forking,
    /// Instrumentation is skipped without a call where it has nothing to do: at a line that has
    /// recorded its maximum of states, and at a mutant that is not active.
    Sleeping,
    /// The run that checks a long test's states ends once it has recorded those of the first.
    Stopping,
    /// Runs that make no system call share a process, whose memory is put back after each.
    Rewinding,
    /// A rewound run starts from the unchanged one, at the point where its mutant first acts.
    Branching,
    /// Mutants of one operator share a rewound run if they give the same values throughout it.
    Merging,
    /// A run whose memory comes back to an earlier state counts as a timeout at once.
    Cycles,
    /// A program of the subject starts without a search for libraries that would find none.
    Loading,
    /// A run that sleeps or blocks lends its core to another.
    Overlapping,
    /// A run in which all threads wait for each other, with no timer, counts as a timeout at once.
    Deadlocks,
    /// A survivor does not meet all tests of a binary in one process if these share no state.
    Independence,
    /// The user of a proc macro is not built again for a mutant that changes none of its expansions.
    Screening,
    /// Mutants are first compiled in the forms in which the compiler finds the most errors at once.
    Foresight,
    /// A crate that does not compile is rewritten and compiled again while cargo goes on.
    Settling,
    /// The runtime that was compiled along with lab is used, if the subject has the same compiler.
    Precompiling,
    /// Dev-dependencies that no compiled test uses are not built.
    Trimming,
    /// The results that an edit cannot have changed are kept from the last run.
    Reuse,
}
