//! What an earlier release stored still opens, and says the same.

use std::path::{Path, PathBuf};

use lab_model::{
    CRITERIA, Coverage, Input, InputKind, Inputs, KillMatrix, Measurement, Scorer, Scoring, TestId,
};
use lab_store::{Key, Store, StoredPart};

fn sample() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/data/v1")
}

fn key<P: StoredPart>() -> Key {
    Store::at(&sample()).list::<P>(None).unwrap().remove(0)
}

/// Loads a part, and checks that it comes back from a new store as it went in.
fn load<P: StoredPart + PartialEq + std::fmt::Debug>() -> P {
    let key = &key::<P>();
    let part: P = Store::at(&sample()).load(key).unwrap().unwrap();
    let folder = tempfile::tempdir().unwrap();
    let store = Store::open(folder.path()).unwrap();
    store.save(key, &part).unwrap();
    assert_eq!(store.load(key).unwrap().as_ref(), Some(&part));
    part
}

#[test]
fn a_measurement_of_version_one_gives_the_papers_example() {
    let (coverage, kills): (Coverage, KillMatrix) = (load(), load());
    let scoring = Scoring {
        paf: "table:0.5,1".parse().unwrap(),
        ..Scoring::default()
    };
    let scorer = Scorer::new(&Measurement::new(coverage, kills), &scoring, CRITERIA);
    let [first, second] = [0, 1].map(|test| scorer.scoring()(&[TestId(test)]));
    assert_eq!(
        [&first, &second].map(|scores| scores.metrics[1].value()),
        [Some(0.5), Some(0.875)]
    );
    assert!(first.ms_raw.value() < Some(1.0) && second.ms_raw.value() == Some(1.0));
}

#[test]
fn a_suite_file_of_version_one_gives_its_scores() {
    let subjects = lab_store::pool(&[sample().join("fig1.parquet")]).unwrap();
    let table = &subjects[0].table;
    assert_eq!((table.subject.as_str(), table.suites), ("fig1", 2));
    let recorded = &table.provenance;
    assert!(recorded.subject_version.is_none() && recorded.lab_version.is_none());
    assert!(recorded.toolchain.is_some() && recorded.seeds == [2019]);
    let names: Vec<&str> = table
        .metrics
        .iter()
        .map(|column| column.name.as_str())
        .collect();
    assert_eq!(
        (names.len(), &names[..3]),
        (15, &["lc", "psc", "function"][..])
    );
    assert_eq!(table.scores.len(), 3);
    assert_eq!(table.metrics[0].values, [Some(1.0); 2]);
    // Each suite is one test, which earns 19 points on 8 lines, of 10 each for full marks.
    assert_eq!(table.metrics[1].values, [Some(19.0 / 80.0); 2]);
}

#[test]
fn a_measurement_of_version_one_gives_its_source_and_decisions() {
    let (coverage, kills): (Coverage, KillMatrix) = (load(), load());
    let source = &coverage.sources["src/lib.rs"];
    assert!(
        kills
            .mutants
            .iter()
            .all(|mutant| mutant.span_in(source).is_some())
    );
    let scorer = Scorer::new(
        &Measurement::new(coverage, kills),
        &Scoring::default(),
        CRITERIA,
    );
    assert!(
        scorer
            .metrics
            .iter()
            .any(|metric| metric.name == "weak_mutation")
    );
    // The loop goes on and ends in both tests, and only the second has a multiple of three.
    let decisions = scorer
        .metrics
        .iter()
        .find(|metric| metric.name == "decision")
        .unwrap();
    assert_eq!(
        [0, 1].map(|test| decisions.criterion.score(&[TestId(test)]).value()),
        [Some(0.75), Some(1.0)]
    );
}

#[test]
fn inputs_are_an_extra_table_whose_loss_is_not_taken_for_no_inputs() {
    let key = key::<KillMatrix>();
    let mut kills: KillMatrix = load();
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
