//! Whether the tests of a binary can affect each other when they run in one process.
//!
//! If they cannot, a survivor need not meet them together.
//! Any static couples them, unless it is known to be a cache, a setting that nothing sets, or the
//! counter of their temporary folders.

use std::collections::BTreeSet;
use std::path::Path;
use std::sync::OnceLock;

use super::code::CodeFile;
use super::dependencies::Packages;
use super::folder_counter::is_folder_counter;
use super::line_numbers::holds_in_code;
use crate::run::symbols;
use crate::run::temporary_files::TemporaryFiles;

/// The published crates whose statics are constants, caches, locks or sources of distinct numbers.
/// `crossbeam_epoch` is not among them, as it keeps destructors for a later test to run.
#[rustfmt::skip]
const CACHING: [&str; 28] = [
    "ahash", "aho_corasick", "ansi_term", "anyhow", "bstr", "clap_builder", "core_detect",
    "cpufeatures", "crossbeam_utils", "foldhash", "hashbrown", "insta", "memmap2", "mio",
    "nu_ansi_term", "num_cpus", "once_cell", "parking_lot_core", "proptest", "regex",
    "regex_automata", "regex_syntax", "rustix", "rusty_fork", "serde_json", "sha1", "sha2",
    "wait_timeout",
];
/// The published crates whose statics are caches too, unless other code holds one of these texts.
const SETTABLE: [(&str, &[&str]); 9] = [
    ("colorchoice", &["write_global"]),
    ("colored", &["set_override", "SHOULD_COLORIZE"]),
    (
        "console",
        &["set_colors_enabled", "set_true_colors_enabled"],
    ),
    ("log", &["set_max_level", "set_logger", "set_boxed_logger"]),
    ("owo_colors", &["set_override", "with_override"]),
    ("rayon_core", &["build_global"]),
    (
        "signal_hook_registry",
        &["ctrl_c", "SignalKind", "signal_hook::"],
    ),
    ("tempfile", &["override_temp_dir"]),
    ("tokio", &["ctrl_c", "SignalKind"]),
];

/// Judges the statics of test binaries.
#[derive(Default)]
pub(super) struct Statics {
    /// Whether a dependency sets each crate of [`SETTABLE`], once that has been asked.
    is_set_by_dependency: [OnceLock<bool>; SETTABLE.len()],
}

/// What one test does outside its process when it runs alone on the unchanged code.
pub(super) struct Footprint {
    pub temporary: TemporaryFiles,
    /// Whether the test may meet others in further places: at a server, by calls that were not seen,
    /// or in files whose names change from run to run.
    pub is_incomplete: bool,
}

/// Whether this code may read the arguments of its process, which name the test if that runs alone.
fn reads_arguments(text: &str) -> bool {
    holds_in_code(text, "args()") || holds_in_code(text, "args_os()")
}

impl Statics {
    /// The names of those tests of a binary that can affect each other, or end otherwise without
    /// arguments. `files` holds the workspace's code that may be in the binary.
    pub fn coupled_tests(
        &self,
        tests: &[(&String, &Footprint)],
        binary: &Path,
        files: &[&CodeFile],
        packages: &Packages,
    ) -> BTreeSet<String> {
        let mut footprints = tests.iter().map(|(_, footprint)| footprint);
        if footprints.any(|test| test.is_incomplete || test.temporary.writes_elsewhere)
            || files.iter().any(|file| reads_arguments(&file.text))
            || self.are_shared(binary, files, packages)
        {
            return tests.iter().map(|(name, _)| name.to_string()).collect();
        }
        let runs = Vec::from_iter(tests.iter().map(|(_, test)| &test.temporary));
        let meeting = TemporaryFiles::meeting(&runs, symbols::abilities(binary).holds_mutants);
        meeting.iter().map(|at| tests[*at].0.clone()).collect()
    }

    /// Whether one test of a binary can leave something in its process that another can notice.
    fn are_shared(&self, binary: &Path, files: &[&CodeFile], packages: &Packages) -> bool {
        symbols::keeps_state_besides(binary, |name| {
            let is_harmless = self.is_harmless(name, files, packages);
            if !is_harmless {
                tracing::debug!(name, "a static may carry state from one test to the next");
            }
            is_harmless
        })
    }

    fn is_harmless(&self, name: &str, files: &[&CodeFile], packages: &Packages) -> bool {
        if is_default_of_clap(name) {
            return true;
        }
        let Some(owner) = foreign_owner(name, &packages.local_crates) else {
            let own_name = name.rsplit_once("::").map(|(_, last)| last);
            return own_name.is_some_and(|name| is_folder_counter(name, files));
        };
        let Some(position) = SETTABLE.iter().position(|(known, _)| *known == owner) else {
            return CACHING.contains(&owner);
        };
        let setters = SETTABLE[position].1;
        let sets = |text: &str| setters.iter().any(|setter| holds_in_code(text, setter));
        let is_set_by_dependency = &self.is_set_by_dependency[position];
        !files.iter().any(|file| sets(&file.text))
            && !is_set_by_dependency.get_or_init(|| packages.others_hold(owner, sets))
    }
}

/// The crate that defines the static of this name. `None` if that may be one of the user's own.
fn foreign_owner<'a>(name: &'a str, local_crates: &BTreeSet<String>) -> Option<&'a str> {
    let (owner, _) = name.trim_start_matches('<').split_once("::")?;
    let mut words = lab_syntax::words(name);
    (!words.any(|word| local_crates.contains(word))).then_some(owner)
}

/// Whether a static is one in which clap's derive keeps the text of a default value.
fn is_default_of_clap(name: &str) -> bool {
    name.contains(" as clap_builder::derive::") && name.contains("::DEFAULT_VALUE")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_static_belongs_to_the_first_crate_in_its_name_unless_that_holds_a_local_one() {
        let owner = |name| foreign_owner(name, &BTreeSet::from(["demo".into()]));
        assert_eq!(owner("log::LOGGER"), Some("log"));
        assert_eq!(owner("<insta::A as core::Deref>::LAZY"), Some("insta"));
        assert_eq!(owner("<regex::Regex as demo::Id>::NEXT"), None);
        assert_eq!(owner("sqlite3Config"), None);
    }
}
