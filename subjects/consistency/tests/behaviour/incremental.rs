use consistency::{Checker, Context, Formula, Ontology, Pattern, Strategy};

use crate::support::{all_badged, badged, checker, is_in, link, located, one_place};

const PATTERNS: [&str; 3] = ["p", "q", "recent"];
const VARIABLES: [&str; 3] = ["x", "y", "z"];

struct Random(u64);

impl Random {
    fn below(&mut self, limit: usize) -> usize {
        self.0 = self
            .0
            .wrapping_mul(2862933555777941757)
            .wrapping_add(3037000493);
        (self.0 >> 33) as usize % limit
    }

    fn pick<T: Copy>(&mut self, items: &[T]) -> T {
        items[self.below(items.len())]
    }

    /// A formula of this depth in which the first `bound` variables are in scope.
    fn formula(&mut self, depth: usize, bound: usize) -> Formula {
        if bound == 0 || depth > 0 && bound < VARIABLES.len() && self.below(2) == 0 {
            let quantifier = self.pick(&[Formula::forall, Formula::exists]);
            return quantifier(
                VARIABLES[bound],
                self.pick(&PATTERNS),
                self.formula(depth - 1, bound + 1),
            );
        }
        if depth == 0 {
            let variables = [VARIABLES[bound - 1], self.pick(&VARIABLES[..bound])];
            return match self.below(3) {
                0 => Formula::atom(variables, |[a, b]| a.subject == b.subject),
                1 => Formula::atom(variables, |[a, b]| a.object < b.object),
                _ => Formula::atom(variables, |[a, b]| a.subject != b.object),
            };
        }
        let left = self.formula(depth - 1, bound);
        if self.below(4) == 0 {
            return !left;
        }
        self.pick(&[Formula::and, Formula::or, Formula::implies])(
            left,
            self.formula(depth - 1, bound),
        )
    }

    /// Adds a context, removes one, or lets a second pass.
    fn change(&mut self, checker: &mut Checker) {
        let members = checker.members(self.pick(&PATTERNS)).unwrap();
        if self.below(5) == 0 {
            checker.advance_to(checker.now() + 1).unwrap();
        } else if self.below(4) < members.len() {
            checker.remove(self.pick(&members).0).unwrap();
        } else {
            let fields = [
                self.pick(&["1", "2"]),
                self.pick(&["p", "q"]),
                self.pick(&["1", "2", "3"]),
            ];
            checker
                .add(Context::new("sensor", checker.now(), fields))
                .unwrap();
        }
    }
}

/// Compares the kept verdict of random rules with a full recheck, after each of many random changes.
fn compare_with_recheck(strategy: Strategy, seeds: std::ops::Range<u64>, depth: usize) {
    let mut flips = 0;
    for seed in seeds {
        let (mut random, mut checker) = (Random(seed), Checker::new(strategy, Ontology::default()));
        checker.define_pattern("p", Pattern::of("p")).unwrap();
        checker
            .define_pattern("q", Pattern::of("q").within(2))
            .unwrap();
        checker
            .define_pattern("recent", Pattern::default().within(1))
            .unwrap();
        checker.add_rule("rule", random.formula(depth, 0)).unwrap();
        for step in 0..20 {
            let held = checker.verdict("rule").unwrap().holds;
            random.change(&mut checker);
            let expected = checker.recheck("rule").unwrap();
            assert_eq!(
                checker.verdict("rule"),
                Ok(&expected),
                "seed {seed}, step {step}"
            );
            flips += usize::from(held != expected.holds);
        }
    }
    assert!(flips >= 10, "the changes must matter to the rules");
}

#[test]
fn shallow_random_rules_get_the_truth_values_and_links_of_a_full_recheck() {
    compare_with_recheck(Strategy::Incremental, 0..30, 2);
}

#[test]
fn deep_random_rules_get_the_truth_values_and_links_of_a_full_recheck() {
    compare_with_recheck(Strategy::Incremental, 100..120, 4);
}

#[test]
fn skipping_the_unaffected_rules_changes_no_verdict() {
    compare_with_recheck(Strategy::WholeRule, 200..215, 3);
}

/// The nodes that one more located person costs, when ten are located and one wears a badge.
fn cost_of_an_addition(strategy: Strategy, formula: Formula) -> u64 {
    let mut checker = checker(strategy);
    checker.add_rule("rule", formula).unwrap();
    checker.add(badged("0")).unwrap();
    for person in 0..10 {
        checker.add(located(&person.to_string(), "lab")).unwrap();
    }
    let before = checker.evaluated_nodes();
    checker.add(located("ann", "lab")).unwrap();
    checker.evaluated_nodes() - before
}

#[test]
fn an_addition_under_one_quantifier_evaluates_only_the_new_branch() {
    let rule = Formula::forall("a", "located", is_in("a", "lab"));
    assert_eq!(
        cost_of_an_addition(Strategy::Incremental, rule.clone()),
        1 + 1
    );
    assert_eq!(cost_of_an_addition(Strategy::WholeRule, rule), 1 + 11);
}

#[test]
fn an_addition_under_two_quantifiers_costs_a_row_and_a_column_and_not_the_square() {
    assert_eq!(
        cost_of_an_addition(Strategy::Incremental, one_place()),
        1 + 10 * (1 + 2) + (1 + 11 * 2)
    );
    assert_eq!(
        cost_of_an_addition(Strategy::WholeRule, one_place()),
        1 + 11 * (1 + 11 * 2)
    );
}

#[test]
fn the_side_of_a_junction_that_a_change_cannot_affect_is_not_evaluated() {
    let rule = Formula::forall("a", "located", is_in("a", "lab")).and(Formula::exists(
        "b",
        "badged",
        is_in("b", "badge"),
    ));
    assert_eq!(cost_of_an_addition(Strategy::Incremental, rule), 1 + 2);
}

#[test]
fn a_rule_over_other_patterns_costs_nothing() {
    for strategy in [Strategy::Incremental, Strategy::WholeRule] {
        assert_eq!(
            cost_of_an_addition(
                strategy,
                Formula::exists("b", "badged", is_in("b", "badge"))
            ),
            0
        );
    }
}

#[test]
fn removing_one_of_two_clashing_contexts_restores_the_rule() {
    let mut checker = checker(Strategy::Incremental);
    checker.add_rule("rule", one_place()).unwrap();
    let first = checker.add(located("ann", "lab")).unwrap();
    checker.add(located("ann", "vault")).unwrap();
    assert!(!checker.verdict("rule").unwrap().holds);
    checker.remove(first).unwrap();
    assert!(checker.verdict("rule").unwrap().holds);
}

#[test]
fn the_expiry_of_its_only_witness_violates_a_rule() {
    let mut checker = checker(Strategy::Incremental);
    checker.add_rule("rule", all_badged()).unwrap();
    checker.add(badged("ann")).unwrap();
    checker.add(located("ann", "lab")).unwrap();
    assert_eq!(checker.violations(), []);
    checker.advance_to(11).unwrap();
    assert_eq!(checker.violations(), [("rule".into(), link(&[("a", 1)]))]);
}
