//! A run that comes back to an earlier state ends at once, and no other does.

use crate::fixture::{Fixture, mutant};

/// With `n - 1` for `n + 1`, each loop turns often. What changes in them lies mostly in test code,
/// which has no steps, so that the stack is the same at each step.
const LOOPS: &str = r#"
pub fn stack(n: u32) { let mut i = 0; while counts(&mut i, n + 1) {} }
pub fn heap(n: u32) { let mut i = Box::new(0); while counts(&mut i, n + 1) {} }
pub fn heap_end(n: u32) { let mut all = many(); while counts(all.last_mut().unwrap(), n + 1) {} }
pub fn global(n: u32) { while counts_globally(n + 1) {} }
pub fn clock(n: u32) { let start = Instant::now(); while waits(start, n + 1) {} }
pub fn chance(n: u32) { while loses(n + 1) {} }
pub fn stuck(n: u32) { while turns(n + 1) > 0 {} }
pub fn circling(n: u32) { let mut i = 0; while turns(n + 1) > 0 { i = around(i) } }
pub fn allocating(n: u32) { while turns(n + 1) > 0 { drop(n.to_string()) } }
pub fn growing(n: u32) { let mut all = vec![]; while turns(n + 1) > 0 { all.push(n) } }
use std::sync::atomic::{AtomicU32, Ordering::SeqCst};
use std::time::Instant;
static COUNT: AtomicU32 = AtomicU32::new(0);
extern "C" { fn getrandom(to: *mut u32, bytes: usize, flags: u32) -> isize; }
use helpers::*;
#[cfg(test)] mod helpers {
    use super::*;
    pub fn turns(n: u32) -> u32 { if n == 0 { 20_000 } else { 0 } }
    pub fn counts(i: &mut u32, n: u32) -> bool { *i += 1; *i < turns(n) }
    pub fn counts_globally(n: u32) -> bool { COUNT.fetch_add(1, SeqCst) < turns(n) }
    pub fn many() -> Vec<u32> { vec![0; 1 << 18] }
    pub fn waits(start: Instant, n: u32) -> bool { start.elapsed().as_nanos() / 200 < turns(n).into() }
    pub fn loses(n: u32) -> bool { let mut drawn = 0; unsafe { getrandom(&mut drawn, 4, 0) }; drawn % (turns(n) + 1) != 0 }
    pub fn around(i: u32) -> u32 { (i + 1) % 100 }
}
"#;
const FINITE: [&str; 6] = ["stack", "heap", "heap_end", "global", "clock", "chance"];
const ENDLESS: [&str; 4] = ["stuck", "circling", "allocating", "growing"];

#[test]
fn a_loop_that_ends_is_never_taken_for_a_cycle() {
    let names = FINITE.iter().chain(&ENDLESS);
    let tests = names
        .clone()
        .map(|name| format!("#[test] fn {name}_test() {{ {name}(1) }}\n"));
    let fixture = Fixture::library(&format!("{LOOPS}{}", tests.collect::<String>()));
    let report = fixture.json("mutants --matrix");
    for (name, line) in names.zip(2..) {
        let expected = if FINITE.contains(name) {
            "passed"
        } else {
            "timeout"
        };
        let outcomes = &mutant(&report, line, "+", "-")["outcomes"];
        assert_eq!(outcomes[format!("demo::{name}_test")], expected, "{name}");
    }
    assert_eq!(
        report,
        fixture.json("mutants --matrix --no-shortcut cycles")
    );
}

#[test]
fn a_cycle_is_proven_endless_and_needs_no_long_run() {
    let fixture =
        Fixture::library("pub fn spin(n: u8) { while n > 5 {} }\n#[test] fn spins() { spin(5) }");
    let has_long_run = |options: &str| {
        let output = fixture.run(&format!(
            "mutants --operators pit --format json -v {options}"
        ));
        let report = serde_json::from_slice(&output.stdout).unwrap();
        assert_eq!(mutant(&report, 1, ">", ">=")["status"], "timeout");
        String::from_utf8_lossy(&output.stderr)
            .contains("telling a slow mutant from an endless one")
    };
    assert!(!has_long_run(""));
    assert!(has_long_run("--no-shortcut cycles"));
}
