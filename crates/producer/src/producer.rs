//! The interface that each language implements.

use std::cell::OnceCell;
use std::path::{Path, PathBuf};

use lab_model::{Coverage, KillMatrix, OperatorSet, RealFaults};

use crate::{Context, Error, Identity, KillSettings, Origin, Sample, Scope, StateSettings};
use crate::{ProductCode, Subject, Verification};

/// The stack size of a thread that measures a project. Syntax trees are walked by recursion, and
/// only the pages that are touched take up memory.
pub const STACK_BYTES: usize = 1 << 30;

/// The back end for one language, which measures the coverage and kill matrix of its projects.
pub trait Producer: Sync {
    /// The name of the language, such as `Rust`.
    fn language(&self) -> &'static str;

    /// The file that marks the folder of a project, as it follows "holds no" in a message, such as
    /// `Cargo.toml`.
    fn manifest(&self) -> &'static str;

    /// Whether a folder is that of a project. By default it is if it holds the manifest.
    fn holds_project(&self, folder: &Path) -> bool {
        folder.join(self.manifest()).is_file()
    }

    /// The package of the project in its folder that a source file is, in a language where one file
    /// can be a program. Such a file is a subject too.
    fn package_of(&self, _file: &Path) -> Option<String> {
        None
    }

    /// The name of the tool that builds a project, such as `Cargo`, for messages.
    fn build_tool(&self) -> &'static str;

    /// Whether the language has doctests, which an experiment may count among the tests
    /// or leave out.
    fn has_doctests(&self) -> bool {
        false
    }

    /// The name that a project's manifest gives it. Without one, a subject has its folder's name.
    fn package_name(&self, _folder: &Path) -> Option<String> {
        None
    }

    /// Finds the project that the build tool would use in a folder, which may lie deep inside it.
    /// By default, a project is found only from the folder of its manifest.
    fn enclosing_project(&self, _folder: &Path) -> Result<Option<EnclosingProject>, Error> {
        Ok(None)
    }

    /// Whether this producer can download or create a project of this origin, which is no folder.
    fn fetches(&self, origin: &Origin) -> bool;

    /// Hashes the subject's code and selection, the toolchain and lab's method, to tell whether
    /// stored results hold. It builds nothing.
    fn identify(&self, context: &Context, subject: &Subject) -> Result<Identity, Error>;

    /// Copies the subject into the cache, and reads it. No other run can use it meanwhile.
    fn open<'a>(
        &self,
        context: &'a Context<'a>,
        subject: &'a Subject,
    ) -> Result<Box<dyn Project + 'a>, Error>;

    /// The text of one of the subject's files, once the subject has been measured.
    fn source(&self, context: &Context, subject: &Subject, file: &str) -> Option<String>;
}

/// The project around the current folder, which is the subject when none is named.
pub struct EnclosingProject {
    /// The folder of the nearest manifest.
    pub folder: PathBuf,
    /// The root folder of the project's workspace.
    pub workspace: PathBuf,
    /// The workspace's settings for lab, such as `[workspace.metadata.lab]`, or null.
    pub settings: serde_json::Value,
}

/// The copy of a subject, which a [`Producer`] has opened.
pub trait Project {
    /// Runs each test on the unchanged code, and records its lines and program states.
    fn observe(&self, settings: &StateSettings) -> Result<Coverage, Error>;

    /// Generates the mutants, and runs the tests on them as far as the settings and the scope ask.
    fn mutate(&self, settings: &KillSettings, scope: &Scope) -> Result<KillMatrix, Error>;

    /// Checks a measurement by editing sampled mutants into the source, and testing them without
    /// instrumentation. The matrix must hold the result of every test on those mutants.
    fn verify(
        &self,
        coverage: &Coverage,
        matrix: &KillMatrix,
        sample: Sample,
    ) -> Result<Verification, Error>;

    /// The edit of the mutant with this id, as a unified diff. It builds nothing.
    fn patch(&self, operators: OperatorSet, id: &str) -> Result<String, Error>;

    /// What the project's libraries and programs are built from. It builds nothing.
    fn product_code(&self) -> Result<ProductCode, Error> {
        Err(no_real_faults())
    }

    /// Puts the code of an `old` version back, fix by fix, and finds the tests that then fail.
    fn find_faults(&self, _old: &ProductCode) -> Result<RealFaults, Error> {
        Err(no_real_faults())
    }
}

fn no_real_faults() -> Error {
    Error::Input("real faults are found only in Rust; name two versions of a Cargo project".into())
}

/// A project to measure, with its language's back end. It is copied and parsed once, on first use.
pub struct OpenSubject<'a> {
    /// The settings of the command.
    pub context: &'a Context<'a>,
    /// The subject that is measured.
    pub subject: &'a Subject,
    /// The back end that measures projects in the subject's language.
    pub producer: &'a dyn Producer,
    project: OnceCell<Box<dyn Project + 'a>>,
}

/// The first of the language back ends that can measure a project of this origin.
pub fn producer_of<'a>(
    producers: &[&'a dyn Producer],
    origin: &Origin,
) -> Option<&'a dyn Producer> {
    producers.iter().copied().find(|producer| match origin {
        Origin::Folder(folder) => producer.holds_project(folder),
        _ => producer.fetches(origin),
    })
}

impl<'a> OpenSubject<'a> {
    /// Chooses the subject's producer, or fails if there is none. It opens nothing yet.
    pub fn new(
        producers: &[&'a dyn Producer],
        context: &'a Context<'a>,
        subject: &'a Subject,
    ) -> Result<Self, Error> {
        subject.require_project("this command")?;
        let missing = || Error::Input("its manifest is gone; name a project's folder".into());
        Ok(Self {
            producer: producer_of(producers, &subject.origin).ok_or_else(missing)?,
            project: OnceCell::new(),
            context,
            subject,
        })
    }

    /// Hashes the subject's present code, settings and toolchain, to tell if stored results hold.
    pub fn identify(&self) -> Result<Identity, Error> {
        self.producer.identify(self.context, self.subject)
    }

    /// The text of one of the subject's files, once the subject has been measured.
    pub fn source(&self, file: &str) -> Option<String> {
        self.producer.source(self.context, self.subject, file)
    }

    /// The subject's project, which the first call copies and parses.
    pub fn project(&self) -> Result<&dyn Project, Error> {
        if let Some(project) = self.project.get() {
            return Ok(&**project);
        }
        let opened = self.producer.open(self.context, self.subject)?;
        Ok(&**self.project.get_or_init(|| opened))
    }
}
