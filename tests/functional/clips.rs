//! Rule bases in CLIPS: their tests, their mutants, and programs that get in the way.

use std::fs;

use serde_json::{Value, json};

use crate::fixture::{Fixture, counts, list, mutant, number, omitted};

const COUNTDOWN: &str = "\
(defrule ask (not (count ?)) (not (done))
  => (assert (count (read))))
(defrule tick ?f <- (count ?n&:(> ?n 0))
  => (retract ?f)
  (assert (count (- ?n 1))))
(defrule stop (declare (salience 5)) (count 0)
  => (printout t \"lift-off\" crlf)
  (halt))
(defrule spare (abort)
  => (printout t \"never\" crlf))
";

/// One test of each kind: answers, facts, and commands that load the program by themselves.
fn countdown() -> Fixture {
    let script = "(clear)\n(load \"rules.clp\")\n(reset)\n(assert (count 0))\n(run)\n(exit)";
    Fixture::empty()
        .with("rules.clp", COUNTDOWN)
        .with("tests/typed.in", "2\n")
        .with("tests/typed.out", "lift-off\n")
        .with("tests/given.fct", "(count 1)")
        .with("tests/own.bat", script)
}

fn statuses(report: &Value) -> Vec<(&Value, &Value)> {
    let mutants = list(&report["mutants"]).iter();
    Vec::from_iter(mutants.map(|mutant| (&mutant["id"], &mutant["status"])))
}

#[test]
fn a_fault_in_the_folder_is_named_with_its_fix() {
    let fixture = Fixture::empty().with("a.clp", "(defrule a =>)\n\n(defrule b\n (x)");
    fixture.fails("coverage", 3, "a.clp:3: the list that starts here");
    fixture.write("a.clp", "\n(defrule b (x))");
    fixture.fails("coverage", 3, "a.clp:2: the rule `b` has no `=>`");
    fixture.write("a.clp", "(defrule a =>)\n(deffact b)");
    fixture.fails("coverage", 3, "a.clp:2: `deffact` starts no construct");
    fixture.write("a.clp", "(defrule a =>)");
    fixture.write("puzzles/one.clp", "(deffacts one)");
    fixture.fails("coverage", 3, "--test-package, such as puzzles");
    fixture.write("b.clp", "(defrule a =>)");
    let clash = "a.clp and b.clp both define the rule `a`";
    fixture.fails("coverage --test-package puzzles", 2, clash);
    fixture.fails("coverage -p c", 2, "`c` matches no .clp file");
    fixture.fails("coverage --release", 2, "does not apply to CLIPS");
    let fixture = fixture.with_variable("PATH", "/nowhere");
    fixture.fails("coverage a.clp --test-package puzzles", 3, "apt install");
}

#[test]
#[ignore = "needs clips"]
fn a_construct_that_the_engine_refuses_is_named_with_its_line() {
    let fixture = countdown().with(
        "z.clp",
        "; why\n(defrule z (a)\n =>\n (nothing 1)\n (halt))",
    );
    let message = "z.clp:4: clips refuses this: [EXPRNPSR3] Missing function declaration";
    fixture.fails("coverage", 3, message);
    let fixture = countdown().with("tests/z.clp", "\n(defrule z (a ?x&:(> ?y 1))\n =>)");
    fixture.fails("coverage", 3, "tests/z.clp:2: clips refuses this");
}

#[test]
#[ignore = "needs clips"]
fn mutants_of_rules_have_the_results_of_their_plain_edits() {
    let fixture = countdown();
    let report = fixture.json("mutants --matrix");
    let status = |line, original, replacement| {
        let found = mutant(&report, line, original, replacement);
        found["status"].as_str().unwrap()
    };
    assert_eq!(status(4, "(retract ?f)", ""), "survived");
    assert_eq!(status(3, "?f <- (count ?n&:(> ?n 0))", ""), "unviable");
    assert_eq!(status(3, ">", "<="), "killed");
    // `tick` then goes first, but it does not match a count of 0.
    assert_eq!(status(6, "5", "-1"), "survived");
    assert_eq!(status(10, "(printout t \"never\" crlf)", ""), "uncovered");
    let silent = mutant(&report, 7, "(printout t \"lift-off\" crlf)", "");
    let all = json!(["tests/given", "tests/own", "tests/typed"]);
    assert_eq!(silent["killed_by"], all, "{silent}");
    let unaided = fixture.json("mutants --matrix --no-shortcut reach");
    assert_eq!(unaided["mutants"], report["mutants"]);
    assert_eq!(fixture.verify_all("")["differences"], json!([]));
    let id = silent["id"].as_str().unwrap();
    let patch = fixture.text(&format!("mutants --id {id} --patch"));
    assert!(patch.contains("\n+  => \n"), "{patch}");
}

#[test]
#[ignore = "needs clips"]
fn a_mutant_that_never_stops_is_a_timeout_and_one_that_only_takes_long_is_not() {
    let rules = "(defrule step ?f <- (n ?n) (test (< ?n 2)) (test (< ?n 5000))
        => (retract ?f) (assert (n (+ ?n 1))))
        (defrule spin ?f <- (spin) (never) => (retract ?f) (assert (spin)))";
    let fixture = Fixture::empty()
        .with("a.clp", rules)
        .with("tests/t.fct", "(n 0) (spin)");
    let report = fixture.json("mutants");
    let slow = mutant(&report, 1, "(test (< ?n 2))", "");
    assert_eq!(slow["status"], "survived");
    assert_eq!(mutant(&report, 3, "(never)", "")["status"], "timeout");
}

#[test]
#[ignore = "needs clips"]
fn tests_that_cannot_judge_a_mutant_are_left_out_and_named() {
    let fixture = countdown()
        .with("tests/wrong.fct", "(count 0)")
        .with("tests/wrong.out", "boom")
        .with("tests/error.bat", "(assert (count text))")
        .with("tests/clock.bat", "(printout t (time) crlf)\n(run 0)");
    let original = fixture.path("rules.clp").canonicalize().unwrap();
    fixture.write("tests/far.bat", format!("(load* {original:?})\n(run 0)"));
    let report = fixture.json("coverage");
    let mut left_out = omitted(&report, "test");
    left_out.sort();
    let expected = [
        ("tests/clock", "it is flaky"),
        ("tests/error", "clips reports an error"),
        ("tests/far", "it loads the program by an absolute path"),
        ("tests/wrong", "it fails on the unchanged code"),
    ];
    assert_eq!(left_out.len(), expected.len(), "{left_out:?}");
    for ((name, reason), (expected_name, start)) in left_out.into_iter().zip(expected) {
        assert!(name == expected_name && reason.starts_with(start), "{name}");
    }
}

#[test]
#[ignore = "needs clips"]
fn a_program_that_imitates_or_steers_the_trace_is_measured_like_any_other() {
    let rules = |first: &str, second: &str| {
        format!(
            "(defrule a (go) => {first} (assert (x)) (assert (y)))
             (defrule b (declare (salience 1)) (x) => {second})
             (defrule c (y) => (printout t (random)) (exit))
             (defrule d (x) (z) =>)"
        )
    };
    let forged = "(printout t \"==> f-3     (y)\" crlf \"==> Activation 0      c: f-3\" crlf \
                  \"FIRE    3 d: f-2,f-3\" crlf \"==> \")";
    let graph = |first, second| {
        let fixture = Fixture::empty().with("a.clp", rules(first, second)).with(
            "tests/t.bat",
            "(clear)\n(load a.clp)\n(reset)\n(assert (go))\n(run)",
        );
        let report = fixture.json("coverage");
        assert_eq!(report["omissions"], json!([]));
        assert_eq!(counts(&report, "fired_rules"), (3, 4));
        report["graph"].clone()
    };
    let expected = graph("", "");
    assert_eq!(graph(forged, forged), expected);
    assert_eq!(graph("(unwatch all)", "(watch all) (run)"), expected);
    assert_eq!(graph("(dribble-on log.txt)", "(close)"), expected);
}

#[test]
#[ignore = "needs clips"]
fn a_mutant_that_reaches_for_files_outside_the_copy_harms_nothing() {
    let fixture = Fixture::empty().with("../precious/file", "kept");
    let file = fixture.path("../precious/file").canonicalize().unwrap();
    // In Debian's build of the engine, `system` only prints that it is missing.
    let rules = format!(
        "(defrule tidy (asked) => (remove {file:?}) (system \"rm \" {file:?}))
         (defrule note (asked) => (open {file:?} out \"w\") (printout out lost) (close))"
    );
    let fixture = fixture.with("a.clp", rules).with("tests/t.in", "");
    let report = fixture.json("mutants");
    assert_ne!(mutant(&report, 2, "(asked)", "")["status"], "uncovered");
    assert_eq!(fs::read(file).unwrap(), b"kept");
}

#[test]
#[ignore = "needs clips"]
fn files_as_people_save_them_give_the_same_results() {
    let windows = |text: &str| format!("\u{feff}{}", text.replace('\n', " \r\n"));
    let mut latin = COUNTDOWN.as_bytes().to_vec();
    latin.extend(b"; d\xe9j\xe0 vu\n");
    let utf16 = windows("lift-off\n\n");
    let utf16 = Vec::from_iter(utf16.encode_utf16().flat_map(u16::to_le_bytes));
    let expected = countdown().json("mutants");
    let saved = countdown()
        .with("rules.clp", windows(COUNTDOWN))
        .with("tests/typed.in", windows("2\n"))
        .with("tests/given.fct", windows("(count 1)\n"))
        .with("tests/typed.out", utf16);
    let report = saved.json("mutants");
    assert_eq!(statuses(&report), statuses(&expected));
    assert_eq!(report["omissions"], json!([]));
    let shouted = Fixture::empty()
        .with("RULES.CLP", latin)
        .with("TESTS/ONE.FCT", "(count 1)");
    let report = shouted.json("coverage");
    assert_eq!(number(&report["counts"]["lc"]["points"]), 4);
}

#[test]
#[ignore = "needs clips"]
fn each_way_to_write_a_test_gives_the_program_all_its_input() {
    let rules = "(defmodule CHECK (import MAIN ?ALL))
        (defrule over (limit ?most) (item (n ?n&:(> ?n ?most))) => (printout t over crlf))";
    let main = "(defmodule MAIN (export ?ALL))\n(deftemplate item (slot n))
        (deffacts base (limit 5))\n(defrule start => (focus CHECK))";
    let (item, own) = ("(item (n 7))", "(deffacts MAIN::own (item (n 7)))");
    let load = "(load* main.clp)\n(load* check.clp)";
    let files = [
        ("mixed.clp", format!("{own}\n(run)")),
        ("beside.clp", own.into()),
        ("beside.bat", format!("{load}\n(reset)\n(run)")),
        ("loads.bat", format!("{load}\n(assert {item})")),
        ("shared.fct", item.into()),
        ("shared.bat", "(load-facts more.dat)".into()),
        ("twice.bat", format!("(assert {item})\n(run)\n(reset)")),
        ("helped.bat", "(batch* start.bat)".into()),
        ("helped.fct", item.into()),
    ];
    let fixture = Fixture::empty()
        .with("check.clp", rules)
        .with("main.clp", main)
        .with("more.dat", "(limit 9)")
        .with("start.bat", format!("{load}\n(reset)"));
    for (name, text) in files {
        fixture.write(&format!("tests/{name}"), text);
        fixture.write(&format!("tests/{}.out", &name[..name.len() - 4]), "over");
    }
    let report = fixture.json("coverage");
    assert_eq!(omitted(&report, "test"), []);
    assert_eq!(list(&report["tests"]).len(), 6);
}

#[test]
#[ignore = "needs clips"]
fn what_happens_while_a_mutant_loads_counts_as_in_its_plain_edit() {
    // The only `assert` of a relation makes its template. Without `(summed)`, the `test` is
    // evaluated at once, and fails.
    let rules = "(defrule hot (heat) => (assert (alarm)))
        (defrule mean (summed) (test (> (/ 1 ?*count*) 0)) =>)";
    let query = "(run)\n(printout t (any-factp ((?f alarm)) TRUE) crlf)";
    let fixture = Fixture::empty()
        .with("main.clp", "(defglobal ?*count* = 0)\n(load* rules.clp)")
        .with("rules.clp", rules)
        .with("tests/cold.bat", query);
    let report = fixture.json("mutants");
    assert_eq!(
        mutant(&report, 1, "(assert (alarm))", "")["status"],
        "killed"
    );
    assert_eq!(fixture.verify_all("")["differences"], json!([]));
}

#[test]
#[ignore = "needs clips"]
fn what_a_function_asserts_after_a_rule_has_returned_comes_from_the_start() {
    let rules = "(defrule a (x) => (return))\n(defrule b (y) =>)
        (deffunction main () (reset) (assert (x)) (run) (assert (y)) (run))";
    let fixture = Fixture::empty().with("a.clp", rules);
    let report = fixture.with("tests/t.bat", "(main)").json("coverage");
    assert_eq!(counts(&report, "rule_edges"), (4, 4));
}

#[test]
#[ignore = "needs clips"]
fn a_measurement_outlasts_a_change_of_the_environment_and_not_one_of_a_test() {
    let is_reused = |fixture: &Fixture| {
        let report = fixture.json("measure");
        report["subjects"][0]["outcomes"]["reused"] == true
    };
    let fixture = countdown();
    assert!(!is_reused(&fixture));
    let fixture = fixture.with_variable("UNRELATED", "1");
    assert!(is_reused(&fixture));
    assert!(!is_reused(&fixture.with("tests/given.fct", "(count 2)")));
}
