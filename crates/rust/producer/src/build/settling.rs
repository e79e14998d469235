//! Settles each crate while cargo builds: withdraws what its errors point at, and has it compiled again.
//!
//! A crate shows errors only once its dependencies compile, so rounds of cargo alone would need
//! several for each level of a workspace. Cargo does not know that a file changes under it. So a file
//! is rewritten only while it is *open*: cargo takes all that reads it for outdated, and has been
//! told of no compilation that read it. Whatever else fails is left to the next round.

use std::cell::{Cell, RefCell};
use std::collections::BTreeSet;
use std::fs::{self, File};
use std::io;
use std::path::Path;
use std::process::{Command, Output};
use std::thread;

use cargo_metadata::diagnostic::Diagnostic;
use lab_producer::{Error, Shortcut, files};
use lab_syntax::Rewrite;

use super::builder::Builder;
use super::instrumented::{self, Written};
use super::{blame, diagnostics, pristine};
use crate::cargo::{Answer, Build, DepInfo, Report, Version, retry_channel};

/// What is known of the project's files over the rounds of one build.
#[derive(Default)]
pub(super) struct Settling {
    /// The indices of the files that cargo takes for new.
    unread: BTreeSet<usize>,
    /// Whether the last round has left rewrites that differ from the files, so that its messages
    /// mean nothing.
    pub is_out_of_step: bool,
}

/// One run of cargo with retries.
struct Round<'a, 'p, R> {
    builder: &'a Builder<'p>,
    settling: &'a mut Settling,
    rewrites: &'a mut [R],
    written: &'a [Written],
    /// For each file, the version in which it was last rewritten.
    versions: Vec<Version>,
    version: Version,
    /// The files that errors point into which cargo has been given, and which the round will read.
    quoted: BTreeSet<usize>,
}

impl Settling {
    /// Starts with no file open. `None` if the crates of this project cannot be settled: code that
    /// runs during the build is observed there, and must run only once.
    pub fn of(builder: &Builder) -> Option<Self> {
        let is_possible = builder.used_while_building.is_empty() && !builder.measures_macro_code();
        (is_possible && builder.context.takes(Shortcut::Settling)).then(Self::default)
    }

    /// Builds the copy, into which the `rewrites` have just been `written`.
    pub fn build(
        &mut self,
        builder: &Builder,
        rewrites: &mut [impl Rewrite],
        written: &[Written],
    ) -> Result<Build, Error> {
        self.is_out_of_step = false;
        self.unread
            .extend((0..written.len()).filter(|&file| written[file].is_new));
        let round = RefCell::new(Round {
            versions: vec![0; written.len()],
            version: 0,
            quoted: BTreeSet::new(),
            settling: self,
            builder,
            rewrites,
            written,
        });
        let failure = Cell::new(None);
        let build = builder.cargo.build(&[], &|command, _| {
            round.borrow_mut().run(command).map_err(|error| {
                failure.set(Some(error));
                io::ErrorKind::Other.into()
            })
        });
        failure.take().map_or(build, Err)
    }
}

impl<R: Rewrite> Round<'_, '_, R> {
    /// Runs cargo on another thread, as syntax trees must stay on this one.
    fn run(&mut self, command: &mut Command) -> Result<Output, Error> {
        let failed = |cause| Error::start("cargo", cause);
        let (reports, reporters) = retry_channel().map_err(failed)?;
        let (bulk, mut failure) = (&*self.builder.bulk, None);
        let output = thread::scope(|scope| {
            let cargo = scope.spawn(move || {
                let socket = reporters.attach(command);
                bulk.guard(|run| run(command, &[socket]).map_err(failed))
            });
            let served = reports.answer_all(|report| {
                self.answer(report).unwrap_or_else(|error| {
                    self.settling.is_out_of_step = true;
                    failure.get_or_insert(error);
                    None
                })
            });
            let output = cargo
                .join()
                .unwrap_or_else(|panic| std::panic::resume_unwind(panic));
            served.map_err(failed).and(output)
        });
        failure.map_or(output, Err)
    }

    fn answer(&mut self, report: Report) -> Result<Answer, Error> {
        let repeats = match report {
            Report::Starting => true,
            Report::MayCheck(package) => self.expects_errors(&package),
            Report::Passed(version, dep_info) => !self.accept(version, &dep_info),
            _ if self.settling.is_out_of_step => false,
            Report::Checked(version, errors) => self.mend(version, &errors)?,
            Report::Failed(version, errors) => {
                let is_mended = self.mend(version, &errors)?;
                if !is_mended {
                    self.quoted
                        .extend(diagnostics::files_of(self.builder, &errors));
                }
                is_mended
            }
        };
        Ok(repeats.then_some(self.version))
    }

    /// Whether the package in this folder is written to draw errors, and has drawn none so far.
    fn expects_errors(&self, folder: &Path) -> bool {
        let (members, files) = (&self.builder.members, &self.builder.sources.files);
        let is_own = |file: &usize| {
            let manifest = &members[files[*file].member].package.manifest_path;
            manifest.parent().is_some_and(|own| own == folder)
        };
        let own = Vec::from_iter((0..files.len()).filter(is_own));
        own.iter().all(|&file| self.versions[file] == 0)
            && own
                .iter()
                .any(|file| self.is_open(file) && self.rewrites[*file].expects_errors())
    }

    fn is_open(&self, file: &usize) -> bool {
        self.settling.unread.contains(file) && !self.quoted.contains(file)
    }

    /// Closes the files that a crate has compiled from. False if one has been rewritten meanwhile.
    fn accept(&mut self, version: Version, dep_info: &Path) -> bool {
        let index_of = |path| diagnostics::index_of(self.builder, path);
        let read = match DepInfo::of_file(dep_info) {
            Some(info) => Vec::from_iter(info.paths.iter().filter_map(index_of)),
            None => Vec::from_iter(0..self.written.len()),
        };
        if read.iter().any(|&file| self.versions[file] > version) {
            return false;
        }
        self.settling.unread.retain(|file| !read.contains(file));
        true
    }

    /// Rewrites the files that the errors of a crate point at. False if trying again is of no use.
    fn mend(&mut self, version: Version, messages: &[Diagnostic]) -> Result<bool, Error> {
        let builder = self.builder;
        let places = diagnostics::files_of(builder, messages);
        if places.iter().any(|&file| self.versions[file] > version) {
            return Ok(true);
        }
        let mut errors = blame::locate(builder, self.rewrites, messages);
        let mut firsts = errors.iter().filter_map(|error| error.parts.first());
        let mut mended = BTreeSet::new();
        if firsts.all(|(file, _)| self.is_open(file)) && !pristine::misses_copy(messages) {
            // The other places are those of notes, as on a function of a dependency.
            for error in &mut errors {
                error.parts.retain(|(file, _)| self.is_open(file));
            }
            mended = blame::withdraw(self.rewrites, &errors);
            if mended.is_empty() && blame::suggest_instrumentation(&errors) {
                mended = blame::retreat(self.rewrites, &errors);
            }
        }
        if mended.is_empty() {
            return Ok(false);
        }
        self.version += 1;
        for &file in &mended {
            self.rewrite(file)?;
        }
        let files = Vec::from_iter(mended.iter().map(|&file| &builder.sources.files[file].name));
        tracing::debug!(errors = errors.len(), ?files, "compiling a crate again");
        Ok(!self.settling.is_out_of_step)
    }

    fn rewrite(&mut self, file: usize) -> Result<(), Error> {
        let (builder, slots) = (self.builder, &self.written[file].slots);
        let (source, mut next_slot) = (&builder.sources.files[file], slots.start);
        let text = self.rewrites[file].render(usize::MAX, &mut next_slot);
        if next_slot != slots.end {
            tracing::debug!(
                "the round is given up, as {} takes other slots",
                source.name
            );
            self.settling.is_out_of_step = true;
            return Ok(());
        }
        self.versions[file] = self.version;
        let copies = &mut builder.pristine_copies.borrow_mut();
        let draft = builder.cargo.scratch.join("rewritten.rs");
        files::write(
            &draft,
            instrumented::complete(builder, copies, source, text),
        )?;
        replace_unnoticed(&source.path, &draft).map_err(Error::file("write", &source.path))
    }
}

/// Moves a draft into the place of a file in one step, as a compiler may be reading that. The file
/// and its folder keep their times, or cargo would take what it is building for outdated.
fn replace_unnoticed(path: &Path, draft: &Path) -> io::Result<()> {
    let folder = path.with_file_name("");
    let time_of_folder = folder.metadata()?.modified()?;
    File::open(draft)?.set_modified(path.metadata()?.modified()?)?;
    fs::rename(draft, path)?;
    File::open(folder)?.set_modified(time_of_folder)
}
