//! `lab correlate`.

use lab_report::findings;
use lab_report::formats::csv;

use crate::arguments::Correlate;
use crate::failure::Failure;
use crate::format::Format;
use crate::terminal;

pub fn run(Correlate { files, analysis }: &Correlate, format: Format) -> Result<(), Failure> {
    let pooled = crate::terminal::with_notices(|notices| {
        lab_import::read_suite_tables(files, &analysis.names(), notices)
    })?;
    for caveat in lab_import::setting_differences(&pooled) {
        terminal::warn(&caveat);
    }
    let (comparison, _) = analysis.answer(pooled)?;
    match format {
        Format::Json => terminal::print_json(&comparison),
        Format::Csv => terminal::print(&csv::correlations(&comparison)),
        _ => terminal::print_tables(&findings::comparison(&comparison), format),
    }
}
