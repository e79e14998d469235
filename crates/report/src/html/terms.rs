//! The words of the page, explained for someone who has only the page.

use std::collections::BTreeSet;

use lab_model::{CRITERIA, Definition, Role};
use maud::{Markup, html};

use super::input::Report;
use crate::{names, one_line};

/// A term's key in an address, its heading and its meaning.
type Term = (&'static str, &'static str, &'static str);

const MUTANTS: &[Term] = &[
    (
        "subject",
        "Subject",
        "The code that was measured, together with its tests.",
    ),
    (
        "mutant",
        "Mutant",
        "One small edit of the source, such as < to <=. It stands for a fault that the tests should notice.",
    ),
    (
        "killed",
        "Killed, timeout, detected",
        "A test kills a mutant if it fails, crashes or does not end on it. The mutant is then detected. Its status is timeout if tests detect it only by not ending.",
    ),
    (
        "survived",
        "Survived",
        "Tests run the mutant, and all pass. Either an assertion or an input is missing, or the edit changes nothing that can be seen.",
    ),
    ("uncovered", "Uncovered", "No test runs the mutant."),
    (
        "viable",
        "Viable, unviable, unmeasured",
        "A viable mutant compiles and was run. An unviable one does not compile or is SQL that the database rejects, and an unmeasured one could not be run. Neither of those counts in a score.",
    ),
    (
        "ms",
        "Mutation score (MS)",
        "The share of the viable mutants that are detected.",
    ),
    (
        "role",
        "Essential, kept and redundant tests",
        "An essential test is the only one to kill some mutant. The kept tests complete those to a small set that kills all that any test kills. The redundant tests are the others that kill something. They can all go together and no kill is lost, though another small set might keep some of them.",
    ),
];

const COVERAGE: &[Term] = &[
    (
        "lc",
        "Line coverage (LC)",
        "The share of the executable lines that the tests run.",
    ),
    (
        "state",
        "State",
        "The values of the variables in scope when a line runs. States are counted up to a limit, which the source shows with a +.",
    ),
    (
        "psc",
        "Program state coverage (PSC)",
        "Each line earns points for the distinct states in which it runs, and PSC is the share of all points that are earned. It comes from \"Program State Coverage\" (Etemadi Someoliayi et al., 2019).",
    ),
    (
        "criterion",
        "Criterion",
        "A way to score tests by what they cover, such as LC or PSC.",
    ),
    (
        "placebo",
        "Placebo",
        "A score that looks like a criterion, but only counts tests or runs. A criterion that does not beat the placebos has shown nothing.",
    ),
];

const STUDY: &[Term] = &[
    (
        "suite",
        "Suite",
        "A few of the subject's tests, drawn at random. Its size is their number.",
    ),
    (
        "ms_raw",
        "Non-normalized MS (ms_raw)",
        "The share of the mutants that a suite kills. By default, mutants that no test kills are left out.",
    ),
    (
        "ms_normalized",
        "Normalized MS (ms_normalized)",
        "The share that a suite kills of only those mutants whose lines it runs.",
    ),
    (
        "ms_subsuming",
        "Subsuming MS (ms_subsuming)",
        "The share that a suite kills of the hardest mutants: those whose kills imply all other kills.",
    ),
    (
        "tau",
        "Kendall's τ-b (tau)",
        "How alike two scores rank the suites: 1 if in the same order, 0 if one tells nothing about the other, and −1 if in reverse. The brackets hold its 95% interval. p is the chance of so large a τ if the two were unrelated.",
    ),
    (
        "pooled",
        "Pooled, within size",
        "Pooled, all suites are compared, so any score that grows with their size looks good. Within size, only suites of equal size are compared.",
    ),
    (
        "gap",
        "Gap",
        "The τ of one criterion minus that of another. Holm's is its p-value, corrected for the number of subjects.",
    ),
    (
        "verdict",
        "Better, worse, equivalent, undecided",
        "A criterion is better or worse if the gap's interval lies on one side of 0, and the gap is large enough to matter. It is equivalent if the whole interval is too small to matter. Otherwise the verdict is undecided.",
    ),
    (
        "hard",
        "Hard mutant",
        "A mutant that only one test kills, or at most 5% of the tests.",
    ),
];

/// The view that explains every term, and each criterion that the report holds.
pub fn terms(report: &Report) -> Markup {
    let tables = report
        .subjects
        .iter()
        .filter_map(|subject| subject.suites.as_ref());
    let metrics = tables.flat_map(|table| &table.metrics);
    let mut columns = Vec::from_iter(BTreeSet::from_iter(metrics.map(|column| &*column.name)));
    columns.retain(|name| !["lc", "psc"].contains(name));
    columns.sort_by_key(|name| CRITERIA.iter().position(|known| known.name == *name));
    html! {
        @for (title, terms) in [("Mutants and tests", MUTANTS), ("Coverage", COVERAGE), ("The study", STUDY)] {
            h3 { (title) }
            dl.terms { @for (key, heading, meaning) in terms { (entry(key, heading, meaning)) } }
        }
        @if !columns.is_empty() {
            h3 { "The other criteria" }
            dl.terms { @for name in columns {
                (entry(&format!("criterion:{name}"), &one_line(&names::title(name)), &criterion_meaning(name)))
            } }
        }
    }
}

/// A link to the explanation of a term.
pub fn term_link(key: &str, text: &str) -> Markup {
    html! { a href={ "#view=terms&term=" (key) } { (text) } }
}

/// A sentence on what a criterion counts.
pub fn criterion_meaning(column: &str) -> String {
    let Some(criterion) = Definition::named(column) else {
        return "A metric that was given to lab in a table.".into();
    };
    let summary = criterion.summary;
    let meaning = match criterion.role {
        Role::Placebo => format!("It counts {summary}, and sees no state."),
        Role::Relative | Role::Prediction => {
            format!("It is a suite's share of {summary}. The pool is all tests together.")
        }
        Role::Coverage | Role::State { .. } | Role::Mutation => format!("It counts {summary}."),
    };
    format!("{meaning} Tables call it {column}.")
}

fn entry(key: &str, heading: &str, meaning: &str) -> Markup {
    html! { dt data-term=(one_line(key)) tabindex="-1" { (heading) } dd { (meaning) } }
}
