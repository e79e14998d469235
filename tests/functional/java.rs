//! Java subjects.

use serde_json::{Value, json};

use crate::fixture::{Fixture, eventually, list, number, omitted, processes_with};

pub const JUNIT_4: &str =
    "<groupId>junit</groupId><artifactId>junit</artifactId><version>4.12</version>";
const JUNIT_5: &str = "<groupId>org.junit.jupiter</groupId><artifactId>junit-jupiter</artifactId><version>5.10.2</version>";

/// The function of the paper's Fig. 1, on the same lines.
const FIGURE: &str = "package demo; public class App {
  public static int count(int[] values) {
    int counter = 0;
    for (int i = 0; i < values.length; i++) {
      int n = values[i];
      int least = 1;
      if (n % 3 >= least)
        counter++;
    }
    return counter;
  }
}";
const FIGURE_TESTS: &str = "
  @Test public void first() { assertEquals(1, App.count(new int[] {1})); }
  @Test public void second() { assertEquals(2, App.count(new int[] {1, 2, 3})); }";

pub fn project(junit: &str, code: &str, tests: &str) -> Fixture {
    let pom = format!(
        "<project><modelVersion>4.0.0</modelVersion><groupId>demo</groupId><artifactId>demo</artifactId><version>1</version>
         <properties><maven.compiler.source>8</maven.compiler.source><maven.compiler.target>8</maven.compiler.target></properties>
         <dependencies><dependency>{junit}<scope>test</scope></dependency></dependencies></project>"
    );
    let imports = match junit {
        JUNIT_4 => "import org.junit.*; import static org.junit.Assert.*;",
        _ => "import org.junit.jupiter.api.*; import org.junit.jupiter.params.*; import org.junit.jupiter.params.provider.*;
              import static org.junit.jupiter.api.Assertions.*;",
    };
    (Fixture::empty()
        .with("pom.xml", pom)
        .with("src/main/java/demo/App.java", code))
    .with(
        "src/test/java/demo/AppTest.java",
        format!("package demo; {imports} public class AppTest {{ {tests} }}"),
    )
}

/// The outcomes of the one mutant on this line whose description starts like this.
#[track_caller]
pub fn outcomes<'a>(report: &'a Value, line: u64, start: &str) -> &'a Value {
    let is_it = |mutant: &&Value| {
        mutant["line"] == line && mutant["replacement"].as_str().unwrap().starts_with(start)
    };
    let found = Vec::from_iter(list(&report["mutants"]).iter().filter(is_it));
    assert_eq!(found.len(), 1, "{start} in {report:#}");
    &found[0]["outcomes"]
}

#[test]
#[ignore = "needs a JDK and Maven"]
fn the_papers_figure_gives_its_states_and_kills_from_end_to_end() {
    let fixture = project(JUNIT_4, FIGURE, FIGURE_TESTS);
    // Unlike in the paper's Table I, the `for` line also runs before `i` exists, and a brace is no line.
    for (test, states, psc) in [
        ("first", [1, 2, 1, 1, 1, 1, 1], 4.0 / 7.0),
        ("second", [1, 4, 3, 3, 3, 2, 1], 6.0 / 7.0),
    ] {
        let report = fixture.json(&format!("coverage --test {test} --paf table:0.5,1"));
        assert_eq!(
            Vec::from_iter(
                list(&report["lines"])
                    .iter()
                    .map(|line| number(&line["states"]))
            ),
            states
        );
        assert_eq!((&report["lc"], &report["psc"]), (&json!(1.0), &json!(psc)));
        assert!(report.get("decision").is_none());
    }
    let expected = json!({ "demo.AppTest#first": "passed", "demo.AppTest#second": "failed" });
    assert_eq!(
        *outcomes(&fixture.json("mutants"), 6, "Substituted 1 with 0"),
        expected
    );
    fixture.text("sample --sizes 1,2");
    let suites = fixture.suites("results/project.parquet");
    assert!(suites.column("psc_hits").is_ok() && suites.column("decision").is_err());
    assert!(
        fixture
            .text("correlate results/project.parquet")
            .contains("Table III")
    );
    fixture.text("report");
    assert!(
        String::from_utf8(fixture.read("lab-report.html"))
            .unwrap()
            .contains("int least = 1;")
    );
    assert!(!fixture.path("target").exists());
}

#[test]
#[ignore = "needs a JDK and Maven"]
fn each_cell_is_that_of_the_test_alone() {
    let code = "package demo; public class App {
  private static final int BASE = twice(21);
  private static int cached;
  static int twice(int n) { return n * 2; }
  static int base() { return BASE; }
  static int lazily() { if (cached == 0) {
    cached = 7;
  } return cached; }
  static int steps(int n) { int steps = 0; while (n > 1) {
    n = n / 2;
    steps++; } return steps; }
  static int wait(int n) throws Exception { if (n < 0) {
    Thread.sleep(1000000); } return n; }
  static class Bag extends java.util.ArrayList<Integer> { Bag(int n) { super(n); } }
  static java.util.List<Integer> list(boolean isLinked) { return isLinked ? new java.util.LinkedList<>() : new Bag(4); }
}";
    let tests = "
  @Test void base() { assertEquals(42, App.base()); }
  @Test void lazy() { assertEquals(7, App.lazily()); }
  @Nested class Again { @Test void lazy() { assertEquals(7, App.lazily()); } }
  @ParameterizedTest @ValueSource(ints = {2, 3}) void halves(int n) { assertEquals(1, App.steps(n)); }
  @Test void lists() { assertTrue(App.list(false).isEmpty()); }
  @Test void waits() throws Exception { App.wait(1); }";
    let fixture = project(JUNIT_5, code, tests);
    let report = fixture.json("mutants");
    assert_eq!(
        outcomes(&report, 4, "Replaced integer multiplication")["demo.AppTest#base"],
        "failed"
    );
    let both = json!({ "demo.AppTest#lazy": "failed", "demo.AppTest$Again#lazy": "failed" });
    assert_eq!(*outcomes(&report, 7, "Substituted 7 with 8"), both);
    assert_eq!(
        outcomes(&report, 12, "negated conditional")["demo.AppTest#waits"],
        "timeout"
    );
    assert_eq!(
        outcomes(&report, 9, "negated conditional")["demo.AppTest#halves"],
        "failed"
    );
    let check = fixture.json("verify --count 20");
    assert_eq!(
        (&check["cells_checked"], &check["excused"]),
        (&json!(20), &json!([]))
    );
}

#[test]
#[ignore = "needs a JDK and Maven"]
fn a_test_that_fails_hangs_or_exits_is_named_and_leaves_no_jvm() {
    let more = "
  @Test public void fails() { fail(); }
  @Test public void hangs() throws Exception { Thread.sleep(1000000); }
  @Test public void exits() { System.exit(0); }
  @Test @Ignore public void ignored() {}";
    let fixture = project(JUNIT_4, FIGURE, &format!("{FIGURE_TESTS}{more}"));
    let report = fixture.json("mutants --timeout 3");
    assert_eq!(list(&report["tests"]).len(), 2);
    let mut found = omitted(&report, "test");
    found.sort();
    for ((name, reason), (test, cause)) in found.iter().zip([
        ("exits", "ends the JVM"),
        ("fails", "AssertionError"),
        ("hangs", "--timeout"),
        ("ignored", "ignored"),
    ]) {
        assert!(name.ends_with(test) && reason.contains(cause), "{found:?}");
    }
    let home = fixture
        .path("")
        .parent()
        .unwrap()
        .join("cache")
        .display()
        .to_string();
    assert!(found.len() == 4 && processes_with(&home).is_empty());

    let mut lab = fixture.command("coverage --test hangs").spawn().unwrap();
    eventually(|| {
        processes_with(&home)
            .iter()
            .any(|command| command.contains("Worker"))
    });
    lab.kill().unwrap();
    lab.wait().unwrap();
    eventually(|| processes_with(&home).is_empty());
}

#[test]
#[ignore = "needs a JDK and Maven"]
fn tests_that_share_a_file_make_no_false_kill() {
    let tests = "
  @Test public void writes() throws Exception {
    java.io.File file = new java.io.File(\"target/busy\");
    assertTrue(file.createNewFile());
    try { App.count(new int[] {1}); Thread.sleep(200); } finally { file.delete(); }
  }";
    let old = "package demo; public class OldTest extends junit.framework.TestCase {
    public static junit.framework.Test suite() { return new junit.extensions.TestSetup(new junit.framework.TestSuite(OldTest.class)); }
    public void testOne() {}
    public void testOther() {}
  }";
    let report = project(JUNIT_4, FIGURE, tests)
        .with("src/test/java/demo/OldTest.java", old)
        .json("mutants --jobs 2");
    assert_eq!(report["tests"], json!(["demo.AppTest#writes"]));
    // Only an index out of bounds fails this test.
    let is_of_the_loop = |mutant: &Value| mutant["line"] == 4;
    assert!(
        list(&report["mutants"])
            .iter()
            .all(|mutant| is_of_the_loop(mutant) || mutant["status"] == "survived"),
        "{report:#}"
    );
    let left_out = omitted(&report, "test");
    assert_eq!(left_out.len(), 2);
    assert!(
        left_out
            .iter()
            .all(|(_, reason)| reason.contains("cannot run one test alone"))
    );
}

#[test]
#[ignore = "needs a JDK and Maven"]
fn what_does_not_build_or_resolve_gets_its_cause() {
    let fixture = project(
        JUNIT_4,
        &FIGURE.replace("least = 1", "least = one"),
        FIGURE_TESTS,
    );
    fixture.fails("measure", 3, "cannot find symbol");
    fixture.write(
        "gone.toml",
        "[source]\nmaven = 'org.apache.commons:commons-lang3:0.0.0'",
    );
    fixture.fails(
        "measure gone.toml --offline",
        3,
        "cannot resolve org.apache.commons:commons-lang3:0.0.0",
    );
    // A JDK that is found without the PATH.
    let javac = crate::fixture::succeed(
        std::process::Command::new("sh").args(["-c", "readlink -f \"$(command -v javac)\""]),
    );
    let output = (fixture
        .command("measure")
        .env("JAVA_HOME", javac.trim().trim_end_matches("/bin/javac")))
    .env("PATH", "/nowhere")
    .output();
    assert!(String::from_utf8_lossy(&output.unwrap().stderr).contains("install Maven"));
}

#[test]
fn what_cannot_be_measured_is_refused_without_a_jdk() {
    let fixture =
        project(JUNIT_4, FIGURE, FIGURE_TESTS).with("odd.toml", "[source]\nmaven = 'a:<b>:1'");
    fixture.fails("measure odd.toml", 2, "names no Maven artifact");
    fixture.fails(
        "measure --features x",
        2,
        "`features` does not apply to Java",
    );
    fixture.fails("minimize", 2, "only for Rust");
    let output = fixture
        .command("sample lang3-math")
        .env("JAVA_HOME", "/nowhere")
        .output()
        .unwrap();
    assert_eq!(output.status.code(), Some(3));
    assert!(String::from_utf8_lossy(&output.stderr).contains("install a JDK 17 or later"));
}

#[test]
#[ignore = "needs a JDK and Maven"]
fn a_stored_result_is_reused_until_mavens_options_change() {
    let fixture = project(JUNIT_4, FIGURE, FIGURE_TESTS);
    fixture.text("measure");
    let again = fixture.json("measure");
    assert_eq!(again["subjects"][0]["outcomes"]["reused"], true);
    let options = std::env::var("MAVEN_OPTS").unwrap_or_default() + " -Dother=1";
    let output = fixture
        .command("measure")
        .env("MAVEN_OPTS", options)
        .output()
        .unwrap();
    let stderr = String::from_utf8_lossy(&output.stderr);
    assert!(output.status.success(), "{stderr}");
    assert!(
        stderr.contains("the variable MAVEN_OPTS has changed"),
        "{stderr}"
    );
}
