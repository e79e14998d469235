//! Ends a run that has come back to an earlier state, as it would only use up its budget.
//!
//! A rewound run has one thread, and its state is its registers and its memory. For a stretch of
//! steps, the stack is compared with an earlier one, as in Brent's search for a cycle. Only if it
//! returns is the other memory looked at.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use crate::layout::{Header, Status};
use crate::memory_copy::MemoryCopy;
use crate::os::{batch_filter::forbid_varying_input, memory::Region, process::exit};
use crate::session::Session;
use crate::snapshot::Snapshot;

/// The shortest cycle length that is tried, in steps. Each next one is twice as long.
const FIRST_PERIOD: u64 = 16;
const LAST_PERIOD: u64 = 2048;
/// The largest stack that is compared. A run with a larger one is left to its step budget.
const MAX_STACK_BYTES: usize = 256 << 10;
const MAX_MEMORY_BYTES: usize = 8 << 20;
const OWN_STACK_BYTES: usize = 64 << 10;

// It pushes the registers that outlive a call. It then moves to the stack below the detector, as
// what we left on the run's own would differ at each step.
std::arch::global_asm!(
    ".pushsection .text.__lab_look, \"ax\"",
    ".globl __lab_look",
    ".hidden __lab_look",
    "__lab_look:",
    "push rbx; push rbp; push r12; push r13; push r14; push r15",
    "mov rbx, rsp; mov rsi, rsp; mov rsp, rdi",
    "call {look}",
    "lea rsp, [rbx + 40]; pop rbx; ret",
    ".popsection",
    look = sym CycleDetector::look,
);

extern "C" {
    fn __lab_look(detector: usize);
    /// The static in which the runtime looks for the endless-loop detector, or null without a
    /// runtime.
    #[linkage = "extern_weak"]
    static __lab_cycle_detector: *const AtomicUsize;
}

/// Detects an endless loop in a mutant's run, by finding that its stack and memory repeat. It lies
/// outside the memory that it compares.
#[repr(C)]
pub struct CycleDetector<'a> {
    /// The function that the runtime calls at each call or loop iteration from [`Header::Alarm`]
    /// on.
    entry: unsafe extern "C" fn(usize),
    session: Session,
    snapshot: &'a Snapshot,
    stack: MemoryCopy,
    memory: MemoryCopy,
    known: Known,
    period: u64,
    /// The step count at which the detector tries the next cycle length.
    renewal: u64,
}

/// What is known to repeat of the state whose stack the detector has copied.
#[derive(Clone, Copy)]
enum Known {
    Nothing,
    StackReturns,
    /// Stack and memory repeat, but the run may still be waiting for a time or a random number.
    AllReturns,
}

impl<'a> CycleDetector<'a> {
    /// Places an endless-loop detector in a mapping of its own. Call it after the memory snapshot
    /// is taken, and before system calls are filtered.
    pub fn new(session: Session, snapshot: &'a Snapshot) -> Option<*mut Self> {
        let room = Region::map(OWN_STACK_BYTES + size_of::<Self>())?;
        let place = (room.start + OWN_STACK_BYTES) as *mut Self;
        // SAFETY: the mapping is new, stays, and has room for it.
        unsafe {
            place.write(Self {
                entry: __lab_look,
                stack: MemoryCopy::new(MAX_STACK_BYTES)?,
                memory: MemoryCopy::new(MAX_MEMORY_BYTES)?,
                known: Known::Nothing,
                period: 0,
                renewal: 0,
                session,
                snapshot,
            });
        }
        Some(place)
    }

    /// Has the runtime check the coming test run for an endless loop, from this step count on. Call
    /// it after each restoring of the memory snapshot, which undoes it.
    pub fn attach(&mut self, step: u64) {
        // SAFETY: the runtime defines a static of this type under that name, or nothing does.
        if let Some(address) = unsafe { __lab_cycle_detector.as_ref() } {
            address.store(&raw mut *self as usize, Relaxed);
        }
        self.rest_until(step);
    }

    /// Has the next stretch of comparisons start at this step.
    fn rest_until(&mut self, step: u64) {
        (self.period, self.renewal) = (FIRST_PERIOD / 2, 0);
        self.stack.clear();
        self.session.set(Header::Alarm, step);
    }

    extern "C" fn look(&mut self, stack_pointer: usize) {
        let step = self.session.word(Header::Steps).load(Relaxed);
        let goes_on = match self.snapshot.frames_from(stack_pointer) {
            Some(frames) if self.stack.holds(&[frames]) => self.follow_return(step),
            Some(frames) if step >= self.renewal => self.try_next_period(step, frames),
            frames => frames.is_some(),
        };
        if !goes_on {
            self.rest_until(2 * step);
        }
    }

    fn try_next_period(&mut self, step: u64, frames: Region) -> bool {
        self.period *= 2;
        (self.known, self.renewal) = (Known::Nothing, step + self.period);
        self.period <= LAST_PERIOD && self.stack.keep(&[frames])
    }

    fn follow_return(&mut self, step: u64) -> bool {
        self.renewal = step + self.period;
        let (regions, count) = self.snapshot.in_use();
        let memory = &regions[..count];
        match self.known {
            Known::Nothing => {
                self.known = Known::StackReturns;
                self.memory.keep(memory)
            }
            _ if !self.memory.holds(memory) => false,
            Known::StackReturns => {
                let is_forbidden = forbid_varying_input(self.snapshot.clock_code);
                self.known = if is_forbidden {
                    Known::AllReturns
                } else {
                    Known::Nothing
                };
                is_forbidden
            }
            Known::AllReturns => {
                self.session.set(Header::Status, Status::Endless as u64);
                exit(0)
            }
        }
    }
}
