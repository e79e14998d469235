//! `lab coverage`.

use std::collections::BTreeMap;

use lab_model::{Coverage, Paf};
use lab_rust_producer::StateSettings;
use serde_json::{Value, json};

use crate::arguments::{self, Format};
use crate::failure::Failure;
use crate::terminal::{self, counted, decimal};
use crate::{account, laboratory, subjects};

pub fn run(arguments: &arguments::Coverage, format: Format) -> Result<(), Failure> {
    let subject = subjects::resolve_one(&arguments.subject, &arguments.select)?;
    let paf = &arguments.states.paf;
    let settings = StateSettings {
        depth: arguments.states.depth,
        cap: paf.cap(),
    };
    let (coverage, sources) = laboratory::with_workshop(
        &subject.name,
        &arguments.shortcuts.turned_off(),
        |workshop| {
            let coverage = workshop.observe(&subject, &settings)?;
            let files = coverage
                .lines
                .chunk_by(|a, b| a.file == b.file)
                .map(|it| &it[0].file);
            let read = |file: &String| {
                (
                    file.clone(),
                    workshop.source(&subject, file).unwrap_or_default(),
                )
            };
            let sources = files.map(read).collect();
            Ok((coverage, sources))
        },
    )?;
    account::report(&subject.name, &coverage.omissions);
    match format {
        Format::Text => terminal::print(&(listing(&coverage, &sources) + &totals(&coverage, paf))),
        Format::Json => terminal::print_json(&to_json(&subject.name, &coverage, paf)),
    }
}

fn listing(coverage: &Coverage, sources: &BTreeMap<String, String>) -> String {
    let counts: Vec<_> = coverage.lines.iter().zip(coverage.state_counts()).collect();
    let mut text = String::new();
    for lines in counts.chunk_by(|a, b| a.0.file == b.0.file) {
        let file = &lines[0].0.file;
        let source: Vec<&str> = sources[file].lines().collect();
        text += &format!("{file}\n  line  states\n");
        for (line, count) in lines {
            let more = if *count == coverage.cap { "+" } else { " " };
            let code = source.get(line.number as usize - 1).unwrap_or(&"");
            text += &format!("{:>6}  {count:>5}{more}  {code}\n", line.number);
        }
        text.push('\n');
    }
    text
}

fn totals(coverage: &Coverage, paf: &Paf) -> String {
    let (lc, psc) = coverage.scores(paf);
    format!(
        "LC   {}  ({} of {} lines, by {})\nPSC  {}  (point function {paf})\n{}",
        decimal(lc.value(), 3),
        lc.numerator,
        lc.denominator,
        counted(coverage.tests.len(), "test"),
        decimal(psc.value(), 3),
        account::describe_reads(&coverage.reads),
    )
}

fn to_json(subject: &str, coverage: &Coverage, paf: &Paf) -> Value {
    let (lc, psc) = coverage.scores(paf);
    let lines = coverage.lines.iter().zip(coverage.state_counts());
    let lines =
        lines.map(|(it, states)| json!({ "file": it.file, "line": it.number, "states": states }));
    json!({
        "subject": subject,
        "lc": lc.value(),
        "psc": psc.value(),
        "paf": paf,
        "cap": coverage.cap,
        "tests": Value::from_iter(coverage.tests.iter().map(|it| it.name.as_str())),
        "lines": Value::from_iter(lines),
        "reads": account::reads_json(&coverage.reads),
        "omissions": account::omissions_json(&coverage.omissions),
    })
}
