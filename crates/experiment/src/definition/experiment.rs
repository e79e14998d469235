//! The keys of an experiment file, with their defaults and limits.

use std::collections::BTreeMap;

use lab_analysis::Contrast;
use lab_model::{Equivalence, KillRule, OperatorSet, Paf, Scoring};
use lab_producer::StateSettings;
use lab_sampler::Design;
use serde::Deserialize;

use super::pair::Pair;
use super::settings::Settings;
use super::size::Size;
use super::sweep::{Alternative, Reading, Sweep};
use crate::criteria;
use crate::failure::Failure;
use crate::rescoring::{FirstKiller, Keep};

/// How many suites of each size are drawn by default.
pub const DEFAULT_COUNT: u32 = 10;
/// The default depth of a program state: how many levels of fields and elements are hashed.
pub const DEFAULT_DEPTH: u32 = 3;
/// The default seed of all random choices. It is the year of the paper on program state coverage.
pub const DEFAULT_SEED: u64 = 2019;
/// How many bootstrap resamples stand behind a confidence interval by default.
pub const DEFAULT_RESAMPLES: u32 = 1000;
/// The greatest depth of a program state. A cycle of `Rc`s is followed this deep on the test's stack.
pub const MAX_DEPTH: u32 = 32;
/// The valid numbers of bootstrap resamples. Fewer are mostly noise, and all are held in memory.
pub const RESAMPLES: std::ops::RangeInclusive<i64> = 100..=20_000;
const LEAST_FOR_REPEATS: usize = 10 * lab_analysis::REPEAT_COUNT;
const MAX_ORDERS: u32 = 100_000;

/// The design of an experiment: its subjects, and how random test suites are drawn and scored. It
/// comes from an experiment file, or from the flags of `lab sample`.
#[derive(Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Experiment {
    /// The names of the projects under test, as they are written on the command line.
    pub subjects: Vec<String>,
    /// The pairs of versions whose real faults are studied. Each fixed version is a subject too.
    pub pairs: Vec<Pair>,
    /// Whether doctests are in the test pools. If set, it overrides the subjects' manifests.
    pub doctests: Option<bool>,
    /// The sizes of the random suites, in tests or as shares of each subject's pool.
    pub sizes: Vec<Size>,
    /// How many suites of each size are drawn.
    pub count: u32,
    /// The seed from which the suites are drawn.
    pub seed: u64,
    /// The mutation operators that make the mutants. The default is `pit`, or what a stored
    /// measurement has.
    pub operators: Option<OperatorSet>,
    /// How many levels of fields and elements belong to a program state. The default is
    /// [`DEFAULT_DEPTH`], or what a stored measurement has.
    pub depth: Option<u32>,
    /// The point function of program state coverage (PSC): what a line earns for its number of
    /// distinct states.
    pub paf: Paf,
    /// Which mutants are left out of the scores as equivalent.
    pub equivalent: Equivalence,
    /// Which outcomes of a test count as a kill.
    pub kills: KillRule,
    /// Which of a mutant's killers get the credit.
    #[serde(rename = "first-killer", alias = "first_killer")]
    pub first_killer: FirstKiller,
    /// Which mutants, code and tests of each measurement are scored.
    pub keep: Keep,
    /// The names of the criteria that score each suite. An empty list means all.
    pub criteria: Vec<String>,
    /// The paths of the files with the user's own coverage metrics, relative to the experiment
    /// file.
    pub outside: Vec<String>,
    /// How many bootstrap resamples stand behind each confidence interval.
    pub resamples: u32,
    /// The two coverage criteria that are compared, and the mutation score that they are to
    /// predict.
    pub contrast: Contrast,
    /// If set, the experiment also studies how suites detect the mutants that are hard to kill.
    pub faults: Option<FaultStudy>,
    /// Whether the experiment also checks what ties, the placebo's likeness and the seed explain.
    pub controls: bool,
    /// The alternative settings, such as other state depths, with which the suites are scored
    /// again.
    pub sweep: Sweep,
    /// More variants, each of which has a name and may change several settings.
    #[serde(rename = "reading")]
    pub readings: Vec<Reading>,
    /// The four correlations that an earlier study published for each subject, to compare with.
    pub published: BTreeMap<String, [f64; 4]>,
}

/// The `[faults]` table of an experiment file: how the detection of hard mutants is studied.
#[derive(Clone, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct FaultStudy {
    /// A mutant is hard if at most this share of the tests kills it.
    pub hard: f64,
    /// The size of the suites for which the detection of hard mutants is plotted against coverage.
    /// The default is the median of the experiment's suite sizes.
    pub size: Option<Size>,
    /// How many hard-to-kill mutants each get their own curve of detection against coverage.
    pub singles: usize,
    /// How many suites are built under the guidance of each criterion.
    pub orders: u32,
}

impl Default for Experiment {
    fn default() -> Self {
        Self {
            subjects: Vec::new(),
            pairs: Vec::new(),
            doctests: None,
            sizes: [3, 8, 15].map(Size::Tests).into(),
            count: DEFAULT_COUNT,
            seed: DEFAULT_SEED,
            operators: None,
            depth: None,
            paf: Paf::default(),
            equivalent: Equivalence::default(),
            kills: KillRule::default(),
            first_killer: FirstKiller::None,
            keep: Keep::default(),
            criteria: Vec::new(),
            outside: Vec::new(),
            resamples: DEFAULT_RESAMPLES,
            contrast: Contrast::default(),
            faults: None,
            controls: false,
            sweep: Sweep::default(),
            readings: Vec::new(),
            published: BTreeMap::new(),
        }
    }
}

impl Default for FaultStudy {
    fn default() -> Self {
        Self {
            hard: 0.05,
            size: None,
            singles: 3,
            orders: 200,
        }
    }
}

impl FaultStudy {
    /// Returns the size of the suites on a detection curve: the chosen one, or the median of `sizes`.
    pub(crate) fn size_among(&self, sizes: &[u32], pool: usize) -> Option<u32> {
        let sizes = std::collections::BTreeSet::from_iter(sizes.iter().copied());
        let chosen = self.size.map(|size| size.in_pool(pool));
        chosen.or(sizes.iter().nth(sizes.len() / 2).copied())
    }
}

impl Experiment {
    /// Returns the experiment's base settings for scoring suites, without any custom metric.
    pub fn settings(&self) -> Settings {
        Settings {
            operators: self.operators.unwrap_or(OperatorSet::Pit),
            depth: self.depth.unwrap_or(DEFAULT_DEPTH),
            scoring: Scoring {
                paf: self.paf.clone(),
                equivalent: self.equivalent,
                kills: self.kills,
            },
            first_killer: self.first_killer,
            keep: self.keep.clone(),
            outside: Vec::new(),
        }
    }

    /// Fails if a value in an experiment file is out of its range.
    pub(crate) fn check(&self) -> Result<(), Failure> {
        let faults = self.faults.clone().unwrap_or_default();
        let fault = if self.subjects.is_empty() && self.pairs.is_empty() {
            "it names no subject; add a line such as subjects = [\"humantime\"]".into()
        } else if self
            .all_settings()?
            .iter()
            .any(|settings| settings.depth > MAX_DEPTH)
        {
            format!("its depth is above the limit; give at most {MAX_DEPTH}")
        } else if !RESAMPLES.contains(&self.resamples.into()) {
            let (least, most) = RESAMPLES.into_inner();
            format!("`resamples` is out of range; give {least} to {most}")
        } else if !(0.0..=1.0).contains(&faults.hard) {
            "`hard` is a share of the tests; give a number from 0 to 1".into()
        } else if !(1..=MAX_ORDERS).contains(&faults.orders) {
            format!("`orders` is out of range; give 1 to {MAX_ORDERS}")
        } else if !self.published.is_empty() && (self.count as usize) < LEAST_FOR_REPEATS {
            format!(
                "[published] needs repeats of the study; give a `count` of {LEAST_FOR_REPEATS} or more"
            )
        } else if faults.size.is_some_and(|size| !self.sizes.contains(&size)) {
            "no suite has the `size` in [faults]; give one of `sizes`".into()
        } else {
            return self.check_design();
        };
        Err(Failure::input(fault))
    }

    /// Returns the settings for recording program states at this depth. Their cap on the distinct
    /// states of a line is high enough for every variant of the experiment with that depth.
    pub(crate) fn states_at(&self, depth: u32) -> Result<StateSettings, Failure> {
        let all = self.all_settings()?;
        let alike = all.iter().filter(|settings| settings.depth == depth);
        let cap = alike
            .map(|settings| settings.scoring.paf.cap())
            .fold(0, u32::max);
        let named = self
            .criteria
            .iter()
            .chain([&self.contrast.metric, &self.contrast.against]);
        let traces_fields = criteria::need_fields(named.map(String::as_str))
            || all.iter().any(|settings| settings.keep.state_mutants);
        Ok(StateSettings {
            depth,
            cap,
            traces_fields,
        })
    }

    /// Fails if no pool could give the suites.
    pub(crate) fn check_design(&self) -> Result<(), Failure> {
        for (index, size) in self.sizes.iter().enumerate() {
            if self.sizes[..index].contains(size) {
                return Err(Failure::input(format!(
                    "the size {size} is given twice; name each size once, and raise the count for more suites"
                )));
            }
        }
        Design::new(Size::all_in_pool(&self.sizes, 1), self.count, self.seed)?;
        Ok(())
    }

    /// Returns the variants of the sweep, and then the readings.
    pub(crate) fn variants(&self) -> Result<Vec<Alternative>, Failure> {
        self.sweep.variants(&self.settings(), &self.readings)
    }

    fn all_settings(&self) -> Result<Vec<Settings>, Failure> {
        let varied = self.variants()?.into_iter().map(|variant| variant.settings);
        Ok(varied.chain([self.settings()]).collect())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parse(keys: &str) -> Experiment {
        toml::from_str(&format!("subjects = ['a']\n{keys}")).unwrap()
    }

    #[test]
    fn a_value_out_of_range_is_named() {
        let check = |keys, expected| {
            let message = parse(keys).check().unwrap_err().message;
            assert!(message.contains(expected), "{message}");
        };
        check("[sweep]\ndepth = [33]", "at most 32");
        check("resamples = 99", "give 100 to 20000");
        check("[faults]\nsize = 4", "give one of `sizes`");
        assert!(parse("").check().is_ok());
    }

    #[test]
    fn the_point_functions_of_one_depth_share_the_highest_cap() {
        let experiment = parse("[sweep]\npaf = ['linear:20']\ndepth = [1]");
        let cap = |depth| experiment.states_at(depth).unwrap().cap;
        assert_eq!((cap(3), cap(1)), (20, 10));
    }
}
