//! Draws random inputs.

use lab_statistics::Stream;

use crate::value::{MAX_LENGTH, Shape, Value};

/// The characters that are drawn most often. They are few, so that two strings often share some.
const COMMON: &str = "aaabbc0012 ";
const RARE: &str = "\n\t\0é€😀";
const FOREIGN: &str = "éßαβγδλωжя日本語€";
const SPECIAL_FLOATS: [f64; 4] = [0.0, f64::NAN, f64::INFINITY, f64::NEG_INFINITY];
/// When numbers of more digits than this are drawn, some are extremes such as `MAX` or NaN.
const PLAIN_DIGITS: u32 = 2;
const MAX_DRAWN_LENGTH: u32 = 24;

/// A seeded source of random inputs.
pub struct Sampler<'a> {
    random: Stream,
    examples: &'a [String],
}

impl<'a> Sampler<'a> {
    /// Makes the sampler for a seed and a name, which tells it from others with that seed. Half of
    /// the strings that it draws come from `examples`.
    pub fn new(seed: u64, name: &str, examples: &'a [String]) -> Self {
        // FNV-1a, which is the same in every release.
        let mix = |hash: u64, byte: u8| (hash ^ u64::from(byte)).wrapping_mul(0x100_0000_01b3);
        let number = name.bytes().fold(0xcbf2_9ce4_8422_2325, mix);
        let random = Stream::new(seed, "search", number);
        Self { random, examples }
    }

    /// Draws a value of a shape. Numbers lie within ±10 in round 0, and in a range ten times as
    /// wide in each later round. Past the shape's widest number, the ranges start again.
    pub fn draw(&mut self, shape: &Shape, round: u32) -> Value {
        self.value(shape, 1 + round % shape.digits())
    }

    /// Returns a copy of a value with up to three parts changed at random.
    pub(crate) fn perturb(&mut self, shape: &Shape, value: &Value, round: u32) -> Value {
        let mut value = value.clone();
        for _ in 0..=self.below(3) {
            let parts = shape.parts(&value);
            let (path, shape) = &parts[self.below(parts.len())];
            let is_twin = |(at, other): &&(_, &Shape)| other == shape && at != path;
            let twins = Vec::from_iter(parts.iter().filter(is_twin));
            let twin = twins.get(self.below(3 * twins.len() + 1));
            let twin = twin.and_then(|(at, _)| value.at(at));
            let new = match (shape, value.at(path), twin) {
                // Chance seldom makes two parts alike, and much code is about just that.
                (_, _, Some(copy)) => copy.clone(),
                (Shape::List(element), Some(list), _) => self.edit(element, list, round),
                _ => self.draw(shape, round),
            };
            value = value.with(path, new);
        }
        value
    }

    pub(crate) fn below(&mut self, bound: usize) -> usize {
        self.random.below(bound as u32) as usize
    }

    /// Reverses a short stretch of a list, or puts other elements in its place.
    fn edit(&mut self, element: &Shape, list: &Value, round: u32) -> Value {
        let parts = list.parts();
        let start = self.below(parts.len() + 1);
        let stretch = start..parts.len().min(start + self.below(4));
        let new = match self.below(4) {
            3 => Vec::from_iter(parts[stretch.clone()].iter().rev().cloned()),
            count => (0..count.min(MAX_LENGTH - parts.len()))
                .map(|_| self.draw(element, round))
                .collect(),
        };
        list.spliced(stretch, &new)
    }

    fn value(&mut self, shape: &Shape, digits: u32) -> Value {
        match shape {
            &Shape::Integer { zero, max } => Value::Integer(self.integer(zero, max, digits)),
            &Shape::Float { is_single } => Value::float(self.float(digits), is_single),
            Shape::Character => Value::Character(self.character()),
            Shape::List(element)
                if **element == Shape::Character
                    && let Some(text) = self.example() =>
            {
                let characters = text.chars().take(MAX_LENGTH);
                Value::Parts(characters.map(Value::Character).collect())
            }
            Shape::List(element) => {
                let length = self.random.below(MAX_DRAWN_LENGTH.min(3 + 2 * digits));
                if **element == Shape::Character && self.below(8) == 0 {
                    let characters = (0..length).map(|_| self.among(FOREIGN));
                    return Value::Parts(characters.map(Value::Character).collect());
                }
                let digits = self.at_most(digits);
                Value::Parts((0..length).map(|_| self.value(element, digits)).collect())
            }
            Shape::Group(all) => {
                Value::Parts(all.iter().map(|part| self.value(part, digits)).collect())
            }
            Shape::Choice(all) => {
                let chosen = self.below(all.len());
                Value::Choice(chosen, self.value(&all[chosen], digits).into())
            }
        }
    }

    fn integer(&mut self, zero: u128, max: u128, digits: u32) -> u128 {
        if digits > PLAIN_DIGITS && self.below(6) == 0 {
            let power = zero.saturating_add(1 << self.below(max.count_ones() as usize));
            let edges = [0, zero, max, power, power - 1];
            return edges[self.below(edges.len())].min(max);
        }
        let range = 10_u128.saturating_pow(self.at_most(digits));
        let low = zero.saturating_sub(range);
        let high = zero.saturating_add(range).min(max);
        let bits = (0..8).fold(0, |bits: u128, _| bits << 16 | self.below(1 << 16) as u128);
        let count = (high - low).checked_add(1);
        low + count.map_or(bits, |count| bits % count)
    }

    fn float(&mut self, digits: u32) -> f64 {
        if digits > PLAIN_DIGITS && self.below(12) == 0 {
            return SPECIAL_FLOATS[self.below(SPECIAL_FLOATS.len())];
        }
        let places = self.below(3) as u32;
        let scaled = self.integer(1 << 63, u64::MAX.into(), digits + places) as i128 - (1 << 63);
        scaled as f64 / 10_f64.powi(places as i32)
    }

    fn character(&mut self) -> char {
        match self.below(20) {
            0 => self.among(RARE),
            1..10 => self.among(COMMON),
            _ => (b' ' + self.below(95) as u8).into(),
        }
    }

    fn among(&mut self, characters: &str) -> char {
        let at = self.below(characters.chars().count());
        characters.chars().nth(at).unwrap_or_default()
    }

    fn example(&mut self) -> Option<&'a str> {
        let at = self.below(2 * self.examples.len().max(1));
        self.examples.get(at).map(String::as_str)
    }

    /// Draws a number of digits up to `digits`, as many goals need both large and small numbers.
    fn at_most(&mut self, digits: u32) -> u32 {
        digits.min(1 + self.random.below(2 * digits))
    }
}
