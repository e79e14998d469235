//! Reads the arguments that users pass on to `cargo test` and to libtest.
//!
//! After `--`, cargo-mutants takes cargo's arguments, and after a second `--` libtest's, while cargo
//! and cargo-llvm-cov take libtest's at once. No flag that matters has two meanings, so one list
//! serves for all three.

use lab_producer::Selection;

use crate::failure::Failure;

/// The switches that change only what is printed, or that lab always acts on.
#[rustfmt::skip]
const IDLE_SWITCHES: [&str; 13] = [
    "--", "--no-fail-fast", "--keep-going", "--nocapture", "--no-capture", "--show-output",
    "--report-time", "--quiet", "-q", "--verbose", "-v", "-vv", "-Zunstable-options",
];
/// The flags with a value that change only what is printed, or how fast.
const IDLE_OPTIONS: [&str; 5] = ["--color", "--format", "--message-format", "--jobs", "-j"];

/// What some arguments of `cargo test` ask for.
pub struct CargoArguments {
    /// The packages, targets, tests and build settings that the arguments choose.
    pub selection: Selection,
    /// The flags that lab cannot act on, each with its value.
    pub unknown: Vec<String>,
}

impl CargoArguments {
    /// Reads the arguments, and fails if a flag lacks its value.
    pub fn parse(words: &[String]) -> Result<Self, Failure> {
        let (mut selection, mut unknown) = (Selection::default(), Vec::new());
        let mut words = words.iter().peekable();
        while let Some(word) = words.next() {
            if !word.starts_with('-') {
                selection.tests.push(word.clone());
            } else if let Some(switch) = switch(&mut selection, word) {
                *switch = true;
            } else if !IDLE_SWITCHES.contains(&word.as_str()) {
                let (flag, attached) = split(word);
                let mut next = || words.next_if(|value| !value.starts_with('-'));
                let value = attached.or_else(|| next().map(String::as_str));
                if !set(&mut selection, flag, value.unwrap_or_default()) {
                    unknown.push(Vec::from_iter([flag].into_iter().chain(value)).join(" "));
                } else if value.is_none() {
                    let message = format!("`{flag}` among the arguments for cargo needs a value");
                    return Err(Failure::input(format!("{message}; give one after it")));
                }
            }
        }
        Ok(Self { selection, unknown })
    }

    /// Reads the arguments as [`Self::parse`] does, and fails if lab cannot act on one.
    pub fn all_known(words: &[String]) -> Result<Selection, Failure> {
        let Self { selection, unknown } = Self::parse(words)?;
        match unknown.first() {
            None => Ok(selection),
            Some(flag) => Err(Failure::input(format!(
                "lab cannot pass `{flag}` on to cargo or the tests; its own flags go before `--`, \
                 and docs/switching.md lists what may follow"
            ))),
        }
    }
}

/// Splits `--flag=value` or `-Fvalue`.
fn split(word: &str) -> (&str, Option<&str>) {
    if word.starts_with("--") {
        let parts = word.split_once('=');
        return parts.map_or((word, None), |(flag, value)| (flag, Some(value)));
    }
    match word.split_at_checked(2) {
        Some((flag, value)) if !value.is_empty() => (flag, Some(value.trim_start_matches('='))),
        _ => (word, None),
    }
}

fn switch<'a>(selection: &'a mut Selection, flag: &str) -> Option<&'a mut bool> {
    Some(match flag {
        "--all-features" => &mut selection.all_features,
        "--no-default-features" => &mut selection.no_default_features,
        "--release" | "-r" => &mut selection.release,
        // Among these arguments it widens the tests, and not what is mutated.
        "--workspace" | "--all" => &mut selection.test_workspace,
        "--lib" => &mut selection.lib,
        "--tests" => &mut selection.all_tests,
        "--bins" => &mut selection.bins,
        "--examples" => &mut selection.examples,
        "--benches" => &mut selection.benches,
        "--all-targets" => &mut selection.all_targets,
        "--doc" => &mut selection.doc,
        "--offline" => &mut selection.offline,
        "--locked" => &mut selection.locked,
        "--frozen" => &mut selection.frozen,
        "--exact" => &mut selection.exact,
        "--ignored" => &mut selection.ignored,
        "--include-ignored" => &mut selection.include_ignored,
        _ => return None,
    })
}

/// Applies a flag that takes a value, and returns whether it is known.
fn set(selection: &mut Selection, flag: &str, value: &str) -> bool {
    match (flag, value) {
        ("--features" | "-F", _) => selection.features.push(value.into()),
        ("--profile" | "--cargo-profile", _) => selection.profile = Some(value.into()),
        ("--target", _) => selection.target = Some(value.into()),
        ("--exclude", _) => selection.exclude.push(value.into()),
        ("--test", _) => selection.test.push(value.into()),
        ("--bin", _) => selection.bin.push(value.into()),
        ("--example", _) => selection.example.push(value.into()),
        ("--bench", _) => selection.bench.push(value.into()),
        ("--skip", _) => selection.skip_tests.push(value.into()),
        ("--test-threads", _) => selection.serial = value == "1",
        // These are nextest's.
        ("--run-ignored", "all") => selection.include_ignored = true,
        ("--run-ignored", "only" | "ignored-only") => selection.ignored = true,
        ("--run-ignored", "default") | ("-Z", "unstable-options") => {}
        _ => return IDLE_OPTIONS.contains(&flag),
    }
    true
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parse(line: &str) -> Result<CargoArguments, Failure> {
        CargoArguments::parse(&Vec::from_iter(line.split(' ').map(String::from)))
    }

    #[track_caller]
    fn check(line: &str, settings: &str, unknown: &[&str]) {
        let found = parse(line).ok().unwrap();
        assert_eq!(found.selection, toml::from_str(settings).unwrap());
        assert_eq!(found.unknown, unknown);
    }

    #[test]
    fn the_arguments_of_cargo_and_of_libtest_are_read_from_one_list() {
        let settings = "all-targets = true\nskip-tests = ['slow']\ntests = ['a']";
        check("--all-targets -- --skip slow a --nocapture", settings, &[]);
        check("-Fa --features=b -F c", "features = ['a', 'b', 'c']", &[]);
        check("--test-threads 1 --color never", "serial = true", &[]);
    }

    #[test]
    fn the_value_of_an_unknown_flag_is_no_filter() {
        check("--config a=b --lib", "lib = true", &["--config a=b"]);
        check("--list --lib", "lib = true", &["--list"]);
    }

    #[test]
    fn a_known_flag_needs_its_value() {
        assert!(parse("--skip").is_err() && parse("--test --lib").is_err());
    }
}
