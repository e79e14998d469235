//! A report in the schema of Stryker's mutation-testing-report, versions 1 and 2.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::fmt;

use lab_model::{Mutant, Outcome, Viability};
use serde::Deserialize;
use serde_json::Value;

use super::draft::{Draft, Row, unique};
use super::options::MatrixOptions;
use crate::notice::Notice;

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Report {
    #[serde(default)]
    schema_version: Value,
    files: BTreeMap<String, File>,
    test_files: Option<BTreeMap<String, TestFile>>,
    project_root: Option<String>,
    #[serde(default)]
    framework: Value,
    #[serde(default)]
    config: Value,
}

#[derive(Deserialize)]
struct File {
    source: Option<String>,
    mutants: Vec<Tested>,
}

#[derive(Deserialize)]
struct TestFile {
    tests: Vec<Test>,
}

#[derive(Deserialize)]
struct Test {
    id: Id,
    name: String,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Tested {
    id: Id,
    mutator_name: String,
    location: Location,
    status: String,
    replacement: Option<String>,
    description: Option<String>,
    covered_by: Option<Vec<Id>>,
    killed_by: Option<Vec<Id>>,
    tests_completed: Option<f64>,
    #[serde(rename = "static")]
    is_static: Option<bool>,
}

#[derive(Deserialize)]
struct Location {
    start: Position,
    end: Position,
}

/// A place in a file. Both numbers count from 1, and the column in units of UTF-16.
#[derive(Clone, Copy, Deserialize)]
struct Position {
    line: u32,
    column: u32,
}

/// The id of a mutant or a test. Early releases of Stryker.NET wrote numbers.
#[derive(Deserialize, PartialEq, Eq, Hash)]
#[serde(untagged, expecting = "an id is neither a text nor a number")]
enum Id {
    Text(String),
    Number(i64),
}

impl fmt::Display for Id {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Text(text) => text.fmt(out),
            Self::Number(number) => number.fmt(out),
        }
    }
}

/// Reads the mutants of a report, and the results of its tests.
pub fn read(
    text: &str,
    options: &MatrixOptions,
    notices: &mut Vec<Notice>,
) -> Result<Draft, String> {
    let report: Report = serde_json::from_str(text).map_err(|cause| {
        format!(
            "it is not Stryker's report ({cause}); give the file that its `json` reporter writes"
        )
    })?;
    let version = report.schema_version.to_string().replace('"', "");
    if !matches!(version.split('.').next(), Some("1" | "2" | "null")) {
        return Err(format!(
            "its schema has the version {version}, and lab reads 1 and 2; update lab"
        ));
    }
    let mut draft = Draft::new(&report.tool());
    match (report.why_first_kills(), options.is_full) {
        (Some(Evidence::Shown(why)), Some(true)) => {
            return Err(format!("--full-matrix is not true of it: {why}"));
        }
        (Some(Evidence::Shown(why) | Evidence::Lacking(why)), None) => draft.has_first_kills(why),
        _ => {}
    }
    let mut tests = report.add_tests(&mut draft, notices);
    tests.is_whole = draft.why_first_kills.is_empty() && options.is_full != Some(false);
    for (path, file) in &report.files {
        let (path, source) = (report.relative(path), file.source.as_deref().unwrap_or(""));
        let later_starts = source.match_indices('\n').map(|(end, _)| end + 1);
        let starts = Vec::from_iter(std::iter::once(0).chain(later_starts));
        for tested in &file.mutants {
            let mut row = Row::new(&tested.id.to_string());
            row.mutant.file = path.clone();
            tested.describe(&mut row.mutant, source, &starts);
            tests.add_results(tested, &mut row)?;
            draft.push(row)?;
        }
        if !source.is_empty() && !file.mutants.is_empty() {
            draft.sources.insert(path, source.into());
        }
    }
    Ok(draft)
}

/// Why a report is not taken for a full matrix, with the fix.
enum Evidence {
    /// The report shows that its tool stopped at the first kill.
    Shown(&'static str),
    /// The report does not tell, so the user may.
    Lacking(&'static str),
}

impl Report {
    fn tool(&self) -> String {
        let name = self.framework["name"].as_str().unwrap_or("Stryker");
        let version = self.framework["version"].as_str().unwrap_or_default();
        lab_report::one_line(format!("{name} {version}").trim())
    }

    fn mutants(&self) -> impl Iterator<Item = &Tested> {
        self.files.values().flat_map(|file| &file.mutants)
    }

    /// The numbers of killers and of completed tests prove nothing: Jest runs on after a failure
    /// and is reported with one killer, and Stryker.NET may see several before it stops.
    fn why_first_kills(&self) -> Option<Evidence> {
        let mut killed = self
            .mutants()
            .filter(|mutant| mutant.status == "Killed")
            .peekable();
        let tool = self.framework["name"].as_str().unwrap_or_default();
        let has_killers = |mutant: &Tested| mutant.killed_by.iter().flatten().next().is_some();
        killed.peek()?;
        Some(
            match (&*tool.to_lowercase(), self.config["disableBail"].as_bool()) {
                _ if !self.mutants().any(has_killers) => Evidence::Shown(
                    "it names no killing test; use a test runner that reports each test, and turn off bailing",
                ),
                ("lab", _) if self.config["provenance"]["settings"]["first-killer"].is_string() => {
                    Evidence::Shown(
                        "lab credited only first killers; export it without --first-killer",
                    )
                }
                ("lab", _) if killed.all(|mutant| mutant.covered_by.is_some()) => return None,
                ("lab", _) => Evidence::Shown(
                    "lab stopped at each mutant's first kill; export it with --matrix",
                ),
                ("stryker4s", _) => Evidence::Shown(
                    "Stryker4s always stops after the first test class that fails; PIT can give a full matrix",
                ),
                (_, Some(true)) => return None,
                (_, Some(false)) => Evidence::Shown(
                    "Stryker stopped at each mutant's first kill; run it with --disableBail",
                ),
                (_, None) => Evidence::Lacking(
                    "it does not record whether its tool stopped at the first kill; if that ran with \
                 --disable-bail or the like, import it with --full-matrix",
                ),
            },
        )
    }

    /// The path of a file from the project's root. Stryker.NET gives absolute paths.
    fn relative(&self, path: &str) -> String {
        let root = self
            .project_root
            .as_deref()
            .unwrap_or_default()
            .replace('\\', "/");
        let (path, root) = (
            path.replace('\\', "/"),
            format!("{}/", root.trim_end_matches('/')),
        );
        let inside = path.strip_prefix(&root).filter(|_| root != "/");
        inside.unwrap_or(&path).into()
    }

    /// Adds each test under its name. Tests that share one get their file before it.
    fn add_tests(&self, draft: &mut Draft, notices: &mut Vec<Notice>) -> Tests<'_> {
        let files = self.test_files.iter().flatten();
        let listed = Vec::from_iter(
            files.flat_map(|(path, file)| file.tests.iter().map(move |test| (path, test))),
        );
        let mut ids_by_name: HashMap<&str, HashSet<&Id>> = HashMap::new();
        for (_, test) in &listed {
            ids_by_name.entry(&test.name).or_default().insert(&test.id);
        }
        let (mut by_id, mut taken) = (HashMap::new(), HashSet::new());
        for (path, test) in listed {
            let mut name = test.name.clone();
            if ids_by_name[&*name].len() > 1 && !path.is_empty() {
                name = format!("{}: {name}", self.relative(path));
            }
            by_id
                .entry(&test.id)
                .or_insert_with(|| draft.test(&unique(&name, &mut taken)));
        }
        let named = by_id.len();
        for mutant in self.mutants() {
            for id in mutant.covered_by.iter().chain(&mutant.killed_by).flatten() {
                by_id
                    .entry(id)
                    .or_insert_with(|| draft.test(&unique(&id.to_string(), &mut taken)));
            }
        }
        if by_id.len() > named {
            let tests = lab_report::counted(by_id.len() - named, "test");
            notices.push(Notice::Note(format!(
                "the report has no name for {tests}, so the ids stand in"
            )));
        }
        let is_reach_known = self
            .mutants()
            .any(|mutant| mutant.covered_by.iter().flatten().next().is_some());
        if !is_reach_known && draft.why_first_kills.is_empty() {
            draft.completeness = lab_model::Completeness::AllKills;
        }
        Tests {
            all: (0..by_id.len() as u32).collect(),
            by_id,
            is_reach_known,
            is_whole: false,
        }
    }
}

/// The tests of a report, as positions in the draft.
struct Tests<'a> {
    by_id: HashMap<&'a Id, u32>,
    all: Vec<u32>,
    /// Whether the report says which tests cover a mutant, as it does unless coverage was off.
    is_reach_known: bool,
    is_whole: bool,
}

impl Tests<'_> {
    fn add_results(&self, tested: &Tested, row: &mut Row) -> Result<(), String> {
        let positions =
            |ids: &Option<Vec<Id>>| Vec::from_iter(ids.iter().flatten().map(|id| self.by_id[id]));
        let (killing, listed) = (positions(&tested.killed_by), positions(&tested.covered_by));
        // Static code runs while its file is loaded, so Stryker gives such a mutant to every test.
        let has_all = self.is_reach_known && (tested.is_static == Some(true) || listed.is_empty());
        let covering = if has_all { &self.all } else { &listed };
        match tested.status.as_str() {
            status @ ("Killed" | "Timeout") => {
                let (outcome, incomplete) = match status {
                    "Killed" => (Outcome::Failed, Viability::Killed),
                    _ => (Outcome::Timeout, Viability::TimedOut),
                };
                // As when an incremental run reuses a result of one that bailed.
                let is_cut_short = tested
                    .tests_completed
                    .is_some_and(|count| count < listed.len() as f64);
                row.add(&killing, outcome);
                if killing.is_empty() {
                    row.detected_among(covering, outcome);
                } else if self.is_whole && is_cut_short {
                    row.mutant.viability = incomplete;
                } else if self.is_whole {
                    row.add(covering, Outcome::Passed);
                }
            }
            "Survived" => row.survived(covering),
            "NoCoverage" => {}
            "CompileError" | "BuildError" => row.mutant.viability = Viability::Unviable,
            "RuntimeError" => {
                row.unmeasured("the test runner broke on them, and Stryker does not score those")
            }
            "Ignored" | "Skipped" => row.unmeasured("the report marks them as ignored"),
            "Pending" => row.unmeasured("the run ended before their turn"),
            other => {
                return Err(format!(
                    "the mutant {} has the status `{other}`, which the schema lacks; give the file as its tool wrote it",
                    tested.id
                ));
            }
        }
        Ok(())
    }
}

impl Tested {
    /// Fills in the place and the edit. `starts` has the offset of each line of the `source`.
    fn describe(&self, mutant: &mut Mutant, source: &str, starts: &[usize]) {
        let Location { start, end } = self.location;
        // The offset of a position, and its column in characters.
        let find = |position: Position| {
            let line = *starts.get(position.line.checked_sub(1)? as usize)?;
            let (mut units, mut column) = (1, 1);
            for (offset, character) in source[line..].char_indices() {
                if units >= position.column {
                    return Some((line + offset, column));
                }
                (units, column) = (units + character.len_utf16() as u32, column + 1);
            }
            (units == position.column).then_some((source.len(), column))
        };
        let (from, to) = (find(start), find(end));
        mutant.line = start.line;
        mutant.column = from.map_or(start.column.max(1), |(_, column)| column);
        mutant.operator = self.mutator_name.clone();
        let original = from.zip(to).and_then(|(from, to)| source.get(from.0..to.0));
        match &self.replacement {
            Some(replacement) => {
                mutant.original = original.unwrap_or_default().into();
                mutant.replacement = replacement.clone();
            }
            None => {
                mutant.replacement = self.description.clone().unwrap_or(mutant.operator.clone())
            }
        }
    }
}
