//! `lab import`: other tools' kill matrices and coverage.

use std::collections::BTreeMap;
use std::path::Path;

use lab_model::{Coverage, KillMatrix, Measurement, Scorer, Scoring, TestId};
use lab_store::Store;
use serde_json::{Value, json};

use crate::fixture::{Fixture, list};

/// Imports a file, and reads the stored measurement back.
#[track_caller]
fn import(fixture: &Fixture, arguments: &str) -> Measurement {
    let report = fixture.json(&format!("import {arguments}"));
    let store = Store::at(&fixture.path("results"));
    let keys = store
        .list::<KillMatrix>(report["subject"].as_str())
        .unwrap();
    assert_eq!(keys.len(), 1);
    let coverage: Coverage = store.load(&keys[0]).unwrap().unwrap();
    Measurement::new(coverage, store.load(&keys[0]).unwrap().unwrap())
}

/// The completeness, and then each mutant's status with the outcomes of its tests.
fn rows(measurement: &Measurement) -> Vec<String> {
    let matrix = measurement.kills();
    let row = |id| {
        let cells = matrix.cells_of(id).iter();
        let cells = cells.map(|cell| {
            format!(
                " {}={}",
                matrix.tests[cell.test.0 as usize],
                cell.outcome.name()
            )
        });
        matrix.status(id).name().to_string() + &String::from_iter(cells)
    };
    let completeness = matrix.completeness.name().to_string();
    [completeness]
        .into_iter()
        .chain(matrix.mutant_ids().map(row))
        .collect()
}

/// LC, PSC, normalized MS and raw MS of the suite that has only this test.
fn scores(measurement: &Measurement, test: u32) -> [Option<f64>; 4] {
    let scorer = Scorer::new(measurement, &Scoring::default(), &lab_model::CRITERIA[..2]);
    let scores = scorer.scoring()(&[TestId(test)]);
    [
        scores.metrics[0],
        scores.metrics[1],
        scores.ms_normalized,
        scores.ms_raw,
    ]
    .map(|score| score.value())
}

/// A report of PIT's with one mutant on each line from 1, each with a status and its lists of tests.
fn pit(mutants: &[(&str, &[(&str, &str)])]) -> String {
    let mut xml =
        String::from("<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<mutations partial=\"true\">\n");
    for (line, (status, lists)) in (1..).zip(mutants) {
        xml += &format!(
            "<mutation status='{status}' numberOfTestsRun='2'><sourceFile>A.java</sourceFile>\
             <mutatedClass>p.A</mutatedClass><mutatedMethod>&lt;init&gt;</mutatedMethod>\
             <methodDescription>()V</methodDescription><lineNumber>{line}</lineNumber>\
             <mutator>x.MathMutator</mutator><indexes><index>{line}</index></indexes>"
        );
        for (tag, tests) in *lists {
            let name = |test| match test {
                "class" => "p.T".into(),
                _ => format!("p.T.{test}(p.T)"),
            };
            let names = Vec::from_iter(tests.split_whitespace().map(name)).join("|");
            xml += &format!("<{tag}>{names}</{tag}>");
        }
        xml += "<description>a &amp; b</description></mutation>\n";
    }
    xml + "</mutations>\n"
}

fn full_pit() -> String {
    let row = |killing, covering| [("killingTests", killing), ("coveringTests", covering)];
    pit(&[
        ("KILLED", &row("a b[1]", "a b[0] b[1]")),
        ("KILLED", &row("b[0]", "a b[0] b[1]")),
        ("SURVIVED", &row("", "a")),
        ("NO_COVERAGE", &row("", "")),
        ("TIMED_OUT", &row("", "a b[0]")),
        ("MEMORY_ERROR", &row("", "b[0] b[1]")),
        ("NON_VIABLE", &row("", "a")),
    ])
}

#[test]
fn pits_matrix_has_only_the_cells_that_its_file_shows() {
    let fixture = Fixture::empty().with("mutations.xml", full_pit());
    let measurement = import(&fixture, "mutations.xml");
    let expected = [
        "full",
        "killed p.T#a=failed p.T#b=failed",
        "killed p.T#a=passed p.T#b=failed",
        "survived p.T#a=passed",
        "uncovered",
        "timeout",
        "killed p.T#b=memory",
        "unviable",
    ];
    assert_eq!(rows(&measurement), expected);
    let mutant = &measurement.kills().mutants[0];
    assert_eq!(
        [&mutant.file, &mutant.function, &mutant.replacement],
        ["p/A.java", "A.<init>", "a & b"]
    );
    // The timeout is in the score of all tests, and in no suite's.
    assert_eq!(measurement.kills().score().value(), Some(4.0 / 6.0));
    assert_eq!(
        scores(&measurement, 0),
        [None, None, Some(0.5), Some(1.0 / 3.0)]
    );
}

#[test]
fn a_set_up_that_fails_kills_with_each_test_of_its_class() {
    let xml = pit(&[
        (
            "KILLED",
            &[("killingTests", "class"), ("coveringTests", "a")],
        ),
        ("KILLED", &[("killingTests", "b"), ("succeedingTests", "a")]),
    ]);
    // PIT counts no run for a failed set-up, and none for a kill that it takes from its history.
    let xml = xml.replace("Run='2'", "Run='0'");
    let measurement = import(&Fixture::empty().with("m.xml", xml), "m.xml");
    let expected = [
        "full",
        "killed p.T#a=failed p.T#b=failed",
        "killed p.T#b=failed",
    ];
    assert_eq!(rows(&measurement), expected);
    // No suite is scored on the second mutant, as `a` may kill it too.
    assert_eq!(scores(&measurement, 0)[3], Some(1.0));
}

#[test]
fn pits_usual_report_never_passes_for_a_full_matrix() {
    let xml = pit(&[
        ("KILLED", &[("killingTest", "a")]),
        ("SURVIVED", &[("killingTest", "")]),
    ]);
    let fixture = Fixture::empty().with("m.xml", xml);
    assert_eq!(
        rows(&import(&fixture, "m.xml")),
        ["first_kills", "killed p.T#a=failed", "survived"]
    );
    for refused in [
        "import m.xml --full-matrix",
        "sample results/m --sizes 1",
        "minimize results/m",
    ] {
        fixture.fails(refused, 2, "fullMutationMatrix=true");
    }
    assert!(
        !fixture
            .text("report results/m")
            .contains("Tests that detect none")
    );
    fixture.write(
        "again.json",
        fixture.text("mutants results/m --format stryker"),
    );
    let again = fixture.json("import again.json");
    assert_eq!(again["completeness"], "first_kills");
}

/// A report of Stryker's with the tests `a` and `b`, and these keys at its top.
fn stryker(top: Value) -> String {
    let mutant = |id: u32, mut keys: Value| {
        keys["id"] = id.to_string().into();
        keys["mutatorName"] = "Swap".into();
        keys["replacement"] = "x - y".into();
        keys["location"] =
            json!({ "start": { "line": 2, "column": 7 }, "end": { "line": 2, "column": 12 } });
        keys
    };
    let mutants = [
        json!({ "status": "Killed", "coveredBy": ["0", "1"], "killedBy": ["1"], "testsCompleted": 2 }),
        json!({ "status": "Killed", "static": true, "coveredBy": [], "killedBy": ["0"], "testsCompleted": 2 }),
        json!({ "status": "Killed", "coveredBy": ["0", "1"], "killedBy": ["0"], "testsCompleted": 1 }),
        json!({ "status": "Survived", "coveredBy": ["0"], "testsCompleted": 1 }),
        json!({ "status": "Timeout", "coveredBy": ["0", "1"] }),
        json!({ "status": "RuntimeError", "coveredBy": ["0"] }),
    ];
    let mutants = Vec::from_iter((0..).zip(mutants).map(|(id, keys)| mutant(id, keys)));
    let mut report = json!({
        "schemaVersion": "1.0", "projectRoot": "C:\\p",
        "files": { "C:\\p\\src\\a.js": { "source": "\r\n'😀'; x + y;", "mutants": mutants } },
        "testFiles": { "t.js": { "tests": [{ "id": "0", "name": "a" }, { "id": "1", "name": "b" }] } },
    });
    report
        .as_object_mut()
        .unwrap()
        .extend(top.as_object().unwrap().clone());
    report.to_string()
}

#[test]
fn strykers_matrix_is_full_only_if_it_did_not_bail() {
    let fixture = Fixture::empty()
        .with(
            "whole.json",
            stryker(json!({ "config": { "disableBail": true } })),
        )
        .with(
            "bailed.json",
            stryker(json!({ "config": { "disableBail": false } })),
        )
        .with(
            "scala.json",
            stryker(json!({ "framework": { "name": "Stryker4s" } })),
        )
        .with("dotnet.json", stryker(json!({})));
    let whole = import(&fixture, "whole.json");
    let expected = [
        "full",
        "killed a=passed b=failed",
        "killed a=failed b=passed",
        "killed a=failed",
        "survived a=passed",
        "timeout",
        "unmeasured",
    ];
    assert_eq!(rows(&whole), expected);
    let mutant = &whole.kills().mutants[0];
    assert_eq!(
        (&*mutant.file, mutant.column, &*mutant.original),
        ("src/a.js", 6, "x + y")
    );
    // The third mutant was not tried with `b`, so no suite is scored on it.
    assert_eq!(scores(&whole, 0)[3], Some(0.5));
    assert_eq!(
        rows(&import(&fixture, "dotnet.json --full-matrix")),
        expected
    );
    for file in ["bailed.json", "scala.json", "dotnet.json"] {
        assert_eq!(
            rows(&import(&fixture, file))[..2],
            ["first_kills", "killed b=failed"]
        );
    }
    fixture.fails("import bailed.json --full-matrix", 2, "--disableBail");
    fixture.fails(
        "import scala.json --full-matrix",
        2,
        "Stryker4s always stops",
    );
}

#[test]
fn labs_own_export_comes_back_with_the_same_killers() {
    let fixture = Fixture::empty();
    fixture.write(
        "first.json",
        fixture.text("mutants fig1 --operators pit --format stryker"),
    );
    assert_eq!(rows(&import(&fixture, "first.json"))[0], "first_kills");
    fixture.write(
        "credited.json",
        fixture.text("mutants fig1 --operators pit --matrix --first-killer --format stryker"),
    );
    assert_eq!(rows(&import(&fixture, "credited.json"))[0], "first_kills");
    fixture.write(
        "all.json",
        fixture.text("mutants fig1 --operators pit --matrix --format stryker"),
    );
    let own = fixture.json("mutants fig1 --operators pit --matrix");
    let own = list(&own["mutants"]).iter();
    let own = BTreeMap::from_iter(own.map(|mutant| {
        let facts = json!([mutant["status"], mutant["original"], mutant["killed_by"]]);
        (mutant["id"].as_str().unwrap(), facts)
    }));
    let imported = import(&fixture, "all.json");
    let matrix = imported.kills();
    let back = BTreeMap::from_iter(
        matrix
            .mutant_ids()
            .zip(&matrix.mutants)
            .map(|(id, mutant)| {
                let killers = Vec::from_iter(
                    matrix
                        .killers(id)
                        .map(|test| &matrix.tests[test.0 as usize]),
                );
                (
                    &*mutant.id,
                    json!([matrix.status(id).name(), mutant.original, killers]),
                )
            }),
    );
    assert_eq!((&*rows(&imported)[0], back), ("full", own));
}

#[test]
fn a_table_gives_the_same_matrix_in_any_shape() {
    let expected = [
        "all_kills",
        "killed t1=failed t2=failed",
        "killed t2=failed",
        "survived",
    ];
    for (table, flags) in [
        ("test,m1,m2,m3\nt1,1,0,0\nt2,1,1,0\n", ""),
        (
            "\u{feff}Kills;;;\r\n\r\n;m1;m2;m3;Total\r\nt1;X;;;1\r\nt2;x;x;;2\r\nTotal;2;1;0;3\r\n",
            "",
        ),
        (
            "Mutant ID\tt1\tt2\nm1\tTRUE\tTRUE\nm2\tFALSE\tTRUE\nm3\tFALSE\tFALSE\n",
            "",
        ),
        (
            ",t1,t2\nx,1.0,1.0\ny,0.0,1.0\nz,0.0,0.0\n",
            "--rows mutants",
        ),
        ("test,mutant\nt1,m1\nt2,m1\nt2,m2\n,m3\n", ""),
        (
            "mutant,line,t1,t2,all\nm1,1,1,1,1\nm2,1,0,1,1\nm3,1,0,0,0\n",
            "",
        ),
        (
            "TestNo,MutantNo,How\nt1,m1,FAIL\nt2,m1,EXC\nt2,m2,FAIL\n,m3,SURVIVED\n",
            "",
        ),
        (
            ",a,b,c\n0,m1,t1,1\n1,m1,t2,1\n2,m2,t1,0\n3,m2,t2,1\n4,m3,t1,0\n5,m3,t2,0\n",
            "--mutant-column a --test-column B --outcome-column c",
        ),
    ] {
        let measurement = import(
            &Fixture::empty().with("t.csv", table),
            format!("t.csv {flags}").trim(),
        );
        assert_eq!(rows(&measurement), expected, "{table}");
        // A 0 does not tell whether the test reaches the mutant.
        assert_eq!(scores(&measurement, 0), [None, None, None, Some(0.5)]);
    }
}

#[test]
fn a_test_that_is_only_named_like_a_total_stays() {
    for table in [
        "mutant,parse,sum\nm1,1,1\nm2,0,1\n",
        "test,m1,m2\nparse,1,0\nsum,1,1\n",
    ] {
        let measurement = import(&Fixture::empty().with("t.csv", table), "t.csv");
        let expected = [
            "all_kills",
            "killed parse=failed sum=failed",
            "killed sum=failed",
        ];
        assert_eq!(rows(&measurement), expected, "{table}");
    }
}

#[test]
fn a_kill_by_an_unknown_test_is_unmeasured_once_a_filter_may_have_dropped_it() {
    let row = |killing, covering| [("killingTests", killing), ("coveringTests", covering)];
    let report = pit(&[
        ("KILLED", &row("a", "a")),
        ("TIMED_OUT", &row("", "b c")),
        ("MEMORY_ERROR", &row("", "b c")),
        ("RUN_ERROR", &row("", "b c")),
    ]);
    let fixture = Fixture::empty().with("core.xml", report);
    fixture.text("import core.xml");
    for (filter, expected) in [
        ("--matrix", [3, 1, 0]),
        ("--kills failures", [1, 0, 3]),
        ("--skip T#b", [1, 0, 3]),
    ] {
        let counts = fixture.json(&format!("mutants results/core {filter}"))["counts"].take();
        let counts = ["killed", "timeout", "unmeasured"].map(|status| &counts[status]);
        assert_eq!(json!(counts), json!(expected), "{filter}");
    }
}

#[test]
fn a_table_in_which_no_mutant_has_two_killers_is_taken_for_first_kills() {
    let table = "mutant,test,outcome\nm1,t1,passed\nm1,t2,killed\nm2,t1,timeout\n";
    let fixture = Fixture::empty().with("t.csv", table);
    assert_eq!(rows(&import(&fixture, "t.csv"))[0], "first_kills");
    let expected = ["full", "killed t1=passed t2=failed", "timeout t1=timeout"];
    assert_eq!(rows(&import(&fixture, "t.csv --full-matrix")), expected);
}

fn lcov(test: &str, hits: [u32; 4]) -> String {
    let lines = (1..)
        .zip(hits)
        .map(|(line, count)| format!("DA:{line},{count}\r\n"));
    let lines = String::from_iter(lines);
    format!("TN:{test}\r\nSF:/ci/src/main/java/p/A.java\r\nFNL:0,1,4\r\n{lines}end_of_record\r\n")
}

#[test]
fn lcov_gives_line_coverage_and_no_states() {
    let (first, second) = ([1, 0, 7, 0], [1, 1, 1, 0]);
    let fixture = Fixture::empty()
        .with("m.xml", full_pit())
        .with("all.info", lcov("p_T_a", first) + &lcov("p.T#b", second))
        .with("each/T.a.info", lcov("", first))
        .with("each/b/lcov.info", lcov("", second))
        .with("whole.info", lcov("", second));
    let measurement = import(&fixture, "m.xml --lcov all.info");
    assert_eq!(measurement, import(&fixture, "m.xml --lcov each"));
    // By its lines, the first test covers only the mutant that it kills.
    assert_eq!(
        scores(&measurement, 0),
        [Some(0.5), None, Some(1.0), Some(1.0 / 3.0)]
    );
    fixture.fails("import m.xml --lcov whole.info", 2, "run each test alone");
    fixture.fails("import m.xml --lcov each/b", 2, "no lines for `p.T#a`");
    fixture.write("other.info", lcov("a", first).replace("A.java", "B.java"));
    fixture.fails(
        "import m.xml --lcov other.info",
        2,
        "the mutants are in `p/A.java`",
    );
}

#[test]
fn a_file_that_cannot_be_trusted_is_refused_with_its_cause() {
    let whole = full_pit();
    for (content, message) in [
        ("", "it is empty"),
        (&whole[..whole.len() - 13], "ends before </mutations>"),
        (&whole[..whole.len() - 30], "line 9"),
        ("<project/>", "not PIT's report"),
        ("<mutations/>", "it has no mutant"),
        (
            &format!("<mutations>{}", "<a>".repeat(100_000)),
            "deeper than 32",
        ),
        (&pit(&[("NOT_STARTED", &[])]), "dry run"),
        ("{\"mutants\": []}", "missing field `files`"),
        (
            &format!("{{\"config\": {}", "[".repeat(100_000)),
            "recursion limit",
        ),
        ("{\"schemaVersion\": \"3\", \"files\": {}}", "version 3"),
        (",x,y\np,1,0\nq,1,1\n", "--rows tests or --rows mutants"),
        (
            "test,m1\nt1,2\n",
            "line 2: `2` in the column `m1` is no outcome",
        ),
        (
            "test,m1\nt1,1\nt1,0\n",
            "line 3: its name, `t1`, is empty or repeated",
        ),
        ("test,mutant,passed\nt1,m1,1\n", "--outcome-column"),
        (
            "test,mutant,killed\nt1,m1,1\nt1,m1,0\n",
            "line 3: an earlier row",
        ),
        (
            "file,mutant,test\nA.java,1,a\nB.java,1,b\n",
            "line 3: the `file` of the mutant `1` is `B.java`, and in an earlier row `A.java`",
        ),
        (
            "mutant,parse,path\nm1,1,0\nm2,1,1\n",
            "rename it if it is a test",
        ),
        ("SF:a.c\nend_of_record\n", "after --lcov"),
    ] {
        let fixture = Fixture::empty().with("report", content);
        fixture.fails("import report", 2, message);
        assert!(!Path::exists(&fixture.path("results")));
    }
}
