//! The part of the overview on the criteria of state outside the variables, and on a subject's graph.

use lab_model::{CRITERIA, Graph, Taken, TestId};
use maud::{Markup, html};

use super::figures::figure;
use super::input::Subject;
use super::markup::table;
use crate::coverage::{self, graph_summary, paths_table, unmet_table};
use crate::plots::MAX_DRAWN_EDGES;
use crate::{counted, one_line};

/// The scores of all tests together, and the goals that no test meets. It is empty for a subject
/// that has no such criterion.
pub fn state_goals(subject: &Subject) -> Markup {
    let Some(evidence) = &subject.evidence else {
        return html! {};
    };
    let facts = lab_model::Evidence {
        coverage: evidence.measurement.coverage(),
        kills: evidence.measurement.kills(),
        paf: &evidence.paf,
    };
    let pool = Vec::from_iter((0..facts.coverage.tests.len() as u32).map(TestId));
    let of_state = CRITERIA
        .iter()
        .filter(|criterion| criterion.needs().is_some());
    let metrics = of_state.filter_map(|criterion| criterion.metric(&facts));
    let scores = Vec::from_iter(metrics.map(|metric| (metric.name, metric.criterion.score(&pool))));
    let graph = facts.coverage.graph();
    let topic = match graph {
        Some(_) => "Logical paths",
        None => "State outside the variables",
    };
    let title = format!("{topic} of {}", one_line(&subject.name));
    let unmet = facts.coverage.unmet_goals(CRITERIA);
    html! {
        (table(&coverage::table(scores.iter()).titled(&title)))
        @if !unmet.is_empty() {
            details {
                summary { (counted(unmet.len(), "goal")) " that no test meets" }
                (table(&unmet_table(&unmet)))
            }
        }
        @if let Some((graph, taken)) = &graph { (drawn(subject, graph, taken)) }
    }
}

/// The picture of a graph, and its basis of paths.
fn drawn(subject: &Subject, graph: &Graph, taken: &Taken) -> Markup {
    html! {
        p {
            "An arrow says that one node can lead to another: alone if its head is full, and with others if it is hollow. "
            "Arrows on the left lead down, and those on the right lead up or back to their node. "
            "The cyclomatic number is that of the independent paths from the start to the end. "
            "The graph comes from the source, so some edges and paths may be beyond any test."
        }
        @if let Some(plot) = subject.graph() {
            (figure(&plot))
        } @else {
            p {
                (graph_summary(graph)) " It is not drawn past " (MAX_DRAWN_EDGES) " edges; "
                code { "lab coverage --format dot" } " exports it."
            }
        }
        details {
            summary { "A basis of " (counted(graph.paths.len(), "path")) }
            (table(&paths_table(graph, taken)))
        }
    }
}
