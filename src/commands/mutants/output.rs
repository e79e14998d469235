//! `--output`: the folder `mutants.out`.

use std::path::Path;
use std::time::SystemTime;

use lab_experiment::Failure;
use lab_experiment::workspace::WorkspacePaths;
use lab_model::KillMatrix;
use lab_producer::{OpenSubject, Producer};
use lab_report::failures::failed_tests;
use lab_rust_producer::{MutantsOut, OutputFolder, Rust};

/// The place for the results of a run that has begun.
pub struct Output {
    folder: OutputFolder,
    started: SystemTime,
}

impl Output {
    /// Checks, before any work is done, that the results can be written to this folder.
    pub fn prepare(folder: &Path, open: &OpenSubject) -> Result<Self, Failure> {
        if open.producer.language() != Rust.language() {
            return Err(Failure::input(
                "--output is for Rust alone; use --format json or stryker",
            ));
        }
        Ok(Self {
            folder: OutputFolder::prepare(folder)?,
            started: SystemTime::now(),
        })
    }

    pub fn write(&self, open: &OpenSubject, matrix: &KillMatrix) -> Result<(), Failure> {
        let paths = WorkspacePaths::of(open)?;
        let results = MutantsOut {
            matrix,
            is_baseline_green: failed_tests(&matrix.omissions).is_empty(),
            started: self.started,
            path_of: &|file| paths.in_workspace(file),
            read: &|path| open.source(&paths.in_subject(path)),
        };
        Ok(self.folder.write(&results.files()?)?)
    }
}
