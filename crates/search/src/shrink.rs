//! Makes an input small.

use crate::{Shape, Value};

const MAX_TRIES: usize = 1500;
const PLAIN_CHARACTERS: [char; 6] = ['a', 'b', '0', '1', ' ', 'c'];

/// Simplifies one part at a time, for as long as the input still `serves`.
pub fn shrink(shape: &Shape, mut input: Value, mut serves: impl FnMut(&Value) -> bool) -> Value {
    let mut tries = 0;
    loop {
        let (before, mut next) = (input.clone(), 0);
        while let Some((path, shape)) = shape.parts(&input).get(next) {
            let simpler = input.at(path).map(|it| simpler(shape, it));
            let candidates = simpler.into_iter().flatten().take(MAX_TRIES - tries);
            let mut candidates = candidates.map(|it| input.with(path, it));
            match candidates.find(|it| (tries += 1, serves(it)).1) {
                Some(found) => input = found,
                None => next += 1,
            }
        }
        if input == before {
            return input;
        }
    }
}

/// The simplest come first.
fn simpler(shape: &Shape, value: &Value) -> Vec<Value> {
    match (shape, value) {
        (&Shape::Whole { zero, most }, &Value::Whole(it)) => {
            let size = it.abs_diff(zero);
            let cuts = std::iter::successors(Some(size), |it| Some(it / 2));
            let nearer = cuts.take_while(|it| *it > 0).map(|cut| size - cut);
            let sizes = (0..size.min(4)).chain(nearer.filter(|it| *it >= 4));
            let signed = sizes.map(|size| if it < zero { zero - size } else { zero + size });
            let positive = zero.checked_add(size).filter(|&to| it < zero && to <= most);
            signed.chain(positive).map(Value::Whole).collect()
        }
        (&Shape::Real { is_single }, &Value::Real(bits)) => {
            let it = f64::from_bits(bits);
            let rounded = (0..8).flat_map(|digits| format!("{it:.digits$e}").parse());
            let all = [0.0, 1.0, 2.0, it.abs()].into_iter().chain(rounded);
            let rank = |it: f64| {
                let text = match is_single {
                    true => format!("{:?}", it as f32),
                    false => format!("{it:?}"),
                };
                (!it.is_finite(), text.len(), it.abs().to_bits())
            };
            let simpler = all.filter(|other| rank(*other) < rank(it));
            let mut simpler = Vec::from_iter(simpler.map(|it| Value::real(it, is_single)));
            simpler.retain(|it| it != value);
            simpler
        }
        (_, Value::Character(it)) => {
            let plainer = PLAIN_CHARACTERS.iter().take_while(|other| *other != it);
            plainer.copied().map(Value::Character).collect()
        }
        (Shape::List(_), Value::Parts(parts)) => {
            let widths = std::iter::successors(Some(parts.len()), |it| Some(it / 2));
            let cuts = widths.take_while(|it| *it > 0).flat_map(|width| {
                let starts = (0..=parts.len() - width).step_by(width);
                starts.map(move |start| start..start + width)
            });
            cuts.map(|it| value.spliced(it, &[])).collect()
        }
        (Shape::Choice(all), Value::Choice(chosen, _)) => {
            let others = all
                .iter()
                .enumerate()
                .map(|(at, it)| (at, Value::Choice(at, simplest(it).into())));
            let mut others = Vec::from_iter(others.map(|(at, it)| ((shape.size(&it), at), it)));
            others.retain(|it| it.0.1 != *chosen && it.0 < (shape.size(value), *chosen));
            others.sort_by_key(|it| it.0);
            others.into_iter().map(|it| it.1).collect()
        }
        _ => Vec::new(),
    }
}

fn simplest(shape: &Shape) -> Value {
    match shape {
        Shape::Whole { zero, .. } => Value::Whole(*zero),
        Shape::Real { .. } => Value::Real(0),
        Shape::Character => Value::Character(PLAIN_CHARACTERS[0]),
        Shape::List(_) => Value::Parts(Vec::new()),
        Shape::Group(all) => Value::Parts(all.iter().map(simplest).collect()),
        Shape::Choice(all) => {
            let each = all
                .iter()
                .enumerate()
                .map(|(at, it)| Value::Choice(at, simplest(it).into()));
            each.min_by_key(|it| shape.size(it))
                .unwrap_or(Value::Parts(Vec::new()))
        }
    }
}
