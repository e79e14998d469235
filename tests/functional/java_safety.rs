//! Java mutants do no harm, and their kills are real, fresh and never lost.

use std::fs;
use std::process::Stdio;

use serde_json::{Value, json};

use crate::fixture::{Fixture, eventually, list, omitted};
use crate::java::{JUNIT_4, outcomes, project};

const SUM: &str = "package demo; public class App {
  static int sum(int a, int b) { return a + b; }
  static int next(int a) { return a + 1; }
}";

fn statuses(report: &Value) -> Vec<&str> {
    let mutants = list(&report["mutants"]).iter();
    mutants
        .filter_map(|mutant| mutant["status"].as_str())
        .collect()
}

#[test]
#[ignore = "needs a JDK and Maven"]
fn a_mutant_that_deletes_a_file_outside_does_no_harm_and_is_not_killed_for_it() {
    let outside = Fixture::empty().with("kept", "text");
    let code = format!(
        "package demo; public class App {{
  static void tidy(boolean isAsked) throws Exception {{ if (isAsked) {{
    java.nio.file.Files.delete(java.nio.file.Paths.get({:?})); }} }}
}}",
        outside.path("kept")
    );
    let tests = "@Test public void tidies() throws Exception { App.tidy(false); }";
    let fixture = project(JUNIT_4, &code, tests);
    let report = fixture.json("mutants");
    let outcome = &outcomes(&report, 2, "negated conditional")["demo.AppTest#tidies"];
    if fixture
        .text("measure --format json")
        .contains("\"overlays\"")
    {
        assert_eq!(outcome, "passed");
        fixture.text("verify --count 4");
    } else {
        assert_eq!(outcome, "unmeasured");
        assert!(omitted(&report, "mutant")[0].1.contains("--allow-write"));
    }
    assert_eq!(outside.read("kept"), b"text");
}

#[test]
#[ignore = "needs a JDK and Maven"]
fn leftovers_ports_and_chance_kill_nothing() {
    let tests = r#"
  @Test public void leaves() throws Exception {
    App.sum(1, 2);
    assertTrue(new java.io.File("target/left").createNewFile());
  }
  @Test public void leavesTemporary() throws Exception {
    App.sum(1, 2);
    assertTrue(new java.io.File(System.getProperty("java.io.tmpdir"), "left").createNewFile());
  }
  @Test public void listens() throws Exception {
    App.sum(1, 2);
    new java.net.ServerSocket(PORT, 1, java.net.InetAddress.getLoopbackAddress());
  }
  @Test public void varies() { App.next(1); assertTrue(Math.random() > 0.1); }"#;
    let free = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let tests = tests.replace("PORT", &free.local_addr().unwrap().port().to_string());
    drop(free);
    let report = project(JUNIT_4, SUM, &tests).json("mutants --jobs 2");
    assert_eq!(list(&report["tests"]).len(), 4, "{report:#}");
    assert_eq!(statuses(&report), ["survived"; 5]);
}

#[test]
#[ignore = "needs a JDK and Maven"]
fn a_slower_mutant_survives_and_an_endless_one_is_a_timeout() {
    let code = "package demo; public class App {
  static void spin(boolean isLong) { int turns = isLong ? 5000000 : 1;
    while (turns > 0) {
      turns = Math.decrementExact(turns); } }
  static void await(boolean isLate) {
    while (isLate) { } }
}";
    let tests = "@Test public void ends() { App.spin(false); App.await(false); }";
    let fixture = project(JUNIT_4, code, tests);
    let report = fixture.json("mutants");
    for (line, outcome) in [(2, "passed"), (6, "timeout")] {
        let expected = json!({ "demo.AppTest#ends": outcome });
        assert_eq!(*outcomes(&report, line, "negated conditional"), expected);
    }
    assert_eq!(fixture.json("verify --count 20")["excused"], json!([]));
}

#[test]
#[ignore = "needs a JDK and Maven"]
fn finished_pairs_outlast_a_kill_until_a_file_that_they_read_changes() {
    let outside = Fixture::empty().with("mode", "strict");
    let tests = format!(
        "@Test public void adds() throws Exception {{
    Thread.sleep(200);
    int sum = App.sum(App.next(1), 2);
    if (new java.io.File({:?}).length() > 0) {{ assertEquals(4, sum); }}
  }}",
        outside.path("mode")
    );
    let fixture = project(JUNIT_4, SUM, &tests);
    let journal = || {
        let folders = fs::read_dir(fixture.path("../cache")).unwrap().flatten();
        let files = folders.flat_map(|folder| fs::read_dir(folder.path().join("work")));
        let mut files = files.flatten().flatten();
        let file = files.find(|file| file.file_name().to_string_lossy().starts_with("journal"));
        file.map_or(String::new(), |file| {
            fs::read_to_string(file.path()).unwrap()
        })
    };
    let mut lab = fixture
        .command("mutants")
        .stderr(Stdio::null())
        .spawn()
        .unwrap();
    eventually(|| journal().ends_with('}'));
    lab.kill().unwrap();
    lab.wait().unwrap();
    let finished = journal();
    assert_eq!(statuses(&fixture.json("mutants")), ["killed"; 5]);
    // Each pair has been run to its end once.
    assert!(journal().starts_with(&finished));
    assert_eq!(journal().trim().lines().count(), 5);

    outside.write("mode", "");
    assert_eq!(statuses(&fixture.json("mutants")), ["survived"; 5]);
}
