//! The table of processes, as `/proc` shows it.

use std::fs;

/// One row of the table.
#[derive(Clone, Copy)]
pub(crate) struct Process {
    pub id: i32,
    pub parent: i32,
    pub group: i32,
    /// The processor time of it and of the children that it has waited for, in clock ticks.
    pub ticks: u64,
}

impl Process {
    /// `None` if there is no process or thread with this id.
    pub fn with_id(id: i32) -> Option<Self> {
        let stat = fs::read(format!("/proc/{id}/stat")).ok()?;
        let stat = String::from_utf8_lossy(&stat);
        let after_name = stat.rsplit_once(')')?.1;
        let fields: Vec<&str> = after_name.split_whitespace().collect();
        let times = fields.get(11..15)?.iter();
        Some(Self {
            id,
            parent: fields[1].parse().ok()?,
            group: fields[2].parse().ok()?,
            ticks: times.filter_map(|time| time.parse::<u64>().ok()).sum(),
        })
    }

    /// The pages that it has touched, without those that a file backs.
    pub fn private_pages(&self) -> u64 {
        let sizes = fs::read_to_string(format!("/proc/{}/statm", self.id)).unwrap_or_default();
        let mut sizes = sizes.split(' ').map(|size| size.parse().unwrap_or(0_u64));
        let resident = sizes.nth(1).unwrap_or(0);
        resident.saturating_sub(sizes.next().unwrap_or(0))
    }

    pub fn descends_from(&self, ancestor: i32) -> bool {
        let mut line = std::iter::successors(Some(*self), |process| Self::with_id(process.parent));
        line.any(|process| process.parent == ancestor)
    }
}

pub(crate) fn all() -> Vec<Process> {
    let entries = fs::read_dir("/proc").into_iter().flatten().flatten();
    let ids = entries.filter_map(|entry| entry.file_name().to_str()?.parse().ok());
    ids.filter_map(Process::with_id).collect()
}

/// The children of a process, their children, and so on.
pub(crate) fn descendants(root: i32) -> Vec<Process> {
    let table = all();
    let (mut found, mut parents) = (Vec::new(), vec![root]);
    while let Some(parent) = parents.pop() {
        for child in table.iter().filter(|process| process.parent == parent) {
            found.push(*child);
            parents.push(child.id);
        }
    }
    found
}
