//! Works out whether two operators give one value on the same plain numbers.

use crate::layout::OPERATORS;

/// An operand whose operators run none of the subject's code.
#[derive(Clone, Copy)]
pub enum Scalar {
    /// An integer, a `bool` or a `char`: its value, and the least and the greatest value of its
    /// type.
    Integer(i128, i128, i128),
    Single(f32),
    Double(f64),
}

/// What an operator gives. An overflow or a division by zero is another value than any number.
enum Value {
    Bits(i128),
    Panic,
}

/// How the values of two operators compare.
#[derive(Debug, PartialEq)]
pub enum Comparison {
    Same,
    Different,
    BothOverflow,
}

/// Compares what two operators, given as positions in [`OPERATORS`], make of these operands. Returns
/// `None` if one of them does not apply to such operands.
pub fn differ(operators: [usize; 2], left: Scalar, right: Scalar) -> Option<Comparison> {
    let value = |operator: usize| apply(OPERATORS.get(operator)?, left, right);
    Some(match (value(operators[0])?, value(operators[1])?) {
        (Value::Bits(one), Value::Bits(other)) if one == other => Comparison::Same,
        (Value::Panic, Value::Panic) => Comparison::BothOverflow,
        _ => Comparison::Different,
    })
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
        .map(|x| Value::Bits(if x.is_nan() { -1 } else { x.to_bits().into() }))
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
    let shift = u32::try_from(right).ok().filter(|&shift| shift < bits);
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
        "<<" => shift.map(|shift| cut(left << shift)),
        ">>" => shift.map(|shift| left >> shift),
        _ => return None,
    };
    let fitting = value.filter(|value| (least..=most).contains(value));
    Some(fitting.map_or(Value::Panic, Value::Bits))
}

#[cfg(test)]
mod tests {
    use super::Comparison::*;
    use super::*;

    #[track_caller]
    fn check(operators: [&str; 2], [left, right]: [Scalar; 2], expected: Option<Comparison>) {
        let position = |name| OPERATORS.iter().position(|known| *known == name).unwrap();
        assert_eq!(differ(operators.map(position), left, right), expected);
    }

    fn bytes(values: [i128; 2]) -> [Scalar; 2] {
        values.map(|value| Scalar::Integer(value, 0, 255))
    }

    #[test]
    fn operators_differ_where_their_values_do() {
        check(["+", "*"], bytes([2, 2]), Some(Same));
        check(["+", "*"], bytes([2, 3]), Some(Different));
        check(["<", "<="], bytes([3, 3]), Some(Different));
    }

    #[test]
    fn two_overflows_are_told_apart_from_equal_values_and_a_shift_drops_bits() {
        check(["+", "*"], bytes([200, 200]), Some(BothOverflow));
        check(["<<", "&"], bytes([128, 1]), Some(Same));
        check(
            ["%", "/"],
            [
                Scalar::Integer(-128, -128, 127),
                Scalar::Integer(-1, -128, 127),
            ],
            Some(BothOverflow),
        );
    }

    #[test]
    fn all_nans_are_alike_and_floats_have_no_bit_operators() {
        check(["/", "%"], [Scalar::Double(0.0); 2], Some(Same));
        check(["+", "&"], [Scalar::Single(1.0); 2], None);
    }
}
