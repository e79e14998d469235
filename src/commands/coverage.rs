//! `lab coverage`.

use std::path::PathBuf;

use lab_model::{Coverage, Definition, Evidence, KillMatrix, Measurement, Metric, Omission, Paf};
use lab_model::{Ratio, Role, TestId};
use lab_producer::Effort;
use lab_producer::KillSettings;
use lab_producer::Scope;
use lab_producer::{Origin, StateSettings, Subject};
use lab_report::formats::csv;
use lab_report::{Table, counted, decimal, label, lcov, one_line};
use serde_json::{Value, json};

use crate::arguments;
use crate::failure::Failure;
use crate::format::Format;
use crate::terminal;
use crate::{account, criteria, laboratory, subjects, threshold};
use lab_import::{CustomMetrics, KnownTests};
use lab_producer::OpenSubject;

/// The score of all tests together, by the name of the criterion. LC and PSC come first.
type Totals = [(String, Ratio)];

pub fn run(arguments: &arguments::Coverage, format: Format) -> Result<(), Failure> {
    let subject = subjects::resolve_one(&arguments.subject, &arguments.select)?;
    let outside = crate::terminal::with_notices(|notices| {
        CustomMetrics::read_for_tests(&arguments.outside, notices)
    })?;
    crate::terminal::with_notices(|notices| outside.check_subjects(&[&subject.name], notices))?;
    let chosen = criteria::choose(&arguments.criteria, &outside.names(), |it| {
        matches!(it, Role::Coverage | Role::Placebo)
    })?;
    let known = Vec::from_iter(chosen.iter().map(|it| it.name).chain(outside.names()));
    let required = arguments
        .fail_under
        .iter()
        .map(|it| criteria::find(&it.criterion, &known));
    let required: Vec<&str> = required.collect::<Result<_, _>>()?;
    let needs_mutants = chosen.iter().any(|it| it.role == Role::Mutation);
    let measurement =
        laboratory::with_producer(&subject, &arguments.shortcuts.turned_off(), |producer| {
            observe(producer, arguments, needs_mutants)
        })?;
    let (coverage, paf) = (measurement.coverage(), &arguments.states.paf);
    let omissions = account::joined(coverage, measurement.kills());
    account::report(&subject.name, &omissions);
    let evidence = Evidence {
        coverage,
        kills: measurement.kills(),
        paf,
    };
    let own = crate::terminal::with_notices(|notices| {
        outside.metrics(
            &KnownTests::new(&subject.name, coverage, &omissions),
            notices,
        )
    })?;
    let all: Vec<TestId> = (0..coverage.tests.len() as u32).map(TestId).collect();
    let metrics = chosen
        .iter()
        .filter_map(|it| it.metric(&evidence))
        .chain(own);
    let totals =
        Vec::from_iter(metrics.map(|Metric { name, criterion }| (name, criterion.score(&all))));
    let table = [table(&totals, &arguments.criteria, format)];
    match format {
        Format::Text => terminal::print(&format!(
            "{}{}\n\n{}",
            listing(coverage),
            terminal::plain(&table),
            summary(coverage, paf, &totals)
        )),
        Format::Json => {
            terminal::print_json(&to_json(&subject.name, &evidence, &totals, &omissions))
        }
        Format::Csv => terminal::print(&csv::lines(coverage)),
        Format::Lcov => terminal::print(&lcov::tracefile(coverage, &root(&subject))),
        _ => terminal::print_tables(&table, format),
    }?;
    if !required.is_empty() {
        threshold::check_measurement(&omissions)?;
    }
    let is_mutation =
        |name: &&str| Definition::named(name).is_some_and(|it| it.role == Role::Mutation);
    if required.iter().any(is_mutation) {
        threshold::check_mutants(measurement.kills())?;
    }
    (required.into_iter().zip(&arguments.fail_under)).try_for_each(|(name, it)| {
        let score = totals.iter().find(|it| it.0 == name).map(|it| it.1);
        let absent = || {
            Failure::input(format!(
                "`{name}` is not measured in this language; name another criterion"
            ))
        };
        it.least.check(label(name), score.ok_or_else(absent)?)
    })
}

/// The path to the subject's files, for a tool that is run in this folder.
fn root(subject: &Subject) -> PathBuf {
    let here = std::env::current_dir().unwrap_or_default();
    match &subject.origin {
        Origin::Folder(folder) => folder.strip_prefix(here).unwrap_or(folder).into(),
        _ => PathBuf::new(),
    }
}

/// No mutant is run. Without `needs_mutants`, none is built.
fn observe(
    producer: &OpenSubject,
    arguments: &arguments::Coverage,
    needs_mutants: bool,
) -> Result<Measurement, Failure> {
    let states = StateSettings {
        depth: arguments.states.depth,
        cap: arguments.states.paf.cap(),
    };
    let outcomes = KillSettings {
        operators: arguments.operators,
        effort: Effort::Infections,
    };
    let coverage = producer.project()?.observe(&states)?;
    let kills = match needs_mutants {
        true => producer.project()?.mutate(&outcomes, &Scope::default())?,
        false => KillMatrix {
            tests: coverage.tests.iter().map(|it| it.name.clone()).collect(),
            ..KillMatrix::default()
        },
    };
    Ok(Measurement::new(coverage, kills))
}

fn listing(coverage: &Coverage) -> String {
    let counts: Vec<_> = coverage.lines.iter().zip(coverage.state_counts()).collect();
    let mut text = String::new();
    for lines in counts.chunk_by(|a, b| a.0.file == b.0.file) {
        let file = &lines[0].0.file;
        let source: Vec<&str> = (coverage.sources.get(file).iter())
            .flat_map(|it| it.lines())
            .collect();
        text += &format!("{}\n  line  states\n", one_line(file));
        for (line, count) in lines {
            let more = if *count == coverage.cap { "+" } else { " " };
            let code = source
                .get((line.number as usize).wrapping_sub(1))
                .unwrap_or(&"");
            text += &format!("{:>6}  {count:>5}{more}  {code}\n", line.number);
        }
        text.push('\n');
    }
    text
}

/// As text, LC and PSC stand below it.
fn table(totals: &Totals, named: &[String], format: Format) -> Table {
    let row = |(name, it): &(String, Ratio)| {
        let definition = Definition::named(name);
        let what = definition.map_or("from outside", |it| it.summary);
        // A sum is no share of anything.
        let is_share = definition.is_some() && name != "size";
        let covered = is_share.then(|| format!("{} of {}", it.numerator, it.denominator));
        let cells = [
            name.clone(),
            what.into(),
            decimal(it.value(), 3),
            covered.unwrap_or_default(),
        ];
        let is_placebo = definition.is_some_and(|it| it.role == Role::Placebo);
        (!is_placebo
            || named
                .iter()
                .any(|it| [name, criteria::ALL].contains(&criteria::canonical(it))))
        .then(|| cells.into())
    };
    let shown = &totals[if format == Format::Text { 2 } else { 0 }..];
    Table::new(
        &["Criterion", "Counts", "Score", "Covered"],
        2,
        shown.iter().filter_map(row),
    )
}

fn summary(coverage: &Coverage, paf: &Paf, totals: &Totals) -> String {
    let (lc, psc) = (totals[0].1, totals[1].1);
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

fn to_json(subject: &str, evidence: &Evidence, totals: &Totals, omissions: &[Omission]) -> Value {
    let coverage = evidence.coverage;
    let lines = coverage.lines.iter().zip(coverage.state_counts());
    let lines =
        lines.map(|(it, states)| json!({ "file": it.file, "line": it.number, "states": states }));
    let mut json = json!({ "subject": subject });
    for (name, it) in totals {
        json[name] = json!(it.value());
    }
    for (name, it) in totals {
        json["counts"][name] = json!({ "points": it.numerator, "possible": it.denominator });
    }
    json["paf"] = json!(evidence.paf);
    json["cap"] = json!(coverage.cap);
    json["tests"] = coverage.tests.iter().map(|it| it.name.as_str()).collect();
    json["lines"] = lines.collect();
    json["reads"] = account::reads_json(&coverage.reads);
    json["omissions"] = account::omissions_json(omissions);
    json
}
