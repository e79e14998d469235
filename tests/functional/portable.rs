//! The portable path, which macOS takes, gives the same verdicts and does no harm. These tests need
//! the Landlock of Linux 6.12, which stands in for `sandbox-exec`.

use serde_json::{Value, json};

use crate::fixture::{Fixture, list, mutant, processes_with};
use crate::machine::Machine;

/// A shell with no environment does not load lab's library, like every program of macOS's own.
const SHELL: &str = r#"#[cfg(test)] fn shell(script: &str) -> bool {
    let mut shell = std::process::Command::new("/bin/sh");
    shell.args(["-c", script]).env_clear().status().unwrap().success()
}"#;

/// A package whose tests may use `shell`, and `OUT` for a folder beside it that holds `file`.
fn project(source: &str) -> Fixture {
    let fixture = Fixture::library("").with("../out/file", "kept");
    let outside = fixture.path("../out").canonicalize().unwrap();
    let source = source.replace("OUT", outside.to_str().unwrap());
    fixture.with("src/lib.rs", format!("{source}\n{SHELL}"))
}

fn run(fixture: &Fixture, arguments: &str) -> (Value, String) {
    Machine::Portable.report(&mut fixture.command(arguments))
}

/// The status of the mutant that turns `>` into `>=` on each of these lines.
fn statuses<const N: usize>(report: &Value, lines: [u64; N]) -> [&Value; N] {
    lines.map(|line| &mutant(report, line, ">", ">=")["status"])
}

#[test]
#[ignore = "it needs Landlock"]
fn each_run_finds_the_copy_as_it_was_and_ends_as_the_plain_edit_does() {
    let fixture = project(
        r#"pub fn checked(n: u8) -> bool { n > 5 }
pub fn unchecked(n: u8) -> bool { n > 5 }
#[test] fn writes() {
    std::fs::create_dir("data/new").unwrap();
    std::fs::remove_file("data/old").unwrap();
    assert!(!checked(5));
    unchecked(5);
}
#[test] fn has_a_shell_write() {
    assert!(shell("mkdir made && rm data/other"));
    unchecked(5);
}
#[test] fn listens() {
    let _port = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    unchecked(5);
}"#,
    );
    let fixture = fixture.with("data/old", "").with("data/other", "");
    let (report, stderr) = run(&fixture, "measure --operators pit");
    let subject = &report["subjects"][0];
    assert_eq!(subject["confinement"], "portable");
    assert_eq!(subject["tests"], 3);
    assert_eq!(subject["mutants"]["unmeasured"], 0);
    assert!(stderr.contains("note: on the portable path"), "{stderr}");
    let (verified, _) = run(&fixture, "verify --all --operators pit");
    assert_eq!(verified["excused"], json!([]));
}

#[test]
#[ignore = "it needs Landlock"]
fn a_denied_call_is_no_kill_even_if_it_leaves_no_message() {
    let fixture = project(
        r#"pub fn own(n: u8) -> bool { n > 5 }
pub fn by_shell(n: u8) -> bool { n > 5 }
pub fn always(n: u8) -> bool { n > 5 }
#[test] fn a() { assert!(!own(5) || std::fs::remove_file("OUT/file").is_ok()) }
#[test] fn b() { assert!(!by_shell(5) || shell("rm OUT/file 2> /dev/null")) }
#[test] fn c() { always(5); assert!(shell(": >> OUT/file")) }"#,
    );
    let (report, stderr) = run(&fixture, "mutants --operators pit --no-rebuild");
    assert_eq!(statuses(&report, [1, 2, 3]), ["unmeasured"; 3]);
    assert!(
        stderr.contains("--allow-write") && stderr.contains("cannot watch"),
        "{stderr}"
    );
    assert_eq!(fixture.read("../out/file"), b"kept");
}

#[test]
#[ignore = "it needs Landlock"]
fn no_daemon_outlives_its_run_and_no_result_outlives_a_file_that_was_only_looked_at() {
    let fixture = project(
        r#"pub fn big(n: u8) -> bool { n > 5 }
#[test] fn looks() { assert!(!big(5) || std::path::Path::new("OUT/file").exists()) }
#[test] fn leaves() {
    big(5);
    let script = "setsid sh -c 'sleep 600; :' OUT & sh -c 'sleep 600; :' OUT & sleep 0.05";
    std::process::Command::new("sh").args(["-c", script]).status().unwrap();
}"#,
    );
    let command = "mutants --operators pit";
    assert_eq!(statuses(&run(&fixture, command).0, [1]), ["survived"]);
    let outside = fixture.path("../out").canonicalize().unwrap();
    assert_eq!(processes_with(outside.to_str().unwrap()), [""; 0]);
    std::fs::remove_file(outside.join("file")).unwrap();
    assert_eq!(statuses(&run(&fixture, command).0, [1]), ["killed"]);
}

#[test]
fn without_a_sandbox_that_denies_lab_refuses_and_names_the_way_out() {
    let fixture = project(
        r#"pub fn unchecked(n: u8) -> bool { n > 5 }
#[test] fn writes() { unchecked(5); std::fs::create_dir("new").unwrap() }"#,
    );
    // This machine has no Landlock, and `env` has the last word on the variable.
    let command = |options: &str| {
        let lab = fixture.command(&format!("mutants --operators pit {options}"));
        crate::machine::wrapped(&["env", "LAB_PORTABLE=1"], &lab)
    };
    let output = Machine::Seccomp.run(&mut command(""));
    let stderr = String::from_utf8_lossy(&output.stderr);
    assert_eq!(output.status.code(), Some(3), "{stderr}");
    assert!(stderr.contains("pass --unconfined"), "{stderr}");
    let (report, _) = Machine::Seccomp.report(&mut command("--unconfined"));
    assert_eq!(statuses(&report, [1]), ["survived"]);
    assert_eq!(list(&report["tests"]).len(), 1);
}
