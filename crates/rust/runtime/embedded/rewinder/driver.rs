//! Works off the orders of a batch, and runs nothing twice.
//!
//! A mutated run equals the unchanged one until its mutant first acts. So the unchanged run, the
//! *trunk*, is taken forward once, and each mutant's run branches from a checkpoint of it. Mutants of
//! one operator that give the same values throughout, the *followers*, share one run.

use std::ffi::c_int;
use std::ops::Range;
use std::sync::atomic::Ordering::Relaxed;

use crate::checkpoint::Checkpoint;
use crate::context;
use crate::cycle_detector::CycleDetector;
use crate::layout::{Controls, Ending, Header, Order, SLEEPERS, Status};
use crate::order::SharedOrder;
use crate::os::batch_filter::{forbid_varying_input, processor_time, trap_lasting_calls};
use crate::os::process::exit;
use crate::session::Session;
use crate::writable::{MAX_FIXED_BYTES, Writable};

/// The most memory that the trunk may hold at a checkpoint.
const MAX_TRUNK_BYTES: usize = 24 << 20;
/// A run pauses at least this often, so that `lab` sees its steps grow.
const MAX_FUEL: u64 = 1 << 16;

extern "C" {
    /// It is null in a test binary that links no code of the subject.
    #[linkage = "extern_weak"]
    static __lab_controls: *const Controls;
}

/// It lies on its own stack, which no checkpoint holds.
struct Driver {
    session: Session,
    writable: Writable,
    controls: Option<&'static Controls>,
    /// The test before its first instruction.
    start: Checkpoint,
    /// The latest checkpoint of the trunk. It has no steps if there is none.
    trunk: Checkpoint,
    /// Whether the trunk can be taken further.
    is_trunk_alive: bool,
    detector: CycleDetector,
}

/// Runs the paused test as the orders say, and ends the process.
pub extern "C" fn run(&(session, writable): &(Session, Writable)) -> ! {
    if let Some(mut driver) = Driver::new(session, writable) {
        driver.work_off(session.get(Header::Done)..session.get(Header::Orders));
    }
    exit(0)
}

extern "C" fn on_trapped_call(_: c_int, &[_, is_deadlock]: &[c_int; 2]) {
    context::end_run(if is_deadlock == 0 {
        Ending::Escaped
    } else {
        Ending::Endless
    })
}

impl Driver {
    fn new(session: Session, writable: Writable) -> Option<Self> {
        let is_sealed = session.get(Header::IsSealed) != 0;
        let mut driver = Self {
            // SAFETY: the runtime defines a static of this type under that name, or nothing does.
            controls: unsafe { __lab_controls.as_ref() },
            start: Checkpoint::new(&writable, 2 * MAX_FIXED_BYTES)?,
            trunk: Checkpoint::new(&writable, MAX_TRUNK_BYTES)?,
            detector: CycleDetector::new(is_sealed)?,
            is_trunk_alive: true,
            session,
            writable,
        };
        if let Some(controls) = driver.controls {
            controls.pause.store(context::pausing_function(), Relaxed);
        }
        driver.set_asleep(
            0..session.get(Header::Slots),
            session.get(Header::Wakeful) == 0,
        );
        trap_lasting_calls(on_trapped_call)?;
        let is_ready = (!is_sealed || forbid_varying_input(writable.clock_code))
            && driver.start.take(&writable, session);
        is_ready.then_some(driver)
    }

    fn work_off(&mut self, numbers: Range<u64>) {
        let (session, was_sealed) = (self.session, self.detector.is_sealed);
        self.watch_sites(numbers.clone());
        for number in numbers.clone() {
            let order = SharedOrder::new(session, number);
            if order.get(Order::Ending) == Ending::None as u64 {
                session.set(Header::Status, Status::Running as u64);
                if self.is_trunk_alive && order.get(Order::Start) > self.trunk.steps {
                    self.is_trunk_alive = self.advance_trunk(number..numbers.end);
                }
                self.run_order(order, number + 1..numbers.end);
            }
            session.set(Header::Status, Status::Between as u64);
            session.set(Header::Done, number + 1);
            // The next run may need the clock.
            if self.detector.is_sealed != was_sealed {
                return;
            }
        }
    }

    /// Leaves only those bits of the sites' flags unset that tell when an ordered mutant acts.
    fn watch_sites(&self, numbers: Range<u64>) {
        for is_clearing in [false, true] {
            for number in numbers.clone() {
                let order = SharedOrder::new(self.session, number);
                match order.get(Order::Start) {
                    0 => {}
                    _ if is_clearing => {
                        _ = order.flag().fetch_and(!order.get(Order::Acting), Relaxed)
                    }
                    _ => order.flag().store(u64::MAX, Relaxed),
                }
            }
        }
    }

    /// Takes the trunk to the start of the first of these orders. Returns whether it got there.
    fn advance_trunk(&mut self, numbers: Range<u64>) -> bool {
        let session = self.session;
        self.restore(self.trunk.steps > 0);
        if self.trunk.steps == 0 {
            for number in numbers.clone() {
                self.wake_site_of(SharedOrder::new(session, number));
            }
        }
        session.set(Header::Choice, 0);
        let step = SharedOrder::new(session, numbers.start).get(Order::Start);
        self.run_until(step) == Ending::None && self.trunk.take(&self.writable, session)
    }

    /// Runs the test on the mutant of an order, and settles those of the `later` ones that follow it.
    fn run_order(&mut self, order: SharedOrder, later: Range<u64>) {
        let (session, began) = (self.session, processor_time());
        // A test that varies may have taken another path in the trunk than `lab` expected.
        let branches = self.trunk.steps > 0 && order.is_dormant();
        self.restore(branches);
        session.set(Header::Site, order.get(Order::Site));
        session.set(Header::Choice, order.get(Order::Choice));
        if order.get(Order::Choice) == 0 {
            self.set_asleep(0..session.get(Header::Slots), false);
        }
        self.wake_site_of(order);
        let (mut candidates, mut followers) = (later.start..later.start, 0);
        while candidates.end < later.end && session.get(Header::Merges) != 0 {
            let next = SharedOrder::new(session, candidates.end);
            if next.get(Order::Site) != order.get(Order::Site) || order.follower_bit() == 0 {
                break;
            } else if !branches || next.is_dormant() {
                followers |= next.follower_bit();
            }
            candidates.end += 1;
        }
        session.set(Header::Followers, followers);
        let ending = self.run_to_end();
        followers &= session.word(Header::Followers).swap(0, Relaxed);
        order.set(Order::Nanoseconds, processor_time() - began);
        order.set(Order::Start, if branches { self.trunk.steps } else { 0 });
        order.settle(ending);
        for number in candidates {
            let next = SharedOrder::new(session, number);
            if next.follower_bit() & followers != 0 {
                next.settle(ending);
            }
        }
    }

    fn run_to_end(&mut self) -> Ending {
        let budget = self.session.get(Header::Budget);
        self.detector.rest_until(self.session.get(Header::Patience));
        loop {
            let ending = self.run_until(self.detector.alarm.min(budget.saturating_add(1)));
            let steps = self.session.get(Header::Steps);
            if ending != Ending::None {
                return ending;
            } else if steps > budget {
                return Ending::OverBudget;
            } else if self.detector.look(&self.writable, steps) {
                return Ending::Endless;
            }
        }
    }

    /// Lets the paused run go on to this count of steps, and by one step at least, unless it ends.
    fn run_until(&self, goal: u64) -> Ending {
        let mut steps = self.session.get(Header::Steps);
        loop {
            let fuel = goal.saturating_sub(steps + 1).min(MAX_FUEL);
            self.swap_fuel(fuel);
            // SAFETY: the run is paused, or has just been restored.
            let ending = unsafe { context::resume() };
            steps += fuel.saturating_sub(self.swap_fuel(0)) + u64::from(ending == Ending::None);
            self.session.set(Header::Steps, steps);
            // Only the handler of a bad access has another stack, and that may have hit our memory.
            if ending == Ending::Escaped
                && self.writable.frames_from(context::paused_at()).is_none()
            {
                exit(0)
            }
            if ending != Ending::None || steps >= goal {
                return ending;
            }
        }
    }

    fn restore(&self, from_trunk: bool) {
        let checkpoint = if from_trunk { &self.trunk } else { &self.start };
        // SAFETY: we are the driver, and the trunk has steps only once it has been taken.
        unsafe { checkpoint.restore(&self.writable, self.session) };
    }

    fn swap_fuel(&self, fuel: u64) -> u64 {
        match self.controls {
            Some(controls) => controls.fuel.swap(fuel, Relaxed),
            None => fuel,
        }
    }

    fn wake_site_of(&self, order: SharedOrder) {
        let site = order.get(Order::Site);
        self.set_asleep(site..site + 1, false);
    }

    fn set_asleep(&self, slots: Range<u64>, is_asleep: bool) {
        let end = slots.end.min(SLEEPERS.into());
        if let Some(controls) = self.controls.filter(|_| slots.start < end) {
            let flags = controls.asleep.load(Relaxed);
            // SAFETY: the runtime has that many flags, and no run is going on.
            unsafe {
                let first = flags.add(slots.start as usize);
                first.write_bytes(is_asleep.into(), (end - slots.start) as usize);
            }
        }
    }
}
