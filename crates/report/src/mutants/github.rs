//! Failed tests and missed mutants as annotations of GitHub Actions, and a summary for the job.

use std::path::Path;

use lab_model::text::abridged;
use lab_model::{MutantId, Status};

use super::diagnostic::Screen;
use super::report::MutantReport;
use super::wording::{edit, explain};
use crate::failures::{self, failed_tests};
use crate::formats::markdown;
use crate::{one_line, percent};

const NAMED: usize = 3;
/// How many missed mutants a summary shows, so that it stays far below GitHub's limit of 1 MiB.
const SHOWN: usize = 50;
const WIDTH: usize = 100;

impl MutantReport<'_> {
    /// One workflow command of GitHub Actions for each failed test and each missed mutant. `root`
    /// is the subject's path in the repository, and `rerun` the `lab mutants` command that finds
    /// them.
    pub fn annotations(&self, root: &Path, rerun: &str) -> String {
        let mut commands = String::new();
        for test in failed_tests(&self.matrix.omissions) {
            let text = format!("{}\n{}", test.title, test.message);
            commands += &format!(
                "::error title=Test fails without a mutant::{}\n",
                message(text.trim_end())
            );
        }
        commands.extend(self.missed().map(|id| self.annotation(id, root, rerun)));
        commands
    }

    /// Markdown: the score, each file's counts, the failed tests, and the first missed mutants.
    /// `rerun` is the `lab mutants` command that shows the others.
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
        let screen = Screen {
            width: Some(WIDTH),
            has_colours: false,
        };
        let mut parts = vec![
            format!("## {}", markdown::escaped(&heading)),
            markdown::tables(&[self.by_file()]),
        ];
        parts.extend(failures::summary(&failed_tests(&self.matrix.omissions)));
        for id in self.missed().take(SHOWN) {
            parts.push(markdown::fenced(&self.diagnostic(id, screen)));
        }
        if let more @ 1.. = self.missed().count().saturating_sub(SHOWN) {
            let command = markdown::fenced(&one_line(rerun));
            parts.push(format!(
                "This shows {more} more that no test detects:\n\n{command}"
            ));
        }
        let outdated = self.outdated_entries();
        if !outdated.is_empty() {
            let lines = abridged(outdated.lines().map(String::from), SHOWN);
            parts.push(markdown::fenced(&lines.join("\n")));
        }
        parts.retain(|part| !part.is_empty());
        parts.join("\n\n")
    }

    fn annotation(&self, id: MutantId, root: &Path, rerun: &str) -> String {
        let (mutant, survival) = (self.mutant(id), &self.survivals[&id]);
        let [cause, cure] = explain(survival.why);
        let advice = format!("{} in {}: {cause}; {cure}.", edit(mutant), mutant.function);
        let rerun = format!("Rerun it with `{rerun} --id {}`.", mutant.id);
        let mut lines = vec![one_line(&advice), one_line(&rerun)];
        if !survival.reached_by.is_empty() {
            let names = self.some_names(&survival.reached_by, NAMED).join(", ");
            lines.insert(1, format!("Reached by {names}."));
        }
        // GitHub takes columns only within one line.
        let extent = match mutant.end() {
            (line, end) if line == mutant.line => format!("col={},endColumn={end}", mutant.column),
            (line, _) => format!("endLine={line}"),
        };
        format!(
            "::warning file={},line={},{extent},title=Mutant {}::{}\n",
            property(&root.join(&mutant.file).to_string_lossy()),
            mutant.line,
            self.matrix.status(id).name(),
            message(&lines.join("\n")),
        )
    }
}

fn message(text: &str) -> String {
    text.replace('%', "%25").replace('\n', "%0A")
}

fn property(text: &str) -> String {
    message(&one_line(text))
        .replace(':', "%3A")
        .replace(',', "%2C")
}
