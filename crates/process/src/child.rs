//! A process with all that it starts.

use std::io::{self, Read, Seek};
use std::os::fd::{BorrowedFd, RawFd};
use std::os::unix::process::CommandExt;
use std::process::{Command, ExitStatus, Output, Stdio};
use std::time::{Duration, Instant};

use crate::{anonymous_file, watchdog};

/// A process in a group of its own. The group ends when this is dropped, or when we die.
pub struct Child(std::process::Child);

impl Child {
    /// Starts the command, with nothing to read on stdin. It inherits each descriptor under its
    /// number, which must be 198 or 199.
    pub fn spawn(command: &mut Command, descriptors: &[(BorrowedFd, RawFd)]) -> io::Result<Self> {
        command.stdin(Stdio::null()).process_group(0);
        watchdog::spawn(command, descriptors).map(Self)
    }

    /// Caps the bytes of heap and thread stacks, and the size to which a file may grow, for it and
    /// for each process that it starts from now on. This contains accidents, and not hostile code.
    pub fn cap(&self, memory: u64, file_size: u64) {
        let limits = [
            (libc::RLIMIT_DATA, memory),
            (libc::RLIMIT_FSIZE, file_size),
            (libc::RLIMIT_CORE, 0),
        ];
        let pid = self.0.id() as i32;
        for (resource, most) in limits {
            // SAFETY: the pointers are null or to a live value. It fails only if the child has ended.
            unsafe {
                let mut limit = std::mem::zeroed::<libc::rlimit>();
                if libc::prlimit(pid, resource, std::ptr::null(), &mut limit) == 0 {
                    limit.rlim_cur = limit.rlim_cur.min(most as libc::rlim_t);
                    libc::prlimit(pid, resource, &limit, std::ptr::null_mut());
                }
            }
        }
    }

    /// Waits for the first process of the group.
    pub fn wait(&mut self) -> io::Result<ExitStatus> {
        self.0.wait()
    }

    /// Likewise, but `None` if it takes longer than this.
    pub fn wait_at_most(&mut self, time: Duration) -> io::Result<Option<ExitStatus>> {
        let started = Instant::now();
        loop {
            match self.0.try_wait()? {
                None if started.elapsed() < time => {
                    std::thread::sleep((started.elapsed() / 8).max(Duration::from_micros(200)));
                }
                status => return Ok(status),
            }
        }
    }

    /// Kills the descendants that have left the group too. It reads the whole process table.
    pub fn end_descendants(&self) {
        end_descendants(self.0.id());
    }
}

impl Drop for Child {
    fn drop(&mut self) {
        kill(-(self.0.id() as i32));
        watchdog::forget(self.0.id());
        let _ = self.0.wait();
    }
}

/// Runs the command to its end, and returns what it printed.
pub fn output(command: &mut Command) -> io::Result<Output> {
    output_with(command, &[])
}

/// Likewise, with descriptors as for [`Child::spawn`].
pub fn output_with(
    command: &mut Command,
    descriptors: &[(BorrowedFd, RawFd)],
) -> io::Result<Output> {
    // Files, as a daemon that the command starts could hold a pipe open for ever.
    let (stdout, stderr) = (anonymous_file()?, anonymous_file()?);
    command.stdout(stdout.try_clone()?);
    let status = Child::spawn(command.stderr(stderr.try_clone()?), descriptors)?.wait()?;
    let read = |mut file: std::fs::File| {
        let mut bytes = Vec::new();
        file.rewind()?;
        file.read_to_end(&mut bytes).map(|_| bytes)
    };
    Ok(Output {
        status,
        stdout: read(stdout)?,
        stderr: read(stderr)?,
    })
}

/// Kills every child, for a process that is about to exit. A thread that then starts or drops a
/// child waits for ever, so it cannot mistake a killed child for a result.
pub fn end_all() {
    for group in watchdog::close() {
        end_descendants(group);
        kill(-(group as i32));
    }
}

fn end_descendants(root: u32) {
    let parent_of = |pid: u32| {
        let stat = std::fs::read_to_string(format!("/proc/{pid}/stat")).ok()?;
        let after_name = stat.rsplit_once(')')?.1;
        after_name.split_whitespace().nth(1)?.parse::<u32>().ok()
    };
    let table: Vec<(u32, u32)> = (std::fs::read_dir("/proc").into_iter().flatten())
        .filter_map(|entry| entry.ok()?.file_name().to_str()?.parse().ok())
        .filter_map(|pid| Some((pid, parent_of(pid)?)))
        .collect();
    let mut parents = vec![root];
    while let Some(parent) = parents.pop() {
        for &(child, _) in table.iter().filter(|(_, it)| *it == parent) {
            kill(child as i32);
            parents.push(child);
        }
    }
}

/// A negative number names a group.
fn kill(target: i32) {
    // SAFETY: it touches no memory. It fails only if the target is already gone.
    unsafe { libc::kill(target, libc::SIGKILL) };
}
