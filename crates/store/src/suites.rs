//! Suite files: one row for each sampled suite.

use std::fs::Permissions;
use std::os::unix::fs::PermissionsExt;
use std::path::PathBuf;

use lab_model::Suite;

use crate::measurement::DRAFT_PREFIX;
use crate::table::Draft;
use crate::{Error, Provenance, Store};

/// The columns that hold a coverage metric.
pub const METRICS: [&str; 2] = ["lc", "psc"];
/// The columns that hold a mutation score.
pub const SCORES: [&str; 2] = ["ms_normalized", "ms_raw"];

pub(crate) const TABLE: &str = "suites";

impl Store {
    /// Replaces the subject's suite file, and returns its path. `pool` names the tests.
    pub fn save_suites(
        &self,
        provenance: &Provenance,
        seed: u64,
        pool: &[String],
        suites: &[Suite],
    ) -> Result<PathBuf, Error> {
        let rows: Vec<(i64, &Suite)> = (0..).zip(suites).collect();
        let count = |count: u64| count as i64;
        let draft = Draft::new(&rows)
            .column("subject", |_| provenance.subject.as_str())
            .column("suite", |(number, _)| *number)
            .column("size", |(_, it)| it.tests.len() as i64)
            .text_lists("tests", |(_, it)| {
                it.tests.iter().map(|test| &*pool[test.0 as usize])
            })
            .column("lc", |(_, it)| it.scores.lc.value())
            .column("psc", |(_, it)| it.scores.psc.value())
            .column("ms_normalized", |(_, it)| it.scores.ms_normalized.value())
            .column("ms_raw", |(_, it)| it.scores.ms_raw.value())
            .column("draw", |(_, it)| i64::from(it.draw))
            .column("lines_executed", |(_, it)| count(it.scores.lc.numerator))
            .column("lines", |(_, it)| count(it.scores.lc.denominator))
            .column("psc_points", |(_, it)| count(it.scores.psc.numerator))
            .column("psc_points_possible", |(_, it)| {
                count(it.scores.psc.denominator)
            })
            .column("mutants_killed", |(_, it)| {
                count(it.scores.ms_raw.numerator)
            })
            .column("mutants_covered", |(_, it)| {
                count(it.scores.ms_normalized.denominator)
            })
            .column("mutants", |(_, it)| count(it.scores.ms_raw.denominator));
        let mut keys = provenance.keys();
        keys.insert("seed".into(), seed.to_string());
        let path = self.root.join(format!("{}.parquet", provenance.subject));
        let save = || {
            // Not beside the suite files, where a killed run would leave it.
            let drafts = self.root.join(&provenance.subject);
            std::fs::create_dir_all(&drafts)?;
            let mut builder = tempfile::Builder::new();
            let file = (builder
                .prefix(DRAFT_PREFIX)
                .permissions(Permissions::from_mode(0o666)))
            .tempfile_in(drafts)?;
            draft.write(file.as_file(), TABLE, &keys)?;
            Ok(file.persist(&path)?)
        };
        save().map_err(Error::write(&path))?;
        Ok(path)
    }
}
