//! How much room the machine has.

use std::fs;
use std::io;
use std::path::Path;

/// The bytes that we may still write to the disk that holds this path.
pub fn free_bytes(path: &Path) -> io::Result<u64> {
    let disk = nix::sys::statvfs::statvfs(path)?;
    if disk.blocks() == 0 {
        // Some file systems do not tell.
        return Ok(u64::MAX);
    }
    let is_root = nix::unistd::geteuid().is_root();
    let blocks = if is_root {
        disk.blocks_free()
    } else {
        disk.blocks_available()
    };
    Ok(blocks.saturating_mul(disk.fragment_size()))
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
