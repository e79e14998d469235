//! How near an input comes to a goal.

use std::cmp::Reverse;

/// How near an input comes to a goal. Fields are compared in order, and less is nearer.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Fitness {
    /// The approach level: how many decisions still lie between the run and the goal.
    pub level: u32,
    /// How often the decision where the run turned away also went the right way, as in a loop.
    pub passes: Reverse<u32>,
    /// The branch distance: how far the decision where the run missed the goal was from flipping.
    pub distance: u128,
}

impl Fitness {
    /// The best fitness, of an input that meets the goal.
    pub const MET: Self = Self {
        level: 0,
        passes: Reverse(u32::MAX),
        distance: 0,
    };
    /// The worst fitness, of an input that gives no hint of the way to the goal.
    pub const LOST: Self = Self::new(u32::MAX, u128::MAX);

    /// The fitness of an input that misses the goal, at an approach level and a branch distance.
    pub const fn new(level: u32, distance: u128) -> Self {
        Self {
            level,
            passes: Reverse(0),
            distance,
        }
    }

    /// Returns this fitness with `levels` added to its approach level.
    #[must_use]
    pub fn behind(self, levels: u32) -> Self {
        let level = self.level.saturating_add(levels);
        Self { level, ..self }
    }
}
