//! Builds an instrumented copy, withdrawing what the compiler rejects until it builds.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use cargo_metadata::Artifact;
use cargo_metadata::diagnostic::{self as rustc, DiagnosticLevel};
use lab_model::{Omission, Omitted};
use lab_producer::inputs::Reads;
use lab_syntax::{Diagnostic, Rewrite};

use crate::build::Builder;
use crate::build::embedded;
use crate::build::reads::build_reads;
use crate::build::trim;
use crate::cargo::Build;
use crate::project::digest::{Digest, Digester};
use crate::session::{Session, Shape};
use lab_producer::{Error, Shortcut, files};

/// Links the runtime, makes `::__lab` a valid path in every edition, and draws one warning.
const LINK: &str = "\nextern crate __lab; const _: () = ::__lab::COMPILED;\n";

pub struct Compiled {
    /// How many slots the instrumentation uses.
    pub slots: u32,
    pub test_binaries: Vec<Artifact>,
    /// All that was compiled, or found to be up to date.
    pub artifacts: Vec<Artifact>,
    /// The slots that build scripts and proc macros ran, sorted.
    pub ran_while_building: Vec<u32>,
    pub omissions: Vec<Omission>,
    /// Of what the build scripts of local packages made, and of `reads` as they were then.
    pub generated: Digest,
    /// What the build read that the subject's digest does not cover.
    pub reads: Reads,
    /// Those of all that was compiled.
    pub source_folders: BTreeSet<PathBuf>,
}

/// `prepare` makes one rewrite for each of the project's files.
pub fn compile_and_withdraw<R: Rewrite>(
    project: &Builder,
    what: &str,
    prepare: impl Fn() -> Result<Vec<R>, Error>,
) -> Result<(Compiled, Vec<R>), Error> {
    let may_trim = project.context.takes(Shortcut::Trimming) && project.cargo.builds_tests;
    if may_trim && project.trimmed.borrow().is_none() {
        project.trimmed.replace(trim::trim(project)?);
    }
    loop {
        let mut rewrites = prepare()?;
        match rounds(project, &mut rewrites, what) {
            Err(Error::Build(report)) if gives_up_shortcut(project, &report) => {}
            result => return Ok((result?, rewrites)),
        }
    }
}

/// Whether a shortcut of ours may be why the unchanged code does not build. It is then given up.
fn gives_up_shortcut(project: &Builder, report: &str) -> bool {
    project.restore_missed_dependencies(report)
        || report.contains("`test") && gives_up_rewinding(project)
}

fn gives_up_rewinding(project: &Builder) -> bool {
    let was_on = project.cargo.rewinds.replace(false);
    if was_on {
        let remark =
            "the subject does not build with lab's stand-in for libtest, so rewinding is off";
        project.progress.remark(remark);
    }
    was_on
}

/// Every round takes something from the rewrites, so the rounds end.
fn rounds(project: &Builder, rewrites: &mut [impl Rewrite], what: &str) -> Result<Compiled, Error> {
    let mut plain_builds = false;
    for round in 1.. {
        project
            .progress
            .phase(&format!("building with {what}, round {round}"), None);
        let (settled, build) = build(project, rewrites, usize::MAX)?;
        if build.succeeded {
            let omissions = note_warnings(project, rewrites, &build)?;
            let reads = build_reads(project, &build)?;
            return Ok(Compiled {
                generated: Digester::default()
                    .and(generated(project, &build))
                    .reads(&reads)
                    .finish(),
                reads,
                source_folders: build.source_folders,
                omissions,
                ..settled
            });
        }
        if embedded::learn_from(project, &build.errors) {
            continue;
        }
        let errors: Vec<_> = build.errors.iter().map(|it| locate(project, it)).collect();
        let is_explained = |error: &&Vec<(usize, Diagnostic)>| {
            error
                .iter()
                .any(|(file, part)| rewrites[*file].withdraw(part))
        };
        if errors.iter().filter(is_explained).count() > 0 {
            continue;
        }
        if !std::mem::replace(&mut plain_builds, true) {
            project.progress.phase("building unchanged", None);
            build_plain(project)?;
        }
        let unit =
            |(file, part): &(usize, Diagnostic)| Some((*file, rewrites[*file].unit_at(part)?));
        let units: BTreeSet<_> = errors
            .iter()
            .filter_map(|it| it.iter().find_map(unit))
            .collect();
        if (units
            .iter()
            .filter(|(file, unit)| rewrites[*file].retreat(*unit)))
        .count()
            == 0
        {
            project
                .progress
                .phase("searching for the cause of a build error", None);
            let culprit = bisect(project, rewrites, &build)?;
            let Some((file, unit)) = culprit else {
                return Err(Error::Unusable(format!(
                    "it builds, but not with lab's runtime linked in:\n{}\nLook for the cause in \
                     its compiler flags, its wrapper and its linker.",
                    build.report()
                )));
            };
            if !rewrites[file].retreat(unit) {
                return Err(Error::Instrumentation(build.report()));
            }
        }
    }
    unreachable!("the rounds have no upper bound")
}

/// Tells each rewrite what is compiled. Returns the places where that cannot be told.
fn note_warnings(
    project: &Builder,
    rewrites: &mut [impl Rewrite],
    build: &Build,
) -> Result<Vec<Omission>, Error> {
    let is_marker = |it: &rustc::Diagnostic| it.message.contains("__lab::COMPILED");
    // Without them, all code that no test runs would look as if it were not compiled.
    let is_placed = |it: &&rustc::Diagnostic| {
        project.sources.files.is_empty() || !locate(project, it).is_empty()
    };
    if !build.warnings.iter().filter(is_placed).any(is_marker) {
        let fix = "check the features, and any compiler wrapper that hides or changes warnings";
        return Err(Error::Unusable(format!(
            "the compiler reports none of its code as compiled; {fix}"
        )));
    }
    let mut omissions = BTreeSet::new();
    for warning in &build.warnings {
        let Some((file, part)) = locate(project, warning).into_iter().next() else {
            continue;
        };
        let (is_known, file) = (rewrites[file].note(&part), &project.sources.files[file]);
        let line = warning.spans.first().map_or(0, |it| it.line_start as u32);
        let is_link = line > file.source.line(file.source.text.len());
        if is_marker(warning) && !is_known && !is_link {
            let reason = "a macro loses its place, so only the lines that run are known";
            omissions
                .insert(Omission::new(Omitted::Code, "the item", reason).at(&file.name, line, 1));
        }
    }
    Ok(omissions.into_iter().collect())
}

fn generated(project: &Builder, build: &Build) -> Digest {
    let local = build
        .scripts
        .iter()
        .filter(|it| it.package_id.repr.starts_with("path+"));
    let digests: BTreeSet<Digest> = local
        .map(|script| {
            let mut digester = Digester::default();
            digester.tree(project.context, script.out_dir.as_ref());
            digester
                .and(format!("{:?}{:?}", script.cfgs, script.env))
                .finish()
        })
        .collect();
    Digester::default()
        .and(Vec::from_iter(digests).concat())
        .finish()
}

/// Builds with this many units instrumented, counted through all files.
fn build(
    project: &Builder,
    rewrites: &mut [impl Rewrite],
    mut units: usize,
) -> Result<(Compiled, Build), Error> {
    let is_traced = !project.used_while_building.is_empty();
    let mut slots = 0;
    for (file, rewrite) in project.sources.files.iter().zip(rewrites) {
        let link = if project.sources.roots.contains(&file.path) {
            LINK
        } else {
            ""
        };
        if is_traced {
            // Then cargo builds and runs everything again.
            files::remove(&file.path)?;
        }
        let text = embedded::redirect(project, file, rewrite.render(units, &mut slots));
        files::write(&file.path, text + link)?;
        units = units.saturating_sub(rewrite.units());
    }
    embedded::write_twins(project)?;
    for root in &project.sources.roots {
        let text = files::read(root)?;
        if !text.ends_with(LINK.as_bytes()) {
            files::write(root, [&text, LINK.as_bytes()].concat())?;
        }
    }
    let session = is_traced
        .then(|| {
            Session::new(Shape {
                slots,
                cap: 1,
                program: &[],
            })
        })
        .transpose()?;
    let descriptors = Vec::from_iter(session.as_ref().map(Session::descriptor));
    let mut build = project
        .bulk
        .guard(|run| project.cargo.build(&descriptors, run))?;
    let settled = Compiled {
        test_binaries: std::mem::take(&mut build.test_binaries),
        artifacts: build.artifacts.clone(),
        ran_while_building: session.map(|it| it.flagged()).unwrap_or_default(),
        omissions: Vec::new(),
        generated: Digest::default(),
        reads: Reads::default(),
        source_folders: BTreeSet::new(),
        slots,
    };
    Ok((settled, build))
}

/// Does some work while the sources of an instrumented copy are pristine. A plain copy is left as
/// it is, with any edit in it.
pub fn without_instrumentation<T>(
    project: &Builder,
    work: impl FnOnce() -> Result<T, Error>,
) -> Result<T, Error> {
    let mut current = Vec::new();
    for file in &project.sources.files {
        current.push((file, files::read(&file.path)?));
    }
    if !current
        .iter()
        .any(|(_, text)| text.ends_with(LINK.as_bytes()))
    {
        return work();
    }
    for (file, _) in &current {
        files::write(&file.path, &file.source.text)?;
    }
    let result = work();
    for (file, text) in &current {
        files::write(&file.path, text)?;
    }
    result
}

/// Takes the instrumentation out of the copy.
pub fn restore_sources(project: &Builder) -> Result<(), Error> {
    for file in &project.sources.files {
        files::write(&file.path, &file.source.text)?;
    }
    for root in &project.sources.roots {
        if let Some(text) = files::read(root)?.strip_suffix(LINK.as_bytes()) {
            files::write(root, text)?;
        }
    }
    Ok(())
}

pub fn build_plain(project: &Builder) -> Result<Build, Error> {
    (project.sources.files.iter())
        .try_for_each(|file| files::write(&file.path, &file.source.text))?;
    let build = project.bulk.guard(|run| project.cargo.build(&[], run))?;
    match build.succeeded {
        true => Ok(build),
        false => Err(build.failure()),
    }
}

/// The first unit with which the build fails as it did, as its file and its number there.
fn bisect(
    project: &Builder,
    rewrites: &mut [impl Rewrite],
    failed: &Build,
) -> Result<Option<(usize, usize)>, Error> {
    let in_file = |(file, it): (usize, &_)| (0..Rewrite::units(it)).map(move |unit| (file, unit));
    let units: Vec<(usize, usize)> = rewrites.iter().enumerate().flat_map(in_file).collect();
    let first_error = failed.errors.first().map(|it| &it.code);
    let (mut low, mut high) = (0, units.len());
    while low < high {
        let middle = (low + high) / 2;
        let (_, build) = build(project, rewrites, middle)?;
        let is_alike =
            first_error.is_none_or(|code| build.errors.iter().any(|it| it.code == *code));
        if !build.succeeded && is_alike {
            high = middle;
        } else {
            low = middle + 1;
        }
    }
    Ok(low.checked_sub(1).map(|last| units[last]))
}

/// A message, split by the files that it points into. The file of its primary span comes first.
fn locate(project: &Builder, message: &rustc::Diagnostic) -> Vec<(usize, Diagnostic)> {
    let notes = message
        .children
        .iter()
        .filter(|it| it.level == DiagnosticLevel::Note);
    let own = message.spans.iter().map(|span| (span, span.is_primary));
    let mut parts: BTreeMap<usize, Diagnostic> = BTreeMap::new();
    for (span, mut is_primary) in own.chain(notes.flat_map(|it| &it.spans).map(|it| (it, false))) {
        // From inside a macro, out through the calls that led there.
        for span in std::iter::successors(Some(span), |it| Some(&it.expansion.as_ref()?.span)) {
            let path = project.workspace.join(&span.file_name).canonicalize();
            let is_there = |file: &_| path.as_ref().is_ok_and(|path| path == file);
            if let Some(file) = project
                .sources
                .files
                .iter()
                .position(|it| is_there(&it.path))
            {
                let part = parts.entry(file).or_default();
                part.code = message
                    .code
                    .as_ref()
                    .map(|it| it.code.clone())
                    .unwrap_or_default();
                match std::mem::take(&mut is_primary) {
                    true => &mut part.primary,
                    false => &mut part.secondary,
                }
                .push(span.byte_start as usize..span.byte_end as usize);
            }
        }
    }
    let mut parts: Vec<_> = parts.into_iter().collect();
    parts.sort_by_key(|(_, part)| part.primary.is_empty());
    parts
}
