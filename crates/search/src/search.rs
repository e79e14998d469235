//! One search: its method, its budget, its restarts and its cache.

use std::collections::HashMap;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};

use crate::line::LineSearch::{self, Geometric, IteratedPattern, Lattice};
use crate::{Sampler, Shape, Value, avm, hill_climb};

/// The cache is emptied when it holds this many.
const MAX_CACHED: usize = 1 << 22;

/// How near an input comes to a goal. Less is nearer, field by field.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Fitness {
    /// How many decisions still lie in the way.
    pub level: u32,
    /// How often the first of them went the right way before it went wrong, as in a loop.
    pub passes: std::cmp::Reverse<u32>,
    /// How far it was from going the right way then.
    pub distance: u128,
}

/// How inputs are chosen.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Method {
    /// The next three in turn, one for each start.
    Avm,
    /// The alternating variable method with iterated pattern search.
    AvmIps,
    /// Likewise, with geometric search.
    AvmGs,
    /// Likewise, with lattice search.
    AvmLs,
    /// Steepest ascent, with a step that widens when no neighbour is better.
    HillClimb,
    /// Independent draws.
    Random,
}

/// The settings of a search.
#[derive(Clone, Copy, Debug)]
pub struct Search {
    /// How inputs are chosen.
    pub method: Method,
    /// The most evaluations. An input that comes again takes none.
    pub budget: u64,
    /// The most restarts. `Random` has none, and ends after so many draws in a row that are not new.
    pub retries: u32,
}

/// An input with its fitness.
#[derive(Clone)]
pub(crate) struct Point {
    pub input: Value,
    pub fitness: Fitness,
}

/// Why a search ends.
pub(crate) enum End {
    Found(Value),
    Spent,
}

/// What the methods work with.
pub(crate) struct Landscape<'a, 'b> {
    pub shape: &'a Shape,
    pub sampler: &'a mut Sampler<'b>,
    goal: &'a mut dyn FnMut(&Value) -> Option<Fitness>,
    cache: HashMap<u64, Fitness>,
    budget: u64,
}

impl Fitness {
    /// The goal is met.
    pub const MET: Self = Self {
        level: 0,
        passes: std::cmp::Reverse(u32::MAX),
        distance: 0,
    };
    /// Nothing shows the way.
    pub const LOST: Self = Self::new(u32::MAX, u128::MAX);

    /// That of a miss.
    pub const fn new(level: u32, distance: u128) -> Self {
        Self {
            level,
            passes: std::cmp::Reverse(0),
            distance,
        }
    }

    /// With so many more decisions in the way.
    #[must_use]
    pub fn behind(self, levels: u32) -> Self {
        let level = self.level.saturating_add(levels);
        Self { level, ..self }
    }
}

impl Method {
    /// Each with its name.
    pub const ALL: [(&str, Self); 6] = [
        ("avm", Self::Avm),
        ("avm-ips", Self::AvmIps),
        ("avm-gs", Self::AvmGs),
        ("avm-ls", Self::AvmLs),
        ("hill-climb", Self::HillClimb),
        ("random", Self::Random),
    ];

    /// As users call it.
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
    /// An input for which `goal` gives [`Fitness::MET`]. `goal` ends the search by giving `None`.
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
            landscape.point(input)?;
            repeats = if landscape.budget < budget {
                0
            } else {
                repeats + 1
            };
            round = round.wrapping_add(1);
        }
        Ok(())
    }

    fn climb(&self, landscape: &mut Landscape, earlier: &[Value]) -> Result<(), End> {
        let first = earlier.first().cloned();
        let first = first.unwrap_or_else(|| landscape.draw(0));
        let mut best = landscape.point(first)?;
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
                    (landscape.sampler).perturb(landscape.shape, base, start / 2)
                }
            };
            let mut point = landscape.point(input)?;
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

impl Landscape<'_, '_> {
    pub fn point(&mut self, input: Value) -> Result<Point, End> {
        let key = BuildHasherDefault::<DefaultHasher>::default().hash_one(&input);
        if let Some(&fitness) = self.cache.get(&key) {
            return Ok(Point { input, fitness });
        }
        self.budget = self.budget.checked_sub(1).ok_or(End::Spent)?;
        let fitness = (self.goal)(&input).ok_or(End::Spent)?;
        if fitness == Fitness::MET {
            return Err(End::Found(input));
        } else if self.cache.len() == MAX_CACHED {
            self.cache.clear();
        }
        self.cache.insert(key, fitness);
        Ok(Point { input, fitness })
    }

    /// Moves `best` to the input if that is better. Returns the input's fitness.
    pub fn improve(&mut self, best: &mut Point, input: Value) -> Result<Fitness, End> {
        let point = self.point(input)?;
        let fitness = point.fitness;
        if fitness < best.fitness {
            *best = point;
        }
        Ok(fitness)
    }

    /// The input with each other alternative of the choice at this path.
    pub fn alternatives(&mut self, input: &Value, path: &[usize], shape: &Shape) -> Vec<Value> {
        let (Shape::Choice(all), Some(Value::Choice(chosen, _))) = (shape, input.at(path)) else {
            return Vec::new();
        };
        let others = all.iter().enumerate().filter(|it| it.0 != *chosen);
        let drawn = others.map(|(at, it)| Value::Choice(at, self.sampler.draw(it, 0).into()));
        drawn.map(|it| input.with(path, it)).collect()
    }

    fn draw(&mut self, round: u32) -> Value {
        self.sampler.draw(self.shape, round)
    }
}
