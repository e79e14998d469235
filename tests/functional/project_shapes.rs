//! Cargo projects that are hard to copy and build.

use std::os::unix::fs::symlink;

use serde_json::json;

use crate::fixture::{Fixture, list, measured_files, mutant, omitted, package, succeed};

const ONE: &str = "pub fn one() -> u8 { 1 }\n#[test] fn test() { assert_eq!(one(), 1); }";

#[test]
fn what_is_mutated_and_what_tests_it_are_separate_choices() {
    let root = "[workspace]\nmembers = [\"core\", \"user\"]\nresolver = \"2\"\npackage.version = \"2.0.0\"";
    let core = "[package]\nname = \"base\"\nversion.workspace = true\nedition = \"2021\"
        [dependencies]\nold = { package = \"base\", path = \"../../old\" }";
    let fixture = Fixture::empty()
        .with("Cargo.toml", root)
        .with("../old/Cargo.toml", package("base", ""))
        .with("../old/src/lib.rs", "pub const ZERO: u8 = 0;")
        .with("core/Cargo.toml", core)
        .with(
            "core/src/lib.rs",
            "pub fn two() -> u8 { old::ZERO + 2 }\n#[test] fn test() { two(); }",
        )
        .with(
            "user/Cargo.toml",
            package("user", "[dependencies]\nbase.path = \"../core\""),
        )
        .with(
            "user/src/lib.rs",
            "pub fn id(n: u8) -> u8 { n }\n#[test] fn test() { assert_eq!(base::two(), 2); }",
        );
    let killers = |options: &str| {
        let report = fixture.json(&format!("mutants --matrix {options}"));
        mutant(&report, 1, "2", "3")["killed_by"].clone()
    };
    assert_eq!(killers(""), json!(["user::test"]));
    assert_eq!(killers("-p base"), json!([]));
    assert_eq!(killers("core --test-package user"), json!(["user::test"]));
    assert_eq!(
        measured_files(&fixture.json("coverage -p base --test-workspace")),
        ["core/src/lib.rs"]
    );
    assert_eq!(
        measured_files(&fixture.json("coverage --workspace --exclude base")),
        ["user/src/lib.rs"]
    );
    assert_eq!(
        measured_files(&fixture.json("coverage --manifest-path user/Cargo.toml")),
        ["src/lib.rs"]
    );
}

#[test]
fn the_copy_reaches_what_the_original_does_and_writes_through_no_link() {
    let source = "mod linked; mod folder; mod ignored;
        #[test] fn test() {
            assert_eq!(include_str!(\"../../outside.txt\").len(), 2);
            assert_eq!([linked::f(), folder::f(), ignored::f()], [1; 3]);
        }";
    let function = "pub fn f() -> u8 { 1 }";
    let fixture = Fixture::empty()
        .with("my crate/Cargo.toml", package("demo", ""))
        .with("my crate/src/lib.rs", source)
        .with("my crate/src/ignored.rs", function)
        .with("my crate/.gitignore", "ignored.rs")
        .with("outside.txt", "ab")
        .with("common/mod.rs", function);
    symlink(
        fixture.path("common/mod.rs"),
        fixture.path("my crate/src/linked.rs"),
    )
    .unwrap();
    symlink("../../common", fixture.path("my crate/src/folder")).unwrap();
    symlink("..", fixture.path("my crate/src/cycle")).unwrap();
    symlink("nowhere", fixture.path("my crate/broken")).unwrap();
    let measure = || {
        let mut command = fixture.command("measure --format json");
        command
            .current_dir(fixture.path("my crate"))
            .env("LAB_CACHE", fixture.path("my crate/a cache"));
        serde_json::from_str::<serde_json::Value>(&succeed(&mut command)).unwrap()["subjects"][0]
            .take()
    };
    assert_eq!(measure()["detected"], 3);
    assert_eq!(fixture.read("common/mod.rs"), function.as_bytes());
    // The results and the cache now lie in the project, and are no part of it.
    assert_eq!(measure()["outcomes"]["reused"], true);
    fixture.write("outside.txt", "cd");
    assert_eq!(measure()["outcomes"]["reused"], false);
}

#[test]
fn the_users_configuration_holds_and_their_build_output_is_left_alone() {
    let source =
        "#[cfg(from_config)] pub fn a() -> u8 { 1 }\n#[cfg(from_variable)] pub fn b() -> u8 { 2 }
        #[test] fn test() { assert_eq!(env!(\"SETTING\"), std::env::var(\"SETTING\").unwrap()); }";
    let fixture = Fixture::library(source)
        .with(
            ".cargo/config.toml",
            "build.rustflags = [\"--cfg=from_config\"]\nenv.SETTING = \"on\"",
        )
        .with(
            "../wrapper.sh",
            "#!/bin/sh\ntouch \"$0.used\"\nexec \"$@\"\n",
        );
    let wrapper = fixture.path("../wrapper.sh");
    std::fs::set_permissions(
        &wrapper,
        std::os::unix::fs::PermissionsExt::from_mode(0o755),
    )
    .unwrap();
    let line = |variables: &[(&str, &std::ffi::OsStr)]| {
        let mut command = fixture.command("coverage --format json");
        let text = succeed(
            command
                .env_remove("RUSTFLAGS")
                .envs(variables.iter().copied()),
        );
        serde_json::from_str::<serde_json::Value>(&text).unwrap()["lines"][0]["line"].take()
    };
    assert_eq!(line(&[]), 1);
    let target = fixture.path("their target");
    let variables = [
        ("RUSTFLAGS", "--cfg=from_variable -Dwarnings".as_ref()),
        ("RUSTC_WRAPPER", wrapper.as_os_str()),
        ("CARGO_TARGET_DIR", target.as_os_str()),
    ];
    assert_eq!(line(&variables), 2);
    assert!(fixture.path("../wrapper.sh.used").exists());
    assert!(
        !target.exists()
            && !fixture.path("target").exists()
            && !fixture.path("Cargo.lock").exists()
    );
}

#[test]
fn code_that_only_runs_while_building_is_rebuilt_and_has_no_coverage() {
    let script = r#"fn main() {
        let path = std::env::var("OUT_DIR").unwrap() + "/made.rs";
        std::fs::write(path, format!("const MADE: u8 = {};", base::for_build())).unwrap();
    }"#;
    let user = "include!(concat!(env!(\"OUT_DIR\"), \"/made.rs\"));
        #[test] fn test() { assert_eq!([MADE, derive::value!(), base::for_all()], [2, 3, 4]); }";
    let derive =
        "#[proc_macro] pub fn value(_: proc_macro::TokenStream) -> proc_macro::TokenStream {
        base::for_macro().to_string().parse().unwrap() }";
    let base = "[dependencies]\nbase.path = \"../base\"\n";
    let dependencies =
        format!("{base}derive.path = \"../derive\"\n[build-dependencies]\nbase.path = \"../base\"");
    let fixture = Fixture::empty()
        .with("Cargo.toml", "[workspace]\nmembers = [\"base\", \"derive\", \"user\"]\nresolver = \"2\"")
        .with("base/Cargo.toml", package("base", ""))
        .with("base/src/lib.rs", "pub fn for_build() -> u8 { 2 }\npub fn for_macro() -> u8 { 3 }\npub fn for_all() -> u8 { 4 }")
        .with("derive/Cargo.toml", package("derive", &format!("[lib]\nproc-macro = true\n{base}")))
        .with("derive/src/lib.rs", derive)
        .with("user/Cargo.toml", package("user", &dependencies))
        .with("user/build.rs", script)
        .with("user/src/lib.rs", user);
    let report = fixture.json("mutants --operators pit");
    assert_eq!(mutant(&report, 1, "2", "3")["status"], "killed");
    assert_eq!(mutant(&report, 2, "3", "4")["status"], "killed");
    assert_eq!(mutant(&report, 3, "4", "5")["status"], "killed");
    let code = list(&report["omissions"])
        .iter()
        .filter(|omission| omission["kind"] == "code");
    let files: Vec<_> = code.map(|omission| &omission["file"]).collect();
    assert_eq!(files, ["user/src/lib.rs", "user/build.rs"]);
    assert_eq!(omitted(&report, "package"), []);
    let report = fixture.json("coverage");
    assert_eq!(
        omitted(&report, "code")
            .iter()
            .filter(|omission| omission.1.contains("only runs"))
            .count(),
        1
    );
}

#[test]
fn a_foreign_target_is_declined_and_a_list_needs_no_tests() {
    let fixture = Fixture::library("pub fn one() -> u8 { 1 }");
    assert!(
        mutant(&fixture.json("mutants --list --operators pit"), 1, "1", "0")["status"].is_null()
    );
    fixture.write(
        ".cargo/config.toml",
        "build.target = \"wasm32-unknown-unknown\"",
    );
    fixture.fails("mutants", 3, "built for the target wasm32-unknown-unknown");
}

#[test]
fn a_git_url_is_a_subject() {
    let fixture = Fixture::library(ONE);
    for arguments in [
        "init",
        "add .",
        "-c user.name=test -c user.email=test@example.org commit -m one",
    ] {
        succeed(
            std::process::Command::new("git")
                .args(arguments.split(' '))
                .current_dir(fixture.path("")),
        );
    }
    fixture.write("src/lib.rs", "not committed");
    let url = format!("file://{}", fixture.path("").display());
    assert_eq!(fixture.json(&format!("mutants {url}"))["score"], 1.0);
    fixture.fails(
        &format!("mutants {url}#missing"),
        2,
        "has no revision `missing`",
    );
}

#[test]
#[ignore = "it fetches a published crate"]
fn a_published_crate_needs_no_manifest() {
    let fixture = Fixture::empty();
    let report = fixture.json("verify heck@0.5.0 --count 5");
    assert_eq!(
        (&report["mutants_checked"], &report["differences"]),
        (&json!(5), &json!([]))
    );
    fixture.fails("coverage heck@0.0.999", 2, "cargo finds no heck@0.0.999");
}

#[test]
fn an_attribute_macro_is_seen_through_unless_it_loses_the_place() {
    let macros = "use proc_macro::TokenStream;
        #[proc_macro_attribute] pub fn keep(_: TokenStream, item: TokenStream) -> TokenStream { item }
        #[proc_macro_attribute] pub fn lose(_: TokenStream, item: TokenStream) -> TokenStream {
            item.to_string().parse().unwrap()
        }";
    let source = "#[macros::keep] pub fn kept() -> u8 { 1 } //= 0
        #[macros::lose] pub fn lost() -> u8 { 2 } //= 0
        #[test] fn test() {}";
    let report = Fixture::library(source)
        .with(
            "Cargo.toml",
            package("demo", "[dependencies]\nmacros.path = \"macros\""),
        )
        .with(
            "macros/Cargo.toml",
            package("macros", "[lib]\nproc-macro = true"),
        )
        .with("macros/src/lib.rs", macros)
        .check_states("src/lib.rs", "");
    assert_eq!(
        (
            list(&report["omissions"]).len(),
            &report["omissions"][0]["line"]
        ),
        (1, &json!(2))
    );
}

#[test]
fn the_root_of_a_target_may_include_other_roots_in_any_edition() {
    let targets = "[[test]]\nname = \"old\"\nedition = \"2015\"\n[[test]]\nname = \"whole\"\nedition = \"2015\"";
    let fixture = Fixture::library("pub fn next(n: u8) -> u8 {\n    n + 1 //= 2\n}")
        .with("Cargo.toml", package("demo", targets))
        .with(
            "tests/new.rs",
            "#[test] fn one() { assert_eq!(demo::next(1), 2); }",
        )
        .with("tests/old.rs", "extern crate demo; include!(\"new.rs\");")
        .with(
            "tests/whole.rs",
            "include!(\"old.rs\"); include!(\"../src/lib.rs\");
             #[test] fn five() { assert_eq!(next(5), 6); }",
        );
    fixture.check_states("src/lib.rs", "");
    let report = fixture.json("mutants --matrix --operators cargo-mutants");
    assert_eq!(list(&mutant(&report, 2, "+", "-")["killed_by"]).len(), 4);
}
