//! Tests that are hard to run one by one.

use serde_json::json;

use crate::fixture::{Fixture, list, mutant, omitted, package};
use crate::machine::Machine;
use crate::witness::Witness;

#[test]
fn each_harness_gives_its_own_verdict_under_a_distinct_name() {
    let source = "pub fn one() -> u8 { 1 }
        #[test] #[should_panic(expected = \"one\")] fn panics() { if one() == 1 { panic!(\"one\") } }
        #[test] fn result() -> Result<(), ()> { if one() == 1 { Ok(()) } else { Err(()) } }
        macro_rules! make { ($name:ident) => { #[test] fn $name() { one(); } } }
        make!(same);";
    let report = Fixture::library(source)
        .with(
            "Cargo.toml",
            package("demo", "[[test]]\nname = \"bare\"\nharness = false"),
        )
        .with(
            "tests/other.rs",
            "#[test] fn same() { assert_eq!(demo::one(), 1); }",
        )
        .with("tests/apart.rs", "#[test] fn uses_nothing() {}")
        .with(
            "tests/bare.rs",
            "fn main() { std::process::exit(1 - i32::from(demo::one())) }",
        )
        .json("mutants --matrix --operators pit");
    let outcomes = json!({
        "demo::panics": "failed", "demo::result": "failed", "demo::same": "passed",
        "tests/bare": "failed", "tests/other::same": "failed",
    });
    assert_eq!(mutant(&report, 1, "1", "0")["outcomes"], outcomes);
    assert_eq!(list(&report["tests"]).len(), 6);
}

#[test]
fn doctests_are_in_the_pool_and_are_counted_when_left_out() {
    let source = r#"/// ```
/// assert_eq!(demo::one(), 1);
/// ```
/// ```should_panic
/// assert_ne!(demo::one(), 1);
/// ```
/// ```
/// assert!(true);
/// ```
/// ```no_run
/// demo::one();
/// ```
/// ```text
/// no code
/// ```
pub fn one() -> u8 { 1 }
#[test] fn unit() {}
"#;
    for edition in ["2018", "2024"] {
        let fixture = Fixture::library(source)
            .with("Cargo.toml", package("demo", "").replace("2021", edition));
        fixture.fails(
            "mutants --tests",
            0,
            "3 tests left out (it is a doctest; add --doctests)",
        );
        let report = fixture.json("mutants --matrix --operators pit");
        let killers = json!([
            "doc::src/lib.rs - one (line 1)",
            "doc::src/lib.rs - one (line 4)"
        ]);
        assert_eq!(mutant(&report, 16, "1", "0")["killed_by"], killers);
        assert_eq!(fixture.verify_all("--operators pit")["cells_checked"], 4);
    }
}

#[test]
fn tests_get_cargos_folder_and_variables_and_keep_their_line_numbers() {
    let source = r#"pub fn place(n: u8) -> u32 {
    let lines = (line!(), "a
        b", n + 1);
    lines.0 + std::panic::Location::caller().line()
}
#[test] fn test() {
    assert_eq!(place(1), 2 + 4);
    assert_eq!(std::fs::read("data.txt").unwrap(), b"data");
    assert_eq!(std::env::current_dir().unwrap().to_str(), Some(env!("CARGO_MANIFEST_DIR")));
    assert!(std::fs::read_to_string("src/lib.rs").unwrap().starts_with("pub fn place(n: u8) -> u32 {\n"));
    std::fs::write("target/out.txt", "").unwrap();
    assert_eq!(std::env::var("CARGO_PKG_NAME").unwrap(), "demo");
    assert!(std::env::var("LD_LIBRARY_PATH").unwrap().contains("deps"));
    assert_eq!(std::env::var("INSTA_UPDATE").unwrap(), "no");
}"#;
    let fixture = Fixture::library(source).with("data.txt", "data");
    for command in ["coverage", "mutants"] {
        assert_eq!(fixture.json(command)["tests"], json!(["demo::test"]));
    }
}

#[test]
fn threads_and_the_crates_own_binary_are_measured() {
    let test = r#"#[test] fn spawns() {
        let output = std::process::Command::new(env!("CARGO_BIN_EXE_demo")).env_clear().output().unwrap();
        assert_eq!(output.stdout, b"5\n");
    }"#;
    let main = "fn main() {
        let thread = std::thread::spawn(|| //= 1
            2 + 3); //= 1
        println!(\"{}\", thread.join().unwrap()); //= 1
    }";
    let fixture = Fixture::empty()
        .with("Cargo.toml", package("demo", ""))
        .with("src/main.rs", main)
        .with("tests/binary.rs", test);
    fixture.check_states("src/main.rs", "");
    assert_eq!(
        mutant(&fixture.json("mutants"), 3, "+", "*")["killed_by"],
        json!(["tests/binary::spawns"])
    );
}

#[test]
fn no_run_inherits_a_static_or_a_file_from_another() {
    let source = r#"use std::{fs, path::PathBuf, sync::LazyLock};
pub fn one() -> u8 { 1 }
pub fn unchecked() -> [u8; 3] { [2, 3, 4] }
static CACHED: LazyLock<u8> = LazyLock::new(one);
#[cfg(test)] fn litter() {
    unchecked();
    for path in [PathBuf::from("litter"), std::env::temp_dir().join("litter")] {
        fs::create_dir(&path).unwrap();
        fs::write(path.join("file"), "").unwrap();
    }
    assert_eq!(fs::read("data/kept").unwrap(), b"kept");
    fs::remove_dir_all("data").unwrap();
}
#[test] fn a() { litter(); assert_eq!(*CACHED, 1); }
#[test] fn b() { litter(); assert_eq!(*CACHED, 1); }
#[test] fn reads() {
    assert!(fs::exists("data/kept").unwrap() && unchecked().len() == 3);
}"#;
    let fixture = Fixture::library(source).with("data/kept", "kept");
    let report = fixture.json("mutants --matrix --operators pit --jobs 3");
    assert_eq!(
        mutant(&report, 2, "1", "0")["killed_by"],
        json!(["demo::a", "demo::b"])
    );
    let passed = json!({ "demo::a": "passed", "demo::b": "passed", "demo::reads": "passed" });
    for (original, replacement) in [("2", "3"), ("3", "4"), ("4", "5")] {
        assert_eq!(
            mutant(&report, 3, original, replacement)["outcomes"],
            passed
        );
    }
    let serial = fixture.json("mutants --matrix --operators pit --serial");
    assert_eq!(report["mutants"], serial["mutants"]);
    assert!(!fixture.path("litter").exists() && fixture.path("data/kept").exists());
}

#[test]
fn two_tests_with_one_port_do_not_kill_for_each_other() {
    let free = std::net::TcpListener::bind("127.0.0.1:0")
        .unwrap()
        .local_addr()
        .unwrap();
    let source = format!(
        "pub fn unchecked() -> [u8; 3] {{ [2, 3, 4] }}
         #[cfg(test)] fn listen() {{
             let _held = std::net::TcpListener::bind(\"{free}\").unwrap();
             std::thread::sleep(std::time::Duration::from_millis(20));
             unchecked();
         }}
         #[test] fn a() {{ listen() }}
         #[test] fn b() {{ listen() }}"
    );
    let report = Fixture::library(&source).json("mutants --matrix --jobs 2");
    assert_eq!(
        (list(&report["tests"]).len(), &report["score"]),
        (2, &json!(0.0))
    );
}

#[test]
fn serial_runs_never_overlap() {
    // Each run looks for its like among the processes, which a namespace would hide.
    let source = r#"pub fn unchecked() -> [u8; 3] { [2, 3, 4] }
#[cfg(test)] fn hold() {
    unchecked();
    let own = std::env::current_exe().unwrap();
    for _ in 0..5 {
        std::thread::sleep(std::time::Duration::from_millis(5));
        let is_running = |process: &std::fs::DirEntry| {
            let threads = std::fs::read_dir(process.path().join("task")).map_or(0, Iterator::count);
            threads > 1 && process.path().join("exe").read_link().is_ok_and(|path| path == own)
        };
        let numbered = std::fs::read_dir("/proc").unwrap().flatten().filter(|entry| !entry.path().is_symlink());
        assert_eq!(numbered.filter(is_running).count(), 1);
    }
}
#[test] fn a() { hold() }
#[test] fn b() { hold() }"#;
    let fixture = Fixture::library(source);
    for (option, threads) in [("--serial", "4"), ("", "1")] {
        let mut command = fixture.command(&format!(
            "mutants --matrix --operators pit --jobs 2 {option}"
        ));
        let (report, _) = Machine::Landlock.report(command.env("RUST_TEST_THREADS", threads));
        assert_eq!(
            (list(&report["tests"]).len(), &report["score"]),
            (2, &json!(0.0))
        );
        assert_eq!(report["omissions"], json!([]));
    }
}

#[test]
fn unfit_tests_leave_the_pool_and_unstable_states_are_flagged() {
    let witness = Witness::start();
    let source = r#"pub fn id(n: u32) -> u32 { n }
#[test] fn fails() { assert_eq!(id(1), 2); }
#[test] #[ignore] fn ignored() {}
#[test] fn hangs() { std::thread::park(); }
#[test] fn flakes() { assert_eq!(tell("draw") % 4, 0); }
#[test] fn unstable() { id(std::process::id()); }"#;
    let fixture = Fixture::library(&format!("{source}\n{}", witness.source()));
    let expected = [
        ("demo::hangs", "it does not end in time (see --timeout)"),
        ("demo::fails", "it fails on the unchanged code"),
        ("demo::flakes", "it is flaky"),
        ("demo::ignored", "it is ignored"),
    ];
    assert_eq!(
        omitted(&fixture.json("mutants --timeout 2"), "test"),
        expected
    );
    let report = fixture.json("coverage --timeout 2");
    assert_eq!(omitted(&report, "test"), expected);
    assert_eq!(
        omitted(&report, "states"),
        [("demo::unstable", "its states differ from run to run")]
    );
}

#[test]
fn a_test_whose_path_varies_is_named_beside_the_mutants() {
    let witness = Witness::start();
    let source = "pub fn id(n: usize) -> usize { n }
        #[test] fn steady() { id(std::process::id() as usize); }
        #[test] fn wanders() { for n in 0..=tell(\"run\") { id(n); } }";
    let fixture = Fixture::library(&format!("{source}\n{}", witness.source()));
    fixture.fails(
        "mutants",
        0,
        "their outcomes on mutants may too: demo::wanders\n",
    );
    let output = fixture.run("mutants --skip wanders");
    assert!(output.status.success());
    assert!(!String::from_utf8_lossy(&output.stderr).contains("may too"));
}

#[test]
fn doctests_to_which_a_macro_gives_one_name_all_run() {
    let report = Fixture::library(
        "pub fn double(n: u8) -> u8 { n * 2 }
         macro_rules! documented { ($check:literal) => {
             const _: () = {
                 /// ```
                 #[doc = $check]
                 /// ```
                 pub const IT: () = ();
             };
         } }
         documented!(\"assert_eq!(demo::double(0), 0);\"); documented!(\"assert_eq!(demo::double(1), 2);\");",
    )
    .json("mutants --matrix --operators pit");
    assert_eq!(list(&report["tests"]).len(), 2, "{}", report["tests"]);
    assert_eq!(mutant(&report, 1, "2", "3")["status"], "killed");
}
