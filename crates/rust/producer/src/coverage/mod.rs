//! Observes the lines and states of each test.

pub mod read_counts;

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::ffi::OsString;

use lab_model::{Coverage, Line, LineId, Observation, Observations, Omission, Omitted};
use lab_model::{Reads, States, TestStates, kind};
use lab_process::Activity;
use lab_producer::isolation::TimeLimit;
use lab_psc_collector::{Assembled, Program};
use lab_psc_collector::{Probe, Probes};
use lab_runtime::layout::Header;

use self::read_counts::count_reads;
use crate::build::Builder;
use crate::build::Test;
use crate::build::compile_and_withdraw;
use crate::project::sources::SourceFile;
use crate::run::company::Company;
use crate::run::isolation::Places;
use crate::run::pool::{self, Pool, Trial};
use crate::run::process::Setup;
use crate::run::reference::Plain;
use crate::run::runner::Runner;
use crate::run::runners::Runners;
use crate::session::{Notes, Recorded, Shape};
use lab_producer::{Error, StateSettings};

/// What each probe that ran recorded, by its slot.
type Records = BTreeMap<u32, Recorded>;
/// Each probe with its file, by its slot.
pub(crate) type Placed<'a> = BTreeMap<u32, (&'a str, Probe)>;

/// Two runs of one test.
#[derive(Default)]
struct Observed {
    first: Records,
    second: Records,
    /// Those of the first.
    notes: Notes,
    /// Whether it passes only if no value is read.
    is_blind: bool,
    has_company: bool,
    activity: Activity,
    variables: Option<Vec<OsString>>,
}

pub(crate) fn observe(project: &Builder, settings: &StateSettings) -> Result<Coverage, Error> {
    let prepare = || Ok(project.sources.files.iter().map(probes).collect());
    let (built, rewrites) = compile_and_withdraw(project, "probes", prepare)?;
    let (mut program, unmarked) = program(project, &rewrites, built.slots);
    let shape = Shape {
        slots: built.slots,
        cap: settings.cap,
        program: &program.words,
    };
    let pool = pool::gather(
        project,
        &built.test_binaries,
        "observing states",
        shape,
        |test, setup, runners| trial(test, setup, runners, settings),
    )?;

    let plain_only = passing_plain(project, &pool)?;
    let places = Places::new(project, &pool);
    let mut read = built.reads;
    let mut omissions = [
        pool.conclude(&plain_only)?.1,
        project.sources.omissions.clone(),
        built.omissions,
        unmarked,
    ]
    .concat();
    let mut placed = Placed::new();
    for (file, probes) in project.sources.files.iter().zip(&rewrites) {
        omissions.extend(probes.unmeasured().iter().map(|part| file.omission(part)));
        placed.extend(
            probes
                .placed()
                .into_iter()
                .map(|it| (it.slot, (file.name.as_str(), it))),
        );
    }
    let all_records = || pool.usable().flat_map(|(.., observed)| &observed.first);
    let (lines, line_of) =
        executable_lines(&placed, all_records().map(|(slot, _)| *slot).collect());
    if lines.is_empty() {
        let code = omissions
            .iter()
            .filter(|it| it.kind == Omitted::Code)
            .take(5);
        let reasons = code.map(|it| {
            format!(
                "\n  {}: {}",
                it.file.as_ref().unwrap_or(&it.name),
                it.reason
            )
        });
        return Err(Error::Unusable(format!(
            "the subject has no executable line outside its tests; check the selected files and features{}",
            reasons.collect::<String>()
        )));
    }
    let (mut tests, mut hits) = (Vec::new(), Observations::default());
    for Line { file, number } in &lines {
        hits.add_site(format!("{file}:{number}"), settings.cap);
    }
    let unobserved = Observed::default();
    for (test, trial) in &pool.tests {
        let observed = match trial {
            Ok(observed) => observed,
            Err(_) if plain_only.contains(&test.name) => {
                let reason = "it passes only on a plain build, so nothing of it is observed";
                omissions.push(Omission::new(Omitted::States, &test.name, reason));
                &unobserved
            }
            Err(_) => continue,
        };
        read.merge(
            places
                .footprint(&observed.activity, observed.variables.clone())
                .reads,
        );
        let states = |records| states_by_line(records, &line_of, settings.cap);
        let (first, second) = (states(&observed.first), states(&observed.second));
        omissions.extend(doubts(test, observed, [&first, &second], &lines));
        let ran = |slot| line_of.get(&slot).is_none_or(|it| first.contains_key(it));
        program.add_test(&observed.notes.values, ran);
        hits.add_test(hits_by_line(&observed.first, &line_of, settings.cap));
        tests.push(TestStates {
            name: test.name.clone(),
            lines: first.into_iter().collect(),
        });
    }
    let reached: BTreeSet<_> = tests
        .iter()
        .flat_map(|it| &it.lines)
        .map(|it| it.0)
        .collect();
    let while_building = built
        .ran_while_building
        .iter()
        .filter_map(|it| line_of.get(it));
    for LineId(index) in while_building
        .filter(|it| !reached.contains(it))
        .collect::<BTreeSet<_>>()
    {
        let line = &lines[*index as usize];
        let omission = Omission::new(Omitted::Code, "a line", "it only runs at compile time");
        omissions.push(omission.at(&line.file, line.number, 1));
    }
    let reads = if project.cargo.runtime.is_stable() {
        Reads {
            is_unavailable: true,
            ..Reads::default()
        }
    } else {
        count_reads(&placed, all_records(), &mut omissions)
    };
    omissions.sort();
    let mut observed = program.into_observed();
    observed.insert(kind::HITS.into(), hits);
    let files = project.sources.files.iter();
    let sources = files.filter(|it| lines.iter().any(|line| line.file == it.name));
    Ok(Coverage {
        sources: (sources.map(|it| (it.name.clone(), it.source.text.clone()))).collect(),
        observed,
        cap: settings.cap,
        lines,
        tests,
        reads,
        omissions,
        inputs: lab_producer::inputs::record(&read),
    })
}

fn probes(file: &SourceFile) -> Probes<'_> {
    let measured = file.functions().filter(|(.., is_measured)| *is_measured);
    Probes::new(
        &file.source,
        &file.macros,
        measured.map(|(it, flow, _)| (it, flow)).collect(),
    )
}

/// That of all marks, and the code that has none.
fn program(project: &Builder, rewrites: &[Probes], slots: u32) -> (Assembled, Vec<Omission>) {
    let (mut program, mut omissions) = (Program::new(slots), Vec::new());
    for (file, probes) in project.sources.files.iter().zip(rewrites) {
        let (marked, unmarked) = probes.marked(&file.name);
        marked.iter().for_each(|it| program.add(it));
        omissions.extend(unmarked.iter().map(|part| Omission {
            kind: Omitted::Flow,
            ..file.omission(part)
        }));
    }
    (program.assemble(), omissions)
}

/// A test that fails while its values are read is tried again without that. Reading takes locks.
fn trial<'a>(
    test: &'a Test,
    setup: Setup,
    runners: &Runners<'a>,
    settings: &StateSettings,
) -> Result<Trial<Observed>, Error> {
    let has_company = setup.company != Company::None;
    // The second run has other addresses, so a state that depends on one shows.
    let (mut one, mut other) = (
        runners.lease(test, setup.clone())?,
        runners.lease(test, setup)?,
    );
    // Only the states are compared between the runs.
    one.session.enable_marks(true);
    other.session.enable_marks(false);
    let pass = |runner: &mut Runner, is_blind: bool| {
        runner.session.set(Header::Depth, settings.depth.into());
        runner.session.set(Header::IsBlind, is_blind.into());
        pool::pass(|| runner.run_unchanged(TimeLimit::fixed(test.clock), true))
    };
    let records = |runner: &Runner| {
        let slots = runner.session.flagged().into_iter();
        slots
            .map(|slot| (slot, runner.session.recorded(slot)))
            .collect()
    };
    let (is_blind, (run, _)) = match pass(&mut one, false)? {
        Ok(passed) => (false, passed),
        Err(_) => match pass(&mut one, true)? {
            Ok(passed) => (true, passed),
            Err(unfit) => return Ok(Err(unfit)),
        },
    };
    other.enclosure.setup = one.enclosure.setup.clone();
    if let Err(unfit) = pass(&mut other, is_blind)? {
        return Ok(Err(unfit.after_a_pass()));
    }
    Ok(Ok(Observed {
        first: records(&one),
        second: records(&other),
        notes: one.session.notes(),
        variables: one.session.variables(),
        activity: run.activity,
        is_blind,
        has_company,
    }))
}

/// The names of the tests that fail only because of our instrumentation.
fn passing_plain(project: &Builder, pool: &Pool<Observed>) -> Result<HashSet<String>, Error> {
    let failing = Vec::from_iter(pool.failing());
    if failing.is_empty() {
        return Ok(HashSet::new());
    }
    let mut plain = Plain::build(project)?;
    plain.keep_binaries_of(&failing);
    let references = plain.references(project, &pool.isolation)?;
    let passing = plain
        .tests
        .into_iter()
        .zip(references)
        .filter(|(_, trial)| trial.is_ok());
    let names = passing.map(|(test, _)| test.name);
    Ok(names
        .filter(|name| failing.iter().any(|test| test.name == *name))
        .collect())
}

/// The lines, and the line of each slot. A probe that ran is executable, whatever we thought.
fn executable_lines(placed: &Placed, ran: BTreeSet<u32>) -> (Vec<Line>, HashMap<u32, LineId>) {
    let mut slots_by_line: BTreeMap<Line, Vec<u32>> = BTreeMap::new();
    for (slot, (file, probe)) in placed {
        if probe.is_executable || ran.contains(slot) {
            let (file, number) = (file.to_string(), probe.line);
            slots_by_line
                .entry(Line { file, number })
                .or_default()
                .push(*slot);
        }
    }
    let numbered = slots_by_line.values().zip(0..);
    let line_of =
        numbered.flat_map(|(slots, line)| slots.iter().map(move |&it| (it, LineId(line))));
    let line_of = line_of.collect();
    (slots_by_line.into_keys().collect(), line_of)
}

fn states_by_line(
    records: &Records,
    line_of: &HashMap<u32, LineId>,
    cap: u32,
) -> BTreeMap<LineId, States> {
    let mut hashes: BTreeMap<LineId, BTreeSet<u64>> = BTreeMap::new();
    for (slot, recorded) in records {
        hashes
            .entry(line_of.get(slot).copied().unwrap_or(LineId(u32::MAX)))
            .or_default()
            .extend(&recorded.hashes);
    }
    let states = |hashes: BTreeSet<u64>| match hashes.len() < cap as usize {
        true => States::Few(hashes.into_iter().collect()),
        false => States::Full,
    };
    hashes
        .into_iter()
        .map(|(line, it)| (line, states(it)))
        .collect()
}

fn hits_by_line(records: &Records, line_of: &HashMap<u32, LineId>, cap: u32) -> Vec<Observation> {
    let mut hits: BTreeMap<u32, u64> = BTreeMap::new();
    for (line, recorded) in records
        .iter()
        .filter_map(|it| line_of.get(it.0).zip(Some(it.1)))
    {
        *hits.entry(line.0).or_default() += recorded.hits;
    }
    let capped = hits
        .into_iter()
        .map(|(site, hits)| (site, hits.min(cap.into())));
    capped
        .map(|(site, value)| Observation { site, value })
        .collect()
}

/// Why a test's states are not to be trusted fully.
fn doubts(
    test: &Test,
    observed: &Observed,
    [first, second]: [&BTreeMap<LineId, States>; 2],
    lines: &[Line],
) -> Vec<Omission> {
    let doubt = |reason| Omission::new(Omitted::States, &test.name, reason);
    let mut doubts = Vec::new();
    if observed.is_blind {
        doubts.push(doubt("it passes only if no value is read"));
    }
    if observed.has_company {
        doubts.push(doubt(
            "it needs other tests in its process, and their lines count as its own",
        ));
    }
    if observed.notes.has_overflowed {
        doubts.push(doubt("it takes more distinct paths than can be logged"));
    }
    let differs = |line: &&LineId| first.get(line) != second.get(line);
    let unstable: BTreeSet<&LineId> = first.keys().chain(second.keys()).filter(differs).collect();
    if let Some(LineId(index)) = unstable.first() {
        let doubt = doubt("its states differ from run to run");
        doubts.push(match lines.get(*index as usize) {
            Some(line) => doubt.at(&line.file, line.number, unstable.len() as u32),
            None => doubt,
        });
    }
    doubts
}
