//! The files of `mutants.out`, as cargo-mutants 27 lays them out.

use std::collections::BTreeMap;
use std::path::Path;
use std::time::SystemTime;

use lab_model::text::without_bom;
use lab_model::{KillMatrix, Mutant, MutantId, Status};
use lab_mutant_generator::{MutantName, MutantNames};
use lab_producer::Error;
use serde::Serialize;

use super::diff::hunk;
use super::folder::LOCK;

/// The release of cargo-mutants whose layout the files have.
const LAYOUT: &str = "27.1.0";

/// The results of a run, with what is needed to name its mutants as cargo-mutants does.
pub struct MutantsOut<'a> {
    /// The mutants, and the results of the tests on them.
    pub matrix: &'a KillMatrix,
    /// Whether every test passes on the unchanged code.
    pub is_baseline_green: bool,
    /// When the run began.
    pub started: SystemTime,
    /// Turns the path of a mutant's file into its path from the root of the workspace.
    pub path_of: &'a dyn Fn(&str) -> String,
    /// Reads a file by its path from the root of the workspace.
    pub read: &'a dyn Fn(&str) -> Option<String>,
}

#[derive(Clone, Serialize)]
struct MutantJson {
    name: String,
    package: Option<String>,
    file: String,
    function: Option<FunctionJson>,
    span: SpanJson,
    replacement: String,
    genre: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    diff: Option<String>,
}

#[derive(Clone, Serialize)]
struct FunctionJson {
    function_name: String,
    return_type: String,
    span: SpanJson,
}

#[derive(Clone, Serialize)]
struct SpanJson {
    start: PositionJson,
    end: PositionJson,
}

#[derive(Clone, Serialize)]
struct PositionJson {
    line: u32,
    column: u32,
}

#[derive(Serialize)]
enum Scenario {
    Baseline,
    Mutant(Box<MutantJson>),
}

#[derive(Serialize)]
struct OutcomeJson {
    scenario: Scenario,
    summary: &'static str,
    log_path: String,
    diff_path: Option<String>,
    /// Always empty, as a mutant has no cargo commands of its own.
    phase_results: [(); 0],
}

#[derive(Serialize)]
struct OutcomesJson {
    outcomes: Vec<OutcomeJson>,
    total_mutants: usize,
    missed: usize,
    caught: usize,
    timeout: usize,
    unviable: usize,
    success: usize,
    end_time: String,
    #[serde(flatten)]
    run: RunJson,
}

#[derive(Serialize)]
struct RunJson {
    start_time: String,
    cargo_mutants_version: &'static str,
    lab_version: &'static str,
}

impl MutantsOut<'_> {
    /// The path and the text of each file of the folder.
    pub fn files(&self) -> Result<Vec<(String, String)>, Error> {
        let mutants = self.describe()?;
        let summary = if self.is_baseline_green {
            "Success"
        } else {
            "Failure"
        };
        let mut files = vec![("log/baseline.log".to_owned(), format!("{summary}\n"))];
        let mut outcomes = vec![OutcomeJson {
            scenario: Scenario::Baseline,
            summary,
            log_path: files[0].0.clone(),
            diff_path: None,
            phase_results: [],
        }];
        let mut lists =
            BTreeMap::from(Status::ALL.map(|status| (verdict(status).0, String::new())));
        for (id, mut mutant) in self.matrix.mutant_ids().zip(mutants.clone()) {
            let (list, summary) = verdict(self.matrix.status(id));
            *lists.entry(list).or_default() += &format!("{}\n", mutant.name);
            let Some(summary) = summary else { continue };
            let own_id = &self.matrix.mutants[id.0 as usize].id;
            let (log_path, diff_path) =
                (format!("log/{own_id}.log"), format!("diff/{own_id}.diff"));
            let diff = mutant.diff.take().unwrap_or_default();
            files.push((
                log_path.clone(),
                format!("{}\n\n{diff}\n{}", mutant.name, self.log(id)),
            ));
            files.push((diff_path.clone(), diff));
            outcomes.push(OutcomeJson {
                scenario: Scenario::Mutant(mutant.into()),
                summary,
                log_path,
                diff_path: Some(diff_path),
                phase_results: [],
            });
        }
        files.extend(lists.into_iter().map(|(list, names)| (list.into(), names)));
        files.push((LOCK.into(), to_json(&self.run())));
        files.push(("mutants.json".into(), to_json(&mutants)));
        files.push(("outcomes.json".into(), to_json(&self.totals(outcomes))));
        Ok(files)
    }

    fn describe(&self) -> Result<Vec<MutantJson>, Error> {
        let mut described = Vec::new();
        for mutants in self.matrix.mutants.chunk_by(|a, b| a.file == b.file) {
            let path = (self.path_of)(&mutants[0].file);
            let text = (self.read)(&path).unwrap_or_default();
            let names = MutantNames::of_measured(&path, &text, mutants).ok_or_else(|| {
                Error::Input(format!(
                    "{path} was edited during the run; run the command again"
                ))
            })?;
            let package = self.package_of(&path);
            for (mutant, name) in mutants.iter().zip(names) {
                described.push(MutantJson::new(
                    mutant,
                    name,
                    (&path, &text),
                    package.clone(),
                ));
            }
        }
        Ok(described)
    }

    /// The name in the nearest manifest above a file that has one.
    fn package_of(&self, file: &str) -> Option<String> {
        Path::new(file).ancestors().skip(1).find_map(|folder| {
            let text = (self.read)(&folder.join("Cargo.toml").to_string_lossy())?;
            let manifest: toml::Table = without_bom(&text).parse().ok()?;
            Some(manifest.get("package")?.get("name")?.as_str()?.into())
        })
    }

    /// One line for each test that ran on a mutant, with its outcome.
    fn log(&self, id: MutantId) -> String {
        let lines = self.matrix.cells_of(id).iter().map(|cell| {
            let test = &self.matrix.tests[cell.test.0 as usize];
            format!("test {test} ... {}\n", cell.outcome.name())
        });
        lines.collect()
    }

    fn totals(&self, outcomes: Vec<OutcomeJson>) -> OutcomesJson {
        let count = |status| self.matrix.count(status);
        OutcomesJson {
            total_mutants: outcomes.len() - 1,
            outcomes,
            missed: count(Status::Survived) + count(Status::Uncovered),
            caught: count(Status::Killed),
            timeout: count(Status::Timeout),
            unviable: count(Status::Unviable),
            success: 0,
            end_time: humantime::format_rfc3339(SystemTime::now()).to_string(),
            run: self.run(),
        }
    }

    fn run(&self) -> RunJson {
        RunJson {
            start_time: humantime::format_rfc3339(self.started).to_string(),
            cargo_mutants_version: LAYOUT,
            lab_version: env!("CARGO_PKG_VERSION"),
        }
    }
}

impl MutantJson {
    fn new(
        mutant: &Mutant,
        name: MutantName,
        (path, text): (&str, &str),
        package: Option<String>,
    ) -> Self {
        let diff = mutant.span_in(text).map(|span| {
            let hunk = hunk(text, &span, mutant.line, &mutant.replacement);
            format!("--- {path}\n+++ {}\n{hunk}", name.change)
        });
        Self {
            name: name.name,
            package,
            file: path.into(),
            function: name.function.map(|function| FunctionJson {
                function_name: function.name,
                return_type: function.return_type,
                span: SpanJson::new(function.start, function.end),
            }),
            span: SpanJson::new((mutant.line, mutant.column), mutant.end()),
            replacement: name.replacement,
            genre: name.genre,
            diff,
        }
    }
}

impl SpanJson {
    fn new(start: (u32, u32), end: (u32, u32)) -> Self {
        let [start, end] = [start, end].map(|(line, column)| PositionJson { line, column });
        Self { start, end }
    }
}

/// The list in which a mutant of this status stands, and cargo-mutants' word for it, if it has one.
fn verdict(status: Status) -> (&'static str, Option<&'static str>) {
    match status {
        Status::Killed => ("caught.txt", Some("CaughtMutant")),
        Status::Timeout => ("timeout.txt", Some("Timeout")),
        Status::Survived | Status::Uncovered => ("missed.txt", Some("MissedMutant")),
        Status::Unviable => ("unviable.txt", Some("Unviable")),
        Status::Unmeasured => ("unmeasured.txt", None),
    }
}

fn to_json(value: &impl Serialize) -> String {
    serde_json::to_string_pretty(value).expect("these types have only strings as keys")
}
