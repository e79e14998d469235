//! What the page's script needs of a measurement. `web/report.js` has the types.

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use indexmap::IndexSet;
use lab_model::{Measurement, Outcome, TestId};
use serde_json::{Value, json};

use crate::mutants::{detail, edit, explain};
use crate::{one_line, visible};

/// Sets of tests as bits. Many lines and mutants share one.
struct Sets {
    tests: usize,
    distinct: IndexSet<Vec<u8>>,
}

/// JSON that nothing in it can end the `script` element around.
pub fn json(measurement: &Measurement) -> String {
    let (coverage, matrix) = (measurement.coverage(), measurement.kills());
    let mut sets = Sets {
        tests: matrix.tests.len(),
        distinct: IndexSet::new(),
    };
    let paths =
        (coverage.lines.iter().map(|it| &it.file)).chain(matrix.mutants.iter().map(|it| &it.file));
    let mut paths = IndexSet::<&String>::from_iter(paths);
    paths.sort();
    let mut lines = vec![Vec::new(); paths.len()];
    let counts = coverage
        .state_counts()
        .into_iter()
        .zip(coverage.tests_by_line());
    for (line, (states, tests)) in coverage.lines.iter().zip(counts) {
        let json = json!({ "number": line.number, "states": states, "tests": sets.number(tests) });
        lines[paths.insert_full(&line.file).0].push(json);
    }
    let survivals = matrix.survivals();
    let mutant = |id: lab_model::MutantId| {
        let (it, survival) = (&matrix.mutants[id.0 as usize], survivals.get(&id));
        let unmeasured = matrix
            .cells_of(id)
            .iter()
            .filter(|cell| cell.outcome == Outcome::Unmeasured);
        json!({
            "id": one_line(&it.id), "file": paths.get_index_of(&it.file), "line": it.line,
            "column": it.column, "owner": one_line(&it.function), "edit": edit(it),
            "original": visible(&it.original), "replacement": visible(&it.replacement),
            "status": matrix.status(id).name(), "why": survival.map(|it| explain(it.why)),
            "reached": sets.number(matrix.cells_of(id).iter().map(|it| it.test)),
            "killed": sets.number(matrix.killers(id)),
            "unmeasured": sets.number(unmeasured.map(|cell| cell.test)),
            "detail": detail(matrix, id).map(one_line),
            "differed": sets.number(survival.iter().flat_map(|it| it.differed_in.clone())),
        })
    };
    let mutants = Value::from_iter(matrix.mutant_ids().map(mutant));
    let file = |(path, lines): (&&String, Vec<Value>)| {
        let source = coverage
            .sources
            .get(*path)
            .map(|it| visible(lab_model::text::without_bom(it)));
        json!({ "path": one_line(path), "source": source, "lines": lines })
    };
    let json = json!({
        "cap": coverage.cap,
        "tests": Value::from_iter(matrix.tests.iter().map(|it| one_line(it))),
        "files": Value::from_iter(paths.iter().zip(lines).map(file)),
        "mutants": mutants,
        "sets": Value::from_iter(sets.distinct.iter().map(|it| BASE64_STANDARD.encode(it))),
    });
    json.to_string().replace('<', "\\u003c")
}

impl Sets {
    fn number(&mut self, tests: impl IntoIterator<Item = TestId>) -> usize {
        let mut bits = vec![0; self.tests.div_ceil(8)];
        (tests.into_iter()).for_each(|TestId(it)| bits[it as usize / 8] |= 1 << (it % 8));
        self.distinct.insert_full(bits).0
    }
}
