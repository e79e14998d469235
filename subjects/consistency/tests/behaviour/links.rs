//! Truth values and links that were worked out from their definitions.

use consistency::{Formula, Strategy, Verdict};

use crate::support::{checker, is_in, link, located, one_place};

/// Checks a rule by both strategies, on 0: ann in the lab, 1: bob in the vault, 2: ann in the vault.
#[track_caller]
fn check(formula: Formula, holds: bool, links: &[&[(&str, u64)]]) {
    let links = links.iter().map(|bindings| link(bindings)).collect();
    let expected = Verdict { holds, links };
    for strategy in [Strategy::Incremental, Strategy::WholeRule] {
        let mut checker = checker(strategy);
        checker.add_rule("early", formula.clone()).unwrap();
        for (person, room) in [("ann", "lab"), ("bob", "vault"), ("ann", "vault")] {
            checker.add(located(person, room)).unwrap();
        }
        checker.add_rule("late", formula.clone()).unwrap();
        assert_eq!(checker.verdict("early"), Ok(&expected), "{strategy:?}");
        assert_eq!(checker.verdict("late"), Ok(&expected), "{strategy:?}");
    }
}

fn all_in(variable: &str, room: &'static str) -> Formula {
    Formula::forall(variable, "located", is_in(variable, room))
}

fn some_in(variable: &str, room: &'static str) -> Formula {
    Formula::exists(variable, "located", is_in(variable, room))
}

#[test]
fn a_universal_rule_has_a_link_for_each_counterexample() {
    check(all_in("a", "lab"), false, &[&[("a", 1)], &[("a", 2)]]);
}

#[test]
fn an_existential_rule_has_a_link_for_each_witness() {
    check(some_in("a", "vault"), true, &[&[("a", 1)], &[("a", 2)]]);
}

#[test]
fn an_existential_rule_without_a_witness_blames_no_context() {
    check(some_in("a", "attic"), false, &[&[]]);
}

#[test]
fn over_an_empty_pattern_all_holds_and_nothing_exists() {
    check(
        Formula::forall("a", "badged", is_in("a", "lab")),
        true,
        &[&[]],
    );
    check(
        Formula::exists("a", "badged", !is_in("a", "lab")),
        false,
        &[&[]],
    );
}

#[test]
fn negation_turns_witnesses_into_culprits() {
    check(!some_in("a", "lab"), false, &[&[("a", 0)]]);
}

#[test]
fn nested_quantifiers_link_the_contexts_that_clash() {
    check(one_place(), false, &[&[("a", 0), ("b", 2)]]);
}

#[test]
fn a_conjunction_is_violated_by_its_false_side_alone() {
    check(
        some_in("a", "lab").and(all_in("b", "vault")),
        false,
        &[&[("b", 0)]],
    );
}

#[test]
fn each_false_side_violates_a_conjunction_by_itself() {
    check(
        all_in("a", "vault").and(all_in("b", "lab")),
        false,
        &[&[("a", 0)], &[("b", 1)], &[("b", 2)]],
    );
}

#[test]
fn it_takes_both_sides_to_satisfy_a_conjunction() {
    check(
        some_in("a", "lab").and(some_in("b", "vault")),
        true,
        &[&[("a", 0), ("b", 1)], &[("a", 0), ("b", 2)]],
    );
}

#[test]
fn it_takes_both_sides_to_violate_a_disjunction() {
    check(
        all_in("a", "lab").or(all_in("b", "vault")),
        false,
        &[&[("a", 1), ("b", 0)], &[("a", 2), ("b", 0)]],
    );
}

#[test]
fn an_implication_is_violated_by_its_premise_and_its_consequence_together() {
    check(
        some_in("a", "lab").implies(all_in("b", "vault")),
        false,
        &[&[("a", 0), ("b", 0)]],
    );
}

#[test]
fn an_implication_with_a_false_premise_holds() {
    check(
        all_in("a", "vault").implies(some_in("b", "attic")),
        true,
        &[&[("a", 0)]],
    );
}

#[test]
fn only_the_rules_that_fail_have_violations() {
    let mut checker = checker(Strategy::Incremental);
    checker.add_rule("holds", some_in("a", "lab")).unwrap();
    checker.add_rule("fails", all_in("a", "vault")).unwrap();
    checker.add(located("ann", "lab")).unwrap();
    assert_eq!(checker.violations(), [("fails".into(), link(&[("a", 0)]))]);
}
