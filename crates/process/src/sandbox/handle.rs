//! The handle through which `lab` talks to the supervisor of one sandbox.

use std::fs::File;
use std::io;
use std::os::fd::{AsFd, BorrowedFd, RawFd};
use std::os::unix::net::UnixStream;
use std::os::unix::process::ExitStatusExt;
use std::process::{Command, ExitStatus, Output};
use std::time::Duration;

use super::launcher;
use super::messages::{Answer, Launch, Request, receive, send};
use crate::os::anonymous_file;
use crate::os::posix::stays_silent;
use crate::policy::{Activity, Policy, Usage};
use crate::program::Program;
use crate::shared_memory::contents;

/// A confined program that is running. It ends, with all that it has started, when this is dropped
/// or when we die.
pub struct Sandbox {
    /// Carries requests to the supervisor, and its answers.
    control: UnixStream,
    /// Carries the program's wait status, or why it could not start.
    ending: UnixStream,
}

impl Sandbox {
    /// Starts the program with nothing on stdin, and these files as stdout and stderr. It inherits
    /// each descriptor under the number beside it.
    pub fn spawn(
        program: Program,
        policy: &Policy,
        [stdout, stderr]: [&File; 2],
        descriptors: &[(BorrowedFd, RawFd)],
    ) -> io::Result<Self> {
        let (control, their_control) = UnixStream::pair()?;
        let (ending, their_ending) = UnixStream::pair()?;
        let mut passed = vec![their_control.as_fd(), their_ending.as_fd()];
        passed.extend([stdout.as_fd(), stderr.as_fd()]);
        passed.extend(descriptors.iter().map(|(descriptor, _)| descriptor));
        launcher::launch(&passed)?;
        drop((their_control, their_ending));
        let mut numbers = vec![libc::STDOUT_FILENO, libc::STDERR_FILENO];
        numbers.extend(descriptors.iter().map(|(_, number)| number));
        // Some runs take a sandbox for each pair of test and mutant, which would swamp the log.
        tracing::trace!("starting {:?} in a sandbox", program.path);
        let policy = policy.clone();
        send(
            &control,
            &Launch {
                program,
                policy,
                numbers,
            },
        )?;
        Ok(Self { control, ending })
    }

    /// Runs a command in a sandbox, and returns what it printed and did. After each `interval`,
    /// `must_stop` gets the sandbox and the file of stdout, and says whether to kill the command.
    pub fn output(
        command: &Command,
        policy: &Policy,
        descriptors: &[(BorrowedFd, RawFd)],
        interval: Duration,
        mut must_stop: impl FnMut(&mut Self, &File) -> io::Result<bool>,
    ) -> io::Result<(Output, Activity)> {
        let (stdout, stderr) = (anonymous_file()?, anonymous_file()?);
        let program = Program::inheriting(command);
        let mut sandbox = Self::spawn(program, policy, [&stdout, &stderr], descriptors)?;
        let status = loop {
            if let Some(status) = sandbox.wait_at_most(interval)? {
                break status;
            } else if must_stop(&mut sandbox, &stdout)? {
                break ExitStatus::from_raw(libc::SIGKILL);
            }
        };
        let activity = sandbox.finish()?;
        let output = Output {
            status,
            stdout: contents(&stdout)?,
            stderr: contents(&stderr)?,
        };
        Ok((output, activity))
    }

    /// Waits for the program to end. Returns `None` if it is still running after this time.
    pub fn wait_at_most(&mut self, time: Duration) -> io::Result<Option<ExitStatus>> {
        if stays_silent(self.ending.as_fd(), time) {
            return Ok(None);
        }
        answer(&self.ending).map(|status| Some(ExitStatus::from_raw(status)))
    }

    /// Asks how much time and memory the program's processes use now.
    pub fn usage(&mut self) -> io::Result<Usage> {
        self.ask(Request::Usage)
    }

    /// Returns what the sandboxed program did since the last call. Writes to [`Policy::restored`]
    /// are undone, so nothing may be running that could still write.
    pub fn take_activity(&mut self) -> io::Result<Activity> {
        self.ask(Request::Activity)
    }

    /// Ends the sandbox's processes, undoes writes to [`Policy::restored`], and returns what they
    /// did.
    pub fn finish(mut self) -> io::Result<Activity> {
        self.ask(Request::Finish)
    }

    fn ask<T: serde::de::DeserializeOwned>(&mut self, request: Request) -> io::Result<T> {
        // If the supervisor could not set up, its answer is already there and says why.
        let _ = send(&self.control, &request);
        answer(&self.control)
    }
}

impl Drop for Sandbox {
    /// Waits until the supervisor has cleaned up and closed its side of the socket.
    fn drop(&mut self) {
        let _ = self.control.shutdown(std::net::Shutdown::Write);
        let _ = io::copy(&mut self.control, &mut io::sink());
    }
}

fn answer<T: serde::de::DeserializeOwned>(stream: &UnixStream) -> io::Result<T> {
    let answer: io::Result<Answer<T>> = receive(stream);
    launcher::hold_if_exiting();
    match answer {
        Ok(answer) => answer.map_err(io::Error::from),
        Err(_) => Err(io::Error::other("its supervisor was killed")),
    }
}
