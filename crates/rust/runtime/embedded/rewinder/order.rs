//! The request for one run of a batch, and the place for its result.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use crate::layout::{self, Ending, FLAGS, Header, Order};
use crate::session::Session;

/// The words of an order in the shared memory.
#[derive(Clone, Copy)]
pub struct SharedOrder {
    session: Session,
    start: usize,
}

impl SharedOrder {
    pub fn new(session: Session, number: u64) -> Self {
        let start = layout::order(number as usize);
        Self { session, start }
    }

    pub fn get(self, word: Order) -> u64 {
        self.session.0[self.start + word as usize].load(Relaxed)
    }

    pub fn set(self, word: Order, value: u64) {
        self.session.0[self.start + word as usize].store(value, Relaxed);
    }

    /// The flag of the mutant's site.
    pub fn flag(self) -> &'static AtomicU64 {
        &self.session.0[FLAGS + self.get(Order::Site) as usize]
    }

    /// Whether the mutant would have left the unchanged run as it is, as far as that has come.
    pub fn is_dormant(self) -> bool {
        self.get(Order::Start) > 0 && self.flag().load(Relaxed) & self.get(Order::Acting) == 0
    }

    /// The mutant's bit among the followers of another. It is 0 if its values cannot be compared.
    pub fn follower_bit(self) -> u64 {
        let choice = self.get(Order::Choice);
        if (1..8).contains(&choice) {
            self.get(Order::Acting) & 1 << choice
        } else {
            0
        }
    }

    /// Enters the result of the run that has just ended.
    pub fn settle(self, ending: Ending) {
        self.set(Order::Steps, self.session.get(Header::Steps));
        let places = &self.session.0[self.start + Order::Entered as usize..];
        for (place, word) in places.iter().zip(self.session.entered()) {
            place.store(word.load(Relaxed), Relaxed);
        }
        self.set(Order::Ending, ending as u64);
    }
}
