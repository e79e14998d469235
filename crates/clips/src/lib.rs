//! Measures a CLIPS rule base: its logical paths, its firings and its mutants.
//!
//! `project` finds the program and its tests, and `syntax` reads them. `graph` works out which rule
//! can enable which. `run` starts the user's own `clips`, `trace` reads what a test did, and `pool`
//! admits the tests. `coverage` and `mutants` collect the two halves of a measurement.

mod coverage;
mod graph;
mod mutants;
mod pool;
mod project;
mod run;
mod session;
mod syntax;
mod trace;

use std::path::Path;

use lab_model::text::{abridged, decode_source};
use lab_model::{Coverage, KillMatrix, OperatorSet};
use lab_producer::cache::{self, Reservation};
use lab_producer::{Context, Error, Identity, KillSettings, Origin, Producer, Project, Sample};
use lab_producer::{Scope, Selection, StateSettings, Subject, Verification, files};

use mutants::{matrix, operators, verify};
use project::base::RuleBase;
use project::digest;
use project::folder::{self, Folder, Role};
use run::engine;
use session::Session;

const MAX_NAMED_TESTS: usize = 3;

/// The back end that measures the coverage and the kill matrix of CLIPS rule bases.
pub struct ClipsProducer;

/// A rule base that has been read, with its folder in the cache.
struct OpenBase<'a> {
    context: &'a Context<'a>,
    selection: &'a Selection,
    base: RuleBase,
    reservation: Reservation,
}

impl Producer for ClipsProducer {
    fn language(&self) -> &'static str {
        "CLIPS"
    }

    fn manifest(&self) -> &'static str {
        ".clp file"
    }

    fn build_tool(&self) -> &'static str {
        "CLIPS"
    }

    fn holds_project(&self, folder: &Path) -> bool {
        let mut names = files::names(folder).into_iter();
        names.any(|name| self.package_of(&folder.join(name)).is_some())
    }

    fn package_of(&self, file: &Path) -> Option<String> {
        let name = file.file_name()?.to_str()?;
        let is_program = Role::of(name) == Some(Role::Constructs) && !folder::is_hidden(name);
        (is_program && file.is_file()).then(|| folder::stem(name).into())
    }

    fn fetches(&self, _: &Origin) -> bool {
        false
    }

    fn identify(&self, context: &Context, subject: &Subject) -> Result<Identity, Error> {
        digest::identify(context, subject, engine::version()?)
    }

    fn open<'a>(
        &self,
        context: &'a Context<'a>,
        subject: &'a Subject,
    ) -> Result<Box<dyn Project + 'a>, Error> {
        digest::check_keys(&subject.selection)?;
        let base = RuleBase::read(context, subject)?;
        // A fault in the choice of files is told before any remark on the tests.
        base.rules(&subject.selection)?;
        let unchecked = base.tests.iter().filter(|test| test.expected.is_none());
        let unchecked = abridged(unchecked.map(|test| test.name.clone()), MAX_NAMED_TESTS);
        if !unchecked.is_empty() {
            context.progress.remark(&format!(
                "with no .out file, these tests expect what the unchanged rules print: {}",
                unchecked.join(", ")
            ));
        }
        Ok(Box::new(OpenBase {
            reservation: cache::reserve(context, subject)?,
            selection: &subject.selection,
            context,
            base,
        }))
    }

    fn source(&self, context: &Context, subject: &Subject, file: &str) -> Option<String> {
        let folder = Folder::of(context, subject).ok()?;
        let (name, _) = folder.files.get_key_value(file)?;
        folder.bytes(name).ok().map(decode_source)
    }
}

impl Project for OpenBase<'_> {
    fn observe(&self, settings: &StateSettings) -> Result<Coverage, Error> {
        coverage::observe(&self.session()?, settings)
    }

    fn mutate(&self, settings: &KillSettings, scope: &Scope) -> Result<KillMatrix, Error> {
        if settings.operators == OperatorSet::CargoMutants || scope.changes.is_some() {
            return Err(Error::Input(
                "--operators cargo-mutants, --since and --in-diff are only for Rust; \
                 docs/clips.md says what works for CLIPS"
                    .into(),
            ));
        }
        matrix::mutate(&self.session()?, settings.effort, scope)
    }

    fn verify(
        &self,
        _: &Coverage,
        matrix: &KillMatrix,
        sample: Sample,
    ) -> Result<Verification, Error> {
        verify::verify(&self.session()?, matrix, sample)
    }

    fn patch(&self, _: OperatorSet, id: &str) -> Result<String, Error> {
        let rules = self.base.rules(self.selection)?.measured;
        let found = operators::with_id(operators::generate(&self.base.program, &rules)?, id)?;
        let (source, mut options) = (found.source, diffy::DiffOptions::new());
        options.set_original_filename(format!("a/{}", source.name));
        options.set_modified_filename(format!("b/{}", source.name));
        let edited = source.edited(vec![found.edit]);
        Ok(options.create_patch(&source.text, &edited).to_string())
    }
}

impl OpenBase<'_> {
    fn session(&self) -> Result<Session<'_>, Error> {
        let scratch = &self.reservation.scratch;
        Session::start(self.context, self.selection, &self.base, scratch)
    }
}
