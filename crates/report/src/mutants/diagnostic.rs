//! A mutant as a compiler shows a warning.

use annotate_snippets::{AnnotationKind, Group, Level, Origin, Renderer, Snippet};
use lab_model::{Mutant, MutantId, Outcome, Status, TestId};

use super::{MutantReport, detail, edit, excerpt, explain};
use crate::{one_line, visible};

/// How many tests are named under a mutant, unless it is the only one.
const NAMED: usize = 3;
/// Below this, nothing would be left of the source.
const MIN_WIDTH: usize = 30;

/// What text is shown on.
#[derive(Clone, Copy, Debug, Default)]
pub struct Screen {
    /// In characters, if it has one.
    pub width: Option<usize>,
    /// Whether it takes ANSI colours.
    pub has_colours: bool,
}

impl MutantReport<'_> {
    /// It holds no control character but the colours of the screen.
    pub fn diagnostic(&self, id: MutantId, screen: Screen) -> String {
        let (mutant, status) = (self.mutant(id), self.matrix.status(id));
        let level = match status {
            Status::Survived | Status::Uncovered => Level::WARNING,
            _ => Level::NOTE,
        };
        let title = one_line(&format!("{} in {}", edit(mutant), mutant.function));
        let title = level.with_name(status.name()).primary_title(title);
        let group = self.with_source(Group::with_title(title.id(one_line(&mutant.id))), mutant);
        let note = |(name, text)| Level::NOTE.with_name(name).message(text);
        let renderer = match screen.has_colours {
            true => Renderer::styled(),
            false => Renderer::plain(),
        };
        let renderer = screen.width.map_or(renderer.clone(), |it| {
            renderer.term_width(it.max(MIN_WIDTH))
        });
        renderer.render(&[group.elements(self.notes(id).into_iter().map(note))])
    }

    fn with_source<'a>(&self, group: Group<'a>, mutant: &Mutant) -> Group<'a> {
        let path = one_line(&mutant.file);
        let source = self.sources.get(&mutant.file);
        let Some((text, span)) = source.and_then(|it| Some((it, mutant.span_in(it)?))) else {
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
        group.element(
            snippet
                .path(path)
                .annotation(AnnotationKind::Primary.span(span).label(label)),
        )
    }

    fn notes(&self, id: MutantId) -> Vec<(&'static str, String)> {
        let most = if self.matrix.mutants.len() == 1 {
            usize::MAX
        } else {
            NAMED
        };
        let named = |tests: &[TestId]| self.some_names(tests, most).join("\n");
        let mut notes = match self.survivals.get(&id) {
            Some(it) => {
                let [cause, cure] = explain(it.why);
                let mut others = it.reached_by.clone();
                others.retain(|test| it.differed_in.binary_search(test).is_err());
                let reached = if it.differed_in.is_empty() {
                    "reached by"
                } else {
                    "also reached by"
                };
                vec![
                    ("why", cause.into()),
                    ("differed in", named(&it.differed_in)),
                    (reached, named(&others)),
                    ("help", cure.into()),
                ]
            }
            None => {
                let killers = Vec::from_iter(self.matrix.killers(id));
                let reached = if killers.is_empty() {
                    "not detected by"
                } else {
                    "also reached by"
                };
                vec![
                    ("why", one_line(detail(self.matrix, id).unwrap_or_default())),
                    ("detected by", named(&killers)),
                    (
                        "not measured with",
                        named(&self.tests_with(id, Outcome::Unmeasured)),
                    ),
                    (reached, named(&self.tests_with(id, Outcome::Passed))),
                ]
            }
        };
        notes.retain(|it| !it.1.is_empty());
        notes
    }
}
