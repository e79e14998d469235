//! A stored measurement as a subject, and scoring it again.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use crate::fixture::{Fixture, SAMPLED, list, number};

const MORE: &str = r#"
/// ```
/// assert_eq!(demo::more::digits(100), 3);
/// ```
pub fn digits(mut n: u32) -> u32 {
    fn step(n: u32) -> u32 {
        let less = n / 10;
        less
    }
    let mut count = 0;
    while n != 0 {
        n = step(n);
        count += 1;
    }
    count
}
pub fn spin(mut n: u64) {
    while n != 4 {
        n = n.wrapping_add(2);
    }
}
#[test] fn two_digits() { assert_eq!(digits(42), 2); }
#[test] fn no_digit() { digits(0); }
#[test] fn spins() { spin(0); }
"#;

const API: &str = "
#[test] fn one() { assert_eq!(demo::clamp(1), 2); }
#[test] fn other() { assert_eq!(demo::more::digits(7), 1); }
";

/// The content of each file below a folder, by its path from there.
fn files_in(folder: &Path) -> BTreeMap<PathBuf, Vec<u8>> {
    let mut files = BTreeMap::new();
    for entry in fs::read_dir(folder).unwrap().flatten() {
        let name = PathBuf::from(entry.file_name());
        if entry.path().is_dir() {
            let inner = files_in(&entry.path()).into_iter();
            files.extend(inner.map(|(path, content)| (name.join(path), content)));
        } else {
            files.insert(name, fs::read(entry.path()).unwrap());
        }
    }
    files
}

/// A machine with no toolchain, to which a measurement's folder has been copied.
fn elsewhere(measurement: &Path, copy: &str) -> Fixture {
    let fixture = Fixture::empty().with_variable("PATH", "");
    for (path, content) in files_in(measurement) {
        fixture.write(&format!("{copy}/{}", path.display()), content);
    }
    fixture
}

fn format_one(copy: &str) -> Fixture {
    let root = Path::new(env!("CARGO_MANIFEST_DIR"));
    elsewhere(&root.join("crates/store/tests/data/v1/fig1"), copy)
}

fn detected(mutant: &&Value) -> bool {
    !list(&mutant["killed_by"]).is_empty()
}

#[test]
fn rescoring_gives_what_measuring_afresh_and_counting_by_hand_give() {
    let project = Fixture::library(&format!("pub mod more;{SAMPLED}"))
        .with("src/more.rs", MORE)
        .with("tests/api.rs", API);
    project.text("measure");
    let other = elsewhere(&project.path("results/demo"), "copy");
    for filters in [
        "",
        "--file more.rs --skip digit --no-doctests",
        "--function step --function clamp --test api",
    ] {
        let sample = format!("--sizes 1,2 --count 20 --out scored {filters}");
        project.text(&format!("sample . {}", sample.replace("scored", "results")));
        other.text(&format!("sample copy {sample}"));
        let fresh = project.suites("results/demo.parquet");
        assert!(
            fresh.equals_missing(&other.suites("scored/demo.parquet")),
            "{filters}"
        );
    }

    let whole = other.json("mutants copy");
    let mutants = list(&whole["mutants"]);
    let has_failure = |mutant: &&Value| {
        let mut outcomes = mutant["outcomes"].as_object().unwrap().values();
        outcomes.any(|outcome| outcome == "failed")
    };
    let failing = mutants.iter().filter(has_failure).count();
    assert!(failing < mutants.iter().filter(detected).count());
    let sampled = other.json("sample copy --kills failures --sizes 100% --count 1");
    assert_eq!(sampled["subjects"][0]["detected"], failing);
    let suites = other.suites("results/demo.parquet");
    let killed = suites
        .column("mutants_killed")
        .unwrap()
        .i64()
        .unwrap()
        .get(0);
    assert_eq!(killed, Some(failing as i64));

    let first = other.json("mutants copy --first-killer");
    for (mutant, credited) in mutants.iter().zip(list(&first["mutants"])) {
        let expected = Vec::from_iter(list(&mutant["killed_by"]).first());
        assert_eq!(credited["killed_by"], json!(expected));
    }
    assert_eq!(first["provenance"]["settings"]["first-killer"], "pool");

    for score in list(&whole["operators"]) {
        let own = mutants
            .iter()
            .filter(|mutant| mutant["operator"] == score["operator"]);
        assert_eq!(score["detected"], own.clone().filter(detected).count());
        let kept = other.json(&format!(
            "mutants copy --operator {}",
            score["operator"].as_str().unwrap()
        ));
        assert_eq!(kept["mutants"], json!(Vec::from_iter(own)));
        assert_eq!(kept["score"], score["score"]);
    }

    let fewest = other.json("minimize copy");
    assert_eq!(fewest["score"], whole["score"]);
    assert_eq!(
        fewest["commands"][0]
            .as_str()
            .map(|line| line.starts_with("cargo test --")),
        Some(true)
    );

    // A second measurement in the folder must be told from the first.
    project.fails("sample results/demo", 2, "it holds several measurements");
    let folder = sampled["subjects"][0]["outcomes"]["folder"]
        .as_str()
        .unwrap();
    let chosen = project.json(&format!(
        "mutants {}",
        folder.replace("copy", "results/demo")
    ));
    assert_eq!(chosen["mutants"], whole["mutants"]);
}

#[test]
fn every_command_reads_a_folder_of_format_one_and_leaves_it_as_it_is() {
    let experiment =
        "subjects = ['results/fig1']\nsizes = ['50%', 2]\n[sweep]\nfirst-killer = ['pool']";
    let fixture = format_one("results/fig1").with("sweep.toml", experiment);
    let before = files_in(&fixture.path("results/fig1"));
    for command in [
        "sample --sizes 1",
        "mutants",
        "coverage",
        "minimize",
        "prioritize",
        "report",
        "measure",
    ] {
        fixture.text(&format!("{command} results/fig1"));
    }
    let run = fixture.json("run sweep.toml");
    let file = "results/fig1.sweeps/sweep-first-killer=pool.parquet";
    assert_eq!(run["sweep"][0]["files"], json!([file]));
    fixture.fails(
        &format!("correlate results/fig1.parquet {file}"),
        2,
        "different settings",
    );
    fixture.text("pack sweep.toml");
    fixture.text("unpack study.tar");
    let unpacked = fixture.json("mutants study");
    assert_eq!(
        unpacked["mutants"],
        fixture.json("mutants results/fig1")["mutants"]
    );
    assert!(files_in(&fixture.path("results/fig1")) == before);
}

#[test]
fn what_a_folder_lacks_is_named() {
    let fixture = format_one("copy");
    for (arguments, message) in [
        (
            "sample copy --depth 1",
            "no measurement with --depth 1, only with 3",
        ),
        (
            "mutants copy --operators all",
            "no measurement with --operators all, only with pit",
        ),
        ("coverage copy --paf linear:30", "keeps 10 states of a line"),
        (
            "mutants copy --features more",
            "`features` cannot be set for a stored measurement",
        ),
        (
            "mutants copy --operator nothing",
            "no mutant has the operator `nothing`",
        ),
        ("mutants copy --file none.rs", "matches no source file"),
        ("mutants copy --function none", "matches no function"),
        ("mutants copy --test none", "matches no test"),
        ("mutants copy --skip none", "matches no test"),
        ("mutants copy -e none.rs", "matches no source file"),
        (
            "mutants copy --ignore-filename-regex none",
            "matches no source file",
        ),
        ("mutants copy --exclude-file src", "leave none of its code"),
        (
            "mutants copy --since main",
            "--since needs the project itself",
        ),
        ("verify copy", "needs the project itself"),
        ("generate copy", "needs the project itself"),
    ] {
        fixture.fails(arguments, 2, message);
    }
}

#[test]
fn a_kill_matrix_alone_is_scored_by_the_criteria_that_it_has() {
    let fixture = format_one("copy").with("kills.toml", "subjects = ['copy']\nsizes = [1, 2]");
    fs::remove_dir_all(fixture.path("copy/states-03c65c0917d1bf29")).unwrap();
    let run = fixture.json("run kills.toml");
    assert_eq!(run["samples"][0]["lines"], Value::Null);
    let suites = fixture.suites("results/fig1.parquet");
    assert!(suites.column("lc").is_err() && suites.column("psc").is_err());
    assert_eq!(suites.column("ms_raw").unwrap().null_count(), 0);
    fixture.text("report copy");
    fixture.fails("coverage copy", 2, "no coverage");
    fixture.fails("minimize copy --criterion lc", 2, "no data for `lc`");
}

#[test]
fn a_reading_is_set_beside_the_published_values_and_scores_as_its_flags_do() {
    let fixture = format_one("copy");
    let operator = fixture.json("mutants copy")["operators"][0]["operator"].clone();
    let experiment = format!(
        "subjects = ['copy']\nsizes = [1, 2]\ncount = 100\ncontrols = true\n\
         [published]\nfig1 = [0.1, 0.2, 0.4, 0.8]\n[sweep]\nkills = ['failures']\n\
         [[reading]]\nname = 'first/one'\nfirst-killer = 'class:3'\nkeep = {{ operators = [{operator}] }}"
    );
    fixture.write("grid.toml", experiment);
    let run = fixture.json("run grid.toml");
    let reading = &run["sweep"][1];
    assert_eq!(reading["variant"], "first/one");
    assert_eq!(reading["settings"]["operator"], json!([operator]));
    assert!(number(&run["controls"]["states"][0]["cells"]) > 0);
    let flags = format!(
        "--first-killer class:3 --operator {}",
        operator.as_str().unwrap()
    );
    fixture.text(&format!(
        "sample copy --sizes 1,2 --count 100 --out flags {flags}"
    ));
    let swept = fixture.suites(reading["files"][0].as_str().unwrap());
    assert!(swept.equals_missing(&fixture.suites("flags/fig1.parquet")));
    let method = fixture.text("correlate flags/fig1.parquet --method");
    assert!(method.contains("first test of each test class"), "{method}");
}

#[test]
fn an_imported_matrix_is_a_subject_unless_suites_need_kills_that_it_lacks() {
    let table = "test,m1,m2,m3\na,1,0,0\nb,1,1,0\nc,0,0,0\n";
    let fixture = Fixture::empty()
        .with("full.csv", table)
        .with("first.csv", table);
    fixture.text("import full.csv");
    fixture.text("import first.csv --first-kills");
    fixture.text("sample results/full --sizes 1,2");
    fixture.text("correlate results/full.parquet --long");
    fixture.text("report results/full.parquet");
    assert_eq!(fixture.json("minimize results/full")["tests"], json!(["b"]));
    assert_eq!(
        fixture.json("mutants results/full --skip b")["counts"]["killed"],
        1
    );
    assert_eq!(fixture.json("mutants results/first")["counts"]["killed"], 2);
    fixture.text("report results/first");
    for command in [
        "sample --sizes 1",
        "minimize",
        "mutants --skip b",
        "mutants --kills failures",
    ] {
        fixture.fails(
            &format!("{command} results/first"),
            2,
            "only the first kill",
        );
    }
}
