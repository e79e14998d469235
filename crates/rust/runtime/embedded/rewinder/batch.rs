//! Runs the orders of a batch, and judges each as libtest would.

use std::ffi::{c_char, c_void};
use std::hint::black_box;
use std::panic::{catch_unwind, resume_unwind};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed, Ordering::SeqCst};

use libtest::{ShouldPanic, StaticTestFn, TestDescAndFn};

use crate::fence;
use crate::layout::{self, Header, Order, Status};
use crate::lookout::Lookout;
use crate::session::Session;
use crate::snapshot::{self, Snapshot};

extern "C" {
    fn dlsym(library: *mut c_void, name: *const c_char) -> Option<extern "C" fn()>;
    fn pause() -> i32;
    fn _exit(code: i32) -> !;
}

/// Lies between our frames and the test's, to tell if the test writes past a buffer of its own.
static CANARY: [u8; 4096] = [0xa5; 4096];
static MAIN_IS_IDLE: AtomicBool = AtomicBool::new(false);

#[derive(Clone, Copy)]
struct Case {
    body: fn() -> Result<(), String>,
    should_panic: ShouldPanic,
}

/// Runs the batch and ends the process, or returns if there is none. The last argument of the
/// process names the test.
pub fn run_if_ordered(tests: &[&TestDescAndFn]) {
    let Some(session) = Session::join().filter(|it| it.get(Header::Orders) != 0) else {
        return;
    };
    let name = std::env::args().next_back().unwrap_or_default();
    let Some(TestDescAndFn {
        desc,
        testfn: StaticTestFn(body),
    }) = tests.iter().find(|it| it.desc.name.as_slice() == name)
    else {
        end()
    };
    let case = Case {
        body: *body,
        should_panic: desc.should_panic,
    };
    snapshot::use_one_heap();
    // As under libtest, the thread has the test's name and the default stack.
    let thread = std::thread::Builder::new().name(name).spawn(move || {
        let above_frames = 0_u8;
        run_batch(session, case, black_box(&raw const above_frames) as usize);
        end()
    });
    if thread.is_err() {
        end()
    }
    MAIN_IS_IDLE.store(true, SeqCst);
    loop {
        // SAFETY: always sound.
        unsafe { pause() };
    }
}

#[inline(never)]
fn run_batch(session: Session, case: Case, above_frames: usize) -> Option<()> {
    // SAFETY: the name ends in a zero, and glibc's function of that name has this type.
    let drop_thread_locals = unsafe { dlsym(std::ptr::null_mut(), c"__call_tls_dtors".as_ptr()) }?;
    std::io::set_output_capture(Some(Default::default()));
    // Nobody reads the message, and the backtrace before an abort takes as long as a thousand runs.
    std::panic::set_hook(Box::new(move |panic| {
        if !panic.can_unwind() {
            session.set(Header::Status, Status::Aborted as u64);
            end()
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
    let lookout = Lookout::post(session, &snapshot)?;
    fence::raise()?;
    if session.get(Header::IsSealed) != 0 && !fence::cut_off(snapshot.clock_code) {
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
        unsafe { (*lookout).rest_until(session.get(Header::Patience)) };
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

/// The verdict that libtest would give.
#[inline(never)]
fn passes(case: Case) -> bool {
    match (catch_unwind(case.body), case.should_panic) {
        (result, ShouldPanic::No) => matches!(result, Ok(Ok(()))),
        (result, ShouldPanic::Yes) => result.is_err(),
        (Ok(_), ShouldPanic::YesWithMessage(_)) => false,
        (Err(payload), ShouldPanic::YesWithMessage(expected)) => {
            let owned = payload.downcast_ref::<String>().map(String::as_str);
            let message = owned.or(payload.downcast_ref::<&str>().copied());
            message.is_some_and(|it| it.contains(expected))
        }
    }
}

pub fn end() -> ! {
    // SAFETY: always sound.
    unsafe { _exit(0) }
}
