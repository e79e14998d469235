//! Runs a program so that it can alter no file and signal no process outside what a policy names,
//! and reports what it did.
//!
//! A **supervisor** process starts the program behind a seccomp filter, which shows it each system
//! call that names a file, an address or a process. It refuses what the policy does not allow, so
//! every refusal is known. The kernel enforces the same policy, by read-only mounts or by Landlock,
//! as a supervisor alone could be outrun by another thread.

mod calls;
mod filter;
mod guard;
mod launcher;
mod links;
mod messages;
mod moves;
mod namespaces;
mod overlay_folder;
mod paths;
mod policy;
mod ruleset;
mod supervisor;
mod tier;
mod undo;

use std::ffi::OsString;
use std::fs::File;
use std::io;
use std::os::fd::{AsFd, BorrowedFd, RawFd};
use std::os::unix::net::UnixStream;
use std::os::unix::process::ExitStatusExt;
use std::path::PathBuf;
use std::process::{Command, ExitStatus};
use std::time::Duration;

use nix::poll::{PollFd, PollFlags, PollTimeout, poll};

pub(crate) use launcher::end_all;
pub use launcher::serve_if_launcher;
pub use links::Links;
use messages::{Launch, Request, receive, send};
pub use overlay_folder::folder_to_overlay;
pub use policy::{Activity, Policy, Refusal, Tier, Usage};
pub use tier::best_tier;

use crate::child::REPOSITORY_VARIABLES;

/// What is started in a sandbox.
#[derive(Clone, Debug)]
pub struct Program {
    path: OsString,
    arguments: Vec<OsString>,
    folder: PathBuf,
    environment: Vec<(OsString, OsString)>,
}

/// A running program. It ends with all that it has started when this is dropped, or when we die.
pub struct Sandbox {
    /// Carries requests to the supervisor, and its answers.
    link: UnixStream,
    /// Carries the program's wait status, or why it could not start.
    ending: UnixStream,
}

impl Program {
    /// The command, with only the variables that are set on it.
    pub fn isolated(command: &Command) -> Self {
        let set = command.get_envs();
        Self {
            path: command.get_program().into(),
            arguments: command.get_args().map(OsString::from).collect(),
            folder: command.get_current_dir().unwrap_or("/".as_ref()).into(),
            environment: set
                .filter_map(|(name, value)| Some((name.into(), value?.into())))
                .collect(),
        }
    }

    /// The command, with our own variables beneath those that are set or removed on it.
    pub fn inheriting(command: &Command) -> Self {
        let mut program = Self::isolated(command);
        for (name, value) in std::env::vars_os() {
            let is_decided = command.get_envs().any(|(own, _)| own == name);
            if !is_decided && !REPOSITORY_VARIABLES.iter().any(|other| name == *other) {
                program.environment.push((name, value));
            }
        }
        program
    }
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
        let (link, their_link) = UnixStream::pair()?;
        let (ending, their_ending) = UnixStream::pair()?;
        let mut passed = vec![their_link.as_fd(), their_ending.as_fd()];
        passed.extend([stdout.as_fd(), stderr.as_fd()]);
        passed.extend(descriptors.iter().map(|(descriptor, _)| descriptor));
        launcher::launch(&passed)?;
        drop((their_link, their_ending));
        let mut numbers = vec![libc::STDOUT_FILENO, libc::STDERR_FILENO];
        numbers.extend(descriptors.iter().map(|(_, number)| number));
        send(&link, &Launch::new(program, policy, numbers))?;
        Ok(Self { link, ending })
    }

    /// How the program ended, or `None` if it is still running after this time.
    pub fn wait_at_most(&mut self, time: Duration) -> io::Result<Option<ExitStatus>> {
        let time = PollTimeout::try_from(time).unwrap_or(PollTimeout::MAX);
        match poll(
            &mut [PollFd::new(self.ending.as_fd(), PollFlags::POLLIN)],
            time,
        ) {
            Ok(0) | Err(nix::Error::EINTR) => Ok(None),
            _ => answer(&self.ending).map(|status| Some(ExitStatus::from_raw(status))),
        }
    }

    /// What its processes use now.
    pub fn usage(&mut self) -> io::Result<Usage> {
        self.ask(Request::Usage)
    }

    /// What was done since the last call. Writes to the policy's restored paths are undone, so
    /// nothing may be running that could still write.
    pub fn take_activity(&mut self) -> io::Result<Activity> {
        self.ask(Request::Activity)
    }

    /// Ends all its processes, and then does what [`Self::take_activity`] does.
    pub fn finish(mut self) -> io::Result<Activity> {
        self.ask(Request::Finish)
    }

    fn ask<T: serde::de::DeserializeOwned>(&mut self, request: Request) -> io::Result<T> {
        // If the supervisor could not set up, its answer is already there and says why.
        let _ = send(&self.link, &request);
        answer(&self.link)
    }
}

impl Drop for Sandbox {
    /// The supervisor closes its side once it has cleaned up.
    fn drop(&mut self) {
        let _ = self.link.shutdown(std::net::Shutdown::Write);
        let _ = io::copy(&mut self.link, &mut io::sink());
    }
}

fn answer<T: serde::de::DeserializeOwned>(stream: &UnixStream) -> io::Result<T> {
    let answer: io::Result<messages::Answer<T>> = receive(stream);
    launcher::hold_if_exiting();
    match answer {
        Ok(answer) => answer.map_err(io::Error::from),
        Err(_) => Err(io::Error::other("its supervisor was killed")),
    }
}
