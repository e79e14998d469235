//! A copy of all the memory that a test can write to.

use std::ffi::{c_int, c_void};
use std::fs::File;
use std::hint::black_box;
use std::io::Read;
use std::ptr::{copy_nonoverlapping, null_mut, write_bytes};

extern "C" {
    fn mallopt(option: c_int, value: c_int) -> c_int;
    fn malloc(bytes: usize) -> usize;
    fn free(block: usize);
    fn sbrk(increment: isize) -> usize;
    fn mmap(at: *mut c_void, len: usize, prot: i32, flags: i32, fd: i32, off: isize)
    -> *mut c_void;
    fn mprotect(at: *mut c_void, len: usize, prot: i32) -> i32;
    fn madvise(at: usize, len: usize, advice: i32) -> i32;
    fn pthread_self() -> usize;
    fn pthread_getattr_np(thread: usize, attributes: *mut [usize; 8]) -> i32;
    fn pthread_attr_getstack(of: *const [usize; 8], low: *mut usize, size: *mut usize) -> i32;
}

const TRIM_THRESHOLD: c_int = -1;
const MOST_MAPPINGS: c_int = -4;
const MOST_ARENAS: c_int = -8;
const READ: i32 = 1;
const READ_AND_WRITE: i32 = 3;
const PRIVATE_AND_ANONYMOUS: i32 = 0x22;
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

#[derive(Clone, Copy)]
struct Region {
    start: usize,
    end: usize,
}

/// It holds nothing on the heap, which a run may corrupt.
pub struct Snapshot {
    regions: [Region; MAX_REGIONS],
    count: usize,
    copy: *mut u8,
    unused_heap: Region,
    stack_start: usize,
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
        let mut snapshot = Self {
            regions: [stack; MAX_REGIONS],
            count: 0,
            copy: null_mut(),
            unused_heap,
            stack_start: stack.start,
        };
        let frames = Region {
            end: above_frames,
            ..stack
        };
        for line in read("/proc/self/maps", &mut buffer)?.lines() {
            let (addresses, rest) = line.split_once(' ')?;
            // The main thread is idle, and the session must keep what the runs write to it.
            let is_kept = rest.ends_with("[stack]") || rest.ends_with("/memfd:lab (deleted)");
            match rest.as_bytes() {
                _ if is_kept => continue,
                [_, b'-', ..] => continue,
                [b'r', b'w', _, b'p', ..] => {}
                _ => return None,
            }
            let (start, end) = addresses.split_once('-')?;
            let start = usize::from_str_radix(start, 16).ok()?;
            let end = usize::from_str_radix(end, 16).ok()?;
            let hole = if (start..end).contains(&above_frames) {
                frames
            } else {
                unused_heap
            };
            snapshot.add(start, end.min(hole.start))?;
            snapshot.add(start.max(hole.end), end)?;
        }
        snapshot.fill()
    }

    /// Puts the memory back. What was unused becomes zero, so that even a run that reads it cannot
    /// tell which ran before.
    ///
    /// # Safety
    /// No other thread may run, and nothing that was allocated since may be used again.
    #[inline(never)]
    pub unsafe fn restore(&self) {
        let mut from = self.copy;
        for region in &self.regions[..self.count] {
            copy_nonoverlapping(from, region.start as *mut u8, region.end - region.start);
            from = from.add(region.end - region.start);
        }
        let Region { start, end } = self.unused_heap;
        write_bytes(start as *mut u8, 0, WARM_BYTES);
        madvise(start + WARM_BYTES, end - start - WARM_BYTES, DISCARD);
        let below_us = black_box(&raw const from) as usize - OWN_FRAMES;
        let warm = (below_us - WARM_BYTES) / PAGE * PAGE;
        write_bytes(warm as *mut u8, 0, below_us - warm);
        madvise(self.stack_start, warm - self.stack_start, DISCARD);
    }

    fn add(&mut self, start: usize, end: usize) -> Option<()> {
        if start < end {
            *self.regions.get_mut(self.count)? = Region { start, end };
            self.count += 1;
        }
        Some(())
    }

    fn fill(mut self) -> Option<Self> {
        let regions = &self.regions[..self.count];
        let bytes = regions.iter().map(|it| it.end - it.start).sum();
        if bytes > MAX_BYTES {
            return None;
        }
        // SAFETY: a new mapping overlaps nothing, and has room for all regions, which are mapped.
        unsafe {
            let copy = mmap(
                null_mut(),
                bytes,
                READ_AND_WRITE,
                PRIVATE_AND_ANONYMOUS,
                -1,
                0,
            );
            if copy as isize == -1 {
                return None;
            }
            self.copy = copy.cast();
            let mut to = self.copy;
            for region in regions {
                copy_nonoverlapping(region.start as *const u8, to, region.end - region.start);
                to = to.add(region.end - region.start);
            }
            mprotect(copy, bytes, READ);
        }
        Some(self)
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
