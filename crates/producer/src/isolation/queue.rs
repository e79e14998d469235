//! Works off tasks that run tests, and starts the next whenever a core is free.

use std::collections::VecDeque;
use std::sync::{Condvar, Mutex, MutexGuard, PoisonError};

use super::cores::{self, Seat};
use crate::Error;

/// Tasks that run tests. They start in their order, each on a core. A task whose test waits lends
/// its core out, so more may be under way than there are jobs.
pub struct Queue<T> {
    state: Mutex<State<T>>,
    changed: Condvar,
}

struct State<T> {
    tasks: VecDeque<T>,
    workers: usize,
    /// Whether the thread that starts the workers waits for a seat.
    wants_seat: bool,
    /// The first error of a task. No further task starts after one.
    error: Option<Error>,
}

/// Counts one worker of a queue out when it is dropped, even by a panic.
struct Worker<'a, T>(&'a Queue<T>);

impl<T: Send> Queue<T> {
    /// Calls `work` with each task, and with each that it adds, until all are done or one fails.
    /// A task may work off a queue of its own.
    pub fn work_off(
        tasks: impl IntoIterator<Item = T>,
        work: impl Fn(T, &Self) -> Result<(), Error> + Sync,
    ) -> Result<(), Error> {
        let state = State {
            tasks: tasks.into_iter().collect(),
            workers: 0,
            wants_seat: false,
            error: None,
        };
        let queue = Self {
            state: Mutex::new(state),
            changed: Condvar::new(),
        };
        cores::without_seat(|| {
            std::thread::scope(|scope| {
                while queue.await_task() {
                    let seat = Seat::take();
                    let Some((task, worker)) = queue.start_worker() else {
                        continue;
                    };
                    let serve = || seat.occupy(|| worker.serve(task, &work));
                    if let Err(cause) = std::thread::Builder::new().spawn_scoped(scope, serve) {
                        queue.fail(Error::start("a thread", cause));
                    }
                }
            })
        });
        let error = queue.lock().error.take();
        error.map_or(Ok(()), Err)
    }

    /// Adds a task that starts before all others.
    pub fn push_front(&self, task: T) {
        let mut state = self.lock();
        if state.error.is_none() {
            state.tasks.push_front(task);
            self.changed.notify_all();
        }
    }

    /// Waits until there is a task to start. Returns false once there will be none.
    fn await_task(&self) -> bool {
        let must_wait = |state: &mut State<T>| state.tasks.is_empty() && state.workers > 0;
        let waited = self.changed.wait_while(self.lock(), must_wait);
        let mut state = waited.unwrap_or_else(PoisonError::into_inner);
        state.wants_seat = !state.tasks.is_empty();
        state.wants_seat
    }

    fn start_worker(&self) -> Option<(T, Worker<'_, T>)> {
        let mut state = self.lock();
        state.wants_seat = false;
        let task = state.tasks.pop_front()?;
        state.workers += 1;
        Some((task, Worker(self)))
    }
}

impl<T> Queue<T> {
    fn fail(&self, error: Error) {
        let mut state = self.lock();
        state.error.get_or_insert(error);
        state.tasks.clear();
    }

    fn lock(&self) -> MutexGuard<'_, State<T>> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl<T> Worker<'_, T> {
    /// Does the task, and then further ones while nobody else needs the core.
    fn serve(self, first: T, work: impl Fn(T, &Queue<T>) -> Result<(), Error>) {
        let (queue, mut next) = (self.0, Some(first));
        while let Some(task) = next.take() {
            if let Err(error) = work(task, queue) {
                queue.fail(error);
            }
            let mut state = queue.lock();
            if cores::may_keep_core(state.wants_seat.into()) {
                next = state.tasks.pop_front();
            }
        }
    }
}

impl<T> Drop for Worker<'_, T> {
    fn drop(&mut self) {
        self.0.lock().workers -= 1;
        self.0.changed.notify_all();
    }
}

/// Calls `work`, which runs tests, with each item by way of a [`Queue`]. The results are in the
/// order of the items.
pub fn run_each<T: Send, R: Send>(
    items: impl IntoIterator<Item = T>,
    work: impl Fn(T) -> Result<R, Error> + Sync,
) -> Result<Vec<R>, Error> {
    let results = Mutex::new(Vec::new());
    Queue::work_off(items.into_iter().enumerate(), |(position, item), _| {
        let result = work(item)?;
        let mut results = results.lock().unwrap_or_else(PoisonError::into_inner);
        results.push((position, result));
        Ok(())
    })?;
    let mut results = results.into_inner().unwrap_or_else(PoisonError::into_inner);
    results.sort_by_key(|(position, _)| *position);
    Ok(results.into_iter().map(|(_, result)| result).collect())
}

#[cfg(test)]
mod tests {
    use std::sync::Barrier;
    use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};

    use super::*;

    #[test]
    fn tasks_that_wait_overlap_beyond_the_jobs_and_know_that_they_were_crowded() {
        let count = rayon::current_num_threads() + 20;
        let all_wait = Barrier::new(count);
        let crowded = run_each(0..count, |_| {
            cores::during_run(false, true, || {
                cores::set_waiting(true);
                all_wait.wait();
            });
            Ok(cores::was_crowded())
        });
        assert_eq!(crowded.unwrap(), vec![true; count]);
    }

    #[test]
    fn no_more_tasks_compute_at_once_than_there_are_jobs() {
        let computing = AtomicUsize::new(0);
        let seen = run_each(0..200, |number| {
            let at_once = computing.fetch_add(1, SeqCst) + 1;
            std::thread::yield_now();
            computing.fetch_sub(1, SeqCst);
            Ok((number, at_once <= rayon::current_num_threads()))
        });
        assert_eq!(seen.unwrap(), Vec::from_iter((0..200).map(|n| (n, true))));
    }

    #[test]
    fn tasks_can_wait_for_tasks_of_their_own_however_many_they_are() {
        let sums = run_each(0..300, |_| Ok(run_each([1, 2], Ok)?.iter().sum::<u8>()));
        assert_eq!(sums.unwrap(), [3; 300]);
    }

    #[test]
    fn a_task_may_add_others_and_an_error_ends_the_work() {
        let result = Queue::work_off([3], |number, queue| {
            if number == 0 {
                return Err(Error::Input("done".into()));
            }
            queue.push_front(number - 1);
            Ok(())
        });
        assert_eq!(result.unwrap_err().to_string(), "done");
    }
}
