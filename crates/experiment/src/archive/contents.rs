//! What lies where in a packed study.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use crate::study::AnalysisOptions;

/// The version of an archive's layout.
pub const FORMAT: u32 = 1;

pub const MANIFEST: &str = "study.json";
pub const EXPERIMENT: &str = "experiment.toml";
/// The folder of the suite files and the measurements, which is laid out like that of `--out`.
pub const RESULTS: &str = "results";
/// The folder of the tables as they were when the study was packed.
pub const TABLES: &str = "tables";

/// Says how the tables of an archive are computed from its data.
#[derive(Serialize, Deserialize)]
pub struct Manifest {
    pub format: u32,
    /// The version of `lab` that packed the study.
    pub lab_version: String,
    #[serde(flatten)]
    pub recipe: Recipe,
}

#[derive(Serialize, Deserialize)]
#[serde(tag = "command", rename_all = "lowercase")]
pub enum Recipe {
    /// The suites in these files are compared, with these options.
    Correlate {
        files: Vec<PathBuf>,
        options: AnalysisOptions,
    },
    /// The experiment is run on the stored measurements.
    Run,
}
