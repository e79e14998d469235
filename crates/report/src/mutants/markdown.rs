//! The results of the mutants as Markdown, for a pull request or the summary of a job.

use lab_model::{MutantId, Status};

use super::diagnostic::Screen;
use super::report::MutantReport;
use crate::failures::{self, failed_tests};
use crate::formats::markdown::{self, fenced, folded};
use crate::formats::plain::paragraphs;
use crate::{counted, one_line, percent};

/// How many missed mutants a summary shows, so that it stays far below GitHub's limit of 1 MiB.
const SHOWN: usize = 50;
/// How many of the missed mutants are in sight before anything is unfolded.
const UNFOLDED: usize = 3;
const SCREEN: Screen = Screen {
    width: Some(100),
    has_colours: false,
};

impl MutantReport<'_> {
    /// Markdown: the score, each file's counts, the failed tests, and the missed mutants that matter
    /// most. `rerun` is the `lab mutants` command that finds them.
    pub fn summary(&self, rerun: &str) -> String {
        let score = self.matrix.score();
        let heading = match score.value() {
            _ if self.is_partial() => format!("Partial result of {}", self.subject),
            Some(_) => format!("Mutation score of {}: {}", self.subject, percent(score)),
            None if self.matrix.count(Status::Unmeasured) > 0 => {
                format!("No mutant of {} could be measured", self.subject)
            }
            None => format!("No viable mutant in {}", self.subject),
        };
        let mut parts = vec![
            format!("## {}", markdown::escaped(&heading)),
            markdown::tables(&[self.by_file(usize::MAX)]),
        ];
        parts.extend(failures::summary(&failed_tests(&self.matrix.omissions)));
        parts.extend(self.missed_as_markdown(rerun));
        let outdated = self.outdated_entries(SHOWN);
        if !outdated.is_empty() {
            let title = "Entries of the baseline that are no longer needed";
            parts.push(folded(title, &fenced(outdated.trim_end())));
        }
        paragraphs(parts)
    }

    fn missed_as_markdown(&self, rerun: &str) -> Vec<String> {
        // Each function has its turn before any has a second.
        let mut missed = Vec::new();
        for function in self.weak_functions() {
            missed.extend(function.missed.into_iter().enumerate());
        }
        missed.sort_by_key(|(turn, _)| *turn);
        let blocks = |part: &[(usize, MutantId)]| {
            paragraphs(
                part.iter()
                    .map(|(_, id)| fenced(&self.diagnostic(*id, SCREEN))),
            )
        };
        let (shown, left_out) = missed.split_at(SHOWN.min(missed.len()));
        let (first, rest) = shown.split_at(UNFOLDED.min(shown.len()));
        let mut parts = vec![blocks(first)];
        if !rest.is_empty() {
            let title = counted(rest.len(), "more undetected mutant");
            parts.push(folded(&title, &blocks(rest)));
        }
        if !left_out.is_empty() {
            parts.push(format!("This also shows the other {}:", left_out.len()));
            parts.push(fenced(&one_line(&format!("{rerun} --long"))));
        }
        parts
    }
}
