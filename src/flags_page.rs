//! A test that keeps `docs/flags.md` in step with the command line.

use std::fmt::Write;
use std::path::Path;

use clap::{Arg, Command, CommandFactory};

use crate::cli::Cli;

const UPDATE: &str = "LAB_UPDATE_DOCS";

#[test]
fn the_page_of_flags_is_up_to_date() {
    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join("docs/flags.md");
    let page = page();
    if std::env::var_os(UPDATE).is_some() {
        std::fs::write(&path, &page).unwrap();
    }
    assert!(
        std::fs::read_to_string(path).is_ok_and(|text| text == page),
        "docs/flags.md is stale; run `{UPDATE}=1 cargo test --workspace --bin lab flags`"
    );
}

fn page() -> String {
    let mut cli = Cli::command().disable_help_subcommand(true);
    cli.build();
    let mut page = format!(
        "# Flags\n\nThis page is generated from the command line's definition by\n\
         `{UPDATE}=1 cargo test --workspace --bin lab flags`. `lab COMMAND --help` prints the same.\n\n\
         ## Every command\n\n{}",
        table(cli.get_arguments().filter(|flag| flag.is_global_set()))
    );
    let selects = |flag: &&Arg| flag.get_help_heading() == Some("Selection");
    for command in cli.get_subcommands() {
        let (name, about) = (command.get_name(), command.get_about().unwrap());
        write!(page, "\n## lab {name}\n\n{about}.\n").unwrap();
        if let Some(more) = command.get_after_help() {
            writeln!(page, "{more}").unwrap();
        }
        if own_flags(command).next().is_some() {
            write!(
                page,
                "\n{}",
                table(own_flags(command).filter(|flag| !selects(flag)))
            )
            .unwrap();
        }
        if own_flags(command).any(|flag| selects(&flag)) {
            page += "\nIt also takes the flags for [selection](#selection).\n";
        }
    }
    let selection = own_flags(cli.find_subcommand("mutants").unwrap()).filter(selects);
    page + "\n## Selection\n\nThese flags narrow a subject, and say how it is built and run.\n\n"
        + &table(selection)
}

fn own_flags(command: &Command) -> impl Iterator<Item = &Arg> {
    let is_own =
        |flag: &&Arg| !flag.is_global_set() && !flag.is_hide_set() && flag.get_id() != "help";
    command.get_arguments().filter(is_own)
}

fn table<'a>(flags: impl Iterator<Item = &'a Arg>) -> String {
    let mut table = String::from("| Flag | Meaning | Default |\n|---|---|---|\n");
    for flag in flags {
        let mut names = Vec::from_iter(flag.get_short().map(|short| format!("`-{short}`")));
        names.push(format!("`{flag}`"));
        for alias in flag.get_visible_aliases().unwrap_or_default() {
            names.push(format!("`--{alias}`"));
        }
        let help = flag.get_help().unwrap().to_string();
        let (mut meaning, mut default) = match help.split_once(" [default: ") {
            Some((meaning, default)) => {
                (meaning.to_owned(), default.trim_end_matches(']').to_owned())
            }
            None => (help, String::new()),
        };
        if flag.get_action().takes_values() {
            let values = flag.get_possible_values();
            let values = Vec::from_iter(values.iter().map(|value| match value.get_help() {
                Some(help) => format!("`{}` ({help})", value.get_name()),
                None => format!("`{}`", value.get_name()),
            }));
            if !values.is_empty() {
                write!(meaning, ". One of {}", values.join(", ")).unwrap();
            }
            if let [value] = flag.get_default_values() {
                default = format!("`{}`", value.display());
            }
        }
        let cells = [names.join(", "), meaning, default].map(|cell| cell.replace('|', "\\|"));
        writeln!(table, "| {} |", cells.join(" | ")).unwrap();
    }
    table
}
