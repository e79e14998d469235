//! Makes a measurement from another tool's results: a kill matrix, and line coverage if there is any.

mod csv;
mod draft;
mod lcov;
mod options;
mod pit;
mod storing;
mod stryker;

use std::path::Path;

use lab_model::{Completeness, Measurement};

use crate::error::Error;
use crate::notice::Notice;
use crate::text_file::read_report;
use draft::Draft;
pub use options::{Axis, MatrixOptions};
pub use storing::Imported;

/// Reads PIT's XML, Stryker's JSON or a table of tests by mutants, whichever the file holds.
pub fn read_matrix(
    path: &Path,
    options: &MatrixOptions,
    notices: &mut Vec<Notice>,
) -> Result<Imported, Error> {
    let mut draft = read_draft(path, options, notices)?;
    if options.is_full == Some(false) {
        draft.completeness = Completeness::FirstKills;
    }
    let (tool, sources) = (draft.tool.clone(), std::mem::take(&mut draft.sources));
    let mut kills = draft.finish(path, notices)?;
    let mut coverage = lcov::coverage(&options.lcov, &mut kills, notices)?;
    coverage.sources = sources;
    let measurement = Measurement::new(coverage, kills);
    Ok(Imported { measurement, tool })
}

fn read_draft(
    path: &Path,
    options: &MatrixOptions,
    notices: &mut Vec<Notice>,
) -> Result<Draft, Error> {
    if path.is_dir() {
        let fault = "it is a folder; name the report in it, such as mutations.xml or mutation.json";
        return Err(Error::in_file(path, fault));
    }
    let text = read_report(path, notices)?;
    let draft = match text.trim_start().chars().next() {
        None => return Err(Error::in_file(path, "it is empty; run its tool again")),
        Some('<') => pit::read(&text, options),
        Some('{') => stryker::read(&text, options, notices),
        Some(_) => return csv::read(path, &text, options, notices),
    };
    if options.describes_a_table() {
        let fault = "it is no table; leave out --rows and the flags that name columns";
        return Err(Error::in_file(path, fault));
    }
    draft.map_err(|fault| Error::in_file(path, fault))
}
