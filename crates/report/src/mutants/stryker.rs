//! Mutants in the schema of Stryker's mutation-testing-report, version 2.

use std::collections::BTreeMap;

use lab_model::text::without_bom;
use lab_model::{Completeness, MutantId, Outcome, Provenance, Status, TestId};
use serde::{Serialize, Serializer};
use serde_json::{Value, json};

use super::report::MutantReport;
use super::wording::{detail, edit, explain};

/// The scores in percent at which viewers turn from red to yellow and to green, as in Stryker.
const THRESHOLDS: [u32; 2] = [60, 80];

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct StrykerReport<'a> {
    schema_version: &'static str,
    thresholds: Value,
    framework: Value,
    /// The schema leaves this free for the settings of the tool.
    config: Value,
    files: BTreeMap<&'a str, File<'a>>,
    test_files: BTreeMap<&'a str, Tests>,
}

#[derive(Serialize)]
struct File<'a> {
    language: &'static str,
    source: &'a str,
    mutants: Vec<StrykerMutant<'a>>,
}

#[derive(Default, Serialize)]
struct Tests {
    tests: Vec<Value>,
}

/// A mutant that becomes JSON only as it is written, since all at once could take gigabytes.
struct StrykerMutant<'a> {
    mutants: &'a MutantReport<'a>,
    id: MutantId,
    is_whole: bool,
}

impl MutantReport<'_> {
    /// The mutants in Stryker's JSON schema. Unless the matrix `is_whole`, with every test run on
    /// every mutant, the tests that cover a killed mutant are left out.
    pub fn stryker(&self, is_whole: bool, provenance: &Provenance) -> impl Serialize + use<'_> {
        let is_whole = is_whole && self.matrix.completeness != Completeness::FirstKills;
        let mut report = StrykerReport {
            schema_version: "2",
            thresholds: json!({ "low": THRESHOLDS[0], "high": THRESHOLDS[1] }),
            framework: json!({ "name": "lab", "version": env!("CARGO_PKG_VERSION") }),
            config: json!({ "provenance": provenance }),
            files: BTreeMap::new(),
            test_files: BTreeMap::new(),
        };
        for id in self.matrix.mutant_ids() {
            let path = &self.mutant(id).file;
            let file = report.files.entry(path).or_insert_with(|| File {
                language: language(path),
                source: self.source(path),
                mutants: Vec::new(),
            });
            file.mutants.push(StrykerMutant {
                mutants: self,
                id,
                is_whole,
            });
        }
        for (id, name) in self.matrix.tests.iter().enumerate() {
            let binary = name.split("::").next().unwrap_or(name);
            let test = json!({ "id": id.to_string(), "name": name });
            let file = report.test_files.entry(binary).or_default();
            file.tests.push(test);
        }
        report
    }

    fn source(&self, path: &str) -> &str {
        without_bom(self.sources.get(path).map_or("", String::as_str))
    }
}

/// The language of a source file, by which viewers of Stryker reports highlight its syntax.
fn language(path: &str) -> &'static str {
    match path.rsplit('.').next() {
        Some("java") => "java",
        Some("kt") => "kotlin",
        Some("scala") => "scala",
        Some("groovy") => "groovy",
        _ => "rust",
    }
}

impl Serialize for StrykerMutant<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let (mutants, id) = (self.mutants, self.id);
        let (mutant, matrix) = (mutants.mutant(id), mutants.matrix);
        // Viewers count the units of UTF-16.
        let position = |(line, column): (u32, u32)| {
            // The schema has no way to say that an imported mutant's line is unknown.
            let line = line.max(1);
            let mut lines = mutants.source(&mutant.file).split('\n');
            let text = lines.nth(line as usize - 1).unwrap_or_default();
            let before = text.chars().take(column as usize - 1);
            let wide = before.filter(|character| character.len_utf16() > 1);
            json!({ "line": line, "column": column as usize + wide.count() })
        };
        let survival = mutants.survivals.get(&id);
        let cause = survival.map(|survival| explain(survival.why)[0]);
        let (status, reason) = match matrix.status(id) {
            _ if mutants.is_untested(id) => ("Pending", Some("the run was interrupted")),
            Status::Killed => ("Killed", detail(matrix, id)),
            Status::Timeout => ("Timeout", detail(matrix, id)),
            Status::Survived => ("Survived", cause),
            Status::Uncovered => ("NoCoverage", None),
            Status::Unviable => ("CompileError", detail(matrix, id)),
            Status::Unmeasured => ("Ignored", detail(matrix, id)),
        };
        let test = |test: TestId| test.0.to_string();
        let mut json = json!({
            "id": mutant.id, "mutatorName": mutant.operator, "description": edit(mutant),
            "replacement": mutant.replacement, "status": status,
            "location": { "start": position((mutant.line, mutant.column)), "end": position(mutant.end()) },
            "killedBy": Value::from_iter(matrix.killers(id).map(test)),
            "testsCompleted": matrix.cells_of(id).len() - mutants.tests_with(id, Outcome::Unmeasured).len(),
        });
        if self.is_whole || survival.is_some() {
            let cells = matrix.cells_of(id).iter();
            json["coveredBy"] = cells.map(|cell| test(cell.test)).collect();
        }
        if let Some(reason) = reason {
            json["statusReason"] = reason.into();
        }
        json.serialize(serializer)
    }
}
