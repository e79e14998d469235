//! Sets a process up for a batch of runs of one test, and judges each run as libtest would.

use std::hint::black_box;
use std::panic::{catch_unwind, resume_unwind};
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};

use libtest::{ShouldPanic, StaticTestFn, TestDescAndFn};

use crate::layout::{Ending, Header};
use crate::os::memory;
use crate::os::process::{exit, idle};
use crate::session::Session;
use crate::writable::Writable;
use crate::{context, driver};

/// A pattern that is put between the rewinder's frames and the test's, to tell if the test writes
/// past a buffer of its own.
static CANARY: [u8; 4096] = [0xa5; 4096];
static MAIN_IS_IDLE: AtomicBool = AtomicBool::new(false);

#[derive(Clone, Copy)]
struct Case {
    body: fn() -> Result<(), String>,
    should_panic: ShouldPanic,
}

/// If `lab` has asked for a batch of mutants, runs one test on each and ends the process. The last
/// argument of the process names the test.
pub fn run_if_ordered(tests: &[&TestDescAndFn]) {
    let Some(session) = Session::join().filter(|session| session.get(Header::Orders) != 0) else {
        return;
    };
    let name = std::env::args().next_back().unwrap_or_default();
    let Some(TestDescAndFn {
        desc,
        testfn: StaticTestFn(body),
    }) = tests.iter().find(|test| test.desc.name.as_slice() == name)
    else {
        exit(0)
    };
    let case = Case {
        body: *body,
        should_panic: desc.should_panic,
    };
    memory::use_one_heap();
    // As under libtest, the thread has the test's name and the default stack.
    let thread = std::thread::Builder::new().name(name).spawn(move || {
        let above_frames = 0_u8;
        run_batch(session, case, black_box(&raw const above_frames) as usize);
        exit(0)
    });
    if thread.is_err() {
        exit(0)
    }
    MAIN_IS_IDLE.store(true, SeqCst);
    idle()
}

#[inline(never)]
fn run_batch(session: Session, case: Case, above_frames: usize) -> Option<()> {
    let drop_thread_locals = memory::thread_local_dropper()?;
    std::io::set_output_capture(Some(Default::default()));
    // Nobody reads the message, and the backtrace before an abort takes as long as a thousand runs.
    std::panic::set_hook(Box::new(|panic| {
        if !panic.can_unwind() {
            context::end_run(Ending::Aborted);
        }
    }));
    // What the unwinder looks up on first use belongs to the start of each run.
    let _ = catch_unwind(|| resume_unwind(Box::new(())));
    while !MAIN_IS_IDLE.load(SeqCst) {
        std::thread::yield_now();
    }
    // Code of the subject that has run already, such as a constructor, would escape its mutants.
    if session.get(Header::Steps) != 0 {
        return None;
    }
    let writable = Writable::find(above_frames)?;
    context::start_driver(driver::run, &(session, writable))?;
    // Each run goes on from here.
    let passed = behind_canary(case, drop_thread_locals)?;
    context::end_run(if passed {
        Ending::Passed
    } else {
        Ending::Failed
    })
}

#[inline(never)]
fn behind_canary(case: Case, drop_thread_locals: extern "C" fn()) -> Option<bool> {
    let mut canary = CANARY;
    black_box(&mut canary);
    let passed = passes(case);
    drop_thread_locals();
    (canary == CANARY).then_some(passed)
}

/// Runs the test, and returns whether libtest would have it pass.
#[inline(never)]
fn passes(case: Case) -> bool {
    match (catch_unwind(case.body), case.should_panic) {
        (result, ShouldPanic::No) => matches!(result, Ok(Ok(()))),
        (result, ShouldPanic::Yes) => result.is_err(),
        (Ok(_), ShouldPanic::YesWithMessage(_)) => false,
        (Err(payload), ShouldPanic::YesWithMessage(expected)) => {
            let owned = payload.downcast_ref::<String>().map(String::as_str);
            let message = owned.or(payload.downcast_ref::<&str>().copied());
            message.is_some_and(|message| message.contains(expected))
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_verdict_follows_should_panic() {
        let verdicts = |body| {
            let expected = ShouldPanic::YesWithMessage;
            [
                ShouldPanic::No,
                ShouldPanic::Yes,
                expected("oo"),
                expected("x"),
            ]
            .map(|should_panic| passes(Case { body, should_panic }))
        };
        assert_eq!(verdicts(|| Ok(())), [true, false, false, false]);
        assert_eq!(verdicts(|| Err(String::new())), [false; 4]);
        assert_eq!(verdicts(|| panic!("boom")), [false, true, true, false]);
    }
}
