//! Takes the flags of cargo-mutants and cargo-llvm-cov, so that their command lines keep working.
//!
//! Before clap sees the arguments, each such flag is respelled, dropped with a note, or refused with
//! the way to do it here.

mod table;

use std::ffi::OsString;
use std::path::Path;

use clap::Command;

use self::table::{Foreign, Meaning, Value};

/// A command line in lab's own spelling.
pub struct Translated {
    pub words: Vec<OsString>,
    /// A note for each flag that was dropped.
    pub notes: Vec<String>,
}

/// Respells the arguments of the process, which start with the program's name. `cli` is the
/// definition of our own flags. An error is the message for a flag that lab lacks.
pub fn translate(cli: &Command, given: Vec<OsString>) -> Result<Translated, String> {
    let find = |(index, word)| Some((index, cli.find_subcommand(word)?));
    let found = given.iter().enumerate().skip(1).find_map(find);
    let Some((index, command)) = found else {
        let (words, notes) = (given, Vec::new());
        return Ok(Translated { words, notes });
    };
    let (start, rest) = given.split_at(index + 1);
    let end = rest.iter().position(|word| word == "--");
    let (own, trailing) = rest.split_at(end.unwrap_or(rest.len()));
    let mut translated = Translated {
        words: start.to_vec(),
        notes: Vec::new(),
    };
    let mut rest = own.iter().peekable();
    while let Some(word) = rest.next() {
        let text = word.to_str().unwrap_or_default();
        let (name, attached) = match text.split_once('=') {
            Some((name, value)) => (name, Some(OsString::from(value))),
            None => (text, None),
        };
        let next = rest.peek().map(|word| (*word).clone());
        let value = attached.clone().or(next).unwrap_or_default();
        let is_first = std::ptr::eq(word, &own[0]);
        let foreign = table::find(command.get_name(), name, &value.to_string_lossy());
        let Some(foreign) = foreign.filter(|_| name.starts_with('-') || is_first && is_free(name))
        else {
            translated.words.push(word.clone());
            if attached.is_none() && takes_value(command, name) {
                translated.words.extend(rest.next().cloned());
            }
            continue;
        };
        let takes_value = foreign.value != Value::None;
        if takes_value && attached.is_none() && rest.next().is_none() {
            return Err(format!("`{name}` needs a value; give one after it"));
        }
        translated.add(name, foreign, takes_value.then_some(value))?;
    }
    translated.words.extend_from_slice(trailing);
    Ok(translated)
}

/// Whether a word that is one of their subcommands names no subject here.
fn is_free(word: &str) -> bool {
    !Path::new(word).join("Cargo.toml").exists()
}

/// Whether this is a flag of our own whose value is the next word, whatever that looks like.
fn takes_value(command: &Command, word: &str) -> bool {
    command.get_arguments().any(|flag| {
        let aliases = flag.get_all_aliases().unwrap_or_default();
        let mut long = flag.get_long().into_iter().chain(aliases);
        let is_named = long.any(|name| word == format!("--{name}"))
            || flag
                .get_short()
                .is_some_and(|letter| word == format!("-{letter}"));
        is_named && flag.get_action().takes_values()
    })
}

impl Translated {
    fn add(&mut self, name: &str, flag: &Foreign, value: Option<OsString>) -> Result<(), String> {
        match flag.meaning {
            Meaning::Same(ours) => {
                for word in ours.split_whitespace() {
                    let (start, end) = word.split_once("{}").unwrap_or((word, ""));
                    let mut spelled = OsString::from(start);
                    if let Some(value) = value.as_ref().filter(|_| start != word) {
                        spelled.push(value);
                        spelled.push(end);
                    }
                    self.words.push(spelled);
                }
            }
            Meaning::Idle(reason) => self
                .notes
                .push(format!("{name} has no effect, as {reason}")),
            Meaning::Lacking(way) => {
                return Err(format!(
                    "lab has no `{name}`; {way}. docs/switching.md maps all flags"
                ));
            }
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use clap::Arg;

    use super::*;

    fn translate(line: &str) -> Result<(String, usize), String> {
        let own = [Arg::new("skip").long("skip")];
        let commands = ["mutants", "coverage"].map(|name| Command::new(name).args(&own));
        let words = format!("lab {line}");
        let words = words.split(' ').map(OsString::from).collect();
        let found = super::translate(&Command::new("lab").subcommands(commands), words)?;
        let line = found.words[1..].join(" ".as_ref());
        Ok((line.into_string().unwrap(), found.notes.len()))
    }

    #[track_caller]
    fn check(line: &str, expected: &str, notes: usize) {
        assert_eq!(translate(line), Ok((expected.into(), notes)));
    }

    #[test]
    fn a_flag_with_the_same_meaning_is_respelled() {
        check(
            "coverage nextest --lcov --fail-under-functions=80",
            "coverage --no-doctests --format=lcov --fail-under=function=80",
            0,
        );
        check(
            "mutants -d a --test-workspace true",
            "mutants --manifest-path=a/Cargo.toml --test-workspace",
            0,
        );
    }

    #[test]
    fn a_flag_without_effect_is_dropped_with_its_value_and_a_note() {
        check("mutants -vV --gitignore true .", "mutants .", 2);
    }

    #[test]
    fn exclude_names_files_only_if_it_cannot_name_a_package() {
        check("mutants --exclude a.rs", "mutants --exclude-glob=a.rs", 0);
        check("mutants --exclude a", "mutants --exclude a", 0);
    }

    #[test]
    fn values_and_what_follows_two_dashes_stay_as_they_are() {
        for line in ["coverage --skip --lcov", "coverage . test -- --lcov"] {
            check(line, line, 0);
        }
    }

    #[test]
    fn a_flag_that_we_lack_names_our_way() {
        let error = translate("coverage --html").unwrap_err();
        assert!(error.contains("`lab report`"), "{error}");
    }
}
