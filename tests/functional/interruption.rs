//! Signals, a full disk, runs side by side, and `lab clean`.

use std::process::{Command, Stdio};

use crate::fixture::{Fixture, SAMPLED, eventually, processes_with, succeed};

#[test]
fn a_signal_leaves_no_process_and_the_same_command_resumes() {
    for (signal, code) in [("-INT", Some(130)), ("-KILL", None)] {
        let fixture = Fixture::library("");
        let [hold, held] = ["../hold", "../held"].map(|it| fixture.path(it));
        let source = format!(
            "pub fn one() -> u8 {{ 1 }}
             #[test] fn waits() {{
                 while one() != 1 && std::fs::exists({hold:?}).unwrap() {{
                     std::fs::write({held:?}, \"\").unwrap();
                     std::thread::park();
                 }}
             }}"
        );
        fixture.write("src/lib.rs", source);
        fixture.write("../hold", "");
        let mut lab = fixture
            .command("sample --sizes 1")
            .stderr(Stdio::null())
            .spawn()
            .unwrap();
        eventually(|| held.exists());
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
        std::fs::remove_file(hold).unwrap();
        let subject = &fixture.json("sample --sizes 1")["subjects"][0];
        assert_eq!(
            [&subject["states"]["reused"], &subject["outcomes"]["reused"]],
            [true, false]
        );
    }
}

#[test]
fn a_write_that_is_cut_short_damages_no_result() {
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
        output.status.code() == Some(2) && stderr.contains("free space"),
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
