//! Subjects that were written in order to be studied are never pooled with published ones.

use serde_json::json;

use crate::fixture::{Fixture, SAMPLED, list, package};

const MARK: &str = "[package.metadata.lab]\npurpose-built = true\n";
const NOTE: &str = "Purpose-built, and so left out of all means and their verdicts: ours.";
const BUILT_IN: [&str; 4] = ["lime", "egospaces", "consistency", "active-badge"];

#[test]
fn a_purpose_built_subject_changes_no_figure_of_the_others() {
    let mut fixture = Fixture::empty()
        .with("ours/Cargo.toml", package("ours", MARK))
        .with("ours/src/lib.rs", SAMPLED);
    for name in ["htmlize", "humantime"] {
        let root = env!("CARGO_MANIFEST_DIR");
        let suites = std::fs::read(format!("{root}/results/reference/{name}.parquet"));
        fixture = fixture.with(&format!("{name}.parquet"), suites.unwrap());
    }
    fixture.text("sample ours --sizes 2,3");
    let published = "correlate --resamples 100 --criteria lc htmlize.parquet humantime.parquet";
    let mixed = &format!("{published} results/ours.parquet");

    let (alone, mut beside) = (fixture.json(published), fixture.json(mixed));
    assert_eq!(beside["overall"]["left_out"], json!(["ours"]));
    beside["overall"]["left_out"] = json!([]);
    assert_eq!(beside["overall"], alone["overall"]);
    assert_eq!(list(&beside["subjects"])[..2], list(&alone["subjects"])[..]);
    assert_eq!(beside["subjects"][2]["subject"], "ours");

    for flags in ["", "--format markdown", "--method"] {
        let text = fixture.text(&format!("{mixed} {flags}"));
        let words = Vec::from_iter(text.split_whitespace()).join(" ");
        assert!(words.contains(NOTE), "{text}");
    }
    let long = fixture.text(&format!("{mixed} --long"));
    assert!(long.contains("ours (not in the mean)") && long.contains("means over 2 subjects"));

    let own = fixture.json("correlate results/ours.parquet");
    assert_eq!(own["overall"]["left_out"], json!([]));
    assert_eq!(own["overall"]["cells"][0]["subjects"], 1);

    // The mark outlasts scoring the stored measurement again, and a table in CSV.
    let table = fixture.text("sample results/ours --sizes 2,3 --out again --format csv");
    fixture.write("ours.csv", table);
    let again = fixture.json("correlate htmlize.parquet ours.csv --resamples 100 --criteria lc");
    assert_eq!(again["overall"]["left_out"], json!(["ours"]));
}

#[test]
fn an_experiment_leaves_a_purpose_built_subject_out_of_its_controls_faults_and_sweep() {
    let settings = "sizes = [2, 3]\nresamples = 100\ncriteria = ['lc']\ncontrols = true\n\
        [faults]\nhard = 0.5\n[sweep]\nkills = ['failures']";
    let fixture = Fixture::empty()
        .with("ours/Cargo.toml", package("ours", ""))
        .with("ours/src/lib.rs", SAMPLED.replace("steps * 2", "2"))
        .with(
            "ours.toml",
            "source.path = 'ours'\nselect.purpose-built = true",
        )
        .with("theirs/Cargo.toml", package("theirs", ""))
        .with("theirs/src/lib.rs", SAMPLED)
        .with("alone.toml", format!("subjects = ['theirs']\n{settings}"))
        .with(
            "mixed.toml",
            format!("subjects = ['ours.toml', 'theirs']\n{settings}"),
        );
    let (alone, mixed) = (
        fixture.json("run alone.toml"),
        fixture.json("run mixed.toml"),
    );
    for pointer in [
        "/overall/gaps",
        "/controls/states_differ",
        "/controls/ties_broken/overall/cells",
        "/sweep/0/change",
        "/sweep/0/overall/cells",
    ] {
        assert_eq!(
            mixed.pointer(pointer).expect(pointer),
            alone.pointer(pointer).unwrap(),
            "{pointer}"
        );
    }
    let text = fixture.text("run mixed.toml --long");
    assert!(
        text.contains("hard mutants") && !text.contains("means over"),
        "{text}"
    );
}

#[test]
fn the_built_in_systems_open_in_an_empty_folder_and_are_marked() {
    let fixture = Fixture::empty();
    for name in BUILT_IN {
        let report = fixture.json(&format!("mutants {name} --list --operators pit"));
        assert_eq!(
            report["provenance"]["selection"],
            json!({ "purpose-built": true })
        );
        assert!(list(&report["mutants"]).len() > 30, "{name}");
    }
}
