//! The process that starts a confined program, answers its system calls, and cleans up after it.

use std::io;
use std::os::fd::{AsFd, AsRawFd, BorrowedFd, OwnedFd};
use std::os::unix::net::UnixStream;
use std::os::unix::process::CommandExt;
use std::process::{Command, Stdio};
use std::sync::mpsc;
use std::thread::JoinHandle;
use std::time::Duration;

use nix::poll::{PollFd, PollFlags, PollTimeout, poll};
use nix::sys::resource::{Resource, getrlimit, setrlimit};
use nix::sys::signal::{Signal, kill};
use nix::unistd::{Pid, SysconfVar, getpid, sysconf};

use super::filter::Listener;
use super::guard::Guard;
use super::messages::{Answer, Fault, Launch, Request, receive, send};
use super::paths::WorkFolder;
use super::{Tier, Usage, namespaces, ruleset};
use crate::table;

struct Supervisor<'a> {
    guard: Guard<'a>,
    /// `None` if the program is not watched, or once all its processes have ended.
    listener: Option<Listener>,
    /// It started the program, and ends once no descendant is left.
    reaper: Option<JoinHandle<()>>,
}

/// `lifeline` closes when `lab` ends. The descriptors are as `Sandbox::spawn` passes them.
pub(super) fn run(lifeline: BorrowedFd, mut descriptors: Vec<OwnedFd>) -> io::Result<()> {
    let link = UnixStream::from(descriptors.remove(0));
    let ending = UnixStream::from(descriptors.remove(0));
    let launch: Launch = receive(&link)?;
    let (policy, work) = (launch.policy.clone(), WorkFolder::new(&launch.policy.work));
    let started = start(launch, &work, descriptors, &ending);
    match started {
        Ok((listener, reaper)) => {
            let mut supervisor = Supervisor {
                guard: Guard::new(&policy, &work),
                reaper: Some(reaper),
                listener,
            };
            let served = supervisor.serve(&link, lifeline);
            supervisor.end_processes();
            supervisor.guard.take_activity().and(served)
        }
        Err(error) => {
            let answer = Answer::<()>::Err(error.into());
            send(&ending, &answer).and(send(&link, &answer))
        }
    }
}

fn start(
    launch: Launch,
    work: &WorkFolder,
    descriptors: Vec<OwnedFd>,
    ending: &UnixStream,
) -> io::Result<(Option<Listener>, JoinHandle<()>)> {
    // If memory runs out, the kernel is to take a test and none of the user's programs.
    let _ = std::fs::write("/proc/self/oom_score_adj", "1000");
    if launch.policy.tier == Tier::Overlays {
        namespaces::enter(&launch.policy, work)?;
    }
    // Without a terminal, it can neither read the user's keys nor signal the user's job.
    nix::unistd::setsid()?;
    nix::sys::prctl::set_child_subreaper(true)?;
    let (ending, (sender, receiver)) = (ending.try_clone()?, mpsc::channel());
    // Landlock and seccomp bind only the thread that asks for them, and what that starts.
    let reaper = std::thread::Builder::new().spawn(move || {
        let listener = restrict(&launch);
        let is_restricted = listener.is_ok();
        if sender.send(listener).is_ok() && is_restricted {
            match spawn(launch, descriptors) {
                Ok(program) => reap(program, &ending),
                Err(error) => _ = send(&ending, &Answer::<i32>::Err(error.into())),
            }
        }
    })?;
    Ok((receiver.recv().map_err(io::Error::other)??, reaper))
}

fn restrict(launch: &Launch) -> io::Result<Option<Listener>> {
    let policy = &launch.policy;
    match policy.tier {
        Tier::None => return Ok(None),
        Tier::Landlock => ruleset::enforce(policy)?,
        Tier::Overlays | Tier::Seccomp => {}
    }
    Listener::install(policy).map(Some)
}

fn spawn(launch: Launch, descriptors: Vec<OwnedFd>) -> io::Result<i32> {
    let mut command = Command::new(launch.path);
    command.args(launch.arguments).current_dir(launch.folder);
    command.env_clear().envs(launch.environment);
    command.stdin(Stdio::null()).process_group(0);
    let prepare = move || {
        for (descriptor, number) in descriptors.iter().zip(&launch.numbers) {
            // SAFETY: in the child, nothing else uses that number.
            nix::Error::result(unsafe { libc::dup2(descriptor.as_raw_fd(), *number) })?;
        }
        let file_bytes = launch.policy.file_bytes;
        for (resource, most) in [
            (Resource::RLIMIT_FSIZE, file_bytes),
            (Resource::RLIMIT_CORE, 0),
        ] {
            let (soft, hard) = getrlimit(resource)?;
            setrlimit(resource, soft.min(most), hard)?;
        }
        let (soft, hard) = getrlimit(Resource::RLIMIT_STACK)?;
        let stack_bytes = soft.saturating_mul(launch.policy.stack_factor).min(hard);
        Ok(setrlimit(Resource::RLIMIT_STACK, stack_bytes, hard)?)
    };
    // SAFETY: the closure only makes system calls.
    Ok(unsafe { command.pre_exec(prepare) }.spawn()?.id() as i32)
}

/// Waits for all descendants, and tells `lab` how the program itself ended.
fn reap(program: i32, ending: &UnixStream) {
    loop {
        let mut status = 0;
        // SAFETY: the pointer is to a live integer.
        match nix::Error::result(unsafe { libc::waitpid(-1, &mut status, libc::__WALL) }) {
            Ok(ended) if ended == program => _ = send(ending, &Answer::Ok(status)),
            Err(nix::Error::ECHILD) => return,
            _ => {}
        }
    }
}

impl Supervisor<'_> {
    /// Returns when `lab` has no more requests.
    fn serve(&mut self, link: &UnixStream, lifeline: BorrowedFd) -> io::Result<()> {
        loop {
            let mut watched = vec![
                PollFd::new(lifeline, PollFlags::empty()),
                PollFd::new(link.as_fd(), PollFlags::POLLIN),
            ];
            if let Some(listener) = &self.listener {
                watched.push(PollFd::new(listener.as_fd(), PollFlags::POLLIN));
            }
            poll(&mut watched, PollTimeout::NONE)?;
            let is_ready = |index: usize| watched.get(index).and_then(PollFd::any) == Some(true);
            let [is_orphaned, has_request, has_call] = [0, 1, 2].map(is_ready);
            if is_orphaned {
                return Ok(());
            }
            if has_call {
                self.answer_call();
            }
            if has_request {
                match receive(link)? {
                    Request::Usage => send(link, &Answer::Ok(usage(self.guard.has_refused())))?,
                    Request::Activity => self.report(link)?,
                    Request::Finish => {
                        self.end_processes();
                        return self.report(link);
                    }
                }
            }
        }
    }

    fn answer_call(&mut self) {
        let Some(listener) = &self.listener else {
            return;
        };
        match listener.next() {
            Some(call) => listener.answer(&call, self.guard.judge(&call)),
            None if listener.is_deserted() => self.listener = None,
            None => {}
        }
    }

    fn report(&mut self, link: &UnixStream) -> io::Result<()> {
        send(link, &self.guard.take_activity().map_err(Fault::from))
    }

    fn end_processes(&mut self) {
        // Without a listener, a call that waits for its answer fails.
        self.listener = None;
        let Some(reaper) = self.reaper.take() else {
            return;
        };
        let mut pause = Duration::from_micros(50);
        while !reaper.is_finished() {
            for process in table::descendants(getpid().as_raw()) {
                let _ = kill(Pid::from_raw(process.id), Signal::SIGKILL);
            }
            std::thread::sleep(pause);
            pause = Duration::from_millis(10).min(pause * 2);
        }
    }
}

fn usage(is_refused: bool) -> Usage {
    let setting = |name| sysconf(name).ok().flatten().unwrap_or(1) as u64;
    let processes = table::descendants(getpid().as_raw());
    let ticks: u64 = processes.iter().map(|process| process.ticks).sum();
    let pages: u64 = processes.iter().map(table::Process::private_pages).sum();
    Usage {
        time: Duration::from_millis(ticks * 1000 / setting(SysconfVar::CLK_TCK)),
        memory: pages * setting(SysconfVar::PAGE_SIZE),
        is_refused,
    }
}
