//! The process that starts a confined program, answers its calls, and cleans up after it.

use std::io;
use std::os::fd::{AsFd, BorrowedFd, OwnedFd};
use std::os::unix::net::UnixStream;

#[cfg(target_os = "linux")]
use super::filtered::Filtered;
use super::guard::Guard;
use super::messages::{Answer, Launch, Request, SentError, receive, send};
use super::preloaded::{LibraryFolder, Preloaded};
use super::watcher::Watcher;
use crate::os::posix;
use crate::paths::WorkFolder;

/// Supervises one program from its start to the clean-up. The pipe `lifeline` closes when `lab`
/// ends, and the descriptors are as `Sandbox::spawn` passes them. Only the portable path has a
/// `library`.
pub(super) fn run(
    lifeline: BorrowedFd,
    mut descriptors: Vec<OwnedFd>,
    library: Option<&LibraryFolder>,
) -> io::Result<()> {
    let control = UnixStream::from(descriptors.remove(0));
    let ending = UnixStream::from(descriptors.remove(0));
    let launch: Launch = receive(&control)?;
    let (policy, work) = (launch.policy.clone(), WorkFolder::new(&launch.policy.work));
    let mut guard = Guard::new(&policy, &work);
    let started = match library {
        Some(library) => {
            Preloaded::start(launch, &mut guard, library, descriptors, &ending).map(boxed)
        }
        #[cfg(target_os = "linux")]
        None => Filtered::start(launch, &policy, &work, descriptors, &ending).map(boxed),
        #[cfg(not(target_os = "linux"))]
        None => Err(io::ErrorKind::Unsupported.into()),
    };
    match started {
        Ok(mut watcher) => {
            let served = serve(&mut *watcher, &mut guard, &control, lifeline);
            watcher.end_processes(&mut guard);
            guard.take_activity().and(served)
        }
        Err(error) => {
            let answer = Answer::<()>::Err(error.into());
            send(&ending, &answer).and(send(&control, &answer))
        }
    }
}

fn boxed<'a>(watcher: impl Watcher + 'a) -> Box<dyn Watcher + 'a> {
    Box::new(watcher)
}

/// Answers the program's calls and the requests of `lab`, until `lab` has no more.
fn serve(
    watcher: &mut dyn Watcher,
    guard: &mut Guard,
    control: &UnixStream,
    lifeline: BorrowedFd,
) -> io::Result<()> {
    let report = |guard: &mut Guard| send(control, &guard.take_activity().map_err(SentError::from));
    loop {
        let inputs = [Some(control.as_fd()), watcher.calls()];
        let Some([has_request, has_call]) = posix::await_input(lifeline, inputs)? else {
            return Ok(());
        };
        if has_call {
            watcher.answer(guard);
        }
        if has_request {
            match receive(control)? {
                Request::Usage => send(control, &Answer::Ok(watcher.usage(guard)))?,
                Request::Activity => report(guard)?,
                Request::Finish => {
                    watcher.end_processes(guard);
                    return report(guard);
                }
            }
        }
    }
}
