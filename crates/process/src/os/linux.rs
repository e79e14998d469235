//! The calls and the files under `/proc` that only Linux has.

pub mod calls;
pub mod deadlock;
pub mod landlock;
pub mod namespaces;
pub mod processes;
pub mod seccomp;

use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};

use nix::NixPath;
use nix::errno::Errno;
use nix::fcntl::{AT_FDCWD, OFlag, OpenHow, ResolveFlag, openat2};
use nix::sys::memfd::{MFdFlags, memfd_create};

pub(crate) use self::landlock::confine;

/// The environment variable that has the loader add a library to a program.
pub const PRELOAD_VARIABLE: &str = "LD_PRELOAD";
/// The path under which a process finds its own executable.
pub const OWN_EXECUTABLE: &str = "/proc/self/exe";
/// The folders in which the kernel shows devices and its own state. Their files change from one
/// moment to the next.
pub const KERNEL_FOLDERS: [&str; 3] = ["/dev", "/proc", "/sys"];

/// Makes a file in memory, with no name to clean up.
pub fn file_in_memory() -> io::Result<File> {
    Ok(memfd_create("lab", MFdFlags::MFD_CLOEXEC)?.into())
}

/// The bytes of memory that can be had without swapping, within the limits of our control groups.
pub fn available_memory() -> u64 {
    let facts = fs::read_to_string("/proc/meminfo").unwrap_or_default();
    let line = facts
        .lines()
        .find_map(|line| line.strip_prefix("MemAvailable:"));
    let kibibytes = line.and_then(|line| line.trim_end_matches("kB").trim().parse::<u64>().ok());
    let mut least = kibibytes.map_or(u64::MAX, |count| count << 10);
    let groups = fs::read_to_string("/proc/self/cgroup").unwrap_or_default();
    for group in groups.lines().filter_map(|line| line.splitn(3, ':').nth(2)) {
        for above in Path::new(group).ancestors().map(Path::display) {
            for file in [
                format!("/sys/fs/cgroup{above}/memory.max"),
                format!("/sys/fs/cgroup/memory{above}/memory.limit_in_bytes"),
            ] {
                let limit = fs::read_to_string(file).unwrap_or_default();
                least = least.min(limit.trim().parse().unwrap_or(u64::MAX));
            }
        }
    }
    least
}

/// The folders on which something is mounted.
pub fn mount_points() -> Option<Vec<PathBuf>> {
    let table = fs::read("/proc/self/mountinfo").ok()?;
    let table = String::from_utf8_lossy(&table);
    let points = table.lines().filter_map(|line| line.split(' ').nth(4));
    Some(
        points
            .map(|point| point.replace("\\040", " ").into())
            .collect(),
    )
}

/// Whether a path may lead through a symbolic link. This one system call spares most paths a call
/// for each of their parts.
pub fn may_hold_link(path: &Path) -> bool {
    let how = OpenHow::new().flags(OFlag::O_PATH | OFlag::O_CLOEXEC);
    let opened = openat2(
        AT_FDCWD,
        path,
        how.resolve(ResolveFlag::RESOLVE_NO_SYMLINKS),
    );
    !matches!(opened, Ok(_) | Err(Errno::ENOENT))
}

/// Renames a path with the flags of `renameat2`.
pub fn rename(from: &Path, to: &Path, flags: u32) -> Result<(), Errno> {
    let (call, here) = (libc::SYS_renameat2, libc::AT_FDCWD);
    let result = from.with_nix_path(|from| {
        // SAFETY: both paths end in a zero.
        to.with_nix_path(|to| unsafe {
            libc::syscall(call, here, from.as_ptr(), here, to.as_ptr(), flags)
        })
    })??;
    Errno::result(result).map(drop)
}

/// Makes this process the parent of each descendant whose own parent ends.
pub fn adopt_orphans() -> io::Result<()> {
    Ok(nix::sys::prctl::set_child_subreaper(true)?)
}

/// Has the kernel kill this process and its descendants first, if memory runs out.
pub fn die_first_without_memory() {
    let _ = fs::write("/proc/self/oom_score_adj", "1000");
}

/// Waits for any child, and returns its id and its wait status. Returns `None` once none is left.
pub fn await_child() -> Option<(i32, i32)> {
    loop {
        let mut status = 0;
        // SAFETY: the pointer is to a live integer.
        match Errno::result(unsafe { libc::waitpid(-1, &mut status, libc::__WALL) }) {
            Ok(child) => return Some((child, status)),
            Err(Errno::ECHILD) => return None,
            Err(_) => {}
        }
    }
}
