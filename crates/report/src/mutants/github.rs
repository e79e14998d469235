//! Failed tests and missed mutants as annotations of GitHub Actions.

use std::path::Path;

use lab_model::MutantId;
use lab_model::text::abridged;

use super::report::MutantReport;
use super::wording::{edit, explain};
use crate::failures::failed_tests;
use crate::one_line;

/// How many tests an annotation names, and how many mutants.
const NAMED_TESTS: usize = 3;
const NAMED_MUTANTS: usize = 10;

impl MutantReport<'_> {
    /// One workflow command of GitHub Actions for each failed test and each line with missed
    /// mutants. The most telling come first, as GitHub shows only so many. `root` is the subject's
    /// path in the repository, and `rerun` the `lab mutants` command that finds the mutants.
    pub fn annotations(&self, root: &Path, rerun: &str) -> String {
        let mut commands = String::new();
        for test in failed_tests(&self.matrix.omissions) {
            let text = format!("{}\n{}", test.title, test.message);
            commands += &format!(
                "::error title=Test fails without a mutant::{}\n",
                message(text.trim_end())
            );
        }
        for line in self.by_line(self.missed()) {
            commands += &self.annotation(&line, root, rerun);
        }
        commands
    }

    /// The annotation of the missed mutants of one line, of which the first matters most.
    fn annotation(&self, ids: &[MutantId], root: &Path, rerun: &str) -> String {
        let advice = |&id: &MutantId| {
            let (mutant, [cause, cure]) = (self.mutant(id), explain(self.survivals[&id].why));
            one_line(&format!(
                "{} in {}: {cause}; {cure}.",
                edit(mutant),
                mutant.function
            ))
        };
        let (first, reached_by) = (self.mutant(ids[0]), &self.survivals[&ids[0]].reached_by);
        let mut lines = abridged(ids.iter().map(advice), NAMED_MUTANTS);
        if !reached_by.is_empty() {
            let names = self.some_names(reached_by, NAMED_TESTS).join(", ");
            lines.push(format!("Reached by {names}."));
        }
        let which = if ids.len() == 1 { "it" } else { "the first" };
        lines.push(one_line(&format!(
            "Rerun {which} with `{rerun} --id {}`.",
            first.id
        )));
        // GitHub takes columns only within one line.
        let extent = match first.end() {
            _ if ids.len() > 1 => format!("endLine={}", first.line),
            (line, end) if line == first.line => format!("col={},endColumn={end}", first.column),
            (line, _) => format!("endLine={line}"),
        };
        let status = self.matrix.status(ids[0]);
        let is_alike = ids.iter().all(|&id| self.matrix.status(id) == status);
        let title = match ids.len() {
            1 => format!("Mutant {}", status.name()),
            count if is_alike => format!("{count} mutants {}", status.name()),
            count => format!("{count} mutants undetected"),
        };
        format!(
            "::warning file={},line={},{extent},title={title}::{}\n",
            property(&root.join(&first.file).to_string_lossy()),
            first.line,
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
