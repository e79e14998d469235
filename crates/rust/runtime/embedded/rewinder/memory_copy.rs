//! A copy of some regions of memory, in a mapping of its own.

use std::ptr::copy_nonoverlapping;

use crate::os::batch_filter::set_writable;
use crate::os::memory::{Region, are_equal};

pub struct MemoryCopy {
    room: Region,
    filled: usize,
}

impl MemoryCopy {
    pub fn new(bytes: usize) -> Option<Self> {
        let room = Region::map(bytes)?;
        Some(Self { room, filled: 0 })
    }

    pub fn clear(&mut self) {
        self.filled = 0;
    }

    /// Saves the content of these memory regions in place of the last copy. If they do not fit, it
    /// returns false and changes nothing.
    pub fn keep(&mut self, regions: &[Region]) -> bool {
        let mut bytes = 0;
        for region in regions {
            bytes += region.bytes();
        }
        if bytes > self.room.bytes() {
            return false;
        }
        self.clear();
        for region in regions {
            let to = (self.room.start + self.filled) as *mut u8;
            // SAFETY: both are mapped, and no region lies in a copy.
            unsafe { copy_nonoverlapping(region.start as *const u8, to, region.bytes()) };
            self.filled += region.bytes();
        }
        true
    }

    /// Does what [`Self::keep`] does, and leaves the copy read-only, so that a test's stray write
    /// cannot change it.
    pub fn keep_locked(&mut self, regions: &[Region]) -> bool {
        set_writable(self.room, true);
        let fits = self.keep(regions);
        set_writable(self.room, false);
        fits
    }

    /// Whether these memory regions still hold exactly what was saved from them.
    pub fn holds(&self, regions: &[Region]) -> bool {
        let mut at = 0;
        for region in regions {
            let (kept, bytes) = (self.room.start + at, region.bytes());
            // SAFETY: both are mapped.
            if bytes > self.filled - at || !unsafe { are_equal(region.start, kept, bytes) } {
                return false;
            }
            at += bytes;
        }
        at == self.filled
    }

    /// Writes the copy back to the regions that it came from.
    ///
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_change_is_seen_and_undone() {
        let regions = [3, 5].map(|bytes| Region::map(bytes).unwrap());
        assert!(!MemoryCopy::new(7).unwrap().keep(&regions));
        let mut copy = MemoryCopy::new(8).unwrap();
        assert!(copy.keep(&regions) && copy.holds(&regions) && !copy.holds(&regions[..1]));
        // SAFETY: the regions are this test's own.
        unsafe {
            *((regions[1].end - 1) as *mut u8) = 1;
            assert!(!copy.holds(&regions));
            copy.put_back(&regions);
        }
        assert!(copy.holds(&regions));
    }
}
