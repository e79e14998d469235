//! `lab run --executor slurm`, mostly against a real Slurm.

use std::os::unix::fs::PermissionsExt;
use std::process::{Child, Command, Stdio};
use std::sync::Mutex;

use crate::fixture::{Fixture, SAMPLED, eventually, package, processes_with, succeed};

const EXPERIMENT: &str = "subjects = [\"one\", \"two\"]\nsizes = [1, 3]\ncount = 15\n";
const ON_SLURM: &str = "run experiment.toml --executor slurm --shards 2";

/// The tests look at the whole queue.
static CLUSTER: Mutex<()> = Mutex::new(());

/// The build of each subject waits while the file `../hold` exists, and notes its task in `../task`.
fn two_subjects() -> Fixture {
    let fixture = Fixture::empty().with("experiment.toml", EXPERIMENT);
    let (hold, task) = (fixture.path("../hold"), fixture.path("../task"));
    let script = format!(
        "fn main() {{ while std::path::Path::new({hold:?}).exists() {{
            std::fs::write({task:?}.to_owned() + \"~\", std::env::var(\"SLURM_ARRAY_JOB_ID\").unwrap() + \"_\" + &std::env::var(\"SLURM_ARRAY_TASK_ID\").unwrap()).unwrap();
            let _ = std::fs::rename({task:?}.to_owned() + \"~\", {task:?});
            std::thread::sleep(std::time::Duration::from_millis(200));
        }} }}"
    );
    for (name, source) in [
        ("one", SAMPLED.to_owned()),
        ("two", SAMPLED.replace("n + 1", "n * 2 - 2")),
    ] {
        fixture.write(&format!("{name}/Cargo.toml"), package(name, ""));
        fixture.write(&format!("{name}/build.rs"), &script);
        fixture.write(&format!("{name}/src/lib.rs"), source);
    }
    fixture
}

/// Returns once a task is held in its build, with that task's id.
fn start_and_hold(fixture: &Fixture, out: &str) -> (Child, String) {
    fixture.write("../hold", "");
    let mut command = fixture.command(ON_SLURM);
    let child = command
        .args(["--out", out])
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()
        .unwrap();
    let task = || std::fs::read_to_string(fixture.path("../task")).unwrap_or_default();
    eventually(|| task().contains('_'));
    (child, task())
}

fn queue() -> String {
    succeed(Command::new("squeue").arg("--noheader"))
}

#[test]
#[ignore = "needs Slurm; run it under scripts/with_slurm.sh"]
fn a_run_in_which_a_task_is_killed_gives_the_suites_of_a_local_one() {
    let _cluster = CLUSTER.lock();
    let fixture = two_subjects();
    let out = "it's 100% $HOME";
    let (child, task) = start_and_hold(&fixture, out);
    succeed(Command::new("scancel").args(["--signal=KILL", &task]));
    std::fs::remove_file(fixture.path("../hold")).unwrap();
    let output = child.wait_with_output().unwrap();
    let stderr = String::from_utf8_lossy(&output.stderr);
    assert!(output.status.success(), "{stderr}");
    assert!(
        stderr.contains("4 tasks: ") && stderr.contains("submitting again what failed: shard"),
        "{stderr}"
    );
    assert!(
        !stderr.contains("building"),
        "nothing is measured here: {stderr}"
    );
    fixture.text("run experiment.toml");
    for subject in ["one", "two"] {
        let [there, here] =
            [out, "results"].map(|folder| fixture.read(&format!("{folder}/{subject}.parquet")));
        assert_eq!(there, here);
        assert_eq!(
            std::fs::read_dir(fixture.path(out).join(subject))
                .unwrap()
                .count(),
            2
        );
    }
    assert_eq!(queue(), "");
}

#[test]
#[ignore = "needs Slurm; run it under scripts/with_slurm.sh"]
fn an_interruption_cancels_the_jobs() {
    let _cluster = CLUSTER.lock();
    let fixture = two_subjects();
    let (mut child, _) = start_and_hold(&fixture, "interrupted-results");
    succeed(Command::new("kill").args(["-INT", &child.id().to_string()]));
    assert_eq!(child.wait().unwrap().code(), Some(130));
    eventually(|| queue().is_empty() && processes_with("interrupted-results").is_empty());
}

#[test]
#[ignore = "needs Slurm; run it under scripts/with_slurm.sh"]
fn a_task_that_keeps_failing_is_named_with_its_log() {
    let _cluster = CLUSTER.lock();
    let fixture = two_subjects().with("two/src/lib.rs", "pub fn broken() -> u8 { missing }");
    let output = fixture.run("run experiment.toml --executor slurm --shards 1");
    let stderr = String::from_utf8_lossy(&output.stderr);
    assert_eq!(output.status.code(), Some(3), "{stderr}");
    assert!(
        stderr.contains("shard 0/1 of two failed 3 times") && stderr.contains("`missing`"),
        "{stderr}"
    );
    fixture.fails(
        &format!("{ON_SLURM} --sbatch=--partition=none"),
        2,
        "invalid partition",
    );
}

#[test]
fn without_slurm_the_error_says_so() {
    let fixture = Fixture::empty().with("experiment.toml", "subjects = [\"fig1\"]");
    fixture.fails("run experiment.toml --shards 2", 2, "add --executor slurm");
    let tools = fixture.path("../bin");
    let sysroot = succeed(Command::new("rustc").arg("--print=sysroot"));
    let mut command = fixture.command(ON_SLURM);
    let output = command
        .env("PATH", tools)
        .env("RUSTC", format!("{}/bin/rustc", sysroot.trim()))
        .output()
        .unwrap();
    assert_eq!(output.status.code(), Some(2));
    assert!(String::from_utf8_lossy(&output.stderr).contains("cannot start sbatch"));
}

#[test]
fn an_array_on_another_cluster_is_followed_and_cancelled_there() {
    let fixture = Fixture::empty().with("experiment.toml", "subjects = [\"fig1\"]");
    let squeue =
        "case $* in *--clusters=north*) printf 'CLUSTER: north\\nPENDING\\nRUNNING\\n';; esac";
    for (program, body) in [
        ("sbatch", "echo 'Welcome to the site'; echo '42;north'"),
        ("squeue", squeue),
        ("scancel", "echo $SCANCEL_STATE $* > cancelled"),
    ] {
        let path = format!("../bin/{program}");
        fixture.write(&path, format!("#!/bin/sh\n{body}\n"));
        std::fs::set_permissions(fixture.path(&path), PermissionsExt::from_mode(0o755)).unwrap();
    }
    let path = format!(
        "{}:{}",
        fixture.path("../bin").display(),
        std::env::var("PATH").unwrap()
    );
    let mut command = fixture.command(&format!("{ON_SLURM} --sbatch=--clusters=north,south"));
    command.env("PATH", path).env("SCANCEL_STATE", "PENDING");
    let log = std::fs::File::create(fixture.path("log")).unwrap();
    let mut child = command.stderr(log).spawn().unwrap();
    let log = || String::from_utf8(fixture.read("log")).unwrap();
    eventually(|| log().contains("waiting") || log().contains("error"));
    succeed(Command::new("kill").args(["-INT", &child.id().to_string()]));
    assert_eq!(child.wait().unwrap().code(), Some(130), "{}", log());
    assert!(log().contains("job 42 --clusters=north, 2 tasks: 1 waiting, 1 running"));
    assert_eq!(fixture.read("cancelled"), b"--clusters=north --quiet 42\n");
}
