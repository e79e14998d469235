//! Turns the values that marks log into observations of coverage goals.

use std::collections::HashMap;
use std::rc::Rc;

use lab_model::{Evaluation, Observation, kind};
use lab_syntax::Next;

use crate::marks::graph::Paths;

/// In a value logged at a branch, the bits below this one hold a variable's last definition. From
/// this bit on, there is one for each condition of a decision, set if it was evaluated.
pub(crate) const FIRST_CONDITION_BIT: u32 = 32;

/// For each condition of a decision, what is evaluated next if it is false, and if it is true.
pub(crate) type Conditions = Rc<[[Next; 2]]>;

/// How to turn a value that the branch instrumentation has logged into a covered goal.
pub(crate) enum Meaning {
    /// Any logged value covers this fixed goal, of the kind of coverage with this name.
    Fixed(&'static str, Observation),
    /// The logged value tells which conditions this decision evaluated to come to this outcome.
    Evaluation(u32, Conditions, bool),
    /// The logged value is the hash of an acyclic path through this function or closure.
    Path(u32, Paths),
    /// The logged value tells which definition of a variable reached a use.
    Use(Rc<ReachingDefinitions>, UseGoal),
}

/// The definitions that may reach one use of a variable. The key is the number logged for a
/// definition, and the value is the first coverage goal of that def-use pair.
pub(crate) type ReachingDefinitions = HashMap<u32, Observation>;

/// Picks among the goals of a def-use pair: a c-use has one, and a p-use has one for each outcome.
pub(crate) enum UseGoal {
    /// The one goal of a c-use. It is met only if the test ran the line whose probe has this id,
    /// since a run may end between two branches.
    Computation(Option<u32>),
    /// The goal of a p-use for the outcome with this index.
    Outcome(u64),
    /// The goal of a p-use for the value that the condition with this index had on this outcome.
    Condition(usize, Conditions, bool),
}

impl Meaning {
    /// Turns a logged value into a kind of coverage and an observation. Returns `None` for what the
    /// source does not show to be possible, as after a jump inside a macro. `ran` tells whether the
    /// test ran the line whose probe has a given id.
    pub fn of(&self, value: u64, ran: impl Fn(u32) -> bool) -> Option<(&'static str, Observation)> {
        match self {
            Self::Fixed(kind, observation) => Some((kind, *observation)),
            &Self::Evaluation(site, ref conditions, outcome) => {
                let value = evaluation(conditions, value, outcome)?.value();
                Some((kind::EVALUATIONS, Observation { site, value }))
            }
            &Self::Path(site, ref known) => {
                let is_known = known.as_ref().is_none_or(|hashes| hashes.contains(&value));
                is_known.then_some((kind::PATHS, Observation { site, value }))
            }
            Self::Use(reaching, use_goal) => {
                let first = reaching.get(&(value as u32))?;
                let goal = match *use_goal {
                    UseGoal::Computation(line) => line.is_none_or(ran).then_some(0)?,
                    UseGoal::Outcome(goal) => goal,
                    UseGoal::Condition(number, ref conditions, outcome) => {
                        let mut values = evaluation(conditions, value, outcome)?.conditions();
                        let (_, holds) = values.find(|(index, _)| *index as usize == number)?;
                        holds.into()
                    }
                };
                let value = first.value + goal;
                Some((kind::USES, Observation { value, ..*first }))
            }
        }
    }
}

/// Works out the value of each evaluated condition of a decision from what was evaluated after it.
fn evaluation(conditions: &[[Next; 2]], noted: u64, outcome: bool) -> Option<Evaluation> {
    let evaluated = (noted >> FIRST_CONDITION_BIT) as u32 | 1;
    let (mut held, mut left) = (0, evaluated);
    while left != 0 {
        let number = left.trailing_zeros();
        left &= left - 1;
        let next = match left {
            0 => Next::Outcome(outcome),
            _ => Next::Condition(left.trailing_zeros() as usize),
        };
        let branches = conditions.get(number as usize)?;
        let value = branches.iter().position(|branch| *branch == next)?;
        held |= (value as u32) << number;
    }
    Some(Evaluation {
        evaluated,
        held,
        outcome,
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Decodes a run of `a && b`, given whether `b` was evaluated.
    fn check(evaluates_b: bool, outcome: bool, held: Option<u32>) {
        let a = [Next::Outcome(false), Next::Condition(1)];
        let b = [Next::Outcome(false), Next::Outcome(true)];
        let noted = u64::from(evaluates_b) << (FIRST_CONDITION_BIT + 1);
        let found = evaluation(&[a, b], noted, outcome);
        assert_eq!(found.map(|evaluation| evaluation.held), held);
    }

    #[test]
    fn the_value_of_a_condition_follows_from_what_ran_next() {
        check(false, false, Some(0b00));
        check(true, false, Some(0b01));
        check(true, true, Some(0b11));
    }

    #[test]
    fn an_impossible_run_has_no_evaluation() {
        check(false, true, None);
    }
}
