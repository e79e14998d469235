//! The fitness function as the search methods see it, behind a cache and a budget.

use std::collections::HashMap;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};

use crate::fitness::Fitness;
use crate::sampler::Sampler;
use crate::value::{Shape, Value};

const MAX_CACHED: usize = 1 << 22;

#[derive(Clone)]
pub(crate) struct SearchPoint {
    pub input: Value,
    pub fitness: Fitness,
}

/// Why a search ends early. It is returned as an error, so that `?` leaves all loops.
pub(crate) enum End {
    Found(Value),
    OutOfBudget,
}

/// The inputs of one search and their fitness function, with a cache and a budget of evaluations.
pub(crate) struct Landscape<'a, 'b> {
    pub shape: &'a Shape,
    pub sampler: &'a mut Sampler<'b>,
    pub goal: &'a mut dyn FnMut(&Value) -> Option<Fitness>,
    pub cache: HashMap<u64, Fitness>,
    pub budget: u64,
}

impl Landscape<'_, '_> {
    pub fn evaluate(&mut self, input: Value) -> Result<SearchPoint, End> {
        let key = BuildHasherDefault::<DefaultHasher>::default().hash_one(&input);
        if let Some(&fitness) = self.cache.get(&key) {
            return Ok(SearchPoint { input, fitness });
        }
        self.budget = self.budget.checked_sub(1).ok_or(End::OutOfBudget)?;
        let fitness = (self.goal)(&input).ok_or(End::OutOfBudget)?;
        if fitness == Fitness::MET {
            return Err(End::Found(input));
        } else if self.cache.len() == MAX_CACHED {
            self.cache.clear();
        }
        self.cache.insert(key, fitness);
        Ok(SearchPoint { input, fitness })
    }

    pub fn improve(&mut self, best: &mut SearchPoint, input: Value) -> Result<Fitness, End> {
        let point = self.evaluate(input)?;
        let fitness = point.fitness;
        if fitness < best.fitness {
            *best = point;
        }
        Ok(fitness)
    }

    /// Lists copies of the input with each other alternative of the choice at `path`, newly drawn.
    pub fn alternatives(&mut self, input: &Value, path: &[usize], shape: &Shape) -> Vec<Value> {
        let (Shape::Choice(all), Some(Value::Choice(chosen, _))) = (shape, input.at(path)) else {
            return Vec::new();
        };
        let others = (0..all.len()).filter(|at| at != chosen);
        let drawn = others.map(|at| Value::Choice(at, self.sampler.draw(&all[at], 0).into()));
        drawn.map(|choice| input.with(path, choice)).collect()
    }

    pub fn draw(&mut self, round: u32) -> Value {
        self.sampler.draw(self.shape, round)
    }
}
