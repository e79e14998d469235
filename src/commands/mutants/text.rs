//! The text that `lab mutants` prints.

use std::time::Duration;

use clap::ArgMatches;
use indicatif::HumanDuration;
use lab_model::{MutantId, Provenance, Status};
use lab_producer::Effort;
use lab_report::formats::plain::{paragraphs, rows_of};
use lab_report::mutants::{Kind, MutantReport, OperatorScore, describe};
use lab_report::{counted, one_line};

use super::args::Args;
use super::json::status;
use crate::flags::hints::about_same_mutants;
use crate::print::terminal;

/// How many rows the short form aims at. With the progress and the notes on stderr, it stays under 100.
const ROWS: usize = 64;
/// The fewest rows that the undetected mutants get, however long the tables are.
const MIN_ROWS_OF_MUTANTS: usize = 20;
/// How many rows each list of the short form has at most.
const FILES: usize = 12;
const TESTS: usize = 10;
const OUTDATED: usize = 10;

const TERMS: &str = "A mutant is a small edit of the code. It survived if all tests pass with it, and is uncovered\n\
    if no test runs it. An unviable one does not compile, or is SQL that the database rejects.";

/// The results of a run, with what the text needs to know of the command.
pub struct Text<'a> {
    pub results: &'a MutantReport<'a>,
    pub provenance: &'a Provenance,
    pub arguments: &'a Args,
    /// The arguments as typed, for the commands that the text suggests.
    pub given: &'a ArgMatches,
    pub took: Duration,
    /// Whether the results are those of a stored measurement, which no new test changes.
    pub is_stored: bool,
}

impl Text<'_> {
    pub fn render(&self) -> String {
        let (results, arguments) = (self.results, self.arguments);
        let is_empty = results.matrix.mutants.is_empty();
        if is_empty && results.is_partial() {
            results.totals().join("\n")
        } else if is_empty && arguments.extent().has_only_changed_lines {
            let of_shard = if arguments.shard.is_some() {
                " of this shard"
            } else {
                ""
            };
            format!("No mutant{of_shard} lies on a changed line.")
        } else if arguments.list {
            self.listing()
        } else if arguments.id.is_some() {
            self.one_mutant()
        } else {
            let ending = self.ending();
            let mutants = if self.is_cut() {
                let screen = terminal::screen();
                let rows = ROWS.saturating_sub(rows_of(&ending, screen.width) + 1);
                results.priorities(rows.max(MIN_ROWS_OF_MUTANTS), screen)
            } else {
                self.each_mutant()
            };
            paragraphs([mutants, ending])
        }
    }

    /// Whether only the mutants that matter most are shown.
    fn is_cut(&self) -> bool {
        !terminal::is_long() && !self.arguments.brief && self.arguments.status.is_empty()
    }

    fn listing(&self) -> String {
        let matrix = self.results.matrix;
        let label = |id| status(matrix, id, Effort::List).map_or("viable", Status::name);
        let lines = matrix.mutant_ids().map(|id| self.line(id, label(id)));
        format!(
            "{}\n{}, {} viable\nNext: without --list, the tests run against the viable ones.",
            String::from_iter(lines),
            counted(matrix.mutants.len(), "mutant"),
            matrix.score().denominator
        )
    }

    fn one_mutant(&self) -> String {
        let (id, rerun) = (MutantId(0), self.command("mutants"));
        let name = one_line(&self.results.matrix.mutants[0].id);
        let next = if self.results.survivals.contains_key(&id) && !self.is_stored {
            format!(
                "Next: add a test and run this again. `{rerun} --id {name} --patch` prints the edit.\n\
                 If the edit changes nothing that a test could see, mark its line with `// lab: skip`."
            )
        } else {
            format!("Next: `{rerun}` shows what is left to fix.")
        };
        paragraphs([self.results.diagnostic(id, terminal::screen()), next])
    }

    /// Every mutant that `--status` asks for, or else every undetected one.
    fn each_mutant(&self) -> String {
        let (results, kinds) = (self.results, &self.arguments.status);
        let mut ids = Vec::new();
        if kinds.is_empty() {
            ids.extend(results.missed());
            // Survivors come last, where they are seen first.
            ids.sort_by_key(|&id| results.matrix.status(id) == Status::Survived);
        } else {
            let is_asked = |id: &MutantId| kinds.iter().any(|&kind| results.is_of(*id, kind));
            ids.extend(results.matrix.mutant_ids().filter(is_asked));
            if ids.is_empty() {
                return "No mutant has that status.".into();
            }
        }
        if self.arguments.brief {
            return ids
                .iter()
                .map(|&id| self.line(id, results.status_name(id)))
                .collect();
        }
        let screen = terminal::screen();
        paragraphs(ids.iter().map(|&id| results.diagnostic(id, screen)))
    }

    /// All that follows the mutants: the tables, the score, the time and the next command.
    fn ending(&self) -> String {
        let results = self.results;
        let most = |rows| if self.is_cut() { rows } else { usize::MAX };
        let mut tables = Vec::new();
        if self.arguments.matrix {
            tables.push(results.by_test(most(TESTS)));
        }
        if (self.arguments.by_operator || terminal::is_long()) && !results.is_partial() {
            tables.push(OperatorScore::table(results.matrix));
        }
        tables.push(results.by_file(most(FILES)).noted([]));
        let mut lines = results.totals();
        lines.push(format!("Took {}.", HumanDuration(self.took)));
        paragraphs([
            results.outdated_entries(most(OUTDATED)),
            terminal::plain(&tables),
            format!(
                "{}\n{TERMS}",
                terminal::source(std::slice::from_ref(self.provenance))
            ),
            lines.join("\n"),
            self.next_steps(),
        ])
    }

    fn next_steps(&self) -> String {
        let (results, rerun) = (self.results, self.command("mutants"));
        if results.is_partial() {
            return "Next: the same command goes on from here.".into();
        }
        let Some(first) = results.first_to_fix() else {
            return if results.count(Kind::Status(Status::Unmeasured)) > 0 {
                "Next: --status unmeasured says why some mutants have no result."
            } else if results.matrix.score().denominator == 0 {
                "There is no mutant to test. Next: check the selection, and the notes above."
            } else if results.baseline.is_some() {
                "The baseline lists every undetected mutant. Next: leave out --baseline to see them."
            } else {
                "The tests detect every mutant. Next: --fail-under 100 keeps it so in CI."
            }
            .into();
        };
        let mut lines = Vec::new();
        if self.is_cut() {
            lines.push(format!(
                "--long shows all {} in full. --status shows one kind, such as survived or crashed.",
                counted(results.missed().count(), "undetected mutant")
            ));
        }
        let first = &results.matrix.mutants[first.0 as usize];
        let then = if self.is_stored {
            "see it in full"
        } else {
            "check it"
        };
        let place = match first.file.as_str() {
            "" => first.id.clone(),
            file => format!("{file}:{}", first.line),
        };
        lines.push(format!(
            "Next: add a test for {}, and {then} with `{rerun} --id {}`; or browse all with `{}`.",
            one_line(&place),
            one_line(&first.id),
            self.command("report")
        ));
        lines.join("\n")
    }

    fn line(&self, id: MutantId, label: &str) -> String {
        describe(&self.results.matrix.mutants[id.0 as usize], label)
    }

    fn command(&self, name: &str) -> String {
        one_line(&about_same_mutants(name, self.given))
    }
}
