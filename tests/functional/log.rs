//! The log of a run: `--verbose`, and the files in the cache.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::PathBuf;

use crate::fixture::Fixture;

const ONE: &str = "pub fn one() -> u8 { 1 }\n#[test] fn test() { assert_eq!(one(), 1); }";

/// The log files in the cache, from the oldest on.
fn logs(fixture: &Fixture) -> Vec<PathBuf> {
    let entries = fs::read_dir(fixture.path("../cache/logs"))
        .into_iter()
        .flatten();
    let mut logs = Vec::from_iter(entries.map(|entry| entry.unwrap().path()));
    logs.retain(|path| path.extension().is_some_and(|extension| extension == "log"));
    logs.sort();
    logs
}

#[test]
fn each_run_that_measures_leaves_a_private_log_which_verbose_also_prints() {
    let fixture = Fixture::library(ONE);
    fixture.text("completions bash");
    assert!(logs(&fixture).is_empty());

    let (quiet, verbose) = (fixture.run("measure"), fixture.run("measure -v"));
    assert!(quiet.status.success() && quiet.stdout == verbose.stdout);
    let [first, second] = logs(&fixture).try_into().unwrap();
    assert_eq!(
        first.metadata().unwrap().permissions().mode() & 0o777,
        0o600
    );
    let [first, second] = [first, second].map(|path| fs::read_to_string(path).unwrap());
    for decision in ["runs `measure`", "demo: no outcomes stored", "exit code 0"] {
        assert!(first.contains(decision), "{first}");
        assert!(!String::from_utf8_lossy(&quiet.stderr).contains(decision));
    }
    assert!(second.contains("demo: reusing the outcomes"), "{second}");
    let printed = String::from_utf8_lossy(&verbose.stderr);
    assert!(
        second.lines().all(|line| printed.contains(line)),
        "{printed}"
    );
}

#[test]
fn the_newest_twenty_logs_are_kept_until_the_cache_is_cleaned() {
    let fixture = Fixture::library(ONE);
    let fail = || fixture.fails("mutants --id unknown --patch", 2, "unknown");
    fail();
    for number in 10..40 {
        fixture.write(&format!("../cache/logs/lab-00{number}-1.log"), "old");
    }
    fail();
    let kept = logs(&fixture);
    assert!(
        kept.len() == 20 && kept[0].ends_with("lab-0022-1.log"),
        "{kept:?}"
    );
    assert!(
        fs::read_to_string(&kept[19])
            .unwrap()
            .contains("exit code 2")
    );
    fixture.text("clean");
    assert!(!fixture.path("../cache/logs").exists());
}

#[test]
fn a_folder_of_the_users_own_logs_is_left_alone() {
    let fixture = Fixture::library(ONE).with("../cache/logs/lab-mine.log", "mine");
    fixture.fails("mutants --id unknown --patch -v", 2, "this log is not kept");
    fixture.text("clean");
    assert_eq!(logs(&fixture), [fixture.path("../cache/logs/lab-mine.log")]);
}
