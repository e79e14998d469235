//! Knows a field by its value, for the reads of an object that has moved since it was written.
//!
//! Nothing tells the runtime of a move. But a field at a new address that holds just the bytes which a
//! write left in a field of that name has them from that write, unless objects are also made with them.

use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicU64, AtomicUsize};

const BUCKET_BITS: u32 = 13;
/// The writer of a value that a field was seen to have before any write.
const INITIAL: u64 = 0;

/// A full bucket forgets its last value, as a test may read any number of them.
static BUCKETS: [[Entry; 4]; 1 << BUCKET_BITS] =
    [const { [const { Entry::new() }; 4] }; 1 << BUCKET_BITS];

/// A hash of a field's name, its size and its bytes. It is never 0.
#[derive(Clone, Copy)]
pub struct Value(pub u64);

struct Entry {
    /// The value, or 0 if the entry is free.
    value: AtomicU64,
    writer: AtomicU64,
    /// The address at which the value was written.
    address: AtomicUsize,
}

impl Value {
    /// The writer that left this value. A value that none left is an initial one from now on.
    pub fn writer(self) -> Option<u64> {
        let Some(entry) = self.entry() else {
            self.add(INITIAL, 0);
            return None;
        };
        Some(entry.writer.load(Relaxed)).filter(|writer| *writer != INITIAL)
    }

    /// Notes that a write has left this value at an address.
    pub fn note_write(self, writer: u64, address: usize) {
        match self.entry() {
            Some(entry) if entry.writer.load(Relaxed) == INITIAL => {}
            Some(entry) => entry.set(self, writer, address),
            None => self.add(writer, address),
        }
    }

    /// Forgets the write that left this value at an address, as another is about to replace it.
    pub fn forget_write(self, address: usize) {
        let entry = self.entry();
        if let Some(entry) = entry.filter(|entry| entry.address.load(Relaxed) == address) {
            entry.value.store(0, Relaxed);
        }
    }

    fn bucket(self) -> &'static [Entry; 4] {
        &BUCKETS[(self.0 >> (u64::BITS - BUCKET_BITS)) as usize]
    }

    fn entry(self) -> Option<&'static Entry> {
        let mut entries = self.bucket().iter();
        entries.find(|entry| entry.value.load(Relaxed) == self.0)
    }

    fn add(self, writer: u64, address: usize) {
        let bucket @ [.., last] = self.bucket();
        let free = bucket.iter().find(|entry| entry.value.load(Relaxed) == 0);
        free.unwrap_or(last).set(self, writer, address);
    }
}

impl Entry {
    const fn new() -> Self {
        Self {
            value: AtomicU64::new(0),
            writer: AtomicU64::new(0),
            address: AtomicUsize::new(0),
        }
    }

    fn set(&self, value: Value, writer: u64, address: usize) {
        self.writer.store(writer, Relaxed);
        self.address.store(address, Relaxed);
        self.value.store(value.0, Relaxed);
    }
}
