//! Suite files: one row for each sampled suite.

use std::collections::{BTreeMap, HashSet};
use std::fs::Permissions;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use lab_model::{Metric, Provenance, Ratio, Scores, Suite};

use crate::format::DRAFT_PREFIX;
use crate::parquet::draft::{Draft, write_in_groups};
use crate::parquet::table::Table;
use crate::{Error, Key, Store};

pub(crate) const TABLE: &str = "suites";
/// The key in a suite file's metadata that lists the columns which hold a criterion's scores.
pub(crate) const METRICS_KEY: &str = "metrics";
/// The column of each suite's number of tests, which every file has and which is also a criterion.
pub(crate) const SIZE: &str = "size";

const LABELS: [&str; 4] = ["subject", "suite", "tests", "draw"];
const KILL_COUNTS: [(&str, Count); 5] = [
    ("mutants_killed", |scores| scores.ms_raw.numerator),
    ("mutants_covered", |scores| scores.ms_normalized.denominator),
    ("mutants", |scores| scores.ms_raw.denominator),
    ("subsuming_killed", |scores| scores.ms_subsuming.numerator),
    ("subsuming", |scores| scores.ms_subsuming.denominator),
];
/// The columns of the counts behind the share of real faults, in a file that has that share.
const REAL_COUNTS: [(&str, Count); 2] = [
    ("real_faults_found", |scores| scores.real().numerator),
    ("real_faults_known", |scores| scores.real().denominator),
];

type Count = fn(&Scores) -> u64;
type Numbered<'a> = (i64, &'a Suite);

/// The sampled suites of one subject, with all that their suite file records.
pub struct Drawn<'a> {
    /// The seed from which the suites were drawn.
    pub seed: u64,
    /// The names of the tests that the suites were drawn from.
    pub pool: &'a [String],
    /// The criteria that each suite was scored by.
    pub metrics: &'a [Metric],
    /// The suites, in the order of their rows.
    pub suites: &'a [Suite],
}

/// How the suites in a suite file were drawn and scored.
pub struct SuiteFileDesign {
    /// What the suites were made from.
    pub provenance: Provenance,
    /// How many suites there are of each size.
    pub counts: BTreeMap<u32, usize>,
    /// The names of the criteria that scored them.
    pub metrics: Vec<String>,
}

impl SuiteFileDesign {
    /// Reads the design of a suite file that `lab` wrote, without its scores.
    pub fn read(path: &Path, subject: &str) -> Result<Self, Error> {
        let table = Table::read(path, TABLE, "sample it again")?;
        let mut counts = BTreeMap::new();
        for size in table.numbers(SIZE)? {
            *counts.entry(size).or_default() += 1;
        }
        Ok(Self {
            provenance: table.provenance(subject),
            metrics: table.key(METRICS_KEY)?,
            counts,
        })
    }
}

/// Finds a name that two columns of a suite file with these metrics would share.
pub fn clashing_column<'a>(metrics: impl IntoIterator<Item = &'a str>) -> Option<String> {
    let counts = KILL_COUNTS
        .iter()
        .chain(&REAL_COUNTS)
        .map(|&(name, _)| name);
    let fixed = LABELS.into_iter().chain(Scores::PREDICTED).chain(counts);
    let mut names: HashSet<String> = fixed.map(String::from).collect();
    let own = |name: &str| [name.to_owned()].into_iter().chain(count_columns(name));
    let mut columns = metrics.into_iter().flat_map(own);
    columns.find(|name| !names.insert(name.clone()))
}

/// The columns of a metric's numerator and denominator.
fn count_columns(metric: &str) -> [String; 2] {
    match metric {
        "lc" => ["lines_executed", "lines"].map(String::from),
        "psc" => ["psc_points", "psc_points_possible"].map(String::from),
        _ => ["points", "possible"].map(|suffix| format!("{metric}_{suffix}")),
    }
}

impl Store {
    /// The path of a subject's suite file, or of that of a variant in a sweep.
    pub fn suite_file(&self, subject: &str, variant: Option<&str>) -> PathBuf {
        match variant {
            Some(variant) => self
                .sweep_folder(subject)
                .join(format!("sweep-{variant}.parquet")),
            None => self.root.join(format!("{subject}.parquet")),
        }
    }

    /// The folder for a subject's sweeps and drafts: that of its measurements, unless it is spared.
    fn sweep_folder(&self, subject: &str) -> PathBuf {
        let usual = self.root.join(subject);
        let spared = self
            .spared
            .as_ref()
            .and_then(|folder| folder.join(".").canonicalize().ok());
        if spared.is_some() && usual.canonicalize().ok() == spared {
            return self.root.join(format!("{subject}.sweeps"));
        }
        usual
    }

    /// Replaces the subject's suite file, or that of a variant in a sweep, and returns its path.
    pub fn save_suites(
        &self,
        key: &Key,
        variant: Option<&str>,
        drawn: &Drawn,
    ) -> Result<PathBuf, Error> {
        let rows: Vec<Numbered> = (0..).zip(drawn.suites).collect();
        let mut keys = key.metadata();
        keys.insert("seed".into(), drawn.seed.to_string());
        let names = serde_json::Value::from_iter(drawn.metrics.iter().map(|metric| &*metric.name));
        keys.insert(METRICS_KEY.into(), names.to_string());
        let path = self.suite_file(&key.subject, variant);
        // Not beside the suite files, where a killed run would leave it.
        let drafts = self.sweep_folder(&key.subject);
        let save = || {
            std::fs::create_dir_all(&drafts)?;
            let file = tempfile::Builder::new()
                .prefix(DRAFT_PREFIX)
                .permissions(Permissions::from_mode(0o666))
                .tempfile_in(&drafts)?;
            let draft = |rows| drawn.draft(&key.subject, rows);
            write_in_groups(&rows, draft, (file.as_file(), TABLE, &keys))?;
            Ok(file.persist(&path)?)
        };
        save().map_err(Error::write(&path))?;
        if self.spared.is_some() {
            // This fails unless the folder was made for the draft alone.
            _ = std::fs::remove_dir(drafts);
        }
        Ok(path)
    }
}

impl<'a> Drawn<'a> {
    /// Lays out these suites, each with its number, as the columns of a suite file.
    fn draft(&self, subject: &'a str, rows: &'a [Numbered]) -> Draft<'a, Numbered<'a>> {
        let mut draft = Draft::new(rows)
            .column("subject", |_| subject)
            .column("suite", |(number, _)| *number)
            .column(SIZE, |(_, suite)| suite.tests.len() as i64)
            .text_lists("tests", |(_, suite)| {
                suite.tests.iter().map(|test| &*self.pool[test.0 as usize])
            });
        let names = self.metrics.iter().map(|metric| metric.name.as_str());
        let metrics = names.enumerate().filter(|&(_, name)| name != SIZE);
        for (index, name) in metrics.clone() {
            draft = draft.column(name, |(_, suite)| suite.scores.metrics[index].value());
        }
        for (index, name) in Scores::MUTATION.into_iter().enumerate() {
            draft = draft.column(name, |(_, suite)| suite.scores.mutation()[index].value());
        }
        draft = draft.column("draw", |(_, suite)| i64::from(suite.draw));
        for (index, name) in metrics {
            let parts: [fn(Ratio) -> u64; 2] = [|ratio| ratio.numerator, |ratio| ratio.denominator];
            for (name, part) in count_columns(name).iter().zip(parts) {
                draft = draft.column(name, |(_, suite)| part(suite.scores.metrics[index]) as i64);
            }
        }
        for (name, count) in KILL_COUNTS {
            draft = draft.column(name, |(_, suite)| count(&suite.scores) as i64);
        }
        if Scores::have_real_faults(self.suites) {
            draft = draft.column(Scores::REAL_FAULTS, |(_, suite)| {
                suite.scores.real().value()
            });
            for (name, count) in REAL_COUNTS {
                draft = draft.column(name, |(_, suite)| count(&suite.scores) as i64);
            }
        }
        draft
    }
}
