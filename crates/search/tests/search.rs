//! The methods on goals whose answers are known.

use std::collections::HashSet;

use lab_search::{Fitness, Method, Sampler, Search, Shape, Value, shrink};

const ZERO: u128 = 1 << 63;
const AVM: [Method; 4] = [Method::Avm, Method::AvmIps, Method::AvmGs, Method::AvmLs];

fn numbers(count: usize) -> Shape {
    let (zero, max) = (ZERO, u64::MAX.into());
    Shape::Group(vec![Shape::Integer { zero, max }; count])
}

fn read(input: &Value) -> Vec<i128> {
    let number = |value: &Value| match value {
        Value::Integer(value) => *value as i128 - ZERO as i128,
        other => panic!("{other:?}"),
    };
    input.parts().iter().map(number).collect()
}

/// Each pair must be equal, in this order.
fn nested(pairs: &[(i128, i128)]) -> Fitness {
    let miss = pairs.iter().position(|pair| pair.0 != pair.1);
    miss.map_or(Fitness::MET, |at| {
        Fitness::new((pairs.len() - at) as u32, pairs[at].0.abs_diff(pairs[at].1))
    })
}

/// The input that was found, and all that were evaluated.
fn run(
    (method, seed): (Method, u64),
    shape: &Shape,
    goal: impl Fn(&Value) -> Fitness,
) -> (Option<Value>, Vec<Value>) {
    let (mut seen, budget, retries) = (Vec::new(), 3000, 1000);
    let search = Search {
        method,
        budget,
        retries,
    };
    let found = search.run(
        (shape, &[]),
        &mut Sampler::new(seed, "", &[]),
        &mut |input| {
            seen.push(input.clone());
            Some(goal(input))
        },
    );
    (found, seen)
}

#[test]
fn numbers_that_must_move_together_are_found() {
    for setting in AVM
        .into_iter()
        .flat_map(|setting| (0..10).map(move |seed| (setting, seed)))
    {
        let (found, _) = run(setting, &numbers(3), |input| {
            let input = read(input);
            nested(&[
                (input[0], input[1]),
                (input[2], 2 * input[1]),
                (input[0], 123_456_789),
            ])
        });
        let expected = [123_456_789, 123_456_789, 246_913_578];
        assert_eq!(read(&found.unwrap()), expected, "{setting:?}");
    }
}

#[test]
fn a_real_number_is_found_to_its_last_bit() {
    for (wanted, method) in [std::f64::consts::PI, -1e300, 2.5e-9, 0.1]
        .into_iter()
        .zip(AVM)
    {
        let (found, _) = run(
            (method, 1),
            &Shape::Float { is_single: false },
            |input| match input {
                Value::Float(bits) if *bits == wanted.to_bits() => Fitness::MET,
                Value::Float(bits) => {
                    Fitness::new(0, (f64::from_bits(*bits) - wanted).abs().to_bits().into())
                }
                other => panic!("{other:?}"),
            },
        );
        assert_eq!(found, Some(Value::Float(wanted.to_bits())));
    }
}

#[test]
fn hill_climbing_widens_its_step_across_a_plateau() {
    let (found, seen) = run((Method::HillClimb, 1), &numbers(1), |input| {
        nested(&[(read(input)[0] / 15, 20)])
    });
    assert_eq!(read(&found.unwrap())[0] / 15, 20);
    assert!(
        seen.iter().all(|input| read(input)[0].abs() < 320),
        "no restart"
    );
}

#[test]
fn every_method_keeps_its_budget_repeats_no_input_and_follows_its_seed() {
    for (name, method) in Method::ALL {
        assert_eq!(method.name(), name);
        let never = |input: &Value| Fitness::new(1, read(input)[0].unsigned_abs());
        let [first, again, other] = [1, 1, 2].map(|seed| run((method, seed), &numbers(2), never));
        assert_eq!((first.0, first.1.len()), (None, 3000), "{name}");
        assert_eq!(HashSet::<&Value>::from_iter(&first.1).len(), 3000);
        assert!(first.1 == again.1 && first.1 != other.1, "{name}");
    }
}

#[test]
fn a_search_of_two_inputs_ends() {
    let either = Shape::Choice(vec![Shape::Group(Vec::new()); 2]);
    for (_, method) in Method::ALL {
        assert_eq!(run((method, 1), &either, |_| Fitness::LOST).1.len(), 2);
    }
}

#[test]
fn each_round_draws_from_a_range_ten_times_as_wide() {
    let mut sampler = Sampler::new(1, "", &[]);
    for (round, range) in [(0, 10), (1, 100)] {
        let drawn = (0..2000).map(|_| read(&sampler.draw(&numbers(1), round))[0].abs());
        assert_eq!(drawn.max(), Some(range));
    }
}

#[test]
fn shrinking_ends_at_the_border_of_what_serves() {
    let shape = Shape::List(
        Shape::Integer {
            zero: ZERO,
            max: u64::MAX.into(),
        }
        .into(),
    );
    let serves = |input: &Value| read(input).iter().any(|number| *number > 777);
    let mut sampler = Sampler::new(1, "", &[]);
    let drawn = Vec::from_iter(
        (0..200)
            .map(|round| sampler.draw(&shape, round))
            .filter(serves),
    );
    assert!(drawn.len() > 50);
    for input in drawn {
        assert_eq!(read(&shrink(&shape, input, serves)), [778]);
    }
}
