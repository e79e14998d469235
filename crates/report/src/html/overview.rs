//! The first view of the page: the scores, the study's verdict and tables, and the small print.

use lab_model::{Definition, Ratio, Status, TestId};
use maud::{Markup, html};

use super::goals::state_goals;
use super::input::{Evidence, Report, Subject};
use super::markup::table;
use super::terms::term_link;
use crate::{findings, one_line, percent};

const HEADING: [&str; 9] = [
    "Subject",
    "Mutation\nscore (MS)",
    "Survived",
    "Uncovered",
    "Viable\nmutants",
    "Line\ncoverage (LC)",
    "Program state\ncoverage (PSC)",
    "Lines",
    "Tests",
];

pub fn overview(report: &Report) -> Markup {
    html! {
        @for caveat in report.caveats { p.caveat { (one_line(caveat)) } }
        (all_tests(report))
        @for subject in report.subjects { (state_goals(subject)) }
        @if !report.comparison.subjects.is_empty() { (study(report)) }
        h3 { "Where this comes from, and what was not measured" }
        @for subject in report.subjects { (small_print(subject)) }
    }
}

/// The scores of all tests together, for each subject that has its measurement.
fn all_tests(report: &Report) -> Markup {
    let subjects = report.subjects.iter();
    let rows = Vec::from_iter(
        subjects.filter_map(|subject| Some(scores(&subject.name, subject.evidence.as_ref()?))),
    );
    html! { @if !rows.is_empty() {
        p.lead {
            "How well do the tests guard the code? A " (term_link("mutant", "mutant"))
            " is one small edit of the source, and the " (term_link("ms", "mutation score"))
            " is the share of them that some test detects. Start with those that "
            (term_link("survived", "survived")) ": tests run them, and notice nothing."
        }
        h3 { "All tests together" }
        div.scrolls tabindex="0" role="group" aria-label="All tests together" { table {
            thead { tr { @for (index, name) in HEADING.iter().enumerate() {
                th.name[index == 0] scope="col" { (name) }
            } } }
            tbody { @for row in rows { (row) } }
        } }
    } }
}

fn scores(subject: &str, evidence: &Evidence) -> Markup {
    let coverage = evidence.measurement.coverage();
    let kills = evidence.measurement.kills();
    let pool = Vec::from_iter((0..kills.tests.len() as u32).map(TestId));
    let score = |name| {
        let facts = lab_model::Evidence {
            coverage,
            kills,
            paf: &evidence.paf,
        };
        let metric = Definition::named(name).and_then(|criterion| criterion.metric(&facts));
        percent(metric.map_or(Ratio::of(0, 0), |metric| metric.criterion.score(&pool)))
    };
    let subject = one_line(subject);
    let encoded = String::from_iter(form_urlencoded::byte_serialize(subject.as_bytes()));
    let address = |view| format!("#view={view}&subject={encoded}");
    html! { tr {
        th.name scope="row" { a href=(address("mutants")) { (subject) } }
        td { b { (percent(kills.score())) } }
        @for status in [Status::Survived, Status::Uncovered] {
            td { a href={ (address("mutants")) "&status=" (status.name()) } { (kills.count(status)) } }
        }
        td { (kills.score().denominator) }
        td { (score("lc")) }
        td { (score("psc")) }
        td { a href=(address("source")) { (coverage.lines.len()) } }
        td { a href=(address("tests")) { (pool.len()) } }
    } }
}

/// The verdict on the criteria, and the tables behind it.
fn study(report: &Report) -> Markup {
    let mut verdict = findings::verdict(report.comparison);
    let last = verdict.pop().unwrap_or_default();
    html! {
        h3 { "Does coverage predict the mutation score?" }
        p.lead {
            "Small " (term_link("suite", "suites")) " of tests are drawn at random, and each is scored by "
            (term_link("lc", "line coverage (LC)")) ", " (term_link("psc", "program state coverage (PSC)"))
            " or " (term_link("criterion", "other criteria")) ", and by the mutation score (MS). "
            (term_link("tau", "Kendall's τ")) " is 1 if two scores rank the suites alike, and 0 if they are unrelated. "
            "This repeats Table III of \"Program State Coverage\" (Etemadi Someoliayi et al., 2019). "
            (term_link("ms_normalized", "Terms")) " explains each row and column."
        }
        div.verdict.lead { p { b { (one_line(&last)) } } p { (with_code(&verdict.join(" "))) } }
        @for results in findings::comparison(report.comparison) { (table(&results)) }
    }
}

/// A sentence in which each pair of backticks encloses code.
fn with_code(sentence: &str) -> Markup {
    html! { @for (index, part) in one_line(sentence).split('`').enumerate() {
        @if index % 2 == 1 { code { (part) } } @else { (part) }
    } }
}

fn small_print(subject: &Subject) -> Markup {
    let omissions = subject
        .evidence
        .iter()
        .flat_map(|evidence| &evidence.omissions);
    let omissions = Vec::from_iter(omissions);
    html! {
        h4 { (one_line(&subject.name)) }
        dl.facts {
            @for (name, fact) in subject.provenance.lines() { dt { (name) } dd { (one_line(&fact)) } }
            @if let Some(file) = &subject.file { dt { "File" } dd { (one_line(file)) } }
        }
        @if !omissions.is_empty() {
            ul.small { @for line in omissions { li { (one_line(line)) } } }
        }
    }
}
