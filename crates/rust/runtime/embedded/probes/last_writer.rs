//! Keeps the last write to each address, and logs it at each read.
//!
//! The table is static, as a test may count its allocations. Each test is a fork with an empty one.

use std::cell::Cell;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

use crate::layout::Header;
use crate::probes::access::{
    FLAG_BITS, NAME, NAME_BITS, OVERFLOW, RAN, READS_FIRST, READS_LAST, Reading, SEALS, SLOT_BITS,
    WRITES,
};
use crate::probes::mark::run_on_frame;
use crate::probes::moved_values::Value;
use crate::probes::probe::is_observing;
use crate::session::Session;

const CODE_BITS: u32 = FLAG_BITS + SLOT_BITS + NAME_BITS;
const TABLE_BITS: u32 = 18;
/// How many entries after its own an address may take.
const MAX_STEPS: usize = 32;
/// How many of a place's first bytes tell whether it still holds what was written.
const SEALED_BYTES: usize = 64;
const MULTIPLIER: u64 = 0x9e37_79b9_7f4a_7c15;

static TABLE: [Entry; 1 << TABLE_BITS] = [const { Entry::new() }; 1 << TABLE_BITS];

thread_local! {
    static CONTEXT: Cell<Context> = const { Cell::new(Context { action: None, deciding: None }) };
    /// The thread's last write whose bytes were still to come.
    static UNSEALED: Cell<Access> = const { Cell::new(Access::NONE) };
}

/// An access that has begun. It has two words, so that unoptimised code passes it in registers.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Access {
    /// The code, and above it the low bits of the size. The size tells a struct from its first field.
    code: u64,
    address: usize,
}

/// Puts back what the thread was doing before, when it is dropped.
pub struct Scope(Context);

/// The slots of the innermost action that a thread runs, and of the innermost deciding call in it.
#[derive(Clone, Copy)]
struct Context {
    action: Option<u32>,
    deciding: Option<u32>,
}

struct Entry {
    /// A hash of the address and the size, or 0 if the entry is free.
    key: AtomicU64,
    /// In the low half the slot of the write, and in the high half that of its action, each plus 1.
    writer: AtomicU64,
    /// A hash of the bytes that the write left, or 0 if they may change through a borrow.
    seal: AtomicU64,
}

impl Access {
    /// An access that does nothing.
    pub const NONE: Self = Self {
        code: 0,
        address: 0,
    };

    /// Begins an access to the bytes at an address.
    #[inline]
    pub fn begin(code: u64, address: usize, size: usize) -> Self {
        let is_logging =
            Session::current().is_some_and(|session| session.get(Header::Program) != 0);
        if !is_logging || size == 0 || is_observing() {
            return Self::NONE;
        }
        let code = code | (size as u64) << CODE_BITS;
        let access = Self { code, address };
        if code & READS_FIRST != 0 {
            access.read();
        } else if code & NAME != 0 {
            // The value that is about to be replaced may be an initial one.
            access.last_writer();
        }
        access
    }

    /// Begins an access to the static with this number. No place has such an address and size.
    pub fn begin_static(code: u64, number: usize, is_thread_local: bool) -> Self {
        let thread = CONTEXT.with(|context| std::ptr::from_ref(context) as usize);
        Self::begin(
            code,
            if is_thread_local { thread } else { 0 },
            usize::MAX - number,
        )
    }

    /// Whether [`Self::end`] has anything to do.
    #[inline(always)]
    pub const fn has_end(self) -> bool {
        self.code & (READS_LAST | WRITES) != 0
    }

    pub fn end(self) {
        if self.code & READS_LAST != 0 {
            self.read();
        }
        if self.code & WRITES != 0 {
            self.write();
        }
    }

    /// Notes the bytes that the write with this slot has left, which ended before they were there.
    pub fn seal(slot: u32) {
        let Self { code, address } = UNSEALED.replace(Self::NONE);
        let sealed = Self {
            code: code | SEALS,
            address,
        };
        if code != 0 && sealed.slot() == slot && !is_observing() {
            sealed.write();
        }
    }

    fn read(self) {
        let Some(writer) = self.last_writer() else {
            return;
        };
        let (context, action) = (CONTEXT.get(), ((writer >> 32) as u32).checked_sub(1));
        let reading = Reading {
            writer: writer as u32 - 1,
            deciding: context.deciding,
            is_across_actions: action
                .zip(context.action)
                .is_some_and(|(one, other)| one != other),
        };
        log(self.slot(), reading.value());
    }

    /// The `writer` of the [`Entry`] of the write whose value the place holds.
    fn last_writer(self) -> Option<u64> {
        let (writer, seal) = match self.entry(false) {
            Some(entry) => (entry.writer.load(Relaxed), entry.seal.load(Relaxed)),
            None if self.code & NAME == 0 => return None,
            None => (0, 0),
        };
        if writer != 0 && seal == 0 {
            return Some(writer);
        } else if writer == 0 || seal != self.hash_of_bytes() {
            return self.value(self.hash_of_bytes())?.writer();
        }
        if let Some(value) = self.value(seal).filter(|_| self.code & WRITES != 0) {
            value.forget_write(self.address);
        }
        Some(writer)
    }

    /// What the place is known by after a move, if its bytes have this hash.
    fn value(self, hash: u64) -> Option<Value> {
        let name_and_size = self.code >> (FLAG_BITS + SLOT_BITS);
        (self.code & NAME != 0).then(|| Value(mix(hash, name_and_size) | 1))
    }

    fn write(self) {
        let Some(entry) = self.entry(true) else {
            return log(self.slot(), OVERFLOW);
        };
        let action = CONTEXT.get().action.map_or(0, |slot| u64::from(slot) + 1);
        let seal = if self.code & SEALS == 0 {
            UNSEALED.set(self);
            0
        } else {
            self.hash_of_bytes()
        };
        let writer = action << 32 | (u64::from(self.slot()) + 1);
        entry.seal.store(seal, Relaxed);
        entry.writer.store(writer, Relaxed);
        if let Some(value) = self.value(seal).filter(|_| seal != 0) {
            value.note_write(writer, self.address);
        }
    }

    fn slot(self) -> u32 {
        ((self.code >> FLAG_BITS) % (1 << SLOT_BITS)) as u32
    }

    fn size(self) -> usize {
        (self.code >> CODE_BITS) as usize
    }

    /// Finds the entry of the place, and takes a free one if it `may_add`.
    fn entry(self, may_add: bool) -> Option<&'static Entry> {
        let key = mix(mix(0, self.address as u64), self.size() as u64) | 1;
        let first = (key >> (u64::BITS - TABLE_BITS)) as usize;
        for step in 0..MAX_STEPS {
            let entry = &TABLE[(first + step) % TABLE.len()];
            let held = match entry.key.load(Relaxed) {
                0 if may_add => entry.key.compare_exchange(0, key, Relaxed, Relaxed).err(),
                0 => return None,
                held => Some(held),
            };
            if held.is_none_or(|held| held == key) {
                return Some(entry);
            }
        }
        None
    }

    fn hash_of_bytes(self) -> u64 {
        let (start, size) = (self.address as *const u8, self.size().min(SEALED_BYTES));
        let (mut hash, whole) = (0, size - size % 8);
        // SAFETY: the subject is accessing these bytes. Padding only decides whether a pair counts.
        unsafe {
            for at in (0..whole).step_by(8) {
                hash = mix(hash, start.add(at).cast::<u64>().read_unaligned());
            }
            for at in whole..size {
                hash = mix(hash, start.add(at).read_volatile().into());
            }
        }
        hash | 1
    }
}

impl Entry {
    const fn new() -> Self {
        Self {
            key: AtomicU64::new(0),
            writer: AtomicU64::new(0),
            seal: AtomicU64::new(0),
        }
    }
}

impl Drop for Scope {
    fn drop(&mut self) {
        CONTEXT.set(self.0);
    }
}

/// Starts the action with this slot.
#[inline(never)]
pub extern "C" fn action(slot: u32) -> Scope {
    log(slot, RAN);
    Scope(CONTEXT.replace(Context {
        action: Some(slot),
        deciding: None,
    }))
}

/// Starts the call of a callback, which ends what was deciding on it.
#[inline(never)]
pub extern "C" fn dispatch(slot: u32) -> Scope {
    log(slot, RAN);
    Scope(CONTEXT.replace(Context {
        deciding: None,
        ..CONTEXT.get()
    }))
}

/// Starts a call that helps to decide on a callback.
#[inline(never)]
pub extern "C" fn deciding(slot: u32) -> Scope {
    Scope(CONTEXT.replace(Context {
        deciding: Some(slot),
        ..CONTEXT.get()
    }))
}

/// Passes on the value of a call, and ends the scope in which it ran.
#[inline(always)]
pub fn within<T>(_: Scope, value: T) -> T {
    value
}

/// Logs a value as a mark would, whose one note is of the last word of its frame.
fn log(slot: u32, value: u64) {
    run_on_frame(slot, [2, 0, value].as_mut_ptr());
}

fn mix(hash: u64, word: u64) -> u64 {
    let product = (hash ^ word).wrapping_mul(MULTIPLIER);
    product ^ product >> 32
}
