//! Prints measurements, shards and samples, for `measure`, `merge`, `sample` and `run`.

use lab_experiment::Failure;
use lab_experiment::definition::Settings;
use lab_experiment::measure::{Measured, MeasuredShard, Stored};
use lab_experiment::study::SampleSummary;
use lab_model::Provenance;
use lab_report::mutants::OperatorScore;
use lab_report::omissions::{self, OmissionJson};
use lab_report::{Table, counted, measurements, one_line, percent};
use serde::Serialize;

use super::format::Format;
use super::json::{MutantCounts, ReadsJson};
use super::terminal;

const AFTER_MEASURING: &str = "Next, with the same subjects and flags: `lab sample` draws suites from it, \
    and `lab report` shows it.";

#[derive(Serialize)]
struct SubjectsJson<'a, Subject> {
    subjects: &'a [Subject],
}

#[derive(Serialize)]
struct MeasuredJson<'a> {
    subject: &'a str,
    subject_digest: &'a str,
    toolchain: &'a str,
    states: Option<&'a Stored>,
    outcomes: Option<&'a Stored>,
    tests: usize,
    lines: Option<usize>,
    mutants: MutantCounts,
    detected: u64,
    operators: Vec<OperatorScore<'a>>,
    confinement: Option<&'a str>,
    pairs: usize,
    reads: ReadsJson,
    omissions: Vec<OmissionJson>,
    provenance: &'a Provenance,
}

/// The JSON of a subject's measurement, followed by its suite file and the number of suites.
#[derive(Serialize)]
pub struct SampleJson<'a> {
    #[serde(flatten)]
    measured: MeasuredJson<'a>,
    file: String,
    suites: usize,
}

/// The measurements of some subjects, and the suites of each in the same order.
pub struct Samples<'a>(pub &'a [Measured], pub &'a [SampleSummary]);

/// Prints a summary of each subject's measured program states and kill matrix.
pub fn print(all: &[Measured], format: Format) -> Result<(), Failure> {
    if format == Format::Json {
        let subjects = &Vec::from_iter(all.iter().map(to_json));
        return terminal::print_json(&SubjectsJson { subjects });
    }
    let provenance = Vec::from_iter(all.iter().map(|subject| subject.provenance.clone()));
    if format != Format::Text {
        return terminal::print_tables(&[sizes(all)], &provenance, format);
    }
    let mut text = format!(
        "{}\n{}\n\n",
        terminal::plain(&[sizes(all)]),
        terminal::source(&provenance)
    );
    for subject in all {
        let folder = subject
            .outcomes
            .as_ref()
            .map_or("", |stored| &stored.folder);
        let name = &subject.name;
        let score = percent(subject.measurement.kills().score());
        text += &one_line(&format!(
            "{name}: mutation score {score}, stored in {folder}"
        ));
        text.push('\n');
    }
    terminal::print(&(text + AFTER_MEASURING))
}

/// Prints the size and the folder of each shard.
pub fn print_shards(shards: &[MeasuredShard], format: Format) -> Result<(), Failure> {
    if format == Format::Json {
        return terminal::print_json(&SubjectsJson { subjects: shards });
    }
    let mut text = String::new();
    for part in shards {
        let (shard, subject) = (part.shard, &part.subject);
        let (pairs, folder) = (counted(part.pairs, "pair"), &part.outcomes.folder);
        text += &format!("Shard {shard} of {subject} has {pairs}, in {folder}\n");
    }
    terminal::print(
        &(text + "Next: measure the other shards, and join their folders with `lab merge DIR…`."),
    )
}

impl<'a> Samples<'a> {
    /// Makes a table of the subjects' measurements, and one of the first random suite of each size.
    pub fn tables(&self, settings: &Settings) -> Vec<Table> {
        let suites = self.1.iter().flat_map(|sample| &sample.examples);
        let examples = measurements::examples(suites, &settings.scoring);
        vec![sizes(self.0), examples]
    }

    /// What the suites of each subject were made from.
    pub fn provenance(&self) -> Vec<Provenance> {
        Vec::from_iter(self.1.iter().map(|sample| sample.provenance.clone()))
    }

    /// Says where the suites were written, in one line for each subject.
    pub fn files(&self) -> String {
        let line = |sample: &SampleSummary| {
            let suites = counted(sample.suites, "suite");
            format!("Wrote {suites} to {}", sample.file.display())
        };
        Vec::from_iter(self.1.iter().map(line)).join("\n")
    }

    pub fn json(&self) -> Vec<SampleJson<'a>> {
        let subject = |(measured, sample): (_, &'a SampleSummary)| SampleJson {
            measured: MeasuredJson {
                provenance: &sample.provenance,
                ..to_json(measured)
            },
            file: sample.file.display().to_string(),
            suites: sample.suites,
        };
        self.0.iter().zip(self.1).map(subject).collect()
    }
}

fn sizes(all: &[Measured]) -> Table {
    measurements::sizes(
        all.iter()
            .map(|subject| (&*subject.name, &subject.measurement)),
    )
}

fn to_json(measured: &Measured) -> MeasuredJson<'_> {
    let coverage = measured.measurement.coverage();
    let kills = measured.measurement.kills();
    MeasuredJson {
        subject: &measured.name,
        subject_digest: &measured.identity.digest,
        toolchain: &measured.identity.toolchain,
        states: measured.states.as_ref(),
        outcomes: measured.outcomes.as_ref(),
        tests: kills.tests.len(),
        lines: Some(coverage.lines.len()).filter(|&lines| lines > 0),
        mutants: kills.into(),
        detected: kills.score().numerator,
        operators: OperatorScore::all(kills),
        confinement: kills.confinement.as_deref(),
        pairs: kills.cells.len(),
        reads: coverage.reads.into(),
        omissions: omissions::to_json(&measured.omissions()),
        provenance: &measured.provenance,
    }
}
