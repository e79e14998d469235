//! This process's view of the memory that it shares with `lab`.

use std::ffi::c_void;
use std::ptr::null_mut;
use std::sync::atomic::{AtomicPtr, AtomicU64, AtomicUsize, Ordering::Relaxed};

use crate::layout::{self, ENTERED, ENTERED_WORDS, FLAGS, Header, MEMORY_FD, SIGNATURE};

extern "C" {
    fn pread(fd: i32, buffer: *mut c_void, count: usize, offset: isize) -> isize;
    fn lseek(fd: i32, offset: isize, whence: i32) -> isize;
    fn mmap(at: *mut c_void, len: usize, prot: i32, flags: i32, fd: i32, off: isize)
    -> *mut c_void;
}

const READ_AND_WRITE: i32 = 3;
const FROM_END: i32 = 2;
const SHARED: i32 = 1;

static MEMORY: AtomicPtr<AtomicU64> = AtomicPtr::new(null_mut());
static WORDS: AtomicUsize = AtomicUsize::new(0);

#[derive(Clone, Copy)]
pub struct Session(pub &'static [AtomicU64]);

impl Session {
    /// Maps the memory, if `lab` started this process.
    pub fn join() -> Option<Self> {
        let mut head = [0_u64; 2];
        // SAFETY: `head` has room for 16 bytes, and a new mapping overlaps nothing.
        let memory = unsafe {
            if pread(MEMORY_FD, head.as_mut_ptr().cast(), 16, 0) != 16 || head[0] != SIGNATURE {
                return None;
            }
            let bytes = lseek(MEMORY_FD, 0, FROM_END) as usize;
            WORDS.store(bytes / 8, Relaxed);
            mmap(null_mut(), bytes, READ_AND_WRITE, SHARED, MEMORY_FD, 0)
        };
        assert!(memory as isize != -1, "lab cannot map its shared memory");
        MEMORY.store(memory.cast(), Relaxed);
        Self::current()
    }

    /// `None` in a process that `lab` did not start, such as a build script.
    #[inline]
    pub fn current() -> Option<Self> {
        let memory = MEMORY.load(Relaxed);
        if memory.is_null() {
            return None;
        }
        // SAFETY: `join` mapped as many words as `WORDS` says, and nothing unmaps them.
        unsafe {
            let words = WORDS.load(Relaxed);
            std::hint::assert_unchecked(words >= FLAGS);
            Some(Self(std::slice::from_raw_parts(memory, words)))
        }
    }

    pub fn word(self, word: Header) -> &'static AtomicU64 {
        &self.0[word as usize]
    }

    pub fn get(self, word: Header) -> u64 {
        self.word(word).load(Relaxed)
    }

    pub fn set(self, word: Header, value: u64) {
        self.word(word).store(value, Relaxed);
    }

    pub fn entered(self) -> &'static [AtomicU64] {
        &self.0[ENTERED..ENTERED + ENTERED_WORDS]
    }

    /// Says that the slot ran, and sets these bits too. Returns all that are set.
    pub fn flag(self, slot: u32, bits: u64) -> u64 {
        let (flag, bits) = (&self.0[FLAGS + slot as usize], bits | 1);
        match flag.load(Relaxed) {
            set if set & bits == bits => set,
            _ => flag.fetch_or(bits, Relaxed) | bits,
        }
    }

    pub fn record(self, slot: u32) -> &'static [AtomicU64] {
        let (slots, cap) = (self.get(Header::Slots), self.get(Header::Cap));
        let start = |slot: u32| layout::record(slot as usize, slots as usize, cap as usize);
        &self.0[start(slot)..start(slot + 1)]
    }
}
