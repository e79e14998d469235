//! The logical path graph of a rule base, against hand calculations and against the engine's trace.

use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use serde_json::{Value, json};

use crate::fixture::{Fixture, counts, list, number, omitted};

const EXAMPLES: &str = "/usr/share/doc/clips-common/examples";

const GREENHOUSE: &str = "\
(defrule hot (temperature ?t&:(> ?t 30))
  => (assert (fan on)))                       ;//= 2
(defrule wet (humidity high)
  => (assert (window shut)))                  ;//= 1
(defrule both (fan on) (window shut)
  => (assert (count 3)))                      ;//= 1
(defrule <tick>\\ ?f <- (count ?n&~0)
  => (retract ?f)                             ;//= 3
  (assert (count (- ?n 1)))                   ;//= 3
  (if (= ?n 1) then                           ;//= 3
    (printout t \"aired\" crlf)))             ;//= 1
(defrule off (fan off)
  =>)                                         ;//= 0
";

/// The edges or the paths of a report's graph that no test takes.
fn missed(report: &Value, part: &str) -> Vec<Value> {
    let all = list(&report["graph"][part]).iter();
    all.filter(|item| item["taken"] == false).cloned().collect()
}

#[test]
#[ignore = "needs clips"]
fn a_small_rule_base_has_the_coverage_worked_out_by_hand_and_is_drawn_from_stored_files() {
    let fixture = Fixture::empty()
        .with("house.clp", GREENHOUSE)
        .with("tests/muggy.fct", "(temperature 35) (humidity high)")
        .with("tests/dry.fct", "(temperature 40)")
        .with("tests/cold.fct", "(temperature 5)");
    let report = fixture.check_states("house.clp", "");
    assert_eq!(report["graph"]["cyclomatic_number"], 4);
    let scores = ["fired_rules", "rule_edges", "basis_paths"].map(|name| counts(&report, name));
    assert_eq!(scores, [(4, 5), (7, 9), (3, 4)]);
    let unfollowed = json!({ "nodes": ["(start)", "off", "(end)"], "taken": false });
    assert_eq!(missed(&report, "paths"), [unfollowed]);
    let dry = fixture.json("coverage --test dry");
    assert_eq!(counts(&dry, "rule_edges").0, 1);
    let dot = fixture.text("coverage --format dot");
    assert!(
        dot.contains("n4 [label=\"<tick>\\\\\", shape=box];\n"),
        "{dot}"
    );

    fixture.text("sample --sizes 1,2 --count 3 --function wet --function tick");
    std::fs::remove_file(fixture.path("house.clp")).unwrap();
    fixture.text("report results/project.parquet");
    let page = String::from_utf8(fixture.read("lab-report.html")).unwrap();
    assert!(page.contains("Logical paths of project"));
    assert!(page.contains(">&lt;tick&gt;\\</text>"));
}

/// Writes random rules over a few relations of their own, whose names end in `suffix`.
struct Writer<'a> {
    random: &'a mut ChaCha8Rng,
    suffix: usize,
}

impl Writer<'_> {
    fn pick(&mut self, choices: &[&'static str]) -> &'static str {
        choices.choose(self.random).unwrap()
    }

    /// A fact or a pattern with one of these fields in each place.
    fn fact(&mut self, fields: &[&'static str]) -> String {
        let (suffix, [one, other]) = (self.suffix, [(); 2].map(|()| self.pick(fields)));
        match self.random.random_range(0..4) {
            0 => format!("(t{suffix} (x {one}) (y {other}))"),
            1 => format!("(a{suffix} {one} {other})"),
            2 => format!("(a{suffix} {one})"),
            _ => format!("(b{suffix} {one})"),
        }
    }

    fn pattern(&mut self) -> String {
        self.fact(&["1", "2", "?", "?", "~1", "2|3"])
    }

    fn condition(&mut self, depth: u32) -> String {
        if depth == 0 || self.random.random_bool(0.4) {
            return self.pattern();
        }
        let keyword = self.pick(&["not", "not", "exists", "forall", "or", "and"]);
        let first = self.condition(depth - 1);
        match keyword {
            "not" => format!("(not {first})"),
            _ => format!("({keyword} {first} {})", self.condition(depth - 1)),
        }
    }

    fn rule(&mut self, number: usize) -> String {
        let (suffix, first) = (self.suffix, self.pattern());
        let mut conditions = format!("?f <- {first}");
        if self.random.random_bool(0.25) {
            conditions = format!("(logical {} {conditions})", self.condition(1));
        }
        let values = ["1", "2", "3"];
        let action = match self.random.random_range(0..5) {
            0 if first.starts_with("(t") => format!("(modify ?f (x {}))", self.pick(&values)),
            0 | 1 => "(retract ?f)".into(),
            2 => format!("(retract ?f) (assert {})", self.fact(&values)),
            3 => format!("(make{suffix})"),
            _ => format!("(assert {})", self.fact(&values)),
        };
        let last = self.condition(2);
        format!("(defrule r{suffix}-{number} {conditions} {last} => {action})\n")
    }
}

#[test]
#[ignore = "needs clips"]
fn on_random_rule_bases_each_traced_edge_is_in_the_graph() {
    let random = &mut ChaCha8Rng::seed_from_u64(22);
    let (mut rules, fixture) = (String::new(), Fixture::empty());
    for suffix in 0..40 {
        let mut writer = Writer { random, suffix };
        let made = writer.fact(&["1", "2"]);
        rules += &format!("(deftemplate t{suffix} (slot x) (slot y))\n");
        rules += &format!("(deffunction make{suffix} () (assert {made}))\n");
        rules.extend((0..6).map(|number| writer.rule(number)));
        let facts = String::from_iter((0..5).map(|_| writer.fact(&["1", "2", "3"])));
        let commands = format!("(assert {facts})\n(run 50)");
        fixture.write(&format!("tests/{suffix}.bat"), commands);
    }
    let report = fixture.with("a.clp", rules).json("coverage");
    assert_eq!(omitted(&report, "states"), []);
    assert_eq!(omitted(&report, "test"), []);
    assert!(counts(&report, "rule_edges").0 > 100);
}

#[test]
#[ignore = "needs clips and clips-common"]
fn the_installed_examples_get_graphs_that_hold_each_traced_edge() {
    let answered = |answers: &str| format!("{answers} ").replace(' ', "\n").repeat(60);
    let fixture = Fixture::empty()
        .with("none/t.in", "")
        .with("yes-no/t.in", answered("yes no no"))
        .with("yes-no/t.bat", "(run 40)")
        .with("ones/t.in", answered("1 1 1"))
        .with("ones/t.bat", "(run 25)")
        .with("hands/t.in", answered("r y p y s n"))
        .with("moves/t.in", answered("1 2 3 r y unknown"))
        .with("moves/t.bat", "(run 60)");
    let check = |arguments: String| {
        let report = fixture.json(&format!("coverage {EXAMPLES}/{arguments}"));
        let doubts = [omitted(&report, "states"), omitted(&report, "test")];
        assert_eq!(doubts.concat(), [], "{arguments}");
        let number = number(&report["graph"]["cyclomatic_number"]);
        assert_eq!(counts(&report, "basis_paths").1, number, "{arguments}");
        assert!(counts(&report, "rule_edges").0 > 0, "{arguments}");
    };
    for (tests, programs) in [
        ("none", "dilemma1 dilemma2 dilemma3 mab wordgame zebra"),
        ("yes-no", "animal auto nematode"),
        ("ones", "rx7 stove usedcar"),
        ("moves", "cam ttt wine"),
        ("hands", "rpc"),
    ] {
        for program in programs.split(' ') {
            check(format!(". -p {program} --test-package {tests}"));
        }
    }
    check("circuit -p electrnc,circuit1 --test-package none".into());
    let sudoku = "sudoku -p sudoku,solve,output-frills --test-package puzzles";
    check(format!("{sudoku} --test 2x2 --test 3x3-p2"));
}
