//! One search: its method, its budget and its restarts.

use std::collections::HashMap;

use crate::fitness::Fitness;
use crate::landscape::{End, Landscape};
use crate::line::LineSearch::{self, Geometric, IteratedPattern, Lattice};
use crate::sampler::Sampler;
use crate::value::{Shape, Value};
use crate::{avm, hill_climb};

/// The algorithm by which a search chooses inputs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Method {
    /// The alternating variable method, with each of its three line searches in turn.
    Avm,
    /// The alternating variable method with iterated pattern search.
    AvmIps,
    /// The alternating variable method with geometric search.
    AvmGs,
    /// The alternating variable method with lattice search.
    AvmLs,
    /// Steepest ascent, with a step that widens when no neighbour is better.
    HillClimb,
    /// Random search, in which each input is drawn independently.
    Random,
}

/// The settings of a search for an input that meets one goal.
#[derive(Clone, Copy, Debug)]
pub struct Search {
    /// The algorithm that chooses inputs.
    pub method: Method,
    /// The most evaluations of the fitness function. An input that comes again costs none.
    pub budget: u64,
    /// The most restarts of a search. Random search ends after this many repeated inputs in a row.
    pub retries: u32,
}

impl Method {
    /// Every method, with its name on the command line.
    pub const ALL: [(&str, Self); 6] = [
        ("avm", Self::Avm),
        ("avm-ips", Self::AvmIps),
        ("avm-gs", Self::AvmGs),
        ("avm-ls", Self::AvmLs),
        ("hill-climb", Self::HillClimb),
        ("random", Self::Random),
    ];

    /// The method's name on the command line.
    pub fn name(self) -> &'static str {
        Self::ALL[self as usize].0
    }

    fn line_search(self, start: u32) -> Option<LineSearch> {
        match self {
            Self::Avm => Some([IteratedPattern, Geometric, Lattice][start as usize % 3]),
            Self::AvmIps => Some(IteratedPattern),
            Self::AvmGs => Some(Geometric),
            Self::AvmLs => Some(Lattice),
            Self::HillClimb | Self::Random => None,
        }
    }
}

impl Search {
    /// Searches for an input of this shape for which the fitness function `goal` gives
    /// [`Fitness::MET`]. `goal` can end the search by returning `None`.
    ///
    /// It starts from the best of the `earlier` inputs. Restarts then alternate between a new draw
    /// in a wider range, and a change of the best input so far or of an earlier one.
    pub fn run(
        &self,
        (shape, earlier): (&Shape, &[Value]),
        sampler: &mut Sampler,
        goal: &mut dyn FnMut(&Value) -> Option<Fitness>,
    ) -> Option<Value> {
        let mut landscape = Landscape {
            cache: HashMap::new(),
            budget: self.budget,
            shape,
            sampler,
            goal,
        };
        let result = match self.method {
            Method::Random => self.draw(&mut landscape),
            _ => self.climb(&mut landscape, earlier),
        };
        match result {
            Err(End::Found(input)) => Some(input),
            _ => None,
        }
    }

    fn draw(&self, landscape: &mut Landscape) -> Result<(), End> {
        let (mut round, mut repeats) = (0_u32, 0);
        while repeats <= self.retries {
            let (input, budget) = (landscape.draw(round), landscape.budget);
            landscape.evaluate(input)?;
            let is_new = landscape.budget < budget;
            repeats = if is_new { 0 } else { repeats + 1 };
            round = round.wrapping_add(1);
        }
        Ok(())
    }

    fn climb(&self, landscape: &mut Landscape, earlier: &[Value]) -> Result<(), End> {
        let first = earlier.first().cloned();
        let first = first.unwrap_or_else(|| landscape.draw(0));
        let mut best = landscape.evaluate(first)?;
        for input in earlier {
            landscape.improve(&mut best, input.clone())?;
        }
        for start in 0..=self.retries {
            let input = match start {
                0 => best.input.clone(),
                _ if start % 2 == 1 => landscape.draw(start / 2),
                _ => {
                    let other = earlier.get(landscape.sampler.below(2 * earlier.len() + 1));
                    let base = other.unwrap_or(&best.input);
                    landscape.sampler.perturb(landscape.shape, base, start / 2)
                }
            };
            let mut point = landscape.evaluate(input)?;
            match self.method.line_search(start) {
                Some(line_search) => avm::climb(landscape, &mut point, line_search)?,
                None => hill_climb::climb(landscape, &mut point)?,
            }
            if point.fitness <= best.fitness {
                best = point;
            }
        }
        Ok(())
    }
}
