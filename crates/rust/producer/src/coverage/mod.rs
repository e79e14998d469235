//! Observes the lines and states of each test.

mod database;
mod expanded;
mod read_counts;
mod record;
mod shared_state;
mod sql_constants;

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};

use lab_model::{Coverage, Line, LineId, Omission, Omitted, Reads};
use lab_producer::coverage::{CoverageBuilder, LineRecords};
use lab_producer::{Error, Shortcut, StateSettings, inputs};
use lab_psc_collector::{Assembled, Probes, Program, SharedGoals};
use tracing::info;

use self::read_counts::{PlacedProbes, count_reads};
use self::record::{ProbeRecords, TestRecord};
use self::shared_state::Tracing;
use crate::build::{Builder, compile_and_withdraw};
use crate::expansion::users::Users;
use crate::project::sources::{MISPLACED, SourceFile};

use crate::run::pool::Pool;
use crate::run::reference::ReferenceBuild;
use crate::run::test_inputs::InputResolver;
use crate::session::Shape;

/// Builds the project with probes, runs each test, and collects its lines and states.
pub(crate) fn observe(builder: &Builder, settings: &StateSettings) -> Result<Coverage, Error> {
    let files = &builder.sources.files;
    let tracing = Tracing::new(builder, settings);
    let traces_sql = builder.cargo.runtime.wraps_sqlite();
    let with_callers = |file| probes(file).with_callers(traces_sql);
    let prepare = || Ok(tracing.with_hooks(files.iter().map(with_callers).collect()));
    let (compiled, rewrites) = compile_and_withdraw(builder, "probes", prepare)?;
    let mut shared = tracing.goals(&rewrites);
    let (mut program, unmarked) =
        program_of_marks(files, &rewrites, compiled.slots, shared.as_ref());
    let shape = Shape {
        slots: compiled.slots,
        cap: settings.cap,
        program: &program.words,
        has_sql_log: traces_sql,
    };
    let users = Users::of(builder, &compiled)?;
    let may_stop_early = builder.context.takes(Shortcut::Stopping);
    let mut pool = Pool::gather(
        builder,
        &compiled.test_binaries,
        "observing states",
        shape,
        |test, setup, runners| TestRecord::of(test, setup, runners, settings, may_stop_early),
    )?;
    if let Some(users) = &users {
        expanded::add_to_records(builder, users, &mut pool, shape, settings)?;
    }
    let plain_only = passing_only_without_probes(builder, &pool)?;
    let resolver = InputResolver::new(builder, &pool);
    let mut omissions = pool.conclude(&plain_only)?.1;
    omissions.extend(builder.sources.omissions.clone());
    omissions.extend(compiled.omissions);
    omissions.extend(unmarked);

    let mut placed = PlacedProbes::new();
    for (file, probes) in files.iter().zip(&rewrites) {
        omissions.extend(probes.unmeasured().iter().map(|part| file.omission(part)));
        for probe in probes.placed() {
            placed.insert(probe.slot, (&file.name, probe));
        }
    }
    let all_records = || pool.passing().flat_map(|(.., record)| &record.first);
    let ran = all_records().map(|(slot, _)| *slot).collect();
    let (lines, line_of) = executable_lines(&placed, ran, &unknown_lines(builder, &omissions));
    if line_of.is_empty() {
        return Err(no_executable_line(&omissions));
    }

    let mut coverage = CoverageBuilder::new(lines.clone(), settings.cap);
    let slots_while_building = compiled.ran_while_building.iter();
    let mut only_while_building =
        BTreeSet::from_iter(slots_while_building.filter_map(|slot| line_of.get(slot)));
    let (mut read, unobserved) = (compiled.reads, TestRecord::default());
    let mut records = Vec::new();
    for (test, admission) in &pool.tests {
        let caveat = |reason| Omission::new(Omitted::States, &test.name, reason);
        let record = match admission {
            Ok(record) => record,
            Err(_) if plain_only.contains(&test.name) => {
                let reason = "it passes only on a plain build, so nothing of it is observed";
                omissions.push(caveat(reason));
                &unobserved
            }
            Err(_) => continue,
        };
        records.push(record);
        omissions.extend(record.caveats().map(caveat));
        let test_inputs = resolver.resolve(&record.activity, record.variables.clone());
        read.merge(test_inputs.reads);
        let first = by_line(&record.first, &line_of);
        let is_covered = |line| first.contains_key(line);
        let has_run = |slot| line_of.get(&slot).is_none_or(is_covered);
        program.add_test(&record.notes.values, has_run);
        if let Some(shared) = &mut shared {
            shared.add_test(&test.name, &program.logged_by_hooks(&record.notes.values));
        }
        only_while_building.retain(|line| !first.contains_key(line));
        coverage.add_test(&test.name, &first, &by_line(&record.second, &line_of));
    }
    for LineId(index) in only_while_building {
        let line = &lines[*index as usize];
        let omission = Omission::new(Omitted::Code, "a line", "it only runs at compile time");
        omissions.push(omission.at(&line.file, line.number, 1));
    }
    omissions.extend(tracing.omissions(shared.as_ref()));
    let databases = database::associations(builder, &rewrites, &records);
    omissions.extend(databases.omissions);
    let reads = if builder.cargo.runtime.is_stable() {
        Reads {
            is_unavailable: true,
            ..Reads::default()
        }
    } else {
        count_reads(&placed, all_records(), &mut omissions)
    };

    let mut coverage = coverage.finish(omissions);
    coverage.reads = reads;
    coverage.inputs = inputs::record(&read);
    coverage.observed.extend(program.into_observed());
    coverage.observed.extend(databases.observed);
    coverage
        .observed
        .extend(shared.map(SharedGoals::into_observed).unwrap_or_default());
    for SourceFile { name, source, .. } in files {
        if lines.iter().any(|line| line.file == *name) {
            coverage.sources.insert(name.clone(), source.text.clone());
        }
    }
    Ok(coverage)
}

fn probes(file: &SourceFile) -> Probes<'_> {
    let measured = file.functions().filter(|(.., is_measured)| *is_measured);
    let functions = measured.map(|(function, flow, _)| (function, flow));
    Probes::new(&file.source, &file.macros, functions.collect())
}

/// Assembles the table that tells the instrumentation at each branch what to log. Also returns an
/// omission for each piece of code whose branches are not instrumented.
fn program_of_marks(
    files: &[SourceFile],
    rewrites: &[Probes],
    slots: u32,
    shared: Option<&SharedGoals>,
) -> (Assembled, Vec<Omission>) {
    let (mut program, mut omissions) = (Program::new(slots), Vec::new());
    for (file, probes) in files.iter().zip(rewrites) {
        let (marked, unmarked) = probes.marked(&file.name);
        for function in &marked {
            program.add(function);
        }
        omissions.extend(unmarked.iter().map(|part| Omission {
            kind: Omitted::Flow,
            ..file.omission(part)
        }));
    }
    if let Some(shared) = shared {
        shared.add_to(&mut program);
    }
    (program.assemble(), omissions)
}

/// The names of the tests that fail in the build with probes, and pass in a build without.
fn passing_only_without_probes(
    builder: &Builder,
    pool: &Pool<TestRecord>,
) -> Result<HashSet<String>, Error> {
    let (failing, mut names) = (pool.failing(), HashSet::new());
    if failing.is_empty() {
        return Ok(names);
    }
    info!("some tests fail with probes, so they are tried on a plain build");
    let mut build = ReferenceBuild::new(builder, true)?;
    build.keep_binaries_of(&failing);
    let runs = build.run_tests(builder, &pool.isolation)?;
    for (test, run) in build.tests.iter().zip(runs) {
        if run.is_ok() && failing.iter().any(|failed| failed.name == test.name) {
            names.insert(test.name.clone());
        }
    }
    Ok(names)
}

/// One line for each piece of code whose lines are not known. It counts as not covered.
fn unknown_lines(builder: &Builder, omissions: &[Omission]) -> Vec<Line> {
    let mut lines = builder.sources.unparsed_lines.clone();
    for omission in omissions
        .iter()
        .filter(|omission| omission.reason == MISPLACED)
    {
        let place = omission.file.clone().zip(omission.line);
        lines.extend(place.map(|(file, number)| Line { file, number }));
    }
    lines
}

/// The sorted executable lines, and the line of each probe by its slot. A probe that `ran` makes its
/// line executable, even if the source did not look so. The `unknown` lines have no probe.
fn executable_lines(
    placed: &PlacedProbes,
    ran: BTreeSet<u32>,
    unknown: &[Line],
) -> (Vec<Line>, HashMap<u32, LineId>) {
    let without_slots = unknown.iter().map(|line| (line.clone(), Vec::new()));
    let mut slots_by_line: BTreeMap<Line, Vec<u32>> = without_slots.collect();
    for (slot, (file, probe)) in placed {
        if probe.is_executable || ran.contains(slot) {
            let (file, number) = (file.to_string(), probe.line);
            let line = Line { file, number };
            slots_by_line.entry(line).or_default().push(*slot);
        }
    }
    let mut line_of = HashMap::new();
    for (slots, index) in slots_by_line.values().zip(0..) {
        line_of.extend(slots.iter().map(|&slot| (slot, LineId(index))));
    }
    (slots_by_line.into_keys().collect(), line_of)
}

/// Merges the records of the probes on each line. Probes on no executable line share a made-up one,
/// so that two runs which differ in them count as unstable.
fn by_line(records: &ProbeRecords, line_of: &HashMap<u32, LineId>) -> LineRecords {
    let mut merged = LineRecords::new();
    for (slot, recorded) in records {
        let line = line_of.get(slot).copied().unwrap_or(LineId(u32::MAX));
        let record = merged.entry(line).or_default();
        record.hashes.extend(&recorded.hashes);
        record.hits += recorded.hits;
    }
    merged
}

fn no_executable_line(omissions: &[Omission]) -> Error {
    let mut message = String::from(
        "the subject has no executable line outside its tests; check the selected files and features",
    );
    let is_code = |omission: &&Omission| omission.kind == Omitted::Code;
    for omission in omissions.iter().filter(is_code).take(5) {
        let place = omission.file.as_ref().unwrap_or(&omission.name);
        message += &format!("\n  {place}: {}", omission.reason);
    }
    Error::Unusable(message)
}
