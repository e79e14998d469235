//! `--in-diff` and `--since`.

use std::process::Command;

use serde_json::Value;

use crate::fixture::{Fixture, PACKAGE, list, mutated_lines, package, succeed};

const BEFORE: &str = "\
pub fn add(a: u8, b: u8) -> u8 {
    let c = a + b;
    let d = c + 2;
    d - 2
}
pub fn half(a: u8) -> u8 {
    a / 2
}
#[test] fn it() { assert_eq!(add(1, 2) + half(4), 5) }
";
const DIFF: &str = "--- a/src/lib.rs\n+++ b/src/lib.rs\n@@ -2,3 +2,3 @@\n     let c = a + b;\n-    let d = 2 + c;\n+    let d = c + 2;\n     d - 2\n";

fn git(fixture: &Fixture, arguments: &str) -> String {
    let mut git = Command::new("git");
    git.args([
        "-c",
        "user.name=test",
        "-c",
        "user.email=test@example.org",
        "-c",
        "commit.gpgsign=false",
    ]);
    succeed(git.args(arguments.split(' ')).current_dir(fixture.path("")))
}

fn committed(fixture: Fixture) -> Fixture {
    for step in ["init -b main", "add .", "commit -m first"] {
        git(&fixture, step);
    }
    fixture
}

#[test]
fn a_diff_selects_the_mutants_on_its_lines_with_their_verdicts() {
    let fixture = Fixture::library(BEFORE).with("../diff", DIFF);
    let part = fixture.json("mutants --matrix --in-diff ../diff");
    let whole = fixture.json("mutants --matrix --no-shortcut reuse");
    let spans_line = |mutant: &&Value| {
        mutant["line"] == 3 || mutant["operator"] == "body" && mutant["function"] == "add"
    };
    let expected: Vec<&Value> = list(&whole["mutants"]).iter().filter(spans_line).collect();
    assert_eq!(Vec::from_iter(list(&part["mutants"])), expected);
    assert_eq!(expected.len(), 5);

    fixture.write(
        "../diff",
        format!("\u{feff}{}", DIFF.replace('\n', "\r\n").replace(" b/", " ")),
    );
    let mut piped = fixture.command("mutants --matrix --format json --in-diff -");
    let piped = succeed(piped.stdin(std::fs::File::open(fixture.path("../diff")).unwrap()));
    assert_eq!(serde_json::from_str::<Value>(&piped).unwrap(), part);
}

#[test]
fn a_diff_that_does_not_fit_is_refused() {
    let fixture = Fixture::library(BEFORE);
    for (diff, message) in [
        (DIFF.replace("c + 2", "c + 3"), "no longer holds its lines"),
        (DIFF.replace("lib.rs", "gone.rs"), "does not exist here"),
        (DIFF.replace("+2,3", "+2,9"), "cannot be read"),
        ("diff --cc src/lib.rs\n--- a/src/lib.rs\n+++ b/src/lib.rs\n@@@ -1,1 -1,1 +1,1 @@@\n++new\n".into(), "cannot be read"),
        ("*** a/src/lib.rs\n--- b/src/lib.rs\n***************\n*** 1 ****\n! a\n--- 1 ----\n! b\n".into(), "cannot be read"),
        (format!("diff --git a/x b/x\n{}{DIFF}", DIFF.replace("src/lib.rs", "x")), "cannot be read"),
        ("diff --git a/src/lib.rs b/src/lib.rs\nindex 1..2 100644\nBinary files a/src/lib.rs and b/src/lib.rs differ\n".into(), "--text"),
        ("just some text\n".into(), "cannot be read"),
        (
            format!(
                "\u{1b}[1mdiff --git a/src/lib.rs b/src/lib.rs\u{1b}[m\n\u{1b}[1m{}",
                DIFF.replace("\n", "\n\u{1b}[1m")
            ),
            "--no-color",
        ),
    ] {
        fixture.write("../diff", diff);
        fixture.fails("mutants --in-diff ../diff", 2, message);
    }
    fixture.fails("mutants --in-diff ../none", 2, "cannot read ../none");
    fixture.fails("mutants --since main", 2, "git cannot tell");
    fixture.write("../diff", "");
    assert!(
        fixture
            .text("mutants --in-diff ../diff")
            .contains("No mutant lies on a changed line")
    );
}

#[test]
fn since_takes_commits_edits_removals_and_new_files_of_this_branch() {
    let fixture = committed(Fixture::library(BEFORE));
    git(&fixture, "checkout -b ahead");
    fixture.write("src/lib.rs", BEFORE.replace("a + b", "b + a"));
    git(&fixture, "commit -am ahead");
    git(&fixture, "checkout -b work main");
    let lines = |file| {
        mutated_lines(
            &fixture.json("mutants --list --operators pit --since ahead"),
            file,
        )
    };
    assert_eq!(lines("src/lib.rs"), [0; 0]);

    let text = BEFORE.replace("a / 2", "a >> 1");
    fixture.write("src/lib.rs", &text);
    git(&fixture, "commit -am shift");
    assert_eq!(lines("src/lib.rs"), [7]);
    fixture.write(
        "src/lib.rs",
        text.replace("    let d = c + 2;\n", "")
            .replace("d - 2", "c - 0")
            + "pub mod new;\n",
    );
    fixture.write("src/new.rs", "\npub fn two() -> u8 { 2 }\n");
    assert_eq!(
        (lines("src/lib.rs"), lines("src/new.rs")),
        (vec![3, 6], vec![2])
    );

    git(&fixture, "add .");
    git(&fixture, "commit -m more");
    let text = String::from_utf8(fixture.read("src/lib.rs")).unwrap();
    fixture.write(
        "src/lib.rs",
        text.replace("    c - 0\n", "    let c = c * 1;\n    c - 0\n"),
    );
    git(&fixture, "commit -am longer");
    fixture.write("src/lib.rs", text);
    let removed = fixture.json("mutants --list --operators pit --since HEAD");
    assert_eq!(mutated_lines(&removed, "src/lib.rs"), [2, 3]);
    fixture.fails("mutants --since nowhere", 2, "nowhere");
    fixture.fails("mutants --since=--output=x", 2, "git cannot tell");
}

#[test]
fn paths_of_a_diff_may_start_above_the_subject() {
    let fixture = Fixture::empty()
        .with(
            "Cargo.toml",
            format!("{PACKAGE}[workspace]\nmembers = [\"a b\"]"),
        )
        .with("src/lib.rs", BEFORE)
        .with("a b/Cargo.toml", package("inner", ""))
        .with("a b/src/lib.rs", BEFORE);
    let fixture = committed(fixture).with("a b/src/lib.rs", BEFORE.replace("a / 2", "a >> 1"));
    fixture.write("../diff", git(&fixture, "diff"));
    for option in ["--in-diff ../diff", "--since HEAD"] {
        let report = fixture.json(&format!(
            "mutants --list --workspace --operators pit {option}"
        ));
        assert_eq!(mutated_lines(&report, "a b/src/lib.rs"), [7]);
        assert_eq!(mutated_lines(&report, "src/lib.rs"), [0; 0]);
    }
}

#[test]
fn a_removal_at_the_top_is_not_taken_for_one_in_the_current_folder() {
    let fixture = Fixture::library(&BEFORE.replace("    d - 2", "    let d = d;\n    d - 2"))
        .with("inner/Cargo.toml", package("inner", "[workspace]"))
        .with("inner/src/lib.rs", BEFORE);
    let fixture = committed(fixture).with("src/lib.rs", BEFORE);
    fixture.write("../diff", git(&fixture, "diff -U0"));
    let mut inside = fixture.command("mutants --list --in-diff ../../diff");
    assert!(succeed(inside.current_dir(fixture.path("inner"))).contains("No mutant"));
}

#[test]
fn since_looks_into_submodules_and_files_that_count_as_binary() {
    let inner = committed(Fixture::empty().with("mod.rs", BEFORE));
    let fixture =
        Fixture::library(&format!("{BEFORE}pub mod inner;")).with(".gitattributes", "*.rs -diff");
    let fixture = committed(fixture);
    git(
        &fixture,
        &format!(
            "-c protocol.file.allow=always submodule add {} src/inner",
            inner.path("").display()
        ),
    );
    git(&fixture, "commit -m inner");
    let edited = BEFORE.replace("a / 2", "a >> 1");
    let fixture = fixture
        .with("src/inner/mod.rs", &edited)
        .with("src/lib.rs", edited + "pub mod inner;");
    let report = fixture.json("mutants --list --operators pit --since HEAD");
    assert_eq!(
        ["src/lib.rs", "src/inner/mod.rs"].map(|file| mutated_lines(&report, file)),
        [[7], [7]]
    );
}

#[test]
fn a_mailed_patch_may_end_in_a_file_with_no_last_newline() {
    let fixture = committed(Fixture::library("pub fn one() -> u8 { 0 }"));
    fixture.write("src/lib.rs", "pub fn one() -> u8 { 1 }");
    git(&fixture, "commit -am one");
    fixture.write("../diff", git(&fixture, "format-patch --stdout -1"));
    assert_eq!(
        mutated_lines(
            &fixture.json("mutants --list --in-diff ../diff"),
            "src/lib.rs"
        ),
        [1]
    );
}
