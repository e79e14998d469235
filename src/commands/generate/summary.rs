//! What `lab generate` prints.

use std::path::Path;

use lab_model::Ratio;
use lab_model::text::abridged;
use lab_report::omissions::{self, OmissionJson};
use lab_report::{counted, one_line, percent};
use lab_test_generator::{Generated, Incident, Place, Target, Uncallable};
use serde::Serialize;

use super::args::{Args, Goal};
use crate::print::terminal;

/// How many lines the targets take at most, and how many each later list, unless `--long` is given.
const TARGET_LINES: usize = 50;
const LIST_LINES: usize = 8;

/// The result of `lab generate`, with the arguments that led to it.
pub struct Summary<'a> {
    pub subject: &'a str,
    pub arguments: &'a Args,
    pub generated: &'a Generated,
    /// When tests are generated to kill mutants, how many mutants survive the existing tests,
    /// including those in functions that cannot be called.
    pub survivors: Option<usize>,
    /// The file to which the tests were written.
    pub emitted: Option<&'a Path>,
}

#[derive(Serialize)]
pub struct GenerateJson<'a> {
    subject: &'a str,
    goal: Goal,
    method: &'a str,
    budget: u64,
    retries: u32,
    seed: u64,
    reached: usize,
    targets: &'a [Target],
    uncallable: &'a [Uncallable],
    incidents: &'a [Incident],
    survivors: Option<usize>,
    psc: Option<PscJson>,
    tests: usize,
    emitted: Option<String>,
    evaluations: u64,
    search_seconds: f64,
    omissions: Vec<OmissionJson>,
}

#[derive(Serialize)]
struct PscJson {
    before: Option<f64>,
    after: Option<f64>,
}

impl Summary<'_> {
    pub fn json(&self) -> GenerateJson<'_> {
        let (arguments, generated) = (self.arguments, self.generated);
        GenerateJson {
            subject: self.subject,
            goal: arguments.goal,
            method: arguments.method.name(),
            budget: arguments.budget,
            retries: arguments.retries,
            seed: arguments.seed,
            reached: self.reached(),
            targets: &generated.targets,
            uncallable: &generated.uncallable,
            incidents: &generated.incidents,
            survivors: self.survivors,
            psc: self.psc().map(|[before, after]| PscJson {
                before: before.value(),
                after: after.value(),
            }),
            tests: generated.tests,
            emitted: self.emitted.map(|path| path.display().to_string()),
            evaluations: generated.evaluations,
            search_seconds: generated.seconds,
            omissions: omissions::to_json(&generated.omissions),
        }
    }

    pub fn text(&self) -> String {
        let generated = self.generated;
        let is_together = |a: &Target, b: &Target| {
            a.place.file == b.place.file && a.place.function == b.place.function
        };
        let mut parts = Vec::new();
        for targets in generated.targets.chunk_by(is_together) {
            parts.push(section(&targets[0].place.function, targets, target_line));
        }
        let targets = parts.join("\n");
        let mut parts = vec![cut(&targets, TARGET_LINES)];
        let (bugs, stopped): (Vec<_>, Vec<_>) = generated
            .incidents
            .iter()
            .partition(|incident| matches!(incident.kind, "panic" | "abort"));
        let bugs_title = "Inputs that panic or abort, which are possible bugs:";
        let lists = [
            section(
                "Functions that cannot be called:",
                &generated.uncallable,
                uncallable_line,
            ),
            section("Calls that were stopped:", stopped, incident_line),
            section(bugs_title, bugs, incident_line),
        ];
        parts.extend(lists.iter().map(|list| cut(list, LIST_LINES)));
        parts.push(self.totals());
        parts.retain(|part| !part.is_empty());
        parts.join("\n")
    }

    fn totals(&self) -> String {
        let reached = self.reached();
        let all = self.generated.targets.len();
        let tests = self.generated.tests;
        let mut text = match self.arguments.goal {
            Goal::Decisions => format!(
                "Reached {reached} of {} of decisions",
                counted(all, "outcome")
            ),
            Goal::States => format!("Added states to {reached} of {}", counted(all, "line")),
            Goal::Mutants => format!("Killed {reached} of {}", counted(all, "survivor")),
        };
        let evaluations = counted(self.generated.evaluations as usize, "input");
        text += &format!(
            " with {}, after trying {evaluations}.\n",
            counted(tests, "test")
        );
        if let Some(others @ 1..) = self.survivors.map(|survivors| survivors - all) {
            let others = counted(others, "more survivor");
            text += &format!("Functions that cannot be called hold {others}.\n");
        }
        if let Some([before, after]) = self.psc().map(|scores| scores.map(percent)) {
            text += &format!(
                "With those tests, program state coverage goes from {before} to {after}.\n"
            );
        }
        text + &match (self.emitted, &self.arguments.emit) {
            (Some(path), _) => format!(
                "Wrote {}.\nNext: read its assertions, which hold what the code does today, and run `cargo test`.",
                path.display()
            ),
            (None, Some(_)) => "There is no test, so no file was written.".into(),
            (None, None) if tests > 0 => {
                "Next: add --emit tests/generated.rs to write them.".into()
            }
            (None, None) if reached < all => "Next: a higher --budget searches longer.".into(),
            (None, None) => "There is nothing to add for this --goal.".into(),
        }
    }

    fn reached(&self) -> usize {
        let targets = self.generated.targets.iter();
        targets.filter(|target| target.reached).count()
    }

    /// Returns program state coverage without the generated tests and with them, if it was the
    /// goal.
    fn psc(&self) -> Option<[Ratio; 2]> {
        let (paf, lines) = (&self.arguments.states.paf, &self.generated.states);
        let ratio = |side: usize| Ratio {
            numerator: lines.iter().map(|states| paf.points(states[side])).sum(),
            denominator: lines.len() as u64 * paf.full_marks(),
        };
        (self.arguments.goal == Goal::States).then(|| [0, 1].map(ratio))
    }
}

/// Keeps the first `most` lines of a text and counts the others, unless `--long` is given.
fn cut(text: &str, most: usize) -> String {
    if terminal::is_long() || text.lines().count() <= most + 1 {
        return text.into();
    }
    let lines = abridged(text.lines().map(String::from), most);
    lines.join("\n") + " lines, which --long shows\n"
}

/// Writes one indented line for each item under a title, or nothing if there is no item.
fn section<T>(title: &str, items: impl IntoIterator<Item = T>, line: fn(T) -> String) -> String {
    let lines = items
        .into_iter()
        .map(|item| format!("  {}\n", one_line(&line(item))));
    let lines: String = lines.collect();
    if lines.is_empty() {
        return lines;
    }
    format!("{}\n{lines}", one_line(title))
}

fn position(place: &Place) -> String {
    format!("{}:{}:{}", place.file, place.line, place.column)
}

fn uncallable_line(Uncallable { place, reason }: &Uncallable) -> String {
    format!("{} {}: {reason}", position(place), place.function)
}

fn target_line(target: &Target) -> String {
    let (missed, note) = match &target.note {
        Some(note) if target.mutant.is_some() => ("not killed", format!(" ({note})")),
        Some(note) => ("not reached", format!(" ({note})")),
        None => ("not reached", String::new()),
    };
    let position = position(&target.place);
    let input = target.input.as_deref().unwrap_or(missed);
    format!("{position} {}: {input}{note}", target.description)
}

fn incident_line(incident: &Incident) -> String {
    let input = &incident.input;
    let message = incident.message.lines().next().unwrap_or_default();
    let intent = if incident.deliberate {
        ", which the code asks for"
    } else {
        ""
    };
    match &incident.location {
        Some(location) => format!("{input} panics at {location}{intent}: {message}"),
        None if incident.kind == "panic" => format!("{input} panics: {message}"),
        None => format!("{input}: {message}"),
    }
}
