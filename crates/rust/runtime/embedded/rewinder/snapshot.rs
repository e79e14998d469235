//! A copy of all the memory that a test can write to.

use std::ffi::c_int;
use std::fs::File;
use std::hint::black_box;
use std::io::Read;
use std::ptr::write_bytes;

use crate::vault::{Region, Vault};

extern "C" {
    fn mallopt(option: c_int, value: c_int) -> c_int;
    fn malloc(bytes: usize) -> usize;
    fn free(block: usize);
    fn mallinfo() -> HeapFigures;
    fn sbrk(increment: isize) -> usize;
    fn madvise(at: usize, len: usize, advice: i32) -> i32;
    fn pthread_self() -> usize;
    fn pthread_getattr_np(thread: usize, attributes: *mut [usize; 8]) -> i32;
    fn pthread_attr_getstack(of: *const [usize; 8], low: *mut usize, size: *mut usize) -> i32;
}

const TRIM_THRESHOLD: c_int = -1;
const MOST_MAPPINGS: c_int = -4;
const MOST_ARENAS: c_int = -8;
const DISCARD: i32 = 4;

const PAGE: usize = 4096;
/// A run that needs more heap makes a system call for it.
const HEAP_BYTES: usize = 64 << 20;
/// So much of the unused heap and stack is zeroed by us, and the rest by the kernel.
const WARM_BYTES: usize = 96 << 10;
/// Room for our own calls while the stack is zeroed.
const OWN_FRAMES: usize = 2048;
/// With more to copy, a fork is as cheap.
const MAX_BYTES: usize = 4 << 20;
const MAX_REGIONS: usize = 64;
const MAX_LISTING_BYTES: usize = 16 << 10;
/// In /proc/self/stat, counted from the end of the name.
const THREADS_FIELD: usize = 18;

#[repr(C)]
struct HeapFigures {
    others: [c_int; 9],
    free_at_end: c_int,
}

/// It holds nothing on the heap, which a run may corrupt.
pub struct Snapshot {
    regions: [Region; MAX_REGIONS],
    count: usize,
    copy: Vault,
    unused_heap: Region,
    /// Where the frames of a run may lie.
    frames: Region,
    /// The kernel's code that reads a clock without a system call.
    pub clock_code: Option<Region>,
}

/// Has every thread allocate from the main heap, which then never shrinks.
pub fn use_one_heap() {
    // SAFETY: these only tune the allocator.
    unsafe {
        mallopt(MOST_ARENAS, 1);
        mallopt(MOST_MAPPINGS, 0);
        mallopt(TRIM_THRESHOLD, c_int::MAX);
    }
}

impl Snapshot {
    /// `above_frames` is an address in a frame that outlives all runs. `None` if the process holds
    /// what cannot be put back.
    #[inline(never)]
    pub fn take(above_frames: usize) -> Option<Self> {
        let stack = own_stack()?;
        let mut buffer = [0; MAX_LISTING_BYTES];
        let status = read("/proc/self/stat", &mut buffer)?;
        if status.rsplit(')').next()?.split(' ').nth(THREADS_FIELD)? != "2"
            || stack.end - stack.start < 4 * WARM_BYTES
        {
            return None;
        }
        // Nothing may allocate from here on, as that would move the start of the unused heap.
        let unused_heap = grow_heap()?;
        let (mut regions, mut count, mut clock_code) = ([stack; MAX_REGIONS], 0, None);
        let frames = Region {
            end: above_frames,
            ..stack
        };
        for line in read("/proc/self/maps", &mut buffer)?.lines() {
            let (addresses, rest) = line.split_once(' ')?;
            let (start, end) = addresses.split_once('-')?;
            let start = usize::from_str_radix(start, 16).ok()?;
            let end = usize::from_str_radix(end, 16).ok()?;
            if rest.ends_with("[vdso]") {
                clock_code = Some(Region { start, end });
            }
            // The main thread is idle, and the session must keep what the runs write to it.
            let is_kept = rest.ends_with("[stack]") || rest.ends_with("/memfd:lab (deleted)");
            match rest.as_bytes() {
                _ if is_kept => continue,
                [_, b'-', ..] => continue,
                [b'r', b'w', _, b'p', ..] => {}
                _ => return None,
            }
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
        let bytes = regions[..count].iter().map(|it| it.bytes()).sum();
        if bytes > MAX_BYTES {
            return None;
        }
        let mut copy = Vault::new(bytes)?;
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

    /// Puts the memory back. What was unused becomes zero, so that even a run that reads it cannot
    /// tell which ran before.
    ///
    /// # Safety
    /// No other thread may run, and nothing that was allocated since may be used again.
    #[inline(never)]
    pub unsafe fn restore(&self) {
        self.copy.put_back(&self.regions[..self.count]);
        let Region { start, end } = self.unused_heap;
        write_bytes(start as *mut u8, 0, WARM_BYTES);
        madvise(start + WARM_BYTES, end - start - WARM_BYTES, DISCARD);
        let below_us = black_box(&raw const start) as usize - OWN_FRAMES;
        let warm = (below_us - WARM_BYTES) / PAGE * PAGE;
        write_bytes(warm as *mut u8, 0, below_us - warm);
        madvise(self.frames.start, warm - self.frames.start, DISCARD);
    }

    /// The live part of the stack. `None` if the run has moved to a stack of its own.
    pub fn frames_from(&self, start: usize) -> Option<Region> {
        let Region { end, .. } = self.frames;
        if self.frames.start <= start && start < end {
            Some(Region { start, end })
        } else {
            None
        }
    }

    /// All other memory in which the run may hold something: so many of these regions.
    pub fn in_use(&self) -> ([Region; MAX_REGIONS + 1], usize) {
        let Region { start, end } = self.unused_heap;
        // SAFETY: it only reads. The page spans the header of the free block.
        let used_end = end + PAGE - unsafe { mallinfo() }.free_at_end as usize;
        let end = used_end.clamp(start, end);
        let mut regions = [Region { start, end }; MAX_REGIONS + 1];
        regions[1..].copy_from_slice(&self.regions);
        (regions, self.count + 1)
    }
}

/// With the thread's own variables at its end.
fn own_stack() -> Option<Region> {
    let (mut attributes, mut start, mut bytes) = ([0; 8], 0, 0);
    // SAFETY: the attributes take 56 bytes, and all pointers are to live values.
    let is_known = unsafe {
        pthread_getattr_np(pthread_self(), &mut attributes) == 0
            && pthread_attr_getstack(&attributes, &mut start, &mut bytes) == 0
    };
    is_known.then_some(Region {
        start,
        end: start + bytes,
    })
}

/// Returns the pages of the heap that hold nothing. A block this large can only come from its end.
fn grow_heap() -> Option<Region> {
    // SAFETY: the block is not used, and an increment of 0 only asks.
    let (block, end) = unsafe {
        let block = black_box(malloc(black_box(HEAP_BYTES)));
        free(block);
        (block, sbrk(0))
    };
    let start = block.next_multiple_of(PAGE);
    (block != 0 && block + HEAP_BYTES <= end).then_some(Region { start, end })
}

/// `None` if it does not fit.
fn read<'a>(path: &str, buffer: &'a mut [u8]) -> Option<&'a str> {
    let (mut file, mut filled) = (File::open(path).ok()?, 0);
    while filled < buffer.len() {
        match file.read(&mut buffer[filled..]).ok()? {
            0 => return std::str::from_utf8(&buffer[..filled]).ok(),
            bytes => filled += bytes,
        }
    }
    None
}
