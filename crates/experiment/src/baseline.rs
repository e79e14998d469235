//! `--baseline`: reads the accepted survivors, and compares a run with them.

use std::path::Path;

use lab_model::KillMatrix;
use lab_producer::OpenSubject;
use lab_report::baseline::{Baseline, Comparison, Extent, Run};

use crate::failure::Failure;
use crate::host::Host;
use crate::workspace::WorkspacePaths;

const MAX_BYTES: u64 = 64 << 20;

/// Reads the file of a baseline.
pub fn read(host: &Host, path: &Path) -> Result<Baseline, Failure> {
    let text = host.with_notices(|notices| lab_import::read_text(path, MAX_BYTES, notices));
    let text = text.map_err(|error| {
        let what = format!("cannot read the baseline {}", path.display());
        Failure::io(what, &error, "write one with --save-baseline")
    })?;
    Baseline::parse(&text).map_err(|fault| Failure::input(fault).about(path.display()))
}

/// Compares the mutants of a subject with a baseline.
pub fn compare(
    baseline: &Baseline,
    open: &OpenSubject,
    matrix: &KillMatrix,
    extent: Extent,
) -> Result<Comparison, Failure> {
    let paths = WorkspacePaths::of(open)?;
    Ok(baseline.compare(&Run {
        matrix,
        extent,
        path_of: &|file| paths.in_workspace(file),
        read: &|path| open.source(&paths.in_subject(path)),
    }))
}
