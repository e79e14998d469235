//! Runs one test twice in the build with probes, and keeps what the probes recorded.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::time::Duration;

use lab_process::Activity;
use lab_producer::isolation::TimeLimit;
use lab_producer::{Error, StateSettings};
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
    pub activity: Activity,
    pub variables: Option<Vec<OsString>>,
    /// Whether the test passes only if the probes read no value.
    is_blind: bool,
    has_neighbours: bool,
}

impl TestRecord {
    /// Runs the test twice. If it fails while the probes read values, which takes locks, it is tried
    /// again with probes that read none.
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
        let pass = |runner: &mut Runner, is_blind: bool| {
            runner.session.set(Header::Depth, settings.depth.into());
            runner.session.set(Header::IsBlind, is_blind.into());
            run_until_passed(|| runner.run_unchanged(TimeLimit::fixed(test.clock), true))
        };
        let mut passed = pass(&mut first, false)?;
        let is_blind = passed.is_err();
        if is_blind {
            debug!(test = test.name, "retrying without reading values");
            passed = pass(&mut first, true)?;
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
            variables: first.session.variables(),
            activity: run.activity,
            is_blind,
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
