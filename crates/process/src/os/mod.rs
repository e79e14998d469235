//! Every call to the operating system that std does not offer.
//!
//! `native` is the module of the system at hand. The *portable path* uses only `posix`, and what
//! both `linux` and `macos` offer: a table of processes, and a sandbox that denies.

#[cfg(target_os = "linux")]
pub mod linux;
#[cfg(target_os = "macos")]
pub mod macos;
pub mod posix;

use std::fs::File;
use std::io;
use std::sync::LazyLock;

#[cfg(target_os = "linux")]
pub use linux as native;
#[cfg(target_os = "macos")]
pub use macos as native;

/// Whether `lab` does without the mechanisms that only Linux has. On Linux, `LAB_PORTABLE=1` asks
/// for that.
pub fn is_portable() -> bool {
    static IS_ASKED_FOR: LazyLock<bool> = LazyLock::new(|| {
        std::env::var_os("LAB_PORTABLE").is_some_and(|value| !value.is_empty() && value != "0")
    });
    !cfg!(target_os = "linux") || *IS_ASKED_FOR
}

/// Makes a file with no name to clean up.
pub fn anonymous_file() -> io::Result<File> {
    #[cfg(target_os = "linux")]
    if !is_portable() {
        return linux::file_in_memory();
    }
    tempfile::tempfile()
}
