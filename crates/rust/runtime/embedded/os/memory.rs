//! The mappings, the heap and the stack of this process, as Linux and glibc arrange them.

use std::ffi::{c_char, c_int, c_void};
use std::fs::File;
use std::hint::black_box;
use std::io::Read;

use super::process::{map_private, thread_id};

extern "C" {
    fn mallopt(option: c_int, value: c_int) -> c_int;
    fn malloc(bytes: usize) -> usize;
    fn free(block: usize);
    fn mallinfo() -> HeapFigures;
    fn sbrk(increment: isize) -> usize;
    fn madvise(at: usize, len: usize, advice: i32) -> i32;
    fn memcmp(one: *const c_void, other: *const c_void, len: usize) -> c_int;
    fn dlsym(library: usize, name: *const c_char) -> Option<extern "C" fn()>;
    fn pthread_getattr_np(thread: usize, attributes: *mut [usize; 8]) -> i32;
    fn pthread_attr_getstack(of: *const [usize; 8], low: *mut usize, size: *mut usize) -> i32;
}

const TRIM_THRESHOLD: c_int = -1;
const MOST_MAPPINGS: c_int = -4;
const MOST_ARENAS: c_int = -8;
const DISCARD: i32 = 4;

pub const PAGE: usize = 4096;
/// The field of /proc/self/stat that counts the threads, from the end of the name on.
const THREADS_FIELD: usize = 18;

#[repr(C)]
struct HeapFigures {
    others: [c_int; 9],
    free_at_end: c_int,
}

/// A range of addresses that is mapped.
#[derive(Clone, Copy)]
pub struct Region {
    pub start: usize,
    pub end: usize,
}

/// How a memory mapping is treated in the snapshot that is restored between mutant runs.
#[derive(Debug, PartialEq)]
pub enum Mapping {
    /// The kernel's code that reads a clock without a system call.
    ClockCode,
    /// Memory that is not restored: what is read-only, the idle main thread's stack, and the memory
    /// shared with `lab`, which must keep the results of the runs.
    Ignored,
    /// Private memory that a test run can write to.
    Writable,
}

impl Region {
    /// Maps new, zeroed memory, which stays for good.
    pub fn map(bytes: usize) -> Option<Self> {
        let start = map_private(bytes)?;
        let end = start + bytes;
        Some(Self { start, end })
    }

    pub fn bytes(self) -> usize {
        self.end - self.start
    }
}

/// Whether two addresses hold the same bytes, which need not be initialised.
///
/// # Safety
/// Both ranges must be mapped.
pub unsafe fn are_equal(one: usize, other: usize, bytes: usize) -> bool {
    memcmp(one as _, other as _, bytes) == 0
}

/// Has the kernel zero the private pages from `start` to `end`.
///
/// # Safety
/// Nothing may rely on what they hold.
pub unsafe fn discard(start: usize, end: usize) {
    madvise(start, end - start, DISCARD);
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

/// How many bytes at the end of the heap are free.
pub fn free_at_heap_end() -> usize {
    // SAFETY: it only reads.
    unsafe { mallinfo() }.free_at_end as usize
}

/// Finds the function that runs the destructors of the calling thread's thread-locals.
pub fn thread_local_dropper() -> Option<extern "C" fn()> {
    // SAFETY: the name ends in a zero, and glibc's function of that name has this type.
    unsafe { dlsym(0, c"__call_tls_dtors".as_ptr()) }
}

/// Counts the threads of this process. It reads into `buffer`, so as not to allocate.
pub fn thread_count(buffer: &mut [u8]) -> Option<usize> {
    let after_name = read("/proc/self/stat", buffer)?.rsplit(')').next()?;
    after_name.split(' ').nth(THREADS_FIELD)?.parse().ok()
}

/// Reads the mappings of this process into `buffer`, one a line, for [`parse_mapping`].
pub fn list_mappings(buffer: &mut [u8]) -> Option<&str> {
    read("/proc/self/maps", buffer)
}

/// Reads one line of [`list_mappings`]. Returns `None` for memory that could not be put back, such
/// as a writable mapping that another process shares.
pub fn parse_mapping(line: &str) -> Option<(Region, Mapping)> {
    let (addresses, rest) = line.split_once(' ')?;
    let (start, end) = addresses.split_once('-')?;
    let start = usize::from_str_radix(start, 16).ok()?;
    let end = usize::from_str_radix(end, 16).ok()?;
    let mapping = match rest.as_bytes() {
        _ if rest.ends_with("[stack]") || rest.ends_with("/memfd:lab (deleted)") => {
            Mapping::Ignored
        }
        [_, b'-', ..] if rest.ends_with("[vdso]") => Mapping::ClockCode,
        [_, b'-', ..] => Mapping::Ignored,
        [b'r', b'w', _, b'p', ..] => Mapping::Writable,
        _ => return None,
    };
    Some((Region { start, end }, mapping))
}

/// Finds the stack of the calling thread, which has the thread's own variables at its end.
pub fn own_stack() -> Option<Region> {
    let (mut attributes, mut start, mut bytes) = ([0; 8], 0, 0);
    // SAFETY: the attributes take 56 bytes, and all pointers are to live values.
    let is_known = unsafe {
        pthread_getattr_np(thread_id(), &mut attributes) == 0
            && pthread_attr_getstack(&attributes, &mut start, &mut bytes) == 0
    };
    is_known.then_some(Region {
        start,
        end: start + bytes,
    })
}

/// Grows the heap by so many bytes, and returns the pages at its end that hold nothing. The size
/// must be so large that no free block inside the heap has it.
pub fn grow_heap(bytes: usize) -> Option<Region> {
    // SAFETY: the block is not used, and an increment of 0 only asks.
    let (block, end) = unsafe {
        let block = black_box(malloc(black_box(bytes)));
        free(block);
        (block, sbrk(0))
    };
    let start = block.next_multiple_of(PAGE);
    (block != 0 && block + bytes <= end).then_some(Region { start, end })
}

/// Reads a file without allocating. Returns `None` if it does not fit into `buffer`.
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

#[cfg(test)]
mod tests {
    use super::*;

    #[track_caller]
    fn check(rest: &str, expected: Option<Mapping>) {
        let parsed = parse_mapping(&format!("1000-3000 {rest}"));
        let found = parsed.map(|(region, mapping)| (region.start, region.bytes(), mapping));
        assert_eq!(found, expected.map(|mapping| (4096, 8192, mapping)));
    }

    #[test]
    fn only_private_memory_can_be_put_back() {
        check("rw-p 00000000 00:00 0  [heap]", Some(Mapping::Writable));
        check("r-xp 00000000 08:01 7  /bin/test", Some(Mapping::Ignored));
        check("r-xp 00000000 00:00 0  [vdso]", Some(Mapping::ClockCode));
        check(
            "rw-s 00000000 00:01 9  /memfd:lab (deleted)",
            Some(Mapping::Ignored),
        );
        check("rw-s 00000000 08:01 7  /data", None);
    }
}
