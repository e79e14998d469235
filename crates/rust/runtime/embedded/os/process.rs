//! Processes, their environment, and the memory that they share.

use std::ffi::{CStr, c_char, c_int, c_ulong, c_void};
use std::ptr::null_mut;
use std::sync::atomic::AtomicU64;

extern "C" {
    #[cfg(target_os = "linux")]
    static environ: *const *mut c_char;
    fn _exit(code: c_int) -> !;
    #[cfg(target_os = "macos")]
    fn _NSGetEnviron() -> *const *const *mut c_char;
    #[cfg(target_os = "linux")]
    fn clearenv() -> c_int;
    fn fork() -> c_int;
    fn getenv(name: *const c_char) -> *mut c_char;
    fn lseek(fd: c_int, offset: isize, whence: c_int) -> isize;
    fn mmap(at: usize, len: usize, prot: c_int, flags: c_int, fd: c_int, offset: isize) -> usize;
    fn pause() -> c_int;
    #[cfg(target_os = "linux")]
    pub(super) fn prctl(option: c_int, ...) -> c_int;
    fn pread(fd: c_int, buffer: *mut c_void, count: usize, offset: isize) -> isize;
    fn pthread_self() -> usize;
    fn setrlimit(resource: c_int, limits: *const [c_ulong; 2]) -> c_int;
    fn waitpid(pid: c_int, status: *mut c_int, options: c_int) -> c_int;
}

const MAP_SHARED: c_int = 1;
const MAP_FIXED: c_int = 0x10;
const PRIVATE_AND_ANONYMOUS: c_int = if cfg!(target_os = "macos") {
    0x1002
} else {
    0x22
};
const PROT_NONE: c_int = 0;
const PROT_READ_WRITE: c_int = 3;
const PR_SET_CHILD_SUBREAPER: c_int = 36;
const RLIMIT_DATA: c_int = 2;
const SEEK_END: c_int = 2;
const WNOHANG: c_int = 1;

/// The size of a guard region, which is whole pages on every system.
const GUARD_BYTES: usize = 1 << 16;

/// The path under which a process finds its own executable.
pub const OWN_EXECUTABLE: &str = "/proc/self/exe";

/// The two ways in which [`fork_and_wait`] returns.
pub enum Forked {
    InChild,
    /// This is the parent, and the child has ended with this wait status.
    ChildEnded(i32),
}

/// Forks, and has the parent wait for the child. Returns `None` if either fails.
///
/// # Safety
/// The process must have one thread.
pub unsafe fn fork_and_wait() -> Option<Forked> {
    let mut status = 0;
    match fork() {
        0 => Some(Forked::InChild),
        child if child > 0 && waitpid(child, &mut status, 0) == child => {
            Some(Forked::ChildEnded(status))
        }
        _ => None,
    }
}

/// Makes this process the parent of each descendant whose own parent ends. Only Linux can.
pub fn adopt_orphans() {
    // SAFETY: it touches no memory. If it fails, we only miss orphans that leave the process group.
    #[cfg(target_os = "linux")]
    unsafe {
        prctl(PR_SET_CHILD_SUBREAPER, 1_usize);
    }
}

/// Whether this process has a child that it has not waited for.
pub fn has_children() -> bool {
    // SAFETY: the pointer is to a live integer.
    unsafe { waitpid(-1, &mut 0, WNOHANG) != -1 }
}

/// Ends the process at once, without destructors or exit handlers.
pub fn exit(code: i32) -> ! {
    // SAFETY: always sound.
    unsafe { _exit(code) }
}

/// Blocks the calling thread for good, without touching any memory.
pub fn idle() -> ! {
    loop {
        // SAFETY: always sound.
        unsafe { pause() };
    }
}

/// The id of the calling thread. It can be asked for before `main`, and allocates nothing.
pub fn thread_id() -> usize {
    // SAFETY: always sound.
    unsafe { pthread_self() }
}

/// Caps the heap of this process, unless a lower cap is in force.
pub fn limit_heap(bytes: u32) {
    // SAFETY: the pointer is to a live array.
    unsafe { setrlimit(RLIMIT_DATA, &[bytes.into(); 2]) };
}

/// Removes all environment variables.
///
/// # Safety
/// The process must have one thread.
#[cfg(target_os = "linux")]
pub unsafe fn clear_environment() {
    clearenv();
}

/// The value of an environment variable as `getenv` finds it, or null.
///
/// # Safety
/// No other thread may change the environment.
pub unsafe fn variable(name: &CStr) -> *mut c_char {
    getenv(name.as_ptr())
}

/// Finds the value of an environment variable, or null, without a call of `getenv`.
///
/// # Safety
/// No other thread may change the environment.
pub unsafe fn search_environment(name: &[u8]) -> *mut c_char {
    #[cfg(target_os = "linux")]
    let mut entry = environ;
    #[cfg(target_os = "macos")]
    let mut entry = *_NSGetEnviron();
    while !entry.is_null() && !(*entry).is_null() {
        let rest = CStr::from_ptr(*entry).to_bytes().strip_prefix(name);
        if !name.is_empty() && rest.is_some_and(|rest| rest.starts_with(b"=")) {
            return (*entry).add(name.len() + 1);
        }
        entry = entry.add(1);
    }
    null_mut()
}

/// Maps the whole file that is open at `fd` for good, if its first word is `signature`.
///
/// It lies between two guard regions. A mutant that overruns its stack or a buffer then crashes, and
/// cannot change what `lab` has asked of later runs.
pub fn map_shared(fd: i32, signature: u64) -> Option<&'static [AtomicU64]> {
    let mut first = 0_u64;
    // SAFETY: `first` has room for 8 bytes. The file takes the place of memory that was just reserved,
    // and the slice spans it.
    unsafe {
        if pread(fd, (&raw mut first).cast(), 8, 0) != 8 || first != signature {
            return None;
        }
        let bytes = lseek(fd, 0, SEEK_END) as usize;
        let reserved = map(
            0,
            bytes + 2 * GUARD_BYTES,
            PROT_NONE,
            PRIVATE_AND_ANONYMOUS,
            -1,
        );
        let fixed = MAP_SHARED | MAP_FIXED;
        let start = reserved
            .and_then(|room| map(room + GUARD_BYTES, bytes, PROT_READ_WRITE, fixed, fd))
            .expect("lab cannot map its shared memory");
        Some(std::slice::from_raw_parts(start as _, bytes / 8))
    }
}

/// Maps new, zeroed memory, and returns its address.
pub(super) fn map_private(bytes: usize) -> Option<usize> {
    // SAFETY: a new mapping overlaps nothing.
    unsafe { map(0, bytes, PROT_READ_WRITE, PRIVATE_AND_ANONYMOUS, -1) }
}

/// Makes a mapping, and returns its address.
///
/// # Safety
/// With `MAP_FIXED`, nothing may be in use in the `bytes` from `at`.
unsafe fn map(at: usize, bytes: usize, access: c_int, flags: c_int, fd: c_int) -> Option<usize> {
    let start = mmap(at, bytes, access, flags, fd, 0);
    (start != usize::MAX).then_some(start)
}
