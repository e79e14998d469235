//! A stored measurement is used only while all that its build read is unchanged.

use std::fs;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::process::Command;
use std::time::SystemTime;

use serde_json::Value;

use crate::fixture::{Fixture, number, package, succeed};

/// What `lab measure` or `lab merge` said about its only subject.
struct Run {
    json: Value,
    stderr: String,
}

impl Run {
    #[track_caller]
    fn of(command: &mut Command) -> Self {
        let output = command.arg("--format=json").output().unwrap();
        let stderr = String::from_utf8_lossy(&output.stderr).into_owned();
        assert!(output.status.success(), "{stderr}");
        let mut report: Value = serde_json::from_slice(&output.stdout).unwrap();
        let json = report["subjects"][0].take();
        Self { json, stderr }
    }

    fn reused(&self) -> [bool; 2] {
        ["states", "outcomes"].map(|half| self.json[half]["reused"] == true)
    }

    fn detected(&self) -> u64 {
        number(&self.json["detected"])
    }
}

/// A library whose test checks something only if the expression is true.
fn strict_if(expression: &str) -> Fixture {
    Fixture::library(&format!(
        "pub fn is_big(n: u8) -> bool {{ n > 5 }}
        #[test] fn test() {{ let is_right = is_big(9); if {expression} {{ assert!(is_right) }} }}"
    ))
}

/// A library whose test checks something only if its dependency `gate` says so.
fn strict_if_gate_is_open(requirement: &str) -> Fixture {
    let dependency = format!("[dependencies]\ngate = {requirement}");
    strict_if("gate::IS_OPEN").with("Cargo.toml", package("demo", &dependency))
}

fn write_gate(fixture: &Fixture, folder: &str, is_open: bool) {
    fixture.write(&format!("{folder}/Cargo.toml"), package("gate", ""));
    let source = format!("pub const IS_OPEN: bool = {is_open};");
    fixture.write(&format!("{folder}/src/lib.rs"), source);
}

fn measure(fixture: &Fixture) -> Run {
    Run::of(&mut fixture.command("measure"))
}

/// The change makes the test strict. It may also change the command that runs after it.
#[track_caller]
fn check(fixture: &Fixture, change: impl FnOnce(&mut Command)) -> Run {
    assert_eq!(measure(fixture).detected(), 0);
    assert_eq!(measure(fixture).reused(), [true; 2]);
    let mut command = fixture.command("measure");
    change(&mut command);
    let after = Run::of(&mut command);
    assert_eq!(after.reused(), [false; 2], "{}", after.stderr);
    assert!(after.detected() > 0, "{}", after.stderr);
    after
}

fn replaced_halves(fixture: &Fixture) -> usize {
    let entries = fs::read_dir(fixture.path("results/demo"))
        .unwrap()
        .flatten();
    (entries.filter(|entry| entry.file_name().to_string_lossy().starts_with("replaced-"))).count()
}

#[test]
fn a_configuration_file_that_another_includes_counts() {
    let fixture = strict_if("cfg!(strict)")
        .with(
            "../.cargo/config.toml",
            "include = [{ path = \"more/flags.toml\" }]",
        )
        .with("../.cargo/more/flags.toml", "");
    check(&fixture, |_| {
        fixture.write(
            "../.cargo/more/flags.toml",
            "build.rustflags = [\"--cfg=strict\"]",
        );
    });
}

#[test]
fn so_do_the_flags_of_one_target_in_the_environment() {
    let host = succeed(Command::new("rustc").arg("--print=host-tuple"));
    let host = host.trim().to_uppercase().replace('-', "_");
    check(&strict_if("cfg!(strict)"), |command| {
        command.env(format!("CARGO_TARGET_{host}_RUSTFLAGS"), "--cfg=strict");
    });
}

#[test]
fn so_does_a_dependency_that_the_configuration_patches_in() {
    let patch = "net.offline = true\npatch.crates-io.gate.path = \"../gate\"";
    let fixture = strict_if_gate_is_open("\"0.1\"").with(".cargo/config.toml", patch);
    write_gate(&fixture, "../gate", false);
    check(&fixture, |_| write_gate(&fixture, "../gate", true));
}

#[test]
fn so_does_a_vendored_dependency_though_cargo_would_not_build_it_again() {
    let source = "source.crates-io.replace-with = \"own\"\nsource.own.directory = \"../vendor\"";
    let fixture = strict_if_gate_is_open("\"0.1\"")
        .with(".cargo/config.toml", source)
        .with("../vendor/gate/.cargo-checksum.json", "{\"files\":{}}");
    write_gate(&fixture, "../vendor/gate", false);
    check(&fixture, |_| write_gate(&fixture, "../vendor/gate", true));
}

#[test]
fn so_does_a_dependency_that_is_replaced_by_an_older_file() {
    let fixture = strict_if_gate_is_open("{ path = \"../gate\" }");
    write_gate(&fixture, "../gate", false);
    check(&fixture, |_| {
        write_gate(&fixture, "../gate", true);
        let file = fs::File::open(fixture.path("../gate/src/lib.rs")).unwrap();
        file.set_modified(SystemTime::UNIX_EPOCH).unwrap();
    });
}

#[test]
fn so_does_an_included_file_behind_a_link_and_the_old_result_is_kept() {
    let fixture = strict_if("include!(concat!(env!(\"CARGO_MANIFEST_DIR\"), \"/..\", \"/mode\"))")
        .with("../lax", "false")
        .with("../strict", "true");
    symlink("lax", fixture.path("../mode")).unwrap();
    let after = check(&fixture, |_| {
        fs::remove_file(fixture.path("../mode")).unwrap();
        symlink("strict", fixture.path("../mode")).unwrap();
    });
    let note = "measuring the outcomes again, as ";
    assert!(after.stderr.contains(note) && after.stderr.contains("/mode has changed"));
    assert_eq!(replaced_halves(&fixture), 2);
    let again = measure(&fixture);
    assert_eq!(
        (again.reused(), again.detected()),
        ([true; 2], after.detected())
    );
}

#[test]
fn so_does_a_file_that_only_a_cdylib_includes() {
    let source = "pub fn is_big(n: u8) -> bool { n > 5 }
        #[cfg(not(test))] pub const IS_STRICT: bool = include!(concat!(\"..\", \"/..\", \"/mode\"));";
    let test = "#[test] fn test() { assert!(demo::is_big(9) || !demo::IS_STRICT) }";
    let fixture = Fixture::library(source)
        .with(
            "Cargo.toml",
            package("demo", "[lib]\ncrate-type = [\"rlib\", \"cdylib\"]"),
        )
        .with("tests/test.rs", test)
        .with("../mode", "false");
    check(&fixture, |_| fixture.write("../mode", "true"));
}

#[test]
fn so_does_a_variable_that_is_compiled_in() {
    let after = check(&strict_if("option_env!(\"STRICT\").is_some()"), |command| {
        command.env("STRICT", "yes");
    });
    assert!(after.stderr.contains("the variable STRICT has changed"));
}

#[test]
fn so_does_a_folder_that_a_build_script_watches() {
    let script = r#"fn main() {
        let folder = std::path::Path::new("..").join("marks");
        println!("cargo::rerun-if-changed={}", folder.display());
        if folder.join("inner/strict").exists() { println!("cargo::rustc-cfg=strict") }
    }"#;
    let fixture = strict_if("cfg!(strict)")
        .with("build.rs", script)
        .with("../marks/inner/other", "");
    check(&fixture, |_| fixture.write("../marks/inner/strict", ""));
}

#[test]
fn the_head_of_the_repository_counts_only_if_a_build_script_watches_it() {
    let fixture = strict_if("true").with(".git/HEAD", "ref: refs/heads/one\n");
    measure(&fixture);
    fixture.write(".git/HEAD", "ref: refs/heads/two\n");
    assert_eq!(measure(&fixture).reused(), [true; 2]);
    fixture.write(
        "build.rs",
        "fn main() { println!(\"cargo:rerun-if-changed=.git/HEAD\") }",
    );
    measure(&fixture);
    fixture.write(".git/HEAD", "ref: refs/heads/one\n");
    assert!(measure(&fixture).stderr.contains(".git/HEAD has changed"));
}

#[test]
fn another_checkout_reuses_a_result_whatever_its_shell_and_its_network() {
    let binary = "fn main() { println!(env!(\"CARGO_PKG_NAME\")) }";
    let checkout = || {
        strict_if("true")
            .with("src/main.rs", binary)
            .with("tests/other.rs", "")
    };
    let (first, second) = (checkout(), checkout());
    second.write("../.cargo/config.toml", "net.retry = 9\nbuild.jobs = 1");
    measure(&first);
    let mut command = second.command("measure --out");
    command.arg(first.path("results"));
    for name in ["CARGO_PKG_NAME", "CARGO_TARGET_DIR", "RUST_LOG", "EDITOR"] {
        command.env(name, "other");
    }
    assert_eq!(Run::of(&mut command).reused(), [true; 2]);
}

#[test]
fn another_checkout_does_not_reuse_a_result_that_read_beside_the_first() {
    let checkout = |mode| strict_if("include!(\"../../mode\")").with("../mode", mode);
    let (lax, strict) = (checkout("false"), checkout("true"));
    assert_eq!(measure(&lax).detected(), 0);
    let run = Run::of(strict.command("measure --out").arg(lax.path("results")));
    assert!(run.detected() > 0, "{}", run.stderr);
}

#[test]
fn without_the_shortcut_no_command_uses_a_stored_result() {
    let fixture = strict_if("true");
    measure(&fixture);
    let verified = fixture.json("verify --count 1 --no-shortcut reuse");
    assert_eq!(verified["measurement"], Value::Null);
    assert_eq!(replaced_halves(&fixture), 0);
    let run = Run::of(&mut fixture.command("measure --no-shortcut reuse"));
    assert_eq!((run.reused(), replaced_halves(&fixture)), ([false; 2], 2));
    // The second variant shares its outcomes with the first, which are measured once.
    fixture.write(
        "../sweep.toml",
        "subjects = [\"project\"]\nsizes = [1]\nsweep.depth = [1]",
    );
    fixture.text("run ../sweep.toml --no-shortcut reuse");
    assert_eq!(replaced_halves(&fixture), 4);
}

#[test]
fn commands_that_only_read_the_store_pass_over_a_stale_result() {
    let fixture = strict_if("include!(\"../../mode\")").with("../mode", "false");
    measure(&fixture);
    fixture.write("../mode", "true");
    for command in ["verify --count 1", "report .", "minimize --operators pit"] {
        let output = fixture.run(command);
        let stderr = String::from_utf8_lossy(&output.stderr);
        assert!(output.status.success(), "{command}: {stderr}");
        assert!(
            stderr.contains("measuring the outcomes again"),
            "{command}: {stderr}"
        );
    }
    assert_eq!(replaced_halves(&fixture), 0);
}

#[test]
fn merged_shards_replace_a_stored_result_and_keep_the_inputs_of_all() {
    let fixture = strict_if("option_env!(\"STRICT\").is_some()");
    assert_eq!(measure(&fixture).detected(), 0);
    for (shard, value) in [("0/2", "one"), ("1/2", "other")] {
        let mut command = fixture.command(&format!("measure --out ../shards --shard {shard}"));
        succeed(command.env("STRICT", value));
    }
    let merged = Run::of(&mut fixture.command("merge ../shards"));
    assert!(merged.detected() > 0);
    assert!(
        merged
            .stderr
            .contains("STRICT was not the same for all shards")
    );
    let again = Run::of(fixture.command("measure").env("STRICT", "one"));
    assert_eq!(again.reused(), [true, false]);
}

/// Stands in for `sbatch`. It runs all tasks before it returns, on a node that has a variable of its own.
const SBATCH: &str = r#"#!/bin/sh
while [ "$1" != --chdir ]; do
    case $1 in --array=*) ranges=${1#*=} ;; esac
    shift
done
cd "$2" && shift 2
for range in $(echo "$ranges" | tr , ' '); do
    for task in $(seq "${range%-*}" "${range#*-}"); do
        STRICT=yes SLURM_ARRAY_TASK_ID=$task sh "$@" > "$task.log" 2>&1
    done
done
echo 1
"#;

#[test]
fn a_cluster_replaces_a_stale_result_and_its_own_is_used_whatever_the_nodes_read() {
    let fixture = strict_if("include!(\"../../mode\") && option_env!(\"STRICT\").is_some()")
        .with("../mode", "false")
        .with(
            "../experiment.toml",
            "subjects = [\"project\"]\nsizes = [1]",
        );
    for (name, script) in [
        ("sbatch", SBATCH),
        ("squeue", "#!/bin/sh"),
        ("scancel", "#!/bin/sh"),
    ] {
        let path = format!("../bin/{name}");
        fixture.write(&path, script);
        fs::set_permissions(fixture.path(&path), fs::Permissions::from_mode(0o755)).unwrap();
    }
    assert_eq!(measure(&fixture).detected(), 0);
    fixture.write("../mode", "true");
    let path = format!(
        "{}:{}",
        fixture.path("../bin").display(),
        std::env::var("PATH").unwrap()
    );
    let mut command =
        fixture.command("run ../experiment.toml --executor slurm --shards 2 --format json");
    let report: Value = serde_json::from_str(&succeed(command.env("PATH", path))).unwrap();
    assert!(number(&report["samples"][0]["detected"]) > 0);
    assert_eq!(replaced_halves(&fixture), 2);
}

#[test]
fn a_file_that_a_test_reads_counts_wherever_it_lies() {
    let is_open = "std::fs::read(PATH).is_ok_and(|text| text == b\"open\")";
    for (path, before) in [
        ("../gate", Some("shut")),
        ("ABSOLUTE", Some("shut")),
        ("../gate", None),
    ] {
        let fixture = Fixture::empty();
        let path = path.replace("ABSOLUTE", fixture.path("../gate").to_str().unwrap());
        let strict = strict_if(&is_open.replace("PATH", &format!("{path:?}")));
        let fixture = fixture
            .with("Cargo.toml", package("demo", ""))
            .with("src/lib.rs", strict.read("src/lib.rs"));
        if let Some(text) = before {
            fixture.write("../gate", text);
        }
        assert_eq!(fixture.json("mutants")["score"], 0.0);
        let after = check(&fixture, |_| fixture.write("../gate", "open"));
        assert!(
            after.stderr.contains("gate has changed"),
            "{}",
            after.stderr
        );
        assert_ne!(fixture.json("mutants")["score"], 0.0);
    }
}

#[test]
fn so_do_a_listing_and_a_path_that_is_only_looked_up() {
    for expression in [
        "std::fs::read_dir(\"../gates\").unwrap().count() > 1",
        "std::path::Path::new(\"../gates/second\").exists()",
    ] {
        let fixture = strict_if(expression).with("../gates/first", "");
        check(&fixture, |_| fixture.write("../gates/second", ""));
    }
}

#[test]
fn so_does_a_variable_that_a_test_or_its_child_reads() {
    for expression in [
        "std::env::var(\"THOROUGH\").is_ok()",
        "std::env::vars().any(|(name, _)| name == \"THOROUGH\")",
        "std::process::Command::new(\"printenv\").arg(\"THOROUGH\").status().unwrap().success()",
    ] {
        check(&strict_if(expression), |command| {
            _ = command.env("THOROUGH", "1")
        });
    }
}

#[test]
fn a_test_that_talks_to_a_server_always_runs_again() {
    let witness = crate::witness::Witness::start();
    let fixture = strict_if("tell(\"hello\") == usize::MAX");
    fixture.write(
        "src/lib.rs",
        [fixture.read("src/lib.rs"), witness.source().into()].concat(),
    );
    measure(&fixture);
    let again = measure(&fixture);
    assert_eq!(again.reused(), [false; 2]);
    assert!(!again.stderr.contains("pairs are kept"), "{}", again.stderr);
}
