//! The frame of the page, which holds each view's data or template.

use lab_model::Provenance;
use maud::{DOCTYPE, Markup, PreEscaped, html};
use rayon::prelude::*;

use super::input::{Report, Subject};
use super::{assets, data, figures, overview, terms};
use crate::{SIGNATURE, counted, one_line};

/// The Content Security Policy of the HTML report, which lets the page fetch nothing.
const POLICY: &str =
    "default-src 'none'; style-src 'unsafe-inline'; script-src 'unsafe-inline'; img-src data:";
/// Each view's key in an address, its title, and whether it is of the report or of one subject.
const VIEWS: [(&str, &str, &str); 9] = [
    ("overview", "Overview", "report"),
    ("mutants", "Mutants", "subject"),
    ("tests", "Tests", "subject"),
    ("source", "Source", "subject"),
    ("matrix", "Kill matrix", "subject"),
    ("scatter", "Scatter plots", "subject"),
    ("gaps", "Gaps", "report"),
    ("detection", "Detection", "subject"),
    ("terms", "Terms", "report"),
];
/// How many subjects the footer names. The overview has them all.
const SUBJECTS_IN_FOOTER: usize = 6;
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
        all => format!("lab: {}", counted(all.len(), "subject")),
    };
    let subjects = report.subjects.par_iter().enumerate();
    let subjects: Vec<Markup> = subjects
        .map(|(number, subject)| templates(report, number, subject))
        .collect();
    let provenance = report
        .subjects
        .iter()
        .map(|subject| subject.provenance.clone());
    let provenance = Provenance::summary(&Vec::from_iter(provenance), SUBJECTS_IN_FOOTER);
    html! {
        (DOCTYPE) (PreEscaped(SIGNATURE))
        html lang="en" {
            head {
                meta charset="utf-8";
                meta name="viewport" content="width=device-width, initial-scale=1";
                meta http-equiv="Content-Security-Policy" content=(POLICY);
                link rel="icon" href="data:,";
                title { (title) }
                style { (PreEscaped(assets::style())) }
                script { (PreEscaped(assets::COLOURS)) }
            }
            body {
                (header())
                main {
                    noscript { p.caveat { "The other views need JavaScript." } }
                    div.title { h2 #title tabindex="-1" { "Overview" } (subject_choice(report)) }
                    div #stale role="alert" {}
                    div #overview { (overview::overview(report)) }
                    div #view {}
                }
                footer { p.small { (one_line(&provenance)) } }
                template #gaps { (figures::gaps(report)) }
                template #terms { (terms::terms(report)) }
                template #unmeasured { p { (UNMEASURED) } }
                @for templates in subjects { (templates) }
                script type="module" { (PreEscaped(assets::script())) }
            }
        }
    }
}

fn header() -> Markup {
    html! { header {
        h1 { "lab" }
        nav #tabs aria-label="Views" { @for (view, name, scope) in VIEWS {
            a #{ "tab-" (view) } href={ "#view=" (view) } data-view=(view) data-scope=(scope) { (name) }
        } }
        label { "Colours " select #scheme autocomplete="off" {
            option value="" { "system" } option { "light" } option { "dark" }
        } }
    } }
}

fn subject_choice(report: &Report) -> Markup {
    let names = report
        .subjects
        .iter()
        .map(|subject| one_line(&subject.name));
    html! { label #subjects hidden { "Subject " select #subject autocomplete="off" {
        @for name in names { option value=(name) { (name) } }
    } } }
}

/// One subject's plots and data as `template` elements, which the browser lays out only on demand.
fn templates(report: &Report, number: usize, subject: &Subject) -> Markup {
    html! {
        template id={ "scatter-" (number) } { (figures::scatters(report, subject)) }
        @if let Some((evidence, matrix)) = subject.evidence.as_ref().zip(subject.matrix()) {
            template id={ "detection-" (number) } { (figures::detection(subject)) }
            template id={ "matrix-" (number) } { (figures::whole_matrix(&matrix)) }
            script type="application/json" id={ "data-" (number) } { (PreEscaped(data::json(evidence))) }
        }
    }
}
