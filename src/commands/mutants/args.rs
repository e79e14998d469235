//! The flags of `lab mutants`.

use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use clap::builder::{PossibleValuesParser, TypedValueParser};
use lab_experiment::Failure;
use lab_experiment::definition::{Experiment, Settings};
use lab_experiment::gate::Threshold;
use lab_model::{OperatorSet, Shard};
use lab_producer::{Changes, Effort, Scope};
use lab_report::baseline::Extent;
use lab_report::mutants::Kind;

use crate::flags::{ScoringFlags, Select, Shortcuts};
use crate::print::export::ExportFlags;

const MAX_DIFF_BYTES: u64 = 256 << 20;

#[derive(clap::Args)]
pub struct Args {
    /// What to mutate [default: the enclosing project]
    pub subject: Option<String>,
    /// The mutation operators: pit, cargo-mutants or all
    #[arg(long, default_value = "all", value_name = "SET")]
    pub operators: OperatorSet,
    /// Run every test that reaches a mutant, and not only up to the first kill
    #[arg(long)]
    pub matrix: bool,
    /// Compile and list the mutants, but run no test
    #[arg(long, conflicts_with_all = ["matrix", "export"])]
    pub list: bool,
    /// Only this mutant, against every test that reaches it
    #[arg(long, value_name = "ID", conflicts_with_all = ["in_diff", "since"])]
    pub id: Option<String>,
    /// Print that mutant as a patch, and build nothing
    #[arg(long, requires = "id", conflicts_with_all = ["list", "matrix", "fail_under", "export"])]
    pub patch: bool,
    /// One line for each mutant that no test detects
    #[arg(long)]
    pub brief: bool,
    /// Show the score of each operator too, as --long does
    #[arg(long, conflicts_with_all = ["list", "id"])]
    pub by_operator: bool,
    /// Show every mutant with this status; crashed and memory are parts of killed
    #[arg(long, value_name = "STATUS,…", value_delimiter = ',', value_parser = kinds(), conflicts_with_all = ["list", "id"])]
    pub status: Vec<Kind>,
    /// Exit with 1 if the mutation score is under this
    #[arg(long, value_name = "PERCENT", conflicts_with = "list")]
    pub fail_under: Option<Threshold>,
    /// Show only the undetected mutants that this file does not list, and exit with 1 if there is one
    #[arg(long, value_name = "FILE", conflicts_with_all = ["list", "id"])]
    pub baseline: Option<PathBuf>,
    /// Write the mutants that no test detects to this file, for --baseline
    #[arg(long, value_name = "FILE", conflicts_with_all = ["list", "id", "baseline"])]
    pub save_baseline: Option<PathBuf>,
    /// Only the mutants on lines that this unified diff changes; - reads it from stdin
    #[arg(short = 'D', long, value_name = "FILE")]
    pub in_diff: Option<PathBuf>,
    /// Only the mutants on lines that have changed since this git revision, committed or not
    #[arg(long, value_name = "REV", conflicts_with = "in_diff")]
    pub since: Option<String>,
    /// Only every N-th mutant, from the K-th on, with K counted from 0
    #[arg(long, value_name = "K/N", conflicts_with = "id")]
    pub shard: Option<Shard>,
    /// Also write the results as DIR/mutants.out, in the layout of cargo-mutants
    #[arg(short, long, value_name = "DIR", conflicts_with_all = ["list", "patch"])]
    pub output: Option<PathBuf>,
    #[command(flatten)]
    pub export: ExportFlags,
    #[command(flatten)]
    pub shortcuts: Shortcuts,
    #[command(flatten)]
    pub select: Select,
    #[command(flatten)]
    pub scoring: ScoringFlags,
}

impl Args {
    /// The flags that decide which mutants there are, beside those of the selection.
    pub fn settings(&self) -> serde_json::Value {
        let mut settings = serde_json::json!({ "operators": self.operators });
        let diff = self.in_diff.as_ref().map(|_| "(a file)".to_owned());
        for (flag, value) in [
            ("id", self.id.clone()),
            ("since", self.since.clone()),
            ("in-diff", diff),
            ("shard", self.shard.map(String::from)),
        ] {
            if let Some(value) = value {
                settings[flag] = value.into();
            }
        }
        settings
    }

    /// Which mutants and kills the flags count.
    pub fn scoring_settings(&self) -> Settings {
        self.scoring.add_to(Experiment::default()).settings()
    }

    /// How much of the kill matrix the flags ask for.
    pub fn effort(&self) -> Effort {
        if self.list {
            Effort::List
        } else if self.matrix || self.id.is_some() || self.scoring.needs_all_kills() {
            Effort::Matrix
        } else {
            Effort::FirstKill
        }
    }

    /// Which mutants the flags ask for. It reads the diff, if one is named.
    pub fn scope(&self) -> Result<Scope, Failure> {
        let changes = match &self.in_diff {
            Some(path) => Some(Changes::Diff(read_diff(path)?)),
            None => self.since.clone().map(Changes::Since),
        };
        Ok(Scope {
            changes,
            mutant: self.id.clone(),
            shard: self.shard,
        })
    }

    /// How much of each function the run covers, for the comparison with a baseline.
    pub fn extent(&self) -> Extent {
        Extent {
            shard: self.shard,
            has_only_changed_lines: self.since.is_some() || self.in_diff.is_some(),
            has_all_operators: self.operators == OperatorSet::All && !self.select.filters_mutants(),
        }
    }
}

fn kinds() -> impl TypedValueParser<Value = Kind> {
    PossibleValuesParser::new(Kind::all().map(Kind::name)).map(|name| {
        let kind = Kind::all().find(|kind| kind.name() == name);
        kind.expect("clap has checked the name")
    })
}

/// Reads the file of `--in-diff`, or stdin if the path is `-`.
fn read_diff(path: &Path) -> Result<String, Failure> {
    let read = || {
        let source: Box<dyn Read> = if path.as_os_str() == "-" {
            Box::new(io::stdin())
        } else {
            Box::new(File::open(path)?)
        };
        let mut bytes = Vec::new();
        if source.take(MAX_DIFF_BYTES + 1).read_to_end(&mut bytes)? as u64 > MAX_DIFF_BYTES {
            let limit = MAX_DIFF_BYTES >> 20;
            return Err(io::Error::other(format!("it is larger than {limit} MiB")));
        }
        Ok(String::from_utf8_lossy(&bytes).into())
    };
    read().map_err(|error| {
        let what = format!("cannot read {}", path.display());
        Failure::io(what, &error, "name a diff, or - for stdin")
    })
}
