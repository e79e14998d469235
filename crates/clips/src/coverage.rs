//! Collects the lines and states of each test, and what it takes of the logical path graph.

use std::collections::BTreeSet;

use lab_model::text::abridged;
use lab_model::{Coverage, Graph, Observation, Observations, Omission, Omitted, Site, Taken, kind};
use lab_producer::coverage::CoverageBuilder;
use lab_producer::{Error, StateSettings};

use crate::graph::enabling;
use crate::pool;
use crate::session::Session;
use crate::syntax::rule::Rule;
use crate::trace::chains;

/// How many nodes of a basis path the words of its goal name.
const MAX_NAMED_NODES: usize = 12;
const UNFORESEEN: &str = "its trace links two rules that the graph does not";

/// Builds the graph, and traces each test on the unchanged code.
pub fn observe(session: &Session, settings: &StateSettings) -> Result<Coverage, Error> {
    let rules = &session.rules.measured;
    let paths = enabling::build(session.base, &session.rules)?;
    let pool = pool::gather(session)?;
    let mut builder = CoverageBuilder::new(session.probes.lines.clone(), settings.cap);
    let mut omissions = [
        &pool.omissions[..],
        &session.rules.omissions,
        &paths.unfollowed,
    ]
    .concat();
    let (mut taken, mut fired) = (Vec::new(), BTreeSet::new());
    for admitted in &pool.tests {
        let (name, trace) = (&admitted.test.name, &admitted.trace);
        builder.add_test(name, &trace.states[0], &trace.states[1]);
        let walk = chains::walk(&paths, rules, &trace.firings.measured);
        if let Some(&(from, to)) = walk.unforeseen.first() {
            let (nodes, rule) = (&paths.graph.nodes, &rules[to - 1]);
            tracing::debug!("{name} takes an edge from {} to {}", nodes[from], nodes[to]);
            let omission = Omission::new(Omitted::States, name, UNFORESEEN);
            let edges = walk.unforeseen.len() as u32;
            omissions.push(omission.at(&rule.source.name, rule.form.line, edges));
        }
        fired.extend(walk.taken.nodes.iter().map(|node| node - 1));
        taken.push(walk.taken);
    }
    let mut coverage = builder.finish(omissions);
    for rule in rules {
        let text = coverage.sources.entry(rule.source.name.clone());
        text.or_insert_with(|| rule.source.text.clone());
    }
    let variables = fired.iter().map(|rule| rules[*rule].variables().len());
    coverage.reads.whole = variables.sum::<usize>() as u64;
    coverage.inputs = session.runner.inputs();
    add_goals(&mut coverage, &paths.graph, rules, &taken);
    Ok(coverage)
}

/// Stores the graph, and the goals of its three criteria in words that follow "no test".
fn add_goals(coverage: &mut Coverage, graph: &Graph, rules: &[Rule], taken: &[Taken]) {
    let at = |node: usize, phrase: String| {
        let Rule { source, form, .. } = &rules[node - 1];
        let column = source.column(form.span.start);
        Site::name_at(&source.name, form.line, column, &phrase)
    };
    let name = |node: usize| &graph.nodes[node];
    let of_rules = (1..graph.end()).map(|node| at(node, format!("fires `{}`", name(node))));
    let of_edges = graph.edges.iter().map(|edge| {
        let (from, to) = (name(edge.from), name(edge.to));
        if edge.to == graph.end() {
            at(edge.from, format!("fires `{from}`, where a path ends"))
        } else if edge.from == Graph::START {
            at(edge.to, format!("fires `{to}` from the start"))
        } else {
            at(edge.to, format!("fires `{to}` with the help of `{from}`"))
        }
    });
    let of_paths = graph.paths.iter().zip(1..).map(|(path, number)| {
        let inner = &path[1..path.len() - 1];
        let names = inner.iter().map(|node| format!("`{}`", name(*node)));
        let names = abridged(names, MAX_NAMED_NODES).join(", ");
        at(inner[0], format!("takes path {number}: {names}"))
    });
    let rules_met = taken.iter().map(|taken| {
        let rules = taken.nodes.iter().map(|node| node - 1);
        rules.collect()
    });
    let edges_met = taken.iter().map(|taken| taken.edges.clone());
    let paths_met = taken.iter().map(|taken| taken.paths.clone());
    let observed = [
        (kind::FIRED_RULES, goals(of_rules, rules_met)),
        (kind::RULE_EDGES, goals(of_edges, edges_met)),
        (kind::BASIS_PATHS, goals(of_paths, paths_met)),
        (kind::GRAPH, graph.to_observations(taken)),
    ];
    let observed = observed.map(|(kind, observations)| (kind.into(), observations));
    coverage.observed.extend(observed);
}

/// One site for each goal, with the positions of those that each test meets.
fn goals(
    names: impl Iterator<Item = String>,
    met: impl Iterator<Item = BTreeSet<usize>>,
) -> Observations {
    let mut observations = Observations::default();
    for name in names {
        observations.add_site(name, 1);
    }
    for positions in met {
        let at_site = |position: usize| Observation {
            site: position as u32,
            value: 0,
        };
        observations.add_test(positions.into_iter().map(at_site).collect());
    }
    observations
}
