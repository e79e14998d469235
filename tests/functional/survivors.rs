//! How the terminal shows a mutant, and how one is run again.

use std::process::{Command, Stdio};

use serde_json::json;

use crate::fixture::{Fixture, list, mutant, succeed};

/// One survivor of each kind.
pub const WEAK: &str = "\
pub fn is_small(n: u32) -> bool {
    n < 10
}
pub fn triple(n: u32) -> u32 {
    n * 3
}
pub fn remember(log: &mut Vec<u32>) {
    log.clear();
}
pub fn unused(n: u32) -> u32 {
    n + 1
}
#[test] fn small() { assert!(is_small(3)); assert!(!is_small(30)); }
#[test] fn zero() { triple(0); }
#[test] fn nine() { triple(9); }
#[test] fn forgets() { remember(&mut vec![1]); }
";

fn id(fixture: &Fixture, line: u64, original: &str, replacement: &str) -> String {
    let report = fixture.json("mutants --list");
    mutant(&report, line, original, replacement)["id"]
        .as_str()
        .unwrap()
        .into()
}

#[test]
fn each_survivor_is_a_diagnostic_that_says_why() {
    let fixture = Fixture::library(WEAK);
    let (report, text) = (fixture.json("mutants"), fixture.text("mutants --long"));
    for (line, original, replacement, why) in [
        (2, "<", "<=", json!("same_value")),
        (5, "*", "/", json!("unnoticed")),
        (8, "log.clear()", "()", json!("not_compared")),
        (11, "+", "-", json!("unreached")),
        (2, "<", ">=", json!(null)),
    ] {
        assert_eq!(mutant(&report, line, original, replacement)["why"], why);
    }
    let id = mutant(&report, 5, "*", "/")["id"].as_str().unwrap();
    // 0 * 3 and 0 / 3 are the same.
    let expected = format!(
        "survived[{id}]: `*` to `/` in triple
 --> src/lib.rs:5:7
  |
5 |     n * 3
  |       ^ becomes `/`
  |
  = why: the value differed, and no test noticed
  = differed in: demo::nine
  = also reached by: demo::zero
"
    );
    for part in [
        &expected,
        "why: reached, but the value never differed\n  = reached by: demo::small",
        "why: reached, with no way to compare values",
        "why: never reached",
    ] {
        assert!(text.contains(part), "{part} in {text}");
    }
    let brief = fixture.text("mutants --brief");
    assert!(brief.contains(&format!(
        "survived   {id} src/lib.rs:5:7: `*` to `/` in triple\n"
    )));
}

#[test]
fn one_mutant_is_rerun_by_its_id_and_a_new_test_kills_it() {
    let fixture = Fixture::library(WEAK);
    let id = id(&fixture, 2, "<", "<=");
    let rerun = format!("mutants --id {}", &id[..8]);
    let report = fixture.json(&rerun);
    assert_eq!(list(&report["mutants"]).len(), 1);
    assert_eq!(mutant(&report, 2, "<", "<=")["status"], "survived");
    fixture.write(
        "src/lib.rs",
        format!("{WEAK}#[test] fn ten() {{ assert!(!is_small(10)); }}"),
    );
    let text = fixture.text(&rerun);
    assert!(text.starts_with(&format!("killed[{id}]")), "{text}");
    assert!(
        text.contains("detected by: demo::ten\n  = also reached by: demo::small"),
        "{text}"
    );
    fixture.fails("mutants --id nothing", 2, "there is no mutant `nothing`");
    fixture.fails("mutants --id=", 2, "give more of it");
}

#[test]
fn a_patch_makes_the_edit_and_no_other_change() {
    for (file, source) in [
        ("src/lib.rs", WEAK.to_owned()),
        (
            "src/my lib.rs",
            format!("\u{feff}{}", WEAK.replace('\n', "\r\n")),
        ),
    ] {
        let manifest = crate::fixture::package("demo", &format!("[lib]\npath = '{file}'"));
        let fixture = Fixture::empty()
            .with("Cargo.toml", manifest)
            .with(file, &source);
        let patch = fixture.text(&format!(
            "mutants --patch --id {}",
            id(&fixture, 2, "<", "<=")
        ));
        assert_eq!(fixture.read(file), source.as_bytes());
        fixture.write("../edit.patch", patch);
        succeed(
            Command::new("git")
                .args(["apply", "../edit.patch"])
                .current_dir(fixture.path("")),
        );
        assert_eq!(
            fixture.read(file),
            source.replace("n < 10", "n <= 10").as_bytes()
        );
    }
}

#[test]
fn colours_come_only_when_they_are_wanted() {
    let fixture = Fixture::library(WEAK);
    let has_colours = |flags: &str, variables: &[&str]| {
        let mut command = fixture.command(&format!("mutants {flags}"));
        command.env_remove("NO_COLOR").env_remove("CLICOLOR_FORCE");
        succeed(command.envs(variables.iter().map(|name| (name, "1")))).contains('\x1b')
    };
    assert!(!has_colours("", &[]));
    assert!(has_colours("", &["CLICOLOR_FORCE"]));
    assert!(!has_colours("", &["CLICOLOR_FORCE", "NO_COLOR"]));
    assert!(has_colours("--color always", &["NO_COLOR"]));
}

#[test]
fn a_narrow_terminal_gets_every_figure_whole() {
    let file = concat!(
        env!("CARGO_MANIFEST_DIR"),
        "/results/reference/humantime.parquet"
    );
    let fixture = Fixture::empty();
    let at = |width| {
        succeed(
            fixture
                .command("correlate --long")
                .arg(file)
                .env("COLUMNS", width),
        )
    };
    let (wide, narrow) = (at("200"), at("50"));
    let rows = Vec::from_iter(narrow.lines().filter(|line| line.contains("   ")));
    assert!(
        rows.len() > 30 && rows.iter().all(|row| row.chars().count() <= 50),
        "{narrow}"
    );
    let intervals = |text: &str| {
        let mut all = Vec::from_iter(
            text.split('[')
                .skip(1)
                .map(|rest| rest.split(']').next().unwrap().to_owned()),
        );
        all.sort();
        all
    };
    assert_eq!(intervals(&narrow), intervals(&wide));
}

#[test]
fn a_closed_pipe_changes_no_exit_code() {
    let fixture = Fixture::library(WEAK);
    for (arguments, code) in [
        ("mutants", 0),
        ("mutants --format stryker", 0),
        ("mutants --fail-under 99", 1),
        ("completions bash", 0),
    ] {
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        let mut command = fixture.command(arguments);
        let status = command
            .stderr(writer.try_clone().unwrap())
            .stdout(writer)
            .stdin(Stdio::null())
            .status();
        assert_eq!(status.unwrap().code(), Some(code), "{arguments}");
    }
}

#[test]
fn bash_completes_commands() {
    let script = Fixture::empty().text("completions bash");
    let trial =
        format!("{script}\nCOMP_WORDS=(lab mut); COMP_CWORD=1; _lab lab mut lab; echo $COMPREPLY");
    let fixture = Fixture::empty().with("trial.sh", trial);
    assert_eq!(
        succeed(Command::new("bash").arg(fixture.path("trial.sh"))),
        "mutants\n"
    );
}

#[test]
fn cargo_lab_is_lab() {
    let folder = std::path::Path::new(env!("CARGO_BIN_EXE_cargo-lab"))
        .parent()
        .unwrap();
    let path = format!("{}:{}", folder.display(), std::env::var("PATH").unwrap());
    let cargo = |arguments: &[&str]| {
        Command::new("cargo")
            .args(arguments)
            .env("PATH", &path)
            .output()
            .unwrap()
    };
    assert_eq!(
        cargo(&["lab", "--version"]).stdout,
        Fixture::empty().text("--version").as_bytes()
    );
    assert_eq!(cargo(&["lab", "correlate"]).status.code(), Some(2));
}
