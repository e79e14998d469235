//! The data that the page shows, and the plots of that data.

use lab_analysis::{Comparison, FaultFindings};
use lab_model::{Measurement, Paf, Provenance, SuiteTable, TestId};

use crate::plots::{self, Plot};

/// The most suites in a scatter plot on the page, which holds all plots of all subjects.
pub(super) const POINTS_ON_PAGE: usize = 450;
const POINTS_IN_FILE: usize = 30_000;

/// All the data that the HTML report shows.
pub struct Report<'a> {
    /// The subjects, in the order of the page.
    pub subjects: &'a [Subject],
    /// The correlations of the subjects that have suites.
    pub comparison: &'a Comparison,
    /// Warnings for the top of the page, such as that subjects were scored with different settings.
    pub caveats: &'a [String],
}

/// The data of one subject in the HTML report.
pub struct Subject {
    /// The subject's name, which is unique in the report.
    pub name: String,
    /// What the subject's results were made from.
    pub provenance: Provenance,
    /// The name of the file that the suites were read from, if they were not drawn for the report.
    pub file: Option<String>,
    /// The scores of the sampled suites, or `None` if there are too few tests to draw any.
    pub suites: Option<SuiteTable>,
    /// The measurement behind the suites, or `None` if only a table of their scores is known.
    pub evidence: Option<Evidence>,
}

/// The coverage, kill matrix and other measured data of one subject in the HTML report.
pub struct Evidence {
    /// The subject's coverage and its whole kill matrix.
    pub measurement: Measurement,
    /// The function by which program state coverage gives a line points for its distinct states.
    pub paf: Paf,
    /// How well suites detect mutants that few tests kill, or `None` if no suites could be drawn.
    pub faults: Option<FaultFindings>,
    /// A small set of tests that kills every mutant that any test kills.
    pub minimal_suite: Vec<TestId>,
    /// What was not measured, in one line for each cause.
    pub omissions: Vec<String>,
}

impl Report<'_> {
    /// Every plot of the page, to be saved as files of their own.
    pub fn plots(&self) -> impl Iterator<Item = Plot> + use<'_> {
        let of_subject = |subject: &Subject| {
            let scatters = self.scatters(subject, POINTS_IN_FILE).into_iter().flatten();
            let pictures = subject.matrix().into_iter().chain(subject.graph());
            scatters.chain(subject.curves()).chain(pictures)
        };
        plots::forests(self.comparison)
            .into_iter()
            .chain(self.subjects.iter().flat_map(of_subject))
    }

    pub(super) fn scatters(&self, subject: &Subject, most: usize) -> Vec<Vec<Plot>> {
        let mut rows = self.comparison.subjects.iter();
        let row = rows.find(|row| row.subject == subject.name);
        let both = subject.suites.as_ref().zip(row);
        both.map_or(Vec::new(), |(table, row)| plots::scatters(table, row, most))
    }
}

impl Subject {
    pub(super) fn curves(&self) -> Vec<Plot> {
        let evidence = self.evidence.as_ref();
        let faults = evidence.and_then(|evidence| evidence.faults.as_ref());
        faults.map(plots::curves).unwrap_or_default()
    }

    pub(super) fn graph(&self) -> Option<Plot> {
        let (graph, taken) = self.evidence.as_ref()?.measurement.coverage().graph()?;
        plots::graph(&self.name, &graph, &taken)
    }

    pub(super) fn matrix(&self) -> Option<Plot> {
        self.evidence
            .as_ref()
            .map(|evidence| plots::matrix(&self.name, evidence.measurement.kills()))
    }
}
