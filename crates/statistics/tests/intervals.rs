//! Intervals in simulation, where the true τ is known.

use lab_statistics::{Estimate, Ranks, Scope, Strata, Stream};

const STUDIES: u64 = 1000;
const SIZES: usize = 3;

/// Suites of one size, each as two metrics and a score. A study draws from them.
type Population = Vec<[f64; 3]>;

/// The columns share a part, and rise with the size. With `steps`, they take few values.
fn populations(steps: Option<f64>) -> Vec<Population> {
    let mut random = Stream::new(1, "population", 0);
    let mut noise = || {
        (0..4)
            .map(|_| f64::from(random.below(1 << 30)))
            .sum::<f64>()
            / f64::from(1 << 30)
    };
    let mut suite = |size: usize| {
        let shared = noise() + size as f64 / 3.0;
        let values = [0.6, 1.2, 0.6].map(|spread| shared + spread * noise());
        values.map(|value| steps.map_or(value, |steps| (value * steps).round()))
    };
    (0..SIZES)
        .map(|size| (0..400).map(|_| suite(size)).collect())
        .collect()
}

/// By every pair of independent draws.
fn true_tau(populations: &[Population], metric: usize, scope: Scope) -> f64 {
    let groups = match scope {
        Scope::Pooled => vec![populations.concat()],
        Scope::WithinSize => populations.to_vec(),
    };
    let (mut surplus, mut untied) = (0.0, [0.0; 2]);
    for group in &groups {
        for (one, other) in group
            .iter()
            .flat_map(|one| group.iter().map(move |other| (one, other)))
        {
            let [x, y] =
                [metric, 2].map(|column| f64::from(one[column].total_cmp(&other[column]) as i8));
            surplus += x * y;
            untied = [untied[0] + x.abs(), untied[1] + y.abs()];
        }
    }
    surplus / (untied[0] * untied[1]).sqrt()
}

/// τ of both metrics in one study, pooled and within size.
fn study(
    populations: &[Population],
    count: usize,
    resamples: usize,
    number: u64,
) -> [[Estimate; 2]; 2] {
    let mut random = Stream::new(2, "study", number);
    let sizes: Vec<u32> = (0..SIZES * count).map(|row| (row / count) as u32).collect();
    let rows = Vec::from_iter(
        sizes
            .iter()
            .map(|&it| populations[it as usize][random.below(400) as usize]),
    );
    let column = |at: usize| Ranks::of(&Vec::from_iter(rows.iter().map(|row| Some(row[at]))));
    let strata = Strata::new(sizes.clone(), resamples, number);
    [Scope::Pooled, Scope::WithinSize].map(|scope| {
        [0, 1].map(|metric| {
            strata
                .correlate(&column(metric), &column(2), scope)
                .unwrap()
                .tau
        })
    })
}

fn check_coverage(count: usize, steps: Option<f64>) {
    let populations = populations(steps);
    let truth = [Scope::Pooled, Scope::WithinSize]
        .map(|scope| [0, 1].map(|metric| true_tau(&populations, metric, scope)));
    let mut covered = [[0; 2]; 2];
    for number in 0..STUDIES {
        for (scope, [one, other]) in study(&populations, count, 1000, number).iter().enumerate() {
            let [tau, rival] = truth[scope];
            for (kind, (estimate, truth)) in [(one, tau), (&one.minus(other), tau - rival)]
                .into_iter()
                .enumerate()
            {
                let holds = estimate
                    .interval()
                    .is_some_and(|interval| interval.low <= truth && truth <= interval.high);
                covered[scope][kind] += u64::from(holds);
            }
        }
    }
    println!("{count} a size, steps {steps:?}: [[τ, gap] pooled, within size] = {covered:?}");
    // Only with few suites may an interval be much too wide.
    let most = if count < 100 { 100 } else { 97 };
    let fits = |count: &u64| (STUDIES * 93 / 100..=STUDIES * most / 100).contains(count);
    assert!(covered.as_flattened().iter().all(fits), "{covered:?}");
}

#[test]
fn intervals_cover_the_truth_without_ties() {
    check_coverage(10, None);
    check_coverage(100, None);
}

#[test]
fn intervals_cover_the_truth_with_ties() {
    check_coverage(10, Some(1.5));
    check_coverage(100, Some(1.5));
}

#[test]
fn resampling_a_part_of_many_suites_gives_the_width_that_all_would() {
    let populations = populations(Some(1.5));
    let [some, many] = [2500, 40_000].map(|count| study(&populations, count, 1000, 0));
    for (some, many) in some.as_flattened().iter().zip(many.as_flattened()) {
        let [wide, narrow] = [some, many].map(|estimate| estimate.interval().unwrap());
        assert!(narrow.low < many.value && many.value < narrow.high);
        // Sixteen times the suites make a quarter of the width.
        let ratio = (wide.high - wide.low) / (narrow.high - narrow.low);
        assert!((3.5..4.6).contains(&ratio), "{ratio}");
    }
}

#[test]
fn too_few_suites_get_no_interval_and_lone_sizes_are_resampled_together() {
    let interval = |rows: u32| {
        let column = |step| {
            Ranks::of(&Vec::from_iter(
                (0..rows).map(|row| Some(f64::from(row * step % 7))),
            ))
        };
        let strata = Strata::new((0..rows).collect(), 1000, 0);
        assert!(
            strata
                .correlate(&column(1), &column(2), Scope::WithinSize)
                .is_none()
        );
        strata
            .correlate(&column(1), &column(2), Scope::Pooled)
            .unwrap()
            .tau
            .interval()
    };
    assert_eq!(interval(4), None);
    assert!(interval(14).is_some_and(|bounds| bounds.high - bounds.low > 0.5));
}
