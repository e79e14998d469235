//! Ends a run that has come back to an earlier state, as it would only use up its budget.
//!
//! A rewound run has one thread, and its state is its registers and its memory. For a stretch of
//! steps, the stack is compared with an earlier one, as in Brent's search for a cycle. Only if it
//! returns is the other memory looked at.

use std::sync::atomic::Ordering::Relaxed;

use crate::layout::{Header, Status};
use crate::session::Session;
use crate::snapshot::Snapshot;
use crate::vault::{Region, Vault};
use crate::{batch, fence};

/// The periods that a stretch tries, in steps. Each is twice the one before.
const FIRST_PERIOD: u64 = 16;
const LAST_PERIOD: u64 = 2048;
/// A run that holds more is left to its budget.
const MAX_STACK_BYTES: usize = 256 << 10;
const MAX_MEMORY_BYTES: usize = 8 << 20;
const OWN_STACK_BYTES: usize = 64 << 10;

// It pushes the registers that outlive a call. It then moves to the stack below the lookout, as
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
    look = sym Lookout::look,
);

extern "C" {
    fn __lab_look(lookout: usize);
}

/// It lies outside the memory that it compares.
#[repr(C)]
pub struct Lookout<'a> {
    /// The runtime calls this at each step from [`Header::Alarm`] on.
    entry: unsafe extern "C" fn(usize),
    session: Session,
    snapshot: &'a Snapshot,
    stack: Vault,
    memory: Vault,
    known: Known,
    period: u64,
    /// The step at which the next period is tried.
    renewal: u64,
}

/// What is known of the state whose stack is held.
#[derive(Clone, Copy)]
enum Known {
    Nothing,
    StackReturns,
    /// The run may still be waiting for a time, or for a random number.
    AllReturns,
}

impl<'a> Lookout<'a> {
    /// It must be posted after the snapshot is taken, and before the fence is raised.
    pub fn post(session: Session, snapshot: &'a Snapshot) -> Option<*mut Self> {
        let room = Region::map(OWN_STACK_BYTES + size_of::<Self>())?;
        let place = (room.start + OWN_STACK_BYTES) as *mut Self;
        session.set(Header::Lookout, place as u64);
        // SAFETY: the mapping is new, stays, and has room for it.
        unsafe {
            place.write(Self {
                entry: __lab_look,
                stack: Vault::new(MAX_STACK_BYTES)?,
                memory: Vault::new(MAX_MEMORY_BYTES)?,
                known: Known::Nothing,
                period: 0,
                renewal: 0,
                session,
                snapshot,
            });
        }
        Some(place)
    }

    /// Starts a new stretch at this step.
    pub fn rest_until(&mut self, step: u64) {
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
                let is_cut_off = fence::cut_off(self.snapshot.clock_code);
                self.known = if is_cut_off {
                    Known::AllReturns
                } else {
                    Known::Nothing
                };
                is_cut_off
            }
            Known::AllReturns => {
                self.session.set(Header::Status, Status::Endless as u64);
                batch::end()
            }
        }
    }
}
