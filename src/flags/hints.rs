//! Commands of `lab` that a message suggests, written so that they can be pasted.

use std::path::Path;

use clap::parser::ValueSource;
use clap::{ArgMatches, Args, Command};
use lab_experiment::subjects::names_measurement;

use super::scoring::ScoringFlags;
use super::select::Select;
use crate::host::HOST;

/// Joins words into a line for a POSIX shell.
pub fn shell_line(words: &[String]) -> String {
    // Only a word with a null byte cannot be quoted, and no program can be given one.
    let quoted = words
        .iter()
        .map(|word| shlex::try_quote(word).unwrap_or_default());
    Vec::from_iter(quoted).join(" ")
}

/// Writes a path as one word for a POSIX shell, which no program takes for a flag.
pub fn shell_path(path: &Path) -> String {
    let path = path.to_string_lossy();
    let start = if path.starts_with('-') { "./" } else { "" };
    shell_line(&[format!("{start}{path}")])
}

/// Writes a `lab` command about the same mutants as the running one, whose arguments are `given`.
/// It has the same subject, selection flags, operators and scoring.
pub fn about_same_mutants(command: &str, given: &ArgMatches) -> String {
    let mut words = vec!["lab".to_owned(), command.to_owned()];
    let values = |id: &str| {
        let is_given = given.try_contains_id(id).is_ok()
            && given.value_source(id) == Some(ValueSource::CommandLine);
        let values = is_given
            .then(|| given.get_raw(id))
            .flatten()
            .into_iter()
            .flatten();
        Vec::from_iter(values.map(|value| value.to_string_lossy().into_owned()))
    };
    words.extend(values("subject"));
    // Without this flag, `lab report` would show whatever is stored of a project.
    let is_project = !words
        .get(2)
        .is_some_and(|name| names_measurement(&HOST, Path::new(name)));
    if command == "report" && is_project || !values("operators").is_empty() {
        let operators = given.get_raw("operators").into_iter().flatten();
        words.push("--operators".into());
        words.extend(operators.map(|value| value.to_string_lossy().into_owned()));
    }
    let shared = ScoringFlags::augment_args(Select::augment_args(Command::new("lab")));
    for argument in shared.get_arguments() {
        // More flags are appended to the command, so nothing may stand after a `--`.
        let flag = format!("--{}", argument.get_long().unwrap_or("cargo-arg"));
        for value in values(argument.get_id().as_str()) {
            if !argument.get_action().takes_values() {
                words.push(flag.clone());
            } else if value.starts_with('-') {
                words.push(format!("{flag}={value}"));
            } else {
                words.extend([flag.clone(), value]);
            }
        }
    }
    shell_line(&words)
}
