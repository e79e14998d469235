//! The frame of the page, and the views that hold plots.

use maud::{DOCTYPE, Markup, PreEscaped, html};
use rayon::prelude::*;

use super::input::{POINTS_ON_PAGE, Report, Subject};
use super::{data, overview};
use crate::plots::{self, Plot};
use crate::{SIGNATURE, one_line};

const STYLE: &str = include_str!("../../web/report.css");
const SCRIPT: &str = include_str!("../../web/report.js");
/// The Content Security Policy of the HTML report, which lets the page fetch nothing.
const POLICY: &str =
    "default-src 'none'; style-src 'unsafe-inline'; script-src 'unsafe-inline'; img-src data:";
const VIEWS: [(&str, &str); 7] = [
    ("overview", "Overview"),
    ("mutants", "Mutants"),
    ("source", "Source"),
    ("matrix", "Kill matrix"),
    ("scatter", "Scatter plots"),
    ("gaps", "Gaps"),
    ("detection", "Detection"),
];
const UNMEASURED: &str =
    "This view needs the subject's measurement, and only its scores were found.";

impl Report<'_> {
    /// Renders the whole report as one HTML page that needs no other file.
    pub fn html(&self) -> String {
        page(self).into_string()
    }
}

fn page(report: &Report) -> Markup {
    let title = match report.subjects {
        [only] => format!("lab: {}", one_line(&only.name)),
        all => format!("lab: {} subjects", all.len()),
    };
    let subjects = report.subjects.par_iter().enumerate();
    let subjects: Vec<Markup> = subjects
        .map(|(number, subject)| templates(report, number, subject))
        .collect();
    let forests = plots::forests(report.comparison);
    html! {
        (DOCTYPE) (PreEscaped(SIGNATURE))
        html lang="en" {
            head {
                meta charset="utf-8";
                meta name="viewport" content="width=device-width, initial-scale=1";
                meta http-equiv="Content-Security-Policy" content=(POLICY);
                link rel="icon" href="data:,";
                title { (title) }
                style { (PreEscaped(STYLE)) }
            }
            body {
                header {
                    h1 { "lab" }
                    nav aria-label="Views" { @for (view, name) in VIEWS {
                        a href={ "#view=" (view) } data-view=(view) { (name) }
                    } }
                    label #subjects { "Subject " select #subject { @for subject in report.subjects { option { (one_line(&subject.name)) } } } }
                    label { "Colours " select #scheme {
                        option value="light dark" { "system" } option { "light" } option { "dark" }
                    } }
                }
                main {
                    noscript { p.caveat { "The other views need JavaScript." } }
                    h2 #title tabindex="-1" { "Overview" }
                    div #overview { (overview::overview(report)) }
                    div #view {}
                }
                template #gaps {
                    @if forests.is_empty() { p { "A gap needs suites, and two metrics." } }
                    div.plots { @for plot in &forests { (figure(plot)) } }
                }
                template #unmeasured { p { (UNMEASURED) } }
                @for templates in subjects { (templates) }
                script type="module" { (PreEscaped(SCRIPT)) }
            }
        }
    }
}

/// One subject's plots and data as `template` elements, which the browser lays out only on demand.
fn templates(report: &Report, number: usize, subject: &Subject) -> Markup {
    let curves = subject.curves();
    html! {
        template id={ "scatter-" (number) } {
            p { @if subject.suites.is_some() {
                "Each point is a random suite. τ pools the sizes, and has its 95% interval."
            } @else {
                "There are too few tests to draw suites."
            } }
            @for row in report.scatters(subject, POINTS_ON_PAGE) {
                div.plots { @for plot in &row { (figure(plot)) } }
            }
        }
        @if let Some((evidence, matrix)) = subject.evidence.as_ref().zip(subject.matrix()) {
            template id={ "detection-" (number) } {
                p { @if curves.is_empty() {
                    "There is no curve, as there are too few tests or no mutant is hard to kill."
                } @else {
                    "A curve that rises says that suites which cover more also detect more of the hard \
                     mutants: those that one test kills, or at most 5% of the tests. The band is the 95% interval."
                } }
                div.plots { @for plot in &curves { (figure(plot)) } }
            }
            template id={ "matrix-" (number) } { (figure(&matrix)) }
            script type="application/json" id={ "data-" (number) } { (PreEscaped(data::json(&evidence.measurement))) }
        }
    }
}

fn figure(plot: &Plot) -> Markup {
    html! { figure {
        div role="img" aria-label=(one_line(&plot.description)) { (PreEscaped(&plot.svg)) }
        button type="button" data-save=(plot.name) aria-label={ "Save " (plot.name) ".svg" } { "SVG" }
    } }
}
