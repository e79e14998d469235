//! What a user can do about an error of the operating system.

use std::io::{self, ErrorKind};

/// The fix for an error whose cause is the state of the machine, such as a full disk.
///
/// It is `None` where the fix depends on what the file is for, as for one that does not exist.
pub fn advice(error: &io::Error) -> Option<&'static str> {
    // Rust has no `ErrorKind` for these.
    match error.raw_os_error() {
        Some(libc::EMFILE | libc::ENFILE) => {
            return Some("lower --jobs, or raise the limit on open files (`ulimit -n`)");
        }
        Some(libc::ELOOP) => return Some("remove the loop of symbolic links in its path"),
        _ => {}
    }
    match error.kind() {
        ErrorKind::PermissionDenied => Some("check its permissions, and those of its folders"),
        ErrorKind::StorageFull => Some("free some space on that disk"),
        ErrorKind::QuotaExceeded => Some("free some space within your disk quota"),
        ErrorKind::ReadOnlyFilesystem => Some("use a file system that can be written"),
        ErrorKind::FileTooLarge => Some("raise the limit on the size of files (`ulimit -f`)"),
        ErrorKind::OutOfMemory => Some("lower --jobs, or free some memory"),
        ErrorKind::WouldBlock => {
            Some("lower --jobs, or raise the limit on processes (`ulimit -u`)")
        }
        ErrorKind::InvalidFilename => Some("use a shorter path"),
        _ => None,
    }
}

/// The advice that ends a message about a program that could not be started. It may be empty.
pub(crate) fn after_start(error: &io::Error) -> String {
    let fix = match error.kind() {
        ErrorKind::NotFound => Some("check that it is installed and on the PATH"),
        _ => advice(error),
    };
    fix.map(|fix| format!("; {fix}")).unwrap_or_default()
}

/// The advice that ends a message about a file. It may be empty. Only the cache is written to, so
/// for any action but reading it may suggest another cache.
pub(crate) fn after_file(action: &str, error: &io::Error) -> String {
    let mut text = advice(error).map_or(String::new(), |fix| format!("; {fix}"));
    let depends_on_place = matches!(
        error.kind(),
        ErrorKind::PermissionDenied
            | ErrorKind::StorageFull
            | ErrorKind::QuotaExceeded
            | ErrorKind::ReadOnlyFilesystem
            | ErrorKind::InvalidFilename
            | ErrorKind::NotADirectory
            | ErrorKind::AlreadyExists
    );
    if depends_on_place && action != "read" {
        text += " (LAB_CACHE moves the build cache)";
    }
    text
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Error;

    /// What follows the system's own words in the message.
    fn ending(error: Error) -> String {
        error.to_string().split_once(')').unwrap().1.into()
    }

    #[test]
    fn the_advice_on_a_file_fits_the_cause() {
        let check = |action, code| {
            let cause = io::Error::from_raw_os_error(code);
            ending(Error::file(action, "a".as_ref())(cause))
        };
        assert_eq!(check("read", libc::ENOENT), "");
        assert_eq!(check("run", libc::ENOEXEC), "");
        assert_eq!(
            check("read", libc::EACCES),
            "; check its permissions, and those of its folders"
        );
        assert_eq!(
            check("write", libc::ENOSPC),
            "; free some space on that disk (LAB_CACHE moves the build cache)"
        );
        assert!(check("write", libc::EMFILE).ends_with("(`ulimit -n`)"));
    }

    #[test]
    fn only_a_missing_program_is_to_be_installed() {
        let check = |code| ending(Error::start("cargo", io::Error::from_raw_os_error(code)));
        assert!(check(libc::ENOENT).ends_with("on the PATH"));
        assert!(check(libc::EAGAIN).ends_with("(`ulimit -u`)"));
    }
}
