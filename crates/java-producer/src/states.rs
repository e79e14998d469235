//! Observes the lines and states of each test, through the tracer.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use lab_model::{Coverage, Line, LineId, Observation, Observations, Omission, Omitted, Outcome};
use lab_model::{Reads, States, TestStates, kind};
use lab_workshop::isolation::{Clock, try_unchanged};
use lab_workshop::{Error, StateSettings};

use crate::harness::Mode;
use crate::jobs::{self, Job, Runner};
use crate::pool::Test;
use crate::project::Project;
use crate::{build, pool};

/// A stop at a line takes thousands of times as long as the line.
const SLOWDOWN: u32 = 10;

/// What a test showed at a line.
#[derive(PartialEq)]
struct Seen {
    states: States,
    hits: u64,
    /// Whether the tracer gave up on it.
    is_cut: bool,
}

type Trace = BTreeMap<LineId, Seen>;

pub fn observe(project: &Project, settings: &StateSettings) -> Result<Coverage, Error> {
    let pool = pool::gather(project)?;
    let lines = Vec::from_iter(BTreeSet::from_iter(
        project.points.iter().map(|it| it.line.clone()),
    ));
    (project.progress).phase("observing states", Some(2 * pool.tests.len() as u64));
    let mut order = Vec::from_iter(&pool.tests);
    let first_runs = trace_all(project, settings, &order)?;
    // In another order, a state that depends on an address or on an earlier test shows.
    order.reverse();
    let second_runs = trace_all(project, settings, &order)?;
    let first_rows = Vec::from_iter(first_runs.iter().flatten().flatten().cloned());

    let (mut tests, mut hits, mut omissions) =
        (Vec::new(), Observations::default(), pool.omissions.clone());
    for Line { file, number } in &lines {
        hits.add_site(format!("{file}:{number}"), settings.cap);
    }
    for (test, runs) in pool
        .tests
        .iter()
        .zip(first_runs.iter().zip(second_runs.iter().rev()))
    {
        let name = test.case.name.as_str();
        let (Some(first), Some(second)) = runs else {
            omissions.push(Omission::new(
                Omitted::Test,
                name,
                "it does not pass under the debugger, which makes it slow (see --timeout)",
            ));
            continue;
        };
        // Two modules may have a test of one name, so each run is read on its own.
        let [trace, again] = [first, second].map(|rows| {
            let mut traces = traces(rows, &lines, settings.cap);
            traces.remove(test.case.method.as_str()).unwrap_or_default()
        });
        let plain = project
            .points
            .iter()
            .filter(|point| test.starts(project, point));
        let plain = plain.filter_map(|it| Some(LineId(lines.binary_search(&it.line).ok()? as u32)));
        omissions.extend(doubts(
            name,
            [&trace, &again],
            &Vec::from_iter(plain),
            &lines,
        ));
        hits.add_test(
            trace
                .iter()
                .map(|(line, it)| Observation {
                    site: line.0,
                    value: it.hits,
                })
                .collect(),
        );
        tests.push(TestStates {
            name: name.into(),
            lines: trace
                .into_iter()
                .map(|(line, it)| (line, it.states))
                .collect(),
        });
    }
    let reads = reads(&first_rows, &mut omissions);
    omissions.sort();
    let files = BTreeSet::from_iter(lines.iter().map(|it| &it.file)).into_iter();
    Ok(Coverage {
        sources: files
            .filter_map(|it| Some((it.clone(), build::text(&project.root.join(it))?)))
            .collect(),
        observed: [(kind::HITS.into(), hits)].into(),
        cap: settings.cap,
        lines,
        tests,
        reads,
        omissions,
        inputs: project.reads.inputs(),
    })
}

/// The rows that the tracer wrote for each test, or `None` if it does not pass under the tracer.
fn trace_all(
    project: &Project,
    settings: &StateSettings,
    tests: &[&Test],
) -> Result<Vec<Option<Vec<Vec<String>>>>, Error> {
    let start = || Runner::new(project, Mode::States(settings.depth, settings.cap));
    jobs::for_each(project, tests, start, |runner, test| {
        let job = Job {
            budget: None,
            ..Job::unchanged(&test.case, Clock::fixed(project.timeout() * SLOWDOWN))
        };
        let mut passed = None;
        try_unchanged(|| {
            let ran = runner.run(job, &mut test.needs.clone())?;
            if ran.outcome == Outcome::Passed && !ran.is_ignored {
                passed = Some(ran.traced);
            }
            Ok::<_, Error>((ran.outcome, ran.time))
        })?;
        project.progress.advance(1);
        Ok(passed)
    })
}

/// By test.
fn traces<'a>(rows: &'a [Vec<String>], lines: &[Line], cap: u32) -> HashMap<&'a str, Trace> {
    let mut traces: HashMap<&str, Trace> = HashMap::new();
    for row in rows {
        if let [_, file, number, test, hits, is_cut, hashes] = &row[..]
            && let Ok(line) = lines.binary_search(&Line {
                file: file.clone(),
                number: number.parse().unwrap_or(0),
            })
        {
            let hashes = BTreeSet::<u64>::from_iter(hashes.split(' ').flat_map(str::parse));
            let seen = Seen {
                states: if hashes.len() < cap as usize {
                    States::Few(hashes.into_iter().collect())
                } else {
                    States::Full
                },
                hits: hits.parse().unwrap_or(0).min(cap.into()),
                is_cut: is_cut == "true",
            };
            traces
                .entry(test)
                .or_default()
                .insert(LineId(line as u32), seen);
        }
    }
    traces
}

/// `plain` are the lines that it runs without the tracer.
fn doubts(
    test: &str,
    [first, second]: [&Trace; 2],
    plain: &[LineId],
    lines: &[Line],
) -> Vec<Omission> {
    let differs =
        |it: &&LineId| first.get(it).map(|it| &it.states) != second.get(it).map(|it| &it.states);
    let causes = [
        (
            "the tracer missed lines that it runs, as when a class is rewritten while it runs",
            plain.iter().filter(|it| !first.contains_key(it)).collect(),
        ),
        (
            "its states differ from run to run",
            BTreeSet::from_iter(first.keys().chain(second.keys()).filter(differs)),
        ),
        (
            "a line ran very often with no new state, and was then no longer watched",
            first
                .iter()
                .filter(|it| it.1.is_cut)
                .map(|it| it.0)
                .collect(),
        ),
    ];
    let doubt = |(reason, found): (&str, BTreeSet<&LineId>)| {
        let line = &lines[found.first()?.0 as usize];
        Some(Omission::new(Omitted::States, test, reason).at(
            &line.file,
            line.number,
            found.len() as u32,
        ))
    };
    causes.into_iter().filter_map(doubt).collect()
}

/// Each pair of a line and a variable counts by the least that was ever read of it.
fn reads(rows: &[Vec<String>], omissions: &mut Vec<Omission>) -> Reads {
    let mut least: BTreeMap<[&String; 3], &str> = BTreeMap::new();
    for row in rows {
        if let [_, file, line, variable, extent] = &row[..] {
            // The names of the extents happen to be in that order.
            let known = least.entry([file, line, variable]).or_insert(extent);
            *known = extent.as_str().min(known);
        }
    }
    let count = |extent| least.values().filter(|&&it| it == extent).count() as u64;
    for ([file, line, variable], _) in least.iter().filter(|it| *it.1 == "opaque") {
        omissions.push(
            Omission::new(Omitted::Variable, *variable, "its value is opaque").at(
                file,
                line.parse().unwrap_or(0),
                1,
            ),
        );
    }
    Reads {
        whole: count("whole"),
        partial: count("partial"),
        opaque: count("opaque"),
        left_out: 0,
        is_unavailable: false,
    }
}
