//! Finds all the memory that a test can write to.

use crate::os::memory::{self, Mapping, PAGE, Region};

/// The heap that is set aside for runs. A run that needs more makes a system call.
const HEAP_BYTES: usize = 64 << 20;
/// The size of the smallest stack on which tests are rewound.
const MIN_STACK_BYTES: usize = 384 << 10;
/// The most memory that a test may start with. With more to copy for each run, a fork is as cheap.
pub const MAX_FIXED_BYTES: usize = 4 << 20;
const MAX_REGIONS: usize = 64;
const MAX_LISTING_BYTES: usize = 16 << 10;

/// The writable memory of a test process. It holds nothing on the heap, which a run may corrupt.
#[derive(Clone, Copy)]
pub struct Writable {
    /// What is in use before the first run, apart from the test's stack.
    fixed: Regions,
    /// The end of the heap, which is unused before the first run.
    pub heap: Region,
    /// The part of the stack in which the frames of a run may lie.
    pub stack: Region,
    /// The kernel's code that reads a clock without a system call.
    pub clock_code: Option<Region>,
}

/// A list of regions that needs no heap.
#[derive(Clone, Copy)]
pub struct Regions {
    all: [Region; MAX_REGIONS],
    count: usize,
}

/// The parts of the stack and of the heap that a paused run uses.
#[derive(Clone, Copy)]
pub struct Extent {
    pub frames: Region,
    pub heap: Region,
}

impl Regions {
    pub fn as_slice(&self) -> &[Region] {
        &self.all[..self.count]
    }
}

impl Writable {
    /// `above_frames` is an address in a stack frame that outlives all runs. Returns `None` if the
    /// process holds something that cannot be put back. Nothing may allocate after this.
    #[inline(never)]
    pub fn find(above_frames: usize) -> Option<Self> {
        let mut stack = memory::own_stack()?;
        stack.end = above_frames;
        let mut buffer = [0; MAX_LISTING_BYTES];
        if memory::thread_count(&mut buffer)? != 2 || stack.bytes() < MIN_STACK_BYTES {
            return None;
        }
        let heap = memory::grow_heap(HEAP_BYTES)?;
        // The first two places are left for an extent.
        let (mut all, mut count, mut bytes, mut clock_code) = ([stack; MAX_REGIONS], 2, 0, None);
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
                stack
            } else {
                heap
            };
            for (start, end) in [(start, end.min(hole.start)), (start.max(hole.end), end)] {
                if start < end {
                    *all.get_mut(count)? = Region { start, end };
                    (count, bytes) = (count + 1, bytes + end - start);
                }
            }
        }
        (bytes <= MAX_FIXED_BYTES).then_some(Self {
            fixed: Regions { all, count },
            heap,
            stack,
            clock_code,
        })
    }

    /// The live part of the stack, given the stack pointer. Returns `None` if the run has moved to
    /// a stack of its own.
    pub fn frames_from(&self, start: usize) -> Option<Region> {
        let Region { end, .. } = self.stack;
        if self.stack.start <= start && start < end {
            Some(Region { start, end })
        } else {
            None
        }
    }

    /// What a run that is paused with these frames uses.
    pub fn extent(&self, frames: Region) -> Extent {
        let Region { start, end } = self.heap;
        // The page spans the header of the free block.
        let end = (end + PAGE)
            .saturating_sub(memory::free_at_heap_end())
            .clamp(start, end);
        let heap = Region { start, end };
        Extent { frames, heap }
    }

    /// All the memory in which a run of this extent may hold something.
    pub fn in_use(&self, extent: Extent) -> Regions {
        let mut regions = self.fixed;
        (regions.all[0], regions.all[1]) = (extent.frames, extent.heap);
        regions
    }
}
