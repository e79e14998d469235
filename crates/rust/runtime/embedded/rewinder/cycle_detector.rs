//! Ends a run that has come back to an earlier state, as it would only use up its budget.
//!
//! A rewound run has one thread, and once it is paused its state is its memory. For a stretch of
//! steps, the stack is compared with an earlier one, as in Brent's search for a cycle. Only if it
//! returns is the other memory looked at.

use crate::context;
use crate::memory_copy::MemoryCopy;
use crate::os::{batch_filter::forbid_varying_input, memory::Region};
use crate::writable::Writable;

/// The shortest cycle length that is tried, in steps. Each next one is twice as long.
const FIRST_PERIOD: u64 = 16;
const LAST_PERIOD: u64 = 2048;
/// The largest stack that is compared. A run with a larger one is left to its step budget.
const MAX_STACK_BYTES: usize = 256 << 10;
const MAX_MEMORY_BYTES: usize = 8 << 20;

pub struct CycleDetector {
    /// The count of steps from which on [`Self::look`] is to be called after each step.
    pub alarm: u64,
    /// Whether clocks and random numbers are cut off, which lasts as long as the process.
    pub is_sealed: bool,
    stack: MemoryCopy,
    memory: MemoryCopy,
    /// Whether the stack has returned to its copy, and the other memory was copied then.
    has_stack_returned: bool,
    period: u64,
    /// The step count at which the detector tries the next cycle length.
    renewal: u64,
}

/// What a look at a run has shown.
#[derive(PartialEq)]
enum Finding {
    Cycle,
    /// The next step may show more.
    Open,
    NoCycle,
}

impl CycleDetector {
    pub fn new(is_sealed: bool) -> Option<Self> {
        Some(Self {
            alarm: u64::MAX,
            stack: MemoryCopy::new(MAX_STACK_BYTES)?,
            memory: MemoryCopy::new(MAX_MEMORY_BYTES)?,
            has_stack_returned: false,
            period: 0,
            renewal: 0,
            is_sealed,
        })
    }

    /// Has the next stretch of comparisons start at this step.
    pub fn rest_until(&mut self, step: u64) {
        (self.alarm, self.period, self.renewal) = (step, FIRST_PERIOD / 2, 0);
        self.stack.clear();
    }

    /// Looks at a run that is paused at this step. Returns whether it is in a cycle.
    pub fn look(&mut self, writable: &Writable, step: u64) -> bool {
        let finding = match writable.frames_from(context::paused_at()) {
            Some(frames) if self.stack.holds(&[frames]) => {
                self.follow_return(writable, step, frames)
            }
            Some(frames) if step >= self.renewal => self.try_next_period(step, frames),
            Some(_) => Finding::Open,
            None => Finding::NoCycle,
        };
        if finding == Finding::NoCycle {
            self.rest_until(2 * step);
        }
        finding == Finding::Cycle
    }

    fn try_next_period(&mut self, step: u64, frames: Region) -> Finding {
        self.period *= 2;
        (self.has_stack_returned, self.renewal) = (false, step + self.period);
        open_if(self.period <= LAST_PERIOD && self.stack.keep(&[frames]))
    }

    fn follow_return(&mut self, writable: &Writable, step: u64, frames: Region) -> Finding {
        self.renewal = step + self.period;
        let memory = writable.in_use(writable.extent(frames));
        if !std::mem::replace(&mut self.has_stack_returned, true) {
            open_if(self.memory.keep(memory.as_slice()))
        } else if !self.memory.holds(memory.as_slice()) {
            Finding::NoCycle
        } else if self.is_sealed {
            Finding::Cycle
        } else {
            // The run may be waiting for a time or a random number, so it goes round once more.
            self.is_sealed = forbid_varying_input(writable.clock_code);
            open_if(self.is_sealed)
        }
    }
}

fn open_if(holds: bool) -> Finding {
    if holds {
        Finding::Open
    } else {
        Finding::NoCycle
    }
}
