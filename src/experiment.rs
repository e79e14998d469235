//! All that decides which suites are drawn, how they are scored, and what is asked of them.

use std::collections::BTreeMap;
use std::fmt;
use std::path::Path;

use lab_analysis::{Comparison, Contrast, Replication, SubjectCorrelations};
use lab_model::OperatorSet;
use lab_model::{Equivalence, KillRule, Paf, Scoring};
use lab_producer::Effort;
use lab_producer::KillSettings;
use lab_producer::StateSettings;
use lab_sampler::Design;
use lab_store::Store;
use serde::{Deserialize, Serialize};

use crate::arguments::Measure;
use crate::failure::Failure;
use crate::laboratory::Laboratory;
use crate::shortcuts::Shortcuts;
use crate::sweep::Sweep;

pub const DEFAULT_COUNT: u32 = 10;
pub const DEFAULT_DEPTH: u32 = 3;
/// The year of the paper.
pub const DEFAULT_SEED: u64 = 2019;
pub const DEFAULT_RESAMPLES: u32 = 1000;
/// A cycle of `Rc`s is followed this deep on the stack of the test.
pub const MAX_DEPTH: u32 = 32;
/// With fewer, the ends of an interval are mostly noise. They are all held in memory.
pub const RESAMPLES: std::ops::RangeInclusive<i64> = 100..=20_000;
const LEAST_FOR_REPEATS: usize = 10 * lab_analysis::REPEAT_COUNT;
const MAX_ORDERS: u32 = 100_000;

/// An experiment file, or the flags of `lab sample`.
#[derive(Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Experiment {
    pub subjects: Vec<String>,
    /// Whether doctests are in the pools of the Rust subjects, whatever those say themselves.
    pub doctests: Option<bool>,
    pub sizes: Vec<u32>,
    pub count: u32,
    pub seed: u64,
    pub operators: OperatorSet,
    pub depth: u32,
    pub paf: Paf,
    pub equivalent: Equivalence,
    pub kills: KillRule,
    pub criteria: Vec<String>,
    pub outside: Vec<String>,
    pub resamples: u32,
    pub contrast: Contrast,
    pub faults: Option<FaultStudy>,
    pub sweep: Sweep,
    /// The Table III of an earlier study, by subject.
    pub published: BTreeMap<String, [f64; 4]>,
}

/// How detection curves and guided selection are made.
#[derive(Clone, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct FaultStudy {
    /// The largest share of the pool that kills a hard mutant.
    pub hard: f64,
    /// Of the suites on a curve; by default, the middle one.
    pub size: Option<u32>,
    /// How many faults get curves of their own.
    pub singles: usize,
    /// How many suites each criterion guides.
    pub orders: u32,
}

/// What a suite's scores depend on, besides its subject and its tests.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct Settings {
    pub operators: OperatorSet,
    pub depth: u32,
    #[serde(flatten)]
    pub scoring: Scoring,
    /// The digests of outside tables.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub outside: Vec<String>,
}

impl Default for Experiment {
    fn default() -> Self {
        Self {
            subjects: Vec::new(),
            doctests: None,
            sizes: vec![3, 8, 15],
            count: DEFAULT_COUNT,
            seed: DEFAULT_SEED,
            operators: OperatorSet::Pit,
            depth: DEFAULT_DEPTH,
            paf: Paf::default(),
            equivalent: Equivalence::default(),
            kills: KillRule::default(),
            criteria: Vec::new(),
            outside: Vec::new(),
            resamples: DEFAULT_RESAMPLES,
            contrast: Contrast::default(),
            faults: None,
            sweep: Sweep::default(),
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

impl fmt::Display for Settings {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let Scoring {
            paf,
            equivalent,
            kills,
        } = &self.scoring;
        write!(
            out,
            "--operators {} --depth {} --paf {paf} --equivalent {} --kills {}",
            self.operators,
            self.depth,
            equivalent.name(),
            kills.name()
        )
    }
}

impl From<&Measure> for Experiment {
    fn from(flags: &Measure) -> Self {
        Self {
            subjects: flags.subjects.clone(),
            operators: flags.operators,
            depth: flags.states.depth,
            paf: flags.states.paf.clone(),
            ..Self::default()
        }
    }
}

impl Experiment {
    /// Checks what the command line checks for flags.
    pub fn check(&self) -> Result<(), Failure> {
        let faults = self.faults.clone().unwrap_or_default();
        let fault = if self.subjects.is_empty() {
            "it names no subject; add a line such as subjects = [\"humantime\"]".into()
        } else if self.all_settings()?.iter().any(|it| it.depth > MAX_DEPTH) {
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
        } else if faults.size.is_some_and(|it| !self.sizes.contains(&it)) {
            "no suite has the `size` in [faults]; give one of `sizes`".into()
        } else {
            return self.design().map(drop);
        };
        Err(Failure::input(fault))
    }

    /// Each published value beside what this comparison finds.
    pub fn replicate(&self, comparison: &Comparison) -> Vec<Replication> {
        let cells = |row: &SubjectCorrelations| {
            Some(lab_analysis::replicate(
                row,
                *self.published.get(&row.subject)?,
            ))
        };
        comparison
            .subjects
            .iter()
            .filter_map(cells)
            .flatten()
            .collect()
    }

    /// Opens the output folder.
    pub fn laboratory(&self, out: &Path, shortcuts: &Shortcuts) -> Result<Laboratory, Failure> {
        Ok(Laboratory {
            store: Store::open(out)?,
            saves: true,
            ..self.reading_laboratory(out, shortcuts)?
        })
    }

    /// It uses what the folder holds, and stores nothing.
    pub fn reading_laboratory(
        &self,
        out: &Path,
        shortcuts: &Shortcuts,
    ) -> Result<Laboratory, Failure> {
        let (states, outcomes) = self.halves(&self.settings())?;
        Ok(Laboratory {
            store: Store::at(out),
            without: shortcuts.turned_off(),
            saves: false,
            just_stored: Default::default(),
            states,
            outcomes,
        })
    }

    /// How to measure for these settings. All point functions of one depth share their states.
    pub fn halves(&self, settings: &Settings) -> Result<(StateSettings, KillSettings), Failure> {
        let alike = self
            .all_settings()?
            .into_iter()
            .filter(|it| it.depth == settings.depth);
        let states = StateSettings {
            depth: settings.depth,
            cap: alike.map(|it| it.scoring.paf.cap()).fold(0, u32::max),
        };
        let outcomes = KillSettings {
            operators: settings.operators,
            effort: Effort::Matrix,
        };
        Ok((states, outcomes))
    }

    pub fn design(&self) -> Result<Design, Failure> {
        Ok(Design::new(self.sizes.clone(), self.count, self.seed)?)
    }

    /// Those outside the sweep. They name no outside table yet.
    pub fn settings(&self) -> Settings {
        Settings {
            operators: self.operators,
            depth: self.depth,
            scoring: Scoring {
                paf: self.paf.clone(),
                equivalent: self.equivalent,
                kills: self.kills,
            },
            outside: Vec::new(),
        }
    }

    fn all_settings(&self) -> Result<Vec<Settings>, Failure> {
        let base = self.settings();
        Ok([self.sweep.variants(&base)?, vec![base]].concat())
    }
}
