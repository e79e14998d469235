//! The settings that a project keeps for cargo-mutants, in `.cargo/mutants.toml`.

use std::path::{Path, PathBuf};

use lab_model::text::suggestion;
use lab_producer::{Origin, Selection, Subject, files};
use serde::Deserialize;

use super::cargo_arguments::CargoArguments;
use super::document::Document;
use super::origins;
use crate::failure::Failure;
use crate::host::Host;

const USUAL_PLACE: &str = ".cargo/mutants.toml";
const KEYS: &str = "additional_cargo_args additional_cargo_test_args all_features \
    build_timeout_multiplier cap_lints copy_target copy_vcs error_values examine_globs examine_re \
    exclude_globs exclude_re features gitignore minimum_test_timeout no_default_features output \
    profile sharding skip_calls skip_calls_defaults test_package test_tool test_workspace \
    timeout_multiplier";

/// Which file of cargo-mutants' settings is read.
#[derive(Clone, Copy)]
pub enum ConfigFile<'a> {
    /// `.cargo/mutants.toml` at the root of the subject's workspace, if it is there.
    Usual,
    /// The file at this path.
    Named(&'a Path),
    /// No file is read.
    None,
}

/// The settings of the file that are for `lab mutants` itself, and no part of a selection.
#[derive(Default)]
pub struct CommandSettings {
    /// The folder in which `mutants.out` is written.
    pub output: Option<PathBuf>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Settings {
    additional_cargo_args: Vec<String>,
    additional_cargo_test_args: Vec<String>,
    all_features: bool,
    no_default_features: bool,
    features: Vec<String>,
    profile: Option<String>,
    examine_globs: Vec<String>,
    exclude_globs: Vec<String>,
    examine_re: Vec<String>,
    exclude_re: Vec<String>,
    skip_calls: Vec<String>,
    skip_calls_defaults: bool,
    error_values: Vec<String>,
    test_package: Vec<String>,
    test_workspace: bool,
    test_tool: TestTool,
    output: Option<PathBuf>,
}

#[derive(Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
enum TestTool {
    #[default]
    Cargo,
    Nextest,
}

/// Lays the settings of the file under the subject's selection. It tells the user that the file is
/// read, and warns of each setting that lab cannot honour.
pub fn configure(
    host: &Host,
    subject: &mut Subject,
    file: ConfigFile,
) -> Result<CommandSettings, Failure> {
    let path = match file {
        // Stored results are reused with no download, so nothing in one may narrow the subject.
        ConfigFile::Usual
            if matches!(subject.origin, Origin::Registry { .. } | Origin::Git { .. }) =>
        {
            subject.unread_settings = Some(USUAL_PLACE);
            None
        }
        ConfigFile::Usual => find(host, &subject.origin)?,
        ConfigFile::Named(path) => Some(path.into()),
        ConfigFile::None => None,
    };
    let Some(path) = path else {
        return Ok(CommandSettings::default());
    };
    let shown = match std::env::current_dir() {
        Ok(here) if path.is_absolute() => files::relative(&path, &here),
        _ => path.clone(),
    };
    let document = Document {
        is_builtin: false,
        host,
        path,
    };
    let what = "configuration of cargo-mutants";
    let (mut settings, table): (Settings, toml::Table) =
        (document.parse(what)?, document.parse(what)?);
    let command = CommandSettings {
        output: settings.output.take(),
    };
    let mut warnings = Vec::from_iter(table.iter().filter_map(|(key, value)| warning(key, value)));
    let selection = settings.into_selection(&mut warnings);
    let (name, shown) = (&subject.name, shown.display());
    let selection = selection.map_err(|failure| failure.about(&shown))?;
    host.reporter.note(&format!("{name}: using {shown}"));
    for warning in warnings {
        host.reporter.warn(&format!("{shown}: {warning}"));
    }
    subject.selection = selection.under(&subject.selection);
    Ok(command)
}

fn find(host: &Host, origin: &Origin) -> Result<Option<PathBuf>, Failure> {
    let (Origin::Folder(folder), Some(producer)) = (origin, origins::cargo_producer(host, origin))
    else {
        return Ok(None);
    };
    // Asking cargo for the workspace takes time, and most projects have no such file.
    let mut above = folder.ancestors();
    if !above.any(|folder| folder.join(USUAL_PLACE).exists()) {
        return Ok(None);
    }
    let project = producer.enclosing_project(folder)?;
    let path = project.map(|project| project.workspace.join(USUAL_PLACE));
    Ok(path.filter(|path| path.exists()))
}

/// Says why a key with this value is not honoured, unless it is.
fn warning(key: &str, value: &toml::Value) -> Option<String> {
    let reason = match (key, value.as_bool()) {
        ("cap_lints", Some(false)) => "no lint makes a mutant unviable in lab",
        ("copy_target", Some(true)) => "lab keeps a build folder of its own between runs",
        ("copy_vcs", Some(false)) => "lab's copy always has a git repository if the project has",
        ("gitignore", Some(true)) => "lab's copy has the ignored files too",
        ("build_timeout_multiplier", _) => "lab sets the time limit of a mutant's build itself",
        ("timeout_multiplier" | "minimum_test_timeout", _) => {
            "lab gives each test ten times its own steps and time on a mutant"
        }
        ("sharding", _) if value.as_str() != Some("round-robin") => {
            "lab always deals the mutants to the shards in turn"
        }
        ("test_tool", _) if value.as_str() == Some("nextest") => {
            return Some(
                "`test_tool` is honoured in part: lab runs the tests itself, without doctests, and \
                 reads no settings of nextest"
                    .into(),
            );
        }
        _ if KEYS.split(' ').any(|known| known == key) => return None,
        _ => {
            let nearest = suggestion(key, KEYS.split(' '));
            return Some(format!("`{key}` is unknown{nearest} it has no effect"));
        }
    };
    Some(format!("`{key}` has no effect, as {reason}"))
}

impl Settings {
    fn into_selection(mut self, warnings: &mut Vec<String>) -> Result<Selection, Failure> {
        let uses_nextest = self.test_tool == TestTool::Nextest;
        if self.skip_calls_defaults {
            self.skip_calls.push("with_capacity".into());
        }
        let mut selection = Selection {
            all_features: self.all_features,
            no_default_features: self.no_default_features,
            features: self.features,
            profile: self.profile,
            examine_globs: self.examine_globs,
            exclude_globs: self.exclude_globs,
            examine_re: self.examine_re,
            exclude_re: self.exclude_re,
            skip_calls: self.skip_calls,
            error_values: self.error_values,
            test_packages: self.test_package,
            test_workspace: self.test_workspace,
            doctests: uses_nextest.then_some(false),
            ..Selection::default()
        };
        for (key, mut words) in [
            ("additional_cargo_args", self.additional_cargo_args),
            (
                "additional_cargo_test_args",
                self.additional_cargo_test_args,
            ),
        ] {
            // To nextest, `--profile` names one of its own.
            for word in words.iter_mut().filter(|_| uses_nextest) {
                if word.starts_with("--profile") {
                    *word = word.replacen("--profile", "-P", 1);
                }
            }
            let arguments = CargoArguments::parse(&words)?;
            for flag in arguments.unknown {
                warnings.push(format!("`{flag}` in `{key}` has no effect in lab"));
            }
            selection = selection.under(&arguments.selection);
        }
        Ok(selection)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[track_caller]
    fn check(file: &str, expected: &str, warned: &[&str]) {
        let table: toml::Table = file.parse().unwrap();
        let keys = table.iter();
        let mut warnings = Vec::from_iter(keys.filter_map(|(key, value)| warning(key, value)));
        let settings: Settings = toml::from_str(file).unwrap();
        let selection = settings.into_selection(&mut warnings).ok().unwrap();
        assert_eq!(selection, toml::from_str(expected).unwrap());
        let named = warnings.iter().filter_map(|text| text.split('`').nth(1));
        assert_eq!(Vec::from_iter(named), warned);
    }

    #[test]
    fn keys_and_additional_arguments_add_up() {
        check(
            "features = ['a']\nadditional_cargo_args = ['--features', 'b', '--release']\n\
             additional_cargo_test_args = ['--lib', '--', '--skip=slow']",
            "features = ['a', 'b']\nprofile = 'release'\nlib = true\nskip-tests = ['slow']",
            &[],
        );
    }

    #[test]
    fn only_what_lab_does_otherwise_draws_a_warning() {
        check("cap_lints = true\ncopy_vcs = true", "", &[]);
        check("cap_lints = false\nnewer = 1", "", &["cap_lints", "newer"]);
    }

    #[test]
    fn nextest_runs_no_doctest_and_its_profile_is_not_cargos() {
        check(
            "test_tool = 'nextest'\nadditional_cargo_test_args = ['--profile=ci']",
            "doctests = false",
            &["test_tool", "-P ci"],
        );
    }
}
