//! The JSON of `lab coverage`.

use lab_model::{Coverage, Definition, Omission, Paf, Ratio, UnmetGoal};
use lab_report::coverage::{GraphJson, UnmetGoalJson, graph_json, unmet_json};
use lab_report::omissions::{self, OmissionJson};
use serde::Serialize;

use crate::print::json::{Object, ReadsJson};

/// The coverage of all tests together by each criterion, with the criterion's name.
pub type Totals = [(String, Ratio)];

#[derive(Serialize)]
pub struct CoverageJson<'a> {
    subject: &'a str,
    #[serde(flatten)]
    scores: Object<'a, Option<f64>>,
    counts: Object<'a, CountJson>,
    paf: &'a Paf,
    cap: u32,
    tests: Vec<&'a str>,
    lines: Vec<LineJson<'a>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    unmet_goals: Option<Vec<UnmetGoalJson<'a>>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    graph: Option<GraphJson>,
    reads: ReadsJson,
    omissions: Vec<OmissionJson>,
}

#[derive(Serialize)]
struct CountJson {
    points: u64,
    possible: u64,
}

#[derive(Serialize)]
struct LineJson<'a> {
    file: &'a str,
    line: u32,
    states: Option<u32>,
    measured: bool,
}

pub fn to_json<'a>(
    subject: &'a str,
    coverage: &'a Coverage,
    paf: &'a Paf,
    totals: &'a Totals,
    unmet: &[UnmetGoal<'a>],
    omissions: &[Omission],
) -> CoverageJson<'a> {
    let count = |score: &Ratio| CountJson {
        points: score.numerator,
        possible: score.denominator,
    };
    let lines = coverage.lines.iter().zip(coverage.state_counts());
    let lines = lines.zip(coverage.unmeasured_lines());
    let lines = lines.map(|((line, states), is_unmeasured)| LineJson {
        measured: !is_unmeasured,
        file: &line.file,
        line: line.number,
        states: (!coverage.reads.is_unavailable).then_some(states),
    });
    let scores = totals.iter().map(|(name, score)| (&**name, score.value()));
    let counts = totals.iter().map(|(name, score)| (&**name, count(score)));
    let mut criteria = totals
        .iter()
        .filter_map(|(name, _)| Definition::named(name));
    let has_named_goals = criteria.any(|criterion| criterion.needs().is_some());
    CoverageJson {
        subject,
        scores: Object(scores.collect()),
        counts: Object(counts.collect()),
        paf,
        cap: coverage.cap,
        tests: coverage.tests.iter().map(|test| &*test.name).collect(),
        lines: lines.collect(),
        unmet_goals: Some(unmet_json(unmet)).filter(|_| has_named_goals),
        graph: coverage
            .graph()
            .map(|(graph, taken)| graph_json(&graph, &taken)),
        reads: coverage.reads.into(),
        omissions: omissions::to_json(omissions),
    }
}
