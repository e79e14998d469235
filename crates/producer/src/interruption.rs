//! What must still happen when the user interrupts a command.

use std::sync::mpsc::{Sender, channel};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::thread::ThreadId;

/// The threads that wait to take a last step, the latest last. Each is sent a channel to close when
/// it has done so.
static WAITING: Mutex<Vec<(ThreadId, Sender<Sender<()>>)>> = Mutex::new(Vec::new());

/// Takes a thread off [`WAITING`] when it is dropped, which ends that thread.
struct Registration(ThreadId);

/// Calls `work`. If [`take_last_steps`] is called meanwhile, `last_step` runs on another thread, and
/// this function never returns.
pub fn with_last_step<T>(last_step: impl FnOnce() + Send, work: impl FnOnce() -> T) -> T {
    let (ask, asked) = channel();
    std::thread::scope(|scope| {
        let thread = scope.spawn(move || {
            if let Ok(_closed_when_done) = asked.recv() {
                last_step();
            }
        });
        let registration = Registration(thread.thread().id());
        lock().push((registration.0, ask));
        work()
    })
}

/// Takes the last steps of all work that is under way, the innermost first, for a process that is
/// about to exit. It keeps the lock for ever, so that no such work can end and report a result.
pub fn take_last_steps() {
    let waiting = lock();
    for (_, ask) in waiting.iter().rev() {
        let (done, closed) = channel();
        if ask.send(done).is_ok() {
            let _ = closed.recv();
        }
    }
    std::mem::forget(waiting);
}

impl Drop for Registration {
    fn drop(&mut self) {
        lock().retain(|(thread, _)| *thread != self.0);
    }
}

fn lock() -> MutexGuard<'static, Vec<(ThreadId, Sender<Sender<()>>)>> {
    WAITING.lock().unwrap_or_else(PoisonError::into_inner)
}
