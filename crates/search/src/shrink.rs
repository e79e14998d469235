//! Makes an input small.

use std::ops::{Add, Sub};

use crate::value::{Shape, Value};

const MAX_TRIES: usize = 1500;
const PLAIN_CHARACTERS: [char; 6] = ['a', 'b', '0', '1', ' ', 'c'];

/// Simplifies an input one part at a time, keeping each change that `still_works` accepts.
pub fn shrink(
    shape: &Shape,
    mut input: Value,
    mut still_works: impl FnMut(&Value) -> bool,
) -> Value {
    let mut tries = 0;
    loop {
        let (before, mut next) = (input.clone(), 0);
        while let Some((path, shape)) = shape.parts(&input).get(next) {
            let simpler = input.at(path).map(|part| simpler(shape, part));
            let candidates = simpler.into_iter().flatten().take(MAX_TRIES - tries);
            let mut candidates = candidates.map(|part| input.with(path, part));
            let works = |candidate: &Value| {
                tries += 1;
                still_works(candidate)
            };
            match candidates.find(works) {
                Some(found) => input = found,
                None => next += 1,
            }
        }
        if input == before {
            return input;
        }
    }
}

fn simpler(shape: &Shape, value: &Value) -> Vec<Value> {
    match (shape, value) {
        (&Shape::Integer { zero, max }, &Value::Integer(number)) => {
            let size = number.abs_diff(zero);
            let cuts = std::iter::successors(Some(size), |cut| Some(cut / 2));
            let nearer = cuts.take_while(|cut| *cut > 0).map(|cut| size - cut);
            let sizes = (0..size.min(4)).chain(nearer.filter(|size| *size >= 4));
            let sign = if number < zero { u128::sub } else { u128::add };
            let signed = sizes.map(|size| sign(zero, size));
            let positive = zero.checked_add(size);
            let positive = positive.filter(|&to| number < zero && to <= max);
            signed.chain(positive).map(Value::Integer).collect()
        }
        (&Shape::Float { is_single }, &Value::Float(bits)) => {
            let number = f64::from_bits(bits);
            let rounded = (0..8).flat_map(|digits| format!("{number:.digits$e}").parse());
            let all = [0.0, 1.0, 2.0, number.abs()].into_iter().chain(rounded);
            let rank = |number: f64| {
                let text = if is_single {
                    format!("{:?}", number as f32)
                } else {
                    format!("{number:?}")
                };
                (!number.is_finite(), text.len(), number.abs().to_bits())
            };
            let simpler = all.filter(|other| rank(*other) < rank(number));
            let mut simpler = Vec::from_iter(simpler.map(|other| Value::float(other, is_single)));
            simpler.retain(|other| other != value);
            simpler
        }
        (_, Value::Character(character)) => {
            let plain = PLAIN_CHARACTERS.into_iter();
            let plainer = plain.take_while(|other| other != character);
            plainer.map(Value::Character).collect()
        }
        (Shape::List(_), Value::Parts(parts)) => {
            let widths = std::iter::successors(Some(parts.len()), |width| Some(width / 2));
            let cuts = widths.take_while(|width| *width > 0).flat_map(|width| {
                let starts = (0..=parts.len() - width).step_by(width);
                starts.map(move |start| start..start + width)
            });
            cuts.map(|cut| value.spliced(cut, &[])).collect()
        }
        (Shape::Choice(all), Value::Choice(chosen, _)) => {
            let rank = |at: usize| (shape.size(&simplest_choice(all, at)), at);
            let limit = (shape.size(value), *chosen);
            let mut others = Vec::from_iter((0..all.len()).filter(|at| at != chosen).map(rank));
            others.retain(|rank| *rank < limit);
            others.sort_unstable();
            Vec::from_iter(others.into_iter().map(|(_, at)| simplest_choice(all, at)))
        }
        _ => Vec::new(),
    }
}

fn simplest(shape: &Shape) -> Value {
    match shape {
        Shape::Integer { zero, .. } => Value::Integer(*zero),
        Shape::Float { .. } => Value::Float(0),
        Shape::Character => Value::Character(PLAIN_CHARACTERS[0]),
        Shape::List(_) => Value::Parts(Vec::new()),
        Shape::Group(all) => Value::Parts(all.iter().map(simplest).collect()),
        Shape::Choice(all) => {
            let each = (0..all.len()).map(|at| simplest_choice(all, at));
            each.min_by_key(|choice| shape.size(choice))
                .unwrap_or(Value::Parts(Vec::new()))
        }
    }
}

fn simplest_choice(alternatives: &[Shape], at: usize) -> Value {
    Value::Choice(at, simplest(&alternatives[at]).into())
}
