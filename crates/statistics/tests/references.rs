//! The smaller methods, against scipy and calculations by hand.

use lab_statistics::{Interval, Judged, Ranks, Scope, Strata, Summary, Verdict};
use lab_statistics::{break_ties, chance_of_detection, detection_curve, holm, kendall};

#[track_caller]
fn assert_near(interval: Interval, expected: [f64; 2]) {
    let distances = [interval.low - expected[0], interval.high - expected[1]];
    assert!(
        distances.iter().all(|distance| distance.abs() < 1e-9),
        "{interval:?}"
    );
}

fn ranks(values: &[u8]) -> Ranks {
    Ranks::of(&Vec::from_iter(values.iter().map(|&it| Some(it.into()))))
}

#[test]
fn within_size_the_counts_add_up_before_they_are_divided() {
    let strata = Strata::new(vec![1, 1, 1, 2, 2, 2, 2], 0, 0);
    let (x, y) = (ranks(&[1, 2, 3, 4, 4, 5, 6]), ranks(&[3, 2, 1, 4, 5, 6, 6]));
    let within = strata.correlate(&x, &y, Scope::WithinSize).unwrap();
    // Size 1 has three discordant pairs. Size 2 has four concordant ones, and a tie in each column.
    assert_eq!(within.tau.value, (4.0 - 3.0) / (3.0 + 5.0));
}

#[test]
fn repeats_share_no_suite() {
    let (x, y): (Vec<u8>, Vec<u8>) = (0..9)
        .map(|rank| (rank, if rank == 4 { 0 } else { rank + 1 }))
        .unzip();
    let strata = Strata::new(vec![1; 9], 0, 0);
    let taus = strata.repeats(&ranks(&x), &ranks(&y), 3, 100);
    assert_eq!(taus.len(), 3);
    assert!(taus.iter().filter(|tau| **tau != Some(1.0)).count() <= 1);
    let pairs = Vec::from_iter(x.iter().zip(&y).map(|(&x, &y)| (x.into(), y.into())));
    assert_eq!(
        strata.repeats(&ranks(&x), &ranks(&y), 9, 100),
        [kendall(&pairs).map(|result| result.tau)]
    );
}

#[test]
fn the_mean_over_subjects_gets_students_interval() {
    let judged = Judged::over(&Summary::of([0.12, -0.03, 0.08, 0.2, 0.05]).unwrap(), 0.05);
    // From scipy.stats.ttest_1samp.
    assert_near(
        judged.interval.unwrap(),
        [-0.02157795306060653, 0.1895779530606065],
    );
    assert!((judged.p.unwrap() - 0.09172849746266912).abs() < 1e-9);
    assert_eq!(judged.verdict, Verdict::Undecided);
    assert_eq!(Summary::of([0.3]).unwrap().interval(), None);
}

#[test]
fn the_central_range_leaves_out_a_fortieth_at_each_end() {
    let summary = Summary::of((1..200).rev().map(f64::from)).unwrap();
    assert_near(summary.central_range().unwrap(), [5.0, 195.0]);
}

#[test]
fn holm_multiplies_by_the_tests_that_are_left_and_never_falls() {
    let p_values = [Some(0.25), None, Some(0.03125), Some(0.1875), Some(0.75)];
    assert_eq!(
        holm(&p_values),
        [Some(0.5625), None, Some(0.125), Some(0.5625), Some(0.75)]
    );
}

#[test]
fn a_curve_has_wilsons_interval_at_each_level() {
    let suites = (0..20).map(|suite| (f64::from(suite / 2), f64::from(suite >= 13)));
    let curve = detection_curve(suites.rev().collect());
    let (first, last) = (curve[0], curve[curve.len() - 1]);
    assert_eq!((curve.len(), first.suites, first.share), (10, 20, 0.35));
    assert_eq!((last.level, last.suites, last.share), (9.0, 2, 1.0));
    // From scipy.stats.binomtest.
    assert_near(first.interval, [0.1811918241010821, 0.5671457233147637]);
    assert_near(last.interval, [0.34238022750665303, 1.0]);
}

#[test]
fn random_tests_detect_by_the_hypergeometric_law() {
    // From scipy.stats.hypergeom.
    assert!((chance_of_detection(52, 3, 8) - 0.4007239819004524).abs() < 1e-12);
    assert_eq!(
        [(0, 5), (3, 0), (3, 8)].map(|case| chance_of_detection(10, case.0, case.1)),
        [0.0, 0.0, 1.0]
    );
}

fn coefficients(x: &[f64], y: &[f64], sizes: Vec<u32>, scope: Scope) -> [Option<f64>; 2] {
    let column = |values: &[f64]| {
        Vec::from_iter(
            values
                .iter()
                .map(|&value| Some(value).filter(|value| !value.is_nan())),
        )
    };
    let (x, y) = (column(x), column(y));
    let found =
        Strata::new(sizes, 0, 0).coefficients((&x, &Ranks::of(&x)), (&y, &Ranks::of(&y)), scope);
    [found.spearman, found.pearson]
}

#[test]
fn spearman_and_pearson_are_those_of_scipy_without_the_rows_that_lack_a_value() {
    let x = [1.0, 2.0, 2.0, 3.0, 5.0, 8.0, 8.0, 8.0, 13.0, 21.0, 4.0];
    let y = [2.0, 1.0, 4.0, 4.0, 3.0, 9.0, 7.0, 30.0, 6.0, 11.0, f64::NAN];
    // From scipy.stats.spearmanr and pearsonr; within size, pearsonr of the centred groups.
    for (scope, expected) in [
        (Scope::Pooled, [0.8056169522673216, 0.3624261652483926]),
        (
            Scope::WithinSize,
            [0.43457892908196866, 0.0035387284974360625],
        ),
    ] {
        for scale in [1.0, 1e300, 1e-300] {
            let sizes = vec![1, 1, 1, 1, 2, 2, 2, 2, 2, 2, 2];
            let found = coefficients(&x.map(|x| x * scale), &y, sizes, scope);
            for (found, expected) in found.into_iter().zip(expected) {
                assert!((found.unwrap() - expected).abs() < 1e-12, "{found:?}");
            }
        }
    }
}

#[test]
fn a_constant_column_has_no_coefficient() {
    let (y, sizes) = ([1.0, 2.0, 4.0, 3.0], vec![1, 1, 1, 2]);
    assert_eq!(
        coefficients(&[0.1; 4], &y, sizes.clone(), Scope::Pooled),
        [None; 2]
    );
    assert_eq!(
        coefficients(&[0.1, 0.1, 0.1, 0.7], &y, sizes, Scope::WithinSize),
        [None; 2]
    );
}

#[test]
fn with_its_ties_broken_a_column_of_three_levels_loses_the_gain_of_tau_b() {
    let y = Vec::from_iter((0..3000).map(f64::from));
    let x = Vec::from_iter(y.iter().map(|y| Some((y / 1000.0).floor())));
    let untied = break_ties(&x, 1, 0);
    assert!(untied[..1000].iter().all(|rank| rank.unwrap() < 1000.0));
    let pairs = Vec::from_iter(untied.into_iter().flatten().zip(y));
    // Two thirds of the pairs are concordant, and the others cancel.
    assert!((kendall(&pairs).unwrap().tau - 2.0 / 3.0).abs() < 0.015);
}
