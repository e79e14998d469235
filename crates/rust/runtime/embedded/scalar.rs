//! Works out whether two operators give one value on the same plain numbers.

use crate::layout::OPERATORS;

/// An operand whose operators run none of the subject's code.
#[derive(Clone, Copy)]
pub enum Scalar {
    /// The value, and the least and the greatest of its type. `bool` and `char` are such too.
    Integer(i128, i128, i128),
    Single(f32),
    Double(f64),
}

/// What an operator gives. An overflow or a division by zero is a value of its own.
#[derive(PartialEq)]
enum Value {
    Bits(i128),
    Panic,
}

/// The operators are positions in [`OPERATORS`]. `None` if it cannot be told.
pub fn differ(operators: [usize; 2], left: Scalar, right: Scalar) -> Option<bool> {
    let value = |operator: usize| apply(OPERATORS.get(operator)?, left, right);
    Some(value(operators[0])? != value(operators[1])?)
}

macro_rules! on_floats {
    ($operator:expr, $left:expr, $right:expr) => {
        match $operator {
            "+" => Some($left + $right),
            "-" => Some($left - $right),
            "*" => Some($left * $right),
            "/" => Some($left / $right),
            "%" => Some($left % $right),
            _ => None,
        }
        .map(|it| Value::Bits(if it.is_nan() { -1 } else { it.to_bits().into() }))
    };
}

fn apply(operator: &str, left: Scalar, right: Scalar) -> Option<Value> {
    match (left, right) {
        (Scalar::Integer(left, least, most), Scalar::Integer(right, ..)) => {
            compare(operator, left, right)
                .or_else(|| on_integers(operator, [left, right], [least, most]))
        }
        (Scalar::Single(left), Scalar::Single(right)) => {
            compare(operator, left, right).or_else(|| on_floats!(operator, left, right))
        }
        (Scalar::Double(left), Scalar::Double(right)) => {
            compare(operator, left, right).or_else(|| on_floats!(operator, left, right))
        }
        _ => None,
    }
}

fn compare<T: PartialOrd>(operator: &str, left: T, right: T) -> Option<Value> {
    let holds = match operator {
        "==" => left == right,
        "!=" => left != right,
        "<" => left < right,
        "<=" => left <= right,
        ">" => left > right,
        ">=" => left >= right,
        _ => return None,
    };
    Some(Value::Bits(holds.into()))
}

fn on_integers(
    operator: &str,
    [left, right]: [i128; 2],
    [least, most]: [i128; 2],
) -> Option<Value> {
    let bits = most.count_ones() + u32::from(least < 0);
    let shift = u32::try_from(right).ok().filter(|&it| it < bits);
    // A shift drops the bits that leave the type.
    let cut =
        |value: i128| (value.wrapping_sub(least) & most.wrapping_sub(least)).wrapping_add(least);
    let value = match operator {
        "+" => left.checked_add(right),
        "-" => left.checked_sub(right),
        "*" => left.checked_mul(right),
        "/" => left.checked_div(right),
        "%" => left
            .checked_rem(right)
            .filter(|_| (left, right) != (least, -1)),
        "&" => Some(left & right),
        "|" => Some(left | right),
        "^" => Some(left ^ right),
        "<<" => shift.map(|it| cut(left << it)),
        ">>" => shift.map(|it| left >> it),
        _ => return None,
    };
    Some(
        value
            .filter(|it| (least..=most).contains(it))
            .map_or(Value::Panic, Value::Bits),
    )
}
