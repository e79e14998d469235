//! Mutants in the schema of Stryker's mutation-testing-report, version 2.

use std::collections::BTreeMap;

use lab_model::{MutantId, Outcome, Status, TestId};
use serde::{Serialize, Serializer};
use serde_json::{Value, json};

use super::{MutantReport, detail, edit, explain};

/// Where viewers turn from red to yellow and to green; those of Stryker.
const THRESHOLDS: [u32; 2] = [60, 80];

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Report<'a> {
    schema_version: &'static str,
    thresholds: Value,
    framework: Value,
    files: BTreeMap<&'a str, File<'a>>,
    test_files: BTreeMap<&'a str, Tests>,
}

#[derive(Serialize)]
struct File<'a> {
    language: &'static str,
    source: &'a str,
    mutants: Vec<Entry<'a>>,
}

#[derive(Default, Serialize)]
struct Tests {
    tests: Vec<Value>,
}

/// It becomes JSON only as it is written, as a large matrix would take gigabytes as one value.
struct Entry<'a> {
    account: &'a MutantReport<'a>,
    id: MutantId,
    is_whole: bool,
}

impl MutantReport<'_> {
    /// Unless the matrix `is_whole`, it is not known which tests reach a killed mutant.
    pub fn stryker(&self, is_whole: bool) -> impl Serialize + use<'_> {
        let mut report = Report {
            schema_version: "2",
            thresholds: json!({ "low": THRESHOLDS[0], "high": THRESHOLDS[1] }),
            framework: json!({ "name": "lab", "version": env!("CARGO_PKG_VERSION") }),
            files: BTreeMap::new(),
            test_files: BTreeMap::new(),
        };
        for id in self.matrix.mutant_ids() {
            let path = &self.mutant(id).file;
            let file = report.files.entry(path).or_insert_with(|| File {
                language: language(path),
                source: self
                    .sources
                    .get(path)
                    .map_or("", |it| lab_model::text::without_bom(it)),
                mutants: Vec::new(),
            });
            file.mutants.push(Entry {
                account: self,
                id,
                is_whole,
            });
        }
        for (id, name) in self.matrix.tests.iter().enumerate() {
            let binary = name.split("::").next().unwrap_or(name);
            let test = json!({ "id": id.to_string(), "name": name });
            report
                .test_files
                .entry(binary)
                .or_default()
                .tests
                .push(test);
        }
        report
    }
}

/// The name by which viewers choose how to highlight a file.
fn language(path: &str) -> &'static str {
    match path.rsplit('.').next() {
        Some("java") => "java",
        Some("kt") => "kotlin",
        Some("scala") => "scala",
        Some("groovy") => "groovy",
        _ => "rust",
    }
}

impl Serialize for Entry<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let Self {
            account,
            id,
            is_whole,
        } = *self;
        let (it, matrix) = (account.mutant(id), account.matrix);
        // Viewers count the units of UTF-16.
        let position = |(line, column): (u32, u32)| {
            let source = account
                .sources
                .get(&it.file)
                .map_or("", |it| lab_model::text::without_bom(it));
            let text = source
                .split('\n')
                .nth(line as usize - 1)
                .unwrap_or_default();
            let wide = text
                .chars()
                .take(column as usize - 1)
                .filter(|it| it.len_utf16() > 1);
            json!({ "line": line, "column": column as usize + wide.count() })
        };
        let survival = account.survivals.get(&id);
        let (status, reason) = match matrix.status(id) {
            Status::Killed => ("Killed", detail(matrix, id)),
            Status::Timeout => ("Timeout", detail(matrix, id)),
            Status::Survived => ("Survived", survival.map(|it| explain(it.why)[0])),
            Status::Uncovered => ("NoCoverage", None),
            Status::Unviable => ("CompileError", None),
            Status::Unmeasured => ("Ignored", detail(matrix, id)),
        };
        let test = |it: TestId| it.0.to_string();
        let mut json = json!({
            "id": it.id, "mutatorName": it.operator, "description": edit(it),
            "replacement": it.replacement, "status": status,
            "location": { "start": position((it.line, it.column)), "end": position(it.end()) },
            "killedBy": Value::from_iter(matrix.killers(id).map(test)),
            "testsCompleted": matrix.cells_of(id).len() - account.tests_with(id, Outcome::Unmeasured).len(),
        });
        if is_whole || survival.is_some() {
            json["coveredBy"] = matrix.cells_of(id).iter().map(|it| test(it.test)).collect();
        }
        if let Some(reason) = reason {
            json["statusReason"] = reason.into();
        }
        json.serialize(serializer)
    }
}
