//! A copy of all the memory that a test can write to.

use std::hint::black_box;
use std::ptr::write_bytes;

use crate::memory_copy::MemoryCopy;
use crate::os::memory::{self, Mapping, PAGE, Region};

/// The heap that is set aside for runs. A run that needs more makes a system call, which ends the
/// batch.
const HEAP_BYTES: usize = 64 << 20;
/// How much of the unused heap and stack the rewinder zeroes itself. The kernel zeroes the rest.
const WARM_BYTES: usize = 96 << 10;
/// The bytes of stack that are left alone for the rewinder's own calls while it zeroes the stack.
const OWN_FRAMES: usize = 2048;
/// The size of the largest snapshot. With more to copy, a fork is as cheap.
const MAX_BYTES: usize = 4 << 20;
const MAX_REGIONS: usize = 64;
const MAX_LISTING_BYTES: usize = 16 << 10;

/// The writable memory of a test process before its first mutant run, to be restored after each.
/// The struct holds nothing on the heap, which a run may corrupt.
pub struct Snapshot {
    regions: [Region; MAX_REGIONS],
    count: usize,
    copy: MemoryCopy,
    unused_heap: Region,
    /// The part of the stack in which the frames of a run may lie.
    frames: Region,
    /// The kernel's code that reads a clock without a system call.
    pub clock_code: Option<Region>,
}

impl Snapshot {
    /// Copies the writable memory. `above_frames` is an address in a stack frame that outlives all
    /// runs. Returns `None` if the process holds something that cannot be put back.
    #[inline(never)]
    pub fn take(above_frames: usize) -> Option<Self> {
        let stack = memory::own_stack()?;
        let mut buffer = [0; MAX_LISTING_BYTES];
        if memory::thread_count(&mut buffer)? != 2 || stack.bytes() < 4 * WARM_BYTES {
            return None;
        }
        // Nothing may allocate from here on, as that would move the start of the unused heap.
        let unused_heap = memory::grow_heap(HEAP_BYTES)?;
        let (mut regions, mut count, mut clock_code) = ([stack; MAX_REGIONS], 0, None);
        let frames = Region {
            end: above_frames,
            ..stack
        };
        for line in memory::list_mappings(&mut buffer)?.lines() {
            let (region, mapping) = memory::parse_mapping(line)?;
            if mapping == Mapping::ClockCode {
                clock_code = Some(region);
            }
            if mapping != Mapping::Writable {
                continue;
            }
            let Region { start, end } = region;
            let hole = if (start..end).contains(&above_frames) {
                frames
            } else {
                unused_heap
            };
            for (start, end) in [(start, end.min(hole.start)), (start.max(hole.end), end)] {
                if start < end {
                    *regions.get_mut(count)? = Region { start, end };
                    count += 1;
                }
            }
        }
        let bytes = regions[..count].iter().map(|region| region.bytes()).sum();
        if bytes > MAX_BYTES {
            return None;
        }
        let mut copy = MemoryCopy::new(bytes)?;
        copy.keep(&regions[..count]);
        copy.lock();
        Some(Self {
            regions,
            count,
            copy,
            unused_heap,
            frames,
            clock_code,
        })
    }

    /// Restores the process's memory to the snapshot. What was unused becomes zero, so that even a
    /// test that reads it cannot tell which mutant ran before.
    ///
    /// # Safety
    /// No other thread may run, and nothing that was allocated since may be used again.
    #[inline(never)]
    pub unsafe fn restore(&self) {
        self.copy.put_back(&self.regions[..self.count]);
        let Region { start, end } = self.unused_heap;
        write_bytes(start as *mut u8, 0, WARM_BYTES);
        memory::discard(start + WARM_BYTES, end);
        let below_us = black_box(&raw const start) as usize - OWN_FRAMES;
        let warm = (below_us - WARM_BYTES) / PAGE * PAGE;
        write_bytes(warm as *mut u8, 0, below_us - warm);
        memory::discard(self.frames.start, warm);
    }

    /// The live part of the stack, given the stack pointer. Returns `None` if the run has moved to
    /// a stack of its own.
    pub fn frames_from(&self, start: usize) -> Option<Region> {
        let Region { end, .. } = self.frames;
        if self.frames.start <= start && start < end {
            Some(Region { start, end })
        } else {
            None
        }
    }

    /// The memory outside the stack in which a run may hold something, as an array of regions and
    /// the number of them that count.
    pub fn in_use(&self) -> ([Region; MAX_REGIONS + 1], usize) {
        let Region { start, end } = self.unused_heap;
        // The page spans the header of the free block.
        let used_end = end + PAGE - memory::free_at_heap_end();
        let end = used_end.clamp(start, end);
        let mut regions = [Region { start, end }; MAX_REGIONS + 1];
        regions[1..].copy_from_slice(&self.regions);
        (regions, self.count + 1)
    }
}
