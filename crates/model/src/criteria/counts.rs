//! Points for how much a suite shows at each site, as PSC gives them for states.

use std::collections::HashMap;

use super::{Criterion, Gain, Tally};
use crate::{Observations, Paf, Ratio, TestId};

/// A criterion that counts at each site, and turns each count into points.
pub(super) struct Counts {
    /// With none, [`SHARE_UNITS`] for each site that the suite reaches.
    possible: Option<u64>,
    /// What the points of each site are multiplied by.
    weights: Vec<u64>,
    /// For a count of 0, 1, … up to the highest cap.
    points: Vec<u64>,
    /// The count at which each site is full, or that all tests together reach if that is lower.
    caps: Vec<u32>,
    shared: usize,
    /// Sorted by site.
    tests: Vec<Vec<Entry>>,
}

/// What a test shows at a site.
#[derive(Clone, Copy)]
pub(super) enum Shown {
    /// It counts as one, however many tests show it.
    Value(u64),
    /// It adds to what other tests show.
    Amount(u32),
}

#[derive(Clone, Copy)]
struct Entry {
    site: u32,
    amount: u32,
    /// The number of its value. All amounts share [`NO_VALUE`].
    value: u32,
}

const NO_VALUE: u32 = 0;
/// Every measurement keeps this many states.
const SHARE_CAP: u32 = 10;
/// Each count up to that cap divides it, so shares are exact.
const SHARE_UNITS: u64 = 2520;

struct Counted<'a> {
    counts: &'a Counts,
    at_sites: Vec<u32>,
    /// The values that are seen hold the number of this suite, which spares clearing them.
    seen_in: Vec<u32>,
    suite: u32,
}

impl Counts {
    /// Every site earns by the point function. Each test's sites must be sorted.
    pub fn with_paf(
        sites: usize,
        paf: &Paf,
        tests: impl IntoIterator<Item = impl IntoIterator<Item = (u32, Shown)>>,
    ) -> Self {
        let points = (0..=paf.flat_point()).map(|it| paf.points(it)).collect();
        let possible = sites as u64 * paf.full_marks();
        Self::new(possible, points, vec![paf.flat_point(); sites], tests)
    }

    /// Each distinct value earns a point, up to the goals of its site.
    pub fn up_to_goals(observations: &Observations) -> Self {
        let caps: Vec<u32> = observations.sites.iter().map(|it| it.goals).collect();
        let points = (0..=caps.iter().copied().max().unwrap_or(0)).map(u64::from);
        let tests = (observations.tests.iter())
            .map(|test| test.iter().map(|it| (it.site, Shown::Value(it.value))));
        Self::new(observations.goals(), points.collect(), caps, tests)
    }

    /// The mean, over the sites that a suite reaches, of its share of what all tests show there.
    pub fn shares_of_the_pool(
        sites: usize,
        tests: impl IntoIterator<Item = impl IntoIterator<Item = (u32, Shown)>>,
    ) -> Self {
        let points = (0..=SHARE_CAP).map(u64::from).collect();
        let counts = Self::new(0, points, vec![SHARE_CAP; sites], tests);
        let weight = |&cap: &u32| SHARE_UNITS / u64::from(cap.max(1));
        Self {
            possible: None,
            weights: counts.caps.iter().map(weight).collect(),
            ..counts
        }
    }

    fn new(
        possible: u64,
        points: Vec<u64>,
        caps: Vec<u32>,
        tests: impl IntoIterator<Item = impl IntoIterator<Item = (u32, Shown)>>,
    ) -> Self {
        let mut numbers = HashMap::new();
        let mut entry = |(site, shown)| {
            let next = numbers.len() as u32 + 1;
            let (amount, value) = match shown {
                Shown::Value(value) => (1, *numbers.entry((site, value)).or_insert(next)),
                Shown::Amount(amount) => (amount, NO_VALUE),
            };
            Entry {
                site,
                amount,
                value,
            }
        };
        let tests = (tests
            .into_iter()
            .map(|it| it.into_iter().map(&mut entry).collect()))
        .collect();
        let mut this = Self {
            shared: numbers.len() + 1,
            possible: Some(possible),
            weights: vec![1; caps.len()],
            points,
            caps,
            tests,
        };
        let mut pool = this.counted();
        (0..this.tests.len() as u32).for_each(|it| pool.add(TestId(it)));
        let reached = pool.at_sites;
        (this.caps.iter_mut().zip(reached)).for_each(|(cap, reached)| *cap = reached.min(*cap));
        this
    }

    fn counted(&self) -> Counted<'_> {
        Counted {
            counts: self,
            at_sites: vec![0; self.caps.len()],
            seen_in: vec![0; self.shared],
            suite: 1,
        }
    }

    fn points_at(&self, site: usize, count: u32) -> u64 {
        self.points[count.min(self.caps[site]) as usize] * self.weights[site]
    }
}

impl Criterion for Counts {
    fn tally(&self) -> Box<dyn Tally + '_> {
        Box::new(self.counted())
    }
}

impl Counted<'_> {
    fn added_by(&self, entry: &Entry) -> u32 {
        let is_new = entry.value == NO_VALUE || self.seen_in[entry.value as usize] != self.suite;
        entry.amount * u32::from(is_new)
    }
}

impl Tally for Counted<'_> {
    fn clear(&mut self) {
        self.at_sites.fill(0);
        self.suite += 1;
    }

    fn add(&mut self, test: TestId) {
        for entry in &self.counts.tests[test.0 as usize] {
            self.at_sites[entry.site as usize] += self.added_by(entry);
            self.seen_in[entry.value as usize] = self.suite;
        }
    }

    fn score(&self) -> Ratio {
        let counts = self.at_sites.iter().enumerate();
        let reached = || self.at_sites.iter().filter(|&&it| it > 0).count();
        Ratio {
            numerator: (counts.map(|(site, &count)| self.counts.points_at(site, count))).sum(),
            denominator: (self.counts.possible).unwrap_or_else(|| SHARE_UNITS * reached() as u64),
        }
    }

    fn gain(&self, test: TestId) -> Gain {
        let mut gain = Gain::default();
        for entries in self.counts.tests[test.0 as usize].chunk_by(|a, b| a.site == b.site) {
            let site = entries[0].site as usize;
            let before = self.at_sites[site];
            let after = before + entries.iter().map(|it| self.added_by(it)).sum::<u32>();
            let points = self.counts.points_at(site, after) - self.counts.points_at(site, before);
            let can_rise =
                self.counts.points_at(site, u32::MAX) > self.counts.points_at(site, after);
            gain.points += points;
            gain.prospects += u64::from(points == 0 && after > before && can_rise);
        }
        gain
    }
}
