//! The words in which one call of a routine remembers its way so far.

use lab_syntax::Branching;

/// It always holds 0.
pub(crate) const ZERO: u32 = 0;
/// The hash of the path since the entry, or since the head of a loop.
pub(crate) const PATH: u32 = 1;

/// The other words of each routine of a function.
pub(crate) struct Frames {
    /// By routine.
    pub sizes: Vec<u32>,
    /// The one that holds a variable's last definition, or [`ZERO`] if it has only one.
    pub of_variables: Vec<u32>,
    /// The one that holds which conditions a decision has evaluated, or [`ZERO`] if it has only one.
    pub of_decisions: Vec<u32>,
}

impl Frames {
    pub fn of(branching: &Branching) -> Self {
        let mut sizes = vec![PATH + 1; branching.routines.len()];
        let mut word = |routine: usize, is_needed: bool| {
            sizes[routine] += u32::from(is_needed);
            if is_needed { sizes[routine] - 1 } else { ZERO }
        };
        let (variables, decisions) = (branching.variables.iter(), branching.decisions.iter());
        Self {
            of_variables: variables
                .map(|it| word(it.routine, it.may_be_assigned))
                .collect(),
            of_decisions: decisions
                .map(|it| word(it.routine, it.conditions.len() > 1))
                .collect(),
            sizes,
        }
    }
}
