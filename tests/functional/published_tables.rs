//! `lab correlate` on tables as researchers publish them.

use serde_json::json;

use crate::fixture::{Fixture, list};

#[test]
fn a_published_table_is_read_by_its_own_headings_or_by_flags() {
    let rows = "a,0.1,0.2,9\na,0.5,0.1,3\na,0.9,0.7,4\na,1.0,0.8,5\n";
    let fixture = Fixture::empty()
        .with(
            "known.csv",
            format!("project,mutation,line_coverage,loc_test\n{rows}"),
        )
        .with("other.csv", format!("system,kill ratio,cov,n\n{rows}"))
        .with(
            "both.csv",
            format!("project,package,ms,lc,n\n{}", rows.replace("a,", "p,a,")),
        );
    for arguments in [
        "known.csv",
        "known.csv --subject-column project --score-column mutation --metric line_coverage",
        "other.csv --subject-column system --score-column kill_ratio --size-column n --metric cov",
        "both.csv",
    ] {
        let subject = &fixture.json(&format!("correlate {arguments}"))["subjects"][0];
        let mut cells = list(&subject["cells"]).iter();
        let cell = cells.find(|cell| cell["metric"] != "size").unwrap();
        assert_eq!(
            (&subject["subject"], &cell["score"]),
            (&json!("a"), &json!("ms_raw"))
        );
        // Five of the six pairs are ordered alike.
        assert!((cell["tau"].as_f64().unwrap() - 4.0 / 6.0).abs() < 1e-12);
    }
    fixture.fails("correlate other.csv", 2, "--subject-column");
    fixture.fails(
        "correlate other.csv --subject-column name",
        2,
        "choose from `system`",
    );
}

#[test]
fn rows_of_methods_that_are_named_like_totals_are_suites() {
    let table = "method,project,lc,ms\nmin,a,0.1,0.2\nmax,a,0.5,0.1\nparse,a,0.9,0.7\nsum,a,1.0,0.8\n\
                 Mean,,0.6,0.5\n";
    let report = Fixture::empty()
        .with("t.csv", table)
        .json("correlate t.csv");
    assert_eq!(report["subjects"][0]["suites"], 4);
}
