//! The first view of the page: the scores, the tables of the study, and the small print.

use lab_model::{Definition, Ratio, Status, TestId};
use maud::{Markup, html};

use super::input::{Evidence, Report};
use crate::{Table, findings, one_line, percent, visible};

const HEADING: &str = "Subject,Tests,Lines,LC,PSC,Viable mutants,Mutation score,Survived,Uncovered";

pub fn overview(report: &Report) -> Markup {
    let subjects = report.subjects.iter().enumerate();
    let measured =
        Vec::from_iter(subjects.filter_map(|(number, subject)| {
            Some((number, &subject.name, subject.evidence.as_ref()?))
        }));
    html! {
        @for caveat in report.caveats { p.caveat { (one_line(caveat)) } }
        @if !measured.is_empty() {
            h3 { "All tests together" }
            div.scrolls tabindex="0" role="group" aria-label="All tests together" { table {
                thead { tr { @for (index, name) in HEADING.split(',').enumerate() { th.name[index == 0] scope="col" { (name) } } } }
                tbody { @for (number, name, evidence) in measured {
                    tr { th.name scope="row" { (one_line(name)) } (scores(number, evidence)) }
                } }
            } }
        }
        @for results in findings::comparison(report.comparison) { (table(&results)) }
        h3 { "Method, and what was not measured" }
        @for subject in report.subjects {
            p { b { (one_line(&subject.name)) } ": " (one_line(&subject.method)) "." }
            @if let Some(evidence) = &subject.evidence {
                ul.small { @for line in &evidence.omissions { li { (one_line(line)) } } }
            }
        }
    }
}

fn scores(subject: usize, evidence: &Evidence) -> Markup {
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
    html! {
        td { (pool.len()) }
        td { a href={ "#view=source&subject=" (subject) } { (coverage.lines.len()) } }
        td { (score("lc")) }
        td { (score("psc")) }
        td { (kills.score().denominator) }
        td { b { (percent(kills.score())) } }
        @for status in [Status::Survived, Status::Uncovered] {
            td { a href={ "#view=mutants&subject=" (subject) "&status=" (status.name()) } { (kills.count(status)) } }
        }
    }
}

fn table(table: &Table) -> Markup {
    html! { @if !table.rows.is_empty() {
        h3 { (table.title) }
        div.scrolls tabindex="0" role="group" aria-label=(table.title) { table {
            thead { tr { @for (index, name) in table.heading.iter().enumerate() {
                th.name[index < table.labels] scope="col" { (visible(name.trim())) }
            } } }
            tbody { @for row in &table.rows { tr { @for (index, cell) in row.iter().enumerate() {
                @if index < table.labels { th.name scope="row" { (cell) } } @else { td { (visible(cell)) } }
            } } } }
        } }
        @for note in &table.notes { p { (note) } }
    } }
}
