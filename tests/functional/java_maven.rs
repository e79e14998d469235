//! The modules, the tests and their settings are those of `mvn test`.

use std::collections::BTreeMap;

use serde_json::{Value, json};

use crate::fixture::{Fixture, list, number, omitted};

const JUNIT_4: &str = "junit:junit:4.13.2";
const JUPITER: &str = "org.junit.jupiter:junit-jupiter:5.13.4";

/// A POM of the group `demo`. Each dependency is `group:artifact:version`.
fn pom(name: &str, dependencies: &[&str], more: &str) -> String {
    let mut listed = String::new();
    for coordinates in dependencies {
        let parts = Vec::from_iter(coordinates.split(':'));
        listed += &format!(
            "<dependency><groupId>{}</groupId><artifactId>{}</artifactId><version>{}</version></dependency>",
            parts[0], parts[1], parts[2]
        );
    }
    format!(
        "<project><modelVersion>4.0.0</modelVersion>
         <groupId>demo</groupId><artifactId>{name}</artifactId><version>1</version>
         <properties><maven.compiler.source>8</maven.compiler.source><maven.compiler.target>8</maven.compiler.target>
           <late>-Dlate=yes</late></properties>
         <dependencies>{listed}</dependencies>{more}</project>"
    )
}

fn surefire(configuration: &str) -> String {
    format!(
        "<plugins><plugin><artifactId>maven-surefire-plugin</artifactId><version>3.2.5</version>
         <configuration>{configuration}</configuration></plugin></plugins>"
    )
}

/// A class with a method of each name that adds two numbers. The first is on line 2.
fn sums(class: &str, methods: &[&str]) -> String {
    let mut source = format!("package demo; public class {class} {{\n");
    for method in methods {
        source += &format!("  public static int {method}(int a, int b) {{ return a + b; }}\n");
    }
    source + "}"
}

/// The status of the mutant that turns each `+` into `-`, by its file's first folder and its function.
fn additions(report: &Value) -> Value {
    let mut statuses = BTreeMap::new();
    for mutant in list(&report["mutants"]) {
        let text = |key: &str| mutant[key].as_str().unwrap();
        if text("replacement").contains("addition") {
            let (module, _) = text("file").split_once("src/").unwrap();
            statuses.insert(format!("{module}{}", text("function")), text("status"));
        }
    }
    json!(statuses)
}

/// `checks` tests `core`. `other` has a class and a test of the same names as `core`.
fn reactor() -> Fixture {
    let parent =
        "<parent><groupId>demo</groupId><artifactId>top</artifactId><version>1</version></parent>";
    let modules = "<packaging>pom</packaging>
        <modules><module>core</module><module>checks</module><module>other</module></modules>";
    let test = |class: &str, body: &str| {
        format!(
            "package demo; public class {class} {{ @org.junit.Test public void adds() {{ {body} }} }}"
        )
    };
    let far = "assert new java.io.File(\"src/test/java/demo/FarTest.java\").exists(); assert Sum.far(1, 2) == 3;";
    Fixture::empty()
        .with("pom.xml", pom("top", &[JUNIT_4], modules))
        .with("core/pom.xml", pom("core", &[], parent))
        .with(
            "core/src/main/java/demo/Sum.java",
            sums("Sum", &["near", "far"]),
        )
        .with(
            "core/src/test/java/demo/SumTest.java",
            test("SumTest", "assert Sum.near(1, 2) == 3;"),
        )
        .with("checks/pom.xml", pom("checks", &["demo:core:1"], parent))
        .with(
            "checks/src/test/java/demo/FarTest.java",
            test("FarTest", far),
        )
        .with("other/pom.xml", pom("other", &[], parent))
        .with("other/src/main/java/demo/Sum.java", sums("Sum", &["near"]))
        .with(
            "other/src/test/java/demo/SumTest.java",
            test("SumTest", "Sum.near(1, 2);"),
        )
}

#[test]
#[ignore = "needs a JDK and Maven"]
fn in_the_root_of_a_reactor_tests_kill_the_mutants_of_the_modules_that_they_load() {
    let without_mutants = "package demo; class Idle { void rest() {} }";
    let fixture = reactor().with("checks/src/main/java/demo/Idle.java", without_mutants);
    let report = fixture.json("mutants");
    assert_eq!(
        report["tests"],
        json!([
            "core/demo.SumTest#adds",
            "demo.FarTest#adds",
            "other/demo.SumTest#adds"
        ])
    );
    assert_eq!(
        additions(&report),
        json!({ "core/Sum.near": "killed", "core/Sum.far": "killed", "other/Sum.near": "survived" })
    );
    assert!(!fixture.path("core/target").exists());

    let coverage = fixture.json("coverage");
    let is_run = |line: &&Value| line["line"] == 2 && line["states"] == 1;
    let run = list(&coverage["lines"]).iter().filter(is_run);
    assert_eq!(
        Vec::from_iter(run.map(|line| &line["file"])),
        [
            "core/src/main/java/demo/Sum.java",
            "other/src/main/java/demo/Sum.java"
        ]
    );
}

#[test]
#[ignore = "needs a JDK and Maven"]
fn a_module_with_only_tests_measures_the_siblings_that_it_needs() {
    let fixture = reactor().with("other/src/main/java/demo/Sum.java", "is never compiled");
    let report = fixture.json("mutants checks");
    assert_eq!(
        additions(&report),
        json!({ "../core/Sum.near": "uncovered", "../core/Sum.far": "killed" })
    );
}

#[test]
#[ignore = "needs a JDK and Maven"]
fn the_pool_and_its_settings_are_surefires() {
    let configuration = "
        <excludes><exclude>**/Manual*</exclude></excludes><excludedGroups>slow</excludedGroups>
        <argLine>@{late} -XX:+UseParallelGC -Dspaced='a b'</argLine><enableAssertions>false</enableAssertions>
        <systemPropertyVariables><built>${project.build.directory}</built></systemPropertyVariables>
        <environmentVariables><MODE>full</MODE></environmentVariables>
        <workingDirectory>data</workingDirectory>";
    let tests = r#"package demo;
import static org.junit.jupiter.api.Assertions.*;
import org.junit.jupiter.api.*; import org.junit.jupiter.params.*; import org.junit.jupiter.params.provider.*;
class AppTest extends Base {
  @Test void settings() {
    assertEquals("yes, a b, on, full", String.join(", ",
      System.getProperty("late"), System.getProperty("spaced"), System.getProperty("flag"), System.getenv("MODE")));
    assertTrue(new java.io.File(System.getProperty("built"), "classes/demo/App.class").exists());
    assertTrue(new java.io.File("input").exists() && new java.io.File("../../beside").exists());
    assertNotNull(ClassLoader.getSystemResource("demo/AppTest.class"));
    assert false;
    assertEquals(3, App.set(1, 2));
  }
  @Test @Tag("slow") void slow() { assertEquals(3, App.left(1, 2)); }
}
abstract class Base { @Nested class Inner { @Test void inherited() { assertEquals(3, App.nested(1, 2)); } } }
@ParameterizedClass @ValueSource(ints = {1, 2})
class EachTest { @Parameter int n; @Test void each() { assertEquals(n + 2, App.each(n, 2)); } }
class ManualTest { @Test void manual() { assertEquals(3, App.left(1, 2)); } }
class LiveIT { @Test void live() { assertEquals(3, App.left(1, 2)); } }"#;
    let elsewhere = Fixture::empty();
    let folder = elsewhere.path("out");
    let build = format!(
        "<build><directory>{}</directory>{}</build>",
        folder.display(),
        surefire(configuration)
    );
    let fixture = Fixture::empty()
        .with("beside", "")
        .with("app/pom.xml", pom("app", &[JUPITER], &build))
        .with("app/.mvn/maven.config", "-Dflag=on")
        .with("app/data/input", "")
        .with(
            "app/src/main/java/demo/App.java",
            sums("App", &["set", "nested", "each", "left"]),
        )
        .with("app/src/test/java/demo/AppTest.java", tests);
    let report = fixture.json("mutants app");
    assert_eq!(
        report["tests"],
        json!([
            "demo.AppTest#settings",
            "demo.AppTest$Inner#inherited",
            "demo.EachTest#each"
        ]),
        "{}",
        report["omissions"]
    );
    assert_eq!(
        additions(&report),
        json!({ "App.set": "killed", "App.nested": "killed", "App.each": "killed", "App.left": "uncovered" })
    );
    assert!(!folder.exists());
}

#[test]
#[ignore = "needs a JDK and Maven"]
fn suites_and_categories_of_junit_4_choose_the_tests_and_stryker_is_told_the_language() {
    let configuration = "<includes><include>**/All.java</include></includes><excludedGroups>demo.App</excludedGroups>";
    let all = "package demo; import org.junit.runners.Suite;
        @org.junit.runner.RunWith(Suite.class) @Suite.SuiteClasses(Member.class) public class All {}";
    let member = "package demo; public class Member {
        @org.junit.Test public void quick() { App.sum(1, 2); }
        @org.junit.Test @org.junit.experimental.categories.Category(App.class) public void slow() {} }";
    let build = format!(
        "<build><directory>build</directory>{}</build>",
        surefire(configuration)
    );
    let fixture = Fixture::empty()
        .with("pom.xml", pom("app", &[JUNIT_4], &build))
        .with("src/main/java/demo/App.java", sums("App", &["sum"]))
        .with("src/test/java/demo/All.java", all)
        .with("src/test/java/demo/Member.java", member);
    let report: Value = serde_json::from_str(&fixture.text("mutants --format stryker")).unwrap();
    assert_eq!(
        report["files"]["src/main/java/demo/App.java"]["language"],
        "java"
    );
    let files = Vec::from_iter(report["testFiles"].as_object().unwrap().values());
    assert_eq!(
        json!(files),
        json!([{ "tests": [{ "id": "0", "name": "demo.Member#quick" }] }])
    );
}

#[test]
#[ignore = "needs a JDK and Maven"]
fn the_methods_and_groups_of_testng_form_a_pool() {
    let tests = "package demo; import org.testng.annotations.Test; public class AppTest {
        @Test public void quick() { org.testng.Assert.assertEquals(App.quick(1, 2), 3); }
        @Test(groups = \"slow\") public void slow() { org.testng.Assert.assertEquals(App.slow(1, 2), 3); } }";
    let build = format!(
        "<build>{}</build>",
        surefire("<excludedGroups>slow</excludedGroups>")
    );
    let report = Fixture::empty()
        .with("pom.xml", pom("app", &["org.testng:testng:7.9.0"], &build))
        .with(
            "src/main/java/demo/App.java",
            sums("App", &["quick", "slow"]),
        )
        .with("src/test/java/demo/AppTest.java", tests)
        .json("mutants");
    assert_eq!(
        additions(&report),
        json!({ "App.quick": "killed", "App.slow": "uncovered" })
    );
}

#[test]
#[ignore = "needs a JDK and Maven"]
fn a_class_that_mockito_rewrites_is_traced_only_where_its_own_code_runs() {
    let tests = "package demo; import static org.mockito.Mockito.*; public class AppTest {
        @org.junit.Test public void mocks() {
          try (org.mockito.MockedStatic<App> app = mockStatic(App.class)) {
            app.when(() -> App.stubbed(1, 2)).thenReturn(0);
            app.when(() -> App.real(anyInt(), anyInt())).thenCallRealMethod();
            assert App.stubbed(1, 2) + App.real(1, 2) + App.real(3, 4) == 10;
          } } }";
    let fixture = Fixture::empty()
        .with(
            "pom.xml",
            pom("app", &[JUNIT_4, "org.mockito:mockito-core:5.11.0"], ""),
        )
        .with(
            "src/main/java/demo/App.java",
            sums("App", &["stubbed", "real"]),
        )
        .with("src/test/java/demo/AppTest.java", tests);
    let report = fixture.json("coverage");
    let states = list(&report["lines"])
        .iter()
        .map(|line| number(&line["states"]));
    assert_eq!(Vec::from_iter(states), [0, 2]);
    assert_eq!(omitted(&report, "states"), []);
}

#[test]
#[ignore = "needs a JDK and Maven"]
fn a_project_whose_tests_surefire_skips_is_refused_for_that() {
    let build = format!("<build>{}</build>", surefire("<skipTests>true</skipTests>"));
    let test = "package demo; public class AppTest { @org.junit.Test public void adds() {} }";
    Fixture::empty()
        .with("pom.xml", pom("app", &[JUNIT_4], &build))
        .with("src/main/java/demo/App.java", sums("App", &["sum"]))
        .with("src/test/java/demo/AppTest.java", test)
        .fails("mutants", 3, "`mvn test` runs no test in this folder");
}
