//! Runs one test twice in the build with probes, and keeps what the probes recorded.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::time::Duration;

use lab_process::Activity;
use lab_producer::isolation::TimeLimit;
use lab_producer::{Error, StateSettings};
use lab_psc_collector::database;
use lab_runtime::layout::Header;
use tracing::debug;

use crate::build::Test;
use crate::run::pool::{Admission, run_until_passed};
use crate::run::runner::Runner;
use crate::run::runner_cache::RunnerCache;
use crate::run::setup::{Neighbours, Setup};
use crate::session::{Notes, Recorded, Session};

/// The second run of a test that takes longer than this ends once it has the states of the first.
const LONG_RUN: Duration = Duration::from_millis(10);

/// The program states and hit count of each probe that ran, by the probe's number.
pub(super) type ProbeRecords = BTreeMap<u32, Recorded>;

/// The coverage and states of two runs of one test. The second only shows if the states are stable.
#[derive(Default)]
pub(super) struct TestRecord {
    pub first: ProbeRecords,
    pub second: ProbeRecords,
    /// The values that the instrumentation at branches logged in the test's first run.
    pub notes: Notes,
    /// What the SQL statements of the first run did.
    pub sql: database::Trace,
    pub activity: Activity,
    pub variables: Option<Vec<OsString>>,
    /// Whether the test passes only if the probes read no value.
    is_blind: bool,
    /// Whether the test passes only if its SQL statements are not traced.
    is_untraced: bool,
    has_neighbours: bool,
}

impl TestRecord {
    /// Runs the test twice. If it fails while the probes read values, which takes locks, it is tried
    /// again with probes that read none, and then with its SQL statements not traced.
    pub fn of<'a>(
        test: &'a Test,
        setup: Setup,
        runners: &RunnerCache<'a>,
        settings: &StateSettings,
        may_stop_early: bool,
    ) -> Result<Admission<Self>, Error> {
        let has_neighbours = setup.neighbours != Neighbours::None;
        // The second run has other addresses, so a state that depends on one shows.
        let mut first = runners.lease(test, setup.clone())?;
        let mut second = runners.lease(test, setup)?;
        // Only the states are compared between the runs.
        first.session.enable_marks(true);
        second.session.enable_marks(false);
        first.session.enable_sql_log(true);
        second.session.enable_sql_log(false);
        let pass = |runner: &mut Runner, is_blind: bool| {
            runner.session.set(Header::Depth, settings.depth.into());
            runner.session.set(Header::IsBlind, is_blind.into());
            run_until_passed(|| runner.run_unchanged(TimeLimit::fixed(test.clock), true))
        };
        let pass_somehow = |runner: &mut Runner| -> Result<_, Error> {
            let passed = pass(runner, false)?;
            if passed.is_ok() {
                return Ok((passed, false));
            }
            debug!(test = test.name, "retrying without reading values");
            Ok((pass(runner, true)?, true))
        };
        let (mut passed, mut is_blind) = pass_somehow(&mut first)?;
        let is_untraced = passed.is_err() && first.session.get(Header::SqlLogged) > 0;
        if is_untraced {
            debug!(test = test.name, "retrying without tracing SQL");
            first.session.enable_sql_log(false);
            (passed, is_blind) = pass_somehow(&mut first)?;
        }
        let (run, _) = match passed {
            Ok(passed) => passed,
            Err(exclusion) => return Ok(Err(exclusion)),
        };
        second.process.setup = first.process.setup.clone();
        let activity = &run.activity;
        let only_computes =
            !activity.wrote && !activity.communicated && activity.programs.is_empty();
        if may_stop_early && only_computes && run.time > LONG_RUN {
            second
                .session
                .set(Header::Goal, first.session.get(Header::States));
        }
        if let Err(exclusion) = pass(&mut second, is_blind)? {
            return Ok(Err(exclusion.after_a_pass()));
        }
        Ok(Ok(Self {
            first: probe_records(&first.session),
            second: probe_records(&second.session),
            notes: first.session.notes(),
            sql: first.session.sql_trace(),
            variables: first.session.variables(),
            activity: run.activity,
            is_blind,
            is_untraced,
            has_neighbours,
        }))
    }

    /// Adds what the probes recorded elsewhere for this test to its first run, or to its second. At
    /// most `cap` states are kept for each probe.
    pub fn add(&mut self, is_first: bool, probes: &ProbeRecords, notes: &Notes, cap: u32) {
        let own = if is_first {
            &mut self.first
        } else {
            &mut self.second
        };
        for (slot, new) in probes {
            let known = own.entry(*slot).or_default();
            known.reads = known.reads.max(new.reads);
            known.opaque |= new.opaque;
            known.partial |= new.partial;
            known.hits += new.hits;
            known.hashes.extend(&new.hashes);
            known.hashes.sort_unstable();
            known.hashes.dedup();
            known.hashes.truncate(cap as usize);
        }
        self.notes.has_overflowed |= notes.has_overflowed;
        self.notes.values.extend(&notes.values);
        self.notes.values.sort_unstable();
        self.notes.values.dedup();
    }

    /// The reasons why this record of the test's lines and states is incomplete or too wide.
    pub fn caveats(&self) -> impl Iterator<Item = &'static str> {
        let shared = "it needs other tests in its process, and their lines count as its own";
        let too_many_paths = "it takes more distinct paths than can be logged";
        let caveats = [
            self.is_blind
                .then_some("it passes only if no value is read"),
            self.is_untraced
                .then_some("it passes only if its SQL is not traced"),
            self.sql
                .is_cut_short
                .then_some("it runs more SQL statements than can be logged"),
            self.has_neighbours.then_some(shared),
            self.notes.has_overflowed.then_some(too_many_paths),
        ];
        caveats.into_iter().flatten()
    }
}

pub(super) fn probe_records(session: &Session) -> ProbeRecords {
    let slots = session.flagged().into_iter();
    slots.map(|slot| (slot, session.recorded(slot))).collect()
}
