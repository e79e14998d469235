//! `--together` for Java.

use crate::fixture::counts;
use crate::java::{JUNIT_4, project};

#[test]
#[ignore = "needs a JDK and Maven"]
fn tests_that_run_together_see_the_static_fields_of_earlier_ones() {
    let code = "package demo; public class App {
  private static int calls;
  static int next() {
    int seen = calls++;
    return seen;
  }
}";
    let tests = "@Test public void a() { App.next(); } @Test public void b() { App.next(); }";
    let fixture = project(JUNIT_4, code, tests);
    // The first line has one state. At the second, `seen` is 0 in one test and 1 in the next.
    assert_eq!(counts(&fixture.json("coverage --together"), "psc"), (3, 20));
}
