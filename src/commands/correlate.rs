//! `lab correlate`.

use lab_report::findings;
use lab_report::formats::csv;

use crate::arguments::Correlate;
use crate::failure::Failure;
use crate::format::Format;
use crate::{scores, terminal};

pub fn run(Correlate { files, analysis }: &Correlate, format: Format) -> Result<(), Failure> {
    let pooled = scores::read(files, &analysis.names())?;
    scores::warn_of_differences(&pooled);
    let (comparison, _) = analysis.answer(pooled)?;
    match format {
        Format::Json => terminal::print_json(&comparison),
        Format::Csv => terminal::print(&csv::correlations(&comparison)),
        _ => terminal::print_tables(&findings::comparison(&comparison), format),
    }
}
