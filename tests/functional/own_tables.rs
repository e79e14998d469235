//! Tables, manifests and experiments as people save them.

use serde_json::json;

use crate::fixture::{Fixture, PACKAGE, SAMPLED, list};

const CLEAN: &str = "\
subject,size,lc,psc,ms_normalized,ms_raw
café,3,0.25,0.1,0.5,0.125
café,3,0.07,0.35,0.75,0.3
café,8,0.875,0.4,0.6,0.55
café,8,0.57,0.2,0.9,0.5
beta,3,0.1,0.05,0.4,0.04
beta,3,0.3,0.2,0.3,0.1
beta,8,0.6,0.5,0.9,0.5
";

/// Rewrites each share.
fn with_shares(write: impl Fn(f64) -> String) -> String {
    let cell = |field: &str| {
        if field.contains('.') {
            write(field.parse().unwrap())
        } else {
            field.into()
        }
    };
    (CLEAN
        .lines()
        .map(|line| Vec::from_iter(line.split(',').map(cell)).join(",") + "\n"))
    .collect()
}

fn utf16(text: &str, bytes: fn(u16) -> [u8; 2]) -> Vec<u8> {
    format!("\u{feff}{text}")
        .encode_utf16()
        .flat_map(bytes)
        .collect()
}

#[test]
fn a_table_gives_the_same_result_however_it_is_saved() {
    let fixture = Fixture::empty().with("clean.csv", CLEAN);
    let expected = fixture.json("correlate clean.csv");
    // Of the six pairs in the first subject, LC and raw MS order five alike.
    let cell = &expected["subjects"][0]["cells"][1];
    assert!(cell["metric"] == "lc" && (cell["tau"].as_f64().unwrap() - 4.0 / 6.0).abs() < 1e-12);
    let (heading, rows) = CLEAN.split_once('\n').unwrap();
    let european = CLEAN.replace(',', ";").replace('.', ",");
    let each_line =
        |edit: &dyn Fn(&str) -> String| CLEAN.lines().map(|line| edit(line) + "\n").collect();
    let texts: [String; 26] = [
        european.clone(),
        format!("sep=;\r\n{}", european.replace('\n', "\r\n")),
        format!("\u{feff}{}", CLEAN.replace(',', "\t")),
        CLEAN.replace('\n', "\r"),
        format!("Results, \"final\n\nPackage,math\n,,,,,\n{CLEAN},,,,,\n \n"),
        CLEAN.replace("\nbeta,3,0.1", "\n\n,,,,,\nbeta,3,0.1"),
        CLEAN.replace("\nbeta,3,0.1", &format!("\n\u{feff}{heading}\nbeta,3,0.1")),
        format!("{}\n{rows}", heading.to_uppercase()),
        format!("Tested Package,Suite size,LC,PSC,\"Normalized\nMS\",Non-normalized MS\n{rows}"),
        format!("{CLEAN}Total,36,2.8,1.8,4.35,2.1\n"),
        CLEAN.replace("café,8,0.57", "CAFE\u{301} ,8.0,0.57"),
        with_shares(|share| format!("{:.1}%", share * 100.0)),
        with_shares(|share| format!("\"{:.1}\u{a0}%\"", share * 100.0).replace('.', ",")),
        with_shares(|share| format!("{:.1}", share * 100.0)),
        with_shares(|share| format!("{:.1}", share * 100.0)).replace("lc,", "LC (%),"),
        with_shares(|share| format!("{:.1}", share * 100.0))
            .replace("raw\n", "raw\n-,tests,%,%,%,%\n"),
        with_shares(|share| format!("{share:E}")),
        CLEAN.replace("size", "Tests"),
        each_line(&|line| {
            format!(
                "{},{line}",
                if line == heading {
                    "Test Suite ID"
                } else {
                    "S1"
                }
            )
        }) + "Average,beta,5,0.4,0.2,0.8,0.5\nSD,,1,0.1,0.1,0.1,0.2",
        (CLEAN
            .lines()
            .zip(0..)
            .map(|(it, row)| format!("{row},{it}\n"))
            .collect::<String>()[2..])
            .replace(',', "\t"),
        each_line(&|line| format!("\"{}\"", line.replace(',', "\", \""))),
        each_line(&|line| format!("{line},")),
        each_line(&|line| format!(",{line}")),
        each_line(&|line| Vec::from_iter(line.rsplit(',')).join(",")),
        each_line(&|line| {
            format!(
                "{line},{}",
                if line == heading {
                    "Package LOC,Notes"
                } else {
                    "431,\"one\ntwo\""
                }
            )
        }),
        each_line(&|line| {
            format!(
                "{},{line}",
                if line == heading {
                    "Test Suite ID"
                } else {
                    "S1"
                }
            )
        }),
    ];
    let encoded = [
        utf16(&CLEAN.replace(',', "\t"), u16::to_le_bytes),
        utf16(&european, u16::to_be_bytes),
        CLEAN.chars().map(|character| character as u8).collect(),
    ];
    for bytes in texts.map(String::into_bytes).into_iter().chain(encoded) {
        fixture.write("saved.TXT", &bytes);
        assert!(
            fixture.json("correlate saved.TXT") == expected,
            "{}",
            String::from_utf8_lossy(&bytes)
        );
    }
}

#[test]
fn a_subject_one_metric_and_one_score_are_enough() {
    let fixture = Fixture::empty();
    for (heading, metric, score) in [
        ("Tested Package,LC,Non-normalized MS", "lc", "ms_raw"),
        (
            "crate,Decision coverage,Normalised mutation score",
            "decision",
            "ms_normalized",
        ),
        ("subject,Branches,MS", "Branches", "ms_raw"),
    ] {
        fixture.write(
            "own.csv",
            format!("{heading}\na,0.1,0.9\na,0.2,0.8\na,0.3,0.7\na,0.4,#DIV/0!\n"),
        );
        let cells = &fixture.json("correlate own.csv")["subjects"][0]["cells"];
        let found = list(cells)
            .iter()
            .map(|cell| json!([cell["metric"], cell["score"], cell["suites"], cell["tau"]]));
        assert_eq!(Vec::from_iter(found), [json!([metric, score, 3, -1.0])]);
        let text = fixture.text("correlate own.csv");
        assert!(
            text.contains("-1.00") && text.contains("1 suite left out") && !text.contains("PSC"),
            "{text}"
        );
    }
}

#[test]
fn the_numbers_of_the_rows_are_no_metric() {
    let rows = (0..6).map(|row| format!("{},{},a,0.{},0.{row}\n", row * 7, row + 1, 9 - row));
    let table = format!(
        "Unnamed: 0,No,Tested Package,Statements,MS\n{}",
        String::from_iter(rows)
    );
    let report = Fixture::empty()
        .with("own.csv", table)
        .json("correlate own.csv");
    let cells = list(&report["subjects"][0]["cells"]).iter();
    assert_eq!(
        Vec::from_iter(cells.map(|cell| &cell["metric"])),
        ["Statements"]
    );
}

#[test]
fn a_mean_over_two_subjects_stays_in_range_and_is_called_rough() {
    let fixture = Fixture::empty().with("own.csv", CLEAN);
    for cell in list(&fixture.json("correlate own.csv")["overall"]["cells"]) {
        assert!(
            ["ci_low", "ci_high"]
                .iter()
                .all(|key| cell[key].as_f64().unwrap().abs() <= 1.0),
            "{cell}"
        );
    }
    assert!(
        fixture
            .text("correlate own.csv")
            .contains("over only 2 subjects are rough")
    );
}

#[test]
fn an_unknown_column_is_a_metric_when_it_is_named() {
    let fixture = Fixture::empty().with(
        "own.csv",
        "subject;lc;My Metric;ms_raw\na;0,1;1,500;0,1\na;0,2;-7;0,2\n",
    );
    fixture.fails("correlate own.csv", 0, "not used: `My Metric`");
    let report = fixture.json("correlate own.csv --metric my_metric");
    assert_eq!(report["subjects"][0]["gaps"][0]["gap"], -2.0);
}

#[test]
fn a_doubtful_table_gets_its_line_and_its_cause() {
    let fixture = Fixture::empty();
    for (from, to, code, message) in [
        ("0.57", "0,57", 2, "line 5: it has 7 of 6 cells"),
        (
            "café,8,0.57,",
            "\n\ncafé,8,",
            2,
            "line 7: it has 5 of 6 cells",
        ),
        (
            "0.57",
            "57",
            2,
            "line 5: `57` in the column `lc` is above 1, and most are not",
        ),
        (
            "0.57",
            "57%",
            2,
            "line 2: `0.25` in the column `lc` may be a share or a percentage, as on line 5",
        ),
        (
            "0.57",
            "-0.57",
            2,
            "line 5: `-0.57` in the column `lc` is no share",
        ),
        ("0.57", "about 0.57", 2, "line 5: `about 0.57` is no number"),
        (
            "0.57",
            "n/a",
            0,
            "line 5: `lc` has no value; its τ leaves out 1 row",
        ),
        ("0.57", "inf", 2, "line 5: `inf` is no number"),
        ("0.57", "\"0.57", 2, "a cell on line 5 goes on below it"),
        ("café,8,0.57", ",8,0.57", 2, "line 5: it has no subject"),
        (
            "café,8,0.57",
            "caf\x1b[0m,8,0.57",
            2,
            "line 5: its subject holds",
        ),
        (
            "café,8,0.57",
            "café,8.5,0.57",
            2,
            "line 5: `8.5` is no size",
        ),
        (
            "café,8,0.57",
            "café,\"1,000\",0.57",
            2,
            "line 5: `1,000` may have a decimal mark or a separator",
        ),
        (
            "café,8,0.57",
            "cafe,8,0.57",
            0,
            "line 5: `cafe` has only this row",
        ),
        (
            "psc",
            "Line coverage",
            2,
            "`lc` and `Line coverage` both stand for `lc`",
        ),
        ("subject", "name", 2, "names a subject"),
        ("ms_normalized,ms_raw", "a,b", 2, "names a score"),
        (CLEAN, "", 2, "it is empty"),
        (CLEAN, "subject,lc,ms_raw", 2, "it has no row"),
        (
            CLEAN,
            "PK\x03\x04\0\0",
            2,
            "name a table that is saved as CSV",
        ),
    ] {
        fixture.write("own.csv", CLEAN.replace(from, to));
        fixture.fails("correlate own.csv", code, message);
    }
    fixture.write("own.csv", CLEAN);
    fixture.fails("correlate own.csv own.csv", 2, "both hold `café`");
}

#[test]
fn a_manifest_and_an_experiment_from_windows_give_the_same_suites() {
    let fixture = Fixture::empty()
        .with("code/demo/Cargo.toml", PACKAGE)
        .with("code/demo/src/lib.rs", SAMPLED);
    let manifest = "# Größe\n[source]\npath = '../code/demo'\n[select]\nfiles = ['src/lib.rs']\n";
    let experiment = "subjects = ['lists/demo.toml']\nsizes = [1, 3]\n";
    let run = |save: &dyn Fn(&str) -> Vec<u8>| {
        fixture.write("lists/demo.toml", save(manifest));
        fixture.write("study.toml", save(experiment));
        fixture.json("run study.toml")["subjects"].clone()
    };
    let expected = run(&|text| text.into());
    let windows = |text: &str| text.replace('/', "\\").replace('\n', "\r\n");
    assert_eq!(
        run(&|text| format!("\u{feff}{}", windows(text)).into()),
        expected
    );
    assert_eq!(
        run(&|text| utf16(&windows(text), u16::to_le_bytes)),
        expected
    );
    assert_eq!(
        run(&|text| windows(text)
            .chars()
            .map(|character| character as u8)
            .collect()),
        expected
    );
    fixture.write("study.toml", r#"subjects = ["lists\demo.toml"]"#);
    fixture.fails("run study.toml", 2, "write / for each backslash");
}
