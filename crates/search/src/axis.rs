//! The ways in which an input can move by whole steps.

use crate::sampler::Sampler;
use crate::value::{MAX_LENGTH, Path, Shape, Value};

/// The decimal places in which the search changes a float, before it tries adjacent floats.
const PLACES: [i32; 5] = [0, 1, 2, 4, 7];

/// One part of an input, and the unit in which a search changes it.
#[derive(Clone)]
pub(crate) struct Axis {
    path: Path,
    step: Step,
}

#[derive(Clone)]
enum Step {
    /// A search step that changes an integer by one, up to this greatest value.
    Integer(u128),
    Character,
    /// A float changes by one in this decimal place. The flag is true for an `f32`.
    Decimal(i32, bool),
    /// A float moves to the next one that can be represented. The flag is true for an `f32`.
    Adjacent(bool),
    /// A search step that drops a list's last element, or appends this value.
    Length(Value),
}

/// A move that changes several parts of an input at once, with the number of steps for each.
pub(crate) type Direction = Vec<(Axis, i128)>;

impl Axis {
    /// Lists the units in which a search can change the part of an input at `path`, coarse first.
    pub fn of(path: &Path, shape: &Shape, sampler: &mut Sampler) -> Vec<Self> {
        let steps = match *shape {
            Shape::Integer { max, .. } => vec![Step::Integer(max)],
            Shape::Character => vec![Step::Character],
            Shape::Float { is_single } => PLACES
                .iter()
                .map(|places| Step::Decimal(*places, is_single))
                .chain([Step::Adjacent(is_single)])
                .collect(),
            Shape::List(ref element) => vec![Step::Length(sampler.draw(element, 0))],
            Shape::Group(_) | Shape::Choice(_) => Vec::new(),
        };
        let path = || path.clone();
        Vec::from_iter(steps.into_iter().map(|step| Self { path: path(), step }))
    }

    pub fn all(shape: &Shape, value: &Value, sampler: &mut Sampler) -> Vec<Self> {
        let parts = shape.parts(value).into_iter();
        Vec::from_iter(parts.flat_map(|(path, shape)| Self::of(&path, shape, sampler)))
    }

    /// The base-2 logarithm of the longest move along this axis that is worth a try.
    pub fn reach(&self) -> u32 {
        match self.step {
            Step::Integer(max) => max.count_ones().min(126),
            Step::Character => 7,
            Step::Decimal(0, _) => 24,
            Step::Decimal(..) => 0,
            Step::Adjacent(true) => 31,
            Step::Adjacent(false) => 63,
            Step::Length(_) => 6,
        }
    }

    fn shift(&self, input: &mut Value, steps: i128) {
        let Some(part) = input.at_mut(&self.path).filter(|_| steps != 0) else {
            return;
        };
        let within = |from: u128, max: u128| from.saturating_add_signed(steps).min(max);
        match (&self.step, part) {
            (Step::Integer(max), Value::Integer(number)) => *number = within(*number, *max),
            (Step::Character, Value::Character(character)) => {
                let code = within((*character).into(), char::MAX.into()) as u32;
                *character = char::from_u32(code).unwrap_or('\u{e000}');
            }
            (&Step::Decimal(places, is_single), part @ &mut Value::Float(bits)) => {
                let scale = 10_f64.powi(places);
                let moved = ((f64::from_bits(bits) * scale).round() + steps as f64) / scale;
                *part = Value::float(moved, is_single);
            }
            (&Step::Adjacent(is_single), Value::Float(bits)) => {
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

/// Returns the float that lies `steps` representable values away, by counting in its bits.
fn adjacent(from: f64, steps: i128, is_single: bool) -> f64 {
    let bits = |value: f64| {
        if is_single {
            i128::from((value as f32).to_bits())
        } else {
            i128::from(value.to_bits())
        }
    };
    let rank = bits(from.abs()) * if from < 0.0 { -1 } else { 1 };
    let end = bits(f64::INFINITY);
    let rank = rank.saturating_add(steps).clamp(-end, end);
    let size = if is_single {
        f32::from_bits(rank.unsigned_abs() as u32).into()
    } else {
        f64::from_bits(rank.unsigned_abs() as u64)
    };
    if rank < 0 { -size } else { size }
}
