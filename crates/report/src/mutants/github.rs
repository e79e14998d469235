//! Failed tests and missed mutants as annotations of GitHub Actions, and a summary for the job.

use std::path::Path;

use lab_model::{MutantId, Status};

use super::{MutantReport, Screen, edit, explain};
use crate::failures::{self, failed_tests};
use crate::formats::markdown;
use crate::{one_line, percent};

const NAMED: usize = 3;
/// With these limits a summary stays far below the 1 MiB that GitHub takes.
const SHOWN: usize = 50;
const WIDTH: usize = 100;

impl MutantReport<'_> {
    /// One workflow command for each. `root` leads from the top of the repository to the subject,
    /// and `rerun` is the `lab mutants` command that finds these mutants.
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
        let shown = self
            .missed()
            .take(SHOWN)
            .map(|id| markdown::fenced(&self.diagnostic(id, screen)));
        let more = self.survivals.len().checked_sub(SHOWN).filter(|&it| it > 0);
        let parts = [
            format!("## {}", markdown::escaped(&heading)),
            markdown::tables(&[self.by_file()]),
        ]
        .into_iter()
        .chain(failures::summary(&failed_tests(&self.matrix.omissions)))
        .chain(shown)
        .chain(more.map(|it| {
            format!(
                "This shows {it} more that no test detects:\n\n{}",
                markdown::fenced(&one_line(rerun))
            )
        }));
        Vec::from_iter(parts.filter(|it| !it.is_empty())).join("\n\n")
    }

    fn annotation(&self, id: MutantId, root: &Path, rerun: &str) -> String {
        let (it, survival) = (self.mutant(id), &self.survivals[&id]);
        let [cause, cure] = explain(survival.why);
        let mut lines = vec![
            one_line(&format!(
                "{} in {}: {cause}; {cure}.",
                edit(it),
                it.function
            )),
            one_line(&format!("Rerun it with `{rerun} --id {}`.", it.id)),
        ];
        if !survival.reached_by.is_empty() {
            let names = self.some_names(&survival.reached_by, NAMED).join(", ");
            lines.insert(1, format!("Reached by {names}."));
        }
        // GitHub takes columns only within one line.
        let extent = match it.end() {
            (line, end) if line == it.line => format!("col={},endColumn={end}", it.column),
            (line, _) => format!("endLine={line}"),
        };
        format!(
            "::warning file={},line={},{extent},title=Mutant {}::{}\n",
            property(&root.join(&it.file).to_string_lossy()),
            it.line,
            self.matrix.status(id).name(),
            message(&lines.join("\n")),
        )
    }
}

fn message(text: &str) -> String {
    text.replace('%', "%25").replace('\n', "%0A")
}

fn property(text: &str) -> String {
    (message(&one_line(text)).replace(':', "%3A")).replace(',', "%2C")
}
