//! What a report holds, in a few lines for the terminal.

use std::collections::HashSet;

use lab_model::Completeness;

use super::input::Report;
use crate::words::ABBREVIATIONS;
use crate::{findings, one_line};

impl Report<'_> {
    /// A few lines on what the page shows, and on where to start reading it.
    pub fn summary(&self) -> String {
        let mut lines = Vec::new();
        if !self.comparison.subjects.is_empty() {
            lines.push(ABBREVIATIONS.into());
            lines.extend(findings::verdict(self.comparison).pop());
        }
        let (mut missed, mut viable, mut idle, mut tests) = (0, 0, 0, 0);
        let subjects = self.subjects.iter();
        for evidence in subjects.filter_map(|subject| subject.evidence.as_ref()) {
            let matrix = evidence.measurement.kills();
            let kills = matrix.cells.iter().filter(|cell| cell.outcome.is_kill());
            let killers: HashSet<_> = kills.map(|cell| cell.test).collect();
            let score = matrix.score();
            missed += (score.denominator - score.numerator) as usize;
            viable += score.denominator as usize;
            // A test that is never the first to kill a mutant may still kill some.
            if matrix.completeness != Completeness::FirstKills {
                idle += matrix.tests.len() - killers.len();
                tests += matrix.tests.len();
            }
        }
        if viable > 0 {
            let mut line = format!("Mutants that no test detects: {missed} of {viable}.");
            if tests > 0 {
                line += &format!(" Tests that detect none: {idle} of {tests}.");
            }
            lines.push(line);
        }
        let view = if missed > 0 { "Mutants" } else { "Overview" };
        lines.push(format!("Open the page in a browser, and start at {view}."));
        Vec::from_iter(lines.iter().map(|line| one_line(line))).join("\n")
    }
}
