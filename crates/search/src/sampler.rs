//! Draws inputs by chance.

use lab_statistics::Stream;

use crate::value::MAX_LENGTH;
use crate::{Shape, Value};

/// Few letters, so that two texts often share some.
const COMMON: &str = "aaabbc0012 ";
const RARE: &str = "\n\t\0é€😀";
/// Some texts have no ASCII at all.
const FOREIGN: &str = "éßαβγδλωжя日本語€";
const ODD_REALS: [f64; 4] = [0.0, f64::NAN, f64::INFINITY, f64::NEG_INFINITY];
/// Ranges of more digits than this also give the ends of a type.
const PLAIN_DIGITS: u32 = 2;
const MAX_DRAWN_LENGTH: u32 = 24;

/// A seeded source of inputs.
pub struct Sampler<'a> {
    random: Stream,
    examples: &'a [String],
}

impl<'a> Sampler<'a> {
    /// Samplers differ if their seed or their name does. Half of the texts come from the examples.
    pub fn new(seed: u64, name: &str, examples: &'a [String]) -> Self {
        // FNV-1a, which is the same in every release.
        let mix = |hash: u64, byte: u8| (hash ^ u64::from(byte)).wrapping_mul(0x100_0000_01b3);
        let number = name.bytes().fold(0xcbf2_9ce4_8422_2325, mix);
        let random = Stream::new(seed, "search", number);
        Self { random, examples }
    }

    /// Numbers lie within ±10 in round 0, and in a range ten times as wide in each later one. Past
    /// the widest type, that begins again.
    pub fn draw(&mut self, shape: &Shape, round: u32) -> Value {
        self.value(shape, 1 + round % shape.digits())
    }

    /// A value that differs from this one in up to three parts.
    pub(crate) fn perturb(&mut self, shape: &Shape, value: &Value, round: u32) -> Value {
        let mut value = value.clone();
        for _ in 0..=self.below(3) {
            let parts = shape.parts(&value);
            let (path, shape) = &parts[self.below(parts.len())];
            let twins = Vec::from_iter(parts.iter().filter(|it| it.1 == *shape && it.0 != *path));
            let twin = twins.get(self.below(3 * twins.len() + 1));
            let new = match (shape, value.at(path), twin.and_then(|it| value.at(&it.0))) {
                // Chance seldom makes two parts alike, and much code is about just that.
                (_, _, Some(copy)) => copy.clone(),
                (Shape::List(of), Some(list), _) => self.edit(of, list, round),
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
    fn edit(&mut self, of: &Shape, list: &Value, round: u32) -> Value {
        let parts = list.parts();
        let start = self.below(parts.len() + 1);
        let stretch = start..parts.len().min(start + self.below(4));
        let new = match self.below(4) {
            3 => Vec::from_iter(parts[stretch.clone()].iter().rev().cloned()),
            count => (0..count.min(MAX_LENGTH - parts.len()))
                .map(|_| self.draw(of, round))
                .collect(),
        };
        list.spliced(stretch, &new)
    }

    fn value(&mut self, shape: &Shape, digits: u32) -> Value {
        match shape {
            &Shape::Whole { zero, most } => Value::Whole(self.whole(zero, most, digits)),
            &Shape::Real { is_single } => Value::real(self.real(digits), is_single),
            Shape::Character => Value::Character(self.character()),
            Shape::List(of)
                if **of == Shape::Character
                    && let Some(text) = self.example() =>
            {
                Value::Parts(
                    text.chars()
                        .take(MAX_LENGTH)
                        .map(Value::Character)
                        .collect(),
                )
            }
            Shape::List(of) => {
                let length = self.random.below(MAX_DRAWN_LENGTH.min(3 + 2 * digits));
                if **of == Shape::Character && self.below(8) == 0 {
                    return Value::Parts(
                        (0..length)
                            .map(|_| Value::Character(self.among(FOREIGN)))
                            .collect(),
                    );
                }
                let digits = self.at_most(digits);
                Value::Parts((0..length).map(|_| self.value(of, digits)).collect())
            }
            Shape::Group(all) => {
                Value::Parts(all.iter().map(|it| self.value(it, digits)).collect())
            }
            Shape::Choice(all) => {
                let chosen = self.below(all.len());
                Value::Choice(chosen, self.value(&all[chosen], digits).into())
            }
        }
    }

    fn whole(&mut self, zero: u128, most: u128, digits: u32) -> u128 {
        if digits > PLAIN_DIGITS && self.below(6) == 0 {
            let power = zero.saturating_add(1 << self.below(most.count_ones() as usize));
            let edges = [0, zero, most, power, power - 1];
            return edges[self.below(edges.len())].min(most);
        }
        let range = 10_u128.saturating_pow(self.at_most(digits));
        let (low, high) = (
            zero.saturating_sub(range),
            zero.saturating_add(range).min(most),
        );
        let bits = (0..8).fold(0, |it: u128, _| it << 16 | self.below(1 << 16) as u128);
        low + (high - low)
            .checked_add(1)
            .map_or(bits, |count| bits % count)
    }

    fn real(&mut self, digits: u32) -> f64 {
        if digits > PLAIN_DIGITS && self.below(12) == 0 {
            return ODD_REALS[self.below(ODD_REALS.len())];
        }
        let places = self.below(3) as u32;
        let scaled = self.whole(1 << 63, u64::MAX.into(), digits + places) as i128 - (1 << 63);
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

    /// Many goals need one number large and another small.
    fn at_most(&mut self, digits: u32) -> u32 {
        digits.min(1 + self.random.below(2 * digits))
    }
}
