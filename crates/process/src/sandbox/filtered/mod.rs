//! Watches a program through a seccomp filter, which shows each of its system calls.

mod links;

use std::io;
use std::os::fd::{AsFd, BorrowedFd, OwnedFd};
use std::os::unix::net::UnixStream;
use std::os::unix::process::CommandExt;
use std::sync::{Arc, OnceLock, mpsc};
use std::thread::JoinHandle;
use std::time::Duration;

use nix::errno::Errno;

use self::links::LinkGuard;
use super::guard::{Allowed, Guard};
use super::messages::{Answer, Launch, send};
use super::watcher::{Watcher, repeat_until};
use crate::effect::Effect;
use crate::os::linux::seccomp::{Listener, Verdict};
use crate::os::linux::{self, calls::Call, deadlock, landlock, namespaces, processes};
use crate::os::posix;
use crate::paths::WorkFolder;
use crate::policy::{Policy, Refusal, Tier, Usage};

pub(super) struct Filtered<'a> {
    links: LinkGuard<'a>,
    /// Receives the program's system calls. It is `None` if the program is not watched, or once all
    /// its processes have ended.
    listener: Option<Listener>,
    /// The thread that started the program, and that ends once no descendant is left.
    reaper: Option<JoinHandle<()>>,
    /// The id of the program's process, once it has started.
    program: Arc<OnceLock<i32>>,
    /// Whether the confined program itself has started, so that any further `exec` is its own
    /// doing.
    has_started: bool,
}

impl<'a> Filtered<'a> {
    /// Starts the program, whose wait status will be sent to `ending`. `policy` is that of `launch`.
    pub fn start(
        launch: Launch,
        policy: &'a Policy,
        work: &WorkFolder,
        descriptors: Vec<OwnedFd>,
        ending: &UnixStream,
    ) -> io::Result<Self> {
        // If memory runs out, the kernel is to take a test and none of the user's programs.
        linux::die_first_without_memory();
        if launch.policy.tier == Tier::Overlays {
            namespaces::enter(&launch.policy, work)?;
        }
        // Without a terminal, it can neither read the user's keys nor signal the user's job.
        posix::leave_terminal()?;
        linux::adopt_orphans()?;
        let (ending, (sender, receiver)) = (ending.try_clone()?, mpsc::channel());
        let program = Arc::new(OnceLock::new());
        let started = Arc::clone(&program);
        // Landlock and seccomp bind only the thread that asks for them, and what that starts.
        let reaper = std::thread::Builder::new().spawn(move || {
            let listener = restrict(&launch.policy);
            let is_restricted = listener.is_ok();
            if sender.send(listener).is_ok() && is_restricted {
                match spawn(launch, descriptors) {
                    Ok(id) => reap(*started.get_or_init(|| id), &ending),
                    Err(error) => _ = send(&ending, &Answer::<i32>::Err(error.into())),
                }
            }
        })?;
        Ok(Self {
            listener: receiver.recv().map_err(io::Error::other)??,
            links: LinkGuard::new(&policy.links),
            reaper: Some(reaper),
            has_started: false,
            program,
        })
    }

    fn judge(&mut self, call: &Call, guard: &mut Guard) -> Verdict {
        let effect = match call.effect() {
            Ok(_) if self.links.would_hide_files(call) => return Verdict::Fail(Errno::ENOSYS),
            Ok(effect) => effect,
            Err(errno) => return Verdict::Fail(errno),
        };
        if let Some(verdict) = self.links.answer_tool(call, &effect) {
            return verdict;
        }
        if let Some(obstacle) = self.links.obstacle(call, &effect) {
            self.links.stop_tool();
            return Verdict::Fail(guard.refuse(Refusal::Link(obstacle), Errno::EACCES));
        }
        let effect = match effect {
            Effect::Run(path) if !std::mem::replace(&mut self.has_started, true) => {
                Effect::Read(path)
            }
            other => other,
        };
        match guard.allow(effect) {
            Ok(Allowed::Continue) => Verdict::Continue,
            Ok(Allowed::Done) => Verdict::Done,
            Err(errno) => Verdict::Fail(errno),
        }
    }
}

impl Watcher for Filtered<'_> {
    fn calls(&self) -> Option<BorrowedFd<'_>> {
        self.listener.as_ref().map(AsFd::as_fd)
    }

    fn answer(&mut self, guard: &mut Guard) {
        let Some(listener) = self.listener.take() else {
            return;
        };
        match listener.next() {
            Some(call) => listener.answer(&call, self.judge(&call, guard)),
            None if listener.has_no_callers() => return,
            None => {}
        }
        self.listener = Some(listener);
    }

    fn usage(&self, guard: &mut Guard) -> Usage {
        let own_id = std::process::id() as i32;
        let processes = processes::descendants(own_id);
        let (time, memory) = processes::usage_below(own_id, &processes);
        // A thread whose call we have yet to answer sleeps too, and goes on at once.
        let is_quiet = |listener: &Listener| posix::stays_silent(listener.as_fd(), Duration::ZERO);
        let is_waiting = !processes.is_empty()
            && processes.iter().all(processes::Process::is_waiting)
            && self.listener.as_ref().is_none_or(is_quiet);
        let may_communicate = guard.policy.shares || self.listener.is_none();
        let program = self.program.get().filter(|_| is_waiting);
        let standstill =
            program.and_then(|id| deadlock::standstill(*id, &processes, may_communicate));
        Usage {
            time,
            memory,
            is_refused: guard.has_refused(),
            is_waiting,
            standstill,
        }
    }

    fn end_processes(&mut self, _: &mut Guard) {
        // Without a listener, a call that waits for its answer fails.
        self.listener = None;
        let Some(reaper) = self.reaper.take() else {
            return;
        };
        repeat_until(|| {
            if reaper.is_finished() {
                return true;
            }
            for process in processes::descendants(std::process::id() as i32) {
                posix::kill(process.id);
            }
            false
        });
    }
}

fn restrict(policy: &Policy) -> io::Result<Option<Listener>> {
    match policy.tier {
        Tier::None => return Ok(None),
        Tier::Portable | Tier::Preload => return Err(io::ErrorKind::Unsupported.into()),
        Tier::Landlock => landlock::enforce(policy)?,
        Tier::Overlays | Tier::Seccomp => {}
    }
    Listener::install(policy).map(Some)
}

fn spawn(launch: Launch, descriptors: Vec<OwnedFd>) -> io::Result<i32> {
    let mut command = launch.program.into_command();
    let numbered = descriptors.into_iter().zip(launch.numbers).collect();
    posix::prepare_child(&mut command, numbered, &launch.policy);
    Ok(command.process_group(0).spawn()?.id() as i32)
}

/// Waits for all descendants, and tells `lab` how the program itself ended.
fn reap(program: i32, ending: &UnixStream) {
    while let Some((child, status)) = linux::await_child() {
        if child == program {
            let _ = send(ending, &Answer::Ok(status));
        }
    }
}
