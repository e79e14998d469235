//! Builds an instrumented copy, withdrawing what the compiler rejects until it builds.

use std::cell::OnceCell;
use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;
use std::time::{Duration, Instant};

use cargo_metadata::Artifact;
use lab_model::Omission;
use lab_producer::inputs::Reads;
use lab_producer::{Error, Shortcut};
use lab_syntax::Rewrite;

use super::blame::{self, Unit};
use super::builder::Builder;
use super::entry_points::WithEntryPoints;
use super::reads::build_reads;
use super::settling::Settling;
use super::{diagnostics, instrumented, timestamps, trim};
use crate::cargo::{self, Build, CompilerCall};
use crate::project::digest::{Digest, Digester};
use crate::project::sources::quoted;
use crate::session::{Session, Shape};

/// A successful build of the project's instrumented copy.
pub struct Compiled {
    /// How many slots of shared memory the build uses: one for each state probe or mutation site.
    pub slots: u32,
    /// Every target that was compiled, or found to be up to date.
    pub artifacts: Vec<Artifact>,
    /// Notes on the code that is not measured, as lab cannot tell whether it is compiled.
    pub omissions: Vec<Omission>,
    /// The files and environment variables that the build read, beyond those in the subject's hash.
    pub reads: Reads,
    pub(crate) test_binaries: Vec<Artifact>,
    /// The calls of rustc that built the proc macros and their users, if any macro is measured.
    pub(crate) calls: Vec<CompilerCall>,
    pub(crate) time: Duration,
    /// The numbers of the probes or mutation sites that a build script ran, sorted.
    pub(crate) ran_while_building: Vec<u32>,
    /// A digest of what the build script of each local package made, by the package's name.
    pub(crate) generated: BTreeMap<String, Digest>,
    /// The file and the line of each call of a macro in a body that makes an impl for other code.
    pub(crate) impls_from_macros: BTreeSet<(PathBuf, usize)>,
}

/// One build of the instrumented copy, which may have failed.
struct Attempt {
    build: Build,
    slots: u32,
    ran_while_building: Vec<u32>,
    calls: Vec<CompilerCall>,
    time: Duration,
}

/// Instruments the copy and compiles it, again and again, each time without the mutants or probes
/// that the compiler has rejected. Returns the build that succeeded, and what is left of the rewrites.
///
/// `prepare` makes one rewrite for each of the project's files. `what` names the instrumentation
/// in messages, as in "building with mutants".
pub fn compile_and_withdraw<R: Rewrite>(
    builder: &Builder,
    what: &str,
    prepare: impl Fn() -> Result<Vec<R>, Error>,
) -> Result<(Compiled, Vec<R>), Error> {
    let may_trim = builder.context.takes(Shortcut::Trimming) && builder.cargo.builds_tests;
    if may_trim && builder.trimmed.borrow().is_none() {
        let trimmed = trim::trim(builder, &builder.cargo)?;
        builder.trimmed.replace(trimmed);
    }
    loop {
        let is_macro_root = builder
            .sources
            .files
            .iter()
            .map(|file| builder.is_macro_root(file));
        let wrap = |(rewrite, is_root)| WithEntryPoints::new(rewrite, is_root);
        let mut rewrites = Vec::from_iter(prepare()?.into_iter().zip(is_macro_root).map(wrap));
        match rounds(builder, &mut rewrites, what) {
            Err(Error::Build(report)) if gives_up_shortcut(builder, &report) => {}
            result => {
                return Ok((
                    result?,
                    rewrites.into_iter().map(|rewrite| rewrite.inner).collect(),
                ));
            }
        }
    }
}

/// Puts the unchanged text of each parsed file back into the copy, and builds it.
pub fn build_plain(builder: &Builder) -> Result<Build, Error> {
    instrumented::write_unchanged(&builder.sources)?;
    let build = builder.bulk.guard(|run| builder.cargo.build(&[], run))?;
    if !build.succeeded {
        return Err(build.failure());
    }
    Ok(build)
}

/// Stops removing dev-dependencies or replacing libtest, if the compiler's report suggests that
/// this is why the unchanged code does not build. Returns whether it did.
fn gives_up_shortcut(builder: &Builder, report: &str) -> bool {
    if builder.restore_missed_dependencies(report) {
        return true;
    }
    let stops_rewinding = report.contains("`test") && builder.cargo.rewinds.replace(false);
    if stops_rewinding {
        let remark =
            "the subject does not build with lab's stand-in for libtest, so rewinding is off";
        builder.progress.remark(remark);
    }
    stops_rewinding
}

/// Builds again and again, each time with less instrumentation, until a build succeeds.
fn rounds(builder: &Builder, rewrites: &mut [impl Rewrite], what: &str) -> Result<Compiled, Error> {
    let progress = builder.progress;
    let (mut round, mut has_built_plain) = (0, false);
    let mut settling = Settling::of(builder);
    loop {
        round += 1;
        let again = if round > 1 {
            " again, to leave out what does not compile"
        } else {
            ""
        };
        progress.phase(&format!("building with {what}{again}"), None);
        let attempt = attempt(builder, rewrites, usize::MAX, settling.as_mut())?;
        if settling
            .as_ref()
            .is_some_and(|settling| settling.is_out_of_step)
        {
            continue;
        }
        let Attempt { build, slots, .. } = &attempt;
        let count = build.errors.len();
        tracing::debug!("round {round} with {what}: {slots} slots, {count} errors");
        if build.succeeded {
            let omissions = diagnostics::note_warnings(builder, rewrites, &build.warnings)?;
            if review(rewrites, build)? {
                tracing::debug!("withdrew from input that a macro does not simply compile");
                continue;
            }
            return finish(builder, attempt, omissions);
        }
        let (copies, errors) = (&builder.pristine_copies, &build.errors);
        if copies.borrow_mut().learn_from(builder, errors) {
            continue;
        }
        let errors = blame::locate(builder, rewrites, errors);
        if !blame::withdraw(rewrites, &errors).is_empty()
            || blame::suggest_instrumentation(&errors)
                && !blame::retreat(rewrites, &errors).is_empty()
        {
            continue;
        }
        // The builds that follow may read any file, and report to nobody.
        settling = Settling::of(builder);
        if !has_built_plain {
            progress.phase("building unchanged", None);
            build_plain(builder)?;
            has_built_plain = true;
        }
        if !blame::retreat(rewrites, &errors).is_empty() {
            continue;
        }
        progress.phase("searching for the cause of a build error", None);
        let Some((file, unit)) = bisect(builder, rewrites, build)? else {
            return Err(Error::Unusable(format!(
                "it builds, but not with lab's runtime linked in:\n{}\nLook for the cause in \
                 its compiler flags, its wrapper and its linker.",
                build.report()
            )));
        };
        let name = &builder.sources.files[file].name;
        tracing::debug!("instrumenting unit {unit} of {name} less, as bisection blames it");
        if !rewrites[file].retreat(unit) {
            return Err(Error::Instrumentation(build.report()));
        }
    }
}

/// Withdraws the instrumentation that a macro has dropped or turned into text in a successful build.
/// Returns whether there was any.
fn review(rewrites: &mut [impl Rewrite], build: &Build) -> Result<bool, Error> {
    // Most builds have no instrumentation in the input of a macro, and need no search.
    let quoted = OnceCell::new();
    let is_quoted = |tracer: &str| {
        let names = quoted.get_or_init(|| quoted::quoted_tracers(&build.artifacts));
        names.as_ref().is_ok_and(|names| names.contains(tracer))
    };
    let mut has_withdrawn = false;
    for rewrite in rewrites {
        has_withdrawn |= rewrite.review(&is_quoted);
    }
    quoted.into_inner().transpose()?;
    Ok(has_withdrawn)
}

/// Bisects for the first piece of code whose instrumentation makes the build fail as `failed` did.
fn bisect(
    builder: &Builder,
    rewrites: &mut [impl Rewrite],
    failed: &Build,
) -> Result<Option<Unit>, Error> {
    let mut units = Vec::new();
    for (file, rewrite) in rewrites.iter_mut().enumerate() {
        rewrite.drop_expected_errors();
        units.extend((0..rewrite.units()).map(|unit| (file, unit)));
    }
    let first_code = failed.errors.first().map(|error| &error.code);
    let (mut low, mut high) = (0, units.len());
    while low < high {
        let middle = (low + high) / 2;
        let build = attempt(builder, rewrites, middle, None)?.build;
        let mut codes = build.errors.iter().map(|error| &error.code);
        if !build.succeeded && first_code.is_none_or(|first| codes.any(|code| code == first)) {
            high = middle;
        } else {
            low = middle + 1;
        }
    }
    Ok(low.checked_sub(1).map(|last| units[last]))
}

/// Builds with only the first `units` pieces of code instrumented, counted through all files.
fn attempt(
    builder: &Builder,
    rewrites: &mut [impl Rewrite],
    units: usize,
    settling: Option<&mut Settling>,
) -> Result<Attempt, Error> {
    let copies = &builder.pristine_copies;
    let mut written = instrumented::write(builder, &mut copies.borrow_mut(), rewrites, units)?;
    let slots = written.last().map_or(0, |last| last.slots.end);
    if !builder.has_built.replace(true) {
        let as_before = timestamps::restore(builder)?;
        for (file, written) in builder.sources.files.iter().zip(&mut written) {
            written.is_new = !as_before.contains(file.path.as_path());
        }
    }
    let mut session = None;
    if !builder.used_while_building.is_empty() {
        session = Some(Session::new(Shape {
            slots,
            cap: 1,
            program: &[],
            has_sql_log: false,
        })?);
    }
    let descriptors = Vec::from_iter(session.as_ref().map(Session::descriptor));
    let started = Instant::now();
    let (build, calls) = match settling {
        Some(settling) => (settling.build(builder, rewrites, &written)?, Vec::new()),
        None => builder
            .bulk
            .guard(|run| builder.build_recorded(&descriptors, run))?,
    };
    Ok(Attempt {
        time: started.elapsed(),
        build,
        calls,
        ran_while_building: session.as_ref().map(Session::flagged).unwrap_or_default(),
        slots,
    })
}

fn finish(
    builder: &Builder,
    attempt: Attempt,
    mut omissions: Vec<Omission>,
) -> Result<Compiled, Error> {
    let build = attempt.build;
    timestamps::record(builder)?;
    omissions.extend(
        builder
            .sources
            .behind_features(&builder.members, &build.artifacts),
    );
    builder.serve_macros(&attempt.calls);
    let reads = build_reads(builder, &build)?;
    Ok(Compiled {
        slots: attempt.slots,
        ran_while_building: attempt.ran_while_building,
        generated: script_outputs(builder, &build),
        impls_from_macros: diagnostics::impls_from_macros(builder, &build.warnings),
        test_binaries: builder.tested_artifacts(&build),
        artifacts: build.artifacts,
        calls: attempt.calls,
        time: attempt.time,
        omissions,
        reads,
    })
}

/// A digest of the files, `cfg`s and variables that each local package's build script has made.
fn script_outputs(builder: &Builder, build: &Build) -> BTreeMap<String, Digest> {
    let mut digests = BTreeMap::<String, BTreeSet<Digest>>::new();
    for script in &build.scripts {
        if cargo::is_local(&script.package_id) {
            let mut digester = Digester::default();
            digester.tree(builder.context, script.out_dir.as_ref());
            digester.and(format!("{:?}{:?}", script.cfgs, script.env));
            let package = cargo::package_name(&script.package_id).into();
            digests
                .entry(package)
                .or_default()
                .insert(digester.finish());
        }
    }
    let joined = |runs| {
        Digester::default()
            .and(Vec::from_iter(runs).concat())
            .finish()
    };
    let packages = digests.into_iter();
    packages.map(|(name, runs)| (name, joined(runs))).collect()
}
