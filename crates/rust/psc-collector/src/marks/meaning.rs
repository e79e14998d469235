//! From the values that marks note to observations.

use std::collections::HashMap;
use std::rc::Rc;

use lab_model::{Evaluation, Observation, kind};
use lab_syntax::Next;

use crate::marks::graph::Paths;

/// A noted value holds a variable's last definition below this bit, and from it on one bit for each
/// condition that was evaluated.
pub(crate) const FIRST_CONDITION_BIT: u32 = 32;

/// Where the conditions of a decision lead.
pub(crate) type Conditions = Rc<[[Next; 2]]>;

/// What a noted value tells.
pub(crate) enum Meaning {
    /// This observation of this kind, whatever the value.
    Fixed(&'static str, Observation),
    /// How the conditions at this site came to this outcome.
    Evaluation(u32, Conditions, bool),
    /// The path of the routine at this site.
    Path(u32, Paths),
    /// Which definition reached a use, and the way that this use took.
    Use(Rc<Reaching>, Way),
}

/// The definitions that may reach one use, each by what the variable's word then holds: its site,
/// and the first of its goals that belong to this use.
pub(crate) type Reaching = HashMap<u32, Observation>;

/// Which of a use's goals is met.
pub(crate) enum Way {
    /// The only one, if the test ran the line of the probe in this slot. What ends a run or a routine
    /// between two marks is not seen otherwise.
    Computation(Option<u32>),
    /// That for this outcome of its decision.
    Outcome(u64),
    /// That for the value of the condition with this number, given the outcome.
    Condition(usize, Conditions, bool),
}

impl Meaning {
    /// `None` for what the source does not show to be possible, as after a jump inside a macro.
    pub fn of(&self, value: u64, ran: impl Fn(u32) -> bool) -> Option<(&'static str, Observation)> {
        match self {
            Self::Fixed(kind, observation) => Some((kind, *observation)),
            &Self::Evaluation(site, ref conditions, outcome) => {
                let value = evaluation(conditions, value, outcome)?.value();
                Some((kind::EVALUATIONS, Observation { site, value }))
            }
            &Self::Path(site, ref known) => (known.as_ref().is_none_or(|it| it.contains(&value)))
                .then_some((kind::PATHS, Observation { site, value })),
            Self::Use(reaching, way) => {
                let first = reaching.get(&(value as u32))?;
                let goal = match *way {
                    Way::Computation(line) => line.is_none_or(ran).then_some(0)?,
                    Way::Outcome(goal) => goal,
                    Way::Condition(number, ref conditions, outcome) => {
                        let mut values = evaluation(conditions, value, outcome)?.conditions();
                        values.find(|it| it.0 as usize == number)?.1.into()
                    }
                };
                let value = first.value + goal;
                Some((kind::USES, Observation { value, ..*first }))
            }
        }
    }
}

/// The value of each condition shows in what followed it.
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
        let value = conditions
            .get(number as usize)?
            .iter()
            .position(|it| *it == next)?;
        held |= (value as u32) << number;
    }
    Some(Evaluation {
        evaluated,
        held,
        outcome,
    })
}
