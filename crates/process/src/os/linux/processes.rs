//! The table of processes, as `/proc` shows it.

use std::fs;
use std::path::Path;
use std::time::Duration;

use nix::unistd::{SysconfVar, sysconf};

/// A process or a thread, as its `stat` file shows it.
#[derive(Clone, Copy)]
pub(crate) struct Process {
    pub id: i32,
    pub parent: i32,
    pub group: i32,
    /// Whether the process, or of several threads the first, only waits for its parent.
    pub has_ended: bool,
    /// Whether the process, or of several threads the first, sleeps or has ended.
    is_asleep: bool,
    /// The processor time of the process and of the children that it has waited for, in clock
    /// ticks.
    ticks: u64,
    /// The part of [`Self::ticks`] that the children have used.
    ticks_of_children: u64,
}

impl Process {
    /// Looks up the process or thread with this id, if there is one.
    pub fn with_id(id: i32) -> Option<Self> {
        let stat = fs::read(format!("/proc/{id}/stat")).ok()?;
        Self::parse(id, &String::from_utf8_lossy(&stat))
    }

    fn parse(id: i32, stat: &str) -> Option<Self> {
        let after_name = stat.rsplit_once(')')?.1;
        let fields: Vec<&str> = after_name.split_whitespace().collect();
        let sum = |times: &[&str]| {
            times
                .iter()
                .filter_map(|time| time.parse::<u64>().ok())
                .sum()
        };
        Some(Self {
            ticks: sum(fields.get(11..15)?),
            ticks_of_children: sum(&fields[13..15]),
            id,
            has_ended: fields[0] == "Z",
            is_asleep: matches!(fields[0], "S" | "Z" | "T"),
            parent: fields[1].parse().ok()?,
            group: fields[2].parse().ok()?,
        })
    }

    /// The ids of the process's threads.
    pub fn threads(&self) -> Vec<i32> {
        numbered_entries(&format!("/proc/{}/task", self.id))
    }

    /// Whether no thread of the process computes, waits for a core, or waits for a disk.
    pub fn is_waiting(&self) -> bool {
        let is_asleep = |thread: i32| {
            let stat = fs::read(format!("/proc/{}/task/{thread}/stat", self.id));
            let found = Self::parse(thread, &String::from_utf8_lossy(&stat.unwrap_or_default()));
            found.is_some_and(|thread| thread.is_asleep)
        };
        let others = || self.threads().into_iter().filter(|&id| id != self.id);
        self.is_asleep && others().all(is_asleep)
    }

    fn children(&self) -> Vec<Self> {
        let mut children = Vec::new();
        for thread in self.threads() {
            let ids = fs::read_to_string(format!("/proc/{}/task/{thread}/children", self.id));
            let ids = ids.unwrap_or_default();
            let ids = ids.split_whitespace().filter_map(|id| id.parse().ok());
            children.extend(ids.filter_map(Self::with_id));
        }
        children
    }

    /// How many pages the process has touched, without those that a file backs.
    fn private_pages(&self) -> u64 {
        let sizes = fs::read_to_string(format!("/proc/{}/statm", self.id)).unwrap_or_default();
        let mut sizes = sizes.split(' ').map(|size| size.parse().unwrap_or(0_u64));
        let resident = sizes.nth(1).unwrap_or(0);
        resident.saturating_sub(sizes.next().unwrap_or(0))
    }
}

pub(crate) fn ids() -> Vec<i32> {
    numbered_entries("/proc")
}

pub(crate) fn all() -> Vec<Process> {
    ids().into_iter().filter_map(Process::with_id).collect()
}

fn numbered_entries(folder: &str) -> Vec<i32> {
    let entries = fs::read_dir(folder).into_iter().flatten().flatten();
    let ids = entries.filter_map(|entry| entry.file_name().to_str()?.parse().ok());
    ids.collect()
}

/// The children of a process, their children, and so on.
pub(crate) fn descendants(root: i32) -> Vec<Process> {
    // The whole table takes long to read, and not all kernels list a process's children.
    let table = (!Path::new("/proc/thread-self/children").exists()).then(all);
    let (mut found, mut parents) = (Vec::new(), Vec::from_iter(Process::with_id(root)));
    while let Some(parent) = parents.pop() {
        let mut children = table.clone().unwrap_or_else(|| parent.children());
        children.retain(|process| process.parent == parent.id);
        found.extend(&children);
        parents.extend(children);
    }
    found
}

/// The processor time and the bytes of private memory that the `descendants` of a process use. The
/// time includes that of the children which it has waited for.
pub(crate) fn usage_below(root: i32, descendants: &[Process]) -> (Duration, u64) {
    let setting = |name| sysconf(name).ok().flatten().unwrap_or(1) as u64;
    let ended = Process::with_id(root).map_or(0, |root| root.ticks_of_children);
    let ticks = ended + descendants.iter().map(|process| process.ticks).sum::<u64>();
    let pages: u64 = descendants.iter().map(Process::private_pages).sum();
    let time = Duration::from_millis(ticks * 1000 / setting(SysconfVar::CLK_TCK));
    (time, pages * setting(SysconfVar::PAGE_SIZE))
}

/// Whether a thread belongs to this process.
pub(crate) fn has_thread(process: i32, thread: i32) -> bool {
    Path::new(&format!("/proc/{process}/task/{thread}")).exists()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_name_of_a_process_may_hold_spaces_and_brackets() {
        let stat = "7 (a) 1 (b) S 5 6 6 0 -1 0 0 0 0 0 10 20 300 4000 20 0 1";
        let process = Process::parse(7, stat).unwrap();
        assert_eq!((process.parent, process.group, process.ticks), (5, 6, 4330));
        assert!(Process::parse(7, "7 (a) S 5").is_none());
    }
}
