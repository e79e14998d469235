//! The files of `lab report`. What the page does in a browser is tested in `crates/report/web`.

use crate::exports::{NASTY, nasty_table};
use crate::fixture::{Fixture, SAMPLED, list};

fn page(fixture: &Fixture) -> String {
    String::from_utf8(fixture.read("lab-report.html")).unwrap()
}

#[test]
fn suite_files_bring_the_source_as_it_was_measured() {
    let fixture = Fixture::library(SAMPLED);
    fixture.text("sample --sizes 1,3 --criteria lc");
    fixture.write("src/lib.rs", "gone");
    let report = fixture.json("report --svg plots --all-plots");
    assert!(page(&fixture).contains("pub fn classify"));
    let plots = Vec::from_iter(
        list(&report["svg"])
            .iter()
            .map(|path| path.as_str().unwrap()),
    );
    let count = |kind: &str| {
        plots
            .iter()
            .filter(|path| path.starts_with(&format!("plots/all/{kind}-")))
            .count()
    };
    assert_eq!(["scatter", "gaps", "matrix"].map(count), [4 * 3, 4, 1]);
    assert!(count("detection") > 3);
    let scatter = String::from_utf8(fixture.read("plots/all/scatter-demo-psc-ms_raw.svg")).unwrap();
    let markers = |colour| -> usize {
        let paths = scatter.lines().filter(|line| line.contains(colour));
        paths.map(|path| path.matches('M').count()).sum()
    };
    // Ten suites of each size, and the marker in the legend.
    assert_eq!(["#0072B2", "#E69F00"].map(markers), [11, 11]);
    assert!(scatter.contains(">PSC against non-normalized MS<"));
    assert_eq!(
        plots[..5]
            .join(" ")
            .replace("plots/", "")
            .replace(".svg", ""),
        "scatter-psc scatter-lc gaps-subjects-pooled gaps-criteria-pooled detection"
    );
    assert!(fixture.read("plots/detection.pdf").starts_with(b"%PDF-1.4"));
    let tau =
        fixture.json("correlate results/demo.parquet")["subjects"][0]["cells"][3]["tau"].as_f64();
    assert!(
        scatter.contains(&format!("τ {:.2} [", tau.unwrap())),
        "{scatter}"
    );

    fixture.write("alone.parquet", fixture.read("results/demo.parquet"));
    fixture.fails(
        "report alone.parquet",
        0,
        "its measurement is not beside alone.parquet",
    );
}

#[test]
fn a_report_in_the_subject_is_no_change_to_it_and_is_the_same_each_time() {
    let fixture = Fixture::library(SAMPLED);
    fixture.text("measure");
    fixture.text("report --svg plots");
    let first = page(&fixture);
    assert!(first.contains("--operators pit"));
    assert_eq!(
        fixture.json("measure")["subjects"][0]["outcomes"]["reused"],
        true
    );
    fixture.text("report --svg plots");
    assert!(page(&fixture) == first);
}

#[test]
fn a_crate_with_one_test_gets_a_report_and_nothing_else() {
    let fixture = Fixture::library("pub fn one() -> u8 { 1 }\n#[test] fn runs() { one(); }");
    let text = fixture.text("report");
    let ending =
        "Tests that detect none: 1 of 1.\nOpen the page in a browser, and start at Mutants.";
    assert!(text.trim_end().ends_with(ending), "{text}");
    assert!(page(&fixture).contains("too few tests") && !fixture.path("results").exists());
}

#[test]
fn no_other_file_is_overwritten() {
    let fixture = Fixture::library(SAMPLED).with("index.html", "mine");
    for flags in ["--html src/lib.rs", "--html index.html", "--html src"] {
        fixture.fails(
            &format!("report {flags}"),
            2,
            "`lab report` did not write it",
        );
    }
    assert_eq!(
        (fixture.read("src/lib.rs"), fixture.read("index.html")),
        (SAMPLED.into(), "mine".into())
    );
}

#[test]
fn a_subject_of_a_table_is_text_in_the_page_and_the_plots_and_no_path() {
    let fixture = nasty_table();
    let table = String::from_utf8(fixture.read("own.csv")).unwrap();
    let rows = table.split_once('\n').unwrap().1;
    fixture.write(
        "own.csv",
        [
            table.clone(),
            rows.replace(NASTY, "../../x"),
            rows.replace(NASTY, "..:..:x"),
        ]
        .concat(),
    );
    let report = fixture.json("report own.csv --svg plots --all-plots");
    let plots = list(&report["svg"])
        .iter()
        .map(|path| path.as_str().unwrap());
    assert_eq!(plots.clone().count(), 3 + 1 + 3 * 2);
    assert_eq!(
        std::fs::read_dir(fixture.path("plots/all"))
            .unwrap()
            .count(),
        1 + 3 * 2
    );
    for file in plots.chain(["lab-report.html"]) {
        let text = String::from_utf8(fixture.read(file)).unwrap();
        assert!(
            !text.contains("<b>&") && !text.contains(";</script>"),
            "{file}"
        );
    }
    assert!(page(&fixture).contains("&lt;b&gt;&amp;amp;&lt;/script&gt;"));
}
