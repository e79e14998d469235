//! Subjects that are git URLs, and `--since` in the places where git runs `lab`.

use std::os::unix::fs::PermissionsExt;
use std::process::Command;

use serde_json::Value;

use crate::fixture::{Fixture, PACKAGE, list, succeed};

const LIST: &str = "mutants --list --format json";

/// A repository with one commit on `main`, and a library with two functions in `folder`.
fn repository(folder: &str) -> Fixture {
    let library = "pub fn first() -> u8 { 1 }\n\n\n\npub fn second() -> u8 { 2 }\n";
    let fixture = Fixture::empty()
        .with(&format!("{folder}/Cargo.toml"), PACKAGE)
        .with(&format!("{folder}/src/lib.rs"), library);
    shell(&fixture, "git init -b main; git add .; git commit -m first");
    fixture
}

/// Runs a script, in which `$LAB` is the binary, and returns what it prints.
fn shell(fixture: &Fixture, script: &str) -> String {
    let lab = fixture.command("");
    let mut shell = Command::new("sh");
    shell.args(["-ec", script]).current_dir(fixture.path(""));
    shell.envs(
        lab.get_envs()
            .filter_map(|(name, value)| Some((name, value?))),
    );
    shell.env("LAB", lab.get_program());
    shell.env("GIT_CONFIG_GLOBAL", "/dev/null");
    for role in ["AUTHOR", "COMMITTER"] {
        shell.env(format!("GIT_{role}_NAME"), "test");
        shell.env(format!("GIT_{role}_EMAIL"), "test@example.org");
    }
    succeed(&mut shell)
}

fn mutated_functions(report: &str) -> Vec<String> {
    let report: Value = serde_json::from_str(report).unwrap();
    let mut functions = Vec::new();
    for mutant in list(&report["mutants"]) {
        functions.push(mutant["function"].as_str().unwrap().to_owned());
    }
    functions.dedup();
    functions
}

#[test]
fn a_revision_is_matched_by_its_whole_name() {
    let fixture = repository(".");
    shell(
        &fixture,
        "git tag -a v1 -m one; git checkout -b fix/main; sed -i s/first/fixed/ src/lib.rs
         git commit -am fix; git tag old/v1; git branch only/here; git checkout main",
    );
    let url = format!("file://{}", fixture.path("").display());
    for (revision, function) in [("main", "first"), ("v1", "first"), ("fix/main", "fixed")] {
        let report = fixture.text(&format!("{LIST} {url}#{revision}"));
        assert_eq!(mutated_functions(&report), [function, "second"]);
    }
    fixture.fails(&format!("{LIST} {url}#here"), 2, "has no revision `here`");
}

#[test]
fn a_hook_in_a_linked_worktree_sees_the_changes_that_a_shell_sees() {
    let fixture = repository("crate");
    let hook = format!(
        "#!/bin/sh -e\n$LAB {LIST} crate --since HEAD > ../from-top\n\
         cd crate; $LAB {LIST} --since HEAD > ../../from-crate"
    );
    fixture.write(".git/hooks/pre-commit", hook);
    let executable = std::fs::Permissions::from_mode(0o755);
    std::fs::set_permissions(fixture.path(".git/hooks/pre-commit"), executable).unwrap();
    shell(
        &fixture,
        "git worktree add ../linked; cd ../linked; sed -i s/2/3/ crate/src/lib.rs
         git --literal-pathspecs commit -am second",
    );
    for file in ["../from-top", "../from-crate"] {
        let report = String::from_utf8(fixture.read(file)).unwrap();
        assert_eq!(mutated_functions(&report), ["second"]);
    }
}

#[test]
fn fetching_a_subject_leaves_the_repository_of_a_hook_alone() {
    let fixture = repository(".");
    let before = fixture.read(".git/config");
    let report = shell(
        &fixture,
        &format!("GIT_DIR=$PWD/.git $LAB {LIST} file://$PWD"),
    );
    assert_eq!(mutated_functions(&report), ["first", "second"]);
    assert_eq!(fixture.read(".git/config"), before);
}

#[test]
fn a_repository_that_only_variables_name_is_used() {
    let fixture = repository("crate");
    let script = format!(
        "mv .git ../apart; sed -i s/2/3/ crate/src/lib.rs
         GIT_DIR=../apart GIT_WORK_TREE=. $LAB {LIST} crate --since HEAD"
    );
    assert_eq!(mutated_functions(&shell(&fixture, &script)), ["second"]);
}

#[test]
fn after_a_criss_cross_merge_the_changes_are_those_of_git_diff() {
    let fixture = repository(".");
    let bases = shell(
        &fixture,
        "{ git branch topic; sed -i s/1/4/ src/lib.rs; git commit -am ours; git tag ours
           git checkout topic; echo > notes; git add notes; git commit -m theirs
           git checkout main; git merge --no-edit topic; git checkout topic; git merge --no-edit ours
           sed -i s/2/3/ src/lib.rs; git commit -am last; git diff main... > ../diff; } >&2
         git merge-base --all main topic",
    );
    assert_eq!(bases.lines().count(), 2);
    let since = fixture.text(&format!("{LIST} --since main"));
    assert!(mutated_functions(&since).contains(&"second".into()));
    let in_diff = fixture.text(&format!("{LIST} --in-diff ../diff"));
    // The provenance comes last, and names the flag.
    let [since, in_diff] = [&since, &in_diff].map(|json| json.split("\"provenance\"").next());
    assert_eq!(since, in_diff);

    shell(&fixture, "git checkout --orphan apart; git commit -m apart");
    fixture.fails(&format!("{LIST} --since main"), 2, "no commit in common");
}

#[test]
fn the_settings_in_a_download_are_named_with_the_flag_that_reads_them() {
    let fixture = repository(".").with(".cargo/mutants.toml", "exclude_re = ['second']");
    shell(&fixture, "git add .; git commit -m settings");
    let command = format!("{LIST} file://{}", fixture.path("").display());
    let output = fixture.run(&command);
    let stderr = String::from_utf8_lossy(&output.stderr);
    let (_, rest) = stderr.split_once("to use them, pass ").expect(&stderr);
    let configured = fixture.run(&format!("{command} {}", rest.lines().next().unwrap()));
    assert_eq!(
        mutated_functions(&String::from_utf8_lossy(&configured.stdout)),
        ["first"]
    );
    assert!(!String::from_utf8_lossy(&configured.stderr).contains("not read"));
}
