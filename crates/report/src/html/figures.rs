//! The views that hold plots, each with the words that a reader needs for them.

use maud::{Markup, PreEscaped, html};

use super::input::{POINTS_ON_PAGE, Report, Subject};
use super::terms::{criterion_meaning, term_link};
use crate::plots::{self, Plot};
use crate::{names, one_line};

/// The forest plots of the gaps between criteria.
pub fn gaps(report: &Report) -> Markup {
    let forests = plots::forests(report.comparison);
    html! {
        @if forests.is_empty() {
            p { "A gap needs suites, and two metrics." }
        } @else {
            p.lead {
                "Does one criterion predict the mutation score (MS) better than another? Each dot is a "
                (term_link("gap", "gap")) " in " (term_link("tau", "Kendall's τ")) ", and its line the 95% interval. "
                "LC is line coverage, and PSC is program state coverage. A " (term_link("placebo", "placebo"))
                " only counts tests or runs. Each gap is given with the suites' sizes "
                (term_link("pooled", "pooled, and within size")) "."
            }
            @for pair in forests.chunks(2) { div.enlarged { (row(pair)) } }
        }
    }
}

/// The scatter plots of one subject, in a section for each criterion.
pub fn scatters(report: &Report, subject: &Subject) -> Markup {
    let Some(table) = &subject.suites else {
        return html! { p { "There are too few tests to draw suites." } };
    };
    let rows = report.scatters(subject, POINTS_ON_PAGE);
    html! {
        p.lead {
            "Do tests that cover more also kill more? Each point is a " (term_link("suite", "suite"))
            " of random tests, with its coverage and its mutation score (MS), which may be "
            (term_link("ms_normalized", "normalized")) ", " (term_link("ms_raw", "non-normalized")) " or "
            (term_link("ms_subsuming", "subsuming")) ". " (term_link("tau", "Kendall's τ"))
            " is 1 if the two rank the suites alike. It pools the sizes, and has its 95% interval."
        }
        @for (metric, plots) in table.metrics.iter().zip(&rows) {
            section data-criterion=(one_line(&metric.name)) {
                h3 { (one_line(&names::title(&metric.name))) }
                p.small { (criterion_meaning(&metric.name)) }
                (row(plots))
            }
        }
    }
}

/// The detection curves of one subject.
pub fn detection(subject: &Subject) -> Markup {
    let curves = subject.curves();
    html! {
        @if curves.is_empty() {
            p { "There is no curve, as there are too few tests or no mutant is hard to kill." }
        } @else {
            p.lead {
                "A curve that rises says that " (term_link("suite", "suites")) " which cover more also detect more of the hard "
                (term_link("mutant", "mutants")) ": those that one test kills, or at most 5% of the tests. "
                "The band is the 95% interval. LC is line coverage, and PSC is program state coverage. "
                "A " (term_link("placebo", "placebo")) " only counts tests or runs. "
                (term_link("criterion", "Terms")) " has the other criteria."
            }
            (row(&curves))
        }
    }
}

/// The picture of a whole kill matrix, which stands below its cells.
pub fn whole_matrix(plot: &Plot) -> Markup {
    html! { h3 { "The whole matrix" } (figure(plot)) }
}

fn row(plots: &[Plot]) -> Markup {
    html! { div.plots { @for plot in plots { (figure(plot)) } } }
}

/// A plot with the button that saves it.
pub fn figure(plot: &Plot) -> Markup {
    html! { figure {
        div.drawing role="img" aria-label=(one_line(&plot.description)) { (PreEscaped(&plot.svg)) }
        button type="button" data-save=(plot.name) aria-label={ "Save " (plot.name) ".svg" } { "Save SVG" }
    } }
}
