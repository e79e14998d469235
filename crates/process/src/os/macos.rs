//! The calls that only macOS has.

pub mod processes;
mod seatbelt;

use std::path::PathBuf;

pub(crate) use seatbelt::confine;

/// The environment variable that has the loader add a library to a program.
pub const PRELOAD_VARIABLE: &str = "DYLD_INSERT_LIBRARIES";
/// The folder in which the kernel shows devices. Its files change from one moment to the next.
pub const KERNEL_FOLDERS: [&str; 1] = ["/dev"];

/// The bytes of memory that can be had without swapping. macOS fills what is free with caches, so
/// this is taken to be half of all.
pub fn available_memory() -> u64 {
    // SAFETY: it only reads a number.
    let setting = |name| u64::try_from(unsafe { libc::sysconf(name) });
    match (setting(libc::_SC_PHYS_PAGES), setting(libc::_SC_PAGESIZE)) {
        (Ok(pages), Ok(bytes)) => pages * bytes / 2,
        _ => u64::MAX,
    }
}

/// The folders on which something is mounted. Only overlays need them, and macOS has none.
pub fn mount_points() -> Option<Vec<PathBuf>> {
    None
}
