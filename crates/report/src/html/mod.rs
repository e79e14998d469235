//! The report: one page that needs no other file.

mod data;
mod overview;
mod page;

use lab_analysis::{Comparison, FaultFindings};
use lab_model::{Measurement, Paf, SuiteTable};

use crate::plots::{self, Plot};

/// The most suites in a scatter plot on the page, which holds all plots of all subjects.
const POINTS_ON_PAGE: usize = 450;
const POINTS_IN_FILE: usize = 30_000;

/// All that a report shows.
pub struct Report<'a> {
    /// In the order of the page.
    pub subjects: &'a [Subject],
    /// Of the subjects that have suites.
    pub comparison: &'a Comparison,
    /// What the reader must know to trust the figures.
    pub caveats: &'a [String],
}

/// What is known of one subject.
pub struct Subject {
    /// Unique in the report.
    pub name: String,
    /// How it was measured and scored, as a phrase.
    pub method: String,
    /// There are none if the pool is too small.
    pub suites: Option<SuiteTable>,
    /// There is none for a table from elsewhere.
    pub evidence: Option<Evidence>,
}

/// The measurement behind a subject's suites.
pub struct Evidence {
    /// With the whole kill matrix.
    pub measurement: Measurement,
    /// The point function of PSC.
    pub paf: Paf,
    /// There are none if the pool is too small.
    pub faults: Option<FaultFindings>,
    /// What was not measured, in one line for each cause.
    pub omissions: Vec<String>,
}

impl Report<'_> {
    /// The text of the page.
    pub fn html(&self) -> String {
        page::page(self).into_string()
    }

    /// Each plot of the page, for files of their own.
    pub fn plots(&self) -> impl Iterator<Item = Plot> + use<'_> {
        let of_subject = |it: &Subject| {
            let scatters = self.scatters(it, POINTS_IN_FILE).into_iter().flatten();
            scatters.chain(it.curves()).chain(it.matrix())
        };
        (plots::forests(self.comparison).into_iter())
            .chain(self.subjects.iter().flat_map(of_subject))
    }

    fn scatters(&self, subject: &Subject, most: usize) -> Vec<Vec<Plot>> {
        let row = (self.comparison.subjects.iter()).find(|it| it.subject == subject.name);
        (subject.suites.as_ref().zip(row))
            .map_or(Vec::new(), |(table, row)| plots::scatters(table, row, most))
    }
}

impl Subject {
    fn curves(&self) -> Vec<Plot> {
        let faults = self.evidence.as_ref().and_then(|it| it.faults.as_ref());
        faults.map(plots::curves).unwrap_or_default()
    }

    fn matrix(&self) -> Option<Plot> {
        (self.evidence.as_ref()).map(|it| plots::matrix(&self.name, it.measurement.kills()))
    }
}
