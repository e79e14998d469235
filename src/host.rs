//! Hands the libraries what only the command knows: the languages, built-in files, cache and terminal.

use std::path::PathBuf;
use std::sync::{LazyLock, Once};

use lab_experiment::{BuiltinFiles, Host, Reporter};
use lab_model::{Omission, Progress};

use crate::print::{Bar, files, omissions, terminal};
use crate::producer::PRODUCERS;
use crate::{builtin, log};

const PORTABLE_NOTE: &str = "on the portable path, each run takes a new process, no result of a test \
    is reused, and a write outside the copy is denied; see docs/macos.md";

/// The languages, built-in files, cache and reporter with which every command runs.
pub static HOST: LazyLock<Host> = LazyLock::new(|| Host {
    producers: PRODUCERS,
    builtin: BuiltinFiles {
        files: builtin::files(),
        default_subjects: &builtin::COUNTERPARTS,
    },
    reporter: &Stderr,
    cache: cache_folder(),
    is_output: files::is_ours,
});

/// Shows progress, notes and warnings on stderr.
struct Stderr;

impl Reporter for Stderr {
    fn note(&self, text: &str) {
        terminal::note(text);
    }

    fn warn(&self, text: &str) {
        terminal::warn(text);
    }

    fn omissions(&self, subject: &str, all: &[Omission]) {
        omissions::print(subject, all);
    }

    fn progress(&self, label: &str) -> Box<dyn Progress> {
        Box::new(Bar::new(label))
    }

    fn work_starts(&self) {
        log::keep_in(&HOST.cache);
        static NOTED: Once = Once::new();
        if lab_process::is_portable() {
            NOTED.call_once(|| terminal::note(PORTABLE_NOTE));
        }
    }
}

/// Returns `LAB_CACHE`, or else the folder `lab` in the user's cache.
fn cache_folder() -> PathBuf {
    let variable = |name| {
        std::env::var_os(name)
            .filter(|value| !value.is_empty())
            .map(PathBuf::from)
    };
    let shared = variable("XDG_CACHE_HOME").or_else(|| Some(std::env::home_dir()?.join(".cache")));
    variable("LAB_CACHE").unwrap_or_else(|| shared.unwrap_or_else(std::env::temp_dir).join("lab"))
}
