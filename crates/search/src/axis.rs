//! The ways in which an input can move by whole steps.

use crate::value::{MAX_LENGTH, Path};
use crate::{Sampler, Shape, Value};

/// The decimal places to which a real number is searched, before its last bits are.
const PLACES: [i32; 5] = [0, 1, 2, 4, 7];

#[derive(Clone)]
pub(crate) struct Axis {
    path: Path,
    step: Step,
}

#[derive(Clone)]
enum Step {
    /// With the greatest value.
    Whole(u128),
    Character,
    /// So many places after the point, and whether it has single precision.
    Decimal(i32, bool),
    /// To the next number that can be represented.
    Adjacent(bool),
    /// A list grows by this element.
    Length(Value),
}

/// Each axis with its steps for one step in this direction.
pub(crate) type Direction = Vec<(Axis, i128)>;

impl Axis {
    /// Those of one part, coarse ones first.
    pub fn of(path: &Path, shape: &Shape, sampler: &mut Sampler) -> Vec<Self> {
        let steps = match *shape {
            Shape::Whole { most, .. } => vec![Step::Whole(most)],
            Shape::Character => vec![Step::Character],
            Shape::Real { is_single } => (PLACES.iter().map(|it| Step::Decimal(*it, is_single)))
                .chain([Step::Adjacent(is_single)])
                .collect(),
            Shape::List(ref of) => vec![Step::Length(sampler.draw(of, 0))],
            Shape::Group(_) | Shape::Choice(_) => Vec::new(),
        };
        let path = || path.clone();
        Vec::from_iter(steps.into_iter().map(|step| Self { path: path(), step }))
    }

    pub fn all(shape: &Shape, value: &Value, sampler: &mut Sampler) -> Vec<Self> {
        let parts = shape.parts(value).into_iter();
        (parts.flat_map(|(path, shape)| Self::of(&path, shape, sampler))).collect()
    }

    /// The bits of the longest move that is worth a try.
    pub fn reach(&self) -> u32 {
        match self.step {
            Step::Whole(most) => most.count_ones().min(126),
            Step::Character => 7,
            Step::Decimal(0, _) => 24,
            Step::Decimal(..) => 0,
            Step::Adjacent(true) => 31,
            Step::Adjacent(false) => 63,
            Step::Length(_) => 6,
        }
    }

    /// A move ends at the border of the shape.
    fn shift(&self, input: &mut Value, steps: i128) {
        let Some(part) = input.at_mut(&self.path).filter(|_| steps != 0) else {
            return;
        };
        let within = |from: u128, most: u128| from.saturating_add_signed(steps).min(most);
        match (&self.step, part) {
            (Step::Whole(most), Value::Whole(it)) => *it = within(*it, *most),
            (Step::Character, Value::Character(it)) => {
                let code = within((*it).into(), char::MAX.into()) as u32;
                *it = char::from_u32(code).unwrap_or('\u{e000}');
            }
            (&Step::Decimal(places, is_single), part @ &mut Value::Real(bits)) => {
                let scale = 10_f64.powi(places);
                let moved = ((f64::from_bits(bits) * scale).round() + steps as f64) / scale;
                *part = Value::real(moved, is_single);
            }
            (&Step::Adjacent(is_single), Value::Real(bits)) => {
                *bits = adjacent(f64::from_bits(*bits), steps, is_single).to_bits();
            }
            (Step::Length(element), Value::Parts(parts)) => {
                let length = within(parts.len() as u128, MAX_LENGTH as u128);
                parts.resize(length as usize, element.clone());
            }
            _ => {}
        }
    }
}

pub(crate) fn moved(input: &Value, direction: &[(Axis, i128)], steps: i128) -> Value {
    let mut copy = input.clone();
    for (axis, ratio) in direction {
        axis.shift(&mut copy, steps.saturating_mul(*ratio));
    }
    copy
}

/// The bits of a float without its sign count the floats between it and zero.
fn adjacent(from: f64, steps: i128, is_single: bool) -> f64 {
    let bits = |it: f64| match is_single {
        true => i128::from((it as f32).to_bits()),
        false => i128::from(it.to_bits()),
    };
    let rank = bits(from.abs()) * if from < 0.0 { -1 } else { 1 };
    let end = bits(f64::INFINITY);
    let rank = rank.saturating_add(steps).clamp(-end, end);
    let size = match is_single {
        true => f32::from_bits(rank.unsigned_abs() as u32).into(),
        false => f64::from_bits(rank.unsigned_abs() as u64),
    };
    if rank < 0 { -size } else { size }
}
