//! τ-b against scipy and against a count of every pair.

use lab_statistics::kendall;
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use serde_json::Value;

#[test]
fn tau_and_p_match_scipy() {
    let reference: Value = serde_json::from_str(include_str!("data/kendall.json")).unwrap();
    let cases = reference["cases"].as_array().unwrap();
    assert!(cases.len() > 5);
    for case in cases {
        let column = |name| serde_json::from_value::<Vec<f64>>(case[name].clone()).unwrap();
        let pairs: Vec<_> = column("x").into_iter().zip(column("y")).collect();
        let name = &case["name"];
        let Some(tau) = case["tau"].as_f64() else {
            assert_eq!(kendall(&pairs), None, "{name}");
            continue;
        };
        let ours = kendall(&pairs).unwrap();
        assert!((ours.tau - tau).abs() < 1e-12, "{name}: {ours:?}");
        let p = case["p"].as_f64().unwrap();
        assert!((ours.p - p).abs() <= 1e-9 * p, "{name}: {ours:?}");
    }
}

#[test]
fn tau_equals_a_count_of_every_pair() {
    let mut random = ChaCha8Rng::seed_from_u64(1);
    for _ in 0..500 {
        let (length, levels) = (random.random_range(0..40), random.random_range(1..12));
        let mut value = || f64::from(random.random_range(0..levels));
        let pairs: Vec<_> = (0..length).map(|_| (value(), value())).collect();
        let sign = |a: f64, b: f64| f64::from(a.total_cmp(&b) as i8);
        let (mut surplus, mut x_untied, mut y_untied) = (0.0, 0.0, 0.0);
        for (index, a) in pairs.iter().enumerate() {
            for b in &pairs[..index] {
                surplus += sign(a.0, b.0) * sign(a.1, b.1);
                x_untied += sign(a.0, b.0).abs();
                y_untied += sign(a.1, b.1).abs();
            }
        }
        let untied: f64 = x_untied * y_untied;
        let expected = (untied > 0.0).then(|| surplus / untied.sqrt());
        assert_eq!(
            kendall(&pairs).map(|result| result.tau),
            expected,
            "{pairs:?}"
        );
    }
}

#[test]
fn negative_zero_ties_with_zero() {
    let signed = kendall(&[(0.0, 1.0), (-0.0, 2.0), (0.0, 0.0), (1.0, 3.0)]);
    let plain = kendall(&[(0.0, 1.0), (0.0, 2.0), (0.0, 0.0), (1.0, 3.0)]);
    assert_eq!(signed, plain);
    assert_eq!(
        kendall(&[(1.0, 0.0), (2.0, -0.0), (0.0, 0.0), (3.0, 1.0)]),
        plain
    );
}

#[test]
fn one_swap_has_an_exact_p_value_at_any_length() {
    let mut pairs: Vec<_> = (0..40)
        .map(|rank| (f64::from(rank), f64::from(rank)))
        .collect();
    (pairs[0].1, pairs[1].1) = (1.0, 0.0);
    let scipy = 9.804939513027087e-47;
    assert!((kendall(&pairs).unwrap().p / scipy - 1.0).abs() < 1e-9);
}

#[test]
fn values_that_differ_in_the_last_bit_do_not_tie() {
    let values = [0.0, f64::MIN_POSITIVE, 0.1, 0.1_f64.next_up()];
    assert_eq!(
        kendall(&values.map(|value| (value, value))).unwrap().tau,
        1.0
    );
}

#[test]
fn a_p_value_is_at_most_one() {
    let balanced = kendall(&[(0.0, 1.0), (1.0, 3.0), (2.0, 0.0), (3.0, 2.0)]).unwrap();
    assert_eq!((balanced.tau, balanced.p), (0.0, 1.0));
}

#[test]
fn a_tie_in_one_column_rules_out_the_exact_p_value() {
    let pairs = [(1.0, 1.0), (1.0, 2.0), (2.0, 3.0), (3.0, 5.0), (4.0, 4.0)];
    let scipy = 0.07697417298126674;
    for pairs in [pairs, pairs.map(|(x, y)| (y, x))] {
        assert!((kendall(&pairs).unwrap().p / scipy - 1.0).abs() < 1e-9);
    }
}
