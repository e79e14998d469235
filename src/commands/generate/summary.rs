//! What `lab generate` prints.

use std::path::Path;

use lab_model::Ratio;
use lab_report::{counted, one_line, percent};
use lab_test_generator::Generated;
use lab_test_generator::Incident;
use lab_test_generator::Place;
use lab_test_generator::Target;
use serde_json::{Value, json};

use super::{Generate, Goal};
use crate::account;

pub struct Summary<'a> {
    pub subject: &'a str,
    pub arguments: &'a Generate,
    pub generated: &'a Generated,
    /// For the goal of mutants: all of them, also in functions that cannot be called.
    pub survivors: Option<usize>,
    pub emitted: Option<&'a Path>,
}

impl Summary<'_> {
    pub fn json(&self) -> Value {
        let (arguments, it) = (self.arguments, self.generated);
        json!({
            "subject": self.subject,
            "goal": arguments.goal,
            "method": arguments.method.name(),
            "budget": arguments.budget,
            "retries": arguments.retries,
            "seed": arguments.seed,
            "reached": self.reached(),
            "targets": it.targets,
            "uncallable": it.uncallable,
            "incidents": it.incidents,
            "survivors": self.survivors,
            "psc": self.psc().map(|[before, after]| json!({ "before": before.value(), "after": after.value() })),
            "tests": it.tests,
            "emitted": self.emitted.map(|it| it.display().to_string()),
            "evaluations": it.evaluations,
            "search_seconds": it.seconds,
            "omissions": account::omissions_json(&it.omissions),
        })
    }

    pub fn text(&self) -> String {
        let Generated {
            targets,
            uncallable,
            incidents,
            ..
        } = self.generated;
        let is_together = |a: &Target, b: &Target| {
            (&a.place.file, &a.place.function) == (&b.place.file, &b.place.function)
        };
        let of_function = |all: &[Target]| section(&all[0].place.function, all.iter().map(target));
        let mut parts = Vec::from_iter(targets.chunk_by(is_together).map(of_function));
        let uncallable = uncallable
            .iter()
            .map(|it| format!("{} {}: {}", place(&it.place), it.place.function, it.reason));
        parts.push(section("Functions that cannot be called:", uncallable));
        let (bugs, stopped): (Vec<_>, Vec<_>) = incidents
            .iter()
            .partition(|it| matches!(it.kind, "panic" | "abort"));
        parts.push(section(
            "Calls that were stopped:",
            stopped.into_iter().map(incident),
        ));
        parts.push(section(
            "Inputs that panic or abort, which are possible bugs:",
            bugs.into_iter().map(incident),
        ));
        parts.push(self.totals());
        parts.retain(|it| !it.is_empty());
        parts.join("\n")
    }

    fn totals(&self) -> String {
        let Generated {
            targets,
            tests,
            evaluations,
            ..
        } = self.generated;
        let (reached, all) = (self.reached(), targets.len());
        let mut text = match self.arguments.goal {
            Goal::Decisions => format!("Reached {reached} of {}", counted(all, "target")),
            Goal::States => format!("Added states to {reached} of {}", counted(all, "line")),
            Goal::Mutants => format!("Killed {reached} of {}", counted(all, "survivor")),
        };
        text += &format!(
            " with {}, in {}.\n",
            counted(*tests, "test"),
            counted(*evaluations as usize, "evaluation")
        );
        if let Some(others @ 1..) = self.survivors.map(|it| it - all) {
            text += &format!(
                "Functions that cannot be called hold {}.\n",
                counted(others, "more survivor")
            );
        }
        if let Some([before, after]) = self.psc() {
            text += &format!(
                "With those tests, PSC goes from {} to {}.\n",
                percent(before),
                percent(after)
            );
        }
        text + &match (self.emitted, &self.arguments.emit) {
            (Some(path), _) => format!("Wrote {}.", path.display()),
            (None, Some(_)) => "There is no test, so no file was written.".into(),
            (None, None) if *tests > 0 => "--emit tests/generated.rs writes them.".into(),
            (None, None) => String::new(),
        }
    }

    fn reached(&self) -> usize {
        self.generated
            .targets
            .iter()
            .filter(|it| it.reached)
            .count()
    }

    /// Without the tests, and with them.
    fn psc(&self) -> Option<[Ratio; 2]> {
        let (paf, lines) = (&self.arguments.states.paf, &self.generated.states);
        let ratio = |side: usize| Ratio {
            numerator: lines.iter().map(|it| paf.points(it[side])).sum(),
            denominator: lines.len() as u64 * paf.full_marks(),
        };
        (self.arguments.goal == Goal::States).then(|| [0, 1].map(ratio))
    }
}

fn section(title: &str, lines: impl Iterator<Item = String>) -> String {
    match String::from_iter(lines.map(|it| format!("  {}\n", one_line(&it)))) {
        lines if lines.is_empty() => lines,
        lines => format!("{}\n{lines}", one_line(title)),
    }
}

fn place(it: &Place) -> String {
    format!("{}:{}:{}", it.file, it.line, it.column)
}

fn target(it: &Target) -> String {
    let missed = if it.mutant.is_some() && it.note.is_some() {
        "not killed"
    } else {
        "not reached"
    };
    let note = it
        .note
        .as_ref()
        .map_or(String::new(), |it| format!(" ({it})"));
    format!(
        "{} {}: {}{note}",
        place(&it.place),
        it.description,
        it.input.as_deref().unwrap_or(missed)
    )
}

fn incident(it: &Incident) -> String {
    let message = it.message.lines().next().unwrap_or_default();
    let intent = if it.deliberate {
        ", which the code asks for"
    } else {
        ""
    };
    match &it.location {
        Some(location) => format!("{} panics at {location}{intent}: {message}", it.input),
        None if it.kind == "panic" => format!("{} panics: {message}", it.input),
        None => format!("{}: {message}", it.input),
    }
}
