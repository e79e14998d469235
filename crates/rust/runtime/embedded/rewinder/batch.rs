//! Runs one test on each mutant of a batch, and judges each run as libtest would.

use std::ffi::c_int;
use std::hint::black_box;
use std::panic::{catch_unwind, resume_unwind};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed, Ordering::SeqCst};

use libtest::{ShouldPanic, StaticTestFn, TestDescAndFn};

use crate::cycle_detector::CycleDetector;
use crate::layout::{self, Header, Order, Status};
use crate::os::process::{exit, idle};
use crate::os::{batch_filter, memory};
use crate::session::Session;
use crate::snapshot::Snapshot;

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
    std::panic::set_hook(Box::new(move |panic| {
        if !panic.can_unwind() {
            session.set(Header::Status, Status::Aborted as u64);
            exit(0)
        }
    }));
    // What the unwinder looks up on first use belongs in the snapshot.
    let _ = catch_unwind(|| resume_unwind(Box::new(())));
    while !MAIN_IS_IDLE.load(SeqCst) {
        std::thread::yield_now();
    }
    // Code of the subject that has run already, such as a constructor, would escape its mutants.
    if session.get(Header::Steps) != 0 {
        return None;
    }
    let snapshot = Snapshot::take(above_frames)?;
    let detector = CycleDetector::new(session, &snapshot)?;
    batch_filter::trap_lasting_calls(on_trapped_call)?;
    if session.get(Header::IsSealed) != 0
        && !batch_filter::forbid_varying_input(snapshot.clock_code)
    {
        return None;
    }
    session.set(Header::Status, Status::Running as u64);
    for number in session.get(Header::Done)..session.get(Header::Orders) {
        let order = &session.0[layout::order(number as usize)..];
        // SAFETY: the other thread is idle, and we hold nothing that was made after the snapshot.
        unsafe { snapshot.restore() };
        session.set(Header::Site, order[Order::Site as usize].load(Relaxed));
        session.set(Header::Choice, order[Order::Choice as usize].load(Relaxed));
        // SAFETY: no run is going on, so nothing else uses it.
        unsafe { (*detector).attach(session.get(Header::Patience)) };
        let passed = behind_canary(case, drop_thread_locals)?;
        order[Order::Passed as usize].store(passed.into(), Relaxed);
        order[Order::Steps as usize].store(session.word(Header::Steps).swap(0, Relaxed), Relaxed);
        for (index, word) in session.entered().iter().enumerate() {
            order[Order::Entered as usize + index].store(word.swap(0, Relaxed), Relaxed);
        }
        session.set(Header::Done, number + 1);
    }
    Some(())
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

/// Ends the batch at a system call that the filter has trapped.
extern "C" fn on_trapped_call(_: c_int, &[_, is_deadlock]: &[c_int; 2]) {
    if let Some(session) = Session::current().filter(|_| is_deadlock != 0) {
        session.set(Header::Status, Status::Endless as u64);
    }
    exit(0)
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
