//! What a policy is told of an inconsistency, and what it can do about it.

use std::collections::BTreeMap;

use crate::{Context, ContextId, Link, Seconds};

/// One violation of a rule.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Inconsistency {
    /// The name of the rule.
    pub rule: String,
    /// Which context stood for which variable.
    pub link: Link,
    /// The contexts that the link names.
    pub contexts: BTreeMap<ContextId, Context>,
    /// When it was detected.
    pub time: Seconds,
}

/// One step that resolves an inconsistency.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Action {
    /// Removes this context, unless it is gone already.
    Discard(ContextId),
    /// Sends an instruction to the source with this name.
    Instruct(String, Instruction),
}

/// What a source is told to do, so that it causes no further inconsistency.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Instruction {
    /// Correct yourself.
    Recalibrate,
    /// Report nothing before this time. The manager refuses whatever comes sooner.
    SuspendUntil(Seconds),
}
