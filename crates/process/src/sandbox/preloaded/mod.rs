//! Watches a program through a library that is loaded into it, as the portable path does.
//!
//! The library reports the calls that go through the C library. The system's own sandbox denies
//! what gets past it.

mod library;
#[path = "../../../preload/protocol.rs"]
mod protocol;
mod report;
mod unseen;

use std::io::{self, Write};
use std::os::fd::{AsFd, BorrowedFd, OwnedFd};
use std::os::unix::net::UnixStream;
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::time::Duration;

use nix::errno::Errno;

pub(super) use self::library::LibraryFolder;
use self::library::Socket;
use self::protocol::{CONTINUE, DONE, Kind};
use self::report::Report;
use self::unseen::Unseen;
use super::guard::{Allowed, Guard};
use super::messages::{Answer, Launch, SentError, send};
use super::watcher::{Watcher, repeat_until};
use crate::os::native::{self, processes};
use crate::os::posix;
use crate::policy::{Tier, Usage};

/// How long the supervisor waits for the message of a process that has connected, and may have
/// been stopped since.
const TIME_TO_REPORT: Duration = Duration::from_secs(10);

pub(super) struct Preloaded {
    /// It is `None` if the program is not watched, or once its processes have been ended.
    socket: Option<Socket>,
    /// The process id of the program, until its processes have been ended.
    program: Option<i32>,
    unseen: Unseen,
}

impl Preloaded {
    /// Starts the program, whose wait status will be sent to `ending`.
    pub fn start(
        Launch {
            mut program,
            policy,
            numbers,
        }: Launch,
        guard: &mut Guard,
        library: &LibraryFolder,
        descriptors: Vec<OwnedFd>,
        ending: &UnixStream,
    ) -> io::Result<Self> {
        // Without a terminal, it can neither read the user's keys nor signal the user's job.
        guard.family.add_session(posix::leave_terminal()?.as_raw());
        guard.save_swept_folders()?;
        let socket = match policy.tier {
            Tier::None => None,
            Tier::Portable | Tier::Preload => Some(library.add_to(&mut program)?),
            _ => return Err(io::ErrorKind::Unsupported.into()),
        };
        let mut command = match policy.tier {
            Tier::Portable => native::confine(program, &policy, &descriptors[..2])?,
            _ => program.into_command(),
        };
        let numbered = descriptors.into_iter().zip(numbers).collect();
        posix::prepare_child(&mut command, numbered, &policy);
        let ending = ending.try_clone()?;
        let mut child = command.process_group(0).spawn()?;
        let (id, mut unseen) = (child.id() as i32, Unseen::default());
        if socket.is_some() {
            unseen.note(Kind::Spawned, 0, id);
        }
        let mut watcher = Self {
            program: Some(id),
            socket,
            unseen,
        };
        let waiter = std::thread::Builder::new().spawn(move || {
            let status = child.wait().map(ExitStatusExt::into_raw);
            let answer: Answer<i32> = status.map_err(SentError::from);
            send(&ending, &answer)
        });
        waiter.inspect_err(|_| watcher.end_processes(guard))?;
        Ok(watcher)
    }

    fn judge(&mut self, report: &Report, guard: &mut Guard) -> i32 {
        self.unseen.note(report.kind, report.sender, report.number);
        match report.kind {
            Kind::Execute | Kind::Spawned => _ = guard.activity.programs.insert(report.path()),
            Kind::NewSession => guard.family.add_session(report.sender),
            _ => {}
        }
        match report.effect().map(|effect| guard.allow(effect)) {
            // A file that is still open may have lost the path that the library found for it.
            None | Some(Ok(Allowed::Continue) | Err(Errno::ENOENT)) => CONTINUE,
            Some(Ok(Allowed::Done)) => DONE,
            Some(Err(errno)) => errno as i32,
        }
    }
}

impl Watcher for Preloaded {
    fn calls(&self) -> Option<BorrowedFd<'_>> {
        self.socket.as_ref().map(|socket| socket.listener.as_fd())
    }

    fn answer(&mut self, guard: &mut Guard) {
        let Some(Ok((mut stream, _))) = self.socket.as_ref().map(|socket| socket.listener.accept())
        else {
            return;
        };
        // These fail only if the sender has been killed, and then so does the read.
        let _ = stream.set_nonblocking(false);
        let _ = stream.set_read_timeout(Some(TIME_TO_REPORT));
        if let Some(report) = Report::read(&stream) {
            let _ = stream.write_all(&self.judge(&report, guard).to_ne_bytes());
        }
    }

    fn usage(&self, guard: &mut Guard) -> Usage {
        let members = guard.family.members();
        let (time, memory) = processes::usage_below(std::process::id() as i32, &members);
        // A thread whose call we have yet to answer sleeps too, and goes on at once.
        let is_quiet = |calls| posix::stays_silent(calls, Duration::ZERO);
        Usage {
            time,
            memory,
            is_refused: guard.has_refused(),
            is_waiting: !members.is_empty()
                && members.iter().all(processes::Process::is_waiting)
                && self.calls().is_none_or(is_quiet),
            standstill: None,
        }
    }

    fn end_processes(&mut self, guard: &mut Guard) {
        let Some(program) = self.program.take() else {
            return;
        };
        posix::kill(-program);
        // The socket stays open meanwhile, as a call that finds none is made unasked.
        repeat_until(|| {
            let members = guard.family.members();
            for process in &members {
                posix::kill(process.id);
            }
            members.iter().all(|process| process.has_ended)
        });
        self.socket = None;
        let activity = &mut guard.activity;
        activity.ran_unseen = self.unseen.has_any();
        activity.wrote |= activity.ran_unseen;
        activity.may_be_denied =
            guard.policy.tier == Tier::Portable && self.unseen.may_have_failed(program);
    }
}
