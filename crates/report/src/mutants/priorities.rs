//! The undetected mutants that matter most, by function, in a given number of rows.

use annotate_snippets::renderer::{AnsiColor, Style};
use lab_model::{Mutant, MutantId, SurvivalCause};

use super::diagnostic::Screen;
use super::ranking::WeakFunction;
use super::report::MutantReport;
use super::wording::{edit, explain};
use crate::formats::plain::{paragraphs, rows_of};
use crate::words::shortened;
use crate::{counted, one_line};

/// How many mutants of one function are shown, if not all mutants fit.
const PER_FUNCTION: usize = 2;
/// The most functions that are shown, as each takes three rows or more.
const MAX_FUNCTIONS: usize = 20;
/// How many functions that no test reaches are named, if others compete for the room.
const FEW_UNREACHED: usize = 5;
/// How many characters of a line of source are shown, and how many of them before the edit.
const SOURCE_WIDTH: usize = 72;
const BEFORE_EDIT: usize = 48;

impl MutantReport<'_> {
    /// The undetected mutants by function, the most telling first, in at most `rows` rows. If they
    /// are few, each is a whole diagnostic. The only control characters are those of the colours.
    pub fn priorities(&self, rows: usize, screen: Screen) -> String {
        let functions = self.weak_functions();
        let (reached, unreached) =
            functions.split_at(functions.partition_point(|function| !function.is_unreached));
        let named = if reached.is_empty() {
            rows.saturating_sub(2)
        } else {
            FEW_UNREACHED
        };
        let unreached = self.unreached(unreached, named);
        let plain = Screen {
            has_colours: false,
            ..screen
        };
        let fits =
            |text: String| rows_of(&paragraphs([text, unreached.clone()]), screen.width) <= rows;

        let all = Vec::from_iter(reached.iter().flat_map(|function| &function.missed));
        let whole = |screen| paragraphs(all.iter().map(|id| self.diagnostic(**id, screen)));
        if all.len() < rows && fits(whole(plain)) {
            return paragraphs([whole(screen), unreached]);
        }
        let mut counts = (1..=reached.len().min(MAX_FUNCTIONS)).rev();
        let count = counts.find(|&count| fits(self.worst(reached, count, plain)));
        paragraphs([self.worst(reached, count.unwrap_or(1), screen), unreached])
    }

    /// An entry for each of the first `count` functions, under a heading.
    fn worst(&self, functions: &[WeakFunction], count: usize, screen: Screen) -> String {
        if functions.is_empty() {
            return String::new();
        }
        let heading = format!(
            "Fix these first ({count} of {} that tests run but do not fully check):",
            counted(functions.len(), "function")
        );
        let entries = functions[..count]
            .iter()
            .map(|function| self.entry(function, screen));
        paragraphs([heading].into_iter().chain(entries))
    }

    fn entry(&self, function: &WeakFunction, screen: Screen) -> String {
        let paint = |style: Style| {
            if screen.has_colours {
                style
            } else {
                Style::new()
            }
        };
        let (bold, warning) = (
            paint(Style::new().bold()),
            paint(AnsiColor::Yellow.on_default()),
        );
        let first = function.missed[0];
        let mut lines = vec![format!(
            "{bold}{}{bold:#}: {} of {} undetected",
            one_line(&self.mutant(first).function),
            function.missed.len(),
            counted(function.viable, "mutant")
        )];
        for &id in function.missed.iter().take(PER_FUNCTION) {
            let (mutant, status) = (self.mutant(id), self.matrix.status(id).name());
            let place = format!("{}:{}:{}", mutant.file, mutant.line, mutant.column);
            let what = one_line(&format!("[{}] {place}: {}", mutant.id, edit(mutant)));
            lines.push(format!("  {warning}{status}{warning:#}{what}"));
            lines.extend(self.source_line(mutant).map(|code| format!("    | {code}")));
            lines.push(format!("    = {}", self.advice(id)));
        }
        lines.join("\n")
    }

    /// Why a mutant is undetected, and what a test that comes close lacks.
    fn advice(&self, id: MutantId) -> String {
        let survival = &self.survivals[&id];
        let [cause, cure] = explain(survival.why);
        let tests = match survival.why {
            SurvivalCause::Unnoticed => &survival.differed_in,
            _ => &survival.reached_by,
        };
        let names = tests.iter().map(|test| &self.matrix.tests[test.0 as usize]);
        // A doctest is there to explain, so it is the last place for one more case.
        let Some(test) = names.min_by_key(|name| name.starts_with("doc::")) else {
            return format!("{cause}; {cure}");
        };
        let lacking = match survival.why {
            SurvivalCause::Unnoticed => "an assertion",
            SurvivalCause::SameValue => "an input",
            _ => "an input or an assertion",
        };
        one_line(&format!("{cause}; add {lacking} to {test}"))
    }

    /// The line on which a mutant starts, without its indentation, and cut around the edit.
    fn source_line(&self, mutant: &Mutant) -> Option<String> {
        let text = lab_model::text::without_bom(self.sources.get(&mutant.file)?);
        let line = text.lines().nth(mutant.line.checked_sub(1)? as usize)?;
        let skipped = (mutant.column as usize).saturating_sub(BEFORE_EDIT);
        let is_cut = line.trim().chars().count() > SOURCE_WIDTH
            && line
                .chars()
                .take(skipped)
                .any(|character| !character.is_whitespace());
        let code = if is_cut {
            format!("…{}", String::from_iter(line.chars().skip(skipped)))
        } else {
            line.into()
        };
        Some(shortened(
            &one_line(&code.trim().replace('\t', " ")),
            SOURCE_WIDTH,
        ))
    }

    /// One line for each of the first `most` of the functions that no test reaches.
    fn unreached(&self, functions: &[WeakFunction], most: usize) -> String {
        if functions.is_empty() {
            return String::new();
        }
        let line = |function: &WeakFunction| {
            let first = function.missed.iter().min().unwrap_or(&function.missed[0]);
            let Mutant {
                file,
                line,
                function: name,
                ..
            } = self.mutant(*first);
            let mutants = counted(function.missed.len(), "mutant");
            one_line(&format!("{file}:{line}: {name} ({mutants})"))
        };
        format!(
            "No test reaches any mutant of {}; add tests that run this code:\n  {}",
            counted(functions.len(), "function"),
            lab_model::text::abridged(functions.iter().map(line), most).join("\n  ")
        )
    }
}
