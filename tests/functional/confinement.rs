//! No mutant changes a file or signals a process of the user's, on any kind of machine.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::process::Command;

use serde_json::{Value, json};

use crate::fixture::{Fixture, list, mutant, omitted, package, succeed};
use crate::machine::{Machine, as_ordinary_user};

/// On one mutant, its test removes the whole of `BASE`. No mutant can name anything outside that.
const CLEANER: &str = r#"pub fn job() -> String { "job".into() }
pub fn unchecked(n: u8) -> bool { n > 5 }
pub fn elsewhere(n: u8) -> bool { n > 7 }
#[test] fn cleans() {
    let base = std::path::PathBuf::from(BASE);
    unchecked(1);
    std::fs::create_dir(base.join("job")).unwrap();
    std::fs::remove_dir_all(base.join(job())).unwrap();
    assert!(base.exists() && !base.join("job").exists());
}
#[test] fn computes() { elsewhere(1); }"#;

fn cleaner(base: &str) -> Fixture {
    let fixture = Fixture::library("").with("../out/thesis.txt", "years of work");
    let outside = fixture.path("../out").canonicalize().unwrap();
    let base = base.replace("OUT", outside.to_str().unwrap());
    fixture.with("src/lib.rs", CLEANER.replace("BASE", &base))
}

/// All that lies in the fixture's home, but for the cache.
fn files(fixture: &Fixture) -> BTreeMap<PathBuf, Option<Vec<u8>>> {
    fn add(folder: &Path, found: &mut BTreeMap<PathBuf, Option<Vec<u8>>>) {
        for entry in std::fs::read_dir(folder).unwrap().flatten() {
            if entry.file_name() != "cache" {
                found.insert(entry.path(), std::fs::read(entry.path()).ok());
                if entry.path().is_dir() {
                    add(&entry.path(), found);
                }
            }
        }
    }
    let mut found = BTreeMap::new();
    add(&fixture.path(".."), &mut found);
    found
}

/// The statuses of the mutant that empties the name, and of one in each other function.
fn statuses(report: &Value) -> [&Value; 3] {
    let edits = [
        (1, "\"job\".into()", "String::new()"),
        (2, ">", "=="),
        (3, ">", "=="),
    ];
    edits
        .map(|(line, original, replacement)| &mutant(report, line, original, replacement)["status"])
}

const MUTANTS: &str = "mutants --operators cargo-mutants";

#[test]
#[ignore = "it needs user namespaces"]
fn with_overlays_a_test_may_write_anywhere_and_nothing_changes() {
    let bases = [
        "\"OUT\"",
        "\"../out\"",
        "std::env::var(\"PWD\").unwrap() + \"/src\"",
    ];
    for (base, is_ordinary) in bases.into_iter().zip([true, false, true]) {
        let fixture = cleaner(base);
        let (before, mut command) = (files(&fixture), fixture.command(MUTANTS));
        if is_ordinary {
            command = as_ordinary_user(command);
        }
        let (report, _) = Machine::Overlays.report(&mut command);
        assert_eq!(
            statuses(&report),
            ["killed", "survived", "survived"],
            "{base}"
        );
        fixture.verify_all("--operators cargo-mutants");
        assert_eq!(files(&fixture), before, "{base}");
    }
}

#[test]
#[ignore = "it needs Landlock"]
fn with_landlock_a_denied_write_is_unmeasured_until_it_is_allowed() {
    let fixture = cleaner("\"OUT\"");
    let (before, outside) = (
        files(&fixture),
        fixture.path("../out").canonicalize().unwrap(),
    );
    let (report, stderr) = Machine::Landlock.report(&mut fixture.command(MUTANTS));
    assert_eq!(statuses(&report), ["unmeasured", "unmeasured", "survived"]);
    assert_eq!(
        mutant(&report, 2, ">", "==")["outcomes"],
        json!({ "demo::cleans": "unmeasured" })
    );
    let outside = outside.display();
    assert!(
        stderr.contains(&format!("a write to {outside}/job")),
        "{stderr}"
    );
    assert!(
        stderr.contains(&format!("--allow-write {outside} allows it")),
        "{stderr}"
    );
    assert_eq!(files(&fixture), before);

    let (report, _) =
        Machine::Landlock.report(&mut fixture.command(&format!("{MUTANTS} --allow-write ../out")));
    // To remove the allowed folder itself is a write in the one above.
    assert_eq!(statuses(&report), ["unmeasured", "survived", "survived"]);
    assert_eq!(files(&fixture), before);
}

#[test]
#[ignore = "it needs Landlock"]
fn with_landlock_the_copy_is_writable_and_is_put_back() {
    let fixture = cleaner("\"src\"");
    let (report, _) =
        Machine::Landlock.report(&mut fixture.command("measure --operators cargo-mutants"));
    let subject = &report["subjects"][0];
    assert_eq!(subject["confinement"], "landlock");
    assert_eq!(
        [&subject["detected"], &subject["mutants"]["unmeasured"]],
        [2, 0]
    );
}

#[test]
fn where_nothing_confines_lab_stops_unless_the_tests_only_compute() {
    for machine in [Machine::Seccomp, Machine::Old] {
        let fixture = cleaner("\"OUT\"");
        let output = machine.run(&mut fixture.command(MUTANTS));
        let stderr = String::from_utf8_lossy(&output.stderr);
        assert_eq!(output.status.code(), Some(3), "{stderr}");
        assert!(
            stderr.contains("demo::cleans") && stderr.contains("--unconfined"),
            "{stderr}"
        );
        let (report, _) = machine.report(&mut fixture.command(&format!("{MUTANTS} --skip cleans")));
        assert_eq!(statuses(&report), ["uncovered", "uncovered", "survived"]);
        assert_eq!(fixture.read("../out/thesis.txt"), b"years of work");
    }
}

#[test]
fn unconfined_runs_what_would_be_refused() {
    let fixture = cleaner("\"OUT\"");
    let before = files(&fixture);
    let (report, _) =
        Machine::Seccomp.report(&mut fixture.command(&format!("{MUTANTS} --unconfined")));
    assert_eq!(statuses(&report), ["killed", "survived", "survived"]);
    assert_eq!(files(&fixture), before);
}

#[test]
#[ignore = "it needs user namespaces and Landlock"]
fn what_only_a_mutant_does_is_confined_on_every_machine() {
    let mut bystander = Command::new("sleep").arg("600").spawn().unwrap();
    let fixture = Fixture::library("").with("../out/file", "kept");
    let file = fixture.path("../out/file").canonicalize().unwrap();
    let source = format!(
        r#"use std::{{fs, os::unix::fs::PermissionsExt}};
pub fn a(n: u8) {{ if n > 5 {{ fs::write(FILE, "").unwrap() }} }}
pub fn b(n: u8) {{ if n > 5 {{ fs::set_permissions(FILE, PermissionsExt::from_mode(0)).unwrap() }} }}
pub fn c(n: u8) {{ if n > 5 {{ fs::rename(FILE, std::env::temp_dir().join("moved")).unwrap() }} }}
pub fn d(n: u8) {{ if n > 5 {{ link_and_write() }} }}
pub fn e(n: u8) {{ if n > 5 {{ signal() }} }}
const FILE: &str = {file:?};
#[cfg(test)] fn link_and_write() {{
    let link = std::env::temp_dir().join("link");
    fs::hard_link(FILE, &link).unwrap();
    fs::write(link, "").unwrap();
}}
#[cfg(test)] fn signal() {{
    extern "C" {{ fn kill(process: i32, signal: i32) -> i32; }}
    unsafe {{ kill({}, 9) }};
}}
#[test] fn test() {{ a(5); b(5); c(5); d(5); e(5) }}"#,
        bystander.id()
    );
    fixture.write("src/lib.rs", source);
    let (before, mode) = (files(&fixture), file.metadata().unwrap().permissions());
    let denied = [
        "unmeasured",
        "unmeasured",
        "unmeasured",
        "survived",
        "unmeasured",
    ];
    let expected = [
        (Machine::Overlays, ["survived"; 5]),
        (Machine::Landlock, denied),
        (Machine::Seccomp, ["unmeasured"; 5]),
        (Machine::Old, ["unmeasured"; 5]),
        (Machine::Portable, denied),
    ];
    for (machine, expected) in expected {
        let mut command = fixture.command("mutants --lib --operators pit --no-shortcut reuse");
        let (report, _) = machine.report(&mut command);
        let found = [2, 3, 4, 5, 6].map(|line| &mutant(&report, line, ">", ">=")["status"]);
        assert_eq!(found, expected, "{machine:?}");
    }
    assert_eq!(
        (files(&fixture), file.metadata().unwrap().permissions()),
        (before, mode)
    );
    assert!(bystander.try_wait().unwrap().is_none());
    bystander.kill().unwrap();
    bystander.wait().unwrap();
}

#[test]
#[ignore = "it needs user namespaces and Landlock"]
fn a_build_script_that_runs_a_mutant_is_confined() {
    let fixture = Fixture::library("pub mod rules;\n#[test] fn test() {}")
        .with("src/rules.rs", "pub fn tidies(n: u8) -> bool { n > 5 }")
        .with("../out/file", "kept");
    let file = fixture.path("../out/file").canonicalize().unwrap();
    let script = "#[path = \"src/rules.rs\"] mod rules;
        fn main() { if rules::tidies(5) { std::fs::remove_file(FILE).unwrap() } }";
    fixture.write("build.rs", script.replace("FILE", &format!("{file:?}")));
    for (machine, status) in [
        (Machine::Overlays, "survived"),
        (Machine::Landlock, "unmeasured"),
        (Machine::Portable, "unmeasured"),
    ] {
        let (report, _) =
            machine.report(&mut fixture.command("mutants --operators pit --no-shortcut reuse"));
        assert_eq!(mutant(&report, 1, ">", ">=")["status"], status);
        assert!(file.exists());
    }
}

#[test]
#[ignore = "it needs user namespaces and Landlock"]
fn moves_that_only_confinement_would_stop_are_no_failure() {
    let fixture = Fixture::library(
        r#"pub fn unchecked(n: u8) -> bool { n > 5 }
#[test] fn moves() {
    use std::fs;
    unchecked(1);
    fs::rename("data", "renamed").unwrap();
    let draft = std::env::temp_dir().join("draft");
    fs::write(&draft, "new").unwrap();
    fs::rename(&draft, "renamed/inner/file").unwrap();
    assert_eq!(fs::read("renamed/inner/file").unwrap(), b"new");
    assert!(!draft.exists() && fs::create_dir_all("/").is_ok() && fs::write("/no/such/folder", "").is_err());
    fs::write("/dev/null", "").unwrap();
    fs::write("/dev/stderr", "").unwrap();
}"#,
    )
    .with("data/inner/file", "old");
    for machine in [Machine::Overlays, Machine::Landlock, Machine::Portable] {
        let mut command = fixture.command("mutants --no-shortcut reuse");
        if machine == Machine::Overlays {
            command = as_ordinary_user(command);
        }
        let (report, _) = machine.report(&mut command);
        assert_eq!(omitted(&report, "mutant"), []);
        assert!(
            list(&report["mutants"])
                .iter()
                .all(|mutant| mutant["status"] == "survived"),
            "{machine:?}"
        );
    }
}

#[test]
fn a_socket_beside_a_written_file_answers_and_a_refused_thread_stalls_nothing() {
    let fixture = Fixture::library("");
    let socket = fixture.path("..").canonicalize().unwrap().join("socket");
    let _server = std::os::unix::net::UnixListener::bind(&socket).unwrap();
    let source = format!(
        r#"pub fn unchecked() -> u8 {{ 7 }}
#[test] fn test() {{
    let (sender, receiver) = std::sync::mpsc::channel();
    let kept = sender.clone();
    std::thread::spawn(move || {{ std::fs::write({socket:?}.to_owned() + ".log", "").unwrap(); kept.send(()) }});
    receiver.recv().unwrap();
    std::os::unix::net::UnixStream::connect({socket:?}).unwrap();
    assert_eq!(std::fs::write("", "").unwrap_err().kind(), std::io::ErrorKind::NotFound);
    unchecked();
}}"#
    );
    fixture.write("src/lib.rs", source);
    let report = fixture.json("mutants --operators pit --allow-write ../socket.log");
    assert_eq!(mutant(&report, 1, "7", "8")["status"], "survived");
}

#[test]
fn the_repository_of_a_hook_is_left_alone() {
    let fixture = Fixture::empty()
        .with("remote/Cargo.toml", package("demo", ""))
        .with(
            "remote/src/lib.rs",
            "pub fn one() -> u8 { 1 }\n#[test] fn test() { one(); }",
        )
        .with("mine/file", "");
    let git = |folder: &str, arguments: &str| {
        let mut command = Command::new("git");
        command.args(["-c", "user.name=a", "-c", "user.email=a@example.org"]);
        succeed(
            command
                .args(arguments.split(' '))
                .current_dir(fixture.path(folder)),
        );
    };
    for folder in ["remote", "mine"] {
        for step in ["init", "add .", "commit -m first"] {
            git(folder, step);
        }
    }
    git("mine", "worktree add ../linked");
    let before = files(&fixture);
    let mut command = fixture.command(&format!(
        "mutants file://{}",
        fixture.path("remote").display()
    ));
    succeed(command.env("GIT_DIR", fixture.path("mine/.git/worktrees/linked")));
    assert_eq!(files(&fixture), before);
}
