//! The settings of cargo that CI and home folders bring. Each gives the verdicts of `cargo test`.

use serde_json::Value;

use crate::fixture::{Fixture, PACKAGE, mutant, omitted, package, succeed};

pub const CODE: &str = "pub fn is_big(n: u32) -> bool {\n    n > 10\n}\n";
/// It tells `>` from `==`, and not from `>=`.
pub const CHECK: &str = "assert!(is_big(11)); assert!(!is_big(3));";

/// A library whose one test starts with these statements.
pub fn tested(first: &str) -> Fixture {
    Fixture::library(&format!("{CODE}#[test] fn bounds() {{ {first} {CHECK} }}"))
}

/// Checks the verdicts that [`CHECK`] gives on [`CODE`], with no test left out.
#[track_caller]
pub fn check(fixture: &Fixture, options: &str) -> Value {
    let report = fixture.json(&format!("mutants {options}"));
    assert_eq!(mutant(&report, 2, ">", "==")["status"], "killed");
    assert_eq!(mutant(&report, 2, ">", ">=")["status"], "survived");
    assert_eq!(omitted(&report, "test"), []);
    report
}

fn host() -> String {
    let mut command = std::process::Command::new("rustc");
    succeed(command.arg("--print=host-tuple")).trim().into()
}

#[test]
fn a_crate_outside_the_workspace_may_depend_on_a_measured_one() {
    let fixture = Fixture::library(CODE)
        .with(
            "Cargo.toml",
            format!("{PACKAGE}[dev-dependencies]\nhelper.path = 'helper'"),
        )
        .with(
            "helper/Cargo.toml",
            package("helper", "[dependencies]\ndemo.path = '..'"),
        )
        .with(
            "helper/src/lib.rs",
            format!("use demo::*; pub fn check() {{ {CHECK} }}"),
        )
        .with("tests/outer.rs", "#[test] fn outer() { helper::check() }");
    check(&fixture, "");
}

#[test]
fn quiet_output_and_denied_or_hidden_warnings_change_nothing() {
    let documented = format!("/** ```\nuse demo::*; {CHECK}\n``` */\npub struct Example;");
    for warnings in ["deny", "allow"] {
        let fixture = Fixture::library(&format!("{CODE}{documented}"))
            .with_variable("CARGO_TERM_QUIET", "true")
            .with_variable("CARGO_BUILD_WARNINGS", warnings);
        check(&fixture, "");
    }
}

#[test]
fn remapped_paths_are_seen_by_the_code_and_hide_no_mutant() {
    let fixture = tested(r#"assert_eq!(file!(), "elsewhere/lib.rs");"#)
        .with_variable("RUSTFLAGS", "--remap-path-prefix src=elsewhere");
    check(&fixture, "");
}

#[test]
fn a_static_binary_for_a_named_target_is_measured_and_gets_tests() {
    let fixture = tested(r#"assert!(cfg!(target_feature = "crt-static"));"#)
        .with_variable("RUSTFLAGS", "-Ctarget-feature=+crt-static")
        .with_variable("CARGO_BUILD_TARGET", host());
    check(&fixture, "");
    fixture.write("build.rs", "fn main() {}");
    fixture.write(
        "src/lib.rs",
        format!("{CODE}pub const MADE: &str = env!(\"OUT_DIR\");"),
    );
    assert!(fixture.text("generate").contains("is_big("));
}

#[test]
fn a_test_gets_the_variables_of_the_configuration() {
    let deep = "fn deep(n: u32) -> u8 { std::hint::black_box([0; 4096])[9] + \
                if n == 0 { 0 } else { deep(n - 1) } } deep(6000);";
    let fixture = tested(deep).with(".cargo/config.toml", "env.RUST_MIN_STACK = '99000000'");
    check(&fixture, "");
}

#[test]
fn the_users_wrappers_apply_and_a_cache_is_left_out() {
    let fixture = tested("assert!(cfg!(all(outer, inner)));")
        .with_script("outer.sh", r#"exec "$@" --cfg outer"#)
        .with_script("inner.sh", r#"exec "$@" --cfg inner"#)
        .with(
            ".cargo/config.toml",
            "[build]\nrustc-wrapper = './outer.sh'\nrustc-workspace-wrapper = './inner.sh'",
        );
    check(&fixture, "");

    let fixture = tested("").with_script("../sccache", "exit 1");
    let cache = fixture.path("../sccache");
    let fixture = fixture.with_variable("RUSTC_WRAPPER", cache);
    check(&fixture, "");
    fixture.verify_all("");
}

#[test]
fn a_runner_starts_each_test_in_whatever_form_it_is_configured() {
    let own = format!("target.{}.runner", host());
    for setting in [
        format!("{own} = './run.sh yes'"),
        format!("{own} = ['./run.sh', 'yes']"),
        "target.'cfg(unix)'.runner = './run.sh yes'\ntarget.'cfg(windows)'.runner = 'false'".into(),
    ] {
        let fixture = tested(r#"if std::env::var("READY").as_deref() != Ok("yes") { return }"#)
            .with_script("run.sh", "export READY=$1; shift; exec \"$@\"")
            .with(".cargo/config.toml", setting);
        check(&fixture, "");
    }
}

#[test]
fn a_runner_has_the_last_word_on_a_verdict() {
    let body = r#"if !is_big(11) || is_big(3) { println!("leak") }"#;
    let fixture = Fixture::library(&format!("{CODE}#[test] fn prints() {{ {body} }}"))
        .with_script(
            "run.sh",
            "out=$(RUST_TEST_NOCAPTURE=1 \"$@\") || exit\necho \"$out\"\n\
             case $out in *leak*) exit 9;; esac",
        )
        .with(
            ".cargo/config.toml",
            "target.'cfg(all())'.runner = './run.sh'",
        );
    check(&fixture, "");
    fixture.verify_all("");
}

#[test]
fn a_runner_that_cuts_the_test_off_from_lab_is_named() {
    let fixture = tested("")
        .with_script("far.sh", r#"exec bash -c 'exec "$@" 198>&-' far "$@""#)
        .with(
            ".cargo/config.toml",
            "target.'cfg(all())'.runner = './far.sh'",
        );
    fixture.fails("mutants", 3, "far.sh`");
}

#[test]
fn two_dynamic_libraries_share_one_runtime() {
    let library = |name| package(name, "[lib]\ncrate-type = ['dylib']");
    let uses = "[dependencies]\none.path = 'one'\ntwo.path = 'two'\n[workspace]";
    let fixture = Fixture::library(&format!(
        "#[test] fn both() {{ use one::*; {CHECK} assert_eq!(two::twice(4), 8); }}"
    ))
    .with("Cargo.toml", format!("{PACKAGE}{uses}"))
    .with(
        ".cargo/config.toml",
        "build.rustflags = ['-Cprefer-dynamic']",
    )
    .with("one/Cargo.toml", library("one"))
    .with("one/src/lib.rs", CODE)
    .with("two/Cargo.toml", library("two"))
    .with("two/src/lib.rs", "pub fn twice(n: u8) -> u8 { n * 2 }")
    .with("tests/unrelated.rs", "#[test] fn calls_nothing() {}");
    let report = check(&fixture, "--workspace");
    assert_eq!(mutant(&report, 1, "*", "+")["status"], "killed");
    assert_eq!(fixture.json("coverage --workspace")["lc"], 1.0);

    fixture.write(
        "src/lib.rs",
        "pub fn sum(n: u8) -> u8 { if one::is_big(n.into()) { 1 } else { two::twice(n) } }",
    );
    let cache = fixture.path("../a, b");
    let fixture = fixture.with_variable("LAB_CACHE", cache);
    assert!(fixture.text("generate -p demo").contains("sum("));
}

#[test]
fn configuration_above_the_project_and_the_cache_is_loaded_once() {
    let flags = r#"fn main() { println!("cargo::rustc-env=FLAGS={}",
        std::env::var("CARGO_ENCODED_RUSTFLAGS").unwrap().replace('\x1f', " ")); }"#;
    let test = r#"assert_eq!(env!("FLAGS"), "--cfg=home --cfg=own");"#;
    let fixture = tested(test)
        .with("build.rs", flags)
        .with("../.cargo/config.toml", "build.rustflags = ['--cfg=home']")
        .with(".cargo/config.toml", "build.rustflags = ['--cfg=own']");
    check(&fixture, "");

    let inside = fixture.path("cache");
    let fixture = fixture.with_variable("LAB_CACHE", inside);
    check(&fixture, "");
    assert_eq!(
        fixture.read(".cargo/config.toml"),
        b"build.rustflags = ['--cfg=own']"
    );
}

#[test]
fn configuration_above_the_cache_alone_is_named() {
    let fixture = tested("").with("../other/.cargo/config.toml", "build.rustflags = ['-O']");
    let cache = fixture.path("../other/cache");
    let fixture = fixture.with_variable("LAB_CACHE", cache);
    fixture.fails("mutants", 2, "other/.cargo/config.toml holds settings");
}

#[test]
fn another_wrapper_has_each_member_built_again() {
    let uses = "[dependencies]\nmode.path = 'mode'\n[workspace]";
    let fixture = tested("if !mode::IS_STRICT { is_big(0); return }")
        .with("Cargo.toml", format!("{PACKAGE}{uses}"))
        .with("mode/Cargo.toml", package("mode", ""))
        .with(
            "mode/src/lib.rs",
            "pub const IS_STRICT: bool = cfg!(strict);",
        )
        .with_script("strict.sh", r#"exec "$@" --cfg "$MODE""#);
    assert_eq!(
        mutant(&fixture.json("mutants"), 2, ">", "==")["status"],
        "survived"
    );
    let settings = "env.MODE = 'strict'\nbuild.rustc-workspace-wrapper = './strict.sh'";
    check(&fixture.with(".cargo/config.toml", settings), "");
}

#[test]
fn a_build_script_may_start_cargo_and_leaves_no_profile_in_the_project() {
    let script = r#"fn main() {
        let mut cargo = std::process::Command::new(std::env::var("CARGO").unwrap());
        assert!(cargo.arg("build").current_dir("inner").status().unwrap().success());
    }"#;
    let fixture = tested("")
        .with("build.rs", script)
        .with("inner/Cargo.toml", package("inner", "[workspace]"))
        .with("inner/src/lib.rs", "")
        .with_variable("RUSTFLAGS", "-Cinstrument-coverage");
    let profiles = fixture.path("profiles");
    let fixture = fixture.with_variable("LLVM_PROFILE_FILE", profiles.join("%p.profraw"));
    check(&fixture, "");
    assert!(!profiles.exists());
}

#[test]
fn no_value_from_the_configuration_outside_the_project_gets_into_a_test() {
    let source = r#"pub fn key(n: u8) -> String {
        if n > 3 { env!("KEY").into() } else { env!("FORCED").to_uppercase() }
    }"#;
    let settings = "[env]\nKEY = 'one-secret'\nFORCED = { value = 'two-secret', force = true }";
    let fixture = Fixture::library(source)
        .with("Cargo.toml", format!("{PACKAGE}[profile.dev]\nlto = true"))
        .with("../.cargo/config.toml", settings);
    let output = fixture.run("generate");
    let notes = String::from_utf8_lossy(&output.stderr);
    assert!(notes.contains("compiles in FORCED, KEY"), "{notes}");
    let tests = String::from_utf8_lossy(&output.stdout).to_lowercase();
    assert!(
        output.status.success() && !tests.contains("secret"),
        "{notes}{tests}"
    );
}
