//! The layout of a frame: the words on the stack in which marks track one call of a routine.

use lab_syntax::Branching;

pub(crate) const ZERO: u32 = 0;
/// The index, in a call's coverage array, of the hash of the path since the entry or a loop's head.
pub(crate) const PATH: u32 = 1;

/// The layout of the stack arrays in which a function and its closures track paths and data flow.
pub(crate) struct Frames {
    pub sizes: Vec<u32>,
    /// For each variable, the array index of its last definition, or [`ZERO`] if it has only one.
    pub of_variables: Vec<u32>,
    /// For each decision, the array index of its evaluated conditions, or [`ZERO`] if it has one.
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
                .map(|variable| word(variable.routine, variable.may_be_assigned))
                .collect(),
            of_decisions: decisions
                .map(|decision| word(decision.routine, decision.conditions.len() > 1))
                .collect(),
            sizes,
        }
    }
}
