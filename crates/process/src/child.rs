//! A process with all that it starts.

use std::io::{self, Read, Seek};
use std::os::unix::process::CommandExt;
use std::process::{Command, ExitStatus, Output, Stdio};
use std::time::{Duration, Instant};

use crate::{anonymous_file, watchdog};

/// A process in a group of its own. The group ends when this is dropped, or when we die.
pub struct Child(std::process::Child);

impl Child {
    /// Starts the command, with nothing to read on stdin.
    pub fn spawn(command: &mut Command) -> io::Result<Self> {
        command.stdin(Stdio::null()).process_group(0);
        watchdog::watch(|| command.spawn()).map(Self)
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
    // Files, as a daemon that the command starts could hold a pipe open for ever.
    let (stdout, stderr) = (anonymous_file()?, anonymous_file()?);
    command.stdout(stdout.try_clone()?);
    let status = Child::spawn(command.stderr(stderr.try_clone()?))?.wait()?;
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
