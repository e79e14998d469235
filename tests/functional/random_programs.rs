//! Random programs. Instrumenting one changes no result and no drop, and each switched mutant
//! behaves as its plain edit.
//!
//! A program's test compares nothing: it tells its whole trace to a witness. The traces of all runs
//! under `lab` must be those of the plain edits, built by rustc alone.

use std::collections::BTreeSet;
use std::process::Command;

use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;

use crate::fixture::{Fixture, list, number, omitted, package, succeed};
use crate::witness::Witness;

const FUNCTIONS: usize = 6;
/// Values that log when they are made and dropped, and fuel that ends every loop.
const SUPPORT: &str = r#"
use std::cell::RefCell;
thread_local!(static LOG: RefCell<Vec<i32>> = RefCell::default());
pub fn log(n: i32) -> i32 { LOG.with_borrow_mut(|it| it.push(n)); n }
pub fn burn() -> i32 { assert!(LOG.with_borrow(Vec::len) < 200); log(0) }
pub struct Noisy(pub i32);
impl Noisy {
    pub fn get(&self) -> i32 { log(self.0) }
    pub fn take(self) -> i32 { self.0 }
}
impl Drop for Noisy { fn drop(&mut self) { log(!self.0); } }
pub fn trace(name: &str, function: fn(i32, i32) -> i32) {
    let run = |(a, b)| (std::panic::catch_unwind(|| function(a, b)).ok(), LOG.take());
    tell(&format!("{name} {:?}", [(0, 1), (3, 2), (-2, 5), (7, 7)].map(run)));
}
"#;

struct Generator(ChaCha8Rng);

impl Generator {
    /// Fills a random template: `#` is a number, `?` a condition and `@` a statement.
    fn expand(&mut self, leaves: &[&str], branches: &[&str], depth: u32) -> String {
        let choices = if depth == 0 { leaves } else { branches };
        let template = choices[self.0.next_u32() as usize % choices.len()];
        let part = |character| {
            let depth = self.0.next_u32() % depth.max(1);
            match character {
                '#' => self.number(depth),
                '?' => self.condition(depth),
                '@' => self.statement(depth),
                other => other.to_string(),
            }
        };
        template.chars().map(part).collect()
    }

    fn number(&mut self, depth: u32) -> String {
        let leaves = ["a", "b", "x", "1", "3", "log(a)", "Noisy(b).get()"];
        let branches = [
            "# + #",
            "# - # * #",
            "# * # - #",
            "# % 5 + #",
            "(# & # | #)",
            "(# ^ # << 1)",
            "-(#)",
            "log(#)",
            "Noisy(#).get().min(#)",
            "Noisy(#).take()",
            "(if ? { # } else { # })",
            "(|n: i32| n + #)(#)",
            "(match # { 1 => #, n if n > a => #, _ => # })",
            "Some(Noisy(#).get()).unwrap_or(#)",
            "({ let v = Noisy(#); v.0 - Noisy(#).get() })",
        ];
        self.expand(&leaves, &branches, depth)
    }

    fn condition(&mut self, depth: u32) -> String {
        let leaves = ["a < b", "x != 1", "Noisy(a).get() >= b"];
        let branches = ["# > #", "# == #", "? && ? && ?", "? || ? && ?", "!(?)"];
        self.expand(&leaves, &branches, depth)
    }

    fn statement(&mut self, depth: u32) -> String {
        let leaves = ["x += a;", "log(x);", "let _kept = Noisy(x);"];
        let branches = [
            "x = #;",
            "x -= #;",
            "let _lent = &Noisy(#);",
            "let moved = Noisy(#); @ drop(moved);",
            "if ? { @ } else if ? { return #; }",
            "while burn() > x % 3 { @ x += 1; }",
            "for i in 0..(#) % 3 { let _each = Noisy(i + burn()); if ? { continue; } @ drop(Noisy(#).get()) }",
            "loop { let _ = burn(); @ if ? { break; } x += 2; }",
            "if let Some(n) = Some(Noisy(#).get()).filter(|n| *n > b) { x ^= n; } else { @ }",
        ];
        self.expand(&leaves, &branches, depth)
    }

    /// On one line.
    fn function(&mut self, name: usize) -> String {
        let body = [self.statement(3), self.statement(2), self.number(3)].join(" ");
        format!("pub fn f{name}(a: i32, b: i32) -> i32 {{ let mut x = a; {body} }}")
    }
}

fn traces(witness: &Witness) -> BTreeSet<String> {
    witness.take().into_iter().collect()
}

/// The traces of these functions, each as its line, in a program that `lab` never sees.
fn plain_traces(
    (fixture, witness): (&Fixture, &Witness),
    edition: &str,
    functions: &[(usize, String)],
) -> BTreeSet<String> {
    let (mut program, mut calls) = (
        format!("mod support {{ {SUPPORT}{} }}\n", witness.source()),
        String::new(),
    );
    for (index, (name, function)) in functions.iter().enumerate() {
        program += &format!("mod m{index} {{ use crate::support::*; {function} }}\n");
        calls += &format!("support::trace(\"f{name}\", m{index}::f{name});");
    }
    fixture.write(
        "../plain.rs",
        format!("{program}fn main() {{ std::panic::set_hook(Box::new(|_| ())); {calls} }}"),
    );
    let arguments = ["plain.rs", "--cap-lints=allow", "--edition", edition];
    succeed(
        Command::new("rustc")
            .args(arguments)
            .current_dir(fixture.path("..")),
    );
    succeed(&mut Command::new(fixture.path("../plain")));
    traces(witness)
}

fn check(seed: u64, edition: &str) {
    let mut generator = Generator(ChaCha8Rng::seed_from_u64(seed));
    let originals: Vec<_> = (0..FUNCTIONS)
        .map(|name| (name, generator.function(name)))
        .collect();
    let mut source: String = originals.iter().map(|(_, it)| format!("{it}\n")).collect();
    source += "mod support; use support::*;";
    source.extend(
        (0..FUNCTIONS)
            .map(|number| format!("#[test] fn t{number}() {{ trace(\"f{number}\", f{number}) }}")),
    );
    let witness = Witness::start();
    let fixture = Fixture::library(&source)
        .with("Cargo.toml", package("demo", "").replace("2021", edition))
        .with("src/support.rs", SUPPORT.to_owned() + &witness.source());
    let lab = |arguments: &str| fixture.json(&format!("{arguments} --file src/lib.rs"));
    assert_eq!(omitted(&lab("coverage"), "flow"), [], "seed {seed}");
    assert_eq!(
        traces(&witness),
        plain_traces((&fixture, &witness), edition, &originals),
        "seed {seed}"
    );

    let report = lab("mutants --matrix");
    let switched = traces(&witness);
    let mut functions = originals.clone();
    for it in list(&report["mutants"])
        .iter()
        .filter(|mutant| mutant["status"] != "unviable")
    {
        assert!(
            it["status"] == "survived" || it["status"] == "uncovered",
            "seed {seed}: {it}"
        );
        let (name, mut function) = originals[number(&it["line"]) as usize - 1].clone();
        let start = number(&it["column"]) as usize - 1;
        let span = start..start + it["original"].as_str().unwrap().len();
        function.replace_range(span, &format!(" {} ", it["replacement"].as_str().unwrap()));
        functions.push((name, function));
    }
    let plain = plain_traces((&fixture, &witness), edition, &functions);
    assert!(
        plain.len() > 10 * FUNCTIONS,
        "seed {seed}: the mutants must differ"
    );
    let odd: Vec<_> = switched.symmetric_difference(&plain).collect();
    assert!(odd.is_empty(), "seed {seed}: {odd:#?} in\n{source}");
}

#[test]
fn generated_programs_behave_as_their_plain_edits() {
    for (seed, edition) in (0..).zip(["2018", "2021", "2024"]) {
        check(seed, edition);
    }
}

#[test]
#[ignore = "it takes a minute"]
fn many_more_generated_programs_do_too() {
    for seed in 3..15 {
        check(seed, if seed % 2 == 0 { "2021" } else { "2024" });
    }
}
