//! What an earlier release stored still opens, and says the same.

use std::path::{Path, PathBuf};

use lab_model::{Coverage, KillMatrix, Measurement, Scorer, Scoring, TestId};
use lab_store::{Half, Provenance, Store};
use serde_json::json;

fn sample() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/data/v1")
}

fn provenance(settings: serde_json::Value) -> Provenance {
    Provenance {
        subject: "fig1".into(),
        subject_digest: include_str!("data/v1/digest.txt").trim().into(),
        toolchain: String::new(),
        settings,
    }
}

/// Loads a half, and checks that it comes back from a new store as it went in.
fn load<H: Half + PartialEq + std::fmt::Debug>(provenance: &Provenance) -> H {
    let half: H = Store::at(&sample()).load(provenance).unwrap().unwrap();
    let folder = tempfile::tempdir().unwrap();
    let store = Store::open(folder.path()).unwrap();
    store.save(provenance, &half).unwrap();
    assert_eq!(store.load(provenance).unwrap().as_ref(), Some(&half));
    half
}

#[test]
fn a_measurement_of_version_one_gives_the_papers_example() {
    let coverage: Coverage = load(&provenance(json!({ "depth": 3, "cap": 10 })));
    let kills: KillMatrix = load(&provenance(
        json!({ "operators": "pit", "effort": "matrix" }),
    ));
    let scoring = Scoring {
        paf: "table:0.5,1".parse().unwrap(),
        ..Scoring::default()
    };
    let scorer = Scorer::new(&Measurement::new(coverage, kills), &scoring);
    let [first, second] = [0, 1].map(|test| scorer.score(&[TestId(test)]));
    assert_eq!(
        [first.psc.value(), second.psc.value()],
        [Some(0.5), Some(0.875)]
    );
    assert!(first.ms_raw.value() < Some(1.0) && second.ms_raw.value() == Some(1.0));
}

#[test]
fn a_suite_file_of_version_one_gives_its_scores() {
    let subjects = lab_store::pool(&[sample().join("fig1.parquet")]).unwrap();
    assert_eq!(
        (subjects[0].subject.as_str(), subjects[0].suites),
        ("fig1", 2)
    );
    // Both tests together have 2, 4, 4, 4, 4, 3, 4 and 2 states, of 10 for full marks.
    assert_eq!(subjects[0].columns["psc"], [Some(27.0 / 80.0); 2]);
    assert_eq!(subjects[0].columns["lc"], [Some(1.0); 2]);
}
