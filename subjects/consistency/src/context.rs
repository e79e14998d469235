//! What a source reports about the world.

/// A time on the simulated clock, or a span of it.
pub type Seconds = u64;

/// Names a context within one checker. A context that is added later has a greater id.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct ContextId(pub u64);

/// One statement about the world, such as "ann is in the kitchen".
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Context {
    /// Who or what the statement is about.
    pub subject: String,
    /// The relation that is stated.
    pub predicate: String,
    /// What the subject stands in that relation to.
    pub object: String,
    /// When it was sensed.
    pub time: Seconds,
    /// The name of the source that sensed it.
    pub source: String,
}

impl Context {
    /// A statement that `source` sensed at `time`.
    pub fn new(source: &str, time: Seconds, [subject, predicate, object]: [&str; 3]) -> Self {
        Self {
            subject: subject.into(),
            predicate: predicate.into(),
            object: object.into(),
            time,
            source: source.into(),
        }
    }
}
