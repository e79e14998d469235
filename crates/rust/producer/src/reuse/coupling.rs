//! Whether the tests of a binary can affect each other when they run in one process.
//!
//! If they cannot, a new test gives no reason to run all of them together again on each survivor.
//! Any static couples them, unless it is known to be a cache or a setting that nothing sets.

use std::collections::BTreeSet;
use std::path::Path;
use std::sync::OnceLock;

use super::code::Code;
use super::dependencies::Packages;
use super::line_numbers::holds_in_code;
use crate::run::baseline::Baseline;
use crate::run::symbols;
use crate::run::test_inputs::TestInputs;

/// The published crates whose statics are constants, caches, locks or sources of distinct numbers.
#[rustfmt::skip]
const CACHING: [&str; 27] = [
    "ahash", "aho_corasick", "ansi_term", "anyhow", "clap_builder", "cpufeatures", "crossbeam_epoch",
    "crossbeam_utils", "foldhash", "hashbrown", "insta", "memmap2", "mio", "nu_ansi_term",
    "num_cpus", "once_cell", "parking_lot_core", "proptest", "regex", "regex_automata",
    "regex_syntax", "rustix", "rusty_fork", "serde_json", "sha1", "sha2", "wait_timeout",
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
    /// Whether nothing sets each crate of [`SETTABLE`], once that has been asked.
    is_unset: [OnceLock<bool>; SETTABLE.len()],
}

/// Whether a test may leave a file that another finds, or talks to something outside.
pub(super) fn shares_files(baseline: &Baseline, inputs: &TestInputs) -> bool {
    let activity = &baseline.activity;
    let writes_elsewhere = activity.wrote && baseline.setup.permissions != Default::default();
    activity.communicated || writes_elsewhere || inputs.names_temporary_file
}

impl Statics {
    /// Whether one test of a binary can leave something in its process that another can notice.
    pub fn are_shared(&self, binary: &Path, code: &Code, packages: &Packages) -> bool {
        symbols::keeps_state_besides(binary, |name| {
            let is_harmless = self.is_harmless(name, code, packages);
            if !is_harmless {
                tracing::debug!(name, "a static may carry state from one test to the next");
            }
            is_harmless
        })
    }

    fn is_harmless(&self, name: &str, code: &Code, packages: &Packages) -> bool {
        if is_default_of_clap(name) {
            return true;
        }
        let Some(owner) = foreign_owner(name, &packages.local_crates) else {
            return false;
        };
        let Some(position) = SETTABLE.iter().position(|(known, _)| *known == owner) else {
            return CACHING.contains(&owner);
        };
        *self.is_unset[position].get_or_init(|| {
            let setters = SETTABLE[position].1;
            let sets = |text: &str| setters.iter().any(|setter| holds_in_code(text, setter));
            !code.files.iter().any(|file| sets(&file.text)) && !packages.others_hold(owner, sets)
        })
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
