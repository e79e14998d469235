//! Runs the mutants that no test detects alone against all tests of a binary in one process.
//!
//! This goes on beside the tests that run alone, so that a survivor is known long before the end.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::sync::mpsc::{Receiver, channel};
use std::sync::{Mutex, MutexGuard, OnceLock, PoisonError};
use std::thread::{Scope, ScopedJoinHandle};
use std::time::{Duration, Instant};

use lab_model::{Cell, MutantId, Outcome, TestId};
use lab_mutant_generator::Switch;
use lab_producer::isolation::{TimeLimit, run_each};
use lab_producer::{Error, Shortcut};
use lab_runtime::layout::Header;

use crate::build::{Builder, Test};
use crate::matrix::live::Live;
use crate::matrix::obstacle::Obstacle;
use crate::matrix::pairs::{Job, Listener, MutantOutcomes, PairOutcomes, PairRequest};
use crate::run::baseline::{self, Baseline};
use crate::run::binaries::WholeBinary;
use crate::run::pool::Pool;
use crate::run::runner_cache::RunnerCache;
use crate::session::Shape;

const PHASE: &str = "running survivors against whole binaries";
/// Survivors are gathered for this long, as the binaries start anew for each wave of them.
const WAVE_INTERVAL: Duration = Duration::from_secs(1);

/// The kills that occur only when a binary's tests run together, and why some runs say nothing.
type Kills = (Vec<Cell>, BTreeSet<Obstacle>);

/// The whole binaries of one request. They are found and run unchanged once there is a survivor.
struct Binaries<'a> {
    alone: &'a PairRequest<'a>,
    runners: RunnerCache<'a>,
    live: &'a Live<'a>,
    /// What the tests make alone of each mutant that none detects so.
    survivors: Mutex<BTreeMap<MutantId, MutantOutcomes>>,
    found: &'a OnceLock<Vec<WholeBinary>>,
    /// The binaries that are set aside, as some of their tests share nothing on the unchanged code.
    set_aside: &'a OnceLock<Vec<WholeBinary>>,
    /// The unchanged run of each binary that is found. `None` if its tests do not pass together.
    baselines: OnceLock<Vec<Option<Baseline>>>,
}

/// Runs each test of the request alone, and the mutants that none detects against whole binaries.
pub(super) fn run_alone_and_together(
    builder: &Builder,
    pool: &Pool<Baseline>,
    alone: &PairRequest,
    live: &Live,
) -> Result<PairOutcomes, Error> {
    let (sender, receiver) = channel();
    let listener = |mutant, outcomes: Option<MutantOutcomes>| match outcomes {
        Some(passed) if passed.all_passed() => _ = sender.send(Some((mutant, passed))),
        Some(detected) => live.tell(mutant, &detected),
        None => live.withdraw(mutant),
    };
    let (coupled, set_aside) = (OnceLock::new(), OnceLock::new());
    let binaries = Binaries::new(builder, alone, live, &coupled, &set_aside);
    let wave_listener = |mutant, outcomes: Option<MutantOutcomes>| {
        if outcomes.is_some_and(|together| together.all_passed()) {
            binaries.tell(mutant, Vec::new());
        }
    };
    let job = Job::new(builder, alone.clone(), &listener);
    std::thread::scope(|scope| {
        let pairs = scope.spawn(|| {
            let outcomes = job.run();
            let _ = sender.send(None);
            outcomes
        });
        let waves = binaries.start_waves(builder, pool, scope, &receiver, &pairs, &wave_listener);
        let mut outcomes = join(pairs)?;
        let mut kills = Vec::new();
        for wave in waves? {
            let (cells, obstacles) = join(wave)?;
            kills.extend(cells);
            outcomes.obstacles.extend(obstacles);
        }
        let (cells, obstacles) = binaries.run_set_aside(builder, &kills)?;
        outcomes.obstacles.extend(obstacles);
        replace_cells(&mut outcomes.cells, [kills, cells].concat());
        Ok(outcomes)
    })
}

impl<'a> Binaries<'a> {
    fn new(
        builder: &Builder,
        alone: &'a PairRequest<'a>,
        live: &'a Live<'a>,
        found: &'a OnceLock<Vec<WholeBinary>>,
        set_aside: &'a OnceLock<Vec<WholeBinary>>,
    ) -> Self {
        Self {
            runners: RunnerCache::new(builder, alone.isolation, Shape::of_switches(alone.slots)),
            survivors: Mutex::default(),
            baselines: OnceLock::new(),
            found,
            set_aside,
            alone,
            live,
        }
    }

    /// Joins those tests of each binary that may end otherwise in one process than alone. A binary
    /// that has further tests is also set aside whole.
    fn find(&self, builder: &Builder, pool: &Pool<Baseline>) -> Vec<WholeBinary> {
        let join = |is_wanted: &dyn Fn(&Test) -> bool| {
            let tests = pool.tests.iter().map(|(test, baseline)| {
                let passed = baseline.as_ref().ok().filter(|_| is_wanted(test));
                (test, passed.map(|run| (&run.setup, &run.activity)))
            });
            WholeBinary::find_all(builder, &pool.isolation, tests)
        };
        let mut whole = join(&|_| true);
        if whole.is_empty() || !builder.context.takes(Shortcut::Independence) {
            return whole;
        }
        let coupled = join(&|test| self.alone.history.is_coupled(test));
        whole.retain(|all| !coupled.iter().any(|some| some.is_same_as(all)));
        self.set_aside.get_or_init(|| whole);
        coupled
    }

    /// Runs the binaries that were set aside on the survivors that have used other files than the unchanged
    /// code, through which their tests may meet after all. Mutants among the `kills` need no run.
    fn run_set_aside(&self, builder: &Builder, kills: &[Cell]) -> Result<Kills, Error> {
        let mut survivors = self.survivors().clone();
        survivors.retain(|mutant, alone| {
            alone.uses_other_files && kills.iter().all(|kill| kill.mutant != *mutant)
        });
        let found = self.set_aside.get_or_init(Vec::new);
        if survivors.is_empty() || found.is_empty() {
            return Ok(Kills::default());
        }
        builder.progress.phase(PHASE, None);
        let mutants = Vec::from_iter(survivors.keys().copied());
        let rest = Self::new(
            builder,
            self.alone,
            self.live,
            self.set_aside,
            self.set_aside,
        );
        *rest.survivors() = survivors;
        rest.admit(builder, found, rest.measure(found)?);
        let request = rest.request(found, rest.baselines.wait(), &mutants);
        rest.finish_wave(Job::new(builder, request, &|_, _| {}).run()?)
    }

    /// Starts the runs on the survivors that come in, until the thread of the `pairs` has ended.
    fn start_waves<'scope>(
        &'scope self,
        builder: &'scope Builder,
        pool: &Pool<Baseline>,
        scope: &'scope Scope<'scope, '_>,
        survivors: &Receiver<Option<(MutantId, MutantOutcomes)>>,
        pairs: &ScopedJoinHandle<Result<PairOutcomes, Error>>,
        listener: Listener<'scope>,
    ) -> Result<Vec<ScopedJoinHandle<'scope, Result<Kills, Error>>>, Error> {
        let (mut waves, mut wave) = (Vec::new(), Vec::new());
        let (mut measuring, mut last_wave, mut is_over) = (None, Instant::now(), false);
        while !is_over {
            // A thread that panics sends no last message.
            is_over = pairs.is_finished();
            let first = survivors.recv_timeout(WAVE_INTERVAL / 4).ok();
            for message in first.into_iter().chain(survivors.try_iter()) {
                is_over |= message.is_none();
                if let Some((mutant, alone)) = message
                    && self.survivors().insert(mutant, alone).is_none()
                {
                    wave.push(mutant);
                }
            }
            if self.survivors().is_empty() {
                continue;
            }
            let found = self.found.get_or_init(|| self.find(builder, pool));
            if found.is_empty() {
                for mutant in wave.drain(..) {
                    self.tell(mutant, Vec::new());
                }
                continue;
            }
            if is_over {
                builder.progress.phase(PHASE, None);
            }
            if self.baselines.get().is_none() {
                measuring.get_or_insert_with(|| scope.spawn(|| self.measure(found)));
                if let Some(thread) = measuring.take_if(|thread| is_over || thread.is_finished()) {
                    self.admit(builder, found, join(thread)?);
                }
            }
            let is_due = is_over || last_wave.elapsed() >= WAVE_INTERVAL;
            if let Some(baselines) = self.baselines.get().filter(|_| is_due && !wave.is_empty()) {
                let wave = std::mem::take(&mut wave);
                let job = Job::new(builder, self.request(found, baselines, &wave), listener);
                waves.push(scope.spawn(move || self.finish_wave(job.run()?)));
                last_wave = Instant::now();
            }
        }
        Ok(waves)
    }

    fn measure(&self, found: &'a [WholeBinary]) -> Result<Vec<Option<Baseline>>, Error> {
        run_each(found, |binary| {
            let mut runner = self.runners.lease(&binary.test, binary.setup.clone())?;
            Ok(baseline::measure(&mut runner, false)?.ok())
        })
    }

    fn admit(&self, builder: &Builder, found: &[WholeBinary], baselines: Vec<Option<Baseline>>) {
        for (binary, _) in (found.iter().zip(&baselines)).filter(|(_, run)| run.is_none()) {
            builder.progress.remark(&format!(
                "{} pass alone, and not one after another in one process; they are only run alone",
                binary.test.name
            ));
        }
        self.baselines.get_or_init(|| baselines);
    }

    fn request<'b>(
        &'b self,
        found: &'b [WholeBinary],
        baselines: &'b [Option<Baseline>],
        wave: &[MutantId],
    ) -> PairRequest<'b> {
        let mut tests = Vec::new();
        for ((number, binary), baseline) in (0..).zip(found).zip(baselines) {
            if let Some(baseline) = baseline {
                tests.push((TestId(number), &binary.test, baseline));
            }
        }
        let mut switches = Vec::from_iter(wave.iter().map(|id| (*id, self.switch_of(*id))));
        switches.sort_by_key(|(id, _)| *id);
        PairRequest {
            tests,
            switches,
            stops_at_first_kill: true,
            phase: PHASE,
            ..*self.alone
        }
    }

    /// Finds the test to which each kill by a whole binary belongs, and tells of those mutants.
    fn finish_wave(&self, together: PairOutcomes) -> Result<Kills, Error> {
        let detections = together.cells.into_iter();
        let detections = detections.filter(|cell| cell.outcome != Outcome::Passed);
        let kills = run_each(detections, |cell| {
            let test = self.failed_test(cell)?;
            Ok(Cell { test, ..cell })
        })?;
        for own in kills.chunk_by(|one, other| one.mutant == other.mutant) {
            self.tell(own[0].mutant, own.into());
        }
        Ok((kills, together.obstacles))
    }

    /// Runs a binary on a mutant once more, to see which of its tests fails.
    fn failed_test(&self, cell: Cell) -> Result<TestId, Error> {
        let number = cell.test.0 as usize;
        let binary = self.found.get().map(|found| &found[number]);
        let baseline = self.baselines.get().and_then(|all| all[number].as_ref());
        let (binary, baseline) = binary.zip(baseline).expect("the binary has run");
        let mut runner = self.runners.lease(&binary.test, baseline.setup.clone())?;
        runner.session.set(Header::Budget, baseline.budget());
        let switch = self.switch_of(cell.mutant);
        let run = runner.run_mutant(switch, TimeLimit::brief(baseline.time))?;
        Ok(binary.failed_test(&run.output))
    }

    /// Tells of a mutant that no test detects alone, with the `kills` that whole binaries add.
    fn tell(&self, mutant: MutantId, kills: Vec<Cell>) {
        let mut outcomes = self.survivors()[&mutant].clone();
        let has_set_aside = self.set_aside.get().is_some_and(|all| !all.is_empty());
        if kills.is_empty() && outcomes.uses_other_files && has_set_aside {
            return;
        }
        replace_cells(&mut outcomes.cells, kills);
        self.live.tell(mutant, &outcomes);
    }

    fn survivors(&self) -> MutexGuard<'_, BTreeMap<MutantId, MutantOutcomes>> {
        self.survivors
            .lock()
            .unwrap_or_else(PoisonError::into_inner)
    }

    fn switch_of(&self, mutant: MutantId) -> Switch {
        let switches = &self.alone.switches;
        switches[switches.partition_point(|(id, _)| *id < mutant)].1
    }
}

/// Adds `kills` to the sorted `cells`, in place of those of the same pairs.
fn replace_cells(cells: &mut Vec<Cell>, kills: Vec<Cell>) {
    let pair = |cell: &Cell| (cell.mutant, cell.test);
    let replaced: HashSet<_> = kills.iter().map(pair).collect();
    cells.retain(|cell| !replaced.contains(&pair(cell)));
    cells.extend(kills);
    cells.sort();
    cells.dedup_by_key(|cell| pair(cell));
}

fn join<T>(thread: ScopedJoinHandle<T>) -> T {
    let result = thread.join();
    result.unwrap_or_else(|panic| std::panic::resume_unwind(panic))
}
