//! The criteria of databases on real SQLite, against calculations by hand.

use std::collections::{BTreeMap, BTreeSet};

use lab_model::Coverage;
use lab_store::FoundPart;
use serde_json::Value;

use crate::fixture::{Fixture, PACKAGE, counts, list, omitted};

const LIBRARY: &str = include_str!("../data/databases/library.rs");
const ROWS: &str = include_str!("../data/databases/rows.rs");
const UNSEEN: &str = include_str!("../data/databases/unseen.rs");
const OWNERS: &str = include_str!("../data/databases/owners.rs");
const ON_A_WORKER: &str = include_str!("../data/databases/on_a_worker.rs");
/// The hooks of later versions need a newer SQLite than Debian 12 has.
const RUSQLITE: &str =
    r#"rusqlite = { version = "0.37", features = ["functions", "hooks", "trace"] }"#;
const SQLX: &str = r#"sqlx = { version = "0.9", default-features = false, features = ["sqlite-bundled"] }
futures-executor = "0.3""#;

fn project(dependencies: &[&str], modules: &[(&str, &str)]) -> Fixture {
    let manifest = format!("{PACKAGE}[dependencies]\n{}\n", dependencies.join("\n"));
    let declarations = modules.iter().map(|(name, _)| format!("pub mod {name};\n"));
    let fixture = Fixture::library(&String::from_iter(declarations)).with("Cargo.toml", manifest);
    for (name, text) in modules {
        fixture.write(&format!("src/{name}.rs"), text);
    }
    fixture
}

/// Stores the coverage, with next to no mutants, and returns its report and what was stored.
fn observe(fixture: &Fixture) -> (Value, Coverage) {
    fixture.text("measure --shard 0/1000 --out stored");
    let report = fixture.json("coverage stored/demo");
    assert_eq!(omitted(&report, "test"), []);
    assert_eq!(omitted(&report, "states"), []);
    let found = FoundPart::all_in::<Coverage>(&fixture.path("stored/demo")).unwrap();
    (report, found[0].load().unwrap())
}

/// The names in backticks of each goal of a criterion that a test meets, or that any test does:
/// the entity if there is one, the writer and the reader.
fn met(coverage: &Coverage, criterion: &str, test: Option<usize>) -> BTreeSet<Vec<String>> {
    let observations = &coverage.observed[criterion];
    let tests = observations.tests.iter().enumerate();
    let chosen = tests.filter(|(number, _)| test.is_none_or(|wanted| wanted == *number));
    let sites = chosen
        .flat_map(|(_, shown)| shown)
        .map(|shown| &observations.sites[shown.site as usize]);
    let names = |name: &str| {
        name.split('`')
            .skip(1)
            .step_by(2)
            .map(String::from)
            .collect()
    };
    sites.map(|site| names(&site.name)).collect()
}

/// Checks the comments `//= a b`, which list the functions whose rows a function sees.
#[track_caller]
fn check_rows_seen(coverage: &Coverage, source: &str) {
    let (goals, mut found, mut expected) = (
        met(coverage, "db_record", None),
        BTreeMap::new(),
        BTreeMap::new(),
    );
    for line in source.lines().filter(|line| line.starts_with("pub ")) {
        let Some((code, writers)) = line.split_once("//=") else {
            continue;
        };
        let reader = code.split('(').next().unwrap().rsplit(' ').next().unwrap();
        let own = goals.iter().filter(|goal| goal[2] == reader);
        found.insert(
            reader,
            BTreeSet::from_iter(own.map(|goal| goal[1].as_str())),
        );
        expected.insert(reader, BTreeSet::from_iter(writers.split_whitespace()));
    }
    found.retain(|reader, writers| expected[reader] != *writers);
    assert_eq!(found, BTreeMap::new(), "these functions saw other rows");
}

/// Checks that a test which meets a goal also meets the coarser one of the same writer and reader.
fn check_subsumption(coverage: &Coverage) {
    let table = |entity: &str| Some(entity.split('.').next().unwrap().to_owned());
    type Widening<'a> = &'a dyn Fn(&str) -> Option<String>;
    let steps: [(_, _, Widening); 4] = [
        ("db_value", "db_attribute", &|entity| Some(entity.into())),
        ("db_attribute", "db_relation", &table),
        ("db_record", "db_relation", &table),
        ("db_relation", "db_database", &|_| None),
    ];
    for (finer, coarser, widen) in steps {
        assert!(!met(coverage, finer, None).is_empty());
        for test in 0..coverage.tests.len() {
            let wide = met(coverage, coarser, Some(test));
            for goal in met(coverage, finer, Some(test)) {
                let implied = Vec::from_iter(widen(&goal[0]).into_iter().chain(goal[1..].to_vec()));
                assert!(
                    wide.contains(&implied),
                    "{finer} {goal:?} without {coarser}"
                );
            }
        }
    }
}

/// Checks the rows, the values and the statements that are named, for [`ROWS`] and [`UNSEEN`].
fn check_rows_and_hooks(report: &Value, coverage: &Coverage) {
    check_rows_seen(coverage, ROWS);
    check_rows_seen(coverage, UNSEEN);
    check_subsumption(coverage);
    let writers = |criterion, entity: &str, reader: &str| {
        let goals = met(coverage, criterion, None).into_iter();
        let own = goals.filter(|goal| goal[0] == entity && goal[2] == reader);
        Vec::from_iter(own.map(|goal| goal[1].clone())).join(" ")
    };
    // Each of the two rows keeps the cell that the update did not set.
    assert_eq!(writers("db_value", "t.kind", "changed"), "rename t2");
    assert_eq!(writers("db_value", "t.n", "changed"), "t1 upsert");
    // A column is read whatever rows pass, but a write that is wholly gone no longer counts.
    assert_eq!(writers("db_attribute", "t.id", "nothing"), "t1 t2 t3");
    assert_eq!(writers("db_attribute", "notes.text", "beside"), "committed");
    assert_eq!(writers("db_attribute", "search.words", "searched"), "index");
    assert_eq!(writers("db_relation", "u", "cascaded"), "remove u1");

    let mut named = Vec::from_iter(omitted(report, "access").into_iter().map(|(name, _)| name));
    named.retain(|name| name.starts_with("SELECT") || name.starts_with("INSERT"));
    named.sort_unstable();
    let expected = [
        "INSERT INTO search VALUES (?)",
        "INSERT INTO seen SELECT max (n) + ? FROM seen",
        "SELECT * FROM search WHERE search MATCH ?",
        "SELECT count (*) FROM seen WHERE noisy (n)",
        "SELECT rank () OVER (ORDER BY t) FROM u WHERE name = ?",
    ];
    assert_eq!(named, expected);
    assert!(!format!("{coverage:?}{report}").contains("secret-row"));
}

#[test]
#[ignore = "it builds rusqlite, and needs SQLite's development files"]
fn on_the_systems_sqlite_each_criterion_has_the_goals_worked_out_by_hand() {
    let modules = [("library", LIBRARY), ("rows", ROWS), ("unseen", UNSEEN)];
    let fixture = project(&[RUSQLITE], &modules);
    let (report, coverage) = observe(&fixture);
    check_rows_and_hooks(&report, &coverage);

    // Two functions write and three read, and no helper is among them.
    fixture.write("src/lib.rs", OWNERS);
    std::fs::remove_dir_all(fixture.path("stored")).unwrap();
    let (report, coverage) = observe(&fixture);
    check_rows_seen(&coverage, OWNERS);
    assert_eq!(counts(&report, "db_database"), (6, 2 * 3));
    assert_eq!(counts(&report, "db_value"), (3, 3));

    fixture.write("src/lib.rs", "pub mod library;");
    fixture.text("sample --sizes 1,2");
    let report = fixture.json("coverage results/demo");
    // Four functions write and three read. Of `loans`, three write and two read, and `purge`, which
    // never runs, leaves no row and no value.
    assert_eq!(counts(&report, "db_database"), (4, 4 * 3));
    assert_eq!(counts(&report, "db_relation"), (4, 1 + 3 * 2));
    assert_eq!(counts(&report, "db_attribute"), (6, 2 + 2 + 2));
    assert_eq!(counts(&report, "db_record"), (3, 1 + 2 * 2));
    assert_eq!(counts(&report, "db_value"), (5, 2 + 2 + 2));
    let goal = "no test reads a `loans.fine` that `return_book` wrote, in `fine`";
    let mut unmet = list(&report["unmet_goals"]).iter();
    assert_eq!(
        unmet
            .find(|unmet| unmet["criterion"] == "db_value")
            .unwrap()["goal"],
        goal
    );
    assert!(fixture.text("coverage results/demo").contains(goal));

    // Each test alone meets a goal of values.
    let kept = fixture.text("minimize results/demo --criterion db_value");
    assert!(kept.contains("a_book_has_its_title") && kept.contains("a_fine_is_for_one_book"));
    let suites = fixture.suites("results/demo.parquet");
    let scores = suites.column("db_value").unwrap().f64().unwrap();
    let sixths = scores
        .iter()
        .flatten()
        .map(|score| (score * 6.0).round() as u32);
    assert_eq!(BTreeSet::from_iter(sixths), [2, 3, 5].into());
}

#[test]
#[ignore = "it builds sqlx and SQLite"]
fn a_bundled_sqlite_is_traced_under_rusqlite_and_on_the_threads_of_sqlx() {
    let modules = [
        ("rows", ROWS),
        ("unseen", UNSEEN),
        ("on_a_worker", ON_A_WORKER),
    ];
    let (report, coverage) = observe(&project(&[RUSQLITE, SQLX], &modules));
    check_rows_and_hooks(&report, &coverage);
    check_rows_seen(&coverage, ON_A_WORKER);
}

#[test]
fn a_subject_that_names_sqlite_and_runs_no_statement_has_no_such_criteria() {
    let source = r#"
pub fn query() -> &'static str { "CREATE TABLE t (n); UPDATE t SET n = n + 1" }
#[cfg(any())] #[link(name = "sqlite3")] extern "C" {}
#[test] fn text() { assert!(query().contains("UPDATE")); }
"#;
    let report = Fixture::library(source).json("coverage");
    assert!(!report.to_string().contains("db_"), "{report:#}");
    assert_eq!(omitted(&report, "access"), []);
}
