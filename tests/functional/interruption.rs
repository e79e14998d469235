//! Signals, a full disk, runs side by side, and `lab clean`.

use std::io::{BufRead, BufReader};
use std::process::{Command, Stdio};

use serde_json::Value;

use crate::fixture::{Fixture, SAMPLED, eventually, list, processes_with, succeed};
use crate::machine::portable_path_lacks;
use crate::witness::Witness;

#[test]
fn a_signal_leaves_no_process() {
    for (signal, code) in [("-INT", Some(130)), ("-KILL", None)] {
        let witness = Witness::start();
        let source = "pub fn one() -> u8 { 1 }
            #[test] fn waits() { if one() != 1 && tell(\"held\") == 0 { loop { std::thread::park_timeout(std::time::Duration::from_secs(9)) } } }";
        let fixture = Fixture::library(&format!("{source}\n{}", witness.source()));
        let mut lab = fixture
            .command("sample --sizes 1")
            .stderr(Stdio::null())
            .spawn()
            .unwrap();
        eventually(|| witness.has_heard("held"));
        let home = fixture
            .path("..")
            .canonicalize()
            .unwrap()
            .display()
            .to_string();
        assert!(!processes_with(&home).is_empty());
        succeed(Command::new("sh").args(["-c", &format!("kill {signal} {}", lab.id())]));
        assert_eq!(lab.wait().unwrap().code(), code);
        eventually(|| processes_with(&home).is_empty());
    }
}

#[test]
fn after_a_signal_the_same_command_goes_on_from_the_finished_pairs() {
    if portable_path_lacks("reuse") {
        return;
    }
    for signal in ["-INT", "-KILL"] {
        // The last mutant starts a child that can be seen, long after the first has finished.
        let fixture = Fixture::library("");
        let mark = fixture.path("mark").display().to_string();
        let source = r#"pub fn values() -> [u8; 6] { [2, 3, 4, 5, 6, 7] }
            #[test] fn test() {
                std::thread::sleep(std::time::Duration::from_millis(150));
                if values()[5] == 8 {
                    std::thread::sleep(std::time::Duration::from_millis(800));
                    std::process::Command::new("sh").args(["-c", "sleep 1; :", "MARK"]).status().unwrap();
                }
                assert_eq!(values()[0], 2);
            }"#;
        fixture.write("src/lib.rs", source.replace("MARK", &mark));
        let command = "sample --sizes 1 --format json";
        let mut lab = fixture
            .command(command)
            .stderr(Stdio::null())
            .spawn()
            .unwrap();
        eventually(|| !processes_with(&mark).is_empty());
        succeed(Command::new("sh").args(["-c", &format!("kill {signal} {}", lab.id())]));
        lab.wait().unwrap();
        let output = fixture.run(command);
        let stderr = String::from_utf8_lossy(&output.stderr);
        let kept = stderr
            .split(" pairs are kept")
            .next()
            .unwrap()
            .rsplit(' ')
            .nth(2);
        assert!(
            kept.unwrap().parse::<u32>().is_ok_and(|kept| kept >= 4),
            "{stderr}"
        );
        let report: serde_json::Value = serde_json::from_slice(&output.stdout).unwrap();
        assert_eq!(report["subjects"][0]["states"]["reused"], true);
        let counts = |report: &serde_json::Value| {
            ["detected", "pairs"].map(|key| report["subjects"][0][key].clone())
        };
        assert_eq!(
            counts(&report),
            counts(&fixture.json("measure --no-shortcut reuse"))
        );
    }
}

/// Runs `lab mutants` until it has announced so many survivors, and then sends it a signal. Returns
/// those lines and its stdout.
fn interrupt(
    fixture: &Fixture,
    signal: &str,
    options: &str,
    count: usize,
) -> (Vec<String>, String) {
    let mut command = fixture.command(&format!("mutants --operators pit --jobs 2 {options}"));
    let command = command.stdout(Stdio::piped()).stderr(Stdio::piped());
    let mut lab = command.spawn().unwrap();
    let mut lines = BufReader::new(lab.stderr.take().unwrap()).lines();
    let lines = lines.by_ref().map(Result::unwrap);
    let survivors = lines.filter(|line| line.starts_with("survived"));
    let survivors = Vec::from_iter(survivors.take(count));
    succeed(Command::new("sh").args(["-c", &format!("kill {signal} {}", lab.id())]));
    let output = lab.wait_with_output().unwrap();
    assert_eq!(output.status.code(), Some(130));
    (survivors, String::from_utf8(output.stdout).unwrap())
}

#[test]
fn a_signal_prints_the_survivors_so_far_as_a_partial_result() {
    // The mutant of the last value outlasts all the others by far.
    let fixture = Fixture::library(
        "pub fn values() -> [u8; 4] { [2, 3, 4, 5] }
         #[test] fn test() {
             assert_eq!(values()[0], 2);
             std::thread::sleep(std::time::Duration::from_millis(if values()[3] == 6 { 60_000 } else { 500 }));
         }",
    );
    let options = "--format json --fail-under 0 --save-baseline accepted";
    let (announced, stdout) = interrupt(&fixture, "-INT", options, 2);
    let report: Value = serde_json::from_str(&stdout).unwrap();
    assert_eq!(report["partial"], true);
    assert_eq!(report["score"], Value::Null);
    for mutant in list(&report["mutants"]) {
        let id = mutant["id"].as_str().unwrap();
        let is_announced = announced.iter().any(|line| line.contains(id));
        assert_eq!(mutant["status"] == "survived", is_announced, "{mutant}");
        let is_slow = mutant["replacement"] == "6";
        assert!(!is_slow || mutant["status"] == "untested", "{mutant}");
    }
    assert!(!fixture.path("accepted").exists());

    let (again, text) = interrupt(&fixture, "-TERM", "--brief", 2);
    assert!(again.iter().all(|line| text.contains(line)), "{text}");
    assert!(
        text.contains("Partial result") && !text.contains('%'),
        "{text}"
    );
}

#[test]
fn no_survivor_is_announced_that_a_later_pass_kills() {
    let fixture = Fixture::library(
        "use std::sync::atomic::{AtomicU8, Ordering::SeqCst};
         static LEFT: AtomicU8 = AtomicU8::new(0);
         pub fn leaves_nothing() -> u8 { 0 }
         pub const fn size() -> usize { 4 }
         pub fn unchecked() -> u8 { 9 }
         const SIZE: usize = size();
         #[test] fn a() { LEFT.store(leaves_nothing(), SeqCst); size(); unchecked(); }
         #[test] fn b() { assert_eq!((LEFT.load(SeqCst), SIZE), (0, 4)); }",
    );
    let output = fixture.run("mutants --operators pit --brief");
    let survivors = |bytes: &[u8]| {
        let lines = bytes.lines().map(Result::unwrap);
        let mut lines = Vec::from_iter(lines.filter(|line| line.starts_with("survived")));
        lines.sort();
        lines
    };
    let announced = survivors(&output.stderr);
    assert_eq!(announced, survivors(&output.stdout));
    let is_true = |line: &String| line.ends_with("in unchecked");
    assert!(!announced.is_empty() && announced.iter().all(is_true));
}

#[test]
fn a_write_that_is_cut_short_damages_no_result() {
    if portable_path_lacks("reuse") {
        return;
    }
    let fixture = Fixture::library(SAMPLED);
    fixture.text("sample --sizes 2");
    let before = fixture.read("results/demo.parquet");
    // A limit on the size of files stands in for a full disk.
    let lab = fixture.command("");
    let mut limited = Command::new("sh");
    limited.args([
        "-c",
        "trap '' XFSZ; ulimit -f 20; exec \"$0\" sample --sizes 2,3 --count 20000",
    ]);
    limited.arg(lab.get_program()).current_dir(fixture.path(""));
    let output = limited
        .envs(
            lab.get_envs()
                .filter_map(|(name, value)| Some((name, value?))),
        )
        .output()
        .unwrap();
    let stderr = String::from_utf8_lossy(&output.stderr);
    assert!(
        output.status.code() == Some(2) && stderr.contains("ulimit -f"),
        "{stderr}"
    );
    assert!(fixture.read("results/demo.parquet") == before);
    assert_eq!(
        std::fs::read_dir(fixture.path("results/demo"))
            .unwrap()
            .count(),
        2
    );
}

#[test]
fn two_runs_can_share_an_output_folder() {
    let fixture = Fixture::library(SAMPLED);
    std::thread::scope(|scope| {
        for _ in 0..2 {
            scope.spawn(|| fixture.text("sample --sizes 2"));
        }
    });
    fixture.text("sample --sizes 2 --out alone");
    assert!(fixture.read("results/demo.parquet") == fixture.read("alone/demo.parquet"));
}

#[test]
fn cleaning_frees_the_builds_and_nothing_else() {
    if portable_path_lacks("reuse") {
        return;
    }
    let fixture = Fixture::library(SAMPLED).with("../cache/build-notes/mine.txt", "mine");
    fixture.text("measure");
    assert!(fixture.json("clean")["freed_bytes"].as_u64() > Some(1 << 20));
    assert_eq!(
        std::fs::read_dir(fixture.path("../cache")).unwrap().count(),
        2
    );
    assert_eq!(fixture.read("../cache/build-notes/mine.txt"), b"mine");
    assert_eq!(
        fixture.json("measure")["subjects"][0]["outcomes"]["reused"],
        true
    );
}
