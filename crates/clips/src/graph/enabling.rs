//! Builds the graph: an edge leads from a rule to each that its firing can help to fire.

use lab_model::{Edge, Graph, Omission};
use lab_producer::Error;

use super::basis;
use super::effects::{Analysis, Effects};
use super::needs::Needs;
use super::shape::{Facts, Shape};
use crate::project::base::{RuleBase, Rules};

const MAX_RULES: usize = 2_000;
const MAX_EDGES: usize = 20_000;

/// The logical path graph of the measured rules. Node 0 is the start, and rule `n` is node `n + 1`.
pub struct PathGraph {
    pub graph: Graph,
    /// The effects of each node but the end.
    pub effects: Vec<Effects>,
    /// The places that the graph cannot follow.
    pub unfollowed: Vec<Omission>,
}

/// Builds the graph of a rule base with its basis of paths. Fails as soon as it is too large.
pub fn build(base: &RuleBase, rules: &Rules) -> Result<PathGraph, Error> {
    let count = rules.measured.len();
    if count > MAX_RULES {
        return Err(too_large(&format!("{MAX_RULES} rules")));
    }
    let mut analysis = Analysis::new(base);
    let all_rules = || rules.measured.iter().chain(&rules.others);
    let needs = Vec::from_iter(all_rules().map(|rule| Needs::of(rule, &analysis.templates)));
    let of_rules = Vec::from_iter(all_rules().map(|rule| analysis.of_rule(rule)));
    let mut effects = vec![of_start(base, &mut analysis, &of_rules[count..])];
    effects.extend_from_slice(&of_rules[..count]);
    let mut made = Facts::default();
    for own in &effects {
        made.add_all(&own.added);
    }

    let (mut edges, end) = (Vec::new(), count + 1);
    for (from, own) in effects.iter_mut().enumerate() {
        add_lost_support(own, &needs, &of_rules);
        let mut leads_on = false;
        for (to, (rule, needs)) in (1..).zip(rules.measured.iter().zip(&needs)) {
            let is_entry = from == Graph::START
                && (needs.are_met_by(&Facts::default())
                    || needs.wanted.iter().any(|shape| !made.overlap(shape)));
            if is_entry
                || own.enables_all
                || own.focuses(rule.module)
                || needs.are_helped_by(&own.added, &own.removed)
            {
                let is_joint = !needs.are_met_by(&own.added);
                edges.push(Edge { from, to, is_joint });
                leads_on |= to != from;
            }
        }
        let stops = own.calls.contains("halt") || own.calls.contains("exit");
        if from != Graph::START && (stops || !leads_on) {
            edges.push(Edge::alone(from, end));
        }
        if edges.len() > MAX_EDGES {
            return Err(too_large(&format!("{MAX_EDGES} edges")));
        }
    }
    basis::connect(end + 1, &mut edges);
    let mut nodes = vec!["(start)".to_owned()];
    nodes.extend(rules.measured.iter().map(|rule| rule.name.clone()));
    nodes.push("(end)".into());
    Ok(PathGraph {
        graph: Graph {
            paths: basis::paths(nodes.len(), &edges),
            nodes,
            edges,
        },
        effects,
        unfollowed: analysis.unfollowed.into_iter().collect(),
    })
}

/// The effects of all that is no measured rule: `reset`, commands, the tests and the other rules.
fn of_start(base: &RuleBase, analysis: &mut Analysis, other_rules: &[Effects]) -> Effects {
    let mut start = Effects::default();
    start.added.add(Shape::of_relation("initial-fact"));
    start.added.add(Shape::object());
    for source in base.all_sources() {
        start.add_all(&analysis.of_top_level(source));
    }
    for facts in base.tests.iter().flat_map(|test| &test.facts) {
        start.add_all(&analysis.of_facts(facts));
    }
    for effects in other_rules {
        start.add_all(effects);
    }
    start
}

/// Adds to the facts that are removed those which the engine then retracts for want of support.
fn add_lost_support(own: &mut Effects, needs: &[Needs], of_rules: &[Effects]) {
    let mut has_grown = true;
    while has_grown {
        has_grown = false;
        for (needs, effects) in needs.iter().zip(of_rules) {
            if needs.lose_support_by(&own.added, &own.removed) {
                has_grown |= own.removed.add_all(&effects.added);
            }
        }
    }
}

fn too_large(limit: &str) -> Error {
    Error::Input(format!(
        "its logical path graph would have more than {limit}; measure a part with --file or \
         --function, or use `lab mutants`, which needs no graph"
    ))
}

#[cfg(test)]
mod tests {
    use lab_producer::Selection;

    use super::*;

    fn graph_of(program: &str, commands: &str) -> Result<PathGraph, Error> {
        let base = RuleBase::of(program, commands);
        build(&base, &base.rules(&Selection::default())?)
    }

    /// Checks the edges. `a>b` says that `a` enables `b` alone, and `a+b` that it does with others.
    #[track_caller]
    fn check(program: &str, commands: &str, expected: &str) -> Graph {
        let graph = graph_of(program, commands).unwrap().graph;
        let name = |node: usize| graph.nodes[node].trim_matches(['(', ')']);
        let edges = graph.edges.iter().map(|edge| {
            let sign = if edge.is_joint { '+' } else { '>' };
            format!("{}{sign}{}", name(edge.from), name(edge.to))
        });
        assert_eq!(Vec::from_iter(edges).join(" "), expected);
        graph
    }

    #[test]
    fn a_diamond_with_a_loop_has_the_graph_and_the_paths_worked_out_by_hand() {
        let program = "
            (defrule hot (temperature ?t&:(> ?t 30)) => (assert (fan on)))
            (defrule wet (humidity high) => (assert (window shut)))
            (defrule both (fan on) (window shut) => (assert (count 3)))
            (defrule tick ?f <- (count ?n&~0) => (retract ?f) (assert (count (- ?n 1))))
            (defrule off (fan off) =>)";
        let edges = "start>hot start>wet start+off hot+both wet+both both>tick tick>tick \
                     tick>end off>end";
        let graph = check(program, "(assert (temperature 35) (humidity high))", edges);
        // 9 edges - 7 nodes + 2
        assert_eq!(graph.cyclomatic_number(), 4);
        let paths = [
            &[0, 5, 6][..],
            &[0, 1, 3, 4, 6],
            &[0, 2, 3, 4, 6],
            &[0, 1, 3, 4, 4, 6],
        ];
        assert_eq!(graph.paths, paths);
    }

    #[test]
    fn a_retraction_enables_through_not_and_forall_and_an_assertion_through_exists() {
        let program = "
            (defrule take ?f <- (job 1) => (retract ?f))
            (defrule give (go) => (assert (done 1)))
            (defrule none (go) (not (job ?)) =>)
            (defrule other (go) (not (job 2)) =>)
            (defrule all (go) (forall (job ?n) (done ?n)) =>)
            (defrule some (exists (done ?)) =>)
            (defrule twice (not (not (done ?))) =>)";
        let edges = "start>take start>give start>none start>other start>all take+none take+all \
                     give+all give>some give>twice none>end other>end all>end some>end twice>end";
        check(program, "(assert (go) (job 1))", edges);
    }

    #[test]
    fn a_modified_fact_keeps_the_slots_that_its_pattern_knew() {
        let program = "(deftemplate light (slot id) (slot is))
            (defrule go ?f <- (light (id 1) (is red)) => (modify ?f (is green)))
            (defrule one (light (id 1) (is green)) =>)
            (defrule two (light (id 2) (is green)) =>)
            (defrule dark (not (light (is red))) =>)";
        let edges = "start>go start+two start>dark go>one go>dark one>end two>end dark>end";
        check(program, "(assert (light (id 1) (is red)))", edges);
    }

    #[test]
    fn effects_pass_through_functions_logical_support_and_the_focus() {
        let program = "
            (deffunction inner () (assert (b)))
            (deffunction outer () (inner) (outer))
            (defrule call (a) => (outer))
            (defrule hold (logical (a)) => (assert (c)))
            (defrule drop ?f <- (a) (b) => (retract ?f) (focus M))
            (defrule miss (b) (not (c)) => (halt) (assert (d)))
            (defrule last (d) =>)
            (defmodule M) (defrule in =>)";
        let edges = "start>call start>hold start+drop start>M::in call+drop call>miss hold>end \
                     drop+miss drop>M::in miss>last miss>end last>end M::in>end";
        check(program, "(assert (a))", edges);
    }

    #[test]
    fn what_cannot_be_followed_is_named_and_may_enable_anything_of_its_kind() {
        let program = "(defrule text (a ?x) => (assert-string ?x))
            (defrule known (a 1) => (assert-string \"(b 1)\") (make-instance of C))
            (defrule b2 (b 2) =>)
            (defrule thing (object (is-a C)) =>)";
        let edges = "start>text start>known start>thing text>text text>known text>b2 text>thing \
                     known>thing b2>end thing>end";
        check(program, "(assert (a 1))", edges);
        let unfollowed = graph_of(program, "").unwrap().unfollowed.into_iter();
        let places = unfollowed.map(|omission| format!("{}:{:?}", omission.name, omission.line));
        let expected = "make-instance:Some(2) object:Some(4) assert-string:Some(1)";
        assert_eq!(Vec::from_iter(places).join(" "), expected);
    }

    #[test]
    fn a_reset_enables_every_rule_only_if_a_rule_calls_it() {
        let program = "(deffunction main () (reset) (assert (a)) (run))
            (defrule one (a) => (assert (b)))
            (defrule two (b) => (main))";
        check(
            program,
            "(main)",
            "start>one one>two two>one two+two two>end",
        );
    }

    #[test]
    fn a_circle_that_nothing_enters_or_leaves_is_entered_at_its_first_rule_and_left_at_its_last() {
        let program = "(defrule ping (a) => (assert (b))) (defrule pong (b) => (assert (a)))";
        check(program, "", "start+ping ping>pong pong>ping pong>end");
    }

    #[test]
    fn a_graph_past_the_limits_is_refused() {
        let error = |count: usize| {
            let rules = (0..count).map(|n| format!("(defrule r{n} (a) => (assert (a)))"));
            let built = graph_of(&String::from_iter(rules), "");
            built.err().unwrap().to_string()
        };
        assert!(error(150).contains("more than 20000 edges"));
        assert!(error(2001).contains("more than 2000 rules"));
    }
}
