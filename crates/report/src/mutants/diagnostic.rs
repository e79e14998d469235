//! A mutant as a compiler shows a warning.

use annotate_snippets::{AnnotationKind, Group, Level, Origin, Renderer, Snippet};
use lab_model::{Mutant, MutantId, Outcome, Status, TestId};

use super::report::MutantReport;
use super::wording::{detail, edit_in_function, explain};
use crate::words::excerpt;
use crate::{one_line, visible};

/// How many tests each list under a mutant names, unless the report has only that mutant.
const NAMED: usize = 3;
/// The narrowest width for a mutant's diagnostic. Below it, nothing would be left of the source.
const MIN_WIDTH: usize = 30;

/// The properties of the terminal or the file that diagnostics are rendered for.
#[derive(Clone, Copy, Debug, Default)]
pub struct Screen {
    /// The width in characters, or `None` if lines may have any length.
    pub width: Option<usize>,
    /// Whether the output may hold ANSI colours.
    pub has_colours: bool,
}

impl MutantReport<'_> {
    /// Renders a mutant like a compiler's warning, with its source and the tests that reach it. The
    /// only control characters in it are those of the colours.
    pub fn diagnostic(&self, id: MutantId, screen: Screen) -> String {
        let (mutant, status) = (self.mutant(id), self.matrix.status(id));
        let level = match status {
            Status::Survived | Status::Uncovered => Level::WARNING,
            _ => Level::NOTE,
        };
        let title = one_line(&edit_in_function(mutant));
        let title = level.with_name(status.name()).primary_title(title);
        let group = self.with_source(Group::with_title(title.id(one_line(&mutant.id))), mutant);
        let note = |(name, text)| Level::NOTE.with_name(name).message(text);
        let mut renderer = if screen.has_colours {
            Renderer::styled()
        } else {
            Renderer::plain()
        };
        if let Some(width) = screen.width {
            renderer = renderer.term_width(width.max(MIN_WIDTH));
        }
        renderer.render(&[group.elements(self.notes(id).into_iter().map(note))])
    }

    fn with_source<'a>(&self, group: Group<'a>, mutant: &Mutant) -> Group<'a> {
        if mutant.file.is_empty() {
            return group;
        }
        let path = one_line(&mutant.file);
        let source = self.sources.get(&mutant.file);
        let Some((text, span)) = source.and_then(|text| Some((text, mutant.span_in(text)?))) else {
            let origin = Origin::path(path).line(mutant.line as usize);
            return group.element(origin.char_column(mutant.column as usize));
        };
        let before = text[..span.start].rsplit('\n').next().unwrap_or_default();
        let after = text[span.end..].lines().next().unwrap_or_default();
        let parts = [lab_model::text::without_bom(before), &text[span], after].map(visible);
        let mut span = parts[0].len()..parts[0].len() + parts[1].len();
        let label = match mutant.replacement.as_str() {
            _ if span.is_empty() => {
                let line = parts.concat();
                span = line.len() - line.trim_start().len()..line.len();
                "on this line".into()
            }
            "" => "deleted".into(),
            other => format!("becomes `{}`", excerpt(other)),
        };
        let snippet = Snippet::source(parts.concat()).line_start(mutant.line as usize);
        let annotation = AnnotationKind::Primary.span(span).label(label);
        group.element(snippet.path(path).annotation(annotation))
    }

    fn notes(&self, id: MutantId) -> Vec<(&'static str, String)> {
        let is_alone = self.matrix.mutants.len() == 1;
        let most = if is_alone { usize::MAX } else { NAMED };
        let named = |tests: &[TestId]| self.some_names(tests, most).join("\n");
        let mut notes = match self.survivals.get(&id) {
            Some(survival) => {
                let [cause, cure] = explain(survival.why);
                let mut others = survival.reached_by.clone();
                others.retain(|test| survival.differed_in.binary_search(test).is_err());
                let reached = if survival.differed_in.is_empty() {
                    "reached by"
                } else {
                    "also reached by"
                };
                vec![
                    ("why", cause.into()),
                    ("differed in", named(&survival.differed_in)),
                    (reached, named(&others)),
                    ("help", cure.into()),
                ]
            }
            None => {
                let killers = Vec::from_iter(self.matrix.killers(id));
                let unmeasured = self.tests_with(id, Outcome::Unmeasured);
                let reached = if killers.is_empty() {
                    "not detected by"
                } else {
                    "also reached by"
                };
                vec![
                    ("why", one_line(detail(self.matrix, id).unwrap_or_default())),
                    ("detected by", named(&killers)),
                    ("not measured with", named(&unmeasured)),
                    (reached, named(&self.tests_with(id, Outcome::Passed))),
                ]
            }
        };
        notes.retain(|(_, text)| !text.is_empty());
        notes
    }
}
