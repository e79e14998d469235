//! Records the distinct states in which each probe runs.

use std::cell::Cell;
use std::hash::{DefaultHasher, Hash, Hasher as _};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::Ordering::Relaxed;

use crate::layout::{Header, Record};
use crate::os::process::exit;
use crate::probes::hasher::{Hasher, Observe};
use crate::session::Session;
use crate::sleep::put_to_sleep;

thread_local! {
    /// Whether this thread is hashing a state. A signal handler may run probed code meanwhile.
    static OBSERVING: Cell<bool> = const { Cell::new(false) };
}

/// The program state on entry to a `for` loop. It is recorded only if no iteration begins.
pub struct Entry(Option<Observation>);

struct Observation {
    slot: u32,
    hash: u64,
    reads: u64,
    opaque: u64,
    partial: u64,
}

impl Entry {
    #[inline(never)]
    pub extern "C" fn state(slot: u32, variables: &[&dyn Observe]) -> Self {
        Self(observe(slot, variables, false))
    }

    #[inline(never)]
    pub extern "C" fn scalar_state(slot: u32, variables: &[&dyn Observe]) -> Self {
        Self(observe(slot, variables, true))
    }

    #[inline(never)]
    pub extern "C" fn cancel(&mut self) {
        self.0 = None;
    }
}

impl Drop for Entry {
    fn drop(&mut self) {
        store(self.0.take());
    }
}

/// Hashes the variables, and records the hash as a program state of the probe numbered `slot`.
pub fn record(slot: u32, variables: &[&dyn Observe], scalars_only: bool) {
    store(observe(slot, variables, scalars_only));
}

/// Whether this thread is hashing a state, so that any code that runs is not the test's doing.
pub fn is_observing() -> bool {
    OBSERVING.get()
}

fn observe(slot: u32, variables: &[&dyn Observe], scalars_only: bool) -> Option<Observation> {
    let session = Session::current()?;
    if session.record(slot).last()?.load(Relaxed) != 0 {
        put_to_sleep(session, slot);
        return None;
    } else if OBSERVING.replace(true) {
        return None;
    }
    let may_read = session.get(Header::IsBlind) == 0;
    let mut hasher = Hasher::new(session.get(Header::Depth) as u32, may_read, scalars_only);
    let (mut opaque, mut partial) = (0, 0);
    for (index, &variable) in variables.iter().enumerate() {
        let before = hasher.clone();
        let was_read = may_read
            && catch_unwind(AssertUnwindSafe(|| variable.__lab_observe(&mut hasher))).is_ok();
        if !was_read {
            hasher = before;
            hasher.opaque();
        }
        let bit = 1 << index.min(63);
        match hasher.end_variable() {
            (false, true) => opaque |= bit,
            (true, true) => partial |= bit,
            (_, false) => {}
        }
    }
    OBSERVING.set(false);
    Some(Observation {
        slot,
        hash: hasher.finish().max(1),
        reads: variables.len() as u64,
        opaque,
        partial,
    })
}

fn store(observation: Option<Observation>) {
    let (Some(session), Some(seen)) = (Session::current(), observation) else {
        return;
    };
    let record = session.record(seen.slot);
    let hits = &record[Record::Hits as usize];
    if hits.load(Relaxed) < session.get(Header::Cap) {
        hits.fetch_add(1, Relaxed);
    }
    let mut is_new = false;
    for place in &record[Record::Hashes as usize..] {
        let held = match place.load(Relaxed) {
            0 => place
                .compare_exchange(0, seen.hash, Relaxed, Relaxed)
                .unwrap_or_else(|held| held),
            held => held,
        };
        if held == 0 {
            is_new = true;
            break;
        } else if held == seen.hash {
            return;
        }
    }
    record[Record::Reads as usize].store(seen.reads, Relaxed);
    record[Record::Opaque as usize].fetch_or(seen.opaque, Relaxed);
    record[Record::Partial as usize].fetch_or(seen.partial, Relaxed);
    session.flag(seen.slot, 0);
    if is_new {
        add_to_digest(session, seen.slot, seen.hash);
    }
}

/// Ends a run that has now recorded just the states of an earlier one, if `lab` asks for that.
fn add_to_digest(session: Session, slot: u32, hash: u64) {
    let mut hasher = DefaultHasher::new();
    (slot, hash).hash(&mut hasher);
    let state = hasher.finish();
    let digest = session.word(Header::States).fetch_xor(state, Relaxed) ^ state;
    if digest != 0 && digest == session.get(Header::Goal) {
        exit(0)
    }
}
