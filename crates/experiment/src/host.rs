//! What the calling program supplies: the languages, the built-in files, and a way to reach the user.

use std::path::{Path, PathBuf};

use lab_import::Notice;
use lab_model::{Omission, Progress};
use lab_producer::{Context, OpenSubject, Producer, Shortcut, Subject, inputs};

use crate::failure::Failure;

/// With fewer suites than this, a step is over too soon to be worth a progress bar.
const MANY_SUITES: usize = 100_000;

/// What running experiments needs from the calling program: language back ends, built-in files, a
/// cache folder and a way to show progress.
pub struct Host {
    /// The back ends that measure projects, one for each language. The first is the default, and
    /// takes a folder that has the manifests of several languages.
    pub producers: &'static [&'static dyn Producer],
    /// The subject manifests and experiment files that are compiled into the binary.
    pub builtin: BuiltinFiles,
    /// Shows progress, notes and warnings to the user.
    pub reporter: &'static dyn Reporter,
    /// The folder in which subjects are copied and built.
    pub cache: PathBuf,
    /// Tells whether a file is lab's own output, and so no part of the project in which it lies.
    pub is_output: fn(&Path) -> bool,
}

/// Shows the user progress, notes and warnings, apart from a command's result.
pub trait Reporter: Sync {
    /// Shows a remark that calls for no action.
    fn note(&self, text: &str);

    /// Shows a warning that the result may not be what the user expects.
    fn warn(&self, text: &str);

    /// Shows which tests, lines and mutants were left out of a subject's measurement, and why.
    fn omissions(&self, subject: &str, omissions: &[Omission]);

    /// Starts a progress bar with this label. Dropping the result ends the bar.
    fn progress(&self, label: &str) -> Box<dyn Progress>;

    /// Is called before any work on a subject, so that the run can start its log file.
    fn work_starts(&self);
}

/// The files of `subjects/` and `experiments/` that are compiled into the binary.
pub struct BuiltinFiles {
    /// The path and the text of each file.
    pub files: Vec<(String, &'static str)>,
    /// The subjects that are measured when none is named and no project encloses the current folder.
    pub default_subjects: &'static [&'static str],
}

impl Host {
    /// Calls `work` with a subject and its language's back end, under a progress bar. A failure
    /// names the subject.
    pub fn with_subject<T>(
        &self,
        subject: &Subject,
        without: &[Shortcut],
        work: impl FnOnce(&OpenSubject) -> Result<T, Failure>,
    ) -> Result<T, Failure> {
        self.reporter.work_starts();
        inputs::start_measuring();
        let progress = self.reporter.progress(&subject.name);
        let context = Context {
            cache: self.cache.clone(),
            is_output: self.is_output,
            replaced: None,
            without,
            progress: &*progress,
        };
        let open = OpenSubject::new(self.producers, &context, subject)?;
        let (name, language) = (&subject.name, open.producer.language());
        tracing::info!("{name}: measured as {language}, with the shortcuts {without:?} turned off");
        work(&open).map_err(|failure| failure.about(name))
    }

    /// Runs a step that reads a user's files, and shows its notices even if the step fails.
    pub fn with_notices<T>(&self, step: impl FnOnce(&mut Vec<Notice>) -> T) -> T {
        let mut notices = Vec::new();
        let result = step(&mut notices);
        for notice in notices {
            match notice {
                Notice::Note(text) => self.reporter.note(&text),
                Notice::Warning(text) => self.reporter.warn(&text),
            }
        }
        result
    }

    /// Starts a progress bar for a step over a subject's suites, if there are very many.
    pub(crate) fn progress_over_suites(
        &self,
        subject: &str,
        suites: usize,
        step: &str,
    ) -> Option<Box<dyn Progress>> {
        let bar = (suites >= MANY_SUITES).then(|| self.reporter.progress(subject))?;
        bar.phase(step, None);
        Some(bar)
    }
}

impl BuiltinFiles {
    pub(crate) fn text(&self, path: &Path) -> Option<&'static str> {
        let found = self.files.iter().find(|(name, _)| Path::new(name) == path);
        found.map(|(_, text)| *text)
    }

    /// Returns the path and the text of each file under a folder. The paths start at that folder.
    pub(crate) fn tree(&self, folder: &Path) -> Vec<(String, String)> {
        let inside = |(name, text): &(String, &str)| {
            let path = Path::new(name).strip_prefix(folder).ok()?;
            Some((path.display().to_string(), text.to_string()))
        };
        self.files.iter().filter_map(inside).collect()
    }

    /// Returns the names of the TOML files directly in a folder, without their extension.
    pub(crate) fn names(&self, folder: &str) -> Vec<&str> {
        let paths = self.files.iter().map(|(path, _)| path);
        let names = paths.filter_map(|path| {
            let file = path.strip_prefix(folder)?.strip_prefix('/')?;
            file.strip_suffix(".toml")
                .filter(|name| !name.contains('/'))
        });
        names.collect()
    }
}
