//! The process that starts a confined program, answers its system calls, and cleans up after it.

use std::io;
use std::os::fd::{AsFd, BorrowedFd, OwnedFd};
use std::os::unix::net::UnixStream;
use std::os::unix::process::CommandExt;
use std::sync::mpsc;
use std::thread::JoinHandle;
use std::time::Duration;

use super::guard::Guard;
use super::messages::{Answer, Launch, Request, SentError, receive, send};
use crate::os::linux::{self, deadlock, landlock, namespaces, processes, seccomp::Listener};
use crate::os::posix;
use crate::paths::WorkFolder;
use crate::policy::{Policy, Tier, Usage};

struct Supervisor<'a> {
    policy: &'a Policy,
    guard: Guard<'a>,
    /// Receives the program's system calls. It is `None` if the program is not watched, or once all
    /// its processes have ended.
    listener: Option<Listener>,
    /// The thread that started the program, and that ends once no descendant is left.
    reaper: Option<JoinHandle<()>>,
}

/// Supervises one program from its start to the clean-up. `lab_socket` closes when `lab` ends, and
/// the descriptors are as `Sandbox::spawn` passes them.
pub(super) fn run(lab_socket: BorrowedFd, mut descriptors: Vec<OwnedFd>) -> io::Result<()> {
    let control = UnixStream::from(descriptors.remove(0));
    let ending = UnixStream::from(descriptors.remove(0));
    let launch: Launch = receive(&control)?;
    let (policy, work) = (launch.policy.clone(), WorkFolder::new(&launch.policy.work));
    match start(launch, &work, descriptors, &ending) {
        Ok((listener, reaper)) => {
            let mut supervisor = Supervisor {
                policy: &policy,
                guard: Guard::new(&policy, &work),
                reaper: Some(reaper),
                listener,
            };
            let served = supervisor.serve(&control, lab_socket);
            supervisor.end_processes();
            supervisor.guard.take_activity().and(served)
        }
        Err(error) => {
            let answer = Answer::<()>::Err(error.into());
            send(&ending, &answer).and(send(&control, &answer))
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
    linux::die_first_without_memory();
    if launch.policy.tier == Tier::Overlays {
        namespaces::enter(&launch.policy, work)?;
    }
    // Without a terminal, it can neither read the user's keys nor signal the user's job.
    posix::leave_terminal()?;
    linux::adopt_orphans()?;
    let (ending, (sender, receiver)) = (ending.try_clone()?, mpsc::channel());
    // Landlock and seccomp bind only the thread that asks for them, and what that starts.
    let reaper = std::thread::Builder::new().spawn(move || {
        let listener = restrict(&launch.policy);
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

fn restrict(policy: &Policy) -> io::Result<Option<Listener>> {
    match policy.tier {
        Tier::None => return Ok(None),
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

impl Supervisor<'_> {
    /// Answers the program's system calls and the requests of `lab`, until `lab` has no more.
    fn serve(&mut self, control: &UnixStream, lab_socket: BorrowedFd) -> io::Result<()> {
        loop {
            let inputs = [
                Some(control.as_fd()),
                self.listener.as_ref().map(AsFd::as_fd),
            ];
            let Some([has_request, has_call]) = posix::await_input(lab_socket, inputs)? else {
                return Ok(());
            };
            if has_call {
                self.answer_call();
            }
            if has_request {
                match receive(control)? {
                    Request::Usage => send(control, &Answer::Ok(self.usage()))?,
                    Request::Activity => self.report(control)?,
                    Request::Finish => {
                        self.end_processes();
                        return self.report(control);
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
            None if listener.has_no_callers() => self.listener = None,
            None => {}
        }
    }

    fn usage(&self) -> Usage {
        let own_id = std::process::id() as i32;
        let processes = processes::descendants(own_id);
        let (time, memory) = processes::usage_below(own_id, &processes);
        // A thread whose call we have yet to answer sleeps too, and goes on at once.
        let is_quiet = |listener: &Listener| posix::stays_silent(listener.as_fd(), Duration::ZERO);
        let is_waiting = !processes.is_empty()
            && processes.iter().all(processes::Process::is_waiting)
            && self.listener.as_ref().is_none_or(is_quiet);
        let may_communicate = self.policy.shares || self.listener.is_none();
        let standstill = is_waiting.then(|| deadlock::standstill(&processes, may_communicate));
        Usage {
            time,
            memory,
            is_refused: self.guard.has_refused(),
            is_waiting,
            standstill: standstill.flatten(),
        }
    }

    fn report(&mut self, control: &UnixStream) -> io::Result<()> {
        send(
            control,
            &self.guard.take_activity().map_err(SentError::from),
        )
    }

    fn end_processes(&mut self) {
        // Without a listener, a call that waits for its answer fails.
        self.listener = None;
        let Some(reaper) = self.reaper.take() else {
            return;
        };
        let mut pause = Duration::from_micros(50);
        while !reaper.is_finished() {
            for process in processes::descendants(std::process::id() as i32) {
                posix::kill(process.id);
            }
            std::thread::sleep(pause);
            pause = Duration::from_millis(10).min(pause * 2);
        }
    }
}
