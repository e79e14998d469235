//! Observes the lines and states of each test.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use lab_model::{Coverage, Line, LineId, Omission, Omitted, Outcome, Reads, States, TestStates};
use lab_psc_collector::{Probe, Probes};
use lab_runtime::layout::{Header, Reading};
use serde::{Deserialize, Serialize};

use crate::Error;
use crate::harness::Test;
use crate::pool::{self, Unfit};
use crate::project::Project;
use crate::runner::Runner;
use crate::runners::Runners;
use crate::session::Recorded;
use crate::settle::settle;
use crate::sources::SourceFile;

/// What the states of a subject depend on.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct StateSettings {
    /// How many levels of fields and elements are hashed.
    pub depth: u32,
    /// How many distinct states are kept for each test and line.
    pub cap: u32,
}

/// What each probe that ran recorded, by its slot.
type Records = BTreeMap<u32, Recorded>;
/// Each probe with its file, by its slot.
type Placed<'a> = BTreeMap<u32, (&'a str, Probe)>;

/// Two runs of one test.
struct Observed {
    first: Records,
    second: Records,
    reading: Reading,
}

pub(crate) fn observe(project: &Project, settings: &StateSettings) -> Result<Coverage, Error> {
    let prepare = || Ok(project.sources.files.iter().map(probes).collect());
    let (built, rewrites) = settle(project, "probes", prepare)?;
    let (phase, shape) = ("observing states", (built.slots, settings.cap));
    let pool = pool::gather(
        project,
        &built.test_binaries,
        phase,
        shape,
        |test, runners| trial(test, runners, settings),
    )?;

    let mut omissions = [
        pool.omissions,
        project.sources.omissions.clone(),
        built.omissions,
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
    let all_records = || pool.tests.iter().flat_map(|(_, observed)| &observed.first);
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
    let mut tests = Vec::new();
    for (test, observed) in &pool.tests {
        let states = |records| states_by_line(records, &line_of, settings.cap);
        let (first, second) = (states(&observed.first), states(&observed.second));
        omissions.extend(doubts(test, observed.reading, [&first, &second], &lines));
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
    let reads = count_reads(&placed, all_records(), &mut omissions);
    omissions.sort();
    Ok(Coverage {
        cap: settings.cap,
        lines,
        tests,
        reads,
        omissions,
    })
}

fn probes(file: &SourceFile) -> Probes<'_> {
    let measured = file.functions().filter(|(.., is_measured)| *is_measured);
    Probes::new(
        &file.source,
        measured.map(|(it, flow, _)| (it, flow)).collect(),
    )
}

/// A test that fails while observed is tried again with less of its state read.
fn trial<'a>(
    test: &'a Test,
    runners: &Runners<'a>,
    settings: &StateSettings,
) -> Result<Result<Observed, Unfit>, Error> {
    // The second run has other addresses, so a state that depends on one shows.
    let (mut one, mut other) = (runners.lease(test)?, runners.lease(test)?);
    let run_on = |runner: &mut Runner, reading: Reading| {
        runner.session.set(Header::Depth, settings.depth.into());
        runner.session.set(Header::Reading, reading as u64);
        let outcome = runner.run_unchanged()?.outcome;
        let records = runner
            .session
            .flagged()
            .into_iter()
            .map(|it| (it, runner.session.recorded(it)));
        Ok::<_, Error>(
            (outcome == Outcome::Passed)
                .then(|| records.collect())
                .ok_or(outcome),
        )
    };
    let mut run = |reading| run_on(&mut one, reading);
    let (reading, first) = match run(Reading::Everything)? {
        Ok(records) => (Reading::Everything, records),
        Err(_) => match run(Reading::Nothing)? {
            Err(outcome) => return Ok(Err(Unfit::Ends(outcome))),
            Ok(_) if run(Reading::Everything)?.is_ok() => return Ok(Err(Unfit::Flaky)),
            Ok(blind) => (run(Reading::WithoutDebug)?)
                .map_or((Reading::Nothing, blind), |it| (Reading::WithoutDebug, it)),
        },
    };
    let observed = |second| Observed {
        first,
        second,
        reading,
    };
    other.enclosure.room = one.enclosure.room;
    Ok(run_on(&mut other, reading)?
        .map(observed)
        .map_err(|_| Unfit::Flaky))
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

/// Why a test's states are not to be trusted fully.
fn doubts(
    test: &Test,
    reading: Reading,
    [first, second]: [&BTreeMap<LineId, States>; 2],
    lines: &[Line],
) -> Vec<Omission> {
    let doubt = |reason| Omission::new(Omitted::States, &test.name, reason);
    let mut doubts = Vec::from_iter(match reading {
        Reading::Everything => None,
        Reading::WithoutDebug => Some(doubt(
            "it passes only if no Debug impl is used to read values",
        )),
        Reading::Nothing => Some(doubt("it passes only if no value is read")),
    });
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

/// Counts each pair of an executed point and a variable once, and names the variables not seen.
fn count_reads<'a>(
    placed: &Placed,
    records: impl Iterator<Item = (&'a u32, &'a Recorded)>,
    omissions: &mut Vec<Omission>,
) -> Reads {
    let mut merged: BTreeMap<u32, (u64, u64, u64)> = BTreeMap::new();
    for (slot, it) in records {
        let (count, opaque, partial) = merged.entry(*slot).or_default();
        (*count, *opaque, *partial) = (it.reads, *opaque | it.opaque, *partial | it.partial);
    }
    let mut reads = Reads::default();
    let mut unseen: BTreeMap<(&str, u32, &str, &str), u32> = BTreeMap::new();
    for (slot, (count, opaque, partial)) in merged {
        let (file, probe) = &placed[&slot];
        let mut note =
            |name, reason| *unseen.entry((file, probe.line, name, reason)).or_default() += 1;
        for (index, name) in probe.read.iter().enumerate().take(count as usize) {
            let bit = 1 << index.min(63);
            if opaque & bit != 0 {
                reads.opaque += 1;
                note(name, "its value is opaque");
            } else if partial & bit != 0 {
                reads.partial += 1;
            } else {
                reads.whole += 1;
            }
        }
        for name in &probe.left_out {
            reads.left_out += 1;
            note(name, "it is moved, borrowed or out of reach there");
        }
    }
    omissions.extend(
        unseen
            .into_iter()
            .map(|((file, line, name, reason), amount)| {
                Omission::new(Omitted::Variable, name, reason).at(file, line, amount)
            }),
    );
    reads
}
