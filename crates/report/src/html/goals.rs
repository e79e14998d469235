//! The part of the overview on the criteria of state outside the variables.

use lab_model::{CRITERIA, TestId};
use maud::{Markup, html};

use super::input::Subject;
use super::markup::table;
use crate::coverage::{self, unmet_table};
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
    let title = format!("State outside the variables of {}", one_line(&subject.name));
    let unmet = facts.coverage.unmet_goals(CRITERIA);
    html! {
        (table(&coverage::table(scores.iter()).titled(&title)))
        @if !unmet.is_empty() {
            details {
                summary { (counted(unmet.len(), "goal")) " that no test meets" }
                (table(&unmet_table(&unmet)))
            }
        }
    }
}
