//! `lab unpack`.

use std::path::PathBuf;

use lab_experiment::Failure;
use lab_experiment::archive::{Recomputed, Unpacked};
use lab_report::{counted, findings};

use super::{correlate, run};
use crate::flags::hints::shell_path;
use crate::host::HOST;
use crate::print::paper::{self, PaperFlags};
use crate::print::{Format, terminal};

#[derive(clap::Args)]
pub struct Args {
    /// A file that `lab pack` wrote
    archive: PathBuf,
    /// The folder for its files [default: its name without .tar, in this folder]
    #[arg(long, value_name = "DIR")]
    to: Option<PathBuf>,
    #[command(flatten)]
    paper: PaperFlags,
}

pub fn run(arguments: &Args, format: Format) -> Result<(), Failure> {
    arguments.paper.check(format)?;
    let stem = arguments.archive.file_stem().unwrap_or_default();
    let folder = arguments.to.clone().unwrap_or(stem.into());
    let unpacked = Unpacked::new(&HOST, &arguments.archive, &folder)?;
    let files = counted(unpacked.files, "file");
    terminal::line(&format!(
        "Unpacked {files} to {}; each has its checksum.",
        folder.display()
    ));
    let mut tables = match unpacked.recompute(&HOST)? {
        Recomputed::Comparison(comparison) => {
            correlate::output(&comparison, &arguments.paper, format)?;
            paper::table_files(&findings::comparison(&comparison), &comparison)
        }
        Recomputed::Experiment(study) => {
            let (experiment, results) = &*study;
            run::output(results, experiment, &arguments.paper, format)?;
            paper::table_files(&run::all_tables(results, experiment), &results.comparison)
        }
    };
    tables.retain(|(name, _)| unpacked.has_table(name));
    unpacked.check_tables(&tables)?;
    terminal::line(&format!(
        "\nThe data give the same {} as were packed. Next: `lab report --out {}` writes a page.",
        counted(tables.len(), "table"),
        shell_path(&unpacked.results_folder())
    ));
    Ok(())
}
