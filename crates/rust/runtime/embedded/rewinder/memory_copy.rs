//! A copy of some regions of memory, in a mapping of its own.

use std::ffi::c_void;
use std::ptr::{copy_nonoverlapping, null_mut};

extern "C" {
    fn mmap(at: *mut c_void, len: usize, prot: i32, flags: i32, fd: i32, off: isize)
    -> *mut c_void;
    fn mprotect(at: *mut c_void, len: usize, prot: i32) -> i32;
    fn memcmp(one: *const c_void, other: *const c_void, len: usize) -> i32;
}

const READ: i32 = 1;
const READ_AND_WRITE: i32 = 3;
const PRIVATE_AND_ANONYMOUS: i32 = 0x22;

/// Memory that is mapped.
#[derive(Clone, Copy)]
pub struct Region {
    pub start: usize,
    pub end: usize,
}

pub struct Vault {
    room: Region,
    filled: usize,
}

impl Region {
    pub fn map(bytes: usize) -> Option<Self> {
        let flags = PRIVATE_AND_ANONYMOUS;
        // SAFETY: a new mapping overlaps nothing.
        let start = unsafe { mmap(null_mut(), bytes, READ_AND_WRITE, flags, -1, 0) } as usize;
        (start != usize::MAX).then(|| Self {
            start,
            end: start + bytes,
        })
    }

    pub fn bytes(self) -> usize {
        self.end - self.start
    }
}

impl Vault {
    pub fn new(bytes: usize) -> Option<Self> {
        let room = Region::map(bytes)?;
        Some(Self { room, filled: 0 })
    }

    pub fn clear(&mut self) {
        self.filled = 0;
    }

    /// False if they do not fit.
    pub fn keep(&mut self, regions: &[Region]) -> bool {
        self.clear();
        for region in regions {
            if region.bytes() > self.room.bytes() - self.filled {
                return false;
            }
            let to = (self.room.start + self.filled) as *mut u8;
            // SAFETY: both are mapped, and no region lies in a vault.
            unsafe { copy_nonoverlapping(region.start as *const u8, to, region.bytes()) };
            self.filled += region.bytes();
        }
        true
    }

    /// Keeps a stray write from changing it.
    pub fn lock(&self) {
        // SAFETY: the mapping is ours alone.
        unsafe { mprotect(self.room.start as _, self.room.bytes(), READ) };
    }

    /// Whether they are as they were kept.
    pub fn holds(&self, regions: &[Region]) -> bool {
        let mut at = 0;
        for region in regions {
            let (kept, bytes) = (self.room.start + at, region.bytes());
            // SAFETY: both are mapped.
            if bytes > self.filled - at
                || unsafe { memcmp(region.start as _, kept as _, bytes) } != 0
            {
                return false;
            }
            at += bytes;
        }
        at == self.filled
    }

    /// # Safety
    /// These must be the regions that were kept, and nothing may rely on what they hold now.
    pub unsafe fn put_back(&self, regions: &[Region]) {
        let mut from = self.room.start;
        for region in regions {
            copy_nonoverlapping(from as *const u8, region.start as *mut u8, region.bytes());
            from += region.bytes();
        }
    }
}
