//! This process's view of the memory that it shares with `lab`.

use std::ptr::null_mut;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicPtr, AtomicU64, AtomicUsize};

use crate::layout::{self, ENTERED, ENTERED_WORDS, FLAGS, Header, MEMORY_FD, REACHED, SIGNATURE};
use crate::os::process::map_shared;

// A test can overwrite any shared word, so the bounds of the mapping are kept apart from it.
static START: AtomicPtr<AtomicU64> = AtomicPtr::new(null_mut());
static WORDS: AtomicUsize = AtomicUsize::new(0);

/// The 64-bit words of memory that a test process shares with `lab`, arranged as [`layout`] says.
#[derive(Clone, Copy)]
pub struct Session(pub &'static [AtomicU64]);

impl Session {
    /// Maps the shared memory, if `lab` started this process. A crate calls this once.
    pub fn join() -> Option<Self> {
        if std::env::var_os(layout::DETACHED).is_some() {
            return None;
        }
        let words = map_shared(MEMORY_FD, SIGNATURE).filter(|words| words.len() >= FLAGS)?;
        WORDS.store(words.len(), Relaxed);
        START.store(words.as_ptr().cast_mut(), Release);
        Some(Self(words))
    }

    /// The memory that this process shares with `lab`. A process that `lab` did not start, such as
    /// a build script, has none.
    #[inline]
    pub fn current() -> Option<Self> {
        let start = START.load(Acquire);
        if start.is_null() {
            return None;
        }
        let words = WORDS.load(Relaxed);
        // SAFETY: `join` took both from a mapping that stays, and checked its length.
        unsafe {
            std::hint::assert_unchecked(words >= FLAGS);
            Some(Self(std::slice::from_raw_parts(start, words)))
        }
    }

    pub fn word(self, word: Header) -> &'static AtomicU64 {
        &self.0[word as usize]
    }

    pub fn get(self, word: Header) -> u64 {
        self.word(word).load(Relaxed)
    }

    pub fn set(self, word: Header, value: u64) {
        self.word(word).store(value, Relaxed);
    }

    /// The bit set of the functions that the run has entered.
    pub fn entered(self) -> &'static [AtomicU64] {
        &self.0[ENTERED..ENTERED + ENTERED_WORDS]
    }

    /// The flag of the instrumentation point `slot`, which is 0 unless that ran.
    pub fn flag_of(self, slot: u32) -> u64 {
        self.0[FLAGS + slot as usize].load(Relaxed)
    }

    /// Flags the instrumentation point `slot` as reached, sets `bits` too, and returns its whole
    /// flag.
    pub fn flag(self, slot: u32, bits: u64) -> u64 {
        let (flag, bits) = (&self.0[FLAGS + slot as usize], bits | REACHED);
        match flag.load(Relaxed) {
            set if set & bits == bits => set,
            _ => flag.fetch_or(bits, Relaxed) | bits,
        }
    }

    /// The shared words in which the probe or the switch `slot` records what it has seen.
    pub fn record(self, slot: u32) -> &'static [AtomicU64] {
        let (slots, cap) = (self.get(Header::Slots), self.get(Header::Cap));
        let start = |slot: u32| layout::record(slot as usize, slots as usize, cap as usize);
        &self.0[start(slot)..start(slot + 1)]
    }
}

#[cfg(test)]
impl Session {
    /// A stand-in for the memory shared with `lab`, with so many zeroed words from the flags on.
    pub fn in_memory(words: usize) -> Self {
        Self(Vec::from_iter((0..FLAGS + words).map(|_| AtomicU64::new(0))).leak())
    }
}
