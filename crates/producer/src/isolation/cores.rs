//! Shares the cores and the memory among the runs that are under way.
//!
//! A thread that runs tests has a [`Seat`]. Each run starts on a core, of which there are as many as
//! jobs. While the run waits it lends that core out, so that more runs than cores can be under way:
//! they are then *crowded*. For a thread without a seat, all functions here do nothing.

use std::cell::Cell;
use std::sync::{Condvar, LazyLock, Mutex, MutexGuard, PoisonError};

/// How many runs may be under way beyond one for each core. Each takes three processes.
const MOST_WAITING: usize = 192;

/// The memory that all runs together may use: half of what was free when the first began.
pub(super) static MEMORY_BYTES: LazyLock<u64> =
    LazyLock::new(|| lab_process::available_memory() / 2);

static LEDGER: Mutex<Ledger> = Mutex::new(Ledger {
    seats: 0,
    computing: 0,
    waiting: 0,
    calm: 0,
    memory: 0,
    crowdings: 0,
    tickets: 0,
    served: 0,
});
static LEDGER_CHANGED: Condvar = Condvar::new();

thread_local! {
    static OWN: Cell<Option<Occupant>> = const { Cell::new(None) };
}

struct Ledger {
    seats: usize,
    /// How many seats hold a core. Runs that wake up can make this more than there are.
    computing: usize,
    /// How many runs have lent their core out.
    waiting: usize,
    /// How many threads need that no core is lent out.
    calm: usize,
    /// The bytes that all runs used when each was last checked.
    memory: u64,
    /// How often a core was taken while the runs were crowded.
    crowdings: u64,
    /// Cores are handed out in the order in which they were asked for.
    tickets: u64,
    served: u64,
}

/// What a thread with a seat holds, and what is known of its present or last run.
#[derive(Clone, Copy, Default)]
struct Occupant {
    core: Core,
    may_lend: bool,
    is_alone: bool,
    memory: u64,
    crowdings_before: u64,
    was_crowded: bool,
}

#[derive(Clone, Copy, Default, PartialEq, Eq)]
enum Core {
    #[default]
    Held,
    Lent,
    /// The last run ended without a core, so the next must wait for one.
    None,
}

/// The right to run tests, one after another. It comes with a core.
pub(super) struct Seat(());

impl Seat {
    /// Waits until a core is free, and there is room for one more run.
    pub fn take() -> Self {
        let is_full = |ledger: &Ledger| {
            let has_room = ledger.memory < *MEMORY_BYTES / 2;
            ledger.seats >= jobs() + if has_room { MOST_WAITING } else { 0 }
        };
        let mut ledger = wait_while(lock(), is_full);
        ledger.seats += 1;
        take_core(ledger);
        Self(())
    }

    /// Calls `work` on this thread, whose runs then use the seat, and gives the seat up.
    pub fn occupy(self, work: impl FnOnce()) {
        OWN.set(Some(Occupant::default()));
        work();
    }
}

impl Drop for Seat {
    fn drop(&mut self) {
        let (mut own, mut ledger) = (OWN.take().unwrap_or_default(), lock());
        ledger.set_core(&mut own, Core::None);
        ledger.memory -= own.memory;
        ledger.seats -= 1;
        LEDGER_CHANGED.notify_all();
    }
}

impl Ledger {
    fn is_crowded(&self) -> bool {
        self.computing + self.waiting > jobs()
    }

    fn set_core(&mut self, own: &mut Occupant, core: Core) {
        let before = std::mem::replace(&mut own.core, core);
        if before != core {
            self.computing += usize::from(core == Core::Held);
            self.computing -= usize::from(before == Core::Held);
            self.waiting += usize::from(core == Core::Lent);
            self.waiting -= usize::from(before == Core::Lent);
            LEDGER_CHANGED.notify_all();
        }
    }
}

/// Whether more runs than jobs were under way at some time during this thread's last run.
pub fn was_crowded() -> bool {
    OWN.get().is_some_and(|own| own.was_crowded)
}

/// Whether this thread's run takes place while no other does.
pub(super) fn runs_alone() -> bool {
    OWN.get().is_some_and(|own| own.is_alone)
}

/// Calls `work` once no core is lent out, and lets none be lent until it returns. So its runs meet
/// no more others than there are jobs.
pub fn uncrowded<T>(work: impl FnOnce() -> T) -> T {
    let Some(mut own) = OWN.get() else {
        return work();
    };
    let mut ledger = lock();
    ledger.calm += 1;
    if ledger.waiting > 0 || ledger.is_crowded() {
        ledger.set_core(&mut own, Core::None);
        OWN.set(Some(own));
        ledger = wait_while(ledger, |ledger| ledger.waiting > 0);
    }
    drop(ledger);
    let result = work();
    lock().calm -= 1;
    result
}

/// Whether runs that this thread starts now could overlap, if they are like its last.
pub fn can_overlap() -> bool {
    with_seat(|ledger, own| own.may_lend && ledger.calm == 0).unwrap_or(false)
}

/// Calls `wait`, in which other threads run tests for this one. Its seat is free meanwhile.
pub(super) fn without_seat<T>(wait: impl FnOnce() -> T) -> T {
    let Some(own) = OWN.get() else {
        return wait();
    };
    drop(Seat(()));
    let result = wait();
    // The `Seat` that this thread occupies stands for the new one.
    std::mem::forget(Seat::take());
    let core = Core::Held;
    OWN.set(Some(Occupant { core, ..own }));
    result
}

/// Makes sure that this thread holds a core, before it starts a run.
pub(super) fn await_core() {
    let Some(mut own) = OWN.get() else {
        return;
    };
    let mut ledger = lock();
    if own.core != Core::Held || ledger.computing > jobs() {
        ledger.set_core(&mut own, Core::None);
        take_core(ledger);
        own.core = Core::Held;
        OWN.set(Some(own));
    }
}

/// Whether this thread holds a core, and no more than `rivals` others ask for one.
pub(super) fn may_keep_core(rivals: u64) -> bool {
    let may_keep = |ledger: &mut Ledger, own: &mut Occupant| {
        own.core == Core::Held && ledger.tickets - ledger.served <= rivals
    };
    with_seat(may_keep).unwrap_or(false)
}

/// Calls `run`, which runs a test. `is_alone` says that no other run is under way meanwhile.
pub(super) fn during_run<T>(is_alone: bool, may_lend: bool, run: impl FnOnce() -> T) -> T {
    with_seat(|ledger, own| {
        (own.is_alone, own.may_lend) = (is_alone, may_lend && !is_alone);
        (own.crowdings_before, own.was_crowded) = (ledger.crowdings, ledger.is_crowded());
    });
    let result = run();
    with_seat(|ledger, own| {
        own.was_crowded |= ledger.crowdings != own.crowdings_before;
        own.was_crowded &= !own.is_alone;
        ledger.memory -= std::mem::take(&mut own.memory);
        if own.core == Core::Lent {
            ledger.set_core(own, Core::None);
        }
    });
    result
}

/// Lends out the core of this thread's run while it waits, and takes it back once it computes.
pub(super) fn set_waiting(is_waiting: bool) {
    with_seat(|ledger, own| {
        if !is_waiting {
            ledger.set_core(own, Core::Held);
        } else if own.may_lend && ledger.calm == 0 {
            ledger.set_core(own, Core::Lent);
        }
    });
}

/// Notes how much memory this thread's run uses. Returns whether all runs together use too much,
/// and this one more than its share.
pub(super) fn exceeds_memory(bytes: u64) -> bool {
    let exceeds = |ledger: &mut Ledger, own: &mut Occupant| {
        ledger.memory = ledger.memory + bytes - std::mem::replace(&mut own.memory, bytes);
        ledger.memory > *MEMORY_BYTES && bytes > *MEMORY_BYTES / ledger.seats as u64
    };
    with_seat(exceeds).unwrap_or(false)
}

/// The share of a core that a computing run gets now. It is under 1 when too many have woken up.
pub(super) fn share_of_core() -> f64 {
    let share =
        |ledger: &mut Ledger, _: &mut Occupant| jobs() as f64 / ledger.computing.max(jobs()) as f64;
    with_seat(share).unwrap_or(1.0)
}

/// How many threads run tests now.
pub fn seats_taken() -> usize {
    lock().seats
}

fn jobs() -> usize {
    rayon::current_num_threads()
}

fn take_core(mut ledger: MutexGuard<'static, Ledger>) {
    let ticket = ledger.tickets;
    ledger.tickets += 1;
    let must_wait = |ledger: &Ledger| ledger.served != ticket || ledger.computing >= jobs();
    let mut ledger = wait_while(ledger, must_wait);
    ledger.served += 1;
    ledger.computing += 1;
    ledger.crowdings += u64::from(ledger.is_crowded());
    LEDGER_CHANGED.notify_all();
}

fn with_seat<T>(change: impl FnOnce(&mut Ledger, &mut Occupant) -> T) -> Option<T> {
    let mut own = OWN.get()?;
    let result = change(&mut lock(), &mut own);
    OWN.set(Some(own));
    Some(result)
}

fn wait_while(
    ledger: MutexGuard<'static, Ledger>,
    must_wait: impl Fn(&Ledger) -> bool,
) -> MutexGuard<'static, Ledger> {
    let waited = LEDGER_CHANGED.wait_while(ledger, |ledger| must_wait(ledger));
    waited.unwrap_or_else(PoisonError::into_inner)
}

fn lock() -> MutexGuard<'static, Ledger> {
    LEDGER.lock().unwrap_or_else(PoisonError::into_inner)
}
