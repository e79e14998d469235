//! Points for how much a suite shows at each site, as PSC gives them for states.

use super::contributions::{Contribution, Contributions, Shown, SiteClass};
use super::criterion::{Criterion, Gain, Tally};
use crate::{Observations, Paf, Ratio, TestId};

/// A criterion that counts states or runs at each place in the code, and gives points for them.
pub(super) struct Counts {
    /// The score's denominator, or `None` for [`SHARE_UNITS`] times the sites that a suite reaches.
    possible: Option<u64>,
    /// The factor for the points of each group of places in the code that have equal counts.
    weights: Vec<u64>,
    /// The points that a place in the code earns for a count of 0, 1, … up to the highest cap.
    points: Vec<u64>,
    contributions: Contributions,
}

/// The most states or runs per line that the saturation criteria count. No measurement keeps fewer.
const SHARE_CAP: u32 = 10;
/// The points of a line at which a suite sees all that the whole pool does. Each count up to
/// [`SHARE_CAP`] divides it, so shares are exact.
const SHARE_UNITS: u64 = 2520;

struct CountsTally<'a> {
    counts: &'a Counts,
    of_classes: Vec<u32>,
    /// For each contribution, the number of the last suite that had it. This spares clearing them.
    seen_in: Vec<u32>,
    suite: u32,
}

impl Counts {
    /// A criterion in which each line earns points for its count by the point assignment function.
    pub fn with_paf(
        sites: usize,
        paf: &Paf,
        tests: impl IntoIterator<Item = impl IntoIterator<Item = (u32, Shown)>>,
    ) -> Self {
        let points = (0..=paf.flat_point())
            .map(|count| paf.points(count))
            .collect();
        let contributions = Contributions::new(vec![paf.flat_point(); sites], tests);
        Self::new(sites as u64 * paf.full_marks(), points, contributions)
    }

    /// A criterion with a point for each distinct value at a place, up to its number of goals.
    pub fn up_to_goals(observations: &Observations) -> Self {
        let caps: Vec<u32> = observations.sites.iter().map(|site| site.goals).collect();
        let points = (0..=caps.iter().copied().max().unwrap_or(0)).map(u64::from);
        let tests = observations.tests.iter().map(|test| {
            test.iter()
                .map(|shown| (shown.site, Shown::Value(shown.value)))
        });
        Self::new(
            observations.goals(),
            points.collect(),
            Contributions::new(caps, tests),
        )
    }

    /// A criterion that averages, over the lines that a suite reaches, the suite's share of the
    /// states or runs that all tests together have there.
    pub fn shares_of_the_pool(
        sites: usize,
        tests: impl IntoIterator<Item = impl IntoIterator<Item = (u32, Shown)>>,
    ) -> Self {
        let contributions = Contributions::new(vec![SHARE_CAP; sites], tests);
        let weight =
            |class: &SiteClass| u64::from(class.sites) * SHARE_UNITS / u64::from(class.cap.max(1));
        Self {
            possible: None,
            weights: contributions.classes.iter().map(weight).collect(),
            points: (0..=SHARE_CAP).map(u64::from).collect(),
            contributions,
        }
    }

    fn new(possible: u64, points: Vec<u64>, contributions: Contributions) -> Self {
        Self {
            possible: Some(possible),
            weights: Vec::from_iter(contributions.classes.iter().map(|class| class.sites.into())),
            points,
            contributions,
        }
    }

    /// The points that each place in the code of this group earns for this count.
    fn points(&self, class: &SiteClass, count: u32) -> u64 {
        self.points[count.min(class.cap) as usize]
    }
}

impl Criterion for Counts {
    fn tally(&self) -> Box<dyn Tally + '_> {
        Box::new(CountsTally {
            counts: self,
            of_classes: vec![0; self.contributions.classes.len()],
            seen_in: vec![0; self.contributions.parts as usize],
            suite: 1,
        })
    }
}

impl CountsTally<'_> {
    fn added_by(&self, contribution: &Contribution) -> u32 {
        contribution.amount * u32::from(self.seen_in[contribution.part as usize] != self.suite)
    }
}

impl Tally for CountsTally<'_> {
    fn clear(&mut self) {
        self.of_classes.fill(0);
        self.suite += 1;
    }

    fn add(&mut self, test: TestId) {
        for contribution in &self.counts.contributions.tests[test.0 as usize] {
            self.of_classes[contribution.class as usize] += self.added_by(contribution);
            self.seen_in[contribution.part as usize] = self.suite;
        }
    }

    fn score(&self) -> Ratio {
        let counts = self.counts;
        let classes = || counts.contributions.classes.iter().zip(&self.of_classes);
        let points = classes().map(|(class, &count)| counts.points(class, count));
        let reached = classes().map(|(class, &count)| class.sites * u32::from(count > 0));
        let weighted = points.zip(&counts.weights);
        Ratio {
            numerator: weighted.map(|(points, weight)| points * weight).sum(),
            denominator: counts
                .possible
                .unwrap_or_else(|| SHARE_UNITS * u64::from(reached.sum::<u32>())),
        }
    }

    fn gain(&self, test: TestId) -> Gain {
        let (counts, mut gain) = (self.counts, Gain::default());
        for contributions in
            counts.contributions.tests[test.0 as usize].chunk_by(|a, b| a.class == b.class)
        {
            let at = contributions[0].class as usize;
            let (class, before) = (&counts.contributions.classes[at], self.of_classes[at]);
            let added = contributions.iter().map(|part| self.added_by(part));
            let after = before + added.sum::<u32>();
            let [had, has, most] =
                [before, after, class.cap].map(|count| counts.points(class, count));
            gain.points += (has - had) * counts.weights[at];
            if has == had && after > before && most > has {
                gain.prospects += u64::from(class.sites);
            }
        }
        gain
    }
}
