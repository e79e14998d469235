//! What results say they were made from, their files for a paper, and the archive of a study.
//! `scripts/check_paper.py` compiles the LaTeX.

use std::process::Command;

use serde_json::json;

use crate::fixture::{Fixture, SAMPLED, succeed};

const FORMAT_ONE: &str = concat!(
    env!("CARGO_MANIFEST_DIR"),
    "/crates/store/tests/data/v1/fig1.parquet"
);
const EXPERIMENT: &str = "subjects = ['project']\nsizes = [1, 3]\nresamples = 100\n\
    outside = ['rules.csv']\n[faults]\norders = 5\n[sweep]\ndepth = [1]\n";

fn text_of(fixture: &Fixture, path: &str) -> String {
    String::from_utf8(fixture.read(path)).unwrap()
}

fn git(fixture: &Fixture, arguments: &str) -> String {
    let mut command = Command::new("git");
    command.args(["-c", "user.name=Ann", "-c", "user.email=ann@example.org"]);
    succeed(
        command
            .args(arguments.split(' '))
            .current_dir(fixture.path("")),
    )
}

#[test]
fn each_result_names_the_version_of_its_subject_and_no_path() {
    let fixture = Fixture::library(SAMPLED);
    for step in ["init", "add .", "commit -m first"] {
        git(&fixture, step);
    }
    let version = format!("0.1.0 at commit {}", &git(&fixture, "rev-parse HEAD")[..12]);
    let sampled = fixture.json("sample --sizes 1,3 --seed 5 --skip many");
    let recorded = &sampled["subjects"][0]["provenance"];
    assert_eq!(recorded["subject_version"], version);
    assert_eq!(recorded["lab_version"], env!("CARGO_PKG_VERSION"));
    assert_eq!(recorded["selection"], json!({ "skip-tests": ["many"] }));
    assert_eq!(
        (&recorded["seeds"], &recorded["settings"]["depth"]),
        (&json!([5]), &json!(3))
    );
    assert!(!recorded.to_string().contains("project"), "{recorded}");
    let correlate = "correlate results/demo.parquet --resamples 100";
    assert_eq!(
        &fixture.json(correlate)["subjects"][0]["provenance"],
        recorded
    );

    // The files that lab writes are no change to the subject.
    fixture.text(&format!("{correlate} --latex tables"));
    fixture.text("report --svg plots");
    fixture.text("pack");
    for file in [
        "tables/gaps.tex",
        "tables/method.tex",
        "plots/scatter-lc.svg",
        "lab-report.html",
    ] {
        assert!(text_of(&fixture, file).contains(&version), "{file}");
    }
    for format in ["text", "markdown", "csv", "latex"] {
        let text = fixture.text(&format!("{correlate} --format {format}"));
        assert!(
            text.contains(&version) && text.contains("rustc 1."),
            "{text}"
        );
    }
    let again = fixture.run("sample --sizes 1,3 --seed 5 --skip many");
    let said = String::from_utf8([again.stdout, again.stderr].concat()).unwrap();
    assert!(
        !said.contains("replaced") && !said.contains("uncommitted"),
        "{said}"
    );
    fixture.fails(
        "sample --sizes 2 --skip many --kills failures",
        0,
        "other settings: --sizes 1,3 (now 2), --seed 5 (now 2019), --kills any (now failures);",
    );

    fixture.write("src/lib.rs", format!("{SAMPLED}// Edited.\n"));
    for command in ["mutants --list", "coverage"] {
        let recorded = fixture.json(command)["provenance"].take();
        assert_eq!(
            recorded["subject_version"],
            format!("{version}, with uncommitted changes")
        );
    }
}

#[test]
fn a_file_of_an_earlier_release_says_what_it_did_not_record() {
    let fixture = Fixture::empty().with("old.parquet", std::fs::read(FORMAT_ONE).unwrap());
    let text = fixture.text("correlate old.parquet");
    assert!(
        text.contains("fig1 (version not recorded); lab's version not recorded; rustc"),
        "{text}"
    );
    let method = fixture.text("correlate old.parquet --method");
    for part in ["lab (version not recorded)", "(seed 2019)", "min(1, x/10)"] {
        assert!(method.contains(part), "{method}");
    }
    fixture.write("own.csv", "subject,lc,ms_raw\na,0.1,0.2\na,0.3,0.4\n");
    let method = fixture.text("correlate own.csv --method");
    assert!(
        method.contains("do not record") && !method.contains("PIT"),
        "{method}"
    );
}

#[test]
fn a_table_that_was_edited_or_is_the_users_is_not_replaced() {
    let fixture = Fixture::empty().with("old.parquet", std::fs::read(FORMAT_ONE).unwrap());
    let command = "correlate old.parquet --latex tables";
    fixture.text(command);
    fixture.text(command);
    let edited = text_of(&fixture, "tables/gaps.tex").replace("Kendall's", "Our");
    for (text, message) in [(&*edited, "was edited after"), ("mine", "did not write it")] {
        fixture.write("tables/gaps.tex", text);
        fixture.fails(command, 2, message);
        assert_eq!(text_of(&fixture, "tables/gaps.tex"), text);
    }
}

#[test]
fn a_packed_study_gives_the_same_tables_with_no_subject_and_no_compiler() {
    let author = Fixture::library(SAMPLED)
        .with("../mine.toml", EXPERIMENT)
        .with("../rules.csv", "test,goal\nlow,a\nhigh,b\n");
    let reader = Fixture::empty().with_variable("PATH", "/nowhere");
    let flags = "results/demo.parquet --within-size --against decision --resamples 100";
    for (name, command, input) in [
        ("run", "run", "../mine.toml"),
        ("suites", "correlate", flags),
    ] {
        let tables = author.text(&format!("{command} {input} --format latex"));
        author.text(&format!("pack {input}"));
        let archive = author.read("study.tar");
        author.text(&format!("pack {input}"));
        assert!(author.read("study.tar") == archive);
        reader.write(&format!("{name}.tar"), archive);
        assert_eq!(
            reader.text(&format!("unpack {name}.tar --format latex")),
            tables
        );
        succeed(
            Command::new("sha256sum")
                .args(["-c", "SHA256SUMS"])
                .current_dir(reader.path(name)),
        );
        let files = text_of(&reader, &format!("{name}/SHA256SUMS"));
        assert!(files.contains("outcomes.parquet") && !files.contains("sources.parquet"));
    }
    reader.text("report --out run/results");
    reader.fails("correlate run.tar", 2, "`lab unpack` checks it");

    // An archive with fitting checksums may still name other files, or hold other tables.
    let repack = |file: &str, from: &str, to: &str| {
        let path = format!("suites/{file}");
        reader.write(&path, text_of(&reader, &path).replace(from, to));
        let script = "rm -rf lab-study again && cp -r suites lab-study && cd lab-study && rm SHA256SUMS \
            && find * -type f | xargs sha256sum > ../sums && mv ../sums SHA256SUMS \
            && cd .. && tar -cf again.tar lab-study";
        succeed(
            Command::new("sh")
                .args(["-c", script])
                .current_dir(reader.path("")),
        );
    };
    repack("tables/gaps.tex", "demo", "other");
    reader.fails(
        "unpack again.tar",
        1,
        "do not give the tables in again/tables: gaps.tex",
    );
    repack("study.json", "results/demo", "../run/results/demo");
    reader.fails("unpack again.tar", 2, "which is outside it");
}
