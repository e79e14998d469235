//! What `lab` and the runtime tell each other about accesses to shared state.
//!
//! An access is described by a *code*: from the lowest bit up, the flags of this file, its slot, and a
//! hash of its field's name. The hash is 0 for a place that is not to be known by its value.

/// How many bits of a code are flags.
pub const FLAG_BITS: u32 = 4;
/// The flag of an access that reads as it begins.
pub const READS_FIRST: u64 = 1;
/// The flag of an access that reads as it ends, such as one that waits for a lock.
pub const READS_LAST: u64 = 2;
/// The flag of an access that writes as it ends.
pub const WRITES: u64 = 4;
/// The flag of a write after which the place has its new bytes. A read that finds other bytes there
/// has met another object, or a write that was not traced.
pub const SEALS: u64 = 8;

/// The value that an action or a dispatch logs when it runs.
pub const RAN: u64 = 0;
/// The value that a write logs if there is no room to keep it.
pub const OVERFLOW: u64 = u64::MAX;

/// How many bits a slot takes.
pub const SLOT_BITS: u32 = 30;
/// How many bits the hash of a field's name takes.
pub const NAME_BITS: u32 = 16;
/// The bits of a code that hold the hash of a field's name.
pub const NAME: u64 = ((1 << NAME_BITS) - 1) << (FLAG_BITS + SLOT_BITS);

/// What a read logs of the value that it saw.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Reading {
    /// The slot of the last write.
    pub writer: u32,
    /// The slot of the innermost call that is deciding on a callback, if the read lies within one.
    pub deciding: Option<u32>,
    /// Whether the write ran in one action, and the read in another.
    pub is_across_actions: bool,
}

impl Reading {
    /// Packs the reading into a value for the log.
    pub fn value(self) -> u64 {
        let deciding = self.deciding.map_or(0, |slot| u64::from(slot) + 1);
        let rest = u64::from(self.is_across_actions) << SLOT_BITS | deciding;
        rest << SLOT_BITS | (u64::from(self.writer) + 1)
    }

    /// Unpacks what [`Self::value`] gives. It is `None` for [`RAN`].
    pub fn from_value(value: u64) -> Option<Self> {
        let slot = |bits: u64| ((bits % (1 << SLOT_BITS)) as u32).checked_sub(1);
        Some(Self {
            writer: slot(value)?,
            deciding: slot(value >> SLOT_BITS),
            is_across_actions: value >> (2 * SLOT_BITS) == 1,
        })
    }
}
