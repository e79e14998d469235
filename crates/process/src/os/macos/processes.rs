//! The table of processes, as libproc shows it.

use std::mem::MaybeUninit;
use std::time::Duration;

/// Room for the processes that start while the table is read.
const SPARE_ENTRIES: usize = 256;

/// A process of our own user.
#[derive(Clone, Copy)]
pub(crate) struct Process {
    pub id: i32,
    pub parent: i32,
    pub group: i32,
    /// Whether the process only waits for its parent.
    pub has_ended: bool,
}

impl Process {
    /// Looks up the process with this id, if there is one.
    pub fn with_id(id: i32) -> Option<Self> {
        // SAFETY: the type is that of the flavour.
        let facts: libc::proc_bsdinfo = unsafe { facts(id, libc::PROC_PIDTBSDINFO) }?;
        Some(Self {
            id,
            parent: facts.pbi_ppid as i32,
            group: facts.pbi_pgid as i32,
            has_ended: facts.pbi_status == libc::SZOMB,
        })
    }

    /// Whether no thread of the process computes or waits for a core.
    pub fn is_waiting(&self) -> bool {
        // SAFETY: the type is that of the flavour.
        let task = unsafe { facts::<libc::proc_taskinfo>(self.id, libc::PROC_PIDTASKINFO) };
        task.is_some_and(|task| task.pti_numrunning == 0)
    }
}

pub(crate) fn ids() -> Vec<i32> {
    // SAFETY: without a buffer, it only counts.
    let count = unsafe { libc::proc_listallpids(std::ptr::null_mut(), 0) };
    let mut ids = vec![0_i32; count.max(0) as usize + SPARE_ENTRIES];
    let bytes = size_of_val(&ids[..]) as i32;
    // SAFETY: the buffer has that size.
    let count = unsafe { libc::proc_listallpids(ids.as_mut_ptr().cast(), bytes) };
    ids.truncate(count.max(0) as usize);
    ids.retain(|id| *id > 0);
    ids
}

pub(crate) fn all() -> Vec<Process> {
    ids().into_iter().filter_map(Process::with_id).collect()
}

/// The children of a process, their children, and so on.
pub(crate) fn descendants(root: i32) -> Vec<Process> {
    let (table, mut found, mut parents) = (all(), Vec::new(), vec![root]);
    while let Some(parent) = parents.pop() {
        for child in table.iter().filter(|process| process.parent == parent) {
            found.push(*child);
            parents.push(child.id);
        }
    }
    found
}

/// The processor time and the bytes of private memory that the `descendants` of a process use. The
/// time includes that of the children which it has waited for.
pub(crate) fn usage_below(root: i32, descendants: &[Process]) -> (Duration, u64) {
    let of_children =
        |usage: &libc::rusage_info_v2| usage.ri_child_user_time + usage.ri_child_system_time;
    let (mut ticks, mut memory) = (usage(root).as_ref().map_or(0, of_children), 0);
    for usage in descendants.iter().filter_map(|process| usage(process.id)) {
        ticks += usage.ri_user_time + usage.ri_system_time + of_children(&usage);
        memory += usage.ri_phys_footprint;
    }
    (duration_of(ticks), memory)
}

/// # Safety
/// `T` must be the struct that the kernel fills for this flavour.
unsafe fn facts<T>(id: i32, flavour: i32) -> Option<T> {
    let (mut facts, bytes) = (MaybeUninit::<T>::uninit(), size_of::<T>() as i32);
    // SAFETY: the buffer has that size, and is read only if all of it was written.
    unsafe {
        let written = libc::proc_pidinfo(id, flavour, 0, facts.as_mut_ptr().cast(), bytes);
        (written == bytes).then(|| facts.assume_init())
    }
}

fn usage(id: i32) -> Option<libc::rusage_info_v2> {
    let mut usage = MaybeUninit::<libc::rusage_info_v2>::uninit();
    // SAFETY: the struct is that of the flavour, and is read only if it was written.
    unsafe {
        let result = libc::proc_pid_rusage(id, libc::RUSAGE_INFO_V2, usage.as_mut_ptr().cast());
        (result == 0).then(|| usage.assume_init())
    }
}

/// Converts ticks of the kernel's clock, which are nanoseconds only on Intel processors.
#[allow(deprecated)] // The successor is a whole crate, for this one call.
fn duration_of(ticks: u64) -> Duration {
    let mut rate = libc::mach_timebase_info { numer: 1, denom: 1 };
    // SAFETY: the pointer is to a live struct.
    unsafe { libc::mach_timebase_info(&raw mut rate) };
    Duration::from_nanos(ticks.saturating_mul(rate.numer.into()) / u64::from(rate.denom))
}
