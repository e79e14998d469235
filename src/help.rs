//! The short help of `-h`: the flags that most users need, and examples. `--help` has every flag.

use clap::{Arg, Command};

/// What `-h` shows of one command.
struct Page {
    command: &'static str,
    /// The long names of the flags that are shown, apart by spaces.
    flags: &'static str,
    /// The arguments of each example, and what it does.
    examples: &'static [(&'static str, &'static str)],
}

const EVERY_FLAG: &str = "--help lists every flag.";
const REFERENCE: &str = "\
A SUBJECT is a folder with a Cargo.toml, a pom.xml or .clp files, name@version, a git URL, a manifest
file, the folder of a measurement, such as results/strsim, or one of fig1, num-rational, rustnomial,
humantime, htmlize, httparse, smallvec, lime, egospaces, consistency and active-badge, or for Java
math-fraction, math-polynomials, lang3-math and lang3-translate.

Exit codes: 0 done, 1 a check failed, 2 bad usage or input, 3 the subject cannot be fetched or built
or has no usable test, 70 a bug in lab, 130 interrupted.";

#[rustfmt::skip]
const ROOT: Page = Page { command: "", flags: "format long", examples: &[
    ("mutants", "find weak tests in the crate around this folder"),
    ("report", "the same, and more, as a page to browse"),
    ("coverage strsim@0.11.1", "the missing lines of a published crate"),
    ("sample --sizes 3,8,15 --count 10", "draw and score random suites"),
    ("correlate results/*.parquet", "does coverage predict their mutation score?"),
]};

#[rustfmt::skip]
const PAGES: &[Page] = &[
    Page { command: "mutants", flags: "id status since file package fail-under export", examples: &[
        ("", "what to fix first in this crate"),
        ("--id aa626128", "after you add a test: is that one killed?"),
        ("--since main --fail-under 80", "gate the lines that a branch changes"),
        ("--status crashed --brief", "one line for each mutant that crashes a test"),
    ]},
    Page { command: "coverage", flags: "fail-under file package export", examples: &[
        ("", "the missing lines of each file"),
        ("--long --file src/lib.rs", "one file's source, with the states of each line"),
        ("--format lcov", "for an editor or a coverage service"),
    ]},
    Page { command: "generate", flags: "goal emit budget function", examples: &[
        ("", "an input for each outcome of each decision"),
        ("--goal mutants --emit tests/generated.rs", "write tests that kill survivors"),
    ]},
    Page { command: "sample", flags: "sizes count seed out", examples: &[
        ("--sizes 3,8,15 --count 10", "the design of the paper on program state coverage"),
        ("strsim@0.11.1 heck@0.5.0", "suites of two published crates"),
        ("results/strsim --operator constant", "score a stored measurement again, with no build"),
    ]},
    Page { command: "correlate", flags: "metric against within-size latex method", examples: &[
        ("results/*.parquet", "Table III and a verdict"),
        ("results/*.parquet --long", "every criterion, beside the placebos"),
        ("own.csv --latex tables", "your own table, as files for a paper"),
    ]},
    Page { command: "run", flags: "out executor latex", examples: &[
        ("table3", "the paper's design on four Rust crates"),
        ("paper", "the paper's own Java packages; needs a JDK and Maven"),
    ]},
    Page { command: "report", flags: "html svg out", examples: &[
        ("", "write lab-report.html"),
        ("results/*.parquet --svg plots", "a study's page, and its figures as files"),
    ]},
    Page { command: "pack", flags: "archive with-source out", examples: &[
        ("table3", "an experiment with its measurements, as study.tar"),
        ("results/*.parquet --within-size", "suite files, and how they are compared"),
    ]},
    Page { command: "unpack", flags: "to latex method", examples: &[
        ("study.tar", "check it, and print its results"),
        ("study.tar --latex tables", "its tables, as files for a paper"),
    ]},
    Page { command: "measure", flags: "shard out operators", examples: &[
        ("strsim@0.11.1", "store it for `lab sample` and `lab report`"),
        ("--shard 0/4 --out part0", "the first quarter, on one of four machines"),
    ]},
    Page { command: "merge", flags: "out", examples: &[
        ("part0 part1", "join two shards in results/"),
    ]},
    Page { command: "import", flags: "lcov name out", examples: &[
        ("target/pit-reports/mutations.xml --name core", "PIT's full matrix, as results/core"),
        ("kills.csv --lcov coverage/", "a table, with an LCOV file for each test"),
    ]},
    Page { command: "verify", flags: "count all", examples: &[
        ("", "check a sample of the mutants"),
        ("--all", "check every mutant, with one build for each"),
    ]},
    Page { command: "faults", flags: "from out", examples: &[
        ("strsim@0.9.3 --from 0.9.2", "the faults that a release fixed, and their tests"),
        ("--from main", "do the tests of this branch fail without its fixes?"),
        ("v1.1 --from v1.0", "the same for two revisions of this project"),
    ]},
    Page { command: "minimize", flags: "criterion runner", examples: &[
        ("", "few tests that keep every kill"),
        ("--criterion decision --runner nextest", "few that keep every outcome of a decision"),
    ]},
    Page { command: "prioritize", flags: "criterion runner", examples: &[
        ("--criterion lc", "the tests that add most lines come first"),
    ]},
    Page { command: "clean", flags: "", examples: &[
        ("", "free the cache, and say how much that was"),
    ]},
    Page { command: "completions", flags: "", examples: &[
        ("bash", "use it as `source <(lab completions bash)`"),
    ]},
];

/// Cuts the `-h` of each command to its main flags, and adds examples to both kinds of help.
pub fn shorten(cli: Command) -> Command {
    let cli = cli.mut_subcommands(|command| {
        match PAGES.iter().find(|page| page.command == command.get_name()) {
            Some(page) => page.apply(command, ""),
            None => command,
        }
    });
    ROOT.apply(cli, REFERENCE)
}

impl Page {
    /// `reference` is text that only `--help` ends with.
    fn apply(&self, command: Command, reference: &str) -> Command {
        let mut text = self.examples_text();
        if let Some(own) = command.get_after_help() {
            text = format!("{own}\n\n{text}");
        }
        let is_shown = |flag: &Arg| match flag.get_long() {
            Some(name) => self.flags.split(' ').any(|shown| shown == name),
            None => !flag.is_last_set(),
        };
        command
            .mut_args(|flag| {
                let is_hidden = !is_shown(&flag);
                flag.hide_short_help(is_hidden)
            })
            .after_help(format!("{text}\n\n{EVERY_FLAG}"))
            .after_long_help(format!("{text}\n\n{reference}"))
    }

    fn examples_text(&self) -> String {
        let lines = Vec::from_iter(
            self.examples
                .iter()
                .map(|(arguments, _)| self.line(arguments)),
        );
        let width = lines.iter().map(String::len).max().unwrap_or(0);
        let mut text = String::from("Examples:");
        for (line, (_, purpose)) in lines.iter().zip(self.examples) {
            text += &format!("\n  {line:width$}   {purpose}");
        }
        text
    }

    fn line(&self, arguments: &str) -> String {
        let line = format!("lab {} {arguments}", self.command);
        Vec::from_iter(line.split_whitespace()).join(" ")
    }
}

#[cfg(test)]
mod tests {
    use clap::CommandFactory;

    use super::*;
    use crate::cli::Cli;

    #[test]
    fn every_example_parses_and_every_shown_flag_exists() {
        let cli = Cli::command();
        for page in PAGES.iter().chain([&ROOT]) {
            for (arguments, _) in page.examples {
                let line = page.line(arguments);
                assert!(
                    cli.clone().try_get_matches_from(line.split(' ')).is_ok(),
                    "{line}"
                );
            }
            let command = cli.find_subcommand(page.command).unwrap_or(&cli);
            for name in page.flags.split_whitespace() {
                assert!(
                    command
                        .get_arguments()
                        .any(|flag| flag.get_long() == Some(name)),
                    "{name}"
                );
            }
        }
    }

    #[test]
    fn the_short_help_of_each_command_fits_a_screen_and_has_examples() {
        let mut cli = shorten(Cli::command().disable_help_subcommand(true).term_width(100));
        cli.build();
        for command in cli.get_subcommands_mut() {
            let help = command.render_help().to_string();
            assert!(
                help.lines().count() <= 35 && help.contains("Examples:"),
                "{help}"
            );
        }
    }
}
