//! What the page's script needs of a measurement. `web/script/types.d.ts` has the types.

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use indexmap::IndexSet;
use lab_model::{Completeness, Outcome, TestId};
use serde_json::{Value, json};

use super::input::Evidence;
use crate::mutants::wording::{detail, explain};
use crate::{one_line, visible};

/// The distinct sets of tests, as bits. Each is stored once, as many lines and mutants share one.
struct Sets {
    tests: usize,
    distinct: IndexSet<Vec<u8>>,
}

/// The measurement as JSON for the page, with `<` escaped so that it cannot end a `script` element.
pub fn json(evidence: &Evidence) -> String {
    let measurement = &evidence.measurement;
    let (coverage, matrix) = (measurement.coverage(), measurement.kills());
    let mut sets = Sets {
        tests: matrix.tests.len(),
        distinct: IndexSet::new(),
    };
    let paths = coverage.lines.iter().map(|line| &line.file);
    let paths = paths.chain(matrix.mutants.iter().map(|mutant| &mutant.file));
    let mut paths = IndexSet::<&String>::from_iter(paths);
    paths.sort();
    let mut lines = vec![Vec::new(); paths.len()];
    let states = coverage.state_counts().into_iter();
    let counts = states.zip(coverage.tests_by_line());
    let counts = counts.zip(coverage.unmeasured_lines());
    for (line, ((states, tests), is_unmeasured)) in coverage.lines.iter().zip(counts) {
        let states = (!is_unmeasured).then_some(states);
        let json = json!({ "number": line.number, "states": states, "tests": sets.number(tests) });
        lines[paths.insert_full(&line.file).0].push(json);
    }
    let survivals = matrix.survivals();
    let mutant = |id: lab_model::MutantId| {
        let (mutant, survival) = (&matrix.mutants[id.0 as usize], survivals.get(&id));
        let cells = matrix.cells_of(id).iter();
        let unmeasured = cells.filter(|cell| cell.outcome == Outcome::Unmeasured);
        json!({
            "id": one_line(&mutant.id), "file": paths.get_index_of(&mutant.file), "line": mutant.line,
            "column": mutant.column, "owner": one_line(&mutant.function),
            "original": visible(&mutant.original), "replacement": visible(&mutant.replacement),
            "status": matrix.status(id).name(), "why": survival.map(|survival| explain(survival.why)),
            "reached": sets.number(matrix.cells_of(id).iter().map(|cell| cell.test)),
            "killed": sets.number(matrix.killers(id)),
            "unmeasured": sets.number(unmeasured.map(|cell| cell.test)),
            "detail": detail(matrix, id).map(one_line),
            "differed": sets.number(survival.iter().flat_map(|survival| survival.differed_in.clone())),
        })
    };
    let mutants = Value::from_iter(matrix.mutant_ids().map(mutant));
    let file = |(path, lines): (&&String, Vec<Value>)| {
        let source = coverage.sources.get(*path);
        let source = source.map(|text| visible(lab_model::text::without_bom(text)));
        json!({ "path": one_line(path), "source": source, "lines": lines })
    };
    let json = json!({
        "cap": coverage.cap,
        "hasStates": !coverage.reads.is_unavailable,
        "firstKills": matrix.completeness == Completeness::FirstKills,
        "tests": Value::from_iter(matrix.tests.iter().map(|name| one_line(name))),
        "minimal": sets.number(evidence.minimal_suite.iter().copied()),
        "files": Value::from_iter(paths.iter().zip(lines).map(file)),
        "mutants": mutants,
        "sets": Value::from_iter(sets.distinct.iter().map(|set| BASE64_STANDARD.encode(set))),
    });
    json.to_string().replace('<', "\\u003c")
}

impl Sets {
    fn number(&mut self, tests: impl IntoIterator<Item = TestId>) -> usize {
        let mut bits = vec![0; self.tests.div_ceil(8)];
        for TestId(test) in tests {
            bits[test as usize / 8] |= 1 << (test % 8);
        }
        self.distinct.insert_full(bits).0
    }
}
