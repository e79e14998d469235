//! All that decides which suites are drawn and how they are scored.

use std::path::Path;

use lab_model::{Equivalence, KillRule, Paf, Scoring};
use lab_rust_producer::{Effort, KillSettings, Preset, StateSettings};
use lab_sampler::Design;
use lab_store::Store;
use serde::{Deserialize, Serialize};

use crate::arguments::Measure;
use crate::failure::Failure;
use crate::laboratory::Laboratory;
use crate::shortcuts::Shortcuts;

pub const DEFAULT_COUNT: u32 = 10;
pub const DEFAULT_DEPTH: u32 = 3;
/// The year of the paper.
pub const DEFAULT_SEED: u64 = 2019;
/// A cycle of `Rc`s is followed this deep on the stack of the test.
pub const MAX_DEPTH: u32 = 32;

/// An experiment file, or the flags of `lab sample`.
#[derive(Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Experiment {
    pub subjects: Vec<String>,
    pub sizes: Vec<u32>,
    pub count: u32,
    pub seed: u64,
    pub operators: Preset,
    pub depth: u32,
    pub paf: Paf,
    pub equivalent: Equivalence,
    pub kills: KillRule,
}

/// What a suite's scores depend on, besides its subject and its tests.
#[derive(Serialize)]
pub struct Settings {
    pub operators: Preset,
    pub depth: u32,
    #[serde(flatten)]
    pub scoring: Scoring,
}

impl Default for Experiment {
    fn default() -> Self {
        Self {
            subjects: Vec::new(),
            sizes: vec![3, 8, 15],
            count: DEFAULT_COUNT,
            seed: DEFAULT_SEED,
            operators: Preset::Pit,
            depth: DEFAULT_DEPTH,
            paf: Paf::default(),
            equivalent: Equivalence::default(),
            kills: KillRule::default(),
        }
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
    /// Opens the output folder.
    pub fn laboratory(&self, out: &Path, shortcuts: &Shortcuts) -> Result<Laboratory, Failure> {
        Ok(Laboratory {
            store: Store::open(out)?,
            states: StateSettings {
                depth: self.depth,
                cap: self.paf.cap(),
            },
            outcomes: KillSettings {
                operators: self.operators,
                effort: Effort::Matrix,
            },
            without: shortcuts.turned_off(),
        })
    }

    pub fn design(&self) -> Result<Design, Failure> {
        Ok(Design::new(self.sizes.clone(), self.count, self.seed)?)
    }

    pub fn settings(&self) -> Settings {
        Settings {
            operators: self.operators,
            depth: self.depth,
            scoring: Scoring {
                paf: self.paf.clone(),
                equivalent: self.equivalent,
                kills: self.kills,
            },
        }
    }
}
