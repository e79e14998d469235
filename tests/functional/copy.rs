//! In the copy, a test finds what it finds under `cargo test`, and no way back to the user's files.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::Command;

use serde_json::Value;

use crate::fixture::{Fixture, mutant, omitted, package, succeed};

const MUTANTS: &str = "mutants --operators pit --format json";
const ONE: &str = "pub fn one() -> u8 { 1 }\n";

/// Checks that every test is in the pool, and that one of them notices a change to [`ONE`].
#[track_caller]
fn check_pool(command: &mut Command) {
    let report: Value = serde_json::from_str(&succeed(command)).unwrap();
    assert_eq!(omitted(&report, "test"), []);
    assert_eq!(mutant(&report, 1, "1", "0")["status"], "killed");
}

/// A package whose one test runs this code, and then checks [`ONE`].
fn with_test(code: &str) -> Fixture {
    let test = format!("#[test] fn test() {{ {code}; assert_eq!(demo::one(), 1); }}");
    Fixture::library(ONE).with("tests/test.rs", test)
}

fn files_under(folder: &Path) -> Vec<(PathBuf, Vec<u8>)> {
    let mut files = Vec::new();
    for entry in fs::read_dir(folder).unwrap().flatten() {
        match entry.file_type().unwrap() {
            kind if kind.is_dir() => files.extend(files_under(&entry.path())),
            kind if kind.is_file() => files.push((entry.path(), fs::read(entry.path()).unwrap())),
            _ => {}
        }
    }
    files.sort();
    files
}

fn git(folder: &Path, arguments: &str) {
    let mut command = Command::new("git");
    command.args(["-c", "user.name=A", "-c", "user.email=a@example.com"]);
    succeed(command.args(arguments.split(' ')).current_dir(folder));
}

#[test]
fn the_cache_is_private_and_holds_no_value_of_a_variable() {
    let source = "pub fn one() -> u8 { 1 }
        /// ```
        /// assert!(std::env::var(\"TOKEN\").is_ok());
        /// ```
        pub fn two() {}
        #[test] fn test() { assert!(std::env::var(\"TOKEN\").is_ok() && one() == 1); }";
    let fixture = Fixture::library(source);
    let (cache, secret) = (fixture.path("../new-cache"), "a-secret-4711");
    check_pool(
        fixture
            .command(MUTANTS)
            .env("LAB_CACHE", &cache)
            .env("TOKEN", secret),
    );
    for (path, content) in files_under(&cache) {
        assert!(
            !String::from_utf8_lossy(&content).contains(secret),
            "{path:?}"
        );
    }
    let folders = fs::read_dir(&cache)
        .unwrap()
        .flatten()
        .map(|entry| entry.path());
    for folder in folders.chain([cache.clone()]).filter(|path| path.is_dir()) {
        assert_eq!(
            folder.metadata().unwrap().permissions().mode() & 0o777,
            0o700
        );
    }
}

#[test]
fn a_test_gets_the_users_build_variables_but_the_folders_of_the_copy() {
    let fixture = with_test(
        r#"let get = |name| std::env::var(name).ok();
        let here = env!("CARGO_MANIFEST_DIR");
        assert_eq!((get("PWD").unwrap(), env!("PWD")), (here.to_string(), here));
        assert_eq!(get("CARGO_TARGET_DIR").unwrap(), format!("{here}/target"));
        assert_eq!(get("CARGO_INCREMENTAL").unwrap(), "1");
        for name in ["OLDPWD", "GIT_DIR", "RUSTC_WORKSPACE_WRAPPER", "LAB_CACHE", "LAB_REWINDER"] {
            assert_eq!(get(name), None);
        }"#,
    );
    let mut command = fixture.command(MUTANTS);
    for name in ["PWD", "OLDPWD", "GIT_DIR", "CARGO_TARGET_DIR"] {
        command.env(name, fixture.path("mine"));
    }
    check_pool(command.env("CARGO_INCREMENTAL", "1"));
    assert!(!fixture.path("mine").exists());
}

#[test]
fn with_the_host_named_as_target_a_leftover_in_cargos_folder_kills_nothing() {
    let test = r#"#[test] fn test() {
        std::fs::create_dir(concat!(env!("CARGO_TARGET_TMPDIR"), "/left")).unwrap();
        demo::one();
    }"#;
    let fixture = Fixture::library(ONE)
        .with(".cargo/config.toml", "build.target = \"host-tuple\"")
        .with("tests/test.rs", test);
    for _ in 0..2 {
        let report = fixture.json("mutants --operators pit --no-shortcut reuse");
        assert_eq!(mutant(&report, 1, "1", "0")["status"], "survived");
    }
}

#[test]
fn a_test_finds_a_repository_and_cannot_change_the_users() {
    let code = r#"let git = |arguments: &str| {
            let output = std::process::Command::new("git").args(arguments.split(' ')).output().unwrap();
            assert!(output.status.success(), "{output:?}");
            String::from_utf8(output.stdout).unwrap()
        };
        assert_eq!(git("describe --tags"), "v1\n");
        assert!(git("ls-files").contains("src/lib.rs"));
        assert!(env!("CARGO_MANIFEST_DIR").starts_with(git("rev-parse --show-toplevel").trim()));
        assert_eq!(git("remote get-url origin"), "https://example.invalid/demo\n");
        git("branch --force made-by-test")"#;
    for (repository, subject) in [("", ""), ("..", ""), ("", "../linked")] {
        let fixture = with_test(code);
        let root = fixture.path(repository);
        git(&root, "init");
        git(&fixture.path(""), "add .");
        git(&root, "commit --message=first");
        git(&root, "tag v1");
        git(
            &root,
            "remote add origin https://name:password@example.invalid/demo",
        );
        if subject.is_empty() {
            // As in a submodule.
            git(&root, &format!("config core.worktree {}", root.display()));
        } else {
            git(&root, &format!("worktree add {subject}"));
        }
        let before = files_under(&root.join(".git"));
        check_pool(fixture.command(MUTANTS).current_dir(fixture.path(subject)));
        assert_eq!(files_under(&root.join(".git")), before);
    }
}

#[test]
fn a_link_to_a_neighbour_that_is_gone_is_removed() {
    let fixture = with_test("assert!(std::fs::symlink_metadata(\"../neighbour\").is_err())");
    fixture.write("../neighbour", "");
    fixture.fails(MUTANTS, 3, "no passing test");
    fs::remove_file(fixture.path("../neighbour")).unwrap();
    check_pool(&mut fixture.command(MUTANTS));
}

#[test]
fn switches_reach_an_example_and_a_binary_that_a_test_runs() {
    let program = "fn main() { print!(\"{}\", demo::one()); }";
    let example =
        r#"std::env::current_exe().unwrap().parent().unwrap().with_file_name("examples/show")"#;
    for (file, path) in [
        ("examples/show.rs", example),
        ("src/bin/show-one.rs", "env!(\"CARGO_BIN_EXE_show-one\")"),
    ] {
        let run = format!("std::process::Command::new({path}).output().unwrap()");
        let test = format!("#[test] fn test() {{ assert_eq!({run}.stdout, b\"1\"); }}");
        let fixture = Fixture::library(ONE)
            .with(file, program)
            .with("tests/test.rs", test);
        check_pool(&mut fixture.command(MUTANTS));
    }
}

#[test]
fn a_source_that_is_included_as_data_is_pristine() {
    let fixture = with_test(
        r#"macro_rules! file_of { ($name:literal) => { include_str!(concat!("../", $name)) } }
        let text = "pub fn one() -> u8 { 1 }\n";
        assert_eq!(include_str!("../src/lib.rs"), text);
        assert_eq!(std::include_bytes!(concat!(env!("CARGO_MANIFEST_DIR"), "/src/lib.rs")), text.as_bytes());
        assert_eq!(file_of!("src/lib.rs"), text);
        assert_eq!(file_of!("data.txt"), "data");
        assert!(include_str!(concat!("../", file!())).ends_with("1); }"));
        assert_eq!(std::fs::read_dir("src").unwrap().count(), 1)"#,
    );
    check_pool(&mut fixture.with("data.txt", "data").command(MUTANTS));
}

#[test]
fn a_build_script_sees_the_debug_setting_of_cargo_test() {
    let script =
        r#"fn main() { println!("cargo:rustc-env=SEEN={}", std::env::var("DEBUG").unwrap()); }"#;
    let fixture = with_test("assert_eq!(env!(\"SEEN\"), \"true\")").with("build.rs", script);
    check_pool(&mut fixture.command(MUTANTS));
    let fixture = with_test("assert_eq!(helper::SEEN, \"true\")")
        .with(
            "Cargo.toml",
            package("demo", "[dependencies]\nhelper.path = \"../helper\""),
        )
        .with("../helper/Cargo.toml", package("helper", ""))
        .with("../helper/build.rs", script)
        .with(
            "../helper/src/lib.rs",
            "pub const SEEN: &str = env!(\"SEEN\");",
        );
    check_pool(&mut fixture.command(MUTANTS));
}

#[test]
fn a_bench_function_is_a_test() {
    let bench = "#![feature(test)] extern crate test;
        #[bench] fn bench(bencher: &mut test::Bencher) { bencher.iter(|| assert_eq!(demo::one(), 1)); }";
    let fixture = Fixture::library(ONE).with("tests/bench.rs", bench);
    check_pool(fixture.command(MUTANTS).env("RUSTC_BOOTSTRAP", "1"));
}

#[test]
fn a_lock_file_that_a_setting_names_is_never_written() {
    let manifest = package("demo", "[dev-dependencies]\nstrsim = \"0.11\"");
    for is_variable in [false, true] {
        let fixture = with_test("")
            .with("Cargo.toml", &manifest)
            .with("benches/speed.rs", "use strsim as _;")
            .with("../locks/Cargo.lock", "version = 4\n");
        let mut command = fixture.command(&format!("{MUTANTS} --offline"));
        if is_variable {
            command.env(
                "CARGO_RESOLVER_LOCKFILE_PATH",
                fixture.path("../locks/Cargo.lock"),
            );
        } else {
            fixture.write(
                "../.cargo/config.toml",
                "resolver.lockfile-path = \"locks/Cargo.lock\"",
            );
        }
        // A stable cargo needs these to honour the setting.
        command.env("RUSTC_BOOTSTRAP", "1");
        check_pool(command.env("CARGO_UNSTABLE_LOCKFILE_PATH", "true"));
        assert_eq!(fixture.read("../locks/Cargo.lock"), b"version = 4\n");
    }
}

#[test]
fn a_compiler_that_runs_out_of_space_is_no_fault_of_the_code() {
    let wrapper = "#!/bin/sh
        case \"$*\" in *--test*) echo 'error: No space left on device (os error 28)' >&2; exit 1;; esac
        exec \"$@\"";
    let fixture = with_test("").with("wrapper", wrapper);
    lab_producer::files::set_mode(&fixture.path("wrapper"), 0o755).unwrap();
    fixture.write(".cargo/config.toml", "build.rustc-wrapper = \"./wrapper\"");
    fixture.fails(MUTANTS, 2, "the disk is full");
}
