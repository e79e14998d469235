//! `lab generate` does no harm, and shows no value of the user's environment.

use std::net::TcpListener;

use crate::fixture::{Fixture, succeed};

const SECRET: &str = "opensesame";

/// Runs `lab generate` with these variables. Returns its report, and the tests that it wrote.
fn generate(fixture: &Fixture, variables: &[(&str, &str)]) -> (String, String) {
    let mut command = fixture.command("generate --budget 300 --format json --emit tests/new.rs");
    let report = succeed(command.envs(variables.iter().copied()));
    let tests = String::from_utf8(fixture.read("tests/new.rs")).unwrap();
    (report, tests)
}

#[test]
fn a_variable_that_is_read_or_compiled_in_gets_into_no_test_in_any_form() {
    let script = r#"fn main() {
        let value = std::env::var("DEMO_SCRIPTED").unwrap();
        let file = std::env::var("OUT_DIR").unwrap() + "/key.rs";
        std::fs::write(file, format!("{value:?}")).unwrap();
        println!("cargo:rerun-if-changed=build.rs");
    }"#;
    let fixture = Fixture::library(
        r#"pub fn read() -> Option<String> { std::env::var("DEMO_READ").ok() }
        pub fn all() -> Vec<(String, String)> { std::env::vars().collect() }
        pub fn shouted() -> String { env!("DEMO_BUILT").to_uppercase() }
        pub fn is_key(text: &str) -> u8 { if Some(text) == option_env!("DEMO_BUILT") { 1 } else { 0 } }
        pub fn scripted() -> &'static str { include!(concat!(env!("OUT_DIR"), "/key.rs")) }
        pub fn path() -> &'static str { env!("PATH") }
        pub fn double(n: u8) -> u16 { u16::from(n) * 2 }"#,
    )
    .with("build.rs", script);
    let variables = ["DEMO_READ", "DEMO_BUILT", "DEMO_SCRIPTED"].map(|name| (name, SECRET));
    let (report, tests) = generate(&fixture, &variables);
    for text in [&report, &tests] {
        assert!(!text.to_lowercase().contains(SECRET), "{text}");
        assert!(!text.contains(&std::env::var("PATH").unwrap()), "{text}");
    }
    assert!(tests.contains("double(0)"), "{tests}");
    for function in ["read()", "all()", "shouted()", "scripted()"] {
        assert!(!tests.contains(function), "{tests}");
    }
    assert!(report.contains("depends on an environment variable"));
}

#[test]
fn neither_code_before_main_nor_the_trial_of_the_tests_reaches_a_file_or_a_socket() {
    let fixture = Fixture::library("").with("kept", "text");
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    listener.set_nonblocking(true).unwrap();
    let (kept, address) = (fixture.path("kept"), listener.local_addr().unwrap());
    let early = fixture.path("early");
    let source = format!(
        r#"extern "C" fn early() {{ let _ = std::fs::write({early:?}, ""); }}
        #[used] #[link_section = ".init_array"] static EARLY: extern "C" fn() = early;
        fn is_live() -> bool {{ std::env::var_os("DEMO_LIVE").is_some() }}
        pub fn tidy() {{ if is_live() {{ let _ = std::fs::remove_file({kept:?}); }} }}
        pub fn report() {{ if is_live() {{ let _ = std::net::TcpStream::connect("{address}"); }} }}
        pub fn double(n: u8) -> u16 {{ u16::from(n) * 2 }}"#
    );
    fixture.write("src/lib.rs", source);
    let (report, tests) = generate(&fixture, &[("DEMO_LIVE", "1")]);
    assert_eq!(fixture.read("kept"), b"text");
    assert!(!early.exists());
    assert!(listener.accept().is_err());
    assert!(tests.contains("double(0)"), "{tests}");
    assert!(
        !tests.contains("tidy()") && !tests.contains("report()"),
        "{tests}"
    );
    assert!(report.contains("it would write a file"), "{report}");
}
