//! Points for how much a suite shows at each site, as PSC gives them for states.

use super::entries::{Class, Entries, Entry, Shown};
use super::{Criterion, Gain, Tally};
use crate::{Observations, Paf, Ratio, TestId};

/// A criterion that counts at each site, and turns each count into points.
pub(super) struct Counts {
    /// With none, [`SHARE_UNITS`] for each site that the suite reaches.
    possible: Option<u64>,
    /// What the points of each class are multiplied by.
    weights: Vec<u64>,
    /// For a count of 0, 1, … up to the highest cap.
    points: Vec<u64>,
    entries: Entries,
}

/// Every measurement keeps this many states.
const SHARE_CAP: u32 = 10;
/// Each count up to that cap divides it, so shares are exact.
const SHARE_UNITS: u64 = 2520;

struct Counted<'a> {
    counts: &'a Counts,
    of_classes: Vec<u32>,
    /// The parts that are seen hold the number of this suite, which spares clearing them.
    seen_in: Vec<u32>,
    suite: u32,
}

impl Counts {
    /// Every site earns by the point function.
    pub fn with_paf(
        sites: usize,
        paf: &Paf,
        tests: impl IntoIterator<Item = impl IntoIterator<Item = (u32, Shown)>>,
    ) -> Self {
        let points = (0..=paf.flat_point()).map(|it| paf.points(it)).collect();
        let entries = Entries::new(vec![paf.flat_point(); sites], tests);
        Self::new(sites as u64 * paf.full_marks(), points, entries)
    }

    /// Each distinct value earns a point, up to the goals of its site.
    pub fn up_to_goals(observations: &Observations) -> Self {
        let caps: Vec<u32> = observations.sites.iter().map(|it| it.goals).collect();
        let points = (0..=caps.iter().copied().max().unwrap_or(0)).map(u64::from);
        let tests = (observations.tests.iter())
            .map(|test| test.iter().map(|it| (it.site, Shown::Value(it.value))));
        Self::new(
            observations.goals(),
            points.collect(),
            Entries::new(caps, tests),
        )
    }

    /// The mean, over the sites that a suite reaches, of its share of what all tests show there.
    pub fn shares_of_the_pool(
        sites: usize,
        tests: impl IntoIterator<Item = impl IntoIterator<Item = (u32, Shown)>>,
    ) -> Self {
        let entries = Entries::new(vec![SHARE_CAP; sites], tests);
        let weight = |it: &Class| u64::from(it.sites) * SHARE_UNITS / u64::from(it.cap.max(1));
        Self {
            possible: None,
            weights: entries.classes.iter().map(weight).collect(),
            points: (0..=SHARE_CAP).map(u64::from).collect(),
            entries,
        }
    }

    fn new(possible: u64, points: Vec<u64>, entries: Entries) -> Self {
        Self {
            possible: Some(possible),
            weights: entries.classes.iter().map(|it| it.sites.into()).collect(),
            points,
            entries,
        }
    }

    /// Of one site, before its weight.
    fn points(&self, class: &Class, count: u32) -> u64 {
        self.points[count.min(class.cap) as usize]
    }
}

impl Criterion for Counts {
    fn tally(&self) -> Box<dyn Tally + '_> {
        Box::new(Counted {
            counts: self,
            of_classes: vec![0; self.entries.classes.len()],
            seen_in: vec![0; self.entries.parts as usize],
            suite: 1,
        })
    }
}

impl Counted<'_> {
    fn added_by(&self, entry: &Entry) -> u32 {
        entry.amount * u32::from(self.seen_in[entry.part as usize] != self.suite)
    }
}

impl Tally for Counted<'_> {
    fn clear(&mut self) {
        self.of_classes.fill(0);
        self.suite += 1;
    }

    fn add(&mut self, test: TestId) {
        for entry in &self.counts.entries.tests[test.0 as usize] {
            self.of_classes[entry.class as usize] += self.added_by(entry);
            self.seen_in[entry.part as usize] = self.suite;
        }
    }

    fn score(&self) -> Ratio {
        let counts = self.counts;
        let classes = || counts.entries.classes.iter().zip(&self.of_classes);
        let points = classes().map(|(class, &count)| counts.points(class, count));
        let reached = classes().map(|(class, &count)| class.sites * u32::from(count > 0));
        Ratio {
            numerator: points
                .zip(&counts.weights)
                .map(|(it, weight)| it * weight)
                .sum(),
            denominator: (counts.possible)
                .unwrap_or_else(|| SHARE_UNITS * u64::from(reached.sum::<u32>())),
        }
    }

    fn gain(&self, test: TestId) -> Gain {
        let (counts, mut gain) = (self.counts, Gain::default());
        for entries in counts.entries.tests[test.0 as usize].chunk_by(|a, b| a.class == b.class) {
            let at = entries[0].class as usize;
            let (class, before) = (&counts.entries.classes[at], self.of_classes[at]);
            let after = before + entries.iter().map(|it| self.added_by(it)).sum::<u32>();
            let [had, has, most] = [before, after, class.cap].map(|it| counts.points(class, it));
            gain.points += (has - had) * counts.weights[at];
            if has == had && after > before && most > has {
                gain.prospects += u64::from(class.sites);
            }
        }
        gain
    }
}
