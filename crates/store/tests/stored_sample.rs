//! What an earlier release stored still opens, and says the same.

use std::path::{Path, PathBuf};

use lab_model::{
    CRITERIA, Coverage, Input, InputKind, Inputs, KillMatrix, Measurement, Scorer, Scoring, TestId,
};
use lab_store::{Provenance, Store, StoredPart};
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
fn load<H: StoredPart + PartialEq + std::fmt::Debug>(provenance: &Provenance) -> H {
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
    let scorer = Scorer::new(&Measurement::new(coverage, kills), &scoring, CRITERIA);
    let [first, second] = [0, 1].map(|test| scorer.scoring()(&[TestId(test)]));
    assert_eq!(
        [&first, &second].map(|it| it.metrics[1].value()),
        [Some(0.5), Some(0.875)]
    );
    assert!(first.ms_raw.value() < Some(1.0) && second.ms_raw.value() == Some(1.0));
}

#[test]
fn a_suite_file_of_version_one_gives_its_scores() {
    let subjects = lab_store::pool(&[sample().join("fig1.parquet")]).unwrap();
    let table = &subjects[0].table;
    assert_eq!((table.subject.as_str(), table.suites), ("fig1", 2));
    let names: Vec<&str> = table.metrics.iter().map(|it| it.name.as_str()).collect();
    assert_eq!(names, ["lc", "psc", "size"]);
    assert_eq!(table.metrics[0].values, [Some(1.0); 2]);
    // Both tests together have 2, 4, 4, 4, 4, 3, 4 and 2 states, of 10 for full marks.
    assert_eq!(table.metrics[1].values, [Some(27.0 / 80.0); 2]);
}

#[test]
fn a_measurement_of_version_one_with_all_its_tables_gives_its_source_and_decisions() {
    let store = Store::at(&sample().with_file_name("v1-all-tables"));
    let coverage: Coverage = store
        .load(&store.list::<Coverage>(None).unwrap()[0])
        .unwrap()
        .unwrap();
    let kills: KillMatrix = store
        .load(&store.list::<KillMatrix>(None).unwrap()[0])
        .unwrap()
        .unwrap();
    let source = &coverage.sources["src/lib.rs"];
    assert!(kills.mutants.iter().all(|it| it.span_in(source).is_some()));
    let scorer = Scorer::new(
        &Measurement::new(coverage, kills),
        &Scoring::default(),
        CRITERIA,
    );
    assert!(scorer.metrics.iter().any(|it| it.name == "weak_mutation"));
    // The loop goes on and ends in both tests, and only the second has a multiple of three.
    let decisions = scorer
        .metrics
        .iter()
        .find(|it| it.name == "decision")
        .unwrap();
    assert_eq!(
        [0, 1].map(|it| decisions.criterion.score(&[TestId(it)]).value()),
        [Some(0.75), Some(1.0)]
    );
}

#[test]
fn inputs_are_an_extra_table_whose_loss_is_not_taken_for_no_inputs() {
    let key = provenance(json!({ "operators": "pit", "effort": "matrix" }));
    let mut kills: KillMatrix = load(&key);
    assert!(kills.inputs.is_empty() && kills.confinement.is_none());
    kills.confinement = Some("overlay".into());
    kills.inputs = Inputs::from_iter([Input {
        kind: InputKind::Content,
        name: "/data".into(),
        fingerprint: "00".into(),
    }]);
    let folder = tempfile::tempdir().unwrap();
    let store = Store::open(folder.path()).unwrap();
    store.save(&key, &kills).unwrap();
    assert_eq!(store.load(&key).unwrap(), Some(kills));
    std::fs::remove_file(store.folder::<KillMatrix>(&key).join("inputs.parquet")).unwrap();
    let kills: KillMatrix = store.load(&key).unwrap().unwrap();
    assert_eq!(kills.inputs.iter().next().unwrap().kind, InputKind::Unknown);
}
