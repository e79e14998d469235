//! The default text of each command is short, and ends with its result and the next step.

use crate::fixture::{Fixture, SAMPLED, succeed};

/// A table of ten suites for each subject, in which PSC follows the mutation score and LC does not.
fn own_table(subjects: usize) -> String {
    let mut table = String::from("subject,lc,psc,ms_normalized\n");
    for subject in 0..subjects {
        for suite in 0..10 {
            let lc = (suite * 7 + subject) % 10;
            table += &format!("s{subject},0.{lc},0.{suite},0.{suite}\n");
        }
    }
    table
}

#[test]
fn correlate_names_the_paper_and_ends_with_its_verdict_within_35_lines() {
    let folder = concat!(env!("CARGO_MANIFEST_DIR"), "/results/reference");
    let files = ["htmlize", "humantime", "num-rational", "rustnomial"]
        .map(|name| format!("{folder}/{name}.parquet"));
    let fixture = Fixture::empty();
    let print =
        |command, width| succeed(fixture.command(command).args(&files).env("COLUMNS", width));
    for width in ["", "80", "120"] {
        let text = print("correlate", width);
        assert!(text.lines().count() <= 35, "{text}");
        for part in [
            "Etemadi",
            "LC is line coverage",
            "rustnomial",
            "lab run paper",
            "--long",
        ] {
            assert!(text.contains(part), "{part} in {text}");
        }
        let last = text.lines().last().unwrap();
        assert!(
            last.starts_with("Verdict: 4 subjects do not show"),
            "{text}"
        );
    }
    let long = print("correlate --long", "");
    assert!(long.contains("psc_hits (placebo)"), "{long}");
    assert!(long.lines().last().unwrap().starts_with("Verdict"));
}

#[test]
fn a_table_of_many_subjects_is_cut_to_the_screen_and_judged_whole() {
    let fixture = Fixture::empty().with("own.csv", own_table(60));
    let text = fixture.text("correlate own.csv");
    assert!(
        text.lines().count() <= 35 && text.contains("more subjects"),
        "{text}"
    );
    assert!(text.ends_with("Verdict: PSC predicts normalized MS better than LC does.\n"));
    let reversed = fixture.text("correlate own.csv --metric lc --against psc");
    assert!(reversed.ends_with("Verdict: LC predicts normalized MS worse than PSC does.\n"));
    assert!(fixture.text("correlate own.csv --long").contains("s59"));
}

#[test]
fn sample_sums_up_its_notes_and_names_the_next_command() {
    let more =
        "/// ```\n/// demo::clamp(1);\n/// ```\npub fn sure(n: u8) {\n    debug_assert!(n > 0);\n}";
    let fixture = Fixture::library(&format!("{SAMPLED}{more}"));
    let output = fixture.run("sample --sizes 1,2 --no-doctests --quiet");
    let notes = String::from_utf8(output.stderr).unwrap();
    assert_eq!(
        notes,
        "note: not measured: 1 doctest, 1 line; --long says which, and why\n"
    );
    let text = String::from_utf8(output.stdout).unwrap();
    assert!(
        text.contains("Next: `lab correlate results/demo.parquet`"),
        "{text}"
    );
    fixture.fails(
        "sample --sizes 1,2 --no-doctests --long",
        0,
        "it is a debug assertion",
    );
}
