//! A kill is the mutant's doing, and not that of a neighbour, a leftover, chance or a cap.

use serde_json::{Value, json};

use crate::fixture::{Fixture, list, mutant, omitted};
use crate::machine::{as_ordinary_user, wrapped};
use crate::witness::Witness;

/// Only the mutants of `checked` can be detected.
const FUNCTIONS: &str =
    "pub fn checked() -> u8 { 7 }\npub fn unchecked() -> [u8; 4] { [2, 3, 4, 5] }\n";

#[track_caller]
fn check_only_true_kills(report: &Value) {
    assert_eq!(omitted(report, "test"), []);
    for mutant in list(&report["mutants"])
        .iter()
        .filter(|mutant| mutant["status"] != "unviable")
    {
        let expected = if mutant["function"] == "checked" {
            "killed"
        } else {
            "survived"
        };
        assert_eq!(mutant["status"], expected, "{mutant}");
    }
}

#[test]
fn what_a_failing_run_leaves_does_not_fail_the_next() {
    let test = r#"#[test] fn test() {
        use std::{fs, os::{fd::AsRawFd, unix::fs::PermissionsExt}};
        extern "C" { fn mmap(at: usize, length: usize, access: i32, kind: i32, file: i32, offset: i64) -> *mut u8; }
        let file = fs::File::options().read(true).write(true).open("state").unwrap();
        let mapped = unsafe { &mut *mmap(0, 1, 3, 1, file.as_raw_fd(), 0) };
        assert_eq!(std::mem::replace(mapped, b'1'), b'0');
        let folders = [std::env::temp_dir().join("locked"), "locked".into()];
        for folder in &folders {
            fs::create_dir(folder).unwrap();
            fs::write(folder.join("file"), "").unwrap();
            fs::set_permissions(folder, PermissionsExt::from_mode(0o500)).unwrap();
        }
        assert_eq!(checked(), 7);
        unchecked();
    }"#;
    let fixture = Fixture::library(&format!("{FUNCTIONS}{test}")).with("state", "0");
    check_only_true_kills(&fixture.json("mutants --operators pit"));
}

#[test]
#[ignore = "it needs user namespaces"]
fn an_ordinary_user_can_clear_a_folder_that_a_test_has_locked() {
    let test = r#"#[test] fn test() {
        let folder = std::env::temp_dir().join("locked");
        std::fs::create_dir(&folder).unwrap();
        std::fs::write(folder.join("file"), "").unwrap();
        std::fs::set_permissions(&folder, std::os::unix::fs::PermissionsExt::from_mode(0)).unwrap();
        assert!(std::fs::read(folder.join("file")).is_err());
        assert_eq!(checked(), 7);
        unchecked();
    }"#;
    let fixture = Fixture::library(&format!("{FUNCTIONS}{test}"));
    let mut command = as_ordinary_user(fixture.command("mutants --operators pit"));
    check_only_true_kills(&crate::machine::Machine::Overlays.report(&mut command).0);
    crate::fixture::succeed(&mut as_ordinary_user(fixture.command("clean")));
}

#[test]
fn tests_that_share_a_server_under_a_lock_of_their_process_never_overlap() {
    let witness = Witness::start();
    let tests = r#"#[cfg(test)] fn exclusively() {
        static LOCK: std::sync::Mutex<()> = std::sync::Mutex::new(());
        let _held = LOCK.lock();
        unchecked();
        tell("enter");
        std::thread::sleep(std::time::Duration::from_millis(10));
        tell("leave");
        assert_eq!(checked(), 7);
    }
    #[test] fn a() { exclusively() }
    #[test] fn b() { exclusively() }"#;
    let fixture = Fixture::library(&format!("{FUNCTIONS}{tests}\n{}", witness.source()));
    check_only_true_kills(&fixture.json("mutants --matrix --operators pit --jobs 4"));
    assert!(
        witness
            .take()
            .chunks(2)
            .all(|pair| pair == ["enter", "leave"])
    );
}

#[test]
fn a_test_that_fails_by_chance_keeps_only_its_true_kills() {
    // The first way runs in a batch, and the second in a process of its own.
    for start in ["", "std::thread::spawn(|| ()).join().unwrap();"] {
        let test = "#[test] fn test() {
            use std::hash::{BuildHasher, RandomState};
            START unchecked();
            assert!(RandomState::new().hash_one(1) % 12 != 0);
            assert_eq!(checked(), 7);
        }";
        let numbers = Vec::from_iter((2..150).map(|number| number.to_string())).join(", ");
        let functions = FUNCTIONS.replace(
            "[u8; 4] { [2, 3, 4, 5]",
            &format!("[u8; 148] {{ [{numbers}]"),
        );
        let report = Fixture::library(&(functions + &test.replace("START", start)))
            .json("mutants --operators pit");
        check_only_true_kills(&report);
        let reason = "it fails by chance, so only its kills that always repeat count";
        assert_eq!(omitted(&report, "states"), [("demo::test", reason)]);
    }
}

#[test]
fn a_server_that_a_mutant_has_spoilt_gives_no_kills() {
    let witness = Witness::start();
    let test = r#"#[test] fn test() {
        let is_right = unchecked() == [2, 3, 4, 5];
        let (opened, closed) = (tell("open"), if is_right { tell("close") } else { 0 });
        assert_eq!(opened, closed);
    }"#;
    let source = format!("{FUNCTIONS}{test}\n{}", witness.source());
    let report = Fixture::library(&source).json("mutants --operators pit --function unchecked");
    assert!(
        list(&report["mutants"])
            .iter()
            .all(|mutant| mutant["status"] == "unmeasured"),
        "{report:#}"
    );
    assert_eq!(
        omitted(&report, "mutant")[0].1,
        "its test no longer passes on the unchanged code"
    );
}

#[test]
#[ignore = "it needs user namespaces"]
fn a_full_disk_is_an_error_and_no_kill() {
    let test = r#"#[test] fn test() {
        unchecked();
        std::fs::write(std::env::temp_dir().join("file"), [1; 100_000]).unwrap();
        assert_eq!(checked(), 7);
        std::thread::sleep(std::time::Duration::from_millis(100));
    }"#;
    let fixture = Fixture::library(&format!("{FUNCTIONS}{test}")).with("../small/.keep", "");
    let script = r#"mount -t tmpfs -o size=80m small ../small && export LAB_CACHE="$PWD/../small/cache"
        "$0" "$@" 2>&1 > /dev/null | while read -r line; do
            echo "$line" >&2
            case $line in *"running mutants") cat /dev/zero > ../small/filler 2> /dev/null ;; esac
        done
        rm ../small/filler && "$0" "$@""#;
    let wrapper = ["unshare", "--map-root-user", "--mount", "sh", "-c", script];
    let mut command = wrapped(&wrapper, &fixture.command("mutants --operators pit"));
    let (report, stderr) = crate::machine::Machine::Overlays.report(&mut command);
    assert!(stderr.contains("the disk is full"), "{stderr}");
    check_only_true_kills(&report);
}

#[test]
fn a_mutant_that_is_only_slower_survives_and_an_endless_one_does_not() {
    let fixture = Fixture::library(
        "pub fn slow(n: u8) { if n > 5 { count(3_000_000) } }
         pub fn endless(n: u8) { if n > 5 { count(u64::MAX) } }
         pub fn sleepy(n: u8) { if n > 5 { std::thread::sleep(LONG) } }
         const LONG: std::time::Duration = std::time::Duration::from_millis(1200);
         #[cfg_attr(any(), mutants::skip)] fn count(to: u64) { let mut n = 0; while n < to { n += 1 } }
         #[test] fn at() { slow(5); endless(5); sleepy(5) }",
    );
    let report = fixture.json("mutants --operators cargo-mutants");
    let statuses = [1, 2, 3].map(|line| &mutant(&report, line, ">", ">=")["status"]);
    assert_eq!(statuses, ["survived", "timeout", "survived"]);
    fixture.verify_all("--operators cargo-mutants --exclude-function sleepy");
}

#[test]
fn a_timeout_does_not_hide_a_failure() {
    let report = Fixture::library(
        "pub fn is_ready() -> bool { true }
         pub fn pass_time() { for _ in 0..100 {} }
         #[test] fn cheap() { while !is_ready() {} }
         #[test] fn costly() { pass_time(); assert!(is_ready()) }",
    )
    .json("mutants --operators pit --function is_ready");
    assert_eq!(mutant(&report, 1, "true", "false")["status"], "killed");
}

#[test]
fn memory_stack_and_files_have_the_limits_of_cargo_test() {
    let fixture = Fixture::library(
        r#"use std::hint::black_box;
pub fn reserve(n: usize) { black_box(Vec::<u8>::with_capacity(n.min(8))); }
pub fn recurse(n: u32) { descend(n.min(8)); }
pub fn fill(n: u64) { grow(n.min(8)) }
#[cfg_attr(any(), mutants::skip)]
fn descend(n: u32) -> u8 { let frame = black_box([0; 4096]); if n == 0 { 0 } else { descend(n - 1) + frame[0] } }
#[cfg_attr(any(), mutants::skip)]
fn grow(n: u64) { std::fs::File::create(std::env::temp_dir().join("file")).unwrap().set_len(n).unwrap() }
#[test] fn memory() { reserve(1 << 30) }
#[test] fn stack() { recurse(600) }
#[test] fn file() { fill(200 << 20) }"#,
    );
    let report = fixture.json("mutants");
    let outcomes = [2, 3, 4].map(|line| mutant(&report, line, "min", "max")["outcomes"].clone());
    let expected = [
        json!({ "demo::memory": "passed" }),
        json!({ "demo::stack": "crashed" }),
        json!({ "demo::file": "passed" }),
    ];
    assert_eq!(outcomes, expected);
    assert_eq!(mutant(&report, 3, "min", "max")["status"], "killed");
}
